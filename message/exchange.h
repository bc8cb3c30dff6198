/* An exchange is one request and its reply on their way through a chain of handlers.
 *
 * A server runs the chain inbound, then its endpoint (a service), then the chain outbound. A client runs it outbound,
 * then its endpoint (which sends), then inbound. An exchange stays on its loop; while it is suspended, it holds no
 * thread. It owns its arena and its two messages. */
#ifndef LT_MESSAGE_EXCHANGE_H
#define LT_MESSAGE_EXCHANGE_H

#include "io/loop.h"
#include "message/caller.h"
#include "message/fault.h"
#include "message/mime/packaging.h"
#include "message/wire.h"

struct lt_exchange;
struct lt_header_tasks;
struct lt_policy;
struct lt_reliable_terms;
struct lt_unit;

enum lt_move {
    LT_NEXT,    /* go on */
    LT_REPLY,   /* the outbound message is the answer: skip the rest of the way in */
    LT_SUSPEND, /* lt_exchange_resume() will say, later and on the exchange's loop */
    LT_FAULT,   /* the exchange's error is the answer */
};

/* Handlers run inbound in this order, and outbound in the reverse. */
enum lt_phase {
    LT_PHASE_CODING,
    LT_PHASE_LOG,
    LT_PHASE_TRANSPORT,
    LT_PHASE_REPRESENTATION,
    LT_PHASE_SECURITY,
    LT_PHASE_ACCESS,
    LT_PHASE_REPLAY,
    LT_PHASE_ADDRESSING,
    LT_PHASE_RELIABLE,
    LT_PHASE_CONTEXT,
    LT_PHASE_APP,
    LT_PHASE_COMMIT,
};

/* Any function may be NULL. A reply or a fault goes out through every handler, also those that the request never
 * reached. `self` is shared by all loops; what belongs to one exchange goes into lt_exchange_slot(). */
struct lt_handler {
    enum lt_phase phase;
    void *self;
    bool (*understands)(void *self, const struct lt_exchange *exchange, struct lt_name block);
    enum lt_move (*on_inbound)(void *self, struct lt_exchange *exchange);
    enum lt_move (*on_outbound)(void *self, struct lt_exchange *exchange);
    enum lt_move (*on_fault)(void *self, struct lt_exchange *exchange);
};

enum {
    LT_MOST_HANDLERS = 14
};

struct lt_chain {
    struct lt_handler handlers[LT_MOST_HANDLERS];
    int count;
};

/* Puts the handler after those of the same or an earlier phase. */
void lt_chain_add(struct lt_chain *chain, struct lt_handler handler);

/* What lies at the chain's inner end for a server, or its outer end for a client. */
struct lt_endpoint {
    enum lt_move (*serve)(void *self, struct lt_exchange *exchange);
    void *self;
    bool is_soap;   /* otherwise its messages are JSON, forms or plain bytes */
    bool takes_xml; /* beside those: a document, which is read as SOAP if it is an envelope */
    /* Of header blocks, beside those of the handlers. It may be NULL. */
    bool (*understands)(const struct lt_exchange *exchange, struct lt_name block);
    /* May be set: rewrites a body that is not well-formed XML, on any thread, and says whether to read it again. */
    bool (*mend)(struct lt_exchange *exchange, const struct lt_limits *limits);
    bool takes_blobs; /* in the Body, for attachments that do not fit in memory */
    bool relays; /* it may pass a message on: a package is kept as it came, and the Body's encoding is not judged */
    bool changes_tree; /* of the request, as all do that relay; the others get a packed one (base/xml.h) */
    bool owns_path;    /* all levels of the request's path only name the service */
    bool takes_frames; /* of a binary stream, which it reads itself; they may hold a key */
};

struct lt_inbound {
    struct lt_wire wire;
    const char *media_type; /* in lower case, or NULL */
    const char *charset;
    const char *action;     /* NULL when none, or an empty one, was given */
    bool is_action_binding; /* given by WS-Addressing, and so more than the hint that SOAPAction is */
    enum lt_packaging packaging;
    const struct lt_value *attachments; /* a list of those that a request's envelope does not refer to; or NULL */
    struct lt_buffer package;           /* as it came, for an endpoint that relays; `wire.body` is then its root part */
    xmlDoc *document;
    struct lt_envelope envelope;
    const struct lt_value *value; /* of JSON or a form */
    bool is_form;
    const char *doubt; /* why a reply is not known to come from a trusted peer, although the policy asks; or NULL */
    /* Set by the endpoint of frames, once it knows their stream: writes the envelope that they stand for, or gives up
     * soon after `most` bytes. Nothing is converted unless a handler calls it. */
    void (*write_envelope)(const void *frames, struct lt_buffer *out, size_t most);
    const void *frames;
};

struct lt_outbound {
    struct lt_wire wire;
    const char *content_type; /* once `wire.body` is written */
    const char *action;
    const char *addressing_ns;    /* of the WS-Addressing that a client's request is to have, or NULL */
    const char *message_id;       /* of a client's one-way message, which asks for no reply; or NULL */
    bool is_acknowledgement;      /* alone: it answers nothing, and takes the connection whatever ReplyTo says */
    struct lt_buffer blocks;      /* of an envelope's Header */
    struct lt_buffer payload;     /* of its Body */
    struct lt_binaries binaries;  /* in that */
    enum lt_packaging packaging;  /* of a client's request */
    struct lt_text root;          /* the envelope in `wire.body`, once that is a package; otherwise empty */
    const struct lt_value *value; /* for JSON */
    bool is_sealed;               /* `wire.body` is the secured envelope already */
    bool is_relayed;              /* and that, with `content_type`, is another node's message, which leaves as it is */
    bool is_empty;                /* no message goes back: the request was one-way */
    const char *sequence;         /* that the caller offered, where the reply has its header among the blocks */
    int64_t number;               /* in that */
    struct lt_text confirmed;     /* the signature of the request that a client's message answers; or empty */
    bool is_written; /* the whole reply has left, as far as the listener knows when it frees the exchange */
};

