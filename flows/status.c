/* What is told of flows: to those who ask, and as events. */
#include <sys/param.h>

#include "base/calendar.h"
#include "flows/shift.h"

static const char *const state_names[] = {
    [LT_FLOW_STOPPED] = "stopped",
    [LT_FLOW_READY] = "ready",
    [LT_FLOW_RUNNING] = "running",
    [LT_FLOW_PAUSED] = "paused",
};

static const char *state_of_shift(const struct lt_shift *shift)
{
    if (shift->is_ending)
        return shift->phase == LT_SHIFT_WORKS && shift->error.kind ? "restarting" : "stopping";
    if (shift->phase != LT_SHIFT_WORKS)
        return shift->stage->failures ? "restarting" : shift->phase == LT_SHIFT_WAITS ? "waiting" : "starting";
    return shift->hold_up.size ? "held" : lt_shift_is_paused(shift) ? "paused" : "running";
}

static const char *state_of(const struct lt_flow_stage *stage)
{
    if (!stage->plan->is_here)
        return "elsewhere";
    if (stage->shift)
        return state_of_shift(stage->shift);
    if (stage->flow->state != LT_FLOW_STOPPED && stage->progress.end)
        return stage->progress.end == LT_STAGE_RAN_OUT ? "finished" : "failed";
    if (stage->flow->state == LT_FLOW_PAUSED)
        return "paused";
    return !lt_stage_is_wanted(stage) ? "stopped" : stage->failures ? "restarting" : "waiting";
}

static void add_number(struct lt_arena *arena, struct lt_value *record, const char *name, int64_t number)
{
    lt_record_add(arena, record, name, lt_value_long(arena, number));
}

static void add_text(struct lt_arena *arena, struct lt_value *record, const char *name, const struct lt_buffer *text)
{
    if (text->size)
        lt_record_add(arena, record, name, lt_value_text(arena, LT_STRING, lt_text_copy(arena, lt_buffer_text(text))));
}

static struct lt_value *status_of(struct lt_arena *arena, const struct lt_flow_stage *stage)
{
    const struct lt_stage_progress *progress = &stage->progress;
    struct lt_value *status = lt_record_new(arena);
    lt_record_add_string(arena, status, "name", stage->plan->name);
    lt_record_add_string(arena, status, "state", state_of(stage));
    add_number(arena, status, "taken", progress->taken);
    add_number(arena, status, "given", progress->given);
    add_number(arena, status, "rejected", progress->rejected);
    add_number(arena, status, "restarts", progress->restarts);
    if (progress->cursor >= 0)
        add_number(arena, status, "cursor", progress->cursor);
    if (stage->shift && stage->shift->process_id)
        add_number(arena, status, "process", stage->shift->process_id);
    if (stage->shift)
        add_text(arena, status, "waitsFor", &stage->shift->hold_up);
    add_text(arena, status, "error", &stage->error);
    if (progress->failed_at)
        lt_record_add(arena, status, "failedAt", lt_date_time_at(arena, progress->failed_at));
    return status;
}

struct backlog {
    struct lt_flow_backlog operation;
    struct lt_value *status;
};

struct report {
    struct lt_flows *flows;
    struct lt_errand *errand;
};

/* The rest of a report is of use even while the store fails. */
static void add_lags(struct lt_unit *unit)
{
    const struct report *report = unit->owner;
    struct lt_flows *flows = report->flows;
    struct lt_arena *arena = report->errand->arena;
    for (const struct lt_operation *at = unit->first; at && unit->outcome == LT_COMMITTED; at = at->next) {
        const struct backlog *backlog = (const struct backlog *)at;
        int64_t age = backlog->operation.oldest ? lt_flows_now(flows) - backlog->operation.oldest : 0;
        lt_record_set(arena, backlog->status, "lag",
                      lt_value_long(arena, lt_record_long(backlog->status, "lag") + backlog->operation.count));
        lt_record_set(arena, backlog->status, "lagMs",
                      lt_value_long(arena, MAX(lt_record_long(backlog->status, "lagMs"), age)));
    }
    lt_petition_finish(report->errand);
    lt_flows_settle(flows, unit);
}

