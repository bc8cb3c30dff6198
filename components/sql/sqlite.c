#include <limits.h>
#include <math.h>
#include <sqlite3.h>

#include "base/buffer.h"
#include "components/sql/engine.h"

enum {
    STEPS_BETWEEN_GLANCES = 10000
};

static bool refuse(sqlite3 *database, struct lt_sql_run *run)
{
    int code = sqlite3_errcode(database) & 0xFF;
    if (code == SQLITE_TOOBIG)
        return lt_sql_fail_too_large(run);
    const char *state = code == SQLITE_CONSTRAINT ? "23000" : code == SQLITE_BUSY ? "55P03" : "HY000";
    return lt_sql_refuse(run, state, sqlite3_errmsg(database));
}

static int is_cancelled(void *run)
{
    return lt_sql_is_cancelled(run);
}

/* Waits for a lock for as long as the call may take. */
static int wait_for_lock(void *argument, int tries)
{
    const struct lt_sql_run *run = argument;
    sqlite3_sleep(tries < LT_SQL_GLANCE ? tries + 1 : LT_SQL_GLANCE);
    return (run->call || run->gives_up) && !lt_sql_is_cancelled(run);
}

static void watch(sqlite3 *database, struct lt_sql_run *run)
{
    sqlite3_progress_handler(database, STEPS_BETWEEN_GLANCES, run ? is_cancelled : NULL, run);
    sqlite3_busy_handler(database, run ? wait_for_lock : NULL, run);
}

static void *open_database(const struct lt_sql_database *place, struct lt_sql_run *run)
{
    sqlite3 *database;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (place->may_create ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(place->address, &database, flags, NULL) != SQLITE_OK) {
        lt_sql_lose(run,
                    "cannot open the database; its path starts from the app's folder, and its file must exist, unless "
                    "`setup` makes it",
                    lt_arena_format(run->arena, "%s: %s", place->address, strerror(sqlite3_system_errno(database))));
        sqlite3_close(database);
        return NULL;
    }
    int64_t longest = run->limits->output > run->limits->envelope ? run->limits->output : run->limits->envelope;
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, longest < INT_MAX ? (int)longest : INT_MAX);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_FKEY, 1, NULL);
    return database;
}

static void close_database(void *database)
{
    sqlite3_close(database);
}

/* A file that was replaced or removed must be opened again. */
static bool is_reusable(void *database)
{
    int has_moved = 0;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return !has_moved && sqlite3_get_autocommit(database);
}

static bool transact(void *database, enum lt_sql_step step, struct lt_sql_run *run)
{
    /* A transaction that takes its lock only at its first write could fail there without waiting. */
    static const char *const commands[] = {"BEGIN IMMEDIATE", "COMMIT", "ROLLBACK"};
    watch(database, run);
    bool is_done = sqlite3_exec(database, commands[step], NULL, NULL, NULL) == SQLITE_OK || refuse(database, run);
    watch(database, NULL);
    return is_done;
}

static int bind_parameter(sqlite3_stmt *query, int number, const struct lt_value *value)
{
    switch (value->kind) {
    case LT_NULL:
        return sqlite3_bind_null(query, number);
    case LT_BOOLEAN:
        return sqlite3_bind_int(query, number, value->boolean);
    case LT_LONG:
        return sqlite3_bind_int64(query, number, value->integer);
    case LT_DOUBLE:
        return sqlite3_bind_double(query, number, value->real);
    case LT_BYTES:
        return sqlite3_bind_blob64(query, number, value->text.data, value->text.size, SQLITE_STATIC);
    default:
        return sqlite3_bind_text64(query, number, value->text.data, value->text.size, SQLITE_STATIC, SQLITE_UTF8);
    }
}

static bool bind_all(sqlite3 *database, sqlite3_stmt *query, const struct lt_sql_statement *statement,
                     struct lt_sql_run *run)
{
    for (size_t i = 0; i < statement->parameter_count; i++) {
        const struct lt_value *value = lt_sql_argument(run, &statement->parameters[i]);
        if (value->kind == LT_DOUBLE && isnan(value->real))
            return lt_sql_refuse(run, "22003",
                                 lt_arena_format(run->arena, ":%s is NaN, which SQLite would turn into NULL",
                                                 statement->parameters[i].name));
        if (bind_parameter(query, (int)i + 1, value) != SQLITE_OK)
            return refuse(database, run);
    }
    return true;
}

