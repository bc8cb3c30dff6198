/* WS-BaseNotification 1.3: the producer, the consumer and the pausable subscription manager. */
#include "eventing/markup/markup.h"
#include "eventing/soap/binding.h"
#include "eventing/soap/filters.h"
#include "eventing/soap/operations.h"
#include "eventing/soap/parcel.h"
#include "message/trace.h"

static const xmlNode *part(const struct lt_event_call *call, const char *local)
{
    return call->payload ? lt_xml_child(call->payload, lt_xml_ns(call->payload), local) : NULL;
}

/* gSOAP gives NULL for nil and for absent alike. */
static struct lt_expiry_wish wish_of(const xmlNode *element, const char *text)
{
    return (struct lt_expiry_wish){text, .is_nil = element && (!text || !*text)};
}

static bool read_policy(struct lt_event_call *call, const xmlNode *policy)
{
    if (!policy)
        return true;
    LT_EACH_ELEMENT (element, policy) {
        /* ONVIF's asks for no messages about properties' first states, and there are none. */
        if (lt_same(lt_xml_ns(element), LT_NS_EVENTS) || lt_xml_is(element, LT_NS_ONVIF, "ChangedOnly"))
            continue;
        if (!lt_xml_is(element, LT_NS_NOTIFICATION, "UseRaw")) {
            lt_error_set(call->error, LT_INVALID_INPUT, "the policy %s is unknown",
                         lt_name_text(call->arena, lt_xml_name(element)));
            return lt_call_refuse_element(call, "UnrecognizedPolicyRequestFault", "UnrecognizedPolicy", element);
        }
        if (call->subscriber.format == LT_PULLED || call->subscriber.pull_point) {
            lt_error_set(call->error, LT_INVALID_INPUT,
                         "a pull point holds only NotificationMessages; leave out UseRaw");
            return lt_call_refuse_element(call, "UnsupportedPolicyRequestFault", "UnsupportedPolicy", element);
        }
        call->subscriber.format = LT_UNWRAPPED;
    }
    return lt_call_read_extensions(call, policy);
}

bool lt_notification_read_terms(struct lt_event_call *call, const char *expiry)
{
    return lt_filters_read(call) &&
           lt_expiry_grant(call, wish_of(part(call, "InitialTerminationTime"), expiry), LT_BAD_EXPIRY) &&
           read_policy(call, part(call, "SubscriptionPolicy")) && lt_call_read_extensions(call, call->payload);
}

static char *termination_time(const struct lt_event_call *call)
{
    return call->terms.expires_at ? lt_expiry_time(call) : NULL;
}

static enum lt_move answer_subscribe(struct lt_event_call *call)
{
    return lt_stub_reply(call->stub,
                         &(struct _wsnt__SubscribeResponse){lt_call_manager(call), lt_time_text(call->arena, call->now),
                                                            termination_time(call)});
}

/* Looking for the pull point takes a call of its own, whose state is the Subscribe's. */
static enum lt_move subscribe_pull_point(struct lt_event_call *search)
{
    struct lt_event_call *call = search->state;
    call->terms.courier = LT_PULL_POINT_COURIER;
    call->terms.batch = LT_LARGEST_PARCEL;
    call->subscriber.consumer = (struct lt_reference){0};
    return lt_call_subscribe(call, answer_subscribe);
}

/* What follows `path` in the consumer's address, if that is on this server; or NULL. */
static const char *own_address(const struct lt_event_call *call, const char *path)
{
    const char *start =
        lt_arena_format(call->arena, "%s%s", call->service->root(call->service->server, call->exchange), path);
    const char *address = call->subscriber.consumer.address;
    return lt_text_starts_with(lt_text_of(address), start) ? address + strlen(start) : NULL;
}

static bool read_consumer(struct lt_event_call *call)
{
    const xmlNode *consumer = part(call, "ConsumerReference");
    if (!consumer)
        return lt_call_fail(call, LT_NO_CONSUMER, "the Subscribe has no ConsumerReference");
    if (!lt_call_read_addresses(call, consumer, NULL))
        return false;
    call->subscriber.pull_point = own_address(call, LT_SUBSCRIPTIONS_PATH "/");
    const char *below_events = own_address(call, LT_EVENTS_PATH);
    return !below_events || (*below_events && !strchr("/?#", *below_events)) ||
           lt_call_fail(call, LT_BAD_ADDRESS,
                        "the ConsumerReference is this producer, so each event would come back for ever");
}

enum lt_move lt_notification_subscribe(struct lt_stub_call *stub, const void *request)
{
    const struct _wsnt__Subscribe *subscribe = request;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    call->terms.courier = LT_SOAP_COURIER;
    call->subscriber.format = LT_NOTIFY;
    if (!read_consumer(call) || !lt_notification_read_terms(call, subscribe->InitialTerminationTime))
        return LT_FAULT;
    if (!call->subscriber.pull_point)
        return lt_call_subscribe(call, answer_subscribe);
    struct lt_event_call *search = lt_event_call_new(stub, &lt_ws_notification);
    search->state = call;
    search->unknown = call->protocol->faults[LT_BAD_ADDRESS];
    return lt_pull_point_find(search, call->subscriber.pull_point, subscribe_pull_point);
}

static enum lt_move answer_renew(struct lt_event_call *call)
{
    return lt_stub_reply(call->stub,
                         &(struct _wsnt__RenewResponse){termination_time(call), lt_time_text(call->arena, call->now)});
}

enum lt_move lt_notification_renew(struct lt_stub_call *stub, const void *request)
{
    const struct _wsnt__Renew *renew = request;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    return lt_expiry_renew(call, wish_of(part(call, "TerminationTime"), renew->TerminationTime), answer_renew);
}

