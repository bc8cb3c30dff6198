/* The one growable buffer. It starts zeroed and owns heap memory until lt_buffer_finish() or lt_buffer_free(). */
#ifndef LT_BASE_BUFFER_H
#define LT_BASE_BUFFER_H

#include "base/text.h"

struct lt_buffer {
    char *data;
    size_t size;
    size_t capacity;
};

/* Makes room for `size` more bytes and a NUL, and returns where they go. The caller adds to `size` what it wrote. */
char *lt_buffer_reserve(struct lt_buffer *buffer, size_t size) __attribute__((returns_nonnull));

static inline void lt_buffer_add(struct lt_buffer *buffer, const void *data, size_t size)
{
    if (!size)
        return;
    bool has_room = buffer->data && buffer->size + size < buffer->capacity;
    memcpy(has_room ? buffer->data + buffer->size : lt_buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

static inline void lt_buffer_add_byte(struct lt_buffer *buffer, char byte)
{
    lt_buffer_add(buffer, &byte, 1);
}

static inline void lt_buffer_add_text(struct lt_buffer *buffer, struct lt_text text)
{
    lt_buffer_add(buffer, text.data, text.size);
}

static inline void lt_buffer_add_string(struct lt_buffer *buffer, const char *string)
{
    lt_buffer_add(buffer, string, strlen(string));
}

/* Valid until the buffer next changes. */
static inline struct lt_text lt_buffer_text(const struct lt_buffer *buffer)
{
    return (struct lt_text){buffer->data ? buffer->data : "", buffer->size};
}

void lt_buffer_add_integer(struct lt_buffer *buffer, int64_t number);
void lt_buffer_format(struct lt_buffer *buffer, const char *format, ...) LT_PRINTF(2, 3);

/* Adds about `most` bytes of `text` with control characters and stray bytes spelt out, and returns how many it read. */
size_t lt_buffer_add_printable(struct lt_buffer *buffer, struct lt_text text, size_t most);

/* The content as a C string, valid until the buffer next changes. */
const char *lt_buffer_string(struct lt_buffer *buffer);

/* Removes the first `size` bytes. */
void lt_buffer_drop(struct lt_buffer *buffer, size_t size);

/* Hands the content, ended with a NUL, to `arena`, and leaves the buffer as new. */
struct lt_text lt_buffer_finish(struct lt_buffer *buffer, struct lt_arena *arena);

/* Leaves the buffer as new. */
void lt_buffer_free(struct lt_buffer *buffer);

#endif
