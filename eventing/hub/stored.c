/* Events and terms as the store keeps them: each is a packed record of the members named here, without those that are
 * absent or 0. This is part of the store's format. */
#include "base/log.h"
#include "base/pack.h"
#include "eventing/hub/hub.h"

enum {
    SMALLEST_ARENA = 2500
};

struct member {
    const char *name;
    size_t offset;
    enum {
        NUMBER,
        STRING,
        VALUE,
    } kind;
};

#define EVENT(name, kind)                            \
    {                                                \
#name, offsetof(struct lt_event, name), kind \
    }
#define TERM(name, kind)                             \
    {                                                \
#name, offsetof(struct lt_terms, name), kind \
    }

static const struct member event_members[] = {
    EVENT(body, VALUE),           EVENT(tags, VALUE),          EVENT(follows, VALUE),      EVENT(action, STRING),
    EVENT(reply_to, STRING),      EVENT(occurred_at, NUMBER),  EVENT(expires_at, NUMBER),  EVENT(element.ns, STRING),
    EVENT(element.local, STRING), EVENT(fields, VALUE),        EVENT(headers, VALUE),      EVENT(successor, STRING),
    EVENT(origin, STRING),        EVENT(trace.parent, STRING), EVENT(trace.state, STRING),
};

static const struct member term_members[] = {
    TERM(filters, VALUE),        TERM(details, VALUE), TERM(caller, STRING),    TERM(batch, NUMBER),
    TERM(batch_bytes, NUMBER),   TERM(linger, NUMBER), TERM(heartbeat, NUMBER), TERM(retry_delay, NUMBER),
    TERM(most_attempts, NUMBER), TERM(owner, STRING),
};

static struct lt_value *describe(struct lt_arena *arena, const void *structure, const struct member *members,
                                 size_t count)
{
    struct lt_value *record = lt_record_new(arena);
    for (const struct member *member = members; member < members + count; member++) {
        const void *place = (const char *)structure + member->offset;
        const struct lt_value *value = NULL;
        if (member->kind == VALUE)
            value = *(const struct lt_value *const *)place;
        else if (member->kind == NUMBER && *(const int64_t *)place)
            value = lt_value_long(arena, *(const int64_t *)place);
        else if (member->kind == STRING && *(const char *const *)place)
            value = lt_value_text(arena, LT_STRING, lt_text_of(*(const char *const *)place));
        lt_record_add(arena, record, member->name, value);
    }
    return record;
}

static void restore(void *structure, const struct lt_value *record, const struct member *members, size_t count)
{
    for (const struct member *member = members; member < members + count; member++) {
        void *place = (char *)structure + member->offset;
        const struct lt_value *value = lt_record_get(record, member->name);
        if (member->kind == VALUE)
            *(const struct lt_value **)place = value;
        else if (member->kind == NUMBER)
            *(int64_t *)place = value && value->kind == LT_LONG ? value->integer : 0;
        else
            *(const char **)place = value && value->kind == LT_STRING ? value->text.data : NULL;
    }
}

struct lt_text lt_event_pack(struct lt_arena *arena, const struct lt_event *event)
{
    struct lt_value *record = describe(arena, event, event_members, LT_COUNT(event_members));
    lt_record_add_string(arena, record, "layout", event->layout ? event->layout->text : NULL);
    return lt_pack(arena, record);
}

static void report_damage(int64_t offset)
{
    lt_log(LT_ERROR, "the event at offset %ld is damaged in the store, and is passed over", offset);
}

static struct lt_held *hold_entry(const struct lt_stored_event *stored)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_held *held = LT_NEW(arena, struct lt_held);
    held->arena = arena;
    held->holders = 1;
    held->size = stored->content.size;
    held->event = (struct lt_event){
        .topic = lt_arena_string(arena, stored->topic),
        .publisher = lt_arena_string(arena, stored->publisher),
        .id = lt_arena_string(arena, stored->id),
        .priority = stored->priority,
        .offset = stored->offset,
        .time = stored->time,
    };
    const struct lt_value *record = lt_unpack(arena, stored->content);
    const char *layout = stored->records > 0 ? lt_record_string(record, "layout") : NULL;
    restore(&held->event, record, event_members, LT_COUNT(event_members));
    held->event.layout = layout ? lt_layout_read(arena, lt_text_of(layout), &(struct lt_error){arena}) : NULL;
    held->memory = SMALLEST_ARENA + lt_arena_held(arena);
    if ((held->event.body || held->event.layout) && stored->priority >= 0 && stored->priority < LT_EVENT_PRIORITIES)
        return held;
    report_damage(stored->offset);
    lt_arena_free(arena);
    return NULL;
}

