/* A trial runs one job of an app that is not served, in memory, and keeps its steps. Its calls, tuples and events are
 * real, but it is in no queue, listing or figure. */
#ifndef LT_WORKFLOW_TRIAL_H
#define LT_WORKFLOW_TRIAL_H

#include "workflow/jobs.h"
#include "workflow/run/run.h"

enum {
    LT_LONGEST_TRIAL = 60 * 1000,
    LT_MOST_TRIAL_STEPS = 1000,
    LT_MOST_TRIAL_BYTES = 4 * 1024 * 1024,
};

/* It starts zeroed but for its first group, and lives inside whatever it is about until `done` is called: once, on
 * `loop`, and never before lt_trial_start() returns. */
struct lt_trial {
    struct lt_arena *arena; /* for the results, which have their secrets masked */
    struct lt_loop *loop;
    int64_t timeout;
    void (*done)(struct lt_trial *trial);
    struct lt_trace trace;

    enum lt_job_state state;
    const struct lt_value *outputs;
    const struct lt_value *fault;
    struct lt_stored_step *steps; /* the first, within the limits above */
    size_t step_count;
    int64_t steps_left_out;
    int64_t duration;

    /* Its own. */
    struct lt_witness witness;
    struct lt_run *run;
    struct lt_trial_slot *slot;
    struct lt_timer timer;
    struct lt_letter letter;
    size_t bytes;
    bool has_timed_out;
    bool is_cancelled;
};

/* Takes over the task's app, unless it fails. `inputs` are converted to the task's. */
bool lt_trial_start(struct lt_jobs *jobs, struct lt_trial *trial, const struct lt_task *task,
                    const struct lt_value *inputs, struct lt_error *error);

/* Its `finally` steps get a few seconds. */
void lt_trial_cancel(struct lt_trial *trial);

#endif
