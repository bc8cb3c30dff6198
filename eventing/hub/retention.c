/* A sweep removes the events that are past their channel's age or size. One that a subscriber is still owed stays, and
 * holds publishers back once the channel is full; or that subscription ends, in the commit that removes it. */
#include "base/log.h"
#include "base/quantity.h"
#include "eventing/hub/company.h"

enum {
    USUAL_DELAY = 1000,
    SHORTEST_DELAY = 20,
    DELAY_WHILE_HELD = 100,
    ROOM_FOR_SITES = 8 * 1024 * 1024, /* beyond twice a channel's size; more than a link commits between two sweeps */
};

/* It lives in its own arena. */
struct lt_sweep {
    struct lt_arena *arena;
    struct lt_events *hub;
    struct lt_channel_figures *channels;
    size_t count;
    size_t next;
    struct lt_value *held;
    int64_t delay; /* until the next; 0 for none */

    struct lt_channel rule; /* of the channel in hand, as is the rest */
    struct lt_text stem;    /* with which the topics of all its overdue events begin */
    bool has_more;
    bool is_blocked;
    const char *blocker; /* the id of the subscription that is owed its first overdue event, or NULL */
};

static void sweep_next(struct lt_sweep *sweep);

static void repeat_within(struct lt_sweep *sweep, int64_t delay)
{
    if (!sweep->delay || delay < sweep->delay)
        sweep->delay = delay;
}

static void publish_holds(struct lt_events *hub, const struct lt_value *held)
{
    const struct lt_value *before = hub->held_channels ? hub->held_channels : &lt_empty_record;
    if (lt_value_identical(before, held))
        return;
    for (size_t i = 0; i < held->record.count; i++)
        if (!lt_record_get(before, held->record.members[i].name))
            lt_log(LT_WARNING, "the topics %s are full of events that are still owed, and hold publishers back: %s",
                   held->record.members[i].name, lt_record_string(held->record.members[i].value, "reason"));
    struct lt_arena *old = hub->held_arena;
    hub->held_arena = lt_arena_new();
    pthread_rwlock_wrlock(&hub->lock);
    hub->held_channels = lt_value_copy(hub->held_arena, held);
    pthread_rwlock_unlock(&hub->lock);
    hub->figures.held = (int64_t)held->record.count;
    lt_arena_free(old);
    lt_report_soon(hub);
}

static void end_sweep(struct lt_sweep *sweep, bool has_failed)
{
    struct lt_events *hub = sweep->hub;
    if (has_failed)
        repeat_within(sweep, USUAL_DELAY);
    else
        publish_holds(hub, sweep->held);
    hub->sweep = NULL;
    if (sweep->delay)
        lt_sweep_within(hub, sweep->delay);
    lt_arena_free(sweep->arena);
}

static struct lt_text stem_of(const struct lt_stored_event *events, size_t count)
{
    struct lt_text stem = lt_text_of(count ? events[0].topic : "");
    for (size_t i = 1; i < count; i++)
        while (strncmp(events[i].topic, stem.data, stem.size) != 0)
            stem.size--;
    return stem;
}

/* So that those who are behind on other topics cost a sweep little, however many events it removes. */
static bool is_near_stem(const struct lt_subscriber *subscriber, struct lt_text stem)
{
    size_t count;
    const char *const *patterns = lt_selector_patterns(subscriber->selector, &count);
    for (size_t i = 0; i < count; i++)
        if (lt_pattern_may_begin(patterns[i], stem))
            return true;
    return false;
}

/* The index of the first of these events that it is owed, going by their topics; or `count`. */
static size_t first_owed(const struct lt_sweep *sweep, const struct lt_subscriber *subscriber,
                         const struct lt_stored_event *events, size_t count)
{
    if (!count || lt_queue_cursor(subscriber, LT_ANY_PRIORITY) >= events[count - 1].offset ||
        !is_near_stem(subscriber, sweep->stem))
        return count;
    size_t index = 0;
    while (index < count && (events[index].offset <= lt_queue_cursor(subscriber, events[index].priority) ||
                             !lt_selector_covers(subscriber->selector, events[index].topic)))
        index++;
    return index;
}

