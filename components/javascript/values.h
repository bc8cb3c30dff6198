/* Values into and out of Duktape. These functions can throw, so they run inside a protected call, and keep all their
 * memory in the arena. */
#ifndef LT_COMPONENTS_JAVASCRIPT_VALUES_H
#define LT_COMPONENTS_JAVASCRIPT_VALUES_H

#include <duktape.h>

#include "base/limits.h"
#include "base/type.h"

struct lt_javascript_reading {
    duk_context *context;
    struct lt_arena *arena;
    struct lt_error *error;
    const struct lt_limits *limits;
    const char *subject; /* the whole value, as a message calls it */
    int64_t size;
    int64_t nodes;
    int64_t depth;
};

void lt_javascript_push(duk_context *context, struct lt_arena *arena, const struct lt_value *value);

/* Reads the top of the stack, and leaves it there. `*value` is NULL for undefined. `wanted` may be NULL. */
bool lt_javascript_read(struct lt_javascript_reading *reading, const struct lt_type *wanted, const struct lt_path *path,
                        const struct lt_value **value);

/* The UTF-8 of the string at `index`. False when it holds half of a surrogate pair. */
bool lt_javascript_text(duk_context *context, duk_idx_t index, struct lt_arena *arena, struct lt_text *text);

#endif
