/* Events and terms as the store keeps them: each is a packed record of the members named here, without those that are
 * absent or 0. This is part of the store's format. */
#include "base/log.h"
#include "base/members.h"
#include "base/pack.h"
#include "eventing/hub/hub.h"

enum {
    SMALLEST_ARENA = 2500
};

static const struct lt_member_place event_members[] = {
    {"body", offsetof(struct lt_event, body), LT_VALUE_MEMBER},
    {"tags", offsetof(struct lt_event, tags), LT_VALUE_MEMBER},
    {"follows", offsetof(struct lt_event, follows), LT_VALUE_MEMBER},
    {"action", offsetof(struct lt_event, action), LT_STRING_MEMBER},
    {"reply_to", offsetof(struct lt_event, reply_to), LT_STRING_MEMBER},
    {"occurred_at", offsetof(struct lt_event, occurred_at), LT_NUMBER_MEMBER},
    {"expires_at", offsetof(struct lt_event, expires_at), LT_NUMBER_MEMBER},
    {"element.ns", offsetof(struct lt_event, element.ns), LT_STRING_MEMBER},
    {"element.local", offsetof(struct lt_event, element.local), LT_STRING_MEMBER},
    {"fields", offsetof(struct lt_event, fields), LT_VALUE_MEMBER},
    {"headers", offsetof(struct lt_event, headers), LT_VALUE_MEMBER},
    {"successor", offsetof(struct lt_event, successor), LT_STRING_MEMBER},
    {"origin", offsetof(struct lt_event, origin), LT_STRING_MEMBER},
    {"trace.parent", offsetof(struct lt_event, trace.parent), LT_STRING_MEMBER},
    {"trace.state", offsetof(struct lt_event, trace.state), LT_STRING_MEMBER},
};

static const struct lt_member_place term_members[] = {
    {"filters", offsetof(struct lt_terms, filters), LT_VALUE_MEMBER},
    {"details", offsetof(struct lt_terms, details), LT_VALUE_MEMBER},
    {"caller", offsetof(struct lt_terms, caller), LT_STRING_MEMBER},
    {"batch", offsetof(struct lt_terms, batch), LT_NUMBER_MEMBER},
    {"batch_bytes", offsetof(struct lt_terms, batch_bytes), LT_NUMBER_MEMBER},
    {"linger", offsetof(struct lt_terms, linger), LT_NUMBER_MEMBER},
    {"heartbeat", offsetof(struct lt_terms, heartbeat), LT_NUMBER_MEMBER},
    {"retry_delay", offsetof(struct lt_terms, retry_delay), LT_NUMBER_MEMBER},
    {"most_attempts", offsetof(struct lt_terms, most_attempts), LT_NUMBER_MEMBER},
    {"owner", offsetof(struct lt_terms, owner), LT_STRING_MEMBER},
    {"by_priority", offsetof(struct lt_terms, by_priority), LT_FLAG_MEMBER},
    {"follows_links", offsetof(struct lt_terms, follows_links), LT_FLAG_MEMBER},
};

struct lt_text lt_event_pack(struct lt_arena *arena, const struct lt_event *event)
{
    struct lt_value *record = lt_members_describe(arena, event, event_members, LT_COUNT(event_members));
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
    lt_members_restore(&held->event, record, event_members, LT_COUNT(event_members));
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
    return lt_pack(arena, lt_members_describe(arena, terms, term_members, LT_COUNT(term_members)));
}

bool lt_terms_unpack(struct lt_arena *arena, const struct lt_stored_subscription *stored, struct lt_terms *terms)
{
    const struct lt_value *record = lt_unpack(arena, stored->terms);
    *terms = (struct lt_terms){
        .id = lt_arena_string(arena, stored->id),
        .courier = lt_arena_string(arena, stored->courier),
        .expires_at = stored->expires_at,
    };
    lt_members_restore(terms, record, term_members, LT_COUNT(term_members));
    terms->filters = terms->filters ? terms->filters : &lt_empty_list;
    return record != NULL;
}
