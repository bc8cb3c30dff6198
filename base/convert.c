#include "base/convert.h"

#include "base/json.h"
#include "base/scalar.h"
#include "base/xml.h"

static const struct lt_value *to_decimal(struct lt_arena *arena, const struct lt_value *number)
{
    if (number->kind == LT_DECIMAL)
        return number;
    bool has_digits = number->kind == LT_DOUBLE && number->digits;
    return lt_decimal_from_scientific(arena, has_digits ? lt_text_of(number->digits) : lt_scalar_text(arena, number));
}

static const struct lt_value *decimal_to_long(struct lt_arena *arena, const struct lt_value *decimal)
{
    struct lt_text fraction = decimal->text;
    struct lt_text whole = lt_text_split(&fraction, '.');
    return strspn(fraction.data, "0") == fraction.size ? lt_scalar_parse(arena, LT_LONG, whole) : NULL;
}

static const struct lt_value *convert_number(struct lt_arena *arena, enum lt_kind kind, const struct lt_value *number)
{
    if (kind == LT_BOOLEAN && number->kind == LT_LONG && (number->integer == 0 || number->integer == 1))
        return lt_value_boolean(number->integer == 1);
    const struct lt_value *decimal = to_decimal(arena, number);
    double real;
    if (!decimal || kind == LT_DECIMAL)
        return decimal;
    if (kind == LT_LONG)
        return decimal_to_long(arena, decimal);
    return kind == LT_DOUBLE && lt_fits_double(decimal->text.data, &real) ? lt_value_double(arena, real) : NULL;
}

static const struct lt_value *convert_kind(struct lt_arena *arena, enum lt_kind kind, const struct lt_value *value)
{
    if (value->kind == kind)
        return value;
    if (value->kind == LT_BLOB)
        return kind == LT_BYTES ? value : NULL;
    if (value->kind == LT_NULL || value->kind == LT_LIST || value->kind == LT_RECORD)
        return NULL;
    if (kind == LT_STRING && value->kind == LT_DOUBLE && value->digits)
        return lt_value_string(arena, value->digits);
    if (kind == LT_STRING)
        return lt_value_text(arena, LT_STRING, lt_scalar_text(arena, value));
    if (value->kind == LT_STRING)
        return lt_scalar_parse(arena, kind, value->text);
    bool is_number = value->kind == LT_LONG || value->kind == LT_DOUBLE || value->kind == LT_DECIMAL;
    return is_number ? convert_number(arena, kind, value) : NULL;
}

const struct lt_value *lt_convert_scalar(struct lt_arena *arena, const struct lt_type *type,
                                         const struct lt_value *value)
{
    value = convert_kind(arena, lt_type_value_kind(type), value);
    if (value && type->kind == LT_TYPE_INT && (value->integer < INT32_MIN || value->integer > INT32_MAX))
        return NULL;
    return value;
}

const struct lt_value *lt_element_text(const struct lt_value *value)
{
    const struct lt_value *text = value && value->kind == LT_RECORD ? lt_record_get(value, "_text") : NULL;
    return text && text->kind == LT_STRING ? text : value;
}

static bool is_from_xml(const struct lt_conversion *conversion)
{
    return conversion->origin == LT_FROM_XML || conversion->origin == LT_FROM_XML_BY_APP;
}

static bool is_all_text(const struct lt_conversion *conversion)
{
    return conversion->origin == LT_FROM_FORM || is_from_xml(conversion);
}

static bool mismatch(const struct lt_conversion *conversion, const struct lt_type *type, const struct lt_value *value,
                     const struct lt_path *path)
{
    struct lt_arena *arena = conversion->error->arena;
    const char *place = lt_path_text(arena, path);
    const char *expected = lt_type_expectation(arena, type);
    if (!value)
        return lt_fail(conversion->error, LT_INVALID_INPUT, "%s is missing: expected %s", place, expected);
    return lt_fail(conversion->error, LT_INVALID_INPUT, "%s: expected %s, found %s", place, expected,
                   lt_path_is_sensitive(path) ? "something else" : lt_value_describe(arena, value));
}

