#include "store/outbox.h"

#include "store/tables/operations.h"

enum {
    MOST_EXPIRED = 1000 /* in one claim */
};

/* A peer's `due_at` may be too early, which costs one look, and is never too late. */
static void wake_peer(struct lt_database *database, const char *peer, int64_t time)
{
    LT_EXECUTE(database,
               "INSERT INTO outbox_peers VALUES (?1, ?2, 0, 0) ON CONFLICT (peer) DO UPDATE"
               " SET due_at = max(?2, outbox_peers.quiet_until)"
               " WHERE outbox_peers.due_at > max(?2, outbox_peers.quiet_until)",
               TEXT(peer), INTEGER(time));
}

static void add(struct lt_database *database, const struct lt_outbox_add *message)
{
    if (message->sequence && LT_NUMBER(database, "SELECT 1 FROM outbox WHERE sequence = ? AND number = ?",
                                       TEXT(message->sequence), INTEGER(message->number)))
        return;
    if (!message->due_at && !lt_tables_mailbox_admits(database, message))
        return;
    LT_EXECUTE(database,
               "INSERT INTO outbox (peer, caller, sequence, number, due_at, expires_at, size, content)"
               " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
               TEXT(message->peer), TEXT(message->caller), TEXT(message->sequence), INTEGER(message->number),
               INTEGER(message->due_at), INTEGER(message->expires_at), INTEGER(message->content.size),
               BLOB(message->content));
    if (message->due_at)
        wake_peer(database, message->peer, message->due_at);
    else
        lt_tables_mailbox_add(database, message);
}

int64_t lt_tables_outbox_bytes(struct lt_database *database, const char *caller)
{
    return LT_NUMBER(database, "SELECT bytes FROM outbox_bytes WHERE caller = ?", TEXT(caller));
}

static bool has_room(struct lt_database *database, const struct lt_outbox_check *check)
{
    return lt_tables_outbox_bytes(database, "") < check->most &&
           lt_tables_outbox_bytes(database, check->caller) < check->most_of_caller;
}

static void settle(struct lt_database *database, struct lt_outbox_settle *taken)
{
    taken->removed = 0;
    for (size_t i = 0; i < taken->range_count; i++)
        taken->removed +=
            LT_CHANGE(database, "DELETE FROM outbox WHERE sequence = ? AND number BETWEEN ? AND ?",
                      TEXT(taken->sequence), INTEGER(taken->ranges[i].lower), INTEGER(taken->ranges[i].upper));
}

static void report(struct lt_database *database, const struct lt_outbox_report *attempt)
{
    if (attempt->due_at)
        LT_EXECUTE(database, "UPDATE outbox SET due_at = ?, is_held = 0, attempts = attempts + 1 WHERE id = ?",
                   INTEGER(attempt->due_at), INTEGER(attempt->id));
    else
        LT_EXECUTE(database, "DELETE FROM outbox WHERE id = ?", INTEGER(attempt->id));
    LT_EXECUTE(database,
               "UPDATE outbox_peers SET due_at = ?1, quiet_until = ?1, failures = iif(?1, failures + 1, 0)"
               " WHERE peer = ?2",
               INTEGER(attempt->quiet_until), TEXT(attempt->peer));
}

struct room {
    int64_t count;
    int64_t silent_count;
    int64_t bytes;
};

