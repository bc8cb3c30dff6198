/* The core of the streams, which knows neither frames nor XML. A binding makes a call, and takes one step after
 * another. Each step returns what an endpoint does. It goes on with `then` after a success, and otherwise with a fault.
 */
#ifndef LT_STREAMS_STREAM_H
#define LT_STREAMS_STREAM_H

#include "streams/service.h"

#define LT_STREAM_CONTEXT_TYPE LT_KEPT_CONTEXT_TYPES "stream"

/* What has been agreed. It lives in its call's arena. */
struct lt_stream {
    const char *id; /* of its context */
    bool is_receiving;
    struct lt_event common;        /* its topic, its layout or NULL, and all else that its records share */
    const struct lt_value *blocks; /* a list of the headers that say so, as they were offered */
    bool is_binary;
    bool is_compressed;
    bool allows_gaps;
    int64_t requirements;   /* of the policy that it was negotiated under */
    bool is_private;        /* its records never travel in clear text */
    const char *key_digest; /* of one that is binary and private */
    int64_t lifetime;
    struct lt_caller caller;  /* without its rights */
    const char *owner;        /* as lt_caller_as_owner() gave it */
    const char *subscription; /* of a receiver */
    bool is_of_stage;         /* of a dataflow, so no request can use it */

    int64_t position; /* of a sender: the number of its last record */
    int64_t checksum; /* of that record, after a negotiation */
    int64_t expires_at;
};

struct lt_stream_call;

typedef enum lt_move lt_stream_step(struct lt_stream_call *call);

/* It lives in its exchange's arena, and starts zeroed but for the first three. */
struct lt_stream_call {
    const struct lt_stream_service *service;
    struct lt_exchange *exchange;
    void *binding;
    struct lt_stream stream;
    lt_stream_step *then;

    /* For lt_stream_submit(). */
    void *state;
    enum lt_move (*conclude)(struct lt_stream_call *call, const struct lt_unit *unit);
};

static inline const struct lt_limits *lt_stream_limits(const struct lt_stream_call *call)
{
    return call->service->events->environment->limits;
}

static inline int64_t lt_stream_now(const struct lt_stream_call *call)
{
    return lt_clock_now(call->service->events->environment->clock);
}

static inline bool lt_stream_came_by_tls(const struct lt_stream_call *call)
{
    return call->service->came_by_tls(call->service->server, call->exchange);
}

/* stream.c */

/* From its context, whose entries have been read, into the error's arena. It sets all but the id. */
bool lt_stream_restore(struct lt_stream *stream, const struct lt_stored_context *context, struct lt_error *error);

/* Reads the stream of that context. */
enum lt_move lt_stream_open(struct lt_stream_call *call, const char *id, lt_stream_step *then);

/* Completes its context, together with what the exchange's unit holds. Where the exchange has an error, that becomes
 * the reason, and `then` is not used. */
enum lt_move lt_stream_end(struct lt_stream_call *call, lt_stream_step *then);

/* Both are for a request that has passed the handlers of logins and security, as frames have not. */
bool lt_stream_is_callers(const struct lt_stream_call *call);
bool lt_stream_check_privacy(const struct lt_stream_call *call);
/* Says of a stream that is another's what would be said if there were none. */
enum lt_move lt_stream_disown(struct lt_stream_call *call);

/* What the policy of /streams demands now. */
int64_t lt_stream_requirements(const struct lt_stream_call *call);

/* How much a sender may put into a request. */
int64_t lt_stream_window(const struct lt_stream_call *call);

/* For the core's own files. */

/* The entries of its context. */
const struct lt_value *lt_stream_entries(struct lt_arena *arena, const struct lt_stream *stream);
struct lt_context_use lt_stream_use(const struct lt_stream_call *call, struct lt_unit *unit);

/* When the stream ends if this is its last request. That moves in steps, so that few requests write it. */
int64_t lt_stream_next_end(const struct lt_stream_call *call);

/* `conclude` gives the answer unless the store has failed, and then the unit is freed. */
enum lt_move lt_stream_submit(struct lt_stream_call *call, struct lt_unit *unit, void *state,
                              enum lt_move (*conclude)(struct lt_stream_call *call, const struct lt_unit *unit));

/* negotiation.c */

/* Each list has strings, the most wanted first. */
struct lt_stream_offer {
    struct lt_stream wanted; /* the id of one that goes on; its direction, `common`, blocks, key and lifetime */
    struct lt_terms terms;   /* of a receiver's subscription */
    const struct lt_value *representations;
    const struct lt_value *transports;
    const struct lt_value *compressions;
    const struct lt_value *reliabilities;
    const struct lt_value *securities;
};

struct lt_stream_answer {
    const char *representation;
    const char *transport;
    const char *compression;
    const char *reliability;
    const char *security;
    struct lt_open_port port;
};

/* Whether a sender's records can be those of a topic that has a type. */
bool lt_stream_check_fit(const struct lt_layout *layout, const struct lt_channel *channel, struct lt_error *error);

/* Adds the context of a stream whose terms are settled, and sets its id. `host` is NULL for one of a stage. */
const struct lt_context_action *lt_stream_add_context(struct lt_arena *arena, const struct lt_context_use *use,
                                                      struct lt_stream *stream, const char *host);

/* Begins the call's stream, or changes the one that it has opened. A receiver's position is then its cursor. The offer
 * and the answer last as long as the call. */
enum lt_move lt_stream_negotiate(struct lt_stream_call *call, struct lt_stream_offer *offer,
                                 struct lt_stream_answer *answer, lt_stream_step *then);

/* intake.c */

struct lt_run_source {
    /* False after the last run, or with the exchange's error set. The head is sound, and the bytes last as long as the
     * exchange. */
    bool (*next)(struct lt_stream_call *call, struct lt_record_run *run);
    bool is_heavy; /* it is too much for a loop, and may be read on the pool */
};

/* Publishes the records that follow the stream's position, and moves that. One that is wrong ends the stream, after
 * those of the runs before it. */
enum lt_move lt_stream_take_in(struct lt_stream_call *call, struct lt_run_source source, lt_stream_step *then);

/* outflow.c */

/* It starts zeroed, and may be used again. */
struct lt_stream_pull {
    int64_t position; /* before: what the receiver has had; after: what it has with these */
    int64_t wait;

    /* These last until the next pull. */
    struct lt_arena *arena;
    struct lt_record_run *runs;
    size_t run_count;
    const char *successor; /* or NULL */

    /* Its own. */
    struct lt_stream_call *call;
    struct lt_errand errand;
    struct lt_work conversion;
};

/* Whether the receiver's topic keeps its events until they are confirmed. */
bool lt_stream_holds_topic(const struct lt_stream_call *call);

enum lt_move lt_stream_pull(struct lt_stream_call *call, struct lt_stream_pull *pull, lt_stream_step *then);

#endif
