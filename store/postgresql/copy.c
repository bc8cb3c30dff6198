/* Copies a whole store between the engines: to move it, and to check a shared one by SQLite's rules. */
#include "store/sqlite/maintenance.h"

#include "store/shared.h"

#ifdef LT_HAS_POSTGRESQL

#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/failpoint.h"
#include "base/file.h"
#include "base/identity.h"
#include "io/spool.h"
#include "store/catalog.h"
#include "store/postgresql/connection.h"
#include "store/sqlite/blobs.h"
#include "store/sqlite/database.h"
#include "store/tables/operations.h"
#include "store/tables/schema.h"

struct table {
    const char *name;
    const char *select;
    const char *insert;
    const char *given_key; /* the column that the engine numbers, or NULL */
    struct lt_argument *row;
    size_t width;
};

struct copy {
    struct lt_error *error;
    const struct lt_maintenance *maintenance;
    int64_t rows;
    struct lt_postgresql *postgresql;
    struct lt_database *shared;
    struct lt_database *local;
    struct table *tables;
    size_t table_count;
};

static void describe_table(struct lt_database *local, struct table *table)
{
    struct lt_buffer names = {0};
    struct lt_buffer places = {0};
    struct lt_rows *columns = LT_QUERY(local, "SELECT name, type FROM pragma_table_info(?)", TEXT(table->name));
    while (lt_database_next(local, columns)) {
        const char *type = lt_column_text(columns, 1);
        lt_buffer_format(&names, "%s%s", table->width ? ", " : "", lt_column_text(columns, 0));
        lt_buffer_add_string(&places, table->width ? ", ?" : "?");
        LT_PUSH(local->arena, table->row, table->width)->type = lt_same(type, "TEXT")   ? LT_TEXT_ARGUMENT
                                                                : lt_same(type, "BLOB") ? LT_BLOB_ARGUMENT
                                                                                        : LT_INTEGER_ARGUMENT;
    }
    const char *list = lt_buffer_finish(&names, local->arena).data;
    table->select = lt_arena_format(local->arena, "SELECT %s FROM %s", list, table->name);
    table->insert = lt_arena_format(local->arena, "INSERT INTO %s (%s) VALUES (%s)", table->name, list,
                                    lt_buffer_finish(&places, local->arena).data);
}

static bool open_local(struct copy *copy, const char *path, int lock)
{
    struct lt_database *local = copy->local = lt_sqlite_open(path, lock, copy->error);
    if (!local)
        return false;
    local->arena = copy->error->arena;
    struct lt_rows *tables = lt_database_query(
        local,
        "SELECT name, (SELECT name FROM pragma_table_info(own.name) WHERE pk AND sql LIKE '%INTEGER PRIMARY KEY%')"
        " FROM sqlite_schema AS own WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> 'blob_pieces'",
        NULL);
    while (lt_database_next(local, tables)) {
        struct table *table = LT_PUSH(local->arena, copy->tables, copy->table_count);
        table->name = lt_column_string(local, tables, 0);
        table->given_key = lt_column_string(local, tables, 1);
        describe_table(local, table);
    }
    return true;
}

static bool open_shared(struct copy *copy, const char *url)
{
    lt_maintenance_count(copy->maintenance, "waiting for PostgreSQL", 0, 0);
    copy->postgresql = LT_NEW(copy->error->arena, struct lt_postgresql);
    copy->postgresql->patience = -1;
    copy->shared = &copy->postgresql->database;
    copy->shared->driver = &lt_postgresql_driver;
    const char *name = lt_arena_format(copy->error->arena, "lather copy %lx", lt_random());
    return lt_postgresql_connect(copy->postgresql, url, name, copy->error);
}

static void close_both(struct copy *copy)
{
    if (copy->local) {
        lt_database_close_statements(copy->local);
        copy->local->engine.close(&copy->local->engine);
    }
    if (copy->postgresql)
        lt_postgresql_free(copy->postgresql);
}

