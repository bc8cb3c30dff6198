/* Queues. A task's queue is a private space, of which only the depth is shown. */
#include <stdlib.h>

#include "console/listing.h"
#include "console/resources.h"
#include "workflow/rights.h"

static int compare_queues(const void *left, const void *right)
{
    return strcmp(((const struct management__Queue *)left)->task, ((const struct management__Queue *)right)->task);
}

static enum lt_move conclude_queues(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_space_survey *found = call->state;
    const struct lt_app *app = lt_management_app(call);
    struct management__Queue *queues =
        LT_NEW_ARRAY(unit->arena, struct management__Queue, found->count + app->task_count);
    size_t count = 0;
    for (const struct lt_space_depth *depth = found->spaces; count < found->count; depth++)
        queues[count++] = (struct management__Queue){
            .task = (char *)depth->space + strlen(LT_JOB_SPACES),
            .paused = lt_wire_boolean(depth->is_paused),
            .queued = depth->ready,
            .running = depth->held,
            .sleeping = depth->asleep,
            .ageMs = lt_wire_age(call, depth->oldest),
        };
    for (size_t i = 0; i < app->task_count; i++) {
        struct management__Queue empty = {.task = (char *)app->tasks[i]->name};
        if (!bsearch(&empty, queues, found->count, sizeof empty, compare_queues))
            queues[count++] = empty;
    }
    static enum xsd__boolean yes = xsd__boolean__true_;
    for (size_t i = 0; found->most && i < count; i++) {
        queues[i].moreQueued = queues[i].queued == found->most ? &yes : NULL;
        queues[i].moreUnderWay = found->has_more_unready ? &yes : NULL;
    }
    qsort(queues, count, sizeof *queues, compare_queues);
    return lt_stub_reply(call, &(struct _management__ListQueuesResponse){(int)count, queues});
}

enum lt_move lt_manage_list_queues(struct lt_stub_call *call, const void *request)
{
    const int *most = ((const struct _management__ListQueues *)request)->countUpTo;
    if (most && *most < 1)
        return lt_fault(call->exchange, LT_INVALID_INPUT, "countUpTo: expected 1 or more, found %d", *most);
    struct lt_space_survey *survey = call->state = LT_ADD(lt_stub_unit(call), LT_SPACE_SURVEY, struct lt_space_survey);
    survey->prefix = LT_JOB_SPACES;
    survey->most = most ? *most : 0;
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude_queues);
}

/* A task that has left the app keeps its queue while that has jobs. */
static bool check_queue(struct lt_jobs *jobs, struct lt_exchange *exchange, const char *task)
{
    size_t count = 0;
    const struct lt_task_figures *known = lt_jobs_figures(jobs, exchange->arena, &count);
    for (size_t i = 0; i < count; i++)
        if (lt_same(known[i].task, task))
            return true;
    return lt_app_task(lt_jobs_app(jobs, exchange->loop), task, &exchange->error) != NULL;
}

static enum lt_move set_paused(struct lt_stub_call *call, const char *task, bool is_paused, const void *response)
{
    struct lt_jobs *jobs = lt_management_of(call)->service.jobs;
    if (!lt_permit_modifying(call->exchange, lt_jobs_app(jobs, call->exchange->loop), task) ||
        !check_queue(jobs, call->exchange, task))
        return LT_FAULT;
    lt_jobs_pause(jobs, lt_stub_unit(call), task, is_paused);
    return lt_stub_reply(call, response);
}

enum lt_move lt_manage_pause_queue(struct lt_stub_call *call, const void *request)
{
    const struct _management__PauseQueue *pause = request;
    return set_paused(call, pause->task, true, &(struct _management__PauseQueueResponse){});
}

enum lt_move lt_manage_resume_queue(struct lt_stub_call *call, const void *request)
{
    const struct _management__ResumeQueue *resume = request;
    return set_paused(call, resume->task, false, &(struct _management__ResumeQueueResponse){});
}
