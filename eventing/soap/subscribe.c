/* The steps of making a subscription that are the same in every standard, but for its filters and its expiry. */
#include "base/scalar.h"
#include "eventing/soap/call.h"
#include "message/make_connection.h"

static const char *detail_of_address(const struct lt_event_call *call, const char *address)
{
    if (call->protocol == &lt_ws_management)
        return lt_wsman_detail(call->arena, "UnusableAddress");
    if (call->protocol != &lt_ws_eventing)
        return NULL;
    return lt_detail_of(call->arena, (struct lt_name){LT_NS_ADDRESSING, "ProblemIRI"}, (const char *[]){address, NULL});
}

static const struct lt_addressing_version *version_of_reference(const xmlNode *element)
{
    if (!element)
        return NULL;
    LT_EACH_ELEMENT (child, element)
        if (lt_same(lt_xml_local(child), "Address"))
            return lt_addressing_version_of(lt_xml_ns(child));
    return NULL;
}

static bool read_reference(struct lt_event_call *call, const xmlNode *element, struct lt_reference *reference)
{
    if (!element)
        return true;
    const struct lt_addressing_version *version = version_of_reference(element);
    const struct lt_addressing_version *used = lt_addressing_version_of(call->subscriber.addressing_ns);
    const char *problem = NULL;
    if (!version)
        problem = "has no Address of WS-Addressing";
    else if (!lt_reference_read(call->arena, element, version, used, reference))
        problem = "has a reference parameter without a namespace of its own";
    else if (lt_same(reference->address, version->anonymous) || lt_same(reference->address, version->none))
        problem = "has no address of its own; give an http or https URL";
    if (!problem)
        return true;
    lt_error_set(call->error, LT_INVALID_INPUT, "%s %s", lt_xml_local(element), problem);
    return lt_call_refuse(call, LT_BAD_ADDRESS, detail_of_address(call, reference->address));
}

/* An RMAssertion in the reference's metadata (WS-Addressing 1.0 Metadata §2.2, 2004/08 §2.2), even an optional one. */
static const struct lt_reliable_version *reliability_asked(const xmlNode *element)
{
    if (!element || lt_text_starts_with(lt_text_of(lt_xml_local(element)), "Reference"))
        return NULL;
    for (const struct lt_reliable_version *const *version = lt_reliable_versions; *version; version++)
        if (lt_xml_is(element, (*version)->policy_ns, "RMAssertion"))
            return *version;
    LT_EACH_ELEMENT (child, element) {
        const struct lt_reliable_version *version = reliability_asked(child);
        if (version)
            return version;
    }
    return NULL;
}

/* Some clients add headers of WS-Addressing 1.0 whatever their WSDL has, and then read references as that has them. */
bool lt_call_read_addresses(struct lt_event_call *call, const xmlNode *consumer, const xmlNode *end_to)
{
    const struct lt_protocol *protocol = call->protocol;
    const struct lt_addressing_version *given = version_of_reference(consumer ? consumer : end_to);
    const char *ns = given ? given->ns : protocol->addressing_ns;
    call->subscriber.reference_ns = protocol->takes_either_addressing ? ns : protocol->addressing_ns;
    call->subscriber.addressing_ns = call->addressing_ns ? call->addressing_ns : ns;
    call->subscriber.reliable = reliability_asked(consumer);
    return read_reference(call, consumer, &call->subscriber.consumer) &&
           read_reference(call, end_to, &call->subscriber.end_to);
}

static bool read_extension(struct lt_event_call *call, const xmlNode *element)
{
    const char *text = lt_xml_token(call->arena, element);
    if (lt_same(lt_xml_local(element), "From"))
        return lt_start_parse(text, &call->terms.start, call->error) &&
               lt_start_check(call->service, call->terms.start, call->error);
    if (!lt_same(lt_xml_local(element), "ByPriority"))
        return lt_fail(call->error, LT_INVALID_INPUT, "%s is unknown; a subscriber may add From and ByPriority",
                       lt_name_text(call->arena, lt_xml_name(element)));
    const struct lt_value *flag = lt_scalar_parse(call->arena, LT_BOOLEAN, lt_text_of(*text ? text : "true"));
    call->terms.by_priority = flag && flag->boolean;
    return flag || lt_fail(call->error, LT_INVALID_INPUT, "ByPriority: expected a boolean, found %s",
                           lt_quote(call->arena, lt_text_of(text)));
}

bool lt_call_read_extensions(struct lt_event_call *call, const xmlNode *parent)
{
    if (!parent)
        return true;
    LT_EACH_ELEMENT (child, parent)
        if (lt_same(lt_xml_ns(child), LT_NS_EVENTS) && !read_extension(call, child))
            return lt_call_refuse(call, LT_BAD_REQUEST, NULL);
    return true;
}

static enum lt_move add_subscription(void *state, const char *refused)
{
    struct lt_event_call *call = state;
    if (refused) {
        lt_error_locate(call->error, "%s",
                        refused == call->subscriber.end_to.address ? "EndTo"
                        : call->protocol == &lt_ws_notification    ? "ConsumerReference"
                                                                   : "NotifyTo");
        lt_call_refuse(call, LT_BAD_ADDRESS, detail_of_address(call, refused));
        return LT_FAULT;
    }
    const struct lt_event_service *service = call->service;
    call->subscriber.protocol = call->protocol;
    call->subscriber.soap = call->exchange->soap;
    call->subscriber.root = service->root(service->server, call->exchange);
    call->terms.caller = service->caller(service->server, call->exchange);
    call->terms.owner = lt_caller_as_owner(&call->exchange->caller);
    call->terms.filters = call->filters;
    /* A pull point reads a topic of its own, which only its owner's subscriptions feed. */
    if (call->subscriber.format != LT_PULL_POINT && !lt_permit_subscribing(call->exchange, &call->terms))
        return LT_FAULT;
    call->terms.details = lt_soap_subscriber_value(call->arena, &call->subscriber);
    call->terms.id = lt_events_subscribe(service->events, lt_stub_unit(call->stub), &call->terms, call->error);
    lt_note_subscription(call->exchange, call->terms.id);
    if (call->terms.id)
        return call->next(call);
    lt_call_fault(call, call->failed.local ? call->failed : call->protocol->faults[LT_CANNOT_SUBSCRIBE], NULL);
    return LT_FAULT;
}

enum lt_move lt_call_subscribe(struct lt_event_call *call, lt_event_step *next)
{
    const char **addresses = LT_NEW_ARRAY(call->arena, const char *, 2);
    addresses[0] = call->subscriber.consumer.address;
    addresses[1] = call->subscriber.end_to.address;
    for (int i = 0; i < 2; i++)
        addresses[i] = lt_is_fetched_address(addresses[i]) ? NULL : addresses[i];
    call->next = next;
    return lt_addresses_serve(call->service, call->exchange, addresses, 2, call, add_subscription);
}
