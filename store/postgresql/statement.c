/* The driver: each statement is prepared once for a connection, and its arguments and results travel in binary. */
#ifdef LT_HAS_POSTGRESQL

#include <endian.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "store/postgresql/connection.h"
#include "store/postgresql/dialect.h"

enum {
    MOST_PARAMETERS = 64,
    MOST_AWAITED_BYTES = 16 * 1024 * 1024,
    BINARY = 1,

    /* A cursor is asked for more rows each time, while they are small. */
    FIRST_BATCH = 4,
    LARGEST_BATCH = 256,
    BATCH_BYTES = 1024 * 1024,

    BYTEA_OID = 17,
    BIGINT_OID = 20,
    TEXT_OID = 25,
    NUMERIC_OID = 1700,
};

static struct lt_pipelined *statement_of(struct lt_rows *rows)
{
    return LT_CONTAINER(rows, struct lt_pipelined, rows);
}

static struct lt_pipelined *find_statement(struct lt_postgresql *postgresql, enum lt_use use, const char *sql)
{
    uint64_t key = (uintptr_t)sql * LT_USE_COUNT + use;
    struct lt_entry *known = lt_table_find(&postgresql->statements, key);
    if (known)
        return LT_CONTAINER(known, struct lt_pipelined, entry);
    struct lt_arena *arena = postgresql->own;
    struct lt_pipelined *statement = LT_NEW(arena, struct lt_pipelined);
    statement->rows.driver = &lt_postgresql_driver;
    statement->use = use;
    statement->name = lt_arena_format(arena, "s%zu", postgresql->statements.count);
    const char *text = lt_dialect_translate(arena, sql, &statement->parameter_count);
    if (use == LT_FOR_SOME_ROWS)
        text = lt_arena_format(arena, "DECLARE %s NO SCROLL CURSOR FOR %s", statement->name, text);
    else if (use == LT_FOR_FIRST_ROW || use == LT_FOR_RARE_ROW)
        text = lt_arena_format(arena, "SELECT * FROM (%s) AS found LIMIT 1", text);
    statement->text = text;
    lt_table_add(&postgresql->statements, &statement->entry, key);
    return statement;
}

static void prepare(struct lt_postgresql *postgresql, struct lt_pipelined *statement,
                    const struct lt_argument *arguments, int count)
{
    static const Oid oids[] = {[LT_INTEGER_ARGUMENT] = BIGINT_OID,
                               [LT_NO_INTEGER_ARGUMENT] = BIGINT_OID,
                               [LT_TEXT_ARGUMENT] = TEXT_OID,
                               [LT_BLOB_ARGUMENT] = BYTEA_OID};
    Oid types[MOST_PARAMETERS];
    for (int i = 0; i < count; i++)
        types[i] = oids[arguments[i].type];
    statement->is_prepared = true;
    lt_pipeline_await(postgresql, PQsendPrepare(postgresql->connection, statement->name, statement->text, count, types),
                      LT_AWAIT_PREPARATION, statement);
}

static void send_statement(struct lt_postgresql *postgresql, struct lt_pipelined *statement,
                           const struct lt_argument *arguments, enum lt_await purpose)
{
    uint64_t integers[MOST_PARAMETERS];
    const char *values[MOST_PARAMETERS];
    int sizes[MOST_PARAMETERS];
    int formats[MOST_PARAMETERS];
    int count = arguments ? statement->parameter_count : 0;
    if (postgresql->awaited_bytes > MOST_AWAITED_BYTES)
        lt_pipeline_drain(postgresql);
    if (!statement->is_prepared && !postgresql->database.failure)
        prepare(postgresql, statement, arguments, count);
    if (postgresql->database.failure)
        return;
    for (int i = 0; i < count; i++) {
        struct lt_text value = arguments[i].text;
        integers[i] = htobe64((uint64_t)arguments[i].integer);
        if (arguments[i].type == LT_INTEGER_ARGUMENT)
            value = (struct lt_text){(const char *)&integers[i], sizeof integers[i]};
        else if (arguments[i].type == LT_TEXT_ARGUMENT && value.data)
            value = lt_text_of(value.data);
        else if (!value.size)
            value.data = NULL;
        values[i] = value.data;
        sizes[i] = (int)value.size;
        formats[i] = BINARY;
        postgresql->awaited_bytes += value.size;
    }
    int is_sent = PQsendQueryPrepared(postgresql->connection, statement->name, count, values, sizes, formats, BINARY);
    lt_pipeline_await(postgresql, is_sent, purpose, statement);
}

/* Frees `command`. */
static void command_cursor(struct lt_postgresql *postgresql, struct lt_pipelined *statement, struct lt_buffer *command,
                           enum lt_await purpose)
{
    if (!postgresql->database.failure) {
        const char *text = lt_buffer_string(command);
        int is_sent = PQsendQueryParams(postgresql->connection, text, 0, NULL, NULL, NULL, NULL, BINARY);
        lt_pipeline_await(postgresql, is_sent, purpose, statement);
    }
    lt_buffer_free(command);
}

static void forget_result(struct lt_pipelined *statement)
{
    PQclear(statement->result);
    statement->result = NULL;
    statement->row = -1;
}

static void fetch(struct lt_postgresql *postgresql, struct lt_pipelined *statement, int batch)
{
    struct lt_buffer command = {0};
    forget_result(statement);
    statement->batch = batch;
    lt_buffer_format(&command, "FETCH %d FROM %s", batch, statement->name);
    command_cursor(postgresql, statement, &command, LT_AWAIT_RESULT);
}

