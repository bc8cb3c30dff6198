/* Reads the answer to a request for the source, and keeps what the caller is to hear of it. */
#include <http_parser.h>

#include "base/log.h"
#include "base/period.h"
#include "base/secrets.h"
#include "client/http/status.h"
#include "client/reliable/channel.h"
#include "message/policy.h"

enum {
    PAUSE_FOR_BUSY_PEER = 1000
};

struct reading {
    struct lt_source_attempt *attempt;
    struct lt_outgoing_channel *channel;
    struct lt_exchange *exchange;
    const struct lt_reliable_headers *headers; /* NULL unless the answer is a sound and verified envelope */
    const char *fault_code;                    /* NULL unless it is a fault */
    struct lt_received_fault fault;
    struct lt_source_answer answer;
    struct lt_error trouble;
};

static const struct {
    const char *code;
    enum lt_source_result result;
} sequence_faults[] = {
    {"UnknownSequence", LT_ANSWER_UNKNOWN},          {"SequenceClosed", LT_ANSWER_CLOSED},
    {"LastMessageNumberExceeded", LT_ANSWER_CLOSED}, {"MessageNumberRollover", LT_ANSWER_CLOSED},
    {"SequenceTerminated", LT_ANSWER_TERMINATED},    {"InvalidAcknowledgement", LT_ANSWER_TERMINATED},
};

static bool is_creating(const struct reading *reading)
{
    return reading->attempt->move.deed == LT_SOURCE_CREATE;
}

/* A peer may quote the address of AcksTo. */
static const char *without_secret(const struct reading *reading, struct lt_arena *arena, const char *text)
{
    const char *secret = is_creating(reading) ? reading->attempt->secret : reading->channel->sequence.secret;
    return secret && text ? lt_mask(arena, text, secret) : text;
}

/* Whether an answer came without the signature that the policy demands. */
static bool is_unverified(const struct reading *reading)
{
    const struct lt_policy *policy = reading->exchange->policy;
    return policy && policy->reply_requirements & LT_REQUIRE_SIGNATURE && reading->exchange->in.wire.status &&
           !reading->headers;
}

/* The number of a reply in the offered sequence, or 0. */
static int64_t reply_number(const struct reading *reading)
{
    const struct lt_sequence_header *header = reading->headers ? &reading->headers->sequence : NULL;
    return header && header->id && lt_same(header->id, reading->channel->sequence.offered) ? header->number : 0;
}

/* Anyone on the way could have made a fault that is not verified, so it never shows that a message was not taken. */
static enum lt_source_result judge_fault(struct reading *reading)
{
    const char *code = reading->fault_code;
    const struct lt_http_call *http = &reading->attempt->post->http;
    bool is_sure = !reading->exchange->in.doubt && !http->was_repeated;
    if (reply_number(reading))
        return LT_ANSWER_REPLY;
    for (size_t i = 0; i < LT_COUNT(sequence_faults); i++)
        if (lt_same(code, sequence_faults[i].code))
            return is_sure ? sequence_faults[i].result : LT_ANSWER_TERMINATED;
    bool is_busy = lt_same(code, "ServerTooBusy") || lt_same(code, "ConnectionLimitReached");
    if (is_busy && !reading->answer.retry_after)
        reading->answer.retry_after = PAUSE_FOR_BUSY_PEER;
    if (is_busy || http->outcome.effect == LT_NOT_SENT)
        return is_sure ? LT_ANSWER_NOT_SENT : LT_ANSWER_LOST;
    if (reading->exchange->in.wire.status > HTTP_STATUS_INTERNAL_SERVER_ERROR)
        return LT_ANSWER_LOST;
    bool is_receivers = lt_text_starts_with(lt_text_of(reading->fault.code), reading->exchange->soap->receiver_code);
    return is_receivers ? LT_ANSWER_RECEIVER_FAULT : LT_ANSWER_SENDER_FAULT;
}

