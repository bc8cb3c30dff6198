/* lather as a sink: it keeps a subscription with each device of sources/, or polls it, and publishes what comes.
 *
 * The devices live on one loop. Each does one thing at a time, a call or a commit, and then asks what is next. What a
 * restart needs of a device is in the store, and changes in the same commit as the events that go with it. */
#ifndef LT_EVENTING_SOURCES_SOURCES_H
#define LT_EVENTING_SOURCES_SOURCES_H

#include "eventing/events.h"
#include "eventing/sources/plan.h"
#include "io/pool.h"
#include "message/exchange.h"

/* The paths below it are the devices' secrets. */
#define LT_SINKS_PATH "/sinks/"

/* SOURCE/DEVICE below it has an event when that device's state changes. */
#define LT_SOURCE_TOPICS LT_OWN_TOPICS "sources/"

struct lt_sources;

/* All of it outlives the sources. */
struct lt_sources_setup {
    struct lt_store *store;
    struct lt_events *events;
    const struct lt_environment *environment;
    const struct lt_chain *chain;
    struct lt_loop *loop;
    struct lt_pool *parsers;
    const char *root;             /* the server's URL, or NULL where it has no one address */
    const struct lt_proxy *proxy; /* or NULL */
};

/* These four are called from a thread that is no loop's. */

/* Until they are configured, they pass what they are asked on to the steward. */
struct lt_sources *lt_sources_new(const struct lt_sources_setup *setup);

/* On the steward, once: loads what the store has of devices, and calls nobody yet. */
bool lt_sources_load(struct lt_sources *sources, struct lt_error *error);

/* Makes these the devices, and copies them. One whose plan is as it was goes on undisturbed. */
void lt_sources_configure(struct lt_sources *sources, const struct lt_device_plans *plans);

/* When no push is under way. The subscriptions stay with the devices, for the next start. Takes NULL. */
void lt_sources_free(struct lt_sources *sources);

/* The rest is called on any loop. */

/* For LT_SINKS_PATH. */
struct lt_endpoint lt_sources_sink(struct lt_sources *sources);

/* It takes other nodes' petitions, for the sources that `*sources` will hold. */
struct lt_courier lt_sources_courier(struct lt_sources **sources);

/* Answers with the steward's lt_sources_health(). */
enum lt_move lt_sources_serve_health(struct lt_sources *sources, struct lt_exchange *exchange);

/* A record for each device, in the order of the app's files. */
const struct lt_value *lt_sources_health(struct lt_sources *sources, struct lt_arena *arena);

#endif
