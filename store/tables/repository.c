#include "store/repository.h"

#include "store/tables/operations.h"

/* Of a report, with ?1 this node. One that has stopped keeps its row in `nodes` for a moment, with a time long past. */
#define IS_ENROLLED EITHER("id = ?1", "(id = ?1 OR id IN (SELECT id FROM nodes))")
#define IS_ALIVE                                                                                                  \
    EITHER("id = ?1", "id IN (SELECT id FROM nodes WHERE seen_at > clock_timestamp() - interval '3 s' OR id = ?1" \
                      " OR name IN (SELECT application_name FROM pg_stat_activity))")

/* Deployed versions that neither the history, a node nor a job that may yet run has a use for. */
#define UNUSED_VERSIONS                                                                              \
    "SELECT version FROM (SELECT DISTINCT version FROM version_pieces) AS deployed"                  \
    " WHERE version NOT IN (SELECT version FROM deployments UNION SELECT version FROM node_reports)" \
    " AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.version = deployed.version AND state <> 2)"

#define IS_LOOSE "NOT EXISTS (SELECT 1 FROM version_pieces WHERE version_pieces.digest = pieces.digest)"

enum {
    LIFE_OF_LOOSE_PIECES = 24 * 3600 * 1000,
    MOST_LOOSE_PIECES = 16384, /* those of two of the largest versions */
};

static bool act_on_piece(struct lt_database *database, struct lt_piece_action *action)
{
    if (action->operation.kind == LT_PIECE_PUT) {
        LT_EXECUTE(database, "INSERT INTO pieces VALUES (?, ?, ?) ON CONFLICT (digest) DO UPDATE SET put_at = ?2",
                   TEXT(action->digest), INTEGER(action->now), BLOB(action->content));
        if (LT_NUMBER(database, "SELECT count(*) - ? FROM pieces", INTEGER(MOST_LOOSE_PIECES)) > 0)
            LT_EXECUTE(database,
                       "DELETE FROM pieces WHERE " IS_LOOSE " AND digest NOT IN"
                       " (SELECT digest FROM pieces WHERE " IS_LOOSE " ORDER BY put_at DESC LIMIT ?)",
                       INTEGER(MOST_LOOSE_PIECES));
        return true;
    }
    struct lt_rows *row = LT_QUERY(database,
                                   "SELECT content FROM pieces WHERE digest = ?1 AND EXISTS"
                                   " (SELECT 1 FROM version_pieces WHERE digest = ?1 AND is_placed >= ?2)",
                                   TEXT(action->digest), INTEGER(action->is_for_worker));
    if (!lt_database_next(database, row))
        return false;
    action->content = lt_column_bytes(database, row, 0);
    return true;
}

static void read_history(struct lt_database *database, struct lt_deployment_action *action)
{
    action->revision = LT_NUMBER(database, "SELECT value FROM marks WHERE name = ?", TEXT("deployments"));
    action->current = NULL;
    action->history = NULL;
    action->history_count = 0;
    struct lt_rows *rows = LT_QUERY(
        database,
        "SELECT version, deployer, time, is_rolled_back, is_drafted FROM deployments ORDER BY number DESC LIMIT ?",
        INTEGER(LT_KEPT_DEPLOYMENTS + 1));
    while (lt_database_next(database, rows)) {
        struct lt_deployment found = {lt_column_string(database, rows, 0), lt_column_string(database, rows, 1),
                                      lt_column_integer(rows, 2), lt_column_integer(rows, 3),
                                      lt_column_integer(rows, 4)};
        *LT_PUSH(database->arena, action->history, action->history_count) = found;
        if (!action->current && !found.is_rolled_back)
            action->current = found.version;
    }
    lt_database_close_statements(database);
}

static void revise(struct lt_database *database, struct lt_deployment_action *action)
{
    LT_EXECUTE(database, "INSERT INTO marks VALUES ('deployments', ?) ON CONFLICT (name) DO UPDATE SET value = ?1",
               INTEGER(action->revision + 1));
    read_history(database, action);
}

/* Those that were rolled back go first. */
static void forget_the_old(struct lt_database *database, int64_t now)
{
    if (LT_CHANGE(database,
                  "DELETE FROM deployments WHERE number NOT IN"
                  " (SELECT number FROM deployments ORDER BY is_rolled_back, number DESC LIMIT ?)",
                  INTEGER(LT_KEPT_DEPLOYMENTS))) {
        lt_database_run(database, "DELETE FROM versions WHERE version IN (" UNUSED_VERSIONS ")");
        lt_database_run(database, "DELETE FROM version_pieces WHERE version NOT IN (SELECT version FROM versions)");
    }
    LT_EXECUTE(database, "DELETE FROM pieces WHERE put_at < ? AND " IS_LOOSE, INTEGER(now - LIFE_OF_LOOSE_PIECES));
}

static bool may_follow(const struct lt_deployment_action *action)
{
    for (size_t i = 0; action->spares_drafts && i < action->history_count; i++)
        if (action->history[i].version == action->current && action->history[i].is_drafted)
            return lt_same(action->current, action->added.version);
    return !action->follows || lt_same(action->follows, action->current);
}

