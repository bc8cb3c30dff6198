#include "client/soap/call.h"

#include "base/blob.h"
#include "base/clock.h"
#include "client/http/status.h"
#include "contract/messages.h"
#include "message/html.h"
#include "message/policy.h"
#include "message/steering.h"

/* A fault may come under the status 200, whose body the HTTP call leaves as it is. */
static void mask_texts(struct lt_soap_call *call, const xmlNode *element)
{
    for (xmlNode *child = element->children; child; child = child->next) {
        const char *text = child->type == XML_TEXT_NODE ? (const char *)child->content : NULL;
        const char *masked = text ? lt_http_mask(&call->http, call->exchange->arena, text) : NULL;
        if (masked != text)
            xmlNodeSetContent(child, (const xmlChar *)masked);
        if (child->type == XML_ELEMENT_NODE)
            mask_texts(call, child);
    }
}

static bool read_fault(struct lt_soap_call *call)
{
    const struct lt_envelope *envelope = &call->exchange->in.envelope;
    struct lt_received_fault fault;
    if (!envelope->payload || !lt_xml_is(envelope->payload, envelope->version->ns, "Fault"))
        return false;
    mask_texts(call, envelope->payload);
    lt_fault_read(call->arena, envelope, &fault);
    const char *doubt = call->exchange->in.doubt;
    call->is_unverified = doubt != NULL;
    if (doubt)
        lt_error_set(&call->error, LT_COMPONENT_FAILED, "%s (unverified: %s)", fault.reason, doubt);
    else
        lt_error_set(&call->error, LT_COMPONENT_FAILED, "%s", fault.reason);
    call->error.code = fault.subcode ? fault.subcode : fault.code;
    call->is_fault = true;
    const struct lt_declared_fault *declared = NULL;
    if (fault.detail)
        call->detail =
            lt_detail_decode(call->arena, call->operation, fault.detail, call->request.client.limits, &declared);
    call->fault_name = declared ? lt_element_name(declared->element).local : NULL;
    /* A fault is the service's own "no", unless the status says that it did nothing, or comes from a gateway. */
    if (call->status <= 500 && call->effect != LT_NOT_SENT && !call->http.was_repeated)
        call->effect = LT_REJECTED;
    return true;
}

void lt_soap_call_read(struct lt_soap_call *call)
{
    const struct lt_exchange *exchange = call->exchange;
    if (!exchange->error.kind && read_fault(call))
        return;
    bool is_success = lt_status_is_success(call->status);
    bool is_page = exchange->error.kind && lt_html_page_words(exchange->arena, lt_buffer_text(&exchange->in.wire.body));
    if (is_page || (!is_success && !exchange->in.doubt)) {
        lt_status_explain(&exchange->in.wire, call->http.origin, &call->error);
        call->error.reason = lt_http_mask(&call->http, call->arena, call->error.reason);
        if (is_success)
            lt_error_recast(&call->error, LT_INVALID_OUTPUT);
        return;
    }
    if (exchange->error.kind)
        lt_error_copy(&call->error, &exchange->error);
    else
        call->output = lt_message_decode(call->arena, &call->operation->reply, &exchange->in.envelope,
                                         call->request.client.limits, &call->error);
    if (!call->output) {
        lt_error_recast(&call->error, LT_INVALID_OUTPUT);
        lt_error_locate(&call->error, "the reply of %s", call->http.origin);
    }
}

static bool is_secure(const char *url)
{
    const struct lt_transport *transport = lt_transport_of(url);
    return transport && transport->is_secure;
}

/* Anyone on the way could have written a refusal without the signature that was demanded. Only TLS vouches for a status
 * which says that nothing was done. */
static void doubt_refusal(struct lt_soap_call *call)
{
    const struct lt_exchange *exchange = call->exchange;
    bool is_verified = exchange->in.envelope.body && !exchange->in.doubt && !exchange->error.kind;
    if (call->policy && call->policy->reply_requirements & LT_REQUIRE_SIGNATURE && !is_verified &&
        !(call->effect == LT_NOT_SENT && is_secure(exchange->out.wire.path)))
        call->effect = LT_OUTCOME_UNKNOWN;
}

static void finish(struct lt_exchange *exchange)
{
    struct lt_soap_call *call = exchange->owner;
    if (call->status)
        lt_soap_call_read(call);
    else if (!call->output)
        lt_error_copy(&call->error, &exchange->error);
    if (call->status && !call->output)
        doubt_refusal(call);
    lt_exchange_free(exchange);
    call->exchange = NULL;
    call->done(call);
}

static enum lt_move take_outcome(struct lt_soap_call *call)
{
    const struct lt_outcome *outcome = &call->http.outcome;
    call->exchange->in.wire = outcome->reply;
    call->status = outcome->reply.status;
    call->retry_after = lt_status_retry_after(&outcome->reply, lt_clock_now(&lt_system_clock));
    call->effect = outcome->effect;
    if (!outcome->error.kind)
        return LT_NEXT;
    call->exchange->error = outcome->error;
    return LT_FAULT;
}

static void on_reply(struct lt_http_call *http)
{
    struct lt_soap_call *call = LT_CONTAINER(http, struct lt_soap_call, http);
    lt_exchange_resume(call->exchange, take_outcome(call));
}

static void interrupt(void *waiter, enum lt_interruption why)
{
    (void)why;
    lt_http_cancel(waiter);
}

static void keep_answer(struct lt_soap_call *answer)
{
    (void)answer;
}

