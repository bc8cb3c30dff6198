/* Connecting, and reading the answers to what was sent. */
#ifdef LT_HAS_POSTGRESQL

#include <poll.h>
#include <stdlib.h>

#include "store/postgresql/connection.h"
#include "store/postgresql/decrypted.h"

enum {
    FULL_DISTRUST = 256,
    LONG_SILENCE = 1000, /* after which the server is asked whether it is there */
};

const char lt_postgresql_away[] = "the database is away";
const char lt_postgresql_busy[] = "the database is locked";
const char lt_postgresql_clash[] = "the database found a conflict";

/* The tables are used by their indexes alone, and a plan that was made while one was empty must go on doing so. */
static const char settings[] = "SET search_path = lather; SET client_min_messages = warning;"
                               "SET default_transaction_isolation = 'read committed';"
                               "SET plan_cache_mode = force_generic_plan; SET jit = off; SET enable_seqscan = off;"
                               "SET enable_bitmapscan = off; SET enable_sort = off; SET enable_hashjoin = off;"
                               "SET enable_mergejoin = off; SET max_parallel_workers_per_gather = 0;"
                               "SELECT set_config('synchronous_commit', 'on', false)"
                               " WHERE current_setting('synchronous_commit') IN ('off', 'local')";

/* libpq's messages run over several lines. */
static void complain(struct lt_postgresql *postgresql, const char *message)
{
    size_t size = 0;
    for (; *message && size + 1 < sizeof postgresql->complaint; message++)
        if (!lt_is_space(*message))
            postgresql->complaint[size++] = *message;
        else if (message[1] && !lt_is_space(message[1]))
            postgresql->complaint[size++] = ' ';
    postgresql->complaint[size] = '\0';
}

/* The statements stay until the next connection, as an operation may still point at them. */
void lt_postgresql_disconnect(struct lt_postgresql *postgresql)
{
    PQfinish(postgresql->connection);
    postgresql->connection = NULL;
    postgresql->awaited_count = postgresql->awaited_bytes = 0;
    postgresql->database.failure = lt_postgresql_away;
}

void lt_postgresql_free(struct lt_postgresql *postgresql)
{
    lt_postgresql_disconnect(postgresql);
    lt_database_close_statements(&postgresql->database);
    lt_table_free(&postgresql->statements);
    lt_arena_free(postgresql->own);
    postgresql->statements = (struct lt_table){0};
    postgresql->own = NULL;
}

static void lose(struct lt_postgresql *postgresql, const char *message)
{
    complain(postgresql, message);
    lt_postgresql_disconnect(postgresql);
}

/* Callers see the failure, so it is a fixed text. An error's primary message names no row's data. */
static void note_error(struct lt_postgresql *postgresql, const PGresult *result)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    bool is_demoted = lt_same(state, "25006");
    if (!state || !message || is_demoted ||
        !lt_same(PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED), "ERROR")) {
        lose(postgresql, message ? message : PQerrorMessage(postgresql->connection));
    } else if (!postgresql->database.failure) {
        complain(postgresql, message);
        postgresql->database.failure = lt_same(state, "53100")   ? "the database's disk is full"
                                       : lt_same(state, "55P03") ? lt_postgresql_busy
                                       : lt_same(state, "40P01") || lt_same(state, "23505") ? lt_postgresql_clash
                                       : lt_same(state, "54000") ? "a name is too long for the database"
                                       : lt_same(state, "22021") ? "a name is not UTF-8"
                                                                 : "the database refused a statement";
    }
}

/* Whether this connection's server answers another one, be it with a refusal. */
static bool is_server_there(const struct lt_postgresql *postgresql)
{
    PGconn *connection = postgresql->connection;
    const char *const keys[] = {"dbname", "connect_timeout", "host", "hostaddr", "port", "target_session_attrs", NULL};
    const char *const values[] = {postgresql->url, "2", PQhost(connection), PQhostaddr(connection), PQport(connection),
                                  "any",           NULL};
    return PQpingParams(keys, values, 1) != PQPING_NO_RESPONSE;
}

