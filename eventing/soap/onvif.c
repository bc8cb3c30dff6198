/* ONVIF's event service: a subscription that is its own pull point. */
#include "base/period.h"
#include "base/quantity.h"
#include "eventing/markup/markup.h"
#include "eventing/soap/filters.h"
#include "eventing/soap/operations.h"
#include "eventing/soap/parcel.h"

/* Clients that give no time count on the server to forget them. */
#define USUAL_LIFETIME "P1D"

static enum lt_move answer_create(struct lt_event_call *call)
{
    return lt_stub_reply(call->stub,
                         &(struct _tev__CreatePullPointSubscriptionResponse){
                             lt_call_manager(call), lt_time_text(call->arena, call->now), lt_expiry_time(call)});
}

enum lt_move lt_onvif_create(struct lt_stub_call *stub, const void *request)
{
    const char *expiry = ((const struct _tev__CreatePullPointSubscription *)request)->InitialTerminationTime;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    call->subscriber.format = LT_PULLED;
    call->subscriber.topics.dialect = LT_CONCRETE_SET;
    if (!lt_call_read_addresses(call, NULL, NULL) || !lt_notification_read_terms(call, expiry))
        return LT_FAULT;
    if (!lt_xml_child(call->payload, LT_NS_ONVIF, "InitialTerminationTime"))
        lt_expiry_grant(call, (struct lt_expiry_wish){USUAL_LIFETIME, .takes_less = true}, LT_BAD_EXPIRY);
    if (call->terms.expires_at && !call->subscriber.is_dated)
        call->subscriber.lifetime = call->terms.expires_at - call->now;
    return lt_call_subscribe(call, answer_create);
}

static bool check_kind(struct lt_event_call *call)
{
    if (call->subscriber.format == LT_PULLED && call->subscriber.protocol == &lt_ws_notification)
        return true;
    lt_error_set(call->error, LT_INVALID_INPUT, "the subscription was not made by CreatePullPointSubscription");
    return lt_call_fault(call, call->unknown, NULL);
}

static enum lt_move answer_pull(struct lt_event_call *call)
{
    const struct lt_errand *pull = call->errand;
    char **messages = LT_NEW_ARRAY(call->arena, char *, pull->count);
    for (size_t i = 0; i < pull->count; i++) {
        lt_event_write_header(&call->exchange->out.blocks, pull->events[i]);
        lt_event_write_headers(&call->exchange->out.blocks, pull->events[i], i ? pull->events[i - 1] : NULL);
        messages[i] = lt_parcel_notification(call->arena, &call->subscriber, call->terms.id, pull->events[i]);
    }
    call->now = lt_clock_now(call->service->environment->clock);
    call->terms.expires_at = pull->standing.terms.expires_at;
    return lt_stub_reply(call->stub,
                         &(struct _tev__PullMessagesResponse){lt_time_text(call->arena, call->now),
                                                              lt_expiry_time(call), (int)pull->count, messages});
}

static enum lt_move pull(struct lt_event_call *call)
{
    const struct lt_errand *errand = call->state;
    return lt_call_ask(call, *errand, answer_pull);
}

/* A client that pulls need not renew. To spare the disk, only a pull that would leave half the lifetime or less does.
 */
static enum lt_move keep_alive(struct lt_event_call *call)
{
    if (!check_kind(call))
        return LT_FAULT;
    const struct lt_errand *errand = call->state;
    int64_t lifetime = call->subscriber.lifetime;
    int64_t end_of_wait = call->now + errand->timeout;
    if (!lifetime || !call->terms.expires_at || call->terms.expires_at - end_of_wait > lifetime / 2)
        return pull(call);
    int64_t expires_at = end_of_wait + lifetime < LT_LATEST_EXPIRY ? end_of_wait + lifetime : LT_LATEST_EXPIRY;
    return lt_call_ask(call, (struct lt_errand){.kind = LT_RENEW, .terms.expires_at = expires_at}, pull);
}

static enum lt_move refuse_pull(struct lt_event_call *call, int64_t longest_wait)
{
    static const struct lt_stub_element element = LT_OPEN_ELEMENT(tev, PullMessagesFaultResponse);
    struct _tev__PullMessagesFaultResponse limits = {(char *)lt_period_text(call->arena, longest_wait),
                                                     LT_LARGEST_PARCEL};
    struct lt_buffer detail = {0};
    lt_stub_write(&detail, element, &limits, call->error);
    call->exchange->fault.detail = lt_buffer_finish(&detail, call->arena);
    call->exchange->fault.action = LT_NS_ONVIF "/PullPointSubscription/PullMessages/Fault/PullMessagesFaultResponse";
    return lt_fault(call->exchange, LT_INVALID_INPUT,
                    "PullMessages needs a Timeout from PT0S to %s (limits.wait_time), and a MessageLimit of 1 or more",
                    limits.MaxTimeout);
}

