/* Events as the standards' messages carry them. Each event in a message has its Event header block, in their order. */
#ifndef LT_EVENTING_SOAP_PARCEL_H
#define LT_EVENTING_SOAP_PARCEL_H

#include "eventing/event.h"
#include "eventing/soap/subscriber.h"

enum {
    LT_LARGEST_PARCEL = 500,     /* events; peers limit a message's header blocks */
    LT_ENVELOPE_OVERHEAD = 1536, /* bytes that a message needs at most beside its events, address and parameters */
};

/* Writes the body where a schema wants an element with a namespace: one that has none goes inside Data. */
void lt_parcel_write_qualified(struct lt_buffer *out, const struct lt_event *event);

/* Adds events to `items` with `write`, while that and `blocks` have no more than `room` bytes; 0 is any number. Returns
 * how many. */
size_t lt_parcel_fill(struct lt_buffer *blocks, struct lt_buffer *items, const struct lt_event *const *events,
                      size_t count, size_t room, void (*write)(struct lt_buffer *out, const struct lt_event *event));

/* The header block from which WS-Management's subscriber can resume after that offset. */
void lt_parcel_write_bookmark(struct lt_buffer *blocks, int64_t offset);

/* The content of a NotificationMessage, in which the prefix wsnt must be declared. */
char *lt_parcel_notification(struct lt_arena *arena, const struct lt_soap_subscriber *subscriber, const char *id,
                             const struct lt_event *event);

#endif
