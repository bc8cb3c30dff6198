/* One-way requests that wait in the outbox. They are stored with no login or key, and get those at each attempt. */
#include "base/identity.h"
#include "message/trace.h"
#include "services/proxy/proxy.h"

static void add(struct lt_proxy_visit *visit)
{
    const struct lt_service_call *call = visit->relay.call;
    struct lt_exchange *onward = visit->relay.onward;
    const struct lt_outbound *out = &onward->out;
    int64_t now = lt_clock_now(call->service->app->environment.clock);
    struct lt_outgoing message = {
        .url = visit->route->address,
        .soap = onward->soap,
        .addressing_ns = out->addressing_ns,
        .action = out->action,
        .message_id = lt_arena_format(onward->arena, "urn:uuid:%s", lt_uuid(onward->arena, now)),
        .blocks = lt_buffer_text(&out->blocks),
        .payload = lt_buffer_text(&out->payload),
        .envelope = lt_buffer_text(&out->wire.body),
        .service = call->service->name,
        .operation = call->operation->name,
        .expires_at = now + visit->settings->queue_time,
        .trace = lt_exchange_trace(call->exchange),
    };
    lt_outbox_add(call->host->outbox, lt_unit_in(&call->exchange->unit), &message);
    call->exchange->out.is_empty = true;
}

/* The message joins the exchange's unit, so in a sequence it commits with its acknowledgement. */
static void on_checked(struct lt_unit *unit)
{
    struct lt_proxy_visit *visit = unit->owner;
    struct lt_exchange *exchange = visit->relay.call->exchange;
    if (unit->outcome == LT_COMMITTED)
        add(visit);
    else if (unit->outcome == LT_REFUSED)
        lt_error_set(&exchange->error, LT_UNAVAILABLE, "the queue of %s is full (limits.outbox); try again later",
                     visit->relay.call->service->name);
    else
        lt_unit_error(unit, &exchange->error);
    lt_unit_free(unit);
    visit->relay.move = exchange->error.kind ? LT_FAULT : LT_NEXT;
    lt_relay_finish(&visit->relay);
}

static void check_room(struct lt_relay *relay)
{
    const struct lt_service_call *call = relay->call;
    struct lt_unit *unit = lt_unit_new();
    lt_outbox_check_room(call->host->outbox, unit, NULL);
    lt_store_submit(call->host->store, unit, call->exchange->loop, on_checked,
                    LT_CONTAINER(relay, struct lt_proxy_visit, relay));
}

/* Nobody would hear the service's refusal, so what the contract does not allow is refused now. */
static bool steer(struct lt_relay *relay)
{
    return lt_service_request(relay->call) && lt_proxy_steer(relay);
}

const struct lt_carrier lt_queue_carrier = {check_room, NULL, steer, .is_later = true, .wants_plain_xml = true};

/* An operation that has moved to a task still has its queue emptied by the proxy of the rest. */
static const struct lt_proxy_settings *settings_for(const struct lt_service *service, const char *operation)
{
    const struct lt_contract *contract = service->contract;
    for (size_t i = 0; i < contract->operation_count; i++)
        if (lt_same(contract->operations[i].name, operation) && service->named[i] &&
            service->named[i]->kind == &lt_proxy_backend)
            return service->named[i]->settings;
    return service->rest && service->rest->kind == &lt_proxy_backend ? service->rest->settings : NULL;
}

bool lt_proxy_equip(const struct lt_app *app, const struct lt_outgoing *message, struct lt_exchange *exchange,
                    struct lt_request *request)
{
    const struct lt_proxy_settings *settings = NULL;
    for (size_t i = 0; i < app->service_count; i++)
        if (lt_same(app->services[i]->name, message->service))
            settings = settings_for(app->services[i], message->operation);
    if (!settings)
        return lt_fail(&exchange->error, LT_UNAVAILABLE, "the service %s has no proxy for %s any more",
                       message->service, message->operation);
    /* An address that the app has given up gets no login. */
    const struct lt_proxy_route *route = settings->routes;
    while (route->condition && !lt_same(route->address, message->url))
        route++;
    *request = lt_proxy_request(settings, route);
    request->timeout = app->environment.limits->delivery_time;
    request->is_one_way = true;
    exchange->policy = settings->terms.policy;
    lt_wire_add(exchange->arena, &exchange->out.wire, "Idempotency-Key", message->message_id);
    return true;
}
