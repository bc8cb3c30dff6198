/* The server's own routes. */
#include "client/reliable/acks_to.h"
#include "components/worker/binding.h"
#include "console/files.h"
#include "console/management.h"
#include "console/wsman/wsman.h"
#include "container/routes/route.h"
#include "container/trial/trial.h"
#include "context/soap/binding.h"
#include "eventing/soap/binding.h"
#include "eventing/web/web.h"
#include "space/soap/binding.h"
#include "stubs/values.h"
#include "workflow/service/tasks.h"

/* All the ways to the events are one service, so that none is a way round its policy. */
static const char *service_of(struct lt_arena *arena, const char *path)
{
    struct lt_text levels = lt_text_of(path + 1);
    const char *name = lt_text_copy(arena, lt_text_split(&levels, '/')).data;
    bool is_of_events = lt_same(name, &LT_PUBLISH_PATH[1]) || lt_same(name, &LT_ASK_PATH[1]) ||
                        lt_same(name, &LT_SUBSCRIPTIONS_PATH[1]);
    return is_of_events ? &LT_EVENTS_PATH[1] : name;
}

static struct lt_route *add_route(struct lt_routes *routes, const char *path, unsigned allowed,
                                  struct lt_endpoint endpoint)
{
    struct lt_arena *arena = routes->server->arena;
    struct lt_route *route = *LT_PUSH(arena, routes->all, routes->count) = LT_NEW(arena, struct lt_route);
    *route = (struct lt_route){path,
                               allowed,
                               endpoint,
                               service_of(arena, path),
                               .guard = lt_guard_loopback,
                               .describer = {lt_serve_wsdl, route},
                               .server = routes->server};
    route->name = route->service;
    return route;
}

/* A way to a service that speaks no SOAP. */
static struct lt_route *add_web_route(struct lt_routes *routes, const char *name, const char *path, unsigned allowed,
                                      struct lt_endpoint endpoint)
{
    struct lt_route *route = add_route(routes, path, allowed, endpoint);
    route->name = name;
    return route;
}

static struct lt_route *leave_open(struct lt_route *route)
{
    route->is_open = true;
    route->guard = NULL;
    return route;
}

static struct lt_route *add_service(struct lt_routes *routes, const char *path, const struct lt_endpoint *endpoint,
                                    struct lt_text wsdl)
{
    struct lt_route *route = add_route(routes, path, LT_POST, *endpoint);
    route->wsdl = wsdl;
    return route;
}

/* The pages hold no data, and one of them is the login. */
static struct lt_route *add_console(struct lt_routes *routes, const char *path)
{
    struct lt_route *route = leave_open(add_route(routes, path, LT_GET, (struct lt_endpoint){lt_serve_console}));
    route->guard = lt_guard_management;
    return route;
}

static void add_wsman(struct lt_routes *routes, const struct lt_endpoint *management)
{
    struct lt_server *server = routes->server;
    struct lt_wsman_setup setup = {management, &server->environment, lt_requested_address, server};
    struct lt_route *route = add_service(routes, "/wsman", lt_wsman_endpoint(server->arena, &setup), LT_TEXT(""));
    route->name = route->service = "management";
    route->guard = lt_guard_management;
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
    const struct lt_endpoint *endpoint = lt_management_endpoint(arena, management);
    add_web_route(routes, "management-json", "/management/", LT_POST, lt_stub_json_endpoint(endpoint))->guard =
        lt_guard_management;
    add_console(routes, LT_CONSOLE_PATH);
    add_console(routes, LT_CONSOLE_PATH "/")->keeps_slash = true;
    add_service(routes, "/jobs", lt_jobs_endpoint(arena, &management->service), lt_text_of(lt_wsdl_jobs));
    add_service(routes, "/management", endpoint, lt_text_of(lt_wsdl_management))->guard = lt_guard_management;
    add_wsman(routes, endpoint);
}

