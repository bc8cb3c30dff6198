/* Whose turn it is, and who is alive, by the database's clock. */
#ifdef LT_HAS_POSTGRESQL

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "store/duties.h"
#include "store/postgresql/node.h"
#include "store/tables/operations.h"
#include "store/tables/schema.h"

enum {
    TURN_KEY = 0x4C545455, /* "LTTU" */
    LINE_KEY = 0x4C544C49, /* "LTLI" */
    TURN_PATIENCE = 3000,
    TURN_SILENCE = 1500, /* after which a node loses its turn, with its session */
    LEASE_MARGIN = 500,  /* for what a node begins while it is still sure of its lease */
    MILLISECOND = 1000 * 1000,
    BEAT_PAUSE = 450 * MILLISECOND,
};

/* Of a row in `nodes`, with ?1 the silence. A node that waits for its turn cannot renew its row, but has a session. */
#define IS_DEAD                                                                                         \
    "seen_at < clock_timestamp() - ?1 * interval '1 ms' AND NOT EXISTS (SELECT 1 FROM pg_stat_activity" \
    " WHERE application_name = nodes.name AND (wait_event_type IS DISTINCT FROM 'Client'"               \
    " OR state_change > clock_timestamp() - ?1 * interval '1 ms'))"

/* As by a crash, after which nothing that was acknowledged depends on this process. */
static void give_up(const char *reason)
{
    lt_log(LT_ERROR, "stopping at once: %s", reason);
    _exit(EXIT_FAILURE);
}

void lt_turn_check_standing(struct lt_store_node *node)
{
    struct lt_database *database = &node->postgresql.database;
    struct lt_rows *row = LT_QUERY(database, "SELECT commits, oldest_reader FROM nodes, format WHERE id = ?",
                                   INTEGER(database->engine.node));
    if (!lt_database_next(database, row)) {
        if (!database->failure)
            give_up("another node has taken the store over");
        return;
    }
    if (lt_column_integer(row, 1) > lt_format)
        give_up("the store now has a format that this lather cannot work on; use a newer one");
    node->stored_commits = lt_column_integer(row, 0);
    if (node->stored_commits < node->commits)
        give_up("the database has lost commits that it had confirmed, as a standby does that is not synchronous");
    lt_database_close_statements(database);
}

void lt_turn_start_over(struct lt_store_node *node)
{
    struct lt_database *database = &node->postgresql.database;
    database->failure = NULL;
    lt_database_run(database, "ROLLBACK");
    lt_postgresql_end_holder(&node->postgresql, TURN_KEY, TURN_SILENCE);
    lt_pipeline_drain(&node->postgresql);
}

/* The second limit is for rows. It is what a deadlock costs, and takers of the same tuples do run into those. */
static void ask_for_turn(struct lt_database *database, enum lt_turn turn)
{
#define SELECT_BRIEFLY "SELECT set_config('lock_timeout', '250', true), "
#define THEN_LIMIT(milliseconds) ", set_config('lock_timeout', '" milliseconds "', true)"
    static const char *const locks[] = {
        [LT_ABREAST] = SELECT_BRIEFLY "pg_advisory_xact_lock_shared(?)" THEN_LIMIT("25"),
        [LT_IN_LINE] = SELECT_BRIEFLY "pg_advisory_xact_lock_shared(?), pg_advisory_xact_lock(?)" THEN_LIMIT("25"),
        [LT_ALONE] = SELECT_BRIEFLY "pg_advisory_xact_lock(?)" THEN_LIMIT("0"),
    };
    LT_EXECUTE(database, locks[turn], INTEGER(TURN_KEY), INTEGER(LINE_KEY));
    database->overlaps = turn != LT_ALONE;
}

/* Nearly always all is well, so this shares the round trip that waits for the turn. */
static void prepare_for_group(struct lt_store_node *node)
{
    struct lt_database *database = &node->postgresql.database;
    if (LT_SELDOM(
            database,
            "SELECT NOT EXISTS (SELECT 1 FROM nodes, format WHERE id = ? AND commits >= ? AND oldest_reader <= ?)",
            INTEGER(database->engine.node), INTEGER(node->commits), INTEGER(lt_format)))
        lt_turn_check_standing(node);
    lt_ids_draw(node, node->needs.ids);
}

