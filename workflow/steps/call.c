/* `call`, of a component's method or of another task. The inputs are computed once and kept as a note, so that every
 * attempt has the same. `counter` is the number of attempts, and `tries` that of retries since the step last began. */
#include "workflow/discretion.h"
#include "workflow/retries.h"
#include "workflow/rights.h"
#include "workflow/run/frame.h"

#define NOTE_NOT_BEFORE "#not_before" /* the time that the peer asked us to wait for */
#define NOTE_TIMED_OUT "#timed_out"   /* the last attempt did, and may be joined */

/* The store holds these numbers, in a job's frames. */
enum phase {
    NEW,
    PREPARED,
    UNDER_WAY,
    ANSWERED, /* by a task, whose outputs are a note */
};

struct call {
    const struct lt_method *method; /* one of these two */
    const struct lt_task *task;
    const struct lt_type *inputs;
    const struct lt_type *outputs;
    const struct lt_formula *with;
    struct lt_retries retries;
    int64_t timeout; /* of each attempt */
    bool is_at_most_once;
    bool has_secrets;
};

static void report_unknown_target(struct lt_reading *reading, const struct lt_node *target)
{
    const struct lt_app *app = reading->task->app;
    struct lt_text rest = target->text;
    struct lt_text component = lt_text_split(&rest, '.');
    struct lt_nearest nearest = {.wanted = target->text.data};
    for (size_t i = 0; i < app->task_count; i++)
        lt_nearest_offer(&nearest, app->tasks[i]->name);
    for (size_t i = 0; i < app->component_count; i++) {
        const struct lt_component *known = app->components[i];
        bool is_meant = lt_text_is(component, known->name);
        if (is_meant && !known->method_count)
            return;
        if (is_meant && !rest.size) {
            lt_mistake(reading->reader, target->place, "%s has methods; call one, as in %s", known->name,
                       known->methods[0]->label);
            return;
        }
        for (size_t j = 0; j < known->method_count; j++)
            lt_nearest_offer(&nearest, known->methods[j]->label);
    }
    lt_mistake(reading->reader, target->place, "there is no component or task %s%s",
               lt_quote(reading->arena, target->text), lt_nearest_hint(reading->arena, &nearest));
}

static void read_target(struct lt_reading *reading, const struct lt_node *target, struct lt_step *step)
{
    struct call *call = step->settings;
    struct lt_task *caller = reading->task;
    struct lt_task *task = lt_app_task(caller->app, target->text.data, NULL);
    call->method = lt_app_method(caller->app, target->text.data);
    if (call->method) {
        call->inputs = call->method->inputs;
        call->outputs = call->method->outputs;
        caller->calls_remote |= call->method->component->kind->is_remote;
        lt_task_add_guard(caller, call->method->component->name, call->method->component->executors);
    } else if (task) {
        call->task = task;
        call->inputs = task->inputs;
        call->outputs = task->outputs;
        *LT_PUSH(reading->arena, step->children, step->child_count) = task->body;
        *LT_PUSH(reading->arena, caller->callees, caller->callee_count) = (struct lt_callee){task, target->place};
    } else {
        report_unknown_target(reading, target);
    }
}

const char *lt_call_default_name(struct lt_arena *arena, const char *target)
{
    char *name = lt_arena_string(arena, strchr(target, '.') ? strchr(target, '.') + 1 : target);
    for (char *at = strpbrk(name, "-."); at; at = strpbrk(at, "-."))
        *at = '_';
    return name;
}

