#include "base/xml_writer.h"

static bool is_xml_character(int32_t character)
{
    if (character < ' ')
        return character == '\t' || character == '\n' || character == '\r';
    return character != 0xFFFE && character != 0xFFFF;
}

/* A parser turns a bare CR into LF, and in an attribute a tab or LF into a space (XML 1.0 §2.11, §3.3.3). */
static const char *replacement(int32_t character, enum lt_xml_place place)
{
    bool in_attribute = place == LT_IN_ATTRIBUTE;
    switch (character) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    case '\r':
        return "&#13;";
    case '"':
        return in_attribute ? "&quot;" : NULL;
    case '\'':
        return in_attribute ? "&#39;" : NULL;
    case '\n':
        return in_attribute ? "&#10;" : NULL;
    case '\t':
        return in_attribute ? "&#9;" : NULL;
    default:
        return is_xml_character(character) ? NULL : "\xEF\xBF\xBD";
    }
}

void lt_xml_escape(struct lt_buffer *out, struct lt_text text, enum lt_xml_place place)
{
    size_t copied = 0;
    for (size_t offset = 0; offset < text.size;) {
        unsigned char byte = (unsigned char)text.data[offset];
        if (byte < 0x80 && byte > '\'' && byte != '<' && byte != '>') {
            offset++;
            continue;
        }
        size_t start = offset;
        const char *escaped = replacement(lt_utf8_next(text, &offset), place);
        if (escaped) {
            lt_buffer_add(out, text.data + copied, start - copied);
            lt_buffer_add_string(out, escaped);
            copied = offset;
        }
    }
    if (copied < text.size)
        lt_buffer_add(out, text.data + copied, text.size - copied);
}

bool lt_xml_first_unfit(struct lt_text text, int32_t *character)
{
    for (size_t offset = 0; offset < text.size;) {
        unsigned char byte = (unsigned char)text.data[offset];
        if (byte >= ' ' && byte < 0x80) {
            offset++;
            continue;
        }
        *character = lt_utf8_next(text, &offset);
        if (!is_xml_character(*character))
            return true;
    }
    return false;
}

static void close_start_tag(struct lt_xml_writer *writer)
{
    if (writer->in_start_tag)
        lt_buffer_add_byte(writer->out, '>');
    writer->in_start_tag = false;
}

static void break_line(const struct lt_xml_writer *writer)
{
    if (writer->indents && writer->out->size)
        lt_buffer_format(writer->out, "\n%*s", 2 * writer->depth, "");
}

void lt_xml_start(struct lt_xml_writer *writer, const char *name)
{
    close_start_tag(writer);
    break_line(writer);
    lt_buffer_add_byte(writer->out, '<');
    lt_buffer_add_string(writer->out, name);
    writer->in_start_tag = true;
    writer->after_element = false;
    writer->depth++;
}

void lt_xml_end(struct lt_xml_writer *writer, const char *name)
{
    writer->depth--;
    if (writer->in_start_tag) {
        lt_buffer_add_string(writer->out, "/>");
    } else {
        if (writer->after_element)
            break_line(writer);
        lt_buffer_add_string(writer->out, "</");
        lt_buffer_add_string(writer->out, name);
        lt_buffer_add_byte(writer->out, '>');
    }
    writer->in_start_tag = false;
    writer->after_element = true;
}

void lt_xml_set(struct lt_xml_writer *writer, const char *name, const char *value)
{
    if (!value)
        return;
    lt_buffer_add_byte(writer->out, ' ');
    lt_buffer_add_string(writer->out, name);
    lt_buffer_add_string(writer->out, "=\"");
    lt_xml_escape(writer->out, lt_text_of(value), LT_IN_ATTRIBUTE);
    lt_buffer_add_byte(writer->out, '"');
}

void lt_xml_add_text(struct lt_xml_writer *writer, struct lt_text text)
{
    close_start_tag(writer);
    lt_xml_escape(writer->out, text, LT_IN_TEXT);
}

void lt_xml_add_markup(struct lt_xml_writer *writer, struct lt_text markup)
{
    close_start_tag(writer);
    lt_buffer_add_text(writer->out, markup);
}

void lt_xml_add_empty(struct lt_xml_writer *writer, const char *name, const char *const *attributes)
{
    lt_xml_start(writer, name);
    for (; *attributes; attributes += 2)
        lt_xml_set(writer, attributes[0], attributes[1]);
    lt_xml_end(writer, name);
}

void lt_xml_add_element(struct lt_xml_writer *writer, const char *name, const char *text)
{
    if (!text)
        return;
    lt_xml_start(writer, name);
    lt_xml_add_text(writer, lt_text_of(text));
    lt_xml_end(writer, name);
}
