#include "console/trying/form.h"

#include "base/scalar.h"
#include "contract/schema.h"

/* Types are numbered when they are met and described afterwards, so a long chain of them takes no stack. */
struct forming {
    struct lt_arena *arena;
    const struct lt_task *task;
    struct lt_names *numbers;
    const struct lt_schema_type **types;
    size_t count;
};

const struct lt_value *lt_form_value(struct lt_arena *arena, const struct lt_value *value)
{
    if (value->kind == LT_LONG || value->kind == LT_DOUBLE)
        return lt_value_text(arena, LT_STRING, lt_scalar_text(arena, value));
    if (value->kind != LT_LIST && value->kind != LT_RECORD)
        return value;
    struct lt_value *copy = value->kind == LT_LIST ? lt_list_new(arena) : lt_record_new(arena);
    for (size_t i = 0; value->kind == LT_LIST && i < value->list.count; i++)
        lt_list_add(arena, copy, lt_form_value(arena, value->list.items[i]));
    for (size_t i = 0; value->kind == LT_RECORD && i < value->record.count; i++)
        lt_record_add(arena, copy, value->record.members[i].name, lt_form_value(arena, value->record.members[i].value));
    return copy;
}

static const struct lt_value *number_of(struct forming *forming, const struct lt_schema_type *type)
{
    struct lt_symbol symbol = {LT_SYMBOL_TYPE, {.local = ""}, type};
    const struct lt_value *number = lt_names_find(forming->numbers, symbol);
    if (number)
        return number;
    number = lt_value_long(forming->arena, (int64_t)forming->count);
    *LT_PUSH(forming->arena, forming->types, forming->count) = type;
    return lt_names_add(forming->numbers, symbol, number);
}

static void add_flag(struct lt_arena *arena, struct lt_value *record, const char *name, bool is_set)
{
    lt_record_add(arena, record, name, is_set ? lt_value_boolean(true) : NULL);
}

static struct lt_value *new_shape(struct lt_arena *arena, const char *kind)
{
    struct lt_value *shape = lt_record_new(arena);
    lt_record_add_string(arena, shape, "kind", kind);
    return shape;
}

/* Takes NULL, for the text of mixed content. */
static struct lt_value *simple_shape(struct lt_arena *arena, const struct lt_simple *simple)
{
    if (!simple)
        return new_shape(arena, "string");
    struct lt_value *shape = new_shape(arena, simple->form == LT_FORM_LIST    ? "words"
                                              : simple->form == LT_FORM_UNION ? "string"
                                                                              : lt_type_builtin(simple->kind)->name);
    struct lt_value *options = lt_list_new(arena);
    for (size_t i = 0; simple->form != LT_FORM_LIST && i < simple->choice_count; i++)
        lt_list_add(arena, options,
                    lt_value_text(arena, LT_STRING, lt_text_copy(arena, lt_scalar_text(arena, simple->choices[i]))));
    lt_record_add(arena, shape, "options", options->list.count ? options : NULL);
    if (simple->form != LT_FORM_SCALAR || simple->has_facets || simple->lexical)
        lt_record_add_string(arena, shape, "expected", lt_simple_expectation(arena, simple));
    return shape;
}

/* The record that the app declares for a type of its tasks' contract, or NULL. */
static const struct lt_type *declared_type(const struct forming *forming, const struct lt_schema_type *type)
{
    if (!forming->task)
        return NULL;
    if (type == forming->types[0])
        return forming->task->inputs;
    const struct lt_field *named = type->name.local ? lt_type_field(forming->task->app->types, type->name.local) : NULL;
    return named ? named->type : NULL;
}

static const struct lt_value *field_shape(struct forming *forming, const struct lt_schema_type *owner,
                                          const struct lt_schema_field *field)
{
    struct lt_arena *arena = forming->arena;
    const struct lt_element *element = field->element;
    const struct lt_type *record = declared_type(forming, owner);
    const struct lt_field *declared = record ? lt_type_field(record, field->key) : NULL;
    struct lt_value *shape = lt_record_new(arena);
    lt_record_add_string(arena, shape, "name", field->key);
    lt_record_add(arena, shape, "type",
                  element                       ? number_of(forming, element->type)
                  : field->role == LT_ROLE_TEXT ? simple_shape(arena, owner->simple)
                                                : new_shape(arena, field->role == LT_ROLE_WILDCARD ? "xml" : "any"));
    add_flag(arena, shape, "optional", !field->least);
    add_flag(arena, shape, "repeats", field->most > 1 && (element || field->role == LT_ROLE_WILDCARD));
    add_flag(arena, shape, "nillable", element && element->is_nillable);
    add_flag(arena, shape, "sensitive", element && element->is_sensitive);
    lt_record_add_string(arena, shape, "description", declared ? declared->description : NULL);
    return shape;
}

