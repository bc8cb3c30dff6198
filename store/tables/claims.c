/* Claiming the first tuples of several queues. It locks only those that it takes, as other nodes pass over all that are
 * locked, and would hear no more of the rest. */
#include <stdlib.h>

#include "store/tables/tuples.h"

#define FIRST_READY " FROM tuples WHERE ready_at = 0 AND space = ? ORDER BY rank, id LIMIT ?"

struct queue {
    const char *space;
    size_t room;
    size_t share; /* of the tuples that come first among all queues */
};

struct head {
    struct lt_position position;
    struct queue *queue;
};

/* The next space after `after` that has a ready tuple, while it begins with `prefix`. */
static const char *next_space(struct lt_database *database, const char *prefix, const char *after)
{
    struct lt_rows *row = LT_QUERY(
        database, "SELECT space FROM tuples WHERE ready_at = 0 AND space > ? ORDER BY space LIMIT 1", TEXT(after));
    if (!lt_database_next(database, row) || !lt_text_starts_with(lt_column_view(row, 0), prefix))
        return NULL;
    return lt_column_string(database, row, 0);
}

static size_t room_in(struct lt_database *database, const struct lt_quota *quota)
{
    if (!quota->most_held || !quota->most)
        return quota->most;
    int64_t room = quota->most_held -
                   LT_NUMBER(database, "SELECT count(*) FROM tuples WHERE ready_at > 0 AND holder <> 0 AND space = ?",
                             TEXT(quota->space));
    return room <= 0 ? 0 : (size_t)room < quota->most ? (size_t)room : quota->most;
}

static size_t quota_of(struct lt_database *database, const struct lt_tuple_claim *claim, const char *space)
{
    for (size_t i = 0; i < claim->quota_count; i++)
        if (lt_same(claim->quotas[i].space, space))
            return room_in(database, &claim->quotas[i]);
    return claim->most;
}

static int compare_positions(struct lt_position one, struct lt_position other)
{
    if (one.rank != other.rank)
        return one.rank < other.rank ? -1 : 1;
    return (one.id > other.id) - (one.id < other.id);
}

static int compare_heads(const void *one, const void *other)
{
    return compare_positions(((const struct head *)one)->position, ((const struct head *)other)->position);
}

static int compare_tuples(const void *left, const void *right)
{
    const struct lt_stored_tuple *one = left;
    const struct lt_stored_tuple *other = right;
    return compare_positions((struct lt_position){-one->priority, one->id},
                             (struct lt_position){-other->priority, other->id});
}

static void share_out(struct lt_database *database, struct queue *queues, size_t count, size_t most)
{
    struct head *heads = NULL;
    size_t head_count = 0;
    for (struct queue *queue = queues; count--; queue++) {
        struct lt_rows *rows =
            LT_QUERY(database, "SELECT rank, id" FIRST_READY, TEXT(queue->space), INTEGER(queue->room));
        while (lt_database_next(database, rows))
            *LT_PUSH(database->arena, heads, head_count) =
                (struct head){{lt_column_integer(rows, 0), lt_column_integer(rows, 1)}, queue};
    }
    if (heads)
        qsort(heads, head_count, sizeof *heads, compare_heads);
    for (size_t i = 0; i < head_count && i < most; i++)
        heads[i].queue->share++;
}

static void take_from(struct lt_database *database, struct lt_tuple_claim *claim, struct queue *queue, size_t most)
{
    if (!most)
        return;
    size_t first = claim->found.count;
    struct lt_rows *rows =
        LT_QUERY(database, "SELECT " TUPLE_COLUMNS FIRST_READY UNLESS_LOCKED, TEXT(queue->space), INTEGER(most));
    while (lt_database_next(database, rows))
        lt_tables_keep_tuple(database, rows, &claim->found);
    for (size_t i = first; i < claim->found.count; i++)
        lt_tables_set_lease(database, &claim->found.items[i], claim->lease);
    size_t taken = claim->found.count - first;
    queue->room = taken < most ? 0 : queue->room - taken;
}

void lt_tables_claim_tuples(struct lt_database *database, struct lt_tuple_claim *claim)
{
    struct queue *queues = NULL;
    size_t count = 0;
    for (const char *space = next_space(database, claim->prefix, claim->prefix); space;
         space = next_space(database, claim->prefix, space)) {
        size_t room = quota_of(database, claim, space);
        if (room && !lt_tables_is_paused(database, space))
            *LT_PUSH(database->arena, queues, count) = (struct queue){space, room};
    }
    claim->found = (struct lt_tuples){0};
    if (count > 1)
        share_out(database, queues, count, claim->most);
    for (size_t i = 0; i < count; i++)
        take_from(database, claim, &queues[i], queues[i].share);
    /* Where other nodes had some of those, the next will do. */
    for (size_t i = 0; i < count && (count == 1 || database->overlaps); i++) {
        size_t missing = claim->most - claim->found.count;
        take_from(database, claim, &queues[i], missing < queues[i].room ? missing : queues[i].room);
    }
    if (claim->found.count)
        qsort(claim->found.items, claim->found.count, sizeof *claim->found.items, compare_tuples);
}
