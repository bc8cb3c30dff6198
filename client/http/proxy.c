#include "client/http/proxy.h"

#include <stdlib.h>

static const struct lt_proxy none = {0};

struct lt_proxy *lt_proxy_new(const char *url, struct lt_error *error)
{
    struct lt_proxy *proxy = LT_NEW(error->arena, struct lt_proxy);
    const struct lt_transport *transport = lt_transport_of(url);
    struct lt_url parts;
    proxy->exceptions = lt_list_new(error->arena);
    if (lt_same(url, "none"))
        return proxy;
    if (strchr(url, '@')) {
        lt_error_set(error, LT_INVALID_INPUT, "the URL must not hold the login, which is given apart");
        return NULL;
    }
    if (!transport || !transport->is_http || !lt_url_read(url, &parts, error) || !lt_same(parts.target, "/")) {
        lt_error_set(error, LT_INVALID_INPUT, "expected `none`, or a URL such as http://proxy.example.org:3128");
        return NULL;
    }
    /* Without a port, libcurl would take 1080. */
    proxy->url = lt_arena_format(error->arena, strchr(parts.host, ':') ? "%s://[%s]:%d" : "%s://%s:%d",
                                 transport->scheme, parts.host, parts.port);
    proxy->is_loopback = parts.is_loopback;
    return proxy;
}

const struct lt_proxy *lt_proxy_read(struct lt_reader *reader, const struct lt_node *node)
{
    if (!node)
        return NULL;
    bool is_mapping = node->kind == LT_NODE_MAPPING && !lt_node_is_secret(node);
    const struct lt_node *address = is_mapping ? lt_read_required(reader, node, "url") : node;
    struct lt_error error = {.arena = reader->arena};
    struct lt_proxy *proxy = address ? lt_proxy_new(lt_read_string(reader, address, ""), &error) : NULL;
    if (address && !proxy)
        lt_mistake(reader, address->place, "proxy: %s", error.reason);
    if (!proxy || !is_mapping)
        return proxy;
    lt_read_keys(reader, node, "url user password except");
    if (lt_node_get(node, "user") || lt_node_get(node, "password")) {
        proxy->user = lt_read_string(reader, lt_read_required(reader, node, "user"), "");
        proxy->password = lt_read_string(reader, lt_read_required(reader, node, "password"), "");
    }
    proxy->exceptions = lt_hosts_read(reader, lt_node_get(node, "except"));
    return proxy;
}

const struct lt_proxy *lt_proxy_copy(struct lt_arena *arena, const struct lt_proxy *proxy)
{
    if (!proxy)
        return NULL;
    struct lt_proxy *copy = LT_NEW(arena, struct lt_proxy);
    *copy = (struct lt_proxy){lt_arena_string(arena, proxy->url), lt_arena_string(arena, proxy->user),
                              lt_arena_string(arena, proxy->password), lt_value_copy(arena, proxy->exceptions),
                              proxy->is_loopback};
    return copy;
}

const struct lt_value *lt_proxy_describe(struct lt_arena *arena, const struct lt_proxy *proxy)
{
    struct lt_value *list = lt_list_new(arena);
    if (!proxy)
        return list;
    const char *strings[] = {proxy->url, proxy->user, proxy->password};
    for (size_t i = 0; i < LT_COUNT(strings); i++)
        lt_list_add(arena, list, lt_value_string(arena, strings[i] ? strings[i] : ""));
    lt_list_add(arena, list, proxy->exceptions);
    return list;
}

const struct lt_proxy *lt_proxy_choose(const struct lt_request *request, const struct lt_url *url)
{
    const struct lt_proxy *proxy = request->access.proxy ? request->access.proxy : request->client.proxy;
    const struct lt_callbacks *callbacks = request->guard.callbacks;
    if (!proxy)
        return url->is_loopback || callbacks ? &none : NULL;
    /* To a proxy elsewhere, loopback is its own machine. */
    if ((url->is_loopback && !proxy->is_loopback) || lt_hosts_name(proxy->exceptions, url))
        return &none;
    /* A proxy finds a name's address by itself, so the guard can only go by what the URL says. */
    return callbacks && !lt_hosts_name(callbacks->allowed, url) ? &none : proxy;
}

/* Of the environment's it names only the variable, whose value may hold a password. The order is libcurl's. */
const char *lt_proxy_words(struct lt_arena *arena, const struct lt_request *request, const struct lt_url *url)
{
    const struct lt_proxy *proxy = lt_proxy_choose(request, url);
    if (proxy && proxy->url)
        return lt_arena_format(arena, "the proxy %s", proxy->url);
    const char *variables[] = {url->is_secure ? "https_proxy" : "http_proxy", url->is_secure ? "HTTPS_PROXY" : NULL,
                               "all_proxy", "ALL_PROXY"};
    for (size_t i = 0; !proxy && i < LT_COUNT(variables); i++) {
        const char *value = variables[i] ? getenv(variables[i]) : NULL;
        if (value && *value)
            return lt_arena_format(arena, "the proxy in $%s", variables[i]);
    }
    return lt_arena_format(arena, "a proxy at or before %s", url->origin);
}
