/* Where devices push. A push is read on its caller's loop, and goes to the sources' loop and back while it waits. */
#include <http_parser.h>

#include "eventing/sources/batch.h"
#include "eventing/sources/intake.h"
#include "eventing/sources/memory.h"
#include "eventing/sources/names.h"

#define COURIER "sources"

/* It lives in its error's arena. */
struct push {
    struct lt_letter letter;
    struct lt_sources *sources;
    struct lt_error *error;
    const char *secret;
    const char *action;
    struct lt_envelope envelope;
    struct lt_exchange *exchange; /* or else it came from another node */
    struct lt_errand *petition;
    struct lt_source_intake *intake;
};

static void answer(struct lt_exchange *exchange)
{
    if (exchange->error.kind == LT_NOT_FOUND)
        exchange->out.wire.status = HTTP_STATUS_GONE;
    if (exchange->error.kind) {
        lt_exchange_resume(exchange, LT_FAULT);
        return;
    }
    exchange->out.is_empty = !lt_envelope_block(&exchange->in.envelope, LT_NS_WSMAN, "AckRequested");
    exchange->out.action = LT_WSMAN "Ack";
    lt_exchange_resume(exchange, LT_NEXT);
}

static void come_back(struct lt_letter *letter)
{
    answer(LT_CONTAINER(letter, struct push, letter)->exchange);
}

static void send_back(struct push *push)
{
    if (push->exchange)
        lt_loop_post(push->exchange->loop, &push->letter, come_back);
    else
        lt_petition_finish(push->petition);
}

static void on_published(struct lt_unit *unit)
{
    struct push *push = unit->owner;
    struct lt_device *device = push->intake->device;
    if (unit->outcome == LT_COMMITTED || lt_unit_error(unit, push->error))
        lt_source_intake_report(push->intake);
    lt_unit_free(unit);
    send_back(push);
    if (!--device->pushes && device->is_removed)
        lt_device_advance(device);
}

/* False where there is no commit to wait for. */
static bool publish(struct push *push, struct lt_device *device)
{
    const struct lt_value *items = lt_batch_split(push->error->arena, device, &push->envelope, true);
    if (items->list.count > LT_MOST_IN_A_BATCH) {
        lt_device_complain(device, "refused a push of more than the limit of %d events", LT_MOST_IN_A_BATCH);
        return lt_fail(push->error, LT_LIMIT_EXCEEDED, "the message has more than the limit of %d events",
                       LT_MOST_IN_A_BATCH);
    }
    struct lt_unit *unit = lt_unit_new();
    push->intake = lt_source_intake_add(device, unit, items, push->error);
    if (push->intake && unit->first) {
        device->pushes++;
        lt_store_submit(push->sources->setup.store, unit, push->sources->setup.loop, on_published, push);
        return true;
    }
    if (push->intake)
        lt_source_intake_report(push->intake);
    lt_unit_free(unit);
    return false;
}

static void note_end(struct lt_device *device, struct lt_arena *arena, const xmlNode *end)
{
    const char *status = lt_xml_token(arena, lt_xml_any_child(end, "Status"));
    const char *reason = lt_xml_token(arena, lt_xml_any_child(end, "Reason"));
    if (!lt_manager_of(device))
        return;
    status = !status ? "no status" : strrchr(status, '/') ? strrchr(status, '/') + 1 : status;
    lt_device_resubscribe(device, lt_arena_format(arena, "it has ended our subscription (%s%s%s)", status,
                                                  reason ? ": " : "", reason ? reason : ""));
    lt_device_advance(device);
}

/* A Subscribe whose answer we never saw may have left a second subscription, which would bring each event again. */
static bool is_stray(const struct lt_device *device, const struct push *push)
{
    const char *token =
        lt_xml_token(push->error->arena, lt_envelope_block(&push->envelope, LT_NS_EVENTS, LT_SINK_TOKEN));
    const char *current = lt_record_string(lt_manager_of(device), "token");
    return token && current && !lt_same(token, current);
}

/* False where the answer is ready. */
static bool take(struct push *push)
{
    const xmlNode *payload = push->envelope.payload;
    struct lt_device *device = lt_sources_find_sink(push->sources, push->secret);
    if (!device || device->is_removed || is_stray(device, push))
        return lt_fail(push->error, LT_NOT_FOUND, "this server has no such subscription");
    if (!push->envelope.body)
        return lt_fail(push->error, LT_UNSUPPORTED_MEDIA_TYPE, "a sink takes a SOAP envelope");
    if (lt_xml_is(payload, LT_NS_EVENTING_2004, "SubscriptionEnd") ||
        lt_xml_is(payload, LT_NS_EVENTING, "SubscriptionEnd"))
        note_end(device, push->error->arena, payload);
    else if (lt_xml_is(payload, LT_NS_WSMAN, "DroppedEvents"))
        lt_device_complain(device, "it has dropped %s events", lt_xml_token(push->error->arena, payload));
    else if (payload || !lt_same(push->action, LT_WSMAN "Heartbeat"))
        return publish(push, device);
    return false;
}

