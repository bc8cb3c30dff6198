/* List and Trace: the operations of /jobs that answer a page at a time. Neither shows a job's outputs. */
#include "workflow/service/jobs.h"

enum {
    USUAL_PAGE = 100,
    LARGEST_PAGE = 1000,
    LONGEST_LISTED_TEXT = 1000,
    MOST_TRACED_BYTES = 4 * 1024 * 1024, /* in one page */
};

bool lt_page_read_size(struct lt_stub_call *call, const int *given, size_t *most)
{
    *most = given ? (size_t)*given : USUAL_PAGE;
    return !given || (*given >= 1 && *given <= LARGEST_PAGE) ||
           lt_fail(&call->exchange->error, LT_INVALID_INPUT, "maxCount: expected from 1 to %d, found %d", LARGEST_PAGE,
                   *given);
}

static bool read_page(struct lt_stub_call *call, const int *count, const LONG64 *after, size_t *most, int64_t *place)
{
    if (after && *after < 0)
        return lt_fail(&call->exchange->error, LT_INVALID_INPUT,
                       "after: expected the next of an earlier reply, found %ld", (int64_t)*after);
    *place = after ? *after : 0;
    return lt_page_read_size(call, count, most);
}

static bool read_state(struct lt_error *error, const char *name, enum lt_job_state *state)
{
    for (*state = LT_JOB_QUEUED; *state <= LT_JOB_CANCELLED; (*state)++)
        if (lt_same(lt_job_state_name(*state), name))
            return true;
    return lt_fail(error, LT_INVALID_INPUT, "state: expected queued, running, done, failed or cancelled, found %s",
                   lt_quote(error->arena, lt_text_of(name)));
}

bool lt_jobs_read_filter(struct lt_stub_call *call, const struct _jobs__List *filter, struct lt_job_list *list)
{
    struct lt_arena *arena = lt_stub_unit(call)->arena;
    struct lt_error *error = &call->exchange->error;
    list->task = lt_arena_string(arena, filter->task);
    list->client = lt_arena_string(arena, filter->client);
    list->scope = lt_call_scope(call);
    list->has_state = filter->state != NULL;
    list->only_uncollected = filter->uncollected && *filter->uncollected;
    return (!filter->state || read_state(error, filter->state, &list->state)) &&
           read_page(call, filter->maxCount, filter->after, &list->most, &list->before);
}

/* A task may put its inputs in a fault, and a few such jobs would make a page too large for any client. */
static struct jobs__Job write_listed(struct lt_arena *arena, const struct lt_stored_job *stored)
{
    struct jobs__Job *job = lt_wire_job(arena, stored);
    if (job->fault) {
        job->fault->code = lt_wire_abridged(arena, job->fault->code, LONGEST_LISTED_TEXT);
        job->fault->reason = lt_wire_abridged(arena, job->fault->reason, LONGEST_LISTED_TEXT);
    }
    return *job;
}

/* A task that has left the app may still have jobs, so the store is asked first. */
bool lt_jobs_check_found(struct lt_stub_call *call, const struct lt_job_list *list)
{
    const struct lt_job_service *service = call->self;
    return !list->task || list->count || list->before || list->next ||
           lt_app_task(lt_jobs_app(service->jobs, call->exchange->loop), list->task, &call->exchange->error);
}

static enum lt_move conclude_list(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_job_list *list = call->state;
    if (!lt_jobs_check_found(call, list))
        return LT_FAULT;
    struct _jobs__ListResponse response = {
        .__sizejob = (int)list->count,
        .job = LT_NEW_ARRAY(unit->arena, struct jobs__Job, list->count),
        .next = list->next ? lt_wire_long(unit->arena, list->next) : NULL,
    };
    for (size_t i = 0; i < list->count; i++)
        response.job[i] = write_listed(unit->arena, &list->jobs[i]);
    return lt_stub_reply(call, &response);
}

enum lt_move lt_jobs_serve_search(struct lt_stub_call *call, const struct _jobs__List *filter, struct lt_job_list *list)
{
    const struct lt_job_service *service = call->self;
    call->state = list;
    return lt_jobs_read_filter(call, filter, list) ? lt_stub_submit(call, service->store, conclude_list) : LT_FAULT;
}

enum lt_move lt_jobs_serve_list(struct lt_stub_call *call, const void *request)
{
    return lt_jobs_serve_search(call, request, LT_ADD(lt_stub_unit(call), LT_JOB_LIST, struct lt_job_list));
}

static enum lt_move conclude_trace(struct lt_stub_call *call, const struct lt_unit *unit)
{
    struct lt_arena *arena = unit->arena;
    const struct lt_job_action *get = call->state;
    const struct lt_step_list *list = (const struct lt_step_list *)get->operation.next;
    if (unit->outcome == LT_REFUSED)
        return lt_jobs_refuse(call, get);
    struct _jobs__TraceResponse response = {
        .job = lt_wire_job_acted_on(arena, get),
        .inputs = lt_wire_json(arena, lt_job_shown_inputs(arena, &get->job)),
        .__sizestep = (int)list->count,
        .step = LT_NEW_ARRAY(arena, struct jobs__Step, list->count),
        .next = list->has_more ? lt_wire_long(arena, list->steps[list->count - 1].sequence) : NULL,
    };
    for (size_t i = 0; i < list->count; i++)
        response.step[i] = lt_wire_step(arena, &list->steps[i]);
    return lt_stub_reply(call, &response);
}

enum lt_move lt_jobs_serve_trace(struct lt_stub_call *call, const void *request)
{
    const struct _jobs__Trace *trace = request;
    const struct lt_job_service *service = call->self;
    struct lt_unit *unit = lt_stub_unit(call);
    struct lt_job_action *get = call->state = lt_jobs_act(service->jobs, unit, LT_JOB_GET, trace->id);
    struct lt_step_list *list = LT_ADD(unit, LT_STEP_LIST, struct lt_step_list);
    get->wants_position = true;
    get->scope = lt_call_scope(call);
    call->exchange->caller.job = lt_arena_string(call->exchange->arena, trace->id);
    list->id = get->id;
    list->most_bytes = MOST_TRACED_BYTES;
    if (!read_page(call, trace->maxCount, trace->after, &list->most, &list->after))
        return LT_FAULT;
    return lt_stub_submit(call, service->store, conclude_trace);
}
