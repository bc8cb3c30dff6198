/* Confirm, Release, Extend and Renew. */
#include "auth/rights.h"
#include "space/soap/operations.h"

/* These responses are all empty, so that of a repeat is known. */
static enum lt_move answer_success(struct lt_stub_call *call)
{
    return lt_stub_reply(call, &(struct _space__ConfirmResponse){});
}

static enum lt_move answer_settlement(struct lt_stub_call *call, const struct lt_unit *unit)
{
    size_t index = 0;
    for (const struct lt_operation *operation = unit->first; unit->refused && operation != unit->refused;
         operation = operation->next)
        index += operation->kind == unit->refused->kind;
    if (unit->refused && unit->refused->kind == LT_TUPLE_EXPIRE)
        return lt_fault(call->exchange, LT_NOT_FOUND,
                        "the tuple of lease[%zu] has expired or been taken; nothing was renewed", index);
    if (unit->refused)
        return lt_fault(call->exchange, LT_CONFLICT,
                        "the hold of receipt[%zu] has run out or been settled, and its tuple may be another taker's; "
                        "nothing was changed",
                        index);
    return answer_success(call);
}

/* NULL on failure. */
static struct lt_receipt *read_receipts(struct lt_exchange *exchange, const char *name, char *const *texts, int count)
{
    if (!lt_space_check_batch(exchange, lt_arena_format(exchange->arena, "%ss", name), count))
        return NULL;
    struct lt_receipt *receipts = LT_NEW_ARRAY(exchange->arena, struct lt_receipt, (size_t)count);
    for (int i = 0; i < count; i++) {
        const char *text = lt_text_copy(exchange->arena, lt_text_trim(lt_text_of(texts[i]))).data;
        if (!lt_receipt_parse(text, &receipts[i], &exchange->error)) {
            lt_error_locate(&exchange->error, "%s[%d]", name, i);
            return NULL;
        }
    }
    return receipts;
}

static enum lt_move settle(struct lt_stub_call *call, enum lt_settlement settlement, struct _space__Extend request)
{
    if (call->exchange->once.is_repeat)
        return answer_success(call);
    struct lt_receipt *receipts = read_receipts(call->exchange, "receipt", request.receipt, request.__sizereceipt);
    if (!receipts ||
        (settlement == LT_EXTEND && !lt_space_check_lease("holdMs", request.holdMs, &call->exchange->error)))
        return LT_FAULT;
    for (int i = 0; i < request.__sizereceipt; i++)
        lt_space_settle(call->self, lt_stub_unit(call), receipts[i], settlement, request.holdMs);
    return lt_stub_submit(call, lt_space_setup(call->self)->store, answer_settlement);
}

enum lt_move lt_space_serve_confirm(struct lt_stub_call *call, const void *request)
{
    const struct _space__Confirm *given = request;
    return settle(call, LT_CONFIRM, (struct _space__Extend){given->__sizereceipt, given->receipt});
}

enum lt_move lt_space_serve_release(struct lt_stub_call *call, const void *request)
{
    const struct _space__Release *given = request;
    return settle(call, LT_RELEASE, (struct _space__Extend){given->__sizereceipt, given->receipt});
}

enum lt_move lt_space_serve_extend(struct lt_stub_call *call, const void *request)
{
    return settle(call, LT_EXTEND, *(const struct _space__Extend *)request);
}

/* Unlike a hold's receipt, a lease can be guessed. */
static bool may_renew(const void *caller, const char *space)
{
    return lt_caller_uses_space(caller, "write", space);
}

enum lt_move lt_space_serve_renew(struct lt_stub_call *call, const void *request)
{
    const struct _space__Renew *given = request;
    if (call->exchange->once.is_repeat)
        return answer_success(call);
    struct lt_receipt *leases = read_receipts(call->exchange, "lease", given->lease, given->__sizelease);
    if (!leases || !lt_space_check_lease("leaseMs", given->leaseMs, &call->exchange->error))
        return LT_FAULT;
    for (int i = 0; i < given->__sizelease; i++) {
        struct lt_tuple_expire *expire = lt_space_renew(call->self, lt_stub_unit(call), leases[i], given->leaseMs);
        expire->reaches = call->exchange->caller.rights ? may_renew : NULL;
        expire->asker = &call->exchange->caller;
    }
    return lt_stub_submit(call, lt_space_setup(call->self)->store, answer_settlement);
}
