/* From an offer to what is agreed, and to the context that holds it. */
#include <sys/param.h>

#include "auth/rights.h"
#include "base/words.h"
#include "message/policy.h"
#include "streams/stream.h"

enum {
    SENDERS_LIFETIME = 60 * 60 * 1000,
    RECEIVERS_LIFETIME = 10 * 60 * 1000, /* one that has died holds its topic back for so long */
    OWN_PORT = -1,
};

static const struct transport {
    const char *name;
    int clear_port;
    int secured_port;
} transports[] = {
    {"tcp", LT_TCP_PORT, LT_TLS_PORT},
    {"udp", LT_UDP_PORT, LT_DTLS_PORT},
    {"http", OWN_PORT, LT_HTTPS_PORT},
};

struct negotiation {
    struct lt_work work;
    struct lt_stream_call *call;
    struct lt_stream_offer *offer;
    struct lt_stream_answer *answer;
    lt_stream_step *then;
    bool came_by_tls;
    bool is_private; /* and so is plain SOAP by the same way */
    bool must_stay_private;

    const struct lt_context_action *action; /* its first */
    const struct lt_event_locate *start;
    struct lt_errand pace;
};

bool lt_stream_check_fit(const struct lt_layout *layout, const struct lt_channel *channel, struct lt_error *error)
{
    const struct lt_type *type = channel->type;
    for (size_t i = 0; i < layout->type->field_count && !error->kind; i++) {
        const char *name = layout->type->fields[i].name;
        if (!lt_type_field(type, name))
            lt_error_set(error, LT_INVALID_INPUT, "%s is an unknown field%s", name,
                         lt_type_field_hint(error->arena, type, name));
    }
    if (!error->kind && lt_type_fits(layout->type, type, error) != LT_MISFIT) {
        lt_error_clear(error);
        return true;
    }
    lt_error_recast(error, LT_INVALID_INPUT);
    lt_error_locate(error, "the layout does not fit %s, the type of the topics %s", type->name, channel->pattern);
    return false;
}

/* The first word of the offer that is among the words `known`; or NULL. */
static const char *pick(const struct lt_value *offered, const char *known)
{
    for (size_t i = 0; i < offered->list.count; i++)
        if (lt_is_among_words(offered->list.items[i]->text, known))
            return offered->list.items[i]->text.data;
    return NULL;
}

static bool allows_clear_text(const struct negotiation *negotiation)
{
    const struct lt_value *securities = negotiation->offer->securities;
    return !negotiation->must_stay_private && (!securities->list.count || pick(securities, "none"));
}

static bool choose_transport(const struct negotiation *negotiation, bool is_secured)
{
    const struct lt_stream_service *service = negotiation->call->service;
    const struct lt_value *offered = negotiation->offer->transports;
    struct lt_stream_answer *answer = negotiation->answer;
    for (size_t i = 0; i < offered->list.count; i++) {
        for (const struct transport *known = transports; known < transports + LT_COUNT(transports); known++) {
            if (!lt_text_is(offered->list.items[i]->text, known->name))
                continue;
            int port = is_secured ? known->secured_port : known->clear_port;
            bool is_own = port == OWN_PORT || (port == LT_HTTPS_PORT && negotiation->came_by_tls);
            if (!is_own)
                answer->port = service->open_port(service->server, (enum lt_stream_port)port);
            answer->transport = known->name;
            if (is_own || answer->port.number)
                return true;
        }
    }
    return false;
}

/* Frames carry no login and no signature, so wherever the negotiation needed one, they need TLS and the key. */
static bool choose_frames(const struct negotiation *negotiation)
{
    const struct lt_stream_offer *offer = negotiation->offer;
    const struct lt_stream *wanted = &offer->wanted;
    bool needs_tls =
        wanted->requirements || wanted->caller.name || negotiation->is_private || !allows_clear_text(negotiation);
    bool has_tls = wanted->key_digest && pick(offer->securities, "tls");
    bool is_secured = needs_tls || (has_tls && lt_same(pick(offer->securities, "tls none"), "tls"));
    negotiation->answer->security = is_secured ? "tls" : "none";
    return (has_tls || !is_secured) && choose_transport(negotiation, is_secured);
}

