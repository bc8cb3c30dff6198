/* CreateSequence (WS-RM 1.1 §3.4, 2005/02 §3.4). */
#include "base/identity.h"
#include "base/period.h"
#include "handlers/reliable/visit.h"
#include "message/addressing.h"
#include "message/make_connection.h"
#include "stubs/codec.h"

enum {
    LONGEST_ACKS_TO = 8192 /* with its parameters */
};

struct creation {
    struct lt_visit *visit;
    struct lt_stored_sequence sequence;
    const char *reference_ns;
    const char *expires; /* as it is granted, or NULL */
    struct lt_guard_check check;
    struct lt_letter letter;
};

static enum lt_move refuse(struct lt_visit *visit)
{
    return lt_visit_fault(visit, "CreateSequenceRefused", NULL);
}

/* Of a duration, zero stands for no end. Takes NULL. */
static bool limit_life(struct creation *creation, const char *asked)
{
    struct lt_exchange *exchange = creation->visit->exchange;
    int64_t now = creation->visit->now;
    int64_t time = 0;
    if (asked && (!lt_period_parse(lt_text_trim(lt_text_of(asked)), now, &time) || time < 0))
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "Expires: expected a duration such as PT1H, found %s",
                       lt_quote(exchange->arena, lt_text_of(asked)));
    if (time && now + time <= creation->sequence.expires_at) {
        creation->sequence.expires_at = now + time;
        creation->expires = lt_text_copy(exchange->arena, lt_text_trim(lt_text_of(asked))).data;
    }
    return true;
}

static bool take_offer(struct creation *creation, const char *id, const char *expires)
{
    struct lt_exchange *exchange = creation->visit->exchange;
    struct lt_text text = lt_text_trim(lt_text_of(id ? id : ""));
    creation->sequence.offer = lt_text_copy(exchange->arena, text).data;
    return text.size && text.size <= LT_LONGEST_SEQUENCE_ID
               ? limit_life(creation, expires)
               : lt_fail(&exchange->error, LT_INVALID_INPUT, "an Offer needs an Identifier of at most %d bytes",
                         LT_LONGEST_SEQUENCE_ID);
}

static bool read_request(struct creation *creation)
{
    struct lt_exchange *exchange = creation->visit->exchange;
    const xmlNode *payload = exchange->in.envelope.payload;
    bool is_sound;
    if (creation->visit->version->has_close) {
        const struct _wsrm__CreateSequence *request =
            lt_stub_read((struct lt_stub_element)LT_OPEN_ELEMENT(wsrm, CreateSequence), payload, &exchange->error);
        is_sound = request && limit_life(creation, request->Expires) &&
                   (!request->Offer || take_offer(creation, request->Offer->Identifier, request->Offer->Expires));
    } else {
        const struct _wsrm05__CreateSequence *request =
            lt_stub_read((struct lt_stub_element)LT_OPEN_ELEMENT(wsrm05, CreateSequence), payload, &exchange->error);
        is_sound = request && limit_life(creation, request->Expires) &&
                   (!request->Offer || take_offer(creation, request->Offer->Identifier, request->Offer->Expires));
    }
    lt_stub_release();
    return is_sound;
}

/* A reference needs the prefixes in its scope, so it is read from the tree. */
static bool read_acks_to(struct creation *creation)
{
    struct lt_visit *visit = creation->visit;
    struct lt_exchange *exchange = visit->exchange;
    struct lt_stored_sequence *sequence = &creation->sequence;
    const xmlNode *element = lt_xml_child(exchange->in.envelope.payload, visit->version->ns, "AcksTo");
    const xmlNode *address = lt_xml_any_child(element, "Address");
    const struct lt_addressing_version *version = address ? lt_addressing_version_of(lt_xml_ns(address)) : NULL;
    if (!version)
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "AcksTo needs an Address of WS-Addressing");
    creation->reference_ns = version->ns;
    sequence->addressing_ns = visit->addressing_ns ? visit->addressing_ns : version->ns;
    const struct lt_addressing_version *used = lt_addressing_version_of(sequence->addressing_ns);
    struct lt_reference reference;
    if (!lt_reference_read(exchange->arena, element, version, used, &reference))
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "AcksTo has a reference parameter that cannot be a header");
    if (lt_same(reference.address, version->none))
        return lt_fail(&exchange->error, LT_INVALID_INPUT,
                       "AcksTo cannot be `none`: acknowledgements must go somewhere");
    if (strlen(reference.address) + reference.parameters.size > LONGEST_ACKS_TO)
        return lt_fail(&exchange->error, LT_LIMIT_EXCEEDED, "AcksTo has at most %d bytes", LONGEST_ACKS_TO);
    bool is_anonymous = lt_same(reference.address, version->anonymous) || lt_same(reference.address, used->anonymous);
    sequence->acks_to = is_anonymous ? NULL : reference.address;
    sequence->parameters = reference.parameters;
    return true;
}

