/* Chooses the port that `lather call` uses, and says what to do where that one cannot be called. */
#include "cli/call.h"

#include "client/url.h"

/* Contracts are often published with words in place of an address. */
static bool check_address(const struct lt_invocation *invocation, const struct lt_soap_call *call)
{
    const char *address = call->operation->address;
    if (call->request.url || call->is_dry_run || !address ||
        lt_url_read(address, &(struct lt_url){0}, invocation->error))
        return true;
    lt_error_locate(invocation->error, "the WSDL's address %s cannot be called, so give --endpoint",
                    lt_quote(invocation->arena, lt_text_of(address)));
    return false;
}

bool lt_call_choose_operation(struct lt_call_plan *plan, const char *name, const struct lt_soap_version *soap)
{
    const struct lt_invocation *invocation = plan->invocation;
    const char *port = lt_option(invocation, "port", NULL);
    if (port)
        plan->contract = lt_contract_at_port(invocation->arena, plan->contract, port, invocation->error);
    if (plan->contract)
        plan->call.operation = lt_contract_find(plan->contract, name, soap, invocation->error);
    return plan->call.operation && check_address(invocation, &plan->call);
}

static bool can_be_met(struct lt_policy_offer offer)
{
    for (size_t i = 0; i < offer.count; i++)
        if (!offer.alternatives[i].obstacle)
            return true;
    return !offer.count;
}

static bool serves(const struct lt_contract_port *port, const char *name)
{
    for (size_t i = 0; i < port->operation_count; i++)
        if (lt_same(port->operations[i].name, name) && can_be_met(port->operations[i].offer))
            return true;
    return false;
}

/* The other port may protect less, so it is never taken unasked. */
void lt_call_suggest_port(const struct lt_call_plan *plan)
{
    struct lt_error *error = plan->invocation->error;
    if (can_be_met(plan->call.operation->offer))
        return;
    for (size_t i = 0; i < plan->contract->port_count; i++) {
        const struct lt_contract_port *port = &plan->contract->ports[i];
        if (serves(port, plan->call.operation->name)) {
            error->reason = lt_arena_format(error->arena, "%s; or use --port %s/%s, whose policy differs",
                                            error->reason, port->service, port->name);
            return;
        }
    }
}
