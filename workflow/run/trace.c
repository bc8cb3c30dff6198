#include "base/blob.h"
#include "base/buffer.h"
#include "base/pack.h"
#include "workflow/discretion.h"
#include "workflow/run/frame.h"

enum {
    LARGEST_TRACED_VALUE = 64 * 1024
};

const char *lt_frame_key(struct lt_arena *arena, const struct lt_frame *frame)
{
    return lt_arena_format(arena, "%s.%ld", frame->run->job.id, frame->id);
}

/* The secrets are stored as the only variable of scope 0, which is no frame's. */
void lt_run_note_secrets(struct lt_run *run, const struct lt_type *type, const struct lt_value *value)
{
    struct lt_value none = lt_empty_list;
    struct lt_value *secrets = run->secrets ? run->secrets : &none;
    size_t known = secrets->list.count;
    lt_secrets_collect(run->arena, secrets, type, value);
    if (secrets->list.count == known)
        return;
    if (!run->secrets) {
        run->secrets = lt_list_new(run->arena);
        *run->secrets = none;
    }
    if (!run->job.number)
        return;
    struct lt_unit *unit = lt_run_unit(run);
    struct lt_variable_set *set = LT_ADD(unit, LT_VARIABLE_SET, struct lt_variable_set);
    set->job = run->job.number;
    set->variable = (struct lt_stored_variable){0, "#secrets", lt_pack(unit->arena, run->secrets)};
}

struct probe {
    const struct lt_run *run;
    const struct lt_evaluation *evaluation;
};

static bool leads_to_secret(const struct lt_expression *path, void *context)
{
    const struct probe *probe = context;
    const struct lt_value *value;
    return lt_expression_evaluate(path, probe->evaluation, &value) && value &&
           !lt_value_identical(value, lt_secrets_mask(probe->run->scratch, probe->run->secrets, value));
}

/* What is computed from a secret is one too, unless it is only true or false. Returns whether anything is. */
static bool note_derived_secrets(struct lt_run *run, const struct lt_formula *formula,
                                 const struct lt_evaluation *evaluation)
{
    bool has_any = false;
    for (size_t i = 0; i < formula->count; i++)
        has_any |= note_derived_secrets(run, formula->parts[i], evaluation);
    if (!formula->expression || !(formula->is_sensitive || lt_expression_any_path(formula->expression, leads_to_secret,
                                                                                  &(struct probe){run, evaluation})))
        return has_any;
    const struct lt_value *value;
    if (lt_expression_evaluate(formula->expression, evaluation, &value) && value && value->kind != LT_BOOLEAN)
        lt_run_note_secrets(run, NULL, value);
    return true;
}

const struct lt_value *lt_frame_step_value(struct lt_arena *arena, const struct lt_frame *frame)
{
    struct lt_value *step = lt_record_new(arena);
    lt_record_add_string(arena, step, "key", lt_frame_key(arena, frame));
    lt_record_add_string(arena, step, "job", frame->run->job.id);
    return step;
}

bool lt_frame_evaluate(struct lt_frame *frame, const struct lt_formula *formula, const struct lt_type *type,
                       const struct lt_value **result)
{
    struct lt_run *run = frame->run;
    struct lt_evaluation evaluation = {lt_run_environment(run), frame->scope, run->scratch, &run->error};
    if (formula->reads_step)
        lt_record_set(run->arena, &run->given, "step", lt_frame_step_value(run->scratch, frame));
    bool reads_secret = (run->secrets || formula->is_sensitive) && note_derived_secrets(run, formula, &evaluation);
    bool is_sound = type ? lt_formula_evaluate_as(formula, type, &evaluation, result)
                         : lt_formula_evaluate(formula, &evaluation, result);
    if (formula->reads_step)
        lt_record_set(run->arena, &run->given, "step", &lt_null);
    if (!is_sound && reads_secret && run->error.kind == LT_EXPRESSION_FAILED)
        lt_formula_fail_discreetly(formula, &run->error);
    return is_sound;
}

