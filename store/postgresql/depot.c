/* Pieces pass through connections of their own and take no turn, so they keep neither the writer nor another node
 * waiting. Each is a commit, which waits for the disk and the standby: no backlog builds up in the log for other
 * commits to queue behind. Every statement may be repeated. */
#ifdef LT_HAS_POSTGRESQL

#include "store/postgresql/depot.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/log.h"
#include "base/log_ration.h"
#include "base/quantity.h"
#include "store/postgresql/connection.h"

enum {
    MOST_CONNECTIONS = 4,
    PATIENCE = 10000,      /* with a statement */
    OUTAGE_SECONDS = 30,   /* for which a transfer waits */
    RETURN_PAUSE = 200000, /* in microseconds */
    PIECES_PER_REMOVAL = 32,
};

struct hatch {
    struct lt_postgresql *postgresql; /* or NULL */
    bool is_taken;
    bool was_used;
};

struct depot {
    struct lt_depot depot;
    const char *url;
    int64_t node;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_room;
    uint64_t tickets; /* so that transfers take turns, piece by piece */
    uint64_t returns;
    struct hatch hatches[MOST_CONNECTIONS];
};

struct transfer {
    struct depot *depot;
    const char *name;
    int64_t start;
    struct lt_text piece;
    struct lt_buffer *out;
    int64_t end;
    int64_t count; /* of the bytes or pieces that the last statement found */
};

static struct depot *depot_of(struct lt_depot *depot)
{
    return LT_CONTAINER(depot, struct depot, depot);
}

static struct hatch *take_hatch(struct depot *depot)
{
    pthread_mutex_lock(&depot->lock);
    for (uint64_t ticket = depot->tickets++; ticket >= depot->returns + MOST_CONNECTIONS;)
        pthread_cond_wait(&depot->has_room, &depot->lock);
    struct hatch *hatch = depot->hatches;
    while (hatch->is_taken)
        hatch++;
    hatch->is_taken = hatch->was_used = true;
    pthread_mutex_unlock(&depot->lock);
    return hatch;
}

static void return_hatch(struct depot *depot, struct hatch *hatch)
{
    pthread_mutex_lock(&depot->lock);
    hatch->is_taken = false;
    depot->returns++;
    pthread_cond_broadcast(&depot->has_room);
    pthread_mutex_unlock(&depot->lock);
}

static void close_hatch(struct hatch *hatch)
{
    if (hatch->postgresql)
        lt_postgresql_free(hatch->postgresql);
    free(hatch->postgresql);
    hatch->postgresql = NULL;
}

typedef void statements(struct lt_database *database, struct transfer *transfer);

/* Returns the failure, or NULL. */
static const char *attempt(struct transfer *transfer, statements *run)
{
    struct hatch *hatch = take_hatch(transfer->depot);
    if (!hatch->postgresql) {
        hatch->postgresql = lt_allocate(sizeof *hatch->postgresql);
        hatch->postgresql->database.driver = &lt_postgresql_driver;
        hatch->postgresql->patience = PATIENCE;
    }
    struct lt_postgresql *postgresql = hatch->postgresql;
    struct lt_error error = {.arena = lt_arena_new()};
    bool is_connected =
        postgresql->connection || lt_postgresql_connect(postgresql, transfer->depot->url, "lather attachments", &error);
    if (is_connected)
        run(&postgresql->database, transfer);
    const char *failure = NULL;
    if (!is_connected || !lt_postgresql_check(postgresql, "move an attachment", &error)) {
        static struct lt_log_ration ration = {"failures to move attachments"};
        if (lt_log_ration_take(&ration))
            lt_log(LT_WARNING, "PostgreSQL: %s", error.reason);
        failure = is_connected ? postgresql->database.failure : lt_postgresql_away;
        lt_postgresql_disconnect(postgresql);
    }
    lt_arena_free(error.arena);
    return_hatch(transfer->depot, hatch);
    return failure;
}