static bool check_both(const struct copy *copy)
{
    return lt_postgresql_check(copy->postgresql, "copy the store", copy->error) &&
           (!copy->local->failure ||
            lt_fail(copy->error, LT_INTERNAL, "cannot copy the store: %s", copy->local->failure));
}

static void copy_rows(struct copy *copy, const struct table *table, struct lt_database *from, struct lt_database *to)
{
    for (struct lt_rows *rows = lt_database_scan(from, table->select); !to->failure && lt_database_next(from, rows);) {
        for (int i = 0; i < (int)table->width; i++) {
            struct lt_argument *value = &table->row[i];
            if (value->type == LT_TEXT_ARGUMENT)
                *value = TEXT(lt_column_text(rows, i));
            else if (value->type == LT_BLOB_ARGUMENT)
                *value = BLOB(lt_column_view(rows, i));
            else
                *value = lt_column_text(rows, i) ? INTEGER(lt_column_integer(rows, i)) : NO_INTEGER;
        }
        to->driver->execute(to, LT_FOR_EFFECT, table->insert, table->row);
        lt_maintenance_count(copy->maintenance, "copying rows", ++copy->rows, 0);
    }
    lt_database_close_statements(from);
}

/* The tables that triggers keep are copied like any other. */
static void move_table(struct copy *copy, const struct table *table)
{
    struct lt_arena *arena = copy->error->arena;
    lt_database_run(copy->shared, lt_arena_format(arena, "ALTER TABLE %s DISABLE TRIGGER USER", table->name));
    copy_rows(copy, table, copy->local, copy->shared);
    lt_database_run(copy->shared, lt_arena_format(arena, "ALTER TABLE %s ENABLE TRIGGER USER", table->name));
    if (!table->given_key)
        return;
    const char *highest = lt_arena_format(arena,
                                          "SELECT max(ifnull(max(%s), 0), ifnull((SELECT seq FROM sqlite_sequence"
                                          " WHERE name = ?), 0)) FROM %s",
                                          table->given_key, table->name);
    LT_EXECUTE(copy->shared, "SELECT setval(pg_get_serial_sequence(?, ?), ?, false)", TEXT(table->name),
               TEXT(table->given_key), INTEGER(LT_NUMBER(copy->local, highest, TEXT(table->name)) + 1));
}

struct moving_blob {
    const struct copy *copy;
    const char *name;
};

static bool move_piece(void *self, int64_t start, struct lt_text piece, struct lt_error *error)
{
    const struct moving_blob *blob = self;
    LT_EXECUTE(blob->copy->shared, "INSERT INTO blob_pieces VALUES (?, ?, ?)", TEXT(blob->name), INTEGER(start),
               BLOB(piece));
    return lt_postgresql_check(blob->copy->postgresql, "copy it", error);
}

static bool move_blobs(const struct copy *copy, const char *folder)
{
    struct lt_arena *arena = copy->error->arena;
    const char *spool = lt_path_join(arena, folder, LT_SPOOL_FOLDER);
    struct lt_blob_list list = {0};
    lt_tables_list_blobs(copy->local, &list);
    for (size_t i = 0; i < list.count; i++) {
        lt_maintenance_count(copy->maintenance, "copying attachments", (int64_t)i, (int64_t)list.count);
        struct moving_blob blob = {copy, list.names[i].data};
        if (!LT_NUMBER(copy->shared, "SELECT 1 FROM blob_pieces WHERE name = ?", TEXT(blob.name)) &&
            !lt_blobs_take_file(spool, list.names[i], move_piece, &blob, copy->error))
            return false;
    }
    return check_both(copy);
}

