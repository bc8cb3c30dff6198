/* Flows and stages as the store keeps them. The members' names are part of its format. */
#include "base/log.h"
#include "base/members.h"
#include "base/pack.h"
#include "flows/shift.h"

static const struct lt_member_place counts[] = {
    {"cursor", offsetof(struct lt_stage_progress, cursor), LT_NUMBER_MEMBER},
    {"taken", offsetof(struct lt_stage_progress, taken), LT_NUMBER_MEMBER},
    {"given", offsetof(struct lt_stage_progress, given), LT_NUMBER_MEMBER},
    {"rejected", offsetof(struct lt_stage_progress, rejected), LT_NUMBER_MEMBER},
    {"restarts", offsetof(struct lt_stage_progress, restarts), LT_NUMBER_MEMBER},
    {"strikes", offsetof(struct lt_stage_progress, strikes), LT_NUMBER_MEMBER},
    {"failedAt", offsetof(struct lt_stage_progress, failed_at), LT_NUMBER_MEMBER},
    {"end", offsetof(struct lt_stage_progress, end), LT_NUMBER_MEMBER},
};

static void add_put(struct lt_unit *unit, const char *flow, const char *stage, const struct lt_value *content)
{
    LT_ADD(unit, LT_FLOW_PUT, struct lt_flow_put)->row = (struct lt_flow_row){
        lt_arena_string(unit->arena, flow), lt_arena_string(unit->arena, stage), lt_pack(unit->arena, content)};
}

void lt_flow_add_row(const struct lt_dataflow *flow, struct lt_unit *unit, const struct lt_flow_edition *edition,
                     enum lt_flow_state state)
{
    struct lt_arena *arena = unit->arena;
    struct lt_value *row = lt_record_new(arena);
    lt_record_add(arena, row, "id", lt_value_long(arena, flow->id));
    lt_record_add(arena, row, "secret", lt_value_long(arena, flow->secret));
    lt_record_add(arena, row, "state", lt_value_long(arena, state));
    lt_record_add(arena, row, "revision", lt_value_long(arena, edition->revision));
    lt_record_add(arena, row, "definition", edition->definition);
    add_put(unit, edition->plan.name, "", row);
}

static void add_bytes(struct lt_arena *arena, struct lt_value *row, const char *name, struct lt_text bytes)
{
    if (bytes.size)
        lt_record_add(arena, row, name, lt_value_text(arena, LT_BYTES, lt_text_copy(arena, bytes)));
}

void lt_stage_add_row(const struct lt_flow_stage *stage, struct lt_unit *unit, const struct lt_stage_progress *progress,
                      struct lt_text note, const struct lt_value *streams)
{
    struct lt_arena *arena = unit->arena;
    struct lt_value *row = lt_members_describe(arena, progress, counts, LT_COUNT(counts));
    add_bytes(arena, row, "note", note);
    add_bytes(arena, row, "error", lt_buffer_text(&stage->error));
    lt_record_add(arena, row, "streams", streams);
    add_put(unit, lt_flow_name(stage->flow), stage->plan->name, row);
}

void lt_flow_drop_row(const struct lt_dataflow *flow, struct lt_unit *unit, const char *stage)
{
    add_put(unit, lt_flow_name(flow), stage, NULL);
}

static struct lt_dataflow *restore_flow(struct lt_flows *flows, const char *name, const struct lt_value *row,
                                        struct lt_error *error)
{
    const struct lt_value *definition = lt_record_get(row, "definition");
    struct lt_flow_edition *edition =
        definition ? lt_edition_new(definition, lt_record_long(row, "revision"), error) : NULL;
    if (!edition) {
        lt_log(LT_ERROR, "the flow %s is left out: %s", name, definition ? error->reason : "its row is damaged");
        return NULL;
    }
    struct lt_dataflow *flow = lt_flow_new(flows, name);
    lt_flow_set_edition(flow, edition);
    flow->id = lt_record_long(row, "id");
    flow->secret = lt_record_long(row, "secret");
    flow->state = (enum lt_flow_state)lt_number_or(row, "state", LT_FLOW_STOPPED);
    flow->is_stored = true;
    lt_flow_stir(flow);
    return flow;
}

static void restore_stage(struct lt_flow_stage *stage, const struct lt_value *row)
{
    const struct lt_value *streams = lt_record_get(row, "streams");
    lt_members_restore(&stage->progress, row, counts, LT_COUNT(counts));
    if (lt_record_get(row, "note"))
        lt_buffer_add_text(&stage->note, lt_record_get(row, "note")->text);
    if (lt_record_get(row, "error"))
        lt_buffer_add_text(&stage->error, lt_record_get(row, "error")->text);
    if (streams)
        lt_streams_abandon(stage->flow->flows, streams);
}

void lt_flows_restore(struct lt_flows *flows, const struct lt_flow_list *list)
{
    const struct lt_dataflow *flow = NULL;
    for (const struct lt_flow_row *row = list->rows; row && row < list->rows + list->count; row++) {
        struct lt_arena *scratch = lt_arena_new();
        const struct lt_value *content = lt_unpack(scratch, row->content);
        if (!*row->stage)
            flow = restore_flow(flows, row->flow, content, &(struct lt_error){scratch});
        else if (flow && lt_edition_stage(flow->edition, row->stage))
            restore_stage(lt_edition_stage(flow->edition, row->stage), content);
        lt_arena_free(scratch);
    }
}
