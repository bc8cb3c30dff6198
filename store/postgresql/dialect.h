/* The store's SQL as PostgreSQL takes it. */
#ifndef LT_STORE_POSTGRESQL_DIALECT_H
#define LT_STORE_POSTGRESQL_DIALECT_H

#include "base/arena.h"

/* Creates those of SQLite's functions that the store's SQL calls. */
extern const char lt_dialect_functions[];

/* `*parameter_count` is the highest number that a parameter has. */
const char *lt_dialect_translate(struct lt_arena *arena, const char *sql, int *parameter_count);

#endif
