/* From a Negotiate to an offer. */
#ifndef LT_STREAMS_SOAP_OFFER_H
#define LT_STREAMS_SOAP_OFFER_H

#include "streams/stream.h"
#include "stubs/codec.h"

/* Checks all that needs no store, the caller's rights too. The offer is in the exchange's arena; NULL on failure. */
struct lt_stream_offer *lt_stream_offer_read(const struct lt_stream_call *call,
                                             const struct _streams__Negotiate *request);

#endif
