/* libpq without its blocking calls, so that a cancelled call does not wait for a server that has stopped answering. */
#include "components/sql/engine.h"

#ifdef LT_HAS_POSTGRESQL

#include <libpq-fe.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/scalar.h"
#include "store/postgresql/decrypted.h"
#include "store/postgresql/url.h"

enum {
    GLANCES_FOR_CANCELLING = 1000 / LT_SQL_GLANCE,
    GLANCES_FOR_CONNECTING = 10000 / LT_SQL_GLANCE,
    GLANCES_BEFORE_NEXT_HOST = 2000 / LT_SQL_GLANCE,
    OID_BYTEA = 17,
    OID_JSON = 114,
    OID_JSONB = 3802,
};

/* The first row of a type gives a parameter its OID, where it `binds`. Text and times are left for the server to type,
 * so that a string can fill a uuid or an enum. */
static const struct mapping {
    Oid oid;
    enum lt_type_kind kind;
    bool binds;
} mappings[] = {
    {16, LT_TYPE_BOOLEAN, true}, {OID_BYTEA, LT_TYPE_BYTES, true}, {20, LT_TYPE_LONG, true},  {23, LT_TYPE_INT, true},
    {701, LT_TYPE_DOUBLE, true}, {1700, LT_TYPE_DECIMAL, true},    {21, LT_TYPE_INT},         {700, LT_TYPE_DOUBLE},
    {1082, LT_TYPE_DATE},        {1114, LT_TYPE_DATE_TIME},        {1184, LT_TYPE_DATE_TIME}, {OID_JSON, LT_TYPE_ANY},
    {OID_JSONB, LT_TYPE_ANY},
};

static const struct lt_type *type_of(Oid oid)
{
    for (size_t i = 0; i < LT_COUNT(mappings); i++)
        if (mappings[i].oid == oid)
            return lt_type_builtin(mappings[i].kind);
    return lt_type_builtin(LT_TYPE_STRING);
}

static Oid oid_of(const struct lt_type *type)
{
    for (size_t i = 0; type && i < LT_COUNT(mappings); i++)
        if (mappings[i].kind == type->kind && mappings[i].binds)
            return mappings[i].oid;
    return 0;
}

static bool lose(PGconn *connection, struct lt_sql_run *run)
{
    return lt_sql_lose(run, "the connection to the database was lost", PQerrorMessage(connection));
}

static bool glance(PGconn *connection, short events)
{
    return poll(&(struct pollfd){PQsocket(connection), events, 0}, 1, LT_SQL_GLANCE) > 0;
}

static void *send_cancel(void *request)
{
    char complaint[256];
    PQcancel(request, complaint, sizeof complaint);
    PQfreeCancel(request);
    return NULL;
}

/* The request blocks, so it gets a thread. It could arrive late and hit another query, so the connection is spent. */
static void interrupt(PGconn *connection, struct lt_sql_run *run)
{
    PGcancel *request = run->is_lost ? NULL : PQgetCancel(connection);
    pthread_t thread;
    run->is_lost = true;
    if (request && pthread_create(&thread, NULL, send_cancel, request) == 0)
        pthread_detach(thread);
    else
        PQfreeCancel(request);
}

/* Waits until PQgetResult() would not block. */
static bool await_result(PGconn *connection, struct lt_sql_run *run)
{
    for (int patience = GLANCES_FOR_CANCELLING; PQisBusy(connection);) {
        int unsent = PQflush(connection);
        if (!lt_has_decrypted_input(connection))
            glance(connection, unsent ? POLLIN | POLLOUT : POLLIN);
        if (unsent < 0 || !PQconsumeInput(connection))
            return lose(connection, run);
        if (!lt_sql_is_cancelled(run))
            continue;
        interrupt(connection, run);
        if (--patience == 0)
            return lt_fail_cancelled(run->error);
    }
    return true;
}

static bool refuse(PGconn *connection, const PGresult *result, struct lt_sql_run *run)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (!state || !lt_same(PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED), "ERROR"))
        return lose(connection, run);
    return lt_sql_refuse(run, state, PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
}

static const struct lt_value *read_cell(const PGresult *result, int row, int column, struct lt_sql_run *run)
{
    if (PQgetisnull(result, row, column))
        return &lt_null;
    struct lt_text text = {PQgetvalue(result, row, column), (size_t)PQgetlength(result, row, column)};
    const struct lt_type *type = type_of(PQftype(result, column));
    const struct lt_type *wanted = run->columns[column].type;
    if (type->kind == LT_TYPE_BOOLEAN)
        return lt_value_boolean(lt_text_is(text, "t"));
    if (type->kind == LT_TYPE_BYTES) {
        unsigned char *bytes = lt_allocated(PQunescapeBytea((const unsigned char *)text.data, &text.size));
        const struct lt_value *value = lt_sql_cell(run, LT_BYTES, (struct lt_text){(const char *)bytes, text.size});
        PQfreemem(bytes);
        return value;
    }
    if (type->kind != LT_TYPE_ANY)
        return lt_sql_cell(run, lt_type_value_kind(type), text);
    if (wanted && wanted->kind == LT_TYPE_STRING)
        return lt_sql_cell(run, LT_STRING, text);
    run->size += (int64_t)text.size;
    return lt_json_read(run->arena, text, run->limits, run->error);
}

