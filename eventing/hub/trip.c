/* An errand on its way to the steward and back. If another node becomes steward meanwhile, it is sent again.
 *
 * The events of a pull count as handed on only by a receipt, which commits before the caller gets them. So if this
 * node dies with them, the next pull does not confirm them. */
#include <stdlib.h>

#include "base/sparse.h"
#include "eventing/hub/company.h"

struct trip {
    struct lt_entry entry;
    struct lt_link link;
    struct lt_errand *errand;
};

struct departure {
    struct lt_events *hub;
    int64_t ticket;
};

/* NULL where that trip is over. */
static struct lt_errand *end_trip(struct lt_company *company, int64_t ticket)
{
    struct lt_entry *entry = lt_table_find(&company->trips, (uint64_t)ticket);
    if (!entry)
        return NULL;
    struct trip *trip = LT_CONTAINER(entry, struct trip, entry);
    struct lt_errand *errand = trip->errand;
    lt_table_remove(&company->trips, entry);
    lt_link_remove(&trip->link);
    free(trip);
    return errand;
}

static void departed(struct lt_unit *unit)
{
    const struct departure *departure = unit->owner;
    struct lt_events *hub = departure->hub;
    struct lt_errand *errand = unit->outcome == LT_COMMITTED ? NULL : end_trip(hub->company, departure->ticket);
    if (errand) {
        lt_unit_error(unit, &errand->error);
        lt_errand_answer(errand, NULL);
    }
    lt_hub_settle(hub, unit);
}

void lt_trip_begin(struct lt_errand *errand)
{
    struct lt_events *hub = errand->hub;
    struct lt_company *company = hub->company;
    if (hub->is_stopping || errand->is_withdrawn) {
        if (!errand->is_withdrawn)
            lt_error_set(&errand->error, LT_UNAVAILABLE, "this node is stopping; ask another");
        lt_errand_answer(errand, NULL);
        return;
    }
    struct trip *trip = lt_allocate(sizeof *trip);
    trip->errand = errand;
    errand->ticket = ++company->tickets;
    lt_table_add(&company->trips, &trip->entry, (uint64_t)errand->ticket);
    lt_link_add(&company->away, &trip->link);
    if (!company->steward) {
        lt_company_look_soon(hub);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    struct lt_value *memo = lt_memo_of_errand(unit->arena, errand);
    lt_sparse_add_long(unit->arena, memo, "node", company->node);
    lt_sparse_add_long(unit->arena, memo, "ticket", errand->ticket);
    lt_memo_add(unit, company->steward, memo);
    struct departure *departure = LT_NEW(unit->arena, struct departure);
    *departure = (struct departure){hub, errand->ticket};
    lt_hub_submit(hub, unit, departed, departure);
}

void lt_trips_begin_again(struct lt_events *hub)
{
    struct lt_company *company = hub->company;
    for (size_t left = company->trips.count; left; left--) {
        struct lt_errand *errand =
            end_trip(company, LT_CONTAINER(company->away.next, struct trip, link)->errand->ticket);
        /* Its subscription may be newer than the list that a new steward has read. */
        if (hub->is_steward && !hub->is_stopping)
            lt_company_await_look(errand);
        else
            lt_errand_perform(errand);
    }
}

void lt_trip_add_receipt(const struct lt_errand *pull, struct lt_unit *unit, int64_t offset)
{
    struct lt_value *memo = lt_memo_new(unit->arena, LT_MEMO_OF_RECEIPT);
    lt_record_add_string(unit->arena, memo, "id", pull->id);
    lt_sparse_add_long(unit->arena, memo, "serial", pull->serial);
    lt_sparse_add_long(unit->arena, memo, "offset", offset);
    lt_memo_add(unit, pull->answered_by, memo);
}

static void receipted(struct lt_unit *unit)
{
    struct lt_errand *pull = unit->owner;
    struct lt_events *hub = pull->hub;
    if (unit->outcome != LT_COMMITTED) {
        pull->count = 0;
        lt_unit_error(unit, &pull->error);
    }
    lt_errand_answer(pull, NULL);
    lt_hub_settle(hub, unit);
}

void lt_trip_hear_answer(struct lt_events *hub, const struct lt_value *memo)
{
    struct lt_errand *errand = end_trip(hub->company, lt_record_long(memo, "ticket"));
    if (!errand)
        return;
    lt_memo_read_answer(memo, errand);
    errand->answered_by = lt_record_long(memo, "node");
    if (!errand->count || errand->is_exact) {
        lt_errand_answer(errand, NULL);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    lt_trip_add_receipt(errand, unit, errand->events[errand->count - 1]->offset);
    lt_hub_submit(hub, unit, receipted, errand);
}

bool lt_trip_abandon(struct lt_errand *pull)
{
    if (pull->ticket && end_trip(pull->hub->company, pull->ticket)) {
        lt_errand_answer(pull, NULL);
        return true;
    }
    if (pull->answered_by && pull->serial && !pull->is_exact) {
        struct lt_unit *unit = lt_unit_new();
        lt_trip_add_receipt(pull, unit, 0);
        lt_hub_send(pull->hub, unit);
    }
    return pull->answered_by;
}
