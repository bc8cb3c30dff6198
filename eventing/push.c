#include "eventing/push.h"

#include "base/quantity.h"
#include "client/http/status.h"
#include "client/reliable/soap.h"
#include "eventing/means.h"
#include "message/policy.h"
#include "message/trace.h"

enum {
    GONE = 410,
    KEEP_TIME = 600000, /* of a delivery's outcome: far longer than its cursor takes to be stored */
};

struct posting {
    struct lt_push push;
    struct lt_http_call http;
};

struct reliable_posting {
    struct lt_push *push;
    struct lt_reliable_call call;
    struct lt_timer timer;
};

static struct posting *posting_of(const struct lt_exchange *exchange)
{
    return exchange->owner;
}

static enum lt_move take_outcome(struct posting *posting)
{
    struct lt_exchange *exchange = posting->push.exchange;
    exchange->in.wire = posting->http.outcome.reply;
    if (posting->http.outcome.error.kind)
        exchange->error = posting->http.outcome.error;
    /* Only a SOAP answer has anything to say. */
    return exchange->error.kind || !exchange->soap ? LT_FAULT : LT_NEXT;
}

static void on_reply(struct lt_http_call *http)
{
    struct posting *posting = LT_CONTAINER(http, struct posting, http);
    lt_exchange_resume(posting->push.exchange, take_outcome(posting));
}

static void interrupt(void *waiter, enum lt_interruption why)
{
    (void)why;
    lt_http_cancel(waiter);
}

static enum lt_move post(void *self, struct lt_exchange *exchange)
{
    (void)self;
    struct posting *posting = posting_of(exchange);
    const struct lt_delivery *delivery = posting->push.delivery;
    struct lt_delivery_means means = lt_delivery_means(delivery);
    const struct lt_wire *wire = &exchange->out.wire;
    posting->http.request = (struct lt_request){
        .client = *means.client,
        .access.tls = lt_tls_client_copy(exchange->arena, means.tls),
        .guard = {delivery->terms->caller ? means.callbacks : NULL, delivery->terms->caller},
        .method = "POST",
        .url = wire->path,
        .fields = wire->fields,
        .field_count = wire->field_count,
        .content_type = exchange->out.content_type,
        .body = lt_buffer_text(&wire->body),
        .timeout = means.limits->delivery_time,
        .is_idempotent = true,
    };
    posting->http.outcome.error.arena = exchange->arena;
    if (!lt_http_start(&posting->http, on_reply))
        return take_outcome(posting);
    exchange->interrupt = interrupt;
    exchange->waiter = &posting->http;
    return LT_SUSPEND;
}

/* What a sink answers is not repeated: the subscriber can read the reason, and may not own the address. */
static void finish(struct lt_exchange *exchange)
{
    struct posting *posting = posting_of(exchange);
    struct lt_push *push = &posting->push;
    struct lt_delivery *delivery = push->delivery;
    int status = exchange->in.wire.status;
    enum lt_delivery_result result = lt_status_is_success(status) ? LT_DELIVERED
                                     : status == GONE             ? LT_UNWANTED
                                                                  : LT_TRY_AGAIN;
    if (!status)
        lt_error_copy(&delivery->error, &exchange->error);
    else if (result != LT_DELIVERED)
        lt_error_set(&delivery->error, LT_COMPONENT_FAILED, "%s answered %d%s", posting->http.origin, status,
                     status / 100 == 3 ? ", and redirects are not followed" : "");
    delivery->cancel = NULL;
    lt_delivery_finish(delivery, status && push->judge ? push->judge(push, result) : result);
}

static void cancel(struct lt_delivery *delivery)
{
    lt_exchange_interrupt(delivery->state, LT_CALLER_GONE);
}

static void free_exchange(void *exchange)
{
    lt_exchange_free(exchange);
}

/* A batch of several traces' events is in none. */
static struct lt_trace trace_of(const struct lt_delivery *delivery)
{
    for (size_t i = 1; i < delivery->count; i++)
        if (!lt_text_equal(lt_trace_id(delivery->events[i]->trace), lt_trace_id(delivery->events[0]->trace)))
            return (struct lt_trace){0};
    return delivery->count ? delivery->events[0]->trace : (struct lt_trace){0};
}

