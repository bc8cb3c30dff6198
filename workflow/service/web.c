/* The routes that speak JSON, forms and URLs. */
#include "base/convert.h"
#include "base/form.h"
#include "base/quantity.h"
#include "context/service.h"
#include "workflow/rights.h"
#include "workflow/service/invocation.h"
#include "workflow/service/tasks.h"

#define COMMAND "_Cmd"

struct web_tasks {
    struct lt_jobs *jobs;
    const struct lt_context_service *contexts;
};

struct job_request {
    struct lt_watch watch;
    struct lt_exchange *exchange;
};

static const struct lt_value *describe_job(struct lt_arena *arena, const struct lt_job_status *job)
{
    struct lt_value *value = lt_record_new(arena);
    lt_record_add_string(arena, value, "id", job->id);
    lt_record_add_string(arena, value, "task", job->task);
    lt_record_add_string(arena, value, "state", lt_job_state_name(job->state));
    lt_record_add(arena, value, "outputs", job->outputs ? job->outputs : &lt_null);
    lt_record_add(arena, value, "fault", job->fault);
    return value;
}

static bool wants_json(const struct lt_inbound *in)
{
    const char *accept = lt_wire_get(&in->wire, "Accept");
    return (in->value && !in->is_form) || (accept && strcasestr(accept, "application/json"));
}

static enum lt_move answer(struct lt_task_call *call, const struct lt_job_status *job)
{
    struct lt_arena *arena = call->exchange->arena;
    struct lt_outbound *out = &call->exchange->out;
    const struct lt_value *page = call->task->page ? lt_record_get(job->outputs, call->task->page) : NULL;
    if (call->is_queued) {
        out->wire.status = 202;
        lt_wire_add(arena, &out->wire, "Location", lt_arena_format(arena, "/jobs/%s", job->id));
        out->value = describe_job(arena, job);
    } else if (page && (lt_kind_has_text(page->kind) || page->kind == LT_BLOB) && !wants_json(&call->exchange->in)) {
        lt_buffer_add_text(&out->wire.body, page->text);
        if (page->kind == LT_BLOB)
            *LT_PUSH(arena, out->wire.splices.items, out->wire.splices.count) = (struct lt_splice){.is_base64 = false};
        out->content_type = call->task->content_type;
        lt_wire_add(arena, &out->wire, "X-Content-Type-Options", "nosniff");
    } else {
        out->value = job->outputs;
    }
    return LT_NEXT;
}

static struct lt_value *read_query(struct lt_exchange *exchange, const struct lt_limits *limits)
{
    struct lt_value *query = lt_record_new(exchange->arena);
    const char *text = exchange->in.wire.query;
    return !text || lt_form_read(exchange->arena, query, lt_text_of(text), limits, &exchange->error) ? query : NULL;
}

/* What follows the route's own name in the path; empty for nothing. */
static const char *name_in_path(const struct lt_exchange *exchange)
{
    const char *slash = strchr(exchange->in.wire.path + 1, '/');
    return slash ? slash + 1 : "";
}

static enum lt_move refuse_method(struct lt_exchange *exchange, const struct lt_task *task)
{
    lt_wire_add(exchange->arena, &exchange->out.wire, "Allow", task->allows_get ? "GET, POST" : "POST");
    return lt_fault(exchange, LT_METHOD_NOT_ALLOWED, "%s takes POST%s", task->name,
                    task->allows_get ? " and GET" : "; `http_get: true` in its file would allow GET");
}

/* A task that reads $request.form may be sent fields that are not its inputs. */
static const struct lt_value *declared_fields(struct lt_arena *arena, const struct lt_task *task,
                                              const struct lt_value *form)
{
    struct lt_value *declared = lt_record_new(arena);
    for (size_t i = 0; i < task->inputs->field_count; i++)
        lt_record_add(arena, declared, task->inputs->fields[i].name, lt_record_get(form, task->inputs->fields[i].name));
    return declared;
}

