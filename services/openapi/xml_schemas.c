/* The values of a contract's elements, as the codec maps them. */
#include "contract/messages.h"
#include "contract/schema.h"
#include "services/openapi/schemas.h"

static void add_bound(struct lt_arena *arena, struct lt_value *schema, struct lt_bound bound, const char *inclusive,
                      const char *exclusive)
{
    if (bound.value && bound.value->kind == LT_LONG)
        lt_record_add(arena, schema, bound.is_exclusive ? exclusive : inclusive, bound.value);
}

/* XML Schema's patterns are not JavaScript's, so one is only told. */
static void add_facets(struct lt_arena *arena, struct lt_value *schema, const struct lt_simple *simple)
{
    if (simple->kind == LT_TYPE_INT || simple->kind == LT_TYPE_LONG) {
        add_bound(arena, schema, simple->lowest, "minimum", "exclusiveMinimum");
        add_bound(arena, schema, simple->highest, "maximum", "exclusiveMaximum");
    }
    if (simple->kind == LT_TYPE_STRING && simple->form == LT_FORM_SCALAR && simple->has_facets) {
        if (simple->shortest)
            lt_record_add(arena, schema, "minLength", lt_value_long(arena, (int64_t)simple->shortest));
        if (simple->longest <= INT64_MAX)
            lt_record_add(arena, schema, "maxLength", lt_value_long(arena, (int64_t)simple->longest));
    }
    if (simple->pattern)
        lt_record_add_string(arena, schema, "x-xsd-pattern", simple->pattern->source);
    struct lt_value *choices = lt_list_new(arena);
    for (size_t i = 0; i < simple->choice_count; i++)
        if (!i || !lt_value_identical(simple->choices[i], simple->choices[i - 1]))
            lt_list_add(arena, choices, simple->choices[i]);
    /* Other kinds have several texts for one value. */
    if (choices->list.count && (simple->kind == LT_TYPE_STRING || choices->list.items[0]->kind == LT_LONG))
        lt_record_add(arena, schema, "enum", choices);
}

static struct lt_value *describe_simple(struct lt_schemas *schemas, const struct lt_simple *simple)
{
    struct lt_arena *arena = schemas->arena;
    if (simple->form == LT_FORM_LIST)
        return lt_schema_array(arena, describe_simple(schemas, simple->members[0]));
    if (simple->form == LT_FORM_UNION) {
        struct lt_value *members = lt_list_new(arena);
        for (size_t i = 0; i < simple->member_count; i++)
            lt_list_add(arena, members, describe_simple(schemas, simple->members[i]));
        struct lt_value *schema = lt_record_new(arena);
        lt_record_add(arena, schema, "anyOf", members->list.count ? members : NULL);
        return schema;
    }
    struct lt_value *schema = simple->form == LT_FORM_INTEGER
                                  ? lt_schema_new(arena, "integer")
                                  : lt_schema_of_type(schemas, lt_type_builtin(simple->kind));
    add_facets(arena, schema, simple);
    return schema;
}

static struct lt_value *describe_one(struct lt_schemas *schemas, const struct lt_schema_type *owner,
                                     const struct lt_schema_field *field)
{
    switch (field->role) {
    case LT_ROLE_WILDCARD:
        return lt_schema_of_type(schemas, lt_type_builtin(LT_TYPE_XML));
    case LT_ROLE_OTHER_ATTRIBUTES:
        return lt_schema_new(schemas->arena, "object");
    case LT_ROLE_TEXT:
        return owner->simple ? describe_simple(schemas, owner->simple) : lt_schema_new(schemas->arena, "string");
    default:
        return lt_schema_of_element(schemas, field->element);
    }
}

static struct lt_value *describe_field(struct lt_schemas *schemas, const struct lt_schema_type *owner,
                                       const struct lt_schema_field *field)
{
    struct lt_value *one = describe_one(schemas, owner, field);
    return field->most > 1 ? lt_schema_array(schemas->arena, one) : one;
}

static void add_fields(struct lt_schemas *schemas, const struct lt_schema_type *type, struct lt_value *properties,
                       struct lt_value *required)
{
    struct lt_arena *arena = schemas->arena;
    for (size_t i = 0; i < type->field_count; i++) {
        const struct lt_schema_field *field = type->fields[i];
        lt_record_add(arena, properties, field->key, describe_field(schemas, type, field));
        if (field->least && !(field->element && (field->element->is_nillable || field->element->is_fixed)))
            lt_list_add(arena, required, lt_value_string(arena, field->key));
    }
    if (!type->has_derived || lt_record_get(properties, LT_KEY_TYPE))
        return;
    struct lt_value *name = lt_schema_new(arena, "string");
    lt_record_add_string(arena, name, "description", "The name of a derived type, whose fields stand beside these.");
    lt_record_add(arena, properties, LT_KEY_TYPE, name);
}

static struct lt_value *describe_type(struct lt_schemas *schemas, const void *subject)
{
    const struct lt_schema_type *type = subject;
    if (type->shape == LT_SHAPE_SIMPLE)
        return describe_simple(schemas, type->simple);
    if (type->shape == LT_SHAPE_WRAPPER) {
        struct lt_value *schema = describe_field(schemas, type, type->fields[0]);
        for (size_t i = 1; i < type->rank; i++)
            schema = lt_schema_array(schemas->arena, schema);
        return schema;
    }
    struct lt_value *properties = lt_record_new(schemas->arena);
    struct lt_value *required = lt_list_new(schemas->arena);
    add_fields(schemas, type, properties, required);
    return lt_schema_object(schemas->arena, properties, required);
}

static struct lt_value *describe_content(struct lt_schemas *schemas, const struct lt_element *element)
{
    const struct lt_schema_type *type = element->type;
    /* One that derives from a type without fields may have some. */
    if (type->shape == LT_SHAPE_ANY || (type->has_derived && type->shape != LT_SHAPE_RECORD))
        return lt_record_new(schemas->arena);
    if (type->shape == LT_SHAPE_ENTRIES)
        return lt_schema_new(schemas->arena, "object");
    if (type->shape == LT_SHAPE_SIMPLE && !type->simple->choice_count && type->simple->form != LT_FORM_UNION)
        return describe_type(schemas, type);
    const char *name = type->name.local ? type->name.local : element->name.local;
    return lt_schemas_refer(schemas, type, name ? name : "Parts", describe_type);
}

struct lt_value *lt_schema_of_element(struct lt_schemas *schemas, const struct lt_element *element)
{
    struct lt_value *schema = describe_content(schemas, element);
    return element->is_nillable ? lt_schema_or_null(schemas->arena, schema) : schema;
}

struct lt_value *lt_schema_of_message(struct lt_schemas *schemas, const struct lt_bound_message *message)
{
    struct lt_arena *arena = schemas->arena;
    const struct lt_element *body = message->body;
    if (body && !message->headers)
        return lt_schema_of_element(schemas, body);
    struct lt_value *properties = lt_record_new(arena);
    struct lt_value *required = lt_list_new(arena);
    if (body && body->type->shape == LT_SHAPE_RECORD) {
        add_fields(schemas, body->type, properties, required);
    } else if (body) {
        lt_record_add(arena, properties, LT_KEY_BODY, lt_schema_of_element(schemas, body));
        lt_list_add(arena, required, lt_value_string(arena, LT_KEY_BODY));
    }
    if (message->headers)
        lt_record_set(arena, properties, LT_KEY_HEADERS, describe_type(schemas, message->headers->type));
    return lt_schema_object(arena, properties, required);
}
