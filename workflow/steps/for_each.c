/* `for_each`. `counter` is the number of turns begun. The frame's notes are its items, and each turn's result under
 * the turn's number. */
#include <stdlib.h>

#include "workflow/steps/turns.h"

#define NOTE_ITEMS "#items"

enum {
    MOST_PARALLEL = 1000
};

/* The store holds these numbers, in a job's frames. */
enum phase {
    NEW,
    BEGUN,
};

struct loop {
    const char *item;
    const struct lt_formula *items;
    int64_t parallel;
    const char **published; /* the names that are each turn's own, of which the last turn's remain */
    size_t published_count;
};

static const struct lt_value *items_of(const struct lt_frame *frame)
{
    return lt_frame_note(frame, NOTE_ITEMS);
}

/* The last step of each turn. Its settings are the formula of the turn's result, or NULL. */
static enum lt_progress end_turn(struct lt_frame *frame)
{
    const struct lt_frame *turn = frame->parent;
    struct lt_frame *whole = turn->parent;
    const struct loop *loop = whole->step->settings;
    const struct lt_value *result = NULL;
    if (frame->step->settings && !lt_frame_evaluate(frame, frame->step->settings, NULL, &result))
        return LT_STEP_FAILS;
    for (size_t i = 0; turn->turn + 1 == (int64_t)items_of(whole)->list.count && i < loop->published_count; i++)
        if (lt_frame_note(turn, loop->published[i]) &&
            !lt_frame_assign(whole, loop->published[i], lt_frame_note(turn, loop->published[i])))
            return LT_STEP_FAILS;
    if (result)
        lt_frame_append(whole, lt_arena_format(frame->run->scratch, "%ld", turn->turn), result);
    return LT_STEP_DONE;
}

static const struct lt_step_kind end_of_turn = {.advance = end_turn};

static const struct lt_formula *read_collect(struct lt_reading *reading, const struct lt_node *node,
                                             const struct lt_step *body)
{
    const struct lt_node *collect = lt_node_get(node, "collect");
    const struct lt_node *as = lt_node_get(node, "as");
    if (collect && !as)
        lt_mistake(reading->reader, collect->key->place, "`collect` needs `as`, the name of the list that it makes");
    if (collect)
        return lt_formula_read(reading, collect, NULL);
    if (!as)
        return NULL;
    const char *name = body->child_count ? body->children[body->child_count - 1]->makes : NULL;
    if (!name) {
        lt_mistake(reading->reader, as->key->place,
                   "the loop's last step does not make one name, so say with `collect` what each turn adds");
        return NULL;
    }
    struct lt_node implied = {.place = as->place, .text = lt_text_of(lt_arena_format(reading->arena, "$%s", name))};
    return lt_formula_read(reading, &implied, NULL);
}

/* Turns that run side by side each read back what they made themselves. What `set` does to a name from before the loop
 * also reaches that name; where it reads the name too, as a running total does, all turns work on that one. */
static void choose_own_names(struct lt_reading *reading, struct lt_step *body, struct loop *loop,
                             const struct lt_name_flow *before, size_t first_made)
{
    struct lt_arena *arena = reading->arena;
    const struct lt_type *any = lt_type_builtin(LT_TYPE_ANY);
    struct lt_type *own = lt_type_record_new(arena);
    struct lt_type *updated = lt_type_record_new(arena);
    struct lt_type *passed_on = lt_type_record_new(arena);
    lt_type_set_field(arena, own, loop->item, any);
    for (size_t i = first_made; loop->parallel > 1 && i < reading->made_count; i++) {
        const struct lt_made_name *made = &reading->made[i];
        bool is_from_before = made->maker != LT_BY_STEP && lt_type_field(before->names, made->name);
        if (lt_type_field(own, made->name) || lt_type_field(updated, made->name))
            continue;
        lt_type_set_field(arena, is_from_before && made->maker == LT_BY_UPDATE ? updated : own, made->name, any);
        if (!is_from_before)
            *LT_PUSH(arena, loop->published, loop->published_count) = made->name;
        else if (made->maker == LT_BY_SET)
            lt_type_set_field(arena, passed_on, made->name, any);
    }
    body->scoping = LT_OWNS_NAMES;
    body->own = own;
    body->updated = updated;
    body->passed_on = passed_on;
}

