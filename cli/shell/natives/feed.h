/* A feed is bytes that arrive over time: from a file, a TCP peer or an HTTP reply. It reads only when a script wants
 * more than it has, so a slow script slows the source. */
#ifndef LT_CLI_SHELL_NATIVES_FEED_H
#define LT_CLI_SHELL_NATIVES_FEED_H

#include "cli/shell/native.h"

/* The first member of its source's own structure. */
struct lt_feed {
    /* Adds to `bytes`, or sets `has_ended`, or waits a while and at most until `deadline`. */
    bool (*fill)(struct lt_feed *feed, struct lt_native_call *call, int64_t deadline);
    const char *name; /* for messages */
    int descriptor;
    struct lt_buffer bytes;
    size_t start;   /* of what has not been taken */
    size_t scanned; /* up to here that has no line's end */
    bool has_ended;
};

/* A handle, as lt_handle_new() makes them. Its `fill` reads the descriptor, which it does not own. */
struct lt_feed *lt_feed_new(struct lt_native_call *call, size_t size, struct lt_arena **arena);
struct lt_feed *lt_feed_find(struct lt_native_call *call);

/* That `fill`. */
bool lt_feed_read(struct lt_feed *feed, struct lt_native_call *call, int64_t deadline);

#endif