static void take_turn(struct lt_store_node *node, bool is_for_group)
{
    struct lt_database *database = &node->postgresql.database;
    uint64_t deadline = uv_hrtime() + (uint64_t)TURN_PATIENCE * MILLISECOND;
    lt_database_run(database, "BEGIN");
    while (!database->failure) {
        ask_for_turn(database, is_for_group ? node->needs.turn : LT_ALONE);
        if (is_for_group)
            prepare_for_group(node);
        lt_pipeline_drain(&node->postgresql);
        if (database->failure != lt_postgresql_busy || (uv_hrtime() > deadline && node->is_enrolled))
            break;
        lt_turn_start_over(node);
        lt_database_run(database, "BEGIN");
    }
    node->has_turn = !database->failure;
}

void lt_turn_take(struct lt_store_node *node)
{
    take_turn(node, false);
}

void lt_turn_take_for_group(struct lt_store_node *node)
{
    take_turn(node, true);
}

void lt_turn_enrol(struct lt_store_node *node)
{
    struct lt_database *database = &node->postgresql.database;
    /* One that is only silent may be on its way back to a database that was away. */
    if (!LT_NUMBER(database, "SELECT 1 FROM nodes WHERE seen_at > to_timestamp(0) OR NOT (" IS_DEAD ")",
                   INTEGER(LT_NODE_SILENCE))) {
        lt_database_run(database, "DELETE FROM nodes");
        lt_database_take_over(database);
    }
    lt_ids_start(node);
    node->is_enrolled = true;
    LT_EXECUTE(database, "INSERT INTO nodes VALUES (?, ?, 0, clock_timestamp())", INTEGER(database->engine.node),
               TEXT(node->name));
    lt_tables_claim_duty(database, LT_STEWARDSHIP);
    lt_tables_inherit_blobs(database);
}

void lt_turn_leave(struct lt_store_node *node, int64_t id)
{
    LT_EXECUTE(&node->postgresql.database, "UPDATE nodes SET seen_at = to_timestamp(0) WHERE id = ?", INTEGER(id));
}

void lt_turn_count(struct lt_store_node *node)
{
    struct lt_database *database = &node->postgresql.database;
    if (database->overlaps)
        lt_database_run(database, "SET LOCAL lock_timeout = 0");
    LT_EXECUTE(database, "UPDATE nodes SET commits = ? WHERE id = ?", INTEGER(node->commits + 1),
               INTEGER(database->engine.node));
}

/* Without its row a node commits nothing more, so what it holds can be freed. */
static void bury_dead(struct lt_store_node *node)
{
    struct lt_database *database = &node->postgresql.database;
    lt_turn_take(node);
    lt_turn_check_standing(node);
    LT_EXECUTE(database,
               "WITH dead AS (DELETE FROM nodes WHERE " IS_DEAD " RETURNING id),"
               " requests AS (UPDATE inbox SET ready_at = 0, token = 0"
               "  WHERE ready_at IS NULL AND token <> 0 AND holder IN (SELECT id FROM dead)),"
               " messages AS (UPDATE outbox SET due_at = 1, is_held = 0"
               "  WHERE is_held = 1 AND holder IN (SELECT id FROM dead) RETURNING peer),"
               " loans AS (UPDATE mailboxes SET lent_until = 0"
               "  WHERE lent_until <> 0 AND holder IN (SELECT id FROM dead)),"
               " peers AS (UPDATE outbox_peers SET due_at = 1 WHERE peer IN (SELECT peer FROM messages))"
               " UPDATE tuples SET ready_at = 1, holder = 0, token = 0"
               " WHERE ready_at > 0 AND abs(holder) IN (SELECT id FROM dead)",
               INTEGER(LT_NODE_SILENCE));
    lt_tables_inherit_blobs(database);
    lt_hints_send_all(node);
    lt_database_run(database, "COMMIT");
}

void lt_turn_beat(struct lt_store_node *node)
{
    struct lt_database *database = &node->postgresql.database;
    uint64_t now = uv_hrtime();
    if (now < node->next_beat)
        return;
    node->next_beat = now + BEAT_PAUSE;
    lt_database_run(database, LT_NO_FLUSH);
    int64_t asked_at = lt_steady_now();
    if (LT_CHANGE(database, "UPDATE nodes SET seen_at = clock_timestamp() WHERE id = ?",
                  INTEGER(database->engine.node)))
        database->engine.sure_until = asked_at + LT_NODE_SILENCE - LEASE_MARGIN;
    bool has_dead = LT_NUMBER(database, "SELECT 1 FROM nodes WHERE " IS_DEAD, INTEGER(LT_NODE_SILENCE));
    lt_database_close_statements(database);
    /* When the database has been away, the others need time to come back too. */
    if (has_dead && now - node->connected_at > (uint64_t)LT_NODE_SILENCE * MILLISECOND)
        bury_dead(node);
}

#endif
