#include "eventing/sources/batch.h"

#include "base/calendar.h"
#include "base/identity.h"
#include "eventing/markup/markup.h"
#include "eventing/sources/names.h"

enum {
    DIGEST_DIGITS = 16,
    LONGEST_ACTION = 1024,
};

/* One event, where it lies in its message. */
struct found {
    const xmlNode *holder;   /* the element around it, for a problem's words */
    const xmlNode *body;     /* or NULL */
    const xmlNode *topic;    /* or NULL */
    const xmlNode *identity; /* the Event header of a device that is lather too, or NULL */
    const char *action;
};

struct splitting {
    struct lt_arena *arena;
    const struct lt_device *device;
    const char *message_id;
    struct found *events;
    size_t count;
    size_t excess;
};

bool lt_batch_is_pulled(const xmlNode *payload)
{
    return payload &&
           (lt_same(lt_xml_local(payload), "PullMessagesResponse") || lt_same(lt_xml_local(payload), "PullResponse"));
}

struct lt_value *lt_item_new(struct lt_arena *arena, const char *topic, const struct lt_value *body)
{
    struct lt_value *item = lt_record_new(arena);
    lt_record_add(arena, item, "topic", lt_value_text(arena, LT_STRING, lt_text_of(topic)));
    lt_record_add(arena, item, "body", body);
    return item;
}

LT_PRINTF(2, 3) static const struct lt_value *problem_item(struct lt_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct lt_value *item = lt_record_new(arena);
    lt_record_add(arena, item, "problem", lt_value_string(arena, lt_arena_vformat(arena, format, arguments)));
    va_end(arguments);
    return item;
}

static void add(struct splitting *splitting, struct found event)
{
    if (splitting->count < LT_MOST_IN_A_BATCH)
        *LT_PUSH(splitting->arena, splitting->events, splitting->count) = event;
    else
        splitting->excess++;
}

static bool is_identity(const xmlNode *element)
{
    return lt_xml_is(element, LT_NS_EVENTS, "Event") && lt_xml_attribute(element, NULL, "offset");
}

/* The event that is the content of `holder`, which may be NULL. */
static struct found content_of(const xmlNode *holder, const char *action)
{
    return (struct found){holder, holder ? lt_xml_element_from(holder->children) : NULL, .action = action};
}

static void add_notification(struct splitting *splitting, const xmlNode *message)
{
    struct found event = content_of(lt_xml_any_child(message, "Message"), NULL);
    event.holder = message;
    event.topic = lt_xml_any_child(message, "Topic");
    add(splitting, event);
}

/* An element of a list of events: one in a wrapper of WS-Notification, WS-Management or WS-Eventing, or a bare one. */
static void add_element(struct splitting *splitting, const xmlNode *element, const char *action)
{
    if (lt_same(lt_xml_local(element), "NotificationMessage"))
        add_notification(splitting, element);
    else if (lt_xml_is(element, LT_NS_WSMAN, "Event"))
        add(splitting, content_of(element, lt_xml_attribute(element, NULL, "Action")));
    else if (lt_xml_is(element, LT_NS_EVENTING, "Notify"))
        add(splitting, content_of(element, lt_xml_attribute(element, NULL, "actionURI")));
    else
        add(splitting, (struct found){.body = element, .action = action});
}

static void find_events(struct splitting *splitting, const xmlNode *payload, const char *action, bool is_pushed)
{
    bool is_wrapped = lt_xml_is(payload, LT_NS_EVENTING, "Notify") && lt_xml_element_from(payload->children);
    bool has_notifications = lt_same(lt_xml_local(payload), is_pushed ? "Notify" : "PullMessagesResponse") &&
                             (!is_pushed || lt_same(lt_xml_ns(payload), LT_NS_NOTIFICATION) ||
                              lt_xml_any_child(payload, "NotificationMessage"));
    const xmlNode *list = payload;
    if (!is_pushed && !has_notifications) {
        list = lt_xml_any_child(payload, "Items");
    } else if (!is_wrapped && !has_notifications && !lt_xml_is(payload, LT_NS_WSMAN, "Events")) {
        add_element(splitting, payload, action);
        return;
    }
    if (!list)
        return;
    LT_EACH_ELEMENT (element, list)
        if (!has_notifications || lt_same(lt_xml_local(element), "NotificationMessage"))
            add_element(splitting, element, is_wrapped ? lt_xml_attribute(payload, NULL, "actionURI") : NULL);
}

/* Some devices give every message the same MessageID, so only the same event in the same place is a repeat. */
static const char *id_of(const struct splitting *splitting, size_t index, const char *topic, struct lt_text body)
{
    struct lt_arena *arena = splitting->arena;
    const xmlNode *identity = splitting->events[index].identity;
    const char *time = identity ? lt_xml_attribute(identity, NULL, "time") : NULL;
    const char *id = NULL;
    /* The time tells an offset from the same one of a log that was begun anew. */
    if (identity)
        id = lt_arena_format(arena, "%s@%s", lt_xml_attribute(identity, NULL, "offset"), time ? time : "");
    else if (splitting->message_id)
        id = lt_arena_format(arena, "%s#%zu.%.*s", splitting->message_id, index + 1, DIGEST_DIGITS,
                             lt_digest(arena, lt_text_of(lt_arena_format(arena, "%s %s", topic, body.data))));
    return id && strlen(id) > LT_LONGEST_EVENT_ID ? lt_digest(arena, lt_text_of(id)) : id;
}

