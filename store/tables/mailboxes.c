#include "store/mailboxes.h"

#include "store/outbox.h"
#include "store/tables/operations.h"

/* With ?1 the owner, ?2 the address, ?3 the sequence and ?4 the time. */
#define WAITING(selection)                                                                                   \
    "SELECT id, lent_until > ?4, fetches, feeder FROM mailboxes WHERE owner = ifnull(?1, '') AND " selection \
    " AND due_at <= ?4 ORDER BY id LIMIT 2"

bool lt_tables_mailbox_admits(struct lt_database *database, const struct lt_outbox_add *message)
{
    int64_t earlier =
        LT_NUMBER(database, "SELECT id FROM mailboxes WHERE address = ? AND key = ? AND owner = ifnull(?, '')",
                  TEXT(message->peer), TEXT(message->key), TEXT(message->owner));
    lt_database_close_statements(database);
    if (earlier && message->replaces)
        LT_EXECUTE(database, "DELETE FROM outbox WHERE id = ?", INTEGER(earlier));
    return !earlier || message->replaces;
}

void lt_tables_mailbox_add(struct lt_database *database, const struct lt_outbox_add *message)
{
    LT_EXECUTE(database,
               "INSERT INTO mailboxes (id, address, owner, sequence, key, feeder)"
               " VALUES (last_insert_rowid(), ?, ifnull(?, ''), ?, ?, ?)",
               TEXT(message->peer), TEXT(message->owner), TEXT(message->sequence), TEXT(message->key),
               TEXT(message->feeder));
}

static bool has_room(struct lt_database *database, const struct lt_mailbox_check *check)
{
    return LT_NUMBER(database, "SELECT count(*) < ? OR max(iif(key IS ?, 1, 0)) = 1 FROM mailboxes WHERE feeder = ?",
                     INTEGER(check->most), TEXT(check->key), TEXT(check->feeder));
}

static void lend_first(struct lt_database *database, struct lt_mailbox_lend *lend)
{
    const char *sql =
        lend->sequence ? WAITING("sequence = ?3 AND address = ifnull(?2, address)") : WAITING("address = ?2");
    struct lt_rows *rows =
        LT_QUERY(database, sql, TEXT(lend->owner), TEXT(lend->address), TEXT(lend->sequence), INTEGER(lend->now));
    bool has_any = lt_database_next(database, rows);
    lend->is_busy = has_any && lt_column_integer(rows, 1);
    lend->id = has_any && !lend->is_busy ? lt_column_integer(rows, 0) : 0;
    if (!lend->id)
        return;
    lend->fetches = lt_column_integer(rows, 2);
    lend->feeder = lt_column_string(database, rows, 3);
    lend->has_more = lt_database_next(database, rows);
    lt_database_close_statements(database);
    LT_EXECUTE(database, "UPDATE mailboxes SET lent_until = ?, holder = ?, fetches = fetches + 1 WHERE id = ?",
               INTEGER(lend->until), INTEGER(database->engine.node), INTEGER(lend->id));
    rows = LT_QUERY(database, "SELECT content FROM outbox WHERE id = ?", INTEGER(lend->id));
    if (lt_database_next(database, rows))
        lend->content = lt_column_bytes(database, rows, 0);
}

static void end_loan(struct lt_database *database, const struct lt_mailbox_return *back)
{
    if (back->is_taken)
        LT_EXECUTE(database, "DELETE FROM outbox WHERE id = ?", INTEGER(back->id));
    else
        LT_EXECUTE(database, "UPDATE mailboxes SET lent_until = 0, due_at = ? WHERE id = ?", INTEGER(back->due_at),
                   INTEGER(back->id));
}

bool lt_tables_mailbox_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_MAILBOX_CHECK)
        return has_room(database, (struct lt_mailbox_check *)operation);
    if (operation->kind == LT_MAILBOX_LEND)
        lend_first(database, (struct lt_mailbox_lend *)operation);
    else
        end_loan(database, (struct lt_mailbox_return *)operation);
    return true;
}
