/* `task`: the request's fields are a task's inputs, and its outputs are the reply's. An input or an output
 * `_body` is the whole body, whether that is a record or not. */
#include "base/convert.h"
#include "contract/wsdl_write.h"
#include "services/backend.h"
#include "workflow/service/invocation.h"

/* The message as the record that stands beside `own`, a task's inputs or outputs. */
static const struct lt_type *type_for(struct lt_arena *arena, const struct lt_bound_message *message,
                                      const struct lt_type *own)
{
    const struct lt_type *type = lt_type_required(lt_message_type(arena, message));
    /* The fields of a type that others derive from are known only from each message. */
    if (!lt_type_field(own, LT_KEY_BODY) && (type->kind == LT_TYPE_RECORD || type->kind == LT_TYPE_ANY))
        return type->kind == LT_TYPE_RECORD ? type : own;
    struct lt_type *whole = lt_type_record_new(arena);
    lt_type_set_field(arena, whole, LT_KEY_BODY,
                      message->body ? lt_element_type(arena, message->body) : lt_type_record_new(arena));
    if (message->headers)
        lt_type_set_field(arena, whole, LT_KEY_HEADERS,
                          lt_type_optional(arena, lt_element_type(arena, message->headers)));
    return whole;
}

static const struct lt_value *inputs_of(struct lt_arena *arena, const struct lt_task *task,
                                        const struct lt_value *request)
{
    if (request->kind == LT_RECORD &&
        (!lt_type_field(task->inputs, LT_KEY_BODY) || lt_record_get(request, LT_KEY_BODY)))
        return request;
    struct lt_value *body = lt_record_new(arena);
    for (size_t i = 0; request->kind == LT_RECORD && i < request->record.count; i++)
        if (!lt_same(request->record.members[i].name, LT_KEY_HEADERS))
            lt_record_add(arena, body, request->record.members[i].name, request->record.members[i].value);
    struct lt_value *whole = lt_record_new(arena);
    lt_record_add(arena, whole, LT_KEY_BODY, request->kind == LT_RECORD ? body : request);
    lt_record_add(arena, whole, LT_KEY_HEADERS, lt_record_get(request, LT_KEY_HEADERS));
    return whole;
}

static void check_inputs(struct lt_reader *reader, struct lt_place place, const struct lt_task *task,
                         const struct lt_contract_operation *operation, const struct lt_type *request)
{
    for (size_t i = 0; i < task->inputs->field_count; i++) {
        const struct lt_field *input = &task->inputs->fields[i];
        const struct lt_field *given = lt_type_field(request, input->name);
        struct lt_error error = {.arena = reader->arena};
        if (!given && lt_field_is_required(input))
            lt_mistake(reader, place, "%s needs the input %s, which a request of %s does not have%s", task->name,
                       input->name, operation->name, lt_type_field_hint(reader->arena, request, input->name));
        else if (given && lt_type_fits(given->type, input->type, &error) == LT_MISFIT)
            lt_mistake(reader, place, "the input %s of %s does not fit the request of %s: %s", input->name, task->name,
                       operation->name, error.reason);
    }
}

static void check_outputs(struct lt_reader *reader, struct lt_place place, const struct lt_task *task,
                          const struct lt_contract_operation *operation, const struct lt_type *reply)
{
    for (size_t i = 0; i < task->outputs->field_count; i++) {
        const struct lt_field *output = &task->outputs->fields[i];
        const struct lt_field *wanted = lt_type_field(reply, output->name);
        struct lt_error error = {.arena = reader->arena};
        if (!wanted)
            lt_mistake(reader, place, "%s has the output %s, which a reply of %s does not have%s", task->name,
                       output->name, operation->name, lt_type_field_hint(reader->arena, reply, output->name));
        else if (lt_type_fits(output->type, wanted->type, &error) == LT_MISFIT)
            lt_mistake(reader, place, "the output %s of %s does not fit the reply of %s: %s", output->name, task->name,
                       operation->name, error.reason);
    }
    for (size_t i = 0; i < reply->field_count; i++)
        if (lt_field_is_required(&reply->fields[i]) && !lt_type_field(task->outputs, reply->fields[i].name))
            lt_mistake(reader, place, "a reply of %s needs %s, which is no output of %s", operation->name,
                       reply->fields[i].name, task->name);
}

