/* The service's reply or fault, or the lack of one, as the caller gets it. */
#include <http_parser.h>

#include "base/log_format.h"
#include "base/log_ration.h"
#include "client/http/status.h"
#include "message/forwarding.h"
#include "message/policy.h"
#include "message/trace.h"
#include "services/relay/blocks.h"
#include "services/relay/relay.h"

/* Any other fault would settle a one-way request that lather acknowledges, and nobody would send it again. */
static enum lt_error_kind kind_for(const struct lt_relay *relay, enum lt_error_kind kind)
{
    const struct lt_service_call *call = relay->call;
    bool is_owed = call->exchange->once.is_promised || call->exchange->kept;
    bool is_one_way = call->operation && call->operation->is_one_way;
    return is_owed && is_one_way && !relay->carrier->is_later ? LT_UNAVAILABLE : kind;
}

/* The caller does not learn where the service is; the log has that. */
static enum lt_move fail(const struct lt_relay *relay, enum lt_error_kind kind, const char *words, const char *cause)
{
    static struct lt_log_ration ration = {"failures of services"};
    const struct lt_service_call *call = relay->call;
    struct lt_exchange *exchange = call->exchange;
    if (lt_log_ration_take(&ration))
        lt_log_traced(lt_exchange_trace(exchange), LT_WARNING, "the service behind %s %s%s%s", call->service->name,
                      words, cause ? ": " : "", cause ? cause : "");
    if (call->is_json && kind != LT_UNAVAILABLE)
        exchange->out.wire.status = kind == LT_TIMEOUT ? HTTP_STATUS_GATEWAY_TIMEOUT : HTTP_STATUS_BAD_GATEWAY;
    return lt_fault(exchange, kind_for(relay, kind), "the service behind %s %s", call->service->name, words);
}

static enum lt_move explain_silence(const struct lt_relay *relay)
{
    const struct lt_error *error = &relay->onward->error;
    const char *cause =
        error->cause ? lt_arena_format(error->arena, "%s: %s", error->reason, error->cause) : error->reason;
    if (error->kind == LT_INVALID_INPUT) {
        lt_error_copy(&relay->call->exchange->error, error);
        return LT_FAULT;
    }
    if (relay->effect == LT_NOT_SENT)
        return fail(relay, LT_UNAVAILABLE, "is not available, and did nothing; try again later", cause);
    if (error->kind == LT_CANCELLED)
        return fail(relay, LT_TIMEOUT, "did not answer in time, and may have carried out the request", NULL);
    return fail(relay, LT_COMPONENT_FAILED, "gave no whole answer, and may have carried out the request", cause);
}

static enum lt_move explain_answer(const struct lt_relay *relay)
{
    const struct lt_exchange *onward = relay->onward;
    const struct lt_inbound *in = &onward->in;
    struct lt_exchange *exchange = relay->call->exchange;
    bool is_page = lt_same(in->media_type, "text/html") || lt_same(in->media_type, "application/xhtml+xml");
    const char *content = is_page               ? "an HTML page"
                          : !in->wire.body.size ? "no message"
                          : !in->envelope.body  ? "something that is no SOAP message"
                          : onward->error.kind  ? "a message that was refused"
                                                : "a message that is no fault";
    const char *words = lt_arena_format(exchange->arena, "answered %d with %s", in->wire.status, content);
    if (in->wire.status == HTTP_STATUS_UNAUTHORIZED && !relay->terms->has_login && !exchange->regime) {
        lt_relay_pass_reply_fields(relay);
        exchange->out.wire.status = HTTP_STATUS_UNAUTHORIZED;
        return lt_fault(exchange, kind_for(relay, LT_UNAUTHENTICATED), "the service behind %s %s",
                        relay->call->service->name, words);
    }
    return fail(relay, relay->effect == LT_NOT_SENT ? LT_UNAVAILABLE : LT_COMPONENT_FAILED, words,
                is_page ? NULL : onward->error.reason);
}

