#include <signal.h>
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/serve.h"
#include "cli/supervisor.h"
#include "workflow/inventory.h"

sigset_t lt_block_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, LT_FOLLOW_SIGNAL);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signals;
}

/* False when it is told to stop. */
static bool heed_signal(struct lt_server *server, const sigset_t *signals)
{
    static const struct timespec moment = {.tv_nsec = 250L * 1000 * 1000};
    bool is_restless = lt_membership_is_restless(server->membership);
    int received = sigtimedwait(signals, NULL, is_restless ? &moment : NULL);
    if (received == SIGTERM || received == SIGINT || (received == SIGHUP && server->is_mock))
        return false;
    if (received > 0 || is_restless)
        lt_membership_follow(server->membership, received == SIGHUP);
    return true;
}

static void serve_until_stopped(struct lt_server *server, const sigset_t *signals)
{
    for (size_t i = 0; i < server->entrances.count; i++)
        printf("listening on %s\n", server->entrances.all[i].root);
    fflush(stdout);
    lt_supervisor_tell_ready();
    while (heed_signal(server, signals))
        continue;
    lt_log(LT_INFO, "stopping");
    /* A second Ctrl-C ends the process at once, which loses nothing that was acknowledged. */
    sigset_t impatience;
    sigemptyset(&impatience);
    sigaddset(&impatience, SIGINT);
    pthread_sigmask(SIG_UNBLOCK, &impatience, NULL);
    lt_server_stop(server);
}

enum lt_exit lt_serve_until_stopped(const struct lt_invocation *invocation, const struct lt_server_options *options,
                                    const struct lt_loading *loading)
{
    sigset_t signals = lt_block_signals();
    struct lt_server *server = lt_server_start(options, loading, invocation->error);
    if (!server)
        return lt_command_fail(invocation,
                               invocation->error->kind == LT_INVALID_INPUT ? LT_EXIT_USAGE : LT_EXIT_FAILED);
    serve_until_stopped(server, &signals);
    return LT_EXIT_DONE;
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    lt_block_signals();
    if (!lt_choose_log_format(invocation))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    const char *folder = invocation->words[0];
    const char *listen = lt_option(invocation, "listen", LT_DEFAULT_ADDRESS);
    struct lt_server_options options = {
        folder, lt_option(invocation, "data", lt_path_join(invocation->arena, folder, LT_DEFAULT_DATA_FOLDER))};
    options.store = lt_option(invocation, "store", NULL);
    if (!lt_entrances_read(listen, LT_DEFAULT_ADDRESS, &options.entrances, invocation->error))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    options.broker = lt_option(invocation, "broker", NULL);
    if (options.broker && !lt_broker_urls_check(options.broker, invocation->error))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    options.name = lt_option(invocation, "name", NULL);
    options.labels = lt_option(invocation, "label", NULL);
    options.keeps_to_folder = lt_option(invocation, "from-folder", NULL);
    if (options.name && (!*options.name || !lt_is_utf8(lt_text_of(options.name))))
        return lt_command_misuse(invocation, "--name takes a name, in UTF-8");
    if (!lt_labels_check(options.labels, invocation->error))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    struct lt_loading loading = lt_load_to_run(invocation->arena, folder);
    if (!loading.app)
        return LT_EXIT_USAGE;
    bool has_security = loading.settings.waives_security || loading.app->policies.usual;
    if (!lt_entrances_check(&options.entrances, loading.tls, has_security, invocation->error)) {
        lt_app_free(loading.app, NULL);
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    }
    return lt_serve_until_stopped(invocation, &options, &loading);
}

const struct lt_command lt_serve_command = {
    .name = "serve",
    .usage = "APP [--listen HOST:PORT | URL]... [--data DIR] [--store URL] [--broker URL]",
    .summary = "Serves an app.\nSIGHUP reloads it; SIGTERM or Ctrl-C stops it.",
    .least_words = 1,
    .most_words = 1,
    .options =
        (const struct lt_option[]){
            {"listen", "HOST:PORT",
             "default " LT_DEFAULT_ADDRESS "; port 0 picks a free one. Repeat it with such as soap.tcp://HOST:PORT",
             .repeats = true},
            {"data", "DIR", "the store's folder; default APP/" LT_DEFAULT_DATA_FOLDER},
            {"store", "URL", "keep the store in PostgreSQL: postgresql://USER@HOST/DATABASE"},
            {"broker", "URL", "link with other sites through nats://HOST:PORT, or several with commas"},
            {"name", "NAME", "this node's, in `lather nodes`; default HOST:PORT"},
            {"label", "LABEL", "run the deployed components that have this label", .repeats = true},
            {"from-folder", NULL, "serve APP itself, whatever is deployed"},
            LT_LOG_FORMAT_OPTION,
            {0},
        },
    .run = run,
};
