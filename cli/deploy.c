/* lather deploy */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/nodes.h"
#include "cli/progress.h"
#include "cli/table.h"
#include "container/deployment/gather.h"

static struct lt_value *describe(struct lt_arena *arena, const char *name, const struct lt_inventory *inventory)
{
    struct lt_value *files = lt_list_new(arena);
    for (const struct lt_deployed_file *file = inventory->files; files->list.count < inventory->count; file++) {
        struct lt_value *pieces = lt_list_new(arena);
        for (size_t i = 0; i < file->piece_count; i++)
            lt_list_add(arena, pieces, lt_value_string(arena, file->pieces[i]));
        struct lt_value *entry = lt_record_new(arena);
        lt_record_add_string(arena, entry, "path", file->path);
        lt_record_add_string(arena, entry, "label", file->label);
        lt_record_add(arena, entry, "executable", lt_value_boolean(file->is_executable));
        lt_record_add(arena, entry, "piece", pieces);
        lt_list_add(arena, files, entry);
    }
    struct lt_value *request = lt_record_new(arena);
    lt_record_add_string(arena, request, "app", name);
    lt_record_add(arena, request, "file", files);
    return request;
}

static bool send_piece(struct lt_remote *remote, const struct lt_gathering *gathering,
                       const struct lt_deployed_file *file, size_t index)
{
    struct lt_arena *scratch = lt_arena_new();
    struct lt_text piece;
    bool is_sent = lt_gathered_piece(gathering, file, index, scratch, &piece);
    if (is_sent) {
        struct lt_value *request = lt_record_new(scratch);
        lt_record_add(scratch, request, "content", lt_value_text(scratch, LT_BYTES, piece));
        is_sent = lt_remote_call_in(scratch, remote, "PutPiece", request) != NULL;
    }
    lt_arena_free(scratch);
    return is_sent;
}

static bool send_missing(struct lt_remote *remote, const struct lt_gathering *gathering, const struct lt_value *digests)
{
    struct lt_arena *arena = remote->invocation->arena;
    struct lt_value *missing = lt_record_new(arena);
    for (size_t i = 0; i < digests->list.count; i++)
        lt_record_add(arena, missing, digests->list.items[i]->text.data, &lt_null);
    int64_t sent = 0;
    for (size_t i = 0; i < gathering->inventory.count; i++) {
        const struct lt_deployed_file *file = &gathering->inventory.files[i];
        for (size_t j = 0; j < file->piece_count; j++) {
            if (!lt_record_get(missing, file->pieces[j]))
                continue;
            lt_progress_count("sending pieces", sent++, (int64_t)digests->list.count);
            if (!send_piece(remote, gathering, file, j))
                return false;
            lt_record_set(arena, missing, file->pieces[j], NULL);
        }
    }
    return true;
}

static bool have_all_followed(const struct lt_value *nodes, const void *revision)
{
    for (size_t i = 0; i < nodes->list.count; i++)
        if (lt_record_get(nodes->list.items[i], "revision")->integer < *(const int64_t *)revision)
            return false;
    return true;
}

static bool has_label(struct lt_arena *arena, const struct lt_value *nodes, const char *label)
{
    for (size_t i = 0; i < nodes->list.count; i++)
        if (strstr(lt_arena_format(arena, ",%s,", lt_record_string(nodes->list.items[i], "labels")),
                   lt_arena_format(arena, ",%s,", label)))
            return true;
    return false;
}

/* The files are in the order of their labels. */
static void warn_of_labels(struct lt_arena *arena, const struct lt_inventory *inventory, const struct lt_value *nodes)
{
    for (size_t i = 1; i < inventory->count; i++) {
        const char *label = inventory->files[i].label;
        if (!lt_same(label, inventory->files[i - 1].label) && !has_label(arena, nodes, label))
            fprintf(stderr, "no node has the label %s, so its calls need `lather worker --label %s`\n", label, label);
    }
}

/* Says what is amiss with it, and returns whether it has switched. */
static bool report_node(const struct lt_value *node, const char *version, int64_t revision)
{
    const char *name = lt_record_string(node, "name");
    const char *problem = lt_record_string(node, "problem");
    bool is_deployed = lt_same(lt_record_string(node, "source"), "deployed");
    if (lt_record_get(node, "revision")->integer < revision) {
        problem = "it has not answered yet";
    } else if (version ? is_deployed && lt_same(lt_record_string(node, "version"), version) : !is_deployed) {
        if (problem)
            fprintf(stderr, "%s has switched, but %s\n", name, problem);
        return true;
    } else if (!problem) {
        problem = is_deployed ? "another deployment has followed" : "it keeps to its folder";
    }
    fprintf(stderr, "%s still serves %s: %s\n", name, lt_record_string(node, "version"), problem);
    return false;
}

static void print_version(const struct lt_invocation *invocation, const char *version)
{
    struct lt_value *result = lt_record_new(invocation->arena);
    lt_record_add(invocation->arena, result, "version",
                  version ? lt_value_string(invocation->arena, version) : &lt_null);
    if (lt_option(invocation, "json", NULL))
        lt_print_json(result);
    else
        puts(version ? version : "folder");
    fflush(stdout);
}

