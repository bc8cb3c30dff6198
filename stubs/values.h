/* One of our own contracts for callers who speak no SOAP: a value in and a value out, mapped by the schema model
 * (docs/mapping.md). The operation's function cannot tell, so its validation and its rights hold as they are. */
#ifndef LT_STUBS_VALUES_H
#define LT_STUBS_VALUES_H

#include "stubs/service.h"

/* Of an endpoint that lt_stub_endpoint() made (service.c). The contract is NULL on failure. */
const struct lt_contract *lt_stub_contract(const struct lt_endpoint *service, struct lt_error *error);
const struct lt_limits *lt_stub_limits(const struct lt_endpoint *service);

/* `response` lives in the exchange's arena; it is NULL after a fault, which is then the exchange's error. */
typedef enum lt_move lt_stub_answer(void *asker, struct lt_exchange *exchange, const struct lt_value *response);

/* Runs an operation of `service`, which lt_stub_endpoint() made, for the exchange's caller and with its unit of work.
 * The route must have given the exchange that service's policy. Returns the move of `conclude`; or LT_SUSPEND, and
 * resumes the exchange with that move later. */
enum lt_move lt_stub_ask(const struct lt_endpoint *service, struct lt_exchange *exchange, const char *operation,
                         const struct lt_value *request, lt_stub_answer *conclude, void *asker);

/* Takes JSON for the operation that the path names below its first level, and answers in JSON. */
struct lt_endpoint lt_stub_json_endpoint(const struct lt_endpoint *service);

#endif