/* False where one of them has a place elsewhere too. */
static bool gather_keys(struct lt_arena *arena, const struct lt_particle *particle, struct lt_value *keys)
{
    if (particle->field)
        lt_list_add(arena, keys, lt_value_string(arena, particle->field->key));
    for (size_t i = 0; i < particle->child_count; i++)
        if (!gather_keys(arena, &particle->children[i], keys))
            return false;
    return !particle->field || particle->field->places <= 1;
}

/* The outermost choices that are made once. The fields of any other are merely optional. */
static void gather_choices(struct lt_arena *arena, const struct lt_particle *particle, bool is_optional,
                           struct lt_value *choices)
{
    is_optional |= !particle->least;
    if (particle->most != 1)
        return;
    for (size_t i = 0; particle->kind == LT_PARTICLE_SEQUENCE && i < particle->child_count; i++)
        gather_choices(arena, &particle->children[i], is_optional, choices);
    if (particle->kind != LT_PARTICLE_CHOICE)
        return;
    struct lt_value *branches = lt_list_new(arena);
    for (size_t i = 0; i < particle->child_count; i++) {
        struct lt_value *keys = lt_list_new(arena);
        if (!gather_keys(arena, &particle->children[i], keys))
            return;
        is_optional |= !keys->list.count || !particle->children[i].least;
        if (keys->list.count)
            lt_list_add(arena, branches, keys);
    }
    if (is_optional)
        lt_list_add(arena, branches, &lt_empty_list);
    if (branches->list.count > 1)
        lt_list_add(arena, choices, branches);
}

static const struct lt_value *record_shape(struct forming *forming, const struct lt_schema_type *type)
{
    struct lt_arena *arena = forming->arena;
    struct lt_value *shape = new_shape(arena, type->shape == LT_SHAPE_WRAPPER ? "wrapper" : "record");
    struct lt_value *fields = lt_list_new(arena);
    struct lt_value *choices = lt_list_new(arena);
    struct lt_value *derived = lt_list_new(arena);
    for (size_t i = 0; i < type->field_count; i++)
        lt_list_add(arena, fields, field_shape(forming, type, type->fields[i]));
    if (type->content)
        gather_choices(arena, type->content, false, choices);
    for (size_t i = 0; i < type->derived_count; i++)
        if (type->derived[i]->shape == LT_SHAPE_RECORD)
            lt_list_add(arena, derived, number_of(forming, type->derived[i]));
    lt_record_add(arena, shape, "fields", fields);
    lt_record_add(arena, shape, "choices", choices->list.count ? choices : NULL);
    lt_record_add(arena, shape, "derived", derived->list.count ? derived : NULL);
    lt_record_add_string(arena, shape, "name", type->name.local ? type->key : NULL);
    add_flag(arena, shape, "abstract", type->is_abstract);
    return shape;
}

static const struct lt_value *type_shape(struct forming *forming, const struct lt_schema_type *type)
{
    if (type->shape == LT_SHAPE_SIMPLE)
        return simple_shape(forming->arena, type->simple);
    if (type->shape == LT_SHAPE_ANY || type->shape == LT_SHAPE_ENTRIES || type->rank > 1)
        return new_shape(forming->arena, "any");
    return record_shape(forming, type);
}

const struct lt_value *lt_form_of(struct lt_arena *arena, const struct lt_bound_message *message,
                                  const struct lt_task *task)
{
    struct forming forming = {arena, task, lt_names_new(arena)};
    struct lt_value *form = lt_record_new(arena);
    struct lt_value *types = lt_list_new(arena);
    lt_record_add(arena, form, "body", message->body ? number_of(&forming, message->body->type) : NULL);
    lt_record_add(arena, form, "headers", message->headers ? number_of(&forming, message->headers->type) : NULL);
    for (size_t i = 0; i < forming.count; i++)
        lt_list_add(arena, types, type_shape(&forming, forming.types[i]));
    lt_record_add(arena, form, "types", types);
    return form;
}
