/* `task`: the request's fields are a task's inputs, and its outputs are the reply's. */
#include "base/convert.h"
#include "services/messages.h"
#include "workflow/service/invocation.h"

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
    check_inputs(reader, place, task, operation, lt_service_message_type(scratch, operation, false));
    if (operation->is_one_way && !task->is_durable)
        lt_mistake(reader, place, "%s is one-way, and is acknowledged before it runs, so %s must be durable",
                   operation->name, task->name);
    else if (task->is_one_way && !operation->is_one_way)
        lt_mistake(reader, place, "%s has a reply, so %s cannot be one-way", operation->name, task->name);
    else if (!operation->is_one_way)
        check_outputs(reader, place, task, operation, lt_service_message_type(scratch, operation, true));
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
    return task;
}

static enum lt_move answer(struct lt_task_call *invocation, const struct lt_job_status *job)
{
    return lt_service_reply(invocation->context, job->outputs);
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
    if (!request || !lt_convert(&conversion, task->inputs, request, NULL, &invocation->inputs))
        return LT_FAULT;
    return lt_task_invoke(call->jobs, invocation);
}

const struct lt_backend_kind lt_task_backend = {
    .key = "task", .takes_blobs = true, .judges_rights = true, .read = read_task, .serve = serve};
