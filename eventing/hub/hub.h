/* What the files behind eventing/events.h share. All of it belongs to the hub's loop, but where it says otherwise. */
#ifndef LT_EVENTING_HUB_HUB_H
#define LT_EVENTING_HUB_HUB_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/link.h"
#include "base/table.h"
#include "client/request.h"
#include "eventing/events.h"
#include "eventing/match/tree.h"

enum {
    LT_USUAL_BATCH_BYTES = 1024 * 1024,
    LT_STORE_RETRY_DELAY = 500,
    LT_MOST_CUT_OFFS = 10,
};

/* For the server's own events. Nodes of different versions exchange these bits. */
enum lt_audience {
    LT_FOR_JOBS = 1,
    LT_FOR_SPACE = 2,
};

/* An event in memory, which its holders share. Any thread may let go of it. */
struct lt_held {
    struct lt_event event;
    struct lt_arena *arena;
    size_t size;   /* as it is stored, which is near that in a message */
    size_t memory; /* many times that, where its body has many small values */
    atomic_size_t holders;
    size_t queues; /* that it is in */
};

/* A subscription at work. The events that it is owed are those in its queue and, while it lags, those in the log after
 * its lanes. One that does not lag is handed each new event by the hub. */
struct lt_subscriber {
    struct lt_arena *arena;
    struct lt_events *hub;
    struct lt_terms terms;
    const struct lt_courier *courier; /* or NULL */
    struct lt_selector *selector;
    struct lt_leaf *leaf;
    struct lt_entry entry;
    struct lt_link link;

    int64_t *lanes; /* how far it has looked: one offset, or one for each priority */
    int lane_count;
    int lane; /* of the events in the queue */
    struct lt_held **queue;
    size_t queued;
    size_t queued_bytes;
    size_t capacity;
    int64_t handed_until; /* the offset of the last event that is on its way and unconfirmed, or 0 */
    int64_t handed_to;    /* the serial of the pull that has it */
    int64_t confirmed;    /* by the last exact pull */
    int64_t gone_before;  /* the last offset that retention had removed when it was opened; -1 until that is known */
    int64_t owed_since;   /* while it `is_owed`, the time of that event */
    int rewinds;          /* a read that began before one is void */

    bool is_stored;
    bool is_stored_behind;
    bool takes_over; /* the place in the log of the one that has its id */
    bool is_lagging;
    bool is_owed; /* it lags, and an event is known to be there for it */
    bool is_paused;
    bool is_gone;
    int chores; /* reads, deliveries and units that are under way; it is freed when it is gone and has none */
    int cut_offs;
    enum lt_ending ending;
    const char *reason;

    struct lt_delivery *delivery;
    struct lt_errand *pull;
    int64_t failures;
    char *failure;
    int64_t retry_at; /* these two are on the loop's clock */
    int64_t sent_at;
    struct lt_timer alarm;
    struct lt_timer expiry;

    struct lt_link in_line; /* to be pumped, now or when there is room */
    struct lt_link among_behind;
    struct lt_link among_holders;
    struct lt_link among_unsaved; /* in `moved`, `saving` or `ended` */
};

/* Deliveries to sinks that fail have room of their own, so they cannot crowd out the rest. */
struct lt_traffic {
    int64_t load;
    int64_t room;
    struct lt_link line;
};

/* A wish for the hub to do a thing soon, from any thread. */
struct lt_bell {
    atomic_bool is_rung;
    struct lt_letter letter;
};

struct lt_events {
    struct lt_events_setup setup;
    struct lt_client client;        /* has the loop */
    struct lt_tls_client tls;       /* of deliveries */
    const struct lt_policy *policy; /* likewise, or NULL */
    struct lt_sender *sender;
    struct lt_arena *key_arena;
    bool is_running;
    bool is_stopping;
    atomic_bool is_steward;     /* any thread may read it */
    struct lt_company *company; /* or NULL */
    size_t petitions;           /* that couriers have */
    size_t units;               /* that the store has */

    struct lt_tree *tree;
    struct lt_table subscribers;
    struct lt_link all; /* first those that are not stored */
    struct lt_link behind;
    struct lt_link holders; /* those with a queue; the longest without progress first */
    size_t held_bytes;

