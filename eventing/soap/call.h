/* A SOAP request to the event source or to a subscription's manager, and the steps that all standards share.
 * A step that returns false has made the exchange's fault. */
#ifndef LT_EVENTING_SOAP_CALL_H
#define LT_EVENTING_SOAP_CALL_H

#include "eventing/rights.h"
#include "eventing/service.h"
#include "eventing/soap/subscriber.h"
#include "stubs/service.h"

/* It lives in its exchange's arena. */
struct lt_event_call {
    struct lt_stub_call *stub;
    struct lt_exchange *exchange;
    struct lt_arena *arena;
    struct lt_error *error;
    const struct lt_event_service *service;
    const struct lt_protocol *protocol;
    const xmlNode *payload;    /* may be NULL */
    const char *addressing_ns; /* of its headers, or NULL */
    int64_t now;

    /* Of the subscription that it makes, or that it is about. */
    struct lt_terms terms;
    struct lt_value *filters;
    struct lt_soap_subscriber subscriber;
    const char *asked_expiry; /* where that is granted as it stands */

    const struct lt_errand *errand; /* the last that was done */
    struct lt_name unknown;         /* the fault for a subscription that is not there */
    struct lt_name failed;          /* the fault for any other failure of the core, or none */
    enum lt_move (*next)(struct lt_event_call *call);
    void *state; /* the operation's own */
};

typedef enum lt_move lt_event_step(struct lt_event_call *call);

/* call.c */

struct lt_event_call *lt_event_call_new(struct lt_stub_call *stub, const struct lt_protocol *protocol);

/* The first such header block, or NULL. */
const xmlNode *lt_call_header(const struct lt_event_call *call, const char *ns, const char *local);

/* The id of the subscription that the request's path or reference parameter names, or NULL. */
const char *lt_call_identifier(const struct lt_event_call *call);

/* Looks up the subscription `id`, which may be NULL, and gives `next` the call with its terms and subscriber. */
enum lt_move lt_call_find(struct lt_event_call *call, const char *id, lt_event_step *next);

/* Does an errand about the subscription that was found. */
enum lt_move lt_call_ask(struct lt_event_call *call, struct lt_errand errand, lt_event_step *next);

/* The last step of an operation whose response has nothing in it. */
enum lt_move lt_call_acknowledge(struct lt_event_call *call);

/* Ends the subscription that was found, and acknowledges. */
enum lt_move lt_call_unsubscribe(struct lt_event_call *call);
/* Finds the subscription that the request names, does an errand of that kind, and acknowledges. */
enum lt_move lt_call_manage(struct lt_event_call *call, enum lt_errand_kind kind);

/* fault.c: each makes the fault of the error that the exchange has, and returns false. */

/* `detail` is XML, or NULL. In WS-BaseNotification it is what the fault adds to a BaseFault. */
bool lt_call_fault(struct lt_event_call *call, struct lt_name fault, const char *detail);
bool lt_call_refuse(struct lt_event_call *call, enum lt_refusal refusal, const char *detail);

/* Sets the error too. */
#define lt_call_fail(call, refusal, ...) \
    (lt_error_set((call)->error, LT_INVALID_INPUT, __VA_ARGS__), lt_call_refuse(call, refusal, NULL))

/* subscribe.c */

/* Reads where notifications go, and where the news of their end does; either element may be NULL. */
bool lt_call_read_addresses(struct lt_event_call *call, const xmlNode *consumer, const xmlNode *end_to);

/* Reads our own elements among the children of `parent`, which may be NULL. */
bool lt_call_read_extensions(struct lt_event_call *call, const xmlNode *parent);

/* Checks the addresses, and adds the subscription to the exchange's unit of work. `next` writes the response. */
enum lt_move lt_call_subscribe(struct lt_event_call *call, lt_event_step *next);

static inline char *lt_call_manager(const struct lt_event_call *call)
{
    return lt_soap_subscriber_manager(call->arena, &call->subscriber, call->terms.id);
}

#endif
