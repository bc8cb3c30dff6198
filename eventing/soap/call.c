#include "eventing/soap/call.h"

struct lt_event_call *lt_event_call_new(struct lt_stub_call *stub, const struct lt_protocol *protocol)
{
    struct lt_exchange *exchange = stub->exchange;
    const struct lt_event_service *service = stub->self;
    struct lt_event_call *call = LT_NEW(exchange->arena, struct lt_event_call);
    *call = (struct lt_event_call){
        .stub = stub,
        .exchange = exchange,
        .arena = exchange->arena,
        .error = &exchange->error,
        .service = service,
        .protocol = protocol,
        .payload = exchange->in.envelope.payload,
        .now = lt_clock_now(service->environment->clock),
        .filters = lt_list_new(exchange->arena),
        .unknown = protocol->faults[LT_UNKNOWN_SUBSCRIPTION],
    };
    if (lt_call_header(call, LT_NS_ADDRESSING, "Action"))
        call->addressing_ns = LT_NS_ADDRESSING;
    else if (lt_call_header(call, LT_NS_ADDRESSING_2004, "Action"))
        call->addressing_ns = LT_NS_ADDRESSING_2004;
    return call;
}

const xmlNode *lt_call_header(const struct lt_event_call *call, const char *ns, const char *local)
{
    return lt_envelope_block(&call->exchange->in.envelope, ns, local);
}

const char *lt_call_identifier(const struct lt_event_call *call)
{
    const char *id = lt_path_below(call->exchange, LT_SUBSCRIPTIONS_PATH);
    if (id && *id)
        return id;
    id = lt_xml_token(call->arena, lt_call_header(call, call->protocol->identifier_ns, "Identifier"));
    const char *scheme = id ? strstr(id, "uuid:") : NULL;
    return scheme ? scheme + strlen("uuid:") : id;
}

static enum lt_move refuse_unknown(struct lt_event_call *call)
{
    lt_error_set(call->error, LT_NOT_FOUND, "there is no subscription %s: it has expired or ended, or never was",
                 lt_quote(call->arena, lt_text_of(call->terms.id)));
    lt_call_fault(call, call->unknown, NULL);
    return LT_FAULT;
}

struct lending {
    const struct lt_unit *unit;
    struct lt_errand *pull;
};

static void take_back(void *self)
{
    const struct lending *lending = self;
    if (lending->unit->outcome != LT_COMMITTED)
        lt_events_take_only(lending->pull, 0, NULL);
}

/* The next pull confirms these events. So it may not start before their reply is stored, and if that fails, they are
 * owed again. */
static void lend_until_stored(struct lt_unit *unit, const struct lt_errand *pull)
{
    struct lending *lending = LT_NEW(unit->arena, struct lending);
    *lending = (struct lending){unit, (struct lt_errand *)pull};
    unit->submitted = NULL;
    lt_arena_on_free(unit->arena, take_back, lending);
}

static enum lt_move conclude(void *state, const struct lt_errand *errand)
{
    struct lt_event_call *call = state;
    if (errand->error.kind == LT_NOT_FOUND && errand->kind != LT_LATEST)
        return refuse_unknown(call);
    if (call->error->kind) {
        lt_call_fault(call, call->failed, NULL);
        return LT_FAULT;
    }
    call->errand = errand;
    if (errand->kind == LT_PULL && errand->count && call->exchange->once.is_promised)
        lend_until_stored(lt_stub_unit(call->stub), errand);
    if (errand->kind != LT_INSPECT)
        return call->next(call);
    const char *id = call->terms.id;
    call->terms = errand->standing.terms;
    call->terms.id = id;
    call->subscriber = lt_soap_subscriber_read(call->terms.details);
    return call->next(call);
}

enum lt_move lt_call_ask(struct lt_event_call *call, struct lt_errand errand, lt_event_step *next)
{
    /* Unlike the other changes, this one cannot be made twice, so it commits with its reply. */
    if (errand.kind == LT_UNSUBSCRIBE && call->exchange->once.is_promised) {
        lt_events_unsubscribe(call->service->events, lt_stub_unit(call->stub), call->terms.id, false);
        return next(call);
    }
    errand.id = call->terms.id;
    errand.is_of_caller = true;
    call->next = next;
    if (errand.kind == LT_PULL) {
        lt_exchange_release_input(call->exchange);
        call->payload = NULL;
    }
    return lt_errand_serve(call->service, call->exchange, &errand, call, conclude);
}

enum lt_move lt_call_find(struct lt_event_call *call, const char *id, lt_event_step *next)
{
    if (!id) {
        lt_error_set(call->error, LT_NOT_FOUND,
                     "the request names no subscription; send it to the address that came with the subscription, or "
                     "with that reference's Identifier as a header");
        lt_call_fault(call, call->unknown, NULL);
        return LT_FAULT;
    }
    call->terms.id = id;
    return lt_call_ask(call, (struct lt_errand){.kind = LT_INSPECT}, next);
}

enum lt_move lt_call_acknowledge(struct lt_event_call *call)
{
    return lt_stub_reply(call->stub, &(char){0});
}

enum lt_move lt_call_unsubscribe(struct lt_event_call *call)
{
    return lt_call_ask(call, (struct lt_errand){.kind = LT_UNSUBSCRIBE}, lt_call_acknowledge);
}

static enum lt_move change(struct lt_event_call *call)
{
    const enum lt_errand_kind *kind = call->state;
    return lt_call_ask(call, (struct lt_errand){.kind = *kind}, lt_call_acknowledge);
}

enum lt_move lt_call_manage(struct lt_event_call *call, enum lt_errand_kind kind)
{
    call->state = lt_arena_copy(call->arena, &kind, sizeof kind);
    return lt_call_find(call, lt_call_identifier(call), change);
}
