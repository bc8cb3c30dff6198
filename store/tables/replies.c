/* The replies that a sequence keeps for its caller's repeats. */
#include "store/tables/sequences.h"

/* Of a row of `replies` in the sequence ?1. That of a job can be made again. */
#define IS_OWED                                    \
    "(job IS NULL AND EXISTS (SELECT 1 FROM inbox" \
    " WHERE queue = (SELECT id FROM sequences WHERE key = ?1) AND inbox.number = replies.number))"

/* Of a row that has no content yet, with ?1 this node. */
#define IS_COMING EITHER("0", "owed_by <> ?1 AND owed_until > clock_timestamp() AND owed_by IN (SELECT id FROM nodes)")

enum {
    LARGEST_IN_STATE = 256,
    SECONDS_TO_FILL = 30, /* a node that lives may have failed to */
};

static void insert(struct lt_database *database, struct lt_state_row *row, struct lt_latest_reply reply)
{
    row->older_count++;
    LT_EXECUTE(database, "INSERT INTO replies VALUES (?, ?, ?, ?, ?)", INTEGER(row->key), INTEGER(reply.number),
               INTEGER(row->state.reply_count), TEXT(reply.job), BLOB(reply.content));
}

/* A request that is still in the inbox has yet to send its reply, which needs its number in the offered sequence. */
static void forget(struct lt_database *database, struct lt_state_row *row, int64_t last)
{
    row->older_count -= LT_CHANGE(database,
                                  "DELETE FROM replies WHERE sequence = ?1 AND number <= min(?2, ifnull("
                                  "(SELECT min(number) FROM inbox WHERE queue ="
                                  " (SELECT id FROM sequences WHERE key = ?1)) - 1, ?2))",
                                  INTEGER(row->key), INTEGER(last));
}

static bool has_room(struct lt_database *database, const struct lt_sequence_record *record)
{
    return !LT_SELDOM(database,
                      "SELECT 1 FROM sequence_accounts WHERE bytes >= iif(caller = '', ?, ?)"
                      " AND caller IN ('', (SELECT ifnull(owner, '/' || host) FROM sequences WHERE key = ?))",
                      INTEGER(record->most_bytes), INTEGER(record->most_bytes_for_caller), INTEGER(record->key));
}

void lt_tables_end_replies(struct lt_database *database, struct lt_state_row *row)
{
    if (row->latest.number && !row->latest.job)
        insert(database, row, row->latest);
    row->latest = (struct lt_latest_reply){0};
    if (row->older_count)
        row->older_count -=
            LT_CHANGE(database, "DELETE FROM replies WHERE sequence = ?1 AND NOT " IS_OWED, INTEGER(row->key));
}

bool lt_tables_owes_reply(struct lt_database *database, int64_t key)
{
    return LT_NUMBER(database, "SELECT 1 FROM replies WHERE sequence = ?1 AND " IS_OWED, INTEGER(key));
}

bool lt_tables_add_reply(struct lt_database *database, struct lt_state_row *row, struct lt_sequence_record *record)
{
    struct lt_latest_reply reply = {record->number, record->sequel->job, record->reply};
    if (row->latest.number)
        insert(database, row, row->latest);
    row->latest = (struct lt_latest_reply){0};
    if (row->older_count && record->forgets > 0)
        forget(database, row, record->forgets);
    record->reply_number = row->state.reply_count += record->has_offer;
    if (row->state.phase == LT_STORED_ENDED) {
        row->latest = reply;
        lt_tables_end_replies(database, row);
        return true;
    }
    bool fits_state = reply.job || (reply.content.size && reply.content.size <= LARGEST_IN_STATE);
    record->has_no_room = !reply.job && (row->older_count || !fits_state) && !has_room(database, record);
    if (record->has_no_room)
        return false;
    if (fits_state)
        row->latest = reply;
    else
        insert(database, row, reply);
    if (!reply.job && !reply.content.size && database->engine.has_company)
        LT_EXECUTE(database,
                   "UPDATE replies SET owed_by = ?, owed_until = clock_timestamp() + ? * interval '1 s'"
                   " WHERE sequence = ? AND number = ?",
                   INTEGER(database->engine.node), INTEGER(SECONDS_TO_FILL), INTEGER(row->key), INTEGER(reply.number));
    return true;
}

void lt_tables_settle_replies(struct lt_database *database, struct lt_state_row *row, struct lt_range numbers)
{
    if (row->state.reply_count >= numbers.lower && row->state.reply_count <= numbers.upper)
        row->latest = (struct lt_latest_reply){0};
    if (row->older_count)
        row->older_count -=
            LT_CHANGE(database, "DELETE FROM replies WHERE sequence = ? AND reply_number BETWEEN ? AND ?",
                      INTEGER(row->key), INTEGER(numbers.lower), INTEGER(numbers.upper));
}

static void settle(struct lt_database *database, const struct lt_reply_settle *action)
{
    struct lt_state_row before = lt_tables_get_state(database, action->key);
    struct lt_state_row row = before;
    lt_tables_settle_replies(database, &row, action->numbers);
    if (row.older_count != before.older_count || row.latest.number != before.latest.number)
        lt_tables_put_state(database, &row);
}

static void get(struct lt_database *database, struct lt_reply_action *action)
{
    struct lt_state_row row = lt_tables_get_state(database, action->key);
    action->is_found = row.latest.number == action->number;
    action->reply_number = row.state.reply_count;
    action->job = row.latest.job;
    action->reply = row.latest.content;
    action->is_coming = false;
    if (action->is_found)
        return;
    struct lt_rows *older = LT_QUERY(
        database, "SELECT reply_number, job, content, " IS_COMING " FROM replies WHERE sequence = ?2 AND number = ?3",
        INTEGER(database->engine.node), INTEGER(action->key), INTEGER(action->number));
    action->is_found = lt_database_next(database, older);
    if (!action->is_found)
        return;
    action->reply_number = lt_column_integer(older, 0);
    action->job = lt_column_string(database, older, 1);
    action->reply = lt_column_bytes(database, older, 2);
    action->is_coming = !action->reply.size && lt_column_integer(older, 3);
}

void lt_tables_reply_operation(struct lt_database *database, struct lt_operation *operation)
{
    struct lt_reply_action *action = (struct lt_reply_action *)operation;
    if (operation->kind == LT_REPLY_SETTLE)
        settle(database, (struct lt_reply_settle *)operation);
    else if (operation->kind == LT_REPLY_GET)
        get(database, action);
    else
        LT_EXECUTE(database, "UPDATE replies SET content = ? WHERE sequence = ? AND number = ?", BLOB(action->reply),
                   INTEGER(action->key), INTEGER(action->number));
}
