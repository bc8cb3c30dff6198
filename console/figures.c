/* What this node has counted since it started. A view gets rates by asking twice. */
#include "console/resources.h"

static struct management__TaskFigures write_task(struct lt_arena *arena, const struct lt_task_figures *task)
{
    LONG64 *counts = LT_NEW_ARRAY(arena, LONG64, LT_LATENCY_BOUNDS + 1);
    for (size_t i = 0; i <= LT_LATENCY_BOUNDS; i++)
        counts[i] = task->latencies->counts[i];
    return (struct management__TaskFigures){
        .name = (char *)task->task,
        .running = task->running,
        .queued = task->queued,
        .done = task->ended[LT_JOB_DONE],
        .failed = task->ended[LT_JOB_FAILED],
        .cancelled = task->ended[LT_JOB_CANCELLED],
        .__sizelatency = LT_LATENCY_BOUNDS + 1,
        .latency = counts,
    };
}

enum lt_move lt_manage_get_figures(struct lt_stub_call *call, const void *request)
{
    (void)request;
    const struct lt_management *management = call->self;
    struct lt_arena *arena = call->exchange->arena;
    size_t count;
    const struct lt_task_figures *tasks = lt_jobs_figures(management->service.jobs, arena, &count);
    struct _management__GetFiguresResponse response = {
        .node = lt_stub_string(arena, management->node->report.name),
        .time = lt_wire_time(arena, lt_clock_now(management->service.environment->clock)),
        .__sizeboundMicroseconds = LT_LATENCY_BOUNDS,
        .boundMicroseconds = LT_NEW_ARRAY(arena, LONG64, LT_LATENCY_BOUNDS),
        .__sizetask = (int)count,
        .task = LT_NEW_ARRAY(arena, struct management__TaskFigures, count),
    };
    for (size_t i = 0; i < LT_LATENCY_BOUNDS; i++)
        response.boundMicroseconds[i] = lt_latency_bounds[i];
    for (size_t i = 0; i < count; i++)
        response.task[i] = write_task(arena, &tasks[i]);
    return lt_stub_reply(call, &response);
}
