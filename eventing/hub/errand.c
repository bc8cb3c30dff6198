/* Requests to the hub, there and back. */
#include "eventing/hub/company.h"

void lt_errand_come_back(struct lt_errand *errand)
{
    if (--errand->letters_out)
        return;
    if (errand->is_abandoned)
        errand->count = 0;
    errand->done(errand);
}

static void answer_arrives(struct lt_letter *letter)
{
    lt_errand_come_back(LT_CONTAINER(letter, struct lt_errand, letter));
}

struct lt_standing lt_subscriber_standing(const struct lt_subscriber *subscriber)
{
    return (struct lt_standing){
        .terms = subscriber->terms,
        .cursor = lt_queue_cursor(subscriber, LT_ANY_PRIORITY),
        .head = subscriber->hub->logged,
        .is_behind = lt_subscriber_is_behind(subscriber),
        .is_paused = subscriber->is_paused,
        .failures = subscriber->failures,
        .failure = subscriber->failure,
    };
}

static struct lt_standing standing_of(struct lt_arena *arena, const struct lt_subscriber *subscriber)
{
    struct lt_standing standing = lt_subscriber_standing(subscriber);
    standing.failure = lt_arena_string(arena, standing.failure);
    struct lt_terms *terms = &standing.terms;
    terms->id = lt_arena_string(arena, terms->id);
    terms->courier = lt_arena_string(arena, terms->courier);
    terms->caller = lt_arena_string(arena, terms->caller);
    terms->owner = lt_arena_string(arena, terms->owner);
    terms->filters = lt_value_copy(arena, terms->filters);
    terms->details = terms->details ? lt_value_copy(arena, terms->details) : NULL;
    return standing;
}

void lt_errand_answer(struct lt_errand *errand, const struct lt_subscriber *subscriber)
{
    if (subscriber)
        errand->standing = standing_of(errand->arena, subscriber);
    lt_loop_post(errand->loop, &errand->letter, answer_arrives);
}

void lt_errand_answer_gone(struct lt_errand *errand, const struct lt_subscriber *subscriber)
{
    const char *id = lt_quote(errand->arena, lt_text_of(errand->id));
    if (subscriber && subscriber->ending)
        lt_error_set(&errand->error, LT_NOT_FOUND, "the subscription %s was ended: %s", id, subscriber->reason);
    else if (errand->hub->company && errand->hub->is_stopping) /* it takes no more memos */
        lt_error_set(&errand->error, LT_UNAVAILABLE, "this node is stopping; ask another");
    else
        lt_error_set(&errand->error, LT_NOT_FOUND, "there is no subscription %s: it expired, was ended, or never was",
                     id);
    lt_errand_answer(errand, NULL);
}

static bool is_for_asker(const struct lt_errand *errand, const struct lt_terms *terms)
{
    return (!errand->is_of_caller || terms->caller) && (!errand->asker || lt_same(errand->asker, terms->owner));
}

/* Otherwise it answers the errand. */
static struct lt_subscriber *find(struct lt_errand *errand)
{
    struct lt_subscriber *subscriber = lt_subscriber_find(errand->hub, errand->id);
    if (subscriber && !is_for_asker(errand, &subscriber->terms))
        subscriber = NULL;
    if (subscriber && !subscriber->ending && !lt_subscriber_has_expired(subscriber))
        return subscriber;
    bool is_forgotten = subscriber && !lt_subscriber_is_told_of_end(subscriber) && errand->kind == LT_UNSUBSCRIBE;
    lt_errand_answer_gone(errand, subscriber);
    if (is_forgotten)
        lt_subscriber_drop(subscriber);
    return NULL;
}

static bool has_failed(struct lt_errand *errand, const struct lt_unit *unit)
{
    if (unit->outcome == LT_COMMITTED)
        return false;
    lt_unit_error(unit, &errand->error);
    lt_errand_answer(errand, NULL);
    return true;
}

static void apply(struct lt_errand *errand, struct lt_subscriber *subscriber)
{
    if (errand->kind == LT_PAUSE || errand->kind == LT_RESUME)
        subscriber->is_paused = errand->kind == LT_PAUSE;
    /* A subscriber who calls is likely to be up again. */
    subscriber->retry_at = 0;
    lt_subscriber_wake(subscriber);
    bool is_unsubscribed = errand->kind == LT_UNSUBSCRIBE;
    lt_errand_answer(errand, subscriber);
    if (is_unsubscribed)
        lt_subscriber_remove(subscriber);
}

