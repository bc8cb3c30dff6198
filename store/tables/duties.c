/* Duties, reports and memos. Only PostgreSQL has the table `nodes`, of those that are alive. */
#include "store/duties.h"

#include "store/tables/operations.h"

#define IS_DEAD(node) node " NOT IN (SELECT id FROM nodes)"

enum {
    MOST_MEMOS = 256
};

bool lt_tables_claim_duty(struct lt_database *database, const char *name)
{
    bool is_own = LT_CHANGE(database,
                            "INSERT INTO duties VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET node = ?2"
                            " WHERE duties.node = ?2 OR " IS_DEAD("duties.node"),
                            TEXT(name), INTEGER(database->engine.node));
    /* A new steward reads all subscriptions, so it needs no word of them. */
    if (is_own && lt_same(name, LT_STEWARDSHIP))
        lt_database_run(database, "DELETE FROM memos WHERE node = 0");
    return is_own;
}

bool lt_tables_tell_steward(struct lt_database *database, const char *subscription, bool is_new)
{
    return database->engine.has_company &&
           LT_CHANGE(database,
                     "INSERT INTO memos (node, subscription, number) SELECT 0, ?, ?"
                     " WHERE NOT EXISTS (SELECT 1 FROM duties WHERE name = '" LT_STEWARDSHIP "' AND node = ?)",
                     TEXT(subscription), INTEGER(is_new), INTEGER(database->engine.node));
}

static void put_report(struct lt_database *database, const struct lt_report_put *put)
{
    if (!put->content.size)
        LT_EXECUTE(database, "DELETE FROM reports WHERE node = ?", INTEGER(database->engine.node));
    else
        LT_EXECUTE(database, "INSERT INTO reports VALUES (?1, ?2) ON CONFLICT (node) DO UPDATE SET content = ?2",
                   INTEGER(database->engine.node), BLOB(put->content));
    if (!put->drops_dead)
        return;
    lt_database_run(database, "DELETE FROM reports WHERE " IS_DEAD("node"));
    lt_database_run(database, "DELETE FROM duties WHERE " IS_DEAD("node"));
    lt_database_run(database, "DELETE FROM memos WHERE node <> 0 AND " IS_DEAD("node"));
}

static void list_reports(struct lt_database *database, struct lt_report_list *list)
{
    list->steward =
        LT_NUMBER(database, "SELECT node FROM duties WHERE name = ? AND NOT " IS_DEAD("node"), TEXT(LT_STEWARDSHIP));
    list->reports = NULL;
    list->count = 0;
    struct lt_rows *rows =
        LT_QUERY(database, "SELECT node, content FROM reports WHERE node <> ?", INTEGER(database->engine.node));
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, list->reports, list->count) =
            (struct lt_report){lt_column_integer(rows, 0), lt_column_bytes(database, rows, 1)};
}

static void send_memo(struct lt_database *database, struct lt_memo_send *memo)
{
    if (memo->job)
        memo->node = LT_NUMBER(database,
                               "SELECT holder FROM jobs JOIN tuples ON tuples.id = jobs.tuple"
                               " WHERE jobs.id = ? AND holder <> ?",
                               TEXT(memo->job), INTEGER(database->engine.node));
    if (memo->node)
        LT_EXECUTE(database,
                   "INSERT INTO memos (node, number, content) VALUES (?, (SELECT signals FROM jobs WHERE id = ?), ?)",
                   INTEGER(memo->node), TEXT(memo->job), BLOB(memo->content));
}

static void take_memos(struct lt_database *database, struct lt_memo_take *take)
{
    int64_t node = database->engine.node;
    int64_t ids[MOST_MEMOS];
    take->memos = NULL;
    take->count = 0;
    struct lt_rows *rows = LT_QUERY(
        database, "SELECT id, content, subscription, number FROM memos WHERE node IN (?, ?) ORDER BY id LIMIT ?",
        INTEGER(node), INTEGER(take->is_steward ? 0 : node), INTEGER(MOST_MEMOS));
    while (lt_database_next(database, rows)) {
        ids[take->count] = lt_column_integer(rows, 0);
        *LT_PUSH(database->arena, take->memos, take->count) = (struct lt_memo){
            lt_column_bytes(database, rows, 1), lt_column_string(database, rows, 2), lt_column_integer(rows, 3)};
    }
    take->has_more = take->count == MOST_MEMOS;
    for (size_t i = 0; i < take->count; i++) {
        LT_EXECUTE(database, "DELETE FROM memos WHERE id = ?", INTEGER(ids[i]));
        if (take->memos[i].subscription)
            take->memos[i].stored = lt_tables_find_subscription(database, take->memos[i].subscription);
    }
}

bool lt_tables_duty_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_DUTY_CLAIM)
        return lt_tables_claim_duty(database, ((struct lt_duty_action *)operation)->name);
    if (operation->kind == LT_DUTY_RELEASE)
        LT_EXECUTE(database, "DELETE FROM duties WHERE name = ? AND node = ?",
                   TEXT(((struct lt_duty_action *)operation)->name), INTEGER(database->engine.node));
    else if (operation->kind == LT_REPORT_PUT)
        put_report(database, (struct lt_report_put *)operation);
    else if (operation->kind == LT_REPORT_LIST)
        list_reports(database, (struct lt_report_list *)operation);
    else if (operation->kind == LT_MEMO_SEND)
        send_memo(database, (struct lt_memo_send *)operation);
    else
        take_memos(database, (struct lt_memo_take *)operation);
    return true;
}
