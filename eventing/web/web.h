/* The routes of events that speak JSON, plain XML and server-sent events. Each endpoint's `self` is an
 * lt_event_service. */
#ifndef LT_EVENTING_WEB_WEB_H
#define LT_EVENTING_WEB_WEB_H

#include "eventing/service.h"

#define LT_PUBLISH_PATH "/publish"
#define LT_ASK_PATH "/ask"

/* POST below those two paths, with `takes_xml`. */
enum lt_move lt_serve_publish(void *service, struct lt_exchange *exchange);
enum lt_move lt_serve_ask(void *service, struct lt_exchange *exchange);

/* GET at and below LT_EVENTS_PATH. */
enum lt_move lt_serve_stream(void *service, struct lt_exchange *exchange);

/* POST at LT_SUBSCRIPTIONS_PATH; and GET, PATCH and DELETE below it. */
enum lt_move lt_serve_subscribe(void *service, struct lt_exchange *exchange);
enum lt_move lt_serve_subscription(void *service, struct lt_exchange *exchange);

#define LT_WEBHOOK_COURIER "webhook"
struct lt_courier lt_webhook_courier(void);

#endif
