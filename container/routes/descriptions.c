/* What a server says of its routes: each one's ?wsdl, the index at /, and /openapi.json. */
#include "container/routes/route.h"
#include "contract/policy_write.h"
#include "contract/wsdl_write.h"
#include "services/openapi/openapi.h"
#include "services/service.h"
#include "workflow/service/invocation.h"

static struct lt_text wsdl_of(const struct lt_route *route, struct lt_arena *arena)
{
    return route->write_wsdl ? route->write_wsdl(arena) : route->wsdl;
}

enum lt_move lt_serve_wsdl(void *self, struct lt_exchange *exchange)
{
    const struct lt_route *route = self;
    struct lt_text wsdl = wsdl_of(route, exchange->arena);
    wsdl = wsdl.size ? wsdl : lt_jobs_app(route->server->jobs, exchange->loop)->wsdl;
    wsdl = lt_wsdl_with_policy(exchange->arena, wsdl, lt_route_policy(route->server, exchange, route->service),
                               lt_reliable_terms_of(&route->server->settings.reliable, route->service));
    lt_wsdl_readdress(&exchange->out.wire.body, wsdl, lt_requested_address(route->server, exchange));
    exchange->out.content_type = "text/xml; charset=utf-8";
    return LT_NEXT;
}

static const struct lt_value *describe_route(struct lt_arena *arena, const struct lt_route *route)
{
    struct lt_value *value = lt_record_new(arena);
    lt_record_add_string(arena, value, "path", route->path);
    lt_record_add(arena, value, "methods",
                  lt_route_method_names(arena, route->methods ? route->methods : LT_GET | LT_POST));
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

enum lt_move lt_serve_index(void *self, struct lt_exchange *exchange)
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

struct description {
    struct lt_work work;
    struct lt_exchange *exchange;
    struct lt_openapi_subject subject;
};

static void describe(struct lt_work *work)
{
    struct description *description = LT_CONTAINER(work, struct description, work);
    lt_openapi_write(&description->exchange->out.wire.body, &description->subject);
}

static void described(struct lt_work *work)
{
    struct lt_exchange *exchange = LT_CONTAINER(work, struct description, work)->exchange;
    exchange->out.content_type = "application/json";
    lt_exchange_resume(exchange, LT_NEXT);
}

/* That of a large contract has megabytes, so it is written on the pool. */
enum lt_move lt_serve_openapi(void *server, struct lt_exchange *exchange)
{
    const struct lt_server *own = server;
    const struct lt_app *app = lt_exchange_app(own->jobs, exchange);
    struct description *description = LT_NEW(exchange->arena, struct description);
    *description = (struct description){{describe, described, exchange->loop},
                                        exchange,
                                        {app, lt_public_root(own, exchange), lt_app_policy(app, "tasks-json", "tasks"),
                                         lt_app_policy(app, "jobs-json", "jobs")}};
    lt_pool_submit(own->parsers, &description->work);
    return LT_SUSPEND;
}
