#include "client/reliable/soap.h"

#include <http_parser.h>
#include <strings.h>

#include "base/identity.h"
#include "contract/schema.h"
#include "message/exchange.h"
#include "message/policy.h"

enum {
    SHOWN_DIGITS = 16
};

static bool has_replies(const struct lt_contract *contract, const struct lt_contract_operation *operation)
{
    for (size_t i = 0; i < contract->operation_count; i++)
        if (!contract->operations[i].is_one_way && lt_same(contract->operations[i].binding, operation->binding))
            return true;
    return false;
}

/* Of the whole binding, as its operations share a sequence. */
static struct lt_block_names reply_blocks(struct lt_arena *arena, const struct lt_contract *contract,
                                          const struct lt_contract_operation *operation)
{
    struct lt_block_names names = {0};
    for (size_t i = 0; i < contract->operation_count; i++) {
        const struct lt_element *headers = contract->operations[i].reply.headers;
        if (!headers || !lt_same(contract->operations[i].binding, operation->binding))
            continue;
        for (size_t j = 0; j < headers->type->field_count; j++)
            if (!lt_block_names_have(names, headers->type->fields[j]->element->name))
                *LT_PUSH(arena, names.all, names.count) = headers->type->fields[j]->element->name;
    }
    return names;
}

/* An Idempotency-Key and a trace belong to the one message, and every other field to its channel. */
static void share_fields(struct lt_reliable_call *reliable, const struct lt_request *request)
{
    struct lt_wire shared = {0};
    struct lt_trace given = {0};
    for (size_t i = 0; i < request->field_count; i++) {
        const struct lt_wire_field *field = &request->fields[i];
        if (strcasecmp(field->name, "Idempotency-Key") == 0)
            reliable->idempotency_key = field->value;
        else if (strcasecmp(field->name, LT_TRACEPARENT) == 0)
            given.parent = field->value;
        else if (strcasecmp(field->name, LT_TRACESTATE) == 0)
            given.state = field->value;
        else
            lt_wire_add(reliable->arena, &shared, field->name, field->value);
    }
    reliable->trace = lt_trace_read(reliable->arena, given.parent, given.state);
    reliable->terms.request.fields = shared.fields;
    reliable->terms.request.field_count = shared.field_count;
}

bool lt_reliable_prepare(struct lt_reliable_call *reliable, struct lt_soap_call *soap,
                         const struct lt_contract *contract, struct lt_reliability reliability)
{
    const struct lt_contract_operation *operation = soap->operation;
    struct lt_exchange *exchange = lt_exchange_new(NULL, NULL);
    struct lt_outbound *out = &exchange->out;
    soap->error.arena = soap->arena;
    soap->effect = LT_NOT_SENT;
    if (lt_soap_call_write(soap, exchange) && lt_url_read(out->wire.path, &(struct lt_url){0}, &exchange->error) &&
        (!out->action || !*out->action))
        lt_error_set(&exchange->error, LT_INVALID_INPUT, "reliable messaging needs an action, and %s has none",
                     operation->name);
    if (exchange->error.kind)
        lt_error_copy(&soap->error, &exchange->error);
    *reliable = (struct lt_reliable_call){
        .arena = soap->arena,
        .terms = {reliability, soap->request, soap->policy, operation->soap,
                  out->addressing_ns ? out->addressing_ns : LT_NS_ADDRESSING,
                  .reply_blocks = reply_blocks(soap->arena, contract, operation),
                  .offers = has_replies(contract, operation)},
        .action = out->action,
        .blocks = lt_buffer_finish(&out->blocks, soap->arena),
        .payload = lt_buffer_finish(&out->payload, soap->arena),
        .binaries = lt_binaries_copy(soap->arena, out->binaries),
        .packaging = out->packaging,
        .wants_reply = !operation->is_one_way,
        .is_idempotent = soap->request.is_idempotent,
    };
    reliable->terms.request.url = out->wire.path;
    share_fields(reliable, &soap->request);
    lt_exchange_free(exchange);
    return !soap->error.kind;
}

const char *lt_reliable_channel(const struct lt_reliable_call *call, const char *owner)
{
    const struct lt_channel_terms *terms = &call->terms;
    const struct lt_request *request = &terms->request;
    const struct lt_policy *policy = terms->policy;
    struct lt_buffer traits = {0};
    lt_buffer_format(&traits, "%s\n%s %s %s\n%s\n", request->url, terms->reliability.version->name, terms->soap->name,
                     terms->addressing_ns, request->access.user ? request->access.user : "");
    if (policy)
        lt_buffer_format(&traits, "%u %u %s\n", policy->requirements, policy->reply_requirements,
                         policy->user ? policy->user : "");
    for (size_t i = 0; i < request->field_count; i++)
        lt_buffer_format(&traits, "%s: %s\n", request->fields[i].name,
                         request->fields[i].value ? request->fields[i].value : "");
    const char *digest = lt_digest(call->arena, lt_buffer_text(&traits));
    lt_buffer_free(&traits);
    return lt_arena_format(call->arena, "%s/%.*s", owner, SHOWN_DIGITS, digest);
}

void lt_reliable_answer_read(const struct lt_reliable_call *call, const struct lt_limits *limits,
                             struct lt_exchange *exchange)
{
    struct lt_inbound *in = &exchange->in;
    in->wire.status = call->status || call->error.kind ? call->status : HTTP_STATUS_ACCEPTED;
    in->doubt = call->doubt;
    if (!call->answer.size)
        return;
    in->document = lt_xml_parse(&(struct lt_xml_source){call->answer, .limits = limits}, &exchange->error);
    if (in->document)
        lt_envelope_read(exchange->arena, xmlDocGetRootElement(in->document), NULL, &in->envelope, &exchange->error);
}

void lt_reliable_conclude(const struct lt_reliable_call *reliable, struct lt_soap_call *soap)
{
    if (reliable->error.kind) {
        lt_error_copy(&soap->error, &reliable->error);
        soap->status = reliable->status;
        soap->effect = reliable->effect;
        return;
    }
    struct lt_exchange *exchange = lt_exchange_new(NULL, NULL);
    struct lt_url url;
    lt_url_read(reliable->terms.request.url, &url, &exchange->error);
    lt_reliable_answer_read(reliable, soap->request.client.limits, exchange);
    soap->exchange = exchange;
    soap->http.origin = url.origin;
    soap->status = exchange->in.wire.status;
    lt_soap_call_read(soap);
    soap->effect = soap->is_fault ? reliable->effect : LT_OUTCOME_UNKNOWN;
    soap->exchange = NULL;
    soap->http.origin = NULL;
    lt_exchange_free(exchange);
}
