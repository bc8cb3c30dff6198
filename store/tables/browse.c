#include "store/tables/browse.h"

#include "store/tables/tuples.h"

#define LAST_CHARACTER "\xF4\x8F\xBF\xBF"
#define IS_HELD "ready_at > 0 AND keys IS NOT NULL"
#define SHOWN_TUPLES                                                            \
    "SELECT id, space, rank, written_at, expires_at, ready_at, length(fields)," \
    " CASE WHEN length(fields) <= ?1 THEN fields END FROM tuples WHERE "

enum {
    MOST_COUNTED_IN_ALL = 5 * LT_MOST_COUNTED
};

/* Yields the row of the least name from `from` on, which is its first column. */
typedef struct lt_rows *seeker(struct lt_database *database, const char *from);

/* Leaps from name to name in an index. NULL at the end of the range, or of its page if that `is_full`. */
static struct lt_rows *next_name(struct lt_database *database, struct lt_name_range *range, seeker *seek,
                                 const char **from, bool is_full)
{
    range->has_more = false;
    for (;;) {
        struct lt_rows *row = seek(database, strcmp(*from, range->prefix) < 0 ? range->prefix : *from);
        const char *name = lt_database_next(database, row) ? lt_column_text(row, 0) : NULL;
        if (!name || !lt_text_starts_with(lt_text_of(name), range->prefix))
            return NULL;
        const char *const *hidden = range->hidden;
        while (hidden && *hidden && !lt_text_starts_with(lt_text_of(name), *hidden))
            hidden++;
        if (!hidden || !*hidden) {
            *from = lt_arena_format(database->arena, "%s\x01", name);
            range->has_more = is_full;
            return is_full ? NULL : row;
        }
        const char *past = lt_arena_format(database->arena, "%s" LAST_CHARACTER, *hidden);
        *from = strcmp(past, name) > 0 ? past : lt_arena_format(database->arena, "%s\x01", name);
    }
}

/* With `topic =`, PostgreSQL might walk back through the whole log. */
static struct lt_rows *seek_topic(struct lt_database *database, const char *from)
{
#define LAST " FROM events WHERE topic <= oldest.topic ORDER BY topic DESC, number DESC LIMIT 1)"
    return LT_QUERY(database,
                    "SELECT topic, number + 1 - max(records, 1), time, (SELECT number" LAST ", (SELECT time" LAST
                    " FROM events AS oldest WHERE topic >= ? ORDER BY oldest.topic, oldest.number LIMIT 1",
                    TEXT(from));
}

static void list_topics(struct lt_database *database, struct lt_browse_topics *list)
{
    list->topics = NULL;
    list->count = 0;
    const char *from = list->range.from;
    struct lt_rows *row;
    while ((row = next_name(database, &list->range, seek_topic, &from, list->count == list->range.most)))
        *LT_PUSH(database->arena, list->topics, list->count) =
            (struct lt_topic_span){lt_column_string(database, row, 0), lt_column_integer(row, 1),
                                   lt_column_integer(row, 2), lt_column_integer(row, 3), lt_column_integer(row, 4)};
}

static void list_subscriptions(struct lt_database *database, struct lt_browse_subscriptions *list)
{
    struct lt_name_range *range = &list->range;
    struct lt_rows *rows =
        LT_QUERY(database, "SELECT id FROM subscriptions WHERE id >= ? ORDER BY id LIMIT ?",
                 TEXT(strcmp(range->from, range->prefix) < 0 ? range->prefix : range->from), INTEGER(range->most + 1));
    list->ids = NULL;
    list->count = 0;
    while (lt_database_next(database, rows) && lt_text_starts_with(lt_column_view(rows, 0), range->prefix))
        *LT_PUSH(database->arena, list->ids, list->count) = lt_column_string(database, rows, 0);
    range->has_more = list->count > range->most;
    list->count -= range->has_more;
}

static struct lt_rows *seek_space(struct lt_database *database, const char *from)
{
#define FIRST(test) \
    "SELECT space FROM (SELECT space FROM tuples WHERE " test " AND space >= ?1 ORDER BY space LIMIT 1) AS least"
#define FIRSTS FIRST("ready_at = 0") " UNION ALL " FIRST(IS_HELD)
    return LT_QUERY(database, "SELECT min(space) FROM (" FIRSTS ") AS firsts", TEXT(from));
}

static void count_tuples(struct lt_database *database, struct lt_space_depth *depth)
{
#define SOME(test) \
    "(SELECT written_at FROM tuples WHERE " test " AND space = ?1 ORDER BY space, rank, id LIMIT ?2) AS counted"
#define HELD "(SELECT count(*) FROM " SOME(IS_HELD) ")"
    struct lt_rows *row = LT_QUERY(database, "SELECT count(*), min(written_at), " HELD " FROM " SOME("ready_at = 0"),
                                   TEXT(depth->space), INTEGER(LT_MOST_COUNTED));
    if (!lt_database_next(database, row))
        return;
    depth->ready = lt_column_integer(row, 0);
    depth->oldest = lt_column_integer(row, 1);
    depth->held = lt_column_integer(row, 2);
}