static void check_fit(struct lt_reader *reader, struct lt_place place, const struct lt_task *task,
                      const struct lt_contract_operation *operation)
{
    struct lt_arena *scratch = lt_arena_new();
    check_inputs(reader, place, task, operation, type_for(scratch, &operation->request, task->inputs));
    if (operation->is_one_way && !task->is_durable)
        lt_mistake(reader, place, "%s is one-way, and is acknowledged before it runs, so %s must be durable",
                   operation->name, task->name);
    else if (task->is_one_way && !operation->is_one_way)
        lt_mistake(reader, place, "%s has a reply, so %s cannot be one-way", operation->name, task->name);
    else if (!operation->is_one_way)
        check_outputs(reader, place, task, operation, type_for(scratch, &operation->reply, task->outputs));
    lt_arena_free(scratch);
}

static void *read_task(struct lt_reader *reader, const struct lt_node *node, const struct lt_service *service,
                       const struct lt_contract_operation *operation)
{
    const struct lt_node *name = lt_node_get(node, "task");
    if (!operation) {
        lt_mistake(reader, name->key->place, "a task serves one operation; name it under `operations`");
        return NULL;
    }
    struct lt_error error = {.arena = reader->arena};
    struct lt_task *task = lt_app_task(service->app, lt_read_string(reader, name, ""), &error);
    if (!task)
        lt_mistake(reader, name->place, "%s", error.reason);
    else if (task->inputs->kind == LT_TYPE_RECORD)
        check_fit(reader, name->place, task, operation);
    if (task)
        *LT_PUSH(reader->arena, task->fronts, task->front_count) =
            (struct lt_front){service->name, service->policy, service->executors};
    return task;
}

static enum lt_move answer(struct lt_task_call *invocation, const struct lt_job_status *job)
{
    const struct lt_service_call *call = invocation->context;
    const struct lt_value *body = lt_record_get(job->outputs, LT_KEY_BODY);
    const struct lt_value *headers = lt_record_get(job->outputs, LT_KEY_HEADERS);
    if (!body)
        return lt_service_reply(call, job->outputs);
    return lt_service_reply(call, lt_message_value(call->exchange->arena, &call->operation->reply, body,
                                                   headers && headers->kind == LT_RECORD ? headers : NULL));
}

static enum lt_move refuse(struct lt_task_call *invocation, const struct lt_job_status *job)
{
    return lt_service_fail(invocation->context, lt_record_string(job->fault, "code"),
                           lt_record_string(job->fault, "reason"), lt_record_get(job->fault, "detail"));
}

/* The contract has judged the request, so the task takes what it wants of it. */
static enum lt_move serve(struct lt_service_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_task *task = call->backend->settings;
    struct lt_task_call *invocation = LT_NEW(exchange->arena, struct lt_task_call);
    *invocation = (struct lt_task_call){
        exchange, task, .is_queued = call->operation->is_one_way, .answer = answer, .context = call, .refuse = refuse};
    struct lt_conversion conversion = {exchange->arena, &exchange->error, call->limits, LT_FROM_APP};
    const struct lt_value *request = lt_service_request(call);
    if (!request ||
        !lt_convert(&conversion, task->inputs, inputs_of(exchange->arena, task, request), NULL, &invocation->inputs))
        return LT_FAULT;
    exchange->fault.element = (struct lt_name){task->app->ns, LT_TASK_FAULT};
    return lt_task_invoke(call->jobs, invocation);
}

const struct lt_backend_kind lt_task_backend = {
    .key = "task", .takes_values = true, .takes_blobs = true, .judges_rights = true, .read = read_task, .serve = serve};

const struct lt_task *lt_backend_task(const struct lt_backend *backend)
{
    return backend->kind == &lt_task_backend ? backend->settings : NULL;
}
