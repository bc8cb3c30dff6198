#include "eventing/soap/protocol.h"

#include "eventing/event.h"

const struct lt_protocol lt_ws_eventing = {
    .name = "WS-Eventing 2011",
    .ns = LT_NS_EVENTING,
    .addressing_ns = LT_NS_ADDRESSING,
    .identifier_ns = LT_NS_EVENTS,
    .xpath_dialect = LT_EVENTING_XPATH_DIALECT,
    .has_zero_for_never = true,
    .faults[LT_NO_CONSUMER] = {LT_NS_EVENTING, "NoDeliveryMechanismEstablished"},
    .faults[LT_BAD_ADDRESS] = {LT_NS_EVENTING, "UnusableEPR"},
    .faults[LT_UNKNOWN_FORMAT] = {LT_NS_EVENTING, "DeliveryFormatRequestedUnavailable"},
    .faults[LT_BAD_EXPIRY] = {LT_NS_EVENTING, "UnsupportedExpirationValue"},
    .faults[LT_BAD_RENEWAL] = {LT_NS_EVENTING, "UnsupportedExpirationValue"},
    .faults[LT_UNKNOWN_DIALECT] = {LT_NS_EVENTING, "FilteringRequestedUnavailable"},
    .faults[LT_BAD_FILTER] = {LT_NS_EVENTING, "CannotProcessFilter"},
    .faults[LT_EMPTY_FILTER] = {LT_NS_EVENTING, "EmptyFilter"},
    .faults[LT_UNKNOWN_SUBSCRIPTION] = {LT_NS_EVENTING, "UnknownSubscription"},
    .faults[LT_NOTHING_TO_RENEW] = {LT_NS_EVENTING, "UnknownSubscription"},
};

/* clang-format off */
#define EVENTING_2004                                                                       \
    .ns = LT_NS_EVENTING_2004,                                                              \
    .addressing_ns = LT_NS_ADDRESSING_2004,                                                 \
    .identifier_ns = LT_NS_EVENTING_2004,                                                   \
    .xpath_dialect = LT_XPATH_DIALECT,                                                      \
    .takes_either_addressing = true,                                                        \
    .filters_envelopes = true,                                                              \
    .shortens_expiry = true,                                                                \
    .faults[LT_BAD_REQUEST] = {LT_NS_EVENTING_2004, "InvalidMessage"},                      \
    .faults[LT_NO_CONSUMER] = {LT_NS_EVENTING_2004, "InvalidMessage"},                      \
    .faults[LT_UNKNOWN_FORMAT] = {LT_NS_EVENTING_2004, "DeliveryModeRequestedUnavailable"}, \
    .faults[LT_BAD_EXPIRY] = {LT_NS_EVENTING_2004, "InvalidExpirationTime"},                \
    .faults[LT_BAD_RENEWAL] = {LT_NS_EVENTING_2004, "InvalidExpirationTime"},               \
    .faults[LT_UNKNOWN_DIALECT] = {LT_NS_EVENTING_2004, "FilteringRequestedUnavailable"},   \
    .faults[LT_CANNOT_SUBSCRIBE] = {LT_NS_EVENTING_2004, "EventSourceUnableToProcess"},     \
    .faults[LT_UNKNOWN_SUBSCRIPTION] = {NULL, "DestinationUnreachable"},                    \
    .faults[LT_NOTHING_TO_RENEW] = {LT_NS_EVENTING_2004, "UnableToRenew"}
/* clang-format on */

const struct lt_protocol lt_ws_eventing_2004 = {
    .name = "WS-Eventing 2004/08",
    EVENTING_2004,
    .faults[LT_BAD_ADDRESS] = {LT_NS_EVENTING_2004, "InvalidMessage"},
    .faults[LT_BAD_FILTER] = {LT_NS_EVENTING_2004, "FilteringRequestedUnavailable"},
    .faults[LT_EMPTY_FILTER] = {LT_NS_EVENTING_2004, "FilteringRequestedUnavailable"},
};

const struct lt_protocol lt_ws_management = {
    .name = "WS-Management",
    EVENTING_2004,
    .faults[LT_BAD_ADDRESS] = {LT_NS_WSMAN, "EventDeliverToUnusable"},
    .faults[LT_BAD_FILTER] = {LT_NS_WSMAN, "CannotProcessFilter"},
    .faults[LT_EMPTY_FILTER] = {LT_NS_WSMAN, "CannotProcessFilter"},
};

const struct lt_protocol lt_ws_notification = {
    .name = "WS-BaseNotification",
    .ns = LT_NS_NOTIFICATION,
    .addressing_ns = LT_NS_ADDRESSING,
    .identifier_ns = LT_NS_EVENTS,
    .xpath_dialect = LT_XPATH_DIALECT,
    .faults[LT_BAD_REQUEST] = {LT_NS_NOTIFICATION, "SubscribeCreationFailedFault"},
    .faults[LT_NO_CONSUMER] = {LT_NS_NOTIFICATION, "SubscribeCreationFailedFault"},
    .faults[LT_BAD_ADDRESS] = {LT_NS_NOTIFICATION, "SubscribeCreationFailedFault"},
    .faults[LT_BAD_EXPIRY] = {LT_NS_NOTIFICATION, "UnacceptableInitialTerminationTimeFault"},
    .faults[LT_BAD_RENEWAL] = {LT_NS_NOTIFICATION, "UnacceptableTerminationTimeFault"},
    .faults[LT_UNKNOWN_DIALECT] = {LT_NS_NOTIFICATION, "InvalidMessageContentExpressionFault"},
    .faults[LT_BAD_FILTER] = {LT_NS_NOTIFICATION, "InvalidMessageContentExpressionFault"},
    .faults[LT_EMPTY_FILTER] = {LT_NS_NOTIFICATION, "InvalidMessageContentExpressionFault"},
    .faults[LT_CANNOT_SUBSCRIBE] = {LT_NS_NOTIFICATION, "SubscribeCreationFailedFault"},
    .faults[LT_UNKNOWN_SUBSCRIPTION] = {LT_NS_RESOURCE, "ResourceUnknownFault"},
    .faults[LT_NOTHING_TO_RENEW] = {LT_NS_RESOURCE, "ResourceUnknownFault"},
};

const struct lt_protocol *lt_protocol_named(const char *name)
{
    static const struct lt_protocol *const all[] = {&lt_ws_eventing, &lt_ws_eventing_2004, &lt_ws_management,
                                                    &lt_ws_notification};
    for (size_t i = 0; i < LT_COUNT(all); i++)
        if (lt_same(all[i]->name, name))
            return all[i];
    return NULL;
}