struct lt_push *lt_push_new(struct lt_delivery *delivery, const char *url)
{
    static const struct lt_endpoint sender = {.serve = post};
    struct posting *posting = LT_NEW(delivery->arena, struct posting);
    struct lt_exchange *exchange = lt_exchange_new(delivery->loop, lt_delivery_means(delivery).client->chain);
    lt_arena_on_free(delivery->arena, free_exchange, exchange);
    exchange->is_client = true;
    exchange->endpoint = &sender;
    exchange->out.wire.path = url;
    posting->push = (struct lt_push){delivery, exchange};
    return &posting->push;
}

void lt_push_send(struct lt_push *push)
{
    if (push->exchange->soap)
        push->exchange->policy = lt_policy_copy(push->exchange->arena, lt_delivery_means(push->delivery).policy);
    lt_trace_write_fields(push->exchange->arena, &push->exchange->out.wire, trace_of(push->delivery));
    push->delivery->cancel = cancel;
    push->delivery->state = push->exchange;
    lt_exchange_start(push->exchange, finish, LT_CONTAINER(push, struct posting, push));
}

static void finish_reliably(struct lt_reliable_call *call)
{
    struct reliable_posting *posting = LT_CONTAINER(call, struct reliable_posting, call);
    struct lt_push *push = posting->push;
    struct lt_delivery *delivery = push->delivery;
    const struct lt_limits *limits = lt_delivery_means(delivery).limits;
    lt_timer_stop(delivery->loop, &posting->timer);
    delivery->cancel = NULL;
    if (call->error.kind == LT_CANCELLED)
        lt_error_set(&delivery->error, LT_TIMEOUT, "%s%sthe sink did not acknowledge it within %s",
                     call->hold_up ? call->hold_up : "", call->hold_up ? "; " : "",
                     lt_duration_text(call->arena, limits->delivery_time));
    else if (call->error.kind)
        lt_error_set(&delivery->error, LT_COMPONENT_FAILED, "%s", call->error.reason);
    enum lt_delivery_result result = call->status == GONE ? LT_UNWANTED
                                     : call->error.kind   ? LT_TRY_AGAIN
                                                          : LT_DELIVERED;
    lt_reliable_answer_read(call, limits, push->exchange);
    lt_delivery_finish(delivery, push->judge ? push->judge(push, result) : result);
}

static void cancel_reliably(struct lt_delivery *delivery)
{
    lt_reliable_call_cancel(delivery->state);
}

static void on_late(struct lt_timer *timer)
{
    lt_reliable_call_cancel(&LT_CONTAINER(timer, struct reliable_posting, timer)->call);
}

/* An event is owed to its subscriber at least once, so one whose sequence is lost goes again in the next. */
void lt_push_send_reliably(struct lt_push *push, struct lt_reliability reliability, struct lt_text parameters)
{
    struct lt_delivery *delivery = push->delivery;
    struct lt_delivery_means means = lt_delivery_means(delivery);
    const struct lt_outbound *out = &push->exchange->out;
    struct lt_request request = {
        .access.tls = lt_tls_client_copy(delivery->arena, means.tls),
        .guard = {delivery->terms->caller ? means.callbacks : NULL, delivery->terms->caller},
        .url = out->wire.path,
    };
    struct reliable_posting *posting = LT_NEW(delivery->arena, struct reliable_posting);
    posting->push = push;
    posting->call = (struct lt_reliable_call){
        .arena = delivery->arena,
        .channel = lt_arena_format(delivery->arena, "events/%s", delivery->terms->id),
        .key = out->message_id,
        .terms = {reliability, request, lt_policy_copy(delivery->arena, means.policy), push->exchange->soap,
                  out->addressing_ns, parameters, .keep_time = KEEP_TIME},
        .action = out->action,
        .message_id = out->message_id,
        .trace = trace_of(delivery),
        .blocks = lt_buffer_text(&out->blocks),
        .payload = lt_buffer_text(&out->payload),
        .is_idempotent = true,
        .replaces_failure = true,
    };
    delivery->cancel = cancel_reliably;
    delivery->state = &posting->call;
    lt_timer_start(delivery->loop, &posting->timer, means.limits->delivery_time, on_late);
    lt_reliable_call_start(means.sender, &posting->call, finish_reliably);
}