bool lt_frame_test(struct lt_frame *frame, const struct lt_formula *condition, bool *holds)
{
    const struct lt_value *value;
    const struct lt_type *boolean = lt_type_builtin(LT_TYPE_BOOLEAN);
    if (!lt_frame_evaluate(frame, condition, &(struct lt_type){LT_TYPE_OPTIONAL, .item = boolean}, &value))
        return false;
    if (lt_value_is_null(value))
        return lt_fail(&frame->run->error, LT_EXPRESSION_FAILED,
                       "the condition is unknown, for something in it is null or absent; use IS NULL or coalesce()");
    *holds = value->boolean;
    return true;
}

/* Names the calls and turns that led to the frame, as in `report.steps[0]/7`. */
static void write_iteration(struct lt_buffer *out, const struct lt_frame *frame)
{
    if (!frame->parent)
        return;
    write_iteration(out, frame->parent);
    if (frame->turn == LT_NO_TURN && frame->step->scoping != LT_STARTS_TASK)
        return;
    if (out->size)
        lt_buffer_add_byte(out, '/');
    if (frame->turn == LT_NO_TURN)
        lt_buffer_add_string(out, frame->parent->step->path);
    else
        lt_buffer_add_integer(out, frame->turn);
}

static struct lt_text pack_for_trace(struct lt_arena *arena, struct lt_run *run, const struct lt_value *value)
{
    if (!value)
        return (struct lt_text){0};
    value = lt_value_without_blobs(run->scratch, value);
    size_t size = lt_pack(run->scratch, value).size;
    if (size > LARGEST_TRACED_VALUE)
        value = lt_value_string(run->scratch, lt_arena_format(run->scratch, "(%zu bytes, not kept)", size));
    return lt_pack(arena, lt_secrets_mask(run->scratch, run->secrets, value));
}

void lt_frame_trace(struct lt_frame *frame, const struct lt_value *inputs, const struct lt_value *outputs,
                    const struct lt_value *failure)
{
    struct lt_run *run = frame->run;
    if ((!run->job.number && !run->job.witness) || !frame->step->label)
        return;
    struct lt_arena *arena = run->job.witness ? run->scratch : lt_run_unit(run)->arena;
    struct lt_buffer iteration = {0};
    write_iteration(&iteration, frame);
    struct lt_stored_step step = {
        .job = run->job.number,
        .step = frame->step->path,
        .iteration = lt_buffer_finish(&iteration, arena).data,
        .sequence = ++run->serial,
        .label = frame->step->label,
        .attempts = frame->step->kind == &lt_call_step ? frame->counter : 1,
        .started_at = frame->started_at,
        .ended_at = lt_run_now(run),
        .inputs = pack_for_trace(arena, run, inputs),
        .outputs = pack_for_trace(arena, run, outputs),
        .fault = pack_for_trace(arena, run, failure),
    };
    if (run->job.witness)
        run->job.witness->see(run->job.witness, &step);
    else
        LT_ADD(run->unit, LT_STEP_RECORD, struct lt_step_record)->step = step;
}

const struct lt_value *lt_frame_failure(struct lt_frame *frame)
{
    struct lt_run *run = frame->run;
    struct lt_arena *arena = run->scratch;
    const char *code = run->error.code;
    const char *reason = lt_secrets_mask_text(arena, run->secrets, run->error.reason);
    /* A reason that comes with a code of its own is passed on word for word. */
    if (lt_error_has_own_code(&run->error))
        code = lt_secrets_mask_text(arena, run->secrets, code);
    else if (run->error.kind != LT_TASK_FAILED)
        reason = lt_arena_format(arena, "%s: %s", lt_step_name(arena, frame->step), reason);
    struct lt_value *failure = lt_record_new(arena);
    lt_record_add_string(arena, failure, "code", code);
    lt_record_add_string(arena, failure, "reason", reason);
    lt_record_add_string(arena, failure, "step", frame->step->path);
    lt_record_add_string(arena, failure, "outcome", run->outcome);
    lt_record_add(arena, failure, "detail", run->detail);
    return failure;
}
