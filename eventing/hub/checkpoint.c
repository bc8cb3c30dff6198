/* Cursors reach the store in checkpoints, so that a delivery costs no commit; a crash repeats those since the last.
 *
 * A subscription that is stored as not behind is owed nothing up to the mark of what has been matched. So an idle one
 * is never written, and a restart matches only the events after that mark. The mark moves last in a checkpoint, to
 * where the head was when that began. */
#include "base/pack.h"
#include "eventing/hub/hub.h"

enum {
    CHECKPOINT_DELAY = 100,
    CURSORS_PER_UNIT = 2000,
};

static void save_some(struct lt_events *hub);

static struct lt_text pack_lanes(struct lt_arena *arena, const struct lt_subscriber *subscriber)
{
    struct lt_value *lanes = lt_list_new(arena);
    for (int lane = 0; lane < subscriber->lane_count; lane++)
        lt_list_add(arena, lanes, lt_value_long(arena, lt_queue_cursor(subscriber, lane)));
    return lt_pack(arena, lanes);
}

struct lt_subscription_action *lt_checkpoint_add(struct lt_unit *unit, const struct lt_subscriber *subscriber)
{
    struct lt_subscription_action *move = lt_subscription_act(unit, LT_SUBSCRIPTION_MOVE, subscriber->terms.id);
    move->subscription.cursor = lt_queue_cursor(subscriber, LT_ANY_PRIORITY);
    move->subscription.is_behind = lt_subscriber_is_behind(subscriber);
    if (subscriber->lane_count > 1 && move->subscription.is_behind)
        move->subscription.lanes = pack_lanes(unit->arena, subscriber);
    return move;
}

static void end_is_stored(struct lt_operation *operation)
{
    const struct lt_subscription_action *end = (const struct lt_subscription_action *)operation;
    struct lt_subscriber *subscriber = lt_subscriber_find(operation->context, end->subscription.id);
    if (subscriber && subscriber->ending) {
        lt_link_remove(&subscriber->among_unsaved);
        lt_subscriber_wake(subscriber);
    }
}

void lt_checkpoint_add_endings(struct lt_events *hub, struct lt_unit *unit)
{
    LT_EACH_LINK (link, &hub->ended) {
        const struct lt_subscriber *subscriber = LT_CONTAINER(link, struct lt_subscriber, among_unsaved);
        struct lt_subscription_action *end = lt_subscription_act(unit, LT_SUBSCRIPTION_END, subscriber->terms.id);
        end->subscription.ending = subscriber->ending;
        end->subscription.reason = lt_arena_string(unit->arena, subscriber->reason);
        end->operation.committed = end_is_stored;
        end->operation.context = hub;
    }
}

/* The cursors of a unit that failed are due again, and the mark waits for them. */
static void saved(struct lt_unit *unit)
{
    struct lt_events *hub = unit->owner;
    bool has_failed = unit->outcome != LT_COMMITTED;
    for (const struct lt_operation *operation = unit->first; has_failed && operation; operation = operation->next) {
        const struct lt_subscription_action *move = (const struct lt_subscription_action *)operation;
        struct lt_subscriber *subscriber =
            operation->kind == LT_SUBSCRIPTION_MOVE ? lt_subscriber_find(hub, move->subscription.id) : NULL;
        if (subscriber) {
            subscriber->is_stored_behind = true;
            lt_queue_note_move(subscriber);
        }
    }
    if (!has_failed && !lt_link_is_empty(&hub->saving)) {
        save_some(hub);
    } else {
        hub->saved_head = has_failed ? hub->saved_head : hub->saving_head;
        hub->is_saving = false;
        lt_checkpoint_soon(hub);
    }
    lt_hub_settle(hub, unit);
}

static void save_some(struct lt_events *hub)
{
    struct lt_unit *unit = lt_unit_new();
    lt_checkpoint_add_endings(hub, unit);
    for (int count = 0; count < CURSORS_PER_UNIT && !lt_link_is_empty(&hub->saving);) {
        struct lt_subscriber *subscriber = LT_CONTAINER(hub->saving.next, struct lt_subscriber, among_unsaved);
        bool is_behind = lt_subscriber_is_behind(subscriber);
        lt_link_remove(&subscriber->among_unsaved);
        if (is_behind || subscriber->is_stored_behind || subscriber->lanes[0] > hub->saving_head) {
            lt_checkpoint_add(unit, subscriber);
            subscriber->is_stored_behind = is_behind;
            count++;
        }
    }
    if (lt_link_is_empty(&hub->saving))
        LT_ADD(unit, LT_SUBSCRIPTION_MATCHED, struct lt_subscription_matched)->offset = hub->saving_head;
    lt_hub_submit(hub, unit, saved, hub);
}

static bool has_news(const struct lt_events *hub)
{
    return !lt_link_is_empty(&hub->moved) || !lt_link_is_empty(&hub->saving) || !lt_link_is_empty(&hub->ended) ||
           (hub->head > hub->saved_head && hub->subscribers.count && hub->is_steward);
}

void lt_checkpoint_now(struct lt_events *hub)
{
    if (hub->is_saving || !has_news(hub))
        return;
    LT_EACH_LINK (link, &hub->moved) {
        lt_link_remove(link);
        lt_link_add(&hub->saving, link);
    }
    hub->is_saving = true;
    hub->saving_head = hub->head;
    save_some(hub);
}

static void begin(struct lt_timer *timer)
{
    struct lt_events *hub = LT_CONTAINER(timer, struct lt_events, checkpoint_timer);
    if (!hub->is_stopping)
        lt_checkpoint_now(hub);
}

void lt_checkpoint_soon(struct lt_events *hub)
{
    if (!lt_timer_is_running(&hub->checkpoint_timer) && !hub->is_saving && has_news(hub))
        lt_timer_start(hub->client.loop, &hub->checkpoint_timer, CHECKPOINT_DELAY, begin);
}
