#ifdef LT_HAS_ODBC

#include "components/sql/odbc/odbc.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "base/clock.h"

enum {
    LOGIN_SECONDS = 10,
    LONGEST_MESSAGE = 1024,
};

struct connection {
    SQLHENV environment;
    SQLHDBC link;
    bool is_in_transaction;
};

struct diagnostic {
    char state[SQL_SQLSTATE_SIZE + 1];
    char message[LONGEST_MESSAGE];
};

static struct diagnostic diagnose(SQLSMALLINT handle_type, SQLHANDLE handle)
{
    struct diagnostic found = {"HY000", "the driver gave no reason"};
    SQLINTEGER native;
    SQLSMALLINT size;
    SQLGetDiagRec(handle_type, handle, 1, (SQLCHAR *)found.state, &native, (SQLCHAR *)found.message,
                  sizeof found.message, &size);
    return found;
}

bool lt_odbc_refuse(SQLSMALLINT handle_type, SQLHANDLE handle, struct lt_sql_run *run)
{
    struct diagnostic found = diagnose(handle_type, handle);
    struct lt_text state = lt_text_of(found.state);
    if (lt_text_starts_with(state, "08") || lt_text_starts_with(state, "57P") || lt_text_is(state, "40003") ||
        lt_text_is(state, "HYT01"))
        return lt_sql_lose(run, "the connection to the database was lost", found.message);
    /* Later lines hold details, such as the values of a row. */
    found.message[strcspn(found.message, "\n")] = '\0';
    return lt_sql_refuse(run, found.state, found.message);
}

static void close_database(void *argument)
{
    struct connection *connection = argument;
    if (connection->is_in_transaction)
        SQLEndTran(SQL_HANDLE_DBC, connection->link, SQL_ROLLBACK);
    SQLDisconnect(connection->link);
    SQLFreeHandle(SQL_HANDLE_DBC, connection->link);
    SQLFreeHandle(SQL_HANDLE_ENV, connection->environment);
    free(connection);
}

/* ODBC passes a number where it declares a pointer. */
static SQLPOINTER as_pointer(uintptr_t number)
{
    return (SQLPOINTER)number; /* NOLINT(performance-no-int-to-ptr) */
}

static void *open_database(const struct lt_sql_database *database, struct lt_sql_run *run)
{
    struct connection *connection = lt_allocate(sizeof *connection);
    SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &connection->environment);
    SQLSetEnvAttr(connection->environment, SQL_ATTR_ODBC_VERSION, as_pointer(SQL_OV_ODBC3), 0);
    SQLAllocHandle(SQL_HANDLE_DBC, connection->environment, &connection->link);
    SQLSetConnectAttr(connection->link, SQL_ATTR_LOGIN_TIMEOUT, as_pointer(LOGIN_SECONDS), 0);
    if (SQL_SUCCEEDED(SQLDriverConnect(connection->link, NULL, (SQLCHAR *)database->address, SQL_NTS, NULL, 0, NULL,
                                       SQL_DRIVER_NOPROMPT)))
        return connection;
    struct diagnostic found = diagnose(SQL_HANDLE_DBC, connection->link);
    lt_sql_lose(run, "cannot connect to the database", found.message);
    close_database(connection);
    return NULL;
}

static bool is_dead(const struct connection *connection)
{
    SQLULEN answer = SQL_CD_FALSE;
    SQLGetConnectAttr(connection->link, SQL_ATTR_CONNECTION_DEAD, &answer, 0, NULL);
    return answer == SQL_CD_TRUE;
}

static bool is_reusable(void *argument)
{
    const struct connection *connection = argument;
    return !connection->is_in_transaction && !is_dead(connection);
}

/* Drivers differ in the SQLSTATE that they give a broken link, so what looked like a refusal may be none. */
static bool fail_on(const struct connection *connection, struct lt_sql_run *run)
{
    if (run->is_lost || !is_dead(connection))
        return false;
    run->effect = LT_OUTCOME_UNKNOWN;
    run->detail = NULL;
    return lt_sql_lose(run, "the connection to the database was lost", run->error->reason);
}

