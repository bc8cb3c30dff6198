#include "workflow/trial.h"

#include <stdlib.h>

#include "base/blob.h"
#include "base/identity.h"
#include "base/quantity.h"
#include "eventing/events.h"
#include "workflow/discretion.h"
#include "workflow/jobs/parts.h"

enum {
    TIME_FOR_FINALLY = 5000
};

/* Held until the app's components are closed, so that a server which stops waits for that. */
struct lt_trial_slot {
    struct lt_queue queue;
    struct lt_jobs *jobs;
    struct lt_app *app;
    struct lt_letter steering_letter;
    struct lt_letter letter;
};

static struct lt_text keep(struct lt_trial *trial, struct lt_text packed)
{
    trial->bytes += packed.size;
    return packed.size ? lt_text_copy(trial->arena, packed) : packed;
}

static void see_step(struct lt_witness *witness, const struct lt_stored_step *step)
{
    struct lt_trial *trial = LT_CONTAINER(witness, struct lt_trial, witness);
    if (trial->step_count == LT_MOST_TRIAL_STEPS || trial->bytes > LT_MOST_TRIAL_BYTES) {
        trial->steps_left_out++;
        return;
    }
    struct lt_stored_step *kept = LT_PUSH(trial->arena, trial->steps, trial->step_count);
    *kept = *step;
    kept->step = lt_arena_string(trial->arena, step->step);
    kept->iteration = lt_arena_string(trial->arena, step->iteration);
    kept->label = lt_arena_string(trial->arena, step->label);
    kept->inputs = keep(trial, step->inputs);
    kept->outputs = keep(trial, step->outputs);
    kept->fault = keep(trial, step->fault);
}

/* A component that an operator has stopped takes no call of a test run either. */
static void steer(struct lt_letter *letter)
{
    const struct lt_trial_slot *slot = LT_CONTAINER(letter, struct lt_trial_slot, steering_letter);
    lt_steering_apply(slot->jobs, slot->app);
}

static void free_slot(struct lt_letter *letter)
{
    struct lt_trial_slot *slot = LT_CONTAINER(letter, struct lt_trial_slot, letter);
    lt_app_free(slot->app, slot->jobs->setup.host);
    lt_queue_settle(slot->jobs, &slot->queue, true, 0);
    free(slot);
}

static void tell(struct lt_letter *letter)
{
    struct lt_trial *trial = LT_CONTAINER(letter, struct lt_trial, letter);
    trial->done(trial);
}

static void set_failure(struct lt_trial *trial, const char *code, const char *reason)
{
    trial->fault = lt_job_fault(trial->arena, code, reason);
    trial->state = LT_JOB_FAILED;
}

static const struct lt_value *shown(const struct lt_trial *trial, const struct lt_value *value)
{
    const struct lt_run *run = trial->run;
    if (!value)
        return NULL;
    return lt_value_copy(trial->arena,
                         lt_secrets_mask(run->scratch, run->secrets, lt_value_without_blobs(run->scratch, value)));
}

static void run_over(struct lt_run *run)
{
    struct lt_trial *trial = LT_CONTAINER(run->job.witness, struct lt_trial, witness);
    lt_timer_stop(trial->loop, &trial->timer);
    trial->duration = lt_run_now(run) - trial->duration;
    trial->state = run->state;
    trial->outputs = shown(trial, run->outputs);
    trial->fault = shown(trial, run->fault);
    if (run->end != LT_RUN_ENDED)
        set_failure(trial, "Interrupted", "the server stopped, or its store failed");
    else if (run->state == LT_JOB_CANCELLED && trial->has_timed_out)
        set_failure(trial, "Timeout",
                    lt_arena_format(trial->arena, "the test run was cancelled after %s",
                                    lt_duration_text(trial->arena, trial->timeout)));
    trial->run = NULL;
    lt_station_discard(run);
    lt_loop_post(trial->loop, &trial->letter, tell);
    lt_loop_post(trial->slot->jobs->setup.host->loop, &trial->slot->letter, free_slot);
}

static void cancel_by_force(struct lt_timer *timer)
{
    struct lt_run *run = LT_CONTAINER(timer, struct lt_trial, timer)->run;
    lt_run_cancel(run, LT_CANCELLED_BY_FORCE);
    lt_run_pump(run);
}

void lt_trial_cancel(struct lt_trial *trial)
{
    if (!trial->run || trial->is_cancelled)
        return;
    trial->is_cancelled = true;
    lt_timer_start(trial->loop, &trial->timer, TIME_FOR_FINALLY, cancel_by_force);
    lt_run_cancel(trial->run, LT_CANCELLED_GENTLY);
    lt_run_pump(trial->run);
}

static void time_out(struct lt_timer *timer)
{
    struct lt_trial *trial = LT_CONTAINER(timer, struct lt_trial, timer);
    trial->has_timed_out = true;
    lt_trial_cancel(trial);
}

bool lt_trial_start(struct lt_jobs *jobs, struct lt_trial *trial, const struct lt_task *task,
                    const struct lt_value *inputs, struct lt_error *error)
{
    struct lt_trial_slot *slot = trial->slot = lt_allocate(sizeof *slot);
    *slot = (struct lt_trial_slot){{.task = "a test run", .concurrency = 1}, jobs, task->app};
    if (!lt_queue_admit(jobs, &slot->queue, false, &(bool){false}, error)) {
        free(slot);
        return false;
    }
    lt_loop_post(jobs->setup.host->loop, &slot->steering_letter, steer);
    trial->witness.see = see_step;
    trial->duration = lt_jobs_now(jobs);
    struct lt_run_start start = {
        .loop = trial->loop,
        .task = task,
        .id = lt_uuid(trial->arena, lt_jobs_now(jobs)),
        .inputs = inputs,
        .occasion.trace = trial->trace,
        .since = task->waits ? lt_events_head(jobs->setup.host->events) : 0,
        .witness = &trial->witness,
    };
    lt_app_hold(task->app);
    trial->run = lt_station_new_run(jobs, &start);
    trial->run->job.over = run_over;
    lt_timer_start(trial->loop, &trial->timer, trial->timeout, time_out);
    lt_station_launch(trial->run);
    return true;
}
