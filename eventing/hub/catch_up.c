/* A subscriber that lags reads the log for itself, until it has reached the hub's head. */
#include "eventing/hub/hub.h"

enum {
    READ_AHEAD = 256,
    BYTES_READ_AHEAD = 256 * 1024,
    BYTES_PER_LOOK = 4 * LT_USUAL_BATCH_BYTES,
};

struct lane_read {
    struct lt_event_read read;
    int rewinds;
};

static bool is_of_interest(const void *selector, const char *topic)
{
    return lt_selector_covers(selector, topic);
}

static void consider(struct lt_subscriber *subscriber, struct lt_held *held)
{
    struct lt_event_view view = {lt_arena_new(), &held->event, subscriber->hub->setup.environment,
                                 subscriber->hub->rights};
    enum lt_selection selection = !held->event.successor ? lt_selector_test(subscriber->selector, &view)
                                  : lt_subscriber_wants_link(subscriber, &held->event) ? LT_SELECTED
                                                                                       : LT_PASSED_OVER;
    if (selection == LT_SELECTED)
        lt_queue_push(subscriber, held);
    else if (selection == LT_CUT_OFF)
        lt_subscriber_note_cut_off(subscriber, &held->event);
    lt_arena_free(view.arena);
    lt_held_let_go(held);
}

/* Returns how far it has looked. A batch may have more events than it asked for, or far heavier ones than its
 * bytes suggest, and those are read again. */
static int64_t look_through(struct lt_subscriber *subscriber, const struct lt_event_read *read)
{
    size_t room = subscriber->queued + read->most;
    size_t bytes = 0;
    for (size_t i = 0; i < read->count; i++) {
        struct lt_unfolding entry = lt_unfolding_begin(&read->events[i], read->after);
        for (struct lt_held *held; subscriber->queued < room && bytes < BYTES_PER_LOOK &&
                                   !lt_subscriber_is_too_costly(subscriber) && (held = lt_unfolding_next(&entry));) {
            bytes += held->size;
            consider(subscriber, held);
        }
        lt_unfolding_end(&entry);
        if (entry.offset < read->events[i].offset)
            return entry.offset;
    }
    return read->reached;
}

/* The most urgent lane comes first, and a later one only if those before it have nothing left. */
static void take_in(struct lt_subscriber *subscriber, const struct lt_operation *operation)
{
    for (int lane = subscriber->lane_count; lane--; operation = operation->next) {
        const struct lt_event_read *read = (const struct lt_event_read *)operation;
        lt_hub_learn_head(subscriber->hub, read->head);
        int64_t reached = look_through(subscriber, read);
        if (reached > subscriber->lanes[lane])
            subscriber->lanes[lane] = reached;
        if (subscriber->queued)
            subscriber->lane = lane;
        if (subscriber->queued || reached < read->head)
            break;
    }
    subscriber->is_lagging = false;
    for (int lane = 0; lane < subscriber->lane_count; lane++)
        subscriber->is_lagging |= subscriber->lanes[lane] < subscriber->hub->head;
    lt_queue_note_move(subscriber);
}

/* Retention is the steward's, and does not know of another node's subscribers. */
static void add_survey(const struct lt_subscriber *subscriber, struct lt_unit *unit)
{
    struct lt_events *hub = subscriber->hub;
    struct lt_value *names = lt_record_new(unit->arena);
    size_t count;
    const char *const *patterns = lt_selector_patterns(subscriber->selector, &count);
    pthread_rwlock_rdlock(&hub->lock);
    for (size_t i = 0; i < count; i++)
        lt_channels_note(unit->arena, hub->channels, patterns[i], names);
    LT_ADD(unit, LT_EVENT_LOCATE, struct lt_event_locate)->channels = names;
    pthread_rwlock_unlock(&hub->lock);
}

static bool has_missed_events(struct lt_subscriber *subscriber, const struct lt_unit *unit)
{
    if (unit->last->kind != LT_EVENT_LOCATE || subscriber->ending)
        return false;
    int64_t purged = ((const struct lt_event_locate *)unit->last)->purged;
    if (subscriber->gone_before < 0)
        subscriber->gone_before = purged;
    return purged > subscriber->gone_before && purged > subscriber->lanes[0];
}

static void have_read(struct lt_unit *unit)
{
    struct lt_subscriber *subscriber = unit->owner;
    struct lt_events *hub = subscriber->hub;
    const struct lane_read *first = (const struct lane_read *)unit->first;
    hub->reading.load--;
    if (!lt_subscriber_end_chore(subscriber)) {
        lt_hub_settle(hub, unit);
        return;
    }
    if (unit->outcome != LT_COMMITTED) {
        lt_subscriber_waits(subscriber, LT_STORE_RETRY_DELAY);
    } else if (has_missed_events(subscriber, unit)) {
        lt_subscriber_end(
            subscriber, LT_SOURCE_CANCELLED,
            lt_arena_format(unit->arena,
                            "it fell behind the retention of its topics, and may miss events from offset %ld on",
                            lt_queue_cursor(subscriber, LT_ANY_PRIORITY) + 1));
    } else if (first->rewinds == subscriber->rewinds) {
        take_in(subscriber, unit->first);
        lt_subscriber_pump_after_read(subscriber);
    } else {
        lt_subscriber_wake(subscriber);
    }
    lt_hub_settle(hub, unit);
}

void lt_subscriber_catch_up(struct lt_subscriber *subscriber)
{
    size_t most_bytes;
    size_t most = lt_subscriber_appetite(subscriber, &most_bytes);
    /* Reading ahead would keep urgent events waiting, and is wasted on a sink that fails, or where queues are shed. */
    bool reads_ahead =
        subscriber->lane_count == 1 && !subscriber->failures && !subscriber->is_owed && most < READ_AHEAD;
    struct lt_unit *unit = lt_unit_new();
    for (int lane = subscriber->lane_count; lane--;) {
        struct lane_read *own = LT_ADD(unit, LT_EVENT_READ, struct lane_read);
        own->rewinds = subscriber->rewinds;
        own->read.after = subscriber->lanes[lane];
        own->read.topic = lt_selector_sole_topic(subscriber->selector);
        own->read.priority = subscriber->lane_count > 1 ? lane : LT_ANY_PRIORITY;
        own->read.wants = is_of_interest;
        own->read.reader = subscriber->selector;
        own->read.most = reads_ahead ? READ_AHEAD : most;
        own->read.most_bytes = most == 1 ? BYTES_READ_AHEAD : most_bytes;
    }
    if (!subscriber->hub->is_steward)
        add_survey(subscriber, unit);
    subscriber->chores++;
    subscriber->hub->reading.load++;
    lt_hub_submit(subscriber->hub, unit, have_read, subscriber);
}
