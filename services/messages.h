/* A service's messages as the records that backends and JSON have: the body's fields, and beside them `_headers`. */
#ifndef LT_SERVICES_MESSAGES_H
#define LT_SERVICES_MESSAGES_H

#include "services/backend.h"

/* The type of such a record, for the operation's request or its reply. */
const struct lt_type *lt_service_message_type(struct lt_arena *arena, const struct lt_contract_operation *operation,
                                              bool is_reply);

/* Validates a JSON request, and gives the call its envelope. */
bool lt_service_make_envelope(struct lt_service_call *call);

#endif
