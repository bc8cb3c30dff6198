/* One attempt at a delivery, and what follows from its result. */
#include <stdlib.h>

#include "base/identity.h"
#include "base/log.h"
#include "eventing/hub/hub.h"
#include "eventing/means.h"

enum {
    FIRST_RETRY_DELAY = 100,
    LOAD_OF_A_CONNECTION = 64 * 1024,
    MOST_ANNOUNCEMENTS = 3000, /* a day of them, at the usual limits.retry_time */
};

struct attempt {
    struct lt_delivery delivery;
    struct lt_subscriber *subscriber;
    struct lt_traffic *traffic;
    int64_t load;
    bool is_cancelled;
};

void lt_subscriber_forget_failures(struct lt_subscriber *subscriber)
{
    if (subscriber->failures)
        subscriber->hub->figures.failing--;
    subscriber->failures = subscriber->retry_at = 0;
    free(subscriber->failure);
    subscriber->failure = NULL;
}

/* Half as long again each time, less up to an eighth, so that the subscribers of one sink drift apart. */
static int64_t back_off(const struct lt_subscriber *subscriber)
{
    int64_t longest = lt_hub_limits(subscriber->hub)->retry_time;
    int64_t delay = FIRST_RETRY_DELAY;
    for (int64_t failure = 1; failure < subscriber->failures && delay < longest; failure++)
        delay += delay / 2;
    delay = delay < longest ? delay : longest;
    return delay - lt_random() % (delay / 8 + 1);
}

static void note_failure(struct lt_subscriber *subscriber, const char *reason)
{
    struct lt_events *hub = subscriber->hub;
    int64_t asked = subscriber->terms.retry_delay;
    hub->figures.failures++;
    if (!subscriber->failures++) {
        hub->figures.failing++;
        lt_log(LT_WARNING, "a delivery to subscription %s failed, and is tried again: %s", subscriber->terms.id,
               reason);
    }
    free(subscriber->failure);
    subscriber->failure = lt_allocated(strdup(reason));
    subscriber->retry_at = lt_loop_now(hub->client.loop) + (!asked                      ? back_off(subscriber)
                                                            : asked > FIRST_RETRY_DELAY ? asked
                                                                                        : FIRST_RETRY_DELAY);
}

static void conclude_announcement(struct lt_subscriber *subscriber, const struct lt_delivery *delivery,
                                  const char *reason)
{
    if (delivery->result == LT_TRY_AGAIN && subscriber->failures < MOST_ANNOUNCEMENTS) {
        note_failure(subscriber, reason);
        lt_subscriber_wake(subscriber);
    } else {
        lt_subscriber_drop(subscriber);
    }
}

static void note_success(struct lt_subscriber *subscriber, const struct lt_delivery *delivery)
{
    if (subscriber->failures)
        lt_log(LT_INFO, "subscription %s takes deliveries again, after %ld that failed", subscriber->terms.id,
               subscriber->failures);
    lt_subscriber_forget_failures(subscriber);
    subscriber->hub->figures.delivered += (int64_t)delivery->count;
    subscriber->sent_at = lt_loop_now(subscriber->hub->client.loop);
    if (delivery->count && subscriber->handed_until)
        lt_queue_confirm(subscriber, delivery->events[delivery->count - 1]->offset);
}

static void conclude(struct lt_subscriber *subscriber, const struct attempt *attempt)
{
    const struct lt_delivery *delivery = &attempt->delivery;
    const struct lt_terms *terms = &subscriber->terms;
    const char *reason = delivery->error.reason ? delivery->error.reason : "its courier gave no reason";
    if (attempt->is_cancelled && (delivery->result != LT_DELIVERED || delivery->ending != subscriber->ending)) {
        lt_subscriber_wake(subscriber);
    } else if (delivery->ending) {
        conclude_announcement(subscriber, delivery, reason);
    } else if (delivery->result == LT_DELIVERED) {
        note_success(subscriber, delivery);
        lt_subscriber_wake(subscriber);
    } else if (delivery->result == LT_NOT_YET) {
        /* A reminder is only a hint. */
        subscriber->retry_at = lt_loop_now(subscriber->hub->client.loop) + lt_hub_limits(subscriber->hub)->retry_time;
        subscriber->handed_until = 0;
        lt_subscriber_wake(subscriber);
    } else if (delivery->result == LT_UNWANTED && !terms->caller) {
        lt_subscriber_drop(subscriber);
    } else if (delivery->result == LT_UNWANTED || subscriber->failures + 1 == terms->most_attempts) {
        lt_subscriber_end(subscriber, LT_DELIVERY_FAILED, reason);
    } else {
        note_failure(subscriber, reason);
        lt_queue_rewind(subscriber);
        lt_subscriber_wake(subscriber);
    }
}

