#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/serve.h"
#include "cli/wsdl.h"
#include "io/spool.h"

/* Sequences, and replies that go to another address, need a store. */
static enum lt_exit serve_from_scratch(const struct lt_invocation *invocation, struct lt_server_options *options,
                                       const struct lt_loading *loading)
{
    const char *given = getenv("TMPDIR");
    const char *temporary = given && *given ? given : "/tmp";
    options->data = mkdtemp(lt_arena_format(invocation->arena, "%s/lather-mock-XXXXXX", temporary));
    if (!options->data) {
        lt_error_set(invocation->error, LT_INTERNAL, "cannot make a folder in %s: %m", temporary);
        lt_app_free(loading->app, NULL);
        return lt_command_fail(invocation, LT_EXIT_FAILED);
    }
    enum lt_exit status = lt_serve_until_stopped(invocation, options, loading);
    lt_spool_remove_folder(options->data);
    return status;
}

/* On failure, the invocation's error says why. */
static enum lt_exit load(const struct lt_invocation *invocation, struct lt_loading *loading)
{
    struct lt_request request = {0};
    /* The client has a thread. This one takes Ctrl-C while a document is slow to come. */
    sigset_t signals = lt_block_signals();
    struct lt_blocking *client = lt_wsdl_client(invocation, &request);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    if (!client)
        return LT_EXIT_USAGE;
    struct lt_loaded_documents documents = {lt_arena_new()};
    const struct lt_contract *whole =
        lt_wsdl_load_noting(invocation, client, &request, invocation->words[0], &documents);
    const char *port = lt_option(invocation, "port", NULL);
    const struct lt_contract *contract =
        whole && port ? lt_contract_at_port(invocation->arena, whole, port, invocation->error) : whole;
    if (contract && contract->operation_count)
        lt_mock_load(loading, contract, &documents, lt_option(invocation, "replies", NULL));
    else if (contract)
        lt_error_set(invocation->error, LT_INVALID_INPUT, "%s has no SOAP operation", invocation->words[0]);
    lt_arena_free(documents.arena);
    if (whole && !contract)
        return LT_EXIT_USAGE;
    return invocation->error->kind ? LT_EXIT_FAILED : LT_EXIT_DONE;
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    struct lt_server_options options = {".", .is_mock = true};
    struct lt_loading loading = {invocation->arena};
    const char *listen = lt_option(invocation, "listen", LT_DEFAULT_ADDRESS);
    if (!lt_choose_log_format(invocation) ||
        !lt_entrances_read(listen, LT_DEFAULT_ADDRESS, &options.entrances, invocation->error) ||
        !lt_entrances_check(&options.entrances, NULL, true, invocation->error))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    enum lt_exit status = load(invocation, &loading);
    if (status != LT_EXIT_DONE)
        return lt_command_fail(invocation, status);
    for (size_t i = 0; i < loading.mistake_count; i++)
        fprintf(stderr, "%s\n", lt_mistake_text(invocation->arena, &loading.mistakes[i]));
    return loading.app ? serve_from_scratch(invocation, &options, &loading) : LT_EXIT_USAGE;
}

const struct lt_command lt_mock_command = {
    .name = "mock",
    .usage = "WSDL [--listen HOST:PORT] [--replies FILE.yaml]",
    .summary = "Answers every operation of a WSDL with valid data.\nSIGTERM or Ctrl-C stops it.",
    .least_words = 1,
    .most_words = 1,
    .options =
        (const struct lt_option[]){
            {"listen", "HOST:PORT", "default " LT_DEFAULT_ADDRESS "; port 0 picks a free one", .repeats = true},
            {"replies", "FILE.yaml", "canned replies and faults, by operation"},
            {"port", "NAME", "mock only this port of the WSDL"},
            {LT_DOCUMENT_TIMEOUT_OPTION},
            LT_WSDL_OPTIONS,
            {LT_TLS_TRUST_OPTION},
            LT_LOG_FORMAT_OPTION,
            {0},
        },
    .run = run,
};
