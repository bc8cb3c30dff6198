#include "store/tables/database.h"

#include "store/tables/browse.h"
#include "store/tables/operations.h"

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

/* In the order of the kinds. Each has those from its first up to the next one's. */
static const struct family {
    enum lt_operation_kind first;
    bool (*run)(struct lt_database *database, struct lt_operation *operation);
} families[] = {
    {LT_TUPLE_WRITE, lt_tables_tuple_operation},    {LT_SEQUENCE_ADD, lt_tables_sequence_operation},
    {LT_JOB_ADD, lt_tables_job_operation},          {LT_STEP_RECORD, lt_tables_trace_operation},
    {LT_VERSION_PUT, lt_tables_catalog_operation},  {LT_MAILBOX_CHECK, lt_tables_mailbox_operation},
    {LT_INBOX_KEEP, lt_tables_inbox_operation},     {LT_EVENT_APPEND, lt_tables_append_operation},
    {LT_EVENT_READ, lt_tables_log_operation},       {LT_SUBSCRIPTION_PUT, lt_tables_subscription_operation},
    {LT_OUTBOX_ADD, lt_tables_outbox_operation},    {LT_CALL_PUT, lt_tables_call_operation},
    {LT_CONTEXT_ADD, lt_tables_context_operation},  {LT_BROWSE_TOPICS, lt_tables_browse_operation},
    {LT_FLOW_PUT, lt_tables_flow_operation},        {LT_DUTY_CLAIM, lt_tables_duty_operation},
    {LT_PIECE_PUT, lt_tables_repository_operation},
};

static bool run_operation(struct lt_database *database, struct lt_operation *operation)
{
    const struct family *family = &families[LT_COUNT(families) - 1];
    while (operation->kind < family->first)
        family--;
    return family->run(database, operation);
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
