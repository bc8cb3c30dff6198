/* Whole messages of an operation as values, in every style: document or rpc, literal or encoded. `message` is
 * `&operation->request` or `&operation->reply`. Clients and servers use the same functions. docs/mapping.md has the
 * rule, which in short is:
 *
 *   - The value is that of `message->body`: of the one element in a document-style Body, and otherwise a record with a
 *     field for each part. An empty Body is an empty record.
 *   - Declared header blocks are the record `_headers` in that value, each under its local name. All are optional.
 *   - Where a message declares headers and its body is no record, the body stands beside them as `_body`.
 *
 * Failures are LT_INVALID_INPUT or LT_LIMIT_EXCEEDED, and name the path and what was expected. */
#ifndef LT_CONTRACT_MESSAGES_H
#define LT_CONTRACT_MESSAGES_H

#include "contract/contract.h"
#include "message/exchange.h"

#define LT_KEY_HEADERS "_headers"
#define LT_KEY_BODY "_body"

/* Adds to the `payload`, `blocks` and `binaries` of `out`, for an envelope of the version `soap`; the notes of binaries
 * are made in the error's arena. A NULL `value` is an empty record. After a failure `out` is as it was. */
bool lt_message_encode(struct lt_outbound *out, const struct lt_bound_message *message,
                       const struct lt_soap_version *soap, const struct lt_value *value, const struct lt_limits *limits,
                       struct lt_error *error);

/* Validates the envelope's Body and its declared header blocks. The value shares nothing with the document. */
const struct lt_value *lt_message_decode(struct lt_arena *arena, const struct lt_bound_message *message,
                                         const struct lt_envelope *envelope, const struct lt_limits *limits,
                                         struct lt_error *error);

/* The type of the message's values, with `_headers`, as near as an app's types can say it. */
const struct lt_type *lt_message_type(struct lt_arena *arena, const struct lt_bound_message *message);

/* The value of a message with that body and those headers, which may be NULL. */
const struct lt_value *lt_message_value(struct lt_arena *arena, const struct lt_bound_message *message,
                                        const struct lt_value *body, const struct lt_value *headers);

/* Whether the message declares that header block, which is then understood. */
bool lt_message_declares(const struct lt_bound_message *message, struct lt_name block);

/* The declared fault that has `name`, in the WSDL or as the local name of its element. An unknown one is LT_NOT_FOUND,
 * and names the nearest. */
const struct lt_declared_fault *lt_declared_fault_find(const struct lt_contract_operation *operation, const char *name,
                                                       struct lt_error *error);

/* Sets the `detail` and the `action` of `fault`, in the error's arena. */
bool lt_detail_encode(struct lt_fault *fault, const struct lt_declared_fault *declared,
                      const struct lt_soap_version *soap, const struct lt_value *value, const struct lt_limits *limits,
                      struct lt_error *error);

/* The value of a received fault's `detail` element, with `*declared` set. A detail that is undeclared or breaks its
 * schema must not hide the fault: it comes as XML or text, or NULL if it is empty, and `*declared` is NULL. */
const struct lt_value *lt_detail_decode(struct lt_arena *arena, const struct lt_contract_operation *operation,
                                        const xmlNode *detail, const struct lt_limits *limits,
                                        const struct lt_declared_fault **declared);

#endif
