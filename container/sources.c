/* The wiring of sources/, and /sources. */
#include "container/routes.h"

void lt_server_open_sources(struct lt_server *server)
{
    const struct lt_host *host = &server->host;
    server->sources = lt_sources_new(
        &(struct lt_sources_setup){host->store, host->events, &server->environment, &server->chain, host->loop,
                                   server->parsers, lt_server_own_root(server, server->arena, NULL), host->proxy});
}

enum lt_move lt_serve_sources(void *server, struct lt_exchange *exchange)
{
    if (!lt_permit_monitoring(exchange))
        return LT_FAULT;
    return lt_sources_serve_health(((struct lt_server *)server)->sources, exchange);
}
