/* The requests of a channel. Each copy goes through the chain, and so is secured, afresh. */
#include <inttypes.h>

#include "base/identity.h"
#include "client/reliable/acks_to.h"
#include "client/reliable/channel.h"
#include "message/addressing.h"
#include "message/reliable/faults.h"
#include "message/trace.h"

struct writing {
    struct lt_source_attempt *attempt;
    const struct lt_outgoing_channel *channel;
    const struct lt_reliable_version *version;
    struct lt_arena *arena;
    struct lt_outbound *out;
    struct lt_xml_writer body;
};

/* `address` is NULL for the anonymous one. */
static void add_reference(const struct writing *writing, struct lt_xml_writer *writer, const char *name,
                          const char *address)
{
    const struct lt_addressing_version *addressing = lt_addressing_version_of(writing->out->addressing_ns);
    lt_xml_start(writer, name);
    lt_xml_set(writer, "xmlns:wsa", addressing->ns);
    lt_xml_add_element(writer, "wsa:Address", address ? address : addressing->anonymous);
    lt_xml_end(writer, name);
}

static void set_action(struct writing *writing, const char *name)
{
    writing->out->action = lt_arena_format(writing->arena, "%s/%s", writing->version->ns, name);
}

static void start_body(struct writing *writing, const char *element)
{
    set_action(writing, strchr(element, ':') + 1);
    lt_xml_start(&writing->body, element);
    lt_xml_set(&writing->body, "xmlns:wsrm", writing->version->ns);
}

static const char *new_acks_to(const struct writing *writing)
{
    const char *root = lt_channel_terms(writing->channel)->reliability.acks_to;
    if (!root)
        return NULL;
    writing->attempt->secret =
        lt_arena_format(writing->arena, "%016" PRIx64 "%016" PRIx64, (uint64_t)lt_random(), (uint64_t)lt_random());
    return lt_arena_format(writing->arena, "%s" LT_ACKS_PATH "%s", root, writing->attempt->secret);
}

/* Each copy offers a sequence of its own, so that no peer takes the second for a clash. */
static void write_create(struct writing *writing)
{
    const struct lt_outgoing_channel *channel = writing->channel;
    start_body(writing, "wsrm:CreateSequence");
    add_reference(writing, &writing->body, "wsrm:AcksTo", new_acks_to(writing));
    if (lt_channel_terms(channel)->offers && !channel->is_offer_refused) {
        const char *uuid = lt_uuid(writing->arena, lt_clock_now(channel->sender->setup.clock));
        writing->attempt->offered = lt_arena_format(writing->arena, "urn:uuid:%s", uuid);
        lt_xml_start(&writing->body, "wsrm:Offer");
        lt_xml_add_element(&writing->body, "wsrm:Identifier", writing->attempt->offered);
        if (writing->version->has_close)
            add_reference(writing, &writing->body, "wsrm:Endpoint", NULL);
        lt_xml_end(&writing->body, "wsrm:Offer");
    }
    lt_xml_end(&writing->body, "wsrm:CreateSequence");
}

/* WCF ends the offered sequence with the other one, and wants its final acknowledgement then. */
static void acknowledge_replies(const struct writing *writing, bool is_final)
{
    const struct lt_outgoing_channel *channel = writing->channel;
    if (channel->sequence.offered && (channel->source.replies.count || (is_final && writing->version->has_close)))
        lt_acknowledgement_write(
            &writing->out->blocks, writing->version,
            &(struct lt_acknowledgement){channel->sequence.offered, channel->source.replies, .is_final = is_final});
}

static void write_message(struct writing *writing, const struct lt_source_move *move)
{
    const struct lt_numbered *message = lt_channel_numbered(writing->channel, move->number);
    const char *id = writing->channel->sequence.id;
    struct lt_outbound *out = writing->out;
    out->action = lt_arena_string(writing->arena, message->action);
    out->message_id = lt_arena_string(writing->arena, message->message_id);
    lt_sequence_header_write(&out->blocks, writing->version, &(struct lt_sequence_header){id, move->number});
    if (move->asks)
        lt_ack_request_write(&out->blocks, writing->version, id);
    acknowledge_replies(writing, false);
    if (message->wants_reply)
        add_reference(writing, &(struct lt_xml_writer){.out = &out->blocks}, "wsa:ReplyTo", NULL);
    if (message->idempotency_key)
        lt_wire_add(writing->arena, &out->wire, "Idempotency-Key",
                    lt_arena_string(writing->arena, message->idempotency_key));
    lt_trace_write_fields(writing->arena, &out->wire, message->trace);
    lt_buffer_add_text(&out->blocks, message->blocks);
    lt_buffer_add_text(&out->payload, message->payload);
    out->binaries = lt_binaries_copy(writing->arena, message->binaries);
    out->packaging = message->packaging;
}

static void write_end(struct writing *writing, const char *element, int64_t last)
{
    acknowledge_replies(writing, true);
    start_body(writing, element);
    lt_xml_add_element(&writing->body, "wsrm:Identifier", writing->channel->sequence.id);
    if (last && writing->version->has_close)
        lt_xml_add_element(&writing->body, "wsrm:LastMsgNumber", lt_arena_format(writing->arena, "%" PRId64, last));
    lt_xml_end(&writing->body, element);
}

struct lt_fault lt_sequence_fault(struct lt_buffer *blocks, const struct lt_reliable_version *version,
                                  const struct lt_soap_version *soap, const char *code, struct lt_text detail)
{
    if (soap->has_subcodes)
        return (struct lt_fault){{{version->ns, code}}, version->fault_action, detail};
    lt_sequence_fault_write(blocks, version, code, detail);
    return (struct lt_fault){.action = version->fault_action};
}

