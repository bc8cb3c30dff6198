/* Takes an envelope's parts through the client's chain to a URL, and its answer back, with no contract. */
#ifndef LT_CLIENT_SOAP_POST_H
#define LT_CLIENT_SOAP_POST_H

#include "client/http/call.h"
#include "message/exchange.h"

struct lt_block_names {
    struct lt_name *all;
    size_t count;
};

bool lt_block_names_have(struct lt_block_names names, struct lt_name block);

/* It lives in its exchange's arena, and goes with lt_exchange_free(). */
struct lt_post {
    /* Set its `soap` and `policy`, and of `out`: action, addressing_ns, message_id, blocks, payload and any fields.
     * Afterwards `in.wire.status` is 0 unless a whole answer came, and `error` is set if none did, or it is unsound. */
    struct lt_exchange *exchange;
    struct lt_block_names known; /* may be set: further header blocks of the answer that count as understood */
    struct lt_http_call http;    /* afterwards, for its origin and the outcome's effect */
    void (*done)(struct lt_post *post);
    void *owner;
};

/* The headers of WS-ReliableMessaging in the answer count as understood. */
struct lt_post *lt_post_new(const struct lt_client *client);

/* The request needs no client, method or body. `done` is called exactly once, perhaps before this returns;
 * lt_exchange_interrupt() makes that come soon. */
void lt_post_send(struct lt_post *post, const struct lt_request *request, void (*done)(struct lt_post *post),
                  void *owner);

#endif
