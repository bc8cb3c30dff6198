/* Reliable calls for a program that waits for them, with a store of its own. One thread uses it at a time. */
#ifndef LT_CLIENT_RELIABLE_BLOCKING_H
#define LT_CLIENT_RELIABLE_BLOCKING_H

#include "client/blocking.h"
#include "client/reliable/soap.h"

struct lt_blocking_sender {
    const struct lt_blocking *client;
    struct lt_loop *loop;
    struct lt_store *store;
    struct lt_sender *sender;
};

/* Lives inside whatever it is about. */
struct lt_awaited_call {
    struct lt_soap_call soap;
    struct lt_reliable_call reliable;

    /* Its own. */
    struct lt_sender *sender;
    struct lt_letter letter;
    struct lt_rendezvous rendezvous;
    bool is_done;
};

/* With no `folder`, the store is in memory. The sender lasts until `arena` is freed, which must come before the end of
 * `client`; it then ends its sequences. NULL on failure. */
struct lt_blocking_sender *lt_blocking_sender_new(struct lt_arena *arena, struct lt_blocking *client,
                                                  const char *folder, struct lt_error *error);

/* Starts a call whose `reliable` is prepared. Each must be awaited. */
void lt_blocking_sender_start(struct lt_blocking_sender *sender, struct lt_awaited_call *call);

/* Gives `call->soap` its results. After `timeout`, unless that is negative, it is cancelled and fails with LT_TIMEOUT.
 */
void lt_blocking_sender_await(struct lt_blocking_sender *sender, struct lt_awaited_call *call, int64_t timeout);

bool lt_blocking_sender_forget(struct lt_blocking_sender *sender, const char *key, struct lt_error *error);

#endif
