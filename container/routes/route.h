/* What the files behind container/routes.h share: the rows of the table, their guards, and the small endpoints. */
#ifndef LT_CONTAINER_ROUTES_ROUTE_H
#define LT_CONTAINER_ROUTES_ROUTE_H

#include "container/routes.h"

enum lt_route_method {
    LT_GET = 1, /* and HEAD */
    LT_POST = 2,
    LT_PATCH = 4,
    LT_DELETE = 8,
};

struct lt_route {
    const char *path; /* one that ends with a slash stands for the paths below it */
    unsigned methods; /* 0 where the endpoint decides; another route of the same path may have others */
    struct lt_endpoint endpoint;
    const char *service; /* whose policy it has */
    const char *name;    /* under which `security.services` can give it one of its own */
    bool is_open;        /* it has no policy, and asks nobody to log in, unless it is given its own */
    bool keeps_slash;    /* its own path is not the one without the slash, as relative links depend on that */
    void (*guard)(const struct lt_server *server, struct lt_exchange *exchange); /* or NULL */
    const struct lt_route *for_commands; /* takes its requests that have `_Cmd` in their query; or NULL */

    /* Of a SOAP service. */
    struct lt_text wsdl;                                  /* empty for that of the app's tasks */
    struct lt_text (*write_wsdl)(struct lt_arena *arena); /* in place of that, or NULL */
    struct lt_endpoint describer;
    const struct lt_server *server;
};

struct lt_routes {
    struct lt_server *server;
    struct lt_route **all;
    size_t count;
    struct lt_sender *senders[3]; /* of calls, of events, and NULL */
};

/* dispatch.c. A list of the names of those methods. */
const struct lt_value *lt_route_method_names(struct lt_arena *arena, unsigned wanted);

/* services.c. As lt_route(), for the app's services/; NULL where the request is for none of them. */
const struct lt_endpoint *lt_route_to_service(struct lt_server *server, struct lt_exchange *exchange);

/* origins.c. A guard refuses what another origin's page sends, or what comes under a foreign name, by setting the
 * error of an exchange that has its policy. The first is for every view of the management service, and the others act
 * where only loopback protects a route. Any site may post a form to a route with the last, but cannot read the answer.
 */
void lt_guard_management(const struct lt_server *server, struct lt_exchange *exchange);
void lt_guard_loopback(const struct lt_server *server, struct lt_exchange *exchange);
void lt_guard_loopback_but_forms(const struct lt_server *server, struct lt_exchange *exchange);

/* descriptions.c. Their `self` is the route, the routes and the server. */
enum lt_move lt_serve_wsdl(void *self, struct lt_exchange *exchange);
enum lt_move lt_serve_index(void *self, struct lt_exchange *exchange);
enum lt_move lt_serve_openapi(void *server, struct lt_exchange *exchange);

/* health.c and metrics.c */
enum lt_move lt_serve_health(void *server, struct lt_exchange *exchange);
enum lt_move lt_serve_sources(void *server, struct lt_exchange *exchange);
enum lt_move lt_serve_metrics(void *server, struct lt_exchange *exchange);

#endif
