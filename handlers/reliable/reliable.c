/* Tells the protocol's own requests, messages in a sequence and plain calls apart. */
#include "handlers/addressing/elsewhere.h"
#include "handlers/reliable/visit.h"

static bool understands(void *self, const struct lt_exchange *exchange, struct lt_name block)
{
    (void)self;
    return !exchange->is_client && exchange->endpoint->is_soap && lt_is_reliable_header(block);
}

/* A plain call whose reply goes to another address is first seen here when the inbox delivers it. */
static bool is_required(const struct lt_sequences *sequences, const struct lt_exchange *exchange)
{
    return !exchange->once.is_repeat && !lt_is_make_connection(exchange) &&
           lt_terms_for(sequences->setup.settings, exchange)->use == LT_RELIABLE_REQUIRED;
}

/* A GET changes nothing, unless it runs a task. The routes that are of no SOAP service have the usual terms. */
static enum lt_move check_web_request(const struct lt_sequences *sequences, struct lt_exchange *exchange)
{
    const struct lt_reliable_settings *settings = sequences->setup.settings;
    const char *method = exchange->in.wire.method;
    if (!is_required(sequences, exchange) || lt_terms_for(settings, exchange) == &settings->usual ||
        ((lt_same(method, "GET") || lt_same(method, "HEAD")) && !lt_same(exchange->service, "tasks")))
        return LT_NEXT;
    lt_error_set(&exchange->error, LT_FORBIDDEN,
                 "the service requires WS-ReliableMessaging, which this route cannot carry; call /%s in a sequence",
                 exchange->service);
    exchange->error.code = "WSRMRequired";
    exchange->out.wire.status = 403;
    return LT_FAULT;
}

static struct lt_visit *new_visit(struct lt_sequences *sequences, struct lt_exchange *exchange,
                                  const struct lt_reliable_headers *headers, const struct lt_reliable_version *version)
{
    struct lt_visit *visit = *lt_exchange_slot(exchange) = LT_NEW(exchange->arena, struct lt_visit);
    visit->sequences = sequences;
    visit->setup = &sequences->setup;
    visit->exchange = exchange;
    visit->headers = headers;
    visit->version = version;
    visit->now = lt_clock_now(sequences->setup.clock);
    if (lt_envelope_block(&exchange->in.envelope, LT_NS_ADDRESSING, "Action"))
        visit->addressing_ns = LT_NS_ADDRESSING;
    else if (lt_envelope_block(&exchange->in.envelope, LT_NS_ADDRESSING_2004, "Action"))
        visit->addressing_ns = LT_NS_ADDRESSING_2004;
    lt_arena_on_free(exchange->arena, lt_visit_free, visit);
    return visit;
}

/* `subject` may be NULL. */
static enum lt_move begin(struct lt_visit *visit, const char *subject, enum lt_move (*serve)(struct lt_visit *visit))
{
    const struct lt_reliable_headers *headers = visit->headers;
    visit->serve = serve;
    visit->has_subject = subject != NULL;
    visit->mentions = LT_NEW_ARRAY(visit->exchange->arena, struct lt_mention,
                                   1 + headers->asked_count + headers->acknowledgement_count);
    if (subject)
        visit->mentions[visit->mention_count++].id = subject;
    for (size_t i = 0; i < headers->asked_count; i++)
        if (!lt_same(headers->asked[i], subject))
            visit->mentions[visit->mention_count++].id = headers->asked[i];
    for (size_t i = 0; i < headers->acknowledgement_count; i++)
        visit->mentions[visit->mention_count++] =
            (struct lt_mention){headers->acknowledgements[i].id, &headers->acknowledgements[i]};
    return lt_visit_look_up(visit);
}

static enum lt_move begin_operation(struct lt_visit *visit, const char *name)
{
    struct lt_exchange *exchange = visit->exchange;
    if (!lt_exchange_check_action(exchange, lt_visit_action(visit, name)))
        return LT_FAULT;
    if (lt_same(name, "CreateSequence"))
        return lt_visit_create(visit);
    if (lt_same(name, "TerminateSequence"))
        visit->phase = LT_DESTINATION_ENDED;
    else if (lt_same(name, "CloseSequence") && visit->version->has_close)
        visit->phase = LT_DESTINATION_CLOSED;
    else
        return lt_fault(exchange, LT_UNKNOWN_OPERATION, "a destination of WS-RM %s has no operation %s",
                        visit->version->name, lt_quote(exchange->arena, lt_text_of(name)));
    const char *id = lt_visit_read_ending(visit);
    return id ? begin(visit, id, lt_visit_end) : LT_FAULT;
}

