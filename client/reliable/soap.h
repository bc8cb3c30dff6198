/* A call of a contract's operation, made as a reliable one. Neither function needs a loop. */
#ifndef LT_CLIENT_RELIABLE_SOAP_H
#define LT_CLIENT_RELIABLE_SOAP_H

#include "client/reliable/sender.h"
#include "client/soap/call.h"

/* Fills in all of `reliable` but its channel and its key. `soap` needs its client's limits. On failure, its error is
 * set. */
bool lt_reliable_prepare(struct lt_reliable_call *reliable, struct lt_soap_call *soap,
                         const struct lt_contract *contract, struct lt_reliability reliability);

/* Gives `soap` the results that it would have had by itself. */
void lt_reliable_conclude(const struct lt_reliable_call *reliable, struct lt_soap_call *soap);

/* A channel's name that differs for calls which cannot share a sequence, and shows none of their secrets. */
const char *lt_reliable_channel(const struct lt_reliable_call *call, const char *owner);

/* Puts the call's answer into the exchange, as if it had come through the chain. */
void lt_reliable_answer_read(const struct lt_reliable_call *call, const struct lt_limits *limits,
                             struct lt_exchange *exchange);

#endif
