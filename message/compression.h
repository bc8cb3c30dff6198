/* The content codings of HTTP: gzip, deflate and zstd. Any thread may use them. */
#ifndef LT_MESSAGE_COMPRESSION_H
#define LT_MESSAGE_COMPRESSION_H

#include "base/buffer.h"
#include "base/error.h"

struct lt_compression {
    const char *name;
    bool (*expand)(struct lt_buffer *plain, struct lt_text packed, size_t most); /* it stops soon after `most` */
    void (*shrink)(struct lt_buffer *packed, struct lt_text plain);
};

/* The one that an Accept-Encoding field likes best, or NULL. */
const struct lt_compression *lt_compression_choose(const char *accepted);

/* NULL for an unknown one. */
const struct lt_compression *lt_compression_named(const char *name);

/* Undoes the Content-Encoding `name` into `plain`, which may get `limit` bytes at most. */
bool lt_decompress(struct lt_buffer *plain, struct lt_text packed, const char *name, int64_t limit,
                   struct lt_error *error);

#endif
