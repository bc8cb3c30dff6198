#include "base/buffer.h"
#include "base/config/types.h"
#include "workflow/discretion.h"
#include "workflow/events/trigger.h"
#include "workflow/rights.h"
#include "workflow/step.h"

static void read_retention(struct lt_reader *reader, const struct lt_node *node, struct lt_task *task)
{
    bool is_split = node && node->kind == LT_NODE_MAPPING && !lt_node_is_secret(node);
    if (is_split)
        lt_read_keys(reader, node, "done failed");
    task->retention_when_done =
        lt_read_duration(reader, is_split ? lt_node_get(node, "done") : node, LT_RETENTION_WHEN_DONE);
    task->retention_when_failed = node && !is_split
                                      ? task->retention_when_done
                                      : lt_read_duration(reader, lt_node_get(node, "failed"), LT_RETENTION_WHEN_FAILED);
}

static void read_page(struct lt_reader *reader, const struct lt_node *node, struct lt_task *task)
{
    const struct lt_node *page = lt_node_get(node, "page");
    const struct lt_node *content_type = lt_node_get(node, "content_type");
    task->page = lt_read_string(reader, page, NULL);
    task->content_type = lt_read_string(reader, content_type, "text/html; charset=utf-8");
    const struct lt_field *field = task->page ? lt_type_field(task->outputs, task->page) : NULL;
    enum lt_type_kind kind = field ? field->type->kind : LT_TYPE_ANY;
    if (task->page && kind != LT_TYPE_STRING && kind != LT_TYPE_BYTES && kind != LT_TYPE_XML)
        lt_mistake(reader, page->place, "page: expected the name of an output of type string, bytes or xml");
    if (content_type && !task->page)
        lt_mistake(reader, content_type->place, "content_type goes with `page`, which names the output to send");
}

static void read_session(struct lt_reader *reader, const struct lt_node *node, struct lt_task *task)
{
    task->session = lt_read_duration(reader, node, 0);
    if (task->session > reader->environment->limits->context_time)
        lt_mistake(reader, node->place, "session: this is longer than limits.context_time");
}

static void check_combinations(struct lt_reader *reader, const struct lt_node *node, const struct lt_task *task)
{
    if (task->is_one_way && (task->outputs->field_count || !task->is_durable))
        lt_mistake(reader, lt_node_get(node, "one_way")->place,
                   "a one-way task is acknowledged before it runs, so it is durable and has no outputs");
    if (lt_node_get(node, "key") && !task->is_durable)
        lt_mistake(reader, lt_node_get(node, "key")->place, "a key is kept in the store, so its task must be durable");
}

static void read_signature(struct lt_reader *reader, const struct lt_node *node, struct lt_task *task)
{
    int64_t most_jobs = reader->environment->limits->jobs;
    lt_read_keys(reader, node, LT_TASK_KEYS);
    task->description = lt_read_string(reader, lt_node_get(node, "description"), NULL);
    task->inputs = lt_read_fields(reader, lt_node_get(node, "inputs"));
    task->outputs = lt_read_fields(reader, lt_node_get(node, "outputs"));
    task->first_names = task->inputs;
    lt_trigger_read(reader, lt_node_get(node, "on"), task);
    task->has_secret_inputs = lt_first_names_have_secrets(task);
    task->has_secret_outputs = lt_type_has_secrets(task->outputs);
    task->is_durable = lt_read_boolean(reader, lt_node_get(node, "durable"), true);
    task->is_one_way = lt_read_boolean(reader, lt_node_get(node, "one_way"), false);
    task->allows_get = lt_read_boolean(reader, lt_node_get(node, "http_get"), false);
    task->priority =
        lt_read_integer(reader, lt_node_get(node, "priority"), -LT_HIGHEST_PRIORITY, LT_HIGHEST_PRIORITY, 0);
    /* Half, so that one task's backlog leaves room for the others. */
    task->has_concurrency = lt_node_get(node, "concurrency") != NULL;
    task->concurrency = lt_read_integer(reader, lt_node_get(node, "concurrency"), 1, INT32_MAX, (most_jobs + 1) / 2);
    task->body->timeout = lt_read_duration(reader, lt_node_get(node, "timeout"), 0);
    read_retention(reader, lt_node_get(node, "retention"), task);
    task->allow = lt_allow_read(reader, lt_node_get(node, "allow"));
    read_page(reader, node, task);
    read_session(reader, lt_node_get(node, "session"), task);
    check_combinations(reader, node, task);
}

