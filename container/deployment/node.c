#include "container/deployment/node.h"

#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "components/worker/binding.h"
#include "components/worker/runner/runner.h"
#include "container/deployment/parts.h"
#include "store/catalog.h"
#include "store/shared.h"
#include "workflow/inventory.h"

bool lt_membership_run(struct lt_store *store, struct lt_unit *unit, struct lt_error *error)
{
    enum lt_unit_outcome outcome = lt_store_run(store, unit);
    return outcome == LT_COMMITTED ||
           (outcome == LT_REFUSED ? lt_fail(error, LT_INVALID_OUTPUT, "the store does not have it")
                                  : lt_fail(error, LT_UNAVAILABLE, "the store failed: %s", unit->cause));
}

struct lt_unit *lt_membership_unit(struct lt_arena *arena)
{
    struct lt_unit *unit = lt_unit_new();
    lt_arena_adopt(arena, unit->arena);
    return unit;
}

static bool fetch(void *store, const char *version, const char *digest, struct lt_text *content, struct lt_error *error)
{
    struct lt_unit *unit = lt_membership_unit(error->arena);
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
    bool is_found = lt_membership_run(store, unit, error);
    *content = *found;
    return is_found;
}

static void wake(void)
{
    kill(getpid(), LT_FOLLOW_SIGNAL);
}

/* A node of another app would claim jobs that it cannot run, and end the subscriptions of tasks that it lacks. */
static bool fits_in(const struct lt_membership *membership, struct lt_error *error)
{
    if (!lt_store_has_company(membership->store))
        return true;
    const struct lt_node_report *own = &membership->node.report;
    struct lt_unit *unit = lt_membership_unit(error->arena);
    const struct lt_node_action *list = LT_ADD(unit, LT_NODE_LIST, struct lt_node_action);
    if (!lt_membership_run(membership->store, unit, error))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        const struct lt_node_report *other = &list->nodes[i];
        if (!lt_same(other->app, own->app))
            return lt_fail(error, LT_CONFLICT,
                           "the store's nodes serve the app %s, not %s; give each app a database of its own",
                           other->app, own->app);
        if (lt_same(other->name, own->name))
            lt_log(LT_WARNING, "the node at %s is named %s too, and `lather nodes drain` takes both", other->url,
                   own->name);
    }
    return true;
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
        .served_path = lt_path_join(arena, options->data, "served"),
        .labels = lt_labels_split(arena, options->labels),
        .keeps_to_folder = options->keeps_to_folder,
    };
    pthread_mutex_init(&membership->node.lock, NULL);
    pthread_cond_init(&membership->followed, NULL);
    membership->node.report.app = membership->app_name = lt_arena_string(arena, loading->app->name);
    if (fits_in(membership, error) && lt_choice_make_first(membership, &options->entrances, loading, error))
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
    pthread_mutex_lock(&membership->node.lock);
    membership->node.report.running = -1;
    pthread_mutex_unlock(&membership->node.lock);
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
    struct lt_unit *unit = lt_membership_unit(error->arena);
    struct lt_node_action *action = LT_ADD(unit, LT_NODE_REPORT, struct lt_node_action);
    action->report = node->report;
    if (!lt_membership_run(membership->store, unit, error))
        return false;
    heed_drain(membership, action->report.is_draining);
    return true;
}

void lt_membership_start(struct lt_membership *membership, struct lt_server *server)
{
    struct lt_local_node *node = &membership->node;
    membership->server = server;
    const char *host = lt_machine_name(membership->arena);
    if (!node->report.name)
        node->report.name = lt_arena_format(membership->arena, "%s%s", host, strrchr(server->address, ':'));
    node->report.url = server->entrances.all[0].root;
    node->is_only_local = lt_entrances_are_loopback(&server->entrances) && !server->settings.public_url &&
                          !server->settings.proxies->list.count;
    if (membership->labels->list.count) {
        membership->workers = lt_workers_web_endpoint(
            lt_workers_new(membership->arena, &server->host, server->jobs, &server->environment, NULL));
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
    lt_choice_note(membership, error.arena);
    membership->is_behind = !report(membership, lt_store_has_company(membership->store), &error);
    lt_arena_free(error.arena);
}

void lt_membership_follow(struct lt_membership *membership, bool reloads)
{
    struct lt_error error = {.arena = lt_arena_new()};
    pthread_mutex_lock(&membership->node.lock);
    int64_t asked = membership->asked;
    reloads |= membership->is_asked_to_reload;
    membership->is_asked_to_reload = false;
    pthread_mutex_unlock(&membership->node.lock);
    membership->must_reload |= reloads;
    bool has_followed = lt_choice_follow(membership, &error);
    if (!has_followed && reloads)
        lt_log(LT_WARNING, "the reload waits for the store: %s", error.reason);
    membership->must_reload &= !has_followed;
    pthread_mutex_lock(&membership->node.lock);
    membership->answered = asked;
    membership->has_missed = !has_followed;
    pthread_cond_broadcast(&membership->followed);
    pthread_mutex_unlock(&membership->node.lock);
    membership->is_behind =
        !has_followed || !report(membership, !reloads || lt_store_has_company(membership->store), &error);
    lt_arena_free(error.arena);
}

const char *lt_membership_await(struct lt_membership *membership, bool reloads, struct lt_arena *arena,
                                const char **version)
{
    struct lt_local_node *node = &membership->node;
    pthread_mutex_lock(&node->lock);
    int64_t ticket = ++membership->asked;
    membership->is_asked_to_reload |= reloads;
    wake();
    while (membership->answered < ticket && !membership->has_stopped)
        pthread_cond_wait(&membership->followed, &node->lock);
    const char *problem = membership->answered < ticket ? "the server is stopping"
                          : membership->has_missed      ? "the reload waits for the store"
                                                        : lt_arena_string(arena, node->report.problem);
    *version = lt_arena_string(arena, node->report.version);
    pthread_mutex_unlock(&node->lock);
    return problem;
}

bool lt_membership_is_restless(const struct lt_membership *membership)
{
    return membership->is_behind || (membership->node.is_draining && membership->node.report.running);
}

void lt_membership_stop(struct lt_membership *membership, int64_t patience)
{
    pthread_mutex_lock(&membership->node.lock);
    membership->has_stopped = true;
    pthread_cond_broadcast(&membership->followed);
    pthread_mutex_unlock(&membership->node.lock);
    if (membership->runner)
        lt_runner_stop(membership->runner, patience > 0 ? patience : 0);
}

void lt_membership_free(struct lt_membership *membership)
{
    lt_arena_free(membership->said);
    pthread_cond_destroy(&membership->followed);
    pthread_mutex_destroy(&membership->node.lock);
    lt_arena_free(membership->arena);
}
