/* A porter is a thread that carries messages between a broker and the store. Unlike a loop it may block, as brokers'
 * libraries do. What it asks of the server is answered on a loop, which then rings its bell. */
#ifndef LT_BRIDGES_PORTER_H
#define LT_BRIDGES_PORTER_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "eventing/events.h"
#include "workflow/app.h"

/* What porters know of the server. All of it outlives them. */
struct lt_quay {
    struct lt_store *store;
    struct lt_events *events;
    struct lt_jobs *jobs;
    struct lt_loop *loop; /* one of those that run jobs */
    const struct lt_app *app;
    int64_t token; /* random, and the same for as long as the store lasts */
};

/* It starts zeroed. */
struct lt_porter {
    const struct lt_quay *quay; /* NULL unless it has been started */
    void (*work)(struct lt_porter *porter);
    pthread_t thread;
    int bell;
    atomic_bool is_dismissed;
};

bool lt_porter_start(struct lt_porter *porter, const struct lt_quay *quay, void (*work)(struct lt_porter *porter),
                     struct lt_error *error);

/* These three do nothing to one that has not been started. The last waits for its work to return, and zeroes it. */
void lt_porter_ring(struct lt_porter *porter);
void lt_porter_dismiss(struct lt_porter *porter);
void lt_porter_end(struct lt_porter *porter);

/* Waits for the bell, for so many milliseconds or with -1 for ever. With a `socket` that is not -1, also for poll()'s
 * `events` on that, and returns those that came. */
int lt_porter_wait(struct lt_porter *porter, int64_t timeout, int socket, short events);

/* Lets that time pass. False, and sooner, once it is dismissed. */
bool lt_porter_rest(struct lt_porter *porter, int64_t time);

/* The rest is called from a thread that is no loop's. */

/* Submits the unit and waits, for its hooks too. */
bool lt_quay_commit(const struct lt_quay *quay, struct lt_unit *unit, struct lt_error *error);

/* Reads a mark, which it first sets to `first` if it is not set. `first` may be 0. */
bool lt_quay_mark(const struct lt_quay *quay, const char *name, int64_t first, int64_t *value, struct lt_error *error);

/* The id of a subscription of the server's own: `NAME@TOKEN`, as whoever knows an id can manage it. */
const char *lt_quay_subscription(const struct lt_quay *quay, struct lt_arena *arena, const char *name);

/* Adds to `unit` the end of each of the courier's subscriptions whose name is no member of the record `kept`. */
bool lt_quay_drop_others(const struct lt_quay *quay, struct lt_unit *unit, const char *courier,
                         const struct lt_value *kept, struct lt_error *error);

/* A porter's request for a subscription's next events. It starts zeroed but for the first two members. */
struct lt_haul {
    struct lt_porter *porter;
    const char *id;
    int64_t received; /* the offset of the last event that the broker has */
    struct lt_errand pull;
    atomic_bool is_awaited;
};

/* Frees the last events, and asks for more. When they have come, it is awaited no more, and the bell rings. */
void lt_haul_begin(struct lt_haul *haul, size_t most, size_t most_bytes);

/* Abandons a request that is under way, and frees the events. */
void lt_haul_end(struct lt_haul *haul);

#endif
