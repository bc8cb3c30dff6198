#include <stdio.h>

#include "cli/commands.h"
#include "container/load.h"

static const struct lt_value *describe_mistakes(struct lt_arena *arena, const struct lt_loading *loading)
{
    struct lt_value *list = lt_list_new(arena);
    for (size_t i = 0; i < loading->mistake_count; i++) {
        const struct lt_mistake *mistake = &loading->mistakes[i];
        struct lt_value *item = lt_record_new(arena);
        lt_record_add(arena, item, "file", lt_value_string(arena, mistake->place.file));
        lt_record_add(arena, item, "line", lt_value_long(arena, mistake->place.line));
        lt_record_add(arena, item, "column", lt_value_long(arena, mistake->place.column));
        lt_record_add(arena, item, "message", lt_value_string(arena, mistake->message));
        lt_record_add(arena, item, "warning", lt_value_boolean(mistake->is_warning));
        lt_list_add(arena, list, item);
    }
    struct lt_value *report = lt_record_new(arena);
    lt_record_add(arena, report, "mistakes", list);
    return report;
}

static void print_mistakes(const struct lt_loading *loading)
{
    for (size_t i = 0; i < loading->mistake_count; i++) {
        const char *text = lt_mistake_text(loading->arena, &loading->mistakes[i]);
        if (lt_log_is_json())
            lt_log(loading->mistakes[i].is_warning ? LT_WARNING : LT_ERROR, "%s", text);
        else
            fprintf(stderr, "%s\n", text);
    }
}

struct lt_loading lt_load_and_report(struct lt_arena *arena, const char *folder)
{
    struct lt_loading loading = {arena, folder};
    lt_app_load(&loading);
    print_mistakes(&loading);
    return loading;
}

struct lt_loading lt_load_to_run(struct lt_arena *arena, const char *folder)
{
    struct lt_loading loading = {arena, folder};
    lt_app_load(&loading);
    lt_log_prefer(loading.log_format);
    print_mistakes(&loading);
    return loading;
}

static const char *count_services(struct lt_arena *arena, const struct lt_app *app)
{
    size_t count = app->service_count;
    return count ? lt_arena_format(arena, ", %zu service%s", count, count == 1 ? "" : "s") : "";
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    struct lt_loading loading = {invocation->arena, invocation->words[0]};
    if (lt_option(invocation, "json", NULL)) {
        lt_app_load(&loading);
        lt_print_json(describe_mistakes(invocation->arena, &loading));
    } else {
        loading = lt_load_and_report(invocation->arena, invocation->words[0]);
        const struct lt_app *app = loading.app;
        if (app)
            printf("%s is sound: %zu task%s, %zu component%s%s\n", app->name, app->task_count,
                   app->task_count == 1 ? "" : "s", app->component_count, app->component_count == 1 ? "" : "s",
                   count_services(invocation->arena, app));
    }
    if (!loading.app)
        return LT_EXIT_USAGE;
    lt_app_free(loading.app, NULL);
    return LT_EXIT_DONE;
}

const struct lt_command lt_check_command = {
    .name = "check",
    .usage = "APP [--json]",
    .summary = "Reports every mistake in an app as FILE:LINE:COL: message.",
    .least_words = 1,
    .most_words = 1,
    .options = (const struct lt_option[]){{"json", NULL, "print the mistakes to stdout, as JSON"}, {0}},
    .run = run,
};
