/* /wsman: the management service's resources by WS-Management (DSP0226), WS-Transfer and WS-Enumeration 2004/09. It is
 * a view: each request becomes operations of that service, which checks the rights. resources.c says which. */
#ifndef LT_CONSOLE_WSMAN_WSMAN_H
#define LT_CONSOLE_WSMAN_WSMAN_H

#include "base/expression/expression.h"
#include "message/exchange.h"

struct lt_wsman_setup {
    const struct lt_endpoint *management;
    const struct lt_environment *environment;
    const char *(*address)(const void *server, struct lt_exchange *exchange); /* by which the caller came */
    const void *server;
};

/* The endpoint lives in `arena`, and what `setup` points to outlives it. */
const struct lt_endpoint *lt_wsman_endpoint(struct lt_arena *arena, const struct lt_wsman_setup *setup);

struct lt_text lt_wsman_wsdl(struct lt_arena *arena);

#endif
