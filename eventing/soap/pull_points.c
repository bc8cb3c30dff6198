/* WS-BaseNotification §5. A pull point is a subscription, to be pulled, to a topic of its own. What it is notified of
 * is published there, as a record of the markup that GetMessages gives: `header` and `message`. */
#include "base/identity.h"
#include "base/scalar.h"
#include "eventing/markup/markup.h"
#include "eventing/soap/binding.h"
#include "eventing/soap/operations.h"
#include "eventing/soap/parcel.h"

#define FAULT(name) ((struct lt_name){LT_NS_NOTIFICATION, name})

/* Anybody may read a topic's name, and whoever knows the id may take the messages. */
static const char *topic_of(struct lt_arena *arena, const char *id)
{
    return lt_arena_format(arena, LT_PULL_POINT_TOPICS "%.32s", lt_digest(arena, lt_text_of(id)));
}

static struct lt_event event_for(struct lt_arena *arena, const char *id, const char *header, const char *message)
{
    struct lt_value *body = lt_record_new(arena);
    lt_record_add(arena, body, "header", lt_value_string(arena, header));
    lt_record_add(arena, body, "message", lt_value_text(arena, LT_STRING, lt_text_of(message)));
    return (struct lt_event){.topic = topic_of(arena, id), .body = body};
}

static enum lt_move answer_create(struct lt_event_call *call)
{
    return lt_stub_reply(call->stub, &(struct _wsnt__CreatePullPointResponse){lt_call_manager(call)});
}

enum lt_move lt_pull_point_create(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    call->failed = FAULT("UnableToCreatePullPointFault");
    call->subscriber.format = LT_PULL_POINT;
    call->terms.id = lt_uuid(call->arena, call->now);
    lt_filters_add(call->arena, call->filters, &(struct lt_filter){"topic", topic_of(call->arena, call->terms.id)});
    if (!lt_call_read_addresses(call, NULL, NULL) || !lt_expiry_grant(call, (struct lt_expiry_wish){0}, LT_BAD_EXPIRY))
        return LT_FAULT;
    return lt_call_subscribe(call, answer_create);
}

struct search {
    lt_event_step *next;
    void *state;
};

static enum lt_move check_kind(struct lt_event_call *call)
{
    const struct search *search = call->state;
    call->state = search->state;
    if (call->subscriber.format == LT_PULL_POINT)
        return search->next(call);
    lt_error_set(call->error, LT_INVALID_INPUT, "%s is a subscription, and no pull point",
                 lt_quote(call->arena, lt_text_of(call->terms.id)));
    lt_call_fault(call, call->failed.local ? call->failed : call->unknown, NULL);
    return LT_FAULT;
}

enum lt_move lt_pull_point_find(struct lt_event_call *call, const char *id, lt_event_step *next)
{
    struct search *search = LT_NEW(call->arena, struct search);
    *search = (struct search){next, call->state};
    call->state = search;
    return lt_call_find(call, id, check_kind);
}

/* The parts of a NotificationMessage that the schema has, in its order. */
static const char *relayed(struct lt_arena *arena, const xmlNode *holder)
{
    static const char *const parts[] = {"SubscriptionReference", "Topic", "ProducerReference"};
    struct lt_buffer out = {0};
    for (size_t i = 0; i < LT_COUNT(parts); i++) {
        const xmlNode *part = lt_xml_child(holder, LT_NS_NOTIFICATION, parts[i]);
        if (part && !lt_element_is_nil(part))
            lt_xml_write_element(&out, part);
    }
    lt_buffer_add_string(&out, "<wsnt:Message>");
    lt_xml_write_element(&out, lt_notification_content(holder));
    lt_buffer_add_string(&out, "</wsnt:Message>");
    return lt_buffer_finish(&out, arena).data;
}

enum lt_move lt_pull_point_accept(struct lt_event_call *call)
{
    LT_EACH_ELEMENT (holder, call->payload) {
        if (!lt_xml_is(holder, LT_NS_NOTIFICATION, "NotificationMessage"))
            continue;
        struct lt_event event = event_for(call->arena, call->terms.id, "", relayed(call->arena, holder));
        if (!lt_events_publish(call->service->events, lt_stub_unit(call->stub), &event, call->error))
            return LT_FAULT;
    }
    call->exchange->out.is_empty = true;
    return LT_NEXT;
}

static enum lt_move answer_messages(struct lt_event_call *call)
{
    const struct lt_errand *pull = call->errand;
    char **messages = LT_NEW_ARRAY(call->arena, char *, pull->count);
    for (size_t i = 0; i < pull->count; i++) {
        messages[i] = (char *)lt_record_string(pull->events[i]->body, "message");
        lt_buffer_add_string(&call->exchange->out.blocks, lt_record_string(pull->events[i]->body, "header"));
    }
    return lt_stub_reply(call->stub, &(struct _wsnt__GetMessagesResponse){(int)pull->count, messages});
}