/* Within a sequence, a status such as 401 or 404 is about the endpoint and not the message, so it may pass. */
static enum lt_source_result judge_status(const struct reading *reading)
{
    int status = reading->exchange->in.wire.status;
    enum lt_effect effect = reading->attempt->post->http.outcome.effect;
    if (status == HTTP_STATUS_GONE || status == HTTP_STATUS_PAYLOAD_TOO_LARGE || status == HTTP_STATUS_BAD_REQUEST ||
        (is_creating(reading) && effect != LT_NOT_SENT && status <= HTTP_STATUS_NOT_IMPLEMENTED))
        return LT_ANSWER_SENDER_FAULT;
    return effect == LT_OUTCOME_UNKNOWN ? LT_ANSWER_LOST : LT_ANSWER_NOT_SENT;
}

static bool is_reply(const struct reading *reading)
{
    const struct lt_inbound *in = &reading->exchange->in;
    bool is_of_protocol =
        !in->action || lt_text_starts_with(lt_text_of(in->action), reading->channel->source.version->ns);
    return in->envelope.payload || reply_number(reading) || (in->envelope.body && !is_of_protocol);
}

static enum lt_source_result judge(struct reading *reading)
{
    const struct lt_exchange *exchange = reading->exchange;
    const struct lt_http_call *http = &reading->attempt->post->http;
    int status = exchange->in.wire.status;
    bool is_discreet = http->request.guard.callbacks != NULL; /* who gave the address may not own it */
    if (reading->fault_code) {
        lt_error_set(&reading->trouble, LT_COMPONENT_FAILED, "%s answered with %s", http->origin,
                     is_discreet ? "a fault"
                                 : lt_arena_format(exchange->arena, "the fault %s: %s", reading->fault_code,
                                                   lt_http_mask(http, exchange->arena, reading->fault.reason)));
        return judge_fault(reading);
    }
    if (status && !lt_status_is_success(status)) {
        lt_status_explain(is_discreet ? &(struct lt_wire){.status = status} : &exchange->in.wire, http->origin,
                          &reading->trouble);
        return judge_status(reading);
    }
    if (!exchange->error.kind)
        return is_reply(reading) ? LT_ANSWER_REPLY : LT_ANSWER_EMPTY;
    lt_error_copy(&reading->trouble, &exchange->error);
    if (status && is_discreet)
        lt_error_set(&reading->trouble, LT_INVALID_OUTPUT, "it is no sound envelope");
    if (status) {
        lt_error_recast(&reading->trouble, LT_INVALID_OUTPUT);
        lt_error_locate(&reading->trouble, "the answer of %s", http->origin);
    }
    if (is_creating(reading) && (status || lt_error_blames_caller(&exchange->error)))
        return LT_ANSWER_SENDER_FAULT;
    return !status && http->outcome.effect != LT_OUTCOME_UNKNOWN ? LT_ANSWER_NOT_SENT : LT_ANSWER_LOST;
}

static void read_envelope(struct reading *reading)
{
    struct lt_exchange *exchange = reading->exchange;
    if (exchange->error.kind || !exchange->in.envelope.body)
        return;
    const struct lt_reliable_headers *headers =
        lt_reliable_headers_read(exchange->arena, &exchange->in.envelope, &exchange->error);
    if (!headers)
        return;
    if (lt_fault_read(exchange->arena, &exchange->in.envelope, &reading->fault))
        reading->fault_code = headers->fault_code      ? headers->fault_code
                              : reading->fault.subcode ? reading->fault.subcode
                                                       : reading->fault.code;
    if (exchange->in.doubt)
        return;
    reading->headers = headers;
    for (size_t i = 0; i < headers->acknowledgement_count; i++)
        if (lt_same(headers->acknowledgements[i].id, reading->channel->sequence.id))
            reading->answer.acknowledgement = &headers->acknowledgements[i];
}