static void read_step(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    struct lt_reader *reader = reading->reader;
    struct call *call = step->settings = LT_NEW(reading->arena, struct call);
    call->inputs = call->outputs = lt_type_builtin(LT_TYPE_ANY);
    const struct lt_node *target = lt_read_required(reader, node, "call");
    const char *name = target && target->kind == LT_NODE_SCALAR ? target->text.data : NULL;
    if (name)
        read_target(reading, target, step);
    else if (target)
        lt_mistake(reader, target->place, "call: expected the name of a component or a task");
    call->with = lt_formula_read_fields(reading, node, "with", call->inputs,
                                        lt_arena_format(reading->arena, "input of %s", name ? name : "the call"));
    call->retries = lt_retries_read(reader, lt_node_get(node, "retries"));
    call->timeout = step->timeout;
    step->timeout = 0;
    call->is_at_most_once = lt_read_boolean(reader, lt_node_get(node, "at_most_once"), false);
    if (call->is_at_most_once && call->task)
        lt_mistake(reader, lt_node_get(node, "at_most_once")->key->place,
                   "at_most_once is for the call of a component; put it on the steps of %s", name);
    call->has_secrets = lt_type_has_secrets(call->inputs) || lt_type_has_secrets(call->outputs);
    lt_step_read_as(reading, node, step, name ? lt_call_default_name(reading->arena, name) : NULL, call->outputs);
    if (step->makes && call->method)
        reading->made[reading->made_count - 1].component = call->method->component->name;
}

static bool prepare(struct lt_frame *frame, const struct call *call)
{
    const struct lt_value *inputs;
    if (!lt_frame_evaluate(frame, call->with, call->inputs, &inputs))
        return false;
    if (call->has_secrets)
        lt_run_note_secrets(frame->run, call->inputs, inputs);
    lt_frame_keep(frame, LT_NOTE_INPUTS, inputs);
    frame->phase = PREPARED;
    return true;
}

static enum lt_progress accept_outputs(struct lt_frame *frame, const struct lt_value *outputs)
{
    const struct call *call = frame->step->settings;
    if (call->has_secrets)
        lt_run_note_secrets(frame->run, call->outputs, outputs);
    if (!lt_frame_assign(frame, frame->step->makes, outputs))
        return LT_STEP_FAILS;
    lt_frame_trace(frame, lt_frame_note(frame, LT_NOTE_INPUTS), outputs, NULL);
    return LT_STEP_DONE;
}

/* A task is retried from the step that failed, so what it had done is not done again. */
static enum lt_progress advance_task(struct lt_frame *frame, const struct call *call)
{
    if (frame->phase == ANSWERED)
        return accept_outputs(frame, lt_frame_note(frame, LT_NOTE_RESULT));
    if (frame->phase == UNDER_WAY)
        return LT_STEP_WAITS;
    if (lt_link_is_empty(&frame->children))
        lt_frame_start(frame->run, frame, 0, LT_NO_TURN);
    else if (!frame->live_children)
        lt_frame_revive(LT_CHILD(frame->children.next));
    lt_frame_limit(LT_CHILD(frame->children.next), call->timeout);
    frame->phase = UNDER_WAY;
    frame->counter++;
    return LT_STEP_WAITS;
}

static bool outlives_server(const struct lt_method *method)
{
    return method->rejoins || method->component->kind->outlives_server;
}

static enum lt_progress advance_component(struct lt_frame *frame, const struct call *call)
{
    /* A frame that is under way and not busy was cut off, by a crash or a stop. A call that outlives the server is
     * joined again, and not repeated. */
    if (frame->phase == UNDER_WAY && call->is_at_most_once && !outlives_server(call->method)) {
        lt_error_set(
            &frame->run->error, LT_COMPONENT_FAILED,
            "the server stopped during the call, which may have taken effect, and at_most_once forbids another");
        frame->run->outcome = lt_effect_name(LT_OUTCOME_UNKNOWN);
        return LT_STEP_FAILS;
    }
    if (lt_frame_request_effect(frame) && frame->phase == PREPARED) {
        frame->phase = UNDER_WAY;
        frame->counter++;
    }
    return LT_STEP_WAITS;
}

