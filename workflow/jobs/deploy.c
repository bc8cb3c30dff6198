/* A deployment. One unit stores the app's version, subscribes its tasks that have `on`, and ends the subscriptions of
 * those that have it no more. The host's loop learns the version as that commits, before an event can start a job of
 * it, and queued jobs are claimed only once the events know the app's topics. */
#include "eventing/events.h"
#include "store/catalog.h"
#include "store/shared.h"
#include "workflow/events/trigger.h"
#include "workflow/jobs/parts.h"

enum {
    JOBS_PER_COMMIT = 256,
    BYTES_PER_COMMIT = 1024 * 1024,
    PAUSE_WHILE_QUEUE_IS_FULL = 100,
};

struct deployment {
    struct lt_jobs *jobs;
    struct lt_app *app;
    struct lt_app **place;
    struct lt_error *error;
    struct lt_unit *unit;
    const struct lt_space_survey *survey; /* of the first */
    const struct lt_subscription_list *earlier;
    uv_sem_t done;
    bool is_stored;
};

static void replace_app(void *argument)
{
    const struct deployment *deployment = argument;
    if (*deployment->place)
        lt_app_let_go(*deployment->place);
    *deployment->place = lt_app_hold(deployment->app);
}

static void count_backlog(struct lt_jobs *jobs, const struct lt_space_survey *survey)
{
    pthread_mutex_lock(&jobs->lock);
    for (size_t i = 0; i < survey->count; i++) {
        struct lt_queue *queue = lt_queue_of(jobs, survey->spaces[i].space + strlen(LT_JOB_SPACES));
        queue->is_paused = survey->spaces[i].is_paused;
        lt_queue_add(jobs, queue, survey->spaces[i].ready);
    }
    pthread_mutex_unlock(&jobs->lock);
}

static void add_version(struct deployment *deployment)
{
    struct lt_jobs *jobs = deployment->jobs;
    struct lt_app *app = deployment->app;
    lt_versions_add(jobs, app);
    pthread_mutex_lock(&jobs->lock);
    for (size_t i = 0; i < app->task_count; i++) {
        app->tasks[i]->queue->concurrency = app->tasks[i]->concurrency;
        app->tasks[i]->queue->is_shared =
            app->tasks[i]->has_concurrency && lt_store_has_company(jobs->setup.host->store);
        app->tasks[i]->queue->retention_when_failed = app->tasks[i]->retention_when_failed;
    }
    pthread_mutex_unlock(&jobs->lock);
    if (deployment->survey)
        count_backlog(jobs, deployment->survey);
    deployment->is_stored = true;
}

static void serve_on_host(void *argument)
{
    const struct deployment *deployment = argument;
    struct lt_jobs *jobs = deployment->jobs;
    if (!jobs->app) {
        lt_jobs_start_sweeping(jobs);
        lt_jobs_catch_up(jobs, deployment->app);
    }
    replace_app(argument);
    lt_queue_pass_turn(jobs);
}

static void stored(struct lt_unit *unit)
{
    struct deployment *deployment = unit->owner;
    if (unit->outcome == LT_COMMITTED)
        add_version(deployment);
    else
        lt_unit_error(unit, deployment->error);
    uv_sem_post(&deployment->done);
}

static bool subscribe(const struct deployment *deployment, const struct lt_task *task)
{
    struct lt_arena *arena = deployment->unit->arena;
    struct lt_value *details = lt_record_new(arena);
    lt_record_add_string(arena, details, "version", task->app->version);
    struct lt_terms terms = {
        .id = lt_arena_format(arena, LT_TRIGGER_PREFIX "%s", task->name),
        .courier = LT_TRIGGER_COURIER,
        .filters = lt_interest_filters(arena, &task->trigger->interest, task->trigger->patterns, &lt_empty_record),
        .details = details,
        .batch = JOBS_PER_COMMIT,
        .batch_bytes = BYTES_PER_COMMIT,
        .retry_delay = PAUSE_WHILE_QUEUE_IS_FULL,
    };
    if (lt_events_subscribe(deployment->jobs->setup.host->events, deployment->unit, &terms, deployment->error))
        return true;
    lt_error_locate(deployment->error, "`on` of %s", task->name);
    return false;
}

