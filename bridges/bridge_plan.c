#include "base/host.h"
#include "bridges/address.h"
#include "bridges/plan.h"
#include "eventing/match/selector.h"
#include "eventing/topic.h"
#include "workflow/task.h"

enum {
    LONGEST_ADDRESS = 160
};

static void read_url(struct lt_reader *reader, const struct lt_node *node, struct lt_bridge_plan *bridge)
{
    const char *url = lt_read_string(reader, node, NULL);
    struct lt_broker_address address;
    if (!url)
        return;
    if (!lt_broker_address_read(reader->arena, url, &address) ||
        !(lt_same(address.scheme, "amqp") || lt_same(address.scheme, "amqps")))
        lt_mistake(reader, node->place, "url: expected amqp://HOST[:PORT] or amqps://HOST[:PORT]");
    else if (address.user)
        lt_mistake(reader, node->place, "url: give the login as `user` and `password`");
    bridge->has_tls = lt_same(address.scheme, "amqps");
    bridge->host = address.host;
    bridge->port = address.port ? address.port : bridge->has_tls ? "5671" : "5672";
}

static const struct lt_bridge_plan *read_broker(struct lt_reader *reader, const struct lt_app_definition *file)
{
    const struct lt_node *node = file->node;
    const struct lt_node *tls = lt_node_get(node, "tls");
    const struct lt_node *password = lt_node_get(node, "password");
    struct lt_bridge_plan *bridge = LT_NEW(reader->arena, struct lt_bridge_plan);
    *bridge = (struct lt_bridge_plan){
        .name = file->name,
        .virtual_host = lt_read_string(reader, lt_node_get(node, "virtual_host"), NULL),
        .user = lt_read_string(reader, lt_node_get(node, "user"), NULL),
        .password = lt_read_string(reader, password, NULL),
        .tls = lt_tls_client_read(reader, tls),
    };
    read_url(reader, lt_read_required(reader, node, "url"), bridge);
    if (!lt_node_get(node, "user") != !password)
        lt_read_required(reader, node, password ? "user" : "password");
    if (tls && bridge->host && !bridge->has_tls)
        lt_mistake(reader, tls->key->place, "tls: it is used only with a url that begins with amqps://");
    else if (password && bridge->host && !bridge->has_tls && !lt_host_is_loopback(bridge->host))
        lt_warning(reader, password->key->place, "the password crosses the network as it is; use amqps://");
    return bridge;
}

static const char *read_address(struct lt_reader *reader, const struct lt_node *node)
{
    const char *address = lt_read_string(reader, node, NULL);
    if (address && (!*address || strlen(address) > LONGEST_ADDRESS || strpbrk(address, "\r\n\t")))
        lt_mistake(reader, node->place, "%s: expected an address of 1 to %d bytes, on one line", node->key->text.data,
                   LONGEST_ADDRESS);
    return address;
}

static void read_receiving(struct lt_reader *reader, const struct lt_app *app, const struct lt_node *node,
                           struct lt_route_plan *route)
{
    const struct lt_node *topic = lt_node_get(node, "topic");
    const struct lt_node *task = lt_node_get(node, "task");
    const struct lt_node *reply = lt_node_get(node, "reply");
    struct lt_error error = {reader->arena};
    lt_read_keys(reader, node, "from topic task reply");
    route->address = read_address(reader, lt_read_required(reader, node, "from"));
    route->reply_address = read_address(reader, reply);
    route->topic = lt_read_string(reader, topic, NULL);
    if (!topic == !task)
        lt_mistake(reader, node->place, "give either `topic` or `task`");
    else if (topic && route->topic && !lt_topic_check_publishable(route->topic, &error))
        lt_mistake(reader, topic->place, "topic: %s", error.reason);
    else if (task && !(route->task = lt_app_task(app, lt_read_string(reader, task, ""), &error)))
        lt_mistake(reader, task->place, "task: %s", error.reason);
    if (reply && !task)
        lt_mistake(reader, reply->key->place, "reply: only a `task` has one");
}

static void read_sending(struct lt_reader *reader, const struct lt_node *node, struct lt_route_plan *route)
{
    static const char *const dialects[] = {"topic", "sql", "tags", "regex"};
    lt_read_keys(reader, node, "to topic sql tags regex other_sites");
    lt_read_required(reader, node, "topic");
    route->address = read_address(reader, lt_read_required(reader, node, "to"));
    struct lt_value *filters = lt_list_new(reader->arena);
    for (size_t i = 0; i < LT_COUNT(dialects); i++) {
        const struct lt_node *text = lt_node_get(node, dialects[i]);
        struct lt_filter filter = {dialects[i], lt_read_string(reader, text, NULL)};
        struct lt_value *alone = lt_list_new(reader->arena);
        struct lt_error error = {reader->arena};
        if (!filter.text)
            continue;
        lt_filters_add(reader->arena, alone, &filter);
        lt_filters_add(reader->arena, filters, &filter);
        if (!lt_selector_compile(reader->arena, alone, reader->environment, NULL, &error))
            lt_mistake(reader, text->place, "%s", error.reason);
    }
    route->filters = filters;
    route->sends_for_other_sites = lt_read_boolean(reader, lt_node_get(node, "other_sites"), false);
}

static void read_routes(struct lt_reader *reader, const struct lt_app *app, const struct lt_node *list,
                        struct lt_route_plan common, struct lt_broker_plans *plans)
{
    size_t first = plans->route_count;
    for (size_t i = 0, count = lt_read_sequence(reader, list) ? list->count : 0; i < count; i++) {
        const struct lt_node *node = list->children[i];
        struct lt_route_plan route = common;
        if (!lt_read_mapping(reader, node))
            continue;
        if (route.sends)
            read_sending(reader, node, &route);
        else
            read_receiving(reader, app, node, &route);
        for (size_t j = first; route.address && j < plans->route_count; j++)
            if (lt_same(plans->routes[j].address, route.address))
                lt_mistake(reader, node->place, "%s is in this list already%s", route.address,
                           route.sends ? "; join the patterns with |" : "");
        if (plans->route_count == LT_MOST_BRIDGE_ROUTES)
            lt_mistake(reader, node->place, "an app's bridges have at most %d routes", LT_MOST_BRIDGE_ROUTES);
        *LT_PUSH(reader->arena, plans->routes, plans->route_count) = route;
    }
}

void lt_bridge_plans_read(struct lt_reader *reader, const struct lt_app *app, struct lt_broker_plans *plans)
{
    size_t count;
    const struct lt_app_definition *files = lt_definitions_read(reader, "bridges", &count);
    for (size_t i = 0; i < count; i++) {
        const struct lt_node *node = files[i].node;
        if (!node)
            continue;
#ifndef LT_AMQP_LIBRARY
        lt_mistake(reader, files[i].place,
                   "this lather was built without Qpid Proton; install libqpid-proton11-dev, and build it again");
#endif
        lt_read_keys(reader, node, "description url virtual_host user password tls receive send");
        const struct lt_bridge_plan *bridge = read_broker(reader, &files[i]);
        size_t before = plans->route_count;
        read_routes(reader, app, lt_node_get(node, "receive"), (struct lt_route_plan){bridge, false}, plans);
        read_routes(reader, app, lt_node_get(node, "send"), (struct lt_route_plan){bridge, true}, plans);
        if (plans->route_count == before)
            lt_mistake(reader, node->place, "a bridge needs a route, under `receive` or `send`");
    }
}
