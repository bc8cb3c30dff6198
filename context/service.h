/* Contexts for exchanges: the one that a request names, and the one that follows a browser. */
#ifndef LT_CONTEXT_SERVICE_H
#define LT_CONTEXT_SERVICE_H

#include "context/context.h"
#include "message/context.h"

#define LT_CONTEXT_PATH "/context"

/* The id of such a context is its browser's cookie. */
#define LT_SESSION_CONTEXT_TYPE LT_CONTEXT_TYPES "session"

/* What the bindings know of the server. It outlives them. */
struct lt_context_service {
    struct lt_contexts *contexts;
    const void *server;
    const char *(*root)(const void *server, struct lt_exchange *exchange);
    const char *(*host)(const void *server, struct lt_exchange *exchange);
};

/* The exchange's caller, at work on a context in `unit`. */
struct lt_context_use lt_context_use_of(const struct lt_context_service *service, struct lt_exchange *exchange,
                                        struct lt_unit *unit, const char *id);

/* lt_context_value(), with `foreign`, and with `service` and `manager`, which are references to this server in XML. */
const struct lt_value *lt_context_as_served(const struct lt_context_service *service, struct lt_exchange *exchange,
                                            const struct lt_stored_context *context);

/* Makes the exchange's error, which is the core's, a fault. */
enum lt_move lt_context_fault(struct lt_exchange *exchange);

/* It fits the handler's resolver. Nothing is fetched: the context is in the store, or in the header, or unknown. */
enum lt_move lt_context_resolve(const void *service, struct lt_exchange *exchange, struct lt_context_claim claim);

/* Gives the exchange the context of its cookie, or a new one, unless it has one; and sets the cookie. Then the exchange
 * goes on as `proceed` says. */
enum lt_move lt_context_follow_browser(const struct lt_context_service *service, struct lt_exchange *exchange,
                                       int64_t timeout, enum lt_move (*proceed)(void *argument), void *argument);

#endif
