#include "workflow/service/headers.h"

#include "base/convert.h"
#include "message/trace.h"
#include "workflow/service/invocation.h"

#define BLOCK "block"
#define REPLY "reply"
#define REFUSAL "refusal"

struct lt_header_tasks {
    struct header_task {
        struct lt_name name;
        const struct lt_task *task;
    } * all;
    size_t count;
};

/* It lives in its exchange's arena. */
struct visit {
    struct lt_jobs *jobs;
    struct lt_exchange *exchange;
    size_t next_block;
    int64_t size; /* of the blocks so far, each with the namespaces from above that it uses */
    struct lt_watch watch;
};

static bool is_xml(const struct lt_type *type, bool may_be_list)
{
    type = lt_type_required(type);
    return (may_be_list && type->kind == LT_TYPE_LIST ? type->item : type)->kind == LT_TYPE_XML;
}

static void check_task(struct lt_reader *reader, struct lt_place place, const struct lt_task *task)
{
    for (size_t i = 0; i < task->inputs->field_count; i++) {
        const struct lt_field *input = &task->inputs->fields[i];
        if (lt_same(input->name, BLOCK) ? !is_xml(input->type, false) : lt_field_is_required(input))
            lt_mistake(reader, place, "%s has the input %s; a task for a header gets only `" BLOCK ": xml`", task->name,
                       input->name);
    }
    for (size_t i = 0; i < task->outputs->field_count; i++) {
        const struct lt_field *output = &task->outputs->fields[i];
        if (!(lt_same(output->name, REPLY) && is_xml(output->type, true)) &&
            !(lt_same(output->name, REFUSAL) && lt_type_required(output->type)->kind == LT_TYPE_STRING))
            lt_mistake(reader, place,
                       "%s has the output %s; a task for a header gives only `" REPLY "`, which is xml or a list of "
                       "it, and the string `" REFUSAL "`",
                       task->name, output->name);
    }
}

const struct lt_header_tasks *lt_header_tasks_read(struct lt_reader *reader, const struct lt_node *node,
                                                   const struct lt_app *app)
{
    if (!lt_read_mapping(reader, node) || !node->count)
        return NULL;
    struct lt_header_tasks *tasks = LT_NEW(reader->arena, struct lt_header_tasks);
    for (size_t i = 0; i < node->count; i++) {
        const struct lt_node *entry = node->children[i];
        struct lt_text local = entry->key->text;
        const char *prefix = lt_text_copy(reader->arena, lt_text_split(&local, ':')).data;
        const char *ns = lt_record_string(app->environment.namespaces, prefix);
        struct lt_error error = {.arena = reader->arena};
        const struct lt_task *task = lt_app_task(app, lt_read_string(reader, entry, ""), &error);
        if (!ns || !local.size || xmlValidateNCName((const xmlChar *)local.data, 0) != 0)
            lt_mistake(reader, entry->key->place, "expected PREFIX:NAME of a header, with a prefix from `namespaces`");
        if (!task)
            lt_mistake(reader, entry->place, "%s", error.reason);
        else if (task->inputs->kind == LT_TYPE_RECORD)
            check_task(reader, entry->place, task);
        *LT_PUSH(reader->arena, tasks->all, tasks->count) = (struct header_task){{ns, local.data}, task};
    }
    return tasks;
}

void lt_header_tasks_lend(struct lt_app *app, struct lt_exchange *exchange)
{
    exchange->header_tasks = app->header_tasks;
    if (app->header_tasks)
        lt_app_hold_in(exchange->arena, app);
}

static const struct lt_task *task_for(const struct lt_exchange *exchange, struct lt_name block)
{
    const struct lt_header_tasks *tasks = exchange->header_tasks;
    for (size_t i = 0; tasks && i < tasks->count; i++)
        if (lt_name_equal(tasks->all[i].name, block))
            return tasks->all[i].task;
    return NULL;
}

static bool understands(void *self, const struct lt_exchange *exchange, struct lt_name block)
{
    (void)self;
    return task_for(exchange, block) != NULL;
}