enum lt_move lt_onvif_pull(struct lt_stub_call *stub, const void *request)
{
    const struct _tev__PullMessages *given = request;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    struct lt_errand *errand = call->state = LT_NEW(call->arena, struct lt_errand);
    int64_t longest_wait = call->service->environment->limits->wait_time;
    if (!given->Timeout || !lt_period_parse(lt_text_of(given->Timeout), call->now, &errand->timeout) ||
        errand->timeout < 0 || errand->timeout > longest_wait || given->MessageLimit < 1)
        return refuse_pull(call, longest_wait);
    errand->kind = LT_PULL;
    errand->most = (size_t)(given->MessageLimit < LT_LARGEST_PARCEL ? given->MessageLimit : LT_LARGEST_PARCEL);
    errand->received = LT_ALL_RECEIVED;
    return lt_call_find(call, lt_call_identifier(call), keep_alive);
}

static enum lt_move seek(struct lt_event_call *call)
{
    const struct lt_start *start = call->state;
    return check_kind(call)
               ? lt_call_ask(call, (struct lt_errand){.kind = LT_SEEK, .terms.start = *start}, lt_call_acknowledge)
               : LT_FAULT;
}

enum lt_move lt_onvif_seek(struct lt_stub_call *stub, const void *request)
{
    const struct _tev__Seek *given = request;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    struct lt_start *start = call->state = LT_NEW(call->arena, struct lt_start);
    struct lt_text time = lt_text_of(given->UtcTime ? given->UtcTime : "");
    start->kind = LT_FROM_TIME;
    if (!lt_time_parse(time, &start->value))
        return lt_fault(call->exchange, LT_INVALID_INPUT, "UtcTime: expected a dateTime, found %s",
                        lt_quote(call->arena, time));
    if (given->Reverse && *given->Reverse)
        return lt_fault(call->exchange, LT_INVALID_INPUT, "Reverse is not supported: events are pulled oldest first");
    return lt_call_find(call, lt_call_identifier(call), seek);
}

/* It asks for the present state of every property. A topic here has events and no state, so none is repeated. */
enum lt_move lt_onvif_synchronize(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_notification);
    return lt_call_find(call, lt_call_identifier(call), lt_call_acknowledge);
}

enum lt_move lt_onvif_get_capabilities(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    const struct lt_event_service *service = stub->self;
    int64_t limit = service->environment->limits->subscriptions_per_caller;
    int most = limit < INT_MAX ? (int)limit : INT_MAX;
    enum xsd__boolean yes = xsd__boolean__true_;
    struct tev__Capabilities capabilities = {&yes, &yes, &yes, &most, &most, &yes};
    return lt_stub_reply(stub, &(struct _tev__GetServiceCapabilitiesResponse){&capabilities});
}

enum lt_move lt_onvif_get_properties(struct lt_stub_call *stub, const void *request)
{
    (void)request;
    static const char *const namespaces[] = {"http://www.onvif.org/onvif/ver10/topics/topicns.xml"};
    static const char *const schemas[] = {"http://www.onvif.org/onvif/ver10/schema/onvif.xsd"};
    static const char *const filters[] = {LT_ITEM_FILTER, LT_XPATH_DIALECT};
    const struct lt_event_service *service = stub->self;
    int dialects = 0;
    while (lt_topic_dialects[dialects])
        dialects++;
    struct _tev__GetEventPropertiesResponse response = {
        .__sizeTopicNamespaceLocation = LT_COUNT(namespaces),
        .TopicNamespaceLocation = (char **)namespaces,
        .wsnt__FixedTopicSet = xsd__boolean__false_,
        .wstop__TopicSet = lt_topic_set(stub->exchange->arena, service->channels(service->server, stub->exchange)),
        .__sizeTopicExpressionDialect = dialects,
        .wsnt__TopicExpressionDialect = (char **)lt_topic_dialects,
        .__sizeMessageContentFilterDialect = LT_COUNT(filters),
        .MessageContentFilterDialect = (char **)filters,
        .__sizeMessageContentSchemaLocation = LT_COUNT(schemas),
        .MessageContentSchemaLocation = (char **)schemas,
    };
    return lt_stub_reply(stub, &response);
}
