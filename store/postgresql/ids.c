/* The ids of tuples and the numbers of jobs, where several nodes give them. They come from sequences, which lock
 * nothing. None is kept for a later transaction, so what is written after an acknowledgement has a higher one. */
#ifdef LT_HAS_POSTGRESQL

#include "store/postgresql/node.h"

void lt_ids_start(struct lt_store_node *node)
{
    struct lt_database *database = &node->postgresql.database;
    lt_database_find_last_ids(database);
    LT_EXECUTE(database,
               "SELECT (SELECT setval('tuple_ids', ?1) FROM tuple_ids WHERE last_value <= ?1),"
               " (SELECT setval('job_numbers', ?2) FROM job_numbers WHERE last_value <= ?2)",
               INTEGER(database->last_ids[LT_TUPLE_ID]), INTEGER(database->last_ids[LT_JOB_NUMBER]));
}

void lt_ids_draw(struct lt_store_node *node, const size_t wanted[LT_ID_KINDS])
{
    struct lt_database *database = &node->postgresql.database;
    for (int kind = 0; kind < LT_ID_KINDS; kind++)
        node->ids[kind].count = node->ids[kind].used = 0;
    if (!wanted[LT_TUPLE_ID] && !wanted[LT_JOB_NUMBER])
        return;
    struct lt_rows *rows = LT_QUERY(database,
                                    "SELECT CASE WHEN n <= ?1 THEN nextval('tuple_ids') END,"
                                    " CASE WHEN n <= ?2 THEN nextval('job_numbers') END"
                                    " FROM generate_series(1, min(max(?1, ?2), ?3)) AS n",
                                    INTEGER(wanted[LT_TUPLE_ID]), INTEGER(wanted[LT_JOB_NUMBER]), INTEGER(LT_MOST_IDS));
    while (lt_database_next(database, rows))
        for (int kind = 0; kind < LT_ID_KINDS; kind++)
            if (lt_column_integer(rows, kind))
                node->ids[kind].items[node->ids[kind].count++] = lt_column_integer(rows, kind);
}

int64_t lt_ids_next(struct lt_database *database, enum lt_id_kind kind)
{
    struct lt_store_node *node = lt_store_node_of(&database->engine);
    struct lt_ids *ids = &node->ids[kind];
    if (ids->used == ids->count) {
        size_t wanted[LT_ID_KINDS] = {node->needs.ids[LT_TUPLE_ID], node->needs.ids[LT_JOB_NUMBER]};
        wanted[kind]++;
        lt_ids_draw(node, wanted);
    }
    return ids->used < ids->count ? ids->items[ids->used++] : 0;
}

#endif
