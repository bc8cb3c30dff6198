/* `proxy`: a relay whose service is at a URL. Settings live in the app's arena. */
#ifndef LT_SERVICES_PROXY_PROXY_H
#define LT_SERVICES_PROXY_PROXY_H

#include "client/outbox.h"
#include "client/reliable/settings.h"
#include "client/soap/post.h"
#include "services/relay/relay.h"

struct lt_proxy_route {
    const struct lt_formula *condition; /* NULL for the last, which takes all that is left */
    bool reads_fields;                  /* of the request */
    const char *address;
    struct lt_url url;
};

struct lt_proxy_settings {
    struct lt_proxy_route *routes;
    size_t route_count;
    struct lt_relay_terms terms;
    struct lt_access access;
    struct lt_tokens *tokens; /* for OAuth2, on the host's loop; or NULL */
    struct lt_reliability reliability;
    bool has_replies;   /* the contract has an operation that is not one-way */
    int64_t queue_time; /* for which a one-way request is kept; 0 where none is queued */
};

/* One request. Its onward exchange is that of `post`. */
struct lt_proxy_visit {
    struct lt_relay relay;
    const struct lt_proxy_settings *settings;
    const struct lt_proxy_route *route;
    struct lt_post *post;
    struct lt_proxy_errand *errand; /* of one that leaves from the host's loop */
    const char *key;                /* of a reliable call that a repeat of the request is to join; or NULL */

    /* What it has of limits.buffered, until its exchange ends. */
    int64_t request_size; /* which its listener counts */
    int64_t reply_size;
};

extern const struct lt_backend_kind lt_proxy_backend;

void *lt_proxy_settings_read(struct lt_reader *reader, const struct lt_node *parent, const struct lt_service *service,
                             const struct lt_contract_operation *operation);

/* The names that a route's condition can read. `operation` is NULL for all of the contract's. */
const struct lt_type *lt_route_fields(struct lt_arena *arena, const struct lt_contract *contract,
                                      const struct lt_contract_operation *operation);

/* Sets the route's condition, unless `node` is NULL. */
void lt_route_condition_read(struct lt_reader *reader, const struct lt_node *node, const struct lt_type *fields,
                             struct lt_proxy_route *route);

/* A carrier's `steer`: it sets the visit's route. */
bool lt_proxy_steer(struct lt_relay *relay);

/* The request to a route, but for its client. */
struct lt_request lt_proxy_request(const struct lt_proxy_settings *settings, const struct lt_proxy_route *route);

/* Sends the visit's request, from the loop of its `post`. The owner of that is the relay. */
void lt_proxy_post(struct lt_proxy_visit *visit, void (*done)(struct lt_post *post));

/* For logins whose tokens, and for sequences whose state, the host's loop keeps (errand.c). */
extern const struct lt_carrier lt_token_carrier;
extern const struct lt_carrier lt_reliable_carrier;

/* Into the outbox (queue.c). */
extern const struct lt_carrier lt_queue_carrier;

/* Gives an attempt of the outbox what the app now says of the proxy that queued its message. On the host's loop. */
bool lt_proxy_equip(const struct lt_app *app, const struct lt_outgoing *message, struct lt_exchange *exchange,
                    struct lt_request *request);

#endif
