/* What all services of WS-Management (DSP0226) share: its names, its control headers (clause 6) and its faults. A
 * function that returns false has made the exchange's fault. */
#ifndef LT_MESSAGE_WSMAN_H
#define LT_MESSAGE_WSMAN_H

#include "message/detail.h"
#include "message/exchange.h"

#define LT_NS_WSMAN "http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd"
#define LT_NS_ENUMERATION "http://schemas.xmlsoap.org/ws/2004/09/enumeration"

/* Its actions, delivery modes and the details of its faults are below this. */
#define LT_WSMAN "http://schemas.dmtf.org/wbem/wsman/1/wsman/"

/* Whether it is one of the header blocks that address a resource or control an operation. */
bool lt_wsman_understands(struct lt_name block);

/* The FaultDetail element for a name such as InvalidValue. */
const char *lt_wsman_detail(struct lt_arena *arena, const char *name);

/* Makes the exchange's error that fault of WS-Management. `detail` is a name for lt_wsman_detail(), or NULL. */
bool lt_wsman_refuse(struct lt_exchange *exchange, const char *fault, const char *detail);

/* We know no option, so none can be required. */
bool lt_wsman_check_options(struct lt_exchange *exchange);

/* Whether a MaxEnvelopeSize is no less than the standard allows. */
bool lt_wsman_check_envelope_size(struct lt_exchange *exchange, int64_t size);

#endif
