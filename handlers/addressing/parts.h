/* What the files of the addressing handler share. */
#ifndef LT_HANDLERS_ADDRESSING_PARTS_H
#define LT_HANDLERS_ADDRESSING_PARTS_H

#include "handlers/addressing/elsewhere.h"
#include "handlers/addressing/properties.h"

/* addressing.c */

/* Those of a server's request, once the handler has read them; or NULL. */
struct lt_addressing_properties *lt_addressing_of(const struct lt_exchange *exchange);

/* Sets the exchange's error from the request's problem, and yields LT_FAULT. */
enum lt_move lt_addressing_fault(struct lt_exchange *exchange, const struct lt_addressing_properties *request);

/* admit.c: judges the request's addresses, and takes it into the inbox if its connection has nothing to wait for. */
enum lt_move lt_elsewhere_admit(const struct lt_elsewhere *elsewhere, struct lt_exchange *exchange,
                                struct lt_addressing_properties *request);

/* detour.c: commits the outbound message for `destination`, and leaves the connection a 202. */
enum lt_move lt_elsewhere_send(const struct lt_elsewhere *elsewhere, struct lt_exchange *exchange,
                               const struct lt_addressing_properties *request, const struct lt_reference *destination,
                               const char *action);

/* detour.c: commits what the service of a delivery has left in its unit, where no message follows. */
enum lt_move lt_elsewhere_conclude(const struct lt_elsewhere *elsewhere, struct lt_exchange *exchange);

/* fetch.c: puts what answers MakeConnection in the place of the exchange's endpoint. */
void lt_elsewhere_serve_fetch(const struct lt_elsewhere *elsewhere, struct lt_exchange *exchange);

#endif
