/* The operations on flows, as the steward carries them out. A flow has one order at a time, and others wait. */
#include "base/identity.h"
#include "flows/parts.h"

/* It lives in its errand's arena. */
struct lt_flow_order {
    struct lt_flows *flows;
    struct lt_errand *errand;
    const struct lt_value *request;
    struct lt_letter letter;
    struct lt_link link;

    struct lt_dataflow *flow;
    struct lt_flow_edition *edition; /* that the flow is to have, or NULL */
    enum lt_flow_state state;        /* likewise */
    void (*after_commit)(struct lt_flow_order *order);
    void (*when_settled)(struct lt_flow_order *order);
};

static void conclude(struct lt_flow_order *order)
{
    struct lt_flows *flows = order->flows;
    struct lt_dataflow *flow = order->flow;
    if (flow) {
        flow->order = NULL;
        lt_flow_stir(flow);
    }
    if (flow && flow->is_stored && !order->errand->error.kind)
        lt_flow_report(flow, order->errand);
    else
        lt_petition_finish(order->errand);
    if (flow)
        lt_orders_resume(flows);
}

void lt_order_go_on(struct lt_flow_order *order)
{
    void (*next)(struct lt_flow_order *) = order->when_settled;
    order->when_settled = NULL;
    if (next)
        next(order);
}

static void committed(struct lt_unit *unit)
{
    struct lt_flow_order *order = unit->owner;
    struct lt_flows *flows = order->flows;
    struct lt_dataflow *flow = order->flow;
    if (unit->outcome == LT_COMMITTED) {
        if (order->edition)
            lt_flow_set_edition(flow, order->edition);
        flow->is_stored = ((const struct lt_flow_put *)unit->first)->row.content.size;
        flow->state = order->state;
        order->when_settled = order->after_commit;
        lt_flow_stir(flow);
    } else {
        lt_unit_error(unit, &order->errand->error);
        if (order->edition)
            lt_edition_discard(order->edition);
        conclude(order);
    }
    lt_flows_settle(flows, unit);
}

/* The unit begins with the flow's own row. `then` follows once the stages have settled. */
static void commit(struct lt_flow_order *order, struct lt_unit *unit, void (*then)(struct lt_flow_order *order))
{
    order->after_commit = then;
    lt_flows_submit(order->flows, unit, committed, order);
}

static void take_flow(struct lt_flow_order *order, struct lt_dataflow *flow)
{
    order->flow = flow;
    order->state = flow->state;
    flow->order = order;
}

static void create(struct lt_flow_order *order)
{
    struct lt_error *error = &order->errand->error;
    struct lt_flow_edition *edition = NULL;
    if (order->flow)
        lt_error_set(error, LT_CONFLICT, "there is a flow named %s already", lt_flow_name(order->flow));
    else if (order->flows->count >= LT_MOST_FLOWS)
        lt_error_set(error, LT_LIMIT_EXCEEDED, "a server has %d flows at most", LT_MOST_FLOWS);
    else
        edition = lt_edition_new(order->request, 1, error);
    if (!edition) {
        conclude(order);
        return;
    }
    struct lt_dataflow *flow = lt_flow_new(order->flows, edition->plan.name);
    lt_flow_set_edition(flow, edition);
    flow->id = lt_random();
    flow->secret = lt_random();
    take_flow(order, flow);
    struct lt_unit *unit = lt_unit_new();
    lt_flow_add_row(flow, unit, edition, LT_FLOW_STOPPED);
    lt_edition_add_stages(edition, unit);
    commit(order, unit, conclude);
}

/* `next` is the flow's next edition, or NULL. */
static void drop_stages(const struct lt_dataflow *flow, const struct lt_flow_edition *next, struct lt_unit *unit)
{
    LT_EACH_STAGE (stage, flow->edition) {
        const struct lt_flow_stage *heir = next ? lt_edition_stage(next, stage->plan->name) : NULL;
        if (!heir)
            lt_flow_drop_row(flow, unit, stage->plan->name);
        if (!heir || !heir->plan->is_here || lt_stage_is_source(heir->plan))
            lt_events_unsubscribe(flow->flows->setup.host->events, unit, lt_stage_subscription(unit->arena, stage),
                                  false);
    }
}

