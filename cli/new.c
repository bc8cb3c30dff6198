#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/real_path.h"
#include "cli/commands.h"
#include "cli/schema.h"
#include "components/skeletons.h"
#include "components/sql/skeleton.h"
#include "io/certify.h"

enum {
    KEY_DAYS = 365
};

/* The files to write, as a record of paths in the app and their texts. */
struct plan {
    const struct lt_invocation *invocation;
    const char *app;
    const char *name;
    struct lt_value *files;
};

static const char *fill(const struct plan *plan, const char *pattern)
{
    struct lt_buffer out = {0};
    for (const char *at = pattern; *at; at++) {
        if (*at == '@' && at[1] != '@')
            lt_buffer_add_string(&out, plan->name);
        else
            lt_buffer_add_byte(&out, *(at += *at == '@'));
    }
    return lt_buffer_finish(&out, plan->invocation->arena).data;
}

static const char *path_of(const struct plan *plan, const char *pattern)
{
    return lt_path_join(plan->invocation->arena, plan->app, fill(plan, pattern));
}

static void add_file(const struct plan *plan, const char *pattern, const char *text)
{
    struct lt_arena *arena = plan->invocation->arena;
    lt_record_add(arena, plan->files, path_of(plan, pattern), lt_value_string(arena, text));
}

static bool exists(const char *path)
{
    struct stat ignored;
    return lstat(path, &ignored) == 0;
}

static bool is_free(const struct plan *plan, const char *path)
{
    return !exists(path) ||
           lt_fail(plan->invocation->error, LT_CONFLICT, "%s exists already; choose another name", path);
}

/* Writes nothing unless every path is free. */
static bool write_files(const struct plan *plan)
{
    struct lt_error *error = plan->invocation->error;
    const struct lt_member *files = plan->files->record.members;
    for (size_t i = 0; i < plan->files->record.count; i++)
        if (!is_free(plan, files[i].name))
            return false;
    for (size_t i = 0; i < plan->files->record.count; i++) {
        const char *slash = strrchr(files[i].name, '/');
        const char *folder = slash ? lt_arena_copy(error->arena, files[i].name, (size_t)(slash - files[i].name)) : ".";
        bool is_key = lt_text_ends_with(lt_text_of(files[i].name), ".key");
        if (!lt_folder_create(folder, 0777, error) ||
            !(is_key ? lt_key_file_create : lt_file_create)(files[i].name, files[i].value->text, error))
            return false;
        puts(files[i].name);
    }
    return true;
}

/* The headers are in ../include, both from an installed program and from one in the build folder. */
static const char *header_folder(struct lt_arena *arena)
{
    const char *program = lt_real_path(arena, "/proc/self/exe");
    return program ? lt_arena_format(arena, "%.*s/../include", (int)(strrchr(program, '/') - program), program)
                   : "/usr/local/include";
}

/* Without a compiler the skeleton is still of use, so that is no failure. */
static void compile(const struct plan *plan)
{
    const char *library = path_of(plan, "@.so");
    const char *words[] = {"cc",  "-shared", "-fPIC",
                           "-O2", "-I",      header_folder(plan->invocation->arena),
                           "-o",  library,   path_of(plan, "@.c"),
                           NULL};
    pid_t compiler;
    int status;
    bool is_built = posix_spawnp(&compiler, words[0], NULL, NULL, (char **)words, environ) == 0 &&
                    waitpid(compiler, &status, 0) == compiler && status == 0;
    if (is_built)
        puts(library);
    fputs(is_built ? "After a change, build it again with:" : "It could not be built here. Build it with:", stderr);
    for (const char **word = words; *word; word++)
        fprintf(stderr, strchr(*word, ' ') ? " '%s'" : " %s", *word);
    fputc('\n', stderr);
}

static const struct lt_skeleton *find_skeleton(const struct lt_invocation *invocation, const char *kind)
{
    struct lt_buffer kinds = {0};
    const struct lt_skeleton *skeleton = lt_skeletons;
    for (; skeleton->kind && !lt_same(skeleton->kind, kind); skeleton++)
        lt_buffer_format(&kinds, "%s%s", kinds.size ? ", " : "", skeleton->kind);
    if (!skeleton->kind)
        lt_command_misuse(invocation, "unknown kind %s; expected one of: %s",
                          lt_quote(invocation->arena, lt_text_of(kind)), lt_buffer_string(&kinds));
    lt_buffer_free(&kinds);
    return skeleton->kind ? skeleton : NULL;
}

