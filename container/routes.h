/* Which endpoint answers which request. The routes live in their server's arena. */
#ifndef LT_CONTAINER_ROUTES_H
#define LT_CONTAINER_ROUTES_H

#include "container/server.h"

/* What `security.services` may name. */
#define LT_SERVICE_NAMES                                                                     \
    "tasks jobs space context events streams workers management sources metrics sinks acks " \
    "tasks-json jobs-json workers-json management-json events-stream publish ask subscriptions"

/* What a service of the app may not have as its name, or as the first level of its path. */
#define LT_MOCK_RESERVED_NAMES "health openapi.json"
#define LT_RESERVED_NAMES LT_SERVICE_NAMES " " LT_MOCK_RESERVED_NAMES " console frames wsman"

struct lt_routes *lt_routes_new(struct lt_server *server);

/* These two fit lt_listener_setup. */
const struct lt_endpoint *lt_route(void *routes, struct lt_exchange *exchange);
bool lt_route_keeps_slash(const void *routes, struct lt_text path);

/* Gives the exchange the policy of the route `name`, or else that of its service, and the app's rules. `service` is
 * NULL for a route that is open unless it has a policy of its own (access.c). */
void lt_route_guard(const struct lt_server *server, struct lt_exchange *exchange, const char *name,
                    const char *service);

/* The policy that it would give, in that version of the app; or NULL. */
const struct lt_policy *lt_app_policy(const struct lt_app *app, const char *name, const char *service);

/* The policy that a service has now, or NULL. It lasts until the loop's next turn. */
const struct lt_policy *lt_route_policy(const void *server, struct lt_exchange *exchange, const char *service);

/* That of one of the server's own SOAP routes; empty for /tasks. Sets the service whose policy the route has. */
struct lt_text lt_routes_wsdl(const struct lt_routes *routes, const char *path, struct lt_arena *arena,
                              const char **service);

/* A list of the paths of the SOAP services: the server's own, and the app's. */
const struct lt_value *lt_routes_soap_paths(const struct lt_routes *routes, const struct lt_app *app,
                                            struct lt_arena *arena);

#endif