static enum lt_move get_messages(struct lt_event_call *call)
{
    const int64_t *most = call->state;
    if (!*most)
        return lt_stub_reply(call->stub, &(struct _wsnt__GetMessagesResponse){0});
    size_t count = (size_t)(*most < LT_LARGEST_PARCEL ? *most : LT_LARGEST_PARCEL);
    return lt_call_ask(call, (struct lt_errand){.kind = LT_PULL, .most = count, .received = LT_ALL_RECEIVED},
                       answer_messages);
}

enum lt_move lt_pull_point_get_messages(struct lt_stub_call *stub, const void *request)
{
    const char *given = ((const struct _wsnt__GetMessages *)request)->MaximumNumber;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    int64_t *most = call->state = LT_NEW(call->arena, int64_t);
    *most = LT_LARGEST_PARCEL;
    call->failed = FAULT("UnableToGetMessagesFault");
    if (!given || (lt_parse_integer(lt_text_of(given), most) && *most >= 0))
        return lt_pull_point_find(call, lt_call_identifier(call), get_messages);
    lt_error_set(call->error, LT_INVALID_INPUT, "MaximumNumber: expected a whole number of 0 or more, found %s",
                 lt_quote(call->arena, lt_text_of(given)));
    lt_call_fault(call, call->failed, NULL);
    return LT_FAULT;
}

static enum lt_move destroy(struct lt_event_call *call)
{
    return lt_call_ask(call, (struct lt_errand){.kind = LT_UNSUBSCRIBE}, lt_call_acknowledge);
}

enum lt_move lt_pull_point_destroy(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    call->failed = FAULT("UnableToDestroyPullPointFault");
    return lt_pull_point_find(call, lt_call_identifier(call), destroy);
}

/* A delivery to one of our pull points. It lives in the delivery's arena. */
struct forwarding {
    struct lt_errand search;
    struct lt_delivery *delivery;
    const struct lt_event_service *service;
    struct lt_soap_subscriber subscriber;
};

static void finish_forwarding(struct lt_unit *unit)
{
    struct lt_delivery *delivery = unit->owner;
    bool is_on_disk = unit->outcome == LT_COMMITTED || lt_unit_error(unit, &delivery->error);
    lt_unit_free(unit);
    lt_delivery_finish(delivery, is_on_disk ? LT_DELIVERED : LT_TRY_AGAIN);
}

/* Its id is the same at each attempt, so it enters the pull point once. */
static bool add_forwarded(const struct forwarding *forwarding, struct lt_unit *unit, const struct lt_event *original)
{
    struct lt_delivery *delivery = forwarding->delivery;
    struct lt_arena *arena = delivery->arena;
    struct lt_buffer header = {0};
    lt_event_write_header(&header, original);
    lt_event_write_headers(&header, original, NULL);
    struct lt_event event =
        event_for(arena, forwarding->subscriber.pull_point, lt_buffer_finish(&header, arena).data,
                  lt_parcel_notification(arena, &forwarding->subscriber, delivery->terms->id, original));
    event.publisher = LT_PULL_POINT_COURIER;
    event.id = lt_event_message_id(arena, delivery->terms->id, original->offset);
    event.expires_at = original->expires_at;
    return lt_events_publish(delivery->hub, unit, &event, &delivery->error) != NULL;
}

static void forward(struct lt_errand *search)
{
    struct forwarding *forwarding = LT_CONTAINER(search, struct forwarding, search);
    struct lt_delivery *delivery = forwarding->delivery;
    if (search->error.kind) {
        lt_error_copy(&delivery->error, &search->error);
        lt_delivery_finish(delivery, search->error.kind == LT_NOT_FOUND ? LT_UNWANTED : LT_TRY_AGAIN);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    for (size_t i = 0; i < delivery->count; i++) {
        /* A subscription that covers the pull points' own topics would otherwise feed on itself. */
        if (lt_text_starts_with(lt_text_of(delivery->events[i]->topic), LT_PULL_POINT_TOPICS))
            continue;
        if (!add_forwarded(forwarding, unit, delivery->events[i])) {
            lt_unit_free(unit);
            lt_delivery_finish(delivery, lt_error_blames_caller(&delivery->error) ? LT_UNWANTED : LT_TRY_AGAIN);
            return;
        }
    }
    lt_store_submit(forwarding->service->store, unit, search->loop, finish_forwarding, delivery);
}

static void deliver(void *self, struct lt_delivery *delivery)
{
    struct forwarding *forwarding = LT_NEW(delivery->arena, struct forwarding);
    forwarding->delivery = delivery;
    forwarding->service = self;
    forwarding->subscriber = lt_soap_subscriber_read(delivery->terms->details);
    forwarding->search = (struct lt_errand){
        .kind = LT_INSPECT,
        .arena = delivery->arena,
        .loop = delivery->loop,
        .done = forward,
        .id = forwarding->subscriber.pull_point,
        .error.arena = delivery->arena,
    };
    lt_events_ask(delivery->hub, &forwarding->search);
}

struct lt_courier lt_pull_point_courier(const struct lt_event_service *service)
{
    return (struct lt_courier){.name = LT_PULL_POINT_COURIER, .self = (void *)service, .deliver = deliver};
}
