#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/worker_fetch.h"
#include "components/kinds.h"
#include "components/worker/runner/runner.h"
#include "container/address.h"
#include "container/client_chain.h"
#include "workflow/inventory.h"

static bool is_named(const struct lt_invocation *invocation, const char *name)
{
    for (size_t i = 1; i < invocation->word_count; i++)
        if (lt_same(invocation->words[i], name))
            return true;
    return false;
}

static bool check_name(const struct lt_app *app, const char *name, struct lt_error *error)
{
    struct lt_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < app->component_count; i++) {
        const struct lt_component *component = app->components[i];
        if (lt_same(component->name, name))
            return component->kind != &lt_worker_kind ||
                   lt_fail(error, LT_INVALID_INPUT,
                           "%s is of kind worker here too; give the app in which it is a program or a query", name);
        lt_nearest_offer(&nearest, component->name);
    }
    return lt_fail(error, LT_INVALID_INPUT, "%s has no component %s%s", app->name,
                   lt_quote(error->arena, lt_text_of(name)), lt_nearest_hint(error->arena, &nearest));
}

static bool choose_components(const struct lt_invocation *invocation, struct lt_runner_setup *setup)
{
    const struct lt_app *app = setup->app;
    for (size_t i = 1; i < invocation->word_count; i++)
        if (!check_name(app, invocation->words[i], invocation->error))
            return false;
    setup->needs_all = invocation->word_count > 1;
    for (size_t i = 0; i < app->component_count; i++) {
        struct lt_component *component = app->components[i];
        if (setup->needs_all ? is_named(invocation, component->name) : component->kind != &lt_worker_kind)
            *LT_PUSH(invocation->arena, setup->components, setup->component_count) = component;
    }
    return setup->component_count ||
           lt_fail(invocation->error, LT_INVALID_INPUT, "%s has no component that can run here", app->name);
}

static void ask_to_stop(void)
{
    kill(getpid(), SIGTERM);
}

/* Every thread inherits this, so that only sigwait() sees them. */
static sigset_t block_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signals;
}

static bool work_until_stopped(struct lt_arena *arena, struct lt_runner_setup *setup)
{
    setup->name = lt_arena_format(arena, "%s/%d", lt_machine_name(arena), getpid());
    sigset_t signals = block_signals();
    struct lt_runner *runner = lt_runner_start(setup);
    int received;
    sigwait(&signals, &received);
    lt_log(LT_INFO, "stopping");
    /* A second Ctrl-C ends the process at once; its work comes back when the leases run out. */
    sigdelset(&signals, SIGTERM);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    return lt_runner_stop(runner, setup->limits->stop_time);
}

static enum lt_exit work_for_labels(const struct lt_invocation *invocation, const char *labels, const char *url,
                                    struct lt_access access)
{
    if (invocation->word_count > 1)
        return lt_command_misuse(invocation, "with --label, the server says which components to run");
    struct lt_chain chain = lt_client_chain();
    struct lt_runner_setup setup = {.labels = lt_labels_split(invocation->arena, labels),
                                    .limits = &lt_default_limits,
                                    .url = url,
                                    .access = access,
                                    .chain = &chain,
                                    .gave_up = ask_to_stop};
    block_signals();
    if (!lt_labels_check(labels, invocation->error) ||
        !lt_worker_fetch_from_server(invocation, invocation->word_count ? invocation->words[0] : ".", &setup))
        return lt_remote_fail(invocation);
    return work_until_stopped(invocation->arena, &setup) ? LT_EXIT_DONE : LT_EXIT_FAILED;
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    if (!lt_choose_log_format(invocation))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    const char *url = lt_server_root(invocation);
    struct lt_access access = {0};
    if (!url || !lt_read_tls_options(invocation, &access.tls) || !lt_read_login(invocation, true, &access))
        return lt_remote_fail(invocation);
    const char *labels = lt_option(invocation, "label", NULL);
    if (labels)
        return work_for_labels(invocation, labels, url, access);
    if (!invocation->word_count)
        return lt_command_misuse(invocation, "give APP, or --label");
    struct lt_loading loading = lt_load_to_run(invocation->arena, invocation->words[0]);
    struct lt_app *app = loading.app;
    if (!app)
        return LT_EXIT_USAGE;
    struct lt_handler_settings settings = {app->environment.limits, app->environment.clock};
    struct lt_chain chain;
    lt_standard_chain(&chain, &settings);
    struct lt_runner_setup setup = {.app = app,
                                    .limits = app->environment.limits,
                                    .url = url,
                                    .access = access,
                                    .chain = &chain,
                                    .gave_up = ask_to_stop,
                                    .proxy = loading.settings.proxy};
    if (choose_components(invocation, &setup))
        return work_until_stopped(invocation->arena, &setup) ? LT_EXIT_DONE : LT_EXIT_FAILED;
    lt_app_free(app, NULL);
    return lt_command_fail(invocation, LT_EXIT_USAGE);
}

const struct lt_command lt_worker_command = {
    .name = "worker",
    .usage = "APP [--url URL] [COMPONENT ...] | [DIR] --label LABEL [--url URL]",
    .summary = "Runs an app's components as workers for a server.\nEach takes the calls of the server's `worker` "
               "component of the same name. SIGTERM or Ctrl-C stops it.",
    .most_words = SIZE_MAX,
    .options = (const struct lt_option[]){LT_SERVER_OPTIONS,
                                          LT_LOG_FORMAT_OPTION,
                                          {"label", "LABEL",
                                           "fetch and run the deployed components that have it; DIR has the secrets",
                                           .repeats = true},
                                          {0}},
    .run = run,
};
