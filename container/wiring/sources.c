/* The wiring of sources/. */
#include "container/wiring/wiring.h"

void lt_server_open_sources(struct lt_server *server)
{
    const struct lt_host *host = &server->host;
    server->sources = lt_sources_new(
        &(struct lt_sources_setup){host->store, host->events, &server->environment, &server->chain, host->loop,
                                   server->parsers, lt_server_own_root(server, server->arena, NULL), host->proxy});
}
