#include "workflow/schedule/schedule.h"

#include <stdlib.h>

#include "base/calendar.h"
#include "workflow/formula.h"

enum {
    SECOND = 1000
};

int64_t lt_schedule_next(const struct lt_schedule *schedule, int64_t time)
{
    if (schedule->interval)
        return (time / schedule->interval + 1) * schedule->interval;
    return lt_cron_next(&schedule->cron, schedule->zone, time / SECOND) * SECOND;
}

/* Counts the firings after `from` and up to `to`, but stops once they are more than LT_MOST_MISSED. */
static int64_t count_firings(const struct lt_schedule *schedule, int64_t from, int64_t to)
{
    int64_t count = 0;
    while (count <= LT_MOST_MISSED && (from = lt_schedule_next(schedule, from)) <= to)
        count++;
    return count;
}

/* The last firing up to `to`, where `known` is one. Halving the time between keeps years of downtime quick. */
static int64_t last_firing(const struct lt_schedule *schedule, int64_t known, int64_t to)
{
    while (lt_schedule_next(schedule, known) <= to) {
        int64_t middle = known + (to - known) / 2;
        int64_t next = lt_schedule_next(schedule, middle);
        if (next <= to)
            known = next;
        else
            to = middle;
    }
    return known;
}

static int64_t first_to_make_up(const struct lt_schedule *schedule, const struct lt_firing *firing)
{
    if (firing->missed_count <= LT_MOST_MISSED)
        return firing->first_missed;
    int64_t due = firing->last_missed;
    for (int count = 1; count < LT_MOST_MISSED; count++)
        due = last_firing(schedule, firing->first_missed, due - 1);
    return due;
}

struct lt_firing lt_schedule_plan(const struct lt_schedule *schedule, int64_t mark, int64_t cutoff)
{
    struct lt_firing firing = {.due = lt_schedule_next(schedule, mark)};
    if (firing.due > cutoff)
        return firing;
    firing.missed_count = count_firings(schedule, mark, cutoff);
    firing.first_missed = firing.due;
    firing.last_missed = last_firing(schedule, firing.due, cutoff);
    firing.is_skipped = schedule->missed == LT_MISSED_SKIP;
    firing.due = schedule->missed == LT_MISSED_ALL ? first_to_make_up(schedule, &firing) : firing.last_missed;
    return firing;
}

const struct lt_value *lt_schedule_time(struct lt_arena *arena, const struct lt_schedule *schedule, int64_t time)
{
    int minutes = lt_zone_offset(schedule->zone, time / SECOND) / 60;
    const char *zone =
        lt_arena_format(arena, "%c%02d:%02d", minutes < 0 ? '-' : '+', abs(minutes) / 60, abs(minutes) % 60);
    struct lt_moment moment = {
        .seconds = time / SECOND,
        .fraction = lt_text_of(time % SECOND ? lt_arena_format(arena, "%03d", (int)(time % SECOND)) : ""),
        .zone = lt_text_of(minutes ? zone : "Z"),
        .offset = minutes * 60,
        .has_time = true,
    };
    struct lt_buffer out = {0};
    lt_moment_write(&out, &moment);
    return lt_value_text(arena, LT_DATE_TIME, lt_buffer_finish(&out, arena));
}

static struct lt_evaluation evaluation_at(struct lt_arena *arena, const struct lt_schedule *schedule, int64_t due,
                                          struct lt_error *error)
{
    struct lt_value *firing = lt_record_new(arena);
    lt_record_add_string(arena, firing, "name", schedule->name);
    lt_record_add(arena, firing, "due", lt_schedule_time(arena, schedule, due));
    struct lt_value *names = lt_record_new(arena);
    lt_record_add(arena, names, "schedule", firing);
    struct lt_scope *scope = LT_NEW(arena, struct lt_scope);
    scope->variables = names;
    const struct lt_environment *environment = &schedule->app->environment;
    lt_arena_set_budget(arena, lt_arena_held(arena) + (size_t)environment->limits->job_memory);
    return (struct lt_evaluation){environment, scope, arena, error};
}

const struct lt_value *lt_schedule_inputs(struct lt_arena *arena, const struct lt_schedule *schedule, int64_t due,
                                          struct lt_error *error)
{
    struct lt_evaluation evaluation = evaluation_at(arena, schedule, due, error);
    const struct lt_value *inputs;
    return lt_formula_evaluate_as(schedule->with, schedule->task->inputs, &evaluation, &inputs) ? inputs : NULL;
}

static bool evaluate(void *evaluation, const struct lt_formula *formula, const struct lt_type *type,
                     const struct lt_value **result)
{
    return lt_formula_evaluate_as(formula, type, evaluation, result);
}

bool lt_schedule_publish(struct lt_events *events, struct lt_unit *unit, const struct lt_schedule *schedule,
                         int64_t due, struct lt_error *error)
{
    struct lt_evaluation evaluation = evaluation_at(error->arena, schedule, due, error);
    struct lt_event event = {.body = lt_record_get(evaluation.scope->variables, "schedule")};
    return lt_publication_evaluate(schedule->publication, &(struct lt_evaluator){evaluate, &evaluation, error},
                                   &event) &&
           lt_publication_send(schedule->publication, events, unit, &event, error);
}