static void put(struct lt_flow_order *order)
{
    struct lt_dataflow *flow = order->flow;
    struct lt_error *error = &order->errand->error;
    int64_t revision = flow->edition->revision;
    if (lt_number_or(order->request, "revision", revision) != revision)
        lt_error_set(error, LT_CONFLICT, "the flow %s has been changed meanwhile, to revision %ld", lt_flow_name(flow),
                     revision);
    else if (flow->state != LT_FLOW_STOPPED)
        lt_error_set(error, LT_CONFLICT, "stop the flow %s before changing it", lt_flow_name(flow));
    else
        order->edition = lt_edition_new(order->request, revision + 1, error);
    if (!order->edition) {
        conclude(order);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    lt_flow_add_row(flow, unit, order->edition, LT_FLOW_STOPPED);
    drop_stages(flow, order->edition, unit);
    lt_edition_inherit(order->edition, flow);
    lt_edition_add_stages(order->edition, unit);
    commit(order, unit, conclude);
}

static struct lt_unit *change_state(struct lt_flow_order *order, enum lt_flow_state state)
{
    struct lt_unit *unit = lt_unit_new();
    lt_flow_add_row(order->flow, unit, order->flow->edition, order->state = state);
    if (state != order->flow->state)
        lt_flow_announce(order->flow, unit, state);
    return unit;
}

static bool is_given_as(const struct lt_flow_order *order, const char *name, bool truth)
{
    const struct lt_value *value = lt_record_get(order->request, name);
    return value && value->boolean == truth;
}

static void go_ahead(struct lt_flow_order *order)
{
    const struct lt_dataflow *flow = order->flow;
    struct lt_unit *unit = change_state(order, is_given_as(order, "sources", false) ? LT_FLOW_READY : LT_FLOW_RUNNING);
    LT_EACH_STAGE (stage, flow->edition) {
        lt_timer_stop(order->flows->setup.loop, &stage->rest);
        if (stage->plan->is_here && (flow->state == LT_FLOW_STOPPED || stage->progress.end == LT_STAGE_GAVE_UP))
            lt_stage_refresh(stage, unit);
    }
    commit(order, unit, conclude);
}

static void checked(void *self)
{
    struct lt_flow_order *order = self;
    (order->errand->error.kind ? conclude : go_ahead)(order);
}

static void start(struct lt_flow_order *order)
{
    if (order->flow->state == LT_FLOW_STOPPED)
        lt_flow_check(order->flow, &order->errand->error, checked, order);
    else
        go_ahead(order);
}

static void pause_flow(struct lt_flow_order *order)
{
    if (order->flow->state != LT_FLOW_STOPPED) {
        commit(order, change_state(order, LT_FLOW_PAUSED), conclude);
        return;
    }
    lt_error_set(&order->errand->error, LT_CONFLICT, "the flow %s is stopped", lt_flow_name(order->flow));
    conclude(order);
}

static void stop(struct lt_flow_order *order)
{
    bool keeps_others = is_given_as(order, "onlySources", true) &&
                        (order->flow->state == LT_FLOW_RUNNING || order->flow->state == LT_FLOW_READY);
    commit(order, change_state(order, keeps_others ? LT_FLOW_READY : LT_FLOW_STOPPED), conclude);
}

static void remove_rows(struct lt_flow_order *order)
{
    struct lt_unit *unit = lt_unit_new();
    lt_flow_drop_row(order->flow, unit, "");
    drop_stages(order->flow, NULL, unit);
    commit(order, unit, conclude);
}

static void delete_flow(struct lt_flow_order *order)
{
    commit(order, change_state(order, LT_FLOW_STOPPED), remove_rows);
}

static const struct verb {
    const char *operation;
    void (*carry_out)(struct lt_flow_order *order);
} verbs[] = {
    {"CreateFlow", create},    {"PutFlow", put},   {"StartFlow", start},
    {"PauseFlow", pause_flow}, {"StopFlow", stop}, {"DeleteFlow", delete_flow},
};

static const struct verb *verb_of(const char *operation)
{
    for (size_t i = 0; i < LT_COUNT(verbs); i++)
        if (lt_same(verbs[i].operation, operation))
            return &verbs[i];
    return NULL;
}

static void take_up(struct lt_flow_order *order)
{
    struct lt_flows *flows = order->flows;
    struct lt_errand *errand = order->errand;
    const char *name = lt_record_string(order->request, "name");
    const char *operation = lt_record_string(errand->petition, "operation");
    const struct verb *verb = verb_of(operation);
    struct lt_dataflow *flow = lt_flows_find(flows, name);
    if (flows->is_stopping) {
        lt_error_set(&errand->error, LT_UNAVAILABLE, "the server that runs the flows is stopping; try again later");
        conclude(order);
    } else if (lt_same(operation, "CheckFlow")) {
        lt_flows_check_draft(flows, order->request, errand);
    } else if (!flows->is_loaded || (flow && flow->order && (verb || !flow->is_stored))) {
        lt_link_add(&flows->orders, &order->link);
    } else if (!name) {
        lt_flows_report(flows, errand);
    } else if (!flow && (!verb || verb->carry_out != create)) {
        lt_error_set(&errand->error, LT_NOT_FOUND, "there is no flow %s", lt_quote(errand->arena, lt_text_of(name)));
        conclude(order);
    } else if (!verb) {
        lt_flow_report(flow, errand);
    } else {
        if (flow)
            take_flow(order, flow);
        verb->carry_out(order);
    }
}

static void arrive(struct lt_letter *letter)
{
    take_up(LT_CONTAINER(letter, struct lt_flow_order, letter));
}

void lt_orders_resume(struct lt_flows *flows)
{
    LT_EACH_LINK (link, &flows->orders) {
        lt_link_remove(link);
        lt_loop_post(flows->setup.loop, &LT_CONTAINER(link, struct lt_flow_order, link)->letter, arrive);
    }
}

static void consider(void *self, struct lt_errand *petition)
{
    struct lt_flow_order *order = LT_NEW(petition->arena, struct lt_flow_order);
    *order = (struct lt_flow_order){self, petition, lt_record_get(petition->petition, "request")};
    lt_loop_post(order->flows->setup.loop, &order->letter, arrive);
}

struct lt_courier lt_flows_courier(struct lt_flows *flows)
{
    return (struct lt_courier){LT_FLOW_COURIER, flows, .consider = consider};
}

struct lt_errand lt_flows_errand(struct lt_arena *arena, const char *operation, const struct lt_value *request)
{
    struct lt_value *petition = lt_record_new(arena);
    lt_record_add_string(arena, petition, "operation", operation);
    lt_record_add(arena, petition, "request", request);
    return (struct lt_errand){LT_PETITION, arena, .id = LT_FLOW_COURIER, .petition = petition};
}
