/* The order among the jobs that events start, and those of a sequence. Of a lane's unfinished jobs, exactly one is not
 * blocked. */
#include "store/jobs.h"
#include "store/tables/operations.h"

_Static_assert(LT_JOB_QUEUED == 0 && LT_JOB_DONE == 2, "the queries below, and their indexes, have these numbers");

bool lt_tables_lane_is_taken(struct lt_database *database, const char *lane)
{
#define IN_LANE "SELECT 1 FROM jobs WHERE lane = ? AND state < 2 LIMIT 1"
    /* The job that is found cannot end before this commit, and so will not miss one that is put behind it. */
    return lane && LT_SELDOM(database, database->overlaps ? IN_LANE " FOR SHARE" : IN_LANE, TEXT(lane));
}

bool lt_tables_leave_lane(struct lt_database *database, int64_t job)
{
    struct lt_rows *row =
        LT_SELDOM_ROW(database,
                      "SELECT is_blocked, number FROM jobs WHERE lane = (SELECT lane FROM jobs WHERE number = ?1)"
                      " AND state < 2 AND number <> ?1 ORDER BY is_blocked, number LIMIT 1",
                      INTEGER(job));
    if (!lt_database_next(database, row) || !lt_column_integer(row, 0))
        return false;
    struct lt_argument next = INTEGER(lt_column_integer(row, 1));
    lt_database_close_statements(database);
    LT_EXECUTE(database, "UPDATE jobs SET is_blocked = 0 WHERE number = ?", next);
    LT_EXECUTE(database,
               "UPDATE tuples SET ready_at = ifnull(quiet_until, 0) FROM jobs WHERE number = ? AND tuples.id = tuple",
               next);
    return true;
}

int64_t lt_tables_find_debounced(struct lt_database *database, const char *task, const char *lane, int64_t time,
                                 const char **id)
{
#define DEBOUNCED(lane)                                                               \
    "SELECT number, id FROM jobs INDEXED BY jobs_debounced WHERE task = ?1 AND " lane \
    " AND quiet_until > ?3 AND state = 0 ORDER BY lane DESC, quiet_until DESC LIMIT 1"
    struct lt_rows *row = LT_QUERY(database, lane ? DEBOUNCED("lane = ?2") : DEBOUNCED("lane IS NULL"), TEXT(task),
                                   TEXT(lane), INTEGER(time));
    if (!lt_database_next(database, row))
        return 0;
    int64_t number = lt_column_integer(row, 0);
    *id = lt_column_string(database, row, 1);
    lt_database_close_statements(database);
    return number;
}

void lt_tables_count_deferred(struct lt_database *database, struct lt_job_count_deferred *count)
{
    count->count = LT_NUMBER(database,
                             "SELECT (SELECT count(*) FROM jobs INDEXED BY jobs_by_lane"
                             " WHERE lane >= ?1 || '/' AND lane < ?1 || '0' AND state < 2 AND is_blocked = 1) +"
                             " (SELECT count(*) FROM jobs INDEXED BY jobs_debounced"
                             " WHERE task = ?1 AND quiet_until IS NOT NULL AND state = 0 AND is_blocked = 0)",
                             TEXT(count->task));
}