static void claim_of_peer(struct lt_database *database, struct lt_outbox_claim *claim, struct room *room,
                          struct lt_stored_outgoing message)
{
    struct lt_rows *held = LT_QUERY(database,
                                    "SELECT count(*), sum(size), min(due_at) FROM outbox INDEXED BY outbox_held"
                                    " WHERE peer = ? AND is_held = 1 AND due_at > ?",
                                    TEXT(message.peer), INTEGER(claim->now));
    if (!lt_database_next(database, held))
        return;
    int64_t places = (message.peer_failures ? 1 : claim->most_per_peer) - lt_column_integer(held, 0);
    int64_t bytes = claim->most_bytes_per_peer - lt_column_integer(held, 1);
    int64_t next_at = lt_column_integer(held, 0) ? lt_column_integer(held, 2) : claim->held_until;
    for (; places > 0 && bytes > 0; places--) {
        struct lt_rows *row = LT_QUERY(
            database, "SELECT id, due_at, attempts FROM outbox WHERE peer = ? AND due_at > 0 ORDER BY due_at LIMIT 1",
            TEXT(message.peer));
        if (!lt_database_next(database, row)) {
            LT_EXECUTE(database, "DELETE FROM outbox_peers WHERE peer = ?", TEXT(message.peer));
            return;
        }
        if (lt_column_integer(row, 1) > claim->now || room->count <= 0 || room->bytes <= 0) {
            next_at = lt_column_integer(row, 1);
            break;
        }
        message.id = lt_column_integer(row, 0);
        message.attempts = lt_column_integer(row, 2);
        row = LT_QUERY(database, "UPDATE outbox SET due_at = ?, is_held = 1, holder = ? WHERE id = ? RETURNING content",
                       INTEGER(claim->held_until), INTEGER(database->engine.node), INTEGER(message.id));
        if (!lt_database_next(database, row))
            return;
        message.content = lt_column_bytes(database, row, 0);
        *LT_PUSH(database->arena, claim->messages, claim->count) = message;
        bytes -= (int64_t)message.content.size;
        room->bytes -= (int64_t)message.content.size;
        room->count--;
        room->silent_count -= message.peer_failures > 0;
    }
    LT_EXECUTE(database, "UPDATE outbox_peers SET due_at = ? WHERE peer = ?", INTEGER(next_at), TEXT(message.peer));
}

/* Returns when the next such peer is due, or 0 where there is none, or no room for it. */
static int64_t claim_of_peers(struct lt_database *database, struct lt_outbox_claim *claim, struct room *room,
                              bool are_silent)
{
    while (room->count > 0 && room->bytes > 0 && (!are_silent || room->silent_count > 0)) {
        struct lt_rows *row = LT_QUERY(
            database,
            "SELECT peer, due_at, failures FROM outbox_peers WHERE (failures > 0) = (? = 1) ORDER BY due_at LIMIT 1",
            INTEGER(are_silent));
        if (!lt_database_next(database, row))
            break;
        if (lt_column_integer(row, 1) > claim->now)
            return lt_column_integer(row, 1);
        claim_of_peer(database, claim, room,
                      (struct lt_stored_outgoing){.peer = lt_column_string(database, row, 0),
                                                  .peer_failures = lt_column_integer(row, 2)});
    }
    return 0;
}

static int64_t earlier(int64_t one, int64_t other)
{
    return one && (!other || one < other) ? one : other;
}

static void claim_due(struct lt_database *database, struct lt_outbox_claim *claim)
{
    struct room room = {claim->most, claim->most_for_silent, claim->most_bytes};
    claim->messages = NULL;
    claim->count = 0;
    claim->expired =
        LT_CHANGE(database, "DELETE FROM outbox WHERE id IN (SELECT id FROM outbox WHERE expires_at <= ? LIMIT ?)",
                  INTEGER(claim->now), INTEGER(MOST_EXPIRED));
    claim->next_at =
        lt_database_number(database, lt_database_query(database, "SELECT min(expires_at) FROM outbox", NULL));
    if (claim->expired == MOST_EXPIRED)
        return;
    claim->next_at = earlier(claim->next_at, claim_of_peers(database, claim, &room, false));
    claim->next_at = earlier(claim->next_at, claim_of_peers(database, claim, &room, true));
}

bool lt_tables_outbox_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_OUTBOX_CHECK)
        return has_room(database, (struct lt_outbox_check *)operation);
    if (operation->kind == LT_OUTBOX_ADD)
        add(database, (struct lt_outbox_add *)operation);
    else if (operation->kind == LT_OUTBOX_SETTLE)
        settle(database, (struct lt_outbox_settle *)operation);
    else if (operation->kind == LT_OUTBOX_REPORT)
        report(database, (struct lt_outbox_report *)operation);
    else
        claim_due(database, (struct lt_outbox_claim *)operation);
    return true;
}
