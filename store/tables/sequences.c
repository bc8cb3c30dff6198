/* A sequence's terms and its state are rows of two tables, so that the states of many share the page that is written.
 */
#include "store/tables/sequences.h"

#define STATE "revision, phase, received, turn, last, reply_count, active_at"
#define REPLIES "older_count, latest_number, latest_job, latest_content"
#define SELECT_WHOLE                                                                                                   \
    "SELECT " STATE ", key, id, offer, service, owner, host, version, soap, addressing, acks_to, parameters,"          \
    " assurance, is_in_order, incompleteness, inactivity, expires_at FROM sequences CROSS JOIN sequence_states USING " \
    "(key) "

static struct lt_sequence_state read_state(struct lt_database *database, struct lt_rows *row)
{
    return (struct lt_sequence_state){
        .revision = lt_column_integer(row, 0),
        .phase = (int)lt_column_integer(row, 1),
        .received = lt_column_bytes(database, row, 2),
        .turn = lt_column_integer(row, 3),
        .last = lt_column_integer(row, 4),
        .reply_count = lt_column_integer(row, 5),
        .active_at = lt_column_integer(row, 6),
    };
}

static struct lt_stored_sequence read_next(struct lt_database *database, struct lt_rows *rows)
{
    if (!lt_database_next(database, rows))
        return (struct lt_stored_sequence){0};
    return (struct lt_stored_sequence){
        .state = read_state(database, rows),
        .key = lt_column_integer(rows, 7),
        .id = lt_column_string(database, rows, 8),
        .offer = lt_column_string(database, rows, 9),
        .service = lt_column_string(database, rows, 10),
        .owner = lt_column_string(database, rows, 11),
        .host = lt_column_string(database, rows, 12),
        .version = lt_column_string(database, rows, 13),
        .soap = lt_column_string(database, rows, 14),
        .addressing_ns = lt_column_string(database, rows, 15),
        .acks_to = lt_column_string(database, rows, 16),
        .parameters = lt_column_bytes(database, rows, 17),
        .assurance = (int)lt_column_integer(rows, 18),
        .is_in_order = lt_column_integer(rows, 19),
        .incompleteness = (int)lt_column_integer(rows, 20),
        .inactivity = lt_column_integer(rows, 21),
        .expires_at = lt_column_integer(rows, 22),
    };
}

static struct lt_stored_sequence find(struct lt_database *database, const char *id, bool is_offer)
{
    return read_next(
        database,
        LT_QUERY(database, is_offer ? SELECT_WHOLE "WHERE offer = ?" : SELECT_WHOLE "WHERE id = ?", TEXT(id)));
}

struct lt_state_row lt_tables_get_state(struct lt_database *database, int64_t key)
{
    struct lt_rows *found =
        LT_QUERY(database, "SELECT " STATE ", " REPLIES " FROM sequence_states WHERE key = ?", INTEGER(key));
    struct lt_state_row row = {key};
    if (lt_database_next(database, found))
        row = (struct lt_state_row){
            key,
            read_state(database, found),
            lt_column_integer(found, 7),
            {lt_column_integer(found, 8), lt_column_string(database, found, 9), lt_column_bytes(database, found, 10)}};
    lt_database_close_statements(database);
    return row;
}

void lt_tables_put_state(struct lt_database *database, struct lt_state_row *row)
{
    struct lt_sequence_state *state = &row->state;
    state->revision++;
    LT_EXECUTE(database,
               "UPDATE sequence_states SET (" STATE ", " REPLIES ") = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE key = ?",
               INTEGER(state->revision), INTEGER(state->phase), BLOB(state->received), INTEGER(state->turn),
               INTEGER(state->last), INTEGER(state->reply_count), INTEGER(state->active_at), INTEGER(row->older_count),
               INTEGER(row->latest.number), TEXT(row->latest.job), BLOB(row->latest.content), INTEGER(row->key));
}

static void make_due(struct lt_database *database, int64_t key, int64_t time)
{
    LT_EXECUTE(database, "UPDATE sequences SET due_at = ?1 WHERE key = ?2 AND due_at > ?1", INTEGER(time),
               INTEGER(key));
}

