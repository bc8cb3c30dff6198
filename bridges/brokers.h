/* The server's dealings with brokers: the network of sites over NATS (nats/), and bridges to queues over AMQP (amqp/).
 * Until an app or --broker asks for one, no library is loaded and no thread runs. All lasting state is in the store. */
#ifndef LT_BRIDGES_BROKERS_H
#define LT_BRIDGES_BROKERS_H

#include "bridges/plan.h"
#include "bridges/porter.h"

/* The names of the couriers, which deliver nothing: porters pull. */
#define LT_LINK_COURIER "link"
#define LT_BRIDGE_COURIER "bridge"
#define LT_SITE_ORIGIN "site:" /* and its name */

struct lt_brokers;

/* These are called from a thread that is no loop's. */

/* Whether `urls` is fit for --broker, and this build can use it. */
bool lt_broker_urls_check(const char *urls, struct lt_error *error);

/* `quay` needs no app and no token. `urls` are those of NATS, with commas between them, or NULL. */
struct lt_brokers *lt_brokers_new(const struct lt_quay *quay, const char *urls);

/* Ends what earlier plans began, and holds the app that has these. After a failure, a part of them may be at work. */
bool lt_brokers_configure(struct lt_brokers *brokers, struct lt_app *app, const struct lt_broker_plans *plans,
                          struct lt_error *error);

/* On a node that serves already: the first plans are taken as those of a reload. */
void lt_brokers_begin_late(struct lt_brokers *brokers);

/* While the jobs and the events still work. */
void lt_brokers_stop(struct lt_brokers *brokers);

/* Stops them too. Takes NULL. */
void lt_brokers_free(struct lt_brokers *brokers);

/* Any thread may call these. */

/* A list with a record for each other site: id, up, wants, sent, received, refused, throughput, bytesPerSecond, and
 * once it has answered avgLatency and jitter. */
const struct lt_value *lt_brokers_links(struct lt_brokers *brokers, struct lt_arena *arena);

/* A list with a record for each route: bridge, direction, address, up, messages, rejects, and throughput since an
 * earlier call. */
const struct lt_value *lt_brokers_routes(struct lt_brokers *brokers, struct lt_arena *arena);

/* For brokers.c: a kind of broker, which a build may lack. */
struct lt_broker_kind {
    /* NULL on failure. All that it is given outlives it. `is_first` unless the app has been reloaded. */
    void *(*start)(const struct lt_quay *quay, const struct lt_broker_plans *plans, const char *urls, bool is_first,
                   struct lt_error *error);
    void (*stop)(void *self);
    const struct lt_value *(*figures)(void *self, struct lt_arena *arena);
};

extern const struct lt_broker_kind lt_nats_broker;
extern const struct lt_broker_kind lt_amqp_broker;

/* The name of the subscription of a link, and of a route that sends. */
const char *lt_link_name(struct lt_arena *arena, const char *site);
const char *lt_route_name(struct lt_arena *arena, const struct lt_route_plan *route);

#endif
