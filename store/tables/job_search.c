/* Listings of jobs. Whatever its filters, one reads a bounded stretch of one index, so that it costs the same however
 * many jobs there are, and other units need not wait. It takes the index on which that stretch reaches furthest back.
 *
 * The statements all take the same arguments. */
#include "store/tables/jobs.h"

enum {
    MOST_JOBS_SCANNED = 2000,
    LOWEST = 0, /* the argument that is ?1 */
};

/* The jobs from ?1 and below ?2 that have a value in an index's column. PostgreSQL cannot be told which index to take,
 * so it is asked for that one's order, which a plain `=` would let it drop. A comparison of rows would keep the order
 * too, but its scan goes on past ?1 to the value's first job. */
#define STRETCH(index, condition, column, value)                      \
    " FROM jobs INDEXED BY " index " WHERE " condition " AND " column \
    " = " EITHER(value, "ANY (ARRAY[" value "])") " AND number >= ?1 AND number < ?2"
#define NEWEST_FIRST(column) " ORDER BY " IN_POSTGRESQL(column " DESC, ") "number DESC"

#define FILTERS                                                                                             \
    " AND (?4 IS NULL OR task = ?4) AND (?5 < 0 OR state = ?5) AND (?6 IS NULL OR client = ?6)"             \
    " AND (?7 IS NULL OR owner = ?7 OR instr(?8, ' ' || task || ' ') > 0) AND (?9 = 0 OR is_collected = 0)" \
    " AND created_at >= ?10 AND created_at < ?11"

#define WAY(stretch, order)                                                                            \
    {                                                                                                  \
        "SELECT number" stretch order " LIMIT 1 OFFSET ?3", SUMMARY stretch FILTERS order " LIMIT ?12" \
    }
#define INDEX_WAY(index, condition, column, value) WAY(STRETCH(index, condition, column, value), NEWEST_FIRST(column))

struct way {
    const char *beyond; /* the number of the first job past its stretch */
    const char *rows;
};

static const struct way by_number = WAY(" FROM jobs WHERE number >= ?1 AND number < ?2", " ORDER BY number DESC");
static const struct way by_task = INDEX_WAY("jobs_by_task", "task <> ''", "task", "?4");
static const struct way by_state = INDEX_WAY("jobs_by_state", "state <> 2 AND task <> ''", "state", "?5");
static const struct way by_client = INDEX_WAY("jobs_by_client", "client IS NOT NULL", "client", "?6");
static const struct way by_owner = INDEX_WAY("jobs_by_owner", "owner IS NOT NULL", "owner", "?7");

/* A key has at most one job for each task and client. */
static const char with_key[] = SUMMARY " FROM jobs INDEXED BY jobs_by_key WHERE key = ?13 AND number + 0 < ?2" FILTERS
                                       " ORDER BY number + 0 DESC LIMIT ?12";

/* The number from which jobs were made at `time` or later, by bisection: numbers are given in the order of time. */
static int64_t first_number_at(struct lt_database *database, int64_t time)
{
    int64_t low = LT_NUMBER(database, "SELECT min(number) FROM jobs WHERE number > ?", INTEGER(0));
    int64_t high = LT_NUMBER(database, "SELECT max(number) FROM jobs WHERE number > ?", INTEGER(0)) + 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (LT_NUMBER(database, "SELECT created_at FROM jobs WHERE number >= ? ORDER BY number LIMIT 1",
                      INTEGER(middle)) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return high;
}

/* Returns the statement, and sets `*beyond` to the newest job that it will not look at, or to 0. */
static const char *choose_way(struct lt_database *database, const struct lt_job_list *list,
                              const struct lt_argument *arguments, int64_t *beyond)
{
    const struct way *ways[] = {
        list->client ? &by_client : NULL,
        list->has_state && list->state != LT_JOB_DONE ? &by_state : NULL,
        list->task ? &by_task : NULL,
        list->scope.owner && !*list->scope.tasks ? &by_owner : NULL,
    };
    const struct way *best = NULL;
    for (size_t i = 0; i < LT_COUNT(ways) && (!best || *beyond); i++) {
        if (!ways[i])
            continue;
        int64_t number = lt_database_number(database, lt_database_query(database, ways[i]->beyond, arguments));
        if (!best || number < *beyond) {
            best = ways[i];
            *beyond = number;
        }
    }
    if (!best)
        *beyond = lt_database_number(database, lt_database_query(database, by_number.beyond, arguments));
    return (best ? best : &by_number)->rows;
}

void lt_tables_list_jobs(struct lt_database *database, struct lt_job_list *list)
{
    int64_t before = list->before ? list->before : list->until ? first_number_at(database, list->until) : INT64_MAX;
    struct lt_argument arguments[] = {
        INTEGER(list->since ? first_number_at(database, list->since) : 0),
        INTEGER(before),
        INTEGER(MOST_JOBS_SCANNED),
        TEXT(list->task),
        INTEGER(list->has_state ? (int)list->state : -1),
        TEXT(list->client),
        TEXT(list->scope.owner),
        TEXT(list->scope.tasks),
        INTEGER(list->only_uncollected),
        INTEGER(list->since),
        INTEGER(list->until ? list->until : INT64_MAX),
        INTEGER(list->most + 1),
        TEXT(list->key),
    };
    int64_t beyond = 0;
    const char *sql = list->key ? with_key : choose_way(database, list, arguments, &beyond);
    if (beyond)
        arguments[LOWEST] = INTEGER(beyond + 1);
    struct lt_rows *rows = lt_database_query(database, sql, arguments);
    list->count = 0;
    while (lt_database_next(database, rows))
        lt_tables_read_job(database, rows, LT_PUSH(database->arena, list->jobs, list->count));
    list->next = list->count > list->most ? list->jobs[--list->count].number + 1 : beyond ? beyond + 1 : 0;
}
