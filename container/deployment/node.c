#include "container/deployment/node.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "components/worker/binding.h"
#include "components/worker/runner/runner.h"
#include "container/deployment/unpack.h"
#include "container/server.h"
#include "io/listener.h"
#include "store/catalog.h"
#include "store/shared.h"
#include "workflow/inventory.h"

/* In the data folder: the version that was served last. It is absent where that was the app's folder. */
#define SERVED_FILE "served"

struct lt_membership {
    struct lt_arena *arena;
    struct lt_local_node node;
    struct lt_server *server;
    struct lt_store *store;
    struct lt_repository repository;
    const char *served_path;
    const struct lt_value *labels;
    struct lt_runner *runner; /* of a node with labels */
    struct lt_endpoint workers;
    struct lt_arena *said; /* holds the report's version and problem */
    bool keeps_to_folder;
    bool is_behind;   /* the store could not be reached */
    bool must_reload; /* once it can */
};

static bool run_unit(struct lt_store *store, struct lt_unit *unit, struct lt_error *error)
{
    enum lt_unit_outcome outcome = lt_store_run(store, unit);
    return outcome == LT_COMMITTED ||
           (outcome == LT_REFUSED ? lt_fail(error, LT_INVALID_OUTPUT, "the store does not have it")
                                  : lt_fail(error, LT_UNAVAILABLE, "the store failed: %s", unit->cause));
}

/* It is freed with the arena. */
static struct lt_unit *new_unit(struct lt_arena *arena)
{
    struct lt_unit *unit = lt_unit_new();
    lt_arena_adopt(arena, unit->arena);
    return unit;
}

static bool fetch(void *store, const char *version, const char *digest, struct lt_text *content, struct lt_error *error)
{
    struct lt_unit *unit = new_unit(error->arena);
    const struct lt_text *found;
    if (version) {
        struct lt_version_action *get = LT_ADD(unit, LT_VERSION_GET, struct lt_version_action);
        get->version = version;
        found = &get->files;
    } else {
        struct lt_piece_action *get = LT_ADD(unit, LT_PIECE_GET, struct lt_piece_action);
        get->digest = digest;
        found = &get->content;
    }
    bool is_found = run_unit(store, unit, error);
    *content = *found;
    return is_found;
}

static const struct lt_deployment_action *read_deployments(struct lt_store *store, struct lt_error *error)
{
    struct lt_unit *unit = new_unit(error->arena);
    struct lt_deployment_action *list = LT_ADD(unit, LT_DEPLOYMENT_LIST, struct lt_deployment_action);
    return run_unit(store, unit, error) ? list : NULL;
}

static void set_report(struct lt_membership *membership, const char *version, bool is_deployed, int64_t revision,
                       const char *problem)
{
    struct lt_node_report *report = &membership->node.report;
    struct lt_arena *said = lt_arena_new();
    pthread_mutex_lock(&membership->node.lock);
    report->version = lt_arena_string(said, version);
    report->problem = lt_arena_string(said, problem);
    report->is_deployed = is_deployed;
    report->revision = revision;
    pthread_mutex_unlock(&membership->node.lock);
    if (membership->said)
        lt_arena_free(membership->said);
    membership->said = said;
}

static void note_served(const struct lt_membership *membership, struct lt_arena *scratch)
{
    const struct lt_node_report *report = &membership->node.report;
    struct lt_error error = {.arena = scratch};
    const char *draft = lt_arena_format(scratch, "%s.draft", membership->served_path);
    unlink(report->is_deployed ? draft : membership->served_path);
    if (report->is_deployed && (!lt_file_create(draft, lt_text_of(report->version), &error) || !lt_path_sync(draft) ||
                                rename(draft, membership->served_path) != 0))
        lt_log(LT_WARNING, "cannot write %s: %m", membership->served_path);
}

static bool check_labels(const struct lt_membership *membership, const char *version, struct lt_error *error)
{
    for (size_t i = 0; i < membership->labels->list.count; i++) {
        const char *label = membership->labels->list.items[i]->text.data;
        struct lt_app *part = lt_version_load_label(&membership->repository, version, label, NULL, error);
        if (part)
            lt_app_free(part, NULL);
        else if (error->kind != LT_NOT_FOUND)
            return false;
        lt_error_clear(error);
    }
    return true;
}

/* A version that could not be served after a restart is refused now. */
static bool load_deployed(const struct lt_membership *membership, const struct lt_entrances *entrances,
                          const char *version, struct lt_loading *loading, struct lt_error *error)
{
    if (!check_labels(membership, version, error) || !lt_version_load(&membership->repository, version, loading, error))
        return false;
    if (lt_entrances_check(entrances, loading->tls, loading->settings.waives_security || loading->app->policies.usual,
                           error))
        return true;
    lt_app_free(loading->app, NULL);
    return false;
}