static bool is_dropped(const struct deployment *deployment, const char *id)
{
    const struct lt_task *task = lt_app_task(deployment->app, id + strlen(LT_TRIGGER_PREFIX), NULL);
    return !task || !task->trigger;
}

static void store_app(void *argument)
{
    struct deployment *deployment = argument;
    const struct lt_host *host = deployment->jobs->setup.host;
    const struct lt_app *app = deployment->app;
    for (size_t i = 0; i < deployment->earlier->count; i++)
        if (is_dropped(deployment, deployment->earlier->subscriptions[i].id))
            lt_events_unsubscribe(host->events, deployment->unit, deployment->earlier->subscriptions[i].id, false);
    for (size_t i = 0; i < app->task_count; i++)
        if (app->tasks[i]->trigger && !subscribe(deployment, app->tasks[i])) {
            uv_sem_post(&deployment->done);
            return;
        }
    lt_store_submit(host->store, deployment->unit, host->loop, stored, deployment);
}

/* A mark that outlives this does no harm, as offsets only grow. */
static void drop_mark(struct lt_store *store, const char *name)
{
    struct lt_unit *unit = lt_unit_new();
    struct lt_mark_action *mark = LT_ADD(unit, LT_MARK_GET, struct lt_mark_action);
    mark->name = name;
    if (lt_store_run(store, unit) == LT_COMMITTED && mark->value) {
        *mark = (struct lt_mark_action){{LT_MARK_MOVE}, name, .expected = mark->value};
        lt_store_run(store, unit);
    }
    lt_unit_free(unit);
}

static bool find_triggers(struct deployment *deployment)
{
    struct lt_unit *unit = deployment->unit;
    struct lt_subscription_list *list = LT_ADD(unit, LT_SUBSCRIPTION_LIST, struct lt_subscription_list);
    list->courier = LT_TRIGGER_COURIER;
    list->after = "";
    list->most = INT32_MAX;
    deployment->earlier = list;
    bool is_read = lt_store_run(deployment->jobs->setup.host->store, unit) == LT_COMMITTED ||
                   lt_unit_error(unit, deployment->error);
    lt_unit_truncate(unit, NULL);
    return is_read;
}

static bool commit_app(struct deployment *deployment)
{
    struct lt_jobs *jobs = deployment->jobs;
    struct lt_unit *unit = deployment->unit;
    struct lt_version_action *put = LT_ADD(unit, LT_VERSION_PUT, struct lt_version_action);
    put->version = deployment->app->version;
    put->files = deployment->app->files;
    if (!jobs->app) {
        struct lt_space_survey *survey = LT_ADD(unit, LT_SPACE_SURVEY, struct lt_space_survey);
        survey->prefix = LT_JOB_SPACES;
        deployment->survey = survey;
    }
    uv_sem_init(&deployment->done, 0);
    lt_loop_call(jobs->setup.host->loop, store_app, deployment);
    uv_sem_wait(&deployment->done);
    uv_sem_destroy(&deployment->done);
    return deployment->is_stored;
}

static void serve(struct deployment *deployment)
{
    struct lt_jobs *jobs = deployment->jobs;
    const struct lt_host *host = jobs->setup.host;
    struct lt_app *app = deployment->app;
    lt_events_configure(host->events, &app->channels);
    lt_loop_call(host->loop, serve_on_host, deployment);
    for (size_t i = 0; i < jobs->setup.loop_count; i++)
        lt_loop_call(jobs->setup.loops[i], replace_app, &(struct deployment){jobs, app, &jobs->stations[i].app});
    for (size_t i = 0; i < deployment->earlier->count; i++)
        if (is_dropped(deployment, deployment->earlier->subscriptions[i].id))
            drop_mark(host->store, deployment->earlier->subscriptions[i].id);
}

bool lt_jobs_deploy(struct lt_jobs *jobs, struct lt_app *app, struct lt_error *error)
{
    struct deployment deployment = {jobs, app, &jobs->app, error, lt_unit_new()};
    if ((jobs->app || lt_steering_read(jobs, error)) && find_triggers(&deployment) && commit_app(&deployment))
        serve(&deployment);
    lt_unit_free(deployment.unit);
    return deployment.is_stored;
}
