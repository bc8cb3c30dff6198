/* Says a schema's types in the types of an app. */
#include "contract/contract.h"
#include "contract/schema.h"

enum {
    DEEPEST_WRAPPER = 32
};

/* Records are named when they are met and filled afterwards, so a long chain of types takes no stack. */
struct mapping {
    struct lt_arena *arena;
    struct lt_arena *scratch;
    bool has_nil_anywhere;
    struct lt_names *records;
    struct pair {
        const struct lt_schema_type *from;
        struct lt_type *to;
    } * pairs;
    size_t count;
};

static const struct lt_type *type_of_field(struct mapping *mapping, const struct lt_schema_type *owner,
                                           const struct lt_schema_field *field, int depth);

static const struct lt_type *type_of_simple(struct lt_arena *arena, const struct lt_simple *simple)
{
    if (simple->form == LT_FORM_LIST)
        return lt_type_list_of(arena, type_of_simple(arena, simple->members[0]));
    return lt_type_builtin(simple->kind);
}

static const struct lt_type *record_for(struct mapping *mapping, const struct lt_schema_type *type)
{
    struct lt_symbol symbol = {LT_SYMBOL_TYPE, {.local = ""}, type};
    struct lt_type *record = lt_names_find(mapping->records, symbol);
    if (record)
        return record;
    record = lt_type_record_new(mapping->arena);
    record->name = type->name.local;
    lt_names_add(mapping->records, symbol, record);
    *LT_PUSH(mapping->scratch, mapping->pairs, mapping->count) = (struct pair){type, record};
    return record;
}

/* A type that others derive from is `any`: as a record it would lose their fields. */
static const struct lt_type *type_of(struct mapping *mapping, const struct lt_schema_type *type, int depth)
{
    if (type->has_derived || depth > DEEPEST_WRAPPER)
        return lt_type_builtin(LT_TYPE_ANY);
    switch (type->shape) {
    case LT_SHAPE_SIMPLE:
        return type_of_simple(mapping->arena, type->simple);
    case LT_SHAPE_RECORD:
        return record_for(mapping, type);
    case LT_SHAPE_WRAPPER:
        return type_of_field(mapping, type, type->fields[0], depth + 1);
    default:
        return lt_type_builtin(LT_TYPE_ANY);
    }
}

static const struct lt_type *type_of_field(struct mapping *mapping, const struct lt_schema_type *owner,
                                           const struct lt_schema_field *field, int depth)
{
    struct lt_arena *arena = mapping->arena;
    const struct lt_type *type = lt_type_builtin(field->role == LT_ROLE_WILDCARD ? LT_TYPE_XML : LT_TYPE_ANY);
    if (field->role == LT_ROLE_TEXT)
        type = owner->simple ? type_of_simple(arena, owner->simple) : lt_type_builtin(LT_TYPE_STRING);
    if (field->element)
        type = type_of(mapping, field->element->type, depth);
    bool can_be_nil = mapping->has_nil_anywhere && field->role == LT_ROLE_ELEMENT;
    if (field->element && (can_be_nil || field->element->is_nillable || field->element->is_fixed) &&
        type->kind != LT_TYPE_ANY)
        type = lt_type_optional(arena, type);
    if (field->most > 1)
        return lt_type_list_of(arena, type);
    return field->least ? type : lt_type_optional(arena, type);
}

static void fill(struct mapping *mapping, struct pair pair)
{
    for (size_t i = 0; i < pair.from->field_count; i++) {
        const struct lt_schema_field *field = pair.from->fields[i];
        *LT_PUSH(mapping->arena, pair.to->fields, pair.to->field_count) = (struct lt_field){
            .name = field->key,
            .type = type_of_field(mapping, pair.from, field, 0),
            .fallback = field->most > 1 && !field->least ? &lt_empty_list : NULL,
            .is_sensitive = field->element && field->element->is_sensitive,
        };
    }
}

static const struct lt_type *map(struct lt_arena *arena, const struct lt_element *element, bool has_nil_anywhere)
{
    struct mapping mapping = {.arena = arena, .scratch = lt_arena_new(), has_nil_anywhere};
    mapping.records = lt_names_new(mapping.scratch);
    const struct lt_type *type = type_of(&mapping, element->type, 0);
    for (size_t i = 0; i < mapping.count; i++)
        fill(&mapping, mapping.pairs[i]);
    lt_arena_free(mapping.scratch);
    return type;
}

const struct lt_type *lt_element_type(struct lt_arena *arena, const struct lt_element *element)
{
    return map(arena, element, false);
}

/* In an encoded reply anything may be nil. */
const struct lt_type *lt_body_type(struct lt_arena *arena, const struct lt_bound_message *message)
{
    return message->body ? map(arena, message->body, message->is_encoded && message->is_reply)
                         : lt_type_record_new(arena);
}
