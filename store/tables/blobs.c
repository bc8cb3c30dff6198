/* Which blobs are still needed.
 *
 * A shared store keeps a blob's pieces while any node has a *hold* on it, which a node has on each that it may have in
 * memory. It gets one before the first piece that it writes, or in the transaction in which it reads the name. The last
 * hold is given up only alone, when no row names the blob and so none ever will; and those of the dead are inherited.
 */
#include <stdlib.h>

#include "base/blob.h"
#include "store/catalog.h"
#include "store/tables/operations.h"
#include "store/tables/schema.h"

struct lt_blob_sighting {
    struct lt_arena *arena;
    struct lt_text packed;
    const struct lt_blob_sighting *next;
};

/* That byte begins a packed value with a name in it (base/pack.h). */
void lt_tables_sight_blobs(struct lt_database *database, struct lt_text bytes)
{
    if (!database->engine.has_company || !lt_text_starts_with(bytes, "\xff"))
        return;
    struct lt_blob_sighting *sighting = LT_NEW(database->arena, struct lt_blob_sighting);
    *sighting = (struct lt_blob_sighting){database->arena, bytes, database->sightings};
    database->sightings = sighting;
}

static void register_names(struct lt_database *database, struct lt_rows *rows)
{
    while (lt_database_next(database, rows))
        lt_blob_enter(NULL, lt_column_view(rows, 0));
    lt_database_close_statements(database);
}

/* Text that only looks like a name has no hold, and stays text. */
void lt_tables_hold_blobs(struct lt_database *database)
{
#define KNOWN " FROM blob_holds WHERE name = ANY (string_to_array(?1, ' '))"
    struct lt_buffer names = {0};
    for (const struct lt_blob_sighting *sighting = database->sightings; sighting; sighting = sighting->next)
        for (struct lt_text rest = sighting->packed, name; (name = lt_blob_next_name(&rest)).size;)
            lt_buffer_format(&names, "%.*s ", (int)name.size, name.data);
    if (!names.size)
        return;
    const char *list = lt_buffer_string(&names);
    LT_EXECUTE(database, "INSERT INTO blob_holds SELECT name, ?2" KNOWN " ON CONFLICT DO NOTHING", TEXT(list),
               INTEGER(database->engine.node));
    register_names(
        database, LT_QUERY(database, "SELECT name" KNOWN " AND node = ?2", TEXT(list), INTEGER(database->engine.node)));
    for (const struct lt_blob_sighting *sighting = database->sightings; sighting; sighting = sighting->next)
        lt_blobs_hold(sighting->arena, sighting->packed);
    lt_buffer_free(&names);
}

/* The pieces are asked, name by name, since `migrate` makes no holds, and a node that was frozen may have added a piece
 * after its burial. */
void lt_tables_inherit_blobs(struct lt_database *database)
{
    lt_database_run(database, "DELETE FROM blob_holds WHERE node NOT IN (SELECT id FROM nodes)");
    register_names(database,
                   LT_QUERY(database,
                            "WITH RECURSIVE blobs AS (SELECT min(name) AS name FROM blob_pieces UNION ALL"
                            "  SELECT (SELECT min(name) FROM blob_pieces WHERE name > blobs.name) FROM blobs"
                            "  WHERE name IS NOT NULL)"
                            " INSERT INTO blob_holds SELECT name, ? FROM blobs WHERE name IS NOT NULL"
                            " AND NOT EXISTS (SELECT 1 FROM blob_holds WHERE name = blobs.name) RETURNING name",
                            INTEGER(database->engine.node)));
}

static int compare_names(const void *left, const void *right)
{
    return memcmp(((const struct lt_text *)left)->data, ((const struct lt_text *)right)->data, LT_BLOB_NAME_SIZE);
}

static void let_go(struct lt_database *database, struct lt_blob_list *list)
{
    /* An earlier unit of this group may have read a name, and deleted its last row. */
    lt_tables_hold_blobs(database);
    if (list->count)
        qsort(list->names, list->count, sizeof *list->names, compare_names);
    struct lt_rows *rows =
        LT_QUERY(database,
                 "SELECT name, EXISTS (SELECT 1 FROM blob_holds WHERE name = own.name AND node <> ?1)"
                 " FROM blob_holds AS own WHERE node = ?1",
                 INTEGER(database->engine.node));
    while (lt_database_next(database, rows)) {
        struct lt_text name = lt_column_view(rows, 0);
        if (lt_blob_hold(NULL, name))
            continue;
        if (lt_column_integer(rows, 1))
            LT_EXECUTE(database, "DELETE FROM blob_holds WHERE name = ? AND node = ?", TEXT(name.data),
                       INTEGER(database->engine.node));
        else if (list->count && bsearch(&name, list->names, list->count, sizeof name, compare_names))
            lt_blob_enter(NULL, name);
        else
            *LT_PUSH(database->arena, list->abandoned, list->abandoned_count) = lt_text_copy(database->arena, name);
    }
}

void lt_tables_list_blobs(struct lt_database *database, struct lt_blob_list *list)
{
    struct lt_rows *rows = lt_database_scan(database, lt_blob_holders_sql);
    list->count = list->abandoned_count = 0;
    while (lt_database_next(database, rows))
        for (struct lt_text rest = lt_column_view(rows, 0), name; (name = lt_blob_next_name(&rest)).size;)
            *LT_PUSH(database->arena, list->names, list->count) = lt_text_copy(database->arena, name);
    if (list->lets_go)
        let_go(database, list);
}
