/* Another node's errand, which the steward performs and answers. */
#include "base/sparse.h"
#include "eventing/hub/company.h"

/* It lives in its errand's arena. */
struct visit {
    struct lt_errand errand;
    int64_t node;
    int64_t ticket;
    struct lt_unit *unit;
    struct lt_timer timer;
};

static void answered(struct lt_unit *unit);

static void answer_again(struct lt_timer *timer)
{
    struct visit *visit = LT_CONTAINER(timer, struct visit, timer);
    lt_store_submit(visit->errand.hub->setup.store, visit->unit, visit->errand.loop, answered, visit);
}

/* Its node waits for as long as this one is steward. */
static void answered(struct lt_unit *unit)
{
    struct visit *visit = unit->owner;
    struct lt_events *hub = visit->errand.hub;
    if (unit->outcome != LT_COMMITTED && !hub->is_stopping) {
        lt_timer_start(hub->client.loop, &visit->timer, LT_STORE_RETRY_DELAY, answer_again);
        return;
    }
    lt_arena_free(visit->errand.arena);
    lt_hub_settle(hub, unit);
}

static void answer(struct lt_errand *errand)
{
    struct visit *visit = LT_CONTAINER(errand, struct visit, errand);
    /* Its node asks the next steward. */
    if (errand->hub->is_stopping && errand->kind == LT_PULL) {
        lt_arena_free(errand->arena);
        return;
    }
    struct lt_unit *unit = visit->unit = lt_unit_new();
    struct lt_value *memo = lt_memo_of_answer(unit->arena, errand);
    lt_sparse_add_long(unit->arena, memo, "node", errand->hub->company->node);
    lt_sparse_add_long(unit->arena, memo, "ticket", visit->ticket);
    lt_memo_add(unit, visit->node, memo);
    lt_hub_submit(errand->hub, unit, answered, visit);
}

void lt_visit_begin(struct lt_events *hub, const struct lt_value *memo)
{
    struct lt_arena *arena = lt_arena_new();
    struct visit *visit = LT_NEW(arena, struct visit);
    *visit = (struct visit){
        .errand = {.arena = arena, .loop = hub->client.loop, .done = answer},
        .node = lt_record_long(memo, "node"),
        .ticket = lt_record_long(memo, "ticket"),
    };
    lt_memo_read_errand(memo, &visit->errand);
    lt_errand_ready(hub, &visit->errand);
    visit->errand.is_visitor = true;
    if (visit->errand.kind < LT_ERRAND_KINDS) {
        lt_errand_perform(&visit->errand);
        return;
    }
    lt_error_set(&visit->errand.error, LT_UNAVAILABLE,
                 "the steward runs an older version of lather, which cannot do this; upgrade every node");
    lt_errand_answer(&visit->errand, NULL);
}
