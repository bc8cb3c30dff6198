#include "store/sqlite/blobs.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "io/spool.h"
#include "store/sqlite/database.h"
#include "store/tables/schema.h"

struct carriage {
    const char *spool;
    struct lt_error *error;
    sqlite3 *connection;
    size_t count;

    /* Of the blob under way. */
    int64_t size;
    uLong checksum;
};

static bool fail_in_sqlite(const struct carriage *carriage)
{
    return lt_fail(carriage->error, LT_INTERNAL, "cannot copy the attachments: %s",
                   sqlite3_errmsg(carriage->connection));
}

static bool execute(const struct carriage *carriage, const char *sql)
{
    return sqlite3_exec(carriage->connection, sql, NULL, NULL, NULL) == SQLITE_OK || fail_in_sqlite(carriage);
}

/* NULL, which no step takes, on failure. */
static sqlite3_stmt *prepare(const struct carriage *carriage, const char *sql, struct lt_text name)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(carriage->connection, sql, -1, &statement, NULL) == SQLITE_OK && name.size)
        sqlite3_bind_text(statement, 1, name.data, (int)name.size, SQLITE_STATIC);
    return statement;
}

static void count_piece(struct carriage *carriage, struct lt_text piece)
{
    carriage->size += (int64_t)piece.size;
    carriage->checksum = crc32_z(carriage->checksum, (const Bytef *)piece.data, piece.size);
}

static bool check_content(const struct carriage *carriage, struct lt_text name)
{
    return (carriage->size == lt_blob_size(name) && carriage->checksum == lt_blob_checksum(name)) ||
           lt_fail(carriage->error, LT_INTERNAL, "the attachment %s is damaged", name.data);
}

static bool is_carried(const struct carriage *carriage, struct lt_text name)
{
    sqlite3_stmt *row = prepare(carriage, "SELECT 1 FROM blob_pieces WHERE name = ?", name);
    bool is_there = sqlite3_step(row) == SQLITE_ROW;
    sqlite3_finalize(row);
    return is_there;
}

bool lt_blobs_take_file(const char *spool, struct lt_text name, lt_piece_taker *take, void *context,
                        struct lt_error *error)
{
    const char *path = lt_path_join(error->arena, spool, name.data);
    if (lt_blob_file_cut(name, path, take, context, error))
        return true;
    if (error->kind != LT_NOT_FOUND) {
        lt_error_locate(error, "%s", path);
        return false;
    }
    lt_error_clear(error);
    return true;
}

static bool insert_piece(void *insert, int64_t start, struct lt_text piece, struct lt_error *error)
{
    sqlite3_bind_int64(insert, 2, start);
    sqlite3_bind_blob(insert, 3, piece.data, (int)piece.size, SQLITE_STATIC);
    bool is_inserted = sqlite3_step(insert) == SQLITE_DONE ||
                       lt_fail(error, LT_INTERNAL, "cannot copy it: %s", sqlite3_errmsg(sqlite3_db_handle(insert)));
    sqlite3_reset(insert);
    return is_inserted;
}

static bool take_in(struct carriage *carriage, struct lt_text name)
{
    if (is_carried(carriage, name))
        return true;
    sqlite3_stmt *insert = prepare(carriage, "INSERT INTO blob_pieces VALUES (?, ?, ?)", name);
    bool is_taken = insert ? lt_blobs_take_file(carriage->spool, name, insert_piece, insert, carriage->error)
                           : fail_in_sqlite(carriage);
    sqlite3_finalize(insert);
    return is_taken;
}

static bool write_pieces(struct carriage *carriage, struct lt_text name, int file)
{
    sqlite3_stmt *rows = prepare(carriage, "SELECT bytes FROM blob_pieces WHERE name = ? ORDER BY start", name);
    bool is_written = true;
    while (is_written && sqlite3_step(rows) == SQLITE_ROW) {
        struct lt_text piece = {sqlite3_column_blob(rows, 0)};
        piece.size = (size_t)sqlite3_column_bytes(rows, 0);
        count_piece(carriage, piece);
        is_written = lt_file_write_all(file, piece);
    }
    is_written = (is_written && fsync(file) == 0) ||
                 lt_fail(carriage->error, LT_INTERNAL, "cannot write to %s: %m", carriage->spool);
    sqlite3_finalize(rows);
    return is_written && check_content(carriage, name);
}

static bool give_out(struct carriage *carriage, struct lt_text name)
{
    struct lt_error *error = carriage->error;
    const char *draft = lt_path_join(error->arena, carriage->spool, "draft-restored");
    if (!lt_folder_create(carriage->spool, 0700, error))
        return false;
    unlink(draft);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    if (file < 0)
        return lt_fail(error, LT_INTERNAL, "cannot create %s: %m", draft);
    bool is_whole = write_pieces(carriage, name, file);
    close(file);
    is_whole = is_whole && ((rename(draft, lt_path_join(error->arena, carriage->spool, name.data)) == 0 &&
                             lt_path_sync(carriage->spool)) ||
                            lt_fail(error, LT_INTERNAL, "cannot write to %s: %m", carriage->spool));
    unlink(draft);
    return is_whole;
}

/* For each name in the rows of `sql`. */
static bool carry(struct carriage *carriage, const char *sql, bool (*one)(struct carriage *, struct lt_text))
{
    sqlite3_stmt *rows = prepare(carriage, sql, LT_TEXT(""));
    bool is_sound = true;
    int code = SQLITE_DONE;
    while (is_sound && (code = sqlite3_step(rows)) == SQLITE_ROW) {
        struct lt_text rest = {sqlite3_column_blob(rows, 0)};
        rest.size = (size_t)sqlite3_column_bytes(rows, 0);
        for (struct lt_text name; is_sound && (name = lt_blob_next_name(&rest)).size; carriage->count++) {
            carriage->size = 0;
            carriage->checksum = 0;
            is_sound = one(carriage, lt_text_copy(carriage->error->arena, name));
        }
    }
    is_sound = is_sound && (code == SQLITE_DONE || fail_in_sqlite(carriage));
    sqlite3_finalize(rows);
    return is_sound;
}

/* A draft that fails is thrown away, so it needs no journal. */
static bool open_draft(struct carriage *carriage, const char *draft)
{
    return sqlite3_open_v2(draft, &carriage->connection, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK
               ? execute(carriage, "PRAGMA journal_mode = OFF; PRAGMA secure_delete = OFF; PRAGMA synchronous = FULL")
               : fail_in_sqlite(carriage);
}

bool lt_blobs_back_up(const char *draft, const char *folder, struct lt_error *error)
{
    struct carriage carriage = {lt_path_join(error->arena, folder, LT_SPOOL_FOLDER), error};
    bool is_done = open_draft(&carriage, draft) && execute(&carriage, "BEGIN") &&
                   carry(&carriage, lt_blob_holders_sql, take_in) && execute(&carriage, "COMMIT");
    sqlite3_close(carriage.connection);
    return is_done;
}

bool lt_blobs_restore(const char *draft, const char *folder, struct lt_error *error)
{
    struct carriage carriage = {lt_path_join(error->arena, folder, LT_SPOOL_FOLDER), error};
    bool is_done = open_draft(&carriage, draft) &&
                   carry(&carriage, "SELECT DISTINCT name FROM blob_pieces", give_out) &&
                   (!carriage.count || execute(&carriage, "DELETE FROM blob_pieces; VACUUM"));
    sqlite3_close(carriage.connection);
    return is_done;
}
