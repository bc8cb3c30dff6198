/* One interface to SQLite, PostgreSQL and ODBC. Its functions block, so they run on the pool, and each gives up soon
 * after its call is cancelled. A connection is used by one thread at a time. */
#ifndef LT_COMPONENTS_SQL_ENGINE_H
#define LT_COMPONENTS_SQL_ENGINE_H

#include "components/outcome.h"
#include "components/sql/statement.h"

enum {
    /* How often a wait for the database looks whether its call was cancelled, in milliseconds. */
    LT_SQL_GLANCE = 20
};

struct lt_sql_column {
    const char *name;
    const struct lt_type *type; /* that the app declared, or NULL */
};

/* One use of a connection, and what came of it. */
struct lt_sql_run {
    struct lt_arena *arena;
    struct lt_error *error;
    const struct lt_limits *limits;
    const struct lt_call *call;                     /* NULL outside a server */
    bool (*gives_up)(const struct lt_sql_run *run); /* may be set in its place */
    const struct lt_value *inputs;
    const struct lt_type *outputs; /* NULL when results are dropped */

    struct lt_sql_column *columns; /* of the last statement that had any */
    size_t column_count;
    struct lt_value *rows;
    struct lt_value *returned; /* a record of a procedure's OUT parameters, or NULL */
    int64_t changes;
    int64_t size;

    enum lt_effect effect; /* of a failure; an engine sets it when the database itself has answered */
    const struct lt_value *detail;
    bool is_lost; /* the connection cannot be used again */
};

enum lt_sql_step {
    LT_SQL_BEGIN,
    LT_SQL_COMMIT,
    LT_SQL_ROLLBACK,
};

struct lt_sql_database {
    const struct lt_sql_engine *engine;
    const char *address;
    bool may_create;
};

struct lt_sql_engine {
    struct lt_sql_dialect dialect;
    bool always_transacts; /* a stale connection shows only in use, so even one statement must be safe to repeat */

    /* NULL on failure. */
    void *(*open)(const struct lt_sql_database *database, struct lt_sql_run *run);
    void (*close)(void *connection);

    /* Whether it is connected, as far as shows without a round trip, and outside a transaction. */
    bool (*is_reusable)(void *connection);
    bool (*transact)(void *connection, enum lt_sql_step step, struct lt_sql_run *run);
    bool (*execute)(void *connection, const struct lt_sql_statement *statement, struct lt_sql_run *run);

    /* Without running the statement, sets each parameter's `input`, and adds its columns to the record `columns`. */
    bool (*describe)(void *connection, struct lt_sql_statement *statement, struct lt_type *columns,
                     struct lt_sql_run *run);
};

extern const struct lt_sql_engine lt_sqlite_engine;
extern const struct lt_sql_engine lt_postgresql_engine;
extern const struct lt_sql_engine lt_odbc_engine;

/* Reads a `database:` setting of the app in `folder`. A failure's reason does not repeat the setting. */
bool lt_sql_locate(struct lt_arena *arena, const char *folder, const char *setting, struct lt_sql_database *database,
                   struct lt_error *error);

static inline bool lt_sql_is_cancelled(const struct lt_sql_run *run)
{
    return run->call ? lt_call_is_cancelled(run->call) : run->gives_up && run->gives_up(run);
}

/* The input for a parameter; lt_null for none. A list or a record becomes its JSON. */
const struct lt_value *lt_sql_argument(const struct lt_sql_run *run, const struct lt_sql_parameter *parameter);

/* Records the database's refusal, by its SQLSTATE, and returns false. */
bool lt_sql_refuse(struct lt_sql_run *run, const char *state, const char *message);

/* Records that there is no connection, or none any more, and returns false. `cause` is for the log alone. */
bool lt_sql_lose(struct lt_sql_run *run, const char *reason, const char *cause);

/* A result begins, and replaces any earlier one. Its columns follow, then its rows. */
void lt_sql_begin_result(struct lt_sql_run *run);
bool lt_sql_add_column(struct lt_sql_run *run, const char *name);
bool lt_sql_add_row(struct lt_sql_run *run, const struct lt_value **cells);

/* A value of `kind` from a database's text for it. What has no such form, as the date `infinity`, stays a string. */
const struct lt_value *lt_sql_cell(struct lt_sql_run *run, enum lt_kind kind, struct lt_text text);

bool lt_sql_fail_too_large(struct lt_sql_run *run);

/* The method's outputs, from what its statements gave; or NULL. */
const struct lt_value *lt_sql_outputs(struct lt_sql_run *run);

#endif
