/* A run is a job while one loop works on it. It advances the job's frames, and for a durable job commits their results
 * together with the job's tuple, which it holds under a lease.
 *
 * One commit is under way at a time. Steps that touch nothing outside share a commit; an effect begins only when all
 * that came before it is on disk. A job with nothing to do but sleep leaves memory: its tuple sleeps instead. */
#ifndef LT_WORKFLOW_RUN_RUN_H
#define LT_WORKFLOW_RUN_RUN_H

#include "base/table.h"
#include "store/jobs.h"
#include "workflow/gate.h"
#include "workflow/task.h"

struct lt_run;

enum lt_run_end {
    LT_RUN_GOES_ON,
    LT_RUN_ENDED,  /* the job has, and that is on disk */
    LT_RUN_PARKED, /* its tuple sleeps */
    LT_RUN_LEFT,   /* its tuple is for another run to take */
};

/* Sees the steps of a job that is only a trial, as its trace would have them. They last until it returns. */
struct lt_witness {
    void (*see)(struct lt_witness *witness, const struct lt_stored_step *step);
};

/* What a run starts from. It copies all of this, and takes over a hold on the task's app. */
struct lt_run_start {
    const struct lt_host *host;
    struct lt_loop *loop;
    const struct lt_task *task;
    const char *id;
    int64_t priority;
    const struct lt_value *inputs;
    struct lt_occasion occasion;
    int64_t since;              /* its waits see the events after this offset */
    struct lt_witness *witness; /* or NULL */
    int64_t began;              /* when it was accepted, by lt_latency_now() */

    int64_t number;  /* of a durable job, as is the rest; 0 for one in memory */
    int64_t signals; /* how many of the job's it knows */
    int64_t tuple;
    struct lt_lease lease;

    /* For a job that is accepted in its first commit, whose number and tuple are LT_JUST_ADDED until then: the unit
     * that adds it, and who takes that unit back. Unless it has committed, they discard the run. */
    struct lt_unit *acceptance;
    void (*accepted)(struct lt_run *run, struct lt_unit *unit);

    /* Called once, perhaps within any call below; the owner then frees the run. */
    void (*over)(struct lt_run *run);
    void *owner;
};

struct lt_run {
    struct lt_arena *arena;
    struct lt_run_start job;
    struct lt_entry entry; /* the owner's, as is `link` */
    struct lt_link link;

    enum lt_run_end end;
    enum lt_job_state state;
    const struct lt_value *outputs;
    const struct lt_value *fault;

    /* The frames' own. */
    struct lt_frame *root;
    size_t frames;
    int64_t serial; /* numbers frames and the trace */
    int64_t steps;
    struct lt_value given; /* $request, $context and $step */
    struct lt_scope scope;
    struct lt_value *secrets; /* or NULL */
    size_t memory;
    struct lt_link ready;
    struct lt_link requests; /* frames whose effect awaits the next commit */
    struct lt_link changed;
    size_t busy;
    enum lt_wish wish;
    bool skips_finally;

    /* For one visit. */
    struct lt_arena *scratch;
    struct lt_error error;
    const struct lt_value *detail; /* of the error, or NULL */
    const char *outcome;           /* likewise, of a call */

    /* The commits'. */
    struct lt_unit *unit;   /* the next, or NULL */
    struct lt_link covered; /* frames whose effect awaits the one under way */
    size_t visits;          /* since the last began */
    bool is_committing;
    bool has_passed_turn; /* its end has unblocked the next job of its lane */
    bool is_lost;         /* nothing more can be committed */
    struct lt_unit *failed_unit;
    int64_t retry_delay;
    struct lt_timer retry_timer;
    struct lt_letter letter;
};

struct lt_run *lt_run_new(const struct lt_run_start *start);
void lt_run_free(struct lt_run *run);

/* The fields of a job's tuple before its first step. */
struct lt_text lt_position_at_start(struct lt_arena *arena, const char *id, const char *version);

/* Reads the job's id and version from its tuple's fields. */
bool lt_position_identify(struct lt_arena *arena, struct lt_text fields, const char **id, const char **version);

/* The steps that a job was in when its tuple was stored, as a list of strings. */
const struct lt_value *lt_position_steps(struct lt_arena *arena, struct lt_text fields);

/* The fields of the run's tuple now. */
struct lt_text lt_run_position(struct lt_arena *arena, const struct lt_run *run);

/* Puts a new run where its tuple says, and sorts `variables`. False when the tuple does not fit the task. */
bool lt_run_restore(struct lt_run *run, struct lt_text fields, struct lt_stored_variable *variables, size_t count);

/* Does all that can be done now. The first call starts the run. */
void lt_run_pump(struct lt_run *run);

/* LT_CANCEL cancels the job. LT_WITHDRAW and LT_HALT leave it for after a restart. Each needs a pump afterwards. */
void lt_run_interrupt(struct lt_run *run, enum lt_wish wish);

/* Cancels the job as asked. It needs a pump afterwards. */
void lt_run_cancel(struct lt_run *run, enum lt_cancellation cancellation);

/* Gives a frame the note of a signal that is on disk, unless the run has it. It needs a pump afterwards. */
void lt_run_signal(struct lt_run *run, const struct lt_job_signal *signal);

/* The unit of the next commit. */
struct lt_unit *lt_run_unit(struct lt_run *run);

/* While this holds, the run does nothing that would add to another unit. */
static inline bool lt_run_awaits_number(const struct lt_run *run)
{
    return run->job.number == LT_JUST_ADDED && run->is_committing;
}

static inline const struct lt_environment *lt_run_environment(const struct lt_run *run)
{
    return &run->job.task->app->environment;
}

static inline int64_t lt_run_now(const struct lt_run *run)
{
    return lt_clock_now(lt_run_environment(run)->clock);
}

#endif
