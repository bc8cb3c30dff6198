/* Subscriptions come and go by operations of their callers' units. The hub hears of each after its commit. */
#include <stdlib.h>

#include "base/identity.h"
#include "base/quantity.h"
#include "eventing/hub/company.h"

struct news {
    struct lt_letter letter;
    struct lt_events *hub;
    struct lt_subscriber *subscriber; /* that has come */
    char id[];                        /* of one that has gone */
};

struct lt_subscription_action *lt_subscription_act(struct lt_unit *unit, enum lt_operation_kind kind, const char *id)
{
    struct lt_subscription_action *action = LT_ADD(unit, kind, struct lt_subscription_action);
    action->subscription.id = lt_arena_string(unit->arena, id);
    return action;
}

struct lt_subscriber *lt_subscriber_of_terms(struct lt_events *hub, const struct lt_terms *terms,
                                             struct lt_arena *arena, struct lt_stored_subscription *stored,
                                             struct lt_error *error)
{
    *stored = (struct lt_stored_subscription){
        .id = terms->id ? lt_arena_string(arena, terms->id) : lt_uuid(arena, lt_hub_now(hub)),
        .courier = lt_arena_string(arena, terms->courier),
        .expires_at = terms->expires_at,
        .terms = lt_terms_pack(arena, terms),
    };
    if (terms->caller && stored->terms.size > LT_LARGEST_TERMS) {
        lt_error_set(error, LT_LIMIT_EXCEEDED, "the subscription's filters and addresses are over the limit of %s",
                     lt_size_text(error->arena, LT_LARGEST_TERMS));
        return NULL;
    }
    return !terms->caller || lt_census_has_room(hub, terms->caller, error) ? lt_subscriber_new(hub, stored, error)
                                                                           : NULL;
}

static void hear(struct lt_letter *letter)
{
    struct news *news = LT_CONTAINER(letter, struct news, letter);
    struct lt_subscriber *gone = news->subscriber ? NULL : lt_subscriber_find(news->hub, news->id);
    if (news->subscriber)
        lt_subscriber_adopt(news->subscriber);
    if (gone)
        lt_subscriber_remove(gone);
    lt_hub_pump(news->hub);
    free(news);
}

static void tell_hub(struct lt_events *hub, struct lt_subscriber *subscriber, const char *id)
{
    size_t size = strlen(id) + 1;
    struct news *news = lt_allocate(sizeof *news + size);
    news->hub = hub;
    news->subscriber = subscriber;
    memcpy(news->id, id, size);
    lt_loop_post(hub->client.loop, &news->letter, hear);
}

static void subscribed(struct lt_operation *operation)
{
    const struct lt_subscription_action *put = (struct lt_subscription_action *)operation;
    struct lt_subscriber *subscriber = operation->context;
    if (put->is_passed_on) {
        lt_hub_learn_head(subscriber->hub, put->subscription.cursor);
        lt_audience_presume(subscriber->hub, put->audience);
        return;
    }
    operation->context = NULL;
    lt_queue_set_lanes(subscriber, put->subscription.cursor);
    subscriber->is_stored = subscriber->is_stored_behind = true;
    subscriber->takes_over = !put->is_new;
    lt_hub_learn_head(subscriber->hub, put->subscription.cursor);
    lt_census_count(subscriber, 1);
    tell_hub(subscriber->hub, subscriber, "");
}

static void free_unless_committed(void *operation)
{
    struct lt_subscriber *subscriber = ((struct lt_operation *)operation)->context;
    if (subscriber)
        lt_subscriber_free(subscriber);
}

const char *lt_events_subscribe(struct lt_events *events, struct lt_unit *unit, const struct lt_terms *terms,
                                struct lt_error *error)
{
    struct lt_stored_subscription stored;
    struct lt_subscriber *subscriber = lt_subscriber_of_terms(events, terms, unit->arena, &stored, error);
    if (!subscriber)
        return NULL;
    struct lt_subscription_action *put = LT_ADD(unit, LT_SUBSCRIPTION_PUT, struct lt_subscription_action);
    put->subscription = stored;
    put->start = terms->start;
    put->audience = lt_census_audience(subscriber);
    /* A job's wait starts in the past, where mostly there is nothing for it. This spares it a read of its own. */
    put->topic = terms->caller ? NULL : lt_selector_sole_topic(subscriber->selector);
    put->operation.committed = subscribed;
    put->operation.context = subscriber;
    lt_arena_on_free(unit->arena, free_unless_committed, put);
    return stored.id;
}

static void unsubscribed(struct lt_operation *operation)
{
    const struct lt_subscription_action *drop = (struct lt_subscription_action *)operation;
    if (!drop->is_passed_on)
        tell_hub(operation->context, NULL, drop->subscription.id);
}

void lt_events_unsubscribe(struct lt_events *events, struct lt_unit *unit, const char *id, bool must_exist)
{
    struct lt_subscription_action *drop = lt_subscription_act(unit, LT_SUBSCRIPTION_DROP, id);
    drop->must_exist = must_exist;
    drop->operation.committed = unsubscribed;
    drop->operation.context = events;
}