/* `response` has the revision, and the version unless the nodes go back to their folders. */
static enum lt_exit await_nodes(struct lt_remote *remote, const struct lt_value *response,
                                const struct lt_inventory *inventory, int64_t patience)
{
    const char *version = lt_record_string(response, "version");
    int64_t revision = lt_record_get(response, "revision")->integer;
    lt_progress_end();
    print_version(remote->invocation, version);
    const struct lt_value *nodes = lt_await_nodes(remote, have_all_followed, &revision, patience);
    if (!nodes) {
        lt_error_locate(remote->invocation->error, "the change is stored, but the nodes cannot be listed");
        return lt_command_fail(remote->invocation, LT_EXIT_FAILED);
    }
    warn_of_labels(remote->invocation->arena, inventory, nodes);
    size_t switched = 0;
    for (size_t i = 0; i < nodes->list.count; i++)
        switched += report_node(nodes->list.items[i], version, revision);
    fprintf(stderr, "%zu of %zu node%s switched\n", switched, nodes->list.count, nodes->list.count == 1 ? "" : "s");
    return switched == nodes->list.count ? LT_EXIT_DONE : LT_EXIT_FAILED;
}

static enum lt_exit deploy(struct lt_remote *remote, int64_t patience)
{
    static const struct lt_column columns[] = {{"FILE", "path"}, {"LABEL", "label"}, {0}};
    const struct lt_invocation *invocation = remote->invocation;
    struct lt_app *app = lt_load_and_report(invocation->arena, invocation->words[0]).app;
    if (!app)
        return LT_EXIT_USAGE;
    const char *name = lt_arena_string(invocation->arena, app->name);
    lt_app_free(app, NULL);
    struct lt_gathering gathering = {invocation->words[0], invocation->error};
    lt_progress_show("reading the files");
    if (!lt_gather(&gathering))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    lt_progress_end();
    for (size_t i = 0; i < gathering.left_out->record.count; i++)
        fprintf(stderr, "%s is left out, as %s\n", gathering.left_out->record.members[i].name,
                gathering.left_out->record.members[i].value->text.data);
    struct lt_value *request = describe(invocation->arena, name, &gathering.inventory);
    if (lt_option(invocation, "dry-run", NULL)) {
        lt_print_table(invocation, columns, lt_items_of(request, "file"));
        return LT_EXIT_DONE;
    }
    lt_record_add(invocation->arena, request, "replace", lt_value_boolean(lt_option(invocation, "replace", NULL)));
    for (;;) {
        lt_progress_show("waiting for the server");
        const struct lt_value *response = lt_remote_call(remote, "Deploy", request);
        if (response && lt_record_get(response, "revision"))
            return await_nodes(remote, response, &gathering.inventory, patience);
        if (!response || !send_missing(remote, &gathering, lt_items_of(response, "missing")))
            return lt_remote_fail(invocation);
    }
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    static const struct lt_column columns[] = {{"VERSION", "id"}, {"STATE", "state"},     {"DEPLOYED", "deployed"},
                                               {"BY", "by"},      {"DRAFTED", "drafted"}, {0}};
    struct lt_remote remote = {invocation, LT_MANAGEMENT_SERVICE};
    bool lists = lt_option(invocation, "list", NULL);
    bool rolls_back = lt_option(invocation, "rollback", NULL);
    int64_t patience;
    if (invocation->word_count + lists + rolls_back != 1)
        return lt_command_misuse(invocation, "give one of APP, --rollback and --list");
    if (!invocation->word_count && lt_option(invocation, "dry-run", NULL))
        return lt_command_misuse(invocation, "--dry-run goes with APP");
    if (!lt_read_patience(invocation, &patience))
        return lt_remote_fail(invocation);
    if (invocation->word_count)
        return deploy(&remote, patience);
    const struct lt_value *response = lt_remote_call(&remote, lists ? "ListVersions" : "RollBack", &lt_empty_record);
    if (!response)
        return lt_remote_fail(invocation);
    if (rolls_back)
        return await_nodes(&remote, response, &(struct lt_inventory){0}, patience);
    lt_print_table(invocation, columns, lt_items_of(response, "version"));
    return LT_EXIT_DONE;
}

const struct lt_command lt_deploy_command = {
    .name = "deploy",
    .usage = "APP | --rollback | --list [--url URL]",
    .summary = "Checks an app, and makes it the version that all nodes serve.\nIt prints the version, and waits for "
               "the nodes.",
    .most_words = 1,
    .options =
        (const struct lt_option[]){
            {"rollback", NULL, "go back to what was served before the current version"},
            {"list", NULL, "list the deployments"},
            {"replace", NULL, "deploy although the current version was changed in the console"},
            {"dry-run", NULL, "list the files of the version, and send nothing"},
            {LT_PATIENCE_OPTION},
            {LT_JSON_OPTION},
            LT_SERVICE_OPTIONS,
            {0},
        },
    .run = run,
};
