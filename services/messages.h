/* The JSON route's side of a service's messages. What backends use of them is in backend.h. */
#ifndef LT_SERVICES_MESSAGES_H
#define LT_SERVICES_MESSAGES_H

#include "services/backend.h"

/* Validates a JSON request, and gives the call its envelope. */
bool lt_service_make_envelope(struct lt_service_call *call);

/* What a fault's code says, as lt_service_fail() reads it. */
struct lt_fault_code {
    bool blames_caller;
    const char *name; /* without the word for whose fault it is; or NULL */
};

struct lt_fault_code lt_fault_code_read(const char *code);

#endif
