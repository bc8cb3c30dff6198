#include "workflow/run/run.h"

#include "base/backoff.h"
#include "base/log_format.h"
#include "workflow/events/trigger.h"
#include "workflow/run/checkpoint.h"
#include "workflow/run/frame.h"

enum {
    MOST_VISITS_PER_COMMIT = 1024, /* some four to a step */
    MOST_BYTES_PER_COMMIT = 4 * 1024 * 1024,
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
        lt_run_end_job(run);
    else if (run->wish && !run->busy && (run->is_lost || lt_link_is_empty(&run->requests)))
        lt_run_leave(run);
    else if (!run->visits && !run->unit)
        return;
    else if (run->job.number && !lt_run_park(run))
        lt_run_store_progress(run);
    submit(run);
}