static bool add_sequence(struct lt_database *database, struct lt_sequence_add *add)
{
    struct lt_stored_sequence *row = &add->sequence;
    add->earlier = find(database, row->offer, true);
    add->is_caller_full = LT_NUMBER(database, "SELECT count FROM sequence_accounts WHERE caller = ifnull(?, '/' || ?)",
                                    TEXT(row->owner), TEXT(row->host)) >= add->most_for_caller;
    int64_t count = LT_NUMBER(database, "SELECT count FROM sequence_accounts WHERE caller = ?", TEXT(""));
    if (add->earlier.key || add->is_caller_full || count >= add->most)
        return false;
    lt_database_close_statements(database);
    LT_EXECUTE(database, "INSERT INTO sequences VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               TEXT(row->id), TEXT(row->offer), TEXT(row->service), TEXT(row->owner), TEXT(row->host),
               TEXT(row->version), TEXT(row->soap), TEXT(row->addressing_ns), INTEGER(row->assurance),
               INTEGER(row->is_in_order), INTEGER(row->incompleteness), INTEGER(row->inactivity),
               INTEGER(row->expires_at), INTEGER(add->due_at), TEXT(row->acks_to), BLOB(row->parameters));
    row->key = lt_database_last_id(database);
    row->state.revision = 1;
    LT_EXECUTE(database, "INSERT INTO sequence_states VALUES (?, 1, 0, 0, 0, 0, ?, 0, 0, NULL, NULL, NULL)",
               INTEGER(row->key), INTEGER(row->state.active_at));
    return true;
}

static void list_sequences(struct lt_database *database, struct lt_sequence_list *list)
{
    struct lt_rows *rows = list->after ? LT_QUERY(database, SELECT_WHOLE "WHERE id > ? ORDER BY id LIMIT ?",
                                                  TEXT(list->after), INTEGER(list->most))
                                       : LT_QUERY(database, SELECT_WHOLE "WHERE due_at <= ? ORDER BY due_at LIMIT ?",
                                                  INTEGER(list->now), INTEGER(list->most));
    list->sequences = NULL;
    list->count = 0;
    for (struct lt_stored_sequence row = read_next(database, rows); row.key; row = read_next(database, rows))
        *LT_PUSH(database->arena, list->sequences, list->count) = row;
    list->has_any = lt_database_number(database, lt_database_query(database, "SELECT 1 FROM sequences LIMIT 1", NULL));
}

static bool receive(struct lt_database *database, const struct lt_sequence_record *record,
                    struct lt_sequence_state *state, struct lt_ranges *received)
{
    int64_t number = record->number;
    if (state->phase != LT_STORED_OPEN || (state->last && number > state->last) ||
        !lt_ranges_read(received, state->received) || lt_ranges_has(received, number) ||
        (record->is_last && number < lt_ranges_highest(received)))
        return false;
    size_t count = lt_ranges_count_with(received, number);
    if (count > received->count && (int64_t)count > record->most_ranges)
        return false;
    lt_ranges_add(received, (struct lt_range){number, number});
    struct lt_buffer text = {0};
    lt_ranges_write(&text, received);
    state->received = lt_text_copy(database->arena, lt_buffer_text(&text));
    lt_buffer_free(&text);
    state->last = record->is_last ? number : state->last;
    state->active_at = record->now;
    return true;
}

static bool record_message(struct lt_database *database, struct lt_sequence_record *record)
{
    struct lt_state_row row = lt_tables_get_state(database, record->key);
    struct lt_sequence_state *state = &row.state;
    struct lt_ranges received = {0};
    record->state = row.state;
    record->reply_number = 0;
    record->has_no_room = false;
    bool is_refused = !state->revision || state->turn < record->least_turn || state->turn > record->most_turn ||
                      (record->is_new && !receive(database, record, state, &received));
    lt_ranges_free(&received);
    if (is_refused)
        return false;
    if (!record->sequel)
        make_due(database, record->key, record->due_at);
    else if (record->number > state->turn)
        state->turn = record->number;
    if (record->settles)
        lt_tables_settle_replies(database, &row, (struct lt_range){1, record->settles});
    if (record->sequel && !record->sequel->has_no_reply && !lt_tables_add_reply(database, &row, record))
        return false;
    lt_tables_put_state(database, &row);
    record->state = row.state;
    return true;
}

