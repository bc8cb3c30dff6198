/* Values as the store keeps them, with kinds and digits intact. This is part of the store's format:
 *
 *   packed = the byte FF if the name of a blob is anywhere in it, by which the store finds those; then a value
 *   value  = kind byte (enum lt_kind), then: nothing for nil; one byte for a boolean; a number for a long;
 *            8 bytes, least significant first, and the text of its digits for a double; a count and that many values
 *            for a list; a count and that many pairs of text and value for a record; text for the rest
 *   text   = count, bytes
 *   number = count of the zigzag form
 *   count  = 7 bits to a byte, least significant first, with the high bit set on all but the last */
#ifndef LT_BASE_PACK_H
#define LT_BASE_PACK_H

#include "base/buffer.h"
#include "base/value.h"

/* An absent value packs to no bytes. The arena holds the blobs that they name. */
struct lt_text lt_pack(struct lt_arena *arena, const struct lt_value *value);

/* Adds a count alone. */
void lt_pack_count(struct lt_buffer *out, uint64_t count);

/* NULL when `bytes` is empty or damaged. The value shares nothing with `bytes`. */
const struct lt_value *lt_unpack(struct lt_arena *arena, struct lt_text bytes);

#endif
