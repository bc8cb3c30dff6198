/* The flows of a server: their loading, the order in which stages start and stop, and their end. */
#include <stdlib.h>

#include "flows/parts.h"

enum {
    PAUSE_AFTER_STORE_FAILURE = 500
};

static void note_if_stopped(struct lt_flows *flows)
{
    if (!flows->stopped || flows->units || flows->count)
        return;
    sem_t *stopped = flows->stopped;
    flows->stopped = NULL;
    sem_post(stopped);
}

void lt_flows_settle(struct lt_flows *flows, struct lt_unit *unit)
{
    lt_unit_free(unit);
    flows->units--;
    note_if_stopped(flows);
}

static void forget(struct lt_unit *unit)
{
    lt_flows_settle(unit->owner, unit);
}

void lt_flows_submit(struct lt_flows *flows, struct lt_unit *unit, void (*done)(struct lt_unit *unit), void *owner)
{
    flows->units++;
    lt_store_submit(flows->setup.host->store, unit, flows->setup.loop, done ? done : forget, done ? owner : flows);
}

struct lt_dataflow *lt_flows_find(const struct lt_flows *flows, const char *name)
{
    LT_EACH_LINK (link, &flows->all) {
        struct lt_dataflow *flow = LT_CONTAINER(link, struct lt_dataflow, link);
        if ((flow->is_stored || flow->order) && lt_same(lt_flow_name(flow), name))
            return flow;
    }
    return NULL;
}

struct lt_flow_stage *lt_edition_stage(const struct lt_flow_edition *edition, const char *name)
{
    LT_EACH_STAGE (stage, edition)
        if (lt_same(stage->plan->name, name))
            return stage;
    return NULL;
}

struct lt_flow_edition *lt_edition_new(const struct lt_value *definition, int64_t revision, struct lt_error *error)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_flow_edition *edition = LT_NEW(arena, struct lt_flow_edition);
    *edition = (struct lt_flow_edition){arena, lt_value_copy(arena, definition), .revision = revision};
    if (!lt_flow_plan_read(arena, edition->definition, &edition->plan, error)) {
        lt_arena_free(arena);
        return NULL;
    }
    edition->stages = LT_NEW_ARRAY(arena, struct lt_flow_stage, edition->plan.count);
    for (size_t i = 0; i < edition->plan.count; i++)
        edition->stages[i] = (struct lt_flow_stage){.plan = &edition->plan.stages[i], .progress.cursor = -1};
    return edition;
}

void lt_edition_discard(struct lt_flow_edition *edition)
{
    LT_EACH_STAGE (stage, edition) {
        lt_timer_stop(stage->flow->flows->setup.loop, &stage->rest);
        lt_buffer_free(&stage->note);
        lt_buffer_free(&stage->error);
    }
    lt_arena_free(edition->arena);
}

void lt_edition_inherit(struct lt_flow_edition *edition, struct lt_dataflow *flow)
{
    LT_EACH_STAGE (stage, edition) {
        const struct lt_flow_stage *earlier = flow->edition ? lt_edition_stage(flow->edition, stage->plan->name) : NULL;
        stage->flow = flow;
        if (!earlier)
            continue;
        stage->progress = earlier->progress;
        bool has_run_out = earlier->progress.end == LT_STAGE_RAN_OUT || earlier->progress.end == LT_STAGE_STAYS_OUT;
        if (has_run_out)
            stage->progress.end =
                lt_value_identical(stage->plan->given, earlier->plan->given) ? LT_STAGE_STAYS_OUT : LT_STAGE_GOES_ON;
        lt_buffer_add_text(&stage->note, lt_buffer_text(&earlier->note));
        lt_buffer_add_text(&stage->error, lt_buffer_text(&earlier->error));
    }
}

void lt_flow_set_edition(struct lt_dataflow *flow, struct lt_flow_edition *edition)
{
    if (flow->edition)
        lt_edition_discard(flow->edition);
    else
        lt_edition_inherit(edition, flow);
    flow->edition = edition;
}

struct lt_dataflow *lt_flow_new(struct lt_flows *flows, const char *name)
{
    struct lt_link *place = flows->all.next;
    while (place != &flows->all && strcmp(lt_flow_name(LT_CONTAINER(place, struct lt_dataflow, link)), name) < 0)
        place = place->next;
    struct lt_dataflow *flow = lt_allocate(sizeof *flow);
    flow->flows = flows;
    lt_link_add(place, &flow->link);
    flows->count++;
    return flow;
}

