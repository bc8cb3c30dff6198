/* From a publisher's event to an operation of its unit. */
#include "base/convert.h"
#include "base/quantity.h"
#include "base/xml_writer.h"
#include "eventing/hub/hub.h"

enum {
    LONGEST_TAG = 1024, /* and action */
};

/* These go into XML and into the fields of HTTP. */
static bool check_text(const char *what, const char *text, size_t longest, struct lt_error *error)
{
    int32_t character;
    if (!text || (*text && strlen(text) <= longest && !strpbrk(text, "\r\n\t") &&
                  !lt_xml_first_unfit(lt_text_of(text), &character)))
        return true;
    return lt_fail(error, LT_INVALID_INPUT, "%s is UTF-8 text of 1 to %zu bytes, without control characters", what,
                   longest);
}

static bool check_tags(const struct lt_value *tags, struct lt_error *error)
{
    if (tags && (tags->kind != LT_RECORD || tags->record.count > LT_MOST_TAGS))
        return lt_fail(error, LT_INVALID_INPUT, "an event's tags are up to %d names with their values", LT_MOST_TAGS);
    for (size_t i = 0; tags && i < tags->record.count; i++) {
        const struct lt_member *tag = &tags->record.members[i];
        if (!check_text("a tag's name", tag->name, LT_LONGEST_EVENT_ID, error))
            return false;
        if (tag->value->kind != LT_STRING)
            return lt_fail(error, LT_INVALID_INPUT, "the value of the tag %s is no text", tag->name);
        if (tag->value->text.size && !check_text("a tag's value", tag->value->text.data, LONGEST_TAG, error))
            return false;
    }
    return true;
}

static bool check_follows(const struct lt_event *event, struct lt_error *error)
{
    const struct lt_value *follows = event->follows;
    if (follows && (follows->kind != LT_LIST || follows->list.count > LT_MOST_FOLLOWED))
        return lt_fail(error, LT_INVALID_INPUT, "an event follows a list of up to %d ids", LT_MOST_FOLLOWED);
    for (size_t i = 0; follows && i < follows->list.count; i++) {
        const char *id = follows->list.items[i]->kind == LT_STRING ? follows->list.items[i]->text.data : "";
        if (!check_text("the id of an event that another follows", id, LT_LONGEST_EVENT_ID, error))
            return false;
        if (lt_same(id, event->id))
            return lt_fail(error, LT_INVALID_INPUT, "the event follows its own id");
    }
    return true;
}

bool lt_event_check(const struct lt_event *event, struct lt_error *error)
{
    if (event->priority < 0 || event->priority >= LT_EVENT_PRIORITIES)
        return lt_fail(error, LT_INVALID_INPUT, "an event's priority is from 0 to %d", LT_EVENT_PRIORITIES - 1);
    if (!event->body && !event->layout)
        return lt_fail(error, LT_INVALID_INPUT, "the event has no body");
    return lt_topic_check(event->topic, error) &&
           (!event->reply_to || lt_topic_check_publishable(event->reply_to, error)) &&
           (!event->successor || lt_topic_check_publishable(event->successor, error)) &&
           check_text("an event's id", event->id, LT_LONGEST_EVENT_ID, error) &&
           check_text("a publisher's name", event->publisher, LT_LONGEST_EVENT_ID, error) &&
           check_text("an event's action", event->action, LONGEST_TAG, error) && check_tags(event->tags, error) &&
           check_follows(event, error);
}

static bool fit_type(const struct lt_events *hub, const struct lt_channel *channel, struct lt_arena *arena,
                     struct lt_event *event, struct lt_error *error)
{
    bool is_xml = event->body->kind == LT_XML;
    struct lt_event_view view = {arena, event, hub->setup.environment};
    const struct lt_value *given = lt_view_fields(&view);
    if (is_xml && given && given->kind == LT_STRING && !lt_text_trim(given->text).size)
        given = &lt_empty_record;
    struct lt_conversion conversion = {arena, error, lt_hub_limits(hub), is_xml ? LT_FROM_XML : LT_FROM_CALLER};
    event->element = is_xml ? (struct lt_name){0} : channel->element;
    if (lt_convert(&conversion, channel->type, given, &(struct lt_path){.name = channel->type->name},
                   is_xml ? &event->fields : &event->body))
        return true;
    lt_error_locate(error, "the topic %s has the type %s", event->topic, channel->type->name);
    return false;
}

static bool check_channel(const struct lt_events *hub, const struct lt_channel *channel, const struct lt_event *event,
                          struct lt_error *error)
{
    if (channel->orders_by_time && event->follows && event->follows->list.count)
        return lt_fail(error, LT_INVALID_INPUT, "the topic %s is ordered by time, so its events follow no ids",
                       event->topic);
    bool is_own = lt_text_starts_with(lt_text_of(event->topic), LT_OWN_TOPICS) &&
                  !lt_text_starts_with(lt_text_of(event->topic), LT_REPLY_TOPICS);
    const struct lt_value *hold = lt_record_get(hub->held_channels, channel->pattern);
    const char *admitted = lt_record_string(hold, "admits");
    if (is_own || !hold || (admitted && event->origin && lt_text_starts_with(lt_text_of(event->origin), admitted)))
        return true;
    return lt_fail(
        error, LT_UNAVAILABLE,
        "the topics %s are full, at %s, of events that are still owed, so this was not accepted; try again later",
        channel->pattern, lt_size_text(error->arena, channel->size));
}

