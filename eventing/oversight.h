/* What an operator may see of the hub and the log, without being a subscriber. */
#ifndef LT_EVENTING_OVERSIGHT_H
#define LT_EVENTING_OVERSIGHT_H

#include "eventing/events.h"

/* It points into the hub, and lasts until the caller returns to the hub's loop. */
struct lt_sighting {
    struct lt_standing standing;
    bool is_stored;
    const char *ending; /* why the server has ended it, or NULL */
    int64_t lag;        /* the most events that it may be owed */
    bool is_lag_exact;
    int64_t owed_since; /* the time of the first of them, where that is known; or 0 */
};

struct lt_loop *lt_events_loop(const struct lt_events *events);

/* These two are called on that loop. Only the steward has stored subscriptions. */

bool lt_events_sight(const struct lt_events *events, const char *id, struct lt_sighting *sighting);

/* The ids of this node's subscriptions that are not stored, in no order. The array is in `arena`. */
const char **lt_events_unstored(const struct lt_events *events, struct lt_arena *arena, size_t *count);

/* The events of an entry of the log that are after `since` and up to `until`, in order. They last as long as `arena`.
 * Any thread may call it. */
const struct lt_event **lt_events_unfold(struct lt_arena *arena, const struct lt_stored_event *entry, int64_t since,
                                         int64_t until, size_t *count);

#endif