static bool read_rows(const PGresult *result, bool is_first, struct lt_sql_run *run)
{
    int count = PQnfields(result);
    if (is_first)
        lt_sql_begin_result(run);
    for (int i = 0; is_first && i < count; i++)
        if (!lt_sql_add_column(run, PQfname(result, i)))
            return false;
    const struct lt_value **cells = LT_NEW_ARRAY(run->arena, const struct lt_value *, (size_t)count);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int i = 0; i < count; i++) {
            cells[i] = read_cell(result, row, i, run);
            if (!cells[i]) {
                lt_error_recast(run->error, LT_INVALID_OUTPUT);
                lt_error_locate(run->error, "the column %s", run->columns[i].name);
                return false;
            }
        }
        if (!lt_sql_add_row(run, cells))
            return false;
    }
    return true;
}

static bool read_result(PGconn *connection, PGresult *result, bool is_first, struct lt_sql_run *run)
{
    ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_FATAL_ERROR)
        return refuse(connection, result, run);
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_SINGLE_TUPLE) {
        run->is_lost = true;
        return lt_sql_refuse(run, "0A000", "COPY to or from the client cannot be used here");
    }
    struct lt_text tag = lt_text_of(PQcmdStatus(result));
    int64_t changes;
    if (!lt_text_starts_with(tag, "SELECT") && !lt_text_starts_with(tag, "FETCH") &&
        lt_parse_integer(lt_text_of(PQcmdTuples(result)), &changes))
        run->changes += changes;
    if (status == PGRES_COMMAND_OK || read_rows(result, is_first, run))
        return true;
    interrupt(connection, run);
    return false;
}

/* Rows come one at a time, so that a result past the limit is never held whole. */
static bool read_results(PGconn *connection, struct lt_sql_run *run)
{
    PQsetSingleRowMode(connection);
    bool is_good = true;
    for (bool is_first = true; (is_good || !run->is_lost) && await_result(connection, run); is_first = false) {
        PGresult *result = PQgetResult(connection);
        if (!result)
            return is_good;
        is_good = read_result(connection, result, is_first, run) && is_good;
        PQclear(result);
    }
    return false;
}

static bool execute(void *connection, const struct lt_sql_statement *statement, struct lt_sql_run *run)
{
    size_t count = statement->parameter_count;
    Oid *types = LT_NEW_ARRAY(run->arena, Oid, count);
    const char **values = LT_NEW_ARRAY(run->arena, const char *, count);
    int *sizes = LT_NEW_ARRAY(run->arena, int, count);
    int *are_binary = LT_NEW_ARRAY(run->arena, int, count);
    for (size_t i = 0; i < count; i++) {
        const struct lt_sql_parameter *parameter = &statement->parameters[i];
        const struct lt_value *value = lt_sql_argument(run, parameter);
        bool is_typeless = parameter->input && parameter->input->kind == LT_TYPE_ANY;
        types[i] = oid_of(is_typeless ? lt_type_of_kind(value->kind) : parameter->input);
        are_binary[i] = value->kind == LT_BYTES;
        struct lt_text text = are_binary[i] ? value->text : lt_scalar_text(run->arena, value);
        if (!are_binary[i] && strlen(text.data) < text.size)
            return lt_sql_refuse(run, "22021",
                                 lt_arena_format(run->arena, "the text of :%s holds a NUL character", parameter->name));
        values[i] = value->kind == LT_NULL ? NULL : text.data;
        sizes[i] = (int)text.size;
    }
    if (!PQsendQueryParams(connection, statement->text, (int)count, types, values, sizes, are_binary, 0))
        return lose(connection, run);
    return read_results(connection, run);
}

static bool transact(void *connection, enum lt_sql_step step, struct lt_sql_run *run)
{
    static const char *const commands[] = {"BEGIN", "COMMIT", "ROLLBACK"};
    return execute(connection, &(struct lt_sql_statement){.text = commands[step]}, run);
}

/* The hosts of a URL, in the order in which they are tried. */
struct round {
    const char *url;
    struct lt_hosts hosts;
    struct lt_value *passed; /* the silent ones, as a list of HOST:PORT */
    bool goes_on;            /* with a new connection, which begins at the next host */
};

