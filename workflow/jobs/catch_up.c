/* After a start, the log may have events that replace a debounced job whose quiet time ran out meanwhile. So the task's
 * jobs are held until its trigger has had those, or cannot go on: it may need the room that these jobs take. */
#include "eventing/events.h"
#include "workflow/events/trigger.h"
#include "workflow/jobs/parts.h"

enum {
    PAUSE_WHILE_BEHIND = 20
};

/* It lives in its own arena, and is one of the chores. */
struct hold {
    struct lt_arena *arena;
    struct lt_jobs *jobs;
    struct lt_queue *queue;
    int64_t head; /* of the log, at the start */
    struct lt_errand inspection;
    struct lt_timer timer;
};

static void inspect(struct lt_timer *timer);

static void inspected(struct lt_errand *inspection)
{
    struct hold *hold = LT_CONTAINER(inspection, struct hold, inspection);
    struct lt_jobs *jobs = hold->jobs;
    const struct lt_standing *standing = &inspection->standing;
    bool is_catching_up = !inspection->error.kind && standing->is_behind && standing->cursor < hold->head &&
                          !standing->failures && !jobs->wish;
    lt_arena_free(inspection->arena);
    if (is_catching_up) {
        lt_timer_start(jobs->setup.host->loop, &hold->timer, PAUSE_WHILE_BEHIND, inspect);
        return;
    }
    hold->queue->is_catching_up = false;
    lt_arena_free(hold->arena);
    lt_queue_pass_turn(jobs);
    lt_jobs_count_chores(jobs, -1);
}

static void inspect(struct lt_timer *timer)
{
    struct hold *hold = LT_CONTAINER(timer, struct hold, timer);
    const struct lt_host *host = hold->jobs->setup.host;
    struct lt_arena *arena = lt_arena_new();
    hold->inspection = (struct lt_errand){LT_INSPECT, arena, host->loop, inspected,
                                          lt_arena_format(arena, LT_TRIGGER_PREFIX "%s", hold->queue->task)};
    lt_events_ask(host->events, &hold->inspection);
}

void lt_jobs_catch_up(struct lt_jobs *jobs, const struct lt_app *app)
{
    for (size_t i = 0; i < app->task_count; i++) {
        const struct lt_task *task = app->tasks[i];
        if (!task->trigger || !task->trigger->debounce)
            continue;
        struct lt_arena *arena = lt_arena_new();
        struct hold *hold = LT_NEW(arena, struct hold);
        *hold = (struct hold){arena, jobs, task->queue, lt_events_head(jobs->setup.host->events)};
        task->queue->is_catching_up = true;
        lt_jobs_count_chores(jobs, 1);
        inspect(&hold->timer);
    }
}
