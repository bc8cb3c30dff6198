/* How the store's operations run SQL, on either engine. The first failure sticks: later statements do nothing, so an
 * operation is written straight through and the engine looks once, at its end. No other transaction runs meanwhile,
 * unless store/postgresql/overlap.c names the operation: read its reasons before changing one of those.
 *
 * The SQL is SQLite's, within what store/postgresql/dialect.c can translate: a truth is not a number there. */
#ifndef LT_STORE_TABLES_DATABASE_H
#define LT_STORE_TABLES_DATABASE_H

#include "store/engine.h"

/* Parts of a statement that only one engine sees. They do not nest. */
#define IN_SQLITE(sql) "/*-*/" sql "/*=*/"
#define IN_POSTGRESQL(sql) "/*+" sql "*/"
#define EITHER(sqlite, postgresql) IN_SQLITE(sqlite) IN_POSTGRESQL(postgresql)

/* What the last append has left, so that the next need not ask. Whatever else changes the log forgets it. */
struct lt_log_end {
    const char *channel; /* in that append's unit; NULL when nothing is known */
    int64_t channel_bytes;
    int64_t head;
    int64_t time;
};

enum lt_id_kind {
    LT_TUPLE_ID,
    LT_JOB_NUMBER,
    LT_ID_KINDS,
};

struct lt_database {
    struct lt_engine engine;
    const struct lt_driver *driver;
    struct lt_arena *arena; /* of the unit that is running */
    const char *failure;
    bool may_guess;
    bool overlaps; /* other nodes' transactions may be under way */
    int64_t last_ids[LT_ID_KINDS];
    int64_t (*next_id)(struct lt_database *database, enum lt_id_kind kind); /* where set, in place of those */
    int64_t added_job;   /* by the unit that is running, with its tuple */
    int64_t added_tuple; /* 0 for a job that was stored as done */
    struct lt_log_end log_end;
    const struct lt_blob_sighting *sightings; /* of blobs' names, in what the group has read */
};

/* The failure of a transaction that has gone by a wrong guess, and is to run again. */
extern const char lt_wrong_guess[];

enum lt_argument_type {
    LT_INTEGER_ARGUMENT,
    LT_NO_INTEGER_ARGUMENT,
    LT_TEXT_ARGUMENT,
    LT_BLOB_ARGUMENT,
};

struct lt_argument {
    enum lt_argument_type type;
    int64_t integer;
    struct lt_text text;
};

#define INTEGER(value) ((struct lt_argument){LT_INTEGER_ARGUMENT, .integer = (int64_t)(value)})
#define NO_INTEGER ((struct lt_argument){LT_NO_INTEGER_ARGUMENT})
#define BLOB(value) ((struct lt_argument){LT_BLOB_ARGUMENT, .text = (value)})
#define TEXT(value) ((struct lt_argument){LT_TEXT_ARGUMENT, .text.data = (value)}) /* takes NULL */

/* What is wanted of a statement, by which an engine across a network saves round trips. Where the answer is nearly
 * always the same, it may give that at once and check later. */
enum lt_use {
    LT_FOR_ROWS,
    LT_FOR_SOME_ROWS, /* of what may be very many */
    LT_FOR_FIRST_ROW,
    LT_FOR_RARE_ROW, /* the first: usually there is none, or it begins with 0, which means the same */
    LT_FOR_EFFECT,
    LT_FOR_COUNT,
    LT_FOR_COUNT_OF_ONE, /* usually */
    LT_USE_COUNT,
};

/* The first member of an engine's statement. */
struct lt_rows {
    const struct lt_driver *driver;
};

struct lt_driver {
    /* NULL after a failure. */
    struct lt_rows *(*query)(struct lt_database *database, enum lt_use use, const char *sql,
                             const struct lt_argument *arguments);
    int64_t (*execute)(struct lt_database *database, enum lt_use use, const char *sql,
                       const struct lt_argument *arguments);
    bool (*next)(struct lt_database *database, struct lt_rows *rows);
    void (*close_statements)(struct lt_database *database);
    int64_t (*last_id)(struct lt_database *database);
    /* Rises with each statement that may have changed something. */
    int64_t (*writes)(struct lt_database *database);
    /* Waits for the statements so far, so that `failure` is known. */
    void (*catch_up)(struct lt_database *database);

