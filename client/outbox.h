/* Messages that leave because a commit says so. They are stored unsecured, and each attempt goes through the client's
 * chain afresh, with the same MessageID. One is tried, with back-off and across restarts, until its peer has taken it
 * or it expires. The outbox runs on a loop of its own choosing; any loop may call these. */
#ifndef LT_CLIENT_OUTBOX_H
#define LT_CLIENT_OUTBOX_H

#include "base/clock.h"
#include "base/ranges.h"
#include "base/trace.h"
#include "client/request.h"
#include "message/soap.h"
#include "store/store.h"

struct lt_exchange;
struct lt_outbox;
struct lt_outgoing;
struct lt_policy;

/* All that it points to outlives the outbox. */
struct lt_outbox_setup {
    struct lt_client client; /* on whose loop it runs */
    struct lt_store *store;
    const struct lt_clock *clock;
    const struct lt_callbacks *callbacks;
    /* Called on that loop: the service's present policy or NULL, which lasts as long as `arena`. */
    const struct lt_policy *(*policy_of)(void *owner, const char *service, struct lt_arena *arena);
    void *owner;
    /* Likewise, for a message that has an `operation`: sets the request and the exchange's policy, or else its error.
     */
    bool (*equip)(void *owner, const struct lt_outgoing *message, struct lt_exchange *exchange,
                  struct lt_request *request);
};

/* These four are for a thread that is no loop's. The outbox lasts as long as `arena`, and sends between its start and
 * its stop. `tls` is copied. */
struct lt_outbox *lt_outbox_new(struct lt_arena *arena, const struct lt_outbox_setup *setup);
void lt_outbox_set_tls(struct lt_outbox *outbox, const struct lt_tls_client *tls);
void lt_outbox_start(struct lt_outbox *outbox);
void lt_outbox_stop(struct lt_outbox *outbox);

/* All of it is copied. */
struct lt_outgoing {
    const char *url; /* a message for an address of WS-MakeConnection is not sent, and waits to be fetched */
    const struct lt_soap_version *soap;
    const char *addressing_ns;
    const char *action;
    const char *message_id;
    struct lt_text blocks; /* all but Action, MessageID, To and Security */
    struct lt_text payload;
    bool is_fault;

    const char *caller;       /* the host that gave the URL, by which `callbacks` judges it; NULL for the app's own */
    const char *owner;        /* the name of that caller, or NULL */
    const char *service;      /* whose policy for replies secures it; or NULL */
    struct lt_text recipient; /* the certificate, in DER, that signed the request; or empty */
    int64_t expires_at;       /* 0 for limits.reply_time from now */

    /* A reply in a sequence that its caller offered has that sequence's header among its blocks. It counts as taken
     * only when it is acknowledged, in a later request or in the answer to an attempt. */
    const char *sequence;
    int64_t number;

    struct lt_text confirmed; /* the value of the request's signature, for a policy that confirms it; or empty */
    const char *feeder;       /* of one that waits to be fetched: the subscription that it comes from, or NULL */

    /* Of a request that the proxy of `service` has queued. It is given up when its peer blames the sender. */
    const char *operation;
    struct lt_text envelope; /* in place of `blocks` and `payload`, where nothing is to be added; or empty */

    struct lt_trace trace;
};

/* A message as the store keeps it. Unpacking is false for damaged bytes. */
struct lt_text lt_outgoing_pack(struct lt_arena *arena, const struct lt_outgoing *message);
bool lt_outgoing_unpack(struct lt_arena *arena, struct lt_text packed, struct lt_outgoing *message);

/* Adds to `unit` an operation that is refused where `caller`, or the outbox, has as much as the limits allow. It
 * belongs in the commit that accepts a request whose reply will go through the outbox. */
struct lt_operation *lt_outbox_check_room(struct lt_outbox *outbox, struct lt_unit *unit, const char *caller);

/* Adds the message to `unit`. It leaves after the commit. It is never refused: the work behind it is done. */
void lt_outbox_add(struct lt_outbox *outbox, struct lt_unit *unit, const struct lt_outgoing *message);

/* Adds to `unit` that these messages of a sequence are taken; with NULL, that all are given up. */
void lt_outbox_settle(struct lt_unit *unit, const char *sequence, const struct lt_ranges *numbers);

/* For an acknowledgement: one attempt, from memory. It takes the place of one with the same `key` that has not left.
 * One that waits to be fetched is stored, if there is room. */
void lt_outbox_send_once(struct lt_outbox *outbox, const char *key, const struct lt_outgoing *message);

/* Any thread may say that a message is due. */
void lt_outbox_wake(struct lt_outbox *outbox);

#endif
