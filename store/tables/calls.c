#include "store/calls.h"

#include "base/ranges.h"
#include "store/tables/operations.h"

#define SOURCE_COLUMNS "channel, id, offered, version, peer, replies, last, ends_at, secret"

enum {
    MOST_PURGED = 1000,
    MOST_PURGED_SOURCES = 20,
    EXPIRY_STEP = 60000, /* a sequence that has not changed is written no more often */
};

_Static_assert(LT_CALL_PENDING == 0 && LT_CALL_FAILED == 2, "the queries below have these numbers");

static void put(struct lt_database *database, struct lt_call_put *call)
{
    if (call->replaces_failure)
        LT_EXECUTE(database, "DELETE FROM calls WHERE key = ? AND state = 2", TEXT(call->key));
    struct lt_rows *row =
        LT_QUERY(database, "SELECT id, number, iif(state, content, NULL), state, channel FROM calls WHERE key = ?",
                 TEXT(call->key));
    call->is_new = !lt_database_next(database, row);
    if (!call->is_new) {
        call->found = (struct lt_stored_call){lt_column_integer(row, 0), lt_column_integer(row, 1),
                                              lt_column_bytes(database, row, 2)};
        call->state = (enum lt_call_state)lt_column_integer(row, 3);
        call->found_in = lt_column_string(database, row, 4);
        LT_EXECUTE(database, "UPDATE calls SET expires_at = ? WHERE id = ? AND state = 0", INTEGER(call->expires_at),
                   INTEGER(call->found.id));
        if (call->found.number)
            LT_EXECUTE(database, "UPDATE sources SET expires_at = ? WHERE channel = ?", INTEGER(call->expires_at),
                       TEXT(call->found_in));
        return;
    }
    call->state = LT_CALL_PENDING;
    call->found_in = lt_tables_outbox_bytes(database, "") < call->most_bytes ? call->channel : NULL;
    if (call->found_in)
        LT_EXECUTE(database, "INSERT INTO calls VALUES (NULL, ?, ?, 0, 0, ?, ?, ?)", TEXT(call->channel),
                   TEXT(call->key), INTEGER(call->expires_at), INTEGER(call->content.size), BLOB(call->content));
    call->found = (struct lt_stored_call){call->found_in ? lt_database_last_id(database) : 0};
}

static void settle(struct lt_database *database, const struct lt_call_settle *call)
{
    if (!LT_CHANGE(database,
                   "UPDATE calls SET state = ?, content = ?, expires_at = ?, number = 0, size = 0"
                   " WHERE id = ? AND key IS NOT NULL",
                   INTEGER(call->state), BLOB(call->outcome), INTEGER(call->expires_at), INTEGER(call->id)))
        LT_EXECUTE(database, "DELETE FROM calls WHERE id = ?", INTEGER(call->id));
}

static void forget(struct lt_database *database, const char *key)
{
    if (!LT_CHANGE(database, "DELETE FROM calls WHERE key = ? AND number = 0", TEXT(key)))
        LT_EXECUTE(database, "UPDATE calls SET key = NULL WHERE key = ?", TEXT(key));
}

static void purge(struct lt_database *database, struct lt_call_purge *purge)
{
    int64_t calls = LT_CHANGE(
        database, "DELETE FROM calls WHERE id IN (SELECT id FROM calls WHERE number = 0 AND expires_at <= ? LIMIT ?)",
        INTEGER(purge->now), INTEGER(MOST_PURGED));
    int64_t count = 0;
    for (; count < MOST_PURGED_SOURCES; count++) {
        struct lt_rows *row =
            LT_QUERY(database, "SELECT channel FROM sources WHERE expires_at <= ? LIMIT 1", INTEGER(purge->now));
        if (!lt_database_next(database, row))
            break;
        const char *channel = lt_column_string(database, row, 0);
        LT_EXECUTE(database, "DELETE FROM calls WHERE channel = ? AND state = 0 AND number > 0", TEXT(channel));
        LT_EXECUTE(database, "DELETE FROM sources WHERE channel = ?", TEXT(channel));
    }
    purge->has_more = calls == MOST_PURGED || count == MOST_PURGED_SOURCES;
}

