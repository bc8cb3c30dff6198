/* The wiring of the sequences that callers make. */
#include "handlers/reliable/reliable.h"

#include "container/wiring/wiring.h"

void lt_server_open_sequences(struct lt_server *server)
{
    struct lt_sequences_setup setup = {
        .store = server->host.store,
        .inbox = server->inbox,
        .outbox = server->host.outbox,
        .loop = server->host.loop,
        .clock = server->environment.clock,
        .limits = &server->settings.limits,
        .callbacks = &server->settings.callbacks,
        .settings = &server->settings.reliable,
        .server = server,
        .host = lt_caller_host,
        .root = lt_public_root,
    };
    server->sequences = lt_sequences_new(server->arena, &setup);
    lt_chain_add(&server->chain, lt_reliable_handler(server->sequences));
}
