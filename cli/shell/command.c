/* lather shell */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/shell/shell.h"
#include "client/blocking.h"
#include "container/client_chain.h"

enum {
    INTERRUPTED_STATUS = 128 + SIGINT
};

struct script {
    const char *name; /* NULL for a prompt */
    const char *path; /* if it is a file */
    struct lt_text source;
    unsigned manner;
    size_t first_argument;
};

/* XDG Base Directory Specification: a relative path in the variable is to be ignored. */
const char *lt_shell_state_folder(struct lt_arena *arena)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && state[0] == '/')
        return lt_path_join(arena, state, "lather");
    return home && *home ? lt_path_join(arena, home, ".local/state/lather") : NULL;
}

static bool read_script(const struct lt_invocation *invocation, struct script *script)
{
    const char *code = lt_option(invocation, "eval", NULL);
    if (code) {
        *script = (struct script){"<eval>", NULL, lt_text_of(code), LT_SHELL_SHOWS};
        return true;
    }
    if (!invocation->word_count && isatty(STDIN_FILENO))
        return true;
    const char *path = invocation->word_count ? invocation->words[0] : "-";
    script->path = lt_same(path, "-") ? NULL : path;
    script->name = script->path ? path : "<stdin>";
    script->first_argument = 1;
    return lt_file_read(invocation->arena, path, LT_SHELL_LARGEST, &script->source, invocation->error);
}

static const struct lt_value *settings_of(const struct lt_invocation *invocation, const struct script *script,
                                          const char *root)
{
    struct lt_arena *arena = invocation->arena;
    struct lt_value *arguments = lt_list_new(arena);
    for (size_t i = script->first_argument; i < invocation->word_count; i++)
        lt_list_add(arena, arguments, lt_value_string(arena, invocation->words[i]));
    struct lt_value *settings = lt_record_new(arena);
    lt_record_add(arena, settings, "args", arguments);
    lt_record_add_string(arena, settings, "script", script->path);
    lt_record_add_string(arena, settings, "url", root);
    lt_record_add_string(arena, settings, "state", lt_shell_state_folder(arena));
    lt_record_add_string(arena, settings, "security", lt_option(invocation, "security", NULL));
    lt_record_add(arena, settings, "reliable", lt_value_boolean(lt_option(invocation, "reliable", NULL) != NULL));
    return settings;
}

static bool await_reply(int descriptor, int64_t deadline)
{
    return lt_shell_await(descriptor, POLLIN, deadline);
}

static bool prepare_client(struct lt_shell *shell)
{
    const struct lt_invocation *invocation = shell->invocation;
    if (!lt_read_tls_options(invocation, &shell->access.tls) || !lt_read_login(invocation, true, &shell->access))
        return false;
    struct lt_chain chain = lt_client_chain();
    shell->client = lt_blocking_new(invocation->arena, &chain);
    lt_blocking_set_tls(shell->client, &shell->access.tls);
    lt_blocking_wait_with(shell->client, await_reply);
    return true;
}

static int carry_out(struct lt_shell *shell, const struct script *script)
{
    if (!script->name)
        return lt_shell_converse(shell) ? LT_EXIT_DONE : (int)lt_command_fail(shell->invocation, LT_EXIT_FAILED);
    enum lt_shell_outcome outcome = lt_shell_run(shell, script->name, script->source, script->manner);
    if (outcome == LT_SHELL_INTERRUPTED)
        return INTERRUPTED_STATUS;
    return outcome == LT_SHELL_DONE ? LT_EXIT_DONE : LT_EXIT_FAILED;
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    struct lt_shell shell = {invocation};
    struct script script = {0};
    for (size_t i = 0; i < invocation->word_count; i++)
        if (!lt_is_utf8(lt_text_of(invocation->words[i])))
            return lt_command_misuse(invocation, "an argument is not UTF-8");
    const char *root = read_script(invocation, &script) ? lt_server_root(invocation) : NULL;
    if (!root || !prepare_client(&shell))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    shell.settings = settings_of(invocation, &script, root);
    lt_shell_heed_signals();
    int status = lt_shell_open(&shell) ? lt_shell_exit_status(carry_out(&shell, &script)) : LT_EXIT_FAILED;
    lt_shell_close(&shell);
    return (enum lt_exit)status;
}

const struct lt_command lt_shell_command = {
    .name = "shell",
    .usage = "[SCRIPT.js | - | --eval CODE] [ARGUMENT...] [--url URL]",
    .summary = "Runs JavaScript that reads, writes and follows URIs, calls services and steers servers.\n"
               "Without a script it prompts, and help() lists what there is. Arguments that begin with -- go after a "
               "--.",
    .most_words = SIZE_MAX,
    .options =
        (const struct lt_option[]){
            {"eval", "CODE", "run this in place of a script, and print its value"},
            LT_SERVICE_OPTIONS,
            {0},
        },
    .run = run,
};
