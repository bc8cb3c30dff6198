/* `if` and `while`. */
#include "workflow/steps/turns.h"

enum {
    THEN,
    ELSE,
};

/* The store holds these numbers, in a job's frames. */
enum phase {
    UNDECIDED,
    DECIDED,
};

static const struct lt_node *read_condition(struct lt_reading *reading, const struct lt_node *node,
                                            struct lt_step *step)
{
    const struct lt_node *condition = lt_read_required(reading->reader, node, step->kind->name);
    step->settings = lt_formula_read_expression(reading, condition, lt_type_builtin(LT_TYPE_BOOLEAN));
    return condition;
}

static bool is_always(const struct lt_node *condition, const char *truth)
{
    return condition && condition->kind == LT_NODE_SCALAR && lt_text_is_any_case(lt_text_trim(condition->text), truth);
}

static void read_branch(struct lt_reading *reading, const struct lt_node *node, const char *key, struct lt_step *step,
                        bool is_never_taken)
{
    if (is_never_taken && !lt_node_is_null(lt_node_get(node, key)))
        lt_mistake(reading->reader, lt_node_get(node, key)->place,
                   "these steps are unreachable: the condition is a constant");
    lt_block_read(reading, node, key, step);
    reading->flow.is_dead |= is_never_taken;
}

static void read_if(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    const struct lt_node *condition = read_condition(reading, node, step);
    if (!lt_node_get(node, "else"))
        lt_read_required(reading->reader, node, "then");
    struct lt_name_flow before = lt_name_flow_copy(reading->arena, &reading->flow);
    read_branch(reading, node, "then", step, is_always(condition, "false"));
    struct lt_name_flow after_then = reading->flow;
    reading->flow = before;
    read_branch(reading, node, "else", step, is_always(condition, "true"));
    reading->flow = lt_name_flow_merge(reading->arena, &after_then, &reading->flow);
}

static enum lt_progress advance_if(struct lt_frame *frame)
{
    if (frame->phase == DECIDED)
        return frame->live_children ? LT_STEP_WAITS : LT_STEP_DONE;
    bool holds;
    if (!lt_frame_test(frame, frame->step->settings, &holds))
        return LT_STEP_FAILS;
    lt_frame_trace(frame, NULL, lt_value_boolean(holds), NULL);
    frame->phase = DECIDED;
    lt_frame_start(frame->run, frame, holds ? THEN : ELSE, LT_NO_TURN);
    return LT_STEP_WAITS;
}

static void read_while(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    lt_loop_rehearse(reading, node, NULL);
    size_t first_use = reading->use_count;
    const struct lt_node *condition = read_condition(reading, node, step);
    const struct lt_node *body = lt_read_required(reading->reader, node, "do");
    if (body && body->kind == LT_NODE_SEQUENCE && !body->count)
        lt_mistake(reading->reader, body->place, "a loop needs a step, or its condition can never change");
    struct lt_name_flow before = lt_name_flow_copy(reading->arena, &reading->flow);
    struct lt_body_start start = {&before, reading->made_count, reading->use_count};
    read_branch(reading, node, "do", step, is_always(condition, "false"));
    lt_turns_choose_fresh(reading, step->children[0], start);
    lt_reading_defer_uses(reading, first_use);
    reading->flow = lt_name_flow_merge(reading->arena, &before, &reading->flow);
    reading->flow.is_dead |= is_always(condition, "true");
}

/* `counter` is the number of turns begun. */
static enum lt_progress advance_while(struct lt_frame *frame)
{
    if (frame->live_children)
        return LT_STEP_WAITS;
    bool holds;
    if (!lt_frame_test(frame, frame->step->settings, &holds))
        return LT_STEP_FAILS;
    if (holds) {
        lt_turn_start(frame, frame->counter++);
        return LT_STEP_WAITS;
    }
    lt_frame_trace(frame, NULL, lt_value_long(frame->run->scratch, frame->counter), NULL);
    return LT_STEP_DONE;
}

const struct lt_step_kind lt_if_step = {.name = "if", .keys = "then else", .read = read_if, .advance = advance_if};

const struct lt_step_kind lt_while_step = {.name = "while", .keys = "do", .read = read_while, .advance = advance_while};
