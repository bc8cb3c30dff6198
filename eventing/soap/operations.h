/* The functions that serve the operations of wsdl/events.wsdl, by the file that has them, and what two files share. */
#ifndef LT_EVENTING_SOAP_OPERATIONS_H
#define LT_EVENTING_SOAP_OPERATIONS_H

#include "eventing/soap/expiry.h"

typedef enum lt_move lt_event_operation(struct lt_stub_call *stub, const void *request);

/* eventing.c */
lt_event_operation lt_eventing_subscribe, lt_eventing_renew, lt_eventing_get_status, lt_eventing_unsubscribe;
lt_event_operation lt_eventing_2004_subscribe, lt_eventing_2004_renew, lt_eventing_2004_get_status,
    lt_eventing_2004_unsubscribe;

/* wsman.c */
lt_event_operation lt_wsman_pull, lt_wsman_release;

/* Reads what WS-Management adds to a Subscribe whose other terms are known, and goes on as lt_call_subscribe(). */
enum lt_move lt_wsman_subscribe(struct lt_event_call *call, const xmlNode *delivery, lt_event_step *next);

/* The text of the EnumerationContext of a subscriber that has received the event at that offset. */
char *lt_wsman_context(const struct lt_event_call *call, int64_t received);

/* bookmark.c: as lt_call_subscribe(), starting after the bookmark unless that is NULL. */
enum lt_move lt_bookmark_subscribe(struct lt_event_call *call, const char *bookmark, lt_event_step *next);

/* notification.c */
lt_event_operation lt_notification_subscribe, lt_notification_renew, lt_notification_unsubscribe, lt_notification_pause,
    lt_notification_resume, lt_notification_get_current, lt_notification_notify;

/* Reads the children that Subscribe and ONVIF's CreatePullPointSubscription have in common. `expiry` is gSOAP's. */
bool lt_notification_read_terms(struct lt_event_call *call, const char *expiry);

/* The element in the Message of a NotificationMessage, or NULL. */
const xmlNode *lt_notification_content(const xmlNode *holder);

/* pull_points.c */
lt_event_operation lt_pull_point_create, lt_pull_point_get_messages, lt_pull_point_destroy;

/* Finds the pull point `id`, as lt_call_find() does. */
enum lt_move lt_pull_point_find(struct lt_event_call *call, const char *id, lt_event_step *next);

/* The event that puts a NotificationMessage, with those header blocks, into the pull point `id`. */
struct lt_event lt_pull_point_event(struct lt_arena *arena, const char *id, const char *header, const char *message);
/* Keeps the messages of the call's Notify in the pull point that was found. */
enum lt_move lt_pull_point_accept(struct lt_event_call *call);

/* onvif.c */
lt_event_operation lt_onvif_get_capabilities, lt_onvif_get_properties, lt_onvif_create, lt_onvif_pull, lt_onvif_seek,
    lt_onvif_synchronize;

#endif
