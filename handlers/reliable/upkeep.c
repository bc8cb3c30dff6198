/* Ends the sequences that have expired, frees what they keep, and removes them once that is delivered. */
#include "base/log.h"
#include "handlers/reliable/cache.h"
#include "store/outbox.h"
#include "store/shared.h"

enum {
    PERIOD = 1000,
    BATCH = 256,
    IDLE_TIME = 60 * 1000, /* in the cache */
    LINGER_TIME = 600 * 1000,
};

static void look(struct lt_timer *timer);

static void rest(struct lt_sequences *sequences, int64_t time)
{
    if (sequences->is_running)
        lt_timer_start(sequences->setup.loop, &sequences->timer, time, look);
}

static struct lt_sequence_action *add_action(struct lt_unit *unit, enum lt_operation_kind kind,
                                             const struct lt_stored_sequence *stored, int64_t time)
{
    struct lt_sequence_action *action = LT_ADD(unit, kind, struct lt_sequence_action);
    action->key = stored->key;
    action->revision = stored->state.revision;
    action->phase = LT_STORED_ENDED;
    action->now = action->due_at = time;
    return action;
}

/* A stranger's id is a secret, so the log has the host. */
static void log_if_lost(struct lt_operation *operation)
{
    const struct lt_sequence_action *action = (const struct lt_sequence_action *)operation;
    const struct lt_stored_sequence *stored = operation->context;
    if (action->has_lost_next)
        lt_log(LT_ERROR, "message %ld of a sequence from %s could not be read again, and is passed over", action->next,
               stored->host);
}

static void log_if_given_up(struct lt_operation *operation)
{
    int64_t count = ((const struct lt_outbox_settle *)operation)->removed;
    const struct lt_stored_sequence *stored = operation->context;
    if (count)
        lt_log(LT_WARNING, "replies to %s are given up, unacknowledged %d minutes after their sequence ended: %ld",
               stored->host, LINGER_TIME / (60 * 1000), count);
}

static void give_up_replies(struct lt_unit *unit, const struct lt_stored_sequence *stored)
{
    lt_outbox_settle(unit, stored->offer, NULL);
    unit->last->committed = log_if_given_up;
    unit->last->context = (void *)stored;
}

static void attend(const struct lt_sequences_setup *setup, struct lt_unit *unit,
                   const struct lt_stored_sequence *stored, int64_t now)
{
    struct lt_destination state = lt_sequence_state_read(&stored->state);
    struct lt_destination_rules rules = lt_sequence_rules(stored, setup->limits);
    bool has_ended = state.phase == LT_DESTINATION_ENDED;
    int64_t active_at = stored->state.active_at;
    int64_t deadline =
        has_ended ? active_at + (stored->offer ? LINGER_TIME : 0) : lt_sequence_deadline(stored, active_at);
    int64_t next = lt_destination_next(&state, &rules);
    if (next)
        lt_inbox_release(setup->inbox, unit, stored->id, next);
    if (!has_ended && deadline <= now) {
        add_action(unit, LT_SEQUENCE_CLOSE, stored, now);
    } else if (lt_destination_backlog(&state)) {
        bool ends_sooner = !has_ended && deadline < now + LT_BACKLOG_CHECK;
        struct lt_sequence_action *action =
            add_action(unit, LT_SEQUENCE_POSTPONE, stored, ends_sooner ? deadline : now + LT_BACKLOG_CHECK);
        action->next = next;
        action->operation.committed = log_if_lost;
        action->operation.context = (void *)stored;
    } else if (deadline > now) {
        add_action(unit, LT_SEQUENCE_POSTPONE, stored, deadline);
        if (has_ended && !lt_sequence_lingers(stored))
            add_action(unit, LT_SEQUENCE_DROP, stored, now);
    } else {
        if (stored->offer)
            give_up_replies(unit, stored);
        add_action(unit, LT_SEQUENCE_DROP, stored, now);
    }
    lt_ranges_free(&state.received);
}

/* What has just been ended is due again at once, and a full batch may have left others. */
static void attended(struct lt_unit *unit)
{
    bool has_more = false;
    size_t count = 0;
    for (const struct lt_operation *operation = unit->first; operation; operation = operation->next)
        has_more |= operation->kind == LT_SEQUENCE_CLOSE || ++count >= BATCH;
    rest(unit->owner, has_more && unit->outcome == LT_COMMITTED ? 1 : PERIOD);
    lt_unit_free(unit);
}

static void listed(struct lt_unit *unit)
{
    struct lt_sequences *sequences = unit->owner;
    const struct lt_sequence_list *list = (const struct lt_sequence_list *)unit->first;
    if (unit->outcome != LT_COMMITTED || list->has_any)
        sequences->has_any = true;
    if (unit->outcome != LT_COMMITTED || !list->count || !sequences->is_running) {
        lt_unit_free(unit);
        rest(sequences, PERIOD);
        return;
    }
    lt_unit_truncate(unit, NULL);
    for (size_t i = 0; i < list->count; i++)
        attend(&sequences->setup, unit, &list->sequences[i], list->now);
    lt_store_submit(sequences->setup.store, unit, sequences->setup.loop, attended, sequences);
}

static void look(struct lt_timer *timer)
{
    struct lt_sequences *sequences = LT_CONTAINER(timer, struct lt_sequences, timer);
    int64_t now = lt_clock_now(sequences->setup.clock);
    pthread_mutex_lock(&sequences->lock);
    lt_sequences_forget_idle(sequences, now - IDLE_TIME);
    pthread_mutex_unlock(&sequences->lock);
    if (!atomic_exchange(&sequences->has_any, false) && !lt_store_has_company(sequences->setup.store)) {
        rest(sequences, PERIOD);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    struct lt_sequence_list *list = LT_ADD(unit, LT_SEQUENCE_LIST, struct lt_sequence_list);
    list->now = now;
    list->most = BATCH;
    lt_store_submit(sequences->setup.store, unit, sequences->setup.loop, listed, sequences);
}

static void start(void *self)
{
    struct lt_sequences *sequences = self;
    sequences->is_running = true;
    look(&sequences->timer);
}

static void stop(void *self)
{
    struct lt_sequences *sequences = self;
    sequences->is_running = false;
    lt_timer_stop(sequences->setup.loop, &sequences->timer);
}

void lt_sequences_start(struct lt_sequences *sequences)
{
    lt_loop_call(sequences->setup.loop, start, sequences);
}

void lt_sequences_stop(struct lt_sequences *sequences)
{
    lt_loop_call(sequences->setup.loop, stop, sequences);
}