static bool fail_within(const struct lt_conversion *conversion, const struct lt_type *type, const struct lt_path *path)
{
    struct lt_error *error = conversion->error;
    if (lt_path_is_sensitive(path))
        error->reason = "found something else"; /* a parser's reason quotes its input */
    return lt_fail(error, LT_INVALID_INPUT, "%s: expected %s: %s", lt_path_text(error->arena, path),
                   lt_type_expectation(error->arena, type), error->reason);
}

static bool convert_list(const struct lt_conversion *conversion, const struct lt_type *type,
                         const struct lt_value *value, const struct lt_path *path, const struct lt_value **result)
{
    bool is_list = value->kind == LT_LIST;
    if (!is_list && !is_all_text(conversion))
        return mismatch(conversion, type, value, path);
    struct lt_value *list = lt_list_new(conversion->arena);
    for (size_t i = 0; i < (is_list ? value->list.count : 1); i++) {
        struct lt_path item_path = {.parent = path, .index = i};
        const struct lt_value *item = is_list ? value->list.items[i] : value;
        if (!lt_convert(conversion, type->item, item, &item_path, &item))
            return false;
        lt_list_add(conversion->arena, list, item);
    }
    *result = list;
    return true;
}

static bool refuse_unknown_fields(const struct lt_conversion *conversion, const struct lt_type *type,
                                  const struct lt_value *record, const struct lt_path *path)
{
    struct lt_arena *arena = conversion->error->arena;
    for (size_t i = 0; i < record->record.count; i++) {
        struct lt_path member = {.parent = path, .name = record->record.members[i].name};
        if (!lt_type_field(type, member.name))
            return lt_fail(conversion->error, LT_INVALID_INPUT, "%s is an unknown field%s",
                           lt_path_text(arena, &member), lt_type_field_hint(arena, type, member.name));
    }
    return true;
}

/* What a record holds for a field, after the rules for blanks, defaults and absent lists. */
static const struct lt_value *given_for(const struct lt_conversion *conversion, const struct lt_field *field,
                                        const struct lt_value *record)
{
    const struct lt_value *given = lt_record_get(record, field->name);
    bool is_blank = given && given->kind == LT_STRING && given->text.size == 0;
    if (is_blank && is_all_text(conversion) && lt_type_required(field->type)->kind != LT_TYPE_STRING)
        given = NULL;
    if (!given)
        given = field->fallback;
    if (!given && field->type->kind == LT_TYPE_LIST && conversion->origin != LT_FROM_APP)
        given = &lt_empty_list;
    return given;
}

bool lt_conversion_charge(const struct lt_conversion *conversion, const struct lt_type *record, size_t members)
{
    enum {
        WORK_PER_FIELD = 8,
        LOOKS_PER_UNIT = 16,
    };
    return lt_allowance_spend(conversion->work, record->field_count * (WORK_PER_FIELD + members / LOOKS_PER_UNIT)) ||
           lt_fail(conversion->error, LT_LIMIT_EXCEEDED,
                   "with the fields that it leaves out, it is past limits.envelope");
}

static bool has_member_at(const struct lt_value *record, size_t index, const char *name, const struct lt_value *value)
{
    return record->record.members[index].value == value && lt_same(record->record.members[index].name, name);
}

static struct lt_value *first_members(struct lt_arena *arena, const struct lt_value *record, size_t count)
{
    struct lt_value *copy = lt_record_new(arena);
    for (size_t i = 0; i < count; i++)
        lt_record_add(arena, copy, record->record.members[i].name, record->record.members[i].value);
    return copy;
}

