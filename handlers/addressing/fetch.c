/* WS-MakeConnection 1.1: a caller that cannot be called fetches what waits for it, one message with each request. */
#include "auth/rights.h"
#include "base/backoff.h"
#include "handlers/addressing/parts.h"
#include "message/make_connection.h"
#include "message/policy.h"
#include "message/reliable/version.h"
#include "store/mailboxes.h"

enum {
    /* A caller may ask again before the server has noted that its last message left whole. */
    PAUSE_FOR_LENT = 10,
    MOST_PAUSES = 100,
    FIRST_WAIT_FOR_ACKNOWLEDGEMENT = 1000,
};

/* It lives in its exchange's arena. */
struct fetching {
    struct lt_endpoint endpoint;
    const struct lt_elsewhere *elsewhere;
    struct lt_exchange *exchange;
    const char *address;
    const char *sequence;
    struct lt_timer timer;
    int pauses;

    /* Of the message that is lent. */
    int64_t id;
    int64_t fetches;
    const char *feeder;
    bool awaits_acknowledgement;
    bool is_in_reply;
};

bool lt_is_make_connection(const struct lt_exchange *exchange)
{
    return exchange->endpoint->is_soap &&
           lt_xml_is(exchange->in.envelope.payload, LT_NS_MAKE_CONNECTION, "MakeConnection");
}

/* §4: both faults are the receiver's. */
static bool refuse(struct lt_exchange *exchange, const char *code, struct lt_text detail)
{
    exchange->error.code = code;
    exchange->fault = (struct lt_fault){{{LT_NS_MAKE_CONNECTION, code}}, LT_NS_MAKE_CONNECTION "/fault", detail};
    return false;
}

static bool refuse_criterion(struct lt_exchange *exchange, struct lt_name name)
{
    struct lt_buffer detail = {0};
    struct lt_xml_writer writer = {.out = &detail};
    lt_xml_start(&writer, "wsmc:UnsupportedElement");
    lt_xml_set(&writer, "xmlns:wsmc", LT_NS_MAKE_CONNECTION);
    lt_xml_set(&writer, "xmlns:given", name.ns);
    lt_xml_add_text(&writer, lt_text_of(name.ns ? "given:" : ""));
    lt_xml_add_text(&writer, lt_text_of(name.local));
    lt_xml_end(&writer, "wsmc:UnsupportedElement");
    lt_error_set(&exchange->error, LT_INTERNAL,
                 "MakeConnection cannot select by %s; give one Address, one Identifier of a sequence, or both",
                 lt_name_text(exchange->arena, name));
    return refuse(exchange, "UnsupportedSelection", lt_buffer_finish(&detail, exchange->arena));
}

static bool read_selection(struct fetching *fetching)
{
    struct lt_exchange *exchange = fetching->exchange;
    LT_EACH_ELEMENT (child, exchange->in.envelope.payload) {
        bool is_identifier = lt_reliable_version_of(lt_xml_ns(child)) && strcmp(lt_xml_local(child), "Identifier") == 0;
        const char **criterion = is_identifier ? &fetching->sequence : &fetching->address;
        if (*criterion || (!is_identifier && !lt_xml_is(child, LT_NS_MAKE_CONNECTION, "Address")))
            return refuse_criterion(exchange, lt_xml_name(child));
        *criterion = lt_xml_token(exchange->arena, child);
    }
    if (fetching->address || fetching->sequence)
        return true;
    lt_error_set(&exchange->error, LT_INTERNAL, "MakeConnection has neither an Address nor a sequence's Identifier");
    return refuse(exchange, "MissingSelection", LT_TEXT(""));
}

/* Runs as the exchange is freed, when the listener has said whether the response left whole. */
static void give_back(void *argument)
{
    const struct fetching *fetching = argument;
    const struct lt_elsewhere *elsewhere = fetching->elsewhere;
    const struct lt_exchange *exchange = fetching->exchange;
    bool has_left = fetching->is_in_reply && exchange->out.is_written && !exchange->error.kind;
    int64_t wait = lt_backoff(FIRST_WAIT_FOR_ACKNOWLEDGEMENT, fetching->fetches, elsewhere->limits->retry_time);
    struct lt_unit *unit = lt_unit_new();
    struct lt_mailbox_return *back = LT_ADD(unit, LT_MAILBOX_RETURN, struct lt_mailbox_return);
    back->id = fetching->id;
    back->is_taken = has_left && !fetching->awaits_acknowledgement;
    back->due_at = has_left ? lt_clock_now(elsewhere->clock) + wait : 0;
    lt_store_submit(elsewhere->store, unit, exchange->loop, lt_unit_free, NULL);
    if (has_left && fetching->feeder)
        elsewhere->remind(elsewhere->server, fetching->feeder);
}

/* Another route must be no way round the policy of the message's service. */
static bool may_leave_here(const struct fetching *fetching, const struct lt_outgoing *message)
{
    const struct lt_elsewhere *elsewhere = fetching->elsewhere;
    struct lt_exchange *exchange = fetching->exchange;
    if (!message->service || lt_same(message->service, exchange->service))
        return true;
    const struct lt_policy *policy = elsewhere->policy_of(elsewhere->server, exchange, message->service);
    return !policy || policy == exchange->policy || !(policy->requirements | policy->reply_requirements) ||
           lt_fail(&exchange->error, LT_FORBIDDEN, "the next message has the policy of /%s; fetch it there",
                   message->service);
}