static void free_flow(struct lt_dataflow *flow)
{
    struct lt_flows *flows = flow->flows;
    lt_link_remove(&flow->link);
    lt_edition_discard(flow->edition);
    free(flow);
    flows->count--;
    note_if_stopped(flows);
}

/* Sources start when the others are at work, and the others stop when the sources have. */
static void advance_stages(const struct lt_dataflow *flow)
{
    bool has_source = false;
    bool awaits_others = false;
    LT_EACH_STAGE (stage, flow->edition)
        has_source |= stage->shift && lt_stage_is_source(stage->plan);
    LT_EACH_STAGE (stage, flow->edition) {
        if (lt_stage_is_source(stage->plan))
            continue;
        lt_stage_advance(stage, lt_stage_is_wanted(stage) || !has_source);
        awaits_others |= lt_stage_is_coming(stage);
    }
    LT_EACH_STAGE (stage, flow->edition)
        if (lt_stage_is_source(stage->plan))
            lt_stage_advance(stage, !lt_stage_is_wanted(stage) || !awaits_others);
}

static void advance(struct lt_letter *letter)
{
    struct lt_dataflow *flow = LT_CONTAINER(letter, struct lt_dataflow, stir);
    flow->is_stirred = false;
    advance_stages(flow);
    if (flow->is_stirred)
        return;
    bool is_settled = true;
    LT_EACH_STAGE (stage, flow->edition)
        is_settled &= lt_stage_is_settled(stage);
    if (is_settled && flow->order)
        lt_order_go_on(flow->order);
    else if (is_settled && (!flow->is_stored || flow->flows->is_stopping))
        free_flow(flow);
}

void lt_flow_stir(struct lt_dataflow *flow)
{
    if (!flow->is_stirred)
        lt_loop_post(flow->flows->setup.loop, &flow->stir, advance);
    flow->is_stirred = true;
}

struct lt_flows *lt_flows_new(struct lt_arena *arena, const struct lt_flows_setup *setup)
{
    struct lt_flows *flows = LT_NEW(arena, struct lt_flows);
    flows->setup = *setup;
    lt_link_init(&flows->all);
    lt_link_init(&flows->orders);
    return flows;
}

static void load(void *self);

static void load_again(struct lt_timer *timer)
{
    load(LT_CONTAINER(timer, struct lt_flows, retry));
}

static void loaded(struct lt_unit *unit)
{
    struct lt_flows *flows = unit->owner;
    if (!flows->is_stopping && unit->outcome == LT_COMMITTED) {
        lt_flows_restore(flows, (const struct lt_flow_list *)unit->first);
        flows->is_loaded = true;
        lt_orders_resume(flows);
    } else if (!flows->is_stopping) {
        lt_timer_start(flows->setup.loop, &flows->retry, PAUSE_AFTER_STORE_FAILURE, load_again);
    }
    lt_flows_settle(flows, unit);
}

static void load(void *self)
{
    struct lt_unit *unit = lt_unit_new();
    LT_ADD(unit, LT_FLOW_LIST, struct lt_flow_list);
    lt_flows_submit(self, unit, loaded, self);
}

void lt_flows_start(struct lt_flows *flows)
{
    lt_loop_call(flows->setup.loop, load, flows);
}

struct stopping {
    struct lt_flows *flows;
    sem_t stopped;
};

static void begin_to_stop(void *argument)
{
    struct stopping *stopping = argument;
    struct lt_flows *flows = stopping->flows;
    flows->is_stopping = true;
    flows->stopped = &stopping->stopped;
    lt_timer_stop(flows->setup.loop, &flows->retry);
    lt_orders_resume(flows);
    LT_EACH_LINK (link, &flows->all)
        lt_flow_stir(LT_CONTAINER(link, struct lt_dataflow, link));
    note_if_stopped(flows);
}

void lt_flows_stop(struct lt_flows *flows)
{
    struct stopping stopping = {flows};
    sem_init(&stopping.stopped, 0, 0);
    lt_loop_call(flows->setup.loop, begin_to_stop, &stopping);
    while (sem_wait(&stopping.stopped) != 0)
        continue;
    sem_destroy(&stopping.stopped);
}
