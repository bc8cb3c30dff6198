#include "container/address.h"

#include <limits.h>
#include <unistd.h>

#include "base/form.h"
#include "container/server.h"

#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

enum {
    LONGEST_PART = 255
};

const char *lt_machine_name(struct lt_arena *arena)
{
    char *name = lt_arena_allocate(arena, HOST_NAME_MAX + 1);
    return gethostname(name, HOST_NAME_MAX) == 0 ? name : "localhost";
}

const char *lt_server_own_root(const struct lt_server *server, struct lt_arena *arena, const char *host)
{
    struct lt_text address = lt_text_of(server->address);
    if (server->settings.public_url)
        return server->settings.public_url;
    if (!lt_text_starts_with(address, "0.0.0.0:") && !lt_text_starts_with(address, "[::]:"))
        return lt_arena_format(arena, "%s://%s", lt_server_scheme(server), server->address);
    return host ? lt_arena_format(arena, "%s://%s%s", lt_server_scheme(server), host, strrchr(address.data, ':'))
                : NULL;
}

/* NULL unless `text` is short and has only those characters. Takes NULL. */
static const char *made_of(const char *text, const char *characters)
{
    return text && *text && strlen(text) <= LONGEST_PART && !text[strspn(text, characters)] ? text : NULL;
}

static const char *as_host(const char *text)
{
    return made_of(text, LETTERS_AND_DIGITS "-._:[]");
}

bool lt_is_from_proxy(const struct lt_server *server, const struct lt_exchange *exchange)
{
    const struct lt_value *proxies = server->settings.proxies;
    for (size_t i = 0; i < proxies->list.count; i++)
        if (lt_text_is(proxies->list.items[i]->text, exchange->peer))
            return true;
    return false;
}

/* Each proxy adds to the end of such a field, so the first item is what the caller asked for. */
static const char *first_item(struct lt_exchange *exchange, const char *name)
{
    const char *field = lt_wire_get(&exchange->in.wire, name);
    struct lt_text rest = lt_text_of(field ? field : "");
    return field ? lt_text_copy(exchange->arena, lt_text_trim(lt_text_split(&rest, ','))).data : NULL;
}

/* From `Forwarded` (RFC 7239), or else from the older field. */
static const char *forwarded(struct lt_exchange *exchange, const char *parameter, const char *older_field)
{
    const char *item = first_item(exchange, "Forwarded");
    const char *value =
        item ? lt_field_parameter(exchange->arena, lt_arena_format(exchange->arena, ";%s", item), parameter) : NULL;
    return value ? value : first_item(exchange, older_field);
}

const char *lt_public_root(const void *self, struct lt_exchange *exchange)
{
    const struct lt_server *server = self;
    struct lt_arena *arena = exchange->arena;
    const char *host = as_host(lt_wire_get(&exchange->in.wire, "Host"));
    const char *root = exchange->root;
    if (root)
        return host ? lt_arena_format(arena, "%.*s://%s", (int)strcspn(root, ":"), root, host) : root;
    if (server->settings.public_url)
        return server->settings.public_url;
    host = host ? host : server->address;
    if (!lt_is_from_proxy(server, exchange))
        return lt_arena_format(arena, "%s://%s", lt_server_scheme(server), host);

    const char *scheme = forwarded(exchange, "proto", "X-Forwarded-Proto");
    bool is_secure = scheme ? lt_text_is_any_case(lt_text_of(scheme), "https") : server->has_tls;
    const char *outer_host = as_host(forwarded(exchange, "host", "X-Forwarded-Host"));
    host = outer_host ? outer_host : host;
    const char *port = made_of(first_item(exchange, "X-Forwarded-Port"), "0123456789");
    bool has_port = strchr(host, ':') && !lt_text_ends_with(lt_text_of(host), "]");
    if (port && !has_port && !lt_same(port, is_secure ? "443" : "80"))
        host = lt_arena_format(arena, "%s:%s", host, port);
    const char *prefix = made_of(first_item(exchange, "X-Forwarded-Prefix"), LETTERS_AND_DIGITS "-._~%/");
    struct lt_text path = lt_text_of(prefix && prefix[0] == '/' ? prefix : "");
    return lt_arena_format(arena, "%s://%s%.*s", is_secure ? "https" : "http", host,
                           (int)(path.size - lt_text_ends_with(path, "/")), path.data);
}

/* `public_url` says nothing of a caller who goes round the proxy. */
bool lt_came_by_tls(const void *server, struct lt_exchange *exchange)
{
    const struct lt_server *own = server;
    struct lt_text rest = lt_text_of(lt_public_root(own, exchange));
    struct lt_text scheme = lt_text_split(&rest, ':');
    if (exchange->is_lossy || !(lt_text_is(scheme, "https") || lt_text_is(scheme, "soap.tcps")))
        return false;
    if (exchange->root || own->has_tls || !own->settings.public_url)
        return true;
    const char *told = forwarded(exchange, "proto", "X-Forwarded-Proto");
    const char *host = lt_wire_get(&exchange->in.wire, "Host");
    rest = lt_text_from(rest, strlen("//"));
    return told ? lt_text_is_any_case(lt_text_of(told), "https")
                : host && lt_text_is_any_case(lt_text_split(&rest, '/'), host);
}

/* The path may have a pattern of topics, whose stars a URL can hold. */
const char *lt_requested_address(const void *server, struct lt_exchange *exchange)
{
    struct lt_buffer address = {0};
    lt_buffer_add_string(&address, lt_public_root(server, exchange));
    for (const char *at = exchange->in.wire.path; *at; at++) {
        if (*at == '/' || *at == '*')
            lt_buffer_add_byte(&address, *at);
        else
            lt_percent_encode(&address, (struct lt_text){at, 1});
    }
    return lt_buffer_finish(&address, exchange->arena).data;
}

/* Only the last item is the proxy's own word; a caller can write those before it. */
const char *lt_caller_host(const void *server, struct lt_exchange *exchange)
{
    if (!lt_is_from_proxy(server, exchange))
        return exchange->peer;
    const struct lt_wire *wire = &exchange->in.wire;
    const char *list = "";
    for (size_t i = 0; i < wire->field_count; i++)
        if (lt_text_is_any_case(lt_text_of(wire->fields[i].name), "X-Forwarded-For"))
            list = wire->fields[i].value;
    struct lt_text last = lt_text_trim(lt_text_of(strchr(list, ',') ? strrchr(list, ',') + 1 : list));
    const char *host = made_of(lt_text_copy(exchange->arena, last).data, "0123456789abcdefABCDEF.:");
    return host ? host : "unknown";
}