static void read_step(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    struct lt_arena *arena = reading->arena;
    struct lt_reader *reader = reading->reader;
    const struct lt_type *any = lt_type_builtin(LT_TYPE_ANY);
    struct loop *loop = step->settings = LT_NEW(arena, struct loop);
    loop->item = lt_read_identifier(reader, lt_read_required(reader, node, "for_each"));
    loop->item = loop->item ? loop->item : "item";
    loop->items =
        lt_formula_read_expression(reading, lt_read_required(reader, node, "in"), lt_type_list_of(arena, any));
    loop->parallel = lt_read_integer(reader, lt_node_get(node, "parallel"), 1, MOST_PARALLEL, 1);
    if (!lt_node_get(node, "collect"))
        lt_read_required(reader, node, "do");

    const struct lt_type *list = lt_type_required(loop->items->type);
    struct lt_field item = {loop->item, list->item ? list->item : any, .is_sensitive = loop->items->is_sensitive};
    if (loop->parallel == 1)
        lt_loop_rehearse(reading, node, &item);
    struct lt_name_flow before = lt_name_flow_copy(arena, &reading->flow);
    struct lt_body_start start = {&before, reading->made_count, reading->use_count};
    lt_name_flow_declare(arena, &reading->flow, item, false);
    struct lt_step *body = lt_block_read(reading, node, "do", step);
    const struct lt_formula *collect = read_collect(reading, node, body);
    lt_step_add(reading, body, &end_of_turn, ".collect")->settings = (void *)collect;

    choose_own_names(reading, body, loop, &before, start.first_made);
    lt_turns_choose_fresh(reading, body, start);
    lt_reading_defer_uses(reading, start.first_use);
    reading->flow = lt_name_flow_merge(arena, &before, &reading->flow);
    lt_name_flow_carry(arena, &reading->flow, &before, item.name);
    lt_step_read_as(reading, node, step, NULL, lt_type_list_of(arena, collect ? collect->type : any));
}

static bool begin_loop(struct lt_frame *frame, const struct loop *loop)
{
    struct lt_run *run = frame->run;
    const struct lt_value *items;
    if (!lt_frame_evaluate(frame, loop->items, NULL, &items))
        return false;
    if (!items || items->kind != LT_LIST)
        return lt_fail(&run->error, LT_EXPRESSION_FAILED, "in: expected a list, found %s",
                       lt_value_describe(run->scratch, items));
    lt_frame_keep(frame, NOTE_ITEMS, items);
    frame->phase = BEGUN;
    return true;
}

static const struct lt_value *gather_results(const struct lt_frame *frame, size_t count)
{
    struct lt_arena *arena = frame->run->scratch;
    struct lt_value *results = lt_list_new(arena);
    for (size_t i = 0; i < count; i++)
        lt_list_add(arena, results, NULL);
    const struct lt_value *notes = &frame->names.record;
    for (size_t i = 0; i < notes->record.count; i++) {
        const struct lt_member *note = &notes->record.members[i];
        size_t turn = lt_is_digit(note->name[0]) ? strtoul(note->name, NULL, 10) : count;
        if (turn < count)
            results->list.items[turn] = note->value;
    }
    return results;
}

static enum lt_progress advance(struct lt_frame *frame)
{
    const struct loop *loop = frame->step->settings;
    if (frame->phase == NEW && !begin_loop(frame, loop))
        return LT_STEP_FAILS;
    const struct lt_value *items = items_of(frame);
    for (; frame->counter < (int64_t)items->list.count && (int64_t)frame->live_children < loop->parallel;
         frame->counter++) {
        if (!lt_run_check_memory(frame->run))
            return LT_STEP_FAILS;
        lt_frame_keep(lt_turn_start(frame, frame->counter), loop->item, items->list.items[frame->counter]);
    }
    if (frame->live_children)
        return LT_STEP_WAITS;
    const struct lt_value *results = frame->step->makes ? gather_results(frame, items->list.count) : NULL;
    if (results && !lt_frame_assign(frame, frame->step->makes, results))
        return LT_STEP_FAILS;
    lt_frame_trace(frame, NULL, results, NULL);
    return LT_STEP_DONE;
}

const struct lt_step_kind lt_for_each_step = {
    .name = "for_each",
    .keys = "in do parallel collect as",
    .read = read_step,
    .advance = advance,
};