static const struct lt_value *read_cell(sqlite3_stmt *query, int column, struct lt_sql_run *run)
{
    int type = sqlite3_column_type(query, column);
    if (type == SQLITE_NULL)
        return &lt_null;
    if (type == SQLITE_INTEGER)
        return lt_value_long(run->arena, sqlite3_column_int64(query, column));
    if (type == SQLITE_FLOAT)
        return lt_value_double(run->arena, sqlite3_column_double(query, column));
    const void *data = type == SQLITE_BLOB ? sqlite3_column_blob(query, column) : sqlite3_column_text(query, column);
    struct lt_text text = {data ? data : "", (size_t)sqlite3_column_bytes(query, column)};
    return lt_sql_cell(run, type == SQLITE_BLOB ? LT_BYTES : LT_STRING, text);
}

static bool read_rows(sqlite3 *database, sqlite3_stmt *query, struct lt_sql_run *run)
{
    /* The first step may prepare the statement again, with other columns. */
    int status = sqlite3_step(query);
    int count = sqlite3_column_count(query);
    if (count)
        lt_sql_begin_result(run);
    for (int i = 0; i < count; i++)
        if (!lt_sql_add_column(run, sqlite3_column_name(query, i)))
            return false;
    const struct lt_value **cells = LT_NEW_ARRAY(run->arena, const struct lt_value *, (size_t)count);
    for (; status == SQLITE_ROW; status = sqlite3_step(query)) {
        for (int i = 0; i < count; i++)
            cells[i] = read_cell(query, i, run);
        if (count && !lt_sql_add_row(run, cells))
            return false;
    }
    return status == SQLITE_DONE || refuse(database, run);
}

/* A decimal is bound as text, to keep its digits, and to SQLite all text is greater than any number. A cast also makes
 * it read the other side of the comparison as a number. */
static const char *with_casts(const struct lt_sql_statement *statement, const struct lt_sql_run *run)
{
    struct lt_buffer text = {0};
    size_t copied = 0;
    for (size_t i = 0; i < statement->comparand_count; i++) {
        const struct lt_sql_comparand *comparand = &statement->comparands[i];
        const struct lt_value *value = lt_record_get(run->inputs, statement->parameters[comparand->parameter].name);
        if (!value || value->kind != LT_DECIMAL)
            continue;
        lt_buffer_add(&text, statement->text + copied, comparand->start - copied);
        lt_buffer_format(&text, " CAST(?%zu AS NUMERIC)", comparand->parameter + 1);
        copied = comparand->end;
    }
    if (!copied)
        return statement->text;
    lt_buffer_add_string(&text, statement->text + copied);
    return lt_buffer_finish(&text, run->arena).data;
}

/* The caller finalizes `*query` in any case. */
static bool prepare(sqlite3 *database, const struct lt_sql_statement *statement, sqlite3_stmt **query,
                    struct lt_sql_run *run)
{
    const char *rest;
    if (sqlite3_prepare_v2(database, with_casts(statement, run), -1, query, &rest) != SQLITE_OK)
        return refuse(database, run);
    if ((size_t)sqlite3_bind_parameter_count(*query) != statement->parameter_count)
        return lt_sql_refuse(run, "07001", "a parameter is written :name, and `setup` has none");
    sqlite3_stmt *further = NULL;
    bool is_alone = sqlite3_prepare_v2(database, rest, -1, &further, NULL) == SQLITE_OK && !further;
    sqlite3_finalize(further);
    return is_alone || lt_sql_refuse(run, "42000", "an item of a list holds one statement");
}

