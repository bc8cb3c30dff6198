/* `fork`. A branch that is done leaves its names with the fork's frame, which passes them on at the join. */
#include "workflow/run/frame.h"

static bool is_note(const char *name)
{
    return name[0] == '#';
}

/* Brings the names that a branch made into `joined`. `taken` has those of the branches before it. */
static void join_names(struct lt_reading *reading, struct lt_name_flow *joined, struct lt_value *taken,
                       size_t first_made)
{
    for (size_t i = first_made; i < reading->made_count; i++) {
        const struct lt_made_name *made = &reading->made[i];
        if (lt_record_get(taken, made->name))
            lt_mistake(reading->reader, made->place,
                       "another branch of the fork makes $%s too; give one of them another name, with `as` for a call",
                       made->name);
        lt_name_flow_carry(reading->arena, joined, &reading->flow, made->name);
    }
    for (size_t i = first_made; i < reading->made_count; i++)
        lt_record_set(reading->arena, taken, reading->made[i].name, &lt_null);
    joined->is_dead |= reading->flow.is_dead;
}

static void read_step(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    struct lt_arena *arena = reading->arena;
    const struct lt_node *branches = lt_read_required(reading->reader, node, "fork");
    if (!lt_read_sequence(reading->reader, branches))
        return;
    struct lt_name_flow before = reading->flow;
    struct lt_name_flow joined = lt_name_flow_copy(arena, &before);
    struct lt_value *taken = lt_record_new(arena);
    for (size_t i = 0; i < branches->count; i++) {
        const struct lt_node *branch = branches->children[i];
        struct lt_node alone = {LT_NODE_SEQUENCE, branch->place, .children = &branch, .count = 1};
        struct lt_step *block = lt_step_add(reading, step, &lt_block_step, lt_arena_format(arena, ".fork[%zu]", i));
        block->scoping = LT_OWNS_NAMES;
        size_t first_made = reading->made_count;
        reading->flow = lt_name_flow_copy(arena, &before);
        lt_steps_read(reading, branch->kind == LT_NODE_MAPPING ? &alone : branch, block);
        join_names(reading, &joined, taken, first_made);
    }
    reading->flow = joined;
}

static void child_done(struct lt_frame *frame, struct lt_frame *branch)
{
    const struct lt_value *names = &branch->names.record;
    for (size_t i = 0; i < names->record.count; i++)
        if (!is_note(names->record.members[i].name))
            lt_frame_keep(frame, names->record.members[i].name, names->record.members[i].value);
}

static bool pass_on_names(struct lt_frame *frame, const struct lt_value *names)
{
    bool has_room = true;
    for (size_t i = 0; i < names->record.count; i++)
        if (!is_note(names->record.members[i].name))
            has_room &= lt_frame_assign(frame, names->record.members[i].name, names->record.members[i].value);
    return has_room;
}

/* A `catch` or a `finally` needs to know what each branch had done, to undo it. */
static bool recover(struct lt_frame *frame)
{
    pass_on_names(frame, &frame->names.record);
    LT_EACH_LINK (link, &frame->children)
        pass_on_names(frame, &LT_CHILD(link)->names.record);
    return false;
}

/* `counter` is the number of branches begun. */
static enum lt_progress advance(struct lt_frame *frame)
{
    for (; frame->counter < (int64_t)frame->step->child_count; frame->counter++)
        lt_frame_start(frame->run, frame, frame->counter, LT_NO_TURN);
    if (frame->live_children)
        return LT_STEP_WAITS;
    if (!pass_on_names(frame, &frame->names.record))
        return LT_STEP_FAILS;
    lt_frame_trace(frame, NULL, NULL, NULL);
    return LT_STEP_DONE;
}

const struct lt_step_kind lt_fork_step = {
    .name = "fork",
    .read = read_step,
    .advance = advance,
    .child_done = child_done,
    .recover = recover,
};