/* Puts the connection's host last, unless it is the URL's last or has been silent before. */
static bool pass_over(struct round *round, const PGconn *connection, struct lt_arena *arena)
{
    const char *host = lt_arena_format(arena, "%s:%s", PQhost(connection), PQport(connection));
    struct lt_hosts others = lt_hosts_ending_with(arena, round->url, PQhost(connection), PQport(connection));
    if (!others.names || lt_list_has(round->passed, host))
        return false;
    lt_list_add(arena, round->passed, lt_value_string(arena, host));
    round->hosts = others;
    return true;
}

/* PQconnectPoll() heeds no connect_timeout, so it never leaves a silent host for the next. */
static bool await_connection(PGconn *connection, struct round *round, struct lt_sql_run *run)
{
    static const char reason[] = "cannot connect to the database";
    PostgresPollingStatusType status = PGRES_POLLING_WRITING;
    for (int silence = 0; status != PGRES_POLLING_OK;) {
        if (PQstatus(connection) == CONNECTION_BAD)
            return lt_sql_lose(run, reason, PQerrorMessage(connection));
        if (lt_sql_is_cancelled(run) || silence == GLANCES_FOR_CONNECTING)
            return lt_sql_lose(run, reason, "the server does not answer");
        if (glance(connection, status == PGRES_POLLING_READING ? POLLIN : POLLOUT)) {
            status = PQconnectPoll(connection);
            silence = 0;
        } else if (++silence == GLANCES_BEFORE_NEXT_HOST && pass_over(round, connection, run->arena)) {
            round->goes_on = true;
            return false;
        }
    }
    return true;
}

static void ignore_notice(void *argument, const char *notice)
{
    (void)argument;
    (void)notice;
}

/* NULL on failure, and where the round goes on. */
static PGconn *connect_once(struct round *round, struct lt_sql_run *run)
{
    const struct lt_hosts *hosts = &round->hosts;
    const char *const keys[] = {
        "fallback_application_name", "keepalives_idle", "dbname", "client_encoding", "host", "hostaddr", "port", NULL};
    const char *const values[] = {"lather",         "60",         round->url, "UTF8", hosts->names,
                                  hosts->addresses, hosts->ports, NULL};
    PGconn *connection = lt_allocated(PQconnectStartParams(keys, values, 1));
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    struct lt_sql_statement exact_forms = {
        .text = "SELECT set_config('DateStyle', 'ISO', false), set_config('extra_float_digits', '3', false)"};
    round->goes_on = false;
    if (await_connection(connection, round, run) && PQsetnonblocking(connection, 1) == 0 &&
        execute(connection, &exact_forms, run))
        return connection;
    PQfinish(connection);
    return NULL;
}

static void *open_database(const struct lt_sql_database *database, struct lt_sql_run *run)
{
    /* libpq's complaint about a malformed URL could repeat its password. */
    if (!lt_postgresql_url_check(database->address, &(struct lt_error){run->arena})) {
        lt_sql_lose(run, "the database's URL is malformed", "percent-encode any of % @ / ? & in its name and password");
        return NULL;
    }
    struct round round = {database->address, .passed = lt_list_new(run->arena)};
    PGconn *connection;
    do
        connection = connect_once(&round, run);
    while (round.goes_on);
    return connection;
}

static void close_database(void *connection)
{
    PQfinish(connection);
}

/* A server that shuts down says so and hangs up, and nothing else is sent to an idle connection. */
static bool is_reusable(void *connection)
{
    return PQtransactionStatus(connection) == PQTRANS_IDLE &&
           poll(&(struct pollfd){PQsocket(connection), POLLIN, 0}, 1, 0) == 0;
}

static bool describe(void *connection, struct lt_sql_statement *statement, struct lt_type *columns,
                     struct lt_sql_run *run)
{
    PGresult *result = PQprepare(connection, "", statement->text, 0, NULL);
    if (PQresultStatus(result) == PGRES_COMMAND_OK) {
        PQclear(result);
        result = PQdescribePrepared(connection, "");
    }
    bool is_described = PQresultStatus(result) == PGRES_COMMAND_OK || refuse(connection, result, run);
    for (size_t i = 0; is_described && i < statement->parameter_count; i++)
        statement->parameters[i].input = type_of(PQparamtype(result, (int)i));
    for (int i = 0; is_described && i < PQnfields(result); i++)
        lt_type_set_field(run->arena, columns, lt_arena_string(run->arena, PQfname(result, i)),
                          type_of(PQftype(result, i)));
    PQclear(result);
    return is_described;
}

const struct lt_sql_engine lt_postgresql_engine = {
    .dialect = {.placeholder = "$", .is_numbered = true, .has_dollar_quotes = true, .has_nested_comments = true},
    .open = open_database,
    .close = close_database,
    .is_reusable = is_reusable,
    .transact = transact,
    .execute = execute,
    .describe = describe,
};

#endif