static void list_keys(struct lt_database *database, struct lt_call_list *list)
{
    list->keys = NULL;
    list->count = 0;
    struct lt_rows *rows = LT_QUERY(database, "SELECT key FROM calls WHERE key > ? ORDER BY key LIMIT ?",
                                    TEXT(list->after), INTEGER(list->most));
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, list->keys, list->count) = lt_column_string(database, rows, 0);
}

static struct lt_stored_source read_source(struct lt_database *database, struct lt_rows *row)
{
    return (struct lt_stored_source){
        .channel = lt_column_string(database, row, 0),
        .id = lt_column_string(database, row, 1),
        .offered = lt_column_string(database, row, 2),
        .version = lt_column_string(database, row, 3),
        .peer = lt_column_string(database, row, 4),
        .replies = lt_column_string(database, row, 5),
        .last = lt_column_integer(row, 6),
        .ends_at = lt_column_integer(row, 7),
        .secret = lt_column_string(database, row, 8),
    };
}

static void load(struct lt_database *database, struct lt_source_action *action)
{
    const char *channel = action->source.channel;
    action->is_elsewhere = database->engine.has_company && !lt_tables_claim_duty(database, channel);
    if (action->is_elsewhere) {
        action->source = (struct lt_stored_source){channel};
        return;
    }
    struct lt_rows *rows =
        LT_QUERY(database, "SELECT " SOURCE_COLUMNS " FROM sources WHERE channel = ?", TEXT(channel));
    action->source =
        lt_database_next(database, rows) ? read_source(database, rows) : (struct lt_stored_source){channel};
    LT_EXECUTE(database, "UPDATE sources SET expires_at = ? WHERE channel = ?", INTEGER(action->expires_at),
               TEXT(channel));
    rows =
        LT_QUERY(database,
                 "SELECT id, number, content FROM calls WHERE channel = ? AND state = 0 AND number > 0 ORDER BY number",
                 TEXT(channel));
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, action->calls, action->count) = (struct lt_stored_call){
            lt_column_integer(rows, 0), lt_column_integer(rows, 1), lt_column_bytes(database, rows, 2)};
}

static void number_calls(struct lt_database *database, struct lt_source_action *action)
{
    int64_t bytes = action->most_bytes;
    struct lt_rows *rows =
        LT_SCAN(database, "SELECT id, content FROM calls WHERE channel = ? AND state = 0 AND number = 0 ORDER BY id",
                TEXT(action->source.channel));
    while ((action->has_more = lt_database_next(database, rows)) && (int64_t)action->count < action->most &&
           bytes > 0) {
        struct lt_stored_call *call = LT_PUSH(database->arena, action->calls, action->count);
        *call = (struct lt_stored_call){lt_column_integer(rows, 0), action->source.last + (int64_t)action->count,
                                        lt_column_bytes(database, rows, 1)};
        bytes -= (int64_t)call->content.size;
    }
    lt_database_close_statements(database);
    for (size_t i = 0; i < action->count; i++)
        LT_EXECUTE(database, "UPDATE calls SET number = ? WHERE id = ?", INTEGER(action->calls[i].number),
                   INTEGER(action->calls[i].id));
}

static bool advance(struct lt_database *database, struct lt_source_action *action)
{
    const struct lt_stored_source *source = &action->source;
    struct lt_rows *rows = LT_QUERY(database, "SELECT id = ? AND last = ? FROM sources WHERE channel = ?",
                                    TEXT(source->id), INTEGER(source->last), TEXT(source->channel));
    if (lt_database_next(database, rows) ? !lt_column_integer(rows, 0) : source->last != 0)
        return false;
    number_calls(database, action);
    LT_EXECUTE(database,
               "INSERT INTO sources VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?11) ON CONFLICT (channel) DO UPDATE"
               " SET replies = ?6, last = ?7, expires_at = ?9"
               " WHERE sources.replies <> ?6 OR sources.last <> ?7 OR sources.expires_at < ?9 - ?10",
               TEXT(source->channel), TEXT(source->id), TEXT(source->offered), TEXT(source->version),
               TEXT(source->peer), TEXT(source->replies), INTEGER(source->last + (int64_t)action->count),
               INTEGER(source->ends_at), INTEGER(action->expires_at), INTEGER(EXPIRY_STEP), TEXT(source->secret));
    rows = LT_QUERY(
        database,
        "SELECT number FROM calls WHERE channel = ? AND state = 0 AND number > 0 AND " IN_SQLITE("+") "key IS NULL",
        TEXT(source->channel));
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, action->abandoned, action->abandoned_count) = lt_column_integer(rows, 0);
    return true;
}

