#include "store/sqlite/database.h"
#include "store/tables/schema.h"

enum {
    APPLICATION_ID = 0x4C544852 /* "LTHR" */
};

bool lt_schema_check(sqlite3 *connection, const char *path, int *format, struct lt_error *error)
{
    static const char sql[] = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
                              " FROM pragma_application_id, pragma_user_version";
    sqlite3_stmt *row = NULL;
    if (sqlite3_prepare_v2(connection, sql, -1, &row, NULL) != SQLITE_OK || sqlite3_step(row) != SQLITE_ROW) {
        lt_error_set(error, LT_INTERNAL, "cannot read %s: %s", path, sqlite3_errmsg(connection));
        sqlite3_finalize(row);
        return false;
    }
    bool is_ours = sqlite3_column_int(row, 0) == APPLICATION_ID;
    bool is_empty = sqlite3_column_int(row, 2) == 0;
    *format = is_ours ? sqlite3_column_int(row, 1) : 0;
    sqlite3_finalize(row);
    if (!is_ours && !is_empty)
        return lt_fail(error, LT_INTERNAL, "%s is a database, but not lather's store", path);
    if (*format < 0 || *format > lt_format)
        return lt_fail(error, LT_INTERNAL, "%s has format %d, and this lather reads formats up to %d; use a newer one",
                       path, *format, lt_format);
    return true;
}

bool lt_schema_migrate(sqlite3 *connection, int format, const char *path, struct lt_error *error)
{
    for (; format < lt_format; format++) {
        const char *script =
            lt_arena_format(error->arena, "BEGIN; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT;",
                            lt_migrations[format].sql, APPLICATION_ID, format + 1);
        if (sqlite3_exec(connection, script, NULL, NULL, NULL) != SQLITE_OK)
            return lt_fail(error, LT_INTERNAL, "cannot bring %s to format %d: %s", path, format + 1,
                           sqlite3_errmsg(connection));
    }
    return true;
}

bool lt_schema_touch(sqlite3 *connection)
{
    char *sql = sqlite3_mprintf("PRAGMA application_id = %d", APPLICATION_ID);
    bool is_done = sql && sqlite3_exec(connection, sql, NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_free(sql);
    return is_done;
}
