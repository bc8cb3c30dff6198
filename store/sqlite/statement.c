#include "store/sqlite/database.h"

struct lt_statement {
    struct lt_rows rows;
    struct lt_entry entry;
    sqlite3_stmt *prepared;
    struct lt_statement *next_open;
    bool is_open;
};

static struct lt_sqlite *sqlite_of(struct lt_database *database)
{
    return LT_CONTAINER(database, struct lt_sqlite, database);
}

static sqlite3_stmt *prepared_of(struct lt_rows *rows)
{
    return LT_CONTAINER(rows, struct lt_statement, rows)->prepared;
}

/* SQLite's fixed texts name the cause and hold no data. At a full disk or an I/O error it may roll the transaction back
 * by itself, and would commit each later statement alone; so none runs after a failure. */
static void note_failure(struct lt_database *database, int code)
{
    if (!database->failure)
        database->failure = sqlite3_errstr(code);
}

static void finalize(void *prepared)
{
    sqlite3_finalize(prepared);
}

static struct lt_statement *prepare(struct lt_database *database, const char *sql)
{
    struct lt_sqlite *sqlite = sqlite_of(database);
    struct lt_entry *known = lt_table_find(&sqlite->statements, (uintptr_t)sql);
    if (known)
        return LT_CONTAINER(known, struct lt_statement, entry);
    sqlite3_stmt *prepared;
    int code = sqlite3_prepare_v3(sqlite->connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL);
    if (code != SQLITE_OK) {
        note_failure(database, code);
        return NULL;
    }
    lt_arena_on_free(sqlite->own, finalize, prepared);
    struct lt_statement *statement = LT_NEW(sqlite->own, struct lt_statement);
    statement->rows.driver = database->driver;
    statement->prepared = prepared;
    lt_table_add(&sqlite->statements, &statement->entry, (uintptr_t)sql);
    return statement;
}

static int bind_argument(sqlite3_stmt *prepared, int place, const struct lt_argument *argument)
{
    if (argument->type == LT_INTEGER_ARGUMENT)
        return sqlite3_bind_int64(prepared, place, argument->integer);
    if (argument->type == LT_TEXT_ARGUMENT)
        return sqlite3_bind_text(prepared, place, argument->text.data, -1, SQLITE_STATIC);
    const char *bytes = argument->text.size ? argument->text.data : NULL;
    return sqlite3_bind_blob64(prepared, place, bytes, argument->text.size, SQLITE_STATIC);
}

static struct lt_rows *query(struct lt_database *database, enum lt_use use __attribute__((unused)), const char *sql,
                             const struct lt_argument *arguments)
{
    struct lt_statement *statement = database->failure ? NULL : prepare(database, sql);
    if (!statement)
        return NULL;
    database->engine.traffic.statements++;
    if (statement->is_open) {
        sqlite3_reset(statement->prepared);
    } else {
        statement->is_open = true;
        statement->next_open = sqlite_of(database)->open;
        sqlite_of(database)->open = statement;
    }
    for (int i = 0; arguments && i < sqlite3_bind_parameter_count(statement->prepared); i++) {
        int code = bind_argument(statement->prepared, i + 1, &arguments[i]);
        if (code != SQLITE_OK)
            note_failure(database, code);
    }
    return &statement->rows;
}

static void close_statements(struct lt_database *database)
{
    for (struct lt_sqlite *sqlite = sqlite_of(database); sqlite->open; sqlite->open = sqlite->open->next_open) {
        sqlite3_reset(sqlite->open->prepared);
        sqlite->open->is_open = false;
    }
}

static bool next(struct lt_database *database, struct lt_rows *rows)
{
    int code = sqlite3_step(prepared_of(rows));
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        note_failure(database, code);
    return code == SQLITE_ROW;
}

static int64_t execute(struct lt_database *database, enum lt_use use, const char *sql,
                       const struct lt_argument *arguments)
{
    struct lt_rows *rows = query(database, use, sql, arguments);
    if (rows && !database->failure)
        next(database, rows);
    return database->failure ? 0 : sqlite3_changes64(sqlite_of(database)->connection);
}

static int64_t last_id(struct lt_database *database)
{
    return sqlite3_last_insert_rowid(sqlite_of(database)->connection);
}

static int64_t writes(struct lt_database *database)
{
    return sqlite3_total_changes64(sqlite_of(database)->connection);
}

/* It is never behind. */
static void catch_up(struct lt_database *database __attribute__((unused)))
{
}

static int column_count(struct lt_rows *rows)
{
    return sqlite3_column_count(prepared_of(rows));
}

static int64_t integer(struct lt_rows *rows, int column)
{
    return sqlite3_column_int64(prepared_of(rows), column);
}

static const char *text(struct lt_rows *rows, int column)
{
    return (const char *)sqlite3_column_text(prepared_of(rows), column);
}

static struct lt_text view(struct lt_rows *rows, int column)
{
    const char *data = sqlite3_column_blob(prepared_of(rows), column);
    return (struct lt_text){data, (size_t)sqlite3_column_bytes(prepared_of(rows), column)};
}

const struct lt_driver lt_sqlite_driver = {
    query, execute, next, close_statements, last_id, writes, catch_up, column_count, integer, text, view,
};
