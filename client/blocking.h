/* Calls for a program that waits for them, such as the command line. The client has a loop and connections of its own.
 * Any thread that is no loop's may use it, and several may at once.
 *
 *     struct lt_blocking *client = lt_blocking_new(arena, &chain);
 *     const struct lt_contract *contract = lt_blocking_load(client, arena, "http://HOST/space?wsdl", 10000, error);
 *     struct lt_soap_call call = {.arena = arena, .input = value, .request.timeout = 10000};
 *     call.operation = lt_contract_find(contract, "Write", NULL, error);
 *     if (lt_blocking_call(client, &call)) ... call.output ... else ... call.error ...
 *
 * A WSDL that is at hand as text needs no client: lt_contract_read() reads it, and `request.url` says where to call. */
#ifndef LT_CLIENT_BLOCKING_H
#define LT_CLIENT_BLOCKING_H

#include "client/rendezvous.h"
#include "client/soap/call.h"

struct lt_blocking;

/* Copies `chain`. The client lasts until `arena` is freed, when no call may be under way. */
struct lt_blocking *lt_blocking_new(struct lt_arena *arena, const struct lt_chain *chain);

/* For all later calls and downloads. The texts outlive the client. */
void lt_blocking_set_tls(struct lt_blocking *client, const struct lt_tls_client *tls);

/* Likewise; they take NULL. */
void lt_blocking_set_proxy(struct lt_blocking *client, const struct lt_proxy *proxy);
void lt_blocking_set_watcher(struct lt_blocking *client, const struct lt_watcher *watcher);

/* From now on, threads wait for their calls with `await`, and cancel those that it breaks off. */
void lt_blocking_wait_with(struct lt_blocking *client, lt_await *await);

/* Prepares a wait of that kind for something else on the client's loop. */
void lt_blocking_expect(const struct lt_blocking *client, struct lt_rendezvous *rendezvous);

/* Reads a WSDL and its imports from a URL or a file; `timeout` is for each document, and 0 for none. It keeps nothing,
 * as client/soap/loading.h can. NULL on failure. */
const struct lt_contract *lt_blocking_load(struct lt_blocking *client, struct lt_arena *arena, const char *location,
                                           int64_t timeout, struct lt_error *error);

/* Fills in the request's client and its TLS. */
void lt_blocking_equip(const struct lt_blocking *client, struct lt_request *request);

/* Fills in `request.client`, makes the call and says whether it has an output. */
bool lt_blocking_call(struct lt_blocking *client, struct lt_soap_call *call);

/* The same for plain HTTP; the outcome is in the call. */
void lt_blocking_send(struct lt_blocking *client, struct lt_http_call *call);

#endif
