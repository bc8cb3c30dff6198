/* What the bindings of events share: the server around them, and the ways in which an exchange waits for the core. */
#ifndef LT_EVENTING_SERVICE_H
#define LT_EVENTING_SERVICE_H

#include "eventing/events.h"
#include "message/exchange.h"

/* The paths below these name a topic's pattern, and a subscription's id. */
#define LT_EVENTS_PATH "/events"
#define LT_SUBSCRIPTIONS_PATH "/subscriptions"

struct lt_event_service {
    struct lt_events *events;
    struct lt_store *store;
    const struct lt_environment *environment;
    const struct lt_callbacks *callbacks;

    const void *server;
    /* The URL by which the caller reaches the server's root, and the caller's host, also behind a proxy. */
    const char *(*root)(const void *server, struct lt_exchange *exchange);
    const char *(*caller)(const void *server, struct lt_exchange *exchange);
    /* The app's, until the exchange returns to its loop. */
    const struct lt_channels *(*channels)(const void *server, struct lt_exchange *exchange);
    struct lt_outbox *outbox;
};

/* What follows `path` and a slash in the request's path, or NULL. */
const char *lt_path_below(const struct lt_exchange *exchange, const char *path);

/* Sends a copy of the errand, which needs only its kind and what that kind reads, and returns LT_SUSPEND. `conclude`
 * then gives the answer, also where the errand failed: the exchange has that error. A pull ends with its caller. */
enum lt_move lt_errand_serve(const struct lt_event_service *service, struct lt_exchange *exchange,
                             const struct lt_errand *errand, void *state,
                             enum lt_move (*conclude)(void *state, const struct lt_errand *errand));

/* Checks the addresses that the caller gave, of which any may be NULL, and returns LT_SUSPEND. `conclude` then gives
 * the answer; `refused` is NULL, or the address that the exchange's error is about. The array outlives the call. */
enum lt_move lt_addresses_serve(const struct lt_event_service *service, struct lt_exchange *exchange,
                                const char *const *addresses, size_t count, void *state,
                                enum lt_move (*conclude)(void *state, const char *refused));

/* Reads `from`, a subscriber's word for where to start: `now`, `start`, the first offset wanted, or a dateTime. */
bool lt_start_parse(const char *text, struct lt_start *start, struct lt_error *error);

/* Refuses a start that the log has yet to reach. */
bool lt_start_check(const struct lt_event_service *service, struct lt_start start, struct lt_error *error);

/* Until when a subscription that is made or renewed now may last; 0 for ever. */
int64_t lt_latest_expiry(const struct lt_event_service *service, int64_t now);
/* A record whose members name the channels that the filters' patterns can reach. */
const struct lt_value *lt_channels_reached(const struct lt_event_service *service, struct lt_exchange *exchange,
                                           const struct lt_value *filters);

#endif
