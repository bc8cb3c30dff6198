/* What the operations on contexts share with those on streams, each of which is a context. */
#ifndef LT_CONSOLE_DATA_CONTEXTS_H
#define LT_CONSOLE_DATA_CONTEXTS_H

#include "console/listing.h"
#include "context/context.h"

/* It lives in its exchange's arena. Set the search's filter, the functions and `response`. */
struct lt_context_page {
    struct lt_context_search search;
    struct lt_stub_call *call;
    struct lt_error error; /* in an arena of its own, which is also for the response: `offer` runs on the pool */
    void *response;
    char **next; /* in that */
};

/* NULL where the request is wrong. */
struct lt_context_page *lt_context_page_new(struct lt_stub_call *call, const int *most, const char *after);

/* Searches, and replies. */
enum lt_move lt_context_page_serve(struct lt_context_page *page);

/* Reads the active context that an operator knows by `shown`, and goes on with it. It lasts until `then` returns.
 * `type` is NULL where any will do. */
enum lt_move lt_context_open(struct lt_stub_call *call, const char *shown, const char *type,
                             enum lt_move (*then)(struct lt_stub_call *call, const struct lt_stored_context *context));

#endif
