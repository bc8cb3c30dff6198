#include "store/flows.h"

#include "store/tables/operations.h"

static void put(struct lt_database *database, const struct lt_flow_row *row)
{
    if (row->content.size)
        LT_EXECUTE(database, "INSERT INTO flows VALUES (?, ?, ?) ON CONFLICT (flow, stage) DO UPDATE SET content = ?3",
                   TEXT(row->flow), TEXT(row->stage), BLOB(row->content));
    else
        LT_EXECUTE(database, "DELETE FROM flows WHERE flow = ? AND stage = ?", TEXT(row->flow), TEXT(row->stage));
}

static void list_rows(struct lt_database *database, struct lt_flow_list *list)
{
    struct lt_rows *rows =
        lt_database_query(database, "SELECT flow, stage, content FROM flows ORDER BY flow, stage", NULL);
    list->rows = NULL;
    list->count = 0;
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, list->rows, list->count) =
            (struct lt_flow_row){lt_column_string(database, rows, 0), lt_column_string(database, rows, 1),
                                 lt_column_bytes(database, rows, 2)};
}

/* The first entry may be a batch that begins before the offset, and a link has -1 records. */
static void count_backlog(struct lt_database *database, struct lt_flow_backlog *backlog)
{
    struct lt_rows *row =
        LT_QUERY(database,
                 "SELECT sum(min(max(records, 1), number - ?2)), min(time) FROM (SELECT number, time, records"
                 " FROM events WHERE topic = ?1 AND number > ?2 ORDER BY number LIMIT ?3) AS entries"
                 " WHERE records >= 0",
                 TEXT(backlog->topic), INTEGER(backlog->after), INTEGER(LT_MOST_BACKLOG_ENTRIES));
    if (lt_database_next(database, row)) {
        backlog->count = lt_column_integer(row, 0);
        backlog->oldest = lt_column_integer(row, 1);
    }
}

bool lt_tables_flow_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_FLOW_PUT)
        put(database, &((struct lt_flow_put *)operation)->row);
    else if (operation->kind == LT_FLOW_LIST)
        list_rows(database, (struct lt_flow_list *)operation);
    else
        count_backlog(database, (struct lt_flow_backlog *)operation);
    return true;
}
