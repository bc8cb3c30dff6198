/* What the audit log says of an exchange. It has nothing of a body, a query or a field, where secrets may be. */
#include "base/calendar.h"
#include "handlers/access/access.h"

enum {
    LONGEST_TEXT = 1024
};

static void add_text(struct lt_arena *arena, struct lt_value *entry, const char *name, const char *text)
{
    if (!text)
        return;
    struct lt_buffer printable = {0};
    lt_buffer_add_printable(&printable, lt_text_of(text), LONGEST_TEXT);
    lt_record_add(arena, entry, name, lt_value_text(arena, LT_STRING, lt_buffer_finish(&printable, arena)));
}

/* For a stranger, the id in a path is all that guards a job or a subscription; that of a sink always is. */
static const char *shown_path(struct lt_exchange *exchange)
{
    const char *path = exchange->in.wire.path;
    const char *slash = *path ? strchr(path + 1, '/') : NULL;
    bool is_guarded = exchange->caller.name && !lt_text_starts_with(lt_text_of(path), "/sinks/");
    return is_guarded || !slash ? path : lt_arena_copy(exchange->arena, path, (size_t)(slash - path) + 1);
}

void lt_audit_exchange(const struct lt_access_setup *setup, struct lt_exchange *exchange,
                       const struct lt_login_attempt *attempt)
{
    struct lt_arena *arena = exchange->arena;
    const struct lt_caller *caller = &exchange->caller;
    const struct lt_error *error = &exchange->error;
    struct lt_value *entry = lt_record_new(arena);
    lt_record_add(arena, entry, "time", lt_date_time_at(arena, lt_clock_now(setup->clock)));
    lt_record_add(arena, entry, "caller", caller->name ? lt_value_string(arena, caller->name) : &lt_null);
    add_text(arena, entry, "claimed", attempt && attempt->is_known ? attempt->credentials->user : NULL);
    add_text(arena, entry, "address", setup->host(setup->server, exchange));
    add_text(arena, entry, "method", exchange->in.wire.method);
    add_text(arena, entry, "path", shown_path(exchange));
    add_text(arena, entry, "operation", caller->operation);
    lt_record_add(arena, entry, "deeds", caller->deeds);
    add_text(arena, entry, "job", !caller->name ? NULL : caller->job ? caller->job : exchange->fault.job);
    /* A task's own code may repeat its inputs. */
    add_text(arena, entry, "outcome", !error->kind ? "ok" : error->kind == LT_TASK_FAILED ? "TaskFailed" : error->code);
    add_text(arena, entry, "remark", attempt ? attempt->remark : NULL);
    lt_journal_add(setup->audit, entry);
}
