/* Reliable calls: WS-ReliableMessaging as source, on the store.
 *
 * A call is stored under its key, so a later one with that key joins it, also after a crash, and gets its outcome. The
 * calls of a channel go in one sequence, in the order in which they start. Logins, keys and HTTP fields are never
 * stored: a channel has them from its callers, and so it sends only while one of them waits. */
#ifndef LT_CLIENT_RELIABLE_SENDER_H
#define LT_CLIENT_RELIABLE_SENDER_H

#include "base/link.h"
#include "base/trace.h"
#include "client/outbox.h"
#include "client/reliable/settings.h"
#include "client/soap/post.h"
#include "message/mime/packaging.h"

enum {
    LT_TIME_FOR_FAREWELLS = 500 /* of a server that stops */
};

struct lt_sender;

/* All that it points to outlives the sender. */
struct lt_sender_setup {
    struct lt_client client; /* on whose loop it runs */
    struct lt_store *store;
    const struct lt_clock *clock;
    bool purges; /* what has expired, in all channels */
    bool logs;   /* that a sequence cannot be made yet, once for each */
};

/* What is the same for all calls of a channel. */
struct lt_channel_terms {
    struct lt_reliability reliability;
    struct lt_request request; /* its access, guard, URL and fields; the guard's callbacks outlive the sender */
    const struct lt_policy *policy;
    const struct lt_soap_version *soap;
    const char *addressing_ns;
    struct lt_text parameters;          /* header blocks for every message, also the protocol's own; or empty */
    struct lt_block_names reply_blocks; /* that the contract declares, and so are kept with an answer */
    bool offers;                        /* a sequence for replies */
    int64_t keep_time;                  /* of an outcome that is not forgotten; 0 for limits.reply_time */
};

/* Lives inside whatever it is about, and starts zeroed but for the first group. The results are in `arena`. */
struct lt_reliable_call {
    struct lt_arena *arena;
    const char *channel;
    const char *key;
    struct lt_channel_terms terms;
    const char *action;
    const char *message_id;      /* or NULL for a new one */
    const char *idempotency_key; /* for the HTTP field, or NULL */
    struct lt_trace trace;
    struct lt_text blocks;
    struct lt_text payload;
    struct lt_binaries binaries;
    enum lt_packaging packaging;
    bool wants_reply;
    bool is_idempotent;    /* where its outcome is unknown, it is sent again in a new sequence */
    bool keeps_place;      /* it is never withdrawn, so no later call of its channel can take effect without it */
    bool replaces_failure; /* it does not join a call that has failed */

    struct lt_error error; /* unless the message was taken, or has an answer */
    enum lt_effect effect; /* of that error, or of the fault that is the answer */
    int status;            /* of the answer, or 0 */
    struct lt_text answer; /* an envelope with the body of the reply or the fault, as it was verified; or empty */
    const char *doubt;     /* why that fault is not verified, or NULL */
    bool is_open;          /* the error is not its outcome: it was cancelled, or found no sequence or no room */
    bool was_settled;      /* before this call joined it */
    const char *hold_up;   /* of a call that is cancelled: the last trouble with its peer, or NULL */

    /* Its own. */
    void (*done)(struct lt_reliable_call *call);
    struct lt_link link;
    struct lt_outgoing_channel *place;
    struct lt_call_put *put; /* while it is on its way into the store */
    int64_t id;
    bool is_numbered;
    bool may_have_left; /* under an earlier number */
};

/* From a thread that is no loop's. */
struct lt_sender *lt_sender_new(const struct lt_sender_setup *setup);

/* From a thread that is no loop's, when no call is under way. Gives the sequences whose calls are all settled that long
 * to end; the others stay in the store. Takes NULL. */
void lt_sender_free(struct lt_sender *sender, int64_t patience);

/* On the sender's loop. `done` is called exactly once, later. */
void lt_reliable_call_start(struct lt_sender *sender, struct lt_reliable_call *call,
                            void (*done)(struct lt_reliable_call *call));

/* `done` is called before this returns, with LT_CANCELLED. A message that has not left is withdrawn, where that is
 * sure.
 */
void lt_reliable_call_cancel(struct lt_reliable_call *call);

/* Any thread may call it, for LT_NEWS_OF_CALLS; with 0, for all channels. */
void lt_sender_hear(struct lt_sender *sender, int64_t key);

/* Adds to `unit` that nobody will join this call again. It is never refused. */
void lt_reliable_call_forget(const char *key, struct lt_unit *unit);

#endif
