#include "workflow/run/checkpoint.h"

#include "base/pack.h"
#include "space/space.h"
#include "workflow/discretion.h"
#include "workflow/events/ending.h"
#include "workflow/run/frame.h"

enum {
    SHORTEST_PARKING = 500,
    BYTES_PER_MILLISECOND_PARKED = 1024,
};

static struct lt_tuple_settle *settle_tuple(struct lt_run *run)
{
    struct lt_tuple_settle *settle = LT_ADD(lt_run_unit(run), LT_TUPLE_SETTLE, struct lt_tuple_settle);
    settle->id = run->job.tuple;
    settle->token = run->job.lease.token;
    return settle;
}

static struct lt_tuple_settle *store_position(struct lt_run *run, struct lt_lease lease)
{
    lt_run_store_names(run);
    struct lt_tuple_settle *settle = settle_tuple(run);
    settle->lease = lease;
    settle->fields = lt_run_position(run->unit->arena, run);
    return settle;
}

static void note_turn(struct lt_operation *operation)
{
    ((struct lt_run *)operation->context)->has_passed_turn = ((const struct lt_job_end *)operation)->has_passed_turn;
}

static void store_end(struct lt_run *run)
{
    const struct lt_task *task = run->job.task;
    bool is_done = run->state == LT_JOB_DONE;
    if (!is_done)
        lt_run_store_names(run);
    settle_tuple(run)->removes = true;
    struct lt_arena *arena = run->unit->arena;
    struct lt_job_end *end = LT_ADD(run->unit, LT_JOB_END, struct lt_job_end);
    end->operation.committed = note_turn;
    end->operation.context = run;
    end->job = run->job.number;
    end->state = run->state;
    end->ended_at = lt_run_now(run);
    end->expires_at = end->ended_at + (is_done ? task->retention_when_done : task->retention_when_failed);
    end->outputs = lt_pack(arena, run->outputs);
    end->fault = lt_pack(arena, run->fault);
    if (!is_done)
        end->remains = lt_run_position(arena, run);
}

static void note_doubt(struct lt_run *run)
{
    const struct lt_step *step = lt_call_in_doubt(run->root);
    if (!step)
        return;
    run->fault = lt_record_with(run->arena, run->fault ? run->fault : &lt_empty_record, LT_DOUBT,
                                lt_value_string(run->arena, lt_step_name(run->arena, step)));
}

void lt_run_end_job(struct lt_run *run)
{
    run->end = LT_RUN_ENDED;
    run->fault = lt_secrets_mask(run->arena, run->secrets, run->fault);
    if (!run->job.witness && lt_ending_has_audience(run->job.host))
        lt_ending_publish(run->job.host, lt_run_unit(run), run->job.id, run->job.task->name, run->state, run->fault,
                          run->job.occasion.trace);
    if (run->state != LT_JOB_DONE)
        note_doubt(run);
    if (run->job.number)
        store_end(run);
}

void lt_run_leave(struct lt_run *run)
{
    run->end = LT_RUN_LEFT;
    if (!run->is_lost && run->job.number) {
        store_position(run, (struct lt_lease){0});
        return;
    }
    lt_unit_free(run->unit);
    run->unit = NULL;
    /* Should the job's tuple still be ours, it goes back as it was last stored. That is tried once. */
    if (run->job.lease.token)
        settle_tuple(run);
    run->job.lease.token = 0;
}

static int64_t earliest_time(const struct lt_frame *frame)
{
    if (frame->is_dormant)
        return INT64_MAX;
    int64_t earliest = frame->due ? frame->due : INT64_MAX;
    if (frame->deadline && frame->deadline < earliest)
        earliest = frame->deadline;
    LT_EACH_LINK (link, &frame->children) {
        int64_t time = earliest_time(LT_CHILD(link));
        earliest = time < earliest ? time : earliest;
    }
    return earliest;
}

static void expect_waking(struct lt_operation *operation)
{
    const struct lt_run *run = operation->context;
    lt_space_expect(run->job.host->space, ((const struct lt_tuple_settle *)operation)->lease.ready_at);
}

static void heed_news(struct lt_operation *operation)
{
    struct lt_run *run = operation->context;
    if (((const struct lt_job_heed *)operation)->has_news)
        run->end = LT_RUN_LEFT;
}

bool lt_run_park(struct lt_run *run)
{
    if (run->busy || !lt_link_is_empty(&run->ready) || !lt_link_is_empty(&run->requests))
        return false;
    int64_t waking = earliest_time(run->root);
    /* Waking reads all of the job's data again, so the more it has, the longer a sleep must be to be worth that. */
    if (waking < lt_run_now(run) + SHORTEST_PARKING + (int64_t)(run->memory / BYTES_PER_MILLISECOND_PARKED))
        return false;
    run->end = LT_RUN_PARKED;
    struct lt_operation *settle = &store_position(run, (struct lt_lease){.ready_at = waking})->operation;
    settle->committed = expect_waking;
    settle->context = run;
    /* A cancellation or a signal of a moment ago found the tuple held, and its word would come too late. */
    struct lt_job_heed *heed = LT_ADD(run->unit, LT_JOB_HEED, struct lt_job_heed);
    heed->operation.committed = heed_news;
    heed->operation.context = run;
    heed->job = run->job.number;
    if (run->root->is_cancelled)
        heed->known_cancellation = run->skips_finally ? LT_CANCELLED_BY_FORCE : LT_CANCELLED_GENTLY;
    heed->known_signals = run->job.signals;
    return true;
}

void lt_run_store_progress(struct lt_run *run)
{
    struct lt_lease lease = lt_space_node_lease(run->job.host->space);
    lease.token = run->job.lease.token;
    store_position(run, lease);
}
