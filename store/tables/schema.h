/* The store's tables, as the migrations that make them. Its format is the number of those that have run.
 *
 * A migration that was released is never edited, nor are the macros and the phrases of the dialect that it uses. The
 * next is a further row, which must also see to these:
 *
 *   - A new column stands last and has a default, or else `oldest_reader` rises: earlier nodes insert by position.
 *   - PostgreSQL got the dialect's functions, and the tables of session.c, with format 1. A change to them goes here.
 *   - store/sqlite/verify.c, and the query for blobs, also read backups that still have an earlier format. */
#ifndef LT_STORE_TABLES_SCHEMA_H
#define LT_STORE_TABLES_SCHEMA_H

struct lt_migration {
    int oldest_reader; /* a lather of this format can still work on a shared store that has had the migration */
    const char *sql;
};

extern const struct lt_migration lt_migrations[];
extern const int lt_format;

/* A query for the contents that may name a blob which is still needed. */
extern const char lt_blob_holders_sql[];

#endif
