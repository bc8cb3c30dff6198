#include "services/openapi/schemas.h"

/* OpenAPI 3.1 §4.8.7.1 allows a component's name few characters. */
static const char *free_name(struct lt_schemas *schemas, const char *wanted)
{
    char *stem = lt_arena_format(schemas->arena, "%s%s", schemas->prefix, wanted);
    for (char *at = stem; *at; at++)
        if (!lt_is_letter(*at) && !lt_is_digit(*at) && !strchr("._-", *at))
            *at = '_';
    size_t *uses = lt_names_add(schemas->names, (struct lt_symbol){LT_SYMBOL_KEY, {.local = stem}},
                                LT_NEW(schemas->arena, size_t));
    if (++*uses == 1)
        return stem;
    return free_name(schemas, lt_arena_format(schemas->arena, "%s-%zu", wanted, *uses));
}

struct lt_value *lt_schemas_refer(struct lt_schemas *schemas, const void *type, const char *name,
                                  struct lt_value *(*describe)(struct lt_schemas *schemas, const void *type))
{
    struct lt_arena *arena = schemas->arena;
    struct lt_symbol symbol = {LT_SYMBOL_TYPE, {.local = ""}, type};
    const char *given = lt_names_find(schemas->names, symbol);
    if (!given) {
        given = lt_names_add(schemas->names, symbol, free_name(schemas, name));
        *LT_PUSH(arena, schemas->components, schemas->count) =
            (struct lt_schema_component){given, schemas->prefix, type, describe};
    }
    struct lt_value *reference = lt_record_new(arena);
    lt_record_add_string(arena, reference, "$ref", lt_arena_format(arena, "#/components/schemas/%s", given));
    return reference;
}

const struct lt_value *lt_schemas_finish(struct lt_schemas *schemas)
{
    struct lt_value *all = lt_record_new(schemas->arena);
    for (size_t i = 0; i < schemas->count; i++) {
        struct lt_schema_component component = schemas->components[i];
        schemas->prefix = component.prefix;
        lt_record_add(schemas->arena, all, component.name, component.describe(schemas, component.type));
    }
    return all;
}

struct lt_value *lt_schema_new(struct lt_arena *arena, const char *kind)
{
    struct lt_value *schema = lt_record_new(arena);
    lt_record_add_string(arena, schema, "type", kind);
    return schema;
}

struct lt_value *lt_schema_or_null(struct lt_arena *arena, struct lt_value *schema)
{
    if (!schema->record.count)
        return schema;
    const struct lt_value *type = lt_record_get(schema, "type");
    struct lt_value *choices = lt_list_new(arena);
    if (type && type->kind == LT_STRING && !lt_record_get(schema, "enum")) {
        lt_list_add(arena, choices, type);
        lt_list_add(arena, choices, lt_value_string(arena, "null"));
        lt_record_set(arena, schema, "type", choices);
        return schema;
    }
    lt_list_add(arena, choices, schema);
    lt_list_add(arena, choices, lt_schema_new(arena, "null"));
    struct lt_value *either = lt_record_new(arena);
    lt_record_add(arena, either, "anyOf", choices);
    return either;
}

struct lt_value *lt_schema_array(struct lt_arena *arena, const struct lt_value *item)
{
    struct lt_value *schema = lt_schema_new(arena, "array");
    lt_record_add(arena, schema, "items", item);
    return schema;
}

struct lt_value *lt_schema_object(struct lt_arena *arena, const struct lt_value *properties,
                                  const struct lt_value *required)
{
    struct lt_value *schema = lt_schema_new(arena, "object");
    lt_record_add(arena, schema, "properties", properties);
    lt_record_add(arena, schema, "required", required->list.count ? required : NULL);
    return schema;
}

static struct lt_value *describe_record(struct lt_schemas *schemas, const void *record)
{
    const struct lt_type *type = record;
    struct lt_arena *arena = schemas->arena;
    struct lt_value *properties = lt_record_new(arena);
    struct lt_value *required = lt_list_new(arena);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct lt_field *field = &type->fields[i];
        struct lt_value *schema = lt_schema_of_type(schemas, field->type);
        lt_record_add_string(arena, schema, "description", field->description);
        bool shows_default = !field->is_sensitive && lt_type_is_scalar(lt_type_required(field->type));
        lt_record_add(arena, schema, "default", shows_default ? field->fallback : NULL);
        lt_record_add(arena, properties, field->name, schema);
        if (lt_field_is_required(field))
            lt_list_add(arena, required, lt_value_string(arena, field->name));
    }
    return lt_schema_object(arena, properties, required);
}

/* A dateTime may lack its zone and a date may have one, which JSON Schema's formats of those names do not allow. */
static struct lt_value *describe_scalar(struct lt_arena *arena, enum lt_type_kind kind)
{
    static const struct {
        const char *type;
        const char *key;
        const char *value;
    } forms[] = {
        [LT_TYPE_STRING] = {"string"},
        [LT_TYPE_BOOLEAN] = {"boolean"},
        [LT_TYPE_INT] = {"integer", "format", "int32"},
        [LT_TYPE_LONG] = {"integer", "format", "int64"},
        [LT_TYPE_DOUBLE] = {"number", "format", "double"},
        [LT_TYPE_DECIMAL] = {"string", "format", "decimal"},
        [LT_TYPE_DATE] = {"string", "format", "xsd-date"},
        [LT_TYPE_DATE_TIME] = {"string", "format", "xsd-date-time"},
        [LT_TYPE_BYTES] = {"string", "contentEncoding", "base64"},
        [LT_TYPE_XML] = {"string", "contentMediaType", "application/xml"},
        [LT_TYPE_ANY] = {NULL},
    };
    struct lt_value *schema = lt_schema_new(arena, forms[kind].type);
    lt_record_add_string(arena, schema, forms[kind].key, forms[kind].value);
    return schema;
}

struct lt_value *lt_schema_of_type(struct lt_schemas *schemas, const struct lt_type *type)
{
    switch (type->kind) {
    case LT_TYPE_RECORD:
        return type->name ? lt_schemas_refer(schemas, type, type->name, describe_record)
                          : describe_record(schemas, type);
    case LT_TYPE_LIST:
        return lt_schema_array(schemas->arena, lt_schema_of_type(schemas, type->item));
    case LT_TYPE_OPTIONAL:
        return lt_schema_or_null(schemas->arena, lt_schema_of_type(schemas, type->item));
    default:
        return describe_scalar(schemas->arena, type->kind);
    }
}
