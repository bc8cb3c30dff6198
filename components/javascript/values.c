/* Duktape keeps a character beyond U+FFFF as two surrogates of three bytes each (CESU-8), so text is recoded. */
#include "components/javascript/values.h"

#include <math.h>

#include "base/scalar.h"
#include "components/outcome.h"

#define LARGEST_EXACT (INT64_C(1) << 53)

enum {
    STACK_PER_LEVEL = 4
};

static unsigned char *put_unit(unsigned char *out, int32_t unit)
{
    *out++ = (unsigned char)(0xE0 | unit >> 12);
    *out++ = (unsigned char)(0x80 | (unit >> 6 & 0x3F));
    *out++ = (unsigned char)(0x80 | (unit & 0x3F));
    return out;
}

static void push_text(duk_context *context, struct lt_text text)
{
    size_t astral = 0;
    for (size_t i = 0; i < text.size; i++)
        astral += (unsigned char)text.data[i] >= 0xF0;
    if (!astral) {
        duk_push_lstring(context, text.data, text.size);
        return;
    }
    unsigned char *start = duk_push_fixed_buffer(context, text.size + 2 * astral);
    unsigned char *out = start;
    for (size_t offset = 0; offset < text.size;) {
        if ((unsigned char)text.data[offset] < 0xF0) {
            *out++ = (unsigned char)text.data[offset++];
            continue;
        }
        int32_t beyond = lt_utf8_next(text, &offset) - 0x10000;
        out = beyond < 0 ? put_unit(out, 0xFFFD)
                         : put_unit(put_unit(out, 0xD800 | beyond >> 10), 0xDC00 | (beyond & 0x3FF));
    }
    duk_push_lstring(context, (const char *)start, (size_t)(out - start));
    duk_remove(context, -2);
}

void lt_javascript_push(duk_context *context, struct lt_arena *arena, const struct lt_value *value)
{
    duk_require_stack(context, STACK_PER_LEVEL);
    if (value->kind == LT_NULL) {
        duk_push_null(context);
    } else if (value->kind == LT_BOOLEAN) {
        duk_push_boolean(context, value->boolean);
    } else if (value->kind == LT_DOUBLE) {
        duk_push_number(context, value->real);
    } else if (value->kind == LT_LONG && value->integer >= -LARGEST_EXACT && value->integer <= LARGEST_EXACT) {
        duk_push_number(context, (double)value->integer);
    } else if (value->kind == LT_LIST) {
        duk_push_array(context);
        for (size_t i = 0; i < value->list.count; i++) {
            lt_javascript_push(context, arena, value->list.items[i]);
            duk_put_prop_index(context, -2, (duk_uarridx_t)i);
        }
    } else if (value->kind == LT_RECORD) {
        duk_push_object(context);
        for (size_t i = 0; i < value->record.count; i++) {
            push_text(context, lt_text_of(value->record.members[i].name));
            lt_javascript_push(context, arena, value->record.members[i].value);
            /* Defined and not assigned, so that `__proto__` is a name like any other. */
            duk_def_prop(context, -3, DUK_DEFPROP_HAVE_VALUE | DUK_DEFPROP_SET_WEC);
        }
    } else {
        push_text(context, lt_scalar_text(arena, value));
    }
}

/* The surrogate at `offset`, or 0. */
static int32_t surrogate_at(struct lt_text text, size_t offset)
{
    const unsigned char *at = (const unsigned char *)text.data + offset;
    if (offset + 3 > text.size || at[0] != 0xED || at[1] < 0xA0)
        return 0;
    return 0xD000 | (at[1] & 0x3F) << 6 | (at[2] & 0x3F);
}

bool lt_javascript_text(duk_context *context, duk_idx_t index, struct lt_arena *arena, struct lt_text *text)
{
    struct lt_text given;
    given.data = duk_get_lstring_default(context, index, &given.size, "", 0);
    unsigned char *start = lt_arena_allocate(arena, given.size + 1);
    unsigned char *out = start;
    for (size_t offset = 0; offset < given.size;) {
        int32_t high = surrogate_at(given, offset);
        int32_t low = high && high < 0xDC00 ? surrogate_at(given, offset + 3) : 0;
        if (low < 0xDC00) {
            *out++ = (unsigned char)given.data[offset++];
            continue;
        }
        int32_t character = 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
        *out++ = (unsigned char)(0xF0 | character >> 18);
        for (int shift = 12; shift >= 0; shift -= 6)
            *out++ = (unsigned char)(0x80 | (character >> shift & 0x3F));
        offset += 6;
    }
    *text = (struct lt_text){(const char *)start, (size_t)(out - start)};
    return lt_is_utf8(*text);
}

static bool refuse(const struct lt_javascript_reading *reading, const struct lt_path *path, const char *problem)
{
    return lt_fail(reading->error, LT_INVALID_OUTPUT, "%s %s", lt_path_text(reading->arena, path), problem);
}

static bool count_bytes(struct lt_javascript_reading *reading, size_t size)
{
    reading->size += (int64_t)size;
    return reading->size <= reading->limits->output ||
           lt_fail_past_limit(reading->error, reading->subject, reading->limits->output, "limits.output");
}