static bool persist(struct transfer *transfer, statements *run, struct lt_error *error)
{
    uint64_t deadline = uv_hrtime() + (uint64_t)OUTAGE_SECONDS * 1000 * 1000 * 1000;
    while (!transfer->depot->depot.is_stopping) {
        const char *failure = attempt(transfer, run);
        if (failure != lt_postgresql_away || uv_hrtime() > deadline)
            return !failure ||
                   lt_fail(error, LT_UNAVAILABLE,
                           "an attachment cannot be moved to or from the store (%s); try again later", failure);
        usleep(RETURN_PAUSE);
    }
    return lt_fail(error, LT_UNAVAILABLE, "this node is stopping; ask another");
}

/* It writes even as a repeat, and so returns only when a synchronous standby has all that came before. */
static void take_hold(struct lt_database *database, struct transfer *transfer)
{
    LT_EXECUTE(database, "INSERT INTO blob_holds VALUES (?, ?) ON CONFLICT (name, node) DO UPDATE SET node = ?2",
               TEXT(transfer->name), INTEGER(transfer->depot->node));
}

/* By the sizes in their names, so those that are still arriving count whole. */
static void weigh_all(struct lt_database *database, struct transfer *transfer)
{
    transfer->count = LT_NUMBER(database,
                                "SELECT sum(('x' || left(right(name, 24), 16))::bit(64)::bigint)::bigint"
                                " FROM (SELECT DISTINCT name FROM blob_holds WHERE name <> ?) AS others",
                                TEXT(transfer->name));
}

static void insert_piece(struct lt_database *database, struct transfer *transfer)
{
    LT_EXECUTE(database, "INSERT INTO blob_pieces VALUES (?, ?, ?) ON CONFLICT DO NOTHING", TEXT(transfer->name),
               INTEGER(transfer->start), BLOB(transfer->piece));
}

static bool put_piece(void *self, int64_t start, struct lt_text piece, struct lt_error *error)
{
    struct transfer *transfer = self;
    transfer->start = start;
    transfer->piece = piece;
    bool is_put = persist(transfer, insert_piece, error);
    lt_failpoint("after-piece");
    return is_put;
}

/* A standby that was promoted meanwhile may lack a piece. One whose first attempt broke off may be on the primary
 * alone. */
static void weigh(struct lt_database *database, struct transfer *transfer)
{
    take_hold(database, transfer);
    transfer->count =
        LT_NUMBER(database, "SELECT sum(length(bytes)) FROM blob_pieces WHERE name = ?", TEXT(transfer->name));
}

static struct transfer new_transfer(struct lt_depot *depot, struct lt_text name, char room[LT_BLOB_NAME_SIZE + 1])
{
    memcpy(room, name.data, LT_BLOB_NAME_SIZE);
    room[LT_BLOB_NAME_SIZE] = '\0';
    return (struct transfer){depot_of(depot), room};
}

static void select_piece(struct lt_database *database, struct transfer *transfer)
{
    struct lt_rows *row = LT_QUERY(
        database, "SELECT start, bytes FROM blob_pieces WHERE name = ? AND start <= ? ORDER BY start DESC LIMIT 1",
        TEXT(transfer->name), INTEGER(transfer->start));
    transfer->count = 0;
    if (!lt_database_next(database, row))
        return;
    struct lt_text piece = lt_column_view(row, 1);
    int64_t skipped = transfer->start - lt_column_integer(row, 0);
    int64_t left = (int64_t)piece.size - skipped;
    int64_t wanted = transfer->end - transfer->start;
    if (left <= 0)
        return;
    transfer->count = left < wanted ? left : wanted;
    transfer->start += transfer->count;
    lt_buffer_add(transfer->out, piece.data + skipped, (size_t)transfer->count);
}

