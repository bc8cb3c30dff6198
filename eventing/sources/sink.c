/* Where devices push. A push is read on its caller's loop, and goes to the sources' loop and back while it waits. */
#include <http_parser.h>

#include "eventing/sources/batch.h"
#include "eventing/sources/intake.h"
#include "eventing/sources/memory.h"
#include "eventing/sources/names.h"

/* It lives in its exchange's arena. */
struct push {
    struct lt_letter letter;
    struct lt_sources *sources;
    struct lt_exchange *exchange;
    struct lt_intake *intake;
};

static void answer(struct lt_letter *letter)
{
    struct lt_exchange *exchange = LT_CONTAINER(letter, struct push, letter)->exchange;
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

static void send_back(struct push *push)
{
    lt_loop_post(push->exchange->loop, &push->letter, answer);
}

static void on_published(struct lt_unit *unit)
{
    struct push *push = unit->owner;
    struct lt_device *device = push->intake->device;
    if (unit->outcome == LT_COMMITTED || lt_unit_error(unit, &push->exchange->error))
        lt_intake_report(push->intake);
    lt_unit_free(unit);
    send_back(push);
    if (!--device->pushes && device->is_removed)
        lt_device_advance(device);
}

/* False where there is no commit to wait for. */
static bool publish(struct push *push, struct lt_device *device)
{
    struct lt_exchange *exchange = push->exchange;
    const struct lt_value *items = lt_batch_split(exchange->arena, device, &exchange->in.envelope, true);
    if (items->list.count > LT_MOST_IN_A_BATCH) {
        lt_device_complain(device, "refused a push of more than the limit of %d events", LT_MOST_IN_A_BATCH);
        return lt_fail(&exchange->error, LT_LIMIT_EXCEEDED, "the message has more than the limit of %d events",
                       LT_MOST_IN_A_BATCH);
    }
    struct lt_unit *unit = lt_unit_new();
    push->intake = lt_intake_add(device, unit, items, &exchange->error);
    if (push->intake && unit->first) {
        device->pushes++;
        lt_store_submit(push->sources->setup.store, unit, push->sources->setup.loop, on_published, push);
        return true;
    }
    if (push->intake)
        lt_intake_report(push->intake);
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
static bool is_stray(const struct lt_device *device, struct lt_exchange *exchange)
{
    const char *token =
        lt_xml_token(exchange->arena, lt_envelope_block(&exchange->in.envelope, LT_NS_EVENTS, LT_SINK_TOKEN));
    const char *current = lt_record_string(lt_manager_of(device), "token");
    return token && current && !lt_same(token, current);
}

/* False where the answer is ready. */
static bool take(struct push *push)
{
    struct lt_exchange *exchange = push->exchange;
    const xmlNode *payload = exchange->in.envelope.payload;
    struct lt_device *device = lt_sources_find_sink(push->sources, exchange->in.wire.path + strlen(LT_SINKS_PATH));
    if (!device || device->is_removed || is_stray(device, exchange))
        return lt_fail(&exchange->error, LT_NOT_FOUND, "this server has no such subscription");
    if (!exchange->in.envelope.body)
        return lt_fail(&exchange->error, LT_UNSUPPORTED_MEDIA_TYPE, "a sink takes a SOAP envelope");
    if (lt_xml_is(payload, LT_NS_EVENTING_2004, "SubscriptionEnd") ||
        lt_xml_is(payload, LT_NS_EVENTING, "SubscriptionEnd"))
        note_end(device, exchange->arena, payload);
    else if (lt_xml_is(payload, LT_NS_WSMAN, "DroppedEvents"))
        lt_device_complain(device, "it has dropped %s events", lt_xml_token(exchange->arena, payload));
    else if (payload || !lt_same(exchange->in.action, LT_WSMAN "Heartbeat"))
        return publish(push, device);
    return false;
}

static void arrive(struct lt_letter *letter)
{
    struct push *push = LT_CONTAINER(letter, struct push, letter);
    if (!take(push))
        send_back(push);
}

static enum lt_move serve(void *self, struct lt_exchange *exchange)
{
    struct push *push = LT_NEW(exchange->arena, struct push);
    *push = (struct push){.sources = self, .exchange = exchange};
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
