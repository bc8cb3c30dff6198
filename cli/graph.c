#include <libgen.h>
#include <stdio.h>

#include "base/file.h"
#include "base/real_path.h"
#include "cli/commands.h"
#include "container/load.h"
#include "workflow/chart/chart.h"

/* The app whose tasks/ has the file, whatever its mistakes; or NULL. */
static const struct lt_app *app_around(struct lt_arena *arena, const char *path)
{
    char *folder = lt_real_path(arena, dirname(lt_arena_string(arena, path)));
    if (!folder || !lt_text_ends_with(lt_text_of(folder), "/tasks"))
        return NULL;
    struct lt_loading loading = {arena, dirname(folder), .is_for_jobs = true, .keeps_unsound = true};
    lt_app_load(&loading);
    struct lt_app *app = loading.app ? loading.app : loading.unsound;
    lt_app_free_with(arena, app);
    return app;
}

static const char *name_of(struct lt_arena *arena, const char *path)
{
    char *name = basename(lt_arena_string(arena, path));
    return lt_arena_copy(arena, name, strcspn(name, "."));
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    struct lt_arena *arena = invocation->arena;
    const char *path = invocation->words[0];
    struct lt_reader reader = {arena, {arena, ".", .read = lt_record_new(arena)}};
    const struct lt_node *root = lt_read_document(&reader, path);
    const struct lt_chart *chart =
        root ? lt_chart_new(&reader, name_of(arena, path), root, app_around(arena, path)) : NULL;
    for (size_t i = 0; i < reader.mistake_count; i++) {
        reader.mistakes[i].place.file = path;
        fprintf(stderr, "%s\n", lt_mistake_text(arena, &reader.mistakes[i]));
    }
    if (!chart || reader.mistake_count)
        return LT_EXIT_USAGE;
    struct lt_buffer svg = {0};
    lt_chart_write_svg(&svg, chart);
    fwrite(svg.data, 1, svg.size, stdout);
    lt_buffer_free(&svg);
    return LT_EXIT_DONE;
}

const struct lt_command lt_graph_command = {
    .name = "graph",
    .usage = "TASK.yaml",
    .summary = "Writes a task's flowchart as SVG, to stdout.",
    .least_words = 1,
    .most_words = 1,
    .run = run,
};
