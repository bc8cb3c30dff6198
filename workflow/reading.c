#include "workflow/reading.h"

static void remove_name(struct lt_type *names, const char *name)
{
    struct lt_field *field = (struct lt_field *)lt_type_field(names, name);
    if (field)
        *field = names->fields[--names->field_count];
}

void lt_name_flow_declare(struct lt_arena *arena, struct lt_name_flow *flow, struct lt_field name, bool may_be_unset)
{
    lt_type_set_field(arena, flow->names, name.name, name.type)->is_sensitive = name.is_sensitive;
    if (may_be_unset)
        lt_type_set_field(arena, flow->unset, name.name, name.type);
    else
        remove_name(flow->unset, name.name);
}

void lt_name_flow_carry(struct lt_arena *arena, struct lt_name_flow *flow, const struct lt_name_flow *from,
                        const char *name)
{
    const struct lt_field *field = lt_type_field(from->names, name);
    if (field) {
        lt_name_flow_declare(arena, flow, *field, lt_type_field(from->unset, name));
    } else {
        remove_name(flow->names, name);
        remove_name(flow->unset, name);
    }
}

static struct lt_name_flow new_flow(struct lt_arena *arena)
{
    return (struct lt_name_flow){lt_type_record_new(arena), lt_type_record_new(arena)};
}

struct lt_name_flow lt_name_flow_copy(struct lt_arena *arena, const struct lt_name_flow *flow)
{
    struct lt_name_flow copy = new_flow(arena);
    for (size_t i = 0; i < flow->names->field_count; i++)
        *LT_PUSH(arena, copy.names->fields, copy.names->field_count) = flow->names->fields[i];
    for (size_t i = 0; i < flow->unset->field_count; i++)
        *LT_PUSH(arena, copy.unset->fields, copy.unset->field_count) = flow->unset->fields[i];
    copy.is_dead = flow->is_dead;
    return copy;
}

static const struct lt_type *common_type(const struct lt_type *one, const struct lt_type *other)
{
    return one == other ? one : lt_type_builtin(LT_TYPE_ANY);
}

struct lt_name_flow lt_name_flow_merge(struct lt_arena *arena, const struct lt_name_flow *one,
                                       const struct lt_name_flow *other)
{
    if (one->is_dead != other->is_dead)
        return lt_name_flow_copy(arena, one->is_dead ? other : one);
    struct lt_name_flow merged = new_flow(arena);
    merged.is_dead = one->is_dead;
    for (size_t i = 0; i < other->names->field_count; i++)
        lt_name_flow_declare(arena, &merged, other->names->fields[i], true);
    for (size_t i = 0; i < one->names->field_count; i++) {
        struct lt_field name = one->names->fields[i];
        const struct lt_field *twin = lt_type_field(other->names, name.name);
        if (twin) {
            name.type = common_type(name.type, twin->type);
            name.is_sensitive |= twin->is_sensitive;
        }
        lt_name_flow_declare(arena, &merged, name,
                             !twin || lt_type_field(one->unset, name.name) || lt_type_field(other->unset, name.name));
    }
    return merged;
}

void lt_reading_make(struct lt_reading *reading, struct lt_made_name made, const struct lt_type *type,
                     bool is_sensitive)
{
    made.field = (struct lt_field){.name = made.name, .type = type, .is_sensitive = is_sensitive};
    lt_name_flow_declare(reading->arena, &reading->flow, made.field, false);
    *LT_PUSH(reading->arena, reading->made, reading->made_count) = made;
}

void lt_reading_defer_uses(struct lt_reading *reading, size_t first_use)
{
    for (size_t i = first_use; i < reading->use_count; i++)
        reading->uses[i].made_count = reading->made_count;
}

void lt_reading_allow_made(struct lt_reading *reading, struct lt_name_flow *flow, size_t first_made)
{
    for (size_t i = first_made; i < reading->made_count; i++) {
        struct lt_field name = reading->made[i].field;
        const struct lt_field *known = lt_type_field(flow->names, name.name);
        if (known) {
            name.type = common_type(name.type, known->type);
            name.is_sensitive |= known->is_sensitive;
        }
        lt_name_flow_declare(reading->arena, flow, name, !known || lt_type_field(flow->unset, name.name));
    }
}

/* A job may have no context, and another service's lacks some of these. */
static const struct lt_type *context_type(struct lt_arena *arena)
{
    static const struct {
        const char *name;
        enum lt_type_kind kind;
        bool is_list;
    } members[] = {
        {"id", LT_TYPE_STRING},         {"type", LT_TYPE_STRING},        {"parent", LT_TYPE_STRING},
        {"version", LT_TYPE_LONG},      {"expires", LT_TYPE_DATE_TIME},  {"participants", LT_TYPE_LONG},
        {"tags", LT_TYPE_STRING, true}, {"contents", LT_TYPE_XML, true}, {"entries", LT_TYPE_ANY},
        {"foreign", LT_TYPE_BOOLEAN},   {"service", LT_TYPE_XML},        {"manager", LT_TYPE_XML},
        {"header", LT_TYPE_XML},
    };
    struct lt_type *context = lt_type_record_new(arena);
    for (size_t i = 0; i < LT_COUNT(members); i++) {
        const struct lt_type *type = lt_type_builtin(members[i].kind);
        lt_type_set_field(arena, context, members[i].name,
                          lt_type_optional(arena, members[i].is_list ? lt_type_list_of(arena, type) : type));
    }
    return context;
}

static const struct lt_type *given_names(struct lt_arena *arena)
{
    const struct lt_type *string = lt_type_builtin(LT_TYPE_STRING);
    const struct lt_type *any = lt_type_builtin(LT_TYPE_ANY);
    struct lt_type *request = lt_type_record_new(arena);
    lt_type_set_field(arena, request, "caller", lt_type_optional(arena, string));
    lt_type_set_field(arena, request, "groups", lt_type_optional(arena, lt_type_list_of(arena, string)));
    lt_type_set_field(arena, request, "address", lt_type_optional(arena, string));
    lt_type_set_field(arena, request, "headers", any);
    lt_type_set_field(arena, request, "form", any);
    struct lt_type *attachment = lt_type_record_new(arena);
    lt_type_set_field(arena, attachment, "id", lt_type_optional(arena, string));
    lt_type_set_field(arena, attachment, "type", lt_type_optional(arena, string));
    lt_type_set_field(arena, attachment, "content", lt_type_builtin(LT_TYPE_BYTES));
    lt_type_set_field(arena, request, "attachments", lt_type_optional(arena, lt_type_list_of(arena, attachment)));
    struct lt_type *step = lt_type_record_new(arena);
    lt_type_set_field(arena, step, "key", string);
    lt_type_set_field(arena, step, "job", string);
    struct lt_type *given = lt_type_record_new(arena);
    lt_type_set_field(arena, given, "request", request);
    lt_type_set_field(arena, given, "context", context_type(arena));
    lt_type_set_field(arena, given, "step", step);
    return given;
}

struct lt_reading lt_reading_start(struct lt_reader *reader, struct lt_task *task)
{
    struct lt_arena *arena = reader->arena;
    struct lt_reading reading = {reader, arena, task, {.variables = given_names(arena)}, new_flow(arena)};
    reading.unknown_name = "is not an input, and no earlier step makes it";
    for (size_t i = 0; task->first_names && i < task->first_names->field_count; i++)
        lt_name_flow_declare(arena, &reading.flow, task->first_names->fields[i], false);
    return reading;
}
