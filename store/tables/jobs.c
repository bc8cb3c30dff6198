#include "store/tables/jobs.h"

#include "base/pack.h"

#define WHOLE SUMMARY ", request, inputs, outputs, signals"

enum {
    MOST_JOBS_PER_PURGE = 256,
    MOST_STEPS_PER_PURGE = 20000,
};

void lt_tables_read_job(struct lt_database *database, struct lt_rows *row, struct lt_stored_job *job)
{
    *job = (struct lt_stored_job){
        .number = lt_column_integer(row, 0),
        .id = lt_column_string(database, row, 1),
        .task = lt_column_string(database, row, 2),
        .version = lt_column_string(database, row, 3),
        .state = (enum lt_job_state)lt_column_integer(row, 4),
        .client = lt_column_string(database, row, 5),
        .key = lt_column_string(database, row, 6),
        .digest = lt_column_string(database, row, 7),
        .priority = lt_column_integer(row, 8),
        .created_at = lt_column_integer(row, 9),
        .ended_at = lt_column_integer(row, 10),
        .cancellation = (enum lt_cancellation)lt_column_integer(row, 11),
        .is_collected = lt_column_integer(row, 12),
        .fault = lt_column_bytes(database, row, 13),
        .owner = lt_column_string(database, row, 14),
    };
    if (lt_column_count(row) > 15) {
        job->request = lt_column_bytes(database, row, 15);
        job->inputs = lt_column_bytes(database, row, 16);
        job->outputs = lt_column_bytes(database, row, 17);
        job->signals = lt_column_integer(row, 18);
    }
}

static bool read_first(struct lt_database *database, struct lt_rows *rows, struct lt_stored_job *job)
{
    *job = (struct lt_stored_job){0};
    if (lt_database_next(database, rows))
        lt_tables_read_job(database, rows, job);
    lt_database_close_statements(database);
    return job->id != NULL;
}

/* False when a node has just claimed it. */
static bool remove_queued_tuple(struct lt_database *database, int64_t job)
{
    LT_EXECUTE(database, "UPDATE jobs SET remains = (SELECT fields FROM tuples WHERE id = tuple) WHERE number = ?",
               INTEGER(job));
    if (!LT_CHANGE(database, "DELETE FROM tuples WHERE id = (SELECT tuple FROM jobs WHERE number = ?) AND token = 0",
                   INTEGER(job)))
        return false;
    lt_tables_leave_lane(database, job);
    lt_tables_wake_inbox(database, job);
    return true;
}

/* Returns the number of steps that went with it. */
static int64_t remove_job(struct lt_database *database, int64_t job)
{
    LT_EXECUTE(database, "DELETE FROM jobs WHERE number = ?", INTEGER(job));
    LT_EXECUTE(database, "DELETE FROM variables WHERE job = ?", INTEGER(job));
    return LT_CHANGE(database, "DELETE FROM steps WHERE job = ?", INTEGER(job));
}

static void replace_debounced(struct lt_database *database, struct lt_job_add *add)
{
    const char *id;
    int64_t job = lt_tables_find_debounced(database, add->job.task, add->lane, add->caused_at, &id);
    if (job && remove_queued_tuple(database, job)) {
        remove_job(database, job);
        add->replaced = id;
    }
}

static bool add_failed_job(struct lt_database *database, const struct lt_job_add *add)
{
    const struct lt_stored_job *job = &add->job;
    LT_EXECUTE(database,
               "INSERT INTO jobs (id, task, version, state, priority, created_at, ended_at, expires_at, fault, request,"
               " inputs, number) VALUES (?, ?, ?, ?, ?, ?6, ?6, ?, ?, ?, ?, ?)",
               TEXT(job->id), TEXT(job->task), TEXT(job->version), INTEGER(job->state), INTEGER(job->priority),
               INTEGER(job->created_at), INTEGER(add->expires_at), BLOB(job->fault), BLOB(job->request),
               BLOB(job->inputs), INTEGER(lt_database_new_id(database, LT_JOB_NUMBER)));
    return true;
}

