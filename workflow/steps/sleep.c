/* `sleep`, for a duration or until a dateTime. `counter` is when it ends. */
#include "base/period.h"
#include "base/quantity.h"
#include "workflow/run/frame.h"

/* The store holds these numbers, in a job's frames. */
enum phase {
    AWAKE,
    ASLEEP,
};

static bool find_end(struct lt_arena *arena, const struct lt_value *value, int64_t now, int64_t *end,
                     struct lt_error *error)
{
    struct lt_text text = value && lt_kind_has_text(value->kind) ? value->text : LT_TEXT("");
    if (lt_parse_duration(text, end)) {
        *end += now;
        return true;
    }
    return lt_time_parse(text, end) ||
           lt_fail(error, LT_EXPRESSION_FAILED, "sleep: expected " LT_DURATION_FORMS ", or a dateTime, found %s",
                   lt_value_describe(arena, value));
}

static void read_step(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    const struct lt_node *time = lt_read_required(reading->reader, node, "sleep");
    if (!time)
        return;
    struct lt_formula *formula = step->settings = lt_formula_read(reading, time, lt_type_builtin(LT_TYPE_STRING));
    enum lt_type_kind kind = lt_type_required(formula->type)->kind;
    struct lt_error error = {.arena = reading->arena};
    int64_t end;
    if (formula->kind == LT_FORMULA_LITERAL && !find_end(reading->arena, formula->literal, 0, &end, &error))
        lt_mistake(reading->reader, time->place, "%s", error.reason);
    else if (kind >= LT_TYPE_INT && kind <= LT_TYPE_DECIMAL)
        lt_mistake(reading->reader, time->place, "sleep: a number needs its unit, as in \"${$seconds}s\"");
}

static enum lt_progress advance(struct lt_frame *frame)
{
    struct lt_run *run = frame->run;
    int64_t now = lt_run_now(run);
    const struct lt_value *value;
    if (frame->phase == AWAKE && (!lt_frame_evaluate(frame, frame->step->settings, NULL, &value) ||
                                  !find_end(run->scratch, value, now, &frame->counter, &run->error)))
        return LT_STEP_FAILS;
    frame->phase = ASLEEP;
    frame->due = frame->counter;
    if (now < frame->due)
        return LT_STEP_WAITS;
    lt_frame_trace(frame, NULL, NULL, NULL);
    return LT_STEP_DONE;
}

const struct lt_step_kind lt_sleep_step = {.name = "sleep", .read = read_step, .advance = advance};
