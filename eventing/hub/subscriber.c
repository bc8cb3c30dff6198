/* A subscriber's life in the hub. */
#include <stdlib.h>

#include "base/log.h"
#include "base/pack.h"
#include "eventing/hub/hub.h"

enum {
    LONGEST_SLEEP = 60 * 1000, /* timers follow a steady clock, and the time of day may jump */
    TIME_TO_ASK_FOR_REASON = 24 * 3600 * 1000,
};

static bool find_courier(struct lt_subscriber *subscriber, struct lt_error *error)
{
    const char *name = subscriber->terms.courier;
    subscriber->courier = lt_hub_courier(subscriber->hub, name);
    return !name || subscriber->courier || lt_fail(error, LT_INTERNAL, "this lather has no courier %s", name);
}

static void restore_lanes(struct lt_subscriber *subscriber, const struct lt_stored_subscription *stored)
{
    subscriber->lane_count = subscriber->terms.by_priority ? LT_EVENT_PRIORITIES : 1;
    subscriber->lanes = LT_NEW_ARRAY(subscriber->arena, int64_t, subscriber->lane_count);
    const struct lt_value *lanes = lt_unpack(subscriber->arena, stored->lanes);
    bool has_lanes = lanes && lanes->kind == LT_LIST && lanes->list.count == (size_t)subscriber->lane_count;
    for (int lane = 0; lane < subscriber->lane_count; lane++)
        subscriber->lanes[lane] = has_lanes ? lanes->list.items[lane]->integer : stored->cursor;
}

struct lt_subscriber *lt_subscriber_new(struct lt_events *hub, const struct lt_stored_subscription *stored,
                                        struct lt_error *error)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_subscriber *subscriber = LT_NEW(arena, struct lt_subscriber);
    *subscriber = (struct lt_subscriber){
        .arena = arena,
        .hub = hub,
        .is_paused = stored->is_paused,
        .ending = (enum lt_ending)stored->ending,
        .reason = lt_arena_string(arena, stored->reason),
    };
    if (!lt_terms_unpack(arena, stored, &subscriber->terms))
        lt_error_set(error, LT_INTERNAL, "its terms are damaged");
    else if (find_courier(subscriber, error))
        subscriber->selector =
            lt_selector_compile(arena, subscriber->terms.filters, hub->setup.environment, NULL, error);
    if (!subscriber->selector) {
        lt_arena_free(arena);
        return NULL;
    }
    restore_lanes(subscriber, stored);
    lt_link_init(&subscriber->in_line);
    lt_link_init(&subscriber->among_behind);
    lt_link_init(&subscriber->among_holders);
    lt_link_init(&subscriber->among_unsaved);
    return subscriber;
}

void lt_subscriber_free(struct lt_subscriber *subscriber)
{
    free(subscriber->failure);
    lt_arena_free(subscriber->arena);
}

struct lt_subscriber *lt_subscriber_find(const struct lt_events *hub, const char *id)
{
    struct lt_entry *entry = lt_table_find(&hub->subscribers, lt_hash(lt_text_of(id)));
    while (entry && !lt_same(LT_CONTAINER(entry, struct lt_subscriber, entry)->terms.id, id))
        entry = lt_table_find_next(entry);
    return entry ? LT_CONTAINER(entry, struct lt_subscriber, entry) : NULL;
}

static void expire(struct lt_timer *timer)
{
    struct lt_subscriber *subscriber = LT_CONTAINER(timer, struct lt_subscriber, expiry);
    struct lt_events *hub = subscriber->hub;
    if (lt_hub_now(hub) < subscriber->terms.expires_at)
        lt_subscriber_set_expiry(subscriber, subscriber->terms.expires_at);
    else if (!hub->is_stopping)
        lt_subscriber_drop(subscriber);
}

void lt_subscriber_set_expiry(struct lt_subscriber *subscriber, int64_t expires_at)
{
    int64_t left = expires_at - lt_hub_now(subscriber->hub);
    subscriber->terms.expires_at = expires_at;
    lt_timer_stop(subscriber->hub->client.loop, &subscriber->expiry);
    if (expires_at)
        lt_timer_start(subscriber->hub->client.loop, &subscriber->expiry, left < LONGEST_SLEEP ? left : LONGEST_SLEEP,
                       expire);
}

/* One that has ended stays until its subscriber has been sent the reason, or has had time to ask for it. */
static void start_expiry(struct lt_subscriber *subscriber)
{
    int64_t expires_at = subscriber->terms.expires_at;
    int64_t latest = lt_hub_now(subscriber->hub) + TIME_TO_ASK_FOR_REASON;
    if (subscriber->ending && lt_subscriber_is_told_of_end(subscriber))
        expires_at = 0;
    else if (subscriber->ending && (!expires_at || expires_at > latest))
        expires_at = latest;
    lt_subscriber_set_expiry(subscriber, expires_at);
}

