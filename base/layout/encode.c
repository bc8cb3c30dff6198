/* From a value to a record's bytes. */
#include <endian.h>

#include "base/blob.h"
#include "base/json.h"
#include "base/layout/layout.h"
#include "base/pack.h"

static void add_number(struct lt_buffer *out, uint64_t number, size_t size)
{
    uint64_t ordered = htole64(number);
    lt_buffer_add(out, &ordered, size);
}

static void add_text(struct lt_buffer *out, struct lt_text text)
{
    lt_pack_count(out, text.size);
    lt_buffer_add_text(out, text);
}

/* `value` has been converted to `type`. */
static void add_value(struct lt_buffer *out, struct lt_arena *arena, const struct lt_type *type,
                      const struct lt_value *value)
{
    uint64_t bits;
    switch (type->kind) {
    case LT_TYPE_OPTIONAL:
        add_number(out, !value ? LT_IS_ABSENT : value->kind == LT_NULL ? LT_IS_NIL : LT_IS_PRESENT, 1);
        if (!lt_value_is_null(value))
            add_value(out, arena, type->item, value);
        break;
    case LT_TYPE_BOOLEAN:
        add_number(out, value->boolean, 1);
        break;
    case LT_TYPE_INT:
    case LT_TYPE_LONG:
        add_number(out, (uint64_t)value->integer, type->kind == LT_TYPE_INT ? sizeof(int32_t) : sizeof(int64_t));
        break;
    case LT_TYPE_DOUBLE:
        memcpy(&bits, &value->real, sizeof bits);
        add_number(out, bits, sizeof bits);
        break;
    case LT_TYPE_LIST:
        lt_pack_count(out, value->list.count);
        for (size_t i = 0; i < value->list.count; i++)
            add_value(out, arena, type->item, value->list.items[i]);
        break;
    case LT_TYPE_RECORD:
        for (size_t i = 0; i < type->field_count; i++)
            add_value(out, arena, type->fields[i].type, lt_record_get(value, type->fields[i].name));
        break;
    default:
        add_text(out, type->kind == LT_TYPE_ANY ? lt_json_text(arena, value) : value->text);
    }
}

bool lt_record_encode(struct lt_buffer *out, const struct lt_layout *layout, const struct lt_value *value,
                      const struct lt_conversion *conversion)
{
    if (!value || value->kind != LT_RECORD)
        return lt_fail(conversion->error, LT_INVALID_INPUT, "expected a record, found %s",
                       lt_value_describe(conversion->error->arena, value));
    if (!lt_convert(conversion, layout->type, value, NULL, &value) ||
        !lt_value_check_in_memory(value, "a record", LT_INVALID_INPUT, conversion->error))
        return false;
    add_value(out, conversion->arena, layout->type, value);
    return true;
}

bool lt_record_encode_fields(struct lt_buffer *out, const struct lt_layout *layout,
                             const struct lt_value *const *values, const struct lt_conversion *conversion)
{
    size_t start = out->size;
    for (size_t i = 0; i < layout->type->field_count; i++) {
        const struct lt_field *field = &layout->type->fields[i];
        const struct lt_value *value = !values[i] && field->type->kind == LT_TYPE_LIST ? &lt_empty_list : values[i];
        if (!lt_convert(conversion, field->type, value, &(struct lt_path){.name = field->name}, &value)) {
            out->size = start;
            return false;
        }
        add_value(out, conversion->arena, field->type, value);
    }
    return true;
}