static bool check_size(const struct lt_events *hub, const struct lt_channel *channel, size_t size,
                       struct lt_error *error)
{
    int64_t limit = lt_hub_limits(hub)->event;
    if ((int64_t)size > limit)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "the event is larger than limits.event, %s",
                       lt_size_text(error->arena, limit));
    return (int64_t)size <= channel->size / 2 ||
           lt_fail(error, LT_LIMIT_EXCEEDED, "the event is larger than half the size of the topics %s, %s",
                   channel->pattern, lt_size_text(error->arena, channel->size));
}

struct publication {
    struct lt_event_append append;
    int64_t channel_size;
};

static void published(struct lt_operation *operation)
{
    const struct publication *publication = LT_CONTAINER(operation, struct publication, append.operation);
    const struct lt_event_append *append = &publication->append;
    lt_hub_note_appended(operation->context, append);
    if (!append->offset)
        lt_hub_note_staged(operation->context);
    if (append->channel_bytes > publication->channel_size)
        lt_hub_note_full(operation->context);
}

static struct lt_event_append *add_append(struct lt_events *hub, struct lt_unit *unit, const struct lt_channel *channel,
                                          const struct lt_event *event, struct lt_text content)
{
    struct lt_arena *arena = unit->arena;
    struct publication *publication = LT_ADD(unit, LT_EVENT_APPEND, struct publication);
    struct lt_event_append *append = &publication->append;
    publication->channel_size = channel->size;
    append->operation.committed = published;
    append->operation.context = hub;
    append->event = (struct lt_stored_event){
        .time = lt_hub_now(hub),
        .channel = lt_arena_string(arena, channel->pattern),
        .topic = lt_arena_string(arena, event->topic),
        .priority = event->priority,
        .publisher = lt_arena_string(arena, event->publisher),
        .id = lt_arena_string(arena, event->id),
        .content = lt_text_copy(arena, content),
        .records = event->successor ? LT_LINK_ENTRY : 0,
    };
    append->is_timed = channel->orders_by_time;
    append->occurred_at = event->occurred_at ? event->occurred_at : append->event.time;
    append->due_at = append->event.time + channel->window;
    const char **follows = NULL;
    for (size_t i = 0; event->follows && i < event->follows->list.count; i++)
        *LT_PUSH(arena, follows, append->follow_count) =
            lt_arena_string(arena, event->follows->list.items[i]->text.data);
    append->follows = follows;
    return append;
}

const struct lt_event_append *lt_events_publish(struct lt_events *events, struct lt_unit *unit,
                                                const struct lt_event *event, struct lt_error *error)
{
    if (!lt_event_check(event, error))
        return NULL;
    struct lt_event own = *event;
    own.fields = NULL;
    struct lt_arena *scratch = lt_arena_new();
    const struct lt_event_append *append = NULL;
    pthread_rwlock_rdlock(&events->lock);
    const struct lt_channel *channel = lt_channel_of(events->channels, event->topic);
    if (check_channel(events, channel, event, error) &&
        (!channel->type || event->successor || fit_type(events, channel, scratch, &own, error))) {
        struct lt_text content = lt_event_pack(scratch, &own);
        if (check_size(events, channel, content.size, error))
            append = add_append(events, unit, channel, &own, content);
    }
    pthread_rwlock_unlock(&events->lock);
    lt_arena_free(scratch);
    return append;
}

/* A batch stays whole unless its events must be converted, or wait for their order, one by one; or unless it is so
 * much of its channel that retention could not remove the oldest alone. */
static bool takes_whole(const struct lt_channel *channel, const struct lt_event *common)
{
    return !channel->orders_by_time && (!channel->type || lt_layout_is_type(common->layout, channel->type)) &&
           (int64_t)common->record.size <= channel->size / 4;
}

static bool publish_each(struct lt_events *events, struct lt_unit *unit, const struct lt_event *common,
                         struct lt_error *error)
{
    struct lt_operation *last = unit->last;
    struct lt_event event = *common;
    event.layout = NULL;
    for (struct lt_text rest = common->record; rest.size;) {
        struct lt_arena *scratch = lt_arena_new();
        event.body = lt_record_decode(scratch, common->layout, rest, false);
        rest = lt_text_from(rest, lt_record_measure(common->layout, rest).size);
        bool is_added = lt_events_publish(events, unit, &event, error);
        lt_arena_free(scratch);
        if (!is_added) {
            lt_unit_truncate(unit, last);
            return false;
        }
    }
    return true;
}

bool lt_events_publish_batch(struct lt_events *events, struct lt_unit *unit, const struct lt_event *common,
                             int64_t count, struct lt_error *error)
{
    if (!lt_event_check(common, error))
        return false;
    struct lt_event own = *common;
    struct lt_arena *scratch = lt_arena_new();
    pthread_rwlock_rdlock(&events->lock);
    const struct lt_channel *channel = lt_channel_of(events->channels, own.topic);
    bool is_whole = takes_whole(channel, common);
    bool is_accepted = check_channel(events, channel, common, error);
    if (is_accepted && is_whole) {
        own.element = channel->type ? channel->element : own.element;
        struct lt_stored_event *stored = &add_append(events, unit, channel, &own, lt_event_pack(scratch, &own))->event;
        stored->records = count;
        stored->data = own.record;
    }
    pthread_rwlock_unlock(&events->lock);
    lt_arena_free(scratch);
    return is_accepted && (is_whole || publish_each(events, unit, common, error));
}

void lt_events_revise(const struct lt_event_append *append, struct lt_arena *arena, const struct lt_event *event)
{
    ((struct lt_event_append *)append)->event.content = lt_event_pack(arena, event);
}

int64_t lt_events_head(const struct lt_events *events)
{
    return events->logged;
}
