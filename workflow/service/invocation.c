#include "workflow/service/invocation.h"

#include "base/identity.h"
#include "base/log_format.h"
#include "base/scalar.h"
#include "message/once.h"
#include "message/trace.h"
#include "workflow/rights.h"

enum {
    PATIENCE_OF_A_DELIVERY = 1000 /* then its request goes back to the inbox, until the job has ended */
};

struct lt_app *lt_exchange_app(struct lt_jobs *jobs, struct lt_exchange *exchange)
{
    return lt_app_hold_in(exchange->arena, lt_jobs_app(jobs, exchange->loop));
}

/* Names are in lower case. Credentials are left out, and so is text that is not UTF-8. */
static const struct lt_value *headers_of(struct lt_arena *arena, const struct lt_wire *wire)
{
    struct lt_value *headers = lt_record_new(arena);
    for (size_t i = 0; i < wire->field_count; i++) {
        char *name = lt_arena_string(arena, wire->fields[i].name);
        for (char *at = name; *at; at++)
            *at = (char)(lt_is_letter(*at) ? *at | ('a' - 'A') : *at);
        const char *value = wire->fields[i].value;
        if (lt_text_ends_with(lt_text_of(name), "authorization") || !lt_is_utf8(lt_text_of(value)))
            continue;
        const char *earlier = lt_record_string(headers, name);
        lt_record_set(arena, headers, name,
                      lt_value_string(arena, earlier ? lt_arena_format(arena, "%s, %s", earlier, value) : value));
    }
    return headers;
}

const struct lt_value *lt_exchange_request(struct lt_exchange *exchange, const struct lt_task *task,
                                           const struct lt_value *form)
{
    if (!task->reads_request)
        return NULL;
    struct lt_arena *arena = exchange->arena;
    struct lt_value *request = lt_record_new(arena);
    const struct lt_caller *caller = &exchange->caller;
    if (caller->name) {
        lt_record_add_string(arena, request, "caller", caller->name);
        lt_record_add(arena, request, "groups", caller->groups ? caller->groups : &lt_empty_list);
    }
    lt_record_add_string(arena, request, "address", exchange->peer);
    lt_record_add(arena, request, "headers", headers_of(arena, &exchange->in.wire));
    lt_record_add(arena, request, "form", form ? form : &lt_empty_record);
    lt_record_add(arena, request, "attachments", exchange->in.attachments);
    return request;
}

static void stop_watching(void *watch, enum lt_interruption why)
{
    (void)why;
    lt_watch_abandon(watch);
}

enum lt_move lt_exchange_await(struct lt_exchange *exchange, struct lt_watch *watch)
{
    exchange->interrupt = stop_watching;
    exchange->waiter = watch;
    return LT_SUSPEND;
}

void lt_exchange_submit(struct lt_jobs *jobs, struct lt_exchange *exchange, struct lt_submission *submission,
                        struct lt_watch *watch)
{
    if (exchange->once.job) {
        lt_jobs_watch(jobs, exchange->once.job, watch);
        return;
    }
    submission->lane = exchange->once.lane;
    submission->unit = exchange->unit;
    exchange->unit = NULL;
    lt_jobs_submit(jobs, submission, watch);
}

static enum lt_move conclude(struct lt_task_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_job_status *job = &call->watch.job;
    if (exchange->once.job &&
        (call->watch.error.kind == LT_NOT_FOUND || (job->task && !lt_same(job->task, call->task->name))))
        return lt_reply_is_lost(exchange);
    if (call->watch.error.kind) {
        lt_error_copy(&exchange->error, &call->watch.error);
        return LT_FAULT;
    }
    exchange->fault.job = job->id;
    lt_wire_add(exchange->arena, &exchange->out.wire, "Lather-Job", job->id);
    if (call->is_queued || job->state == LT_JOB_DONE)
        return call->answer(call, job);
    if (!lt_job_has_ended(job->state) && exchange->once.is_promised)
        return lt_fault(exchange, LT_UNAVAILABLE,
                        "the job goes on, but its end cannot be waited for; send the same message again");
    /* Not LT_UNAVAILABLE, which tells a caller that sending again is safe. */
    if (!lt_job_has_ended(job->state)) {
        lt_error_set(&exchange->error, LT_TASK_FAILED,
                     "the job was accepted and goes on, but its end cannot be waited for; ask /jobs/%s", job->id);
        exchange->error.code = "StillRunning";
        return LT_FAULT;
    }
    lt_error_set(&exchange->error, LT_TASK_FAILED, "%s", lt_record_string(job->fault, "reason"));
    exchange->error.code = lt_record_string(job->fault, "code");
    return call->refuse ? call->refuse(call, job) : LT_FAULT;
}