/* Each answer goes the way in on a copy of the exchange, which has what the handlers noted on the way out. */
static void gather(void *gatherer, const char *from, struct lt_text envelope)
{
    struct lt_soap_call *call = gatherer;
    struct lt_soap_call answer = *call;
    struct lt_arena *arena = lt_arena_new();
    struct lt_exchange *exchange = answer.exchange = LT_NEW(arena, struct lt_exchange);
    *exchange = *call->exchange;
    exchange->arena = exchange->error.arena = arena;
    exchange->owner = &answer;
    exchange->out = (struct lt_outbound){0};
    lt_buffer_add_text(&exchange->in.wire.body, envelope);
    answer.arena = answer.error.arena = lt_arena_new();
    answer.status = exchange->in.wire.status = 200;
    answer.effect = LT_OUTCOME_UNKNOWN;
    answer.done = keep_answer;
    lt_exchange_resume(exchange, LT_NEXT);
    call->answer_count += answer.output != NULL;
    call->each_answer(&answer, from);
    lt_arena_free(answer.arena);
}

static enum lt_move send_envelope(void *self, struct lt_exchange *exchange)
{
    (void)self;
    struct lt_soap_call *call = exchange->owner;
    const struct lt_wire *wire = &exchange->out.wire;
    if (call->is_dry_run) {
        call->output = lt_value_text(call->arena, LT_STRING, lt_text_copy(call->arena, lt_buffer_text(&wire->body)));
        return LT_FAULT; /* the one move that skips the way in */
    }
    struct lt_request *request = &call->http.request;
    *request = call->request;
    request->method = "POST";
    request->url = wire->path;
    request->fields = wire->fields;
    request->field_count = wire->field_count;
    request->content_type = exchange->out.content_type;
    request->body = lt_buffer_text(&wire->body);
    request->splices = wire->splices;
    request->takes_blobs = call->takes_blobs;
    request->is_one_way = !call->operation->output;
    request->gather = call->each_answer ? gather : NULL;
    request->gatherer = call;
    call->http.outcome.error.arena = exchange->arena;
    if (!lt_http_start(&call->http, on_reply))
        return take_outcome(call);
    exchange->interrupt = interrupt;
    exchange->waiter = &call->http;
    return LT_SUSPEND;
}

/* Only a service that asks for them gets them: another may refuse a header that it does not know. */
static bool signs_fields(const struct lt_soap_call *call)
{
    const struct lt_policy_offer *offer = &call->operation->offer;
    for (size_t i = 0; i < offer->count; i++)
        if (offer->alternatives[i].asked & LT_TERM_SIGNED_FIELDS)
            return call->policy && call->policy->requirements & LT_REQUIRE_SIGNATURE;
    return false;
}

static enum lt_packaging packaging_of(const struct lt_soap_call *call, const char *url)
{
    if (call->is_dry_run || lt_transport_of(url) == &lt_udp_transport)
        return LT_INLINE;
    if (call->packaging)
        return call->packaging;
    return call->operation->offer.has_mtom || lt_value_blob(call->input) ? LT_MTOM : LT_PACKAGING_UNSAID;
}

bool lt_soap_call_write(struct lt_soap_call *call, struct lt_exchange *exchange)
{
    const struct lt_contract_operation *operation = call->operation;
    const struct lt_request *request = &call->request;
    struct lt_outbound *out = &exchange->out;
    out->action = operation->action;
    out->addressing_ns = operation->addressing_ns ? operation->addressing_ns : call->addressing_ns;
    out->wire.path = request->url ? request->url : operation->address;
    if (!out->wire.path)
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "the WSDL gives no address for %s: name an endpoint",
                       operation->name);
    /* SOAP-over-UDP has nothing else by which to route a request, know its repeats or match its reply. */
    if (!out->addressing_ns && lt_transport_of(out->wire.path) == &lt_udp_transport)
        out->addressing_ns = LT_NS_ADDRESSING;
    out->packaging = packaging_of(call, out->wire.path);
    if (call->needs_https && !is_secure(out->wire.path))
        return lt_fail(&exchange->error, LT_INVALID_INPUT,
                       "the WSDL's policy for %s asks for HTTPS, and the endpoint is not an https address",
                       operation->name);
    for (size_t i = 0; i < request->field_count; i++)
        lt_wire_add(exchange->arena, &out->wire, request->fields[i].name, request->fields[i].value);
    lt_buffer_add_text(&out->blocks, call->blocks);
    if (signs_fields(call))
        lt_steering_write_fields(&out->blocks, &out->wire);
    return lt_message_encode(out, &operation->request, operation->soap, call->input, request->client.limits,
                             &exchange->error);
}

static bool understands(const struct lt_exchange *exchange, struct lt_name block)
{
    const struct lt_soap_call *call = exchange->owner;
    return lt_message_declares(&call->operation->reply, block);
}

void lt_soap_call_start(struct lt_soap_call *call, void (*done)(struct lt_soap_call *call))
{
    static const struct lt_endpoint sender = {.serve = send_envelope, .is_soap = true, .understands = understands};
    static const struct lt_endpoint spooling_sender = {
        .serve = send_envelope, .is_soap = true, .understands = understands, .takes_blobs = true};
    struct lt_exchange *exchange = lt_exchange_new(call->request.client.loop, call->request.client.chain);
    exchange->is_client = true;
    exchange->endpoint = call->takes_blobs ? &spooling_sender : &sender;
    exchange->soap = call->operation->soap;
    exchange->policy = call->policy;
    exchange->secrets = call->secrets;
    exchange->owner = call;
    call->exchange = exchange;
    call->done = done;
    call->error.arena = call->arena;
    call->effect = LT_NOT_SENT;
    if (lt_soap_call_write(call, exchange))
        lt_exchange_start(exchange, finish, call);
    else
        finish(exchange);
}

void lt_soap_call_cancel(struct lt_soap_call *call)
{
    lt_exchange_interrupt(call->exchange, LT_CALLER_GONE);
}
