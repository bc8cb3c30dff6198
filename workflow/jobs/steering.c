/* Each unit here ends with a reading of all the settings, and is finished on the host's loop. Those finish in the order
 * of their commits, so the gates always have the latest that this node has seen. */
#include "workflow/steering.h"

#include <stdlib.h>

#include "workflow/gate.h"
#include "workflow/jobs/parts.h"

static const struct lt_component_list *list_of(const struct lt_unit *unit)
{
    return (const struct lt_component_list *)unit->last;
}

static struct lt_unit *new_reading(const struct lt_component_change *change)
{
    struct lt_unit *unit = lt_unit_new();
    if (change && change->setting.name)
        LT_ADD(unit, change->operation.kind, struct lt_component_change)->setting = change->setting;
    LT_ADD(unit, LT_COMPONENT_LIST, struct lt_component_list);
    return unit;
}

/* Each of the things compared begins with a setting, and so with a name. */
static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct lt_component_setting *)left)->name,
                  ((const struct lt_component_setting *)right)->name);
}

static void *find_named(const char *name, const void *all, size_t count, size_t size)
{
    return count ? bsearch(&(struct lt_component_setting){name}, all, count, size, compare_names) : NULL;
}

static struct lt_component_setting setting_of(const struct lt_jobs *jobs, const char *name)
{
    const struct lt_component_list *list = list_of(jobs->steering);
    const struct lt_component_setting *found = find_named(name, list->settings, list->count, sizeof *found);
    return found ? (struct lt_component_setting){name, found->is_stopped, found->instances}
                 : (struct lt_component_setting){name};
}

void lt_steering_apply(void *jobs, struct lt_app *app)
{
    for (size_t i = 0; i < app->component_count; i++) {
        struct lt_component_setting setting = setting_of(jobs, app->components[i]->name);
        lt_gate_steer(app->components[i], setting.is_stopped, setting.instances);
    }
}

bool lt_steering_read(struct lt_jobs *jobs, struct lt_error *error)
{
    lt_unit_free(jobs->steering);
    jobs->steering = new_reading(NULL);
    return lt_store_run(jobs->setup.host->store, jobs->steering) == LT_COMMITTED ||
           lt_unit_error(jobs->steering, error);
}

/* Takes the unit. */
static void adopt(struct lt_jobs *jobs, struct lt_unit *unit)
{
    if (unit->outcome != LT_COMMITTED) {
        lt_unit_free(unit);
        return;
    }
    lt_unit_free(jobs->steering);
    jobs->steering = unit;
    lt_versions_visit(jobs, lt_steering_apply, jobs);
}

static void add_figures(void *self, struct lt_app *app)
{
    const struct lt_steering *steering = self;
    for (size_t i = 0; i < app->component_count; i++) {
        struct lt_component_status *status =
            find_named(app->components[i]->name, steering->found, steering->count, sizeof *status);
        if (!status)
            continue;
        struct lt_gate_figures figures = lt_gate_figures(app->components[i]);
        status->running += figures.running;
        status->waiting += figures.waiting;
        status->is_paused |= figures.is_paused && app == steering->app;
    }
}

static void sort_found(struct lt_steering *steering)
{
    if (steering->count)
        qsort(steering->found, steering->count, sizeof *steering->found, compare_names);
}

static void survey(struct lt_steering *steering)
{
    const struct lt_app *app = steering->app;
    const struct lt_component_list *list = list_of(steering->jobs->steering);
    for (size_t i = 0; i < app->component_count; i++)
        *LT_PUSH(steering->arena, steering->found, steering->count) =
            (struct lt_component_status){setting_of(steering->jobs, app->components[i]->name), app->components[i]};
    sort_found(steering);
    for (size_t i = 0; i < list->count; i++)
        if (!find_named(list->settings[i].name, steering->found, app->component_count, sizeof *steering->found))
            LT_PUSH(steering->arena, steering->found, steering->count)->setting =
                setting_of(steering->jobs, lt_arena_string(steering->arena, list->settings[i].name));
    sort_found(steering);
    lt_versions_visit(steering->jobs, add_figures, steering);
}

static void come_back(struct lt_letter *letter)
{
    struct lt_steering *steering = LT_CONTAINER(letter, struct lt_steering, letter);
    steering->done(steering);
}

static void steered(struct lt_unit *unit)
{
    struct lt_steering *steering = unit->owner;
    bool is_committed = unit->outcome == LT_COMMITTED || lt_unit_error(unit, &steering->error);
    adopt(steering->jobs, unit);
    if (is_committed)
        survey(steering);
    lt_loop_post(steering->loop, &steering->letter, come_back);
}

void lt_jobs_steer(struct lt_jobs *jobs, struct lt_steering *steering)
{
    steering->jobs = jobs;
    steering->error.arena = steering->arena;
    lt_store_submit(jobs->setup.host->store, new_reading(&steering->change), jobs->setup.host->loop, steered, steering);
}

static void read_again(struct lt_unit *unit)
{
    struct lt_jobs *jobs = unit->owner;
    adopt(jobs, unit);
    lt_jobs_count_chores(jobs, -1);
}

void lt_jobs_hear_of_steering(struct lt_jobs *jobs)
{
    lt_jobs_count_chores(jobs, 1);
    lt_store_submit(jobs->setup.host->store, new_reading(NULL), jobs->setup.host->loop, read_again, jobs);
}