static void job_over(struct lt_watch *watch)
{
    struct lt_task_call *call = LT_CONTAINER(watch, struct lt_task_call, watch);
    lt_timer_stop(watch->loop, &call->grace);
    lt_exchange_resume(call->exchange, conclude(call));
}

static void stop_waiting(struct lt_timer *timer)
{
    lt_watch_abandon(&LT_CONTAINER(timer, struct lt_task_call, grace)->watch);
}

/* A caller that has closed its side may still be listening, so it gets a while. A server that stops ends all waits. */
static void interrupt(void *waiter, enum lt_interruption why)
{
    struct lt_task_call *call = waiter;
    if (why == LT_CALLER_GONE)
        lt_timer_start(call->watch.loop, &call->grace, call->task->app->environment.limits->stall_time, stop_waiting);
}

/* The key is a structured field's string (RFC 8941 §3.3.3), which many send without its quotes. */
static const char *key_of(struct lt_arena *arena, const char *field)
{
    size_t size = field ? strlen(field) : 0;
    return size >= 2 && field[0] == '"' && field[size - 1] == '"' ? lt_arena_copy(arena, field + 1, size - 2) : field;
}

bool lt_exchange_submission(struct lt_exchange *exchange, const struct lt_task *task, const struct lt_value *form,
                            struct lt_submission *submission)
{
    const struct lt_wire *wire = &exchange->in.wire;
    const char *priority = lt_wire_get(wire, "Lather-Priority");
    *submission = (struct lt_submission){
        .task = task,
        .occasion = {lt_exchange_request(exchange, task, form),
                     task->reads_context || task->calls_remote ? exchange->context : NULL, lt_exchange_trace(exchange)},
        .client = lt_wire_get(wire, "Lather-Client"),
        .key = key_of(exchange->arena, lt_wire_get(wire, "Idempotency-Key")),
        .priority = task->priority,
        .owner = lt_caller_as_owner(&exchange->caller),
    };
    if (!lt_permit_executing(exchange, task))
        return false;
    return !priority || lt_parse_integer(lt_text_of(priority), &submission->priority) ||
           lt_fail(&exchange->error, LT_INVALID_INPUT, "Lather-Priority: expected a whole number, found %s",
                   lt_quote(exchange->arena, lt_text_of(priority)));
}

static enum lt_move answer_at_once(struct lt_task_call *call, const struct lt_submission *submission)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_task *task = call->task;
    struct lt_job_status job = {.task = task->name, .state = LT_JOB_DONE};
    job.outputs = lt_jobs_answer_now(submission, &exchange->error);
    if (job.outputs)
        return call->answer(call, &job);
    struct lt_error *error = &exchange->error;
    exchange->fault.job = lt_uuid(exchange->arena, lt_clock_now(task->app->environment.clock));
    lt_log_traced(submission->occasion.trace, LT_WARNING, "job %s of %s failed: %s: %s", exchange->fault.job,
                  task->name, error->code, error->reason);
    error->kind = LT_TASK_FAILED;
    return LT_FAULT;
}

enum lt_move lt_task_invoke(struct lt_jobs *jobs, struct lt_task_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    struct lt_submission submission;
    if (exchange->once.is_repeat && !exchange->once.job)
        return lt_reply_is_lost(exchange);
    if (!lt_exchange_submission(exchange, call->task, call->form, &submission))
        return LT_FAULT;
    submission.inputs = call->inputs;
    if (call->task->is_immediate && !call->is_queued && !submission.key && !submission.client && !exchange->once.job &&
        !lt_jobs_is_paused(call->task))
        return answer_at_once(call, &submission);
    submission.has_no_reply = call->is_queued;
    int64_t patience = exchange->kept ? PATIENCE_OF_A_DELIVERY : LT_FOR_EVER;
    call->watch = (struct lt_watch){exchange->arena, exchange->loop, call->is_queued ? 0 : patience, job_over};
    call->watch.outlasts_stop = exchange->kept != NULL;
    call->watch.scope = lt_caller_jobs(exchange, call->task->app);
    lt_exchange_submit(jobs, exchange, &submission, &call->watch);
    lt_exchange_release_input(exchange);
    exchange->interrupt = interrupt;
    exchange->waiter = call;
    return LT_SUSPEND;
}
