/* Jobs, for operators. */
#include "base/period.h"
#include "console/resources.h"

/* Where /jobs answers for us, it fills in the structure of its own response. */
#define ALIKE(ours, theirs)                                                                                \
    _Static_assert(sizeof(struct _management__##ours) == sizeof(struct _jobs__##theirs), #ours " differs " \
                                                                                               "from " #theirs)

ALIKE(ListJobsResponse, ListResponse);
ALIKE(ListDeadLettersResponse, ListResponse);
ALIKE(GetJobResponse, GetResponse);
ALIKE(TraceJobResponse, TraceResponse);
ALIKE(CancelJobResponse, GetResponse);
ALIKE(InsertJobResponse, SubmitResponse);
ALIKE(DeleteJobResponse, GetResponse);
ALIKE(RetryJobResponse, GetResponse);

#define FILTER_OF(request)                                                                               \
    (&(struct _jobs__List){(request)->task, (request)->state, (request)->client, (request)->uncollected, \
                           (request)->maxCount, (request)->after})

/* Takes NULL, for which it leaves 0. */
static bool read_time(struct lt_error *error, const char *name, const char *text, int64_t *time)
{
    return !text || (lt_time_parse(lt_text_of(text), time) && *time > 0) ||
           lt_fail(error, LT_INVALID_INPUT, "%s: expected a time after 1970 began, found %s", name,
                   lt_quote(error->arena, lt_text_of(text)));
}

enum lt_move lt_manage_list_jobs(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListJobs *search = request;
    struct lt_error *error = &call->exchange->error;
    struct lt_job_list *list = LT_ADD(lt_stub_unit(call), LT_JOB_LIST, struct lt_job_list);
    list->key = lt_arena_string(lt_stub_unit(call)->arena, search->key);
    if (!read_time(error, "since", search->since, &list->since) ||
        !read_time(error, "until", search->until, &list->until))
        return LT_FAULT;
    return lt_jobs_serve_search(call, FILTER_OF(search), list);
}

enum lt_move lt_manage_get_job(struct lt_stub_call *call, const void *request)
{
    return lt_jobs_serve_action(call, LT_JOB_GET, ((const struct _management__GetJob *)request)->id);
}

enum lt_move lt_manage_trace_job(struct lt_stub_call *call, const void *request)
{
    const struct _management__TraceJob *trace = request;
    return lt_jobs_serve_trace(call, &(struct _jobs__Trace){trace->id, trace->maxCount, trace->after});
}

enum lt_move lt_manage_cancel_job(struct lt_stub_call *call, const void *request)
{
    const struct _management__CancelJob *cancel = request;
    return lt_jobs_serve_with_force(call, LT_JOB_CANCEL, cancel->id, cancel->force);
}

enum lt_move lt_manage_list_dead_letters(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListDeadLetters *list = request;
    struct _jobs__List filter = {list->task, "failed", .maxCount = list->maxCount, .after = list->after};
    return lt_jobs_serve_list(call, &filter);
}

enum lt_move lt_manage_insert_job(struct lt_stub_call *call, const void *request)
{
    const struct _management__InsertJob *insert = request;
    struct _jobs__Submit submit = {insert->task, insert->inputs, .client = insert->client, .key = insert->key,
                                   .priority = insert->priority};
    return lt_jobs_serve_submit(call, &submit);
}

enum lt_move lt_manage_retry_job(struct lt_stub_call *call, const void *request)
{
    const struct _management__RetryJob *retry = request;
    return lt_jobs_serve_with_force(call, LT_JOB_RETRY, retry->id, retry->force);
}

enum lt_move lt_manage_delete_job(struct lt_stub_call *call, const void *request)
{
    return lt_jobs_serve_action(call, LT_JOB_DELETE, ((const struct _management__DeleteJob *)request)->id);
}

static enum lt_move conclude_deletion(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_job_list *list = call->state;
    if (!lt_jobs_check_found(call, list))
        return LT_FAULT;
    LONG64 *next = list->next ? lt_wire_long(unit->arena, list->next) : NULL;
    return lt_stub_reply(call, &(struct _management__DeleteJobsResponse){(int)list->count, next});
}

enum lt_move lt_manage_delete_jobs(struct lt_stub_call *call, const void *request)
{
    const struct _management__DeleteJobs *deletion = request;
    const struct lt_job_service *service = call->self;
    if (!deletion->task && !deletion->state && !deletion->client)
        return lt_fault(call->exchange, LT_INVALID_INPUT, "say which jobs to delete: give a task, a state or a client");
    if (lt_same(deletion->state, "running"))
        return lt_fault(call->exchange, LT_INVALID_INPUT, "running jobs cannot be deleted; cancel them first");
    call->state = lt_jobs_delete_listed(service->jobs, lt_stub_unit(call));
    if (!lt_jobs_read_filter(call, FILTER_OF(deletion), call->state))
        return LT_FAULT;
    return lt_stub_submit(call, service->store, conclude_deletion);
}
