/* The changes of contexts. Where it can, each decides before it writes: a refusal after a write costs the whole group a
 * second run. */
#include "store/tables/contexts.h"

/* verify.c has these numbers too. */
enum {
    ITEM_OVERHEAD = 64,
    CONTEXT_OVERHEAD = 512,
};

#define ITEM_SIZE "64 + " EITHER("length(CAST(name AS BLOB))", "octet_length(name)") " + ifnull(length(value), 0)"

static int64_t size_of(const struct lt_context_item *item)
{
    return ITEM_OVERHEAD + (int64_t)(strlen(item->name) + item->value.size);
}

static int64_t bare_bytes(const struct lt_stored_context *context)
{
    return CONTEXT_OVERHEAD + (int64_t)(strlen(context->type) + context->access.size);
}

static void count_in(struct lt_stored_context *context, enum lt_item_kind kind, int64_t count, int64_t size)
{
    context->bytes += size;
    if (kind == LT_ITEM_PARTICIPANT)
        context->participants += count;
    else
        context->size += size;
}

static bool exceeds(struct lt_database *database, const char *account, bool is_count, int64_t more, int64_t limit)
{
    return more > 0 && LT_NUMBER(database, "SELECT iif(?, count, bytes) FROM context_accounts WHERE name = ?",
                                 INTEGER(is_count), TEXT(account)) > limit - more;
}

/* What shrinks is let through, so that a context can come back under a limit that was lowered. */
static enum lt_context_verdict check_growth(struct lt_database *database, const struct lt_limits *limits,
                                            const struct lt_stored_context *before,
                                            const struct lt_stored_context *after)
{
    int64_t more = after->bytes - before->bytes;
    if (after->size > before->size && after->size > limits->context_size)
        return LT_CONTEXT_IS_TOO_LARGE;
    if (after->participants > before->participants && after->participants > limits->participants)
        return LT_CONTEXT_IS_CROWDED;
    if (exceeds(database, after->account, true, !before->number, limits->contexts_per_caller))
        return LT_PAST_CONTEXTS_PER_CALLER;
    if (exceeds(database, "", true, !before->number, limits->contexts))
        return LT_PAST_CONTEXTS;
    if (exceeds(database, after->account, false, more, limits->context_data_per_caller))
        return LT_PAST_CONTEXT_DATA_PER_CALLER;
    return exceeds(database, "", false, more, limits->context_data) ? LT_PAST_CONTEXT_DATA : LT_CONTEXT_GRANTED;
}

/* Writes the context as its next version, if the limits allow. */
static enum lt_context_verdict save(struct lt_database *database, struct lt_context_action *action,
                                    struct lt_stored_context next)
{
    enum lt_context_verdict verdict = check_growth(database, action->limits, &action->context, &next);
    if (verdict)
        return verdict;
    next.version++;
    action->context = next;
    LT_EXECUTE(database,
               "UPDATE contexts SET name = ?, state = ?, version = ?, expires_at = ?, participants = ?, size = ?,"
               " bytes = ?, access = ? WHERE number = ?",
               TEXT(next.state == LT_CONTEXT_ACTIVE ? next.name : NULL), INTEGER(next.state), INTEGER(next.version),
               INTEGER(next.expires_at), INTEGER(next.participants), INTEGER(next.size), INTEGER(next.bytes),
               BLOB(next.access), INTEGER(next.number));
    return LT_CONTEXT_GRANTED;
}

static void write_items(struct lt_database *database, const struct lt_stored_context *context,
                        const struct lt_context_item *items, size_t count)
{
    for (const struct lt_context_item *item = items; count--; item++)
        LT_EXECUTE(database,
                   "INSERT INTO context_items VALUES (?, ?, ?, ?, ?, ?)"
                   " ON CONFLICT (context, kind, name) DO UPDATE SET version = ?4, expires_at = ?5, value = ?6",
                   INTEGER(context->number), INTEGER(item->kind), TEXT(item->name), INTEGER(context->version),
                   INTEGER(item->expires_at), BLOB(item->value));
}

static void drop_items(struct lt_database *database, const struct lt_stored_context *context,
                       enum lt_item_kind last_kind)
{
    LT_EXECUTE(database, "DELETE FROM context_items WHERE context = ? AND kind <= ?", INTEGER(context->number),
               INTEGER(last_kind));
}

static enum lt_context_verdict make_way(struct lt_database *database, struct lt_context_action *action)
{
    enum lt_context_verdict verdict = lt_tables_context_open(database, action, action->given.name, NULL, LT_MAY_OWN);
    if (action->is_absent)
        return LT_CONTEXT_GRANTED;
    if (verdict && action->context.expires_at > action->now)
        return LT_CONTEXT_IS_FORBIDDEN;
    drop_items(database, &action->context, LT_ITEM_PARTICIPANT);
    LT_EXECUTE(database, "DELETE FROM contexts WHERE number = ?", INTEGER(action->context.number));
    return LT_CONTEXT_GRANTED;
}

