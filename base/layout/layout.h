/* A layout is a record type whose values travel as bare bytes, with no names and no kinds. docs/stream-format.md has
 * the text of a layout and the bytes of a record; both are part of the store's format too. A layout lives in its arena.
 */
#ifndef LT_BASE_LAYOUT_LAYOUT_H
#define LT_BASE_LAYOUT_LAYOUT_H

#include "base/buffer.h"
#include "base/convert.h"

enum {
    LT_LONGEST_LAYOUT = 16 * 1024,
    LT_DEEPEST_LAYOUT = 32,
    LT_LONGEST_LAYOUT_NAME = 255,
};

struct lt_layout {
    const char *text; /* in the one spelling that equal layouts have */
    const struct lt_type *type;
};

/* text.c. Both return NULL, with an LT_INVALID_INPUT or LT_LIMIT_EXCEEDED, for what is no layout. */

const struct lt_layout *lt_layout_read(struct lt_arena *arena, struct lt_text text, struct lt_error *error);

/* It shares nothing with `record`. A field with a default is optional. */
const struct lt_layout *lt_layout_of_type(struct lt_arena *arena, const struct lt_type *record, struct lt_error *error);

/* Whether each of its records is a value of `record` as it stands. */
bool lt_layout_is_type(const struct lt_layout *layout, const struct lt_type *record);

bool lt_is_layout_name(const char *name);

/* record.c */

struct lt_record_extent {
    size_t size;   /* 0 where the bytes do not begin with a record */
    size_t weight; /* that, and for each value its name and 8: near the least that it takes in any other form */
};

/* Of the record with which `bytes` begin. */
struct lt_record_extent lt_record_measure(const struct lt_layout *layout, struct lt_text bytes);

/* The same for a stranger's bytes: each text must be of its type, and fit for XML. */
struct lt_record_extent lt_record_check(const struct lt_layout *layout, struct lt_text bytes, struct lt_error *error);

/* The record with which `bytes` begin, or nil where they are damaged. It shares only names with the layout. With
 * `keeps_json`, a field of the type any is the string of its JSON. */
const struct lt_value *lt_record_decode(struct lt_arena *arena, const struct lt_layout *layout, struct lt_text bytes,
                                        bool keeps_json);

/* encode.c */

/* Converts the value and adds it; or fails by name, and adds nothing. */
bool lt_record_encode(struct lt_buffer *out, const struct lt_layout *layout, const struct lt_value *value,
                      const struct lt_conversion *conversion);

/* The same from a value for each field, in their order. One that is absent is NULL, and none is on disk. */
bool lt_record_encode_fields(struct lt_buffer *out, const struct lt_layout *layout,
                             const struct lt_value *const *values, const struct lt_conversion *conversion);

/* The first byte of an optional, in the store and on the wire. */
enum lt_optional_mark {
    LT_IS_ABSENT,
    LT_IS_PRESENT,
    LT_IS_NIL,
};

#endif