static enum lt_move begin_message(struct lt_visit *visit)
{
    const struct lt_sequence_header *header = &visit->headers->sequence;
    const struct lt_inbound *in = &visit->exchange->in;
    const xmlNode *payload = in->envelope.payload;
    visit->arrival = (struct lt_arrival){header->number, header->is_last, visit->exchange->kept != NULL};
    visit->is_for_service = payload ? !lt_reliable_version_of(lt_xml_ns(payload))
                                    : in->action && !lt_is_reliable_action(visit->version, in->action, NULL);
    visit->operation = lt_hash(lt_text_of(payload ? lt_xml_local(payload) : ""));
    return begin(visit, header->id, lt_visit_receive);
}

/* Acknowledgements, and requests for them, that come alone. */
static enum lt_move serve_headers(struct lt_visit *visit)
{
    for (const struct lt_mention *mention = visit->mentions;
         mention && mention < visit->mentions + visit->mention_count; mention++) {
        pthread_mutex_lock(&visit->sequences->lock);
        bool is_known = mention->sequence &&
                        (mention->acknowledgement || lt_visit_phase(visit, mention->sequence) != LT_DESTINATION_ENDED);
        pthread_mutex_unlock(&visit->sequences->lock);
        if (!is_known)
            return lt_visit_refuse_unknown(visit, mention->id);
    }
    return lt_visit_do_chores(visit, lt_visit_reply_empty);
}

static enum lt_move pass_on(struct lt_visit *visit, const struct lt_unit *unit)
{
    (void)visit, (void)unit;
    return LT_NEXT;
}

/* WS-RM 1.1 §4: a header that rides along for an unknown sequence does not stop its message. */
static enum lt_move serve_plain(struct lt_visit *visit)
{
    return lt_visit_do_chores(visit, pass_on);
}

static enum lt_move refuse_plain(struct lt_visit *visit)
{
    /* Only 1.1 has this fault. */
    visit->version = lt_reliable_versions[0];
    lt_error_set(&visit->exchange->error, LT_INVALID_INPUT,
                 "the service requires WS-ReliableMessaging; create a sequence, and send the message in it");
    return lt_visit_fault(visit, "WSRMRequired", NULL);
}

static enum lt_move receive(void *self, struct lt_exchange *exchange)
{
    if (exchange->is_client || !exchange->service)
        return LT_NEXT;
    if (!exchange->endpoint->is_soap)
        return check_web_request(self, exchange);
    const xmlNode *payload = exchange->in.envelope.payload;
    const struct lt_reliable_version *of_body = payload ? lt_reliable_version_of(lt_xml_ns(payload)) : NULL;
    const struct lt_reliable_headers *headers =
        lt_reliable_headers_read(exchange->arena, &exchange->in.envelope, &exchange->error);
    if (!headers)
        return LT_FAULT;
    const struct lt_reliable_version *version = of_body ? of_body : headers->version;
    if (!version && !is_required(self, exchange))
        return LT_NEXT;
    struct lt_visit *visit = new_visit(self, exchange, headers, version);
    if (of_body && !lt_xml_is(payload, version->ns, "LastMessage"))
        return begin_operation(visit, lt_xml_local(payload));
    if (headers->sequence.id)
        return begin_message(visit);
    const char *action = exchange->in.action;
    if (headers->fault_code || (version && lt_is_reliable_action(version, action, "fault")))
        return lt_visit_reply_empty(visit, NULL);
    if (version && !payload && (!action || lt_is_reliable_action(version, action, NULL)))
        return begin(visit, NULL, serve_headers);
    return is_required(self, exchange) ? refuse_plain(visit) : begin(visit, NULL, serve_plain);
}

static enum lt_move send_reply(void *self, struct lt_exchange *exchange)
{
    (void)self;
    struct lt_visit *visit = *lt_exchange_slot(exchange);
    return visit ? lt_visit_conclude(visit) : LT_NEXT;
}

/* A kept message that an earlier handler refuses leaves the inbox, so it must have its turn, or none would follow. */
static enum lt_move send_fault(void *self, struct lt_exchange *exchange)
{
    if (*lt_exchange_slot(exchange) || !exchange->kept || exchange->error.kind == LT_UNAVAILABLE)
        return send_reply(self, exchange);
    struct lt_error ignored = {.arena = exchange->arena};
    const struct lt_reliable_headers *headers =
        lt_reliable_headers_read(exchange->arena, &exchange->in.envelope, &ignored);
    return headers && headers->sequence.id ? begin_message(new_visit(self, exchange, headers, headers->version))
                                           : LT_NEXT;
}

struct lt_handler lt_reliable_handler(struct lt_sequences *sequences)
{
    return (struct lt_handler){LT_PHASE_RELIABLE, sequences, understands, receive, send_reply, send_fault};
}
