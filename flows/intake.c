/* From a shift's subscription to its batch. */
#include "base/json.h"
#include "eventing/match/view.h"
#include "flows/shift.h"

enum {
    BYTES_PER_BATCH = 256 * 1024,
    LONGEST_PULL = 60 * 60 * 1000,
    LARGEST_SHOWN_REJECT = 64 * 1024,
};

static bool give_reject(struct lt_shift *shift, const struct lt_taken_record *record, const char *reason,
                        const struct lt_value *shown, struct lt_error *error)
{
    struct lt_arena *arena = shift->batch.arena;
    struct lt_value *reject = lt_record_new(arena);
    lt_record_add_string(arena, reject, "topic", record->port->plan->topic);
    lt_record_add(arena, reject, "offset", lt_value_long(arena, record->offset));
    lt_record_add_string(arena, reject, "error", reason);
    lt_record_add(arena, reject, "record", shown);
    return lt_shift_give(shift, &shift->ports[shift->port_count - 1], reject, error);
}

/* The record itself is left out where it is large, or no layout can hold it. */
static void settle_reject(struct lt_shift *shift, const char *reason)
{
    struct lt_batch *batch = &shift->batch;
    const struct lt_taken_record *record = &batch->records[batch->finished];
    struct lt_error error = {batch->arena};
    bool is_small = record->value && lt_json_text(batch->arena, record->value).size <= LARGEST_SHOWN_REJECT;
    if (!(is_small && give_reject(shift, record, reason, record->value, &(struct lt_error){batch->arena})) &&
        !give_reject(shift, record, reason, NULL, &error)) {
        lt_shift_fail(shift, LT_BLAME_NO_RECORD, &error);
        return;
    }
    shift->unsettled--;
    shift->progress.rejected++;
    lt_shift_finish(shift, 1);
}

/* What a program has printed since its last dot does not count with the reject, and so goes behind that. */
static void reject(struct lt_shift *shift, const char *reason)
{
    struct lt_text printed =
        lt_text_copy(shift->batch.arena, lt_text_from(lt_buffer_text(&shift->given), shift->settled));
    int64_t count = shift->unsettled;
    shift->given.size = shift->settled;
    shift->unsettled = 0;
    settle_reject(shift, reason);
    lt_buffer_add_text(&shift->given, printed);
    shift->unsettled = count;
}

void lt_intake_refuse(struct lt_shift *shift, const struct lt_error *error)
{
    struct lt_error misfit = {shift->batch.arena};
    lt_error_set(&misfit, LT_INVALID_INPUT, "the record does not fit: %s", error->reason);
    if (shift->plan->rejects)
        reject(shift, misfit.reason);
    else
        lt_shift_fail(shift, LT_BLAME_MISFIT, &misfit);
}

/* NULL for an event of a topic that was an input before the flow was changed. */
static const struct lt_shift_port *port_of(const struct lt_shift *shift, const struct lt_event *event)
{
    for (const struct lt_shift_port *port = shift->ports; port < lt_shift_outputs(shift); port++)
        if (lt_same(port->plan->topic, event->topic))
            return port;
    return NULL;
}

/* Where it does not fit, the record has the event's own fields. */
static bool read_record(const struct lt_shift *shift, const struct lt_event *event, struct lt_taken_record *record,
                        struct lt_error *error)
{
    struct lt_arena *arena = shift->batch.arena;
    const struct lt_layout *layout = record->port->layout;
    if (event->layout && lt_same(event->layout->text, layout->text)) {
        record->value = lt_record_decode(arena, layout, event->record, false);
        return !lt_value_is_null(record->value) || lt_fail(error, LT_INVALID_INPUT, "it is damaged in the log");
    }
    const struct lt_value *fields = lt_view_fields(&(struct lt_event_view){arena, event, shift->setup->environment});
    struct lt_conversion conversion = {arena, error, shift->setup->environment->limits,
                                       lt_event_is_xml(event) && !event->fields ? LT_FROM_XML_BY_APP : LT_FROM_APP};
    if (lt_convert(&conversion, layout->type, fields, NULL, &record->value))
        return true;
    record->value = fields;
    return false;
}

/* A batch ends before a record that is to be rejected, and so only begins with such. */
static bool take(struct lt_shift *shift, const struct lt_event *event)
{
    struct lt_batch *batch = &shift->batch;
    struct lt_error error = {batch->arena};
    struct lt_taken_record record = {event->offset, port_of(shift, event)};
    if (!record.port || event->offset <= shift->progress.cursor) {
        if (!batch->count && event->offset > shift->passed)
            shift->passed = event->offset;
        return true;
    }
    bool fits = read_record(shift, event, &record, &error);
    bool is_condemned = event->offset == shift->stage->condemned;
    if ((!fits || is_condemned) && batch->finished < batch->count)
        return false;
    batch->records[batch->count++] = record;
    if (is_condemned)
        reject(shift, lt_buffer_string(&shift->stage->error));
    else if (!fits)
        lt_intake_refuse(shift, &error);
    return !shift->is_ending && !lt_shift_is_full(shift);
}

static void pulled(struct lt_errand *pull)
{
    struct lt_shift *shift = LT_CONTAINER(pull, struct lt_shift, pull);
    shift->is_pulling = false;
    if (pull->error.kind)
        lt_shift_fail(shift, LT_BLAME_NO_RECORD,
                      &(struct lt_error){.kind = LT_UNAVAILABLE, .reason = "its subscription is gone"});
    shift->batch.records = LT_NEW_ARRAY(pull->arena, struct lt_taken_record, pull->count);
    for (size_t i = 0; i < pull->count && !shift->is_ending && take(shift, pull->events[i]);)
        i++;
    lt_shift_end_chore(shift);
}

void lt_intake_advance(struct lt_shift *shift)
{
    if (shift->is_ending && shift->is_pulling && !shift->pull.is_abandoned)
        lt_events_abandon(&shift->pull);
    if (lt_stage_is_source(shift->plan) || shift->is_ending || shift->is_pulling || shift->is_sated ||
        lt_shift_is_paused(shift) || !lt_batch_is_stored(shift))
        return;
    int64_t cursor = shift->stage->progress.cursor;
    lt_arena_free(shift->batch.arena);
    shift->batch = (struct lt_batch){lt_arena_new()};
    shift->pull = (struct lt_errand){
        .kind = LT_PULL,
        .arena = shift->batch.arena,
        .loop = shift->setup->loop,
        .done = pulled,
        .id = shift->pull.id,
        .timeout = LONGEST_PULL,
        .most = cursor < shift->stage->careful_until ? 1 : LT_LARGEST_BATCH,
        .most_bytes = BYTES_PER_BATCH,
        .received = cursor > shift->passed ? cursor : shift->passed,
    };
    shift->is_pulling = true;
    shift->chores++;
    lt_events_ask(shift->setup->host->events, &shift->pull);
}