/* A record that converting does not change is not copied. Long lists mostly hold such. */
static bool convert_record(const struct lt_conversion *conversion, const struct lt_type *type,
                           const struct lt_value *value, const struct lt_path *path, const struct lt_value **result)
{
    if (value->kind != LT_RECORD)
        return mismatch(conversion, type, value, path);
    bool drops_unknown = conversion->origin == LT_FROM_APP || conversion->origin == LT_FROM_XML_BY_APP;
    if (!lt_conversion_charge(conversion, type, value->record.count) ||
        (!drops_unknown && !refuse_unknown_fields(conversion, type, value, path)))
        return false;
    struct lt_value *copy = value->record.count == type->field_count ? NULL : lt_record_new(conversion->arena);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct lt_field *field = &type->fields[i];
        struct lt_path field_path = {.parent = path, .name = field->name, .is_sensitive = field->is_sensitive};
        const struct lt_value *member;
        if (!lt_convert(conversion, field->type, given_for(conversion, field, value), &field_path, &member))
            return false;
        if (!copy && !has_member_at(value, i, field->name, member))
            copy = first_members(conversion->arena, value, i);
        if (copy)
            lt_record_add(conversion->arena, copy, field->name, member);
    }
    *result = copy ? copy : value;
    return true;
}

static bool is_json_in_form(const struct lt_conversion *conversion, const struct lt_type *type,
                            const struct lt_value *value)
{
    if (!is_all_text(conversion) || value->kind != LT_STRING)
        return false;
    if (type->kind == LT_TYPE_RECORD)
        return value->text.data[0] == '{';
    return type->kind == LT_TYPE_LIST && value->text.data[0] == '[' &&
           lt_type_required(type->item)->kind != LT_TYPE_STRING;
}

static bool convert_json(const struct lt_conversion *conversion, const struct lt_type *type, struct lt_text json,
                         const struct lt_path *path, const struct lt_value **result)
{
    const struct lt_value *value = lt_json_read(conversion->arena, json, conversion->limits, conversion->error);
    struct lt_conversion typed = *conversion;
    typed.origin = LT_FROM_CALLER;
    return value ? lt_convert(&typed, type, value, path, result) : fail_within(conversion, type, path);
}

/* A browser sends "on" for a ticked box, and Python and PowerShell write "True". */
static const struct lt_value *truth_in_form(const struct lt_value *word)
{
    if (lt_text_is(word->text, "on") || lt_text_is_any_case(word->text, "true"))
        return lt_value_boolean(true);
    return lt_text_is_any_case(word->text, "false") ? lt_value_boolean(false) : word;
}

bool lt_convert(const struct lt_conversion *conversion, const struct lt_type *type, const struct lt_value *value,
                const struct lt_path *path, const struct lt_value **result)
{
    *result = value;
    if (type->kind == LT_TYPE_OPTIONAL && lt_value_is_null(value))
        return true;
    type = lt_type_required(type);
    if (value && type->kind == LT_TYPE_ANY)
        return true;
    if (conversion->origin == LT_FROM_XML_BY_APP && type->kind == LT_TYPE_LIST && lt_value_is_null(value))
        value = &lt_empty_list;
    if (!value || value->kind == LT_NULL)
        return mismatch(conversion, type, value, path);
    if (is_json_in_form(conversion, type, value))
        return convert_json(conversion, type, value->text, path, result);
    if (type->kind == LT_TYPE_LIST)
        return convert_list(conversion, type, value, path, result);
    if (type->kind == LT_TYPE_RECORD)
        return convert_record(conversion, type, value, path, result);
    if (is_from_xml(conversion))
        value = lt_element_text(value);
    if (type->kind == LT_TYPE_XML && value->kind == LT_STRING) {
        *result = lt_xml_value(conversion->arena, value->text, conversion->limits, conversion->error);
        return *result || fail_within(conversion, type, path);
    }
    if (is_all_text(conversion) && type->kind == LT_TYPE_BOOLEAN && value->kind == LT_STRING)
        value = truth_in_form(value);
    *result = lt_convert_scalar(conversion->arena, type, value);
    return *result || mismatch(conversion, type, value, path);
}
