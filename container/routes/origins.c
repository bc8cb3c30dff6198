/* Keeps other sites' pages from using a server that their visitor's browser can reach.
 *
 * Such a page calls us by our name, and then its Origin gives it away. Or it points a name of its own at our address
 * (DNS rebinding), and then the Host does. A browser sends an Origin with everything but GET and HEAD. */

#include "container/routes/route.h"

/* HOST[:PORT] of a URL, without its scheme's own port. */
static struct lt_text authority_of(const char *url)
{
    const char *start = strstr(url, "://");
    struct lt_text rest = lt_text_of(start ? start + strlen("://") : url);
    struct lt_text authority = lt_text_split(&rest, '/');
    const char *usual_port = lt_text_starts_with(lt_text_of(url), "https:") ? ":443" : ":80";
    authority.size -= lt_text_ends_with(authority, usual_port) ? strlen(usual_port) : 0;
    return authority;
}

static struct lt_text name_of(const char *url)
{
    struct lt_text authority = authority_of(url);
    return lt_text_split(&authority, ':');
}

static bool is_alike(struct lt_text left, struct lt_text right)
{
    return left.size == right.size && !strncasecmp(left.data, right.data, left.size);
}

/* Nobody else can point an address, a name below `localhost` (RFC 6761 §6.3) or one of the server's own at it. */
static bool is_own_name(const struct lt_server *server, struct lt_arena *arena, struct lt_text name)
{
    if (lt_text_starts_with(name, "[") || strspn(name.data, "0123456789.") >= name.size ||
        lt_text_is_any_case(name, "localhost") || lt_text_ends_with(name, ".localhost") ||
        is_alike(name, name_of(server->address)))
        return true;
    return (server->settings.public_url && is_alike(name, name_of(server->settings.public_url))) ||
           lt_text_is_any_case(name, lt_machine_name(arena));
}

static bool is_forwarded(const struct lt_server *server, const struct lt_exchange *exchange)
{
    const struct lt_wire *wire = &exchange->in.wire;
    return lt_is_from_proxy(server, exchange) &&
           (lt_wire_get(wire, "Forwarded") || lt_wire_get(wire, "X-Forwarded-For") ||
            lt_wire_get(wire, "X-Forwarded-Host") || lt_wire_get(wire, "X-Forwarded-Proto"));
}

static bool is_public_origin(const struct lt_server *server, const char *origin)
{
    const char *url = server->settings.public_url;
    return url && origin && !strncasecmp(url, origin, strlen("https")) &&
           is_alike(authority_of(url), authority_of(origin));
}

static bool is_read(const struct lt_exchange *exchange)
{
    return lt_same(exchange->in.wire.method, "GET") || lt_same(exchange->in.wire.method, "HEAD");
}

static bool check_host(const struct lt_server *server, struct lt_exchange *exchange, const char *origin)
{
    const char *host = lt_wire_get(&exchange->in.wire, "Host");
    if (!host || is_own_name(server, exchange->arena, name_of(host)) || is_public_origin(server, origin))
        return true;
    /* A proxy answers for its names; but where `public_url` says which page is ours, no other is. */
    if (is_forwarded(server, exchange) && !(origin && server->settings.public_url))
        return true;
    return lt_fail(&exchange->error, LT_FORBIDDEN,
                   "%s is not known as a name of this server; use its address, or set `public_url` or `proxies` in "
                   "lather.yaml",
                   lt_quote(exchange->arena, name_of(host)));
}

/* Anybody on the way can write such a page. The reverse is ours, behind a proxy that does not say it took TLS. */
static bool is_plain_twin(const char *origin, const char *url)
{
    return url && !strncasecmp(url, "https:", strlen("https:")) &&
           strncasecmp(origin, "https:", strlen("https:")) != 0 && is_alike(authority_of(origin), authority_of(url));
}

static bool check_origin(const struct lt_server *server, struct lt_exchange *exchange, const char *origin)
{
    if (!origin || is_public_origin(server, origin))
        return true;
    const char *host = lt_wire_get(&exchange->in.wire, "Host");
    const char *root = lt_public_root(server, exchange);
    if (server->settings.public_url && host)
        root = lt_arena_format(exchange->arena, "%s://%s", lt_server_scheme(server), host);
    if (is_alike(authority_of(origin), authority_of(root)) && !is_plain_twin(origin, root) &&
        !is_plain_twin(origin, server->settings.public_url))
        return true;
    return lt_fail(&exchange->error, LT_FORBIDDEN,
                   "a page of %s may not call this; if that is the server's own address, set `public_url` or "
                   "`proxies` in lather.yaml",
                   lt_quote(exchange->arena, lt_text_of(origin)));
}

/* A page cannot read what a link to us brings. */
static bool check_site(struct lt_exchange *exchange)
{
    const char *site = lt_wire_get(&exchange->in.wire, "Sec-Fetch-Site");
    bool is_link = is_read(exchange) && lt_same(lt_wire_get(&exchange->in.wire, "Sec-Fetch-Dest"), "document");
    return !site || is_link || lt_same(site, "same-origin") || lt_same(site, "none") ||
           lt_fail(&exchange->error, LT_FORBIDDEN, "a page of another origin may not call this");
}

void lt_guard_management(const struct lt_server *server, struct lt_exchange *exchange)
{
    if (exchange->root)
        return;
    const char *origin = lt_wire_get(&exchange->in.wire, "Origin");
    /* Programs on other machines know the server by names that it cannot know. */
    bool is_free_to_name =
        !lt_entrances_are_loopback(&server->entrances) && (server->has_tls || (!origin && !is_read(exchange)));
    if (!(is_free_to_name || check_host(server, exchange, origin)) || !check_origin(server, exchange, origin) ||
        !check_site(exchange))
        exchange->out.wire.status = 403;
}

static void guard_loopback(const struct lt_server *server, struct lt_exchange *exchange, bool takes_forms)
{
    const char *origin = lt_wire_get(&exchange->in.wire, "Origin");
    if ((!origin && !is_read(exchange)) || exchange->root || server->is_mock ||
        !lt_membership_node(server->membership)->is_only_local || (exchange->policy && exchange->policy->requirements))
        return;
    if (!check_host(server, exchange, origin) || !(takes_forms || check_origin(server, exchange, origin)))
        exchange->out.wire.status = 403;
}

void lt_guard_loopback(const struct lt_server *server, struct lt_exchange *exchange)
{
    guard_loopback(server, exchange, false);
}

void lt_guard_loopback_but_forms(const struct lt_server *server, struct lt_exchange *exchange)
{
    guard_loopback(server, exchange, true);
}
