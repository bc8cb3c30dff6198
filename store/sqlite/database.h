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

/* Opens or creates a store's file; or NULL. Either way it takes over `lock`, which may be -1. */
struct lt_database *lt_sqlite_open(const char *path, int lock, struct lt_error *error);

/* Whether the database is a store of a format that this build reads. `*format` is 0 for an empty one. */
bool lt_schema_check(sqlite3 *connection, const char *path, int *format, struct lt_error *error);

/* Creates the tables, or brings those of an earlier format up to date. */
bool lt_schema_migrate(sqlite3 *connection, int format, const char *path, struct lt_error *error);

/* Tries to commit a write that changes nothing. */
void lt_schema_touch(sqlite3 *connection);

#endif
