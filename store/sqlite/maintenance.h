/* Checks, copies and replaces a store, from outside its server. These calls block. All that they find lives in
 * the error's arena. */
#ifndef LT_STORE_SQLITE_MAINTENANCE_H
#define LT_STORE_SQLITE_MAINTENANCE_H

#include "base/error.h"
#include "base/value.h"

struct sqlite3;

struct lt_maintenance {
    const char *job_spaces; /* what the names of the spaces with jobs' tuples begin with */
    bool may_replace;       /* a file that is in the way */
    struct lt_error *error;

    /* Each may be NULL. They hear what is being done, as a literal: with a count whose total may be 0 for unknown, or
     * with a file that grows meanwhile. */
    void (*on_count)(const char *doing, int64_t done, int64_t total);
    void (*on_file)(const char *doing, const char *path);

    struct lt_value *problems; /* a list of sentences, once a check has begun */
    int64_t jobs;
    int64_t unfinished_jobs;
    int64_t tuples; /* without those of jobs */
};

static inline void lt_maintenance_count(const struct lt_maintenance *maintenance, const char *doing, int64_t done,
                                        int64_t total)
{
    if (maintenance->on_count)
        maintenance->on_count(doing, done, total);
}

/* The path of a data folder's store. */
const char *lt_store_path(struct lt_arena *arena, const char *folder);

/* Whether a store or a backup is sound. It reads one snapshot, so a server may be at work. */
bool lt_store_verify(struct lt_maintenance *maintenance, const char *path);

/* Writes a verified snapshot of the folder's store to `path`, whole or not at all. A server may be at work. */
bool lt_store_back_up(struct lt_maintenance *maintenance, const char *folder, const char *path);

/* Verifies a backup, and makes it the store of a folder that no server is using. */
bool lt_store_restore(struct lt_maintenance *maintenance, const char *path, const char *folder);

/* Verifies the store of a folder that no server is using, and moves it to PostgreSQL, whole or not at all. */
bool lt_store_migrate(struct lt_maintenance *maintenance, const char *folder, const char *url);

/* As lt_store_verify(), on a temporary copy of one snapshot of the store in PostgreSQL. */
bool lt_store_verify_shared(struct lt_maintenance *maintenance, const char *url);

/* For backup.c: opens a store to read it; or NULL. */
struct sqlite3 *lt_store_open_to_read(const char *path, struct lt_error *error);

#endif