static void end(struct lt_database *database, const char *channel)
{
    LT_EXECUTE(database,
               "DELETE FROM calls WHERE channel = ? AND state = 0 AND number > 0 AND " IN_SQLITE("+") "key IS NULL",
               TEXT(channel));
    LT_EXECUTE(database, "UPDATE calls SET number = 0 WHERE channel = ? AND state = 0 AND number > 0", TEXT(channel));
    LT_EXECUTE(database, "DELETE FROM sources WHERE channel = ?", TEXT(channel));
}

static void survey(struct lt_database *database, struct lt_listed_source *listed)
{
    struct lt_ranges pending = {0};
    struct lt_buffer text = {0};
    struct lt_rows *rows =
        LT_QUERY(database, "SELECT number, count(*) FROM calls WHERE channel = ? AND state = 0 GROUP BY 1",
                 TEXT(listed->source.channel));
    while (lt_database_next(database, rows)) {
        int64_t number = lt_column_integer(rows, 0);
        if (number)
            lt_ranges_add(&pending, (struct lt_range){number, number});
        else
            listed->waiting = lt_column_integer(rows, 1);
    }
    lt_ranges_write(&text, &pending);
    listed->pending = lt_buffer_finish(&text, database->arena).data;
    lt_ranges_free(&pending);
}

static void list_sources(struct lt_database *database, struct lt_source_list *list)
{
    list->sources = NULL;
    list->count = 0;
#define SOURCES "SELECT " SOURCE_COLUMNS ", expires_at FROM sources WHERE "
    struct lt_rows *rows =
        list->secret ? LT_QUERY(database, SOURCES "secret = ?", TEXT(list->secret))
        : list->id   ? LT_QUERY(database, SOURCES "id = ?", TEXT(list->id))
                     : LT_QUERY(database, SOURCES "id > ? ORDER BY id LIMIT ?", TEXT(list->after), INTEGER(list->most));
    while (lt_database_next(database, rows)) {
        struct lt_listed_source *listed = LT_PUSH(database->arena, list->sources, list->count);
        listed->source = read_source(database, rows);
        listed->expires_at = lt_column_integer(rows, 9);
        survey(database, listed);
    }
}

static bool act_on_source(struct lt_database *database, struct lt_source_action *action)
{
    action->calls = NULL;
    action->abandoned = NULL;
    action->count = action->abandoned_count = 0;
    if (action->operation.kind == LT_SOURCE_ADVANCE)
        return advance(database, action);
    if (action->operation.kind == LT_SOURCE_LOAD)
        load(database, action);
    else
        end(database, action->source.channel);
    return true;
}

bool lt_tables_call_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_CALL_PUT)
        put(database, (struct lt_call_put *)operation);
    else if (operation->kind == LT_CALL_SETTLE)
        settle(database, (struct lt_call_settle *)operation);
    else if (operation->kind == LT_CALL_FORGET)
        forget(database, ((struct lt_call_forget *)operation)->key);
    else if (operation->kind == LT_CALL_PURGE)
        purge(database, (struct lt_call_purge *)operation);
    else if (operation->kind == LT_CALL_LIST)
        list_keys(database, (struct lt_call_list *)operation);
    else if (operation->kind == LT_SOURCE_LIST)
        list_sources(database, (struct lt_source_list *)operation);
    else
        return act_on_source(database, (struct lt_source_action *)operation);
    return true;
}
