#include "eventing/sources/call.h"

#include <http_parser.h>

#include "client/http/status.h"
#include "eventing/sources/batch.h"
#include "eventing/sources/memory.h"

/* WS-Eventing 2011, WS-Addressing, WS-Resource, WS-Enumeration and WS-Management each have their own word for it. */
static const char *const forgetting[] = {
    "UnknownSubscription",       "DestinationUnreachable", "ResourceUnknownFault", "ResourceUnknown",
    "InvalidEnumerationContext", "InvalidSelectors",       "UnableToRenew",        NULL};
static const char *const locking_out[] = {"NotAuthorized", "FailedAuthentication", "AccessDenied", NULL};

struct lt_request lt_device_request(const struct lt_device *device, struct lt_arena *arena, struct lt_wire *wire,
                                    const char *url)
{
    const struct lt_device_plan *plan = lt_plan_of(device);
    for (size_t i = 0; i < plan->fields->record.count; i++)
        lt_wire_add(arena, wire, plan->fields->record.members[i].name,
                    plan->fields->record.members[i].value->text.data);
    return (struct lt_request){
        .client = device->sources->client,
        .access = plan->access,
        .tokens = device->plan->tokens,
        .url = url,
        .fields = wire->fields,
        .field_count = wire->field_count,
        .timeout = plan->timeout,
    };
}

enum lt_device_answer lt_device_judge(const struct lt_outcome *outcome)
{
    switch (outcome->reply.status) {
    case 0:
        return outcome->error.kind == LT_CANCELLED        ? LT_CALLED_OFF
               : outcome->error.kind == LT_INVALID_OUTPUT ? LT_DECLINED
                                                          : LT_NO_ANSWER;
    case HTTP_STATUS_REQUEST_TIMEOUT:
    case HTTP_STATUS_TOO_MANY_REQUESTS:
    case HTTP_STATUS_BAD_GATEWAY:
    case HTTP_STATUS_SERVICE_UNAVAILABLE:
    case HTTP_STATUS_GATEWAY_TIMEOUT:
        return LT_NO_ANSWER;
    case HTTP_STATUS_UNAUTHORIZED:
    case HTTP_STATUS_FORBIDDEN:
        return LT_LOCKED_OUT;
    case HTTP_STATUS_NOT_FOUND:
    case HTTP_STATUS_GONE:
        return LT_FORGOTTEN;
    default:
        return LT_DECLINED;
    }
}

static bool is_among(const struct lt_received_fault *fault, const char *const *names)
{
    for (; *names; names++)
        if (lt_same(fault->code, *names) || lt_same(fault->subcode, *names) || lt_xml_any_child(fault->detail, *names))
            return true;
    return false;
}

static void judge_fault(struct lt_device_call *call)
{
    const struct lt_received_fault *fault = &call->fault;
    call->answer = is_among(fault, forgetting)    ? LT_FORGOTTEN
                   : is_among(fault, locking_out) ? LT_LOCKED_OUT
                                                  : lt_device_judge(&call->http.outcome);
    call->reason = lt_arena_format(call->arena, "%s answered with the fault %s: %s", call->http.origin,
                                   fault->subcode ? fault->subcode : fault->code,
                                   lt_http_mask(&call->http, call->arena, fault->reason));
    if (call->exchange->in.doubt)
        call->reason = lt_arena_format(call->arena, "%s (unverified: %s)", call->reason,
                                       lt_http_mask(&call->http, call->arena, call->exchange->in.doubt));
}

static void read_times(struct lt_device_call *call)
{
    static const char *const expiries[] = {"Expires", "GrantedExpires", "TerminationTime"};
    struct lt_time_words *times = &call->times;
    for (size_t i = 0; i < LT_COUNT(expiries) && !times->expiry; i++)
        times->expiry = lt_xml_token(call->arena, lt_xml_any_child(call->payload, expiries[i]));
    times->current_time = lt_xml_token(call->arena, lt_xml_any_child(call->payload, "CurrentTime"));
    times->date = lt_wire_get(&call->exchange->in.wire, "Date");
    times->received_at = lt_device_time(call->device);
    lt_device_note_skew(call->device, lt_skew_measure(times, call->device->health.skew));
}

/* A device refuses a token whose time is not its own, so a refusal's Date may be all that we learn of its clock. */
static void learn_from_failure(struct lt_device_call *call)
{
    struct lt_device *device = call->device;
    call->times.date = lt_wire_get(&call->exchange->in.wire, "Date");
    call->times.received_at = lt_device_time(device);
    struct lt_skew skew = lt_skew_measure(&call->times, (struct lt_skew){0});
    if (!skew.basis || !lt_skew_has_jumped(device->health.skew, skew))
        return;
    lt_device_note_skew(device, skew);
    call->answer = LT_NO_ANSWER;
}

