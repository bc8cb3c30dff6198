#include "container/routes.h"

#include "client/reliable/acks_to.h"
#include "components/worker/binding.h"
#include "console/files.h"
#include "console/management.h"
#include "console/wsman/wsman.h"
#include "container/trial/trial.h"
#include "context/soap/binding.h"
#include "contract/policy_write.h"
#include "contract/wsdl_write.h"
#include "eventing/soap/binding.h"
#include "eventing/web/web.h"
#include "services/service.h"
#include "space/binding.h"
#include "stubs/values.h"
#include "workflow/service/tasks.h"

enum method {
    GET = 1, /* and HEAD */
    POST = 2,
    PATCH = 4,
    DELETE = 8,
};

static const struct {
    const char *name;
    enum method method;
} methods[] = {{"GET", GET}, {"HEAD", GET}, {"POST", POST}, {"PATCH", PATCH}, {"DELETE", DELETE}};

struct route {
    const char *path; /* one that ends with a slash stands for the paths below it */
    unsigned methods; /* 0 where the endpoint decides; another route of the same path may have others */
    struct lt_endpoint endpoint;
    const char *service; /* whose policy it has */
    const char *name;    /* under which `security.services` can give it one of its own */
    bool is_open;        /* it has no policy, and asks nobody to log in, unless it is given its own */

    /* Of a SOAP service. */
    struct lt_text wsdl;                                  /* empty for that of the app's tasks */
    struct lt_text (*write_wsdl)(struct lt_arena *arena); /* in place of that, or NULL */
    struct lt_endpoint describer;
    const struct lt_server *server;
};

struct lt_routes {
    struct lt_server *server;
    struct route **all;
    size_t count;
    const struct route *task_by_name;
    const struct lt_endpoint *management;
    struct lt_sender *senders[3]; /* of calls, of events, and NULL */
};

static struct lt_text wsdl_of(const struct route *route, struct lt_arena *arena)
{
    return route->write_wsdl ? route->write_wsdl(arena) : route->wsdl;
}

static enum lt_move serve_wsdl(void *self, struct lt_exchange *exchange)
{
    const struct route *route = self;
    struct lt_text wsdl = wsdl_of(route, exchange->arena);
    wsdl = wsdl.size ? wsdl : lt_jobs_app(route->server->jobs, exchange->loop)->wsdl;
    wsdl = lt_wsdl_with_policy(exchange->arena, wsdl, lt_route_policy(route->server, exchange, route->service),
                               lt_reliable_terms_of(&route->server->settings.reliable, route->service));
    lt_wsdl_readdress(&exchange->out.wire.body, wsdl, lt_requested_address(route->server, exchange));
    exchange->out.content_type = "text/xml; charset=utf-8";
    return LT_NEXT;
}

static const struct lt_value *describe_route(struct lt_arena *arena, const struct route *route)
{
    struct lt_value *names = lt_list_new(arena);
    for (size_t i = 0; i < LT_COUNT(methods); i++)
        if ((route->methods ? route->methods : GET | POST) & methods[i].method)
            lt_list_add(arena, names, lt_value_string(arena, methods[i].name));
    struct lt_value *value = lt_record_new(arena);
    lt_record_add(arena, value, "path", lt_value_string(arena, route->path));
    lt_record_add(arena, value, "methods", names);
    lt_record_add(arena, value, "soap", lt_value_boolean(route->endpoint.is_soap));
    return value;
}

const struct lt_value *lt_routes_soap_paths(const struct lt_routes *routes, const struct lt_app *app,
                                            struct lt_arena *arena)
{
    struct lt_value *paths = lt_list_new(arena);
    for (size_t i = 0; i < routes->count; i++)
        if (routes->all[i]->endpoint.is_soap && !lt_text_ends_with(lt_text_of(routes->all[i]->path), "/"))
            lt_list_add(arena, paths, lt_value_string(arena, routes->all[i]->path));
    for (size_t i = 0; i < app->service_count; i++)
        lt_list_add(arena, paths, lt_value_string(arena, app->services[i]->paths[0]));
    return paths;
}

static enum lt_move serve_index(void *self, struct lt_exchange *exchange)
{
    const struct lt_routes *routes = self;
    struct lt_arena *arena = exchange->arena;
    const char *root = lt_public_root(routes->server, exchange);
    const struct lt_app *app = lt_jobs_app(routes->server->jobs, exchange->loop);
    const struct lt_value *paths = lt_routes_soap_paths(routes, app, arena);
    struct lt_value *services = lt_list_new(arena);
    for (size_t i = 0; i < paths->list.count; i++)
        lt_list_add(arena, services,
                    lt_value_string(arena, lt_arena_format(arena, "%s%s?wsdl", root, paths->list.items[i]->text.data)));
    struct lt_value *all = lt_list_new(arena);
    for (size_t i = 0; i < routes->count; i++)
        lt_list_add(arena, all, describe_route(arena, routes->all[i]));
    struct lt_value *index = lt_record_new(arena);
    lt_record_add(arena, index, "app", lt_value_string(arena, app->name));
    lt_record_add(arena, index, "services", services);
    lt_record_add(arena, index, "routes", all);
    exchange->out.value = index;
    return LT_NEXT;
}

