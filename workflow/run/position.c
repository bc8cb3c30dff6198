/* A job's tuple. This is part of the store's format:
 *
 *   tuple = [id, version, serial, steps, frame, at]  with only the first two before the job's first commit
 *   at    = [path, label, path, label ...]          of the steps under way, for people alone
 *   frame = [index, id, turn, phase, counter, tries, started_at, due, deadline, flags, frame ...] */
#include <stdlib.h>

#include "base/pack.h"
#include "workflow/run/frame.h"

/* The store holds a job's tuple and its frames in the order of these two. */
enum {
    TUPLE_ID,
    TUPLE_VERSION,
    TUPLE_SERIAL,
    TUPLE_STEPS,
    TUPLE_ROOT,
    TUPLE_AT,
};

enum {
    FRAME_INDEX,
    FRAME_ID,
    FRAME_FLAGS = 9,
    FRAME_CHILDREN,
};

enum {
    MOST_STEPS_NAMED = 8
};

/* The store holds these bits. */
enum {
    IS_CANCELLED = 1,
    HAS_FAILED = 2,
    IS_DORMANT = 4,
};

#define NUMBERS_OF(frame)                                                                                   \
    {                                                                                                       \
        &(frame)->index, &(frame)->id, &(frame)->turn, &(frame)->phase, &(frame)->counter, &(frame)->tries, \
            &(frame)->started_at, &(frame)->due, &(frame)->deadline                                         \
    }

struct restoration {
    struct lt_run *run;
    const struct lt_stored_variable *variables; /* by scope */
    size_t count;
};

static const struct lt_value *describe_frame(struct lt_arena *arena, const struct lt_frame *frame)
{
    const int64_t *numbers[] = NUMBERS_OF(frame);
    struct lt_value *list = lt_list_new(arena);
    for (size_t i = 0; i < LT_COUNT(numbers); i++)
        lt_list_add(arena, list, lt_value_long(arena, *numbers[i]));
    int flags = frame->is_cancelled * IS_CANCELLED | frame->has_failed * HAS_FAILED | frame->is_dormant * IS_DORMANT;
    lt_list_add(arena, list, lt_value_long(arena, flags));
    LT_EACH_LINK (link, &frame->children)
        lt_list_add(arena, list, describe_frame(arena, LT_CHILD(link)));
    return list;
}

/* Names the innermost steps under way. False where there is none within the frame. */
static bool name_steps(struct lt_arena *arena, const struct lt_frame *frame, struct lt_value *at)
{
    if (frame->is_dormant || at->list.count / 2 >= MOST_STEPS_NAMED)
        return false;
    bool has_inner = false;
    LT_EACH_LINK (link, &frame->children)
        has_inner |= name_steps(arena, LT_CHILD(link), at);
    if (has_inner || !frame->step->label)
        return has_inner;
    lt_list_add(arena, at, lt_value_text(arena, LT_STRING, lt_text_of(frame->step->path)));
    lt_list_add(arena, at, lt_value_text(arena, LT_STRING, lt_text_of(frame->step->label)));
    return true;
}

static struct lt_value *new_tuple(struct lt_arena *arena, const char *id, const char *version)
{
    struct lt_value *tuple = lt_list_new(arena);
    lt_list_add(arena, tuple, lt_value_text(arena, LT_STRING, lt_text_of(id)));
    lt_list_add(arena, tuple, lt_value_text(arena, LT_STRING, lt_text_of(version)));
    return tuple;
}

struct lt_text lt_position_at_start(struct lt_arena *arena, const char *id, const char *version)
{
    return lt_pack(arena, new_tuple(arena, id, version));
}

struct lt_text lt_run_position(struct lt_arena *arena, const struct lt_run *run)
{
    struct lt_value *tuple = new_tuple(arena, run->job.id, run->job.task->app->version);
    lt_list_add(arena, tuple, lt_value_long(arena, run->serial));
    lt_list_add(arena, tuple, lt_value_long(arena, run->steps));
    lt_list_add(arena, tuple, describe_frame(arena, run->root));
    struct lt_value *at = lt_list_new(arena);
    name_steps(arena, run->root, at);
    lt_list_add(arena, tuple, at);
    return lt_pack(arena, tuple);
}

/* Whether `list` has items of `kind` from `first` up to `end`. */
static bool holds(const struct lt_value *list, size_t first, size_t end, enum lt_kind kind)
{
    if (!list || list->kind != LT_LIST || list->list.count < end)
        return false;
    while (first < end && list->list.items[first]->kind == kind)
        first++;
    return first == end;
}

