/* A service's WSDL and all that it imports, as callers get them: every import and every port has the service's own
 * address, so a client needs no other server. They live in the app's arena. */
#ifndef LT_SERVICES_DOCUMENTS_H
#define LT_SERVICES_DOCUMENTS_H

#include "client/soap/loading.h"
#include "services/service.h"

/* Prepares those that the service's contract was loaded from. A binding without a policy of its own gets the service's,
 * and its terms of reliability where they are required. */
void lt_service_prepare_documents(struct lt_reader *reader, struct lt_service *service,
                                  const struct lt_loaded_documents *loaded);

/* Whether a URL's query, which may be NULL, is `wsdl`, or names an import. */
bool lt_documents_are_asked_for(const char *query);

/* Writes the document that such a query names, for a service at `address`. */
bool lt_documents_write(struct lt_buffer *out, const struct lt_documents *documents, const char *query,
                        const char *address, struct lt_error *error);

#endif
