#include "base/pack.h"
#include "base/quantity.h"
#include "workflow/run/frame.h"

enum {
    LEAST_GARBAGE_TO_TIDY = 16 * 1024,
    ARENA_SIZE = 2048, /* that an empty one takes */
};

/* Yields the frame's arena. Each call is followed by account(). */
static struct lt_arena *open_names(struct lt_frame *frame)
{
    if (frame->names.arena)
        frame->run->memory -= ARENA_SIZE + lt_arena_held(frame->names.arena);
    else
        frame->names.arena = lt_arena_new();
    return frame->names.arena;
}

static void account(struct lt_frame *frame)
{
    frame->run->memory += ARENA_SIZE + lt_arena_held(frame->names.arena);
}

static void free_arena(void *arena)
{
    lt_arena_free(arena);
}

/* Values that were replaced stay in the arena, so a loop would fill it. Notes alone are never moved: a task that is
 * called reads its inputs from its caller's. */
static void tidy(struct lt_frame *frame)
{
    struct lt_frame_names *names = &frame->names;
    if (frame->step->scoping == LT_SHARES_NAMES ||
        lt_arena_held(names->arena) < 2 * names->held_when_tidy + LEAST_GARBAGE_TO_TIDY)
        return;
    lt_arena_on_free(frame->run->scratch, free_arena, names->arena);
    names->arena = lt_arena_new();
    struct lt_value *records[] = {&names->record, &names->changed};
    for (size_t i = 0; i < LT_COUNT(records); i++) {
        struct lt_value old = *records[i];
        *records[i] = lt_empty_record;
        for (const struct lt_member *member = old.record.members; old.record.count--; member++)
            lt_record_add(names->arena, records[i], lt_arena_string(names->arena, member->name),
                          lt_value_copy(names->arena, member->value));
    }
    names->held_when_tidy = lt_arena_held(names->arena);
}

void lt_frame_keep(struct lt_frame *frame, const char *name, const struct lt_value *value)
{
    struct lt_frame_names *names = &frame->names;
    struct lt_arena *arena = open_names(frame);
    name = lt_arena_string(arena, name);
    lt_record_set(arena, &names->record, name, value ? lt_value_copy(arena, value) : NULL);
    if (frame->run->job.number) {
        lt_record_set(arena, &names->changed, name, &lt_null);
        if (lt_link_is_empty(&names->link))
            lt_link_add(&frame->run->changed, &names->link);
    }
    tidy(frame);
    account(frame);
}

static void store_name(struct lt_frame *frame, const char *name, const struct lt_value *value)
{
    struct lt_unit *unit = lt_run_unit(frame->run);
    struct lt_variable_set *set = LT_ADD(unit, LT_VARIABLE_SET, struct lt_variable_set);
    set->job = frame->run->job.number;
    set->variable =
        (struct lt_stored_variable){frame->id, lt_arena_string(unit->arena, name), lt_pack(unit->arena, value)};
    frame->names.is_stored = true;
}

void lt_frame_append(struct lt_frame *frame, const char *name, const struct lt_value *value)
{
    struct lt_arena *arena = open_names(frame);
    lt_record_add(arena, &frame->names.record, lt_arena_string(arena, name), lt_value_copy(arena, value));
    account(frame);
    if (frame->run->job.number)
        store_name(frame, name, value);
}

void lt_frame_restore_name(struct lt_frame *frame, const struct lt_stored_variable *variable)
{
    struct lt_arena *arena = open_names(frame);
    lt_record_add(arena, &frame->names.record, lt_arena_string(arena, variable->name),
                  lt_unpack(arena, variable->value));
    frame->names.is_stored = true;
    account(frame);
}

static const struct lt_value *look_up(const struct lt_scope *scope, const char *name)
{
    const struct lt_value *value = NULL;
    for (; scope && !value; scope = scope->outer)
        value = lt_record_get(scope->variables, name);
    return value;
}

const struct lt_value *lt_frame_look_up(const struct lt_frame *frame, const char *name)
{
    return look_up(frame->scope, name);
}

static bool owns(const struct lt_step *step, const char *name)
{
    return step->scoping != LT_SHARES_NAMES && (!step->own || lt_type_field(step->own, name));
}

bool lt_run_check_memory(struct lt_run *run)
{
    int64_t limit = lt_run_environment(run)->limits->job_memory;
    return (int64_t)run->memory <= limit ||
           lt_fail(&run->error, LT_LIMIT_EXCEEDED, "the job's data is larger than limits.job_memory, %s",
                   lt_size_text(run->scratch, limit));
}

/* A name that parallel turns update is not hidden by a fork within a turn. */
static struct lt_frame *owner_of(struct lt_frame *frame, const char *name)
{
    for (struct lt_frame *outer = frame; outer->step->scoping != LT_STARTS_TASK; outer = outer->parent)
        if (outer->step->updated && lt_type_field(outer->step->updated, name)) {
            frame = outer;
            break;
        }
    while (!owns(frame->step, name))
        frame = frame->parent;
    return frame;
}

bool lt_frame_assign(struct lt_frame *frame, const char *name, const struct lt_value *value)
{
    frame = owner_of(frame, name);
    if (frame->step->passed_on && lt_type_field(frame->step->passed_on, name))
        lt_frame_assign(frame->parent, name, value);
    /* Were the name just removed, one that it hides would show again. */
    if (!value && look_up(frame->own_scope.outer, name))
        value = &lt_null;
    lt_frame_keep(frame, name, value);
    return lt_run_check_memory(frame->run);
}

void lt_frame_drop_names(struct lt_frame *frame)
{
    struct lt_run *run = frame->run;
    if (!frame->names.arena)
        return;
    if (frame->names.is_stored && !run->end) {
        struct lt_variable_set *drop = LT_ADD(lt_run_unit(run), LT_SCOPE_DROP, struct lt_variable_set);
        drop->job = run->job.number;
        drop->variable.scope = frame->id;
    }
    lt_link_remove(&frame->names.link);
    lt_arena_free(open_names(frame));
}

void lt_run_store_names(struct lt_run *run)
{
    LT_EACH_LINK (link, &run->changed) {
        struct lt_frame *frame = LT_CONTAINER(link, struct lt_frame, names.link);
        const struct lt_value *changed = &frame->names.changed;
        for (size_t i = 0; i < changed->record.count; i++)
            store_name(frame, changed->record.members[i].name, lt_frame_note(frame, changed->record.members[i].name));
        frame->names.changed = lt_empty_record;
        lt_link_remove(link);
    }
}
