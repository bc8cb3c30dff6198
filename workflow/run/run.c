#include "workflow/run/run.h"

#include "base/backoff.h"
#include "base/log_format.h"
#include "base/pack.h"
#include "space/space.h"
#include "workflow/discretion.h"
#include "workflow/events/ending.h"
#include "workflow/events/trigger.h"
#include "workflow/run/frame.h"

enum {
    MOST_VISITS_PER_COMMIT = 1024, /* some four to a step */
    MOST_BYTES_PER_COMMIT = 4 * 1024 * 1024,
    SHORTEST_PARKING = 500,
    BYTES_PER_MILLISECOND_PARKED = 1024,
    LONGEST_TURN_NANOSECONDS = 5000000, /* before the loop's other work gets its own */
    FIRST_RETRY_DELAY = 50,
    LONGEST_RETRY_DELAY = 2000,
};

struct lt_run *lt_run_new(const struct lt_run_start *start)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_run *run = LT_NEW(arena, struct lt_run);
    run->arena = arena;
    run->job = *start;
    run->job.id = lt_arena_string(arena, start->id);
    run->job.inputs = lt_value_copy(arena, start->inputs);
    run->job.occasion.request = lt_value_copy(arena, start->occasion.request);
    run->job.occasion.context = lt_value_copy(arena, start->occasion.context);
    run->job.occasion.trace = lt_trace_copy(arena, start->occasion.trace);
    run->unit = start->acceptance;
    run->state = LT_JOB_RUNNING;
    run->given = lt_empty_record;
    run->scope.variables = &run->given;
    lt_occasion_add(arena, &run->given, run->job.occasion);
    run->scratch = run->error.arena = lt_arena_new();
    lt_link_init(&run->ready);
    lt_link_init(&run->requests);
    lt_link_init(&run->changed);
    lt_link_init(&run->covered);
    return run;
}

void lt_run_free(struct lt_run *run)
{
    run->end = LT_RUN_LEFT;
    if (run->root)
        lt_frame_free(run->root);
    lt_unit_free(run->unit);
    lt_arena_free(run->scratch);
    lt_app_let_go(run->job.task->app);
    lt_arena_free(run->arena);
}

struct lt_unit *lt_run_unit(struct lt_run *run)
{
    return lt_unit_in(&run->unit);
}

static void start_if_new(struct lt_run *run)
{
    if (run->root)
        return;
    if (run->job.task->has_secret_inputs)
        lt_run_note_secrets(run, lt_first_names_type(run->scratch, run->job.task, run->job.inputs), run->job.inputs);
    run->root = lt_frame_start(run, NULL, 0, LT_NO_TURN);
}

static void interrupt_effects(struct lt_frame *frame, enum lt_wish wish)
{
    if (frame->activity == LT_BUSY)
        frame->step->kind->interrupt(frame, wish);
    LT_EACH_LINK (link, &frame->children)
        interrupt_effects(LT_CHILD(link), wish);
}

void lt_run_interrupt(struct lt_run *run, enum lt_wish wish)
{
    start_if_new(run);
    if (wish == LT_CANCEL) {
        if (!run->end && !lt_job_has_ended(run->state))
            lt_frame_cancel(run->root);
    } else if (wish > run->wish) {
        run->wish = wish;
        interrupt_effects(run->root, wish);
    }
}

static void cancel_all(struct lt_frame *frame)
{
    lt_frame_cancel(frame);
    LT_EACH_LINK (link, &frame->children)
        cancel_all(LT_CHILD(link));
}

void lt_run_cancel(struct lt_run *run, enum lt_cancellation cancellation)
{
    lt_run_interrupt(run, LT_CANCEL);
    if (cancellation != LT_CANCELLED_BY_FORCE || run->end || lt_job_has_ended(run->state))
        return;
    run->skips_finally = true;
    cancel_all(run->root);
}

static void begin_effects(struct lt_run *run)
{
    while (!lt_link_is_empty(&run->covered)) {
        struct lt_frame *frame = LT_CONTAINER(run->covered.next, struct lt_frame, queue);
        lt_link_remove(&frame->queue);
        frame->activity = LT_BUSY;
        run->busy++;
        frame->step->kind->begin(frame);
        if (run->wish)
            frame->step->kind->interrupt(frame, run->wish);
    }
}

static void go_on(struct lt_run *run)
{
    run->is_committing = false;
    if (run->end) {
        run->job.over(run);
        return;
    }
    if (!run->is_lost)
        begin_effects(run);
    lt_run_pump(run);
}

static void go_on_after_others(struct lt_letter *letter)
{
    go_on(LT_CONTAINER(letter, struct lt_run, letter));
}

