/* The request that goes on. */
#include "message/forwarding.h"
#include "message/reliable/headers.h"
#include "services/relay/blocks.h"
#include "services/relay/relay.h"

static bool names_elsewhere(struct lt_arena *arena, const xmlNode *block)
{
    const xmlNode *address = lt_xml_child(block, lt_xml_ns(block), "Address");
    return address && !lt_same(lt_xml_local(block), "From") &&
           !lt_same(lt_xml_token(arena, address), lt_addressing_version_of(lt_xml_ns(block))->anonymous);
}

/* A caller's addressing headers name lather, and may be marked for a service that does not know them. They go on where
 * they can do no harm, or a signature that goes on may cover them; never where lather has acted on them. */
static void survey(struct lt_relay *relay, const struct lt_envelope *envelope, const char *wanted_ns)
{
    struct lt_exchange *exchange = relay->call->exchange;
    bool may_be_signed = false;
    bool may_harm = wanted_ns != NULL;
    bool is_acted_on = exchange->kept || relay->carrier->writes_envelope || relay->terms->addressing_ns;
    for (const struct lt_header_block *block = envelope->blocks;
         block && block < envelope->blocks + envelope->block_count; block++) {
        relay->is_in_sequence |= lt_is_reliable_header(lt_xml_name(block->element));
        may_be_signed |= lt_is_of_security(block) && !exchange->policy && !relay->terms->policy;
        if (!lt_is_of_addressing(block))
            continue;
        relay->is_addressed = true;
        may_harm |= block->must_understand;
        is_acted_on |= names_elsewhere(exchange->arena, block->element);
    }
    relay->passes_addressing =
        relay->is_addressed && !is_acted_on && !relay->is_in_sequence && (may_be_signed || !may_harm);
}

static bool ends(const struct lt_header_block *block, void *context)
{
    const struct lt_relay *relay = context;
    const struct lt_service_call *call = relay->call;
    if (lt_is_of_addressing(block))
        return !relay->passes_addressing;
    if (lt_is_of_security(block) && relay->terms->policy)
        return true;
    return (!call->is_json && lt_chain_understands(call->exchange, lt_xml_name(block->element))) ||
           !lt_goes_on(block, call->operation ? &call->operation->request : NULL);
}

static void pass_bytes(struct lt_exchange *exchange, struct lt_outbound *out, struct lt_arena *arena)
{
    struct lt_inbound *in = &exchange->in;
    if (in->package.size) {
        out->wire.body = in->package;
        in->package = (struct lt_buffer){0};
    } else {
        out->wire.body = in->wire.body;
        in->wire.body = (struct lt_buffer){0};
    }
    const char *type = lt_wire_get(&in->wire, "Content-Type");
    if (type)
        lt_wire_add(arena, &out->wire, "Content-Type", type);
    out->is_sealed = true;
}

static bool write_message(struct lt_relay *relay, struct lt_envelope *envelope)
{
    const struct lt_carrier *carrier = relay->carrier;
    struct lt_exchange *exchange = relay->call->exchange;
    struct lt_exchange *onward = relay->onward;
    struct lt_outbound *out = &onward->out;
    bool is_anew =
        carrier->writes_envelope || onward->policy || out->addressing_ns || onward->soap != envelope->version;
    bool is_sifted = lt_envelope_sift(envelope, ends, relay);
    if (!is_anew && !is_sifted && !carrier->wants_plain_xml && !relay->call->is_json &&
        (exchange->in.package.size || !lt_is_packaged(exchange->in.packaging))) {
        pass_bytes(exchange, out, onward->arena);
        return true;
    }
    if (exchange->in.attachments)
        return lt_fail(&exchange->error, LT_INVALID_INPUT,
                       "an attachment that the envelope does not refer to cannot go on with a message that is changed");
    if (exchange->in.packaging == LT_MTOM && !carrier->wants_plain_xml)
        out->packaging = LT_MTOM;
    if (carrier->wants_plain_xml)
        lt_xml_remove_asides(envelope->body->parent);
    out->is_sealed = !is_anew;
    const struct lt_limits *limits = relay->call->limits;
    if (is_anew)
        return lt_forward_blocks(envelope, onward->soap, limits, &out->blocks, &exchange->error) &&
               lt_forward_children(envelope, envelope->body, limits, &out->payload, &exchange->error);
    lt_xml_write_element(&out->wire.body, envelope->body->parent);
    return true;
}

void lt_relay_write_request(struct lt_relay *relay)
{
    const struct lt_service_call *call = relay->call;
    const struct lt_contract_operation *operation = call->operation;
    const struct lt_relay_terms *terms = relay->terms;
    struct lt_exchange *exchange = call->exchange;
    struct lt_exchange *onward = relay->onward;
    struct lt_envelope *envelope = (struct lt_envelope *)call->envelope;
    if (!lt_relay_check_intent(call) || (relay->carrier->steer && !relay->carrier->steer(relay)) ||
        !lt_relay_pass_request_fields(relay))
        return;
    const char *addressing_ns = terms->addressing_ns ? terms->addressing_ns
                                : operation          ? operation->addressing_ns
                                                     : NULL;
    survey(relay, envelope, addressing_ns);
    onward->soap = terms->soap ? terms->soap : envelope->version;
    onward->policy = terms->policy;
    onward->out.action = exchange->in.action || !operation ? exchange->in.action : operation->action;
    onward->out.addressing_ns = relay->passes_addressing ? NULL : addressing_ns;
    if (write_message(relay, envelope))
        lt_exchange_release_input(exchange);
}