/* The end of a job that is done within the unit that adds it, or NULL. Nobody else ever sees such a job run, so it is
 * stored as it ends: with no tuple and in no lane, which spares a third of the pages of a lone commit. */
static const struct lt_job_end *end_in_same_unit(const struct lt_job_add *add)
{
    const struct lt_operation *later = add->operation.next;
    while (later && later->kind != LT_JOB_END && later->kind != LT_JOB_ADD)
        later = later->next;
    const struct lt_job_end *end = later && later->kind == LT_JOB_END ? (const struct lt_job_end *)later : NULL;
    return end && end->job == LT_JUST_ADDED && end->state == LT_JOB_DONE ? end : NULL;
}

static void insert_done_job(struct lt_database *database, const struct lt_job_add *add, const struct lt_job_end *end)
{
    const struct lt_stored_job *job = &add->job;
    LT_EXECUTE(database,
               "INSERT INTO jobs (id, task, version, state, client, key, digest, priority, created_at, request, inputs,"
               " owner, number, ended_at, expires_at, outputs) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               TEXT(job->id), TEXT(job->task), TEXT(job->version), INTEGER(LT_JOB_DONE), TEXT(job->client),
               TEXT(job->key), TEXT(job->digest), INTEGER(job->priority), INTEGER(job->created_at), BLOB(job->request),
               BLOB(job->inputs), TEXT(job->owner), INTEGER(add->number), INTEGER(end->ended_at),
               INTEGER(end->expires_at), BLOB(end->outputs));
}

static void insert_unfinished_job(struct lt_database *database, const struct lt_job_add *add)
{
    const struct lt_stored_job *job = &add->job;
    LT_EXECUTE(database,
               "INSERT INTO jobs (id, task, version, state, client, key, digest, priority, tuple, created_at, request,"
               " inputs, lane, is_blocked, quiet_until, owner, number)"
               " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?)",
               TEXT(job->id), TEXT(job->task), TEXT(job->version),
               INTEGER(add->is_held ? LT_JOB_RUNNING : LT_JOB_QUEUED), TEXT(job->client), TEXT(job->key),
               TEXT(job->digest), INTEGER(job->priority), INTEGER(add->tuple_id), INTEGER(job->created_at),
               BLOB(job->request), BLOB(job->inputs), TEXT(add->lane), INTEGER(add->is_blocked),
               INTEGER(add->quiet_until), TEXT(job->owner), INTEGER(add->number));
}

static bool add_job(struct lt_database *database, struct lt_job_add *add)
{
    const struct lt_stored_job *job = &add->job;
    add->replaced = NULL;
    add->is_held = add->is_blocked = false;
    if (job->state == LT_JOB_FAILED)
        return add_failed_job(database, add);
    if (add->quiet_until)
        replace_debounced(database, add);
    if (job->key && read_first(database,
                               LT_SELDOM_ROW(database,
                                             SUMMARY " FROM jobs WHERE task = ?1 AND key = ?2"
                                                     " AND (?3 = 1 OR (ifnull(client, '') = ?4 AND owner IS ?5))",
                                             TEXT(job->task), TEXT(job->key), INTEGER(add->has_key_for_all),
                                             TEXT(job->client ? job->client : ""), TEXT(job->owner)),
                               &add->earlier))
        return add->passes_over_repeat;
    struct lt_stored_tuple tuple = add->tuple;
    add->is_blocked = lt_tables_lane_is_taken(database, add->lane);
    if (add->is_blocked)
        tuple.lease = (struct lt_lease){.ready_at = LT_NEVER};
    if (tuple.lease.token && lt_tables_is_paused(database, tuple.space))
        tuple.lease = (struct lt_lease){0};
    add->is_held = tuple.lease.token != 0;
    const struct lt_job_end *end = add->is_held ? end_in_same_unit(add) : NULL;
    add->tuple_id = end ? 0 : lt_tables_tuple_insert(database, &tuple);
    add->number = lt_database_new_id(database, LT_JOB_NUMBER);
    if (end)
        insert_done_job(database, add, end);
    else
        insert_unfinished_job(database, add);
    database->added_job = add->number;
    database->added_tuple = add->tuple_id;
    return true;
}

