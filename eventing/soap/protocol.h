/* The standards by which subscribers speak SOAP to us, as data. */
#ifndef LT_EVENTING_SOAP_PROTOCOL_H
#define LT_EVENTING_SOAP_PROTOCOL_H

#include "message/addressing.h"
#include "message/wsman.h"

#define LT_NS_EVENTING "http://www.w3.org/2011/03/ws-evt"
#define LT_NS_EVENTING_2004 "http://schemas.xmlsoap.org/ws/2004/08/eventing"
#define LT_NS_NOTIFICATION "http://docs.oasis-open.org/wsn/b-2"
#define LT_NS_RESOURCE "http://docs.oasis-open.org/wsrf/r-2"
#define LT_NS_ONVIF "http://www.onvif.org/ver10/events/wsdl"
#define LT_NS_ONVIF_TOPICS "http://www.onvif.org/ver10/topics"

#define LT_XPATH_DIALECT "http://www.w3.org/TR/1999/REC-xpath-19991116"
#define LT_EVENTING_XPATH_DIALECT LT_NS_EVENTING "/Dialects/XPath10"
#define LT_DPWS_ACTION_DIALECT "http://docs.oasis-open.org/ws-dd/ns/dpws/2009/01/Action"
#define LT_FULL_TOPIC_DIALECT "http://docs.oasis-open.org/wsn/t-1/TopicExpression/Full"
#define LT_CONCRETE_SET "http://www.onvif.org/ver10/tev/topicExpression/ConcreteSet"
#define LT_ITEM_FILTER "http://www.onvif.org/ver10/tev/messageContentFilter/ItemFilter"

/* WS-BaseNotification's actions are below this. */
#define LT_NOTIFICATION_STEM "http://docs.oasis-open.org/wsn/bw-2/"
#define LT_NOTIFICATION_FAULT(name) ((struct lt_name){LT_NS_NOTIFICATION, name})

/* What goes wrong in every standard, under a name of its own in each. */
enum lt_refusal {
    LT_BAD_REQUEST,
    LT_NO_CONSUMER,
    LT_BAD_ADDRESS,
    LT_UNKNOWN_FORMAT,
    LT_BAD_EXPIRY,
    LT_BAD_RENEWAL,
    LT_UNKNOWN_DIALECT,
    LT_BAD_FILTER,
    LT_EMPTY_FILTER,
    LT_CANNOT_SUBSCRIBE,
    LT_UNKNOWN_SUBSCRIPTION,
    LT_NOTHING_TO_RENEW,
    LT_REFUSALS,
};

struct lt_protocol {
    const char *name; /* the store holds it */
    const char *ns;
    const char *addressing_ns; /* that its schema has */
    const char *identifier_ns; /* of the reference parameter that names a subscription */
    const char *xpath_dialect;
    bool takes_either_addressing;
    bool filters_envelopes; /* an XPath starts at the notification's Envelope */
    bool shortens_expiry;   /* in place of refusing one that is too late */
    bool has_zero_for_never;
    /* One with no namespace is WS-Addressing's; one with no name is a plain fault. */
    struct lt_name faults[LT_REFUSALS];
};

extern const struct lt_protocol lt_ws_eventing;
extern const struct lt_protocol lt_ws_eventing_2004;
extern const struct lt_protocol lt_ws_management;
extern const struct lt_protocol lt_ws_notification;

/* NULL for another name. Takes NULL. */
const struct lt_protocol *lt_protocol_named(const char *name);

#endif