/* As poll(). A slow statement has all the patience, and a server that is frozen or cut off has little. */
static int await_socket(struct lt_postgresql *postgresql, struct pollfd *socket)
{
    if (postgresql->patience < 0)
        return poll(socket, 1, -1);
    int ready = poll(socket, 1, LONG_SILENCE);
    if (ready || is_server_there(postgresql))
        return ready ? ready : poll(socket, 1, postgresql->patience - LONG_SILENCE);
    postgresql->hosts = lt_hosts_ending_with(postgresql->own, postgresql->url, PQhost(postgresql->connection),
                                             PQport(postgresql->connection));
    return poll(socket, 1, 0);
}

/* NULL at the end of a statement's results, and when the connection is lost. */
static PGresult *next_result(struct lt_postgresql *postgresql)
{
    while (postgresql->connection && PQisBusy(postgresql->connection)) {
        PGconn *connection = postgresql->connection;
        int unsent = PQflush(connection);
        /* Flushing reads too. */
        if (unsent >= 0 && !PQisBusy(connection))
            break;
        struct pollfd socket = {PQsocket(connection), unsent ? POLLIN | POLLOUT : POLLIN, 0};
        int ready = unsent < 0 || lt_has_decrypted_input(connection) ? 1 : await_socket(postgresql, &socket);
        if (!ready)
            lose(postgresql, "it does not answer");
        else if (unsent < 0 || !PQconsumeInput(connection))
            lose(postgresql, PQerrorMessage(connection));
    }
    return postgresql->connection ? PQgetResult(postgresql->connection) : NULL;
}

static int64_t count_changes(PGresult *result)
{
    /* Of the tags that have a count, the others are SELECT and FETCH. */
    const char *tag = PQcmdStatus(result);
    return *tag == 'I' || *tag == 'U' || *tag == 'D' ? strtoll(PQcmdTuples(result), NULL, 10) : 0;
}

static bool is_usual(const struct lt_pipelined *statement, const PGresult *result, int64_t changes)
{
    if (statement->use == LT_FOR_COUNT_OF_ONE)
        return changes == 1;
    return statement->use != LT_FOR_RARE_ROW || !PQntuples(result) || !lt_postgresql_integer(result, 0, 0);
}

/* Frees the result, or gives it to its statement. */
static void take_answer(struct lt_postgresql *postgresql, struct lt_awaited awaited, PGresult *result)
{
    struct lt_pipelined *statement = awaited.statement;
    ExecStatusType status = PQresultStatus(result);
    if (postgresql->has_left_standby_out) {
        lose(postgresql, "a commit's wait for the standby was cancelled");
    } else if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
        if (awaited.purpose == LT_AWAIT_PREPARATION)
            statement->is_prepared = false;
        if (status != PGRES_PIPELINE_ABORTED)
            note_error(postgresql, result);
    } else if (awaited.purpose != LT_AWAIT_PREPARATION) {
        int64_t changes = count_changes(result);
        postgresql->changed_rows += changes;
        postgresql->confirmed_commits += lt_same(PQcmdStatus(result), "COMMIT");
        bool is_surprise = !is_usual(statement, result, changes);
        statement->distrust = is_surprise ? FULL_DISTRUST : statement->distrust - (statement->distrust > 0);
        if (is_surprise && awaited.purpose == LT_AWAIT_GUESSED && !postgresql->database.failure)
            postgresql->database.failure = lt_wrong_guess;
        if (awaited.purpose == LT_AWAIT_RESULT) {
            postgresql->writes += changes;
            statement->result = result;
            return;
        }
    }
    PQclear(result);
}

void lt_pipeline_drain(struct lt_postgresql *postgresql)
{
    if (!postgresql->awaited_count)
        return;
    postgresql->database.engine.traffic.round_trips++;
    if (!PQpipelineSync(postgresql->connection))
        lose(postgresql, PQerrorMessage(postgresql->connection));
    for (size_t i = 0; i < postgresql->awaited_count; i++)
        for (PGresult *result = next_result(postgresql); result; result = next_result(postgresql))
            take_answer(postgresql, postgresql->awaited[i], result);
    PGresult *end = next_result(postgresql);
    if (postgresql->connection && PQresultStatus(end) != PGRES_PIPELINE_SYNC)
        lose(postgresql, PQerrorMessage(postgresql->connection));
    PQclear(end);
    postgresql->awaited_count = postgresql->awaited_bytes = 0;
}