static void arrive(struct lt_letter *letter)
{
    struct push *push = LT_CONTAINER(letter, struct push, letter);
    if (!take(push))
        send_back(push);
}

/* A petition is a push, or else asks for the devices' health. */
static void consider(void *self, struct lt_errand *petition)
{
    struct lt_sources *sources = *(struct lt_sources **)self;
    const struct lt_value *markup = lt_record_get(petition->petition, "envelope");
    struct push *push = LT_NEW(petition->arena, struct push);
    *push = (struct push){
        .sources = sources,
        .error = &petition->error,
        .secret = lt_record_string(petition->petition, "secret"),
        .action = lt_record_string(petition->petition, "action"),
        .petition = petition,
    };
    if (!sources || !sources->is_configured) {
        lt_error_set(push->error, LT_UNAVAILABLE, "the sources are moving to another node; try again");
        lt_petition_finish(petition);
        return;
    }
    if (!push->secret) {
        petition->grant = lt_sources_health(sources, petition->arena);
    } else if (markup) {
        struct lt_xml_source source = {markup->text, .limits = sources->setup.environment->limits};
        const xmlNode *root = lt_xml_parse_into(petition->arena, &source, push->error);
        if (root)
            lt_envelope_read(petition->arena, root, NULL, &push->envelope, push->error);
    }
    if (push->secret && !push->error->kind)
        lt_loop_post(sources->setup.loop, &push->letter, arrive);
    else
        lt_petition_finish(petition);
}

struct lt_courier lt_sources_courier(struct lt_sources **sources)
{
    return (struct lt_courier){COURIER, (void *)sources, .consider = consider};
}

struct referral {
    struct lt_errand errand;
    struct lt_exchange *exchange;
};

static void referred(struct lt_errand *errand)
{
    struct lt_exchange *exchange = LT_CONTAINER(errand, struct referral, errand)->exchange;
    if (errand->error.kind)
        lt_error_copy(&exchange->error, &errand->error);
    if (errand->petition) {
        answer(exchange);
        return;
    }
    exchange->out.value = errand->grant;
    lt_exchange_resume(exchange, errand->error.kind ? LT_FAULT : LT_NEXT);
}

static enum lt_move refer(struct lt_sources *sources, struct lt_exchange *exchange, const struct lt_value *petition)
{
    struct referral *referral = LT_NEW(exchange->arena, struct referral);
    *referral = (struct referral){
        {LT_PETITION, lt_arena_new(), exchange->loop, referred, COURIER, .petition = petition}, exchange};
    lt_arena_adopt(exchange->arena, referral->errand.arena);
    lt_events_ask(sources->setup.events, &referral->errand);
    return LT_SUSPEND;
}

enum lt_move lt_sources_serve_health(struct lt_sources *sources, struct lt_exchange *exchange)
{
    if (!sources->is_configured)
        return refer(sources, exchange, NULL);
    exchange->out.value = lt_sources_health(sources, exchange->arena);
    return LT_NEXT;
}

static const struct lt_value *petition_of(const struct push *push)
{
    struct lt_arena *arena = push->exchange->arena;
    struct lt_value *petition = lt_record_new(arena);
    lt_record_add_string(arena, petition, "secret", lt_is_utf8(lt_text_of(push->secret)) ? push->secret : "");
    lt_record_add_string(arena, petition, "action", push->action);
    if (push->envelope.body) {
        struct lt_buffer markup = {0};
        lt_xml_write_element(&markup, push->envelope.body->parent);
        lt_record_add(arena, petition, "envelope", lt_value_text(arena, LT_BYTES, lt_buffer_finish(&markup, arena)));
    }
    return petition;
}

static enum lt_move serve(void *self, struct lt_exchange *exchange)
{
    struct push *push = LT_NEW(exchange->arena, struct push);
    *push = (struct push){
        .sources = self,
        .error = &exchange->error,
        .secret = exchange->in.wire.path + strlen(LT_SINKS_PATH),
        .action = exchange->in.action,
        .envelope = exchange->in.envelope,
        .exchange = exchange,
    };
    if (!push->sources->is_configured)
        return refer(push->sources, exchange, petition_of(push));
    lt_loop_post(push->sources->setup.loop, &push->letter, arrive);
    return LT_SUSPEND;
}

static bool understands(const struct lt_exchange *exchange, struct lt_name block)
{
    (void)exchange;
    return lt_same(block.ns, LT_NS_EVENTS) || lt_name_equal(block, (struct lt_name){LT_NS_WSMAN, "AckRequested"});
}

struct lt_endpoint lt_sources_sink(struct lt_sources *sources)
{
    return (struct lt_endpoint){serve, sources, .takes_xml = true, .understands = understands, .mend = lt_batch_mend};
}
