#include "base/json.h"

#include <math.h>

#include "base/scalar.h"

/* A depth at which nothing is indented. */
enum {
    ONE_LINE = -1
};

/* A log may quote what a caller sent, so a byte that is not UTF-8 becomes U+FFFD. */
static void write_string(struct lt_buffer *out, struct lt_text text)
{
    lt_buffer_add_byte(out, '"');
    size_t start = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\')
            continue;
        size_t next = i;
        if (byte >= 0x80 && lt_utf8_next(text, &next) >= 0) {
            i = next - 1;
            continue;
        }
        lt_buffer_add(out, text.data + start, i - start);
        start = i + 1;
        if (byte == '\n' || byte == '\t' || byte == '\r')
            lt_buffer_add_string(out, byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : "\\r");
        else if (byte >= 0x80)
            lt_buffer_add_string(out, "\\ufffd");
        else if (byte < ' ')
            lt_buffer_format(out, "\\u%04x", byte);
        else
            lt_buffer_add_string(out, byte == '"' ? "\\\"" : "\\\\");
    }
    lt_buffer_add(out, text.data + start, text.size - start);
    lt_buffer_add_byte(out, '"');
}

static void write_scalar(struct lt_buffer *out, const struct lt_value *value)
{
    if (value->kind == LT_NULL) {
        lt_buffer_add_string(out, "null");
    } else if (value->kind == LT_STRING || value->kind == LT_XML) {
        write_string(out, value->text);
    } else if (lt_kind_has_text(value->kind) || value->kind == LT_BLOB ||
               (value->kind == LT_DOUBLE && !isfinite(value->real))) {
        lt_buffer_add_byte(out, '"');
        lt_scalar_write(out, value);
        lt_buffer_add_byte(out, '"');
    } else {
        size_t start = out->size;
        lt_scalar_write(out, value);
        /* A whole double stays a double for whoever reads it. */
        if (value->kind == LT_DOUBLE && !strpbrk(lt_buffer_string(out) + start, ".e"))
            lt_buffer_add_string(out, ".0");
    }
}

static void break_line(struct lt_buffer *out, int depth)
{
    if (depth == ONE_LINE)
        return;
    size_t size = 1 + 2 * (size_t)depth;
    char *line = memset(lt_buffer_reserve(out, size), ' ', size);
    line[0] = '\n';
    out->size += size;
}

static void write_value(struct lt_buffer *out, const struct lt_value *value, int depth)
{
    bool is_record = value->kind == LT_RECORD;
    if (!is_record && value->kind != LT_LIST) {
        write_scalar(out, value);
        return;
    }
    size_t count = is_record ? value->record.count : value->list.count;
    int inner = depth == ONE_LINE ? ONE_LINE : depth + 1;
    lt_buffer_add_byte(out, is_record ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            lt_buffer_add_byte(out, ',');
        break_line(out, inner);
        if (is_record) {
            write_string(out, lt_text_of(value->record.members[i].name));
            lt_buffer_add_string(out, depth == ONE_LINE ? ":" : ": ");
        }
        write_value(out, is_record ? value->record.members[i].value : value->list.items[i], inner);
    }
    if (count)
        break_line(out, depth);
    lt_buffer_add_byte(out, is_record ? '}' : ']');
}

void lt_json_write(struct lt_buffer *out, const struct lt_value *value)
{
    write_value(out, value, ONE_LINE);
}

void lt_json_write_indented(struct lt_buffer *out, const struct lt_value *value)
{
    write_value(out, value, 0);
}

struct lt_text lt_json_text(struct lt_arena *arena, const struct lt_value *value)
{
    struct lt_buffer out = {0};
    lt_json_write(&out, value);
    return lt_buffer_finish(&out, arena);
}
