#include "eventing/soap/binding.h"

#include "eventing/soap/operations.h"

static const struct lt_stub_operation operations[] = {
    LT_OPEN_OPERATION(wse, Subscribe, lt_eventing_subscribe),
    LT_OPEN_OPERATION(wse, Renew, lt_eventing_renew),
    LT_OPEN_OPERATION(wse, GetStatus, lt_eventing_get_status),
    LT_OPEN_OPERATION(wse, Unsubscribe, lt_eventing_unsubscribe),

    LT_OPEN_OPERATION(wse04, Subscribe, lt_eventing_2004_subscribe),
    LT_OPEN_OPERATION(wse04, Renew, lt_eventing_2004_renew),
    LT_OPEN_OPERATION(wse04, GetStatus, lt_eventing_2004_get_status),
    {LT_OPEN_ELEMENT(wse04, Unsubscribe), {0}, lt_eventing_2004_unsubscribe},
    LT_OPEN_OPERATION(wsen, Pull, lt_wsman_pull),
    {LT_OPEN_ELEMENT(wsen, Release), {0}, lt_wsman_release},

    LT_OPEN_OPERATION(wsnt, Subscribe, lt_notification_subscribe),
    LT_OPEN_OPERATION(wsnt, Renew, lt_notification_renew),
    LT_OPEN_OPERATION(wsnt, Unsubscribe, lt_notification_unsubscribe),
    LT_OPEN_OPERATION(wsnt, PauseSubscription, lt_notification_pause),
    LT_OPEN_OPERATION(wsnt, ResumeSubscription, lt_notification_resume),
    LT_OPEN_OPERATION(wsnt, GetCurrentMessage, lt_notification_get_current),
    {LT_OPEN_ELEMENT(wsnt, Notify), {0}, lt_notification_notify},
    LT_OPEN_OPERATION(wsnt, CreatePullPoint, lt_pull_point_create),
    LT_OPEN_OPERATION(wsnt, GetMessages, lt_pull_point_get_messages),
    LT_OPEN_OPERATION(wsnt, DestroyPullPoint, lt_pull_point_destroy),

    LT_OPEN_OPERATION(tev, GetServiceCapabilities, lt_onvif_get_capabilities),
    LT_OPEN_OPERATION(tev, GetEventProperties, lt_onvif_get_properties),
    LT_OPEN_OPERATION(tev, CreatePullPointSubscription, lt_onvif_create),
    LT_OPEN_OPERATION(tev, PullMessages, lt_onvif_pull),
    LT_OPEN_OPERATION(tev, Seek, lt_onvif_seek),
    LT_OPEN_OPERATION(tev, SetSynchronizationPoint, lt_onvif_synchronize),
};

static bool understands(struct lt_name block)
{
    static const struct lt_name known[] = {
        {LT_NS_EVENTS, "Identifier"},
        {LT_NS_EVENTS, "Event"},
        {LT_NS_EVENTING_2004, "Identifier"},
    };
    for (size_t i = 0; i < LT_COUNT(known); i++)
        if (lt_name_equal(known[i], block))
            return true;
    /* There is one resource at an address. */
    return lt_wsman_understands(block);
}

const struct lt_endpoint *lt_events_soap_endpoint(struct lt_arena *arena, const struct lt_event_service *service)
{
    static const struct lt_stub_service contract = {lt_wsdl_events, operations, LT_COUNT(operations), true,
                                                    understands};
    return lt_stub_endpoint(arena, &contract, (void *)service, service->environment->limits);
}

struct lt_text lt_events_wsdl(void)
{
    return (struct lt_text){lt_wsdl_events, sizeof lt_wsdl_events - 1};
}