static void load_job(struct lt_database *database, struct lt_job_action *load)
{
    struct lt_argument number = INTEGER(load->job.number);
    if (load->job.state == LT_JOB_QUEUED) {
        load->job.state = LT_JOB_RUNNING;
        LT_EXECUTE(database, "UPDATE jobs SET state = ? WHERE number = ? AND state = ?", INTEGER(LT_JOB_RUNNING),
                   number, INTEGER(LT_JOB_QUEUED));
    }
    struct lt_rows *rows = LT_QUERY(database, "SELECT scope, name, value FROM variables WHERE job = ?", number);
    load->variable_count = 0;
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, load->variables, load->variable_count) = (struct lt_stored_variable){
            lt_column_integer(rows, 0), lt_column_string(database, rows, 1), lt_column_bytes(database, rows, 2)};
}

/* A job's tuple has no keys, so its own row is all that changes. */
static void wake_tuple(struct lt_database *database, int64_t job)
{
    LT_EXECUTE(database,
               "UPDATE tuples SET ready_at = 0 WHERE id = (SELECT tuple FROM jobs WHERE number = ?) AND token = 0",
               INTEGER(job));
}

static void end_job(struct lt_database *database, struct lt_job_end *end)
{
    bool is_stored = end->job == LT_JUST_ADDED && !database->added_tuple;
    if (!is_stored)
        LT_EXECUTE(database,
                   "UPDATE jobs SET state = ?, ended_at = ?, expires_at = ?, outputs = ?, fault = ?, remains = ?,"
                   " tuple = NULL, is_cancelling = 0 WHERE number = ?",
                   INTEGER(end->state), INTEGER(end->ended_at), INTEGER(end->expires_at), BLOB(end->outputs),
                   BLOB(end->fault), BLOB(end->remains), INTEGER(lt_tables_job(database, end->job)));
    end->has_passed_turn = !is_stored && lt_tables_leave_lane(database, lt_tables_job(database, end->job));
    lt_tables_wake_inbox(database, lt_tables_job(database, end->job));
    if (end->state == LT_JOB_DONE)
        LT_EXECUTE(database, "DELETE FROM variables WHERE job = ?", INTEGER(lt_tables_job(database, end->job)));
}

static bool cancel_job(struct lt_database *database, struct lt_job_action *cancel)
{
    struct lt_stored_job *job = &cancel->job;
    cancel->announcement = NULL;
    if (lt_job_has_ended(job->state))
        return false;
    if (job->state == LT_JOB_QUEUED && remove_queued_tuple(database, job->number)) {
        job->state = LT_JOB_CANCELLED;
        job->ended_at = cancel->now;
        int64_t expires_at = cancel->now + cancel->retention(cancel->operation.context, job->task);
        LT_EXECUTE(database, "UPDATE jobs SET state = ?, ended_at = ?, expires_at = ?, tuple = NULL WHERE number = ?",
                   INTEGER(job->state), INTEGER(job->ended_at), INTEGER(expires_at), INTEGER(job->number));
        cancel->announcement = cancel->announce(cancel->operation.context, database->arena, job);
        if (cancel->announcement)
            lt_tables_append_operation(database, cancel->announcement);
    } else if (!job->cancellation || cancel->is_forced) {
        job->cancellation = cancel->is_forced ? LT_CANCELLED_BY_FORCE : LT_CANCELLED_GENTLY;
        LT_EXECUTE(database, "UPDATE jobs SET is_cancelling = ? WHERE number = ?", INTEGER(job->cancellation),
                   INTEGER(job->number));
        wake_tuple(database, job->number);
    }
    return true;
}

