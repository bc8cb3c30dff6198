/* Dispatch, and Identify (DSP0226, clause 11). */
#include "auth/rights.h"
#include "console/wsman/call.h"

static enum lt_move identify(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    char *addressing[] = {LT_NS_ADDRESSING_2004, LT_NS_ADDRESSING};
    return lt_stub_reply(stub, &(struct _wsmid__IdentifyResponse){LT_NS_WSMAN, "lather", LATHER_VERSION,
                                                                  LT_COUNT(addressing), addressing});
}

#define ROW(prefix, name, function)                                                            \
    {                                                                                          \
        LT_OPEN_ELEMENT(prefix, name), LT_OPEN_ELEMENT(prefix, name##Response), function, true \
    }

static const struct lt_stub_operation operations[] = {
    ROW(wsmid, Identify, identify),
    ROW(wsen, Enumerate, lt_wsman_enumerate),
    ROW(wsen, Pull, lt_wsman_pull_resources),
    ROW(wsen, Renew, lt_wsman_renew),
    ROW(wsen, GetStatus, lt_wsman_get_status),
    {LT_OPEN_ELEMENT(wsen, Release), {0}, lt_wsman_release_enumeration, true},
};

/* Each listing has its own say too, and a few are open to those who deploy. */
static bool permits(const struct lt_stub_call *stub)
{
    const struct lt_caller *caller = &stub->exchange->caller;
    return (caller->rights && lt_caller_is_among(caller, caller->rights->modify)) ||
           lt_permit_managing(stub->exchange) || lt_wsman_refuse(stub->exchange, "AccessDenied", NULL);
}

static enum lt_move serve(void *self, struct lt_exchange *exchange)
{
    struct lt_wsman *service = self;
    const char *action = exchange->in.action;
    if (action && lt_text_starts_with(lt_text_of(action), LT_NS_TRANSFER "/"))
        return lt_wsman_transfer(service, exchange, action + strlen(LT_NS_TRANSFER "/"));
    return service->enumeration->serve(service->enumeration->self, exchange);
}

static bool understands(const struct lt_exchange *exchange, struct lt_name block)
{
    (void)exchange;
    return lt_wsman_understands(block) ||
           lt_name_equal(block, (struct lt_name){LT_NS_WSMAN, "RequestTotalItemsCountEstimate"});
}

const struct lt_endpoint *lt_wsman_endpoint(struct lt_arena *arena, const struct lt_wsman_setup *setup)
{
    static const struct lt_stub_service table = {lt_wsdl_wsman, operations, LT_COUNT(operations), .permits = permits,
                                                 .is_standard = true};
    struct lt_wsman *service = LT_NEW(arena, struct lt_wsman);
    service->setup = *setup;
    service->endpoint = (struct lt_endpoint){serve, service, .is_soap = true, .understands = understands};
    service->enumeration = lt_stub_endpoint(arena, &table, service, setup->environment->limits);
    return &service->endpoint;
}
