/* `wait`, for an event. A durable job leaves a subscription (see question.h) and sleeps; any other keeps a vigil.
 *
 * `counter` is when the time is up, or 0. An event that the log has by then still counts, however late the hub gets to
 * it, so before the step times out it asks whether the hub has looked as far as `tries`, the log's head at that time.
 * The job's root has a note for each question that was answered, with the offset of its last answer. */
#include "base/identity.h"
#include "base/pack.h"
#include "base/quantity.h"
#include "workflow/discretion.h"
#include "workflow/events/interest.h"
#include "workflow/events/question.h"
#include "workflow/events/vigil.h"
#include "workflow/run/frame.h"

#define NOTE_FILTERS "#filters" /* only in a job that is not durable */

enum {
    QUESTION_DIGITS = 32,
    PAUSE_WHILE_BEHIND = 20,
};

struct settings {
    struct lt_interest interest;
    const struct lt_type *names; /* known at this step */
    int64_t timeout;
};

/* One of the two is in use. */
struct effect {
    struct lt_arena *arena;
    struct lt_frame *frame;
    struct lt_errand inspection;
    struct lt_vigil vigil;
};

/* The settings stand within `wait` or beside it. */
static const struct lt_node *holder_of(struct lt_reader *reader, const struct lt_node *node, const char *key)
{
    const struct lt_node *inner = lt_node_get(node, "wait");
    if (lt_node_get(inner, key) && lt_node_get(node, key))
        lt_mistake(reader, lt_node_get(node, key)->key->place, "`%s` stands within `wait` already", key);
    return lt_node_get(inner, key) ? inner : node;
}

static void read_step(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    struct lt_reader *reader = reading->reader;
    struct settings *settings = step->settings = LT_NEW(reading->arena, struct settings);
    const struct lt_node *topic = lt_read_required(reader, node, "wait");
    if (topic && topic->kind == LT_NODE_MAPPING) {
        lt_read_keys(reader, topic, "topic where timeout as");
        settings->timeout = lt_read_duration(reader, lt_node_get(topic, "timeout"), 0);
        topic = lt_read_required(reader, topic, "topic");
    }
    if (holder_of(reader, node, "timeout") == node)
        settings->timeout = step->timeout;
    step->timeout = 0;
    settings->names = lt_name_flow_copy(reading->arena, &reading->flow).names;
    settings->interest = lt_interest_read(reading, topic, lt_node_get(holder_of(reader, node, "where"), "where"));
    reading->task->waits = true;
    lt_step_read_as(reading, holder_of(reader, node, "as"), step, "event", settings->interest.event);
    if (lt_same(step->makes, "event") && settings->interest.where && settings->interest.where->expression)
        lt_reading_defer_uses(reading, reading->use_count - 1);
}

/* Of a record, only the members that `where` reads: they are stored with the subscription, and held in memory. */
static void add_variable(struct lt_arena *arena, struct lt_value *variables, const struct lt_expression *where,
                         const char *name, const struct lt_value *value)
{
    if (!value || !lt_expression_reads(where, name, NULL))
        return;
    if (value->kind == LT_RECORD) {
        struct lt_value *part = lt_record_new(arena);
        for (size_t i = 0; i < value->record.count; i++)
            if (lt_expression_reads(where, name, value->record.members[i].name))
                lt_record_add(arena, part, value->record.members[i].name, value->record.members[i].value);
        value = part;
    }
    lt_record_set(arena, variables, name, value);
}

static const struct lt_value *variables_of(const struct lt_frame *frame, const struct settings *settings)
{
    if (!settings->interest.where)
        return NULL;
    struct lt_arena *arena = frame->run->scratch;
    const struct lt_expression *where = settings->interest.where->expression;
    struct lt_value *variables = lt_record_new(arena);
    add_variable(arena, variables, where, "request", frame->run->job.occasion.request);
    add_variable(arena, variables, where, "context", frame->run->job.occasion.context);
    add_variable(arena, variables, where, "step", lt_frame_step_value(arena, frame));
    for (size_t i = 0; i < settings->names->field_count; i++) {
        const char *name = settings->names->fields[i].name;
        const struct lt_value *value = lt_frame_look_up(frame, name);
        if (!lt_same(name, "event"))
            add_variable(arena, variables, where, name, value ? value : &lt_null);
    }
    return variables;
}

static const char *bookmark_of(const struct lt_frame *frame)
{
    return lt_arena_format(frame->run->scratch, "#after %s", lt_frame_note(frame, LT_NOTE_QUESTION)->text.data);
}