static bool retry_job(struct lt_database *database, struct lt_job_action *retry)
{
    struct lt_stored_job *job = &retry->job;
    if (job->state != LT_JOB_FAILED && job->state != LT_JOB_CANCELLED)
        return false;
    if (!retry->is_forced && lt_record_get(lt_unpack(database->arena, job->fault), LT_DOUBT))
        return false;
    struct lt_rows *row = LT_QUERY(database, "SELECT remains, lane FROM jobs WHERE number = ?", INTEGER(job->number));
    if (!lt_database_next(database, row) || !lt_column_view(row, 0).size)
        return false;
    bool is_blocked = lt_tables_lane_is_taken(database, lt_column_string(database, row, 1));
    struct lt_stored_tuple tuple = {
        .space = lt_arena_format(database->arena, "%s%s", retry->prefix, job->task),
        .priority = job->priority,
        .written_at = retry->now,
        .lease.ready_at = is_blocked ? LT_NEVER : 0,
        .fields = lt_column_bytes(database, row, 0),
    };
    lt_database_close_statements(database);
    int64_t id = lt_tables_tuple_insert(database, &tuple);
    job->state = LT_JOB_QUEUED;
    job->ended_at = 0;
    job->fault = (struct lt_text){0};
    job->is_collected = false;
    LT_EXECUTE(database,
               "UPDATE jobs SET state = ?, tuple = ?, ended_at = NULL, expires_at = NULL, fault = NULL, remains = NULL,"
               " is_collected = 0, quiet_until = NULL, is_blocked = ? WHERE number = ?",
               INTEGER(job->state), INTEGER(id), INTEGER(is_blocked), INTEGER(job->number));
    return true;
}

static bool collect_job(struct lt_database *database, struct lt_stored_job *job)
{
    if (!lt_job_has_ended(job->state))
        return false;
    if (!job->is_collected)
        LT_EXECUTE(database, "UPDATE jobs SET is_collected = 1 WHERE number = ?", INTEGER(job->number));
    job->is_collected = true;
    return true;
}

/* Adds the steps that went with it to `*steps`. */
static bool delete_job(struct lt_database *database, const struct lt_stored_job *job, int64_t *steps)
{
    if (job->state == LT_JOB_RUNNING || (job->state == LT_JOB_QUEUED && !remove_queued_tuple(database, job->number)))
        return false;
    *steps += remove_job(database, job->number);
    return true;
}

static void read_position(struct lt_database *database, struct lt_job_action *action)
{
    struct lt_rows *row =
        LT_QUERY(database, "SELECT fields FROM tuples WHERE id = (SELECT tuple FROM jobs WHERE number = ?)",
                 INTEGER(action->job.number));
    action->position = lt_database_next(database, row) ? lt_column_bytes(database, row, 0) : (struct lt_text){0};
    lt_database_close_statements(database);
}

static bool act_on_job(struct lt_database *database, struct lt_job_action *action)
{
    if (!read_first(database, LT_QUERY(database, WHOLE " FROM jobs WHERE id = ?", TEXT(action->id)), &action->job))
        return false;
    if (!lt_job_scope_has(&action->scope, &action->job)) {
        action->job = (struct lt_stored_job){0};
        return false;
    }
    if (action->wants_position && action->job.state == LT_JOB_RUNNING)
        read_position(database, action);
    switch (action->operation.kind) {
    case LT_JOB_LOAD:
        load_job(database, action);
        return true;
    case LT_JOB_CANCEL:
        return cancel_job(database, action);
    case LT_JOB_RETRY:
        return retry_job(database, action);
    case LT_JOB_COLLECT:
        return collect_job(database, &action->job);
    case LT_JOB_DELETE:
        return delete_job(database, &action->job, &(int64_t){0});
    default:
        return true;
    }
}

