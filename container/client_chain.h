/* The chain of a client that has no app: a command's, the shell's or liblather's. */
#ifndef LT_CONTAINER_CLIENT_CHAIN_H
#define LT_CONTAINER_CLIENT_CHAIN_H

#include "handlers/handlers.h"

static inline struct lt_chain lt_client_chain(void)
{
    static const struct lt_handler_settings settings = {.limits = &lt_default_limits, .clock = &lt_system_clock};
    struct lt_chain chain;
    lt_standard_chain(&chain, &settings);
    return chain;
}

#endif
