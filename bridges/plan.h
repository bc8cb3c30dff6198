/* What an app says of brokers: `network` in lather.yaml, and the files of bridges/. Plans live in the app's arena. */
#ifndef LT_BRIDGES_PLAN_H
#define LT_BRIDGES_PLAN_H

#include "io/tls_client.h"
#include "workflow/app.h"

enum {
    LT_MOST_SITES = 64, /* beside this one */
    LT_MOST_WANTED_PATTERNS = 256,
    LT_MOST_BRIDGE_ROUTES = 64, /* of all bridges */
};

struct lt_network_plan {
    const char *name;
    const char *site;                /* NULL for one that follows from the store */
    const struct lt_value *sites;    /* a list of the only ones that it links with, or NULL for all */
    const struct lt_value *interest; /* a list of patterns that are wanted with no subscriber, or NULL */
    int64_t linger;
    int64_t report;
    int64_t backlog;
    int64_t replicas;
    const char *user; /* each of these may be NULL */
    const char *password;
    const char *token;
    bool has_tls;
    struct lt_tls_client tls;
};

struct lt_bridge_plan {
    const char *name;
    const char *host;
    const char *port;
    const char *virtual_host; /* each of these may be NULL */
    const char *user;
    const char *password;
    bool has_tls;
    struct lt_tls_client tls;
};

/* One way between one address of a broker, and a topic or a task. */
struct lt_route_plan {
    const struct lt_bridge_plan *bridge;
    bool sends;
    const char *address;
    const char *topic;              /* of one that receives, or NULL for a task */
    const struct lt_task *task;     /* or NULL */
    const char *reply_address;      /* where the task's outcomes go, or NULL */
    const struct lt_value *filters; /* of one that sends */
    bool sends_for_other_sites;
};

struct lt_broker_plans {
    struct lt_network_plan network;
    struct lt_route_plan *routes;
    size_t route_count;
};

/* Whether it can name a network or a site, and so stand in a subject of NATS. */
bool lt_is_site_name(const char *name);

/* Reads `network` (network_plan.c). Takes NULL. */
struct lt_network_plan lt_network_plan_read(struct lt_reader *reader, const struct lt_node *node);

/* Reads bridges/, after the tasks (bridge_plan.c). */
void lt_bridge_plans_read(struct lt_reader *reader, const struct lt_app *app, struct lt_broker_plans *plans);

#endif