/* The authority is thrown away: the skeleton trusts the certificate itself. */
static bool plan_keys(const struct plan *plan)
{
    struct lt_arena *arena = plan->invocation->arena;
    struct lt_keyring authority;
    struct lt_keyring made;
    struct lt_certificate_order first = {"lather test CA", .is_ecdsa = true, .days = KEY_DAYS};
    struct lt_certificate_order second = {plan->name, .days = KEY_DAYS, .issuer = &authority};
    if (!lt_certify(arena, &first, &authority, plan->invocation->error) ||
        !lt_certify(arena, &second, &made, plan->invocation->error))
        return false;
    add_file(plan, "@.key", lt_pem_text(arena, made.key, NULL, NULL).data);
    add_file(plan, "@.pem", lt_pem_text(arena, NULL, made.certificate, NULL).data);
    return true;
}

static bool plan_files(const struct plan *plan, const struct lt_skeleton *skeleton)
{
    const struct lt_invocation *invocation = plan->invocation;
    struct lt_error *error = invocation->error;
    const char *query = lt_option(invocation, "query", NULL);
    const char *definition =
        query ? lt_sql_skeleton(invocation->arena, plan->app, lt_option(invocation, "database", ""), query, error)
              : fill(plan, skeleton->definition);
    if (!definition && error->cause)
        error->reason = lt_arena_format(invocation->arena, "%s: %s", error->reason, error->cause);
    if (!definition)
        return false;
    if (exists(path_of(plan, LT_SCHEMAS_FOLDER)))
        definition = lt_arena_format(invocation->arena, LT_SCHEMA_LINE("../", "component") "%s", definition);
    add_file(plan, "components/@.yaml", definition);
    if (skeleton->companion)
        add_file(plan, skeleton->companion_path, fill(plan, skeleton->companion));
    return !lt_same(skeleton->kind, "sign") || plan_keys(plan);
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    struct plan plan = {invocation, lt_option(invocation, "app", "."), invocation->words[2],
                        lt_record_new(invocation->arena)};
    if (!lt_same(invocation->words[0], "component"))
        return lt_command_misuse(invocation, "only a component can be new; `lather init` makes an app");
    const struct lt_skeleton *skeleton = find_skeleton(invocation, invocation->words[1]);
    if (!skeleton)
        return LT_EXIT_USAGE;
    if (!lt_is_identifier(plan.name))
        return lt_command_misuse(invocation, "a name has letters, digits and _, and begins with no digit");
    bool has_query = lt_option(invocation, "query", NULL) != NULL;
    if (has_query != (lt_option(invocation, "database", NULL) != NULL) ||
        (has_query && !lt_same(skeleton->kind, "sql")))
        return lt_command_misuse(invocation, "--database and --query go together, with the kind sql");
    if (!exists(path_of(&plan, "lather.yaml")) && !exists(path_of(&plan, "lather.yml")))
        return lt_command_misuse(invocation, "%s is no app, for it has no lather.yaml; name one with --app", plan.app);

    bool is_native = lt_same(skeleton->kind, "native");
    if (!is_free(&plan, path_of(&plan, "components/@.yml")) || (is_native && !is_free(&plan, path_of(&plan, "@.so"))) ||
        !plan_files(&plan, skeleton) || !write_files(&plan))
        return lt_command_fail(invocation, LT_EXIT_FAILED);
    if (is_native)
        compile(&plan);
    return LT_EXIT_DONE;
}

const struct lt_command lt_new_command = {
    .name = "new",
    .usage = "component KIND NAME [--app DIR] [--database DATABASE --query SQL]",
    .summary = "Adds a component that works as it is.\nIt prints the files that it wrote, and never replaces one.",
    .least_words = 3,
    .most_words = 3,
    .options =
        (const struct lt_option[]){
            {"app", "DIR", "the app's folder; the current one by default"},
            {"database", "DATABASE",
             "for sql: a SQLite file, as seen from the app's folder, postgresql://... or odbc:..."},
            {"query", "SQL", "for sql: takes inputs and outputs from this query, without running it"},
            {0},
        },
    .run = run,
};
