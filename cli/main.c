#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>

#include "base/xml.h"
#include "cli/commands.h"

static const struct lt_command *const commands[] = {
    &lt_init_command,    &lt_new_command,       &lt_schema_command,    &lt_check_command,
    &lt_graph_command,   &lt_serve_command,     &lt_mock_command,      &lt_worker_command,
    &lt_call_command,    &lt_wsdl_command,      &lt_shell_command,     &lt_jobs_command,
    &lt_space_command,   &lt_publish_command,   &lt_subscribe_command, &lt_stream_command,
    &lt_sources_command, &lt_sequences_command, &lt_discover_command,  &lt_user_command,
    &lt_keys_command,    &lt_deploy_command,    &lt_nodes_command,     &lt_backup_command,
    &lt_restore_command, &lt_verify_command,    &lt_migrate_command,   NULL,
};

static void print_usage(FILE *stream)
{
    fprintf(stream, "usage: lather COMMAND [ARGUMENT...]\n\n");
    for (const struct lt_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-9s %.*s\n", (*command)->name, (int)strcspn((*command)->summary, "\n"),
                (*command)->summary);
    fprintf(stream, "\n`lather COMMAND --help` says more; `lather --version` prints the version.\n");
}

static enum lt_exit dispatch(int count, char **arguments)
{
    if (lt_same(arguments[0], "--version")) {
        puts("lather " LATHER_VERSION);
        return LT_EXIT_DONE;
    }
    if (count > 1 && lt_same(arguments[0], "help")) {
        memmove(arguments, arguments + 1, (size_t)(count - 1) * sizeof *arguments);
        arguments[count - 1] = (char *)"--help";
    }
    if (lt_same(arguments[0], "--help") || lt_same(arguments[0], "-h") || lt_same(arguments[0], "help")) {
        print_usage(stdout);
        return LT_EXIT_DONE;
    }
    struct lt_nearest nearest = {.wanted = arguments[0]};
    for (const struct lt_command *const *command = commands; *command; command++) {
        if (lt_same((*command)->name, arguments[0]))
            return lt_command_run(*command, count - 1, arguments + 1);
        lt_nearest_offer(&nearest, (*command)->name);
    }
    struct lt_arena *arena = lt_arena_new();
    fprintf(stderr, "lather: unknown command %s%s\n", lt_quote(arena, lt_text_of(arguments[0])),
            lt_nearest_hint(arena, &nearest));
    lt_arena_free(arena);
    print_usage(stderr);
    return LT_EXIT_USAGE;
}

int main(int count, char **arguments)
{
    if (count < 2) {
        print_usage(stderr);
        return LT_EXIT_USAGE;
    }
    /* A peer that hangs up, and a file past its size limit, are errors of one call and not the end of the process. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    lt_xml_start_up();
    /* Nobody reads its count of memory, which takes a lock at every allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    enum lt_exit status = dispatch(count - 1, arguments + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    perror("lather: cannot write the result");
    return LT_EXIT_FAILED;
}