static enum lt_progress advance(struct lt_frame *frame)
{
    const struct call *call = frame->step->settings;
    if (frame->phase == NEW && !prepare(frame, call))
        return LT_STEP_FAILS;
    if (frame->due && lt_run_now(frame->run) < frame->due)
        return LT_STEP_WAITS;
    frame->due = 0;
    return call->task ? advance_task(frame, call) : advance_component(frame, call);
}

static void child_done(struct lt_frame *frame, struct lt_frame *body)
{
    lt_frame_keep(frame, LT_NOTE_RESULT, lt_frame_note(body, LT_NOTE_RESULT));
    frame->phase = ANSWERED;
}

static void attempt_done(struct lt_attempt *attempt)
{
    lt_frame_resume(attempt->owner);
}

static void begin(struct lt_frame *frame)
{
    const struct call *call = frame->step->settings;
    struct lt_run *run = frame->run;
    struct lt_arena *arena = lt_arena_new();
    struct lt_attempt *attempt = frame->effect = LT_NEW(arena, struct lt_attempt);
    attempt->call = (struct lt_call){
        .arena = arena,
        .host = run->job.host,
        .method = call->method,
        .inputs = lt_frame_note(frame, LT_NOTE_INPUTS),
        .context = run->job.occasion.context,
        .trace = run->job.occasion.trace,
        .key = lt_frame_key(arena, frame),
        .attempt = frame->counter,
        .priority = run->job.priority,
        .version = run->job.task->app->version,
        .is_durable = run->job.number != 0,
        .is_at_most_once = call->is_at_most_once,
    };
    attempt->timeout = call->timeout ? call->timeout : call->method->timeout;
    attempt->secrets = run->secrets ? lt_value_copy(arena, run->secrets) : NULL;
    attempt->loop = run->job.loop;
    attempt->done = attempt_done;
    attempt->owner = frame;
    lt_gate_enter(attempt);
}

static void interrupt(struct lt_frame *frame, enum lt_wish wish)
{
    lt_gate_interrupt(frame->effect, wish);
}

static void forget_attempt(struct lt_frame *frame)
{
    const struct call *call = frame->step->settings;
    if (!call->method || !outlives_server(call->method))
        return;
    struct lt_unit *unit = lt_run_unit(frame->run);
    call->method->component->kind->forget(lt_frame_key(unit->arena, frame), unit);
}

static enum lt_progress finish(struct lt_frame *frame)
{
    struct lt_run *run = frame->run;
    struct lt_call *call = &((struct lt_attempt *)frame->effect)->call;
    lt_arena_adopt(run->scratch, call->arena);
    if (call->error.kind == LT_CANCELLED && !lt_frame_is_winding_down(frame)) {
        if (call->effect == LT_NOT_SENT) {
            frame->phase = PREPARED;
            frame->counter--;
        }
        return LT_STEP_WAITS;
    }
    if (call->method->rejoins && (call->error.kind == LT_TIMEOUT || lt_frame_note(frame, NOTE_TIMED_OUT)))
        lt_frame_keep(frame, NOTE_TIMED_OUT, lt_value_boolean(call->error.kind == LT_TIMEOUT));
    if (!call->error.kind) {
        forget_attempt(frame);
        return accept_outputs(frame, call->outputs);
    }
    lt_error_copy(&run->error, &call->error);
    if (call->retry_after)
        lt_frame_keep(frame, NOTE_NOT_BEFORE, lt_value_long(run->scratch, lt_run_now(run) + call->retry_after));
    run->detail = call->detail;
    run->outcome = lt_effect_name(call->effect);
    return LT_STEP_FAILS;
}

/* Whether the call timed out and is still there, so that another attempt only waits for it again. */
static bool can_rejoin(const struct lt_frame *frame)
{
    const struct call *call = frame->step->settings;
    const struct lt_value *note = lt_frame_note(frame, NOTE_TIMED_OUT);
    return call->method && frame->has_failed && note && note->boolean;
}

/* Going on with a task also repeats the calls that its failure cancelled, so each of those must allow a retry too. One
 * that is at_most_once goes by its own `retries`, whatever its callers say. */
