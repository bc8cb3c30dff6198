/* The server's events: one durable log, and the subscriptions that each have a cursor in it. This core knows no
 * protocol. Publishing and subscribing add operations to a unit of work, so they commit with whatever else is in it.
 *
 * A hub, on a loop of its own, follows the log, matches each event, and hands what a subscriber is owed to its courier
 * or to its next pull. What it holds in memory is bounded: a subscriber that falls behind reads from the log. */
#ifndef LT_EVENTING_EVENTS_H
#define LT_EVENTING_EVENTS_H

#include "client/callbacks.h"
#include "eventing/channel.h"
#include "eventing/match/selector.h"
#include "eventing/subscription.h"
#include "eventing/topic.h"
#include "store/events.h"
#include "store/news.h"

struct lt_chain;
struct lt_events;
struct lt_policy;
struct lt_sender;
struct lt_tls_client;

/* All of it outlives the events. */
struct lt_events_setup {
    struct lt_store *store;
    const struct lt_environment *environment;
    const struct lt_chain *chain; /* for notifications */
    const struct lt_callbacks *callbacks;
    const struct lt_courier *couriers;
    size_t courier_count;
    const struct lt_proxy *proxy; /* or NULL */
};

/* These six are called from a thread that is no loop's. */

/* Loads the subscriptions, and delivers nothing yet. NULL on failure. */
struct lt_events *lt_events_new(const struct lt_events_setup *setup, struct lt_error *error);

/* The first call starts delivery. `channels` lasts until the next call returns, or the events are freed. */
void lt_events_configure(struct lt_events *events, const struct lt_channels *channels);

/* Copies what deliveries to https addresses are to trust and show from now on, and the policy of SOAP ones, or NULL. */
void lt_events_set_keys(struct lt_events *events, const struct lt_tls_client *tls, const struct lt_policy *policy);

/* Ends delivery and stores the cursors. No courier is at work after it; all else still works. */
void lt_events_stop(struct lt_events *events);

/* When no unit or errand is under way. */
void lt_events_free(struct lt_events *events);

/* `appointed` is called on the hub's loop if this node becomes the steward (store/duties.h) from now on. Takes NULL. */
void lt_events_await_stewardship(struct lt_events *events, void (*appointed)(void *listener), void *listener);

/* Any thread may call these two. A node without company is the steward, and one that is stays so until it stops. */
bool lt_events_is_steward(const struct lt_events *events);
void lt_events_hear(struct lt_events *events, struct lt_news news);

/* The rest is called on any loop. What is added to a unit needs its `committed` hooks, so submit it. */

/* The part of the next function's checks that holds on any topic. */
bool lt_event_check(const struct lt_event *event, struct lt_error *error);

/* Checks the event, against its topic's type too, and adds a copy to `unit`. The operation has the offset once that is
 * committed. NULL on failure, with `unit` unchanged; LT_UNAVAILABLE says that publishers are held back for now.
 * The server's own topics are never held back; whoever takes a topic from a user calls lt_topic_check_publishable(). */
const struct lt_event_append *lt_events_publish(struct lt_events *events, struct lt_unit *unit,
                                                const struct lt_event *event, struct lt_error *error);

/* The same for `count` events that are alike but for their bodies: `common` has a layout, and as `record` all of
 * theirs, which have been checked and outlast the unit. It has no id, and follows none. Any thread may call this. */
bool lt_events_publish_batch(struct lt_events *events, struct lt_unit *unit, const struct lt_event *common,
                             int64_t count, struct lt_error *error);

/* For an earlier operation of the unit, on the store's thread: gives an event of the server's own, which was added with
 * the same topic, its final body. */
void lt_events_revise(const struct lt_event_append *append, struct lt_arena *arena, const struct lt_event *event);

/* An offset that is at least that of every event whose publisher has been answered. */
int64_t lt_events_head(const struct lt_events *events);

/* Of the deliveries that are reliable. */
struct lt_sender *lt_events_sender(const struct lt_events *events);

/* Whether anybody subscribes below `prefix`, which is LT_JOB_TOPICS or LT_SPACE_TOPICS. */
bool lt_events_has_audience(const struct lt_events *events, const char *prefix);

/* Checks the terms and adds a copy to `unit`. Returns the subscription's id, in the unit's arena; or NULL, with `unit`
 * unchanged. Where the id is in use, that subscription takes the new terms and keeps its place in the log. */
const char *lt_events_subscribe(struct lt_events *events, struct lt_unit *unit, const struct lt_terms *terms,
                                struct lt_error *error);

