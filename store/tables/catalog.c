#include "store/catalog.h"

#include "store/tables/operations.h"

/* Versions that came from a folder, and that neither a node nor a job that may yet run has a use for. The last 20 stay,
 * for a node that has yet to report its version, and for requests that began just before a reload. */
#define FORGET_OLD_VERSIONS                                                                                  \
    "DELETE FROM versions WHERE version NOT IN (SELECT version FROM versions ORDER BY number DESC LIMIT 20)" \
    " AND version NOT IN (SELECT version FROM version_pieces UNION SELECT version FROM node_reports)"        \
    " AND version NOT IN (SELECT version FROM jobs WHERE state <> 2 AND task <> '')"

/* A restart on the same version writes nothing. */
static void put_version(struct lt_database *database, const struct lt_version_action *action)
{
    LT_EXECUTE(
        database,
        "INSERT INTO versions VALUES (?, (SELECT coalesce(max(number), 0) + 1 FROM versions), ?)"
        " ON CONFLICT (version) DO UPDATE SET number = excluded.number WHERE versions.number < excluded.number - 1",
        TEXT(action->version), BLOB(action->files));
    lt_database_run(database, FORGET_OLD_VERSIONS);
}

static bool act_on_version(struct lt_database *database, struct lt_version_action *action)
{
    if (action->operation.kind == LT_VERSION_PUT) {
        put_version(database, action);
        return true;
    }
    struct lt_rows *row = LT_QUERY(database, "SELECT files FROM versions WHERE version = ?", TEXT(action->version));
    if (!lt_database_next(database, row))
        return false;
    action->files = lt_column_bytes(database, row, 0);
    return true;
}

static bool act_on_mark(struct lt_database *database, struct lt_mark_action *action)
{
    int64_t value = LT_NUMBER(database, "SELECT value FROM marks WHERE name = ?", TEXT(action->name));
    if (action->operation.kind == LT_MARK_GET) {
        action->value = value;
        return true;
    }
    if (value == action->expected && !action->value)
        LT_EXECUTE(database, "DELETE FROM marks WHERE name = ?", TEXT(action->name));
    else if (value == action->expected)
        LT_EXECUTE(database, "INSERT INTO marks VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = ?2",
                   TEXT(action->name), INTEGER(action->value));
    return value == action->expected;
}

static bool change_component(struct lt_database *database, const struct lt_component_change *change)
{
    const struct lt_component_setting *setting = &change->setting;
    if (change->operation.kind == LT_COMPONENT_STOP)
        LT_EXECUTE(database, "INSERT INTO components VALUES (?, ?, 0) ON CONFLICT (name) DO UPDATE SET is_stopped = ?2",
                   TEXT(setting->name), INTEGER(setting->is_stopped));
    else
        LT_EXECUTE(database, "INSERT INTO components VALUES (?, 0, ?) ON CONFLICT (name) DO UPDATE SET instances = ?2",
                   TEXT(setting->name), INTEGER(setting->instances));
    LT_EXECUTE(database, "DELETE FROM components WHERE name = ? AND is_stopped = 0 AND instances = 0",
               TEXT(setting->name));
    return true;
}

static bool list_components(struct lt_database *database, struct lt_component_list *list)
{
    struct lt_rows *rows =
        lt_database_query(database, "SELECT name, is_stopped, instances FROM components ORDER BY name", NULL);
    list->count = 0;
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, list->settings, list->count) = (struct lt_component_setting){
            lt_column_string(database, rows, 0), lt_column_integer(rows, 1), lt_column_integer(rows, 2)};
    return true;
}

static bool use_nonce(struct lt_database *database, const struct lt_nonce_use *use)
{
    if (!LT_CHANGE_ONE(database, "INSERT INTO nonces VALUES (?, ?) ON CONFLICT DO NOTHING", BLOB(use->digest),
                       INTEGER(use->expires_at)))
        return false;
    if (LT_SELDOM(database, "SELECT 1 FROM nonces WHERE expires_at < ? LIMIT 1", INTEGER(use->purge_before)))
        LT_EXECUTE(database,
                   "DELETE FROM nonces WHERE digest IN (SELECT digest FROM nonces WHERE expires_at < ? LIMIT 16)",
                   INTEGER(use->purge_before));
    return true;
}

bool lt_tables_catalog_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_BLOB_LIST) {
        lt_tables_list_blobs(database, (struct lt_blob_list *)operation);
        return true;
    }
    if (operation->kind == LT_COMPONENT_LIST)
        return list_components(database, (struct lt_component_list *)operation);
    if (operation->kind == LT_COMPONENT_STOP || operation->kind == LT_COMPONENT_SIZE)
        return change_component(database, (struct lt_component_change *)operation);
    if (operation->kind == LT_NONCE_USE)
        return use_nonce(database, (struct lt_nonce_use *)operation);
    if (operation->kind == LT_VERSION_PUT || operation->kind == LT_VERSION_GET)
        return act_on_version(database, (struct lt_version_action *)operation);
    return act_on_mark(database, (struct lt_mark_action *)operation);
}