static void choose(struct lt_work *work)
{
    const struct negotiation *negotiation = LT_CONTAINER(work, struct negotiation, work);
    struct lt_stream_offer *offer = negotiation->offer;
    struct lt_stream_answer *answer = negotiation->answer;
    struct lt_stream *wanted = &offer->wanted;
    answer->representation = pick(offer->representations, "binary xml fastinfoset");
    wanted->is_binary = lt_same(answer->representation, "binary") && choose_frames(negotiation);
    if (!wanted->is_binary) {
        const char *markup = pick(offer->representations, "xml fastinfoset");
        *answer = (struct lt_stream_answer){markup ? markup : "xml", "http",
                                            .security = negotiation->came_by_tls  ? "tls"
                                                        : negotiation->is_private ? "encryption"
                                                                                  : "none"};
    }
    const char *compression = pick(offer->compressions, wanted->is_binary ? "zstd none" : "zstd gzip deflate none");
    const char *reliability = pick(offer->reliabilities, "exactly-once at-most-once");
    answer->compression = compression ? compression : "none";
    answer->reliability = reliability ? reliability : "exactly-once";
    wanted->is_compressed = wanted->is_binary && lt_same(compression, "zstd");
    wanted->allows_gaps = lt_same(reliability, "at-most-once");
    wanted->is_private = !lt_same(answer->security, "none");
    wanted->key_digest = wanted->is_binary && wanted->is_private ? wanted->key_digest : NULL;
}

static enum lt_move check_gap(struct lt_stream_call *call, const struct lt_unit *unit)
{
    const struct negotiation *negotiation = call->state;
    struct lt_error *error = &call->exchange->error;
    int64_t cursor = call->stream.position;
    int64_t purged = ((const struct lt_event_locate *)unit->first)->purged;
    call->stream.position = MAX(cursor, purged);
    if (!negotiation->offer->terms.start.is_named || purged <= cursor || call->stream.allows_gaps)
        return negotiation->then(call);
    lt_error_set(error, LT_CONFLICT, "retention has removed events between the offsets %ld and %ld", cursor + 1,
                 purged);
    error->code = "Gap";
    return lt_stream_end(call, NULL);
}

static void find_purged(struct lt_errand *pace)
{
    struct negotiation *negotiation = LT_CONTAINER(pace, struct negotiation, pace);
    struct lt_stream_call *call = negotiation->call;
    struct lt_unit *unit = lt_unit_new();
    LT_ADD(unit, LT_EVENT_LOCATE, struct lt_event_locate)->channels =
        lt_channels_reached(call->service->events, call->exchange, negotiation->offer->terms.filters);
    lt_stream_submit(call, unit, negotiation, check_gap);
}

/* Until the hub has heard of a subscription, retention may remove its events and tell nobody. */
static enum lt_move agreed(struct lt_stream_call *call, const struct lt_unit *unit)
{
    struct negotiation *negotiation = call->state;
    struct lt_exchange *exchange = call->exchange;
    if (!lt_context_succeeded(unit, negotiation->action, &exchange->error))
        return LT_FAULT;
    call->stream.position = negotiation->start ? negotiation->start->cursor : negotiation->action->context.position;
    call->stream.checksum = negotiation->action->context.checksum;
    if (!negotiation->start)
        return negotiation->then(call);
    negotiation->pace = (struct lt_errand){LT_PACE, exchange->arena, exchange->loop, find_purged};
    lt_events_ask(call->service->events->events, &negotiation->pace);
    return LT_SUSPEND;
}

/* Each negotiation has a subscription of its own, so a request of the last that is still under way confirms nothing. */
static bool subscribe(struct negotiation *negotiation, struct lt_unit *unit, const char *earlier)
{
    struct lt_stream_call *call = negotiation->call;
    const struct lt_event_service *events = call->service->events;
    struct lt_terms *terms = &negotiation->offer->terms;
    terms->expires_at = call->stream.expires_at;
    call->stream.subscription = lt_arena_string(
        call->exchange->arena, lt_events_subscribe(events->events, unit, terms, &call->exchange->error));
    if (earlier)
        lt_events_unsubscribe(events->events, unit, earlier, false);
    struct lt_event_locate *start = LT_ADD(unit, LT_EVENT_LOCATE, struct lt_event_locate);
    start->start = terms->start;
    negotiation->start = start;
    return call->stream.subscription != NULL;
}

static enum lt_move keep_refusal(struct lt_stream_call *call, const struct lt_unit *unit)
{
    (void)call, (void)unit;
    return LT_FAULT;
}

/* At a limit of subscriptions, a stream's own would keep it from ever going on. */
static enum lt_move make_room(struct lt_stream_call *call, const char *earlier)
{
    struct lt_unit *unit = lt_unit_new();
    lt_events_unsubscribe(call->service->events->events, unit, earlier, false);
    return lt_stream_submit(call, unit, NULL, keep_refusal);
}

