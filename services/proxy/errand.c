/* Requests that leave from the host's loop. Between its two letters, the errand and the caller's exchange are that
 * loop's, but for what is marked here. */
#include "base/identity.h"
#include "client/reliable/soap.h"
#include "message/reliable/headers.h"
#include "message/trace.h"
#include "services/proxy/proxy.h"

struct lt_proxy_errand {
    struct lt_proxy_visit *visit;
    struct lt_letter letter;
    struct lt_reliable_call reliable;

    /* Of the caller's loop. The exchange must outlast a recall, which goes there and back. */
    struct lt_letter recall;
    bool is_recalling;
    bool is_back;
};

static struct lt_proxy_errand *errand_of(struct lt_relay *relay)
{
    return LT_CONTAINER(relay, struct lt_proxy_visit, relay)->errand;
}

static void on_back(struct lt_letter *letter)
{
    struct lt_proxy_errand *errand = LT_CONTAINER(letter, struct lt_proxy_errand, letter);
    errand->is_back = true;
    if (!errand->is_recalling)
        lt_relay_finish(&errand->visit->relay);
}

static void go_back(struct lt_relay *relay)
{
    lt_loop_post(relay->call->exchange->loop, &errand_of(relay)->letter, on_back);
}

static void on_recall_back(struct lt_letter *letter)
{
    struct lt_proxy_errand *errand = LT_CONTAINER(letter, struct lt_proxy_errand, recall);
    errand->is_recalling = false;
    if (errand->is_back)
        lt_relay_finish(&errand->visit->relay);
}

static void on_recall(struct lt_letter *letter)
{
    struct lt_proxy_errand *errand = LT_CONTAINER(letter, struct lt_proxy_errand, recall);
    struct lt_relay *relay = &errand->visit->relay;
    if (!relay->is_answered && relay->carrier == &lt_reliable_carrier)
        lt_reliable_call_cancel(&errand->reliable);
    else if (!relay->is_answered)
        lt_exchange_interrupt(relay->onward, LT_SERVER_STOPPING);
    lt_loop_post(relay->call->exchange->loop, &errand->recall, on_recall_back);
}

static void recall(struct lt_relay *relay)
{
    errand_of(relay)->is_recalling = true;
    lt_loop_post(relay->call->host->loop, &errand_of(relay)->recall, on_recall);
}

static void set_out(struct lt_relay *relay, void (*begin)(struct lt_letter *letter))
{
    struct lt_proxy_visit *visit = LT_CONTAINER(relay, struct lt_proxy_visit, relay);
    visit->errand = LT_NEW(relay->call->exchange->arena, struct lt_proxy_errand);
    visit->errand->visit = visit;
    lt_loop_post(relay->call->host->loop, &visit->errand->letter, begin);
}

static void on_posted(struct lt_post *post)
{
    lt_relay_answer(post->owner, post->http.outcome.effect, go_back);
}

static void begin_post(struct lt_letter *letter)
{
    lt_proxy_post(LT_CONTAINER(letter, struct lt_proxy_errand, letter)->visit, on_posted);
}

static void send_with_token(struct lt_relay *relay)
{
    set_out(relay, begin_post);
}

const struct lt_carrier lt_token_carrier = {send_with_token, recall, lt_proxy_steer};

static void on_settled(struct lt_reliable_call *reliable)
{
    struct lt_proxy_visit *visit = LT_CONTAINER(reliable, struct lt_proxy_errand, reliable)->visit;
    struct lt_relay *relay = &visit->relay;
    struct lt_exchange *onward = relay->onward;
    lt_reliable_answer_read(reliable, relay->call->limits, onward);
    if (reliable->error.kind)
        lt_error_copy(&onward->error, &reliable->error);
    if (!reliable->is_open)
        lt_reliable_call_forget(reliable->key, lt_unit_in(&relay->call->exchange->unit));
    /* A repeat joins this call, so it is as safe as if nothing had been sent. */
    enum lt_effect effect = reliable->is_open && visit->key ? LT_NOT_SENT
                            : reliable->error.kind          ? reliable->effect
                                                            : LT_OUTCOME_UNKNOWN;
    lt_relay_answer(relay, effect, go_back);
}

static void begin_reliably(struct lt_letter *letter)
{
    struct lt_proxy_errand *errand = LT_CONTAINER(letter, struct lt_proxy_errand, letter);
    const struct lt_proxy_visit *visit = errand->visit;
    const struct lt_proxy_settings *settings = visit->settings;
    const struct lt_service_call *call = visit->relay.call;
    struct lt_exchange *onward = visit->relay.onward;
    struct lt_arena *arena = onward->arena;
    struct lt_outbound *out = &onward->out;
    out->addressing_ns = out->addressing_ns ? out->addressing_ns : LT_NS_ADDRESSING;
    struct lt_reliable_call *reliable = &errand->reliable;
    *reliable = (struct lt_reliable_call){
        .arena = arena,
        .key = visit->key ? visit->key : lt_uuid(arena, lt_clock_now(call->service->app->environment.clock)),
        .terms = {settings->reliability,
                  {visit->post->http.request.client, settings->access, .url = visit->route->address},
                  onward->policy,
                  onward->soap,
                  out->addressing_ns,
                  .offers = settings->has_replies},
        .action = out->action,
        .trace = lt_trace_copy(arena, lt_exchange_trace(call->exchange)),
        .blocks = lt_buffer_text(&out->blocks),
        .payload = lt_buffer_text(&out->payload),
        .packaging = out->packaging,
        .wants_reply = !call->operation || !call->operation->is_one_way,
    };
    /* Another version of the app may have other keys, and a sequence is bound to those that made it. */
    reliable->channel = lt_reliable_channel(
        reliable, lt_arena_format(arena, "services/%s/%s", call->service->name, call->service->app->version));
    lt_reliable_call_start(call->host->sender, reliable, on_settled);
}

static void send_reliably(struct lt_relay *relay)
{
    set_out(relay, begin_reliably);
}

/* A request that has a place in its caller's sequence is known by that, also after a crash. */
static bool steer_reliably(struct lt_relay *relay)
{
    const struct lt_service_call *call = relay->call;
    struct lt_exchange *exchange = call->exchange;
    struct lt_arena *arena = exchange->arena;
    if (!exchange->in.action && !(call->operation && call->operation->action && *call->operation->action))
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "the request goes on in a sequence, and so needs an action");
    const struct lt_reliable_headers *headers =
        exchange->once.is_promised ? lt_reliable_headers_read(arena, call->envelope, &(struct lt_error){arena}) : NULL;
    if (headers && headers->sequence.id)
        LT_CONTAINER(relay, struct lt_proxy_visit, relay)->key = lt_arena_format(
            arena, "%s/%ld", lt_digest(arena, lt_text_of(headers->sequence.id)), headers->sequence.number);
    return lt_proxy_steer(relay);
}

const struct lt_carrier lt_reliable_carrier = {send_reliably, recall, steer_reliably, .is_later = true,
                                               .writes_envelope = true};
