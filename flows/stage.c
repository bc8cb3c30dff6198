/* When a stage has a shift, and what follows from the end of one. */
#include "base/backoff.h"
#include "base/failpoint.h"
#include "base/log.h"
#include "base/quantity.h"
#include "base/secrets.h"
#include "base/xml_writer.h"
#include "flows/shift.h"

enum {
    FIRST_REST = 100,
    LONGEST_REST = 30 * 1000,
    LONGEST_REASON = 1000,
    REMARKS_SHOWN = 1000,
};

const char *lt_stage_label(struct lt_arena *arena, const struct lt_flow_stage *stage)
{
    return lt_arena_format(arena, "%s/%s", lt_flow_name(stage->flow), stage->plan->name);
}

const char *lt_stage_subscription(struct lt_arena *arena, const struct lt_flow_stage *stage)
{
    return lt_arena_format(arena, "flow:%s:%s@%lx", lt_flow_name(stage->flow), stage->plan->name, stage->flow->secret);
}

void lt_stage_refresh(struct lt_flow_stage *stage, struct lt_unit *unit)
{
    struct lt_stage_progress *progress = &stage->progress;
    progress->end = progress->end == LT_STAGE_STAYS_OUT ? LT_STAGE_RAN_OUT : LT_STAGE_GOES_ON;
    progress->strikes = stage->failures = stage->condemned = 0;
    if (progress->cursor < 0 && !lt_stage_is_source(stage->plan))
        progress->cursor = stage->plan->is_from_start ? 0 : lt_events_head(stage->flow->flows->setup.host->events);
    lt_stage_add_row(stage, unit, progress, lt_buffer_text(&stage->note), NULL);
}

static bool reads_another_site(const struct lt_flow_edition *edition, const struct lt_stage_plan *plan)
{
    LT_EACH_STAGE (other, edition)
        if (!other->plan->is_here && lt_stage_reads_outputs_of(plan, other->plan))
            return true;
    return false;
}

void lt_edition_add_stages(struct lt_flow_edition *edition, struct lt_unit *unit)
{
    LT_EACH_STAGE (stage, edition) {
        const struct lt_stage_plan *plan = stage->plan;
        if (plan->is_here && stage->progress.cursor < 0 && !plan->is_from_start && reads_another_site(edition, plan))
            stage->progress.cursor = lt_events_head(stage->flow->flows->setup.host->events);
        lt_stage_add_row(stage, unit, &stage->progress, lt_buffer_text(&stage->note), NULL);
    }
}

bool lt_stage_is_wanted(const struct lt_flow_stage *stage)
{
    enum lt_flow_state state = stage->flow->state;
    if (!stage->plan->is_here || stage->progress.end || stage->flow->flows->is_stopping)
        return false;
    return state == LT_FLOW_RUNNING || (state == LT_FLOW_READY && !lt_stage_is_source(stage->plan)) ||
           (state == LT_FLOW_PAUSED && stage->shift);
}

bool lt_stage_is_coming(const struct lt_flow_stage *stage)
{
    return stage->shift && stage->shift->phase != LT_SHIFT_WORKS && !stage->failures;
}

bool lt_stage_is_settled(const struct lt_flow_stage *stage)
{
    const struct lt_shift *shift = stage->shift;
    return !shift ||
           (lt_stage_is_wanted(stage) && (!shift->is_ending || shift->hold_up.size) && shift->phase != LT_SHIFT_STARTS);
}

/* A program's words may hold anything, and must be fit for XML. */
static void add_words(struct lt_buffer *out, struct lt_text words, size_t most)
{
    size_t start = out->size;
    int32_t character;
    lt_buffer_add_printable(out, words, most);
    if (!lt_xml_first_unfit(lt_text_from(lt_buffer_text(out), start), &character))
        return;
    for (size_t i = start; i < out->size; i++)
        if (out->data[i] & 0x80)
            out->data[i] = '?';
}

static void describe_failure(struct lt_buffer *out, struct lt_shift *shift, const struct lt_taken_record *suspect)
{
    out->size = 0;
    if (suspect)
        lt_buffer_format(out, "at offset %ld of %s: ", suspect->offset, suspect->port->plan->topic);
    add_words(out, lt_text_of(lt_mask_settings(shift->arena, shift->error.reason)), LONGEST_REASON);
    for (size_t i = 0; i < shift->remarks.size; i++)
        if (!shift->remarks.data[i])
            shift->remarks.data[i] = ' ';
    struct lt_text said = lt_text_trim(lt_text_of(lt_mask_settings(shift->arena, lt_buffer_string(&shift->remarks))));
    if (said.size)
        lt_buffer_add_string(out, "; its stderr ends: ");
    add_words(out, lt_text_from(said, said.size > REMARKS_SHOWN ? said.size - REMARKS_SHOWN : 0), REMARKS_SHOWN);
}

