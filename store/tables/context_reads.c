#include "store/tables/contexts.h"

enum {
    MOST_VISITED = 256,
    MOST_BYTES = 2 * 1024 * 1024, /* after which a batch takes no further context */
};

#define COLUMNS                                                                                                   \
    "SELECT number, id, contexts.name, parent, type, owner, account, state, depth, contexts.version, created_at," \
    " contexts.expires_at, participants, size, bytes, access, position, checksum FROM "

#define ITEMS                                                                                                         \
    "SELECT kind, name, value, expires_at, version FROM context_items WHERE context = ?1 AND expires_at NOT BETWEEN " \
    "1 AND ?2"

static struct lt_stored_context context_in(struct lt_database *database, struct lt_rows *row)
{
    return (struct lt_stored_context){
        .number = lt_column_integer(row, 0),
        .id = lt_column_string(database, row, 1),
        .name = lt_column_string(database, row, 2),
        .parent = lt_column_string(database, row, 3),
        .type = lt_column_string(database, row, 4),
        .owner = lt_column_string(database, row, 5),
        .account = lt_column_string(database, row, 6),
        .state = (enum lt_context_state)lt_column_integer(row, 7),
        .depth = lt_column_integer(row, 8),
        .version = lt_column_integer(row, 9),
        .created_at = lt_column_integer(row, 10),
        .expires_at = lt_column_integer(row, 11),
        .participants = lt_column_integer(row, 12),
        .size = lt_column_integer(row, 13),
        .bytes = lt_column_integer(row, 14),
        .access = lt_column_bytes(database, row, 15),
        .position = lt_column_integer(row, 16),
        .checksum = lt_column_integer(row, 17),
    };
}

struct lt_stored_context lt_tables_context_find(struct lt_database *database, const char *name, const char *id)
{
    struct lt_rows *row = name ? LT_QUERY(database, COLUMNS "contexts WHERE name = ?", TEXT(name))
                               : LT_QUERY(database, COLUMNS "contexts WHERE id = ? AND name IS NULL", TEXT(id));
    struct lt_stored_context context = {0};
    if (lt_database_next(database, row))
        context = context_in(database, row);
    lt_database_close_statements(database);
    return context;
}

static enum lt_context_right right_to(struct lt_context_guard guard, const struct lt_stored_context *context)
{
    return guard.right ? guard.right(guard.asker, context) : LT_MAY_OWN;
}

enum lt_context_verdict lt_tables_context_open(struct lt_database *database, struct lt_context_action *action,
                                               const char *name, const char *id, enum lt_context_right right)
{
    struct lt_stored_context *context = &action->context;
    *context = lt_tables_context_find(database, name, id);
    action->is_absent = !context->number;
    enum lt_context_right held = context->number ? right_to(action->guard, context) : LT_MAY_NOT_KNOW;
    if (held == LT_MAY_NOT_KNOW)
        return LT_CONTEXT_IS_UNKNOWN;
    if (context->state == LT_CONTEXT_ACTIVE && context->expires_at <= action->now)
        context->state = LT_CONTEXT_EXPIRED;
    if (context->state != LT_CONTEXT_ACTIVE)
        return LT_CONTEXT_HAS_ENDED;
    return held < right ? LT_CONTEXT_IS_FORBIDDEN : LT_CONTEXT_GRANTED;
}

static void collect_items(struct lt_database *database, struct lt_rows *rows, struct lt_stored_context *context)
{
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, context->items, context->item_count) = (struct lt_context_item){
            (enum lt_item_kind)lt_column_integer(rows, 0), lt_column_string(database, rows, 1),
            lt_column_bytes(database, rows, 2), lt_column_integer(rows, 3), lt_column_integer(rows, 4)};
}

static void read_items(struct lt_database *database, struct lt_stored_context *context, enum lt_item_kind last_kind,
                       int64_t now)
{
    collect_items(database,
                  LT_QUERY(database, ITEMS " AND kind <= ?3 ORDER BY kind, name", INTEGER(context->number),
                           INTEGER(now), INTEGER(last_kind)),
                  context);
}

static void read_page(struct lt_database *database, struct lt_context_action *action)
{
    const char *name = action->item.name;
    const char *sql = name ? ITEMS " AND kind = ?3 AND name = ?4 LIMIT ?5"
                           : ITEMS " AND kind = ?3 AND name > ifnull(?4, '') ORDER BY name LIMIT ?5";
    collect_items(database,
                  LT_QUERY(database, sql, INTEGER(action->context.number), INTEGER(action->now),
                           INTEGER(action->item.kind), TEXT(name ? name : action->after), INTEGER(action->most)),
                  &action->context);
}

static void read_one(struct lt_database *database, struct lt_context_action *action)
{
    action->verdict = lt_tables_context_open(database, action, action->given.name, action->given.id, LT_MAY_READ);
    if (action->verdict)
        return;
    if (action->operation.kind == LT_CONTEXT_PAGE)
        read_page(database, action);
    else
        read_items(database, &action->context, LT_ITEM_ENTRY, action->now);
}

