/* What the operations on tuples share. */
#ifndef LT_STORE_TABLES_TUPLES_H
#define LT_STORE_TABLES_TUPLES_H

#include "store/tables/operations.h"

#define TUPLE_COLUMNS "id, space, rank, written_at, expires_at, keys, fields"
#define UNLESS_LOCKED IN_POSTGRESQL(" FOR UPDATE SKIP LOCKED")

/* Adds a row of TUPLE_COLUMNS to `tuples`. */
struct lt_stored_tuple *lt_tables_keep_tuple(struct lt_database *database, struct lt_rows *row,
                                             struct lt_tuples *tuples);

/* Its TUPLE_COLUMNS, or NULL. */
struct lt_rows *lt_tables_tuple_row(struct lt_database *database, int64_t id);

/* Sets the match's results. What it is to take or hold is locked, and not yet changed. */
void lt_tables_search(struct lt_database *database, struct lt_tuple_match *match);

/* The caller has locked the tuple's row, unless nothing overlaps. */
void lt_tables_set_lease(struct lt_database *database, struct lt_stored_tuple *tuple, struct lt_lease lease);

/* Likewise. */
void lt_tables_remove_tuple(struct lt_database *database, int64_t id);

void lt_tables_claim_tuples(struct lt_database *database, struct lt_tuple_claim *claim);

#endif
