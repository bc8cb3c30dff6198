#include "store/tables/tuples.h"

#include <endian.h>

/* Only ready tuples have rows in tuple_keys, so that matching never steps over held ones. */

/* Another node's lease lasts as long as its row in `nodes`, which goes by the database's clock. ?1 is this node. */
#define IS_TIMED "ready_at > 0" IN_POSTGRESQL(" AND (holder IN (0, ?1) OR holder NOT IN (SELECT id FROM nodes))")

enum {
    LOCKED_PAUSE = 20, /* before looking again at what is due, but in another node's hands */
    MOST_PER_UPKEEP = 512,
    MOST_BYTES_PER_UPKEEP = 16 * 1024 * 1024,
};

static struct lt_text pack_keys(struct lt_arena *arena, struct lt_keys keys)
{
    uint64_t *packed = LT_NEW_ARRAY(arena, uint64_t, keys.count);
    for (size_t i = 0; i < keys.count; i++)
        packed[i] = htole64((uint64_t)keys.items[i]);
    return (struct lt_text){(const char *)packed, keys.count * sizeof *packed};
}

static struct lt_keys unpack_keys(struct lt_arena *arena, struct lt_text packed)
{
    size_t count = packed.size / sizeof(int64_t);
    int64_t *keys = LT_NEW_ARRAY(arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t key;
        memcpy(&key, packed.data + i * sizeof key, sizeof key);
        keys[i] = (int64_t)le64toh(key);
    }
    return (struct lt_keys){keys, count};
}

struct lt_stored_tuple *lt_tables_keep_tuple(struct lt_database *database, struct lt_rows *row,
                                             struct lt_tuples *tuples)
{
    struct lt_stored_tuple *tuple = LT_PUSH(database->arena, tuples->items, tuples->count);
    tuple->id = lt_column_integer(row, 0);
    tuple->space = lt_column_string(database, row, 1);
    tuple->priority = -lt_column_integer(row, 2);
    tuple->written_at = lt_column_integer(row, 3);
    tuple->expires_at = lt_column_integer(row, 4);
    tuple->keys = unpack_keys(database->arena, lt_column_view(row, 5));
    tuple->fields = lt_column_bytes(database, row, 6);
    return tuple;
}

struct lt_rows *lt_tables_tuple_row(struct lt_database *database, int64_t id)
{
    struct lt_rows *row = LT_QUERY(database, "SELECT " TUPLE_COLUMNS " FROM tuples WHERE id = ?", INTEGER(id));
    return lt_database_next(database, row) ? row : NULL;
}

