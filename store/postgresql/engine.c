/* A node's commits, and its way back to a database that went away. */
#include "store/engine.h"

#ifdef LT_HAS_POSTGRESQL

#include <stdlib.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/identity.h"
#include "base/log.h"
#include "base/secrets.h"
#include "store/folder.h"
#include "store/postgresql/depot.h"
#include "store/postgresql/node.h"

enum {
    PATIENCE = 10000,
    RETURN_PATIENCE = 500, /* for the end of this node's last session */
    RETURN_PAUSE_NANOSECONDS = 200 * 1000 * 1000,
    SECOND_CHANCE_NANOSECONDS = 1000 * 1000 * 1000,
};

static void log_once(struct lt_store_node *node, const char *complaint)
{
    uint64_t hash = lt_hash(lt_text_of(complaint));
    if (hash != node->last_complaint)
        lt_log(LT_WARNING, "PostgreSQL: %s", complaint);
    node->last_complaint = hash;
}

static bool check_standing(struct lt_store_node *node, struct lt_error *error)
{
    lt_turn_check_standing(node);
    return lt_postgresql_check(&node->postgresql, "read the store", error);
}

/* With the lock and the turn, the last session's commit has been made or never will be. It may have been made on the
 * primary alone; a further commit returns only when a synchronous standby has both. */
static bool come_back(struct lt_store_node *node, struct lt_error *error)
{
    struct lt_postgresql *postgresql = &node->postgresql;
    struct lt_database *database = &postgresql->database;
    if (!lt_postgresql_connect(postgresql, node->url, node->name, error) || !check_standing(node, error) ||
        !lt_postgresql_lock(postgresql, true, RETURN_PATIENCE, error))
        return false;
    lt_turn_take(node);
    lt_turn_check_standing(node);
    LT_EXECUTE(database, "UPDATE nodes SET seen_at = clock_timestamp() WHERE id = ?", INTEGER(database->engine.node));
    /* What was hinted at meanwhile could not be read. */
    lt_hints_send_all(node);
    lt_database_run(database, "COMMIT");
    return lt_postgresql_check(postgresql, "write to the store", error);
}

static bool reach(struct lt_store_node *node)
{
    if (node->postgresql.connection)
        return true;
    if (uv_hrtime() < node->next_attempt)
        return false;
    struct lt_error error = {.arena = lt_arena_new()};
    bool is_back = come_back(node, &error);
    if (is_back) {
        node->connected_at = uv_hrtime();
        lt_log(LT_INFO, "PostgreSQL: connected again, to %s port %s", PQhost(node->postgresql.connection),
               PQport(node->postgresql.connection));
        node->last_complaint = 0;
    } else {
        log_once(node, error.reason);
        lt_postgresql_disconnect(&node->postgresql);
        node->next_attempt = uv_hrtime() + RETURN_PAUSE_NANOSECONDS;
    }
    lt_arena_free(error.arena);
    return is_back;
}

static void begin(struct lt_database *database)
{
    struct lt_store_node *node = lt_store_node_of(&database->engine);
    lt_turn_take_for_group(node);
    node->postgresql.changed_rows = 0;
}

/* Whatever went wrong among others cannot when the group is alone. */
static void run_group(struct lt_store_node *node, struct lt_unit *const *units, size_t count)
{
    struct lt_database *database = &node->postgresql.database;
    node->needs = lt_needs_of(units, count);
    lt_database_run_group(database, begin, units, count);
    bool has_met_other = database->failure == lt_postgresql_busy || database->failure == lt_postgresql_clash;
    if (!has_met_other || !node->has_turn || !database->overlaps)
        return;
    lt_turn_start_over(node);
    node->needs.turn = LT_ALONE;
    lt_database_run_group(database, begin, units, count);
}

/* A commit with a NOTIFY keeps all other such commits waiting until it is on disk, so hints follow in a transaction of
 * their own. If they are lost with the session, its successor or the node's burial has all look again. */