/* By the index that the list can use. */
static struct lt_rows *candidates(struct lt_database *database, const struct lt_context_list *list)
{
    if (list->name)
        return LT_QUERY(database, COLUMNS "contexts WHERE name = ? AND number > ?", TEXT(list->name),
                        INTEGER(list->after));
    if (list->parent)
        return LT_SCAN(database, COLUMNS "contexts WHERE parent = ? AND state = 0 AND number > ? ORDER BY number",
                       TEXT(list->parent), INTEGER(list->after));
    if (list->tag_count)
        return LT_SCAN(database,
                       COLUMNS "context_items CROSS JOIN contexts ON number = context"
                               " WHERE kind = 0 AND context_items.name = ? AND context > ? ORDER BY context",
                       TEXT(list->tags[0]), INTEGER(list->after));
    return LT_SCAN(database,
                   COLUMNS "contexts INDEXED BY contexts_active"
                           " WHERE state = 0 AND (name IS NOT NULL) = (? = 1) AND number > ? ORDER BY number",
                   INTEGER(list->is_of_named), INTEGER(list->after));
}

static bool is_listed(struct lt_database *database, const struct lt_context_list *list,
                      const struct lt_stored_context *context)
{
    if (context->expires_at <= list->now || (context->name != NULL) != list->is_of_named ||
        (list->type && !lt_same(list->type, context->type)) || right_to(list->guard, context) == LT_MAY_NOT_KNOW)
        return false;
    for (size_t i = 0; i < list->tag_count; i++)
        if (!LT_NUMBER(database, "SELECT 1 FROM context_items WHERE context = ? AND kind = 0 AND name = ?",
                       INTEGER(context->number), TEXT(list->tags[i])))
            return false;
    return true;
}

static void list_some(struct lt_database *database, struct lt_context_list *list)
{
    list->contexts = NULL;
    list->count = 0;
    list->bytes = list->reached = 0;
    struct lt_rows *rows = candidates(database, list);
    for (int visited = 1; !list->reached && lt_database_next(database, rows); visited++) {
        struct lt_stored_context context = context_in(database, rows);
        if (is_listed(database, list, &context)) {
            read_items(database, &context, list->last_kind, list->now);
            *LT_PUSH(database->arena, list->contexts, list->count) = context;
            list->bytes += list->last_kind == LT_ITEM_TAG ? 0 : context.size;
        }
        if (visited == MOST_VISITED || list->bytes >= MOST_BYTES)
            list->reached = context.number;
    }
}

static struct lt_stored_context *add_due(struct lt_database *database, struct lt_context_due *due, struct lt_rows *row)
{
    struct lt_stored_context *context = LT_PUSH(database->arena, due->contexts, due->count);
    context->id = lt_column_string(database, row, 0);
    context->name = lt_column_string(database, row, 1);
    return context;
}

/* Children come before their parents. Items come before contexts, whose end would take them along. */
static void find_due(struct lt_database *database, struct lt_context_due *due)
{
    due->contexts = NULL;
    due->count = 0;
    LT_EXECUTE(database,
               "DELETE FROM contexts WHERE number IN"
               " (SELECT number FROM contexts WHERE state > 0 AND expires_at <= ? LIMIT ?)",
               INTEGER(due->now - due->memory), INTEGER(MOST_VISITED));
    struct lt_rows *rows =
        LT_QUERY(database,
                 "SELECT id, contexts.name, kind, item.name FROM context_items AS item"
                 " CROSS JOIN contexts ON number = context"
                 " WHERE item.expires_at > 0 AND item.expires_at <= ? ORDER BY item.expires_at LIMIT ?",
                 INTEGER(due->now), INTEGER(MOST_VISITED));
    while (lt_database_next(database, rows)) {
        struct lt_stored_context *context = add_due(database, due, rows);
        *LT_PUSH(database->arena, context->items, context->item_count) = (struct lt_context_item){
            (enum lt_item_kind)lt_column_integer(rows, 2), lt_column_string(database, rows, 3)};
    }
    rows = LT_QUERY(database,
                    "SELECT id, name, bytes FROM contexts WHERE state = 0 AND expires_at <= ?"
                    " ORDER BY expires_at, depth DESC LIMIT ?",
                    INTEGER(due->now), INTEGER(MOST_VISITED));
    for (int64_t bytes = 0; bytes < MOST_BYTES && lt_database_next(database, rows); bytes += lt_column_integer(rows, 2))
        add_due(database, due, rows);
    due->next_due = LT_NUMBER(database,
                              "SELECT min(ifnull((SELECT min(expires_at) FROM context_items WHERE expires_at > 0), ?1),"
                              " ifnull((SELECT min(expires_at) FROM contexts WHERE state = 0), ?1),"
                              " ifnull((SELECT min(expires_at) FROM contexts WHERE state > 0) + ?2, ?1))",
                              INTEGER(INT64_MAX), INTEGER(due->memory));
}

void lt_tables_context_read(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_CONTEXT_LIST)
        list_some(database, (struct lt_context_list *)operation);
    else if (operation->kind == LT_CONTEXT_DUE)
        find_due(database, (struct lt_context_due *)operation);
    else
        read_one(database, (struct lt_context_action *)operation);
}
