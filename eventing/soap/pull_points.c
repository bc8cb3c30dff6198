/* WS-BaseNotification §5. A pull point is a subscription, to be pulled, to a topic of its own. What it is notified of
 * is published there, as a record of the markup that GetMessages gives: `header` and `message`. */
#include "base/identity.h"
#include "base/scalar.h"
#include "eventing/markup/markup.h"
#include "eventing/soap/binding.h"
#include "eventing/soap/operations.h"
#include "eventing/soap/parcel.h"

/* Anybody may read a topic's name, and whoever knows the id may take the messages. */
static const char *topic_of(struct lt_arena *arena, const char *id)
{
    return lt_arena_format(arena, LT_PULL_POINT_TOPICS "%.32s", lt_digest(arena, lt_text_of(id)));
}

struct lt_event lt_pull_point_event(struct lt_arena *arena, const char *id, const char *header, const char *message)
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
    call->failed = LT_NOTIFICATION_FAULT("UnableToCreatePullPointFault");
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
    struct lt_xml_writer writer = {.out = &out};
    lt_xml_start(&writer, "wsnt:Message");
    lt_xml_add_markup(&writer, lt_xml_element_value(arena, lt_notification_content(holder))->text);
    lt_xml_end(&writer, "wsnt:Message");
    return lt_buffer_finish(&out, arena).data;
}

enum lt_move lt_pull_point_accept(struct lt_event_call *call)
{
    LT_EACH_ELEMENT (holder, call->payload) {
        if (!lt_xml_is(holder, LT_NS_NOTIFICATION, "NotificationMessage"))
            continue;
        struct lt_event event = lt_pull_point_event(call->arena, call->terms.id, "", relayed(call->arena, holder));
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
    call->failed = LT_NOTIFICATION_FAULT("UnableToGetMessagesFault");
    if (!given || (lt_parse_integer(lt_text_of(given), most) && *most >= 0))
        return lt_pull_point_find(call, lt_call_identifier(call), get_messages);
    lt_error_set(call->error, LT_INVALID_INPUT, "MaximumNumber: expected a whole number of 0 or more, found %s",
                 lt_quote(call->arena, lt_text_of(given)));
    lt_call_fault(call, call->failed, NULL);
    return LT_FAULT;
}

enum lt_move lt_pull_point_destroy(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    call->failed = LT_NOTIFICATION_FAULT("UnableToDestroyPullPointFault");
    return lt_pull_point_find(call, lt_call_identifier(call), lt_call_unsubscribe);
}
