/* Topics, and the events that the log has of them. */
#include "base/json.h"
#include "console/data.h"
#include "console/listing.h"
#include "eventing/oversight.h"
#include "eventing/rights.h"
#include "eventing/soap/binding.h"
#include "message/trace.h"
#include "workflow/discretion.h"

enum {
    LONGEST_LISTED_BODY = 4096
};

/* The first has the ids of contexts, of which some are cookies and tokens. The second has copies of events, without the
 * types that say what is sensitive in them. */
static const char *const private_topics[] = {LT_CONTEXT_TOPICS, LT_PULL_POINT_TOPICS, NULL};
static const char *const own_topics[] = {LT_OWN_TOPICS, NULL};

static const struct lt_channel *channel_of(const struct lt_stub_call *call, const char *topic)
{
    const struct lt_event_service *events = lt_management_of(call)->events;
    return lt_channel_of(events->channels(events->server, call->exchange), topic);
}

static struct management__Topic describe_topic(const struct lt_stub_call *call, const struct lt_topic_span *span)
{
    struct lt_arena *arena = call->exchange->arena;
    const struct lt_channel *channel = channel_of(call, span->topic);
    return (struct management__Topic){
        .name = lt_stub_string(arena, span->topic),
        .firstOffset = span->first_offset,
        .firstTime = lt_wire_time(arena, span->first_time),
        .lastOffset = span->last_offset,
        .lastTime = lt_wire_time(arena, span->last_time),
        .pattern = (char *)channel->pattern,
        .type = channel->type ? (char *)channel->type->name : NULL,
        .retentionMs = channel->age,
        .sizeLimit = channel->size,
    };
}

static enum lt_move find_topics(struct lt_stub_call *call, struct lt_name_range range,
                                enum lt_move (*conclude)(struct lt_stub_call *call, const struct lt_unit *unit))
{
    struct lt_browse_topics *list = call->state = LT_ADD(lt_stub_unit(call), LT_BROWSE_TOPICS, struct lt_browse_topics);
    list->range = range;
    list->range.hidden = lt_text_starts_with(lt_text_of(range.prefix), LT_OWN_TOPICS) ? private_topics : own_topics;
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude);
}

static enum lt_move conclude_topics(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_browse_topics *list = call->state;
    struct _management__ListTopicsResponse response = {0};
    for (size_t i = 0; i < list->count; i++)
        *LT_PUSH(unit->arena, response.topic, response.__sizetopic) = describe_topic(call, &list->topics[i]);
    response.next = response.topic && list->range.has_more ? response.topic[list->count - 1].name : NULL;
    return lt_stub_reply(call, &response);
}

enum lt_move lt_manage_list_topics(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListTopics *given = request;
    struct lt_name_range range = {0};
    return lt_page_read_range(call, given->prefix, given->after, given->maxCount, &range)
               ? find_topics(call, range, conclude_topics)
               : LT_FAULT;
}

static enum lt_move conclude_topic(struct lt_stub_call *call, const struct lt_unit *unit)
{
    (void)unit;
    const struct lt_browse_topics *list = call->state;
    if (!list->count || !lt_same(list->topics->topic, list->range.prefix))
        return lt_manage_miss(call, "event of the topic", list->range.prefix);
    struct management__Topic topic = describe_topic(call, list->topics);
    return lt_stub_reply(call, &(struct _management__GetTopicResponse){&topic});
}

enum lt_move lt_manage_get_topic(struct lt_stub_call *call, const void *request)
{
    const char *name = ((const struct _management__GetTopic *)request)->name;
    return lt_topic_check(name, &call->exchange->error) ? find_topics(call, lt_page_of_one(call, name), conclude_topic)
                                                        : LT_FAULT;
}

static struct management__Event describe_event(const struct lt_stub_call *call, struct lt_arena *arena,
                                               const struct lt_event *event, size_t longest)
{
    const struct lt_type *type = channel_of(call, event->topic)->type;
    const struct lt_value *body = lt_event_body(arena, event);
    struct lt_value *secrets = lt_list_new(arena);
    if (type)
        lt_secrets_collect(arena, secrets, type, event->fields ? event->fields : body);
    /* Markup can spell a value in more ways than a search knows, so an XML body with a secret is shown as its fields.
     */
    if (secrets->list.count && event->fields)
        body = event->fields;
    bool is_xml = body->kind == LT_XML;
    const struct lt_value *known = secrets->list.count ? secrets : NULL;
    body = lt_secrets_mask(arena, known, body);
    char *whole = is_xml ? lt_stub_string(arena, body->text.data) : lt_wire_json(arena, body);
    char *shown = longest ? lt_wire_abridged(arena, whole, longest) : whole;
    return (struct management__Event){
        .offset = event->offset,
        .topic = lt_stub_string(arena, event->topic),
        .time = lt_wire_time(arena, event->time),
        .id = event->id ? lt_stub_string(arena, lt_secrets_mask_text(arena, known, event->id)) : NULL,
        .publisher = lt_stub_string(arena, event->publisher),
        .origin = lt_stub_string(arena, event->origin),
        .priority = (int)event->priority,
        .tags = lt_wire_json(arena, lt_secrets_mask(arena, known, event->tags)),
        .format = is_xml ? "xml" : "json",
        .body = shown,
        .truncated = lt_wire_boolean(shown != whole),
    };
}

