#include "eventing/event.h"

#include "base/calendar.h"
#include "base/table.h"

static const struct lt_value *string_or_absent(struct lt_arena *arena, const char *string)
{
    return string ? lt_value_text(arena, LT_STRING, lt_text_of(string)) : NULL;
}

static const struct lt_value *time_or_absent(struct lt_arena *arena, int64_t time)
{
    return time ? lt_date_time_at(arena, time) : NULL;
}

struct lt_value *lt_event_scalars(struct lt_arena *arena, const struct lt_event *event)
{
    struct lt_value *value = lt_record_new(arena);
    lt_record_add(arena, value, "topic", string_or_absent(arena, event->topic));
    lt_record_add(arena, value, "offset", lt_value_long(arena, event->offset));
    lt_record_add(arena, value, "time", lt_date_time_at(arena, event->time));
    lt_record_add(arena, value, "id", string_or_absent(arena, event->id));
    lt_record_add(arena, value, "publisher", string_or_absent(arena, event->publisher));
    lt_record_add(arena, value, "occurred", time_or_absent(arena, event->occurred_at));
    lt_record_add(arena, value, "expires", time_or_absent(arena, event->expires_at));
    lt_record_add(arena, value, "priority", event->priority ? lt_value_long(arena, event->priority) : NULL);
    lt_record_add(arena, value, "action", string_or_absent(arena, event->action));
    lt_record_add(arena, value, "replyTo", string_or_absent(arena, event->reply_to));
    lt_record_add(arena, value, "origin", string_or_absent(arena, event->origin));
    return value;
}

struct lt_value *lt_event_value(struct lt_arena *arena, const struct lt_event *event)
{
    struct lt_value *value = lt_event_scalars(arena, event);
    lt_record_add(arena, value, "tags", event->tags);
    lt_record_add(arena, value, "follows", event->follows);
    lt_record_add(arena, value, "headers", event->headers);
    lt_record_add(arena, value, lt_event_is_xml(event) ? "xml" : "body", lt_event_body(arena, event));
    return value;
}

const struct lt_value *lt_events_value(struct lt_arena *arena, const struct lt_event *const *events, size_t count)
{
    struct lt_value *list = lt_list_new(arena);
    for (size_t i = 0; i < count; i++)
        lt_list_add(arena, list, lt_event_value(arena, events[i]));
    return list;
}

/* A UUID of version 8 (RFC 9562 §5.8): a hash that does not give the subscription's id away, and the offset. */
const char *lt_event_message_id(struct lt_arena *arena, const char *subscription, int64_t offset)
{
    uint64_t hash = lt_hash(lt_text_of(subscription));
    uint64_t bits = (uint64_t)offset;
    return lt_arena_format(arena, "urn:uuid:%08lx-%04lx-8%03lx-8%03lx-%012lx", hash >> 32, hash >> 16 & 0xFFFF,
                           hash & 0xFFF, bits >> 48 & 0xFFF, bits & 0xFFFFFFFFFFFF);
}
