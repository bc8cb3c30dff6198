#include "workflow/steps/turns.h"

/* Whether `set` makes the name too, or the body reads it before it is first made, at `index`. */
static bool is_carried(const struct lt_reading *reading, struct lt_body_start start, size_t index)
{
    const char *name = reading->made[index].name;
    for (size_t i = index; i < reading->made_count; i++)
        if (reading->made[i].maker != LT_BY_STEP && lt_same(reading->made[i].name, name))
            return true;
    for (size_t i = start.first_use; i < reading->use_count; i++)
        if (reading->uses[i].made_count <= index && lt_expression_reads(reading->uses[i].expression, name, NULL))
            return true;
    return false;
}

void lt_turns_choose_fresh(struct lt_reading *reading, struct lt_step *body, struct lt_body_start start)
{
    struct lt_arena *arena = reading->arena;
    struct lt_value *seen = lt_record_new(arena);
    for (size_t i = start.first_made; i < reading->made_count; i++) {
        const char *name = reading->made[i].name;
        if (lt_record_get(seen, name))
            continue;
        lt_record_add(arena, seen, name, &lt_null);
        bool is_set = lt_type_field(start.flow->names, name) && !lt_type_field(start.flow->unset, name);
        if (!is_carried(reading, start, i))
            *LT_PUSH(arena, body->fresh, body->fresh_count) =
                (struct lt_fresh_name){name, is_set ? lt_arena_format(arena, "#before.%s", name) : NULL};
    }
}

struct lt_frame *lt_turn_start(struct lt_frame *loop, int64_t number)
{
    struct lt_frame *turn = lt_frame_start(loop->run, loop, 0, number);
    for (size_t i = 0; i < turn->step->fresh_count; i++) {
        const struct lt_fresh_name *fresh = &turn->step->fresh[i];
        const struct lt_value *now = lt_frame_look_up(turn, fresh->name);
        if (fresh->note && !number)
            lt_frame_keep(loop, fresh->note, now);
        else if (fresh->note || !lt_value_is_null(now))
            lt_frame_assign(turn, fresh->name, fresh->note ? lt_frame_note(loop, fresh->note) : NULL);
    }
    return turn;
}
