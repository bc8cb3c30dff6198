#include "store/tables/operations.h"

#define MATCHED_MARK "'events/matched'"
#define SUBSCRIPTIONS \
    "SELECT id, courier, cursor, is_behind, lanes, expires_at, is_paused, ending, reason, terms FROM subscriptions"

/* A new one is stored as behind: events may be matched before its node has heard of it. */
static void put(struct lt_database *database, struct lt_subscription_action *action)
{
    struct lt_stored_subscription *row = &action->subscription;
    row->cursor = lt_tables_log_locate(database, action->start);
    if (action->topic) {
        int64_t next = LT_NUMBER(database,
                                 "SELECT max(?2 + 1, number + 1 - max(records, 1)) FROM events"
                                 " WHERE topic = ?1 AND number > ?2 ORDER BY number LIMIT 1",
                                 TEXT(action->topic), INTEGER(row->cursor));
        row->cursor = next ? next - 1 : lt_tables_log_head(database);
    }
    action->is_new = !LT_CHANGE(
        database, "UPDATE subscriptions SET courier = ?, terms = ?, expires_at = ? WHERE id = ? AND ending = 0",
        TEXT(row->courier), BLOB(row->terms), INTEGER(row->expires_at), TEXT(row->id));
    action->is_passed_on = lt_tables_tell_steward(database, row->id, action->is_new);
    if (!action->is_new)
        return;
    LT_EXECUTE(database, "DELETE FROM subscriptions WHERE id = ?", TEXT(row->id));
    LT_EXECUTE(database, "INSERT INTO subscriptions VALUES (?, ?, ?, 1, NULL, ?, 0, 0, NULL, ?)", TEXT(row->id),
               TEXT(row->courier), INTEGER(row->cursor), INTEGER(row->expires_at), BLOB(row->terms));
}

static int64_t change(struct lt_database *database, enum lt_operation_kind kind,
                      const struct lt_stored_subscription *row)
{
    if (kind == LT_SUBSCRIPTION_MOVE)
        return LT_CHANGE_ONE(database, "UPDATE subscriptions SET cursor = ?, is_behind = ?, lanes = ? WHERE id = ?",
                             INTEGER(row->cursor), INTEGER(row->is_behind), BLOB(row->lanes), TEXT(row->id));
    if (kind == LT_SUBSCRIPTION_RENEW)
        return LT_CHANGE_ONE(database, "UPDATE subscriptions SET expires_at = ? WHERE id = ? AND ending = 0",
                             INTEGER(row->expires_at), TEXT(row->id));
    if (kind == LT_SUBSCRIPTION_PAUSE)
        return LT_CHANGE_ONE(database, "UPDATE subscriptions SET is_paused = ? WHERE id = ? AND ending = 0",
                             INTEGER(row->is_paused), TEXT(row->id));
    if (kind == LT_SUBSCRIPTION_END)
        return LT_CHANGE_ONE(database, "UPDATE subscriptions SET ending = ?, reason = ? WHERE id = ?",
                             INTEGER(row->ending), TEXT(row->reason), TEXT(row->id));
    return LT_CHANGE_ONE(database, "DELETE FROM subscriptions WHERE id = ?", TEXT(row->id));
}

static struct lt_stored_subscription subscription_of(struct lt_database *database, struct lt_rows *row)
{
    return (struct lt_stored_subscription){
        .id = lt_column_string(database, row, 0),
        .courier = lt_column_string(database, row, 1),
        .cursor = lt_column_integer(row, 2),
        .is_behind = lt_column_integer(row, 3),
        .lanes = lt_column_bytes(database, row, 4),
        .expires_at = lt_column_integer(row, 5),
        .is_paused = lt_column_integer(row, 6),
        .ending = lt_column_integer(row, 7),
        .reason = lt_column_string(database, row, 8),
        .terms = lt_column_bytes(database, row, 9),
    };
}

const struct lt_stored_subscription *lt_tables_find_subscription(struct lt_database *database, const char *id)
{
    struct lt_rows *row = LT_QUERY(database, SUBSCRIPTIONS " WHERE id = ?", TEXT(id));
    if (!lt_database_next(database, row))
        return NULL;
    struct lt_stored_subscription *found = LT_NEW(database->arena, struct lt_stored_subscription);
    *found = subscription_of(database, row);
    return found;
}

static void list_subscriptions(struct lt_database *database, struct lt_subscription_list *list)
{
    list->subscriptions = NULL;
    list->count = 0;
    struct lt_rows *rows =
        LT_QUERY(database, SUBSCRIPTIONS " WHERE id > ?1 AND (?2 IS NULL OR courier = ?2) ORDER BY id LIMIT ?3",
                 TEXT(list->after), TEXT(list->courier), INTEGER(list->most));
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, list->subscriptions, list->count) = subscription_of(database, rows);
}

static void raise_mark(struct lt_database *database, struct lt_subscription_matched *matched)
{
    int64_t mark = lt_database_number(
        database, lt_database_query(database, "SELECT value FROM marks WHERE name = " MATCHED_MARK, NULL));
    if (matched->offset > mark)
        LT_EXECUTE(database,
                   "INSERT INTO marks VALUES (" MATCHED_MARK ", ?) ON CONFLICT (name) DO UPDATE SET value = ?1",
                   INTEGER(matched->offset));
    else
        matched->offset = mark;
}

bool lt_tables_subscription_operation(struct lt_database *database, struct lt_operation *operation)
{
    struct lt_subscription_action *action = (struct lt_subscription_action *)operation;
    if (operation->kind == LT_SUBSCRIPTION_PUT)
        put(database, action);
    else if (operation->kind == LT_SUBSCRIPTION_LIST)
        list_subscriptions(database, (struct lt_subscription_list *)operation);
    else if (operation->kind == LT_SUBSCRIPTION_MATCHED)
        raise_mark(database, (struct lt_subscription_matched *)operation);
    else if (!change(database, operation->kind, &action->subscription))
        return !action->must_exist;
    else if (operation->kind == LT_SUBSCRIPTION_DROP)
        action->is_passed_on = lt_tables_tell_steward(database, action->subscription.id, false);
    return true;
}
