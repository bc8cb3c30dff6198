/* A request to /wsman about one kind of resource. A function that returns false or NULL has made the exchange's fault.
 */
#ifndef LT_CONSOLE_WSMAN_CALL_H
#define LT_CONSOLE_WSMAN_CALL_H

#include <stdatomic.h>

#include "console/wsman/resources.h"
#include "console/wsman/wsman.h"
#include "contract/schema.h"
#include "message/wsman.h"
#include "stubs/values.h"

enum {
    LT_RELEASES_REMEMBERED = 1024
};

struct lt_wsman {
    struct lt_wsman_setup setup;
    struct lt_endpoint endpoint;
    const struct lt_endpoint *enumeration;
    atomic_int_fast64_t released[LT_RELEASES_REMEMBERED]; /* a ring of the ids of enumerations */
    atomic_size_t release_count;
};

/* It lives in its exchange's arena. */
struct lt_wsman_call {
    struct lt_wsman *service;
    struct lt_exchange *exchange;
    struct lt_arena *arena;
    struct lt_error *error;
    const struct lt_limits *limits;
    int64_t room; /* bytes that MaxEnvelopeSize leaves for resources, or 0 for no limit */

    const struct lt_wsman_resource *resource;
    const struct lt_contract *contract;
    struct lt_element element; /* the resource's */
    struct lt_element listed;  /* the same, unless the listing has only a summary */
    const char *member;        /* of a response that has the resource, or a list of them */
};

/* call.c */

/* Reads the control headers. */
bool lt_wsman_begin(struct lt_wsman_call *call, struct lt_wsman *service, struct lt_exchange *exchange);

/* Sets the resource, from the request's ResourceURI unless `uri` is given. */
bool lt_wsman_address(struct lt_wsman_call *call, const char *uri);
const char *lt_wsman_uri(const struct lt_wsman_call *call);

const xmlNode *lt_wsman_header(const struct lt_wsman_call *call, const char *name);

/* Adds the selectors of a SelectorSet, which may be NULL, to a record of strings. */
bool lt_wsman_read_selectors(const struct lt_wsman_call *call, const xmlNode *set, struct lt_value *selectors);

/* The type of an operation's request. */
const struct lt_schema_type *lt_wsman_inputs(const struct lt_wsman_call *call, const char *operation);
const struct lt_schema_field *lt_wsman_field(const struct lt_schema_type *type, const char *name);

/* The text of a member that is a scalar, or NULL. This makes no fault. */
const char *lt_wsman_text(const struct lt_wsman_call *call, const struct lt_value *record, const char *name);

bool lt_wsman_write_resource(const struct lt_wsman_call *call, struct lt_buffer *out, const struct lt_value *resource);

/* Writes the endpoint reference of the resource with that key as `element`, which may have the prefix `wsa` or `wxf`.
 */
void lt_wsman_write_reference(const struct lt_wsman_call *call, struct lt_buffer *out, const char *element,
                              const char *key);

/* faults.c. Each makes the fault of the error that the exchange has, and returns false. */

/* For a fault of WS-Addressing, `fault.ns` is NULL. `detail` is XML, or NULL. */
bool lt_wsman_fault(const struct lt_wsman_call *call, struct lt_name fault, const char *detail);

/* For an error of the management service. `bad_input` and `conflict` are the faults for those kinds. */
bool lt_wsman_translate(const struct lt_wsman_call *call, struct lt_name bad_input, const char *conflict);

/* Sets the error too. */
#define lt_wsman_fail(call, fault, detail, ...) \
    (lt_error_set((call)->error, LT_INVALID_INPUT, __VA_ARGS__), lt_wsman_refuse((call)->exchange, fault, detail))

/* transfer.c. `verb` is what follows WS-Transfer's namespace and a slash in the action. */
enum lt_move lt_wsman_transfer(struct lt_wsman *service, struct lt_exchange *exchange, const char *verb);

/* enumeration.c */
enum lt_move lt_wsman_enumerate(struct lt_stub_call *stub, const void *request);
enum lt_move lt_wsman_pull_resources(struct lt_stub_call *stub, const void *request);
enum lt_move lt_wsman_renew(struct lt_stub_call *stub, const void *request);
enum lt_move lt_wsman_get_status(struct lt_stub_call *stub, const void *request);
enum lt_move lt_wsman_release_enumeration(struct lt_stub_call *stub, const void *request);

#endif