    int (*column_count)(struct lt_rows *rows);
    int64_t (*integer)(struct lt_rows *rows, int column);
    const char *(*text)(struct lt_rows *rows, int column);
    struct lt_text (*view)(struct lt_rows *rows, int column);
};

#define LT_RUN(function, database, use, sql, ...) \
    (database)->driver->function(database, use, sql, (const struct lt_argument[]){__VA_ARGS__})

/* `sql` is a literal. A statement's rows last until it is run again, or the operation ends. */
#define LT_QUERY(database, ...) LT_RUN(query, database, LT_FOR_ROWS, __VA_ARGS__)
#define LT_SCAN(database, ...) LT_RUN(query, database, LT_FOR_SOME_ROWS, __VA_ARGS__)
#define LT_SELDOM_ROW(database, ...) LT_RUN(query, database, LT_FOR_RARE_ROW, __VA_ARGS__)

/* Each yields the first column of the first row, or 0. */
#define LT_NUMBER(database, ...) lt_database_number(database, LT_RUN(query, database, LT_FOR_FIRST_ROW, __VA_ARGS__))
#define LT_SELDOM(database, ...) lt_database_number(database, LT_SELDOM_ROW(database, __VA_ARGS__))

#define LT_EXECUTE(database, ...) ((void)LT_RUN(execute, database, LT_FOR_EFFECT, __VA_ARGS__))

/* Each yields the number of rows that were changed. */
#define LT_CHANGE(database, ...) LT_RUN(execute, database, LT_FOR_COUNT, __VA_ARGS__)
#define LT_CHANGE_ONE(database, ...) LT_RUN(execute, database, LT_FOR_COUNT_OF_ONE, __VA_ARGS__)

static inline struct lt_rows *lt_database_query(struct lt_database *database, const char *sql,
                                                const struct lt_argument *arguments)
{
    return database->driver->query(database, LT_FOR_ROWS, sql, arguments);
}

static inline struct lt_rows *lt_database_scan(struct lt_database *database, const char *sql)
{
    return database->driver->query(database, LT_FOR_SOME_ROWS, sql, NULL);
}

static inline bool lt_database_next(struct lt_database *database, struct lt_rows *rows)
{
    return !database->failure && database->driver->next(database, rows);
}

/* Ends the statements that an operation left with rows unread. */
static inline void lt_database_close_statements(struct lt_database *database)
{
    database->driver->close_statements(database);
}

/* The key that the engine gave to the last row which came without one. */
static inline int64_t lt_database_last_id(struct lt_database *database)
{
    return database->driver->last_id(database);
}

static inline int lt_column_count(struct lt_rows *rows)
{
    return rows->driver->column_count(rows);
}

/* NULL is 0. */
static inline int64_t lt_column_integer(struct lt_rows *rows, int column)
{
    return rows->driver->integer(rows, column);
}

/* A column's string, or NULL; and its bytes. Both last until the next row. */
static inline const char *lt_column_text(struct lt_rows *rows, int column)
{
    return rows->driver->text(rows, column);
}

static inline struct lt_text lt_column_view(struct lt_rows *rows, int column)
{
    return rows->driver->view(rows, column);
}

/* Copies into the unit's arena. A NULL column is a NULL string, or empty bytes. */
const char *lt_column_string(struct lt_database *database, struct lt_rows *rows, int column);
struct lt_text lt_column_bytes(struct lt_database *database, struct lt_rows *rows, int column);

int64_t lt_database_number(struct lt_database *database, struct lt_rows *rows);

/* A statement with neither arguments nor a result. */
void lt_database_run(struct lt_database *database, const char *sql);

/* Begins a transaction, runs the units in it and sets their outcomes. The engine then ends it, by `failure`. */
void lt_database_run_group(struct lt_database *database, void (*begin)(struct lt_database *database),
                           struct lt_unit *const *units, size_t count);

/* For a node that has made sure that no other works on the store: ends all nodes' leases. */
void lt_database_take_over(struct lt_database *database);

static inline int64_t lt_database_new_id(struct lt_database *database, enum lt_id_kind kind)
{
    return database->next_id ? database->next_id(database, kind) : ++database->last_ids[kind];
}

/* Sets `last_ids` by the tables. */
void lt_database_find_last_ids(struct lt_database *database);

#endif