/* WCF takes no other address than the one that it wrote to. */
static char *own_reference(const struct creation *creation)
{
    const struct lt_visit *visit = creation->visit;
    struct lt_exchange *exchange = visit->exchange;
    const xmlNode *to =
        visit->addressing_ns ? lt_envelope_block(&exchange->in.envelope, visit->addressing_ns, "To") : NULL;
    const char *path = exchange->endpoint->owns_path ? exchange->in.wire.path + 1 : exchange->service;
    const char *address =
        to ? lt_xml_token(exchange->arena, to)
           : lt_arena_format(exchange->arena, "%s/%s", visit->setup->root(visit->setup->server, exchange), path);
    struct lt_buffer reference = {0};
    struct lt_xml_writer writer = {.out = &reference};
    lt_xml_start(&writer, "wsa:Address");
    lt_xml_set(&writer, "xmlns:wsa", creation->reference_ns);
    lt_xml_add_text(&writer, lt_text_of(address));
    lt_xml_end(&writer, "wsa:Address");
    return (char *)lt_buffer_finish(&reference, exchange->arena).data;
}

static enum lt_move respond(const struct creation *creation, const struct lt_stored_sequence *sequence)
{
    static char *const behaviours[] = {"NoDiscard", "DiscardFollowingFirstGap", "DiscardEntireSequence"};
    struct lt_exchange *exchange = creation->visit->exchange;
    struct lt_buffer *out = &exchange->out.payload;
    char *id = (char *)sequence->id;
    char *expires = (char *)creation->expires;
    char *acks_to = sequence->offer ? own_reference(creation) : NULL;
    exchange->out.action = lt_visit_action(creation->visit, "CreateSequenceResponse");
    struct _wsrm__CreateSequenceResponse response = {id, expires, behaviours[sequence->incompleteness],
                                                     acks_to ? &(struct _wsrm__CreateSequenceResponse_Accept){acks_to}
                                                             : NULL};
    struct _wsrm05__CreateSequenceResponse response_2005 = {
        id, expires, acks_to ? &(struct _wsrm05__CreateSequenceResponse_Accept){acks_to} : NULL};
    bool is_written = creation->visit->version->has_close
                          ? lt_stub_write(out, (struct lt_stub_element)LT_OPEN_ELEMENT(wsrm, CreateSequenceResponse),
                                          &response, &exchange->error)
                          : lt_stub_write(out, (struct lt_stub_element)LT_OPEN_ELEMENT(wsrm05, CreateSequenceResponse),
                                          &response_2005, &exchange->error);
    return is_written ? LT_REPLY : LT_FAULT;
}

/* The source has missed the response, and asks again. */
static bool is_repeat(const struct lt_stored_sequence *earlier, const struct lt_stored_sequence *asked)
{
    return earlier->state.phase == LT_STORED_OPEN && !earlier->state.received.size &&
           lt_same(earlier->owner, asked->owner) && lt_same(earlier->service, asked->service) &&
           lt_same(earlier->version, asked->version) && lt_same(earlier->acks_to, asked->acks_to);
}

