/* A copy is made as a draft beside its place, and gets its name only when it is whole and on disk. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "store/sqlite/blobs.h"
#include "store/sqlite/database.h"
#include "store/sqlite/maintenance.h"

/* What SQLite keeps beside a database, after the database's own name. */
static const char *const endings[] = {"-wal", "-shm", "-journal"};

static const char *folder_of(struct lt_arena *arena, const char *path)
{
    return dirname(lt_arena_string(arena, path));
}

static bool sync_path(const char *path, struct lt_error *error)
{
    return lt_path_sync(path) || lt_fail(error, LT_INTERNAL, "cannot sync %s: %m", path);
}

static bool refuse_to_replace(const char *path, struct lt_error *error)
{
    return lt_fail(error, LT_CONFLICT, "%s exists; give --force to replace it", path);
}

static bool is_free(const struct lt_maintenance *maintenance, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return lt_fail(maintenance->error, LT_CONFLICT, "%s exists, and is not a plain file", path);
    return maintenance->may_replace || refuse_to_replace(path, maintenance->error);
}

/* An empty file that only its owner can read; or NULL. */
static const char *new_draft(const struct lt_maintenance *maintenance, const char *path)
{
    struct lt_error *error = maintenance->error;
    char *draft = lt_arena_format(error->arena, "%s.partial-XXXXXX", lt_sqlite_name(error->arena, path));
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) {
        lt_error_set(error, LT_INTERNAL, "cannot create %s: %m", path);
        return NULL;
    }
    close(file);
    if (maintenance->on_file)
        maintenance->on_file("copying the store", draft);
    return draft;
}

static void discard(struct lt_arena *arena, const char *draft)
{
    unlink(draft);
    unlink(lt_arena_format(arena, "%s-journal", draft));
}

/* VACUUM INTO reads one snapshot, which holds up no writer of a write-ahead log, and leaves out deleted data. */
static bool copy_snapshot(const char *source, const char *draft, struct lt_error *error)
{
    sqlite3 *connection = lt_store_open_to_read(source, error);
    if (!connection)
        return false;
    sqlite3_stmt *vacuum = NULL;
    bool is_copied = sqlite3_prepare_v2(connection, "VACUUM INTO ?", -1, &vacuum, NULL) == SQLITE_OK &&
                     sqlite3_bind_text(vacuum, 1, draft, -1, SQLITE_STATIC) == SQLITE_OK &&
                     sqlite3_step(vacuum) == SQLITE_DONE;
    if (!is_copied)
        lt_error_set(error, LT_INTERNAL, "cannot copy %s: %s", source, sqlite3_errmsg(connection));
    sqlite3_finalize(vacuum);
    sqlite3_close(connection);
    return is_copied && sync_path(draft, error);
}