static const char *describe_problem(struct lt_arena *arena, const char *version, const struct lt_error *error)
{
    return lt_arena_format(arena, "%s%s does not load: %s", version ? "version " : "the folder", version ? version : "",
                           error->reason);
}

static bool choose_app(struct lt_membership *membership, const struct lt_entrances *entrances,
                       struct lt_loading *loading, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    const struct lt_deployment_action *wanted = read_deployments(membership->store, error);
    if (!wanted)
        return false;
    const char *version = membership->keeps_to_folder ? NULL : wanted->current;
    const char *problem = NULL;
    struct lt_loading deployed = {loading->arena};
    if (version && !load_deployed(membership, entrances, version, &deployed, error)) {
        problem = describe_problem(arena, version, error);
        struct lt_text last;
        deployed = (struct lt_loading){loading->arena};
        if (!lt_file_read(arena, membership->served_path, LT_VERSION_DIGITS, &last, error) ||
            !load_deployed(membership, entrances, last.data, &deployed, error))
            return lt_fail(error, LT_INTERNAL, "%s; mend that, or serve the folder with --from-folder", problem);
        lt_error_clear(error);
        lt_log(LT_ERROR, "%s", problem);
    }
    if (version) {
        lt_app_free(loading->app, NULL);
        *loading = deployed;
        lt_log(LT_INFO, "serving version %s, which was deployed, in place of the folder", loading->app->version);
    }
    set_report(membership, loading->app->version, version != NULL, wanted->revision, problem);
    return true;
}

static void wake(void)
{
    kill(getpid(), LT_FOLLOW_SIGNAL);
}

struct lt_membership *lt_membership_new(const struct lt_server_options *options, struct lt_store *store,
                                        struct lt_loading *loading, struct lt_error *error)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_membership *membership = LT_NEW(arena, struct lt_membership);
    *membership = (struct lt_membership){
        .arena = arena,
        .node = {.wake = wake, .report = {options->name, .labels = options->labels ? options->labels : ""}},
        .store = store,
        .repository = {fetch, store, lt_path_join(arena, options->data, LT_VERSIONS_FOLDER),
                       lt_arena_string(arena, loading->app->folder)},
        .served_path = lt_path_join(arena, options->data, SERVED_FILE),
        .labels = lt_labels_split(arena, options->labels),
        .keeps_to_folder = options->keeps_to_folder,
    };
    pthread_mutex_init(&membership->node.lock, NULL);
    if (choose_app(membership, &options->entrances, loading, error))
        return membership;
    lt_membership_free(membership);
    return NULL;
}

struct lt_local_node *lt_membership_node(struct lt_membership *membership)
{
    return &membership->node;
}

struct lt_app *lt_membership_load_earlier(struct lt_membership *membership, const char *version,
                                          const struct lt_limits *limits, struct lt_error *error)
{
    struct lt_loading loading = {error->arena, .limits = limits, .is_for_jobs = true};
    if (lt_version_load(&membership->repository, version, &loading, error))
        return loading.app;
    if (lt_store_has_company(membership->store))
        lt_error_recast(error, LT_UNAVAILABLE);
    return NULL;
}

static struct lt_app *load_label(void *self, const char *version, const char *label, struct lt_error *error)
{
    const struct lt_membership *membership = self;
    return lt_version_load_label(&membership->repository, version, label, &membership->server->settings.limits, error);
}

static void heed_drain(struct lt_membership *membership, bool is_draining)
{
    if (is_draining == membership->node.is_draining)
        return;
    lt_log(LT_INFO, "%s", is_draining ? "draining: this node starts no more jobs" : "no longer draining");
    membership->node.is_draining = is_draining;
    lt_jobs_set_draining(membership->server->jobs, is_draining);
    if (membership->runner)
        lt_runner_set_paused(membership->runner, is_draining);
}

/* A node that is alone writes nothing until someone asks for the nodes. */
static bool report(struct lt_membership *membership, bool is_due, struct lt_error *error)
{
    struct lt_local_node *node = &membership->node;
    int64_t running = -1;
    if (node->is_draining)
        running =
            lt_jobs_running(membership->server->jobs) + (membership->runner ? lt_runner_busy(membership->runner) : 0);
    pthread_mutex_lock(&node->lock);
    node->report.running = running;
    pthread_mutex_unlock(&node->lock);
    if (!is_due)
        return true;
    struct lt_unit *unit = new_unit(error->arena);
    struct lt_node_action *action = LT_ADD(unit, LT_NODE_REPORT, struct lt_node_action);
    action->report = node->report;
    if (!run_unit(membership->store, unit, error))
        return false;
    heed_drain(membership, action->report.is_draining);
    return true;
}

