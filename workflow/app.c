#include "workflow/app.h"

#include <stdlib.h>

#include "base/file.h"
#include "workflow/gate.h"
#include "workflow/task.h"

void lt_app_free(struct lt_app *app, const struct lt_host *host)
{
    for (size_t i = 0; host && i < app->component_count; i++)
        lt_gate_close(app->components[i], host);
    lt_arena_free(app->arena);
}

static int compare_with_task(const void *name, const void *task)
{
    return strcmp(name, (*(struct lt_task *const *)task)->name);
}

struct lt_task *lt_app_task(const struct lt_app *app, const char *name, struct lt_error *error)
{
    struct lt_task **found =
        app->task_count ? bsearch(name, app->tasks, app->task_count, sizeof *app->tasks, compare_with_task) : NULL;
    if (found || !error)
        return found ? *found : NULL;
    struct lt_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < app->task_count; i++)
        lt_nearest_offer(&nearest, app->tasks[i]->name);
    lt_error_set(error, LT_UNKNOWN_OPERATION, "there is no task %s%s%s", lt_quote(error->arena, lt_text_of(name)),
                 nearest.best ? "; the nearest is " : "", nearest.best ? nearest.best : "");
    return NULL;
}

const struct lt_method *lt_app_method(const struct lt_app *app, const char *label)
{
    for (size_t i = 0; i < app->component_count; i++)
        for (size_t j = 0; j < app->components[i]->method_count; j++)
            if (lt_same(app->components[i]->methods[j]->label, label))
                return app->components[i]->methods[j];
    return NULL;
}

/* A name is an XML element's, and a path's segment. A dot would read as a method. */
static bool is_usable_name(const char *name)
{
    size_t size = strspn(name, LT_NAME_CHARACTERS);
    return !name[size] && (lt_is_letter(name[0]) || name[0] == '_');
}

/* The paths are in order, and a dot sorts after a hyphen, so the names may not be. */
static int compare_definitions(const void *left, const void *right)
{
    return strcmp(((const struct lt_app_definition *)left)->name, ((const struct lt_app_definition *)right)->name);
}

static void warn_of_strays(struct lt_reader *reader, const char *subfolder)
{
    const struct lt_value *strays = lt_files_strays(&reader->files, subfolder);
    for (size_t i = 0; i < strays->list.count; i++) {
        const char *path = lt_path_join(reader->arena, reader->files.folder, strays->list.items[i]->text.data);
        lt_warning(reader, (struct lt_place){path, 1, 1}, "this is passed over: only %s/NAME.yaml is read", subfolder);
    }
}

struct lt_app_definition *lt_definitions_read(struct lt_reader *reader, const char *subfolder, size_t *count)
{
    struct lt_arena *arena = reader->arena;
    struct lt_error error = {.arena = arena};
    const struct lt_value *paths = lt_files_list(&reader->files, subfolder, &error);
    if (!paths)
        lt_mistake(reader, (struct lt_place){lt_path_join(arena, reader->files.folder, subfolder), 1, 1}, "%s",
                   error.reason);
    warn_of_strays(reader, subfolder);
    struct lt_app_definition *definitions = NULL;
    *count = 0;
    for (size_t i = 0; paths && i < paths->list.count; i++) {
        const char *path = paths->list.items[i]->text.data;
        const char *file = strrchr(path, '/') + 1;
        const char *name = lt_arena_copy(arena, file, (size_t)(strrchr(file, '.') - file));
        struct lt_place place = {lt_path_join(arena, reader->files.folder, path), 1, 1};
        if (!is_usable_name(name))
            lt_mistake(reader, place, "%s cannot be a name: use letters, digits, _ and -, and begin with a letter",
                       lt_quote(arena, lt_text_of(name)));
        else if (*count && lt_same(definitions[*count - 1].name, name))
            lt_mistake(reader, place, "%s defines \"%s\" already", definitions[*count - 1].place.file, name);
        else
            *LT_PUSH(arena, definitions, *count) =
                (struct lt_app_definition){name, place, lt_read_document(reader, path)};
    }
    if (definitions)
        qsort(definitions, *count, sizeof *definitions, compare_definitions);
    return definitions;
}

static void let_go(void *app)
{
    lt_app_let_go(app);
}

struct lt_app *lt_app_hold_in(struct lt_arena *arena, struct lt_app *app)
{
    lt_arena_on_free(arena, let_go, lt_app_hold(app));
    return app;
}
