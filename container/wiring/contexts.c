/* The wiring of contexts: their core, what their bindings know of the server, and their handler. */
#include "container/wiring/wiring.h"

/* The context service reads and changes a context in one operation, also one that has ended. What a device pushes to a
 * sink is in an activity of that device's. */
static enum lt_move resolve(const void *service, struct lt_exchange *exchange, struct lt_context_claim claim)
{
    if (lt_same(exchange->service, &LT_CONTEXT_PATH[1]) || lt_same(exchange->service, "sinks"))
        return LT_NEXT;
    return lt_context_resolve(service, exchange, claim);
}

void lt_server_open_contexts(struct lt_server *server)
{
    struct lt_host *host = &server->host;
    struct lt_contexts *contexts =
        lt_contexts_new(server->arena, &(struct lt_contexts_setup){host->store, host->events, &server->environment,
                                                                   host->loop, server->parsers});
    server->context_service = (struct lt_context_service){contexts, server, lt_public_root, lt_caller_host};
    server->context_resolver = (struct lt_context_resolver){resolve, &server->context_service};
    lt_chain_add(&server->chain, lt_context_handler(&server->context_resolver));
}
