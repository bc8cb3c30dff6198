/* From the records that a shift gives to its commits. It has one under way at a time, which takes all that counts. */
#include "base/quantity.h"
#include "flows/shift.h"
#include "streams/frames.h"

enum {
    FULL_BYTES = 256 * 1024,
    MOST_UNSETTLED_BYTES = 16 * 1024 * 1024,
    MOST_UNSETTLED_RECORDS = 100 * 1000,
    PAUSE_WHILE_HELD = 100,
};

struct head {
    uint32_t port;
    uint32_t size;
};

bool lt_shift_give_bytes(struct lt_shift *shift, const struct lt_shift_port *port, struct lt_text record,
                         struct lt_error *error)
{
    int64_t limit = shift->setup->environment->limits->event;
    struct lt_record_extent extent = lt_record_check(port->layout, record, error);
    if (!extent.size)
        return false;
    if ((int64_t)extent.weight > limit)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "with its names, a record is larger than limits.event, %s",
                       lt_size_text(error->arena, limit));
    if (shift->unsettled >= MOST_UNSETTLED_RECORDS ||
        shift->given.size - shift->settled + record.size > MOST_UNSETTLED_BYTES)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "it gave over %d records, or %s, without finishing",
                       MOST_UNSETTLED_RECORDS, lt_size_text(error->arena, MOST_UNSETTLED_BYTES));
    struct head head = {(uint32_t)(port - shift->ports), (uint32_t)record.size};
    lt_buffer_add(&shift->given, &head, sizeof head);
    lt_buffer_add_text(&shift->given, record);
    shift->unsettled++;
    return true;
}

static bool give_record(struct lt_shift *shift, const struct lt_shift_port *port, const struct lt_value *value,
                        struct lt_error *error)
{
    struct lt_buffer bytes = {0};
    struct lt_conversion conversion = {lt_arena_new(), error, shift->setup->environment->limits};
    bool is_given = lt_record_encode(&bytes, port->layout, value, &conversion) &&
                    lt_shift_give_bytes(shift, port, lt_buffer_text(&bytes), error);
    lt_arena_free(conversion.arena);
    lt_buffer_free(&bytes);
    return is_given;
}

bool lt_shift_give(struct lt_shift *shift, const struct lt_shift_port *port, const struct lt_value *value,
                   struct lt_error *error)
{
    if (lt_value_is_null(value))
        return true;
    if (value->kind != LT_LIST)
        return give_record(shift, port, value, error);
    for (size_t i = 0; i < value->list.count; i++)
        if (!give_record(shift, port, value->list.items[i], error))
            return false;
    return true;
}

/* That its cursor moves says nothing of a program that never tells. */
static bool takes_in_earnest(const struct lt_shift *shift)
{
    return shift->plan->finish != LT_FINISHED_NEVER;
}

void lt_shift_finish(struct lt_shift *shift, size_t count)
{
    struct lt_stage_progress *progress = &shift->progress;
    shift->batch.finished += count;
    if (count)
        progress->cursor = shift->batch.records[shift->batch.finished - 1].offset;
    if ((count && takes_in_earnest(shift)) || shift->unsettled)
        progress->strikes = 0;
    progress->taken += (int64_t)count;
    progress->given += shift->unsettled;
    shift->unsettled = 0;
    shift->settled = shift->given.size;
    shift->has_news = true;
    lt_shift_stir(shift);
}

bool lt_shift_is_full(const struct lt_shift *shift)
{
    return shift->settled >= FULL_BYTES || shift->hold_up.size;
}

/* It lives in its unit's arena. */
struct commit {
    struct lt_shift *shift;
    struct lt_stage_progress progress;
    struct lt_text note;
    size_t size;     /* of what it has of `given` */
    int64_t *counts; /* for each port */
    bool renews;
    bool forgets;
};

/* The shift ends, and all that is not on disk is void. A source whose end is void has failed. */
static void discard(struct lt_shift *shift, enum lt_blame blame, const struct lt_error *error)
{
    if (shift->progress.end && !shift->stage->progress.end && lt_stage_is_wanted(shift->stage))
        shift->is_ending = false;
    if (shift->is_ending)
        shift->blame = LT_BLAME_NO_RECORD;
    lt_shift_fail(shift, blame, error);
    shift->is_void = true;
}

static void try_again(struct lt_timer *timer)
{
    lt_shift_end_chore(LT_CONTAINER(timer, struct lt_shift, retry));
}

/* Whether nothing would bring the records that it has given again. */
static bool gives_only_once(const struct lt_shift *shift)
{
    return lt_stage_is_program(shift->plan) && (lt_stage_is_source(shift->plan) || !takes_in_earnest(shift));
}

static bool is_out_of_grace(struct lt_shift *shift)
{
    int64_t now = lt_loop_now(shift->setup->loop);
    if (lt_stage_is_wanted(shift->stage))
        return false;
    if (!shift->gives_up_at)
        shift->gives_up_at = now + LT_STAGE_GRACE;
    return now >= shift->gives_up_at;
}

static void hold_back(struct lt_shift *shift, const struct lt_error *error)
{
    if (shift->is_ending && (!gives_only_once(shift) || is_out_of_grace(shift))) {
        int64_t lost = gives_only_once(shift) ? shift->progress.given - shift->stage->progress.given : 0;
        if (lost)
            lt_stage_report_loss(shift, lt_arena_format(shift->arena,
                                                        "at the stop, %ld or more of its records were dropped: %s",
                                                        lost, error->reason));
        discard(shift, LT_BLAME_NO_RECORD, error);
        return;
    }
    shift->hold_up.size = 0;
    lt_buffer_add_string(&shift->hold_up, error->reason);
    shift->has_news = true;
    shift->chores++;
    lt_timer_start(shift->setup->loop, &shift->retry, PAUSE_WHILE_HELD, try_again);
    lt_shift_stir(shift);
}

