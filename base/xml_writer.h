/* The one way to write XML. It escapes all text and attribute values; names are the caller's own, never a user's text.
 * A writer starts as `{.out = &buffer}` and owns nothing. */
#ifndef LT_BASE_XML_WRITER_H
#define LT_BASE_XML_WRITER_H

#include "base/buffer.h"

struct lt_xml_writer {
    struct lt_buffer *out;
    bool indents; /* for documents that people read; not for mixed content */
    bool in_start_tag;
    bool after_element;
    int depth;
};

enum lt_xml_place {
    LT_IN_TEXT,
    LT_IN_ATTRIBUTE, /* with either kind of quotes, in HTML too */
};

/* A character that XML cannot hold becomes U+FFFD. Ask lt_xml_first_unfit() first where that would lose data. */
void lt_xml_escape(struct lt_buffer *out, struct lt_text text, enum lt_xml_place place);

/* Finds the first character that XML 1.0 cannot hold; a byte that is not UTF-8 counts as -1. */
bool lt_xml_first_unfit(struct lt_text text, int32_t *character);

void lt_xml_start(struct lt_xml_writer *writer, const char *name);
void lt_xml_end(struct lt_xml_writer *writer, const char *name);

/* Adds an attribute to the element just started, unless `value` is NULL. */
void lt_xml_set(struct lt_xml_writer *writer, const char *name, const char *value);

void lt_xml_add_text(struct lt_xml_writer *writer, struct lt_text text);

/* Adds XML that a writer or a parser has already made well-formed. */
void lt_xml_add_markup(struct lt_xml_writer *writer, struct lt_text markup);

/* Adds an empty element. `attributes` has names and values in turn, and ends with NULL. */
void lt_xml_add_empty(struct lt_xml_writer *writer, const char *name, const char *const *attributes);

#define LT_XML_ADD_EMPTY(writer, name, ...) lt_xml_add_empty(writer, name, (const char *const[]){__VA_ARGS__, NULL})

/* Adds an element that holds only `text`, unless `text` is NULL. */
void lt_xml_add_element(struct lt_xml_writer *writer, const char *name, const char *text);

#endif