static void add_keys(struct lt_database *database, const struct lt_stored_tuple *tuple, int64_t id)
{
    for (size_t i = 0; i < tuple->keys.count; i++)
        LT_EXECUTE(database, "INSERT INTO tuple_keys VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                   INTEGER(tuple->keys.items[i]), INTEGER(-tuple->priority), INTEGER(id));
}

static void remove_keys(struct lt_database *database, const struct lt_stored_tuple *tuple)
{
    for (size_t i = 0; i < tuple->keys.count; i++)
        LT_EXECUTE(database, "DELETE FROM tuple_keys WHERE key = ? AND rank = ? AND tuple = ?",
                   INTEGER(tuple->keys.items[i]), INTEGER(-tuple->priority), INTEGER(tuple->id));
}

static void remove_tuple(struct lt_database *database, const struct lt_stored_tuple *tuple)
{
    remove_keys(database, tuple);
    LT_EXECUTE(database, "DELETE FROM tuples WHERE id = ?", INTEGER(tuple->id));
}

void lt_tables_remove_tuple(struct lt_database *database, int64_t id)
{
    struct lt_rows *row = lt_tables_tuple_row(database, id);
    if (row)
        remove_tuple(database, lt_tables_keep_tuple(database, row, &(struct lt_tuples){0}));
}

void lt_tables_set_lease(struct lt_database *database, struct lt_stored_tuple *tuple, struct lt_lease lease)
{
    /* Its node's id, negated, so that it ends with that node's burial and is not renewed. */
    if (lease.holder == LT_PASSING_HOLDER && database->engine.has_company)
        lease.holder = -database->engine.node;
    tuple->lease = lease;
    LT_EXECUTE(database, "UPDATE tuples SET ready_at = ?, token = ?, holder = ? WHERE id = ?", INTEGER(lease.ready_at),
               INTEGER(lease.token), INTEGER(lease.holder), INTEGER(tuple->id));
    if (lease.ready_at)
        remove_keys(database, tuple);
    else
        add_keys(database, tuple, tuple->id);
}

bool lt_tables_is_paused(struct lt_database *database, const char *space)
{
    return LT_SELDOM(database, "SELECT 1 FROM paused_spaces WHERE space = ?", TEXT(space));
}

int64_t lt_tables_tuple_insert(struct lt_database *database, const struct lt_stored_tuple *tuple)
{
    int64_t id = tuple->id ? tuple->id : lt_database_new_id(database, LT_TUPLE_ID);
    LT_EXECUTE(database, "INSERT INTO tuples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", INTEGER(id), TEXT(tuple->space),
               INTEGER(-tuple->priority), INTEGER(tuple->written_at), INTEGER(tuple->expires_at),
               INTEGER(tuple->lease.ready_at), INTEGER(tuple->lease.token), INTEGER(tuple->lease.holder),
               TEXT(tuple->name), BLOB(pack_keys(database->arena, tuple->keys)), BLOB(tuple->fields));
    if (!tuple->lease.ready_at)
        add_keys(database, tuple, id);
    return id;
}

static bool write_tuple(struct lt_database *database, struct lt_tuple_write *write)
{
    if (write->tuple.name && LT_SELDOM(database, "SELECT 1 FROM tuples WHERE name = ?", TEXT(write->tuple.name)))
        return false;
    write->id = lt_tables_tuple_insert(database, &write->tuple);
    return true;
}

static struct lt_rows *find_named(struct lt_database *database, const char *name, bool locks)
{
#define NAMED "SELECT " TUPLE_COLUMNS ", ready_at, token, holder FROM tuples WHERE name = ?"
    /* One whose lock is waited for may give way to another of its name, which only the next statement sees. */
    do {
        struct lt_rows *row = LT_QUERY(database, locks ? NAMED " FOR UPDATE" : NAMED, TEXT(name));
        if (lt_database_next(database, row))
            return row;
    } while (locks && LT_SELDOM(database, "SELECT 1 FROM tuples WHERE name = ?", TEXT(name)));
    return NULL;
}

static bool act_on_named(struct lt_database *database, struct lt_named_tuple *named)
{
    bool locks = database->overlaps && (named->operation.kind == LT_TUPLE_DROP || named->expected.size);
    struct lt_rows *row = find_named(database, named->name, locks);
    named->found = row ? lt_tables_keep_tuple(database, row, &(struct lt_tuples){0}) : NULL;
    if (!named->found)
        return !named->expected.size;
    named->found->lease =
        (struct lt_lease){lt_column_integer(row, 7), lt_column_integer(row, 8), lt_column_integer(row, 9)};
    if (named->expected.size && !lt_text_equal(named->expected, named->found->fields))
        return false;
    if (named->operation.kind == LT_TUPLE_DROP)
        remove_tuple(database, named->found);
    return true;
}

static void match_tuples(struct lt_database *database, struct lt_tuple_match *match)
{
    lt_tables_search(database, match);
    for (size_t i = 0; i < match->found.count; i++) {
        if (match->action == LT_MATCH_TAKE)
            remove_tuple(database, &match->found.items[i]);
        else if (match->action == LT_MATCH_HOLD)
            lt_tables_set_lease(database, &match->found.items[i], match->lease);
    }
}

static bool settle_tuple(struct lt_database *database, struct lt_tuple_settle *settle)
{
#define STILL_HELD " WHERE id = ?1 AND token = ?2 AND token <> 0 AND (holder <> 0 OR ready_at > ?3)"
    int64_t id = settle->id == LT_JUST_ADDED ? database->added_tuple : settle->id;
    settle->readied = (struct lt_tuples){0};
    if (settle->id == LT_JUST_ADDED && !id)
        return true;
    if (settle->removes)
        return LT_CHANGE_ONE(database, "DELETE FROM tuples" STILL_HELD, INTEGER(id), INTEGER(settle->token),
                             INTEGER(settle->now));
    if (!LT_CHANGE_ONE(
            database,
            "UPDATE tuples SET ready_at = ?4, token = ?5, holder = ?6, fields = ifnull(?7, fields)" STILL_HELD,
            INTEGER(id), INTEGER(settle->token), INTEGER(settle->now), INTEGER(settle->lease.ready_at),
            INTEGER(settle->lease.token), INTEGER(settle->lease.holder), BLOB(settle->fields)))
        return false;
    struct lt_rows *row = settle->lease.ready_at ? NULL : lt_tables_tuple_row(database, id);
    if (row)
        add_keys(database, lt_tables_keep_tuple(database, row, &settle->readied), id);
    return true;
}

static bool expire_tuple(struct lt_database *database, const struct lt_tuple_expire *expire)
{
    if (expire->reaches) {
        struct lt_rows *row = LT_QUERY(database, "SELECT space FROM tuples WHERE id = ?", INTEGER(expire->id));
        const char *space = lt_database_next(database, row) ? lt_column_string(database, row, 0) : NULL;
        lt_database_close_statements(database);
        if (!space || !expire->reaches(expire->asker, space))
            return false;
    }
    /* Only tuples that can be matched have keys, so this reaches no job's. */
    return LT_CHANGE(database,
                     "UPDATE tuples SET expires_at = ? WHERE id = ? AND written_at = ? AND keys IS NOT NULL"
                     " AND expires_at > ?",
                     INTEGER(expire->expires_at), INTEGER(expire->id), INTEGER(expire->written_at),
                     INTEGER(expire->now));
}

static struct lt_tuples keep_some(struct lt_database *database, struct lt_rows *rows)
{
    struct lt_tuples tuples = {0};
    size_t bytes = 0;
    while (tuples.count < MOST_PER_UPKEEP && bytes < MOST_BYTES_PER_UPKEEP && lt_database_next(database, rows))
        bytes += lt_tables_keep_tuple(database, rows, &tuples)->fields.size;
    lt_database_close_statements(database);
    return tuples;
}

static void keep_up(struct lt_database *database, struct lt_tuple_upkeep *upkeep)
{
    const struct lt_lease *renewal = &upkeep->renewal;
    if (renewal->holder)
        LT_EXECUTE(database, "UPDATE tuples SET ready_at = ? WHERE ready_at > 0 AND ready_at < ? AND holder = ?",
                   INTEGER(renewal->ready_at), INTEGER((upkeep->now + renewal->ready_at) / 2),
                   INTEGER(renewal->holder));

    /* A tuple that expires while it is held stays, until its holder has settled it. */
    struct lt_tuples expired =
        keep_some(database, LT_SCAN(database,
                                    "SELECT " TUPLE_COLUMNS " FROM tuples INDEXED BY tuples_expiring"
                                    " WHERE expires_at > 0 AND expires_at <= ? AND token = 0" UNLESS_LOCKED,
                                    INTEGER(upkeep->now)));
    for (size_t i = 0; i < expired.count; i++)
        remove_tuple(database, &expired.items[i]);

    upkeep->readied = keep_some(database, LT_SCAN(database,
                                                  "SELECT " TUPLE_COLUMNS " FROM tuples WHERE " IS_TIMED
                                                  " AND ready_at <= ?2" UNLESS_LOCKED,
                                                  INTEGER(database->engine.node), INTEGER(upkeep->now)));
    for (size_t i = 0; i < upkeep->readied.count; i++)
        lt_tables_set_lease(database, &upkeep->readied.items[i], (struct lt_lease){0});

    upkeep->next_due = LT_NUMBER(database, "SELECT ready_at FROM tuples WHERE " IS_TIMED " ORDER BY ready_at LIMIT 1",
                                 INTEGER(database->engine.node));
    if (upkeep->next_due && upkeep->next_due <= upkeep->now && !upkeep->readied.count)
        upkeep->next_due = upkeep->now + LOCKED_PAUSE;
    if (expired.count == MOST_PER_UPKEEP)
        upkeep->next_due = upkeep->now;
}

static void pause_space(struct lt_database *database, const struct lt_space_pause *pause)
{
    if (pause->is_paused)
        LT_EXECUTE(database, "INSERT INTO paused_spaces VALUES (?) ON CONFLICT DO NOTHING", TEXT(pause->space));
    else
        LT_EXECUTE(database, "DELETE FROM paused_spaces WHERE space = ?", TEXT(pause->space));
}

/* It leaps from one space's name to the next. */
static void survey_spaces(struct lt_database *database, struct lt_space_survey *survey)
{
#define FIRST_READY \
    " FROM (SELECT written_at FROM tuples WHERE ready_at = 0 AND space = found ORDER BY rank, id LIMIT ?2) AS few"
    survey->has_more_unready =
        survey->most &&
        LT_NUMBER(database, "SELECT 1 FROM tuples WHERE ready_at > 0 ORDER BY ready_at LIMIT 1 OFFSET ?",
                  INTEGER(survey->most));
    struct lt_rows *rows =
        LT_QUERY(database,
                 "WITH RECURSIVE names (found) AS (SELECT min(space) FROM tuples WHERE ready_at = 0 AND space >= ?1"
                 "  UNION ALL SELECT (SELECT min(space) FROM tuples WHERE ready_at = 0 AND space > found) FROM names"
                 "    WHERE found < ?1 || char(0x10FFFF))"
                 " SELECT space, sum(ready), sum(held), sum(asleep), min(oldest), max(paused) FROM ("
                 "  SELECT found AS space, (SELECT count(*)" FIRST_READY ") AS ready, 0 AS held, 0 AS asleep,"
                 "    (SELECT min(written_at)" FIRST_READY ") AS oldest, 0 AS paused"
                 "    FROM names WHERE found < ?1 || char(0x10FFFF)"
                 "  UNION ALL SELECT space, 0, iif(token = 0, 0, 1), iif(token = 0, 1, 0), NULL, 0"
                 "    FROM (SELECT space, token FROM tuples WHERE ready_at > 0 ORDER BY ready_at LIMIT ?2) AS unready"
                 "  UNION ALL SELECT space, 0, 0, 0, NULL, 1 FROM paused_spaces) AS parts"
                 " WHERE substr(space, 1, length(?1)) = ?1 GROUP BY space ORDER BY space",
                 TEXT(survey->prefix), INTEGER(survey->most ? survey->most : INT64_MAX));
    survey->count = 0;
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, survey->spaces, survey->count) = (struct lt_space_depth){
            .space = lt_column_string(database, rows, 0),
            .ready = lt_column_integer(rows, 1),
            .held = lt_column_integer(rows, 2),
            .asleep = lt_column_integer(rows, 3),
            .oldest = lt_column_integer(rows, 4),
            .is_paused = lt_column_integer(rows, 5),
        };
}

bool lt_tables_tuple_operation(struct lt_database *database, struct lt_operation *operation)
{
    switch (operation->kind) {
    case LT_TUPLE_SETTLE:
        return settle_tuple(database, (struct lt_tuple_settle *)operation);
    case LT_TUPLE_EXPIRE:
        return expire_tuple(database, (struct lt_tuple_expire *)operation);
    case LT_TUPLE_WRITE:
        return write_tuple(database, (struct lt_tuple_write *)operation);
    case LT_TUPLE_FIND:
    case LT_TUPLE_DROP:
        return act_on_named(database, (struct lt_named_tuple *)operation);
    case LT_TUPLE_MATCH:
        match_tuples(database, (struct lt_tuple_match *)operation);
        break;
    case LT_TUPLE_CLAIM:
        lt_tables_claim_tuples(database, (struct lt_tuple_claim *)operation);
        break;
    case LT_TUPLE_UPKEEP:
        keep_up(database, (struct lt_tuple_upkeep *)operation);
        break;
    case LT_SPACE_PAUSE:
        pause_space(database, (struct lt_space_pause *)operation);
        break;
    default:
        survey_spaces(database, (struct lt_space_survey *)operation);
    }
    return true;
}
