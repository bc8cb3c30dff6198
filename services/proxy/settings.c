/* Reads `proxy`. */
#include "client/access.h"
#include "message/policy.h"
#include "services/proxy/proxy.h"
#include "workflow/task.h"

#define KEYS "url routes soap addressing security reliable queue timeout auth tls trust proxy"

enum {
    USUAL_TIMEOUT = 60000,
    USUAL_DAYS_IN_QUEUE = 7,
    MOST_ROUTES = 1000,
};

static struct lt_proxy_route *add_route(struct lt_reader *reader, const struct lt_node *url,
                                        struct lt_proxy_settings *settings)
{
    struct lt_proxy_route *route = LT_PUSH(reader->arena, settings->routes, settings->route_count);
    struct lt_error error = {.arena = reader->arena};
    route->address = lt_read_string(reader, url, "");
    if (url && !lt_url_read(route->address, &route->url, &error))
        lt_mistake(reader, url->place, "%s: %s", url->key->text.data, error.reason);
    else if (url && route->url.transport->is_lossy)
        lt_mistake(reader, url->place, "%s: a proxy cannot relay over UDP", url->key->text.data);
    return route;
}

static void read_routes(struct lt_reader *reader, const struct lt_node *node, const struct lt_service *service,
                        const struct lt_contract_operation *operation, struct lt_proxy_settings *settings)
{
    if (!lt_read_sequence(reader, node))
        return;
    if (node->count > MOST_ROUTES)
        lt_mistake(reader, node->place, "routes: there are more than the limit of %d", MOST_ROUTES);
    const struct lt_type *fields = lt_route_fields(reader->arena, service->contract, operation);
    for (size_t i = 0; i < node->count; i++) {
        const struct lt_node *route = node->children[i];
        if (!lt_read_mapping(reader, route))
            continue;
        lt_read_keys(reader, route, "when url");
        lt_route_condition_read(reader, lt_read_required(reader, route, "when"), fields,
                                add_route(reader, lt_read_required(reader, route, "url"), settings));
    }
}

static void read_queue(struct lt_reader *reader, const struct lt_node *node, const struct lt_service *service,
                       const struct lt_contract_operation *operation, struct lt_proxy_settings *settings)
{
    if (!node)
        return;
    if (node->kind == LT_NODE_SCALAR && node->text.size && lt_is_digit(node->text.data[0]))
        settings->queue_time = lt_read_duration(reader, node, 0);
    else if (lt_read_boolean(reader, node, false))
        settings->queue_time = USUAL_DAYS_IN_QUEUE * LT_DAY;
    if (!settings->queue_time)
        return;
    bool has_one_way = operation && operation->is_one_way;
    for (size_t i = 0; !operation && i < service->contract->operation_count; i++)
        has_one_way |= service->contract->operations[i].is_one_way;
    if (!has_one_way)
        lt_mistake(reader, node->key->place, "queue: only one-way operations can wait, and %s",
                   operation ? "this one has a reply" : "the contract has none");
    if (settings->reliability.version)
        lt_mistake(reader, node->key->place, "queue: what has waited is sent in no sequence, so leave out `reliable`");
}

static void free_tokens(void *tokens)
{
    lt_tokens_free(tokens);
}

static void read_additions(struct lt_reader *reader, const struct lt_node *node, struct lt_proxy_settings *settings)
{
    const struct lt_soap_version *const versions[] = {NULL, &lt_soap_11, &lt_soap_12};
    struct lt_relay_terms *terms = &settings->terms;
    settings->access = lt_access_read(reader, node);
    terms->has_login = settings->access.login != LT_LOGIN_NONE;
    terms->soap = versions[1 + lt_read_choice(reader, lt_node_get(node, "soap"), "1.1 1.2", -1)];
    terms->addressing_ns = lt_read_boolean(reader, lt_node_get(node, "addressing"), false) ? LT_NS_ADDRESSING : NULL;
    terms->policy = lt_client_policy_read(reader, lt_node_get(node, "security"));
    const struct lt_node *reliable = lt_node_get(node, "reliable");
    settings->reliability = lt_reliability_read(reader, reliable, NULL);
    if (settings->reliability.acks_to && terms->policy && terms->policy->reply_requirements & LT_REQUIRE_SIGNATURE)
        lt_mistake(reader, lt_node_get(reliable, "acks_to")->place,
                   "acks_to: replies must be signed, and what comes to that address is not verified; leave it out");
    if (settings->access.login != LT_LOGIN_OAUTH2)
        return;
    if (settings->reliability.version)
        lt_mistake(reader, reliable->key->place, "reliable: a sequence cannot log in with OAuth2");
    settings->tokens = lt_tokens_new();
    lt_arena_on_free(reader->arena, free_tokens, settings->tokens);
}

void *lt_proxy_settings_read(struct lt_reader *reader, const struct lt_node *parent, const struct lt_service *service,
                             const struct lt_contract_operation *operation)
{
    struct lt_proxy_settings *settings = LT_NEW(reader->arena, struct lt_proxy_settings);
    const struct lt_node *url = lt_node_get(parent, "proxy");
    const struct lt_node *node = url->kind == LT_NODE_MAPPING && !lt_node_is_secret(url) ? url : NULL;
    if (node) {
        lt_read_keys(reader, node, KEYS);
        url = lt_read_required(reader, node, "url");
        read_routes(reader, lt_node_get(node, "routes"), service, operation, settings);
        read_additions(reader, node, settings);
        read_queue(reader, lt_node_get(node, "queue"), service, operation, settings);
    }
    add_route(reader, url, settings);
    settings->terms.timeout = lt_read_duration(reader, lt_node_get(node, "timeout"), USUAL_TIMEOUT);
    for (size_t i = 0; i < service->contract->operation_count; i++)
        settings->has_replies |= !service->contract->operations[i].is_one_way;
    return settings;
}