static void changed(struct lt_unit *unit)
{
    struct lt_errand *errand = unit->owner;
    struct lt_events *hub = errand->hub;
    struct lt_subscriber *subscriber = has_failed(errand, unit) ? NULL : find(errand);
    if (subscriber)
        apply(errand, subscriber);
    lt_hub_settle(hub, unit);
}

/* A renewal and a seek hold at once, or expiry and checkpoints could undo them while they commit. */
static void change(struct lt_errand *errand, struct lt_subscriber *subscriber)
{
    if (errand->kind == LT_RENEW)
        lt_subscriber_set_expiry(subscriber, errand->terms.expires_at);
    if (!subscriber->is_stored) {
        apply(errand, subscriber);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    if (errand->kind == LT_SEEK) {
        lt_checkpoint_add(unit, subscriber)->subscription.is_behind = subscriber->is_stored_behind = true;
    } else if (errand->kind == LT_RENEW) {
        lt_subscription_act(unit, LT_SUBSCRIPTION_RENEW, errand->id)->subscription.expires_at =
            errand->terms.expires_at;
    } else if (errand->kind == LT_UNSUBSCRIBE) {
        lt_subscription_act(unit, LT_SUBSCRIPTION_DROP, errand->id);
    } else {
        lt_subscription_act(unit, LT_SUBSCRIPTION_PAUSE, errand->id)->subscription.is_paused = errand->kind == LT_PAUSE;
    }
    lt_hub_submit(errand->hub, unit, changed, errand);
}

static void open_at(struct lt_errand *errand, int64_t cursor)
{
    struct lt_stored_subscription stored;
    struct lt_subscriber *subscriber =
        lt_subscriber_of_terms(errand->hub, &errand->terms, errand->arena, &stored, &errand->error);
    if (subscriber) {
        lt_queue_set_lanes(subscriber, cursor);
        subscriber->gone_before = cursor < errand->hub->head ? -1 : 0;
        errand->id = stored.id;
        lt_census_count(subscriber, 1);
        lt_subscriber_adopt(subscriber);
    }
    lt_errand_answer(errand, subscriber);
}

static void answer_with_latest(struct lt_errand *errand, const struct lt_stored_event *stored)
{
    struct lt_unfolding last =
        stored->offset ? lt_unfolding_begin(stored, stored->offset - 1) : (struct lt_unfolding){0};
    struct lt_held *held = lt_unfolding_next(&last);
    lt_unfolding_end(&last);
    if (held && (!held->event.expires_at || held->event.expires_at > lt_hub_now(errand->hub))) {
        errand->events = lt_held_lend(errand->arena, &held, 1);
        errand->count = 1;
    }
    if (held)
        lt_held_let_go(held);
    lt_errand_answer(errand, NULL);
}

static void act_on_reading(struct lt_errand *errand, const struct lt_operation *operation)
{
    if (errand->kind == LT_LATEST) {
        answer_with_latest(errand, &((const struct lt_event_latest *)operation)->event);
        return;
    }
    int64_t cursor = ((const struct lt_event_locate *)operation)->cursor;
    if (errand->kind == LT_OPEN) {
        open_at(errand, cursor);
        return;
    }
    struct lt_subscriber *subscriber = find(errand);
    if (subscriber) {
        lt_queue_seek(subscriber, cursor);
        change(errand, subscriber);
    }
}

static void have_read(struct lt_unit *unit)
{
    struct lt_errand *errand = unit->owner;
    struct lt_events *hub = errand->hub;
    if (!has_failed(errand, unit))
        act_on_reading(errand, unit->first);
    lt_hub_settle(hub, unit);
}

static void read_log(struct lt_errand *errand)
{
    struct lt_unit *unit = lt_unit_new();
    if (errand->kind == LT_LATEST)
        LT_ADD(unit, LT_EVENT_LATEST, struct lt_event_latest)->topic = errand->topic;
    else
        LT_ADD(unit, LT_EVENT_LOCATE, struct lt_event_locate)->start = errand->terms.start;
    lt_hub_submit(errand->hub, unit, have_read, errand);
}

static void petition_returns(struct lt_letter *letter)
{
    struct lt_errand *errand = LT_CONTAINER(letter, struct lt_errand, letter);
    errand->hub->petitions--;
    if (errand->is_visitor)
        lt_errand_come_back(errand);
    else
        lt_errand_answer(errand, NULL);
}

void lt_petition_finish(struct lt_errand *errand)
{
    lt_loop_post(errand->hub->client.loop, &errand->letter, petition_returns);
}

static void bring_petition(struct lt_errand *errand)
{
    const struct lt_courier *courier = lt_hub_courier(errand->hub, errand->id);
    if (courier && courier->consider && !errand->hub->is_stopping) {
        errand->hub->petitions++;
        courier->consider(courier->self, errand);
        return;
    }
    lt_error_set(&errand->error, LT_UNAVAILABLE, "the steward cannot take this now; try again later");
    lt_errand_answer(errand, NULL);
}

static bool is_stewards(const struct lt_errand *errand)
{
    if (errand->kind == LT_OPEN || errand->kind == LT_LATEST || errand->kind == LT_PACE)
        return false;
    const struct lt_subscriber *subscriber = lt_subscriber_find(errand->hub, errand->id);
    return !subscriber || subscriber->is_stored;
}

/* What is answered at once must know of each event whose publisher has had an answer. */
static bool is_prompt(const struct lt_errand *errand)
{
    return errand->kind == LT_INSPECT || errand->kind == LT_PACE || (errand->kind == LT_PULL && !errand->timeout);
}

void lt_errand_perform(struct lt_errand *errand)
{
    struct lt_events *hub = errand->hub;
    if (!hub->is_steward && is_stewards(errand)) {
        lt_trip_begin(errand);
        return;
    }
    if (errand->kind == LT_PETITION) {
        bring_petition(errand);
        return;
    }
    if (is_prompt(errand) && hub->head < errand->awaited && !hub->is_stopping &&
        !lt_timer_is_running(&hub->follow_timer)) {
        errand->letter.next = hub->deferred;
        hub->deferred = &errand->letter;
        return;
    }
    if (errand->kind == LT_PACE) {
        lt_errand_answer(errand, NULL);
        return;
    }
    if (errand->kind == LT_SEEK || errand->kind == LT_OPEN || errand->kind == LT_LATEST) {
        read_log(errand);
        return;
    }
    struct lt_subscriber *subscriber = find(errand);
    if (subscriber && errand->kind == LT_PULL)
        lt_pull_begin(errand, subscriber);
    else if (subscriber && errand->kind == LT_INSPECT)
        lt_errand_answer(errand, subscriber);
    else if (subscriber)
        change(errand, subscriber);
}

void lt_errands_resume(struct lt_events *hub)
{
    struct lt_letter *letter = hub->deferred;
    hub->deferred = NULL;
    while (letter) {
        struct lt_errand *errand = LT_CONTAINER(letter, struct lt_errand, letter);
        letter = letter->next;
        lt_errand_perform(errand);
    }
    lt_hub_pump(hub);
}

static void errand_arrives(struct lt_letter *letter)
{
    struct lt_errand *errand = LT_CONTAINER(letter, struct lt_errand, letter);
    struct lt_events *hub = errand->hub;
    if (hub->company && !hub->is_stopping && (is_stewards(errand) ? hub->is_steward : is_prompt(errand)))
        lt_company_await_look(errand);
    else
        lt_errand_perform(errand);
    lt_hub_pump(hub);
}

void lt_errand_ready(struct lt_events *events, struct lt_errand *errand)
{
    errand->hub = events;
    errand->error = (struct lt_error){.arena = errand->arena};
    errand->awaited = events->logged;
    errand->letters_out = 1;
    errand->count = 0;
    errand->serial = errand->ticket = errand->answered_by = 0;
    errand->is_abandoned = errand->is_withdrawn = false;
}

void lt_events_ask(struct lt_events *events, struct lt_errand *errand)
{
    lt_errand_ready(events, errand);
    lt_loop_post(events->client.loop, &errand->letter, errand_arrives);
}