/* Adds to `unit` that the subscription is no more. With `must_exist`, the unit is refused if that was so before. */
void lt_events_unsubscribe(struct lt_events *events, struct lt_unit *unit, const char *id, bool must_exist);

/* Adds to `unit` that the courier of that name hears `word` on the node which runs the job, if that is another. It does
 * so before that node has the answer to any errand which is performed after the commit. */
void lt_events_tell_runner(struct lt_events *events, struct lt_unit *unit, const char *job, const char *courier,
                           const struct lt_value *word);

/* Says that a subscription whose last delivery was LT_NOT_YET may have room now. */
void lt_events_remind(struct lt_events *events, const char *id);

/* Nodes of different versions exchange these numbers: add to the end. */
enum lt_errand_kind {
    LT_INSPECT,
    LT_RENEW, /* until `terms.expires_at` */
    LT_PAUSE, /* events are kept for it, and neither pushed nor pulled */
    LT_RESUME,
    LT_SEEK, /* to `terms.start` */
    LT_UNSUBSCRIBE,
    LT_PULL,
    LT_OPEN,     /* makes a subscription of `terms`, to pull from, that is not stored; LT_UNSUBSCRIBE ends it */
    LT_LATEST,   /* finds the last event of `topic`, and needs no subscription */
    LT_PACE,     /* nor does this, which waits until all that is in the log now has been matched */
    LT_PETITION, /* brings `petition` to the steward's courier whose name is `id` */
    LT_ERRAND_KINDS,
};

/* A pull confirms the one before. Until then those events are owed still, and come again after a restart. */
#define LT_ALL_RECEIVED INT64_MAX

/* A request to the hub. It starts zeroed, and lives inside whatever it is about until `done` is called: exactly once,
 * on `loop`, after any change is on disk. Until then the hub's thread uses `arena`, and nobody else may. */
struct lt_errand {
    enum lt_errand_kind kind;
    struct lt_arena *arena;
    struct lt_loop *loop;
    void (*done)(struct lt_errand *errand);
    const char *id; /* of the subscription; LT_OPEN sets it */
    struct lt_terms terms;
    const char *topic;
    const char *asker; /* unless it is NULL, a subscription that has another owner is not found */
    bool is_of_caller; /* then the app's own, whose ids can be guessed, are not found */
    const struct lt_value *petition;

    /* Of a pull. A second pull of one subscription ends the wait of the first. */
    int64_t timeout;
    size_t most;
    size_t most_bytes; /* about; 0 for the default. One event comes whatever its size. */
    int64_t received;  /* the offset of the last event of the last pull that arrived; 0 for none; or LT_ALL_RECEIVED */
    bool is_exact;     /* it needs all events after that one */

    /* LT_NOT_FOUND: there is no such subscription, or it has ended. LT_CONFLICT: it is not of a kind to be pulled, or
     * an earlier exact pull has confirmed more. */
    struct lt_error error;
    struct lt_standing standing; /* of the subscription, afterwards */
    const struct lt_event **events;
    size_t count;
    const struct lt_value *grant; /* of a petition, or NULL */

    /* Its own. */
    struct lt_events *hub;
    struct lt_letter letter;
    struct lt_letter abandonment;
    struct lt_timer timer;
    int64_t awaited;
    int64_t serial;
    int64_t ticket;      /* of its last trip to the steward */
    int64_t answered_by; /* that node, or 0 */
    bool is_visitor;     /* from another node */
    int letters_out;
    bool is_abandoned;
    bool is_withdrawn; /* the hub has heard of that */
};

void lt_events_ask(struct lt_events *events, struct lt_errand *errand);

/* Ends a pull soon, with no events, and so that it consumes none. Call on the errand's loop. */
void lt_events_abandon(struct lt_errand *errand);

/* Keeps only the first `count` of what the last pull of the subscription gave; the others come again. Where
 * another node must learn of that, it is added to `*unit`, which is to commit before the reply; `unit` may be NULL. */
void lt_events_take_only(struct lt_errand *pull, size_t count, struct lt_unit **unit);

/* For a courier, on any thread, when it has dealt with a petition. */
void lt_petition_finish(struct lt_errand *errand);

struct lt_event_figures {
    int64_t head;
    int64_t subscriptions;
    int64_t behind;  /* subscriptions that are owed events */
    int64_t failing; /* whose last delivery failed */
    int64_t delivered;
    int64_t failures;
    int64_t expired;
    int64_t cut_off;
    int64_t ended; /* subscriptions, by the server */
    int64_t held;  /* channels */
};

struct lt_event_figures lt_events_figures(const struct lt_events *events);

#endif
