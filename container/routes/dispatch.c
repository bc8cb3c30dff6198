/* Finds the route of a request, or says why there is none. */
#include "container/routes/route.h"
#include "services/service.h"

static const struct {
    const char *name;
    enum lt_route_method method;
} methods[] = {{"GET", LT_GET}, {"HEAD", LT_GET}, {"POST", LT_POST}, {"PATCH", LT_PATCH}, {"DELETE", LT_DELETE}};

const struct lt_value *lt_route_method_names(struct lt_arena *arena, unsigned wanted)
{
    struct lt_value *names = lt_list_new(arena);
    for (size_t i = 0; i < LT_COUNT(methods); i++)
        if (wanted & methods[i].method)
            lt_list_add(arena, names, lt_value_string(arena, methods[i].name));
    return names;
}

bool lt_route_keeps_slash(const void *routes, struct lt_text path)
{
    const struct lt_routes *own = routes;
    for (size_t i = 0; i < own->count; i++)
        if (own->all[i]->keeps_slash && lt_text_is(path, own->all[i]->path))
            return true;
    return false;
}

static const struct lt_route *find_route(const struct lt_routes *routes, const char *path)
{
    for (size_t i = 0; i < routes->count; i++)
        if (lt_same(routes->all[i]->path, path))
            return routes->all[i];
    for (size_t i = 0; i < routes->count; i++) {
        struct lt_text own = lt_text_of(routes->all[i]->path);
        if (own.size > 1 && lt_text_ends_with(own, "/") && lt_text_starts_with(lt_text_of(path), own.data))
            return routes->all[i];
    }
    return NULL;
}

/* The route of the same path that takes the method, or else `route`. */
static const struct lt_route *sibling_for(const struct lt_routes *routes, const struct lt_route *route, unsigned method)
{
    for (size_t i = 0; !(route->methods & method) && i < routes->count; i++)
        if (routes->all[i]->methods & method && lt_same(routes->all[i]->path, route->path))
            return routes->all[i];
    return route;
}

static unsigned method_named(const char *name)
{
    for (size_t i = 0; i < LT_COUNT(methods); i++)
        if (lt_same(methods[i].name, name))
            return methods[i].method;
    return 0;
}

static bool query_has(const char *query, const char *name)
{
    for (struct lt_text rest = lt_text_of(query ? query : ""); rest.size;) {
        struct lt_text pair = lt_text_split(&rest, '&');
        if (lt_text_is_any_case(lt_text_split(&pair, '='), name))
            return true;
    }
    return false;
}

static void refuse_method(const struct lt_routes *routes, const struct lt_route *route, struct lt_exchange *exchange)
{
    struct lt_buffer names = {0};
    for (size_t i = 0; i < LT_COUNT(methods); i++)
        if (sibling_for(routes, route, methods[i].method)->methods & methods[i].method)
            lt_buffer_format(&names, "%s%s", names.size ? ", " : "", methods[i].name);
    const char *allowed = lt_buffer_finish(&names, exchange->arena).data;
    lt_wire_add(exchange->arena, &exchange->out.wire, "Allow", allowed);
    if (route->endpoint.is_soap)
        lt_error_set(&exchange->error, LT_METHOD_NOT_ALLOWED, "%s takes SOAP by POST; its contract is at %s?wsdl",
                     route->path, route->path);
    else
        lt_error_set(&exchange->error, LT_METHOD_NOT_ALLOWED, "%s takes %s", route->path, allowed);
}

static const struct lt_endpoint *refuse_path(const struct lt_routes *routes, struct lt_exchange *exchange)
{
    static const struct lt_endpoint nowhere = {0};
    struct lt_nearest nearest = {.wanted = exchange->in.wire.path};
    for (size_t i = 0; i < routes->count; i++)
        lt_nearest_offer(&nearest, routes->all[i]->path);
    const struct lt_app *app = lt_jobs_app(routes->server->jobs, exchange->loop);
    for (size_t i = 0; i < app->service_count; i++)
        lt_nearest_offer(&nearest, app->services[i]->paths[0]);
    lt_error_set(&exchange->error, LT_NOT_FOUND, "nothing is served at %s%s",
                 lt_quote(exchange->arena, lt_text_of(nearest.wanted)), lt_nearest_hint(exchange->arena, &nearest));
    return &nowhere;
}

const struct lt_endpoint *lt_route(void *routes, struct lt_exchange *exchange)
{
    const struct lt_routes *own = routes;
    const struct lt_wire *wire = &exchange->in.wire;
    const struct lt_endpoint *of_service = lt_route_to_service(own->server, exchange);
    if (of_service)
        return of_service;
    const struct lt_route *route = find_route(own, wire->path);
    if (!route)
        return refuse_path(own, exchange);
    unsigned method = method_named(wire->method);
    if (method == LT_GET && query_has(wire->query, "wsdl") && sibling_for(own, route, LT_POST)->endpoint.is_soap)
        return &sibling_for(own, route, LT_POST)->describer;
    route = sibling_for(own, route, method);
    if (route->for_commands && query_has(wire->query, "_Cmd"))
        route = route->for_commands;
    exchange->service = route->service;
    lt_route_guard(own->server, exchange, route->name, route->is_open ? NULL : route->service);
    if (route->guard)
        route->guard(own->server, exchange);
    if (!exchange->error.kind && route->methods && !(route->methods & method))
        refuse_method(own, route, exchange);
    return &route->endpoint;
}