static void reset(struct lt_postgresql *postgresql, struct lt_pipelined *statement)
{
    struct lt_buffer command = {0};
    forget_result(statement);
    if (!statement->batch)
        return;
    statement->batch = 0;
    lt_buffer_format(&command, "CLOSE %s", statement->name);
    command_cursor(postgresql, statement, &command, LT_AWAIT_SUCCESS);
}

static bool is_guessed(const struct lt_database *database, const struct lt_pipelined *statement)
{
    return database->may_guess && !statement->distrust &&
           (statement->use == LT_FOR_RARE_ROW || statement->use == LT_FOR_COUNT_OF_ONE);
}

static struct lt_rows *query(struct lt_database *database, enum lt_use use, const char *sql,
                             const struct lt_argument *arguments)
{
    if (database->failure)
        return NULL;
    struct lt_postgresql *postgresql = lt_postgresql_of(database);
    struct lt_pipelined *statement = find_statement(postgresql, use, sql);
    reset(postgresql, statement);
    if (!statement->is_open) {
        statement->is_open = true;
        statement->next_open = postgresql->open;
        postgresql->open = statement;
    }
    if (use == LT_FOR_SOME_ROWS) {
        send_statement(postgresql, statement, arguments, LT_AWAIT_SUCCESS);
        fetch(postgresql, statement, FIRST_BATCH);
    } else {
        send_statement(postgresql, statement, arguments,
                       is_guessed(database, statement) ? LT_AWAIT_GUESSED : LT_AWAIT_RESULT);
    }
    return &statement->rows;
}

static int64_t execute(struct lt_database *database, enum lt_use use, const char *sql,
                       const struct lt_argument *arguments)
{
    if (database->failure)
        return 0;
    struct lt_postgresql *postgresql = lt_postgresql_of(database);
    struct lt_pipelined *statement = find_statement(postgresql, use, sql);
    if (use == LT_FOR_EFFECT || is_guessed(database, statement)) {
        postgresql->writes++;
        send_statement(postgresql, statement, arguments, use == LT_FOR_EFFECT ? LT_AWAIT_SUCCESS : LT_AWAIT_GUESSED);
        return !database->failure;
    }
    send_statement(postgresql, statement, arguments, LT_AWAIT_RESULT);
    int64_t count = database->failure ? 0 : strtoll(PQcmdTuples(statement->result), NULL, 10);
    forget_result(statement);
    return count;
}

static bool next(struct lt_database *database, struct lt_rows *rows)
{
    struct lt_pipelined *statement = statement_of(rows);
    if (statement->batch && statement->row + 1 == statement->batch) {
        size_t fitting = BATCH_BYTES * (size_t)statement->batch / PQresultMemorySize(statement->result);
        size_t most = statement->batch < LARGEST_BATCH / 8 ? 8 * (size_t)statement->batch : LARGEST_BATCH;
        fetch(lt_postgresql_of(database), statement, (int)(fitting < most ? fitting + 1 : most));
    }
    return !database->failure && ++statement->row < PQntuples(statement->result);
}

static void close_statements(struct lt_database *database)
{
    struct lt_postgresql *postgresql = lt_postgresql_of(database);
    for (; postgresql->open; postgresql->open = postgresql->open->next_open) {
        reset(postgresql, postgresql->open);
        postgresql->open->is_open = false;
    }
}

static int64_t last_id(struct lt_database *database)
{
    return lt_database_number(database, lt_database_query(database, "SELECT lastval()", NULL));
}

static int64_t writes(struct lt_database *database)
{
    return lt_postgresql_of(database)->writes;
}

static void catch_up(struct lt_database *database)
{
    lt_pipeline_drain(lt_postgresql_of(database));
}

static int column_count(struct lt_rows *rows)
{
    return PQnfields(statement_of(rows)->result);
}

static int64_t read_signed(const char *bytes, int size)
{
    uint64_t bits = size && (signed char)*bytes < 0 ? UINT64_MAX : 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)bytes[i];
    return (int64_t)bits;
}

/* A sum is a numeric: pairs of bytes that give the count of its digits, the first one's power of 10,000, its sign, its
 * scale, and then the digits. */
static int64_t read_numeric(const char *bytes)
{
    int64_t count = read_signed(bytes, 2);
    int64_t number = 0;
    for (int64_t i = 0; count && i <= read_signed(bytes + 2, 2); i++)
        number = number * 10000 + (i < count ? read_signed(bytes + 8 + 2 * i, 2) : 0);
    return read_signed(bytes + 4, 2) ? -number : number;
}

int64_t lt_postgresql_integer(const PGresult *result, int row, int column)
{
    const char *bytes = PQgetvalue(result, row, column);
    int size = PQgetlength(result, row, column);
    return size && PQftype(result, column) == NUMERIC_OID ? read_numeric(bytes) : read_signed(bytes, size);
}

static int64_t integer(struct lt_rows *rows, int column)
{
    return lt_postgresql_integer(statement_of(rows)->result, statement_of(rows)->row, column);
}

static const char *text(struct lt_rows *rows, int column)
{
    const struct lt_pipelined *statement = statement_of(rows);
    bool is_null = PQgetisnull(statement->result, statement->row, column);
    return is_null ? NULL : PQgetvalue(statement->result, statement->row, column);
}

static struct lt_text view(struct lt_rows *rows, int column)
{
    const struct lt_pipelined *statement = statement_of(rows);
    return (struct lt_text){text(rows, column), (size_t)PQgetlength(statement->result, statement->row, column)};
}

const struct lt_driver lt_postgresql_driver = {
    query, execute, next, close_statements, last_id, writes, catch_up, column_count, integer, text, view,
};

#endif