static bool read_bytes(struct lt_depot *depot, struct lt_text name, int64_t offset, size_t size, struct lt_buffer *out,
                       struct lt_error *error)
{
    char room[LT_BLOB_NAME_SIZE + 1];
    struct transfer transfer = new_transfer(depot, name, room);
    transfer.start = offset;
    transfer.end = offset + (int64_t)size;
    transfer.out = out;
    while (transfer.start < transfer.end) {
        if (!persist(&transfer, select_piece, error))
            return false;
        if (!transfer.count)
            return lt_fail(error, LT_INTERNAL, "a part of an attachment is missing from the store");
    }
    return true;
}

/* The hold goes last, so that whoever takes it over after a crash removes the rest. */
static void delete_pieces(struct lt_database *database, struct transfer *transfer)
{
    transfer->count = LT_CHANGE(database,
                                "DELETE FROM blob_pieces WHERE name = ?1 AND start IN"
                                " (SELECT start FROM blob_pieces WHERE name = ?1 ORDER BY start LIMIT ?2)",
                                TEXT(transfer->name), INTEGER(PIECES_PER_REMOVAL));
    if (transfer->count < PIECES_PER_REMOVAL)
        LT_EXECUTE(database, "DELETE FROM blob_holds WHERE name = ? AND node = ?", TEXT(transfer->name),
                   INTEGER(transfer->depot->node));
}

static bool remove_blob(struct lt_depot *depot, struct lt_text name, struct lt_error *error)
{
    char room[LT_BLOB_NAME_SIZE + 1];
    struct transfer transfer = new_transfer(depot, name, room);
    do {
        if (!persist(&transfer, delete_pieces, error))
            return false;
    } while (transfer.count == PIECES_PER_REMOVAL);
    return true;
}

/* Each commits its hold before it counts, so of two at once at least one sees the other. */
static bool take_room(struct transfer *transfer, struct lt_text name, int64_t most, struct lt_error *error)
{
    if (!persist(transfer, take_hold, error) || !persist(transfer, weigh_all, error))
        return false;
    return transfer->count + lt_blob_size(name) <= most ||
           (persist(transfer, delete_pieces, error) &&
            lt_fail(error, LT_UNAVAILABLE, "attachments fill limits.attachment_disk, %s, in the store; try again later",
                    lt_size_text(error->arena, most)));
}

static bool put(struct lt_depot *depot, struct lt_text name, const char *path, int64_t most_bytes,
                struct lt_error *error)
{
    char room[LT_BLOB_NAME_SIZE + 1];
    struct transfer transfer = new_transfer(depot, name, room);
    return take_room(&transfer, name, most_bytes, error) && lt_blob_file_cut(name, path, put_piece, &transfer, error) &&
           persist(&transfer, weigh, error) &&
           (transfer.count == lt_blob_size(name) ||
            lt_fail(error, LT_UNAVAILABLE, "the store has lost a part of an attachment; try again later"));
}

static void rest(struct lt_depot *self)
{
    struct depot *depot = depot_of(self);
    pthread_mutex_lock(&depot->lock);
    for (struct hatch *hatch = depot->hatches; hatch < depot->hatches + MOST_CONNECTIONS; hatch++) {
        if (!hatch->was_used)
            close_hatch(hatch);
        hatch->was_used = hatch->is_taken;
    }
    pthread_mutex_unlock(&depot->lock);
}

struct lt_depot *lt_postgresql_depot_new(const char *url, int64_t node)
{
    struct depot *depot = lt_allocate(sizeof *depot);
    *depot = (struct depot){{put, read_bytes, remove_blob, rest}, url, node};
    pthread_mutex_init(&depot->lock, NULL);
    pthread_cond_init(&depot->has_room, NULL);
    return &depot->depot;
}

void lt_postgresql_depot_free(struct lt_depot *depot)
{
    struct depot *own = depot_of(depot);
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        close_hatch(&own->hatches[i]);
    pthread_cond_destroy(&own->has_room);
    pthread_mutex_destroy(&own->lock);
    free(own);
}

#endif
