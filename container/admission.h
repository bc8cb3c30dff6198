/* What holds for a request whichever protocol brings it. */
#ifndef LT_CONTAINER_ADMISSION_H
#define LT_CONTAINER_ADMISSION_H

#include "container/listeners.h"

enum {
    LT_MOST_HEAD_FIELDS = 256,
    /* What a request holds beside its own bytes, against limits.buffered, where many can be in flight. */
    LT_REQUEST_WEIGHT = 2048,
};

/* That of one connection or circuit. */
struct lt_admission {
    const struct lt_listener_setup *setup;
    int64_t held; /* bytes of its requests */
};

/* Counts more bytes of a request, which has `held` so far, or gives all of them back. Past limits.buffered it sets the
 * exchange's error and status. */
bool lt_admission_hold(struct lt_admission *admission, struct lt_exchange *exchange, int64_t *held, size_t size);
void lt_admission_let_go(struct lt_admission *admission, int64_t *held);

/* Likewise for a body of that size, and limits.envelope. */
bool lt_admission_check_size(const struct lt_admission *admission, struct lt_exchange *exchange, uint64_t size);

/* Adds to the request's body, if both allow it. */
bool lt_admission_add_body(struct lt_admission *admission, struct lt_exchange *exchange, int64_t *held,
                           struct lt_text bytes);

/* Sets the query, and the path without a last slash that means nothing. It keeps parts of `target`. */
void lt_target_read(const struct lt_listener_setup *setup, struct lt_arena *arena, struct lt_wire *wire,
                    const char *target);

#endif