static struct lt_terms terms_of(const struct lt_frame *frame, const struct lt_value *filters)
{
    const struct lt_value *last = lt_frame_note(frame->run->root, bookmark_of(frame));
    return (struct lt_terms){.filters = filters,
                             .start = {LT_AFTER_OFFSET, last ? last->integer : frame->run->job.since}};
}

static const struct lt_value *compute_filters(struct lt_frame *frame, const struct settings *settings)
{
    struct lt_run *run = frame->run;
    const struct lt_interest *interest = &settings->interest;
    const struct lt_value *topic;
    if (!lt_frame_evaluate(frame, interest->topic, lt_type_builtin(LT_TYPE_STRING), &topic))
        return NULL;
    if (strlen(topic->text.data) != topic->text.size)
        lt_error_set(&run->error, LT_INVALID_INPUT, "the topic has a NUL character");
    if (run->error.kind || !lt_interest_check_topic(interest, topic->text.data, &run->error)) {
        if (interest->topic->is_sensitive)
            lt_formula_fail_discreetly(interest->topic, &run->error);
        return NULL;
    }
    struct lt_value *shown = lt_record_new(run->scratch);
    lt_record_add(run->scratch, shown, "topic", topic);
    lt_frame_keep(frame, LT_NOTE_INPUTS, shown);
    return lt_interest_filters(run->scratch, interest, topic->text.data, variables_of(frame, settings));
}

static bool ask(struct lt_frame *frame, const struct settings *settings)
{
    struct lt_run *run = frame->run;
    struct lt_arena *arena = run->scratch;
    const struct lt_value *filters = compute_filters(frame, settings);
    if (!filters)
        return false;
    const char *question = lt_arena_copy(arena, lt_digest(arena, lt_pack(arena, filters)), QUESTION_DIGITS);
    lt_frame_keep(frame, LT_NOTE_QUESTION, lt_value_string(arena, question));
    if (lt_frame_note(frame, LT_NOTE_ANSWER))
        lt_frame_keep(frame, LT_NOTE_ANSWER, NULL);
    frame->due = frame->counter = settings->timeout ? lt_run_now(run) + settings->timeout : 0;
    frame->tries = 0;
    if (!run->job.number) {
        frame->due = 0;
        lt_frame_keep(frame, NOTE_FILTERS, filters);
        return true;
    }
    struct lt_terms terms = terms_of(frame, filters);
    lt_question_address(arena, &terms, run->job.id, frame->id);
    return lt_events_subscribe(run->job.host->events, lt_run_unit(run), &terms, &run->error);
}

static void unsubscribe(struct lt_frame *frame)
{
    struct lt_run *run = frame->run;
    if (run->job.number)
        lt_events_unsubscribe(run->job.host->events, lt_run_unit(run),
                              lt_question_id(run->scratch, run->job.id, frame->id), false);
}

static enum lt_progress time_out(struct lt_frame *frame)
{
    struct lt_run *run = frame->run;
    const struct settings *settings = frame->step->settings;
    lt_error_set(&run->error, LT_TIMEOUT, "no such event came within its timeout, %s",
                 lt_duration_text(run->scratch, settings->timeout));
    return LT_STEP_FAILS;
}

static enum lt_progress accept_answer(struct lt_frame *frame, const struct lt_value *answer)
{
    struct lt_run *run = frame->run;
    const struct lt_value *event = lt_record_get(answer, "event");
    const struct lt_value *offset = lt_record_get(answer, "offset");
    if (frame->counter && lt_record_get(answer, "time")->integer > frame->counter)
        return time_out(frame);
    const struct lt_type *type = lt_channel_of(&run->job.task->app->channels, lt_record_string(event, "topic"))->type;
    if (type && lt_type_has_secrets(type))
        lt_run_note_secrets(run, type, lt_record_get(event, "body"));
    if (!lt_frame_assign(frame, frame->step->makes, event))
        return LT_STEP_FAILS;
    const char *bookmark = bookmark_of(frame);
    const struct lt_value *last = lt_frame_note(run->root, bookmark);
    if (!last || last->integer < offset->integer)
        lt_frame_keep(run->root, bookmark, offset);
    /* The answer may be to the subscription from before a retry, and then the new one is there still. */
    if (frame->phase)
        unsubscribe(frame);
    lt_frame_trace(frame, lt_frame_note(frame, LT_NOTE_INPUTS), event, NULL);
    return LT_STEP_DONE;
}