static void ask_for_lag(const struct lt_flow_stage *stage, struct lt_value *status, struct lt_unit *unit)
{
    for (size_t i = 0; stage->plan->is_here && stage->progress.cursor >= 0 && i < stage->plan->input_count; i++) {
        struct backlog *backlog = LT_ADD(unit, LT_FLOW_BACKLOG, struct backlog);
        backlog->operation.topic = lt_arena_string(unit->arena, stage->plan->inputs[i].topic);
        backlog->operation.after = stage->progress.cursor;
        backlog->status = status;
    }
}

static struct lt_value *heading_of(struct lt_arena *arena, const struct lt_dataflow *flow, enum lt_flow_state state)
{
    struct lt_value *heading = lt_record_new(arena);
    lt_record_add_string(arena, heading, "name", lt_flow_name(flow));
    lt_record_add_string(arena, heading, "state", state_names[state]);
    add_number(arena, heading, "revision", flow->edition->revision);
    return heading;
}

static void grant(struct lt_errand *errand, const struct lt_value *flow)
{
    struct lt_value *response = lt_record_new(errand->arena);
    lt_record_add(errand->arena, response, "flow", flow);
    errand->grant = response;
}

void lt_flow_report(const struct lt_dataflow *flow, struct lt_errand *errand)
{
    struct lt_arena *arena = errand->arena;
    const struct lt_value *definition = flow->edition->definition;
    struct lt_unit *unit = lt_unit_new();
    struct lt_value *statuses = lt_list_new(arena);
    LT_EACH_STAGE (stage, flow->edition) {
        struct lt_value *status = status_of(arena, stage);
        lt_list_add(arena, statuses, status);
        ask_for_lag(stage, status, unit);
    }
    struct lt_value *whole = heading_of(arena, flow, flow->state);
    lt_record_add_string(arena, whole, "site", lt_record_string(definition, "site"));
    lt_record_add(arena, whole, "stage", lt_value_copy(arena, lt_record_get(definition, "stage")));
    lt_record_add(arena, whole, "status", statuses);
    grant(errand, whole);
    struct report *report = LT_NEW(unit->arena, struct report);
    *report = (struct report){flow->flows, errand};
    lt_flows_submit(flow->flows, unit, add_lags, report);
}

static const struct lt_value *summary_of(struct lt_arena *arena, const struct lt_dataflow *flow)
{
    int64_t failing = 0;
    LT_EACH_STAGE (stage, flow->edition)
        failing += lt_same(state_of(stage), "failed") || lt_same(state_of(stage), "restarting");
    struct lt_value *summary = heading_of(arena, flow, flow->state);
    add_number(arena, summary, "stages", (int64_t)flow->edition->plan.count);
    add_number(arena, summary, "failing", failing);
    return summary;
}

void lt_flows_report(const struct lt_flows *flows, struct lt_errand *errand)
{
    struct lt_value *list = lt_list_new(errand->arena);
    LT_EACH_LINK (link, &flows->all)
        if (LT_CONTAINER(link, struct lt_dataflow, link)->is_stored)
            lt_list_add(errand->arena, list, summary_of(errand->arena, LT_CONTAINER(link, struct lt_dataflow, link)));
    grant(errand, list);
    lt_petition_finish(errand);
}

/* An event that does not fit what the app says of these topics must not keep a flow from its course. */
static void announce(const struct lt_flows *flows, struct lt_unit *unit, const char *label, const struct lt_value *body)
{
    struct lt_event event = {lt_arena_format(unit->arena, LT_FLOW_TOPICS "%s", label), body};
    lt_events_publish(flows->setup.host->events, unit, &event, &(struct lt_error){unit->arena});
}

void lt_flow_announce(const struct lt_dataflow *flow, struct lt_unit *unit, enum lt_flow_state state)
{
    announce(flow->flows, unit, lt_flow_name(flow), heading_of(unit->arena, flow, state));
}

void lt_stage_announce(const struct lt_flow_stage *stage, struct lt_unit *unit)
{
    struct lt_value *body = status_of(unit->arena, stage);
    lt_record_add_string(unit->arena, body, "flow", lt_flow_name(stage->flow));
    announce(stage->flow->flows, unit, lt_stage_label(unit->arena, stage), body);
}
