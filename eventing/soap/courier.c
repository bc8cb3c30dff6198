/* Pushes notifications in each format, WS-Management's heartbeats, and SubscriptionEnd. */
#include "base/identity.h"
#include "eventing/markup/markup.h"
#include "eventing/push.h"
#include "eventing/soap/binding.h"
#include "eventing/soap/mailbox.h"
#include "eventing/soap/parcel.h"
#include "message/make_connection.h"
#include "stubs/codec.h"

static void write_wrapped(struct lt_buffer *out, const struct lt_event *event)
{
    struct lt_xml_writer writer = {.out = out};
    lt_xml_start(&writer, "wse:Notify");
    lt_xml_set(&writer, "xmlns:wse", LT_NS_EVENTING);
    lt_xml_set(&writer, "actionURI", lt_event_action(event));
    lt_xml_add_markup(&writer, LT_TEXT(""));
    lt_event_write_body(out, event);
    lt_xml_end(&writer, "wse:Notify");
}

static void write_batched(struct lt_buffer *out, const struct lt_event *event)
{
    struct lt_xml_writer writer = {.out = out};
    lt_xml_start(&writer, "wsman:Event");
    lt_xml_set(&writer, "Action", lt_event_action(event));
    lt_xml_add_markup(&writer, LT_TEXT(""));
    lt_parcel_write_qualified(out, event);
    lt_xml_end(&writer, "wsman:Event");
}

static void write_dropped(struct lt_buffer *out, const struct lt_event *event)
{
    struct lt_xml_writer writer = {.out = out};
    lt_xml_start(&writer, "wsman:DroppedEvents");
    lt_xml_set(&writer, "xmlns:wsman", LT_NS_WSMAN);
    lt_xml_set(&writer, "Action", lt_event_action(event));
    lt_xml_add_text(&writer, LT_TEXT("1"));
    lt_xml_end(&writer, "wsman:DroppedEvents");
}

static void write_ack_request(struct lt_buffer *blocks)
{
    struct lt_xml_writer writer = {.out = blocks};
    lt_xml_start(&writer, "wsman:AckRequested");
    lt_xml_set(&writer, "xmlns:wsman", LT_NS_WSMAN);
    lt_xml_end(&writer, "wsman:AckRequested");
}

static const struct format {
    const char *action; /* NULL for the event's own */
    void (*write)(struct lt_buffer *out, const struct lt_event *event);
    const char *list; /* the element around what that writes, or NULL */
    bool wants_acknowledgement;
} formats[] = {
    [LT_UNWRAPPED] = {NULL, lt_event_write_body},
    [LT_WRAPPED] = {LT_NS_EVENTING "/WrappedSinkPortType/NotifyEvent", write_wrapped},
    [LT_ACKNOWLEDGED] = {NULL, lt_event_write_body, NULL, true},
    [LT_BATCHED] = {LT_WSMAN "Events", write_batched, "wsman:Events", true},
};

/* WS-Management's sink ends its subscription with either of two faults. Nothing else of a fault is repeated: the
 * subscriber can read the reason, and may not own the address. */
static enum lt_delivery_result judge(struct lt_push *push, enum lt_delivery_result result)
{
    struct lt_delivery *delivery = push->delivery;
    const struct lt_envelope *answer = &push->exchange->in.envelope;
    struct lt_received_fault fault;
    if (result == LT_UNWANTED || !answer->version || !lt_fault_read(delivery->arena, answer, &fault))
        return result;
    const char *code = fault.subcode ? fault.subcode : fault.code;
    bool is_refusal = lt_same(code, "DeliveryRefused") || lt_same(code, "NoAck");
    if (is_refusal || result == LT_DELIVERED)
        lt_error_set(&delivery->error, LT_COMPONENT_FAILED, "the sink answered with %s", is_refusal ? code : "a fault");
    return is_refusal ? LT_UNWANTED : LT_TRY_AGAIN;
}

/* A heartbeat is worth nothing later, and so is never in a sequence. */
static struct lt_reliability reliability_of(const struct lt_event_service *service, const struct lt_delivery *delivery,
                                            const struct lt_soap_subscriber *subscriber)
{
    struct lt_reliability reliability = service->callbacks->reliability;
    if (subscriber->reliable)
        reliability.version = subscriber->reliable;
    if (!delivery->count || delivery->ending || lt_is_fetched_address(subscriber->consumer.address))
        reliability.version = NULL;
    return reliability;
}