static void end_laggards(struct lt_sweep *sweep, const struct lt_stored_event *events, size_t count)
{
    struct lt_arena *arena = sweep->arena;
    LT_EACH_LINK (link, &sweep->hub->behind) {
        struct lt_subscriber *subscriber = LT_CONTAINER(link, struct lt_subscriber, among_behind);
        size_t owed = first_owed(sweep, subscriber, events, count);
        if (owed == count)
            continue;
        int64_t before = events[owed].offset - lt_stored_event_count(&events[owed]);
        int64_t cursor = lt_queue_cursor(subscriber, events[owed].priority);
        lt_subscriber_end(subscriber, subscriber->failures ? LT_DELIVERY_FAILED : LT_SOURCE_CANCELLED,
                          lt_arena_format(arena,
                                          "it fell behind the retention of the topics %s (%s, %s), and misses the "
                                          "events from offset %ld on",
                                          sweep->rule.pattern, lt_duration_text(arena, sweep->rule.age),
                                          lt_size_text(arena, sweep->rule.size),
                                          (cursor > before ? cursor : before) + 1));
    }
}

/* For the log alone: whoever knows a subscription's id can manage it. */
static const struct lt_value *describe_block(const struct lt_sweep *sweep)
{
    return lt_value_string(sweep->arena,
                           sweep->blocker
                               ? lt_arena_format(sweep->arena, "the subscription %s lacks the oldest", sweep->blocker)
                               : "they wait for their order");
}

/* Two sites that are full of events for each other would wait for good, if neither took the other's. */
static const struct lt_value *describe_hold(const struct lt_sweep *sweep, int64_t bytes)
{
    struct lt_value *hold = lt_record_new(sweep->arena);
    lt_record_add(sweep->arena, hold, "reason", describe_block(sweep));
    if (sweep->blocker && lt_text_starts_with(lt_text_of(sweep->blocker), "site:") &&
        (bytes - ROOM_FOR_SITES) / 2 <= sweep->rule.size)
        lt_record_add_string(sweep->arena, hold, "admits", "site:");
    return hold;
}

static void purged(struct lt_unit *unit)
{
    struct lt_sweep *sweep = unit->owner;
    struct lt_events *hub = sweep->hub;
    const struct lt_channel_trim *purge = (const struct lt_channel_trim *)unit->last;
    bool is_full = purge->bytes > sweep->rule.size;
    if (unit->outcome != LT_COMMITTED) {
        end_sweep(sweep, true);
    } else {
        if (is_full && sweep->is_blocked)
            lt_record_add(sweep->arena, sweep->held, sweep->rule.pattern, describe_hold(sweep, purge->bytes));
        if (sweep->is_blocked ? is_full : is_full || sweep->has_more)
            repeat_within(sweep, sweep->is_blocked ? DELAY_WHILE_HELD : 1);
        sweep_next(sweep);
    }
    lt_hub_settle(hub, unit);
}

static void purge_unless_owed(struct lt_sweep *sweep, const struct lt_channel_trim *overdue)
{
    struct lt_events *hub = sweep->hub;
    size_t matched = overdue->count;
    while (matched && overdue->events[matched - 1].offset > hub->head)
        matched--;
    size_t count = matched;
    const char *blocker = NULL;
    sweep->stem = lt_text_copy(sweep->arena, stem_of(overdue->events, count));
    LT_EACH_LINK (link, &hub->behind) {
        const struct lt_subscriber *subscriber = LT_CONTAINER(link, struct lt_subscriber, among_behind);
        bool holds = sweep->rule.holds_publishers || !subscriber->terms.caller;
        size_t owed = holds ? first_owed(sweep, subscriber, overdue->events, count) : count;
        blocker = owed < count ? subscriber->terms.id : blocker;
        count = owed;
    }
    sweep->blocker = lt_arena_string(sweep->arena, blocker);
    sweep->has_more = overdue->has_more || matched < overdue->count;
    /* Staged events alone may fill a channel too. */
    sweep->is_blocked = count < matched || (!sweep->has_more && overdue->bytes > sweep->rule.size);
    end_laggards(sweep, overdue->events, count);
    struct lt_unit *unit = lt_unit_new();
    lt_checkpoint_add_endings(hub, unit);
    struct lt_channel_trim *purge = LT_ADD(unit, LT_CHANNEL_PURGE, struct lt_channel_trim);
    purge->channel = sweep->rule.pattern;
    purge->offset = count ? overdue->events[count - 1].offset : 0;
    lt_hub_submit(hub, unit, purged, sweep);
}

