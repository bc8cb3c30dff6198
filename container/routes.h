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

/* It fits lt_listener_setup. */
const struct lt_endpoint *lt_route(void *routes, struct lt_exchange *exchange);

/* The same for the app's services/; NULL where the request is for none of them (services.c). */
const struct lt_endpoint *lt_route_to_service(struct lt_server *server, struct lt_exchange *exchange);

/* Gives the exchange the policy of the route `name`, or else that of its service, and the app's rules. `service` is
 * NULL for a route that is open unless it has a policy of its own (access.c). */
void lt_route_guard(const struct lt_server *server, struct lt_exchange *exchange, const char *name,
                    const char *service);

/* The policy that it would give, in that version of the app; or NULL. */
const struct lt_policy *lt_app_policy(const struct lt_app *app, const char *name, const char *service);

/* The policy that a service has now, or NULL. It lasts until the loop's next turn. */
const struct lt_policy *lt_route_policy(const struct lt_server *server, struct lt_exchange *exchange,
                                        const char *service);

/* Refuses what another origin's page sends, or what comes under a foreign name, by setting the exchange's error. It is
 * for every view of the management service (origins.c). */
void lt_guard_management(const struct lt_server *server, struct lt_exchange *exchange);

/* The same for another route, once it has its policy, where only loopback protects it. Any site may post to one that
 * `takes_forms`, but cannot read the answer. */
void lt_guard_loopback(const struct lt_server *server, struct lt_exchange *exchange, bool takes_forms);

/* That of one of the server's own SOAP routes; empty for /tasks. Sets the service whose policy the route has. */
struct lt_text lt_routes_wsdl(const struct lt_routes *routes, const char *path, struct lt_arena *arena,
                              const char **service);

/* A list of the paths of the SOAP services: the server's own, and the app's. */
const struct lt_value *lt_routes_soap_paths(const struct lt_routes *routes, const struct lt_app *app,
                                            struct lt_arena *arena);

#endif