/* Takes `parts`, of which it reads the action, the id and the two buffers. */
static void send_to(const struct lt_event_service *service, struct lt_delivery *delivery,
                    const struct lt_soap_subscriber *subscriber, const struct lt_reference *destination,
                    struct lt_outbound *parts)
{
    struct lt_reliability reliability = reliability_of(service, delivery, subscriber);
    if (!reliability.version)
        lt_buffer_add_text(&parts->blocks, destination->parameters);
    if (lt_is_fetched_address(destination->address)) {
        lt_mailbox_deliver(service, delivery,
                           &(struct lt_outgoing){destination->address, subscriber->soap, subscriber->addressing_ns,
                                                 parts->action, parts->message_id,
                                                 lt_buffer_finish(&parts->blocks, delivery->arena),
                                                 lt_buffer_finish(&parts->payload, delivery->arena)});
        return;
    }
    struct lt_push *push = lt_push_new(delivery, destination->address);
    struct lt_outbound *out = &push->exchange->out;
    push->judge = judge;
    push->exchange->soap = subscriber->soap;
    out->addressing_ns = subscriber->addressing_ns;
    out->action = parts->action;
    out->message_id = parts->message_id;
    out->blocks = parts->blocks;
    out->payload = parts->payload;
    if (reliability.version)
        lt_push_send_reliably(push, reliability, destination->parameters);
    else
        lt_push_send(push);
}

static void write_notify(struct lt_delivery *delivery, const struct lt_soap_subscriber *subscriber,
                         struct lt_outbound *out)
{
    static const struct lt_stub_element element = LT_OPEN_ELEMENT(wsnt, Notify);
    char *message = lt_parcel_notification(delivery->arena, subscriber, delivery->terms->id, delivery->events[0]);
    out->action = LT_NOTIFICATION_STEM "NotificationConsumer/Notify";
    lt_event_write_header(&out->blocks, delivery->events[0]);
    lt_event_write_headers(&out->blocks, delivery->events[0], NULL);
    lt_stub_write(&out->payload, element, &(struct _wsnt__Notify){1, &message}, &delivery->error);
}

static size_t room_in_envelope(const struct lt_soap_subscriber *subscriber, const char *action)
{
    if (!subscriber->largest_envelope)
        return 0;
    struct lt_buffer escaped = {0};
    lt_xml_escape(&escaped, lt_text_of(subscriber->consumer.address), LT_IN_TEXT);
    lt_xml_escape(&escaped, lt_text_of(action), LT_IN_TEXT);
    size_t taken = LT_ENVELOPE_OVERHEAD + escaped.size + subscriber->consumer.parameters.size;
    lt_buffer_free(&escaped);
    return (size_t)subscriber->largest_envelope > taken ? (size_t)subscriber->largest_envelope - taken : 1;
}

/* Lowers the delivery's count to what fits. False, with nothing left in `out`, where the first event does not. */
static bool write_events(struct lt_delivery *delivery, const struct lt_soap_subscriber *subscriber,
                         struct lt_outbound *out)
{
    const struct format *format = &formats[subscriber->format];
    struct lt_xml_writer writer = {.out = &out->payload};
    out->action = format->action ? format->action : lt_event_action(delivery->events[0]);
    if (format->list) {
        lt_xml_start(&writer, format->list);
        lt_xml_set(&writer, "xmlns:wsman", LT_NS_WSMAN);
        lt_xml_add_markup(&writer, LT_TEXT(""));
    }
    size_t count = lt_parcel_fill(&out->blocks, &out->payload, delivery->events, delivery->count,
                                  room_in_envelope(subscriber, out->action), format->write);
    if (format->list)
        lt_xml_end(&writer, format->list);
    delivery->count = count ? count : 1;
    if (!count) {
        lt_buffer_free(&out->blocks);
        lt_buffer_free(&out->payload);
    }
    return count > 0;
}

