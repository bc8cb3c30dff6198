#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/real_path.h"
#include "cli/commands.h"
#include "cli/schema.h"

static const struct {
    const char *path;
    const char *schema_line;
    const char *text; /* NULL for the manifest */
} files[] = {
    {"lather.yaml", LT_SCHEMA_LINE("./", "lather"), NULL},
    {"tasks/hello.yaml", LT_SCHEMA_LINE("../", "task"),
     "description: Greets someone by name.\n"
     "inputs:\n"
     "  name: {type: string, default: world}\n"
     "outputs: {greeting: string}\n"
     "http_get: true\n"
     "steps:\n"
     "  - call: greeting\n"
     "    with: {name: $name}\n"
     "result: {greeting: $greeting.text}\n"},
    {"components/greeting.yaml", LT_SCHEMA_LINE("../", "component"),
     "kind: template\n"
     "inputs: {name: string}\n"
     "escape: none\n"
     "text: Hello, ${$name}!\n"},
};

/* The folder's own name, as far as an app's name can hold it. */
static const char *name_for(struct lt_arena *arena, const char *folder)
{
    char *whole_path = lt_real_path(arena, folder);
    char *name = lt_arena_string(arena, whole_path ? strrchr(whole_path, '/') + 1 : "");
    for (char *at = name; *at; at++)
        if (!lt_is_letter(*at) && !lt_is_digit(*at) && *at != '-')
            *at = '_';
    return lt_is_letter(name[0]) ? name : lt_arena_format(arena, "app%s", name);
}

static bool write_app(struct lt_arena *arena, const char *folder, struct lt_error *error)
{
    for (size_t i = 0; i < LT_COUNT(files); i++)
        if (access(lt_path_join(arena, folder, files[i].path), F_OK) == 0)
            return lt_fail(error, LT_CONFLICT, "%s exists already; nothing was written",
                           lt_path_join(arena, folder, files[i].path));
    if (!lt_folder_create(lt_path_join(arena, folder, "tasks"), 0777, error) ||
        !lt_folder_create(lt_path_join(arena, folder, "components"), 0777, error))
        return false;
    for (size_t i = 0; i < LT_COUNT(files); i++) {
        const char *text =
            files[i].text ? files[i].text : lt_arena_format(arena, "name: \"%s\"\n", name_for(arena, folder));
        text = lt_arena_format(arena, "%s%s", files[i].schema_line, text);
        if (!lt_file_create(lt_path_join(arena, folder, files[i].path), lt_text_of(text), error))
            return false;
    }
    return lt_schemas_write(folder, error);
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    const char *folder = invocation->words[0];
    if (!write_app(invocation->arena, folder, invocation->error))
        return lt_command_fail(invocation, LT_EXIT_FAILED);
    fprintf(stderr,
            "Made an app in %s. Serve it, and call it from another terminal:\n\n"
            "    lather serve %s\n"
            "    lather call 'http://127.0.0.1:8080/tasks?wsdl' hello name=you\n",
            folder, folder);
    return LT_EXIT_DONE;
}

const struct lt_command lt_init_command = {
    .name = "init",
    .usage = "DIR",
    .summary = "Makes a small app that runs.",
    .least_words = 1,
    .most_words = 1,
    .run = run,
};
