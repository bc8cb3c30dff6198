/* Contexts and the registry as a SOAP service: the operations of wsdl/context.wsdl. */
#ifndef LT_CONTEXT_SOAP_BINDING_H
#define LT_CONTEXT_SOAP_BINDING_H

#include "context/service.h"

/* The endpoint lives in `arena`. */
const struct lt_endpoint *lt_context_endpoint(struct lt_arena *arena, struct lt_context_service *service);

/* Its ports have a stand-in for an address. */
struct lt_text lt_context_wsdl(void);

#endif