static bool transact(void *argument, enum lt_sql_step step, struct lt_sql_run *run)
{
    struct connection *connection = argument;
    SQLRETURN status;
    if (step == LT_SQL_BEGIN)
        status = SQLSetConnectAttr(connection->link, SQL_ATTR_AUTOCOMMIT, as_pointer(SQL_AUTOCOMMIT_OFF), 0);
    else
        status = SQLEndTran(SQL_HANDLE_DBC, connection->link, step == LT_SQL_COMMIT ? SQL_COMMIT : SQL_ROLLBACK);
    connection->is_in_transaction = step == LT_SQL_BEGIN || !SQL_SUCCEEDED(status);
    return SQL_SUCCEEDED(status) || lt_odbc_refuse(SQL_HANDLE_DBC, connection->link, run) || fail_on(connection, run);
}

/* A driver blocks, and can only be interrupted from another thread, by a call that may itself block. */
struct watch {
    const struct lt_sql_run *run;
    SQLHSTMT query;
    sem_t is_over;
    bool has_cancelled;
};

static void *watch_for_cancellation(void *argument)
{
    struct watch *watch = argument;
    for (;;) {
        struct timespec until = lt_steady_deadline(lt_steady_now() + LT_SQL_GLANCE);
        if (sem_clockwait(&watch->is_over, CLOCK_MONOTONIC, &until) == 0)
            return NULL;
        if (lt_sql_is_cancelled(watch->run)) {
            watch->has_cancelled = true;
            SQLCancel(watch->query);
        }
    }
}

static bool run_query(SQLHSTMT query, const struct lt_sql_statement *statement, struct lt_sql_run *run)
{
    const struct lt_odbc_binding *bindings = lt_odbc_bind(query, statement, run);
    if (!bindings)
        return false;
    SQLRETURN status = SQLExecDirect(query, (SQLCHAR *)statement->text, SQL_NTS);
    if (status == SQL_NO_DATA) /* it changed no row */
        status = SQLMoreResults(query);
    for (; SQL_SUCCEEDED(status); status = SQLMoreResults(query))
        if (!lt_odbc_read_result(query, run))
            return false;
    if (status != SQL_NO_DATA)
        return lt_odbc_refuse(SQL_HANDLE_STMT, query, run);
    return lt_odbc_read_returned(statement, bindings, run);
}

static bool execute(void *argument, const struct lt_sql_statement *statement, struct lt_sql_run *run)
{
    struct connection *connection = argument;
    struct watch watch = {.run = run};
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, connection->link, &watch.query)))
        return lt_odbc_refuse(SQL_HANDLE_DBC, connection->link, run) || fail_on(connection, run);
    pthread_t watcher;
    sem_init(&watch.is_over, 0, 0);
    bool is_watched = pthread_create(&watcher, NULL, watch_for_cancellation, &watch) == 0;
    bool is_done = run_query(watch.query, statement, run);
    sem_post(&watch.is_over);
    if (is_watched)
        pthread_join(watcher, NULL);
    sem_destroy(&watch.is_over);
    SQLFreeHandle(SQL_HANDLE_STMT, watch.query);
    run->is_lost |= watch.has_cancelled; /* a cancellation that arrives late could hit another query */
    return is_done || fail_on(connection, run);
}

static bool describe(void *argument, struct lt_sql_statement *statement, struct lt_type *columns,
                     struct lt_sql_run *run)
{
    struct connection *connection = argument;
    SQLHSTMT query = NULL;
    SQLAllocHandle(SQL_HANDLE_STMT, connection->link, &query);
    bool is_prepared = SQL_SUCCEEDED(SQLPrepare(query, (SQLCHAR *)statement->text, SQL_NTS)) ||
                       lt_odbc_refuse(SQL_HANDLE_STMT, query, run);
    if (is_prepared)
        lt_odbc_describe(query, statement, columns, run);
    SQLFreeHandle(SQL_HANDLE_STMT, query);
    return is_prepared;
}

const struct lt_sql_engine lt_odbc_engine = {
    .dialect = {.placeholder = "?", .has_dollar_quotes = true},
    .always_transacts = true,
    .open = open_database,
    .close = close_database,
    .is_reusable = is_reusable,
    .transact = transact,
    .execute = execute,
    .describe = describe,
};

#endif
