/* lather knows an operation by the Body's first element, and other stacks by the action or by a later element. A
 * request that names two operations would get round what serves, signs, routes or queues one of them. */
#include <strings.h>

#include "contract/schema.h"
#include "services/relay/relay.h"

static const char *last_word(const char *action)
{
    const char *word = action + strlen(action);
    while (word > action && !strchr("/:#", word[-1]))
        word--;
    return word;
}

static bool may_mean(const char *action, const struct lt_contract_operation *operation)
{
    return (operation->action && strcasecmp(action, operation->action) == 0) ||
           strcasecmp(last_word(action), operation->name) == 0;
}

static const struct lt_contract_operation *other_of_action(const struct lt_service_call *call, const char *action)
{
    const struct lt_contract *contract = call->service->contract;
    const struct lt_contract_operation *other = NULL;
    if (!action || !*action || lt_same(action, call->operation->action))
        return NULL;
    for (size_t i = 0; i < contract->operation_count; i++) {
        const struct lt_contract_operation *each = &contract->operations[i];
        bool is_own = lt_same(each->name, call->operation->name);
        if (is_own && lt_same(action, each->action))
            return NULL;
        if (!is_own && may_mean(action, each))
            other = each;
    }
    return other;
}

/* The parts of a document come first, and may be any elements. */
static const struct lt_contract_operation *other_in_body(const struct lt_service_call *call)
{
    const struct lt_bound_message *request = &call->operation->request;
    size_t own = 0;
    while (!call->operation->is_rpc && own < request->part_count && !request->parts[own].is_header)
        own++;
    size_t index = 0;
    LT_EACH_ELEMENT (child, call->envelope->body) {
        if (index++ < (own ? own : 1))
            continue;
        const struct lt_contract_operation *other =
            lt_names_find(call->service->contract->names, (struct lt_symbol){LT_SYMBOL_OPERATION, lt_xml_name(child)});
        if (other && !lt_same(other->name, call->operation->name))
            return other;
    }
    return NULL;
}

bool lt_relay_check_intent(const struct lt_service_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    if (!call->operation || call->is_json)
        return true;
    const char *type = lt_wire_get(&exchange->in.wire, "Content-Type");
    const struct lt_contract_operation *other = other_of_action(call, exchange->in.action);
    if (!other && type)
        other = other_of_action(call, lt_field_parameter(exchange->arena, type, "action"));
    if (other)
        return lt_fail(&exchange->error, LT_UNKNOWN_OPERATION, "the Body is a request of %s, but the action names %s",
                       call->operation->name, other->name);
    other = other_in_body(call);
    return !other || lt_fail(&exchange->error, LT_INVALID_INPUT, "the Body has requests of both %s and %s; send one",
                             call->operation->name, other->name);
}
