#include "store/tables/database.h"

#include "store/tables/browse.h"

const char lt_wrong_guess[] = "a guess was wrong";

const char *lt_column_string(struct lt_database *database, struct lt_rows *rows, int column)
{
    return lt_arena_string(database->arena, lt_column_text(rows, column));
}

struct lt_text lt_column_bytes(struct lt_database *database, struct lt_rows *rows, int column)
{
    struct lt_text bytes = lt_text_copy(database->arena, lt_column_view(rows, column));
    lt_tables_sight_blobs(database, bytes);
    return bytes;
}

int64_t lt_database_number(struct lt_database *database, struct lt_rows *rows)
{
    return lt_database_next(database, rows) ? lt_column_integer(rows, 0) : 0;
}

void lt_database_run(struct lt_database *database, const char *sql)
{
    database->log_end.channel = NULL; /* a transaction or a savepoint begins or ends */
    database->driver->execute(database, LT_FOR_EFFECT, sql, NULL);
    lt_database_close_statements(database);
}

static bool run_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind >= LT_DUTY_CLAIM && operation->kind <= LT_MEMO_TAKE)
        return lt_tables_duty_operation(database, operation);
    if (operation->kind >= LT_BROWSE_TOPICS && operation->kind <= LT_TUPLE_EVICT)
        return lt_tables_browse_operation(database, operation);
    if (operation->kind >= LT_FLOW_PUT && operation->kind <= LT_FLOW_BACKLOG)
        return lt_tables_flow_operation(database, operation);
    if (operation->kind >= LT_CONTEXT_ADD && operation->kind <= LT_CONTEXT_DUE)
        return lt_tables_context_operation(database, operation);
    if (operation->kind >= LT_PIECE_PUT && operation->kind <= LT_NODE_LIST)
        return lt_tables_repository_operation(database, operation);
    if (operation->kind >= LT_CALL_PUT && operation->kind <= LT_SOURCE_LIST)
        return lt_tables_call_operation(database, operation);
    if (operation->kind >= LT_OUTBOX_ADD && operation->kind < LT_CALL_PUT)
        return lt_tables_outbox_operation(database, operation);
    if (operation->kind < LT_SEQUENCE_ADD)
        return lt_tables_tuple_operation(database, operation);
    if (operation->kind < LT_JOB_ADD)
        return lt_tables_sequence_operation(database, operation);
    if (operation->kind < LT_STEP_RECORD)
        return lt_tables_job_operation(database, operation);
    if (operation->kind < LT_VERSION_PUT)
        return lt_tables_trace_operation(database, operation);
    if (operation->kind < LT_MAILBOX_CHECK)
        return lt_tables_catalog_operation(database, operation);
    if (operation->kind < LT_INBOX_KEEP)
        return lt_tables_mailbox_operation(database, operation);
    if (operation->kind < LT_EVENT_APPEND)
        return lt_tables_inbox_operation(database, operation);
    if (operation->kind < LT_EVENT_READ)
        return lt_tables_append_operation(database, operation);
    if (operation->kind < LT_SUBSCRIPTION_PUT)
        return lt_tables_log_operation(database, operation);
    return lt_tables_subscription_operation(database, operation);
}

static void run_unit(struct lt_database *database, struct lt_unit *unit)
{
    database->arena = unit->arena;
    unit->refused = NULL;
    for (struct lt_operation *operation = unit->first; operation && !unit->refused; operation = operation->next) {
        if (!run_operation(database, operation))
            unit->refused = operation;
        lt_database_close_statements(database);
    }
    unit->outcome = unit->refused ? LT_REFUSED : LT_COMMITTED;
}

/* Without savepoints, returns false if a unit was refused after it had changed something,
 * which leaves the transaction unfit to commit. That is rare, so starting again costs less than a savepoint for each
 * unit, which copies every page that the unit touches. */
static bool run_units(struct lt_database *database, struct lt_unit *const *units, size_t count, bool uses_savepoints)
{
    database->sightings = NULL;
    for (size_t i = 0; i < count && !database->failure; i++) {
        int64_t changes = database->driver->writes(database);
        if (uses_savepoints)
            lt_database_run(database, "SAVEPOINT unit");
        run_unit(database, units[i]);
        bool must_undo = units[i]->refused && changes != database->driver->writes(database);
        if (must_undo && !uses_savepoints)
            return false;
        if (must_undo)
            lt_database_run(database, "ROLLBACK TO unit");
        if (uses_savepoints)
            lt_database_run(database, "RELEASE unit");
    }
    lt_tables_hold_blobs(database);
    return true;
}

void lt_database_run_group(struct lt_database *database, void (*begin)(struct lt_database *database),
                           struct lt_unit *const *units, size_t count)
{
    database->may_guess = true;
    for (bool uses_savepoints = false;; database->may_guess = false) {
        begin(database);
        bool is_fit = run_units(database, units, count, uses_savepoints);
        database->driver->catch_up(database);
        if (database->failure == lt_wrong_guess)
            database->failure = NULL;
        else if (is_fit || database->failure)
            break;
        uses_savepoints = !is_fit;
        lt_database_run(database, "ROLLBACK");
    }
    database->may_guess = false;
}

void lt_database_take_over(struct lt_database *database)
{
    lt_database_run(database,
                    "UPDATE tuples SET ready_at = 1, holder = 0, token = 0 WHERE ready_at > 0 AND holder <> 0");
    lt_database_run(database, "UPDATE mailboxes SET lent_until = 0 WHERE lent_until <> 0");
    lt_database_run(database, "UPDATE inbox SET ready_at = 0, token = 0 WHERE ready_at IS NULL AND token <> 0");

    lt_database_run(database,
                    "UPDATE outbox_peers SET due_at = 1 WHERE peer IN (SELECT peer FROM outbox WHERE is_held = 1)");
    lt_database_run(database, "UPDATE outbox SET due_at = 1, is_held = 0 WHERE is_held = 1");
}

void lt_database_find_last_ids(struct lt_database *database)
{
    database->last_ids[LT_TUPLE_ID] =
        lt_database_number(database, lt_database_query(database, "SELECT max(id) FROM tuples", NULL));
    database->last_ids[LT_JOB_NUMBER] =
        lt_database_number(database, lt_database_query(database, "SELECT max(number) FROM jobs", NULL));
    lt_database_close_statements(database);
}
