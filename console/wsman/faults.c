/* Errors as the faults of DSP0226, clause 14. */
#include "console/wsman/call.h"
#include "message/addressing.h"

static const char *addressing_of(const struct lt_exchange *exchange)
{
    return lt_envelope_block(&exchange->in.envelope, LT_NS_ADDRESSING, "Action") ? LT_NS_ADDRESSING
                                                                                 : LT_NS_ADDRESSING_2004;
}

bool lt_wsman_fault(const struct lt_wsman_call *call, struct lt_name fault, const char *detail)
{
    const char *action = lt_same(fault.ns, LT_NS_WSMAN) ? LT_WSMAN "fault" : NULL;
    if (!fault.ns) {
        fault.ns = addressing_of(call->exchange);
        action = lt_addressing_version_of(fault.ns)->fault_action;
    }
    call->exchange->fault = (struct lt_fault){
        .subcodes = {fault},
        .action = action ? action : lt_arena_format(call->arena, "%s/fault", fault.ns),
        .detail = lt_text_of(detail ? detail : ""),
    };
    return false;
}

bool lt_wsman_translate(const struct lt_wsman_call *call, struct lt_name bad_input, const char *conflict)
{
    switch (call->error->kind) {
    case LT_MALFORMED:
    case LT_INVALID_INPUT:
        return lt_wsman_fault(call, bad_input, NULL);
    case LT_NOT_FOUND:
    case LT_UNKNOWN_OPERATION:
        return lt_wsman_fault(call, (struct lt_name){NULL, "DestinationUnreachable"}, NULL);
    case LT_UNAVAILABLE:
        return lt_wsman_fault(call, (struct lt_name){NULL, "EndpointUnavailable"}, NULL);
    case LT_CONFLICT:
        return lt_wsman_refuse(call->exchange, conflict, NULL);
    case LT_UNAUTHENTICATED:
    case LT_FORBIDDEN:
        return lt_wsman_refuse(call->exchange, "AccessDenied", NULL);
    case LT_LIMIT_EXCEEDED:
        return lt_wsman_refuse(call->exchange, "QuotaLimit", NULL);
    case LT_TIMEOUT:
        return lt_wsman_refuse(call->exchange, "TimedOut", NULL);
    default:
        return lt_wsman_refuse(call->exchange, "InternalError", NULL);
    }
}