/* `pattern` is NULL for all topics, the server's too. */
static bool is_shown(const void *pattern, const char *topic)
{
    for (const char *const *hidden = private_topics; *hidden; hidden++)
        if (lt_text_starts_with(lt_text_of(topic), *hidden))
            return false;
    return !pattern || lt_topic_matches(pattern, topic);
}

static struct lt_browse_events *add_reading(struct lt_stub_call *call, const char *pattern)
{
    struct lt_browse_events *list = call->state = LT_ADD(lt_stub_unit(call), LT_BROWSE_EVENTS, struct lt_browse_events);
    list->reader = pattern = lt_arena_string(call->exchange->arena, pattern);
    list->wants = is_shown;
    list->topic = pattern && lt_pattern_is_topic(pattern) ? pattern : NULL;
    list->until = INT64_MAX;
    return list;
}

static enum lt_move conclude_events(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_browse_events *list = call->state;
    struct lt_arena *arena = unit->arena;
    struct _management__ListEventsResponse response = {.head = list->head};
    int64_t rest = list->rest;
    for (const struct lt_stored_event *entry = list->events; entry && entry < list->events + list->count; entry++) {
        int64_t last = entry->offset < list->until ? entry->offset : list->until;
        int64_t since = last - ((int64_t)list->most - response.__sizeevent);
        if (since > list->since && since > entry->offset - lt_stored_event_count(entry))
            rest = since;
        size_t count;
        const struct lt_event **events =
            lt_events_unfold(arena, entry, since > list->since ? since : list->since, last, &count);
        while (count)
            *LT_PUSH(arena, response.event, response.__sizeevent) =
                describe_event(call, arena, events[--count], LONGEST_LISTED_BODY);
    }
    response.next = lt_page_number(arena, rest);
    return lt_stub_reply(call, &response);
}

enum lt_move lt_manage_list_events(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListEvents *given = request;
    const char *pattern = given->topic ? given->topic : LT_ALL_TOPICS;
    struct lt_browse_events *list = add_reading(call, pattern);
    list->since = given->since && *given->since > 0 ? *given->since : 0;
    if (!lt_pattern_check(pattern, &call->exchange->error) || !lt_page_read_size(call, given->maxCount, &list->most) ||
        !lt_page_read_number(call, given->after, &list->until))
        return LT_FAULT;
    lt_permit(call->exchange, true, "read the events of", pattern);
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude_events);
}

static enum lt_move conclude_event(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_browse_events *list = call->state;
    size_t count = 0;
    const struct lt_event **events =
        list->count ? lt_events_unfold(unit->arena, list->events, list->since, list->until, &count) : NULL;
    if (!count)
        return lt_fault(call->exchange, LT_NOT_FOUND, "the log has no event at the offset %ld", list->until);
    lt_permit(call->exchange, true, "read the events of", events[0]->topic);
    struct management__Event event = describe_event(call, unit->arena, events[0], 0);
    return lt_stub_reply(call, &(struct _management__GetEventResponse){&event});
}

enum lt_move lt_manage_get_event(struct lt_stub_call *call, const void *request)
{
    struct lt_browse_events *list = add_reading(call, NULL);
    list->until = ((const struct _management__GetEvent *)request)->offset;
    list->since = list->until > 0 ? list->until - 1 : 0;
    list->most = 1;
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude_event);
}

static const struct lt_value *read_body(struct lt_stub_call *call, const struct _management__PublishEvent *given)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_limits *limits = lt_management_of(call)->service.environment->limits;
    bool is_xml = lt_same(given->format, "xml");
    if (given->format && !is_xml && !lt_same(given->format, "json")) {
        lt_error_set(&exchange->error, LT_INVALID_INPUT, "format: expected json or xml, found %s",
                     lt_quote(exchange->arena, lt_text_of(given->format)));
        return NULL;
    }
    const struct lt_value *body =
        (is_xml ? lt_xml_value : lt_json_read)(exchange->arena, lt_text_of(given->body), limits, &exchange->error);
    if (!body)
        lt_error_locate(&exchange->error, "body");
    return body;
}

static enum lt_move conclude_publication(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_event_append *append = call->state;
    if (unit->outcome != LT_COMMITTED && !lt_unit_error(unit, &call->exchange->error))
        return LT_FAULT;
    LONG64 *offset = append->offset ? lt_wire_long(unit->arena, append->offset) : NULL;
    return lt_stub_reply(call, &(struct _management__PublishEventResponse){offset});
}

enum lt_move lt_manage_publish_event(struct lt_stub_call *call, const void *request)
{
    const struct _management__PublishEvent *given = request;
    const struct lt_event_service *events = lt_management_of(call)->events;
    struct lt_exchange *exchange = call->exchange;
    struct lt_event event = {given->topic, .trace = lt_exchange_trace(exchange)};
    if (!lt_topic_check_publishable(event.topic, &exchange->error) || !lt_permit_publishing(exchange, &event) ||
        !(event.body = read_body(call, given)))
        return LT_FAULT;
    call->state = (void *)lt_events_publish(events->events, lt_stub_unit(call), &event, &exchange->error);
    return call->state ? lt_stub_submit(call, events->store, conclude_publication) : LT_FAULT;
}