static enum lt_context_verdict join_parent(struct lt_database *database, struct lt_context_action *action,
                                           struct lt_stored_context *child)
{
    enum lt_context_verdict verdict = lt_tables_context_open(database, action, NULL, child->parent, LT_MAY_WRITE);
    child->depth = action->context.depth + 1;
    if (child->expires_at > action->context.expires_at)
        child->expires_at = action->context.expires_at;
    return !verdict && child->depth >= LT_DEEPEST_CONTEXT ? LT_CONTEXT_IS_TOO_DEEP : verdict;
}

static enum lt_context_verdict add(struct lt_database *database, struct lt_context_action *action)
{
    struct lt_stored_context added = action->given;
    added.version = 1;
    added.created_at = action->now;
    added.bytes = bare_bytes(&added);
    for (size_t i = 0; i < added.item_count; i++)
        count_in(&added, added.items[i].kind, 1, size_of(&added.items[i]));
    enum lt_context_verdict verdict = added.parent ? join_parent(database, action, &added) : LT_CONTEXT_GRANTED;
    if (!verdict && added.name)
        verdict = make_way(database, action);
    if (!verdict)
        verdict = check_growth(database, action->limits, &(struct lt_stored_context){0}, &added);
    if (verdict)
        return verdict;
    LT_EXECUTE(database, "INSERT INTO contexts VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, ?, 1, ?, ?, ?, ?, ?, ?, 0, 0)",
               TEXT(added.id), TEXT(added.name), TEXT(added.parent), TEXT(added.type), TEXT(added.owner),
               TEXT(added.account), INTEGER(added.depth), INTEGER(added.created_at), INTEGER(added.expires_at),
               INTEGER(added.participants), INTEGER(added.size), INTEGER(added.bytes), BLOB(added.access));
    added.number = lt_database_last_id(database);
    write_items(database, &added, added.items, added.item_count);
    action->context = added;
    return LT_CONTEXT_GRANTED;
}

/* Returns the context as it is without the action's item, and sets the version of that, unless its time has come. */
static struct lt_stored_context without_item(struct lt_database *database, struct lt_context_action *action)
{
    struct lt_stored_context next = action->context;
    struct lt_rows *row =
        LT_QUERY(database,
                 "SELECT " ITEM_SIZE ", iif(expires_at BETWEEN 1 AND ?, 0, version) FROM context_items"
                 " WHERE context = ? AND kind = ? AND name = ?",
                 INTEGER(action->now), INTEGER(next.number), INTEGER(action->item.kind), TEXT(action->item.name));
    action->found_version = 0;
    if (lt_database_next(database, row)) {
        count_in(&next, action->item.kind, -1, -lt_column_integer(row, 0));
        action->found_version = lt_column_integer(row, 1);
    }
    lt_database_close_statements(database);
    return next;
}

static enum lt_context_verdict drop_item(struct lt_database *database, struct lt_context_action *action,
                                         struct lt_stored_context next)
{
    LT_EXECUTE(database, "DELETE FROM context_items WHERE context = ? AND kind = ? AND name = ?", INTEGER(next.number),
               INTEGER(action->item.kind), TEXT(action->item.name));
    return save(database, action, next);
}

static enum lt_context_verdict change_item(struct lt_database *database, struct lt_context_action *action)
{
    struct lt_stored_context next = without_item(database, action);
    if (action->expected != LT_ANY_VERSION && action->expected != action->found_version)
        return LT_ITEM_HAS_CHANGED;
    if (action->operation.kind == LT_CONTEXT_REMOVE)
        return action->found_version ? drop_item(database, action, next) : LT_ITEM_IS_UNKNOWN;
    count_in(&next, action->item.kind, 1, size_of(&action->item));
    enum lt_context_verdict verdict = save(database, action, next);
    if (!verdict)
        write_items(database, &action->context, &action->item, 1);
    return verdict;
}

static enum lt_context_verdict tag(struct lt_database *database, struct lt_context_action *action)
{
    struct lt_stored_context next = action->context;
    count_in(&next, LT_ITEM_TAG, 0,
             -LT_NUMBER(database, "SELECT sum(" ITEM_SIZE ") FROM context_items WHERE context = ? AND kind = 0",
                        INTEGER(next.number)));
    for (size_t i = 0; i < action->given.item_count; i++)
        count_in(&next, LT_ITEM_TAG, 1, size_of(&action->given.items[i]));
    enum lt_context_verdict verdict = save(database, action, next);
    if (verdict)
        return verdict;
    drop_items(database, &next, LT_ITEM_TAG);
    write_items(database, &action->context, action->given.items, action->given.item_count);
    return LT_CONTEXT_GRANTED;
}

static enum lt_context_verdict share(struct lt_database *database, struct lt_context_action *action)
{
    struct lt_stored_context next = action->context;
    next.access = action->given.access;
    next.bytes += bare_bytes(&next) - bare_bytes(&action->context);
    return save(database, action, next);
}

