/* A service's WSDL and all that it imports, as callers get them: every import and every port has the service's own
 * address, so a client needs no other server. They live in the app's arena. */
#ifndef LT_SERVICES_DOCUMENTS_H
#define LT_SERVICES_DOCUMENTS_H

#include "services/service.h"

/* Sets the service's location and contract from its `wsdl`, which may be NULL. */
void lt_service_read_contract(struct lt_reader *reader, const struct lt_node *node, struct lt_service *service);

/* Prepares the documents of a service that has a contract. A binding without a policy of its own gets `policy`, which
 * may be NULL, and the service's terms of reliability where they are required. */
void lt_service_prepare_documents(struct lt_reader *reader, struct lt_service *service, const struct lt_policy *policy);

/* Whether a URL's query, which may be NULL, is `wsdl`, or names an import. */
bool lt_documents_are_asked_for(const char *query);

/* Writes the document that such a query names, for a service at `address`. */
bool lt_documents_write(struct lt_buffer *out, const struct lt_documents *documents, const char *query,
                        const char *address, struct lt_error *error);

#endif
