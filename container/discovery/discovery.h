/* How a server lets itself be found: by entries in the registry, and by WS-Discovery. All of this is called from a
 * thread that is no loop's. The plan and the app outlive what is started, and each stop takes NULL. */
#ifndef LT_CONTAINER_DISCOVERY_DISCOVERY_H
#define LT_CONTAINER_DISCOVERY_DISCOVERY_H

#include "container/discovery/plan.h"

struct lt_server;

struct lt_discovery {
    struct lt_app *app; /* held; NULL while nothing is started */
    struct lt_listing *listing;
    struct lt_responder *responder;
};

/* Ends what an earlier plan began. After a failure, a part of this one may be at work. */
bool lt_discovery_configure(struct lt_server *server, struct lt_app *app, const struct lt_discovery_plan *plan,
                            struct lt_error *error);
void lt_discovery_stop(struct lt_server *server);

/* listing.c and responder.c. A start returns NULL on failure. */

struct lt_listing *lt_listing_start(const struct lt_server *server, const struct lt_app *app, int64_t lease,
                                    struct lt_error *error);
void lt_listing_stop(struct lt_listing *listing);

struct lt_responder *lt_responder_start(const struct lt_server *server, const struct lt_discovery_plan *plan,
                                        struct lt_error *error);
void lt_responder_stop(struct lt_responder *responder);

#endif
