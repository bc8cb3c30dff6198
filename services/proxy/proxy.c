/* Chooses a request's carrier, and is the usual one: a call from the caller's own loop. */
#include "services/proxy/proxy.h"

enum {
    MOST_UNCOUNTED = 16 * 1024
};

struct lt_request lt_proxy_request(const struct lt_proxy_settings *settings, const struct lt_proxy_route *route)
{
    return (struct lt_request){
        .access = settings->access, .tokens = settings->tokens, .url = route->address, .next_hop = &route->url};
}

static void give_room_back(void *self)
{
    const struct lt_proxy_visit *visit = self;
    if (visit->reply_size)
        *visit->relay.call->buffered -= visit->reply_size;
}

/* As at the listener, a call that is alone may have more. */
static bool has_room(void *keeper, size_t size)
{
    struct lt_proxy_visit *visit = keeper;
    const struct lt_service_call *call = visit->relay.call;
    int64_t growth = (int64_t)size - visit->reply_size;
    if (size <= MOST_UNCOUNTED || growth <= 0)
        return true;
    visit->reply_size += growth;
    int64_t all = atomic_fetch_add(call->buffered, growth) + growth;
    return all <= call->limits->buffered || all <= visit->reply_size + visit->request_size + MOST_UNCOUNTED;
}

void lt_proxy_post(struct lt_proxy_visit *visit, void (*done)(struct lt_post *post))
{
    const struct lt_contract_operation *operation = visit->relay.call->operation;
    struct lt_request request = lt_proxy_request(visit->settings, visit->route);
    request.is_one_way = operation && operation->is_one_way;
    request.has_room = has_room;
    request.keeper = visit;
    lt_post_send(visit->post, &request, done, &visit->relay);
}

static void answer(struct lt_post *post)
{
    lt_relay_answer(post->owner, post->http.outcome.effect, lt_relay_finish);
}

static void send_request(struct lt_relay *relay)
{
    lt_proxy_post(LT_CONTAINER(relay, struct lt_proxy_visit, relay), answer);
}

static void cancel(struct lt_relay *relay)
{
    if (!relay->is_answered)
        lt_exchange_interrupt(relay->onward, LT_SERVER_STOPPING);
}

static const struct lt_carrier carrier = {send_request, cancel, lt_proxy_steer};

static const struct lt_carrier *carrier_for(const struct lt_proxy_settings *settings,
                                            const struct lt_contract_operation *operation)
{
    if (settings->queue_time && operation && operation->is_one_way)
        return &lt_queue_carrier;
    if (settings->reliability.version)
        return &lt_reliable_carrier;
    return settings->tokens ? &lt_token_carrier : &carrier;
}

static enum lt_move serve(struct lt_service_call *call)
{
    const struct lt_host *host = call->host;
    const struct lt_proxy_settings *settings = call->backend->settings;
    const struct lt_carrier *chosen = carrier_for(settings, call->operation);
    struct lt_client client = {host->loop, host->transfers, host->chain, call->limits, host->proxy};
    if (chosen == &carrier) {
        client.loop = call->exchange->loop;
        client.transfers = host->transfers_of[lt_loop_index(client.loop)];
    }
    struct lt_post *post = lt_post_new(&client);
    struct lt_proxy_visit *visit = LT_NEW(call->exchange->arena, struct lt_proxy_visit);
    *visit = (struct lt_proxy_visit){{call, &settings->terms, chosen, post->exchange}, settings, .post = post};
    visit->request_size = (int64_t)(call->exchange->in.wire.body.size + call->exchange->in.package.size);
    lt_arena_on_free(call->exchange->arena, give_room_back, visit);
    return lt_relay_start(&visit->relay);
}

const struct lt_backend_kind lt_proxy_backend = {
    .key = "proxy",
    .takes_unknown = true,
    .relays = true,
    .changes_tree = true,
    .read = lt_proxy_settings_read,
    .understands = lt_relay_understands,
    .serve = serve,
};
