/* The wiring of sources/, and /sources. */
#include "container/routes.h"

/* A server that listens on every address does not know by which a device reaches it. */
static const char *root_for_devices(const struct lt_server *server)
{
    struct lt_text address = lt_text_of(server->address);
    if (server->settings.public_url)
        return server->settings.public_url;
    if (lt_text_starts_with(address, "0.0.0.0:") || lt_text_starts_with(address, "[::]:"))
        return NULL;
    return lt_arena_format(server->arena, "%s://%s", lt_server_scheme(server), server->address);
}

void lt_server_open_sources(struct lt_server *server)
{
    const struct lt_host *host = &server->host;
    server->sources =
        lt_sources_new(&(struct lt_sources_setup){host->store, host->events, &server->environment, &server->chain,
                                                  host->loop, server->parsers, root_for_devices(server), host->proxy});
}

enum lt_move lt_serve_sources(void *server, struct lt_exchange *exchange)
{
    if (!lt_permit_monitoring(exchange))
        return LT_FAULT;
    return lt_sources_serve_health(((struct lt_server *)server)->sources, exchange);
}