static void found_overdue(struct lt_unit *unit)
{
    struct lt_sweep *sweep = unit->owner;
    struct lt_events *hub = sweep->hub;
    if (unit->outcome == LT_COMMITTED)
        purge_unless_owed(sweep, (const struct lt_channel_trim *)unit->first);
    else
        end_sweep(sweep, true);
    lt_hub_settle(hub, unit);
}

static void sweep_next(struct lt_sweep *sweep)
{
    struct lt_events *hub = sweep->hub;
    while (sweep->next < sweep->count && !hub->is_stopping) {
        const struct lt_channel_figures *channel = &sweep->channels[sweep->next++];
        pthread_rwlock_rdlock(&hub->lock);
        sweep->rule = *lt_channel_named(hub->channels, channel->name);
        pthread_rwlock_unlock(&hub->lock);
        sweep->rule.pattern = channel->name;
        int64_t before = lt_hub_now(hub) - sweep->rule.age;
        repeat_within(sweep, USUAL_DELAY);
        if (channel->bytes <= sweep->rule.size && (!channel->oldest || channel->oldest >= before))
            continue;
        struct lt_unit *unit = lt_unit_new();
        struct lt_channel_trim *overdue = LT_ADD(unit, LT_CHANNEL_OVERDUE, struct lt_channel_trim);
        overdue->channel = channel->name;
        overdue->before = before;
        overdue->most_bytes = sweep->rule.size;
        lt_hub_submit(hub, unit, found_overdue, sweep);
        return;
    }
    end_sweep(sweep, false);
}

static void surveyed(struct lt_unit *unit)
{
    struct lt_sweep *sweep = unit->owner;
    struct lt_events *hub = sweep->hub;
    const struct lt_channel_survey *survey = (const struct lt_channel_survey *)unit->first;
    for (size_t i = 0; unit->outcome == LT_COMMITTED && i < survey->count; i++) {
        struct lt_channel_figures *channel = LT_PUSH(sweep->arena, sweep->channels, sweep->count);
        *channel = survey->channels[i];
        channel->name = lt_arena_string(sweep->arena, channel->name);
    }
    if (unit->outcome == LT_COMMITTED)
        sweep_next(sweep);
    else
        end_sweep(sweep, true);
    lt_hub_settle(hub, unit);
}

static void begin_sweep(struct lt_timer *timer)
{
    struct lt_events *hub = LT_CONTAINER(timer, struct lt_events, sweep_timer);
    if (!hub->is_running || hub->is_stopping || !hub->is_steward)
        return;
    struct lt_arena *arena = lt_arena_new();
    hub->sweep = LT_NEW(arena, struct lt_sweep);
    *hub->sweep = (struct lt_sweep){arena, hub, .held = lt_record_new(arena)};
    struct lt_unit *unit = lt_unit_new();
    LT_ADD(unit, LT_CHANNEL_SURVEY, struct lt_channel_survey);
    lt_hub_submit(hub, unit, surveyed, hub->sweep);
}

void lt_sweep_within(struct lt_events *hub, int64_t delay)
{
    if (hub->sweep)
        repeat_within(hub->sweep, delay ? delay : 1);
    else if (!lt_timer_is_running(&hub->sweep_timer) ||
             hub->sweep_timer.due > lt_loop_now(hub->client.loop) + delay + 1)
        lt_timer_start(hub->client.loop, &hub->sweep_timer, delay, begin_sweep);
}

static void hear_of_fullness(struct lt_letter *letter)
{
    struct lt_events *hub = LT_CONTAINER(letter, struct lt_events, full.letter);
    hub->full.is_rung = false;
    lt_sweep_within(hub, SHORTEST_DELAY);
}

void lt_hub_note_full(struct lt_events *hub)
{
    lt_bell_ring(hub, &hub->full, hear_of_fullness);
}
