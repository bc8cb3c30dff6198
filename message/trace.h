/* How a trace rides on a message: in two fields, or where the transport has none, in a header block. */
#ifndef LT_MESSAGE_TRACE_H
#define LT_MESSAGE_TRACE_H

#include "base/trace.h"
#include "message/exchange.h"

#define LT_NS_TRACE "urn:lather:trace:1"

/* That of a server's request. */
static inline struct lt_trace lt_exchange_trace(const struct lt_exchange *exchange)
{
    return (struct lt_trace){exchange->traceparent, exchange->tracestate};
}

/* Each sets that from the request. The fields come first, and outrank the block. */
void lt_trace_read_fields(struct lt_exchange *exchange);
void lt_trace_read_block(struct lt_exchange *exchange);

/* Adds the fields of the next hop. */
void lt_trace_write_fields(struct lt_arena *arena, struct lt_wire *wire, struct lt_trace trace);

/* Repeats a request's `traceparent` as a block, if it has that field. */
void lt_trace_write_block(struct lt_outbound *out);

#endif
