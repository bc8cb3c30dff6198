/* The acknowledgements that a request brings, and those that go out. */
#include "auth/rights.h"
#include "base/identity.h"
#include "handlers/reliable/visit.h"

enum {
    /* Of one acknowledgement. A later one covers the rest, or the window does. */
    MOST_SETTLED_RANGES = 16
};

static void settle(struct lt_visit *visit, struct lt_unit **unit, const struct lt_mention *mention)
{
    const struct lt_ranges *numbers = &mention->acknowledgement->received;
    const struct lt_stored_sequence *terms = &mention->sequence->terms;
    size_t first = visit->record && mention->sequence == visit->sequence && lt_ranges_unbroken(numbers);
    if (first && lt_ranges_unbroken(numbers) > visit->record->settles)
        visit->record->settles = lt_ranges_unbroken(numbers);
    for (size_t i = first; i < numbers->count && i < MOST_SETTLED_RANGES; i++) {
        struct lt_reply_settle *operation = LT_ADD(lt_unit_in(unit), LT_REPLY_SETTLE, struct lt_reply_settle);
        operation->key = terms->key;
        operation->numbers = numbers->items[i];
    }
    /* A caller that takes all on its connection has nothing in the outbox. */
    if (numbers->count && (terms->acks_to || visit->exchange->kept || !visit->arrival.number))
        lt_outbox_settle(lt_unit_in(unit), terms->offer, numbers);
}

static bool is_first_mention(const struct lt_visit *visit, const struct lt_mention *mention)
{
    for (const struct lt_mention *other = visit->mentions; other < mention; other++)
        if (other->sequence == mention->sequence && !other->acknowledgement == !mention->acknowledgement)
            return false;
    return true;
}

static void touch(struct lt_visit *visit, struct lt_unit **unit, struct lt_sequence *sequence)
{
    pthread_mutex_lock(&visit->sequences->lock);
    bool is_due = visit->now - sequence->active_at > sequence->terms.inactivity / LT_TOUCHES &&
                  lt_visit_phase(visit, sequence) != LT_DESTINATION_ENDED;
    sequence->active_at = is_due ? visit->now : sequence->active_at;
    pthread_mutex_unlock(&visit->sequences->lock);
    if (!is_due)
        return;
    struct lt_sequence_action *action = LT_ADD(lt_unit_in(unit), LT_SEQUENCE_TOUCH, struct lt_sequence_action);
    action->key = sequence->terms.key;
    action->now = visit->now;
}

void lt_visit_add_chores(struct lt_visit *visit, struct lt_unit **unit, bool with_subject)
{
    for (struct lt_mention *mention = visit->mentions; mention && mention < visit->mentions + visit->mention_count;
         mention++) {
        if (mention->sequence && mention->acknowledgement)
            settle(visit, unit, mention);
        if (mention->sequence && (with_subject || mention->sequence != visit->sequence))
            touch(visit, unit, mention->sequence);
    }
}

/* Chores that fail are done again with the next request. */
enum lt_move lt_visit_do_chores(struct lt_visit *visit, lt_visit_step *next)
{
    struct lt_unit *unit = NULL;
    lt_visit_add_chores(visit, &unit, true);
    return unit ? lt_visit_submit(visit, unit, next) : next(visit, NULL);
}

enum lt_move lt_visit_reply_empty(struct lt_visit *visit, const struct lt_unit *unit)
{
    (void)unit;
    visit->exchange->out.is_empty = true;
    return LT_REPLY;
}

/* Those just before this message that have not come: each gap is told once, by the message that shows it. */
static void find_missing(const struct lt_visit *visit, struct lt_ranges *missing)
{
    const struct lt_sequence *sequence = visit->sequence;
    int64_t lowest = visit->arrival.number > LT_MOST_NACKS ? visit->arrival.number - LT_MOST_NACKS : 1;
    for (int64_t number = visit->arrival.number - 1;
         number >= lowest && !lt_ranges_has(&sequence->state.received, number) &&
         !lt_sequence_expects(sequence, number);
         number--)
        lt_ranges_add(missing, (struct lt_range){number, number});
}

/* False where there is none to give. 2005/02 has no sound way to say that nothing has come, so it does only if asked.
 */