static bool send_commit(struct lt_store_node *node, struct lt_unit *const *units, size_t count)
{
    struct lt_postgresql *postgresql = &node->postgresql;
    struct lt_database *database = &postgresql->database;
    int64_t confirmed = postgresql->confirmed_commits;
    lt_failpoint("before-commit");
    lt_turn_count(node);
    lt_database_run(database, "COMMIT");
    lt_database_run(database, LT_NO_FLUSH);
    lt_hints_send(node, units, count);
    lt_pipeline_drain(postgresql);
    if (postgresql->confirmed_commits == confirmed)
        return false;
    node->commits++;
    if (database->failure) {
        log_once(node, postgresql->complaint);
        lt_postgresql_disconnect(postgresql);
    }
    return true;
}

static enum lt_commit attempt(struct lt_store_node *node, struct lt_unit *const *units, size_t count)
{
    struct lt_postgresql *postgresql = &node->postgresql;
    struct lt_database *database = &postgresql->database;
    lt_turn_beat(node);
    run_group(node, units, count);
    /* What a repeat finds may be on the primary alone. A write returns when a synchronous standby has that too. */
    if (!database->failure && !postgresql->changed_rows && !node->needs.acknowledges) {
        lt_database_run(database, "COMMIT");
        lt_pipeline_drain(postgresql);
        return LT_COMMIT_READ_ONLY;
    }
    bool is_asked = !database->failure;
    if (is_asked && send_commit(node, units, count))
        return LT_COMMIT_WROTE;
    log_once(node, postgresql->complaint);
    if (!postgresql->connection && is_asked)
        return LT_COMMIT_UNKNOWN;
    lt_fail_group(units, count, database->failure);
    if (!postgresql->connection)
        return LT_COMMIT_AWAY;
    database->failure = NULL;
    lt_database_run(database, "ROLLBACK");
    lt_pipeline_drain(postgresql);
    if (database->failure)
        lt_postgresql_disconnect(postgresql);
    return node->has_turn ? LT_COMMIT_FAILED : LT_COMMIT_AWAY;
}

/* A connection may have died unnoticed, so a group has a second chance on a new one, unless it has waited already. */
static enum lt_commit commit(struct lt_engine *engine, struct lt_unit *const *units, size_t count)
{
    struct lt_store_node *node = lt_store_node_of(engine);
    uint64_t deadline = uv_hrtime() + SECOND_CHANCE_NANOSECONDS;
    for (int chances = 2; chances && reach(node); chances--) {
        enum lt_commit outcome = attempt(node, units, count);
        if (outcome != LT_COMMIT_AWAY)
            return outcome;
        if (uv_hrtime() > deadline) {
            node->next_attempt = uv_hrtime() + RETURN_PAUSE_NANOSECONDS;
            return outcome;
        }
    }
    lt_fail_group(units, count, lt_postgresql_away);
    return LT_COMMIT_AWAY;
}

static enum lt_commit find_out(struct lt_engine *engine, struct lt_unit *const *units, size_t count)
{
    struct lt_store_node *node = lt_store_node_of(engine);
    if (!reach(node))
        return LT_COMMIT_UNKNOWN;
    bool was_made = node->stored_commits > node->commits;
    node->commits = node->stored_commits;
    lt_log(LT_INFO, "PostgreSQL: the commit that was in doubt %s", was_made ? "was made" : "was not made");
    if (was_made)
        return LT_COMMIT_WROTE;
    lt_fail_group(units, count, lt_postgresql_away);
    return LT_COMMIT_AWAY;
}

static const char *tend(struct lt_engine *engine)
{
    struct lt_store_node *node = lt_store_node_of(engine);
    uint64_t deadline = uv_hrtime() + SECOND_CHANCE_NANOSECONDS;
    if (node->postgresql.connection) {
        lt_turn_beat(node);
        lt_turn_check_standing(node);
        lt_pipeline_drain(&node->postgresql);
        if (!node->postgresql.database.failure)
            return NULL;
        log_once(node, node->postgresql.complaint);
        lt_postgresql_disconnect(&node->postgresql);
        /* Callers who have waited for this should not wait for a new connection too. */
        if (uv_hrtime() > deadline)
            node->next_attempt = uv_hrtime() + RETURN_PAUSE_NANOSECONDS;
    }
    return reach(node) ? NULL : lt_postgresql_away;
}