/* WS-RM 1.1 §4.4. */
static void write_complaint(struct writing *writing)
{
    const struct lt_reliable_version *version = writing->version;
    const struct lt_soap_version *soap = lt_channel_terms(writing->channel)->soap;
    struct lt_error error = {.arena = writing->arena};
    struct lt_fault fault =
        lt_sequence_fault(&writing->out->blocks, version, soap, "InvalidAcknowledgement", writing->channel->complaint);
    lt_error_set(&error, LT_MALFORMED, "the SequenceAcknowledgement violates the cumulative acknowledgement invariant");
    lt_fault_write(&writing->out->payload, soap, &error, &fault);
    writing->out->action = version->fault_action ? version->fault_action
                                                 : lt_addressing_version_of(writing->out->addressing_ns)->fault_action;
}

static void write_request(struct writing *writing, const struct lt_source_move *move)
{
    const char *id = writing->channel->sequence.id;
    switch (move->deed) {
    case LT_SOURCE_CREATE:
        write_create(writing);
        break;
    case LT_SOURCE_SEND:
        write_message(writing, move);
        break;
    case LT_SOURCE_ASK:
        set_action(writing, "AckRequested");
        lt_ack_request_write(&writing->out->blocks, writing->version, id);
        break;
    case LT_SOURCE_SEND_LAST:
        set_action(writing, "LastMessage");
        lt_sequence_header_write(&writing->out->blocks, writing->version,
                                 &(struct lt_sequence_header){id, move->number, .is_last = true});
        acknowledge_replies(writing, false);
        break;
    case LT_SOURCE_COMPLAIN:
        write_complaint(writing);
        break;
    default:
        write_end(writing, move->deed == LT_SOURCE_CLOSE ? "wsrm:CloseSequence" : "wsrm:TerminateSequence",
                  move->number);
    }
}

static void on_done(struct lt_post *post)
{
    struct lt_source_attempt *attempt = post->owner;
    lt_link_remove(&attempt->link);
    if (!attempt->is_cancelled)
        lt_channel_hear(attempt);
    lt_channel_stir(attempt->channel);
    lt_exchange_free(post->exchange);
}

static void cancel(struct lt_source_attempt *attempt)
{
    if (attempt->is_cancelled)
        return;
    attempt->is_cancelled = true;
    lt_source_cancel(&attempt->channel->source, &attempt->move);
    lt_exchange_interrupt(attempt->post->exchange, LT_CALLER_GONE);
}

static int64_t message_of(const struct lt_source_move *move)
{
    return move->deed == LT_SOURCE_SEND ? move->number : 0;
}

void lt_channel_cancel_requests(struct lt_outgoing_channel *channel, int64_t number)
{
    LT_EACH_LINK (link, &channel->attempts) {
        struct lt_source_attempt *attempt = LT_CONTAINER(link, struct lt_source_attempt, link);
        if (!number || message_of(&attempt->move) == number)
            cancel(attempt);
    }
}

/* The oldest copy stays, because a peer that keeps no replies answers only that one. */
static void make_room(struct lt_outgoing_channel *channel, const struct lt_source_move *move)
{
    bool has_oldest = false;
    LT_EACH_LINK (link, &channel->attempts) {
        struct lt_source_attempt *attempt = LT_CONTAINER(link, struct lt_source_attempt, link);
        if (attempt->is_cancelled || message_of(&attempt->move) != message_of(move))
            continue;
        if (has_oldest || attempt->move.deed != move->deed)
            cancel(attempt);
        else
            has_oldest = true;
    }
}

/* A circuit mends its own losses, and another copy would only queue behind the first. */
static bool is_on_circuit(const struct lt_outgoing_channel *channel, int64_t number)
{
    LT_EACH_LINK (link, &channel->attempts) {
        const struct lt_source_attempt *attempt = LT_CONTAINER(link, struct lt_source_attempt, link);
        const struct lt_round_trip *trip = &attempt->post->http.trip;
        const struct lt_transport *transport = trip->url.transport;
        if (!attempt->is_cancelled && message_of(&attempt->move) == number && transport && transport->is_carried &&
            transport->is_carried(trip))
            return true;
    }
    return false;
}

void lt_channel_request(struct lt_outgoing_channel *channel, const struct lt_source_move *move)
{
    if (message_of(move) && is_on_circuit(channel, move->number)) {
        lt_source_cancel(&channel->source, move);
        return;
    }
    const struct lt_channel_terms *terms = lt_channel_terms(channel);
    struct lt_post *post = lt_post_new(&channel->sender->setup.client);
    struct lt_exchange *exchange = post->exchange;
    struct lt_source_attempt *attempt = LT_NEW(exchange->arena, struct lt_source_attempt);
    *attempt = (struct lt_source_attempt){.channel = channel, .post = post, .move = *move};
    make_room(channel, move);
    lt_link_add(&channel->attempts, &attempt->link);
    channel->held->holders++;
    lt_arena_on_free(exchange->arena, lt_held_terms_let_go, channel->held);

    post->known = terms->reply_blocks;
    exchange->soap = terms->soap;
    exchange->policy = terms->policy;
    exchange->out.addressing_ns = terms->addressing_ns;
    write_request(&(struct writing){attempt, channel, channel->source.version, exchange->arena, &exchange->out,
                                    .body.out = &exchange->out.payload},
                  move);
    lt_buffer_add_text(&exchange->out.blocks, terms->parameters);
    struct lt_request request = terms->request;
    request.tokens = channel->tokens;
    request.is_reliable = true;
    lt_post_send(post, &request, on_done, attempt);
}