static bool publish(const struct lt_maintenance *maintenance, const char *draft, const char *path)
{
    struct lt_error *error = maintenance->error;
    lt_failpoint("before-rename");
    int result = renameat2(AT_FDCWD, draft, AT_FDCWD, path, maintenance->may_replace ? 0 : RENAME_NOREPLACE);
    /* NFS has no RENAME_NOREPLACE. */
    if (result != 0 && errno == EINVAL)
        result = link(draft, path);
    if (result == 0)
        return sync_path(folder_of(error->arena, path), error);
    return errno == EEXIST ? refuse_to_replace(path, error) : lt_fail(error, LT_INTERNAL, "cannot create %s: %m", path);
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat one;
    struct stat other;
    return stat(left, &one) == 0 && stat(right, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static bool verify_copy(struct lt_maintenance *maintenance, const char *draft, const char *store)
{
    if (lt_store_verify(maintenance, draft))
        return true;
    if (maintenance->problems->list.count)
        lt_error_set(maintenance->error, LT_INTERNAL, "%s is damaged, so no backup was made", store);
    return false;
}

/* SQLite would apply such a log to the backup. */
static bool has_no_log(const char *path, struct lt_error *error)
{
    for (size_t i = 0; i < LT_COUNT(endings); i++)
        if (access(lt_arena_format(error->arena, "%s%s", path, endings[i]), F_OK) == 0)
            return lt_fail(error, LT_CONFLICT,
                           "%s%s belongs to a database that is or was in use; choose another name, or replace a store "
                           "with `lather restore`",
                           path, endings[i]);
    return true;
}

/* A server removes no blob while the folder has a shared lock. */
static bool copy_with_blobs(const char *folder, const char *draft, struct lt_error *error)
{
    int lock = open(folder, O_RDONLY | O_CLOEXEC);
    bool is_copied =
        (lock < 0 || flock(lock, LOCK_SH) == 0 || lt_fail(error, LT_INTERNAL, "cannot lock %s: %m", folder)) &&
        copy_snapshot(lt_store_path(error->arena, folder), draft, error) && lt_blobs_back_up(draft, folder, error);
    if (lock >= 0)
        close(lock);
    return is_copied;
}

static bool is_local(const char *folder, struct lt_error *error)
{
    return !lt_folder_is_shared(folder, error->arena) ||
           lt_fail(error, LT_CONFLICT,
                   "the store of %s is in PostgreSQL; back it up and restore it with pg_dump and pg_restore", folder);
}

bool lt_store_back_up(struct lt_maintenance *maintenance, const char *folder, const char *path)
{
    struct lt_error *error = maintenance->error;
    if (!is_local(folder, error))
        return false;
    if (is_same_file(folder_of(error->arena, path), folder))
        return lt_fail(error, LT_INVALID_INPUT, "%s is in the data folder; keep a backup somewhere else", path);
    const char *draft = has_no_log(path, error) && is_free(maintenance, path) ? new_draft(maintenance, path) : NULL;
    if (!draft)
        return false;
    const char *store = lt_store_path(error->arena, folder);
    bool is_done = copy_with_blobs(folder, draft, error) && verify_copy(maintenance, draft, store) &&
                   publish(maintenance, draft, path);
    discard(error->arena, draft);
    return is_done;
}

/* SQLite would apply the old store's log to the new one. It is first folded into the old store, where that can be
 * read, so that a crash before the renaming leaves the old store whole. */
static bool retire_log(const char *store, struct lt_error *error)
{
    sqlite3 *connection = NULL;
    int code = sqlite3_open_v2(lt_sqlite_name(error->arena, store), &connection, SQLITE_OPEN_READWRITE, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_exec(connection, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    sqlite3_close(connection);
    if (code == SQLITE_BUSY)
        return lt_fail(error, LT_CONFLICT, "another program has %s open; try again when it has ended", store);
    if (code == SQLITE_FULL || code == SQLITE_IOERR)
        return lt_fail(error, LT_INTERNAL, "cannot replace %s: %s", store, sqlite3_errstr(code));
    for (size_t i = 0; i < LT_COUNT(endings); i++) {
        const char *path = lt_arena_format(error->arena, "%s%s", store, endings[i]);
        if (unlink(path) != 0 && errno != ENOENT)
            return lt_fail(error, LT_INTERNAL, "cannot remove %s: %m", path);
    }
    return sync_path(folder_of(error->arena, store), error);
}

static bool replace_store(const struct lt_maintenance *maintenance, const char *path, const char *folder)
{
    struct lt_error *error = maintenance->error;
    const char *store = lt_store_path(error->arena, folder);
    const char *draft = is_free(maintenance, store) ? new_draft(maintenance, store) : NULL;
    if (!draft)
        return false;
    bool is_done = copy_snapshot(path, draft, error) && lt_blobs_restore(draft, folder, error) &&
                   retire_log(store, error) && publish(maintenance, draft, store);
    discard(error->arena, draft);
    /* The folder itself may be new. */
    return is_done && sync_path(folder_of(error->arena, folder), error);
}

bool lt_store_restore(struct lt_maintenance *maintenance, const char *path, const char *folder)
{
    if (!is_local(folder, maintenance->error))
        return false;
    int lock = lt_store_verify(maintenance, path) ? lt_folder_lock(folder, maintenance->error) : -1;
    if (lock < 0)
        return false;
    bool is_done = replace_store(maintenance, path, folder);
    close(lock);
    return is_done;
}