static struct lt_call_outcome outcome_of(const struct reading *reading, struct lt_arena *arena)
{
    const struct lt_inbound *in = &reading->exchange->in;
    struct lt_call_outcome outcome = {
        .error.arena = arena,
        .effect =
            lt_same(reading->fault_code, "ReplyLost") || is_unverified(reading) ? LT_OUTCOME_UNKNOWN : LT_REJECTED,
        .status = in->wire.status,
        .doubt = reading->fault_code ? lt_arena_string(arena, in->doubt) : NULL,
        .is_failure = reading->trouble.kind != LT_NO_ERROR,
    };
    if (outcome.is_failure && !reading->fault_code) {
        lt_error_copy(&outcome.error, &reading->trouble);
        return outcome;
    }
    struct lt_buffer body = {0};
    struct lt_buffer envelope = {0};
    LT_EACH_ELEMENT (element, in->envelope.body)
        lt_xml_write_element(&body, element);
    const char *text = lt_buffer_string(&body);
    if (reading->fault_code)
        text = without_secret(reading, arena, lt_http_mask(&reading->attempt->post->http, arena, text));
    struct lt_buffer blocks = {0};
    for (size_t i = 0; !reading->fault_code && i < in->envelope.block_count; i++)
        if (lt_block_names_have(reading->attempt->post->known, lt_xml_name(in->envelope.blocks[i].element)))
            lt_xml_write_element(&blocks, in->envelope.blocks[i].element);
    lt_envelope_write(&envelope, in->envelope.version, lt_buffer_text(&blocks), lt_text_of(text));
    lt_buffer_free(&blocks);
    lt_buffer_free(&body);
    outcome.answer = lt_buffer_finish(&envelope, arena);
    return outcome;
}

static bool open_sequence(struct reading *reading)
{
    struct lt_outgoing_channel *channel = reading->channel;
    struct lt_arena *arena = reading->exchange->arena;
    const char *ns = channel->source.version->ns;
    const xmlNode *response = reading->exchange->in.envelope.payload;
    if (!lt_xml_is(response, ns, "CreateSequenceResponse"))
        return false;
    const char *expires = lt_xml_token(arena, lt_xml_child(response, ns, "Expires"));
    int64_t now = lt_clock_now(channel->sender->setup.clock);
    int64_t lifetime = 0;
    struct lt_stored_source sequence = {
        .id = lt_xml_token(arena, lt_xml_child(response, ns, "Identifier")),
        .offered = lt_xml_child(response, ns, "Accept") ? reading->attempt->offered : NULL,
        .peer = reading->attempt->post->http.origin,
        .ends_at = expires && lt_period_parse(lt_text_of(expires), now, &lifetime) && lifetime > 0 ? now + lifetime : 0,
        .secret = reading->attempt->secret,
    };
    if (!sequence.id || !*sequence.id || strlen(sequence.id) > LT_LONGEST_SEQUENCE_ID)
        return false;
    lt_channel_open(channel, &sequence);
    return true;
}

/* Until it is made, a sequence is in no listing. A channel's name begins with its owner's. */
static void log_delay(const struct reading *reading)
{
    struct lt_outgoing_channel *channel = reading->channel;
    if (!channel->sender->setup.logs || channel->has_logged || !reading->trouble.kind)
        return;
    channel->has_logged = true;
    lt_log(LT_WARNING, "%.*s has no sequence yet, and tries again while its calls wait: %s",
           (int)strcspn(channel->name, "/"), channel->name, reading->trouble.reason);
}

/* WCF refuses an offer where it has only one-way operations. */
static void hear_creation(struct reading *reading)
{
    struct lt_outgoing_channel *channel = reading->channel;
    if (channel->source.phase == LT_SOURCE_CREATING)
        log_delay(reading);
    if (channel->source.phase != LT_SOURCE_AT_REST || (!reading->trouble.kind && open_sequence(reading)))
        return;
    channel->is_offer_refused = reading->attempt->offered && lt_same(reading->fault_code, "CreateSequenceRefused");
    if (channel->is_offer_refused)
        return;
    struct lt_call_outcome outcome = {reading->trouble, .status = reading->exchange->in.wire.status};
    if (!outcome.error.kind)
        lt_error_set(&outcome.error, LT_INVALID_OUTPUT, "%s gave no CreateSequenceResponse with an Identifier",
                     reading->attempt->post->http.origin);
    if (reading->fault_code)
        outcome.error.code = reading->fault_code;
    lt_error_locate(&outcome.error, "no sequence of WS-ReliableMessaging %s was made", channel->source.version->name);
    lt_channel_refuse(channel, &outcome);
}

