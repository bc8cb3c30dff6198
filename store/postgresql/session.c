/* What a session does before it works on the store: it takes the lock, and sees to the format. */
#ifdef LT_HAS_POSTGRESQL

#include <unistd.h>

#include "store/postgresql/connection.h"
#include "store/postgresql/dialect.h"
#include "store/tables/schema.h"

enum {
    LOCK_KEY = 0x4C544852, /* "LTHR" */
    LOCK_PAUSE = 20,
};

/* `nodes` has those that may commit, and how many commits each has made. */
static const char own_tables[] =
    "CREATE TABLE format (number bigint NOT NULL, oldest_reader bigint NOT NULL, identity bigint NOT NULL);"
    "INSERT INTO format VALUES (0, 0, (random() * 9e18)::bigint);"
    "CREATE SEQUENCE tuple_ids MINVALUE 0;"
    "CREATE SEQUENCE job_numbers MINVALUE 0;"
    "CREATE TABLE nodes (id bigint PRIMARY KEY, name text NOT NULL, commits bigint NOT NULL,"
    "  seen_at timestamptz NOT NULL)";

/* The sessions that hold the advisory lock ?1. */
#define OF_LOCK_HOLDERS                                                                        \
    " FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND granted" \
    " AND database = datid AND datname = current_database() AND classid = 0 AND objid = ?1::oid"

/* A node says something each second, so its session is a lease on the database's clock. Ending the session fences the
 * node: it can commit nothing more without connecting again, and then finds that the store is another's. */
void lt_postgresql_end_holder(struct lt_postgresql *postgresql, int key, int silence)
{
    LT_EXECUTE(&postgresql->database,
               "SELECT pg_terminate_backend(pid)" OF_LOCK_HOLDERS
               " AND (application_name = current_setting('application_name')"
               " OR (wait_event_type = 'Client' AND state_change < clock_timestamp() - ?2 * interval '1 ms'))",
               INTEGER(key), INTEGER(silence));
}

bool lt_postgresql_lock(struct lt_postgresql *postgresql, bool is_shared, int patience, struct lt_error *error)
{
    struct lt_database *database = &postgresql->database;
    uint64_t deadline = uv_hrtime() + (uint64_t)patience * 1000 * 1000;
    const char *sql = is_shared ? "SELECT pg_try_advisory_lock_shared(?)" : "SELECT pg_try_advisory_lock(?)";
    while (!LT_NUMBER(database, sql, INTEGER(LOCK_KEY))) {
        lt_postgresql_end_holder(postgresql, LOCK_KEY, LT_NODE_SILENCE);
        if (!lt_postgresql_check(postgresql, "lock the store", error))
            return false;
        if (uv_hrtime() > deadline)
            return lt_fail(error, LT_CONFLICT,
                           is_shared ? "`lather migrate` is at work on the store; wait for its end"
                                     : "the store is in use by a node; stop all of them first");
        usleep(LOCK_PAUSE * 1000);
    }
    return lt_postgresql_check(postgresql, "lock the store", error);
}

bool lt_postgresql_check_role(struct lt_postgresql *postgresql, struct lt_error *error)
{
    return !LT_NUMBER(&postgresql->database, "SELECT 1" OF_LOCK_HOLDERS " AND usename <> session_user",
                      INTEGER(LOCK_KEY)) ||
           lt_fail(error, LT_CONFLICT,
                   "another node uses the store under another role; all must log in as the same one");
}

int lt_postgresql_format(struct lt_postgresql *postgresql, struct lt_error *error)
{
    struct lt_database *database = &postgresql->database;
    int64_t tables = LT_NUMBER(database, "SELECT count(*) FROM pg_tables WHERE schemaname = ?", TEXT("lather"));
    bool is_ours = LT_NUMBER(database, "SELECT to_regclass(?) IS NOT NULL", TEXT("lather.format"));
    struct lt_rows *row =
        is_ours ? lt_database_query(database, "SELECT number, oldest_reader FROM format", NULL) : NULL;
    is_ours = is_ours && lt_database_next(database, row);
    int format = is_ours ? (int)lt_column_integer(row, 0) : 0;
    int64_t oldest_reader = is_ours ? lt_column_integer(row, 1) : 0;
    if (!lt_postgresql_check(postgresql, "read the store's format", error))
        return -1;
    if (tables && format <= 0)
        lt_error_set(error, LT_INTERNAL, "the database has a schema `lather` that is not lather's store");
    else if (oldest_reader > lt_format)
        lt_error_set(error, LT_INTERNAL,
                     "the store has format %d, and this lather reads formats up to %d; use a newer one", format,
                     lt_format);
    else
        return format;
    return -1;
}

int64_t lt_postgresql_identity(struct lt_postgresql *postgresql)
{
    struct lt_database *database = &postgresql->database;
    return lt_database_number(database, lt_database_query(database, "SELECT identity FROM format", NULL));
}

void lt_postgresql_migrate(struct lt_postgresql *postgresql, int format)
{
    struct lt_database *database = &postgresql->database;
    if (!format) {
        /* Even with IF NOT EXISTS it takes a right that the owner of a ready-made schema may lack. */
        if (!LT_NUMBER(database, "SELECT to_regnamespace(?) IS NOT NULL", TEXT("lather")))
            lt_postgresql_script(postgresql, "CREATE SCHEMA lather");
        lt_postgresql_script(postgresql, own_tables);
        lt_postgresql_script(postgresql, lt_dialect_functions);
    }
    for (; format < lt_format; format++) {
        lt_postgresql_script(postgresql, lt_dialect_translate(postgresql->own, lt_migrations[format].sql, &(int){0}));
        LT_EXECUTE(database, "UPDATE format SET number = ?, oldest_reader = ?", INTEGER(format + 1),
                   INTEGER(lt_migrations[format].oldest_reader));
    }
}

#endif
