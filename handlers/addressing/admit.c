/* The way in of a request whose ReplyTo or FaultTo names another endpoint. */
#include "handlers/addressing/parts.h"
#include "message/make_connection.h"
#include "message/reliable/version.h"

enum {
    LONGEST_ADDRESS = 2048
};

/* It lives in its exchange's arena. */
struct admission {
    const struct lt_elsewhere *elsewhere;
    struct lt_exchange *exchange;
    struct lt_addressing_properties *request;
    struct lt_guard_check check;
    struct lt_error error;
    struct lt_letter letter;
    const struct lt_reference *in_hand;
};

static bool is_answered_elsewhere(const struct lt_addressing_properties *request)
{
    enum lt_endpoint_way of_reply = lt_way_to(request, &request->reply_to);
    enum lt_endpoint_way of_fault = lt_way_to(request, lt_fault_destination(request));
    return of_reply != LT_BACK && of_fault != LT_BACK && (of_reply == LT_AWAY || of_fault == LT_AWAY);
}

bool lt_is_answered_elsewhere(const struct lt_exchange *exchange)
{
    const struct lt_addressing_properties *request = lt_addressing_of(exchange);
    return request && is_answered_elsewhere(request);
}

static bool has_reliable_action(const struct lt_addressing_properties *request)
{
    for (const struct lt_reliable_version *const *version = lt_reliable_versions; *version; version++)
        if (lt_text_starts_with(lt_text_of(request->action), (*version)->ns))
            return true;
    return false;
}

static bool is_in_sequence(const struct lt_exchange *exchange)
{
    for (const struct lt_reliable_version *const *version = lt_reliable_versions; *version; version++)
        if (lt_envelope_block(&exchange->in.envelope, (*version)->ns, "Sequence"))
            return true;
    return false;
}

static enum lt_move conclude(const struct admission *admission, const struct lt_unit *unit)
{
    struct lt_exchange *exchange = admission->exchange;
    if (unit->outcome == LT_COMMITTED) {
        admission->request->is_admitted = true;
        exchange->out.is_empty = unit->last->kind == LT_INBOX_KEEP;
        return exchange->out.is_empty ? LT_REPLY : LT_NEXT;
    }
    if (unit->outcome == LT_FAILED)
        lt_unit_error(unit, &exchange->error);
    else if (unit->refused->kind == LT_INBOX_KEEP)
        lt_inbox_refuse(admission->elsewhere->inbox, unit->refused, &exchange->error);
    else
        lt_error_set(&exchange->error, LT_UNAVAILABLE,
                     "the replies that nobody has taken fill limits.outbox_per_caller or limits.outbox, so this was "
                     "not accepted; try again later");
    return LT_FAULT;
}

static void committed(struct lt_unit *unit)
{
    struct admission *admission = unit->owner;
    enum lt_move move = conclude(admission, unit);
    lt_unit_free(unit);
    lt_exchange_resume(admission->exchange, move);
}

/* Whether a reliable message is new, and whose turn it is, is for its sequence to say: that keeps it, if anyone. */
static void enter(struct admission *admission)
{
    const struct lt_elsewhere *elsewhere = admission->elsewhere;
    struct lt_exchange *exchange = admission->exchange;
    /* Acknowledgements are what empties a full outbox. */
    if (has_reliable_action(admission->request) && !exchange->in.envelope.payload) {
        lt_exchange_resume(exchange, LT_NEXT);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    lt_outbox_check_room(elsewhere->outbox, unit, admission->check.guard.caller);
    if (!admission->request->is_reliable && is_answered_elsewhere(admission->request)) {
        lt_inbox_keep(elsewhere->inbox, unit, exchange, NULL, 0);
        lt_exchange_release_input(exchange);
    }
    lt_store_submit(elsewhere->store, unit, exchange->loop, committed, admission);
}

static void check_in_hand(struct lt_letter *letter);

static void checked(struct lt_guard_check *check, bool is_allowed)
{
    struct admission *admission = LT_CONTAINER(check, struct admission, check);
    struct lt_addressing_properties *request = admission->request;
    struct lt_exchange *exchange = admission->exchange;
    bool is_first = admission->in_hand == &request->reply_to;
    if (!is_allowed) {
        lt_addressing_refuse(request, is_first ? "ReplyTo" : "FaultTo", "InvalidAddress",
                             lt_arena_format(exchange->arena, "cannot be used: %s", admission->error.reason));
        lt_exchange_resume(exchange, lt_addressing_fault(exchange, request));
    } else if (is_first) {
        admission->in_hand = &request->fault_to;
        check_in_hand(&admission->letter);
    } else {
        enter(admission);
    }
}

static void check_in_hand(struct lt_letter *letter)
{
    struct admission *admission = LT_CONTAINER(letter, struct admission, letter);
    const char *address = admission->in_hand->address;
    if (address && strlen(address) > LONGEST_ADDRESS)
        checked(&admission->check, lt_fail(&admission->error, LT_LIMIT_EXCEEDED,
                                           "its Address is longer than the limit of %d bytes", LONGEST_ADDRESS));
    else if (lt_way_to(admission->request, admission->in_hand) != LT_AWAY || lt_is_fetched_address(address))
        checked(&admission->check, true);
    else
        lt_guard_check(&admission->check, admission->exchange->loop, address);
}

enum lt_move lt_elsewhere_admit(const struct lt_elsewhere *elsewhere, struct lt_exchange *exchange,
                                struct lt_addressing_properties *request)
{
    request->is_reliable = is_in_sequence(exchange) || has_reliable_action(request);
    if (exchange->kept)
        return LT_NEXT;
    /* Core §3.4: nothing else relates a reply on another connection to its request. Sources of WS-RM give the same
     * ReplyTo with every message, and no MessageID with one that has no reply. */
    if (!request->is_reliable && (!request->message_id || !*request->message_id)) {
        request->problem = (struct lt_addressing_problem){request->version->missing_header, NULL, "MessageID",
                                                          "is missing, and a reply to another address needs it"};
        return lt_addressing_fault(exchange, request);
    }
    struct admission *admission = LT_NEW(exchange->arena, struct admission);
    *admission = (struct admission){
        .elsewhere = elsewhere,
        .exchange = exchange,
        .request = request,
        .check = {{elsewhere->callbacks, elsewhere->host(elsewhere->server, exchange)}, &admission->error, checked},
        .error.arena = exchange->arena,
        .in_hand = &request->reply_to,
    };
    lt_loop_post(exchange->loop, &admission->letter, check_in_hand);
    return LT_SUSPEND;
}