/* Returns the one record that is to blame, or NULL. Where it may be any of several, they come singly next time. */
static const struct lt_taken_record *find_suspect(struct lt_flow_stage *stage, const struct lt_shift *shift)
{
    const struct lt_batch *batch = &shift->batch;
    size_t first = 0;
    while (first < batch->count && batch->records[first].offset <= stage->progress.cursor)
        first++;
    if (!shift->blame || first == batch->count || (shift->blame == LT_BLAME_ANY_RECORD && !batch->is_in_hand))
        return NULL;
    stage->progress.strikes++;
    if (shift->blame != LT_BLAME_ANY_RECORD || first + 1 == batch->count)
        return &batch->records[first];
    stage->careful_until = batch->records[batch->count - 1].offset;
    return NULL;
}

static void rested(struct lt_timer *timer)
{
    lt_flow_stir(LT_CONTAINER(timer, struct lt_flow_stage, rest)->flow);
}

/* Where no record can be to blame, the stage as a whole is, unless it has worked for a good while. */
static bool strike_stage(struct lt_flow_stage *stage, const struct lt_shift *shift, bool has_lasted)
{
    if (!shift->blame || !(lt_stage_is_source(stage->plan) || stage->plan->finish == LT_FINISHED_NEVER))
        return false;
    stage->progress.strikes = has_lasted ? 1 : stage->progress.strikes + 1;
    return true;
}

static void note_failure(struct lt_flow_stage *stage, struct lt_shift *shift)
{
    struct lt_stage_progress *progress = &stage->progress;
    struct lt_loop *loop = shift->setup->loop;
    bool has_lasted = shift->began_at && lt_loop_now(loop) - shift->began_at > LONGEST_REST;
    const struct lt_taken_record *suspect = find_suspect(stage, shift);
    bool is_struck = suspect || strike_stage(stage, shift, has_lasted && lt_stage_is_program(stage->plan));
    bool is_hopeless = is_struck && (shift->blame == LT_BLAME_MISFIT ||
                                     (stage->plan->attempts && progress->strikes >= stage->plan->attempts));
    progress->failed_at = lt_flows_now(stage->flow->flows);
    describe_failure(&stage->error, shift, suspect);
    const char *label = lt_stage_label(shift->arena, stage);
    if (is_hopeless && !(suspect && stage->plan->rejects)) {
        progress->end = LT_STAGE_GAVE_UP;
        lt_log(LT_ERROR, "stage %s has failed, and waits until its flow is started again: %s", label,
               lt_buffer_string(&stage->error));
        return;
    }
    stage->condemned = is_hopeless ? suspect->offset : 0;
    if (is_hopeless || has_lasted)
        stage->failures = 0;
    int64_t rest = lt_backoff(FIRST_REST, stage->failures++, LONGEST_REST);
    progress->restarts++;
    lt_timer_start(loop, &stage->rest, rest, rested);
    lt_log(LT_WARNING, "stage %s has failed, and starts again in %s%s: %s", label, lt_duration_text(shift->arena, rest),
           is_hopeless ? ", without that record" : "", lt_buffer_string(&stage->error));
}

void lt_stage_report_loss(struct lt_shift *shift, const char *loss)
{
    struct lt_flow_stage *stage = shift->stage;
    struct lt_unit *unit = lt_unit_new();
    stage->error.size = 0;
    add_words(&stage->error, lt_text_of(loss), LONGEST_REASON);
    stage->progress.failed_at = shift->progress.failed_at = lt_flows_now(stage->flow->flows);
    lt_log(LT_ERROR, "stage %s: %s", lt_stage_label(unit->arena, stage), lt_buffer_string(&stage->error));
    lt_stage_add_row(stage, unit, &stage->progress, lt_buffer_text(&stage->note), shift->streams);
    lt_stage_announce(stage, unit);
    lt_flows_submit(stage->flow->flows, unit, NULL, NULL);
}

static void end_shift(struct lt_flow_stage *stage)
{
    struct lt_shift *shift = stage->shift;
    stage->shift = NULL;
    if (shift->error.kind)
        note_failure(stage, shift);
    else if (stage->progress.end)
        lt_failpoint("source-finished");
    if (shift->error.kind || stage->progress.end) {
        struct lt_unit *unit = lt_unit_new();
        lt_stage_add_row(stage, unit, &stage->progress, lt_buffer_text(&stage->note), NULL);
        lt_stage_announce(stage, unit);
        lt_flows_submit(stage->flow->flows, unit, NULL, NULL);
    }
    lt_shift_free(shift);
    lt_flow_stir(stage->flow);
}

void lt_stage_advance(struct lt_flow_stage *stage, bool has_turn)
{
    const struct lt_flows_setup *setup = &stage->flow->flows->setup;
    bool is_wanted = lt_stage_is_wanted(stage);
    if (has_turn && is_wanted && !stage->shift && !lt_timer_is_running(&stage->rest)) {
        stage->shift = lt_shift_new(stage, lt_jobs_app(setup->jobs, setup->loop));
        lt_shift_start(stage->shift);
    }
    if (has_turn && !is_wanted && stage->shift)
        stage->shift->is_ending = true;
    if (stage->shift && !lt_shift_advance(stage->shift))
        end_shift(stage);
}