    int64_t head; /* all up to here has been matched */
    struct lt_timer follow_timer;
    struct lt_letter *deferred; /* errands that wait for the head, the newest first */
    int64_t serial;
    bool is_following;
    bool is_releasing;
    bool wants_release;
    struct lt_timer release_timer;

    struct lt_link ready;
    struct lt_traffic healthy;
    struct lt_traffic failing;
    struct lt_traffic reading;

    struct lt_link moved;
    struct lt_link saving;
    struct lt_link ended; /* of which the store has yet to know */
    bool is_saving;
    int64_t saving_head;
    int64_t saved_head;
    struct lt_timer checkpoint_timer;

    struct lt_sweep *sweep; /* under way, or NULL */
    struct lt_timer sweep_timer;

    /* Any thread's. */
    atomic_int_fast64_t logged;
    struct lt_bell news;
    atomic_bool has_copy; /* of an entry, on its way to the hub */
    struct lt_bell staged;
    struct lt_bell full;
    atomic_int_fast64_t job_audience;
    atomic_int_fast64_t space_audience;
    atomic_int_fast64_t census_edition;
    struct {
        atomic_int_fast64_t subscriptions, behind, failing, delivered, failures, expired, cut_off, ended, held;
    } figures;

    pthread_rwlock_t lock; /* guards the rest */
    const struct lt_channels *channels;
    const struct lt_rights *rights; /* of those channels; for the hub's loop alone, which needs no lock for it */
    struct lt_arena *held_arena;
    const struct lt_value *held_channels; /* a record of those whose publishers are held back */
    struct lt_table callers;
    struct lt_link full_callers;
    int64_t callers_subscriptions;
};

static inline int64_t lt_hub_now(const struct lt_events *hub)
{
    return lt_clock_now(hub->setup.environment->clock);
}

static inline const struct lt_limits *lt_hub_limits(const struct lt_events *hub)
{
    return hub->setup.environment->limits;
}

/* hub.c */

/* `done` is called on the hub's loop, and ends with lt_hub_settle(). */
void lt_hub_submit(struct lt_events *hub, struct lt_unit *unit, void (*done)(struct lt_unit *unit), void *owner);
void lt_hub_settle(struct lt_events *hub, struct lt_unit *unit);

/* For a unit whose failure a restart makes good. */
void lt_hub_send(struct lt_events *hub, struct lt_unit *unit);

/* NULL for none. Takes NULL. */
const struct lt_courier *lt_hub_courier(const struct lt_events *hub, const char *name);

/* `mark` is that of what has been matched. With `takes_over`, it keeps the place of one that has its id. */
void lt_hub_adopt_stored(struct lt_events *hub, const struct lt_stored_subscription *stored, int64_t mark,
                         bool takes_over);

/* `answer` clears `is_rung` before it acts. */
void lt_bell_ring(struct lt_events *hub, struct lt_bell *bell, void (*answer)(struct lt_letter *letter));

/* stored.c */

struct lt_text lt_event_pack(struct lt_arena *arena, const struct lt_event *event);

/* The events of one entry of the log, one after another. */
struct lt_unfolding {
    struct lt_held *entry;
    struct lt_text records; /* that are left, of a batch */
    int64_t offset;         /* of the last event that was given or passed over */
};

/* It begins after the offset `after`. `stored` lasts until the end. */
struct lt_unfolding lt_unfolding_begin(const struct lt_stored_event *stored, int64_t after);
void lt_unfolding_end(struct lt_unfolding *unfolding);

/* An event with one holder, or NULL after the last. What is damaged is passed over, with a line in the log. */
struct lt_held *lt_unfolding_next(struct lt_unfolding *unfolding);

void lt_held_let_go(void *held);

/* The first `count` events of `held`, which `arena` holds until it is freed. */
const struct lt_event **lt_held_lend(struct lt_arena *arena, struct lt_held *const *held, size_t count);

struct lt_text lt_terms_pack(struct lt_arena *arena, const struct lt_terms *terms);
bool lt_terms_unpack(struct lt_arena *arena, const struct lt_stored_subscription *stored, struct lt_terms *terms);

/* census.c, on any thread */

