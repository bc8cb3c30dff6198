/* The routes of an app's bridges, each of which connects again for as long as it takes. */
#include <math.h>

#include "base/backoff.h"
#include "base/log.h"
#include "base/secrets.h"
#include "bridges/amqp/route.h"

enum {
    FIRST_PAUSE = 100,
    LONGEST_PAUSE = 5000,
    SHORTEST_GAUGING = 1000,
};

struct lt_proton_functions lt_proton;

struct routes {
    struct lt_arena *arena;
    struct lt_amqp_route *all;
    size_t count;
};

void lt_amqp_route_note_up(struct lt_amqp_route *route)
{
    if (route->has_failed)
        lt_log(LT_INFO, "%s is attached again", route->name);
    route->has_failed = false;
    route->is_up = true;
}

static void keep_route(struct lt_porter *porter)
{
    struct lt_amqp_route *route = LT_CONTAINER(porter, struct lt_amqp_route, porter);
    int64_t failures = 0;
    do {
        struct lt_amqp_line line = {route, {lt_arena_new()}};
        int64_t began = lt_steady_now();
        if (lt_amqp_line_open(&line))
            (route->plan->sends ? lt_amqp_route_send : lt_amqp_route_receive)(&line);
        route->is_up = false;
        if (line.error.kind && !route->has_failed) {
            const char *reason = lt_mask_settings(line.error.arena, line.error.reason);
            const char *password = route->plan->bridge->password;
            lt_log(LT_WARNING, "%s is down, and is tried again: %s", route->name,
                   password ? lt_mask(line.error.arena, reason, password) : reason);
            route->has_failed = true;
        }
        lt_amqp_line_close(&line);
        lt_arena_free(line.error.arena);
        failures = lt_steady_now() - began > LONGEST_PAUSE ? 0 : failures + 1;
    } while (lt_porter_rest(porter, lt_backoff(FIRST_PAUSE, failures, LONGEST_PAUSE)));
}

static void stop(void *self)
{
    struct routes *routes = self;
    for (size_t i = 0; i < routes->count; i++)
        lt_porter_dismiss(&routes->all[i].porter);
    for (size_t i = 0; i < routes->count; i++)
        lt_porter_end(&routes->all[i].porter);
    lt_arena_free(routes->arena);
}

static void *start(const struct lt_quay *quay, const struct lt_broker_plans *plans, const char *urls, bool is_first,
                   struct lt_error *error)
{
    static const char *const names[] = {LT_PROTON_FUNCTIONS(LT_FUNCTION_NAME) NULL};
    (void)urls;
    (void)is_first;
    if (!lt_library_load(LT_AMQP_LIBRARY, names, &lt_proton, error))
        return NULL;
    struct lt_arena *arena = lt_arena_new();
    struct routes *routes = LT_NEW(arena, struct routes);
    *routes = (struct routes){arena, LT_NEW_ARRAY(arena, struct lt_amqp_route, plans->route_count), plans->route_count};
    for (size_t i = 0; i < routes->count; i++) {
        struct lt_amqp_route *route = &routes->all[i];
        route->plan = &plans->routes[i];
        route->gauged_at = lt_steady_now();
        route->name = lt_route_name(arena, route->plan);
        route->origin = lt_arena_format(arena, "bridge:%s", route->plan->bridge->name);
        route->subscription = lt_quay_subscription(quay, arena, route->name);
        if (!lt_porter_start(&route->porter, quay, keep_route, error)) {
            stop(routes);
            return NULL;
        }
    }
    return routes;
}

static double gauge(struct lt_amqp_route *route)
{
    int64_t now = lt_steady_now();
    int64_t messages = route->messages;
    if (now - route->gauged_at >= SHORTEST_GAUGING) {
        route->throughput =
            round((double)(messages - route->gauged_messages) * 1e6 / (double)(now - route->gauged_at)) / 1000;
        route->gauged_at = now;
        route->gauged_messages = messages;
    }
    return route->throughput;
}

static const struct lt_value *figures(void *self, struct lt_arena *arena)
{
    const struct routes *routes = self;
    struct lt_value *all = lt_list_new(arena);
    for (struct lt_amqp_route *route = routes->all; route && route < routes->all + routes->count; route++) {
        struct lt_value *one = lt_record_new(arena);
        lt_record_add_string(arena, one, "bridge", route->plan->bridge->name);
        lt_record_add_string(arena, one, "direction", route->plan->sends ? "send" : "receive");
        lt_record_add_string(arena, one, "address", route->plan->address);
        lt_record_add(arena, one, "up", lt_value_boolean(route->is_up));
        lt_record_add(arena, one, "messages", lt_value_long(arena, route->messages));
        lt_record_add(arena, one, "rejects", lt_value_long(arena, route->rejects));
        lt_record_add(arena, one, "throughput", lt_value_double(arena, gauge(route)));
        lt_list_add(arena, all, one);
    }
    return all;
}

const struct lt_broker_kind lt_amqp_broker = {start, stop, figures};