static bool may_repeat(const struct lt_frame *frame, const struct lt_retries *retries, bool is_remote)
{
    const struct call *call = frame->step->kind == &lt_call_step ? frame->step->settings : NULL;
    if (call && call->is_at_most_once) {
        retries = &call->retries;
        is_remote = true;
    }
    bool was_cut_off = call && call->method && frame->phase == UNDER_WAY;
    enum lt_effect effect =
        frame->has_failed ? lt_failure_effect(lt_frame_note(frame, LT_NOTE_FAILURE)) : LT_OUTCOME_UNKNOWN;
    if ((frame->has_failed || was_cut_off) && !lt_retries_cover(retries, is_remote, effect))
        return false;
    LT_EACH_LINK (link, &frame->children)
        if (!may_repeat(LT_CHILD(link), retries, is_remote))
            return false;
    return true;
}

const struct lt_step *lt_call_in_doubt(const struct lt_frame *frame)
{
    const struct call *call = frame->step->kind == &lt_call_step ? frame->step->settings : NULL;
    if (call && call->method) {
        bool is_unknown = frame->has_failed
                              ? lt_failure_effect(lt_frame_note(frame, LT_NOTE_FAILURE)) == LT_OUTCOME_UNKNOWN
                              : frame->phase == UNDER_WAY;
        bool is_remote = call->is_at_most_once || call->method->component->kind->is_remote;
        return is_unknown && !lt_retries_cover(&call->retries, is_remote, LT_OUTCOME_UNKNOWN) ? frame->step : NULL;
    }
    LT_EACH_LINK (link, &frame->children) {
        const struct lt_step *step = lt_call_in_doubt(LT_CHILD(link));
        if (step)
            return step;
    }
    return NULL;
}

/* The latest time that a peer has asked this call, or one within it, to wait for; or 0. */
static int64_t not_before(const struct lt_frame *frame)
{
    const struct lt_value *note = lt_frame_note(frame, NOTE_NOT_BEFORE);
    int64_t latest = note ? note->integer : 0;
    LT_EACH_LINK (link, &frame->children) {
        int64_t time = not_before(LT_CHILD(link));
        latest = time > latest ? time : latest;
    }
    return latest;
}

static bool recover(struct lt_frame *frame)
{
    const struct call *call = frame->step->settings;
    if (call->task && frame->has_failed)
        lt_frame_trace(frame, lt_frame_note(frame, LT_NOTE_INPUTS), NULL, lt_frame_note(frame, LT_NOTE_FAILURE));
    bool is_remote = call->task ? call->task->calls_remote : call->method->component->kind->is_remote;
    int64_t now = lt_run_now(frame->run);
    int64_t delay = lt_retries_delay(&call->retries, frame->tries, now - frame->started_at, not_before(frame) - now);
    bool goes_on = !frame->is_cancelled && frame->phase == UNDER_WAY && delay >= 0;
    bool rejoins = goes_on && can_rejoin(frame);
    /* Here, and not where a call fails: a frame that a restart cut off can be cancelled with no call under way. */
    if (!rejoins)
        forget_attempt(frame);
    if (!rejoins && !(goes_on && may_repeat(frame, &call->retries, is_remote)))
        return false;
    lt_frame_clear_failure(frame);
    frame->phase = PREPARED;
    frame->tries++;
    frame->due = now + delay;
    return true;
}

static void revive(struct lt_frame *frame)
{
    frame->tries = 0;
    if (frame->phase == UNDER_WAY)
        frame->phase = PREPARED;
}

const struct lt_step_kind lt_call_step = {
    .name = "call",
    .keys = "with as retries at_most_once",
    .read = read_step,
    .advance = advance,
    .child_done = child_done,
    .recover = recover,
    .revive = revive,
    .begin = begin,
    .interrupt = interrupt,
    .finish = finish,
};
