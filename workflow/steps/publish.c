/* `publish`. The event is committed with its step. `tries` counts how often publishers were held back. */
#include "workflow/discretion.h"
#include "workflow/events/publication.h"
#include "workflow/run/frame.h"

enum {
    FIRST_PAUSE = 50,
    MOST_DOUBLINGS = 5,
};

static void read_step(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    step->settings = lt_publication_read(reading, node, lt_type_record_new(reading->arena));
}

static bool evaluate(void *frame, const struct lt_formula *formula, const struct lt_type *type,
                     const struct lt_value **result)
{
    return lt_frame_evaluate(frame, formula, type, result);
}

static void trace(struct lt_frame *frame, const struct lt_event *event)
{
    struct lt_run *run = frame->run;
    struct lt_arena *arena = run->scratch;
    const struct lt_type *type = lt_channel_of(&run->job.task->app->channels, event->topic)->type;
    /* XML cannot be searched field by field. */
    if (type && lt_type_has_secrets(type))
        lt_run_note_secrets(run, event->body->kind == LT_XML ? NULL : type, event->body);
    struct lt_value *shown = lt_record_new(arena);
    lt_record_add_string(arena, shown, "topic", event->topic);
    lt_record_add_string(arena, shown, "id", event->id);
    lt_record_add(arena, shown, "body", event->body);
    lt_frame_trace(frame, shown, NULL, NULL);
}

static enum lt_progress advance(struct lt_frame *frame)
{
    struct lt_run *run = frame->run;
    const struct lt_publication *publication = frame->step->settings;
    if (lt_run_now(run) < frame->due)
        return LT_STEP_WAITS;
    struct lt_event event = {.body = &lt_empty_record, .trace = run->job.occasion.trace};
    if (!lt_publication_evaluate(publication, &(struct lt_evaluator){evaluate, frame, &run->error}, &event))
        return LT_STEP_FAILS;
    if (lt_publication_send(publication, run->job.host->events, lt_run_unit(run), &event, &run->error)) {
        trace(frame, &event);
        return LT_STEP_DONE;
    }
    if (run->error.kind != LT_UNAVAILABLE)
        return LT_STEP_FAILS;
    frame->due = lt_run_now(run) + (FIRST_PAUSE << frame->tries);
    frame->tries += frame->tries < MOST_DOUBLINGS;
    return LT_STEP_WAITS;
}

const struct lt_step_kind lt_publish_step = {
    .name = "publish",
    .keys = LT_PUBLICATION_KEYS,
    .read = read_step,
    .advance = advance,
};
