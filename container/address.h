/* The addresses of a server and of an exchange's two ends, also where a proxy stands between them. A function that
 * services are handed takes its `server`, a struct lt_server, as they know it. */
#ifndef LT_CONTAINER_ADDRESS_H
#define LT_CONTAINER_ADDRESS_H

#include "message/exchange.h"

struct lt_server;

const char *lt_machine_name(struct lt_arena *arena);

/* The URL of the server's root, for those who have not called it. Where it listens on every address, that has `host`;
 * or is NULL, if `host` is. */
const char *lt_server_own_root(const struct lt_server *server, struct lt_arena *arena, const char *host);

/* Whether the peer is one of `proxies`. */
bool lt_is_from_proxy(const struct lt_server *server, const struct lt_exchange *exchange);

/* The URL by which the caller reaches the server's root, without a slash at its end. */
const char *lt_public_root(const void *self, struct lt_exchange *exchange);

/* The root with the request's path. */
const char *lt_requested_address(const void *server, struct lt_exchange *exchange);

/* Whether TLS has carried the request to the server, or to a proxy before it. */
bool lt_came_by_tls(const void *server, struct lt_exchange *exchange);

/* The caller's host, in digits. Behind one of `proxies`, it is the one that the proxy names, or else "unknown". */
const char *lt_caller_host(const void *server, struct lt_exchange *exchange);

#endif