static enum lt_move manage(struct lt_stub_call *stub, enum lt_errand_kind kind, const char *fault)
{
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    call->failed = LT_NOTIFICATION_FAULT(fault);
    return lt_call_manage(call, kind);
}

enum lt_move lt_notification_unsubscribe(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    return manage(stub, LT_UNSUBSCRIBE, "UnableToDestroySubscriptionFault");
}

enum lt_move lt_notification_pause(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    return manage(stub, LT_PAUSE, "PauseFailedFault");
}

enum lt_move lt_notification_resume(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    return manage(stub, LT_RESUME, "ResumeFailedFault");
}

/* The topic that `element` names, or with NULL the one that the request's path does. NULL on failure. */
static const char *read_topic(struct lt_event_call *call, const xmlNode *element)
{
    if (element)
        return lt_call_read_topic(call, element);
    const char *own = lt_call_pattern(call);
    if (own && lt_pattern_is_topic(own))
        return own;
    lt_error_set(call->error, LT_INVALID_INPUT, "there is no Topic; give one, or post to " LT_EVENTS_PATH "/TOPIC");
    lt_call_fault(call, LT_NOTIFICATION_FAULT("InvalidTopicExpressionFault"), NULL);
    return NULL;
}

static enum lt_move answer_current(struct lt_event_call *call)
{
    if (!call->errand->count) {
        lt_error_set(call->error, LT_NOT_FOUND, "the log has no event of the topic %s",
                     lt_quote(call->arena, lt_text_of(call->errand->topic)));
        lt_call_fault(call, LT_NOTIFICATION_FAULT("NoCurrentMessageOnTopicFault"), NULL);
        return LT_FAULT;
    }
    struct lt_buffer body = {0};
    lt_parcel_fill(&call->exchange->out.blocks, &body, call->errand->events, 1, 0, lt_parcel_write_qualified);
    char *markup = (char *)lt_buffer_finish(&body, call->arena).data;
    return lt_stub_reply(call->stub, &(struct _wsnt__GetCurrentMessageResponse){1, &markup});
}

enum lt_move lt_notification_get_current(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    const char *topic = read_topic(call, part(call, "Topic"));
    if (!topic || !lt_permit_reading(call->exchange, topic))
        return LT_FAULT;
    return lt_call_ask(call, (struct lt_errand){.kind = LT_LATEST, .topic = topic}, answer_current);
}

const xmlNode *lt_notification_content(const xmlNode *holder)
{
    const xmlNode *message = lt_xml_child(holder, LT_NS_NOTIFICATION, "Message");
    return message ? lt_xml_element_from(message->children) : NULL;
}

static bool check_messages(struct lt_event_call *call)
{
    int count = 0;
    if (!part(call, "NotificationMessage"))
        return lt_fail(call->error, LT_INVALID_INPUT, "the Notify has no NotificationMessage");
    LT_EACH_ELEMENT (holder, call->payload) {
        if (!lt_xml_is(holder, LT_NS_NOTIFICATION, "NotificationMessage"))
            continue;
        if (++count > LT_LARGEST_BATCH)
            return lt_fail(call->error, LT_LIMIT_EXCEEDED, "a Notify may have %d messages; split it", LT_LARGEST_BATCH);
        if (!lt_notification_content(holder))
            return lt_fail(call->error, LT_INVALID_INPUT, "NotificationMessage %d has no Message with an element in it",
                           count);
        if (lt_xml_element_from(lt_notification_content(holder)->next))
            return lt_fail(
                call->error, LT_INVALID_INPUT,
                "the Message of NotificationMessage %d has several elements; give each a NotificationMessage", count);
    }
    return true;
}

/* The Event header blocks go with the messages in their order. */
static const xmlNode *next_event_header(const struct lt_event_call *call, size_t *position)
{
    const struct lt_envelope *envelope = &call->exchange->in.envelope;
    while (*position < envelope->block_count)
        if (lt_xml_is(envelope->blocks[(*position)++].element, LT_NS_EVENTS, "Event"))
            return envelope->blocks[*position - 1].element;
    return NULL;
}

static bool publish(struct lt_event_call *call, const xmlNode *holder, const xmlNode *header)
{
    struct lt_event event = {.topic = read_topic(call, lt_xml_child(holder, LT_NS_NOTIFICATION, "Topic"))};
    if (!event.topic)
        return false;
    if (!lt_topic_check_publishable(event.topic, call->error))
        return lt_call_fault(call, LT_NOTIFICATION_FAULT("TopicNotSupportedFault"), NULL);
    event.trace = lt_exchange_trace(call->exchange);
    event.body = lt_xml_element_value(call->arena, lt_notification_content(holder));
    return (!header || lt_event_read_header(call->arena, header, &event, call->error)) &&
           lt_permit_publishing(call->exchange, &event) &&
           lt_events_publish(call->service->events, lt_stub_unit(call->stub), &event, call->error);
}

enum lt_move lt_notification_notify(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    if (!check_messages(call))
        return LT_FAULT;
    const char *pull_point = lt_call_identifier(call);
    if (pull_point && !lt_permit_filling_pull_point(call->exchange))
        return LT_FAULT;
    if (pull_point)
        return lt_pull_point_find(call, pull_point, lt_pull_point_accept);
    size_t position = 0;
    LT_EACH_ELEMENT (holder, call->payload)
        if (lt_xml_is(holder, LT_NS_NOTIFICATION, "NotificationMessage") &&
            !publish(call, holder, next_event_header(call, &position)))
            return LT_FAULT;
    call->exchange->out.is_empty = true;
    return LT_NEXT;
}