bool lt_census_has_room(struct lt_events *hub, const char *caller, struct lt_error *error);

/* A record of the callers that are at their limit, in which "" says that all are. */
const struct lt_value *lt_census_full(struct lt_events *hub, struct lt_arena *arena);

/* Bits of enum lt_audience. */
int64_t lt_census_audience(const struct lt_subscriber *subscriber);

/* Counts it, or with -1 counts it out. */
void lt_census_count(const struct lt_subscriber *subscriber, int change);

/* subscriber.c */

/* Any thread may make one, and free one that the hub has yet to adopt. NULL on failure. */
struct lt_subscriber *lt_subscriber_new(struct lt_events *hub, const struct lt_stored_subscription *stored,
                                        struct lt_error *error);
void lt_subscriber_free(struct lt_subscriber *subscriber);

/* Puts one that has been counted to work, in place of any with its id. */
void lt_subscriber_adopt(struct lt_subscriber *subscriber);

struct lt_subscriber *lt_subscriber_find(const struct lt_events *hub, const char *id);
void lt_subscriber_set_expiry(struct lt_subscriber *subscriber, int64_t expires_at);

/* Ends it against its subscriber's will. It stays, with the reason, until its subscriber can have heard of that. */
void lt_subscriber_end(struct lt_subscriber *subscriber, enum lt_ending ending, const char *reason);

/* Each of these may free it. */

/* Forgets it here; the store is the caller's business. */
void lt_subscriber_remove(struct lt_subscriber *subscriber);

/* The same, and in the store too. */
void lt_subscriber_drop(struct lt_subscriber *subscriber);

/* False when that was the last of one that is gone. */
bool lt_subscriber_end_chore(struct lt_subscriber *subscriber);

/* Notes that its filter was cut off, and has it pumped, which ends it after the tenth time. */
void lt_subscriber_note_cut_off(struct lt_subscriber *subscriber, const struct lt_event *event);

static inline bool lt_subscriber_is_too_costly(const struct lt_subscriber *subscriber)
{
    return subscriber->cut_offs >= LT_MOST_CUT_OFFS && subscriber->terms.caller;
}

static inline bool lt_subscriber_is_told_of_end(const struct lt_subscriber *subscriber)
{
    return subscriber->is_stored && subscriber->courier && subscriber->courier->announce_end;
}

static inline bool lt_subscriber_wants_link(const struct lt_subscriber *subscriber, const struct lt_event *link)
{
    return subscriber->terms.follows_links && subscriber->leaf && lt_selector_covers(subscriber->selector, link->topic);
}

static inline bool lt_subscriber_has_expired(const struct lt_subscriber *subscriber)
{
    return subscriber->terms.expires_at && subscriber->terms.expires_at <= lt_hub_now(subscriber->hub);
}

/* subscribe.c */

/* Checks the terms, and makes both the subscriber and its row, which is in `arena`. NULL on failure. */
struct lt_subscriber *lt_subscriber_of_terms(struct lt_events *hub, const struct lt_terms *terms,
                                             struct lt_arena *arena, struct lt_stored_subscription *stored,
                                             struct lt_error *error);

struct lt_subscription_action *lt_subscription_act(struct lt_unit *unit, enum lt_operation_kind kind, const char *id);

/* queue.c */

/* The offset up to which it is owed nothing in that lane; or, with LT_ANY_PRIORITY, in any. */
int64_t lt_queue_cursor(const struct lt_subscriber *subscriber, int64_t priority);

static inline bool lt_subscriber_is_behind(const struct lt_subscriber *subscriber)
{
    return subscriber->is_lagging || subscriber->queued;
}

/* Sets every lane, and nothing else. */
void lt_queue_set_lanes(struct lt_subscriber *subscriber, int64_t offset);
/* Hands it a new event, which it selects. */
void lt_queue_offer(struct lt_subscriber *subscriber, struct lt_held *held);
void lt_queue_push(struct lt_subscriber *subscriber, struct lt_held *held);

/* Notes that it has had all of its lane up to `offset`. */
void lt_queue_confirm(struct lt_subscriber *subscriber, int64_t offset);

/* Empties the queue; it reads those events from the log again. */
void lt_queue_rewind(struct lt_subscriber *subscriber);