/* Whether a handler has something to add to the reply. */
static bool is_added_to(const struct lt_relay *relay)
{
    const struct lt_exchange *exchange = relay->call->exchange;
    const struct lt_envelope *reply = &relay->onward->in.envelope;
    const struct lt_policy *policy = exchange->policy;
    bool is_addressed = false;
    for (size_t i = 0; i < reply->block_count; i++)
        is_addressed |= lt_is_of_addressing(&reply->blocks[i]);
    return exchange->out.blocks.size || exchange->kept || relay->is_in_sequence ||
           (relay->is_addressed && !(relay->passes_addressing && is_addressed)) ||
           (policy && (policy->reply_requirements || policy->confirms_signatures));
}

struct sifting {
    const struct lt_relay *relay;
    bool is_anew;
};

static bool ends(const struct lt_header_block *block, void *context)
{
    const struct sifting *sifting = context;
    const struct lt_relay *relay = sifting->relay;
    const struct lt_contract_operation *operation = relay->call->operation;
    if (lt_is_of_addressing(block))
        return relay->onward->out.addressing_ns || (sifting->is_anew && relay->is_addressed);
    if (lt_is_of_security(block))
        return relay->terms->policy || relay->call->exchange->policy;
    return !lt_goes_on(block, operation ? &operation->reply : NULL);
}

static struct lt_name code_at(struct lt_arena *arena, const xmlNode *element)
{
    struct lt_name code = {0};
    if (element && !lt_xml_resolve(arena, element, lt_xml_token(arena, element), &code))
        code.ns = NULL;
    return code.ns && !lt_same(code.ns, lt_soap_11.ns) && xmlValidateNCName((const xmlChar *)code.local, 0) == 0
               ? code
               : (struct lt_name){0};
}

/* For a caller that speaks the other version of SOAP. */
static void take_fault_apart(const struct lt_relay *relay, const xmlNode *detail)
{
    struct lt_exchange *exchange = relay->call->exchange;
    const struct lt_envelope *envelope = &relay->onward->in.envelope;
    const xmlNode *element = envelope->payload;
    struct lt_arena *arena = exchange->arena;
    const xmlNode *subcode = lt_xml_any_child(lt_xml_any_child(element, "Code"), "Subcode");
    exchange->fault.subcodes[0] =
        code_at(arena, subcode ? lt_xml_any_child(subcode, "Value") : lt_xml_any_child(element, "faultcode"));
    struct lt_buffer children = {0};
    if (detail && !lt_forward_children(envelope, detail, relay->call->limits, &children, &(struct lt_error){arena}))
        lt_buffer_free(&children);
    exchange->fault.detail = lt_buffer_finish(&children, arena);
}

static void take_fault(const struct lt_relay *relay, const struct lt_received_fault *fault)
{
    struct lt_exchange *exchange = relay->call->exchange;
    const struct lt_inbound *in = &relay->onward->in;
    bool is_senders = lt_text_starts_with(lt_text_of(fault->code), in->envelope.version->sender_code);
    enum lt_error_kind kind = relay->effect == LT_NOT_SENT             ? LT_UNAVAILABLE
                              : lt_same(fault->code, "MustUnderstand") ? LT_MUST_UNDERSTAND
                              : is_senders                             ? LT_INVALID_INPUT
                                                                       : LT_TASK_FAILED;
    lt_error_set(&exchange->error, kind, "%s", fault->reason);
    exchange->fault.node = NULL;
    if (exchange->soap != in->envelope.version) {
        take_fault_apart(relay, fault->detail);
        return;
    }
    struct lt_buffer whole = {0};
    lt_xml_write_element(&whole, in->envelope.payload);
    exchange->fault.whole = lt_buffer_finish(&whole, exchange->arena);
    if (in->wire.status == HTTP_STATUS_BAD_REQUEST || in->wire.status == HTTP_STATUS_INTERNAL_SERVER_ERROR)
        exchange->out.wire.status = in->wire.status;
}

