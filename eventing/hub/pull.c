/* A pull: its wait, its answer, and the events that it was given and that did not all reach its caller. */
#include <stdlib.h>

#include "eventing/hub/company.h"

void lt_subscriber_answer_pull(struct lt_subscriber *subscriber, size_t count)
{
    struct lt_events *hub = subscriber->hub;
    struct lt_errand *pull = subscriber->pull;
    subscriber->pull = NULL;
    lt_timer_stop(hub->client.loop, &pull->timer);
    if (subscriber->is_gone || subscriber->ending) {
        lt_errand_answer_gone(pull, subscriber);
        return;
    }
    pull->events = lt_held_lend(pull->arena, subscriber->queue, count);
    pull->count = count;
    if (count) {
        subscriber->handed_until = pull->is_visitor ? 0 : pull->events[count - 1]->offset; /* until its receipt */
        subscriber->handed_to = pull->serial = ++hub->serial;
        hub->figures.delivered += (int64_t)count;
    }
    lt_errand_answer(pull, subscriber);
}

static void stop_waiting(struct lt_timer *timer)
{
    struct lt_errand *pull = LT_CONTAINER(timer, struct lt_errand, timer);
    pull->timeout = 0;
    lt_subscriber_wake(lt_subscriber_find(pull->hub, pull->id));
    lt_hub_pump(pull->hub);
}

void lt_pull_begin(struct lt_errand *pull, struct lt_subscriber *subscriber)
{
    struct lt_events *hub = pull->hub;
    if (subscriber->courier && subscriber->courier->deliver)
        lt_error_set(&pull->error, LT_CONFLICT, "this subscription's events are pushed, so there is nothing to pull");
    else if (pull->is_exact && pull->received < subscriber->confirmed)
        lt_error_set(&pull->error, LT_CONFLICT, "all up to the offset %ld has been confirmed", subscriber->confirmed);
    if (pull->error.kind || pull->is_withdrawn) {
        lt_errand_answer(pull, subscriber);
        return;
    }
    if (pull->is_exact)
        subscriber->confirmed = pull->received;
    if (subscriber->pull)
        lt_subscriber_answer_pull(subscriber, 0);
    /* In the order of priority, an offset says nothing of the events before it. */
    bool is_plausible =
        subscriber->terms.by_priority ? pull->received == subscriber->handed_until : pull->received <= hub->logged;
    lt_queue_confirm(subscriber, pull->received == LT_ALL_RECEIVED ? subscriber->handed_until
                                 : is_plausible                    ? pull->received
                                                                   : 0);
    subscriber->rewinds += subscriber->terms.by_priority;
    subscriber->pull = pull;
    int64_t longest = lt_hub_limits(hub)->wait_time;
    if (pull->timeout)
        lt_timer_start(hub->client.loop, &pull->timer, pull->timeout < longest ? pull->timeout : longest, stop_waiting);
    lt_subscriber_wake(subscriber);
}

static void abandonment_returns(struct lt_letter *letter)
{
    lt_errand_come_back(LT_CONTAINER(letter, struct lt_errand, abandonment));
}

static void abandonment_arrives(struct lt_letter *letter)
{
    struct lt_errand *pull = LT_CONTAINER(letter, struct lt_errand, abandonment);
    pull->is_withdrawn = true;
    struct lt_subscriber *subscriber = lt_trip_abandon(pull) ? NULL : lt_subscriber_find(pull->hub, pull->id);
    if (subscriber && subscriber->pull == pull)
        lt_subscriber_answer_pull(subscriber, 0);
    else if (subscriber && pull->serial && subscriber->handed_to == pull->serial)
        subscriber->handed_until = 0;
    lt_loop_post(pull->loop, letter, abandonment_returns);
}

void lt_events_abandon(struct lt_errand *errand)
{
    if (errand->kind != LT_PULL || errand->is_abandoned || !errand->letters_out)
        return;
    errand->is_abandoned = true;
    errand->letters_out++;
    lt_loop_post(errand->hub->client.loop, &errand->abandonment, abandonment_arrives);
}

struct correction {
    struct lt_letter letter;
    struct lt_events *hub;
    int64_t serial;
    int64_t offset;
    struct lt_unit *receipt; /* for another node, or NULL */
    char id[];
};

void lt_hub_note_handed(struct lt_events *hub, const char *id, int64_t serial, int64_t offset)
{
    struct lt_subscriber *subscriber = lt_subscriber_find(hub, id);
    if (subscriber && subscriber->handed_to == serial)
        subscriber->handed_until = offset;
}

static void correction_arrives(struct lt_letter *letter)
{
    struct correction *correction = LT_CONTAINER(letter, struct correction, letter);
    if (correction->receipt)
        lt_hub_send(correction->hub, correction->receipt);
    else
        lt_hub_note_handed(correction->hub, correction->id, correction->serial, correction->offset);
    free(correction);
}

void lt_events_take_only(struct lt_errand *pull, size_t count, struct lt_unit **unit)
{
    if (count >= pull->count)
        return;
    int64_t offset = count ? pull->events[count - 1]->offset : 0;
    pull->count = count;
    if (pull->answered_by && unit) {
        lt_trip_add_receipt(pull, lt_unit_in(unit), offset);
        return;
    }
    size_t size = strlen(pull->id) + 1;
    struct correction *correction = lt_allocate(sizeof *correction + size);
    correction->hub = pull->hub;
    correction->serial = pull->serial;
    correction->offset = offset;
    memcpy(correction->id, pull->id, size);
    if (pull->answered_by)
        lt_trip_add_receipt(pull, lt_unit_in(&correction->receipt), offset);
    lt_loop_post(pull->hub->client.loop, &correction->letter, correction_arrives);
}
