#include "space/soap/fields.h"

#include "base/scalar.h"
#include "base/xml_writer.h"

/* The members of a field that gSOAP keeps as text. */
static const struct {
    enum lt_kind kind;
    size_t offset;
} text_members[] = {
    {LT_STRING, offsetof(struct space__Field, stringValue)},
    {LT_DOUBLE, offsetof(struct space__Field, doubleValue)},
    {LT_DATE_TIME, offsetof(struct space__Field, dateTimeValue)},
    {LT_DECIMAL, offsetof(struct space__Field, decimalValue)},
    {LT_DATE, offsetof(struct space__Field, dateValue)},
    {LT_XML, offsetof(struct space__Field, xmlValue)},
};

static char **text_member(const struct space__Field *field, size_t index)
{
    return (char **)(void *)((char *)field + text_members[index].offset);
}

static int count_members(const struct space__Field *field)
{
    int count = !!field->longValue + !!field->booleanValue + !!field->wildcard;
    for (size_t i = 0; i < LT_COUNT(text_members); i++)
        count += *text_member(field, i) != NULL;
    /* A stock gSOAP client cannot leave bytesValue out, and sends an empty one beside the member that it means. */
    return count + (field->bytesValue && (!count || field->bytesValue->__size));
}

const struct lt_value *lt_field_parse(struct lt_arena *arena, enum lt_kind kind, struct lt_text text,
                                      struct lt_error *error)
{
    if (kind == LT_XML)
        return lt_xml_value(arena, text, &lt_default_limits, error);
    const struct lt_value *value = lt_scalar_parse(arena, kind, text);
    if (!value)
        lt_error_set(error, LT_INVALID_INPUT, "%s is no %s", lt_quote(error->arena, text), lt_kind_name(kind));
    return value;
}

/* The field has one member, and that is no wildcard. */
static const struct lt_value *read_value(struct lt_arena *arena, const struct space__Field *field,
                                         struct lt_error *error)
{
    for (size_t i = 0; i < LT_COUNT(text_members); i++)
        if (*text_member(field, i))
            return lt_field_parse(arena, text_members[i].kind, lt_text_of(*text_member(field, i)), error);
    if (field->longValue)
        return lt_value_long(arena, *field->longValue);
    if (field->booleanValue)
        return lt_value_boolean(*field->booleanValue == xsd__boolean__true_);
    struct lt_text bytes = {(const char *)field->bytesValue->__ptr, (size_t)field->bytesValue->__size};
    return lt_value_text(arena, LT_BYTES, lt_text_copy(arena, bytes));
}

static bool read_pattern(struct lt_arena *arena, const struct space__Field *field, struct lt_pattern *pattern,
                         struct lt_error *error)
{
    int count = count_members(field);
    if (count != 1)
        return lt_fail(error, LT_INVALID_INPUT, "a field holds one element, such as stringValue or longValue, not %d",
                       count);
    if (field->wildcard)
        return lt_pattern_wildcard(lt_text_copy(arena, lt_text_trim(lt_text_of(field->wildcard))).data, pattern, error);
    pattern->value = read_value(arena, field, error);
    return pattern->value;
}

static void locate_field(struct lt_error *error, const struct lt_path *whole, int index)
{
    struct lt_path fields = {whole, "field"};
    lt_error_locate(error, "%s", lt_path_text(error->arena, &(struct lt_path){&fields, NULL, (size_t)index}));
}

const struct lt_value *lt_fields_read(struct lt_arena *arena, const struct space__Tuple *tuple,
                                      const struct lt_path *path, struct lt_error *error)
{
    struct lt_value *fields = lt_list_new(arena);
    for (int i = 0; i < tuple->__sizefield; i++) {
        struct lt_pattern pattern = {0};
        if (read_pattern(arena, &tuple->field[i], &pattern, error) && !pattern.value)
            lt_error_set(error, LT_INVALID_INPUT, "only a template may have a wildcard; give a value");
        if (!pattern.value) {
            locate_field(error, path, i);
            return NULL;
        }
        lt_list_add(arena, fields, pattern.value);
    }
    return fields;
}

bool lt_patterns_read(struct lt_arena *arena, const struct space__Template *given, struct lt_template *template,
                      struct lt_error *error)
{
    struct lt_pattern *patterns = LT_NEW_ARRAY(arena, struct lt_pattern, (size_t)given->__sizefield);
    template->patterns = patterns;
    template->count = (size_t)given->__sizefield;
    for (int i = 0; i < given->__sizefield; i++) {
        if (!read_pattern(arena, &given->field[i], &patterns[i], error)) {
            locate_field(error, &(struct lt_path){.name = "template"}, i);
            return false;
        }
    }
    return true;
}

bool lt_fields_fit_xml(const struct lt_value *fields, struct lt_error *error)
{
    for (size_t i = 0; i < fields->list.count; i++) {
        const struct lt_value *field = fields->list.items[i];
        int32_t character = 0;
        if (field->kind == LT_STRING && lt_xml_first_unfit(field->text, &character))
            return lt_fail(error, LT_INVALID_OUTPUT,
                           "field[%zu] of the first tuple that matches, %s, has a character that XML cannot hold; the "
                           "tuple stays in the space, where a task can take it",
                           i, lt_quote(error->arena, field->text));
    }
    return true;
}

static void write_field(struct lt_arena *arena, const struct lt_value *value, struct space__Field *field)
{
    if (value->kind == LT_LONG) {
        field->longValue = LT_NEW(arena, LONG64);
        *field->longValue = value->integer;
    } else if (value->kind == LT_BOOLEAN) {
        field->booleanValue = LT_NEW(arena, enum xsd__boolean);
        *field->booleanValue = value->boolean ? xsd__boolean__true_ : xsd__boolean__false_;
    } else if (value->kind == LT_BYTES) {
        field->bytesValue = LT_NEW(arena, struct xsd__base64Binary);
        *field->bytesValue = (struct xsd__base64Binary){(unsigned char *)value->text.data, (int)value->text.size};
    }
    for (size_t i = 0; i < LT_COUNT(text_members); i++)
        if (text_members[i].kind == value->kind)
            *text_member(field, i) = (char *)lt_scalar_text(arena, value).data;
}

struct space__Tuple lt_fields_write(struct lt_arena *arena, const struct lt_value *fields)
{
    struct space__Tuple tuple = {(int)fields->list.count, LT_NEW_ARRAY(arena, struct space__Field, fields->list.count)};
    for (size_t i = 0; i < fields->list.count; i++)
        write_field(arena, fields->list.items[i], &tuple.field[i]);
    return tuple;
}
