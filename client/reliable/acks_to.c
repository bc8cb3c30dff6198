/* A message is read on its caller's loop, and goes from one sender's loop to the next until one has its sequence. */
#include "client/reliable/acks_to.h"

#include "client/reliable/channel.h"
#include "message/reliable/faults.h"

enum verdict {
    UNKNOWN,
    TAKEN,
    INVALID,
};

/* It lives in its exchange's arena. */
struct notice {
    struct lt_letter letter;
    struct lt_exchange *exchange;
    struct lt_sender **sender; /* whose turn it is */
    const char *secret;
    const struct lt_reliable_headers *headers;
    const char *fault_code; /* or NULL */
    const char *faulted;    /* the sequence that the fault names, or NULL */

    const struct lt_acknowledgement *acknowledgement; /* of the secret's sequence, or NULL */
    enum verdict verdict;
};

static void read_fault(struct notice *notice)
{
    struct lt_exchange *exchange = notice->exchange;
    const struct lt_reliable_headers *headers = notice->headers;
    struct lt_received_fault fault = {0};
    if (lt_fault_read(exchange->arena, &exchange->in.envelope, &fault))
        notice->fault_code = fault.subcode ? fault.subcode : fault.code;
    const xmlNode *detail = fault.detail;
    if (headers->fault_code) {
        const xmlNode *block = lt_envelope_block(&exchange->in.envelope, headers->version->ns, "SequenceFault");
        detail = headers->version->has_close ? lt_xml_any_child(block, "Detail") : block;
        notice->fault_code = headers->fault_code;
    }
    notice->faulted = lt_xml_token(exchange->arena, lt_xml_any_child(detail, "Identifier"));
}

/* Whether the message is about this sequence, or the one that it has offered. It may acknowledge others beside. */
static bool match(struct notice *notice, const struct lt_stored_source *sequence)
{
    const struct lt_reliable_headers *headers = notice->headers;
    for (size_t i = 0; i < headers->acknowledgement_count; i++)
        if (lt_same(headers->acknowledgements[i].id, sequence->id))
            notice->acknowledgement = &headers->acknowledgements[i];
    if (notice->faulted && !lt_same(notice->faulted, sequence->id)) {
        notice->fault_code = NULL;
        return notice->acknowledgement || lt_same(notice->faulted, sequence->offered);
    }
    return notice->acknowledgement || !headers->acknowledgement_count;
}

static void write_unknown(const struct notice *notice, const struct lt_reliable_version *version, struct lt_buffer *out)
{
    const char *id = notice->headers->acknowledgement_count ? notice->headers->acknowledgements->id : notice->faulted;
    if (id)
        lt_sequence_detail_add(out, version, "wsrm:Identifier", id);
}

/* WS-RM 1.1 §4.3 and §4.4. */
static enum lt_move refuse(const struct notice *notice)
{
    struct lt_exchange *exchange = notice->exchange;
    const struct lt_reliable_version *version =
        notice->headers->version ? notice->headers->version : lt_reliable_versions[0];
    struct lt_buffer detail = {0};
    if (notice->verdict == INVALID) {
        lt_error_set(&exchange->error, LT_INVALID_INPUT, "the acknowledgement names a message that was never sent");
        lt_acknowledgement_write(&detail, version, notice->acknowledgement);
    } else {
        lt_error_set(&exchange->error, LT_NOT_FOUND, "this address has no such sequence: it has ended, or never was");
        write_unknown(notice, version, &detail);
    }
    exchange->error.code = notice->verdict == INVALID ? "InvalidAcknowledgement" : "UnknownSequence";
    exchange->fault = lt_sequence_fault(&exchange->out.blocks, version, exchange->soap, exchange->error.code,
                                        lt_buffer_finish(&detail, exchange->arena));
    return LT_FAULT;
}

