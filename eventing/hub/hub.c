/* The hub's life, from loading its subscriptions to its stop. */
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "client/reliable/sender.h"
#include "eventing/hub/company.h"
#include "message/policy.h"
#include "store/shared.h"

enum {
    SUBSCRIPTIONS_PER_READ = 1000,
    MOST_READS = 32,
    MILLISECONDS_FOR_DELIVERIES = 500, /* that are under way at a stop, so that they need not be repeated */
};

void lt_hub_submit(struct lt_events *hub, struct lt_unit *unit, void (*done)(struct lt_unit *unit), void *owner)
{
    hub->units++;
    lt_store_submit(hub->setup.store, unit, hub->client.loop, done, owner);
}

void lt_hub_settle(struct lt_events *hub, struct lt_unit *unit)
{
    hub->units--;
    lt_unit_free(unit);
    lt_hub_pump(hub);
}

static void sent(struct lt_unit *unit)
{
    lt_hub_settle(unit->owner, unit);
}

void lt_hub_send(struct lt_events *hub, struct lt_unit *unit)
{
    lt_hub_submit(hub, unit, sent, hub);
}

void lt_bell_ring(struct lt_events *hub, struct lt_bell *bell, void (*answer)(struct lt_letter *letter))
{
    if (!atomic_exchange(&bell->is_rung, true))
        lt_loop_post(hub->client.loop, &bell->letter, answer);
}

const struct lt_courier *lt_hub_courier(const struct lt_events *hub, const char *name)
{
    for (size_t i = 0; name && i < hub->setup.courier_count; i++)
        if (lt_same(hub->setup.couriers[i].name, name))
            return &hub->setup.couriers[i];
    return NULL;
}

void lt_hub_adopt_stored(struct lt_events *hub, const struct lt_stored_subscription *stored, int64_t mark,
                         bool takes_over)
{
    struct lt_error error = {.arena = lt_arena_new()};
    struct lt_subscriber *subscriber = lt_subscriber_new(hub, stored, &error);
    if (subscriber) {
        subscriber->is_stored = true;
        subscriber->is_stored_behind = stored->is_behind || takes_over;
        subscriber->takes_over = takes_over;
        if (!stored->is_behind && stored->cursor < mark)
            lt_queue_set_lanes(subscriber, mark);
        lt_census_count(subscriber, 1);
        lt_subscriber_adopt(subscriber);
    } else {
        lt_log(LT_ERROR, "subscription %s is kept, and cannot be served: %s", stored->id, error.reason);
    }
    lt_arena_free(error.arena);
}

struct loading {
    struct lt_events *hub;
    const struct lt_subscription_list *list;
};

static void adopt_listed(void *argument)
{
    const struct loading *loading = argument;
    for (size_t i = 0; i < loading->list->count; i++)
        lt_hub_adopt_stored(loading->hub, &loading->list->subscriptions[i], loading->hub->head, false);
}

static bool load_subscriptions(struct lt_events *hub, struct lt_error *error)
{
    for (const char *after = ""; after;) {
        struct lt_unit *unit = lt_unit_new();
        struct lt_subscription_list *list = LT_ADD(unit, LT_SUBSCRIPTION_LIST, struct lt_subscription_list);
        list->after = after;
        list->most = SUBSCRIPTIONS_PER_READ;
        bool is_read = lt_store_run(hub->setup.store, unit) == LT_COMMITTED || lt_unit_error(unit, error);
        after = NULL;
        if (is_read && list->count) {
            lt_loop_call(hub->client.loop, adopt_listed, &(struct loading){hub, list});
            after = lt_arena_string(error->arena, list->subscriptions[list->count - 1].id);
        }
        lt_unit_free(unit);
        if (!is_read)
            return false;
    }
    return true;
}

static bool load_marks(struct lt_events *hub, struct lt_error *error)
{
    struct lt_unit *unit = lt_unit_new();
    struct lt_subscription_matched *matched = LT_ADD(unit, LT_SUBSCRIPTION_MATCHED, struct lt_subscription_matched);
    struct lt_event_locate *now = LT_ADD(unit, LT_EVENT_LOCATE, struct lt_event_locate);
    bool is_read = lt_store_run(hub->setup.store, unit) == LT_COMMITTED || lt_unit_error(unit, error);
    hub->head = hub->saved_head = matched->offset;
    hub->logged = now->cursor;
    if (!hub->is_steward)
        hub->head = now->cursor;
    lt_unit_free(unit);
    return is_read;
}

struct lt_events *lt_events_new(const struct lt_events_setup *setup, struct lt_error *error)
{
    static const struct lt_channels none = {0};
    struct lt_events *hub = lt_allocate(sizeof *hub);
    const struct lt_limits *limits = setup->environment->limits;
    hub->setup = *setup;
    hub->client = (struct lt_client){lt_loop_new(0), NULL, setup->chain, limits, setup->proxy};
    hub->client.transfers = lt_transfers_new(hub->client.loop);
    hub->sender = lt_sender_new(&(struct lt_sender_setup){hub->client, setup->store, setup->environment->clock});
    hub->tree = lt_tree_new();
    hub->channels = &none;
    hub->healthy.room = limits->buffered / 2;
    hub->failing.room = limits->buffered / 16;
    hub->reading.room = MOST_READS;
    struct lt_link *lists[] = {&hub->all,          &hub->behind,       &hub->holders,     &hub->ready,
                               &hub->moved,        &hub->saving,       &hub->ended,       &hub->healthy.line,
                               &hub->failing.line, &hub->reading.line, &hub->full_callers};
    for (size_t i = 0; i < LT_COUNT(lists); i++)
        lt_link_init(lists[i]);
    pthread_rwlockattr_t preference;
    pthread_rwlockattr_init(&preference);
    pthread_rwlockattr_setkind_np(&preference, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&hub->lock, &preference);
    hub->is_steward = true;
    if ((!lt_store_has_company(setup->store) || lt_company_join(hub, error)) && load_marks(hub, error) &&
        (!hub->is_steward || load_subscriptions(hub, error)))
        return hub;
    lt_events_free(hub);
    return NULL;
}

