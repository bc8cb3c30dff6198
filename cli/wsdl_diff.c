#include <stdio.h>

#include "cli/wsdl.h"
#include "contract/diff.h"

enum {
    MOST_OPERATIONS_SHOWN = 3
};

static const char *const harms[] = {"breaks", "may break", "safe"};

static const struct lt_value *value_of(struct lt_arena *arena, struct lt_changes changes, bool breaks)
{
    struct lt_value *all = lt_list_new(arena);
    struct lt_value *result = lt_record_new(arena);
    for (const struct lt_change *change = changes.all; all->list.count < changes.count; change++) {
        struct lt_value *record = lt_record_new(arena);
        lt_record_add_string(arena, record, "effect", harms[change->harm]);
        lt_record_add(arena, record, "operations", change->operations);
        lt_record_add_string(arena, record, "message", change->message);
        lt_record_add_string(arena, record, "path", change->path);
        lt_record_add_string(arena, record, "change", change->words);
        lt_list_add(arena, all, record);
    }
    lt_record_add(arena, result, "breaks", lt_value_boolean(breaks));
    lt_record_add(arena, result, "changes", all);
    return result;
}

/* A path is one of the first operation, so the others come after it. */
static void print_change(struct lt_arena *arena, const struct lt_change *change)
{
    const struct lt_value *const *names = change->operations->list.items;
    size_t count = change->operations->list.count;
    struct lt_buffer line = {0};
    lt_buffer_format(&line, "%s: %s%s%s%s%s: %s", harms[change->harm], names[0]->text.data, change->message ? " " : "",
                     change->message ? change->message : "", change->path ? " " : "", change->path ? change->path : "",
                     change->words);
    for (size_t i = 1; i < count && i <= MOST_OPERATIONS_SHOWN; i++)
        lt_buffer_format(&line, "%s%s", i == 1 ? " (also " : ", ", names[i]->text.data);
    if (count > MOST_OPERATIONS_SHOWN + 1)
        lt_buffer_format(&line, " and %zu more", count - MOST_OPERATIONS_SHOWN - 1);
    lt_buffer_add_string(&line, count > 1 ? ")" : "");
    lt_buffer_add_printable(&line, lt_buffer_finish(&line, arena), SIZE_MAX);
    puts(lt_buffer_string(&line));
    lt_buffer_free(&line);
}

enum lt_exit lt_print_diff(const struct lt_invocation *invocation, const struct lt_contract *older,
                           const struct lt_contract *newer)
{
    struct lt_changes changes;
    if (!lt_contract_diff(invocation->arena, older, newer, &changes, invocation->error))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    size_t counts[LT_COUNT(harms)] = {0};
    for (size_t i = 0; i < changes.count; i++)
        counts[changes.all[i].harm]++;
    bool breaks = counts[LT_HARM_BREAKS] || (counts[LT_HARM_MAY_BREAK] && lt_option(invocation, "strict", NULL));
    if (lt_option(invocation, "json", NULL)) {
        lt_print_json(value_of(invocation->arena, changes, breaks));
    } else {
        for (size_t i = 0; i < changes.count; i++)
            print_change(invocation->arena, &changes.all[i]);
        if (!changes.count)
            puts("nothing changes for callers");
    }
    return breaks ? LT_EXIT_FAILED : LT_EXIT_DONE;
}
