/* Members of a record that is to be packed (base/pack.h), which leaves out whatever is zero or empty. Reading one that
 * was left out gives that back, as lt_record_long() does for a number. Nothing here takes bytes to be UTF-8.
 *
 * The record keeps the names and bytes that it is given, so they must last until it is packed. */
#ifndef LT_BASE_SPARSE_H
#define LT_BASE_SPARSE_H

#include "base/value.h"

static inline void lt_sparse_add_long(struct lt_arena *arena, struct lt_value *record, const char *name, int64_t number)
{
    if (number)
        lt_record_add(arena, record, name, lt_value_long(arena, number));
}

static inline void lt_sparse_add_bytes(struct lt_arena *arena, struct lt_value *record, const char *name,
                                       struct lt_text bytes)
{
    if (bytes.size)
        lt_record_add(arena, record, name, lt_value_text(arena, LT_BYTES, bytes));
}

/* Leaves out NULL, and keeps the empty string. */
static inline void lt_sparse_add_string(struct lt_arena *arena, struct lt_value *record, const char *name,
                                        const char *string)
{
    if (string)
        lt_record_add(arena, record, name, lt_value_text(arena, LT_BYTES, lt_text_of(string)));
}

/* The record's own bytes, or the empty text. */
static inline struct lt_text lt_sparse_bytes(const struct lt_value *record, const char *name)
{
    const struct lt_value *value = lt_record_get(record, name);
    return value && value->kind == LT_BYTES ? value->text : LT_TEXT("");
}

/* A copy in `arena`, or NULL. */
static inline const char *lt_sparse_string(struct lt_arena *arena, const struct lt_value *record, const char *name)
{
    const struct lt_value *value = lt_record_get(record, name);
    return value && value->kind == LT_BYTES ? lt_text_copy(arena, value->text).data : NULL;
}

#endif
