/* A request on its way to a service that reads the envelope itself, and that service's answer on its way back.
 *
 * The relay takes out the header blocks that were meant for lather, and changes no more than it must: a message goes on
 * as the bytes that came, if nothing is taken out or added; as the same document, if blocks are only taken out; and
 * otherwise in a new envelope. How it travels is its carrier's business. */
#ifndef LT_SERVICES_RELAY_RELAY_H
#define LT_SERVICES_RELAY_RELAY_H

#include "message/exchange.h"
#include "services/backend.h"

struct lt_relay;

/* What is added for the service. */
struct lt_relay_terms {
    const struct lt_policy *policy;     /* or NULL */
    const struct lt_soap_version *soap; /* NULL for the caller's */
    const char *addressing_ns;          /* NULL leaves it to the WSDL */
    bool has_login;                     /* which stands in for the caller's */
    int64_t timeout;
};

struct lt_carrier {
    /* Is called on the caller's loop, when the onward exchange has the request. It leads to lt_relay_answer() and
     * lt_relay_finish(), or to the latter alone with `move` set. */
    void (*send)(struct lt_relay *relay);
    /* Makes that happen soon. It is called at most once, on the same loop, and may be NULL. */
    void (*cancel)(struct lt_relay *relay);
    /* May be set: looks at the request before that changes, on any thread. A failure sets the exchange's error. */
    bool (*steer)(struct lt_relay *relay);

    bool is_later;        /* the request may leave after its caller has, so it has nothing of the caller's connection */
    bool writes_envelope; /* itself, from blocks and a payload */
    bool wants_plain_xml; /* written from our tree, so that the service's parser cannot read it differently */
};

/* Lives inside whatever it is about, in the exchange's arena, and starts zeroed but for the first group. */
struct lt_relay {
    struct lt_service_call *call;
    const struct lt_relay_terms *terms;
    const struct lt_carrier *carrier;
    struct lt_exchange *onward; /* a client's, with an endpoint; the relay frees it */

    enum lt_move move; /* with which the caller's exchange goes on */
    bool is_answered;  /* lt_relay_answer() has been called, so `onward` is no longer the carrier's */

    /* Its own. */
    struct lt_endpoint endpoint;
    struct lt_timer timer;
    struct lt_work work;
    void (*step)(struct lt_relay *relay);
    void (*after)(struct lt_relay *relay);
    struct lt_letter letter;
    bool is_starting;
    bool is_in_sequence;    /* the request has a header of WS-RM */
    bool is_addressed;      /* or of WS-Addressing, */
    bool passes_addressing; /* and those go on as they came */
    enum lt_effect effect;
};

/* For a kind of backend: a block for the ultimate receiver is the service's to understand. */
bool lt_relay_understands(const void *settings, const struct lt_exchange *exchange, struct lt_name block);

/* Yields what a backend's `serve` returns. */
enum lt_move lt_relay_start(struct lt_relay *relay);

/* On the onward exchange's loop, when that has ended: makes its answer or its error the caller's, frees it, and calls
 * `after` on that loop. `effect` is that of a failure. */
void lt_relay_answer(struct lt_relay *relay, enum lt_effect effect, void (*after)(struct lt_relay *relay));

/* On the caller's loop: resumes the exchange. */
void lt_relay_finish(struct lt_relay *relay);

/* For the relay's own files. They are for any thread. */
void lt_relay_write_request(struct lt_relay *relay);
void lt_relay_write_answer(struct lt_relay *relay);
bool lt_relay_check_intent(const struct lt_service_call *call);
bool lt_relay_pass_request_fields(const struct lt_relay *relay);
void lt_relay_pass_reply_fields(const struct lt_relay *relay);

#endif