static void write_message(struct lt_exchange *exchange, const struct lt_outgoing *message, bool has_more)
{
    const struct lt_addressing_version *version = lt_addressing_version_of(message->addressing_ns);
    struct lt_addressing_properties *request = lt_addressing_of(exchange);
    struct lt_xml_writer writer = {.out = &exchange->out.blocks};
    if (request)
        request->is_answer_addressed = true;
    if (version) {
        lt_addressing_add(&writer, version, "wsa:Action", message->action);
        lt_addressing_add(&writer, version, "wsa:MessageID", message->message_id);
        lt_addressing_add(&writer, version, "wsa:To", message->url);
    }
    lt_xml_add_markup(&writer, message->blocks);
    lt_xml_start(&writer, "wsmc:MessagePending");
    lt_xml_set(&writer, "xmlns:wsmc", LT_NS_MAKE_CONNECTION);
    lt_xml_set(&writer, "pending", has_more ? "true" : "false");
    lt_xml_end(&writer, "wsmc:MessagePending");
    lt_buffer_add_text(&exchange->out.payload, message->payload);
    exchange->soap = message->soap;
    exchange->out.action = lt_arena_string(exchange->arena, message->action);
    exchange->out.wire.status = message->is_fault ? 500 : 0;
}

static enum lt_move hand_over(struct fetching *fetching, const struct lt_mailbox_lend *lend, struct lt_arena *scratch)
{
    struct lt_exchange *exchange = fetching->exchange;
    struct lt_outgoing message;
    fetching->id = lend->id;
    fetching->fetches = lend->fetches;
    fetching->feeder = lt_arena_string(exchange->arena, lend->feeder);
    lt_arena_on_free(exchange->arena, give_back, fetching);
    if (!lt_outgoing_unpack(scratch, lend->content, &message))
        return lt_fault(exchange, LT_INTERNAL, "the next message is damaged in the store");
    if (!may_leave_here(fetching, &message))
        return LT_FAULT;
    fetching->awaits_acknowledgement = message.sequence != NULL;
    fetching->is_in_reply = true;
    write_message(exchange, &message, lend->has_more);
    return LT_NEXT;
}

static void ask(struct lt_timer *timer);

static enum lt_move answer(struct fetching *fetching, const struct lt_unit *unit)
{
    struct lt_exchange *exchange = fetching->exchange;
    const struct lt_mailbox_lend *lend = (const struct lt_mailbox_lend *)unit->last;
    if (unit->outcome != LT_COMMITTED && !lt_unit_error(unit, &exchange->error))
        return LT_FAULT;
    if (lend->id)
        return hand_over(fetching, lend, unit->arena);
    if (lend->is_busy && fetching->pauses++ < MOST_PAUSES && !exchange->is_interrupted) {
        lt_timer_start(exchange->loop, &fetching->timer, PAUSE_FOR_LENT, ask);
        return LT_SUSPEND;
    }
    exchange->out.is_empty = true;
    return LT_NEXT;
}

static void answered(struct lt_unit *unit)
{
    struct fetching *fetching = unit->owner;
    enum lt_move move = answer(fetching, unit);
    lt_unit_free(unit);
    if (move != LT_SUSPEND)
        lt_exchange_resume(fetching->exchange, move);
}

/* The exchange's unit goes first: it may have acknowledgements of what would otherwise be fetched again. */
static void ask(struct lt_timer *timer)
{
    struct fetching *fetching = LT_CONTAINER(timer, struct fetching, timer);
    const struct lt_elsewhere *elsewhere = fetching->elsewhere;
    struct lt_exchange *exchange = fetching->exchange;
    struct lt_unit *unit = lt_unit_take(&exchange->unit);
    struct lt_mailbox_lend *lend = LT_ADD(unit, LT_MAILBOX_LEND, struct lt_mailbox_lend);
    lend->owner = lt_caller_as_owner(&exchange->caller);
    lend->address = fetching->address;
    lend->sequence = fetching->sequence;
    lend->now = lt_clock_now(elsewhere->clock);
    lend->until = lend->now + elsewhere->limits->delivery_time;
    lt_store_submit(elsewhere->store, unit, exchange->loop, answered, fetching);
}

static enum lt_move serve(void *self, struct lt_exchange *exchange)
{
    struct fetching *fetching = self;
    if (exchange->once.is_promised)
        return lt_fault(exchange, LT_INVALID_INPUT, "MakeConnection cannot be a message of a sequence");
    if (!lt_exchange_check_action(exchange, LT_NS_MAKE_CONNECTION "/MakeConnection") || !read_selection(fetching))
        return LT_FAULT;
    ask(&fetching->timer);
    return LT_SUSPEND;
}

void lt_elsewhere_serve_fetch(const struct lt_elsewhere *elsewhere, struct lt_exchange *exchange)
{
    struct fetching *fetching = LT_NEW(exchange->arena, struct fetching);
    *fetching = (struct fetching){{serve, fetching, true}, elsewhere, exchange};
    exchange->endpoint = &fetching->endpoint;
}
