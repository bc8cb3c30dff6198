/* Operations that wait for a disk, hash a password or read a contract, and so are served on the pool. */
#ifndef LT_CONSOLE_ASIDE_H
#define LT_CONSOLE_ASIDE_H

#include "console/management.h"

/* It lives in its exchange's arena. While `serve` runs, the exchange is that thread's. */
struct lt_aside {
    struct lt_stub_call *call;
    const struct lt_management *management;
    const struct lt_app *app; /* held */
    struct lt_arena *scratch; /* freed as `serve` returns */
    struct lt_error *error;   /* the exchange's */
    const void *wish;         /* what the operation has copied of its request */

    enum lt_move (*serve)(const struct lt_aside *aside);
    enum lt_move move;
    struct lt_work work;
};

/* Copies `size` bytes of `wish`, and returns LT_SUSPEND. `serve` returns what lt_stub_reply() does, or LT_FAULT. */
enum lt_move lt_serve_aside(struct lt_stub_call *call, enum lt_move (*serve)(const struct lt_aside *aside),
                            const void *wish, size_t size);

#endif