static bool add_deployment(struct lt_database *database, struct lt_deployment_action *action)
{
    const struct lt_deployment *added = &action->added;
    for (size_t i = 0; i < action->piece_count; i++)
        LT_EXECUTE(database,
                   "INSERT INTO version_pieces VALUES (?, ?, ?) ON CONFLICT (version, digest)"
                   " DO UPDATE SET is_placed = max(version_pieces.is_placed, ?3)",
                   TEXT(added->version), TEXT(action->pieces[i].digest), INTEGER(action->pieces[i].is_placed));
    struct lt_rows *rows = LT_SCAN(database,
                                   "SELECT digest FROM version_pieces WHERE version = ? AND NOT EXISTS"
                                   " (SELECT 1 FROM pieces WHERE pieces.digest = version_pieces.digest)",
                                   TEXT(added->version));
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, action->missing, action->missing_count) = lt_column_string(database, rows, 0);
    lt_database_close_statements(database);
    if (action->missing_count)
        return false;
    if (!lt_same(action->current, added->version)) {
        LT_EXECUTE(database, "INSERT INTO versions VALUES (?, 0, ?) ON CONFLICT DO NOTHING", TEXT(added->version),
                   BLOB(action->inventory));
        LT_EXECUTE(database, "INSERT INTO deployments VALUES (?, ?, ?, ?, 0, ?, ?)", INTEGER(action->revision + 1),
                   TEXT(added->version), TEXT(added->deployer), INTEGER(added->time), INTEGER(!action->current),
                   INTEGER(added->is_drafted));
        forget_the_old(database, added->time);
    }
    revise(database, action);
    return true;
}

static bool undo_deployment(struct lt_database *database, struct lt_deployment_action *action)
{
    if (!LT_CHANGE(database,
                   "UPDATE deployments SET is_rolled_back = ?"
                   " WHERE number = (SELECT max(number) FROM deployments WHERE is_rolled_back = 0)"
                   " AND (is_first = 1 OR number > (SELECT min(number) FROM deployments WHERE is_rolled_back = 0))",
                   INTEGER(true)))
        return false;
    revise(database, action);
    return true;
}

static void keep_report(struct lt_database *database, struct lt_node_report *report)
{
    int64_t id = database->engine.node;
    LT_EXECUTE(database, "DELETE FROM node_reports WHERE NOT " IS_ENROLLED, INTEGER(id));
    LT_EXECUTE(database,
               "INSERT INTO node_reports VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?) ON CONFLICT (id) DO UPDATE"
               " SET version = ?5, problem = ?6, revision = ?7, running = ?8, is_deployed = ?9" IN_POSTGRESQL(
                   " WHERE (node_reports.version, node_reports.problem, node_reports.revision,"
                   " node_reports.running, node_reports.is_deployed) IS DISTINCT FROM (?5, ?6, ?7, ?8, ?9)"),
               INTEGER(id), TEXT(report->name), TEXT(report->url), TEXT(report->labels), TEXT(report->version),
               TEXT(report->problem), INTEGER(report->revision), INTEGER(report->running), INTEGER(report->is_deployed),
               TEXT(report->app));
    report->is_draining = LT_NUMBER(database, "SELECT is_draining FROM node_reports WHERE id = ?", INTEGER(id));
}

static void list_nodes(struct lt_database *database, struct lt_node_action *action)
{
    action->nodes = NULL;
    action->count = 0;
    struct lt_rows *rows = LT_SCAN(database,
                                   "SELECT name, url, labels, version, problem, revision, running, is_deployed,"
                                   " is_draining, app FROM node_reports WHERE " IS_ALIVE " ORDER BY name, id",
                                   INTEGER(database->engine.node));
    while (lt_database_next(database, rows))
        *LT_PUSH(database->arena, action->nodes, action->count) = (struct lt_node_report){
            lt_column_string(database, rows, 0), lt_column_string(database, rows, 1),
            lt_column_string(database, rows, 2), lt_column_string(database, rows, 3),
            lt_column_string(database, rows, 4), lt_column_integer(rows, 5),
            lt_column_integer(rows, 6),          lt_column_integer(rows, 7),
            lt_column_integer(rows, 8),          lt_column_string(database, rows, 9),
        };
}

static bool act_on_nodes(struct lt_database *database, struct lt_node_action *action)
{
    /* Until a node has counted its jobs, nobody must take it for drained. */
    if (action->operation.kind == LT_NODE_DRAIN)
        return LT_CHANGE(database,
                         "UPDATE node_reports SET running = iif(is_draining = ?2, running, -1), is_draining = ?2"
                         " WHERE name = ?3 AND " IS_ALIVE,
                         INTEGER(database->engine.node), INTEGER(action->report.is_draining),
                         TEXT(action->report.name));
    if (action->operation.kind == LT_NODE_REPORT)
        keep_report(database, &action->report);
    else
        list_nodes(database, action);
    return true;
}

bool lt_tables_repository_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind <= LT_PIECE_GET)
        return act_on_piece(database, (struct lt_piece_action *)operation);
    if (operation->kind >= LT_NODE_REPORT)
        return act_on_nodes(database, (struct lt_node_action *)operation);
    struct lt_deployment_action *action = (struct lt_deployment_action *)operation;
    action->missing = NULL;
    action->missing_count = 0;
    read_history(database, action);
    if (operation->kind == LT_DEPLOYMENT_ADD)
        return may_follow(action) && add_deployment(database, action);
    return operation->kind == LT_DEPLOYMENT_LIST || undo_deployment(database, action);
}
