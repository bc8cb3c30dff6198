/* lather schema */
#include "cli/schema.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/commands.h"

#define SETTINGS_FOLDER ".vscode"
#define SETTINGS_FILE SETTINGS_FOLDER "/settings.json"
#define ROW(kind, stem) "    \"./" LT_SCHEMAS_FOLDER "/" kind ".json\": [\"" stem ".yaml\", \"" stem ".yml\"]"

/* clang-format off */
static const char settings[] =
    "{\n"
    "  \"yaml.schemas\": {\n"
    ROW("lather", "/lather") ",\n"
    ROW("task", "tasks/*") ",\n"
    ROW("component", "components/*") ",\n"
    ROW("service", "services/*") ",\n"
    ROW("source", "sources/*") ",\n"
    ROW("bridge", "bridges/*") "\n"
    "  }\n"
    "}\n";
/* clang-format on */

static bool has_file(struct lt_arena *arena, const char *app, const char *path)
{
    return access(lt_path_join(arena, app, path), F_OK) == 0;
}

bool lt_schemas_write(const char *app, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    const char *folder = lt_path_join(arena, app, LT_SCHEMAS_FOLDER);
    if (!lt_folder_create(folder, 0777, error))
        return false;
    for (const struct lt_schema_file *file = lt_schema_files; file->name; file++) {
        const char *path = lt_path_join(arena, folder, file->name);
        unlink(path);
        if (!lt_file_create(path, lt_text_of(file->text), error))
            return false;
    }
    return has_file(arena, app, SETTINGS_FILE) ||
           (lt_folder_create(lt_path_join(arena, app, SETTINGS_FOLDER), 0777, error) &&
            lt_file_create(lt_path_join(arena, app, SETTINGS_FILE), lt_text_of(settings), error));
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    struct lt_arena *arena = invocation->arena;
    const char *app = invocation->words[0];
    if (!has_file(arena, app, "lather.yaml") && !has_file(arena, app, "lather.yml"))
        return lt_command_misuse(invocation, "%s is no app, for it has no lather.yaml", app);
    if (!lt_schemas_write(app, invocation->error))
        return lt_command_fail(invocation, LT_EXIT_FAILED);
    puts(lt_path_join(arena, app, LT_SCHEMAS_FOLDER));
    const char *path = lt_path_join(arena, app, SETTINGS_FILE);
    struct lt_text own;
    if (lt_file_read(arena, path, lt_default_limits.envelope, &own, invocation->error) &&
        !strstr(own.data, LT_SCHEMAS_FOLDER "/"))
        fprintf(stderr, "%s is left as it was. Add this setting to it:\n%s", path, settings);
    return LT_EXIT_DONE;
}

const struct lt_command lt_schema_command = {
    .name = "schema",
    .usage = "APP",
    .summary = "Gives an app the JSON Schemas by which editors complete and check its files.\n"
               "They go to APP/" LT_SCHEMAS_FOLDER ", and " SETTINGS_FILE " is made if there is none.",
    .least_words = 1,
    .most_words = 1,
    .run = run,
};