static void take_over(struct lt_subscriber *subscriber, struct lt_subscriber *old)
{
    /* The mark may be about to move, in a checkpoint that has yet to get to the old one. */
    if (!lt_link_is_empty(&old->among_unsaved) && !old->ending)
        lt_link_add(&old->among_unsaved, &subscriber->among_unsaved);
    for (int lane = 0; lane < subscriber->lane_count; lane++)
        subscriber->lanes[lane] = lt_queue_cursor(old, subscriber->lane_count > 1 ? lane : LT_ANY_PRIORITY);
    subscriber->is_paused = old->is_paused;
}

void lt_subscriber_adopt(struct lt_subscriber *subscriber)
{
    struct lt_events *hub = subscriber->hub;
    struct lt_subscriber *old = lt_subscriber_find(hub, subscriber->terms.id);
    if (old && subscriber->takes_over)
        take_over(subscriber, old);
    /* Otherwise it would be told that the subscription is gone. */
    if (old && old->pull)
        lt_subscriber_answer_pull(old, 0);
    if (old)
        lt_subscriber_remove(old);
    lt_table_add(&hub->subscribers, &subscriber->entry, lt_hash(lt_text_of(subscriber->terms.id)));
    lt_link_add(subscriber->is_stored ? &hub->all : hub->all.next, &subscriber->link);
    subscriber->sent_at = lt_loop_now(hub->client.loop);
    if (!subscriber->ending) {
        subscriber->leaf = lt_tree_add(hub->tree, subscriber->selector, subscriber);
        for (int lane = 0; lane < subscriber->lane_count; lane++)
            subscriber->is_lagging |= subscriber->lanes[lane] < hub->head;
        lt_queue_note_move(subscriber);
    }
    start_expiry(subscriber);
    lt_subscriber_wake(subscriber);
}

/* It gets no more events. */
static void retire(struct lt_subscriber *subscriber)
{
    struct lt_events *hub = subscriber->hub;
    if (subscriber->leaf)
        lt_tree_remove(hub->tree, subscriber->leaf);
    subscriber->leaf = NULL;
    lt_queue_seek(subscriber, INT64_MAX);
    lt_link_remove(&subscriber->among_unsaved);
    lt_link_remove(&subscriber->in_line);
    lt_timer_stop(hub->client.loop, &subscriber->alarm);
    lt_timer_stop(hub->client.loop, &subscriber->expiry);
    lt_subscriber_forget_failures(subscriber);
    lt_subscriber_cancel_delivery(subscriber);
    if (subscriber->pull)
        lt_subscriber_answer_pull(subscriber, 0);
}

void lt_subscriber_remove(struct lt_subscriber *subscriber)
{
    subscriber->is_gone = true;
    retire(subscriber);
    lt_table_remove(&subscriber->hub->subscribers, &subscriber->entry);
    lt_link_remove(&subscriber->link);
    lt_census_count(subscriber, -1);
    if (!subscriber->chores)
        lt_subscriber_free(subscriber);
}

void lt_subscriber_drop(struct lt_subscriber *subscriber)
{
    if (subscriber->is_stored) {
        struct lt_unit *unit = lt_unit_new();
        lt_subscription_act(unit, LT_SUBSCRIPTION_DROP, subscriber->terms.id);
        lt_hub_send(subscriber->hub, unit);
    }
    lt_subscriber_remove(subscriber);
}

bool lt_subscriber_end_chore(struct lt_subscriber *subscriber)
{
    bool is_gone = subscriber->is_gone;
    if (!--subscriber->chores && is_gone)
        lt_subscriber_free(subscriber);
    return !is_gone;
}

void lt_subscriber_end(struct lt_subscriber *subscriber, enum lt_ending ending, const char *reason)
{
    struct lt_events *hub = subscriber->hub;
    lt_log(LT_WARNING, "subscription %s of %s is ended: %s", subscriber->terms.id,
           subscriber->terms.caller ? subscriber->terms.caller : "the app", reason);
    hub->figures.ended++;
    subscriber->ending = ending;
    subscriber->reason = lt_arena_string(subscriber->arena, reason);
    retire(subscriber);
    start_expiry(subscriber);
    if (subscriber->is_stored)
        lt_link_add(&hub->ended, &subscriber->among_unsaved);
    lt_checkpoint_soon(hub);
}

void lt_subscriber_note_cut_off(struct lt_subscriber *subscriber, const struct lt_event *event)
{
    subscriber->hub->figures.cut_off++;
    subscriber->cut_offs++;
    lt_log(LT_WARNING, "subscription %s does not get the event at offset %ld: its filter reached the limit of work",
           subscriber->terms.id, event->offset);
    lt_subscriber_wake(subscriber);
}