static void finished(struct lt_letter *letter)
{
    struct attempt *attempt = LT_CONTAINER(letter, struct attempt, delivery.letter);
    struct lt_subscriber *subscriber = attempt->subscriber;
    struct lt_events *hub = subscriber->hub;
    attempt->traffic->load -= attempt->load;
    subscriber->delivery = NULL;
    if (lt_subscriber_end_chore(subscriber))
        conclude(subscriber, attempt);
    lt_arena_free(attempt->delivery.arena);
    lt_hub_pump(hub);
}

void lt_delivery_finish(struct lt_delivery *delivery, enum lt_delivery_result result)
{
    delivery->result = result;
    lt_loop_post(delivery->hub->client.loop, &delivery->letter, finished);
}

void lt_subscriber_deliver(struct lt_subscriber *subscriber, size_t count)
{
    struct lt_events *hub = subscriber->hub;
    struct lt_arena *arena = lt_arena_new();
    struct attempt *attempt = LT_NEW(arena, struct attempt);
    *attempt = (struct attempt){
        .delivery = {arena, hub, &subscriber->terms, lt_held_lend(arena, subscriber->queue, count), count,
                     subscriber->ending, subscriber->reason, .error.arena = arena, .loop = hub->client.loop},
        .subscriber = subscriber,
        .traffic = subscriber->failures ? &hub->failing : &hub->healthy,
        .load = LOAD_OF_A_CONNECTION,
    };
    /* Beside the events, a message is there twice: as its body, and in its envelope. */
    for (size_t i = 0; i < count; i++)
        attempt->load += (int64_t)(subscriber->queue[i]->memory + 2 * subscriber->queue[i]->size);
    attempt->traffic->load += attempt->load;
    subscriber->handed_until = count ? subscriber->queue[count - 1]->event.offset : 0;
    subscriber->delivery = &attempt->delivery;
    subscriber->chores++;
    const struct lt_courier *courier = subscriber->courier;
    (subscriber->ending ? courier->announce_end : courier->deliver)(courier->self, &attempt->delivery);
}

void lt_subscriber_cancel_delivery(struct lt_subscriber *subscriber)
{
    if (!subscriber->delivery)
        return;
    struct attempt *attempt = LT_CONTAINER(subscriber->delivery, struct attempt, delivery);
    if (!attempt->is_cancelled && attempt->delivery.cancel)
        attempt->delivery.cancel(&attempt->delivery);
    attempt->is_cancelled = true;
}

struct reminder {
    struct lt_letter letter;
    struct lt_events *hub;
    char id[];
};

static void reminder_arrives(struct lt_letter *letter)
{
    struct reminder *reminder = LT_CONTAINER(letter, struct reminder, letter);
    struct lt_subscriber *subscriber = lt_subscriber_find(reminder->hub, reminder->id);
    if (subscriber) {
        subscriber->retry_at = 0;
        lt_subscriber_wake(subscriber);
        lt_hub_pump(reminder->hub);
    }
    free(reminder);
}

void lt_events_remind(struct lt_events *events, const char *id)
{
    size_t size = strlen(id) + 1;
    struct reminder *reminder = lt_allocate(sizeof *reminder + size);
    reminder->hub = events;
    memcpy(reminder->id, id, size);
    lt_loop_post(events->client.loop, &reminder->letter, reminder_arrives);
}

struct lt_delivery_means lt_delivery_means(const struct lt_delivery *delivery)
{
    const struct lt_events *hub = delivery->hub;
    return (struct lt_delivery_means){
        .client = &hub->client,
        .sender = hub->sender,
        .tls = &hub->tls,
        .policy = hub->policy,
        .callbacks = hub->setup.callbacks,
        .limits = lt_hub_limits(hub),
    };
}