/* What handlers that let a request take effect only once tell its service. Such a handler adds an operation to the
 * exchange's unit, which records the request and the unit's `sequel`. If the service leaves the unit there, the handler
 * adds the reply and commits it: the commit handler does not. */
struct lt_once {
    bool is_promised;
    const char *lane; /* the jobs of a lane run one after another, in the order of their acceptance; or NULL */
    bool is_repeat;  /* an earlier copy took effect, and left no reply. Without a job, that is answered as ReplyLost. */
    const char *job; /* of that copy's sequel: the service answers from it, and starts nothing */
};

enum lt_interruption {
    LT_CALLER_GONE,
    LT_SERVER_STOPPING,
};

enum lt_stage {
    LT_STAGE_INBOUND,
    LT_STAGE_ENDPOINT,
    LT_STAGE_OUTBOUND,
    LT_STAGE_FAULTING,
    LT_STAGE_FINISHED,
};

struct lt_exchange {
    struct lt_arena *arena;
    struct lt_loop *loop;
    const struct lt_chain *chain;
    const struct lt_endpoint *endpoint;
    bool is_client;
    const char *peer;                         /* the other side's host, in digits */
    const char *root;                         /* `scheme://HOST:PORT` of the listener, unless that is HTTP's; or NULL */
    const struct lt_soap_version *soap;       /* NULL where the endpoint speaks no SOAP */
    const struct lt_policy *policy;           /* or NULL; it outlives the exchange */
    const struct lt_regime *regime;           /* likewise; NULL where the app or the route is open to all */
    const char *service;                      /* whose route the request came by, or NULL */
    const struct lt_reliable_terms *reliable; /* of that service, where the app defines it; otherwise NULL */
    bool is_lossy; /* its transport loses messages, so a gap in a sequence is told at once, with a Nack */
    struct lt_kept_request *kept;   /* of a delivery from the inbox; otherwise NULL */
    int64_t peer_clock_lead;        /* milliseconds by which a client knows that its peer's clock is ahead */
    const struct lt_value *secrets; /* a list of what to mask in a client's messages; NULL keeps them out of the log */
    const struct lt_header_tasks *header_tasks; /* the app's, or NULL */
    struct lt_credentials credentials;
    struct lt_caller caller;
    const struct lt_value *context; /* that the request is in, as a task reads it; or NULL */
    const char *traceparent;        /* these two are of W3C Trace Context, and may be NULL */
    const char *tracestate;
    struct lt_inbound in;
    struct lt_outbound out;
    struct lt_error error;
    struct lt_fault fault;

    /* Operations that must be on disk before the reply leaves, or NULL. Handlers and services add to it; a service that
     * needs results takes it and submits it itself. */
    struct lt_unit *unit;
    struct lt_once once;

    /* Whoever suspends for a wait that may be long sets this; it must lead to a resumption soon. */
    void (*interrupt)(void *waiter, enum lt_interruption why);
    void *waiter;

    /* Set by a listener that can send a reply in parts, past the handlers, while its endpoint is suspended. The first
     * part takes `out.content_type` and the fields along. `sent` is called once, later; then the next may follow. */
    void (*send_part)(struct lt_exchange *exchange, struct lt_text part, void (*sent)(void *sender), void *sender);

    /* May be set before the start. Hears of each move, LT_SUSPEND too, while `stage` and `position` say whose it is. */
    void (*observe)(struct lt_exchange *exchange, enum lt_move move);

    /* The chain's own. */
    void (*finished)(struct lt_exchange *exchange);
    void *owner;
    enum lt_stage stage;
    int position;
    bool is_interrupted;
    enum lt_interruption interruption;
    void *slots[LT_MOST_HANDLERS];
};

struct lt_exchange *lt_exchange_new(struct lt_loop *loop, const struct lt_chain *chain);
void lt_exchange_free(struct lt_exchange *exchange);

/* Runs the exchange. `finished` is called exactly once, perhaps before this returns. A listener that refuses a
 * request sets the error first, and the transport handler turns that into the fault. */
void lt_exchange_start(struct lt_exchange *exchange, void (*finished)(struct lt_exchange *exchange), void *owner);

/* Goes on as if whoever suspended had returned `move`. */
void lt_exchange_resume(struct lt_exchange *exchange, enum lt_move move);

/* Ends a long wait, now or when one begins. */
void lt_exchange_interrupt(struct lt_exchange *exchange, enum lt_interruption why);

/* The running handler's own place in this exchange. */
void **lt_exchange_slot(struct lt_exchange *exchange);

/* What the first handler of that phase has put there, or NULL. */
void *lt_exchange_slot_of(const struct lt_exchange *exchange, enum lt_phase phase);

/* Frees the inbound bytes and tree, once all that is needed has been copied: a waiting caller should cost little. */
void lt_exchange_release_input(struct lt_exchange *exchange);

/* Whether a handler processes such header blocks. */
bool lt_chain_understands(const struct lt_exchange *exchange, struct lt_name block);

/* Whether a handler or the endpoint knows each inbound header block that is marked mustUnderstand. */
bool lt_exchange_check_understanding(struct lt_exchange *exchange);

/* Whether the request's WS-Addressing action, if it has one, is `expected`. That of its operation may be NULL. */
bool lt_exchange_check_action(struct lt_exchange *exchange, const char *expected);

/* Sets the error and yields LT_FAULT. */
#define lt_fault(exchange, ...) (lt_error_set(&(exchange)->error, __VA_ARGS__), LT_FAULT)

#endif
