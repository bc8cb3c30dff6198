#include "store/sqlite/database.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/identity.h"

const char *lt_sqlite_name(struct lt_arena *arena, const char *path)
{
    return lt_path_join(arena, "./", path);
}

static void begin(struct lt_database *database)
{
    lt_database_run(database, "BEGIN IMMEDIATE");
}

/* After a failed fsync the transaction may stand whole in the log, where recovery from a crash would find it, although
 * its callers were told no. Another is written over it, whether that is synced or not. At the start of the log SQLite
 * writes nothing until it has synced the header, so a log that holds no commit is cut off, which takes no sync. */
static void revoke_commit(sqlite3 *connection)
{
    int frames = -1;
    if (!lt_schema_touch(connection))
        sqlite3_wal_checkpoint_v2(connection, NULL, SQLITE_CHECKPOINT_PASSIVE, &frames, NULL);
    if (frames == 0)
        sqlite3_wal_checkpoint_v2(connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

static enum lt_commit commit(struct lt_engine *engine, struct lt_unit *const *units, size_t count)
{
    struct lt_sqlite *sqlite = LT_CONTAINER(engine, struct lt_sqlite, database.engine);
    struct lt_database *database = &sqlite->database;
    int64_t changes = sqlite3_total_changes64(sqlite->connection);
    lt_database_run_group(database, begin, units, count);
    bool has_written = changes != sqlite3_total_changes64(sqlite->connection);
    if (has_written)
        lt_failpoint("before-commit");
    lt_database_run(database, "COMMIT");
    if (!database->failure)
        return has_written ? LT_COMMIT_WROTE : LT_COMMIT_READ_ONLY;

    lt_fail_group(units, count, database->failure);
    sqlite3_exec(sqlite->connection, "ROLLBACK", NULL, NULL, NULL);
    if (has_written)
        revoke_commit(sqlite->connection);
    /* Another program has the lock, for which each unit would wait anew if it were tried alone. */
    bool is_locked = lt_same(database->failure, sqlite3_errstr(SQLITE_BUSY));
    database->failure = NULL;
    return is_locked ? LT_COMMIT_AWAY : LT_COMMIT_FAILED;
}

static void close_engine(struct lt_engine *engine)
{
    struct lt_sqlite *sqlite = LT_CONTAINER(engine, struct lt_sqlite, database.engine);
    lt_table_free(&sqlite->statements);
    lt_arena_free(sqlite->own);
    sqlite3_close(sqlite->connection);
    if (sqlite->lock >= 0)
        close(sqlite->lock);
    free(sqlite);
}

/* SQLite would let everybody read a new file, and gives its log the same mode. A failure is for it to report. One that
 * exists is not opened, as closing it would end this process's locks on it. */
static void create_privately(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);
}

static bool connect_to(struct lt_sqlite *sqlite, const char *path, struct lt_error *error)
{
    static const char settings[] = "PRAGMA journal_mode = WAL;"
                                   "PRAGMA synchronous = FULL;"
                                   "PRAGMA secure_delete = OFF;"
                                   "PRAGMA temp_store = MEMORY;"
                                   "PRAGMA cache_size = -16384;"
                                   "PRAGMA journal_size_limit = 16777216;";
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int format;
    const char *name = path ? lt_sqlite_name(error->arena, path) : ":memory:";
    if (path)
        create_privately(path);
    else
        path = "the store in memory";
    if (sqlite3_open_v2(name, &sqlite->connection, flags, NULL) != SQLITE_OK)
        return lt_fail(error, LT_INTERNAL, "cannot open %s: %s", path, sqlite3_errmsg(sqlite->connection));
    sqlite3_busy_timeout(sqlite->connection, LT_SQLITE_PATIENCE);
    if (!lt_schema_check(sqlite->connection, path, &format, error))
        return false;
    if (sqlite3_exec(sqlite->connection, settings, NULL, NULL, NULL) != SQLITE_OK)
        return lt_fail(error, LT_INTERNAL, "cannot open %s: %s", path, sqlite3_errmsg(sqlite->connection));
    if (!lt_schema_migrate(sqlite->connection, format, path, error))
        return false;

    /* The folder's lock shows that the nodes which hold leases here are dead. */
    lt_database_take_over(&sqlite->database);
    lt_database_find_last_ids(&sqlite->database);
    const char *failure = sqlite->database.failure;
    return !failure || lt_fail(error, LT_INTERNAL, "cannot write to %s: %s", path, failure);
}

struct lt_database *lt_sqlite_open(const char *path, int lock, struct lt_error *error)
{
    struct lt_sqlite *sqlite = lt_allocate(sizeof *sqlite);
    sqlite->database =
        (struct lt_database){{.commit = commit, .close = close_engine, .node = lt_random()}, &lt_sqlite_driver};
    sqlite->lock = lock;
    sqlite->own = lt_arena_new();
    if (connect_to(sqlite, path, error))
        return &sqlite->database;
    close_engine(&sqlite->database.engine);
    return NULL;
}

struct lt_engine *lt_sqlite_engine_open(const char *folder, struct lt_error *error)
{
    int lock = folder && lt_folder_is_unshared(folder, error) ? lt_folder_lock(folder, error) : -1;
    if (folder && lock < 0)
        return NULL;
    const char *path = folder ? lt_path_join(error->arena, folder, LT_STORE_FILE) : NULL;
    struct lt_database *database = lt_sqlite_open(path, lock, error);
    return database ? &database->engine : NULL;
}