static bool is_only_local(const struct lt_server *server)
{
    for (size_t i = 0; i < server->entrances.count; i++)
        if (!lt_address_is_loopback(&server->entrances.all[i].address))
            return false;
    return !server->settings.public_url && !(server->settings.proxies && server->settings.proxies->list.count);
}

void lt_membership_start(struct lt_membership *membership, struct lt_server *server)
{
    struct lt_local_node *node = &membership->node;
    membership->server = server;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (!node->report.name)
        node->report.name = lt_arena_format(membership->arena, "%s%s", host, strrchr(server->address, ':'));
    node->report.url = server->entrances.all[0].root;
    node->is_only_local = is_only_local(server);
    if (membership->labels->list.count) {
        membership->workers = lt_workers_web_endpoint(
            lt_workers_new(membership->arena, &server->host, server->jobs, &server->environment));
        membership->runner = lt_runner_start(&(struct lt_runner_setup){
            .labels = membership->labels,
            .load = load_label,
            .loader = membership,
            .limits = &server->settings.limits,
            .server = &server->host,
            .workers = &membership->workers,
            .chain = &server->chain,
            .proxy = server->settings.proxy,
        });
    }
    struct lt_error error = {.arena = lt_arena_new()};
    note_served(membership, error.arena);
    membership->is_behind = !report(membership, lt_store_has_company(membership->store), &error);
    lt_arena_free(error.arena);
}

/* False where the store was away, so that it is to be tried again. */
static bool switch_to(struct lt_membership *membership, const char *version, int64_t revision, struct lt_error *error)
{
    struct lt_server *server = membership->server;
    const struct lt_node_report *now = &membership->node.report;
    struct lt_loading loading = {error->arena, server->folder, .limits = &server->settings.limits};
    bool is_loaded = true;
    if (version)
        is_loaded = load_deployed(membership, &server->entrances, version, &loading, error);
    else
        lt_app_load(&loading);
    for (size_t i = 0; i < loading.mistake_count; i++)
        lt_log(loading.mistakes[i].is_warning ? LT_WARNING : LT_ERROR, "%s",
               lt_mistake_text(error->arena, &loading.mistakes[i]));
    if (is_loaded && lt_loading_check(&loading, error) && lt_server_switch(server, &loading, error)) {
        set_report(membership, loading.app->version, version != NULL, revision, NULL);
        note_served(membership, error->arena);
        lt_log(LT_INFO, "reloaded: serving version %s", now->version);
        return true;
    }
    lt_log(LT_ERROR, "not reloaded, and the app stays as it was: %s",
           is_loaded && !loading.app ? "it has mistakes" : error->reason);
    if (version && error->kind == LT_UNAVAILABLE && lt_store_figures(membership->store).is_failing)
        return false;
    set_report(membership, now->version, now->is_deployed, revision, describe_problem(error->arena, version, error));
    return true;
}

static bool follow(struct lt_membership *membership, struct lt_error *error)
{
    const struct lt_node_report *now = &membership->node.report;
    const struct lt_deployment_action *wanted = read_deployments(membership->store, error);
    if (!wanted)
        return false;
    const char *version = membership->keeps_to_folder ? NULL : wanted->current;
    bool is_served = version ? now->is_deployed && lt_same(now->version, version) : !now->is_deployed;
    if (membership->must_reload || (wanted->revision != now->revision && !is_served))
        return switch_to(membership, version, wanted->revision, error);
    if (wanted->revision != now->revision)
        set_report(membership, now->version, now->is_deployed, wanted->revision, NULL);
    return true;
}

void lt_membership_follow(struct lt_membership *membership, bool reloads)
{
    struct lt_error error = {.arena = lt_arena_new()};
    membership->must_reload |= reloads;
    bool has_followed = follow(membership, &error);
    if (!has_followed && reloads)
        lt_log(LT_WARNING, "the reload waits for the store: %s", error.reason);
    membership->must_reload &= !has_followed;
    membership->is_behind =
        !has_followed || !report(membership, !reloads || lt_store_has_company(membership->store), &error);
    lt_arena_free(error.arena);
}

bool lt_membership_is_restless(const struct lt_membership *membership)
{
    return membership->is_behind || (membership->node.is_draining && membership->node.report.running);
}

void lt_membership_stop(struct lt_membership *membership, int64_t patience)
{
    if (membership->runner)
        lt_runner_stop(membership->runner, patience > 0 ? patience : 0);
    if (!lt_store_has_company(membership->store) || lt_store_figures(membership->store).is_failing)
        return;
    struct lt_unit *unit = new_unit(membership->arena);
    LT_ADD(unit, LT_NODE_REPORT, struct lt_node_action);
    lt_store_run(membership->store, unit);
}

void lt_membership_free(struct lt_membership *membership)
{
    if (membership->said)
        lt_arena_free(membership->said);
    pthread_mutex_destroy(&membership->node.lock);
    lt_arena_free(membership->arena);
}
