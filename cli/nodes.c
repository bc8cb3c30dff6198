/* lather nodes */
#include "cli/nodes.h"

#include <stdio.h>
#include <unistd.h>

#include "base/backoff.h"
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/table.h"

enum {
    USUAL_PATIENCE = 60 * 1000,
    FIRST_PAUSE = 20,
    LONGEST_PAUSE = 500,
};

bool lt_read_patience(const struct lt_invocation *invocation, int64_t *patience)
{
    *patience = USUAL_PATIENCE;
    return lt_timeout_option(invocation, patience);
}

const struct lt_value *lt_await_nodes(struct lt_remote *remote,
                                      bool (*is_wanted)(const struct lt_value *nodes, const void *context),
                                      const void *context, int64_t patience)
{
    int64_t start = lt_steady_now();
    lt_progress_show("waiting for the nodes");
    for (int64_t pause = FIRST_PAUSE;; pause = lt_backoff(pause, 1, LONGEST_PAUSE)) {
        const struct lt_value *response = lt_remote_call(remote, "ListNodes", &lt_empty_record);
        const struct lt_value *nodes = response ? lt_items_of(response, "node") : NULL;
        if (!nodes || !is_wanted || is_wanted(nodes, context) || lt_steady_now() - start >= patience) {
            lt_progress_end();
            return nodes;
        }
        usleep((useconds_t)pause * 1000);
    }
}

static bool is_drained(const struct lt_value *nodes, const void *name)
{
    for (size_t i = 0; i < nodes->list.count; i++)
        if (lt_same(lt_record_string(nodes->list.items[i], "name"), name) &&
            !lt_same(lt_record_string(nodes->list.items[i], "state"), "drained"))
            return false;
    return true;
}

static void warn_if_none_serves(const struct lt_value *nodes)
{
    for (size_t i = 0; i < nodes->list.count; i++)
        if (lt_same(lt_record_string(nodes->list.items[i], "state"), "serving"))
            return;
    fputs("no node is left to run jobs; they wait until one resumes or starts\n", stderr);
}

static enum lt_exit change(struct lt_remote *remote, bool drains, const char *name)
{
    const struct lt_invocation *invocation = remote->invocation;
    struct lt_value *request = lt_record_new(invocation->arena);
    lt_record_add_string(invocation->arena, request, "name", name);
    int64_t patience;
    if (!lt_read_patience(invocation, &patience) ||
        !lt_remote_call(remote, drains ? "DrainNode" : "ResumeNode", request))
        return lt_remote_fail(invocation);
    if (!drains)
        return LT_EXIT_DONE;
    const struct lt_value *nodes = lt_await_nodes(remote, is_drained, name, patience);
    if (nodes)
        warn_if_none_serves(nodes);
    if (nodes && is_drained(nodes, name))
        return LT_EXIT_DONE;
    if (nodes)
        lt_error_set(invocation->error, LT_TIMEOUT, "%s still has jobs, and goes on draining", name);
    return lt_remote_fail(invocation);
}

static enum lt_exit show_workers(struct lt_remote *remote, bool follows_nodes)
{
    static const struct lt_column columns[] = {
        {"WORKER", "name"}, {"HOST", "host"},
        {"USER", "user"},   {"RUNS", "runs", lt_show_with_commas},
        {"SEEN", "seen"},   {0},
    };
    const struct lt_value *workers = lt_remote_list(remote, "ListWorkers", "worker");
    if (!workers)
        return lt_remote_fail(remote->invocation);
    if (follows_nodes && workers->list.count)
        putchar('\n');
    if (!follows_nodes || workers->list.count)
        lt_print_table(remote->invocation, columns, workers);
    return LT_EXIT_DONE;
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    static const struct lt_column columns[] = {
        {"NODE", "name"},       {"URL", "url"},         {"STATE", "state"},
        {"LABELS", "labels"},   {"VERSION", "version"}, {"FROM", "source"},
        {"RUNNING", "running"}, {"PROBLEM", "problem"}, {0},
    };
    struct lt_remote remote = {invocation, LT_MANAGEMENT_SERVICE};
    if (invocation->word_count == 1 && lt_same(invocation->words[0], "workers"))
        return show_workers(&remote, false);
    if (invocation->word_count) {
        bool drains = lt_same(invocation->words[0], "drain");
        if (invocation->word_count != 2 || !(drains || lt_same(invocation->words[0], "resume")))
            return lt_command_misuse(invocation, "expected `workers`, `drain NODE` or `resume NODE`");
        return change(&remote, drains, invocation->words[1]);
    }
    const struct lt_value *nodes = lt_await_nodes(&remote, NULL, NULL, 0);
    if (!nodes)
        return lt_remote_fail(invocation);
    lt_print_table(invocation, columns, nodes);
    return lt_option(invocation, "json", NULL) ? LT_EXIT_DONE : show_workers(&remote, true);
}

const struct lt_command lt_nodes_command = {
    .name = "nodes",
    .usage = "[workers | drain NODE | resume NODE] [--url URL] [--json]",
    .summary = "Lists the nodes of a store, with the version that each serves, and the remote workers.\n`workers` "
               "lists only those, also with --json. `drain` has one start no more jobs, and "
               "waits until it has none.",
    .most_words = 2,
    .options = (const struct lt_option[]){LT_SERVICE_OPTIONS, {LT_PATIENCE_OPTION}, {LT_JSON_OPTION}, {0}},
    .run = run,
};