static enum lt_move take_outputs(struct lt_exchange *exchange, const struct lt_value *outputs)
{
    const struct lt_value *reply = lt_record_get(outputs, REPLY);
    const char *refusal = lt_record_string(outputs, REFUSAL);
    if (reply && reply->kind == LT_XML)
        lt_buffer_add_text(&exchange->out.blocks, reply->text);
    for (size_t i = 0; reply && reply->kind == LT_LIST && i < reply->list.count; i++)
        lt_buffer_add_text(&exchange->out.blocks, reply->list.items[i]->text);
    return refusal && *refusal ? lt_fault(exchange, LT_INVALID_INPUT, "%s", refusal) : LT_NEXT;
}

static enum lt_move take_job(struct lt_exchange *exchange, const struct lt_watch *watch)
{
    if (watch->error.kind) {
        lt_error_copy(&exchange->error, &watch->error);
        return LT_FAULT;
    }
    if (watch->job.state == LT_JOB_DONE)
        return take_outputs(exchange, watch->job.outputs);
    if (!lt_job_has_ended(watch->job.state))
        return lt_fault(exchange, LT_UNAVAILABLE, "a header could not be waited for, so the Body was not served");
    lt_error_set(&exchange->error, LT_TASK_FAILED, "%s", lt_record_string(watch->job.fault, "reason"));
    exchange->error.code = lt_record_string(watch->job.fault, "code");
    exchange->fault.job = watch->job.id;
    return LT_FAULT;
}

static enum lt_move process_blocks(struct visit *visit);

static void on_job_over(struct lt_watch *watch)
{
    struct visit *visit = LT_CONTAINER(watch, struct visit, watch);
    visit->exchange->interrupt = NULL;
    enum lt_move move = take_job(visit->exchange, watch);
    lt_exchange_resume(visit->exchange, move == LT_NEXT ? process_blocks(visit) : move);
}

static enum lt_move process(struct visit *visit, const struct lt_task *task, const xmlNode *block)
{
    struct lt_exchange *exchange = visit->exchange;
    struct lt_arena *arena = exchange->arena;
    struct lt_value *given = lt_record_new(arena);
    const struct lt_value *xml = lt_xml_element_value(arena, block);
    lt_record_add(arena, given, BLOCK, xml);
    visit->size += (int64_t)xml->text.size;
    if (visit->size > task->app->environment.limits->envelope)
        return lt_fault(exchange, LT_LIMIT_EXCEEDED,
                        "with its namespaces declared on each block, the Header passes limits.envelope");
    struct lt_submission submission = {
        .task = task,
        .occasion = {lt_exchange_request(exchange, task, NULL), exchange->context, lt_exchange_trace(exchange)},
        .priority = task->priority,
    };
    struct lt_conversion conversion = {arena, &exchange->error, task->app->environment.limits, LT_FROM_APP};
    if (!lt_convert(&conversion, task->inputs, given, NULL, &submission.inputs))
        return LT_FAULT;
    if (task->is_immediate && !lt_jobs_is_paused(task)) {
        const struct lt_value *outputs = lt_jobs_answer_now(&submission, &exchange->error);
        return outputs ? take_outputs(exchange, outputs) : LT_FAULT;
    }
    visit->watch = (struct lt_watch){arena, exchange->loop, LT_FOR_EVER, on_job_over};
    lt_jobs_submit(visit->jobs, &submission, &visit->watch);
    return lt_exchange_await(exchange, &visit->watch);
}

static enum lt_move process_blocks(struct visit *visit)
{
    const struct lt_envelope *envelope = &visit->exchange->in.envelope;
    enum lt_move move = LT_NEXT;
    while (move == LT_NEXT && visit->next_block < envelope->block_count) {
        const xmlNode *block = envelope->blocks[visit->next_block++].element;
        const struct lt_task *task = task_for(visit->exchange, lt_xml_name(block));
        if (task)
            move = process(visit, task, block);
    }
    return move;
}

/* The first copy of a repeat has had its blocks processed. */
static enum lt_move receive(void *jobs, struct lt_exchange *exchange)
{
    if (!exchange->header_tasks || !exchange->in.envelope.block_count || exchange->once.is_repeat)
        return LT_NEXT;
    struct visit *visit = LT_NEW(exchange->arena, struct visit);
    visit->jobs = jobs;
    visit->exchange = exchange;
    return process_blocks(visit);
}

struct lt_handler lt_header_tasks_handler(struct lt_jobs *jobs)
{
    return (struct lt_handler){.phase = LT_PHASE_APP, .self = jobs, .understands = understands, .on_inbound = receive};
}