static enum lt_move conclude(struct lt_visit *visit, const struct lt_unit *unit)
{
    const struct lt_sequence_add *add = (const struct lt_sequence_add *)unit->first;
    struct lt_error *error = &visit->exchange->error;
    if (unit->outcome == LT_FAILED)
        return lt_visit_fail(visit, unit);
    if (unit->outcome == LT_COMMITTED) {
        struct lt_sequences *sequences = visit->sequences;
        sequences->has_any = true;
        pthread_mutex_lock(&sequences->lock);
        lt_sequence_let_go(sequences, lt_sequence_hold_stored(sequences, &add->sequence), visit->now);
        pthread_mutex_unlock(&sequences->lock);
        return respond(add->operation.context, &add->sequence);
    }
    if (add->earlier.key && is_repeat(&add->earlier, &add->sequence))
        return respond(add->operation.context, &add->earlier);
    if (add->earlier.key)
        lt_error_set(error, LT_CONFLICT, "the Offer's Identifier is in use; offer a new one");
    else if (add->is_caller_full)
        lt_error_set(error, LT_LIMIT_EXCEEDED, "you have %ld sequences (limits.sequences_per_caller); terminate one",
                     add->most_for_caller);
    else
        lt_error_set(error, LT_LIMIT_EXCEEDED, "the server has %ld sequences (limits.sequences); try again later",
                     add->most);
    return refuse(visit);
}

static enum lt_move store(struct creation *creation)
{
    struct lt_visit *visit = creation->visit;
    struct lt_unit *unit = lt_unit_new();
    struct lt_sequence_add *add = LT_ADD(unit, LT_SEQUENCE_ADD, struct lt_sequence_add);
    add->operation.context = creation;
    add->sequence = creation->sequence;
    add->due_at = lt_sequence_deadline(&creation->sequence, visit->now);
    add->most = visit->setup->limits->sequences;
    add->most_for_caller = visit->setup->limits->sequences_per_caller;
    return lt_visit_submit(visit, unit, conclude);
}

static void go_on(struct lt_letter *letter)
{
    struct creation *creation = LT_CONTAINER(letter, struct creation, letter);
    struct lt_exchange *exchange = creation->visit->exchange;
    if (exchange->error.kind)
        lt_error_locate(&exchange->error, "AcksTo");
    lt_exchange_resume(exchange, exchange->error.kind ? refuse(creation->visit) : store(creation));
}

static void address_checked(struct lt_guard_check *check, bool is_allowed)
{
    (void)is_allowed;
    struct creation *creation = LT_CONTAINER(check, struct creation, check);
    lt_loop_post(creation->visit->exchange->loop, &creation->letter, go_on);
}

static struct creation *new_creation(struct lt_visit *visit, const struct lt_reliable_terms *terms)
{
    struct lt_exchange *exchange = visit->exchange;
    struct lt_arena *arena = exchange->arena;
    struct creation *creation = LT_NEW(arena, struct creation);
    creation->visit = visit;
    creation->expires = terms->lifetime ? lt_period_text(arena, terms->lifetime) : NULL;
    creation->sequence = (struct lt_stored_sequence){
        .id = lt_arena_format(arena, "urn:uuid:%s", lt_uuid(arena, visit->now)),
        .service = exchange->service,
        .owner = exchange->caller.name,
        .host = visit->setup->host(visit->setup->server, exchange),
        .version = visit->version->name,
        .soap = exchange->soap->name,
        .assurance = (int)terms->assurance,
        .is_in_order = terms->is_in_order,
        .incompleteness = (int)terms->incompleteness,
        .inactivity = terms->inactivity,
        .expires_at = terms->lifetime ? visit->now + terms->lifetime : INT64_MAX,
        .state.active_at = visit->now,
    };
    return creation;
}

enum lt_move lt_visit_create(struct lt_visit *visit)
{
    struct lt_exchange *exchange = visit->exchange;
    const struct lt_reliable_terms *terms = lt_terms_for(visit->setup->settings, exchange);
    struct creation *creation = new_creation(visit, terms);
    if (terms->use == LT_RELIABLE_NONE)
        lt_error_set(&exchange->error, LT_INVALID_INPUT, "this service takes no sequences; make plain calls");
    if (exchange->error.kind || !read_request(creation) || !read_acks_to(creation))
        return refuse(visit);
    const char *acks_to = creation->sequence.acks_to;
    if (!acks_to || lt_is_fetched_address(acks_to))
        return store(creation);
    creation->check =
        (struct lt_guard_check){{visit->setup->callbacks, creation->sequence.host}, &exchange->error, address_checked};
    lt_guard_check(&creation->check, exchange->loop, acks_to);
    return LT_SUSPEND;
}