static void committed(struct lt_unit *unit);

static void submit_again(struct lt_timer *timer)
{
    struct lt_run *run = LT_CONTAINER(timer, struct lt_run, retry_timer);
    lt_store_submit(run->job.host->store, run->failed_unit, run->job.loop, committed, run);
}

static void lose(struct lt_run *run, const struct lt_unit *unit)
{
    lt_log_traced(run->job.occasion.trace, LT_WARNING, "job %s is given up here, as %s", run->job.id,
                  unit->outcome == LT_REFUSED ? "a lease of its ran out" : "the store fails");
    run->is_lost = true;
    run->end = LT_RUN_GOES_ON;
    lt_run_interrupt(run, LT_HALT);
}

static bool settles_tuple(const struct lt_unit *unit)
{
    const struct lt_operation *operation = unit->first;
    while (operation && operation->kind != LT_TUPLE_SETTLE)
        operation = operation->next;
    return operation != NULL;
}

/* Accepted work is never dropped: while the store fails, a job that holds a tuple, its own or one that it took, waits
 * with its results. */
static void committed(struct lt_unit *unit)
{
    struct lt_run *run = unit->owner;
    if (run->job.number == LT_JUST_ADDED) {
        bool is_accepted = unit->outcome == LT_COMMITTED;
        run->job.accepted(run, unit);
        if (is_accepted)
            go_on(run);
        return;
    }
    if (unit->outcome == LT_FAILED && (settles_tuple(unit) || (run->unit && settles_tuple(run->unit))) &&
        run->wish != LT_HALT) {
        run->failed_unit = unit;
        run->retry_delay = run->retry_delay ? lt_backoff(run->retry_delay, 1, LONGEST_RETRY_DELAY) : FIRST_RETRY_DELAY;
        lt_timer_start(run->job.loop, &run->retry_timer, run->retry_delay, submit_again);
        return;
    }
    run->retry_delay = 0;
    if (unit->outcome != LT_COMMITTED)
        lose(run, unit);
    lt_unit_free(unit);
    go_on(run);
}

static void submit(struct lt_run *run)
{
    struct lt_unit *unit = run->unit;
    run->unit = NULL;
    run->visits = 0;
    run->is_committing = true;
    LT_EACH_LINK (link, &run->requests) {
        lt_link_remove(link);
        lt_link_add(&run->covered, link);
    }
    if (unit)
        lt_store_submit(run->job.host->store, unit, run->job.loop, committed, run);
    else if (run->end)
        run->job.over(run);
    else
        lt_loop_post(run->job.loop, &run->letter, go_on_after_others);
}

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

static void end_job(struct lt_run *run)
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

static void leave(struct lt_run *run)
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

static bool park(struct lt_run *run)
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

static void store_progress(struct lt_run *run)
{
    struct lt_lease lease = lt_space_node_lease(run->job.host->space);
    lease.token = run->job.lease.token;
    store_position(run, lease);
}

/* A commit describes every frame, so the more there are, the more visits share one. */
static bool has_room(const struct lt_run *run)
{
    return run->visits < MOST_VISITS_PER_COMMIT + run->frames &&
           (!run->unit || lt_arena_held(run->unit->arena) < MOST_BYTES_PER_COMMIT);
}

/* Gives the loop's other work its turn, where a commit would cost more than the visits that it saves. */
static bool yield(struct lt_run *run)
{
    if (lt_link_is_empty(&run->ready) || !has_room(run) || run->visits >= run->frames || run->wish)
        return false;
    run->is_committing = true;
    lt_loop_post(run->job.loop, &run->letter, go_on_after_others);
    return true;
}

void lt_run_pump(struct lt_run *run)
{
    if (run->end || lt_run_awaits_number(run))
        return;
    start_if_new(run);
    uint64_t end_of_turn = uv_hrtime() + LONGEST_TURN_NANOSECONDS;
    while (!run->is_lost && !lt_link_is_empty(&run->ready) && has_room(run) &&
           (!run->visits || uv_hrtime() < end_of_turn))
        lt_frame_visit(LT_CONTAINER(run->ready.next, struct lt_frame, queue));
    if (run->is_committing || (run->is_lost && run->busy) || yield(run))
        return;
    if (lt_job_has_ended(run->state) && !run->is_lost)
        end_job(run);
    else if (run->wish && !run->busy && (run->is_lost || lt_link_is_empty(&run->requests)))
        leave(run);
    else if (!run->visits && !run->unit)
        return;
    else if (run->job.number && !park(run))
        store_progress(run);
    submit(run);
}
