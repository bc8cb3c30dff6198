/* The versions of the app that are in memory. A job that began on another has it loaded from the store's copy of its
 * files. The list holds each once, so one with no other holder is idle. */
#include <stdlib.h>

#include "store/catalog.h"
#include "workflow/jobs/parts.h"

enum {
    LONGEST_IDLE_TIME = 5000
};

struct version {
    struct lt_link link;
    struct lt_jobs *jobs;
    const char *name;
    struct lt_app *app; /* NULL while it loads */
    int64_t used_at;

    struct lt_link requests;
    struct lt_unit *unit;
    struct lt_work work;
    struct lt_app *loaded;
    struct lt_error error;
};

static struct version *new_version(struct lt_jobs *jobs, const char *name)
{
    struct version *version = lt_allocate(sizeof *version);
    version->jobs = jobs;
    version->name = name;
    lt_link_init(&version->requests);
    /* The newest comes first: the same files loaded again may have other secrets. */
    lt_link_add(jobs->versions.next, &version->link);
    return version;
}

static void set_app(struct version *version, struct lt_app *app)
{
    struct lt_jobs *jobs = version->jobs;
    version->app = lt_app_hold(app);
    version->name = app->version;
    version->used_at = lt_loop_now(jobs->setup.host->loop);
    pthread_mutex_lock(&jobs->lock);
    for (size_t i = 0; i < app->task_count; i++)
        app->tasks[i]->queue = lt_queue_of(jobs, app->tasks[i]->name);
    pthread_mutex_unlock(&jobs->lock);
    lt_steering_apply(jobs, app);
}

void lt_versions_add(struct lt_jobs *jobs, struct lt_app *app)
{
    set_app(new_version(jobs, app->version), app);
}

static void answer_requests(struct lt_work *work)
{
    struct version *version = LT_CONTAINER(work, struct version, work);
    if (version->loaded)
        set_app(version, version->loaded);
    LT_EACH_LINK (link, &version->requests) {
        struct lt_version_request *request = LT_CONTAINER(link, struct lt_version_request, link);
        lt_link_remove(link);
        request->may_load_elsewhere = version->error.kind == LT_UNAVAILABLE;
        request->done(request, version->app ? lt_app_hold(version->app) : NULL, version->error.reason);
    }
    lt_unit_free(version->unit);
    if (!version->app) {
        lt_link_remove(&version->link);
        free(version);
    }
}

static void load(struct lt_work *work)
{
    struct version *version = LT_CONTAINER(work, struct version, work);
    const struct lt_jobs_setup *setup = &version->jobs->setup;
    struct lt_text files = ((struct lt_version_action *)version->unit->first)->files;
    version->loaded = setup->load(setup->loader, files, &version->error);
}

static void files_read(struct lt_unit *unit)
{
    struct version *version = unit->owner;
    const struct lt_host *host = version->jobs->setup.host;
    version->work = (struct lt_work){load, answer_requests, host->loop};
    if (unit->outcome == LT_COMMITTED) {
        lt_pool_submit(host->pool, &version->work);
        return;
    }
    lt_error_set(&version->error, unit->outcome == LT_FAILED ? LT_UNAVAILABLE : LT_INTERNAL, "%s",
                 unit->cause ? unit->cause : "the store does not have it");
    answer_requests(&version->work);
}

void lt_versions_request(struct lt_jobs *jobs, const char *name, struct lt_version_request *request)
{
    const struct lt_host *host = jobs->setup.host;
    LT_EACH_LINK (link, &jobs->versions) {
        struct version *version = LT_CONTAINER(link, struct version, link);
        if (!lt_same(version->name, name))
            continue;
        version->used_at = lt_loop_now(host->loop);
        if (version->app)
            request->done(request, lt_app_hold(version->app), NULL);
        else
            lt_link_add(&version->requests, &request->link);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    struct version *version = new_version(jobs, lt_arena_string(unit->arena, name));
    version->unit = unit;
    version->error.arena = unit->arena;
    lt_link_add(&version->requests, &request->link);
    LT_ADD(unit, LT_VERSION_GET, struct lt_version_action)->version = version->name;
    lt_store_submit(host->store, unit, host->loop, files_read, version);
}

struct errand {
    struct lt_version_request request;
    struct lt_letter letter;
    struct lt_jobs *jobs;
    struct lt_version_search *search;
};

static void tell_searcher(struct lt_letter *letter)
{
    struct lt_version_search *search = LT_CONTAINER(letter, struct errand, letter)->search;
    search->done(search);
}

static void send_back(struct lt_version_request *request, struct lt_app *app, const char *reason)
{
    struct errand *errand = LT_CONTAINER(request, struct errand, request);
    struct lt_version_search *search = errand->search;
    if (app)
        lt_app_let_go(search->app = lt_app_hold_in(search->arena, app));
    else
        search->reason = lt_arena_string(search->arena, reason);
    lt_loop_post(search->loop, &errand->letter, tell_searcher);
}

static void search_on_host(struct lt_letter *letter)
{
    struct errand *errand = LT_CONTAINER(letter, struct errand, letter);
    lt_versions_request(errand->jobs, errand->search->name, &errand->request);
}

void lt_jobs_find_version(struct lt_jobs *jobs, struct lt_version_search *search)
{
    struct errand *errand = LT_NEW(search->arena, struct errand);
    *errand = (struct errand){{.done = send_back}, .jobs = jobs, .search = search};
    lt_loop_post(jobs->setup.host->loop, &errand->letter, search_on_host);
}

void lt_versions_visit(struct lt_jobs *jobs, void (*visit)(void *visitor, struct lt_app *app), void *visitor)
{
    LT_EACH_LINK (link, &jobs->versions)
        if (LT_CONTAINER(link, struct version, link)->app)
            visit(visitor, LT_CONTAINER(link, struct version, link)->app);
}

void lt_versions_sweep(struct lt_jobs *jobs, bool all)
{
    const struct lt_host *host = jobs->setup.host;
    LT_EACH_LINK (link, &jobs->versions) {
        struct version *version = LT_CONTAINER(link, struct version, link);
        if (!all && (!version->app || version->app->holders > 1 ||
                     lt_loop_now(host->loop) - version->used_at < LONGEST_IDLE_TIME))
            continue;
        lt_app_free(version->app, host);
        lt_link_remove(link);
        free(version);
    }
}
