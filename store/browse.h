/* The store's operations for an operator who looks through it. Each does a bounded amount of work, however much is
 * stored, and all but the last only read. */
#ifndef LT_STORE_BROWSE_H
#define LT_STORE_BROWSE_H

#include "store/events.h"
#include "store/tuples.h"

enum {
    LT_MOST_COUNTED = 10000 /* of a space's ready tuples, and of its held ones */
};

/* A page of names, in the order of their bytes. */
struct lt_name_range {
    const char *prefix;
    const char *from;          /* the least that may come */
    const char *const *hidden; /* prefixes to pass over, and then NULL; or NULL */
    size_t most;

    bool has_more;
};

struct lt_topic_span {
    const char *topic;
    int64_t first_offset;
    int64_t first_time;
    int64_t last_offset;
    int64_t last_time;
};

/* LT_BROWSE_TOPICS */
struct lt_browse_topics {
    struct lt_operation operation;
    struct lt_name_range range;

    struct lt_topic_span *topics;
    size_t count;
};

/* LT_BROWSE_EVENTS: the entries that have events after `since` and up to `until`, the newest first. No link is one. */
struct lt_browse_events {
    struct lt_operation operation;
    const char *topic;                                    /* or NULL for all */
    bool (*wants)(const void *reader, const char *topic); /* runs on the store's thread */
    const void *reader;
    int64_t since;
    int64_t until;
    size_t most; /* stop once so many have been found; a batch may have more */

    struct lt_stored_event *events;
    size_t count;
    int64_t rest; /* it has not looked at the events up to here; 0 at the end */
    int64_t head;
};

/* LT_BROWSE_SUBSCRIPTIONS */
struct lt_browse_subscriptions {
    struct lt_operation operation;
    struct lt_name_range range;

    const char **ids;
    size_t count;
};

/* LT_BROWSE_SPACES: those with tuples that can be matched, or are held. It counts none that sleep. */
struct lt_browse_spaces {
    struct lt_operation operation;
    struct lt_name_range range;

    struct lt_space_depth *spaces;
    size_t count;
};

struct lt_shown_tuple {
    struct lt_stored_tuple tuple; /* without its keys and its lease's token, and without fields that are too large */
    int64_t size;
};

/* LT_BROWSE_TUPLES: the ready and held tuples of a space after a position, in the order of taking. */
struct lt_browse_tuples {
    struct lt_operation operation;
    const char *space;
    struct lt_position after;
    size_t most;
    int64_t largest; /* of the fields to read */

    struct lt_shown_tuple *tuples;
    size_t count;
    bool has_more;
};

/* LT_BROWSE_TUPLE reads a tuple, and LT_TUPLE_EVICT also removes it, whatever its lease. Both are refused where there
 * is none, or its space begins with `hidden`. */
struct lt_browse_tuple {
    struct lt_operation operation;
    int64_t id;
    int64_t written_at; /* an id may come again after a restart */
    const char *hidden;
    int64_t largest;

    struct lt_shown_tuple found;
};

/* LT_BROWSE_CONTEXT: the id of the context that has this number, or NULL. */
struct lt_browse_context {
    struct lt_operation operation;
    int64_t number;

    const char *id;
};

#endif