static void paced(struct lt_errand *errand)
{
    struct lt_shift *shift = LT_CONTAINER(errand, struct lt_shift, pace);
    lt_arena_free(errand->arena);
    shift->is_committing = false;
    lt_shift_end_chore(shift);
}

/* A stage can be quicker than the matching of its records, for which all other events would then wait. */
static void wait_for_hub(struct lt_shift *shift)
{
    shift->pace = (struct lt_errand){LT_PACE, lt_arena_new(), shift->setup->loop, paced};
    shift->is_committing = true;
    shift->chores++;
    lt_events_ask(shift->setup->host->events, &shift->pace);
}

static void note_commit(const struct commit *commit)
{
    struct lt_shift *shift = commit->shift;
    struct lt_flow_stage *stage = shift->stage;
    if (commit->progress.given - stage->progress.given >= LT_MOST_RUN_RECORDS)
        wait_for_hub(shift);
    if (commit->progress.taken > stage->progress.taken && takes_in_earnest(shift))
        stage->failures = 0;
    stage->progress = commit->progress;
    stage->note.size = 0;
    lt_buffer_add_text(&stage->note, commit->note);
    lt_buffer_drop(&shift->given, commit->size);
    if (!shift->given.size && shift->given.capacity > 2 * FULL_BYTES)
        lt_buffer_free(&shift->given);
    shift->settled -= commit->size;
    for (size_t i = 0; i < shift->port_count; i++)
        shift->ports[i].position += commit->counts[i];
    shift->hold_up.size = 0;
    shift->needs_renewal &= !commit->renews;
    shift->forget = commit->forgets ? NULL : shift->forget;
}

static void committed(struct lt_unit *unit)
{
    const struct commit *commit = unit->owner;
    struct lt_shift *shift = commit->shift;
    struct lt_error error = {unit->arena};
    shift->is_committing = false;
    if (unit->outcome == LT_COMMITTED) {
        note_commit(commit);
    } else if (unit->outcome == LT_REFUSED) {
        lt_error_set(&error, LT_CONFLICT, "one of its streams was ended");
        discard(shift, LT_BLAME_NO_RECORD, &error);
    } else {
        lt_unit_error(unit, &error);
        hold_back(shift, &error);
    }
    lt_shift_end_chore(shift);
    lt_flows_settle(shift->stage->flow->flows, unit);
}

static struct head head_at(const struct lt_shift *shift, size_t at)
{
    struct head head;
    memcpy(&head, shift->given.data + at, sizeof head);
    return head;
}

/* Records that follow each other to one port make one entry of the log. `*at` moves past them. */
static bool add_run(struct commit *commit, struct lt_unit *unit, size_t *at, struct lt_error *error)
{
    const struct lt_shift *shift = commit->shift;
    uint32_t index = head_at(shift, *at).port;
    struct lt_buffer run = {0};
    int64_t count = 0;
    for (; *at < commit->size && head_at(shift, *at).port == index && count < LT_MOST_RUN_RECORDS &&
           run.size < FULL_BYTES;
         count++) {
        size_t size = head_at(shift, *at).size;
        lt_buffer_add(&run, shift->given.data + *at + sizeof(struct head), size);
        *at += sizeof(struct head) + size;
    }
    commit->counts[index] += count;
    struct lt_event common = {
        .topic = shift->ports[index].plan->topic,
        .layout = shift->ports[index].layout,
        .record = lt_buffer_finish(&run, unit->arena),
    };
    return lt_events_publish_batch(shift->setup->host->events, unit, &common, count, error);
}

static void add_positions(const struct commit *commit, struct lt_unit *unit, struct lt_error *error)
{
    const struct lt_shift *shift = commit->shift;
    for (size_t i = 0; i < shift->port_count; i++) {
        const struct lt_shift_port *port = &shift->ports[i];
        struct lt_context_use use = {*shift->setup->contexts, unit, error, .id = port->stream};
        if (commit->counts[i] || commit->renews)
            lt_context_advance(&use, port->position, commit->renews ? lt_streams_next_end(shift) : 0)->given.position +=
                commit->counts[i];
    }
}

void lt_yield_advance(struct lt_shift *shift)
{
    if (!shift->has_news || shift->is_void || shift->is_committing || lt_timer_is_running(&shift->retry))
        return;
    struct lt_unit *unit = lt_unit_new();
    struct lt_error error = {unit->arena};
    struct commit *commit = LT_NEW(unit->arena, struct commit);
    *commit = (struct commit){
        .shift = shift,
        .progress = shift->progress,
        .note = lt_text_copy(unit->arena, lt_buffer_text(&shift->note)),
        .size = shift->settled,
        .counts = LT_NEW_ARRAY(unit->arena, int64_t, shift->port_count),
        .renews = shift->needs_renewal,
        .forgets = shift->forget != NULL,
    };
    shift->has_news = false;
    for (size_t at = 0; at < commit->size;) {
        if (add_run(commit, unit, &at, &error))
            continue;
        if (error.kind == LT_UNAVAILABLE)
            hold_back(shift, &error);
        else
            discard(shift, LT_BLAME_ANY_RECORD, &error);
        lt_unit_free(unit);
        return;
    }
    add_positions(commit, unit, &error);
    lt_stage_add_row(shift->stage, unit, &commit->progress, commit->note, shift->streams);
    if (shift->forget)
        shift->forget(lt_arena_string(unit->arena, lt_buffer_string(&shift->forgotten_key)), unit);
    shift->is_committing = true;
    shift->chores++;
    lt_flows_submit(shift->stage->flow->flows, unit, committed, commit);
}
