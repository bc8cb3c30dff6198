#include "store/inbox.h"

#include "store/tables/operations.h"

#define ALL_ACCOUNTS ""

enum {
    ROW_BYTES = 256 /* what a request counts for beside its content */
};

static bool has_room(struct lt_database *database, const char *account, int64_t size, int64_t most)
{
    int64_t bytes = LT_NUMBER(database, "SELECT bytes FROM inbox_accounts WHERE name = ?", TEXT(account));
    return !bytes || size <= most - bytes;
}

static void charge(struct lt_database *database, const char *account, int64_t size)
{
    LT_EXECUTE(database,
               "INSERT INTO inbox_accounts VALUES (?1, ?3), (?2, ?3)"
               " ON CONFLICT (name) DO UPDATE SET bytes = inbox_accounts.bytes + ?3",
               TEXT(account), TEXT(ALL_ACCOUNTS), INTEGER(size));
    if (size < 0)
        LT_EXECUTE(database, "DELETE FROM inbox_accounts WHERE name = ? AND bytes = 0", TEXT(account));
}

static bool keep(struct lt_database *database, struct lt_inbox_keep *request)
{
    int64_t size = (int64_t)request->content.size + ROW_BYTES;
    request->is_account_full = !has_room(database, request->account, size, request->most_for_account);
    if (request->is_account_full || !has_room(database, ALL_ACCOUNTS, size, request->most))
        return false;
    LT_EXECUTE(database,
               "INSERT INTO inbox (queue, number, account, size, ready_at)"
               " VALUES (?1, ?2, ?3, ?4, iif(?1 IS NULL, 0, NULL))",
               TEXT(request->queue), INTEGER(request->number), TEXT(request->account), INTEGER(size));
    LT_EXECUTE(database, "INSERT INTO inbox_contents VALUES (last_insert_rowid(), ?)", BLOB(request->content));
    charge(database, request->account, size);
    return true;
}

static void remove_request(struct lt_database *database, int64_t id)
{
    struct lt_rows *row = LT_QUERY(database, "SELECT account, size FROM inbox WHERE id = ?", INTEGER(id));
    if (!lt_database_next(database, row))
        return;
    const char *account = lt_column_string(database, row, 0);
    int64_t size = lt_column_integer(row, 1);
    lt_database_close_statements(database);
    LT_EXECUTE(database, "DELETE FROM inbox WHERE id = ?", INTEGER(id));
    LT_EXECUTE(database, "DELETE FROM inbox_contents WHERE id = ?", INTEGER(id));
    charge(database, account, -size);
}

static void release(struct lt_database *database, struct lt_inbox_release *request)
{
    request->was_held = LT_CHANGE(
        database, "UPDATE inbox SET ready_at = 0 WHERE queue = ? AND number = ? AND ready_at IS NULL AND token = 0",
        TEXT(request->queue), INTEGER(request->number));
}

static void claim_requests(struct lt_database *database, struct lt_inbox_claim *claim)
{
    claim->requests = NULL;
    claim->count = 0;
    size_t bytes = 0;
    struct lt_rows *rows = lt_database_scan(database, "SELECT ready_at, id, deferrals, is_begun, job, size FROM inbox"
                                                      " WHERE ready_at IS NOT NULL ORDER BY ready_at, id");
    while ((claim->has_more = lt_database_next(database, rows))) {
        claim->next_at = lt_column_integer(rows, 0);
        if (claim->next_at > claim->now || claim->count == claim->most || bytes >= claim->most_bytes)
            break;
        *LT_PUSH(database->arena, claim->requests, claim->count) = (struct lt_claimed_request){
            .id = lt_column_integer(rows, 1),
            .deferrals = lt_column_integer(rows, 2),
            .is_begun = lt_column_integer(rows, 3),
            .job = lt_column_string(database, rows, 4),
        };
        bytes += (size_t)lt_column_integer(rows, 5);
    }
    lt_database_close_statements(database);
    for (size_t i = 0; i < claim->count; i++) {
        struct lt_argument id = INTEGER(claim->requests[i].id);
        LT_EXECUTE(database, "UPDATE inbox SET ready_at = NULL, awaited = NULL, token = ?, holder = ? WHERE id = ?",
                   INTEGER(claim->token), INTEGER(database->engine.node), id);
        struct lt_rows *row = LT_QUERY(database, "SELECT content FROM inbox_contents WHERE id = ?", id);
        if (lt_database_next(database, row))
            claim->requests[i].content = lt_column_bytes(database, row, 0);
    }
}

static void defer(struct lt_database *database, const struct lt_inbox_action *action)
{
    int64_t job = !action->awaits_job_until ? 0
                                            : LT_NUMBER(database,
                                                        "SELECT jobs.number FROM inbox JOIN jobs ON jobs.id = job"
                                                        " WHERE inbox.id = ? AND state < 2",
                                                        INTEGER(action->id));
    LT_EXECUTE(database,
               "UPDATE inbox SET token = 0, ready_at = ?, awaited = nullif(?, 0), deferrals = deferrals + 1"
               " WHERE id = ?",
               INTEGER(job ? action->awaits_job_until : action->ready_at), INTEGER(job), INTEGER(action->id));
}

static bool act_on_claimed(struct lt_database *database, const struct lt_inbox_action *action)
{
    if (LT_NUMBER(database, "SELECT token FROM inbox WHERE id = ?", INTEGER(action->id)) != action->token)
        return false;
    if (action->operation.kind == LT_INBOX_DEFER)
        defer(database, action);
    else if (action->operation.kind == LT_INBOX_FINISH || action->sequel->has_no_reply)
        remove_request(database, action->id);
    else
        LT_EXECUTE(database, "UPDATE inbox SET is_begun = 1, job = ifnull(?, job) WHERE id = ?",
                   TEXT(action->sequel->job), INTEGER(action->id));
    return true;
}

void lt_tables_wake_inbox(struct lt_database *database, int64_t job)
{
    if (LT_SELDOM(database, "SELECT 1 FROM inbox WHERE awaited = ?", INTEGER(job)))
        LT_EXECUTE(database, "UPDATE inbox SET ready_at = 0, awaited = NULL WHERE awaited = ?", INTEGER(job));
}

bool lt_tables_inbox_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_INBOX_KEEP)
        return keep(database, (struct lt_inbox_keep *)operation);
    if (operation->kind == LT_INBOX_RELEASE)
        release(database, (struct lt_inbox_release *)operation);
    else if (operation->kind == LT_INBOX_CLAIM)
        claim_requests(database, (struct lt_inbox_claim *)operation);
    else
        return act_on_claimed(database, (struct lt_inbox_action *)operation);
    return true;
}