void lt_pipeline_await(struct lt_postgresql *postgresql, int is_sent, enum lt_await purpose,
                       struct lt_pipelined *statement)
{
    if (!is_sent) {
        lose(postgresql, PQerrorMessage(postgresql->connection));
        return;
    }
    postgresql->database.engine.traffic.statements += purpose != LT_AWAIT_PREPARATION;
    postgresql->awaited[postgresql->awaited_count++] = (struct lt_awaited){purpose, statement};
    if (purpose == LT_AWAIT_RESULT || postgresql->awaited_count == LT_LONGEST_PIPELINE)
        lt_pipeline_drain(postgresql);
}

void lt_postgresql_script(struct lt_postgresql *postgresql, const char *script)
{
    lt_pipeline_drain(postgresql);
    if (postgresql->database.failure)
        return;
    if (!PQexitPipelineMode(postgresql->connection) || !PQsendQuery(postgresql->connection, script))
        lose(postgresql, PQerrorMessage(postgresql->connection));
    for (PGresult *result = next_result(postgresql); result; result = next_result(postgresql)) {
        if (PQresultStatus(result) != PGRES_COMMAND_OK && PQresultStatus(result) != PGRES_TUPLES_OK)
            note_error(postgresql, result);
        PQclear(result);
    }
    if (postgresql->connection && !PQenterPipelineMode(postgresql->connection))
        lose(postgresql, PQerrorMessage(postgresql->connection));
}

bool lt_postgresql_check(struct lt_postgresql *postgresql, const char *doing, struct lt_error *error)
{
    lt_database_close_statements(&postgresql->database);
    lt_pipeline_drain(postgresql);
    return !postgresql->database.failure ||
           lt_fail(error, LT_UNAVAILABLE, "cannot %s: %s", doing, postgresql->complaint);
}

/* The warning has no code of its own, and its words may be translated. */
static void take_notice(void *postgresql, const PGresult *notice)
{
    ((struct lt_postgresql *)postgresql)->has_left_standby_out |=
        lt_same(PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION), "SyncRepWaitForLSN");
}

static const char *keep(struct lt_arena *arena, const char *list)
{
    return list ? lt_arena_string(arena, list) : NULL;
}

bool lt_postgresql_connect(struct lt_postgresql *postgresql, const char *url, const char *name, struct lt_error *error)
{
    if (!lt_postgresql_url_check(url, error))
        return false;
    struct lt_arena *own = lt_arena_new();
    struct lt_hosts *hosts = &postgresql->hosts;
    *hosts = (struct lt_hosts){keep(own, hosts->names), keep(own, hosts->addresses), keep(own, hosts->ports)};
    /* The URL overrides what stands before it. */
    const char *const keys[] = {"connect_timeout",
                                "tcp_user_timeout",
                                "keepalives_idle",
                                "keepalives_interval",
                                "dbname",
                                "target_session_attrs",
                                "client_encoding",
                                "application_name",
                                "host",
                                "hostaddr",
                                "port",
                                NULL};
    const char *const values[] = {"2",          "3000",           "1",          "1", url, "read-write", "UTF8", name,
                                  hosts->names, hosts->addresses, hosts->ports, NULL};
    lt_postgresql_free(postgresql);
    postgresql->own = own;
    postgresql->url = url;
    postgresql->database.failure = NULL;
    PGconn *connection = postgresql->connection = lt_allocated(PQconnectdbParams(keys, values, 1));
    postgresql->has_left_standby_out = false;
    PQsetNoticeReceiver(connection, take_notice, postgresql);
    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, 1) != 0)
        lose(postgresql, PQerrorMessage(connection));
    else if (PQserverVersion(connection) < 130000)
        lose(postgresql, "it needs PostgreSQL 13 or later");
    else if (!lt_same(PQparameterStatus(connection, "server_encoding"), "UTF8"))
        lose(postgresql, "its database must have the encoding UTF8");
    lt_postgresql_script(postgresql, settings);
    return lt_postgresql_check(postgresql, "connect to the store", error);
}

#endif