/* It has its own copy of the bytes, so that one event does not keep a whole batch in memory. */
static struct lt_held *hold_record(struct lt_held *entry, int64_t offset, struct lt_text bytes, size_t weight)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_held *held = LT_NEW(arena, struct lt_held);
    held->event = entry->event;
    held->event.offset = offset;
    held->event.record = lt_text_copy(arena, bytes);
    held->arena = arena;
    held->holders = 1;
    held->size = entry->size + weight;
    held->memory = entry->memory + lt_arena_held(arena);
    entry->holders++;
    lt_arena_on_free(arena, lt_held_let_go, entry);
    return held;
}

/* Its size is 0 after the last. */
static struct lt_record_extent pass_record(struct lt_unfolding *unfolding)
{
    const struct lt_event *entry = &unfolding->entry->event;
    if (unfolding->offset == entry->offset)
        return (struct lt_record_extent){0};
    struct lt_record_extent extent = lt_record_measure(entry->layout, unfolding->records);
    if (!extent.size)
        report_damage(unfolding->offset + 1);
    unfolding->offset = extent.size ? unfolding->offset + 1 : entry->offset;
    unfolding->records = lt_text_from(unfolding->records, extent.size);
    return extent;
}

struct lt_unfolding lt_unfolding_begin(const struct lt_stored_event *stored, int64_t after)
{
    struct lt_unfolding unfolding = {hold_entry(stored), stored->data, stored->offset - lt_stored_event_count(stored)};
    if (!unfolding.entry)
        unfolding.offset = stored->offset;
    while (unfolding.entry && unfolding.entry->event.layout && unfolding.offset < after && pass_record(&unfolding).size)
        continue;
    return unfolding;
}

struct lt_held *lt_unfolding_next(struct lt_unfolding *unfolding)
{
    struct lt_held *entry = unfolding->entry;
    if (!entry || !entry->event.layout) {
        unfolding->entry = NULL;
        unfolding->offset += entry != NULL;
        return entry;
    }
    const char *start = unfolding->records.data;
    struct lt_record_extent extent = pass_record(unfolding);
    return extent.size ? hold_record(entry, unfolding->offset, (struct lt_text){start, extent.size}, extent.weight)
                       : NULL;
}

void lt_unfolding_end(struct lt_unfolding *unfolding)
{
    if (unfolding->entry)
        lt_held_let_go(unfolding->entry);
    unfolding->entry = NULL;
}

void lt_held_let_go(void *held)
{
    struct lt_held *own = held;
    if (atomic_fetch_sub(&own->holders, 1) == 1)
        lt_arena_free(own->arena);
}

const struct lt_event **lt_held_lend(struct lt_arena *arena, struct lt_held *const *held, size_t count)
{
    const struct lt_event **events = LT_NEW_ARRAY(arena, const struct lt_event *, count);
    for (size_t i = 0; i < count; i++) {
        held[i]->holders++;
        lt_arena_on_free(arena, lt_held_let_go, held[i]);
        events[i] = &held[i]->event;
    }
    return events;
}

struct lt_text lt_terms_pack(struct lt_arena *arena, const struct lt_terms *terms)
{
    struct lt_value *record = describe(arena, terms, term_members, LT_COUNT(term_members));
    lt_record_add(arena, record, "by_priority", terms->by_priority ? lt_value_boolean(true) : NULL);
    lt_record_add(arena, record, "follows_links", terms->follows_links ? lt_value_boolean(true) : NULL);
    return lt_pack(arena, record);
}

bool lt_terms_unpack(struct lt_arena *arena, const struct lt_stored_subscription *stored, struct lt_terms *terms)
{
    const struct lt_value *record = lt_unpack(arena, stored->terms);
    *terms = (struct lt_terms){
        .id = lt_arena_string(arena, stored->id),
        .courier = lt_arena_string(arena, stored->courier),
        .expires_at = stored->expires_at,
        .by_priority = lt_record_get(record, "by_priority"),
        .follows_links = lt_record_get(record, "follows_links"),
    };
    restore(terms, record, term_members, LT_COUNT(term_members));
    terms->filters = terms->filters ? terms->filters : &lt_empty_list;
    return record != NULL;
}
