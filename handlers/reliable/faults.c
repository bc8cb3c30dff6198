/* The faults of WS-RM 1.1 §4 and of 2005/02 §4. */
#include <inttypes.h>

#include "handlers/reliable/visit.h"
#include "message/addressing.h"
#include "message/reliable/faults.h"

static enum lt_move describe(struct lt_visit *visit, const char *code, struct lt_buffer *detail)
{
    struct lt_exchange *exchange = visit->exchange;
    const struct lt_reliable_version *version = visit->version;
    const struct lt_addressing_version *addressing = lt_addressing_version_of(visit->addressing_ns);
    struct lt_text text = lt_buffer_finish(detail, exchange->arena);
    exchange->error.code = code;
    exchange->fault = (struct lt_fault){.action = version->fault_action};
    if (!version->fault_action && addressing)
        exchange->fault.action = addressing->fault_action;
    if (exchange->soap->has_subcodes || !text.size) {
        exchange->fault.subcodes[0] = (struct lt_name){version->ns, code};
        exchange->fault.detail = text;
    }
    if (!exchange->soap->has_subcodes && !lt_same(code, "CreateSequenceRefused"))
        lt_sequence_fault_write(&exchange->out.blocks, version, code, text);
    return LT_FAULT;
}

enum lt_move lt_visit_fault(struct lt_visit *visit, const char *code, const char *id)
{
    struct lt_buffer detail = {0};
    visit->is_fault_of_sequence = id && !lt_same(code, "UnknownSequence");
    if (id)
        lt_sequence_detail_add(&detail, visit->version, "wsrm:Identifier", id);
    if (visit->version->has_close && lt_same(code, "MessageNumberRollover"))
        lt_sequence_detail_add(&detail, visit->version, "wsrm:MaxMessageNumber",
                               lt_arena_format(visit->exchange->arena, "%" PRId64, INT64_MAX - 1));
    return describe(visit, code, &detail);
}

enum lt_move lt_visit_refuse_unknown(struct lt_visit *visit, const char *id)
{
    lt_error_set(&visit->exchange->error, LT_NOT_FOUND,
                 "you have no sequence %s at this service: it has expired or was terminated, or never was",
                 lt_quote(visit->exchange->arena, lt_text_of(id)));
    return lt_visit_fault(visit, "UnknownSequence", id);
}

enum lt_move lt_visit_refuse_acknowledgement(struct lt_visit *visit, const struct lt_mention *mention)
{
    struct lt_buffer detail = {0};
    lt_acknowledgement_write(&detail, visit->version, mention->acknowledgement);
    lt_error_set(&visit->exchange->error, LT_INVALID_INPUT,
                 "the acknowledgement for %s names a message that was never sent",
                 lt_quote(visit->exchange->arena, lt_text_of(mention->id)));
    return describe(visit, "InvalidAcknowledgement", &detail);
}

static enum lt_move refuse_for_now(struct lt_visit *visit, enum lt_destination_verdict verdict)
{
    struct lt_exchange *exchange = visit->exchange;
    const struct lt_destination_rules *rules = &visit->sequence->rules;
    const char *reason = "came out of its turn";
    if (verdict == LT_VERDICT_BEYOND_WINDOW)
        reason =
            lt_arena_format(exchange->arena, "is more than %" PRId64 " ahead (limits.sequence_window)", rules->window);
    else if (verdict == LT_VERDICT_TOO_MANY_GAPS)
        reason = lt_arena_format(exchange->arena, "would leave more than %" PRId64 " gaps (limits.sequence_gaps)",
                                 rules->most_gaps);
    exchange->fault = (struct lt_fault){0};
    if (visit->has_no_room)
        return lt_fault(exchange, LT_UNAVAILABLE,
                        "message %" PRId64 " was not accepted, as the replies that are stored for repeats have reached "
                        "limits.outbox_per_caller or limits.outbox; acknowledge them, or terminate their sequences",
                        visit->arrival.number);
    return lt_fault(exchange, LT_UNAVAILABLE,
                    "message %" PRId64 " %s, and was not accepted; send it again after those before it",
                    visit->arrival.number, reason);
}

enum lt_move lt_visit_refuse(struct lt_visit *visit, enum lt_destination_verdict verdict)
{
    struct lt_error *error = &visit->exchange->error;
    const char *id = visit->mentions->id;
    switch (verdict) {
    case LT_VERDICT_UNKNOWN:
        return lt_visit_refuse_unknown(visit, id);
    case LT_VERDICT_CLOSED:
        lt_error_set(error, LT_CONFLICT, "the sequence is closed, and takes no new message; create another");
        return lt_visit_fault(visit, "SequenceClosed", id);
    case LT_VERDICT_ROLLOVER:
        lt_error_set(error, LT_INVALID_INPUT, "a MessageNumber is from 1 to %" PRId64, INT64_MAX - 1);
        return lt_visit_fault(visit, "MessageNumberRollover", id);
    case LT_VERDICT_PAST_LAST:
        lt_error_set(error, LT_INVALID_INPUT, "message %" PRId64 " follows the one that was marked as the last",
                     visit->arrival.number);
        return lt_visit_fault(visit, "LastMessageNumberExceeded", id);
    default:
        return refuse_for_now(visit, verdict);
    }
}

enum lt_move lt_visit_fail(struct lt_visit *visit, const struct lt_unit *unit)
{
    struct lt_exchange *exchange = visit->exchange;
    exchange->fault = (struct lt_fault){0};
    lt_unit_error(unit, &exchange->error);
    lt_error_recast(&exchange->error, LT_UNAVAILABLE);
    return LT_FAULT;
}
