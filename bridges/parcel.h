/* Events as they cross a link between sites. A parcel is a packed list (base/pack.h) of items, each the bytes of a
 * packed record: one event, or a run of the records of one binary batch. A member that a reader does not know is passed
 * over. */
#ifndef LT_BRIDGES_PARCEL_H
#define LT_BRIDGES_PARCEL_H

#include "base/limits.h"
#include "eventing/event.h"

enum {
    LT_MOST_IN_ITEM = 1000,
    LT_SMALLEST_BACKLOG = 16 * 1024,
};

/* An event's place in the log of its own site. The time comes first, as it goes on rising when a restored
 * store uses offsets again. */
struct lt_log_place {
    int64_t time;
    int64_t offset;
};

static inline bool lt_log_place_is_after(struct lt_log_place place, struct lt_log_place other)
{
    return place.time != other.time ? place.time > other.time : place.offset > other.offset;
}

/* The item of the first `*count` events, or of as many as can share one, to which it lowers `*count`. It is empty for
 * an event that names a blob, which only this site has. */
struct lt_text lt_item_write(struct lt_arena *arena, const struct lt_event *const *events, size_t *count);

struct lt_item {
    struct lt_log_place last;
    int64_t count;         /* of its events that are after the given place; may be 0 */
    struct lt_event event; /* with a layout, `record` has so many records */
};

/* Reads a stranger's bytes, into the error's arena. After a failure `last` and `count` are still set. */
bool lt_item_read(struct lt_text bytes, struct lt_log_place after, const struct lt_limits *limits, struct lt_item *item,
                  struct lt_error *error);

#endif
