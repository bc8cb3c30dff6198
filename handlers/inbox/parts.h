/* What the inbox's files share. */
#ifndef LT_HANDLERS_INBOX_PARTS_H
#define LT_HANDLERS_INBOX_PARTS_H

#include <semaphore.h>
#include <stdatomic.h>

#include "base/link.h"
#include "handlers/inbox.h"
#include "store/inbox.h"

/* One loop's share of the deliveries. Other threads touch only `is_called`, and post `call`. */
struct lt_inbox_runner {
    struct lt_inbox *inbox;
    struct lt_loop *loop;
    atomic_bool is_called;
    struct lt_letter call;
    struct lt_timer alarm;

    struct lt_link deliveries;
    size_t busy_count; /* of those, the ones that are not in a long wait */
    size_t busy_bytes;
    bool is_running;
    bool is_wanted; /* the store may have free requests */
    bool is_claiming;
    sem_t *closer; /* waits until nothing is under way; or NULL */
};

struct lt_inbox {
    struct lt_arena *arena;
    struct lt_inbox_setup setup;
    const struct lt_endpoint *(*route)(void *router, struct lt_exchange *exchange);
    void *router;
    struct lt_inbox_runner *runners;
    atomic_size_t turn;
    atomic_bool is_closed; /* its loops may be gone */
};

/* runner.c */

/* Goes on after a delivery has ended, or has begun a long wait. */
void lt_inbox_go_on(struct lt_inbox_runner *runner);

/* delivery.c */

void lt_inbox_deliver(struct lt_inbox_runner *runner, const struct lt_claimed_request *request, int64_t token);
void lt_inbox_interrupt(struct lt_inbox_runner *runner);

/* content.c */

struct lt_text lt_kept_content(struct lt_arena *arena, const struct lt_exchange *exchange);

/* Gives a new exchange the request and its caller. False where `content` is damaged. */
bool lt_kept_restore(struct lt_exchange *exchange, struct lt_text content);

#endif