static enum lt_progress advance(struct lt_frame *frame)
{
    if (!lt_frame_note(frame, LT_NOTE_QUESTION) && !ask(frame, frame->step->settings))
        return LT_STEP_FAILS;
    if (lt_frame_note(frame, LT_NOTE_ANSWER))
        return accept_answer(frame, lt_frame_note(frame, LT_NOTE_ANSWER));
    if (!frame->run->job.number || (frame->counter && lt_run_now(frame->run) >= frame->due)) {
        frame->due = 0;
        lt_frame_request_effect(frame);
    }
    return LT_STEP_WAITS;
}

static void inspected(struct lt_errand *errand)
{
    lt_frame_resume(LT_CONTAINER(errand, struct effect, inspection)->frame);
}

static void vigil_ended(struct lt_vigil *vigil)
{
    lt_frame_resume(LT_CONTAINER(vigil, struct effect, vigil)->frame);
}

static void begin(struct lt_frame *frame)
{
    struct lt_run *run = frame->run;
    struct lt_events *events = run->job.host->events;
    struct lt_arena *arena = lt_arena_new();
    struct effect *effect = frame->effect = LT_NEW(arena, struct effect);
    *effect = (struct effect){arena, frame};
    if (run->job.number) {
        effect->inspection = (struct lt_errand){
            LT_INSPECT,          arena, run->job.loop, inspected, lt_question_id(arena, run->job.id, frame->id),
            .error.arena = arena};
        lt_events_ask(events, &effect->inspection);
        return;
    }
    effect->vigil =
        (struct lt_vigil){arena, run->job.loop, events, lt_run_environment(run)->clock, frame->counter, vigil_ended};
    struct lt_terms terms = terms_of(frame, lt_value_copy(arena, lt_frame_note(frame, NOTE_FILTERS)));
    lt_vigil_start(&effect->vigil, &terms);
}

/* An inspection ends soon by itself. */
static void interrupt(struct lt_frame *frame, enum lt_wish wish)
{
    (void)wish;
    if (!frame->run->job.number)
        lt_vigil_abandon(&((struct effect *)frame->effect)->vigil);
}

/* The courier tells the run before the hub can say that the subscription is gone, so no answer is on its way then. */
static enum lt_progress finish_inspection(struct lt_frame *frame, const struct lt_errand *inspection)
{
    const struct lt_standing *standing = &inspection->standing;
    if (lt_frame_note(frame, LT_NOTE_ANSWER))
        return accept_answer(frame, lt_frame_note(frame, LT_NOTE_ANSWER));
    if (!frame->tries)
        frame->tries = standing->head;
    if (inspection->error.kind ? inspection->error.kind == LT_NOT_FOUND
                               : !standing->is_behind || standing->cursor >= frame->tries)
        return time_out(frame);
    frame->due = lt_run_now(frame->run) + PAUSE_WHILE_BEHIND;
    return LT_STEP_WAITS;
}

static enum lt_progress finish_vigil(struct lt_frame *frame, const struct lt_vigil *vigil)
{
    struct lt_run *run = frame->run;
    if (vigil->is_abandoned)
        return LT_STEP_WAITS;
    if (vigil->event)
        return accept_answer(frame, lt_answer_of(run->scratch, vigil->event, lt_run_environment(run)));
    if (!vigil->error.kind)
        return time_out(frame);
    lt_error_copy(&run->error, &vigil->error);
    return LT_STEP_FAILS;
}

static enum lt_progress finish(struct lt_frame *frame)
{
    const struct effect *effect = frame->effect;
    lt_arena_adopt(frame->run->scratch, effect->arena);
    if (lt_frame_is_winding_down(frame))
        return LT_STEP_WAITS;
    return frame->run->job.number ? finish_inspection(frame, &effect->inspection) : finish_vigil(frame, &effect->vigil);
}

/* `phase` says from now on that the question has been asked before. */
static bool recover(struct lt_frame *frame)
{
    if (lt_frame_note(frame, LT_NOTE_QUESTION)) {
        unsubscribe(frame);
        lt_frame_keep(frame, LT_NOTE_QUESTION, NULL);
    }
    frame->phase = 1;
    return false;
}

const struct lt_step_kind lt_wait_step = {
    .name = "wait",
    .keys = "where as",
    .read = read_step,
    .advance = advance,
    .recover = recover,
    .begin = begin,
    .interrupt = interrupt,
    .finish = finish,
};
