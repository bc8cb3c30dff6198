/* The search for the tuples that match. */
#include "base/buffer.h"
#include "store/tables/tuples.h"

enum {
    MOST_SEEKS_PER_MATCH = 8192,
    BYTES_PER_SEEK = 1024, /* judging a large tuple is work too */
    LARGEST_BATCH = 256,
    BATCH_GROWTH = 8,
    LARGEST_IN_BATCH = 4096, /* of a tuple's fields */
};

struct search {
    struct lt_tuple_match *match;
    int seeks;

    struct lt_rows *batch;
    int64_t wanted; /* of the next batch */
    int64_t left;   /* of this one, at most */
    int64_t steps;  /* up to its current row */
};

/* Moves `rest` on to the first tuple that has every key. Each key's list leaps to where the last one stopped, so the
 * work follows the rarest key and not the commonest. */
static bool seek_keys(struct lt_database *database, struct lt_tuple_match *match, int *seeks)
{
    struct lt_position *at = &match->rest;
    for (size_t agreeing = 0, turn = 0; agreeing < match->keys.count; turn++) {
        match->is_unfinished = ++*seeks > MOST_SEEKS_PER_MATCH;
        if (match->is_unfinished)
            return false;
        struct lt_rows *row =
            LT_QUERY(database,
                     "SELECT rank, tuple FROM tuple_keys WHERE key = ? AND (rank, tuple) >= (?, ?)"
                     " ORDER BY rank, tuple LIMIT 1",
                     INTEGER(match->keys.items[turn % match->keys.count]), INTEGER(at->rank), INTEGER(at->id));
        if (!lt_database_next(database, row))
            return false;
        struct lt_position found = {lt_column_integer(row, 0), lt_column_integer(row, 1)};
        agreeing = found.id == at->id && found.rank == at->rank ? agreeing + 1 : 1;
        *at = found;
    }
    return true;
}

/* The same leaps, made by PostgreSQL. It gives the tuples at which all keys agree, and where its steps ran out. */
static void fetch_batch(struct lt_database *database, struct search *search)
{
    const struct lt_tuple_match *match = search->match;
    struct lt_buffer keys = {0};
    for (size_t i = 0; i < match->keys.count; i++)
        lt_buffer_format(&keys, "%s%ld", i ? " " : "", match->keys.items[i]);
    search->left = search->wanted;
    search->wanted = search->wanted < LARGEST_BATCH / BATCH_GROWTH ? search->wanted * BATCH_GROWTH : LARGEST_BATCH;
    search->steps = 0;
    search->batch = LT_QUERY(
        database,
        "WITH RECURSIVE walk (sought, step, agreeing, at_rank, at_id) AS ("
        "  SELECT string_to_array(?1, ' ')::bigint[], 0::bigint, 0::bigint, ?3, ?4"
        "  UNION ALL SELECT sought, step + 1, iif(tuple = at_id AND rank = at_rank, agreeing, 0) + 1, rank, tuple"
        "  FROM walk, LATERAL (SELECT rank, tuple FROM tuple_keys WHERE key = sought[step % ?2 + 1]"
        "    AND (rank, tuple) >= (at_rank, at_id + agreeing / ?2) ORDER BY rank, tuple LIMIT 1) AS leap"
        "  WHERE step < ?5)"
        " SELECT at_id, space, at_rank, written_at, expires_at, keys,"
        "  CASE WHEN length(fields) <= ?7 THEN fields END, step, agreeing"
        " FROM walk LEFT JOIN tuples ON id = at_id WHERE agreeing = ?2 OR step = ?5 LIMIT ?6",
        TEXT(lt_buffer_string(&keys)), INTEGER(match->keys.count), INTEGER(match->rest.rank), INTEGER(match->rest.id),
        INTEGER(MOST_SEEKS_PER_MATCH - search->seeks), INTEGER(search->left), INTEGER(LARGEST_IN_BATCH));
    lt_buffer_free(&keys);
}