static enum lt_context_verdict renew(struct lt_database *database, struct lt_context_action *action)
{
    struct lt_stored_context next = action->context;
    int64_t latest = LT_NUMBER(database, "SELECT expires_at FROM contexts WHERE id = ?", TEXT(next.parent));
    next.expires_at = latest && latest < action->given.expires_at ? latest : action->given.expires_at;
    lt_database_close_statements(database);
    if (next.expires_at < action->context.expires_at)
        LT_EXECUTE(database,
                   "WITH RECURSIVE line(id) AS (SELECT id FROM contexts WHERE id = ?1"
                   "  UNION ALL SELECT contexts.id FROM line CROSS JOIN contexts"
                   "  ON parent = line.id WHERE state = 0 AND +expires_at > ?2)"
                   " UPDATE contexts SET expires_at = ?2 WHERE id IN (SELECT id FROM line)",
                   TEXT(next.id), INTEGER(next.expires_at));
    return save(database, action, next);
}

static enum lt_context_verdict advance(struct lt_database *database, struct lt_context_action *action)
{
    struct lt_stored_context *context = &action->context;
    if (context->position != action->expected)
        return LT_ITEM_HAS_CHANGED;
    if (action->given.position != context->position)
        LT_EXECUTE(database, "UPDATE contexts SET position = ?, checksum = ? WHERE number = ?",
                   INTEGER(context->position = action->given.position),
                   INTEGER(context->checksum = action->given.checksum), INTEGER(context->number));
    if (action->given.expires_at > context->expires_at)
        LT_EXECUTE(database, "UPDATE contexts SET expires_at = ? WHERE number = ?",
                   INTEGER(context->expires_at = action->given.expires_at), INTEGER(context->number));
    return LT_CONTEXT_GRANTED;
}

static enum lt_context_verdict end(struct lt_database *database, struct lt_context_action *action,
                                   enum lt_context_state state)
{
    struct lt_stored_context next = action->context;
    next.state = state;
    next.expires_at = state == LT_CONTEXT_COMPLETED ? action->now : next.expires_at;
    next.participants = next.size = 0;
    next.bytes = bare_bytes(&next);
    drop_items(database, &next, LT_ITEM_PARTICIPANT);
    return save(database, action, next);
}

static enum lt_context_verdict complete(struct lt_database *database, struct lt_context_action *action)
{
    bool has_child = LT_NUMBER(database, "SELECT 1 FROM contexts WHERE parent = ? AND state = 0 AND +expires_at > ?",
                               TEXT(action->context.id), INTEGER(action->now));
    lt_database_close_statements(database);
    return has_child ? LT_CONTEXT_HAS_CHILDREN : end(database, action, LT_CONTEXT_COMPLETED);
}

static enum lt_context_verdict expire(struct lt_database *database, struct lt_context_action *action)
{
    const struct lt_stored_context *context = &action->context;
    action->context = lt_tables_context_find(database, action->given.name, action->given.id);
    if (!context->number || context->state != LT_CONTEXT_ACTIVE)
        return LT_CONTEXT_IS_UNKNOWN;
    if (!action->item.name)
        return context->expires_at <= action->now ? end(database, action, LT_CONTEXT_EXPIRED) : LT_ITEM_HAS_CHANGED;
    struct lt_stored_context next = without_item(database, action);
    return next.bytes < context->bytes && !action->found_version ? drop_item(database, action, next)
                                                                 : LT_ITEM_HAS_CHANGED;
}

static const struct change {
    enum lt_operation_kind kind;
    enum lt_context_right right; /* none for one that finds its context itself */
    enum lt_context_verdict (*make)(struct lt_database *database, struct lt_context_action *action);
} changes[] = {
    {LT_CONTEXT_ADD, LT_MAY_NOT_KNOW, add},         {LT_CONTEXT_PUT, LT_MAY_WRITE, change_item},
    {LT_CONTEXT_REMOVE, LT_MAY_WRITE, change_item}, {LT_CONTEXT_TAG, LT_MAY_WRITE, tag},
    {LT_CONTEXT_SHARE, LT_MAY_OWN, share},          {LT_CONTEXT_RENEW, LT_MAY_OWN, renew},
    {LT_CONTEXT_END, LT_MAY_OWN, complete},         {LT_CONTEXT_EXPIRE, LT_MAY_NOT_KNOW, expire},
    {LT_CONTEXT_ADVANCE, LT_MAY_OWN, advance},
};

static bool make(struct lt_database *database, const struct change *change, struct lt_context_action *action)
{
    action->verdict = LT_CONTEXT_GRANTED;
    if (change->right)
        action->verdict = lt_tables_context_open(database, action, action->given.name, action->given.id, change->right);
    if (!action->verdict)
        action->verdict = change->make(database, action);
    if (!action->verdict && action->applied)
        action->applied(action);
    return !action->verdict;
}

bool lt_tables_context_operation(struct lt_database *database, struct lt_operation *operation)
{
    for (size_t i = 0; i < LT_COUNT(changes); i++)
        if (changes[i].kind == operation->kind)
            return make(database, &changes[i], (struct lt_context_action *)operation);
    lt_tables_context_read(database, operation);
    return true;
}