static void signal_job(struct lt_database *database, struct lt_job_signal *signal)
{
    struct lt_rows *row = LT_QUERY(database, "SELECT number, signals FROM jobs WHERE id = ? AND state = ?",
                                   TEXT(signal->id), INTEGER(LT_JOB_RUNNING));
    signal->signals = 0;
    if (!lt_database_next(database, row))
        return;
    struct lt_variable_set set = {{LT_VARIABLE_SET}, lt_column_integer(row, 0), signal->variable};
    signal->signals = lt_column_integer(row, 1) + 1;
    lt_database_close_statements(database);
    LT_EXECUTE(database, "UPDATE jobs SET signals = ? WHERE number = ?", INTEGER(signal->signals), INTEGER(set.job));
    lt_tables_trace_operation(database, &set.operation);
    wake_tuple(database, set.job);
}

static void heed_job(struct lt_database *database, struct lt_job_heed *heed)
{
    heed->has_news = LT_SELDOM(database, "SELECT is_cancelling > ? OR signals > ? FROM jobs WHERE number = ?",
                               INTEGER(heed->known_cancellation), INTEGER(heed->known_signals),
                               INTEGER(lt_tables_job(database, heed->job)));
    if (heed->has_news)
        wake_tuple(database, lt_tables_job(database, heed->job));
}

static void delete_listed_jobs(struct lt_database *database, struct lt_job_list *list)
{
    lt_tables_list_jobs(database, list);
    size_t listed = list->count;
    size_t at = 0;
    list->count = 0;
    for (int64_t steps = 0; at < listed && steps < MOST_STEPS_PER_PURGE; at++)
        if (delete_job(database, &list->jobs[at], &steps))
            list->jobs[list->count++] = list->jobs[at];
    if (at < listed)
        list->next = list->jobs[at].number + 1;
}

/* A request in the inbox has yet to make its reply from its job. */
static void purge_jobs(struct lt_database *database, struct lt_job_purge *purge)
{
    int64_t steps = 0;
    purge->has_more = true;
    for (int i = 0; purge->has_more && i < MOST_JOBS_PER_PURGE && steps < MOST_STEPS_PER_PURGE; i++) {
        int64_t job = LT_NUMBER(database,
                                "SELECT number FROM jobs WHERE expires_at <= ?"
                                " AND NOT EXISTS (SELECT 1 FROM inbox WHERE job = jobs.id) LIMIT 1",
                                INTEGER(purge->now));
        lt_database_close_statements(database);
        purge->has_more = job != 0;
        if (job)
            steps += remove_job(database, job);
    }
}

bool lt_tables_job_operation(struct lt_database *database, struct lt_operation *operation)
{
    switch (operation->kind) {
    case LT_JOB_ADD:
        return add_job(database, (struct lt_job_add *)operation);
    case LT_JOB_SIGNAL:
        signal_job(database, (struct lt_job_signal *)operation);
        return true;
    case LT_JOB_COUNT_DEFERRED:
        lt_tables_count_deferred(database, (struct lt_job_count_deferred *)operation);
        return true;
    case LT_JOB_HEED:
        heed_job(database, (struct lt_job_heed *)operation);
        return true;
    case LT_JOB_END:
        end_job(database, (struct lt_job_end *)operation);
        return true;
    case LT_JOB_LIST:
        lt_tables_list_jobs(database, (struct lt_job_list *)operation);
        return true;
    case LT_JOB_DELETE_LISTED:
        delete_listed_jobs(database, (struct lt_job_list *)operation);
        return true;
    case LT_JOB_PURGE:
        purge_jobs(database, (struct lt_job_purge *)operation);
        return true;
    default:
        return act_on_job(database, (struct lt_job_action *)operation);
    }
}
