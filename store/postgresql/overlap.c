/* Which operations may run while other nodes' do, and why each stays right. One that is not named here runs alone.
 *
 * Transactions are READ COMMITTED: each statement sees all that was committed before it, and one that waits for a row
 * tests its condition again afterwards. */
#ifdef LT_HAS_POSTGRESQL

#include "store/catalog.h"
#include "store/duties.h"
#include "store/jobs.h"
#include "store/postgresql/node.h"

/* Two that add the same key meet in its unique index, unless the key is for all callers. A lane's newcomer locks a job
 * that is ahead of it, whose end therefore sees it; but two newcomers would not see each other. */
static enum lt_turn turn_to_add(const struct lt_job_add *add)
{
    if (add->quiet_until)
        return LT_ALONE;
    return add->lane || add->has_key_for_all ? LT_IN_LINE : LT_ABREAST;
}

/* Two that count what is held would not see each other's. */
static enum lt_turn turn_to_claim(const struct lt_tuple_claim *claim)
{
    for (size_t i = 0; i < claim->quota_count; i++)
        if (claim->quotas[i].most_held && claim->quotas[i].most)
            return LT_IN_LINE;
    return LT_ABREAST;
}

/* A name that no tuple has cannot be locked, so a write that follows might find it taken after all. */
static enum lt_turn turn_to_drop(const struct lt_named_tuple *drop)
{
    for (const struct lt_operation *later = drop->operation.next; later && !drop->expected.size; later = later->next)
        if (later->kind == LT_TUPLE_WRITE && lt_same(((const struct lt_tuple_write *)later)->tuple.name, drop->name))
            return LT_ALONE;
    return LT_ABREAST;
}

/* These write only tables that nothing abreast writes, and read nothing that it changes. */
static bool keeps_to_own_tables(enum lt_operation_kind kind)
{
    static const struct {
        enum lt_operation_kind first;
        enum lt_operation_kind last;
    } ranges[] = {
        {LT_SEQUENCE_ADD, LT_REPLY_SETTLE},
        {LT_MARK_GET, LT_MARK_MOVE},
        {LT_MAILBOX_CHECK, LT_MAILBOX_RETURN},
        {LT_CHANNEL_SURVEY, LT_CHANNEL_OVERDUE},
        {LT_SUBSCRIPTION_PUT, LT_SUBSCRIPTION_MATCHED},
        {LT_OUTBOX_ADD, LT_OUTBOX_CLAIM},
        {LT_CALL_PUT, LT_SOURCE_LIST},
        {LT_CONTEXT_ADD, LT_CONTEXT_DUE},
        {LT_FLOW_PUT, LT_FLOW_PUT},
        {LT_DUTY_RELEASE, LT_DUTY_RELEASE},
        {LT_PIECE_PUT, LT_PIECE_PUT},
        {LT_NODE_REPORT, LT_NODE_LIST},
    };
    for (size_t i = 0; i < LT_COUNT(ranges); i++)
        if (kind >= ranges[i].first && kind <= ranges[i].last)
            return true;
    return false;
}

static enum lt_turn turn_for(const struct lt_operation *operation)
{
    switch (operation->kind) {
    /* A tuple is changed under its row's lock, on a condition that is tested with it. Names have a unique index. */
    case LT_TUPLE_WRITE:
    case LT_TUPLE_MATCH:
    case LT_TUPLE_SETTLE:
    case LT_TUPLE_FIND:
    case LT_TUPLE_UPKEEP:
    case LT_NONCE_USE:
    /* Only the holder of a job's tuple does these, and its unit settles the tuple. Others who change a job are alone.
     */
    case LT_JOB_LOAD:
    case LT_JOB_HEED:
    case LT_JOB_END:
    case LT_STEP_RECORD:
    case LT_VARIABLE_SET:
    case LT_SCOPE_DROP:
    /* These only read. The log grows in the order of its offsets, and is trimmed alone. */
    case LT_SPACE_SURVEY:
    case LT_JOB_GET:
    case LT_JOB_LIST:
    case LT_JOB_COUNT_DEFERRED:
    case LT_STEP_LIST:
    case LT_VERSION_GET:
    case LT_COMPONENT_LIST:
    case LT_PIECE_GET:
    case LT_DEPLOYMENT_LIST:
    case LT_EVENT_READ:
    case LT_EVENT_LATEST:
    case LT_EVENT_LOCATE:
    case LT_FLOW_LIST:
    case LT_FLOW_BACKLOG:
    case LT_REPORT_LIST:
    case LT_BROWSE_TOPICS:
    case LT_BROWSE_EVENTS:
    case LT_BROWSE_SUBSCRIPTIONS:
    case LT_BROWSE_SPACES:
    case LT_BROWSE_TUPLES:
    case LT_BROWSE_TUPLE:
    case LT_BROWSE_CONTEXT:
    /* Memos are added in line, and each has one reader. */
    case LT_MEMO_TAKE:
        return LT_ABREAST;
    case LT_TUPLE_CLAIM:
        return turn_to_claim((const struct lt_tuple_claim *)operation);
    /* Another node may have read a name, and not yet committed its hold. */
    case LT_BLOB_LIST:
        return ((const struct lt_blob_list *)operation)->lets_go ? LT_ALONE : LT_ABREAST;
    /* The job must not change hands meanwhile. */
    case LT_MEMO_SEND:
        return ((const struct lt_memo_send *)operation)->job ? LT_ALONE : LT_IN_LINE;
    case LT_TUPLE_DROP:
        return turn_to_drop((const struct lt_named_tuple *)operation);
    case LT_JOB_ADD:
        return turn_to_add((const struct lt_job_add *)operation);
    /* The line is held until the commit can be seen, so no offset appears before a lower one. */
    case LT_EVENT_APPEND:
    case LT_EVENT_RELEASE:
    /* Nothing abreast changes a job that has ended. */
    case LT_JOB_COLLECT:
    case LT_JOB_PURGE:
    /* A job's end changes only requests that await it, which LT_INBOX_DEFER makes so, alone. */
    case LT_INBOX_KEEP:
    case LT_INBOX_RELEASE:
    case LT_INBOX_CLAIM:
    case LT_INBOX_BEGIN:
    case LT_INBOX_FINISH:
        return LT_IN_LINE;
    default:
        return keeps_to_own_tables(operation->kind) ? LT_IN_LINE : LT_ALONE;
    }
}

struct lt_needs lt_needs_of(struct lt_unit *const *units, size_t count)
{
    struct lt_needs needs = {LT_ABREAST};
    for (size_t i = 0; i < count; i++) {
        for (const struct lt_operation *operation = units[i]->first; operation; operation = operation->next) {
            enum lt_turn turn = turn_for(operation);
            needs.turn = turn > needs.turn ? turn : needs.turn;
            needs.ids[LT_TUPLE_ID] += operation->kind == LT_TUPLE_WRITE || operation->kind == LT_JOB_ADD;
            needs.acknowledges |= operation->kind == LT_JOB_ADD || operation->kind == LT_EVENT_APPEND ||
                                  operation->kind == LT_SEQUENCE_FIND || operation->kind == LT_SEQUENCE_RECORD;
            needs.ids[LT_JOB_NUMBER] += operation->kind == LT_JOB_ADD;
        }
    }
    return needs;
}

#endif