/* What a device says of when an event occurred is by its own clock. */
static void add_details(const struct splitting *splitting, const struct found *found, struct lt_value *item)
{
    struct lt_arena *arena = splitting->arena;
    struct lt_skew skew = splitting->device->health.skew;
    struct lt_event event = {0};
    if (found->identity && !lt_event_read_header(arena, found->identity, &event, &(struct lt_error){arena}))
        event = (struct lt_event){0};
    if (!event.occurred_at)
        lt_device_time_parse(lt_xml_attribute(found->body, NULL, "UtcTime"), &event.occurred_at);
    if (event.occurred_at > 0 && lt_skew_is_wrong(skew))
        event.occurred_at -= skew.ahead;
    if (event.occurred_at > LT_LAST_TIME)
        event.occurred_at = 0;
    const char *action = event.action ? event.action : found->action;
    if (action && *action && strlen(action) <= LONGEST_ACTION)
        lt_record_add(arena, item, "action", lt_value_string(arena, action));
    lt_record_add(arena, item, "occurred", event.occurred_at > 0 ? lt_value_long(arena, event.occurred_at) : NULL);
    lt_record_add(arena, item, "priority", event.priority ? lt_value_long(arena, event.priority) : NULL);
    lt_record_add(arena, item, "tags", event.tags);
}

/* Another lather wraps XML of no namespace where a schema wants one. The children of its JSON have a namespace. */
static const xmlNode *unwrapped(const xmlNode *body)
{
    const xmlNode *child = lt_xml_is(body, LT_NS_EVENTS, "Data") ? lt_xml_element_from(body->children) : NULL;
    return child && !lt_xml_ns(child) && !lt_xml_element_from(child->next) ? child : body;
}

static const struct lt_value *item_of(const struct splitting *splitting, size_t index)
{
    struct lt_arena *arena = splitting->arena;
    const struct found *found = &splitting->events[index];
    if (found->holder && lt_xml_attribute(found->holder, LT_NS_EVENTS, "problem"))
        return problem_item(arena, "%s", lt_xml_attribute(found->holder, LT_NS_EVENTS, "problem"));
    if (!found->body)
        return problem_item(arena, "its %s holds no element to publish",
                            found->holder ? lt_xml_local(found->holder) : "Body");
    const char *base = lt_newest_plan(splitting->device)->plan.topic;
    const char *own = found->identity ? lt_xml_attribute(found->identity, NULL, "topic") : NULL;
    const char *topic = lt_topic_fit(arena, base, own ? own : lt_xml_token(arena, found->topic), !own);
    struct lt_buffer markup = {0};
    lt_xml_write_element(&markup, unwrapped(found->body));
    struct lt_text body = lt_buffer_finish(&markup, arena);
    struct lt_value *item = lt_item_new(arena, topic, lt_value_text(arena, LT_XML, body));
    const char *id = id_of(splitting, index, topic, body);
    lt_record_add_string(arena, item, "id", id);
    add_details(splitting, found, item);
    return item;
}

static const char *addressing_header(struct lt_arena *arena, const struct lt_envelope *envelope, const char *local)
{
    const xmlNode *block = lt_envelope_block(envelope, LT_NS_ADDRESSING, local);
    block = block ? block : lt_envelope_block(envelope, LT_NS_ADDRESSING_2004, local);
    return block && lt_xml_has_text(block) ? lt_xml_token(arena, block) : NULL;
}

/* Event headers belong to the events in their order, where there is one for each. */
static void pair_identities(struct splitting *splitting, const struct lt_envelope *envelope)
{
    size_t count = 0;
    for (size_t i = 0; i < envelope->block_count; i++)
        count += is_identity(envelope->blocks[i].element);
    for (size_t i = 0, next = 0; count == splitting->count && next < count; i++)
        if (is_identity(envelope->blocks[i].element))
            splitting->events[next++].identity = envelope->blocks[i].element;
}

/* The reply to a pull does not come twice, and its MessageID is often that of the request. */
const struct lt_value *lt_batch_split(struct lt_arena *arena, const struct lt_device *device,
                                      const struct lt_envelope *envelope, bool is_pushed)
{
    struct splitting splitting = {arena, device, is_pushed ? addressing_header(arena, envelope, "MessageID") : NULL};
    const char *action = addressing_header(arena, envelope, "Action");
    LT_EACH_ELEMENT (payload, envelope->body)
        find_events(&splitting, payload, action, is_pushed);
    if (!envelope->payload)
        add(&splitting, (struct found){0});
    pair_identities(&splitting, envelope);
    struct lt_value *items = lt_list_new(arena);
    for (size_t i = 0; i < splitting.count; i++)
        lt_list_add(arena, items, item_of(&splitting, i));
    if (splitting.excess)
        lt_list_add(arena, items,
                    problem_item(arena, "it and %zu more are past the limit of %d events in a message",
                                 splitting.excess - 1, LT_MOST_IN_A_BATCH));
    return items;
}