static bool read_text(struct lt_javascript_reading *reading, duk_idx_t index, const struct lt_path *path,
                      struct lt_text *text)
{
    if (!lt_javascript_text(reading->context, index, reading->arena, text))
        return refuse(reading, path, "holds half of a surrogate pair, which is no character");
    return count_bytes(reading, text->size);
}

static bool read_number(const struct lt_javascript_reading *reading, const struct lt_type *wanted,
                        const struct lt_path *path, const struct lt_value **value)
{
    double number = duk_get_number(reading->context, -1);
    bool is_exact = fabs(number) <= (double)LARGEST_EXACT;
    if (!is_exact && isfinite(number) && wanted && (wanted->kind == LT_TYPE_LONG || wanted->kind == LT_TYPE_DECIMAL))
        return refuse(reading, path, "is a number past 2^53, whose last digits are lost; give it as a string");
    *value = is_exact && number == trunc(number) ? lt_value_long(reading->arena, (int64_t)number)
                                                 : lt_value_double(reading->arena, number);
    return true;
}

static bool read_array(struct lt_javascript_reading *reading, const struct lt_type *wanted, const struct lt_path *path,
                       const struct lt_value **value)
{
    struct lt_value *list = lt_list_new(reading->arena);
    for (size_t i = 0, count = duk_get_length(reading->context, -1); i < count; i++) {
        const struct lt_value *item;
        duk_get_prop_index(reading->context, -1, (duk_uarridx_t)i);
        if (!lt_javascript_read(reading, wanted ? wanted->item : NULL, &(struct lt_path){path, NULL, i}, &item))
            return false;
        duk_pop(reading->context);
        lt_list_add(reading->arena, list, item);
    }
    *value = list;
    return true;
}

static bool read_object(struct lt_javascript_reading *reading, const struct lt_type *wanted, const struct lt_path *path,
                        const struct lt_value **value)
{
    struct lt_value *record = lt_record_new(reading->arena);
    duk_enum(reading->context, -1, DUK_ENUM_OWN_PROPERTIES_ONLY);
    while (duk_next(reading->context, -1, true)) {
        struct lt_text name;
        const struct lt_value *member;
        if (!read_text(reading, -2, path, &name))
            return false;
        if (strlen(name.data) < name.size)
            return refuse(reading, path, "has a name with a NUL character");
        const struct lt_field *field = wanted ? lt_type_field(wanted, name.data) : NULL;
        if (!lt_javascript_read(reading, field ? field->type : NULL, &(struct lt_path){path, name.data}, &member))
            return false;
        duk_pop_2(reading->context);
        lt_record_add(reading->arena, record, name.data, member);
    }
    duk_pop(reading->context);
    *value = record;
    return true;
}

static bool read_container(struct lt_javascript_reading *reading, const struct lt_type *wanted,
                           const struct lt_path *path, const struct lt_value **value)
{
    if (++reading->depth > reading->limits->nesting)
        return lt_fail(reading->error, LT_INVALID_OUTPUT,
                       "%s holds itself, or is nested deeper than %ld levels (limits.nesting)", reading->subject,
                       reading->limits->nesting);
    bool is_read = (duk_is_array(reading->context, -1) ? read_array : read_object)(reading, wanted, path, value);
    reading->depth--;
    return is_read;
}

/* As in JSON.stringify(), which is how a Date becomes a time. */
static void apply_to_json(duk_context *context)
{
    duk_get_prop_literal(context, -1, "toJSON");
    if (!duk_is_callable(context, -1)) {
        duk_pop(context);
        return;
    }
    duk_swap_top(context, -2);
    duk_call_method(context, 0);
}

bool lt_javascript_read(struct lt_javascript_reading *reading, const struct lt_type *wanted, const struct lt_path *path,
                        const struct lt_value **value)
{
    duk_context *context = reading->context;
    struct lt_text text;
    wanted = wanted ? lt_type_required(wanted) : NULL;
    *value = NULL;
    if (++reading->nodes > reading->limits->nodes)
        return lt_fail(reading->error, LT_INVALID_OUTPUT, "%s has more than %ld values (limits.nodes)",
                       reading->subject, reading->limits->nodes);
    duk_require_stack(context, STACK_PER_LEVEL);
    if (duk_is_buffer_data(context, -1)) {
        text.data = duk_get_buffer_data(context, -1, &text.size);
        *value = lt_value_text(reading->arena, LT_BYTES, lt_text_copy(reading->arena, text));
        return count_bytes(reading, text.size);
    }
    if (duk_is_object(context, -1))
        apply_to_json(context);
    if (duk_is_function(context, -1) || duk_is_symbol(context, -1))
        return refuse(reading, path, "is a function or a symbol, which is no data");
    if (duk_is_object(context, -1))
        return read_container(reading, wanted, path, value);
    if (duk_is_number(context, -1))
        return read_number(reading, wanted, path, value);
    if (duk_is_boolean(context, -1))
        *value = lt_value_boolean(duk_get_boolean(context, -1));
    else if (duk_is_null(context, -1))
        *value = &lt_null;
    else if (duk_is_string(context, -1) && read_text(reading, -1, path, &text))
        *value = lt_value_text(reading->arena, LT_STRING, text);
    return *value || !duk_is_string(context, -1);
}