static bool write_acknowledgement(struct lt_visit *visit, const struct lt_sequence *sequence, struct lt_buffer *blocks)
{
    pthread_mutex_lock(&visit->sequences->lock);
    struct lt_acknowledgement acknowledgement = {sequence->terms.id, sequence->state.received,
                                                 .is_final = sequence->state.phase != LT_DESTINATION_OPEN};
    bool is_subject = sequence == visit->sequence;
    bool is_known = lt_visit_phase(visit, sequence) != LT_DESTINATION_ENDED ||
                    (is_subject && (visit->has_answer || visit->is_recorded));
    bool is_given =
        is_known && (acknowledgement.received.count || visit->version->has_close || visit->headers->asked_count);
    if (is_subject && visit->is_recorded && visit->exchange->is_lossy && !acknowledgement.is_final)
        find_missing(visit, &acknowledgement.missing);
    if (is_given)
        lt_acknowledgement_write(blocks, visit->version, &acknowledgement);
    pthread_mutex_unlock(&visit->sequences->lock);
    lt_ranges_free(&acknowledgement.missing);
    return is_given;
}

/* `message` has what is its own. */
static void send_to_acks_to(struct lt_visit *visit, const struct lt_stored_sequence *terms, const char *key,
                            struct lt_outgoing message)
{
    struct lt_arena *arena = visit->exchange->arena;
    message.url = terms->acks_to;
    message.addressing_ns = terms->addressing_ns;
    message.message_id = lt_arena_format(arena, "urn:uuid:%s", lt_uuid(arena, visit->now));
    message.caller = terms->host;
    message.owner = lt_caller_as_owner(&visit->exchange->caller);
    message.service = terms->service;
    lt_outbox_send_once(visit->setup->outbox, key, &message);
}

static void send_to_address(struct lt_visit *visit, const struct lt_sequence *sequence)
{
    const struct lt_stored_sequence *terms = &sequence->terms;
    struct lt_buffer blocks = {0};
    lt_buffer_add_text(&blocks, terms->parameters);
    if (write_acknowledgement(visit, sequence, &blocks))
        send_to_acks_to(visit, terms, terms->id,
                        (struct lt_outgoing){
                            .soap = lt_same(terms->soap, lt_soap_11.name) ? &lt_soap_11 : &lt_soap_12,
                            .action = lt_visit_action(visit, "SequenceAcknowledgement"),
                            .blocks = lt_buffer_text(&blocks),
                        });
    lt_buffer_free(&blocks);
}

/* WS-RM 1.1 §4: a fault about a known sequence goes where its acknowledgements go. */
static void send_fault_to_address(struct lt_visit *visit)
{
    struct lt_exchange *exchange = visit->exchange;
    const struct lt_stored_sequence *terms = &visit->sequence->terms;
    struct lt_buffer blocks = {0};
    struct lt_buffer payload = {0};
    lt_buffer_add_text(&blocks, terms->parameters);
    lt_buffer_add_text(&blocks, lt_buffer_text(&exchange->out.blocks));
    lt_fault_write(&payload, exchange->soap, &exchange->error, &exchange->fault);
    send_to_acks_to(visit, terms, lt_arena_format(exchange->arena, "%s fault", terms->id),
                    (struct lt_outgoing){
                        .soap = exchange->soap,
                        .action = exchange->fault.action,
                        .blocks = lt_buffer_text(&blocks),
                        .payload = lt_buffer_text(&payload),
                        .is_fault = true,
                    });
    lt_buffer_free(&blocks);
    lt_buffer_free(&payload);
}

static void number_reply(struct lt_visit *visit)
{
    struct lt_outbound *out = &visit->exchange->out;
    out->sequence = visit->sequence->terms.offer;
    out->number = visit->reply_number;
    struct lt_sequence_header header = {out->sequence, out->number,
                                        .is_last = lt_is_reliable_action(visit->version, out->action, "LastMessage")};
    lt_sequence_header_write(&out->blocks, visit->version, &header);
}

void lt_visit_acknowledge(struct lt_visit *visit)
{
    struct lt_exchange *exchange = visit->exchange;
    struct lt_outbound *out = &exchange->out;
    bool has_message = !out->is_empty || exchange->error.kind;
    if (has_message && visit->has_answer && visit->reply_number)
        number_reply(visit);
    for (struct lt_mention *mention = visit->mentions; mention && mention < visit->mentions + visit->mention_count;
         mention++) {
        const struct lt_sequence *sequence = mention->sequence;
        if (!sequence || mention->acknowledgement || !is_first_mention(visit, mention))
            continue;
        if (sequence->terms.acks_to && !visit->phase)
            send_to_address(visit, sequence);
        if (has_message)
            write_acknowledgement(visit, sequence, &out->blocks);
        else if (!sequence->terms.acks_to && !exchange->kept && write_acknowledgement(visit, sequence, &out->blocks)) {
            lt_buffer_add_text(&out->blocks, sequence->terms.parameters);
            out->action = lt_visit_action(visit, "SequenceAcknowledgement");
            out->is_acknowledgement = true;
            out->is_empty = false;
        }
    }
    if (visit->is_fault_of_sequence && visit->version->has_close && visit->sequence && visit->sequence->terms.acks_to)
        send_fault_to_address(visit);
}