static void read_key(struct lt_reading *reading, const struct lt_node *key, struct lt_task *task)
{
    struct lt_reader *reader = reading->reader;
    size_t earlier_mistakes = reader->mistake_count;
    task->key = lt_formula_read(reading, key, lt_type_builtin(LT_TYPE_STRING));
    if (task->key->reads_step && !lt_type_field(task->inputs, "step"))
        lt_mistake(reader, key->place, "a key is computed before there is a job, so it cannot read $step");
    if (!reading->use_count && task->is_durable && reader->mistake_count == earlier_mistakes)
        lt_warning(reader, key->place,
                   "this key is the same for every job; put an input in it, as in invoice-${number}");
}

static void read_flowchart(struct lt_reader *reader, const struct lt_node *node, struct lt_task *task)
{
    struct lt_reading reading = lt_reading_start(reader, task);
    if (lt_node_get(node, "key"))
        read_key(&reading, lt_node_get(node, "key"), task);
    lt_steps_read(&reading, lt_node_get(node, "steps"), task->body);
    bool has_steps = task->body->child_count;
    lt_result_step.read(&reading, node, lt_step_add(&reading, task->body, &lt_result_step, ""));
    task->is_immediate = !task->is_durable && !has_steps && !task->result->reads_step && !task->has_secret_inputs;
}

/* The tasks through which the search has come. */
struct trail {
    const struct trail *caller;
    const struct lt_task *task;
};

static void write_cycle(struct lt_buffer *out, const struct trail *trail, const struct lt_task *start)
{
    if (trail->task != start)
        write_cycle(out, trail->caller, start);
    lt_buffer_format(out, "%s > ", trail->task->name);
}

/* Reports cycles, and gives each task what it has by way of those that it calls. `seen` has the tasks searched. */
static void follow_calls(struct lt_reader *reader, struct lt_task *task, const struct trail *caller,
                         struct lt_value *seen)
{
    if (lt_record_get(seen, task->name))
        return;
    lt_record_add(reader->arena, seen, task->name, &lt_null);
    struct trail trail = {caller, task};
    for (size_t i = 0; i < task->callee_count; i++) {
        struct lt_task *callee = task->callees[i].task;
        const struct trail *open = &trail;
        while (open && open->task != callee)
            open = open->caller;
        if (open) {
            struct lt_buffer cycle = {0};
            write_cycle(&cycle, &trail, callee);
            lt_mistake(reader, task->callees[i].place, "tasks call each other in a cycle: %s%s; use `while` to repeat",
                       lt_buffer_finish(&cycle, reader->arena).data, callee->name);
        }
        follow_calls(reader, callee, &trail, seen);
        task->reads_request |= callee->reads_request;
        task->reads_context |= callee->reads_context;
        task->reads_form |= callee->reads_form;
        task->calls_remote |= callee->calls_remote;
        task->waits |= callee->waits;
        lt_task_add_guard(task, callee->name, callee->allow.execute);
        for (size_t j = 0; callee->guards && j < callee->guards->record.count; j++)
            lt_task_add_guard(task, callee->guards->record.members[j].name, callee->guards->record.members[j].value);
    }
}

static struct lt_task *new_task(struct lt_reader *reader, struct lt_app *app,
                                const struct lt_app_definition *definition)
{
    struct lt_task *task = LT_NEW(reader->arena, struct lt_task);
    *task = (struct lt_task){app, definition->name, definition->place, definition->node};
    task->inputs = task->first_names = task->outputs = lt_type_builtin(LT_TYPE_ANY);
    task->body = LT_NEW(reader->arena, struct lt_step);
    *task->body = (struct lt_step){&lt_block_step, task, task->place, .scoping = LT_STARTS_TASK};
    task->body->path = lt_arena_format(reader->arena, "%s.steps", task->name);
    for (size_t i = 0; i < app->component_count; i++)
        if (lt_same(app->components[i]->name, task->name))
            lt_mistake(reader, task->place, "a component is named \"%s\" too, so a call could mean either", task->name);
    return task;
}

void lt_tasks_read(struct lt_reader *reader, struct lt_app *app)
{
    size_t count;
    const struct lt_app_definition *definitions = lt_definitions_read(reader, "tasks", &count);
    for (size_t i = 0; i < count; i++) {
        struct lt_task *task = new_task(reader, app, &definitions[i]);
        *LT_PUSH(reader->arena, app->tasks, app->task_count) = task;
        if (definitions[i].node && !definitions[i].node->count)
            lt_warning(reader, task->place, "this file is empty, so the task does nothing");
        if (definitions[i].node)
            read_signature(reader, definitions[i].node, task);
    }
    for (size_t i = 0; i < count; i++)
        if (definitions[i].node)
            read_flowchart(reader, definitions[i].node, app->tasks[i]);
    struct lt_value *seen = lt_record_new(reader->arena);
    for (size_t i = 0; i < count; i++)
        follow_calls(reader, app->tasks[i], NULL, seen);
    for (size_t i = 0; i < count; i++)
        lt_trigger_check_echo(reader, app->tasks[i]);
}