static void hear_message(const struct reading *reading)
{
    struct lt_outgoing_channel *channel = reading->channel;
    struct lt_numbered *message = lt_channel_numbered(channel, reading->attempt->move.number);
    enum lt_source_result result = reading->answer.result;
    if (result == LT_ANSWER_REPLY || result == LT_ANSWER_SENDER_FAULT || result == LT_ANSWER_RECEIVER_FAULT) {
        message->outcome = outcome_of(reading, message->arena);
        message->reply_number = reply_number(reading);
    }
    /* The store knows whether its caller has gone for good. */
    if (result == LT_ANSWER_EMPTY && !lt_channel_caller(channel, message->id))
        channel->wants_advance = true;
}

static void note_complaint(struct lt_outgoing_channel *channel, const struct lt_acknowledgement *acknowledgement)
{
    struct lt_buffer block = {0};
    lt_acknowledgement_write(&block, channel->source.version, acknowledgement);
    channel->complaint = lt_buffer_finish(&block, channel->sequence_arena);
    lt_channel_note_trouble(channel, "it acknowledged a message that was never sent");
}

void lt_channel_hear(struct lt_source_attempt *attempt)
{
    struct lt_outgoing_channel *channel = attempt->channel;
    const struct lt_sender_setup *setup = &channel->sender->setup;
    struct lt_exchange *exchange = attempt->post->exchange;
    struct reading reading = {attempt, channel, exchange, .trouble.arena = exchange->arena};
    bool had_lied = channel->source.has_lied;
    reading.answer.retry_after = lt_status_retry_after(&exchange->in.wire, lt_clock_now(setup->clock));
    read_envelope(&reading);
    reading.answer.result = judge(&reading);
    reading.trouble.reason = without_secret(&reading, exchange->arena, reading.trouble.reason);
    /* Only TLS vouches for an unsigned answer which says that nothing was done. */
    if (reading.answer.result == LT_ANSWER_NOT_SENT && is_unverified(&reading) &&
        !lt_transport_of(attempt->post->http.request.url)->is_secure)
        reading.answer.result = LT_ANSWER_LOST;
    if (!lt_source_hear(&channel->source, &attempt->move, &reading.answer, lt_loop_now(setup->client.loop)))
        return;
    if (attempt->move.deed == LT_SOURCE_SEND)
        hear_message(&reading);
    else if (is_creating(&reading))
        hear_creation(&reading);
    else if (attempt->move.deed == LT_SOURCE_SEND_LAST && reply_number(&reading))
        lt_source_keep_reply(&channel->source, reply_number(&reading));
    if (channel->source.has_lied && !had_lied)
        note_complaint(channel, reading.answer.acknowledgement);
    else if (!reading.trouble.kind && attempt->move.deed == LT_SOURCE_ASK &&
             channel->source.control.serial == attempt->move.serial)
        lt_channel_note_trouble(channel, "no acknowledgement has come to the address in acks_to");
    else if (reading.trouble.kind || channel->source.phase == LT_SOURCE_OPEN)
        lt_channel_note_trouble(channel, reading.trouble.reason);
}

bool lt_channel_hear_alone(struct lt_outgoing_channel *channel, const struct lt_acknowledgement *acknowledgement,
                           const char *fault_code)
{
    struct lt_source_answer answer = {LT_ANSWER_EMPTY, acknowledgement};
    for (size_t i = 0; i < LT_COUNT(sequence_faults); i++)
        if (lt_same(fault_code, sequence_faults[i].code))
            answer.result = sequence_faults[i].result;
    bool had_lied = channel->source.has_lied;
    bool is_valid = lt_source_hear_alone(&channel->source, &answer, lt_loop_now(channel->sender->setup.client.loop));
    if (channel->source.has_lied && !had_lied)
        note_complaint(channel, acknowledgement);
    else if (answer.result != LT_ANSWER_EMPTY)
        lt_channel_note_trouble(channel, fault_code);
    else if (acknowledgement && channel->source.phase == LT_SOURCE_OPEN)
        lt_channel_note_trouble(channel, NULL);
    lt_channel_stir(channel);
    return is_valid;
}