bool lt_position_identify(struct lt_arena *arena, struct lt_text fields, const char **id, const char **version)
{
    const struct lt_value *tuple = lt_unpack(arena, fields);
    if (!holds(tuple, TUPLE_ID, TUPLE_SERIAL, LT_STRING))
        return false;
    *id = tuple->list.items[TUPLE_ID]->text.data;
    *version = tuple->list.items[TUPLE_VERSION]->text.data;
    return true;
}

const struct lt_value *lt_position_steps(struct lt_arena *arena, struct lt_text fields)
{
    const struct lt_value *tuple = lt_unpack(arena, fields);
    const struct lt_value *at = holds(tuple, TUPLE_AT, TUPLE_AT + 1, LT_LIST) ? tuple->list.items[TUPLE_AT] : NULL;
    struct lt_value *steps = lt_list_new(arena);
    for (size_t i = 0; at && holds(at, i, i + 2, LT_STRING); i += 2)
        lt_list_add(arena, steps,
                    lt_value_string(arena, lt_arena_format(arena, "%s: %s", at->list.items[i]->text.data,
                                                           at->list.items[i + 1]->text.data)));
    return steps;
}

static void restore_names(const struct restoration *restoration, struct lt_frame *frame)
{
    size_t low = 0;
    for (size_t high = restoration->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (restoration->variables[middle].scope < frame->id)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < restoration->count && restoration->variables[low].scope == frame->id; low++)
        lt_frame_restore_name(frame, &restoration->variables[low]);
}

static bool restore_frame(const struct restoration *restoration, struct lt_frame *parent, const struct lt_value *list)
{
    if (!holds(list, FRAME_INDEX, FRAME_CHILDREN, LT_LONG))
        return false;
    const struct lt_value *const *items = list->list.items;
    if (parent && (uint64_t)items[FRAME_INDEX]->integer >= parent->step->child_count)
        return false;
    struct lt_frame *frame =
        lt_frame_new(restoration->run, parent, items[FRAME_INDEX]->integer, items[FRAME_ID]->integer);
    int64_t *numbers[] = NUMBERS_OF(frame);
    for (size_t i = 0; i < LT_COUNT(numbers); i++)
        *numbers[i] = items[i]->integer;
    frame->is_cancelled = items[FRAME_FLAGS]->integer & IS_CANCELLED;
    frame->has_failed = items[FRAME_FLAGS]->integer & HAS_FAILED;
    frame->is_dormant = items[FRAME_FLAGS]->integer & IS_DORMANT;
    if (parent)
        parent->live_children += !frame->is_dormant;
    else
        restoration->run->root = frame;
    restore_names(restoration, frame);
    lt_frame_wake(frame);
    for (size_t i = FRAME_CHILDREN; i < list->list.count; i++)
        if (!restore_frame(restoration, frame, items[i]))
            return false;
    return true;
}

static int compare_scopes(const void *left, const void *right)
{
    int64_t one = ((const struct lt_stored_variable *)left)->scope;
    int64_t other = ((const struct lt_stored_variable *)right)->scope;
    return (one > other) - (one < other);
}

bool lt_run_restore(struct lt_run *run, struct lt_text fields, struct lt_stored_variable *variables, size_t count)
{
    const struct lt_value *tuple = lt_unpack(run->scratch, fields);
    if (tuple && tuple->kind == LT_LIST && tuple->list.count == TUPLE_SERIAL)
        return true;
    if (!holds(tuple, TUPLE_SERIAL, TUPLE_ROOT, LT_LONG) || tuple->list.count <= TUPLE_ROOT)
        return false;
    run->serial = tuple->list.items[TUPLE_SERIAL]->integer;
    run->steps = tuple->list.items[TUPLE_STEPS]->integer;
    if (count)
        qsort(variables, count, sizeof *variables, compare_scopes);
    if (count && variables[0].scope == 0)
        lt_run_note_secrets(run, NULL, lt_unpack(run->scratch, variables[0].value));
    if (!restore_frame(&(struct restoration){run, variables, count}, NULL, tuple->list.items[TUPLE_ROOT]))
        return false;
    /* Only a retry puts the remains of a job that has ended back into a tuple. */
    if (run->root->is_dormant) {
        run->steps = 0;
        lt_frame_revive(run->root);
    }
    return true;
}
