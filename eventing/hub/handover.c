/* Events that a pull was given, and that did not all reach its caller. */
#include <stdlib.h>

#include "eventing/hub/company.h"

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