static void close_engine(struct lt_engine *engine)
{
    struct lt_store_node *node = lt_store_node_of(engine);
    if (node->is_enrolled && node->postgresql.connection) {
        lt_database_run(&node->postgresql.database, LT_NO_FLUSH);
        lt_turn_leave(node, engine->node);
        lt_pipeline_drain(&node->postgresql);
    }
    lt_postgresql_free(&node->postgresql);
    lt_postgresql_depot_free(engine->depot);
    if (node->folder_lock >= 0)
        close(node->folder_lock);
    lt_arena_free(node->arena);
}

static bool take_store(struct lt_store_node *node, const char *folder, struct lt_error *error)
{
    struct lt_postgresql *postgresql = &node->postgresql;
    struct lt_database *database = &postgresql->database;
    if (!lt_postgresql_connect(postgresql, node->url, node->name, error) ||
        !lt_postgresql_lock(postgresql, true, LT_LOCK_PATIENCE, error))
        return false;
    lt_turn_take(node);
    int format = lt_postgresql_format(postgresql, error);
    if (format < 0 || !lt_postgresql_check_role(postgresql, error))
        return false;
    bool has_store = lt_folder_is_shared(folder, error->arena);
    if (!format && has_store)
        return lt_fail(error, LT_NOT_FOUND,
                       "the database has no store, though %s goes with one: the URL is wrong, or `lather migrate` is "
                       "not finished. For a new store, give another --data",
                       folder);
    postgresql->patience = -1;
    lt_postgresql_migrate(postgresql, format);
    int64_t identity = lt_postgresql_identity(postgresql);
    if (!lt_postgresql_check(postgresql, "set the store up", error) ||
        (has_store && !lt_folder_goes_with(folder, identity, error)))
        return false;
    lt_turn_leave(node, lt_folder_pass_on(node->folder_lock, database->engine.node));
    lt_turn_enrol(node);
    lt_database_run(database, "COMMIT");
    bool is_taken = lt_postgresql_check(postgresql, "set the store up", error);
    postgresql->patience = PATIENCE;
    node->connected_at = uv_hrtime();
    return is_taken && (has_store || lt_folder_share(folder, identity, error));
}

struct lt_engine *lt_postgresql_engine_open(const char *url, const char *folder, struct lt_error *error)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_store_node *node = LT_NEW(arena, struct lt_store_node);
    struct lt_database *database = &node->postgresql.database;
    *database = (struct lt_database){{commit, find_out, tend, close_engine, lt_hints_listen, lt_random()},
                                     &lt_postgresql_driver};
    node->postgresql.patience = PATIENCE;
    node->arena = arena;
    node->url = lt_arena_string(arena, url);
    database->engine.has_company = true;
    database->engine.depot = lt_postgresql_depot_new(node->url, database->engine.node);
    database->next_id = lt_ids_next;
    node->name = lt_arena_format(arena, "lather %lx", database->engine.node);
    lt_note_secret_variable("PGPASSWORD");
    node->folder_lock = lt_folder_lock(folder, error);
    if (node->folder_lock >= 0 && lt_folder_may_share(folder, error) && take_store(node, folder, error))
        return &database->engine;
    close_engine(&database->engine);
    return NULL;
}

#else

struct lt_engine *lt_postgresql_engine_open(const char *url __attribute__((unused)),
                                            const char *folder __attribute__((unused)), struct lt_error *error)
{
    lt_error_set(error, LT_INVALID_INPUT, LT_WITHOUT_POSTGRESQL);
    return NULL;
}

#endif