static bool execute(void *database, const struct lt_sql_statement *statement, struct lt_sql_run *run)
{
    sqlite3_stmt *query = NULL;
    sqlite3_int64 changes_before = sqlite3_total_changes64(database);
    watch(database, run);
    bool is_done = prepare(database, statement, &query, run) && bind_all(database, query, statement, run) &&
                   read_rows(database, query, run);
    sqlite3_finalize(query);
    watch(database, NULL);
    /* The count of the last statement stands until another one writes rows. */
    int64_t changes = sqlite3_total_changes64(database) != changes_before ? sqlite3_changes64(database) : 0;
    run->changes += changes;
    /* A statement can commit and fail too: with OR FAIL, or when the progress handler is asked after its last step. */
    if (!is_done && changes && sqlite3_get_autocommit(database))
        run->effect = LT_OUTCOME_UNKNOWN;
    return is_done;
}

static const struct lt_type *type_of(const char *declared, enum lt_type_kind fallback)
{
    static const struct {
        const char *part;
        enum lt_type_kind kind;
    } types[] = {
        {"INT", LT_TYPE_LONG},    {"CHAR", LT_TYPE_STRING},        {"TEXT", LT_TYPE_STRING},
        {"CLOB", LT_TYPE_STRING}, {"BLOB", LT_TYPE_BYTES},         {"REAL", LT_TYPE_DOUBLE},
        {"FLOA", LT_TYPE_DOUBLE}, {"DOUB", LT_TYPE_DOUBLE},        {"BOOL", LT_TYPE_BOOLEAN},
        {"DEC", LT_TYPE_DECIMAL}, {"DATETIME", LT_TYPE_DATE_TIME}, {"TIMESTAMP", LT_TYPE_DATE_TIME},
        {"NUM", LT_TYPE_DECIMAL}, {"DATE", LT_TYPE_DATE},
    };
    for (size_t i = 0; declared && i < LT_COUNT(types); i++)
        if (strcasestr(declared, types[i].part))
            return lt_type_builtin(types[i].kind);
    return lt_type_builtin(fallback);
}

struct tables {
    struct lt_arena *arena;
    struct lt_value *names;
};

static int note_table(void *argument, int action, const char *table, const char *column, const char *schema,
                      const char *trigger)
{
    (void)column;
    (void)schema;
    struct tables *tables = argument;
    if (!trigger && (action == SQLITE_READ || action == SQLITE_INSERT || action == SQLITE_UPDATE))
        lt_list_add(tables->arena, tables->names, lt_value_string(tables->arena, table));
    return SQLITE_OK;
}

/* SQLite's parameters have no types, so one takes that of a column with its name in a table that the statement uses. */
static bool describe(void *database, struct lt_sql_statement *statement, struct lt_type *columns,
                     struct lt_sql_run *run)
{
    struct tables tables = {run->arena, lt_list_new(run->arena)};
    sqlite3_stmt *query = NULL;
    sqlite3_set_authorizer(database, note_table, &tables);
    bool is_prepared = prepare(database, statement, &query, run);
    sqlite3_set_authorizer(database, NULL, NULL);
    for (int i = 0; is_prepared && i < sqlite3_column_count(query); i++)
        lt_type_set_field(run->arena, columns, lt_arena_string(run->arena, sqlite3_column_name(query, i)),
                          type_of(sqlite3_column_decltype(query, i), LT_TYPE_ANY));
    sqlite3_finalize(query);
    for (size_t i = 0; i < statement->parameter_count; i++) {
        const char *declared = NULL;
        for (size_t j = 0; !declared && j < tables.names->list.count; j++)
            sqlite3_table_column_metadata(database, NULL, tables.names->list.items[j]->text.data,
                                          statement->parameters[i].name, &declared, NULL, NULL, NULL, NULL);
        statement->parameters[i].input = type_of(declared, LT_TYPE_STRING);
    }
    return is_prepared;
}

const struct lt_sql_engine lt_sqlite_engine = {
    .dialect = {.placeholder = "?", .is_numbered = true, .has_bracket_quotes = true},
    .open = open_database,
    .close = close_database,
    .is_reusable = is_reusable,
    .transact = transact,
    .execute = execute,
    .describe = describe,
};