const struct lt_context_action *lt_stream_add_context(struct lt_arena *arena, const struct lt_context_use *use,
                                                      struct lt_stream *stream, const char *host)
{
    const struct lt_context_action *action =
        lt_context_begin(use, &(struct lt_new_context){.type = LT_STREAM_CONTEXT_TYPE,
                                                       .host = host,
                                                       .timeout = stream->lifetime,
                                                       .entries = lt_stream_entries(arena, stream),
                                                       .is_kept = true});
    stream->id = action ? lt_arena_string(arena, action->given.id) : NULL;
    return action;
}

static const struct lt_context_action *begin_context(struct lt_stream_call *call, struct lt_context_use *use)
{
    const struct lt_event_service *events = call->service->events;
    struct lt_exchange *exchange = call->exchange;
    use->caller = &exchange->caller;
    return lt_stream_add_context(exchange->arena, use, &call->stream, events->caller(events->server, exchange));
}

static const struct lt_context_action *change_context(struct lt_stream_call *call, const struct lt_context_use *use)
{
    const struct lt_value *entries = lt_stream_entries(call->exchange->arena, &call->stream);
    const struct lt_context_action *first = lt_context_set_timeout(use, call->stream.lifetime);
    for (size_t i = 0; first && i < entries->record.count; i++) {
        const struct lt_member *entry = &entries->record.members[i];
        if (!lt_same(entry->name, "topic"))
            lt_context_change(use,
                              &(struct lt_item_change){LT_ITEM_ENTRY, entry->name, entry->value, 0, LT_ANY_VERSION});
    }
    return first;
}

static enum lt_move record_choice(struct negotiation *negotiation)
{
    struct lt_stream_call *call = negotiation->call;
    struct lt_exchange *exchange = call->exchange;
    const char *earlier = call->stream.subscription;
    if (!negotiation->offer->wanted.is_private && !allows_clear_text(negotiation)) {
        lt_error_set(&exchange->error, LT_CONFLICT,
                     "the stream must be secured, and plain SOAP here is clear text: offer binary, tls with a "
                     "keyDigest, and a transport that the server has");
        exchange->error.code = "NoSecureWay";
        return LT_FAULT;
    }
    call->stream = negotiation->offer->wanted;
    call->stream.expires_at = lt_stream_now(call) + call->stream.lifetime;
    struct lt_context_use use = lt_stream_use(call, lt_unit_in(&exchange->unit));
    if (call->stream.is_receiving && !subscribe(negotiation, use.unit, earlier))
        return earlier && exchange->error.kind == LT_UNAVAILABLE ? make_room(call, earlier) : LT_FAULT;
    negotiation->action = call->stream.id ? change_context(call, &use) : begin_context(call, &use);
    return negotiation->action ? lt_stream_submit(call, lt_unit_take(&exchange->unit), negotiation, agreed) : LT_FAULT;
}

static void chosen(struct lt_work *work)
{
    struct negotiation *negotiation = LT_CONTAINER(work, struct negotiation, work);
    struct lt_exchange *exchange = negotiation->call->exchange;
    if (record_choice(negotiation) == LT_FAULT)
        lt_exchange_resume(exchange, LT_FAULT);
}

enum lt_move lt_stream_negotiate(struct lt_stream_call *call, struct lt_stream_offer *offer,
                                 struct lt_stream_answer *answer, lt_stream_step *then)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_limits *limits = lt_stream_limits(call);
    struct lt_stream *wanted = &offer->wanted;
    if (wanted->id && (wanted->is_receiving != call->stream.is_receiving ||
                       !lt_same(wanted->common.topic, call->stream.common.topic)))
        return lt_fault(exchange, LT_INVALID_INPUT, "a stream keeps its direction and its topic; negotiate another");
    if (!wanted->lifetime)
        wanted->lifetime = wanted->is_receiving ? RECEIVERS_LIFETIME : SENDERS_LIFETIME;
    wanted->lifetime = MIN(wanted->lifetime, limits->context_time);
    wanted->lifetime = wanted->is_receiving ? MIN(wanted->lifetime, limits->subscription_time) : wanted->lifetime;
    wanted->caller = exchange->caller;
    wanted->requirements = lt_stream_requirements(call);

    const struct lt_policy *policy = exchange->policy;
    struct negotiation *negotiation = LT_NEW(exchange->arena, struct negotiation);
    *negotiation = (struct negotiation){{choose, chosen, exchange->loop}, call, offer, answer, then};
    negotiation->came_by_tls = lt_stream_came_by_tls(call);
    negotiation->is_private = negotiation->came_by_tls || lt_policy_is_private(policy);
    negotiation->must_stay_private = call->stream.is_private;
    lt_pool_submit(call->service->pool, &negotiation->work);
    return LT_SUSPEND;
}