static void run(void *argument)
{
    struct lt_events *hub = argument;
    hub->is_running = true;
    hub->rights = hub->channels->rights;
    lt_hub_note_logged(hub, hub->logged);
    lt_hub_note_staged(hub);
    lt_sweep_within(hub, 0);
    lt_report_soon(hub);
    lt_hub_pump(hub);
}

void lt_events_configure(struct lt_events *events, const struct lt_channels *channels)
{
    pthread_rwlock_wrlock(&events->lock);
    events->channels = channels;
    pthread_rwlock_unlock(&events->lock);
    lt_loop_call(events->client.loop, run, events);
}

struct key_change {
    struct lt_events *hub;
    const struct lt_tls_client *tls;
    const struct lt_policy *policy;
};

static void change_keys(void *argument)
{
    const struct key_change *change = argument;
    lt_arena_free(change->hub->key_arena);
    change->hub->key_arena = lt_arena_new();
    change->hub->tls = lt_tls_client_copy(change->hub->key_arena, change->tls);
    change->hub->policy = lt_policy_copy(change->hub->key_arena, change->policy);
}

void lt_events_set_keys(struct lt_events *events, const struct lt_tls_client *tls, const struct lt_policy *policy)
{
    lt_loop_call(events->client.loop, change_keys, &(struct key_change){events, tls, policy});
}

struct census_of_work {
    struct lt_events *hub;
    bool is_idle;
};

static void see_if_idle(void *argument)
{
    struct census_of_work *work = argument;
    work->is_idle = !work->hub->units && !work->hub->petitions && !work->hub->healthy.load && !work->hub->failing.load;
}

static void await_idleness(struct lt_events *hub, int milliseconds)
{
    struct census_of_work work = {hub};
    for (int waited = 0; waited < milliseconds; waited++) {
        lt_loop_call(hub->client.loop, see_if_idle, &work);
        if (work.is_idle)
            return;
        usleep(1000);
    }
}

static void begin_stopping(void *argument)
{
    struct lt_events *hub = argument;
    hub->is_stopping = true;
    if (hub->company)
        lt_company_stop(hub);
    lt_errands_resume(hub);
}

static void cancel_deliveries(void *argument)
{
    struct lt_events *hub = argument;
    LT_EACH_LINK (link, &hub->all)
        lt_subscriber_cancel_delivery(LT_CONTAINER(link, struct lt_subscriber, link));
}

static void store_cursors(void *hub)
{
    lt_checkpoint_now(hub);
}

void lt_events_stop(struct lt_events *events)
{
    lt_loop_call(events->client.loop, begin_stopping, events);
    await_idleness(events, MILLISECONDS_FOR_DELIVERIES);
    lt_loop_call(events->client.loop, cancel_deliveries, events);
    await_idleness(events, INT32_MAX);
    lt_loop_call(events->client.loop, store_cursors, events);
    await_idleness(events, INT32_MAX);
}

static void take_apart(void *argument)
{
    struct lt_events *hub = argument;
    LT_EACH_LINK (link, &hub->all)
        lt_subscriber_remove(LT_CONTAINER(link, struct lt_subscriber, link));
    struct lt_timer *timers[] = {&hub->follow_timer, &hub->release_timer, &hub->checkpoint_timer, &hub->sweep_timer};
    for (size_t i = 0; i < LT_COUNT(timers); i++)
        lt_timer_stop(hub->client.loop, timers[i]);
    if (hub->company) {
        lt_timer_stop(hub->client.loop, &hub->company->look_timer);
        lt_timer_stop(hub->client.loop, &hub->company->report_timer);
    }
    lt_transfers_free(hub->client.transfers);
}

struct lt_sender *lt_events_sender(const struct lt_events *events)
{
    return events->sender;
}

void lt_events_free(struct lt_events *events)
{
    lt_events_stop(events);
    lt_sender_free(events->sender, LT_TIME_FOR_FAREWELLS);
    lt_loop_call(events->client.loop, take_apart, events);
    lt_loop_free(events->client.loop);
    if (events->company)
        lt_company_leave(events);
    lt_tree_free(events->tree);
    lt_table_free(&events->subscribers);
    lt_table_free(&events->callers);
    lt_arena_free(events->held_arena);
    lt_arena_free(events->key_arena);
    pthread_rwlock_destroy(&events->lock);
    free(events);
}

struct lt_event_figures lt_events_figures(const struct lt_events *events)
{
    return (struct lt_event_figures){
        .head = events->logged,
        .subscriptions = events->figures.subscriptions,
        .behind = events->figures.behind,
        .failing = events->figures.failing,
        .delivered = events->figures.delivered,
        .failures = events->figures.failures,
        .expired = events->figures.expired,
        .cut_off = events->figures.cut_off,
        .ended = events->figures.ended,
        .held = events->figures.held,
    };
}
