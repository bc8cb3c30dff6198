/* A call of one operation of a contract, on a loop: a value goes out through the client's chain, and a value or a fault
 * comes back. */
#ifndef LT_CLIENT_SOAP_CALL_H
#define LT_CLIENT_SOAP_CALL_H

#include "client/http/call.h"
#include "contract/contract.h"

struct lt_exchange;
struct lt_policy;

/* Lives inside whatever it is about, and starts zeroed but for the first group. The results are in `arena`. */
struct lt_soap_call {
    struct lt_arena *arena;
    const struct lt_contract_operation *operation;
    const struct lt_value *input;
    struct lt_request request; /* with no method or body; without a URL, the call goes to the operation's address */
    struct lt_text blocks;     /* well-formed header blocks, or empty */
    const char *addressing_ns; /* of a WS-Addressing to use although the binding requires none, or NULL */
    const struct lt_policy *policy; /* or NULL */
    const struct lt_value *secrets; /* a list of texts for the message log to mask, or NULL */
    enum lt_packaging packaging;    /* where it is unsaid, the WSDL's policy decides */
    bool takes_blobs;               /* among its outputs; it needs an open spool */
    bool needs_https;
    /* May be set, for soap.udp: is given a copy of the call with the results of each answer, and the call itself ends
     * by its timeout. The chain must have no pool. */
    void (*each_answer)(const struct lt_soap_call *answer, const char *from);
    bool is_dry_run; /* nothing is sent, and the output is the envelope as a string */

    const struct lt_value *output; /* NULL on failure; an empty record where the operation has none */
    struct lt_error error;         /* of a fault, its innermost code and its reason */
    enum lt_effect effect;         /* of a failure */
    int status;                    /* of the HTTP reply, or 0 */
    int64_t retry_after;           /* milliseconds, as that reply asks; or 0 */
    size_t answer_count;
    bool is_fault;
    bool is_unverified;            /* the fault lacks the signature that the policy demands; its reason says so too */
    const char *fault_name;        /* of the detail's element, where the contract declares it; or NULL */
    const struct lt_value *detail; /* of a fault: decoded where it is declared, otherwise XML or text; or NULL */

    /* Its own. */
    void (*done)(struct lt_soap_call *call);
    struct lt_exchange *exchange;
    struct lt_http_call http;
};

/* `done` is called exactly once, perhaps before this returns. Input that the schema refuses is LT_INVALID_INPUT. */
void lt_soap_call_start(struct lt_soap_call *call, void (*done)(struct lt_soap_call *call));

/* Makes `done` come soon, perhaps before this returns. */
void lt_soap_call_cancel(struct lt_soap_call *call);

/* For whoever carries the call by other means. The first writes the request into `exchange`, or fails with its error.
 * The second makes the results from `call->exchange`, `status` and `http.origin`. */
bool lt_soap_call_write(struct lt_soap_call *call, struct lt_exchange *exchange);
void lt_soap_call_read(struct lt_soap_call *call);

#endif