/* A fault counts also where the chain has something against its headers. */
static void judge(struct lt_device_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_envelope *envelope = &exchange->in.envelope;
    int status = exchange->in.wire.status;
    if (envelope->payload && lt_fault_read(call->arena, envelope, &call->fault)) {
        judge_fault(call);
    } else if (lt_status_is_success(status) && !exchange->error.kind) {
        call->payload = envelope->payload;
        read_times(call);
        return;
    } else {
        if (lt_status_is_success(status))
            lt_error_locate(&exchange->error, "the reply of %s", call->http.origin);
        else if (status)
            lt_status_explain(&exchange->in.wire, call->http.origin, &exchange->error);
        call->answer = lt_device_judge(&call->http.outcome);
        call->reason = exchange->error.reason;
    }
    if (exchange->policy && status)
        learn_from_failure(call);
    call->reason = lt_arena_format(call->arena, "%s: %s", call->operation, call->reason);
}

static void finish(struct lt_exchange *exchange)
{
    struct lt_device_call *call = exchange->owner;
    struct lt_device *device = call->device;
    judge(call);
    if (call->answer != LT_CALLED_OFF)
        call->done(call);
    lt_exchange_free(exchange);
    lt_device_finish(device);
}

static enum lt_move take_outcome(struct lt_device_call *call)
{
    const struct lt_outcome *outcome = &call->http.outcome;
    call->device->http = NULL;
    call->exchange->in.wire = outcome->reply;
    call->exchange->error = outcome->error;
    return outcome->error.kind ? LT_FAULT : LT_NEXT;
}

static void on_reply(struct lt_http_call *http)
{
    struct lt_device_call *call = LT_CONTAINER(http, struct lt_device_call, http);
    lt_exchange_resume(call->exchange, take_outcome(call));
}

static enum lt_move post(void *self, struct lt_exchange *exchange)
{
    (void)self;
    struct lt_device_call *call = exchange->owner;
    struct lt_request *request = &call->http.request;
    request->method = "POST";
    request->fields = exchange->out.wire.fields;
    request->field_count = exchange->out.wire.field_count;
    request->content_type = exchange->out.content_type;
    request->body = lt_buffer_text(&exchange->out.wire.body);
    if (!lt_http_start(&call->http, on_reply))
        return take_outcome(call);
    call->device->http = &call->http;
    return LT_SUSPEND;
}

struct lt_device_call *lt_device_call_new(struct lt_device *device)
{
    static const struct lt_endpoint sender = {.serve = post, .is_soap = true, .mend = lt_batch_mend};
    const struct lt_device_plan *plan = lt_plan_of(device);
    const struct lt_value *manager = lt_manager_of(device);
    struct lt_exchange *exchange = lt_exchange_new(device->sources->setup.loop, device->sources->setup.chain);
    struct lt_arena *arena = exchange->arena;
    struct lt_outbound *out = &exchange->out;
    struct lt_device_call *call = LT_NEW(arena, struct lt_device_call);
    *call = (struct lt_device_call){device, plan->protocol, arena, {.out = &out->payload}, .exchange = exchange};
    exchange->is_client = true;
    exchange->endpoint = &sender;
    exchange->soap = plan->soap;
    exchange->policy = plan->policy;
    exchange->peer_clock_lead = lt_skew_is_wrong(device->health.skew) ? device->health.skew.ahead : 0;
    const char *url = out->wire.path = plan->url;
    if (manager) {
        call->protocol = lt_source_protocol_named(lt_record_string(manager, "protocol"));
        exchange->soap = lt_same(lt_record_string(manager, "soap"), lt_soap_11.name) ? &lt_soap_11 : &lt_soap_12;
        out->wire.path = lt_arena_string(arena, lt_record_string(manager, "address"));
        url = lt_arena_string(arena, lt_record_string(manager, "url"));
    }
    lt_buffer_add_text(&out->blocks, manager ? lt_record_get(manager, "parameters")->text : plan->blocks);
    out->addressing_ns = call->protocol->addressing_ns;
    call->http.request = lt_device_request(device, arena, &out->wire, url);
    call->http.request.is_idempotent = manager != NULL;
    call->http.outcome.error.arena = arena;
    return call;
}

void lt_device_call_send(struct lt_device_call *call, const char *action, int64_t wait,
                         void (*done)(struct lt_device_call *call))
{
    struct lt_device *device = call->device;
    struct lt_text operation = lt_text_of(strrchr(action, '/') + 1);
    operation.size -= lt_text_ends_with(operation, "Request") ? strlen("Request") : 0;
    call->operation = lt_text_copy(call->arena, operation).data;
    call->exchange->out.action = action;
    call->http.request.timeout += wait;
    call->sent_at = lt_device_now(device);
    call->times.sent_at = lt_device_time(device);
    call->done = done;
    device->is_busy = true;
    device->is_interruptible = wait > 0;
    lt_exchange_start(call->exchange, finish, call);
}
