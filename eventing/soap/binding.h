/* Events over SOAP: wsdl/events.wsdl, and the couriers of its subscriptions. */
#ifndef LT_EVENTING_SOAP_BINDING_H
#define LT_EVENTING_SOAP_BINDING_H

#include "eventing/service.h"

/* The event source, and the manager of every subscription. It lives in `arena`, and `service` outlives it. */
const struct lt_endpoint *lt_events_soap_endpoint(struct lt_arena *arena, const struct lt_event_service *service);

struct lt_text lt_events_wsdl(void);

/* For subscriptions that are pushed to, for those that are pulled, and for those whose consumer is our pull point. */
#define LT_SOAP_COURIER "soap"
#define LT_SOAP_PULL_COURIER "soap-pull"
#define LT_PULL_POINT_COURIER "pull-point"

#define LT_PULL_POINT_TOPICS LT_OWN_TOPICS "pull-points/"

struct lt_courier lt_soap_courier(const struct lt_event_service *service);
struct lt_courier lt_soap_pull_courier(const struct lt_event_service *service);
struct lt_courier lt_pull_point_courier(const struct lt_event_service *service);

#endif
