/* From a record to a row that reads back as the same. */
#include "base/json.h"
#include "base/scalar.h"
#include "streams/csv/csv.h"

static bool needs_quotes(struct lt_text text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] && strchr(",;\t\"\r\n", text.data[i]))
            return true;
    return lt_text_trim(text).size < text.size;
}

static void write_cell(struct lt_buffer *out, struct lt_text text, bool is_quoted)
{
    if (!is_quoted) {
        lt_buffer_add_text(out, text);
        return;
    }
    lt_buffer_add_byte(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"')
            lt_buffer_add_byte(out, '"');
        lt_buffer_add_byte(out, text.data[i]);
    }
    lt_buffer_add_byte(out, '"');
}

void lt_csv_write_header(struct lt_buffer *out, const struct lt_layout *layout)
{
    for (size_t i = 0; i < layout->type->field_count; i++)
        lt_buffer_format(out, "%s%s", i ? "," : "", layout->type->fields[i].name);
    lt_buffer_add_byte(out, '\n');
}

/* An optional that is there and empty is quoted, as is a row that would be blank. */
void lt_csv_write(struct lt_buffer *out, const struct lt_layout *layout, const struct lt_value *record)
{
    struct lt_buffer cell = {0};
    size_t start = out->size;
    for (size_t i = 0; i < layout->type->field_count; i++, cell.size = 0) {
        const struct lt_field *field = &layout->type->fields[i];
        const struct lt_value *value = lt_record_get(record, field->name);
        bool is_optional = field->type->kind == LT_TYPE_OPTIONAL;
        if (i)
            lt_buffer_add_byte(out, ',');
        if (!value || (is_optional && value->kind == LT_NULL))
            continue;
        (lt_type_is_scalar(lt_type_required(field->type)) ? lt_scalar_write : lt_json_write)(&cell, value);
        write_cell(out, lt_buffer_text(&cell), cell.size ? needs_quotes(lt_buffer_text(&cell)) : is_optional);
    }
    lt_buffer_add_string(out, out->size == start ? "\"\"\n" : "\n");
    lt_buffer_free(&cell);
}