static void list_spaces(struct lt_database *database, struct lt_browse_spaces *list)
{
    list->spaces = NULL;
    list->count = 0;
    const char *from = list->range.from;
    int64_t counted = 0;
    struct lt_rows *row;
    while ((row = next_name(database, &list->range, seek_space, &from,
                            list->count == list->range.most || counted >= MOST_COUNTED_IN_ALL))) {
        struct lt_space_depth *depth = LT_PUSH(database->arena, list->spaces, list->count);
        *depth = (struct lt_space_depth){lt_column_string(database, row, 0)};
        count_tuples(database, depth);
        counted += depth->ready + depth->held;
    }
}

static struct lt_shown_tuple shown_tuple(struct lt_database *database, struct lt_rows *row)
{
    struct lt_stored_tuple tuple = {
        .id = lt_column_integer(row, 0),
        .space = lt_column_string(database, row, 1),
        .priority = -lt_column_integer(row, 2),
        .written_at = lt_column_integer(row, 3),
        .expires_at = lt_column_integer(row, 4),
        .lease.ready_at = lt_column_integer(row, 5),
        .fields = lt_column_bytes(database, row, 7),
    };
    return (struct lt_shown_tuple){tuple, lt_column_integer(row, 6)};
}

static void list_tuples(struct lt_database *database, struct lt_browse_tuples *list)
{
/* Each engine seeks straight to the position with its own form, and not with the other's. */
#define IDS(test) \
    "SELECT id FROM (SELECT id FROM tuples WHERE " test " AND space = ?2 ORDER BY space, rank, id LIMIT ?5) AS next"
#define NEXT_IDS(test)                                                                      \
    EITHER(IDS(test " AND rank = ?3 AND id > ?4") " UNION ALL " IDS(test " AND rank > ?3"), \
           IDS(test " AND (rank, id) > (?3, ?4)"))
#define BOTH NEXT_IDS("ready_at = 0") " UNION ALL " NEXT_IDS(IS_HELD)
    struct lt_rows *rows =
        LT_QUERY(database, SHOWN_TUPLES "id IN (" BOTH ") ORDER BY rank, id LIMIT ?5", INTEGER(list->largest),
                 TEXT(list->space), INTEGER(list->after.rank), INTEGER(list->after.id), INTEGER(list->most + 1));
    list->tuples = NULL;
    list->count = 0;
    for (size_t bytes = 0; (list->has_more = lt_database_next(database, rows)) && list->count < list->most &&
                           bytes < LT_MOST_BROWSED_BYTES;) {
        struct lt_shown_tuple *shown = LT_PUSH(database->arena, list->tuples, list->count);
        *shown = shown_tuple(database, rows);
        bytes += shown->tuple.fields.size;
    }
}

static bool reach_tuple(struct lt_database *database, struct lt_browse_tuple *reach)
{
    struct lt_rows *row = LT_QUERY(database, SHOWN_TUPLES "id = ?2 AND written_at = ?3", INTEGER(reach->largest),
                                   INTEGER(reach->id), INTEGER(reach->written_at));
    if (!lt_database_next(database, row) || lt_text_starts_with(lt_column_view(row, 1), reach->hidden))
        return false;
    reach->found = shown_tuple(database, row);
    lt_database_close_statements(database);
    if (reach->operation.kind == LT_TUPLE_EVICT)
        lt_tables_remove_tuple(database, reach->id);
    return true;
}

static void find_context(struct lt_database *database, struct lt_browse_context *find)
{
    struct lt_rows *row = LT_QUERY(database, "SELECT id FROM contexts WHERE number = ?", INTEGER(find->number));
    find->id = lt_database_next(database, row) ? lt_column_string(database, row, 0) : NULL;
}

bool lt_tables_browse_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_BROWSE_TOPICS)
        list_topics(database, (struct lt_browse_topics *)operation);
    else if (operation->kind == LT_BROWSE_EVENTS)
        lt_tables_browse_events(database, (struct lt_browse_events *)operation);
    else if (operation->kind == LT_BROWSE_SUBSCRIPTIONS)
        list_subscriptions(database, (struct lt_browse_subscriptions *)operation);
    else if (operation->kind == LT_BROWSE_SPACES)
        list_spaces(database, (struct lt_browse_spaces *)operation);
    else if (operation->kind == LT_BROWSE_TUPLES)
        list_tuples(database, (struct lt_browse_tuples *)operation);
    else if (operation->kind == LT_BROWSE_CONTEXT)
        find_context(database, (struct lt_browse_context *)operation);
    else
        return reach_tuple(database, (struct lt_browse_tuple *)operation);
    return true;
}
