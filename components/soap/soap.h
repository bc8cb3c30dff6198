/* The kind `soap`: the operations of a WSDL as methods. Settings live in the app's arena. */
#ifndef LT_COMPONENTS_SOAP_SOAP_H
#define LT_COMPONENTS_SOAP_SOAP_H

#include "client/reliable/settings.h"
#include "client/soap/agreement.h"
#include "components/remote/peer.h"
#include "context/soap/header.h"
#include "contract/contract.h"
#include "message/policy.h"

/* The one input or output of an operation whose element is no record. */
#define LT_SOAP_VALUE "value"

struct lt_soap_settings {
    const struct lt_node *node;
    const struct lt_contract *contract; /* NULL after a mistake */
    const struct lt_soap_version *version;
    const char *addressing_ns;
    enum lt_packaging packaging;
    enum lt_context_passing passing;
    struct lt_access access;
    const struct lt_soap_method *last_read; /* or NULL */
};

struct lt_soap_block {
    const struct lt_formula *formula;
    const char *key; /* of the declared header whose value the formula is; NULL for XML */
};

struct lt_soap_method {
    const struct lt_contract_operation *operation;
    const struct lt_type *body; /* the record of those inputs that go into the body */
    struct lt_agreement agreement;
    struct lt_reliability reliability;
    bool has_bare_input;
    bool has_bare_output;
    bool is_idempotent;
    const struct lt_formula *endpoint;
    struct lt_peer_headers headers;
    struct lt_soap_block *blocks;
    size_t block_count;
};

void lt_soap_read(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component);
void lt_soap_read_method(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method);

/* Adds the `soap_headers` of `parent` to the method's blocks. */
void lt_soap_read_blocks(struct lt_reading *reading, const struct lt_node *parent, const struct lt_contract *contract,
                         struct lt_soap_method *soap);

bool lt_soap_fill_blocks(const struct lt_filling *filling, const struct lt_soap_method *soap, struct lt_buffer *out);

#endif
