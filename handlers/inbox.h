/* Requests that were answered with 202 before their service had them: those whose reply goes to another address, and
 * those that came before their turn in a sequence.
 *
 * A request is kept as it was verified and decrypted, with its path, its fields and its caller. Once it is free, it is
 * delivered: a new exchange takes it through the chain, where nothing is verified again and its caller's rights are
 * checked as usual. It takes effect once, also across a crash, and then it leaves the inbox, in one commit with its
 * reply's entry into the outbox. A reply for the connection, which is gone, is dropped. A delivery that ends with
 * LT_UNAVAILABLE is made again later. Any loop may call these. */
#ifndef LT_HANDLERS_INBOX_H
#define LT_HANDLERS_INBOX_H

#include "base/clock.h"
#include "message/exchange.h"
#include "store/store.h"

struct lt_inbox;

/* All of it outlives the inbox. */
struct lt_inbox_setup {
    struct lt_store *store;
    struct lt_loop **loops; /* those that serve callers */
    size_t loop_count;
    const struct lt_limits *limits;
    const struct lt_clock *clock;
    const struct lt_chain *chain;
    const void *server;
    const char *(*host)(const void *server, struct lt_exchange *exchange); /* the caller's, also behind a proxy */
};

/* These four are called from a thread that is no loop's. */

struct lt_inbox *lt_inbox_new(const struct lt_inbox_setup *setup);

/* Begins to deliver. `route` gives a delivery its endpoint, as it does a listener's exchange. */
void lt_inbox_start(struct lt_inbox *inbox,
                    const struct lt_endpoint *(*route)(void *router, struct lt_exchange *exchange), void *router);

/* Begins no more deliveries, and interrupts those under way. Requests are still kept. */
void lt_inbox_stop(struct lt_inbox *inbox);

/* Waits for the deliveries under way, so it follows the stopping of their services. Its memory goes with `arena`. */
void lt_inbox_close(struct lt_inbox *inbox, struct lt_arena *arena);

/* Any thread may say that a request is free. */
void lt_inbox_wake(struct lt_inbox *inbox);

/* Adds the exchange's request to `unit`. One in a `queue` is held until it is released; with NULL it is free at once.
 * The operation that is returned is refused where the caller, or the inbox, has as much as the limits allow. */
struct lt_operation *lt_inbox_keep(struct lt_inbox *inbox, struct lt_unit *unit, const struct lt_exchange *exchange,
                                   const char *queue, int64_t number);

/* Gives such an operation twice the room, for a request without which those that are held could never leave. */
void lt_inbox_favour(struct lt_operation *keeping);

/* Adds to `unit` that this request is free, if it is there. It is never refused. */
void lt_inbox_release(struct lt_inbox *inbox, struct lt_unit *unit, const char *queue, int64_t number);

/* Sets the error, LT_UNAVAILABLE, for an operation of lt_inbox_keep() that was refused, and returns false. */
bool lt_inbox_refuse(const struct lt_inbox *inbox, const struct lt_operation *refused, struct lt_error *error);

/* Adds to `unit` that a delivery's request leaves the inbox. Otherwise that is committed when its exchange ends. */
void lt_inbox_finish(struct lt_unit *unit, struct lt_kept_request *kept);

#endif