static void answer(struct lt_letter *letter)
{
    const struct notice *notice = LT_CONTAINER(letter, struct notice, letter);
    struct lt_exchange *exchange = notice->exchange;
    exchange->out.is_empty = notice->verdict == TAKEN;
    lt_exchange_resume(exchange, exchange->error.kind ? LT_FAULT : notice->verdict == TAKEN ? LT_NEXT : refuse(notice));
}

/* A sequence that is only in the store has no caller now. With its next one, it asks for what it has missed. */
static void on_listed(struct lt_unit *unit)
{
    struct notice *notice = unit->owner;
    const struct lt_source_list *list = (const struct lt_source_list *)unit->first;
    if (unit->outcome != LT_COMMITTED) {
        lt_unit_error(unit, &notice->exchange->error);
    } else if (list->count && match(notice, &list->sources->source)) {
        int64_t highest = notice->acknowledgement ? lt_ranges_highest(&notice->acknowledgement->received) : 0;
        notice->verdict = highest > list->sources->source.last ? INVALID : TAKEN;
    }
    lt_unit_free(unit);
    lt_loop_post(notice->exchange->loop, &notice->letter, answer);
}

static struct lt_outgoing_channel *channel_with(struct lt_sender *sender, const char *secret)
{
    uint64_t hash = lt_hash(lt_text_of(secret));
    for (struct lt_entry *entry = lt_table_find(&sender->by_secret, hash); entry; entry = lt_table_find_next(entry))
        if (lt_same(LT_CONTAINER(entry, struct lt_outgoing_channel, secret_entry)->sequence.secret, secret))
            return LT_CONTAINER(entry, struct lt_outgoing_channel, secret_entry);
    return NULL;
}

static void arrive(struct lt_letter *letter)
{
    struct notice *notice = LT_CONTAINER(letter, struct notice, letter);
    struct lt_sender *sender = *notice->sender;
    struct lt_outgoing_channel *channel = channel_with(sender, notice->secret);
    if (channel) {
        if (match(notice, &channel->sequence))
            notice->verdict =
                lt_channel_hear_alone(channel, notice->acknowledgement, notice->fault_code) ? TAKEN : INVALID;
        lt_loop_post(notice->exchange->loop, letter, answer);
    } else if (*++notice->sender) {
        lt_loop_post((*notice->sender)->setup.client.loop, letter, arrive);
    } else {
        struct lt_unit *unit = lt_unit_new();
        LT_ADD(unit, LT_SOURCE_LIST, struct lt_source_list)->secret = notice->secret;
        lt_store_submit(sender->setup.store, unit, sender->setup.client.loop, on_listed, notice);
    }
}

static enum lt_move serve(void *self, struct lt_exchange *exchange)
{
    if (!exchange->in.envelope.body)
        return lt_fault(exchange, LT_UNSUPPORTED_MEDIA_TYPE, "this address takes a SOAP envelope");
    struct notice *notice = LT_NEW(exchange->arena, struct notice);
    *notice = (struct notice){
        .exchange = exchange,
        .sender = (struct lt_sender **)self,
        .secret = exchange->in.wire.path + strlen(LT_ACKS_PATH),
        .headers = lt_reliable_headers_read(exchange->arena, &exchange->in.envelope, &exchange->error),
    };
    if (!notice->headers)
        return LT_FAULT;
    read_fault(notice);
    /* A 202 would tell its sender that it was delivered. */
    if (notice->headers->sequence.id)
        return lt_fault(
            exchange, LT_INVALID_INPUT,
            "this address takes only acknowledgements and faults; a reply belongs on its request's connection");
    lt_loop_post((*notice->sender)->setup.client.loop, &notice->letter, arrive);
    return LT_SUSPEND;
}

static bool understands(const struct lt_exchange *exchange, struct lt_name block)
{
    (void)exchange;
    return lt_is_reliable_header(block);
}

struct lt_endpoint lt_acks_to_endpoint(struct lt_sender **senders)
{
    return (struct lt_endpoint){serve, (void *)senders, .takes_xml = true, .understands = understands};
}
