#include "container/discovery/discovery.h"

#include <limits.h>
#include <unistd.h>

#include "container/server.h"

const char *lt_discovery_root(const struct lt_server *server, struct lt_arena *arena, const char *host)
{
    struct lt_text address = lt_text_of(server->address);
    if (server->settings.public_url)
        return server->settings.public_url;
    if (!lt_text_starts_with(address, "0.0.0.0:") && !lt_text_starts_with(address, "[::]:"))
        return lt_arena_format(arena, "%s://%s", lt_server_scheme(server), server->address);
    return host ? lt_arena_format(arena, "%s://%s%s", lt_server_scheme(server), host, strrchr(address.data, ':'))
                : NULL;
}

const char *lt_discovery_host(struct lt_arena *arena)
{
    char *name = lt_arena_allocate(arena, HOST_NAME_MAX + 1);
    return gethostname(name, HOST_NAME_MAX) == 0 ? name : "localhost";
}

void lt_discovery_stop(struct lt_server *server)
{
    struct lt_discovery *discovery = &server->discovery;
    lt_responder_stop(discovery->responder);
    lt_listing_stop(discovery->listing);
    if (discovery->app)
        lt_app_let_go(discovery->app);
    *discovery = (struct lt_discovery){0};
}

bool lt_discovery_configure(struct lt_server *server, struct lt_app *app, const struct lt_discovery_plan *plan,
                            struct lt_error *error)
{
    struct lt_discovery *discovery = &server->discovery;
    bool responds = plan->interfaces && plan->interfaces->list.count;
    lt_discovery_stop(server);
    discovery->app = lt_app_hold(app);
    if ((!responds || (discovery->responder = lt_responder_start(server, plan, error))) &&
        (!plan->lists || (discovery->listing = lt_listing_start(server, app, plan->lease, error))))
        return true;
    lt_error_locate(error, "discovery");
    return false;
}
