/* A connection to a database, by the engines of the kind `sql`. It is made by the first statement, and again after a
 * loss. Closing it is how a transaction is rolled back, which any failure inside one does, as in PostgreSQL. */
#include "base/clock.h"
#include "cli/shell/native.h"
#include "components/sql/engine.h"

struct database {
    struct lt_sql_database place;
    void *connection;
    bool is_in_transaction;
};

struct use {
    struct lt_sql_run run;
    int64_t deadline;
};

static void disconnect(void *argument)
{
    struct database *database = argument;
    if (database->connection)
        database->place.engine->close(database->connection);
    database->connection = NULL;
}

static bool open_database(struct lt_native_call *call)
{
    const char *setting = lt_native_string(call, 0);
    struct lt_arena *arena;
    struct database *database = lt_handle_new(call, lt_database_natives, sizeof *database, &arena);
    lt_arena_on_free(arena, disconnect, database);
    database->place.may_create = duk_get_boolean(call->context, 1);
    return lt_sql_locate(arena, ".", lt_arena_string(arena, setting), &database->place, call->error);
}

static bool gives_up(const struct lt_sql_run *run)
{
    return lt_shell_is_stopping() || lt_steady_now() >= LT_CONTAINER(run, struct use, run)->deadline;
}

static struct use new_use(struct lt_native_call *call, int64_t deadline)
{
    return (struct use){{call->arena, call->error, &call->shell->limits, .gives_up = gives_up}, deadline};
}

static bool connect_if_needed(struct database *database, struct lt_sql_run *run)
{
    if (database->is_in_transaction)
        return database->connection ||
               lt_fail(run->error, LT_CONFLICT, "an earlier failure has undone the transaction");
    if (database->connection && !database->place.engine->is_reusable(database->connection))
        disconnect(database);
    if (!database->connection)
        database->connection = database->place.engine->open(&database->place, run);
    return database->connection != NULL;
}

/* A server keeps the cause for its log. Here the reader is the one who would read that. */
static bool fail(struct lt_native_call *call, struct database *database, const struct lt_sql_run *run)
{
    struct lt_error *error = call->error;
    if (error->kind == LT_CANCELLED)
        lt_error_set(error, LT_TIMEOUT, "the database did not finish within the timeout");
    else if (error->cause && *error->cause)
        error->reason =
            lt_arena_format(call->arena, "%.*s: %s", (int)strcspn(error->reason, ";"), error->reason, error->cause);
    lt_record_add(call->arena, call->particulars, "detail", run->detail);
    if (run->is_lost || database->is_in_transaction)
        disconnect(database);
    return false;
}

static bool check_statement(struct database *database, struct lt_sql_statement *statement, const struct lt_sql_run *run)
{
    static const char *const steering[] = {"begin", "start", "commit", "end", "rollback", "abort"};
    for (size_t i = 0; i < LT_COUNT(steering); i++)
        if (lt_text_is_any_case(statement->verb, steering[i]))
            return lt_fail(run->error, LT_INVALID_INPUT, "leave out %s, and use transaction(function () {...})",
                           lt_quote(run->arena, statement->verb));
    database->place.may_create |= lt_text_is_any_case(statement->verb, "create");
    for (size_t i = 0; i < statement->parameter_count; i++) {
        struct lt_sql_parameter *parameter = &statement->parameters[i];
        parameter->input = lt_type_builtin(LT_TYPE_ANY);
        if (!lt_record_get(run->inputs, parameter->name))
            return lt_fail(run->error, LT_INVALID_INPUT, "the parameter :%s has no value", parameter->name);
    }
    return true;
}

static bool execute(struct database *database, const struct lt_sql_script *script, struct lt_sql_run *run)
{
    const struct lt_sql_engine *engine = database->place.engine;
    bool transacts = !database->is_in_transaction && (script->count > 1 || engine->always_transacts);
    if (!connect_if_needed(database, run))
        return false;
    /* Opening may have run queries of its own. */
    lt_sql_begin_result(run);
    run->changes = 0;
    run->outputs = lt_type_record_new(run->arena);
    bool is_done = !transacts || engine->transact(database->connection, LT_SQL_BEGIN, run);
    for (size_t i = 0; is_done && i < script->count; i++)
        is_done = engine->execute(database->connection, &script->statements[i], run);
    is_done = is_done && (!transacts || engine->transact(database->connection, LT_SQL_COMMIT, run));
    run->is_lost |= transacts && !is_done;
    return is_done;
}

static bool read_script(struct database *database, const char *text, struct lt_sql_script *script,
                        const struct lt_sql_run *run)
{
    size_t offset;
    if (!lt_sql_scan(run->arena, &database->place.engine->dialect, text, LT_SQL_SPLIT | LT_SQL_PARAMETERS, script,
                     &offset, run->error))
        return false;
    for (size_t i = 0; i < script->count; i++)
        if (!check_statement(database, &script->statements[i], run))
            return false;
    return true;
}

static bool query(struct lt_native_call *call)
{
    const char *text = lt_native_string(call, 1);
    struct use use = new_use(call, lt_native_deadline(call, 3));
    struct lt_sql_run *run = &use.run;
    run->inputs = lt_native_value(call, 2, NULL);
    struct database *database = lt_handle_find(call, lt_database_natives);
    struct lt_sql_script script = {0};
    if (!read_script(database, text, &script, run) || !execute(database, &script, run))
        return fail(call, database, run);
    struct lt_value *result = lt_record_new(call->arena);
    lt_record_add(call->arena, result, "rows", run->rows);
    lt_record_add(call->arena, result, "changes", lt_value_long(call->arena, run->changes));
    call->result = result;
    return true;
}

static bool transact(struct lt_native_call *call)
{
    struct database *database = lt_handle_find(call, lt_database_natives);
    enum lt_sql_step step = lt_same(lt_native_string(call, 1), "begin") ? LT_SQL_BEGIN : LT_SQL_COMMIT;
    struct use use = new_use(call, lt_native_deadline(call, 2));
    if (!connect_if_needed(database, &use.run) ||
        !database->place.engine->transact(database->connection, step, &use.run))
        return fail(call, database, &use.run);
    database->is_in_transaction = step == LT_SQL_BEGIN;
    return true;
}

static bool abandon(struct lt_native_call *call)
{
    struct database *database = lt_handle_find(call, lt_database_natives);
    if (database->is_in_transaction)
        disconnect(database);
    database->is_in_transaction = false;
    return true;
}

const struct lt_native lt_database_natives[] = {
    {"openDatabase", 2, open_database}, {"query", 4, query}, {"transact", 3, transact}, {"abandon", 1, abandon}, {0},
};