/* The folder is marked before the commit, so that no crash leaves two stores that a server would take. */
static bool move_tables(struct copy *copy, const char *folder)
{
    int format = lt_postgresql_format(copy->postgresql, copy->error);
    if (format)
        return format > 0 && lt_fail(copy->error, LT_CONFLICT,
                                     "the database has a store already; give one without the schema `lather`");
    lt_database_run(copy->shared, "BEGIN");
    lt_postgresql_migrate(copy->postgresql, 0);
    for (size_t i = 0; i < copy->table_count; i++)
        move_table(copy, &copy->tables[i]);
    int64_t identity = lt_postgresql_identity(copy->postgresql);
    if (!check_both(copy) || !move_blobs(copy, folder) || !lt_folder_share(folder, identity, copy->error))
        return false;
    lt_failpoint("before-commit");
    lt_database_run(copy->shared, "COMMIT");
    return check_both(copy);
}

bool lt_store_migrate(struct lt_maintenance *maintenance, const char *folder, const char *url)
{
    struct copy copy = {maintenance->error, maintenance};
    const char *path = lt_store_path(copy.error->arena, folder);
    int lock = lt_store_verify(maintenance, path) ? lt_folder_lock(folder, copy.error) : -1;
    bool is_moved = lock >= 0 && open_local(&copy, path, lock) && open_shared(&copy, url) &&
                    lt_postgresql_lock(copy.postgresql, false, LT_LOCK_PATIENCE, copy.error) &&
                    move_tables(&copy, folder);
    close_both(&copy);
    return is_moved;
}

static bool take_snapshot(struct copy *copy, const char *path)
{
    lt_database_run(copy->shared, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    int format = lt_postgresql_format(copy->postgresql, copy->error);
    if (format != lt_format)
        return format >= 0 &&
               (format ? lt_fail(copy->error, LT_INTERNAL, "the store has format %d, and this lather checks only %d",
                                 format, lt_format)
                       : lt_fail(copy->error, LT_NOT_FOUND, "the database has no store"));
    if (!open_local(copy, path, -1))
        return false;
    sqlite3_db_config(LT_CONTAINER(copy->local, struct lt_sqlite, database)->connection, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                      0, NULL);
    lt_database_close_statements(copy->local);
    lt_database_run(copy->local, "BEGIN");
    for (size_t i = 0; i < copy->table_count; i++)
        copy_rows(copy, &copy->tables[i], copy->shared, copy->local);
    lt_database_run(copy->local, "COMMIT");
    return check_both(copy);
}

bool lt_store_verify_shared(struct lt_maintenance *maintenance, const char *url)
{
    struct copy copy = {maintenance->error, maintenance};
    struct lt_arena *arena = copy.error->arena;
    const char *place = getenv("TMPDIR");
    char *folder = lt_arena_format(arena, "%s/lather-verify-XXXXXX", place && *place ? place : "/tmp");
    maintenance->problems = lt_list_new(arena);
    if (!mkdtemp(folder))
        return lt_fail(copy.error, LT_INTERNAL, "cannot create %s: %m", folder);
    const char *path = lt_store_path(arena, folder);
    bool is_copied = open_shared(&copy, url) && take_snapshot(&copy, path);
    close_both(&copy);
    bool is_sound = is_copied && lt_store_verify(maintenance, path);
    if (maintenance->problems->list.count)
        lt_error_set(copy.error, LT_INTERNAL, "the store is damaged");
    unlink(lt_arena_format(arena, "%s-wal", path));
    unlink(lt_arena_format(arena, "%s-shm", path));
    unlink(path);
    rmdir(folder);
    return is_sound;
}

#else

bool lt_store_migrate(struct lt_maintenance *maintenance, const char *folder __attribute__((unused)), const char *url)
{
    return lt_store_verify_shared(maintenance, url);
}

bool lt_store_verify_shared(struct lt_maintenance *maintenance, const char *url __attribute__((unused)))
{
    maintenance->problems = lt_list_new(maintenance->error->arena);
    return lt_fail(maintenance->error, LT_INVALID_INPUT, LT_WITHOUT_POSTGRESQL);
}

#endif