/* It reads all after the hub's head for itself. */
void lt_queue_fall_behind(struct lt_subscriber *subscriber);

/* Makes it owed all after `cursor`, and nothing else. */
void lt_queue_seek(struct lt_subscriber *subscriber, int64_t cursor);

void lt_queue_drop_expired(struct lt_subscriber *subscriber, size_t among_first);

/* How many of its first events make a batch. */
size_t lt_queue_batch(const struct lt_subscriber *subscriber, size_t most, size_t most_bytes);

/* Call after any other change to where it stands. */
void lt_queue_note_move(struct lt_subscriber *subscriber);

bool lt_queues_are_full(const struct lt_events *hub);

/* Rewinds subscribers until the queues fit their memory. */
void lt_queues_shed(struct lt_events *hub);

/* pump.c */

/* Puts it in line for lt_hub_pump(), which has each do what it can now. */
void lt_subscriber_wake(struct lt_subscriber *subscriber);
void lt_hub_pump(struct lt_events *hub);

/* Whether `delay` is still to pass; if so, it wakes after that. */
bool lt_subscriber_waits(struct lt_subscriber *subscriber, int64_t delay);

/* Its turn, after a read for which it has had room already. */
void lt_subscriber_pump_after_read(struct lt_subscriber *subscriber);

/* How many events it takes at a time. */
size_t lt_subscriber_appetite(const struct lt_subscriber *subscriber, size_t *most_bytes);

/* catch_up.c and delivery.c */

void lt_subscriber_catch_up(struct lt_subscriber *subscriber);

/* Hands its courier the first `count` events, or the news of its end. */
void lt_subscriber_deliver(struct lt_subscriber *subscriber, size_t count);
void lt_subscriber_cancel_delivery(struct lt_subscriber *subscriber);
void lt_subscriber_forget_failures(struct lt_subscriber *subscriber);

/* follow.c and staging.c */

/* Any thread may call these. */
void lt_hub_note_logged(struct lt_events *hub, int64_t head);
void lt_hub_note_appended(struct lt_events *hub, const struct lt_event_append *append);

/* For an offset from the store that a subscriber is about to get: its publisher's loop may be slow to tell of it. */
void lt_hub_learn_head(struct lt_events *hub, int64_t head);
void lt_hub_note_staged(struct lt_events *hub);

/* errand.c */

/* It points into the subscriber. */
struct lt_standing lt_subscriber_standing(const struct lt_subscriber *subscriber);

void lt_errands_resume(struct lt_events *hub);

/* Sets what is an errand's own. */
void lt_errand_ready(struct lt_events *events, struct lt_errand *errand);
void lt_errand_perform(struct lt_errand *errand);

/* For both, `subscriber` may be NULL. */
void lt_errand_answer(struct lt_errand *errand, const struct lt_subscriber *subscriber);
void lt_errand_answer_gone(struct lt_errand *errand, const struct lt_subscriber *subscriber);
/* On the errand's loop, for each of its letters. The last ends it. */
void lt_errand_come_back(struct lt_errand *errand);

/* pull.c */

void lt_pull_begin(struct lt_errand *pull, struct lt_subscriber *subscriber);
/* Answers its pull with the first `count` events; or, when it has ended, with that error. */
void lt_subscriber_answer_pull(struct lt_subscriber *subscriber, size_t count);
/* Of the events that the pull with that serial was given, those up to `offset` have been handed on. */
void lt_hub_note_handed(struct lt_events *hub, const char *id, int64_t serial, int64_t offset);

/* checkpoint.c and retention.c */

struct lt_subscription_action *lt_checkpoint_add(struct lt_unit *unit, const struct lt_subscriber *subscriber);

/* Any unit that removes events or raises the mark has these, or a restart could revive a subscription with a gap. */
void lt_checkpoint_add_endings(struct lt_events *hub, struct lt_unit *unit);

void lt_checkpoint_soon(struct lt_events *hub);
void lt_checkpoint_now(struct lt_events *hub);
void lt_sweep_within(struct lt_events *hub, int64_t delay);

/* Any thread may call it. */
void lt_hub_note_full(struct lt_events *hub);

#endif
