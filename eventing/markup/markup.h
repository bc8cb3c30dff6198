/* An event as XML: what subscribers in SOAP get, and what XPath filters read. */
#ifndef LT_EVENTING_MARKUP_MARKUP_H
#define LT_EVENTING_MARKUP_MARKUP_H

#include "eventing/event.h"

/* The body as one element. A value that is no XML becomes `event->element`, or else `Data` in LT_NS_EVENTS. */
void lt_event_write_body(struct lt_buffer *out, const struct lt_event *event);

/* Adds the header block `Event`, with lt_event_scalars() as attributes, and the children `Tag` and `Follows`. */
void lt_event_write_header(struct lt_buffer *out, const struct lt_event *event);

/* Adds its own `headers`, unless `previous`, which may be NULL, has added the same to that message. */
void lt_event_write_headers(struct lt_buffer *out, const struct lt_event *event, const struct lt_event *previous);

/* Sets what such a block says of the event, but not its topic, offset, time and origin. It copies strings. */
bool lt_event_read_header(struct lt_arena *arena, const xmlNode *block, struct lt_event *event, struct lt_error *error);

/* Whether its xsi:nil is true, in any form that XML Schema has for that. */
bool lt_element_is_nil(const xmlNode *element);

#endif