static void change(struct lt_database *database, struct lt_sequence_action *action)
{
    struct lt_state_row row = lt_tables_get_state(database, action->key);
    struct lt_sequence_state *state = &row.state;
    action->state = row.state;
    if (!state->revision || (action->revision && action->revision != state->revision))
        return;
    if (action->operation.kind == LT_SEQUENCE_CLOSE) {
        state->last = state->phase == LT_STORED_OPEN && action->last ? action->last : state->last;
        state->phase = action->phase > state->phase ? action->phase : state->phase;
        make_due(database, action->key, action->now);
        if (state->phase == LT_STORED_ENDED)
            lt_tables_end_replies(database, &row);
    }
    state->active_at = action->now;
    lt_tables_put_state(database, &row);
    action->state = row.state;
}

static void postpone(struct lt_database *database, struct lt_sequence_action *action)
{
    struct lt_state_row row = lt_tables_get_state(database, action->key);
    action->has_lost_next = false;
    if (row.state.revision != action->revision)
        return;
    action->has_lost_next =
        action->next &&
        !LT_NUMBER(database,
                   "SELECT 1 FROM inbox WHERE number = ? AND queue = (SELECT id FROM sequences WHERE key = ?)",
                   INTEGER(action->next), INTEGER(action->key));
    if (!action->has_lost_next) {
        LT_EXECUTE(database, "UPDATE sequences SET due_at = ? WHERE key = ?", INTEGER(action->due_at),
                   INTEGER(action->key));
        return;
    }
    row.state.turn = action->next;
    lt_tables_put_state(database, &row);
}

static void drop(struct lt_database *database, int64_t key)
{
    struct lt_sequence_state state = lt_tables_get_state(database, key).state;
    struct lt_ranges received = {0};
    lt_ranges_read(&received, state.received);
    if (state.phase == LT_STORED_ENDED && state.turn >= lt_ranges_highest(&received) &&
        !lt_tables_owes_reply(database, key) &&
        !LT_NUMBER(database, "SELECT 1 FROM outbox WHERE sequence = (SELECT offer FROM sequences WHERE key = ?)",
                   INTEGER(key))) {
        LT_EXECUTE(database, "DELETE FROM replies WHERE sequence = ?", INTEGER(key));
        LT_EXECUTE(database, "DELETE FROM sequences WHERE key = ?", INTEGER(key));
        LT_EXECUTE(database, "DELETE FROM sequence_states WHERE key = ?", INTEGER(key));
    }
    lt_ranges_free(&received);
}

bool lt_tables_sequence_operation(struct lt_database *database, struct lt_operation *operation)
{
    struct lt_sequence_find *search = (struct lt_sequence_find *)operation;
    struct lt_sequence_action *action = (struct lt_sequence_action *)operation;
    switch (operation->kind) {
    case LT_SEQUENCE_ADD:
        return add_sequence(database, (struct lt_sequence_add *)operation);
    case LT_SEQUENCE_RECORD:
        return record_message(database, (struct lt_sequence_record *)operation);
    case LT_SEQUENCE_FIND:
        search->found = find(database, search->id, search->is_offer);
        break;
    case LT_SEQUENCE_LIST:
        list_sequences(database, (struct lt_sequence_list *)operation);
        break;
    case LT_SEQUENCE_POSTPONE:
        postpone(database, action);
        break;
    case LT_SEQUENCE_DROP:
        drop(database, action->key);
        break;
    case LT_SEQUENCE_TOUCH:
    case LT_SEQUENCE_CLOSE:
        change(database, action);
        break;
    default:
        lt_tables_reply_operation(database, operation);
    }
    return true;
}
