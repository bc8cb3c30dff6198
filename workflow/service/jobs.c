/* The table of /jobs, and the operations on one job. */
#include "workflow/service/jobs.h"

#include "base/pack.h"
#include "workflow/rights.h"

static const char *obstacle(struct lt_arena *arena, const struct lt_job_action *action)
{
    const char *doubt = lt_record_string(lt_unpack(arena, action->job.fault), LT_DOUBT);
    enum lt_job_state state = action->job.state;
    switch (action->operation.kind) {
    case LT_JOB_CANCEL:
        return "it has ended, so there is nothing to cancel";
    case LT_JOB_COLLECT:
        return "wait until it has ended, and then collect it";
    case LT_JOB_DELETE:
        return action->job.cancellation
                   ? "it is being cancelled, and a cancellation with force ends its `finally` steps too"
                   : "cancel it, and delete it once it has ended";
    default:
        if (doubt && !action->is_forced)
            return lt_arena_format(arena,
                                   "%s may have taken effect, and a retry makes the call again, with the same key; if "
                                   "the peer takes each key once, or twice is safe, retry with force",
                                   doubt);
        return state > LT_JOB_DONE ? "it has no step to go on from, so submit it again"
                                   : "only a job that failed or was cancelled can be retried";
    }
}

struct lt_job_scope lt_call_scope(const struct lt_stub_call *call)
{
    const struct lt_job_service *service = call->self;
    return lt_caller_jobs(call->exchange, lt_jobs_app(service->jobs, call->exchange->loop));
}

enum lt_move lt_jobs_refuse(struct lt_stub_call *call, const struct lt_job_action *action)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_stored_job *job = &action->job;
    if (!job->id)
        return lt_fault(exchange, LT_NOT_FOUND, "there is no job %s; it may be past its task's retention",
                        lt_quote(exchange->arena, lt_text_of(action->id)));
    /* A queued job whose deletion is refused has just been claimed. */
    enum lt_job_state state = action->operation.kind == LT_JOB_DELETE ? LT_JOB_RUNNING : job->state;
    return lt_fault(exchange, LT_CONFLICT, "job %s %s %s; %s", job->id, state == LT_JOB_FAILED ? "has" : "is",
                    lt_job_state_name(state), obstacle(exchange->arena, action));
}

static enum lt_move conclude_action(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_job_action *action = call->state;
    if (unit->outcome == LT_REFUSED)
        return lt_jobs_refuse(call, action);
    struct jobs__Job *job = lt_wire_job_acted_on(unit->arena, action);
    if (action->operation.kind == LT_JOB_GET || action->operation.kind == LT_JOB_COLLECT)
        job->outputs = lt_wire_json(unit->arena, lt_unpack(unit->arena, action->job.outputs));
    return lt_stub_reply(call, &(struct _jobs__GetResponse){job});
}

enum lt_move lt_jobs_serve_with_force(struct lt_stub_call *call, enum lt_operation_kind kind, const char *id,
                                      const enum xsd__boolean *force)
{
    const struct lt_job_service *service = call->self;
    struct lt_job_action *action = call->state = lt_jobs_act(service->jobs, lt_stub_unit(call), kind, id);
    action->scope = lt_call_scope(call);
    call->exchange->caller.job = lt_arena_string(call->exchange->arena, id);
    action->is_forced = force && *force;
    action->wants_position = kind == LT_JOB_GET;
    return lt_stub_submit(call, service->store, conclude_action);
}

enum lt_move lt_jobs_serve_action(struct lt_stub_call *call, enum lt_operation_kind kind, const char *id)
{
    return lt_jobs_serve_with_force(call, kind, id, NULL);
}

static enum lt_move serve_get(struct lt_stub_call *call, const void *request)
{
    return lt_jobs_serve_action(call, LT_JOB_GET, ((const struct _jobs__Get *)request)->id);
}

static enum lt_move serve_collect(struct lt_stub_call *call, const void *request)
{
    return lt_jobs_serve_action(call, LT_JOB_COLLECT, ((const struct _jobs__Collect *)request)->id);
}

static enum lt_move serve_cancel(struct lt_stub_call *call, const void *request)
{
    const struct _jobs__Cancel *cancel = request;
    return lt_jobs_serve_with_force(call, LT_JOB_CANCEL, cancel->id, cancel->force);
}

struct retrial {
    const char *id;
    enum xsd__boolean force;
    const struct lt_job_action *look;
    struct lt_unit *unit; /* the exchange's, which must commit with the retry and not with the look */
};

static enum lt_move retry_if_allowed(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_job_service *service = call->self;
    const struct retrial *retrial = call->state;
    call->exchange->unit = retrial->unit;
    if (unit->outcome == LT_REFUSED)
        return lt_jobs_refuse(call, retrial->look);
    if (!lt_permit_retrying(call->exchange, lt_jobs_app(service->jobs, call->exchange->loop), retrial->look->job.task))
        return LT_FAULT;
    return lt_jobs_serve_with_force(call, LT_JOB_RETRY, retrial->id, &retrial->force);
}

static enum lt_move serve_retry(struct lt_stub_call *call, const void *request)
{
    const struct _jobs__Retry *retry = request;
    const struct lt_job_service *service = call->self;
    struct lt_exchange *exchange = call->exchange;
    if (lt_caller_manages(&exchange->caller))
        return lt_jobs_serve_with_force(call, LT_JOB_RETRY, retry->id, retry->force);
    struct retrial *retrial = call->state = LT_NEW(exchange->arena, struct retrial);
    retrial->id = exchange->caller.job = lt_arena_string(exchange->arena, retry->id);
    retrial->force = retry->force && *retry->force;
    retrial->unit = exchange->unit;
    exchange->unit = NULL;
    struct lt_job_action *look = lt_jobs_act(service->jobs, lt_stub_unit(call), LT_JOB_GET, retry->id);
    look->scope = lt_call_scope(call);
    retrial->look = look;
    return lt_stub_submit(call, service->store, retry_if_allowed);
}

static const struct lt_stub_operation operations[] = {
    LT_REPEATABLE_OPERATION(jobs, Submit, lt_jobs_serve_submit),
    LT_REPEATABLE_OPERATION(jobs, Get, serve_get),
    LT_STUB_OPERATION(jobs, Wait, lt_jobs_serve_wait),
    LT_STUB_OPERATION(jobs, Collect, serve_collect),
    LT_STUB_OPERATION(jobs, Cancel, serve_cancel),
    LT_STUB_OPERATION(jobs, Retry, serve_retry),
    LT_REPEATABLE_OPERATION(jobs, List, lt_jobs_serve_list),
    LT_REPEATABLE_OPERATION(jobs, Trace, lt_jobs_serve_trace),
};

const struct lt_endpoint *lt_jobs_endpoint(struct lt_arena *arena, struct lt_job_service *service)
{
    static const struct lt_stub_service table = {lt_wsdl_jobs, operations, LT_COUNT(operations)};
    return lt_stub_endpoint(arena, &table, service, service->environment->limits);
}
