/* Which app a node serves: at its start, after a deployment, and at a reload. */
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "container/deployment/parts.h"
#include "workflow/inventory.h"

/* Noted in place of a version, by a node that has stayed with its folder as a deployment did not load. */
#define FOLDER "folder"

const struct lt_deployment_action *lt_choice_read_deployments(struct lt_store *store, struct lt_error *error)
{
    struct lt_unit *unit = lt_membership_unit(error->arena);
    struct lt_deployment_action *list = LT_ADD(unit, LT_DEPLOYMENT_LIST, struct lt_deployment_action);
    return lt_membership_run(store, unit, error) ? list : NULL;
}

static void set_report(struct lt_membership *membership, const char *version, bool is_deployed, int64_t revision,
                       const char *problem)
{
    struct lt_node_report *report = &membership->node.report;
    struct lt_arena *said = lt_arena_new();
    pthread_mutex_lock(&membership->node.lock);
    report->version = lt_arena_string(said, version);
    report->problem = lt_arena_string(said, problem ? problem : membership->awaits_restart);
    report->is_deployed = is_deployed;
    report->revision = revision;
    pthread_mutex_unlock(&membership->node.lock);
    lt_arena_free(membership->said);
    membership->said = said;
    membership->has_stayed = problem != NULL;
}

void lt_choice_note(const struct lt_membership *membership, struct lt_arena *scratch)
{
    const struct lt_node_report *report = &membership->node.report;
    struct lt_error error = {.arena = scratch};
    const char *served = report->is_deployed ? report->version : membership->has_stayed ? FOLDER : NULL;
    if (!served)
        unlink(membership->served_path);
    else if (!lt_file_replace(membership->served_path, lt_text_of(served), &error))
        lt_log(LT_WARNING, "%s", error.reason);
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

/* Deploy sees only the name that its caller gives. */
static bool keeps_name(const struct lt_membership *membership, const struct lt_app *app, struct lt_error *error)
{
    return lt_same(app->name, membership->app_name) ||
           lt_fail(error, LT_CONFLICT, "its name is %s, and this node serves %s", app->name, membership->app_name);
}

/* A version that could not be served after a restart is refused now. */
static bool load_deployed(const struct lt_membership *membership, const struct lt_entrances *entrances,
                          const char *version, struct lt_loading *loading, struct lt_error *error)
{
    if (!check_labels(membership, version, error) || !lt_version_load(&membership->repository, version, loading, error))
        return false;
    if (keeps_name(membership, loading->app, error) &&
        lt_entrances_check(entrances, loading->tls, loading->settings.waives_security || loading->app->policies.usual,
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

bool lt_choice_make_first(struct lt_membership *membership, const struct lt_entrances *entrances,
                          struct lt_loading *loading, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    const struct lt_deployment_action *wanted = lt_choice_read_deployments(membership->store, error);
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
            (!lt_text_is(last, FOLDER) && !load_deployed(membership, entrances, last.data, &deployed, error)))
            return lt_fail(error, LT_INTERNAL, "%s; mend that, or serve the folder with --from-folder", problem);
        lt_error_clear(error);
        lt_log(LT_ERROR, "%s", problem);
    }
    if (deployed.app) {
        lt_app_free(loading->app, NULL);
        *loading = deployed;
        lt_log_prefer(loading->log_format);
        lt_log(LT_INFO, "serving version %s, which was deployed, in place of the folder", loading->app->version);
    }
    set_report(membership, loading->app->version, deployed.app != NULL, wanted->revision, problem);
    return true;
}

static void note_unheeded_settings(struct lt_membership *membership, const struct lt_settings *settings,
                                   struct lt_arena *scratch)
{
    const char *changes = lt_settings_changes(scratch, settings, &membership->server->settings);
    const char *notice =
        changes ? lt_arena_format(scratch, "these settings change only with a restart: %s", changes) : NULL;
    if (notice)
        lt_log(LT_WARNING, "%s", notice);
    if (!lt_same(notice, membership->awaits_restart))
        membership->awaits_restart = lt_arena_string(membership->arena, notice);
}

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
        if (!lt_same(loading.app->name, membership->app_name))
            membership->app_name = lt_arena_string(membership->arena, loading.app->name);
        note_unheeded_settings(membership, &loading.settings, error->arena);
        set_report(membership, loading.app->version, version != NULL, revision, NULL);
        lt_choice_note(membership, error->arena);
        lt_log(LT_INFO, "reloaded: serving version %s", now->version);
        return true;
    }
    lt_log(LT_ERROR, "not reloaded, and the app stays as it was: %s",
           is_loaded && !loading.app ? "it has mistakes" : error->reason);
    if (version && error->kind == LT_UNAVAILABLE && lt_store_figures(membership->store).is_failing)
        return false;
    set_report(membership, now->version, now->is_deployed, revision, describe_problem(error->arena, version, error));
    if (version)
        lt_choice_note(membership, error->arena);
    return true;
}

bool lt_choice_follow(struct lt_membership *membership, struct lt_error *error)
{
    const struct lt_node_report *now = &membership->node.report;
    const struct lt_deployment_action *wanted = lt_choice_read_deployments(membership->store, error);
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