static void pass_bytes(struct lt_exchange *exchange, struct lt_inbound *in)
{
    struct lt_buffer *bytes = in->package.size ? &in->package : &in->wire.body;
    const char *type = lt_wire_get(&in->wire, "Content-Type");
    exchange->out.wire.body = *bytes;
    *bytes = (struct lt_buffer){0};
    exchange->out.content_type = type ? lt_arena_string(exchange->arena, type) : exchange->soap->media_type;
    exchange->out.is_sealed = exchange->out.is_relayed = true;
}

static bool pass_parts(const struct lt_relay *relay, bool is_fault)
{
    struct lt_exchange *exchange = relay->call->exchange;
    struct lt_outbound *out = &exchange->out;
    const struct lt_envelope *reply = &relay->onward->in.envelope;
    const struct lt_limits *limits = relay->call->limits;
    struct lt_error *error = &relay->onward->error;
    size_t own_size = out->blocks.size;
    if (lt_forward_blocks(reply, exchange->soap, limits, &out->blocks, error) &&
        (is_fault || lt_forward_children(reply, reply->body, limits, &out->payload, error)))
        return true;
    out->blocks.size = own_size;
    return false;
}

static enum lt_move pass_message(const struct lt_relay *relay, const struct lt_received_fault *fault)
{
    struct lt_exchange *exchange = relay->call->exchange;
    struct lt_outbound *out = &exchange->out;
    struct lt_inbound *in = &relay->onward->in;
    struct sifting sifting = {relay, is_added_to(relay) || exchange->soap != in->envelope.version};
    bool is_sifted = lt_envelope_sift(&in->envelope, ends, &sifting);
    /* The answer to a reliable call comes from the store, without its bytes; and only HTTP carries a package. */
    bool is_same = !sifting.is_anew && !is_sifted && in->wire.body.size && !(in->package.size && exchange->root);
    if (!is_same && in->attachments)
        return fail(relay, LT_INVALID_OUTPUT, "answered with an attachment that a changed message cannot take along",
                    NULL);
    if (sifting.is_anew && !pass_parts(relay, fault != NULL))
        return fail(relay, LT_INVALID_OUTPUT, "answered with a message that is too large to go on",
                    relay->onward->error.reason);
    lt_relay_pass_reply_fields(relay);
    if (in->action && *in->action)
        *(fault ? &exchange->fault.action : &out->action) = lt_arena_string(exchange->arena, in->action);
    if (fault)
        take_fault(relay, fault);
    if (is_same) {
        pass_bytes(exchange, in);
    } else if (!sifting.is_anew) {
        lt_xml_write_element(&out->wire.body, in->envelope.body->parent);
        out->is_sealed = true;
    }
    return fault ? LT_FAULT : LT_NEXT;
}

static enum lt_move answer(const struct lt_relay *relay)
{
    const struct lt_service_call *call = relay->call;
    const struct lt_exchange *onward = relay->onward;
    const struct lt_inbound *in = &onward->in;
    if (!in->wire.status)
        return explain_silence(relay);
    struct lt_received_fault fault;
    bool is_fault = !onward->error.kind && in->envelope.body && lt_fault_read(onward->arena, &in->envelope, &fault);
    bool is_one_way = call->operation ? call->operation->is_one_way : !in->envelope.body;
    if (!is_fault &&
        (onward->error.kind || !lt_status_is_success(in->wire.status) || (!in->envelope.body && !is_one_way)))
        return explain_answer(relay);
    /* Anyone on the way may have written it, so it does not go on as the service's word. */
    if (is_fault && in->doubt)
        return lt_fault(call->exchange, kind_for(relay, LT_COMPONENT_FAILED), "%s (unverified: %s)", fault.reason,
                        in->doubt);
    if (!is_fault && is_one_way) {
        lt_relay_pass_reply_fields(relay);
        call->exchange->out.is_empty = true;
        return LT_NEXT;
    }
    if (!call->is_json)
        return pass_message(relay, is_fault ? &fault : NULL);
    lt_relay_pass_reply_fields(relay);
    return lt_service_reply_from(call, &in->envelope);
}

void lt_relay_write_answer(struct lt_relay *relay)
{
    relay->move = answer(relay);
}
