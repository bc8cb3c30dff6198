/* The store's operations on the log of events and on subscriptions.
 *
 * Each event in the log has an offset, which is higher than that of any before it, and a time, which is no earlier. An
 * event that must wait for others is staged, and gets both when it enters the log. A channel counts its events' bytes.
 *
 * A batch is one entry for many events, which differ only in their bodies. It has the last of their offsets, which are
 * consecutive, and is read and removed whole. */
#ifndef LT_STORE_EVENTS_H
#define LT_STORE_EVENTS_H

#include "base/value.h"
#include "store/store.h"

enum {
    LT_LINK_ENTRY = -1 /* in place of a number of records: it names its topic's successor, and is never the latest */
};

struct lt_stored_event {
    int64_t offset;
    int64_t time;
    const char *channel; /* written, and never read back */
    const char *topic;
    int64_t priority;
    const char *publisher; /* or NULL, as `id` may be */
    const char *id;
    struct lt_text content;
    int64_t records;     /* of a batch, which is never staged; 0 for a single event */
    struct lt_text data; /* those records */
};

static inline int64_t lt_stored_event_count(const struct lt_stored_event *event)
{
    return event->records > 0 ? event->records : 1;
}

/* LT_EVENT_APPEND. It changes nothing where an event of the same id and publisher is kept. */
struct lt_event_append {
    struct lt_operation operation;
    struct lt_stored_event event; /* its time is now */
    const char *const *follows;   /* the ids of events that it waits for */
    size_t follow_count;
    bool is_timed; /* it waits, and then enters after those of its channel that occurred before it */
    int64_t occurred_at;
    int64_t due_at; /* when its waiting ends */

    int64_t offset; /* 0 while it is staged */
    bool is_repeat;
    int64_t head;
    int64_t channel_bytes;
};

/* LT_EVENT_RELEASE: moves some of the staged events whose time has come into the log. */
struct lt_event_release {
    struct lt_operation operation;
    int64_t now;

    int64_t unmet;           /* how many of them follow an event that never came */
    const char *unmet_topic; /* of the first of those */
    const char *unmet_id;    /* which that one follows */
    int64_t next_due;        /* 0: none is staged */
};

enum {
    LT_ANY_PRIORITY = -1
};

/* LT_EVENT_READ: events after an offset, in order. So that other units need not wait, it stops after some work. */
struct lt_event_read {
    struct lt_operation operation;
    int64_t after;
    const char *topic; /* or NULL for all */
    int64_t priority;
    bool (*wants)(const void *reader, const char *topic); /* or NULL; runs on the store's thread */
    const void *reader;
    size_t most; /* stop once so many have been found, or so much; a batch may have earlier events, and more */
    size_t most_bytes;

    struct lt_stored_event *events;
    size_t count;
    int64_t reached; /* it has looked at all up to here */
    int64_t head;
};

/* LT_EVENT_LATEST */
struct lt_event_latest {
    struct lt_operation operation;
    const char *topic;

    struct lt_stored_event event; /* its offset is 0 where there is none */
};

/* Where a subscriber starts. Nodes of different versions exchange the numbers of `kind`. */
struct lt_start {
    enum {
        LT_FROM_NOW,
        LT_AFTER_OFFSET,
        LT_FROM_TIME,
    } kind;
    int64_t value;
    bool is_named; /* the subscriber gave this offset, and is told if it misses events after it */
};

/* LT_EVENT_LOCATE: the offset after which a start lies, which is the head at most. */
struct lt_event_locate {
    struct lt_operation operation;
    struct lt_start start;
    const struct lt_value *channels; /* a record whose members name some; or NULL */

    int64_t cursor;
    int64_t purged; /* the last offset that one of those channels has lost */
};

struct lt_channel_figures {
    const char *name;
    int64_t bytes;
    int64_t oldest; /* the time of its first event in the log; 0 where all are staged */
};

/* LT_CHANNEL_SURVEY: those that have events. */
struct lt_channel_survey {
    struct lt_operation operation;

    struct lt_channel_figures *channels;
    size_t count;
};

/* LT_CHANNEL_OVERDUE: a channel's first events that are older than `before`, or that make it larger than `most_bytes`,
 * without their content. LT_CHANNEL_PURGE: removes its events up to `offset`. */
struct lt_channel_trim {
    struct lt_operation operation;
    const char *channel;
    int64_t before;
    int64_t most_bytes;
    int64_t offset;

    struct lt_stored_event *events;
    size_t count;
    bool has_more;
    int64_t bytes; /* that the channel has afterwards */
};

struct lt_stored_subscription {
    const char *id;
    const char *courier; /* or NULL */
    int64_t cursor;
    bool is_behind;       /* otherwise it is owed nothing up to the mark of what has been matched, either */
    struct lt_text lanes; /* where it has a cursor for each priority, those */
    int64_t expires_at;
    bool is_paused;
    int64_t ending; /* not 0 once it has ended, and waits only to be told so */
    const char *reason;
    struct lt_text terms;
};

/* The operations on one subscription, and what each reads beside its id.
 *
 *   LT_SUBSCRIPTION_PUT    courier, terms, expires_at; and for a new one `start` and `topic`, which set the cursor.
 *   LT_SUBSCRIPTION_MOVE   cursor, is_behind, lanes.
 *   LT_SUBSCRIPTION_RENEW  expires_at.
 *   LT_SUBSCRIPTION_PAUSE  is_paused.
 *   LT_SUBSCRIPTION_END    ending, reason.
 *   LT_SUBSCRIPTION_DROP */
struct lt_subscription_action {
    struct lt_operation operation;
    struct lt_stored_subscription subscription;
    struct lt_start start;
    const char *topic; /* or NULL; the only one that it wants, so its cursor passes over the events of others */
    bool must_exist;   /* or else it is refused */
    int64_t audience;  /* for other nodes' hubs, or 0 */

    bool is_new;
    bool is_passed_on; /* to the steward, which is another node (store/duties.h) */
};

/* LT_SUBSCRIPTION_LIST: by id. */
struct lt_subscription_list {
    struct lt_operation operation;
    const char *courier; /* or NULL for all */
    const char *after;   /* an id, or "" */
    size_t most;

    struct lt_stored_subscription *subscriptions;
    size_t count;
};

/* LT_SUBSCRIPTION_MATCHED: raises the mark of what has been matched to `offset`, and reads it. */
struct lt_subscription_matched {
    struct lt_operation operation;
    int64_t offset;
};

#endif
