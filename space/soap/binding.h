/* The tuple space as a SOAP service: the operations of wsdl/space.wsdl. */
#ifndef LT_SPACE_SOAP_BINDING_H
#define LT_SPACE_SOAP_BINDING_H

#include "message/exchange.h"
#include "space/space.h"

/* The endpoint lives in `arena`, and the space outlives it. */
const struct lt_endpoint *lt_space_endpoint(struct lt_arena *arena, struct lt_space *space);

/* Its ports have a stand-in for an address. */
struct lt_text lt_space_wsdl(void);

#endif