static void add_task_routes(struct lt_routes *routes)
{
    struct lt_server *server = routes->server;
    struct lt_route *by_soap = add_route(routes, "/tasks", LT_POST, lt_tasks_soap_endpoint(server->jobs));
    struct lt_route *by_name =
        add_web_route(routes, "tasks-json", "/tasks/", 0,
                      lt_tasks_web_endpoint(server->arena, server->jobs, &server->context_service));
    by_name->guard = lt_guard_loopback_but_forms;
    by_soap->for_commands = by_name;
}

static void add_event_routes(struct lt_routes *routes)
{
    struct lt_event_service *service = &routes->server->event_service;
    add_web_route(routes, "publish", LT_PUBLISH_PATH "/", LT_POST,
                  (struct lt_endpoint){lt_serve_publish, service, .takes_xml = true});
    add_web_route(routes, "ask", LT_ASK_PATH "/", LT_POST,
                  (struct lt_endpoint){lt_serve_ask, service, .takes_xml = true});
    add_web_route(routes, "events-stream", LT_EVENTS_PATH, LT_GET, (struct lt_endpoint){lt_serve_stream, service});
    add_web_route(routes, "events-stream", LT_EVENTS_PATH "/", LT_GET, (struct lt_endpoint){lt_serve_stream, service});
    add_web_route(routes, "subscriptions", LT_SUBSCRIPTIONS_PATH, LT_POST,
                  (struct lt_endpoint){lt_serve_subscribe, service});
    add_web_route(routes, "subscriptions", LT_SUBSCRIPTIONS_PATH "/", LT_GET | LT_PATCH | LT_DELETE,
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
    leave_open(add_web_route(routes, "acks", LT_ACKS_PATH, LT_POST, lt_acks_to_endpoint(routes->senders)));
}

struct lt_routes *lt_routes_new(struct lt_server *server)
{
    struct lt_arena *arena = server->arena;
    struct lt_routes *routes = LT_NEW(arena, struct lt_routes);
    routes->server = server;
    leave_open(add_route(routes, "/", LT_GET, (struct lt_endpoint){lt_serve_index, routes}));
    leave_open(add_route(routes, "/health", LT_GET, (struct lt_endpoint){lt_serve_health, server}));
    leave_open(add_route(routes, "/openapi.json", LT_GET, (struct lt_endpoint){lt_serve_openapi, server}));
    if (server->is_mock)
        return routes;
    add_task_routes(routes);
    add_web_route(routes, "jobs-json", "/jobs/", LT_GET, lt_job_web_endpoint(server->jobs));
    add_route(routes, "/metrics", LT_GET, (struct lt_endpoint){lt_serve_metrics, server});
    add_event_routes(routes);
    add_route(routes, "/sources", LT_GET, (struct lt_endpoint){lt_serve_sources, server});
    add_acks_route(routes);
    /* A device that pushes is known by the secret in its address. */
    leave_open(add_route(routes, LT_SINKS_PATH, LT_POST, lt_sources_sink(server->sources)));
    add_service(routes, "/space", lt_space_endpoint(arena, server->host.space), lt_space_wsdl());
    add_service(routes, LT_CONTEXT_PATH, lt_context_endpoint(arena, &server->context_service), lt_context_wsdl());
    add_service(routes, LT_STREAMS_PATH, lt_streams_endpoint(arena, &server->stream_service), lt_streams_wsdl());
    /* Frames are known by their token, and those of a secured stream by its key. */
    leave_open(add_web_route(routes, "frames", LT_FRAMES_PATH, LT_POST, lt_frames_endpoint(&server->stream_service)));
    struct lt_workers *workers =
        lt_workers_new(arena, &server->host, server->jobs, &server->environment, server->attendance);
    add_web_route(routes, "workers-json", "/workers/", LT_POST, lt_workers_web_endpoint(workers));
    add_service(routes, "/workers", lt_workers_soap_endpoint(arena, workers), lt_workers_wsdl());
    add_job_services(routes);
    add_event_service(routes);
    return routes;
}