/* As seek_keys(), and the batch is then at that tuple. */
static bool seek_in_batch(struct lt_database *database, struct search *search)
{
    struct lt_tuple_match *match = search->match;
    while (!(match->is_unfinished = search->seeks >= MOST_SEEKS_PER_MATCH)) {
        if (!search->left)
            fetch_batch(database, search);
        struct lt_rows *row = search->batch;
        if (!lt_database_next(database, row))
            return false;
        search->left--;
        search->seeks += (int)(lt_column_integer(row, 7) - search->steps);
        search->steps = lt_column_integer(row, 7);
        match->rest = (struct lt_position){lt_column_integer(row, 2), lt_column_integer(row, 0)};
        if (lt_column_integer(row, 8) == (int64_t)match->keys.count)
            return true;
    }
    return false;
}

static bool seek(struct lt_database *database, struct search *search)
{
    return database->engine.has_company ? seek_in_batch(database, search)
                                        : seek_keys(database, search->match, &search->seeks);
}

/* NULL where it is gone. */
static struct lt_rows *row_at_hand(struct lt_database *database, const struct search *search)
{
    return search->batch && lt_column_view(search->batch, 6).size
               ? search->batch
               : lt_tables_tuple_row(database, search->match->rest.id);
}

static enum lt_verdict judge_row(const struct lt_tuple_match *match, struct lt_rows *row)
{
    struct lt_stored_tuple tuple = {
        .id = lt_column_integer(row, 0),
        .space = match->space,
        .priority = -lt_column_integer(row, 2),
        .expires_at = lt_column_integer(row, 4),
        .fields = lt_column_view(row, 6),
    };
    if ((tuple.expires_at && tuple.expires_at <= match->now) || !lt_text_is(lt_column_view(row, 1), match->space))
        return LT_PASS_OVER;
    return match->judge(match->seeker, &tuple);
}

/* Whether the tuple, which was judged without a lock, is still the same and now this transaction's to take. Where
 * the first was free the rest mostly are, so they are not waited for. */
static bool lock_tuple(struct lt_database *database, struct lt_rows *row, bool waits, bool has_others)
{
#define LOCK(manner) "SELECT 1 FROM tuples WHERE id = ? AND ready_at + 0 = 0 AND fields = ? FOR UPDATE" manner
    struct lt_argument id = INTEGER(lt_column_integer(row, 0));
    struct lt_argument fields = BLOB(lt_column_view(row, 6));
    if (has_others && !waits)
        return !LT_SELDOM(database, "SELECT NOT EXISTS (" LOCK(" SKIP LOCKED") ")", id, fields);
    return LT_NUMBER(database, waits ? LOCK("") : LOCK(" SKIP LOCKED"), id, fields);
}

/* False when it has passed over a tuple that it could not lock. */
static bool find_tuples(struct lt_database *database, struct lt_tuple_match *match, bool waits)
{
    bool locks = database->overlaps && (match->action == LT_MATCH_TAKE || match->action == LT_MATCH_HOLD);
    bool has_seen_all = true;
    size_t bytes = 0;
    match->found = (struct lt_tuples){0};
    match->count = 0;
    match->rest = match->from;
    bool wants_few = match->action != LT_MATCH_COUNT && match->most && match->most < LARGEST_BATCH;
    struct search search = {match, .wanted = wants_few ? (int64_t)match->most : LARGEST_BATCH};
    for (; seek(database, &search); match->rest.id++) {
        struct lt_rows *row = row_at_hand(database, &search);
        if (!row) {
            search.left = 0; /* as below */
            continue;
        }
        enum lt_verdict verdict = judge_row(match, row);
        if (verdict == LT_STOP)
            break;
        search.seeks += (int)(lt_column_view(row, 6).size / BYTES_PER_SEEK);
        if (verdict == LT_ACCEPT && locks && !lock_tuple(database, row, waits, match->found.count)) {
            has_seen_all = false;
            /* Whoever took it may have written another with the same commit, which the batch is too old to have. */
            search.left = waits ? 0 : search.left;
            continue;
        }
        match->count += verdict == LT_ACCEPT;
        if (verdict == LT_PASS_OVER || match->action == LT_MATCH_COUNT)
            continue;
        bytes += lt_tables_keep_tuple(database, row, &match->found)->fields.size;
        if (match->found.count == match->most || bytes >= match->most_bytes)
            break;
    }
    return has_seen_all;
}

void lt_tables_search(struct lt_database *database, struct lt_tuple_match *match)
{
    /* The node that has a lock may yet roll back, so "there is none" must wait for it. */
    if (!find_tuples(database, match, false) && !match->found.count)
        find_tuples(database, match, true);
}
