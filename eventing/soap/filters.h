/* The standards' filters, as the core's. Each function adds to the call's filters, or makes the fault. */
#ifndef LT_EVENTING_SOAP_FILTERS_H
#define LT_EVENTING_SOAP_FILTERS_H

#include "eventing/soap/call.h"

/* The pattern that the request's path has below /events, or NULL. */
const char *lt_call_pattern(const struct lt_event_call *call);

/* Takes that pattern, and each filter of the request to subscribe. */
bool lt_filters_read(struct lt_event_call *call);

/* A record of the prefixes in the element's scope that an XPath may use. */
const struct lt_value *lt_filter_prefixes(struct lt_arena *arena, const xmlNode *element, const char *expression);

/* The one topic that a topic expression names, which the request's path must cover; or NULL, with the fault made. */
const char *lt_call_read_topic(struct lt_event_call *call, const xmlNode *element);

/* Makes the fault `fault` of WS-BaseNotification, whose child `child` holds the name of `element`. */
bool lt_call_refuse_element(struct lt_event_call *call, const char *fault, const char *child, const xmlNode *element);

#endif