/* All the ways to the events are one service, so that none is a way round its policy. */
static const char *service_of(struct lt_arena *arena, const char *path)
{
    struct lt_text levels = lt_text_of(path + 1);
    const char *name = lt_text_copy(arena, lt_text_split(&levels, '/')).data;
    bool is_of_events = lt_same(name, &LT_PUBLISH_PATH[1]) || lt_same(name, &LT_ASK_PATH[1]) ||
                        lt_same(name, &LT_SUBSCRIPTIONS_PATH[1]);
    return is_of_events ? &LT_EVENTS_PATH[1] : name;
}

static struct route *add_route(struct lt_routes *routes, const char *path, unsigned allowed,
                               struct lt_endpoint endpoint)
{
    struct lt_arena *arena = routes->server->arena;
    struct route *route = *LT_PUSH(arena, routes->all, routes->count) = LT_NEW(arena, struct route);
    *route = (struct route){
        path, allowed, endpoint, service_of(arena, path), .describer = {serve_wsdl, route}, .server = routes->server};
    route->name = route->service;
    return route;
}

/* A way to a service that speaks no SOAP. */
static struct route *add_web_route(struct lt_routes *routes, const char *name, const char *path, unsigned allowed,
                                   struct lt_endpoint endpoint)
{
    struct route *route = add_route(routes, path, allowed, endpoint);
    route->name = name;
    return route;
}

static struct route *add_service(struct lt_routes *routes, const char *path, const struct lt_endpoint *endpoint,
                                 struct lt_text wsdl)
{
    struct route *route = add_route(routes, path, POST, *endpoint);
    route->wsdl = wsdl;
    return route;
}

static void add_wsman(struct lt_routes *routes)
{
    struct lt_server *server = routes->server;
    struct lt_wsman_setup setup = {routes->management, &server->environment, lt_requested_address, server};
    struct route *route = add_service(routes, "/wsman", lt_wsman_endpoint(server->arena, &setup), LT_TEXT(""));
    route->name = route->service = "management";
    route->write_wsdl = lt_wsman_wsdl;
}

static void add_job_services(struct lt_routes *routes)
{
    struct lt_server *server = routes->server;
    struct lt_arena *arena = server->arena;
    struct lt_management *management = LT_NEW(arena, struct lt_management);
    management->service = (struct lt_job_service){server->jobs, server->host.store, &server->environment};
    management->node = lt_membership_node(server->membership);
    management->workshop = lt_workshop_new(arena, server);
    management->pool = server->host.pool;
    management->home = server->folder;
    management->test_bed = lt_test_bed_new(server);
    management->space = server->host.space;
    management->events = &server->event_service;
    management->streams = &server->stream_service;
    routes->management = lt_management_endpoint(arena, management);
    add_web_route(routes, "management-json", "/management/", POST, lt_stub_json_endpoint(routes->management));
    /* The pages hold no data, and one of them is the login. */
    add_route(routes, LT_CONSOLE_PATH, GET, (struct lt_endpoint){lt_serve_console})->is_open = true;
    add_route(routes, LT_CONSOLE_PATH "/", GET, (struct lt_endpoint){lt_serve_console})->is_open = true;
    add_service(routes, "/jobs", lt_jobs_endpoint(arena, &management->service), lt_text_of(lt_wsdl_jobs));
    add_service(routes, "/management", routes->management, lt_text_of(lt_wsdl_management));
    add_wsman(routes);
}

static void add_event_routes(struct lt_routes *routes)
{
    struct lt_event_service *service = &routes->server->event_service;
    add_web_route(routes, "publish", LT_PUBLISH_PATH "/", POST,
                  (struct lt_endpoint){lt_serve_publish, service, .takes_xml = true});
    add_web_route(routes, "ask", LT_ASK_PATH "/", POST, (struct lt_endpoint){lt_serve_ask, service, .takes_xml = true});
    add_web_route(routes, "events-stream", LT_EVENTS_PATH, GET, (struct lt_endpoint){lt_serve_stream, service});
    add_web_route(routes, "events-stream", LT_EVENTS_PATH "/", GET, (struct lt_endpoint){lt_serve_stream, service});
    add_web_route(routes, "subscriptions", LT_SUBSCRIPTIONS_PATH, POST,
                  (struct lt_endpoint){lt_serve_subscribe, service});
    add_web_route(routes, "subscriptions", LT_SUBSCRIPTIONS_PATH "/", GET | PATCH | DELETE,
                  (struct lt_endpoint){lt_serve_subscription, service});
}

