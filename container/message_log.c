/* Tells the message log which fields the app marks as sensitive. */
#include "container/load.h"
#include "contract/schema.h"
#include "services/backend.h"
#include "workflow/task.h"

struct search {
    struct lt_log_rules *rules;
    struct lt_arena *arena;
    const struct lt_type **seen; /* a record may contain itself */
    size_t seen_count;
};

static void search_type(struct search *search, const struct lt_type *type)
{
    while (type && type->item)
        type = type->item;
    if (!type || type->kind != LT_TYPE_RECORD)
        return;
    for (size_t i = 0; i < search->seen_count; i++)
        if (search->seen[i] == type)
            return;
    *LT_PUSH(search->arena, search->seen, search->seen_count) = type;
    for (size_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].is_sensitive)
            lt_log_rules_add_name(search->rules, type->fields[i].name);
        search_type(search, type->fields[i].type);
    }
}

static bool has_sensitive(const struct lt_type *record, const char *name)
{
    const struct lt_field *field = lt_type_field(record, name);
    return field && field->is_sensitive;
}

/* `_body` and `_headers` have other names on the wire. */
static void search_message(struct search *search, const struct lt_bound_message *message, const struct lt_type *own)
{
    bool hides_body = has_sensitive(own, LT_KEY_BODY);
    bool hides_headers = has_sensitive(own, LT_KEY_HEADERS);
    for (const struct lt_part *part = message->parts; part && part < message->parts + message->part_count; part++)
        if (part->is_header ? hides_headers : hides_body)
            lt_log_rules_add_name(search->rules, part->element ? lt_element_name(part->element).local : part->name);
}

static void search_service(struct search *search, const struct lt_service *service)
{
    for (size_t i = 0; service->contract && i < service->contract->operation_count; i++) {
        const struct lt_task *task = service->named[i] ? lt_backend_task(service->named[i]) : NULL;
        if (!task)
            continue;
        search_message(search, &service->contract->operations[i].request, task->inputs);
        search_message(search, &service->contract->operations[i].reply, task->outputs);
    }
}

void lt_log_rules_add_sensitive(struct lt_log_rules *rules, const struct lt_app *app)
{
    struct search search = {rules, lt_arena_new()};
    search_type(&search, app->types);
    for (size_t i = 0; i < app->channels.count; i++)
        search_type(&search, app->channels.items[i].type);
    for (size_t i = 0; i < app->task_count; i++) {
        search_type(&search, app->tasks[i]->inputs);
        search_type(&search, app->tasks[i]->outputs);
    }
    for (size_t i = 0; i < app->component_count; i++) {
        for (size_t j = 0; j < app->components[i]->method_count; j++) {
            search_type(&search, app->components[i]->methods[j]->inputs);
            search_type(&search, app->components[i]->methods[j]->outputs);
        }
    }
    for (size_t i = 0; i < app->service_count; i++)
        search_service(&search, app->services[i]);
    lt_arena_free(search.arena);
}

struct lt_log_rules *lt_message_log_read(struct lt_reader *reader, const struct lt_node *node, const struct lt_app *app)
{
    struct lt_log_rules *rules = lt_log_rules_read(reader, node);
    if (rules)
        lt_log_rules_add_sensitive(rules, app);
    return rules;
}
