/* `try`, with `catch` and `finally`. `tries` says how far `finally` is, and `counter` how often a retry has made it
 * run anew. */
#include "workflow/run/frame.h"

enum {
    BODY,
    CATCH,
    FINALLY,
};

/* The store holds the numbers of these two, in a job's frames. */
enum phase {
    NEW,
    IN_BODY,
    IN_CATCH,
    SETTLED, /* the body is done, or else `catch` is */
};

enum cleaning {
    NOT_BEGUN,
    BEGUN,
};

struct settings {
    bool catches;
};

static const struct lt_type *error_type(struct lt_arena *arena)
{
    const struct lt_type *string = lt_type_builtin(LT_TYPE_STRING);
    struct lt_type *error = lt_type_record_new(arena);
    lt_type_set_field(arena, error, "code", string);
    lt_type_set_field(arena, error, "reason", string);
    lt_type_set_field(arena, error, "step", string);
    lt_type_set_field(arena, error, "outcome", lt_type_optional(arena, string));
    lt_type_set_field(arena, error, "detail", lt_type_builtin(LT_TYPE_ANY));
    return error;
}

/* What is known when the steps read since `before` may have stopped anywhere. */
static struct lt_name_flow flow_if_stopped(struct lt_reading *reading, const struct lt_name_flow *before,
                                           size_t first_made)
{
    struct lt_name_flow flow = lt_name_flow_copy(reading->arena, before);
    lt_reading_allow_made(reading, &flow, first_made);
    return flow;
}

static void read_catch(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step,
                       const struct lt_name_flow *before)
{
    struct lt_arena *arena = reading->arena;
    struct lt_type *own = lt_type_record_new(arena);
    lt_name_flow_declare(arena, &reading->flow, *lt_type_set_field(arena, own, "error", error_type(arena)), false);
    struct lt_step *block = lt_block_read(reading, node, "catch", step);
    block->scoping = LT_OWNS_NAMES;
    block->own = own;
    lt_name_flow_carry(arena, &reading->flow, before, "error");
}

static void read_step(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    struct lt_arena *arena = reading->arena;
    struct settings *settings = step->settings = LT_NEW(arena, struct settings);
    settings->catches = lt_node_get(node, "catch");
    if (!settings->catches && !lt_node_get(node, "finally"))
        lt_mistake(reading->reader, node->place, "`try` needs `catch` or `finally` beside it");
    struct lt_name_flow before = lt_name_flow_copy(arena, &reading->flow);
    size_t first_made = reading->made_count;
    lt_block_read(reading, node, "try", step);
    struct lt_name_flow after = reading->flow;
    reading->flow = flow_if_stopped(reading, &before, first_made);
    read_catch(reading, node, step, &before);
    if (settings->catches)
        after = lt_name_flow_merge(arena, &after, &reading->flow);

    reading->flow = flow_if_stopped(reading, &before, first_made);
    first_made = reading->made_count;
    lt_block_read(reading, node, "finally", step)->is_shielded = true;
    for (size_t i = first_made; i < reading->made_count; i++)
        lt_name_flow_carry(arena, &after, &reading->flow, reading->made[i].name);
    after.is_dead |= reading->flow.is_dead;
    reading->flow = after;
}

static bool begin_finally(struct lt_frame *frame)
{
    if (frame->phase == NEW || frame->tries == BEGUN || frame->run->skips_finally ||
        !frame->step->children[FINALLY]->child_count)
        return false;
    frame->tries = BEGUN;
    frame->deadline = 0;
    lt_frame_start(frame->run, frame, FINALLY, frame->counter ? frame->counter : LT_NO_TURN);
    return true;
}

static enum lt_progress advance(struct lt_frame *frame)
{
    if (frame->phase == NEW) {
        frame->phase = IN_BODY;
        lt_frame_start(frame->run, frame, BODY, LT_NO_TURN);
    }
    return frame->live_children || begin_finally(frame) ? LT_STEP_WAITS : LT_STEP_DONE;
}

static void child_done(struct lt_frame *frame, struct lt_frame *child)
{
    frame->deadline = 0;
    if (child->index != FINALLY)
        frame->phase = SETTLED;
}

static bool recover(struct lt_frame *frame)
{
    const struct settings *settings = frame->step->settings;
    if (frame->is_cancelled || !settings->catches || frame->phase != IN_BODY)
        return begin_finally(frame);
    lt_frame_free_children(frame);
    frame->phase = IN_CATCH;
    frame->deadline = 0;
    lt_frame_keep(lt_frame_start(frame->run, frame, CATCH, LT_NO_TURN), "error", lt_frame_note(frame, LT_NOTE_FAILURE));
    lt_frame_clear_failure(frame);
    return true;
}

/* What `finally` cleaned up after is about to go on, so it is due again, with keys of its own. */
static void revive(struct lt_frame *frame)
{
    if (frame->phase == SETTLED || frame->tries != BEGUN)
        return;
    LT_EACH_LINK (link, &frame->children)
        if (LT_CHILD(link)->index == FINALLY)
            lt_frame_free(LT_CHILD(link));
    frame->tries = NOT_BEGUN;
    frame->counter++;
}

const struct lt_step_kind lt_try_step = {
    .name = "try",
    .keys = "catch finally",
    .read = read_step,
    .advance = advance,
    .child_done = child_done,
    .recover = recover,
    .revive = revive,
};