static void add_event_service(struct lt_routes *routes)
{
    struct lt_server *server = routes->server;
    const struct lt_endpoint *endpoint = lt_events_soap_endpoint(server->arena, &server->event_service);
    add_service(routes, LT_EVENTS_PATH, endpoint, lt_events_wsdl());
    add_service(routes, LT_EVENTS_PATH "/", endpoint, lt_events_wsdl());
    add_service(routes, LT_SUBSCRIPTIONS_PATH "/", endpoint, lt_events_wsdl());
}

/* A destination is known by the secret in its address. The route comes before that of the sinks, which it is below. */
static void add_acks_route(struct lt_routes *routes)
{
    routes->senders[0] = routes->server->host.sender;
    routes->senders[1] = lt_events_sender(routes->server->host.events);
    add_web_route(routes, "acks", LT_ACKS_PATH, POST, lt_acks_to_endpoint(routes->senders))->is_open = true;
}

struct lt_routes *lt_routes_new(struct lt_server *server)
{
    struct lt_arena *arena = server->arena;
    struct lt_routes *routes = LT_NEW(arena, struct lt_routes);
    routes->server = server;
    add_route(routes, "/", GET, (struct lt_endpoint){serve_index, routes})->is_open = true;
    add_route(routes, "/health", GET, (struct lt_endpoint){lt_serve_health, server})->is_open = true;
    add_route(routes, "/openapi.json", GET, (struct lt_endpoint){lt_serve_openapi, server})->is_open = true;
    if (server->is_mock)
        return routes;
    add_route(routes, "/tasks", POST, lt_tasks_soap_endpoint(server->jobs));
    routes->task_by_name = add_web_route(routes, "tasks-json", "/tasks/", 0,
                                         lt_tasks_web_endpoint(arena, server->jobs, &server->context_service));
    add_web_route(routes, "jobs-json", "/jobs/", GET, lt_job_web_endpoint(server->jobs));
    add_route(routes, "/metrics", GET, (struct lt_endpoint){lt_serve_metrics, server});
    add_event_routes(routes);
    add_route(routes, "/sources", GET, (struct lt_endpoint){lt_serve_sources, server});
    add_acks_route(routes);
    /* A device that pushes is known by the secret in its address. */
    add_route(routes, LT_SINKS_PATH, POST, lt_sources_sink(server->sources))->is_open = true;
    add_service(routes, "/space", lt_space_endpoint(arena, server->host.space), lt_space_wsdl());
    add_service(routes, LT_CONTEXT_PATH, lt_context_endpoint(arena, &server->context_service), lt_context_wsdl());
    add_service(routes, LT_STREAMS_PATH, lt_streams_endpoint(arena, &server->stream_service), lt_streams_wsdl());
    /* Frames are known by their token, and those of a secured stream by its key. */
    add_web_route(routes, "frames", LT_FRAMES_PATH, POST, lt_frames_endpoint(&server->stream_service))->is_open = true;
    struct lt_workers *workers =
        lt_workers_new(arena, &server->host, server->jobs, &server->environment, server->attendance);
    add_web_route(routes, "workers-json", "/workers/", POST, lt_workers_web_endpoint(workers));
    add_service(routes, "/workers", lt_workers_soap_endpoint(arena, workers), lt_workers_wsdl());
    add_job_services(routes);
    add_event_service(routes);
    return routes;
}

static const struct route *find_route(const struct lt_routes *routes, const char *path)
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

struct lt_text lt_routes_wsdl(const struct lt_routes *routes, const char *path, struct lt_arena *arena,
                              const char **service)
{
    for (size_t i = 0; i < routes->count; i++) {
        if (routes->all[i]->endpoint.is_soap && lt_same(routes->all[i]->path, path)) {
            *service = routes->all[i]->service;
            return wsdl_of(routes->all[i], arena);
        }
    }
    return LT_TEXT("");
}

/* The route of the same path that takes the method, or else `route`. */
static const struct route *sibling_for(const struct lt_routes *routes, const struct route *route, unsigned method)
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

static void refuse_method(const struct lt_routes *routes, const struct route *route, struct lt_exchange *exchange)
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
    const struct route *route = find_route(own, wire->path);
    if (!route)
        return refuse_path(own, exchange);
    unsigned method = method_named(wire->method);
    if (method == GET && query_has(wire->query, "wsdl") && sibling_for(own, route, POST)->endpoint.is_soap)
        return &sibling_for(own, route, POST)->describer;
    route = sibling_for(own, route, method);
    if (wire->query && lt_same(route->path, "/tasks") && query_has(wire->query, "_Cmd"))
        route = own->task_by_name;
    exchange->service = route->service;
    lt_route_guard(own->server, exchange, route->name, route->is_open ? NULL : route->service);
    if (lt_same(route->service, "management") || route->endpoint.serve == lt_serve_console)
        lt_guard_management(own->server, exchange);
    else if (!route->is_open)
        lt_guard_loopback(own->server, exchange, route == own->task_by_name);
    if (!exchange->error.kind && route->methods && !(route->methods & method))
        refuse_method(own, route, exchange);
    return &route->endpoint;
}
