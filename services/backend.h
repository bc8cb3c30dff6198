/* What carries out a service's operations. A kind of backend is one file or folder, and a row in backends.c.
 *
 * Its key names it in a service's file: under an operation, for that one, or at the top, for all that `operations` does
 * not name.
 *
 *     operations:
 *       GetQuote: quoteTask              # short for {task: quoteTask}
 *       GetHistory: {mock: true}
 *     proxy: http://legacy/Quotes.svc
 *
 * A backend is called at the inner end of the chain, once the caller has been let in. One that works with values uses
 * lt_service_request() and lt_service_reply(), and need not know the route. One that works with XML reads `envelope`,
 * which a JSON request has too, and writes the exchange's reply itself, or for JSON uses lt_service_reply_from(). */
#ifndef LT_SERVICES_BACKEND_H
#define LT_SERVICES_BACKEND_H

#include "contract/messages.h"
#include "services/service.h"
#include "workflow/app.h"

enum {
    LT_LARGEST_ON_LOOP = 256 * 1024 /* the document of a larger message shares nothing with its loop's parser */
};

/* One request. It lives in its exchange's arena, and so does a hold on the service's app. */
struct lt_service_call {
    struct lt_exchange *exchange;
    const struct lt_service *service;
    const struct lt_host *host;
    struct lt_jobs *jobs;
    const struct lt_limits *limits;
    atomic_int_fast64_t *buffered; /* what the server's messages hold of limits.buffered */
    const struct lt_backend *backend;
    const struct lt_contract_operation *operation; /* NULL only for a kind that `takes_unknown` */

    bool is_json;
    /* The exchange's; or for JSON, one made of the request, which is valid and in the operation's version of SOAP. */
    const struct lt_envelope *envelope;
    const struct lt_value *request; /* once lt_service_request() has made it */
};

struct lt_backend_kind {
    const char *key;
    const char *other_keys; /* that may stand beside it, with a space between each two; or NULL */
    bool takes_unknown;     /* at the top, it also gets the requests that are of no operation in the contract */
    bool takes_values;      /* it calls lt_service_request(), so a large request is made ready for that off the loop */
    bool takes_blobs;       /* for attachments that do not fit in memory */
    bool relays;            /* as an endpoint's */
    bool changes_tree;      /* likewise; lt_relay_start() does */
    bool judges_rights;     /* otherwise the caller needs the service's `allow.execute`, or the app's default */

    /* Returns the backend's settings, in the reader's arena, whose cleanups run when the app is freed. `node` is the
     * mapping that has the key, and `operation` is NULL at the top. It is called for each binding that has the
     * operation. It starts nothing: `lather check` runs it. */
    void *(*read)(struct lt_reader *reader, const struct lt_node *node, const struct lt_service *service,
                  const struct lt_contract_operation *operation);

    /* Of header blocks, beside those of the handlers and those that the operation declares. Any thread may ask. It may
     * be NULL. */
    bool (*understands)(const void *settings, const struct lt_exchange *exchange, struct lt_name block);

    /* As an endpoint's, on the exchange's loop. The actions of the reply and of faults are set already. A repeat in a
     * sequence comes here too, with the exchange's `once` (message/once.h). */
    enum lt_move (*serve)(struct lt_service_call *call);
};

struct lt_backend {
    const struct lt_backend_kind *kind;
    void *settings; /* all loops share them */
};

/* Ends with NULL. */
extern const struct lt_backend_kind *const lt_backend_kinds[];

/* NULL for a backend of another kind, and after a mistake. */
const struct lt_task *lt_backend_task(const struct lt_backend *backend);

/* Validates the request, and returns its value (contract/messages.h); or NULL, with the exchange's error set. */
const struct lt_value *lt_service_request(struct lt_service_call *call);

/* Answers with the value of a reply, in SOAP or JSON. One that the contract does not allow is a fault of ours. It
 * may suspend the exchange. */
enum lt_move lt_service_reply(const struct lt_service_call *call, const struct lt_value *reply);

/* Answers with a fault. Where `code` names one that the operation declares, `detail` becomes its element. `Client.`
 * or `Sender.` before the code, or either word alone, blames the caller. A code `{namespace}name` becomes the fault's
 * own. `detail` may be NULL. */
enum lt_move lt_service_fail(const struct lt_service_call *call, const char *code, const char *reason,
                             const struct lt_value *detail);

/* Answers a JSON request with what a SOAP reply or fault says. Nothing of `reply` is kept. */
enum lt_move lt_service_reply_from(const struct lt_service_call *call, const struct lt_envelope *reply);

#endif
