/* A service's contract as its WSDL 1.1 gives it: operations, and the schema model of their messages. A contract lives
 * in the arena that it was read into and never changes, so any thread may use it. */
#ifndef LT_CONTRACT_CONTRACT_H
#define LT_CONTRACT_CONTRACT_H

#include "base/type.h"
#include "base/xml.h"
#include "contract/terms.h"
#include "message/mime/packaging.h"
#include "message/soap.h"

#define LT_NS_WSDL "http://schemas.xmlsoap.org/wsdl/"

struct lt_element;
struct lt_names;
struct lt_schema_type;

/* A part of a WSDL message has an element or a type, and is bound to the body or to a header. */
struct lt_part {
    const char *name;
    const struct lt_element *element;
    const struct lt_schema_type *type;
    bool is_header;
    const char *ns; /* of the header block that a part with a type is */
};

/* A request or a reply. contract/messages.h maps it to a value and back. */
struct lt_bound_message {
    struct lt_part *parts; /* those of the body come first */
    size_t part_count;
    const char *ns; /* that the binding states for an rpc wrapper, or NULL */
    bool is_encoded;

    const char *operation; /* its name */
    /* NULL for an empty Body. An rpc wrapper, or a Body of several parts, is an element with a field for each part. */
    const struct lt_element *body;
    const struct lt_element *headers; /* likewise, with an optional field for each declared block; or NULL */
    const struct lt_element *result;  /* the part of an rpc reply that is its return value, or NULL */
    bool has_encoded_headers;
    bool is_reply;
};

struct lt_declared_fault {
    const char *name;
    const struct lt_element *element; /* of its detail */
    const char *action;
    bool is_encoded;
};

/* One operation of one SOAP binding. */
struct lt_contract_operation {
    const char *name;
    const char *binding;
    const struct lt_soap_version *soap;
    const char *address;              /* of the first port that has this binding, or NULL */
    const char *addressing_ns;        /* of the WS-Addressing that the binding requires, or NULL */
    const char *action;               /* of the request, or NULL */
    const char *reply_action;         /* never NULL where there is an output */
    const char *fault_action;         /* of its first fault, or NULL */
    const struct lt_element *input;   /* `request.body` */
    const struct lt_element *output;  /* `reply.body` */
    const struct lt_element **faults; /* the elements of `declared_faults` */
    struct lt_declared_fault *declared_faults;
    size_t fault_count;
    bool is_one_way;

    const char *description; /* or NULL */
    struct lt_policy_offer offer;
    bool is_rpc;
    struct lt_bound_message request;
    struct lt_bound_message reply;
    const char *obstacle; /* why the operation cannot be used, or NULL; finding it or dispatching to it then fails */
    const struct lt_contract_operation *alike; /* the next whose request has the same element, or NULL */
};

/* A port that has a SOAP binding. */
struct lt_contract_port {
    const char *service;
    const char *name;
    const char *binding;
    const struct lt_soap_version *soap;
    const char *address;                      /* or NULL */
    struct lt_contract_operation *operations; /* with its address and its policies */
    size_t operation_count;
};

struct lt_contract {
    const char *ns;
    struct lt_contract_operation *operations; /* in the order of their bindings */
    size_t operation_count;
    struct lt_names *names;
    struct lt_contract_port *ports;
    size_t port_count;
};

struct lt_contract_source {
    struct lt_text text;
    const char *location; /* a path or a URL, against which imports resolve; NULL where there can be none */
    /* Gets an imported document, into `arena`. May be NULL. */
    bool (*fetch)(void *fetcher, struct lt_arena *arena, const char *location, struct lt_text *content,
                  struct lt_error *error);
    void *fetcher;
    const char *const *found_at; /* may be set: where `fetch` leaves the location that a redirect led to */
};

/* Where an import leads from the document at `base`. NULL where one from the network asks for anything but another. */
const char *lt_contract_resolve(struct lt_arena *arena, const char *base, const char *reference);

/* A location with its login and the values in its query masked, but for those of `wsdl` and `xsd`. */
const char *lt_location_shown(struct lt_arena *arena, const char *location);

/* The content of our own xs:schema for a standard namespace, where the prefix `s` stands for that; or NULL. */
const char *lt_standard_schema(const char *ns);

/* The text of a WSDL or a schema as it is parsed: with its XML declaration first, and without a schema's DTD. */
struct lt_text lt_contract_text(struct lt_arena *arena, struct lt_text text);

/* NULL on failure. */
const struct lt_contract *lt_contract_read(struct lt_arena *arena, const struct lt_contract_source *source,
                                           struct lt_error *error);

/* For whoever makes a contract: enters its requests in `names`, for dispatch. */
void lt_contract_index(struct lt_contract *contract, struct lt_arena *scratch);

/* The contract as one port has it: that port's operations alone, at its address. `name` is PORT, SERVICE/PORT, or
 * SERVICE for that service's first port. An unknown one is LT_NOT_FOUND, and names those that there are. */
const struct lt_contract *lt_contract_at_port(struct lt_arena *arena, const struct lt_contract *contract,
                                              const char *name, struct lt_error *error);

/* The first operation of that name, of those with an address if any has; with `soap` given, the first in that version.
 * A binding's overloads after the first are NAME_2, NAME_3 ... An unknown one is LT_UNKNOWN_OPERATION, and names the
 * nearest. */
const struct lt_contract_operation *lt_contract_find(const struct lt_contract *contract, const char *name,
                                                     const struct lt_soap_version *soap, struct lt_error *error);

/* The operation that a request asks for: by its body's element, or by `action` where `payload` is NULL. */
const struct lt_contract_operation *lt_contract_dispatch(const struct lt_contract *contract, const xmlNode *payload,
                                                         const char *action, struct lt_error *error);

/* The name of the element in the body of the operation's request; `local` is NULL where that is empty. */
struct lt_name lt_contract_request_name(const struct lt_contract_operation *operation);

struct lt_name lt_element_name(const struct lt_element *element);

/* The type of the element's values, as near as an app's types can say it. */
const struct lt_type *lt_element_type(struct lt_arena *arena, const struct lt_element *element);

/* The same for a message without its headers. That of an empty Body is an empty record. */
const struct lt_type *lt_body_type(struct lt_arena *arena, const struct lt_bound_message *message);

/* Validates `node` and maps it to a value in `arena`, which shares nothing with the document. A NULL `node` is read as
 * an element with nothing in it. Failures are LT_INVALID_INPUT, and name the path and what was expected. */
const struct lt_value *lt_element_decode(struct lt_arena *arena, const struct lt_element *element, const xmlNode *node,
                                         const struct lt_limits *limits, struct lt_error *error);

/* Writes `value` as that element, in schema order, or fails likewise; `out` then holds nothing of use. */
bool lt_element_encode(struct lt_buffer *out, const struct lt_element *element, const struct lt_value *value,
                       const struct lt_limits *limits, struct lt_error *error);

/* The same, and it notes the elements that hold base64, in the error's arena. */
bool lt_element_encode_noting(struct lt_buffer *out, struct lt_binaries *binaries, const struct lt_element *element,
                              const struct lt_value *value, const struct lt_limits *limits, struct lt_error *error);

#endif
