#include "eventing/oversight.h"

#include "eventing/hub/hub.h"

struct lt_loop *lt_events_loop(const struct lt_events *events)
{
    return events->client.loop;
}

bool lt_events_sight(const struct lt_events *events, const char *id, struct lt_sighting *sighting)
{
    const struct lt_subscriber *subscriber = lt_subscriber_find(events, id);
    if (!subscriber || lt_subscriber_has_expired(subscriber))
        return false;
    struct lt_standing standing = lt_subscriber_standing(subscriber);
    *sighting = (struct lt_sighting){
        .standing = standing,
        .is_stored = subscriber->is_stored,
        .ending = subscriber->ending ? subscriber->reason : NULL,
        .lag = subscriber->is_lagging ? standing.head - standing.cursor : (int64_t)subscriber->queued,
        .is_lag_exact = !subscriber->is_lagging,
        .owed_since = subscriber->queued    ? subscriber->queue[0]->event.time
                      : subscriber->is_owed ? subscriber->owed_since
                                            : 0,
    };
    return true;
}

const char **lt_events_unstored(const struct lt_events *events, struct lt_arena *arena, size_t *count)
{
    const char **ids = NULL;
    *count = 0;
    LT_EACH_LINK (link, &events->all) {
        const struct lt_subscriber *subscriber = LT_CONTAINER(link, struct lt_subscriber, link);
        if (subscriber->is_stored)
            break;
        *LT_PUSH(arena, ids, *count) = subscriber->terms.id;
    }
    return ids;
}

const struct lt_event **lt_events_unfold(struct lt_arena *arena, const struct lt_stored_event *entry, int64_t since,
                                         int64_t until, size_t *count)
{
    const struct lt_event **events = NULL;
    *count = 0;
    struct lt_unfolding unfolding = lt_unfolding_begin(entry, since);
    for (struct lt_held *held; unfolding.offset < until && (held = lt_unfolding_next(&unfolding));) {
        lt_arena_on_free(arena, lt_held_let_go, held);
        *LT_PUSH(arena, events, *count) = &held->event;
    }
    lt_unfolding_end(&unfolding);
    return events;
}