static bool read_inputs(struct lt_task_call *call, const struct lt_value *query)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_inbound *in = &exchange->in;
    const struct lt_task *task = call->task;
    if (in->value && query->record.count)
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "give the inputs in the body or in the URL, not in both");
    const struct lt_value *given = in->value ? in->value : query;
    if (given->kind != LT_RECORD)
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "expected a JSON object with the inputs of %s", task->name);
    call->form = in->value && !in->is_form ? NULL : given;
    struct lt_conversion conversion = {exchange->arena, &exchange->error, task->app->environment.limits,
                                       call->form ? LT_FROM_FORM : LT_FROM_CALLER};
    if (call->form && task->reads_form)
        given = declared_fields(exchange->arena, task, given);
    return lt_convert(&conversion, task->inputs, given, NULL, &call->inputs);
}

static enum lt_move invoke(void *argument)
{
    struct lt_task_call *call = argument;
    return lt_task_invoke(((const struct web_tasks *)call->context)->jobs, call);
}

static enum lt_move serve_task(void *self, struct lt_exchange *exchange)
{
    const struct web_tasks *tasks = self;
    const struct lt_app *app = lt_exchange_app(tasks->jobs, exchange);
    const struct lt_wire *wire = &exchange->in.wire;
    struct lt_value *query = read_query(exchange, app->environment.limits);
    if (!query)
        return LT_FAULT;
    const char *name = *name_in_path(exchange) ? name_in_path(exchange) : lt_record_string(query, COMMAND);
    if (!name)
        return lt_fault(exchange, LT_INVALID_INPUT, "name one task, as in /tasks/NAME or /tasks?" COMMAND "=NAME");
    lt_record_set(exchange->arena, query, COMMAND, NULL);
    const struct lt_task *task = lt_app_task(app, name, &exchange->error);
    if (!task)
        return LT_FAULT;
    if (!lt_same(wire->method, "POST") && !(task->allows_get && lt_same(wire->method, "GET")))
        return refuse_method(exchange, task);
    struct lt_task_call *call = LT_NEW(exchange->arena, struct lt_task_call);
    call->exchange = exchange;
    call->task = task;
    call->is_queued = task->is_one_way || lt_field_has_token(lt_wire_get(wire, "Prefer"), "respond-async");
    call->answer = answer;
    call->context = tasks;
    if (!read_inputs(call, query) || (task->session && !lt_permit_executing(exchange, task)))
        return LT_FAULT;
    return task->session ? lt_context_follow_browser(tasks->contexts, exchange, task->session, invoke, call)
                         : invoke(call);
}

struct lt_endpoint lt_tasks_web_endpoint(struct lt_arena *arena, struct lt_jobs *jobs,
                                         const struct lt_context_service *contexts)
{
    struct web_tasks *tasks = LT_NEW(arena, struct web_tasks);
    *tasks = (struct web_tasks){jobs, contexts};
    return (struct lt_endpoint){serve_task, tasks};
}

static void job_found(struct lt_watch *watch)
{
    struct lt_exchange *exchange = LT_CONTAINER(watch, struct job_request, watch)->exchange;
    if (watch->error.kind)
        lt_error_copy(&exchange->error, &watch->error);
    else
        exchange->out.value = describe_job(exchange->arena, &watch->job);
    lt_exchange_resume(exchange, watch->error.kind ? LT_FAULT : LT_NEXT);
}

static enum lt_move serve_job(void *jobs, struct lt_exchange *exchange)
{
    const struct lt_limits *limits = lt_jobs_app(jobs, exchange->loop)->environment.limits;
    const struct lt_value *query = read_query(exchange, limits);
    if (!query)
        return LT_FAULT;
    struct job_request *request = LT_NEW(exchange->arena, struct job_request);
    *request = (struct job_request){{exchange->arena, exchange->loop, .done = job_found}, exchange};
    const char *wait = lt_record_string(query, "wait");
    if (wait &&
        (!lt_parse_duration(lt_text_of(wait), &request->watch.timeout) || request->watch.timeout > limits->wait_time))
        return lt_fault(exchange, LT_INVALID_INPUT, "wait: expected " LT_DURATION_FORMS ", up to limits.wait_time, %s",
                        lt_duration_text(exchange->arena, limits->wait_time));
    request->watch.scope = lt_caller_jobs(exchange, lt_jobs_app(jobs, exchange->loop));
    lt_jobs_watch(jobs, name_in_path(exchange), &request->watch);
    return lt_exchange_await(exchange, &request->watch);
}

struct lt_endpoint lt_job_web_endpoint(struct lt_jobs *jobs)
{
    return (struct lt_endpoint){serve_job, jobs};
}