/* Follows the Policy of MaxEnvelopeSize. False where there is nothing to send, and the delivery is finished. */
static bool write_oversize(struct lt_delivery *delivery, const struct lt_soap_subscriber *subscriber,
                           struct lt_outbound *out)
{
    if (subscriber->oversize == LT_OVERSIZE_NOTIFY) {
        out->action = LT_WSMAN "DroppedEvents";
        lt_event_write_header(&out->blocks, &(struct lt_event){.topic = delivery->events[0]->topic,
                                                               .offset = delivery->events[0]->offset,
                                                               .time = delivery->events[0]->time});
        write_dropped(&out->payload, delivery->events[0]);
        return true;
    }
    if (subscriber->oversize == LT_OVERSIZE_CANCEL)
        lt_error_set(&delivery->error, LT_LIMIT_EXCEEDED, "an event is larger than the subscription's MaxEnvelopeSize");
    lt_delivery_finish(delivery, subscriber->oversize == LT_OVERSIZE_CANCEL ? LT_UNWANTED : LT_DELIVERED);
    return false;
}

static void deliver(void *self, struct lt_delivery *delivery)
{
    const struct lt_event_service *service = self;
    struct lt_arena *arena = delivery->arena;
    struct lt_soap_subscriber subscriber = lt_soap_subscriber_read(delivery->terms->details);
    struct lt_outbound out = {.action = LT_WSMAN "Heartbeat"};
    /* A batch may have other bounds after a crash, and would then be another message. */
    if (reliability_of(service, delivery, &subscriber).version)
        delivery->count = 1;
    if (delivery->count && subscriber.format == LT_NOTIFY)
        write_notify(delivery, &subscriber, &out);
    else if (delivery->count && !write_events(delivery, &subscriber, &out) &&
             !write_oversize(delivery, &subscriber, &out))
        return;

    /* A batch that is tried again may have grown, and is then another message. */
    int64_t last = delivery->count ? delivery->events[delivery->count - 1]->offset : 0;
    out.message_id =
        last ? lt_event_message_id(arena, delivery->terms->id, last)
             : lt_arena_format(arena, "urn:uuid:%s", lt_uuid(arena, lt_clock_now(service->environment->clock)));
    if (last && subscriber.wants_bookmarks)
        lt_parcel_write_bookmark(&out.blocks, last);
    if (subscriber.format != LT_NOTIFY && formats[subscriber.format].wants_acknowledgement)
        write_ack_request(&out.blocks);
    send_to(service, delivery, &subscriber, &subscriber.consumer, &out);
}

static void announce_end(void *self, struct lt_delivery *delivery)
{
    static const struct lt_stub_element element = LT_OPEN_ELEMENT(wse, SubscriptionEnd);
    static const struct lt_stub_element element_2004 = LT_OPEN_ELEMENT(wse04, SubscriptionEnd);
    struct lt_arena *arena = delivery->arena;
    struct lt_soap_subscriber subscriber = lt_soap_subscriber_read(delivery->terms->details);
    if (!subscriber.end_to.address) {
        lt_delivery_finish(delivery, LT_DELIVERED);
        return;
    }
    const char *ns = subscriber.protocol->ns;
    char *status = lt_arena_format(arena, "%s/%s", ns,
                                   delivery->ending == LT_DELIVERY_FAILED ? "DeliveryFailure" : "SourceCancelling");
    struct wse__Reason reason = {lt_stub_string(arena, delivery->reason), "en"};
    struct lt_outbound out = {
        .action = lt_arena_format(arena, "%s/SubscriptionEnd", ns),
        .message_id = lt_event_message_id(arena, delivery->terms->id, 0),
    };
    int reasons = delivery->reason != NULL;
    char *manager = lt_soap_subscriber_manager(arena, &subscriber, delivery->terms->id);
    if (subscriber.protocol == &lt_ws_eventing)
        lt_stub_write(&out.payload, element, &(struct _wse__SubscriptionEnd){status, reasons, &reason},
                      &delivery->error);
    else
        lt_stub_write(&out.payload, element_2004, &(struct _wse04__SubscriptionEnd){manager, status, reasons, &reason},
                      &delivery->error);
    send_to(self, delivery, &subscriber, &subscriber.end_to, &out);
}

struct lt_courier lt_soap_courier(const struct lt_event_service *service)
{
    return (struct lt_courier){
        .name = LT_SOAP_COURIER, .self = (void *)service, .deliver = deliver, .announce_end = announce_end};
}

struct lt_courier lt_soap_pull_courier(const struct lt_event_service *service)
{
    return (struct lt_courier){.name = LT_SOAP_PULL_COURIER, .self = (void *)service, .announce_end = announce_end};
}
