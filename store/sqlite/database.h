/* The SQLite engine's connection. */
#ifndef LT_STORE_SQLITE_DATABASE_H
#define LT_STORE_SQLITE_DATABASE_H

#include <sqlite3.h>

#include "base/table.h"
#include "store/folder.h"
#include "store/tables/database.h"

struct lt_sqlite {
    struct lt_database database;
    sqlite3 *connection;
    int lock;
    struct lt_arena *own;       /* the prepared statements' entries */
    struct lt_table statements; /* by the address of their SQL */
    struct lt_statement *open;  /* those that may not have run to their end */
};

extern const struct lt_driver lt_sqlite_driver;

/* How long a connection waits for another program's lock, in milliseconds. */
enum {
    LT_SQLITE_PATIENCE = 5000,
};

/* The path as SQLite must be given it, which would take one that begins with `file:` for a URI. */
const char *lt_sqlite_name(struct lt_arena *arena, const char *path);

/* Opens or creates a store's file, or with no path one in memory; or NULL. Either way it takes over `lock`, which may
 * be -1. */
struct lt_database *lt_sqlite_open(const char *path, int lock, struct lt_error *error);

/* Whether the database is a store of a format that this build reads. `*format` is 0 for an empty one. */
bool lt_schema_check(sqlite3 *connection, const char *path, int *format, struct lt_error *error);

/* Creates the tables, or brings those of an earlier format up to date. */
bool lt_schema_migrate(sqlite3 *connection, int format, const char *path, struct lt_error *error);

/* Commits a write that changes nothing, and says whether that worked. */
bool lt_schema_touch(sqlite3 *connection);

#endif
