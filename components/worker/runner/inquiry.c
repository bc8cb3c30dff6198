#include <http_parser.h>

#include "base/backoff.h"
#include "base/identity.h"
#include "base/json.h"
#include "client/http/status.h"
#include "components/worker/runner/parts.h"
#include "message/exchange.h"

enum {
    FIRST_PAUSE = 100,
    LONGEST_PAUSE = 5000,
};

static void read_reply(struct lt_runner_inquiry *inquiry)
{
    struct lt_http_call *http = &inquiry->http;
    struct lt_outcome *outcome = &http->outcome;
    inquiry->status = outcome->reply.status;
    inquiry->reply = NULL;
    inquiry->reason = outcome->error.reason;
    if (outcome->error.kind)
        return;
    const struct lt_value *value = lt_json_read(inquiry->arena, lt_buffer_text(&outcome->reply.body),
                                                http->request.client.limits, &outcome->error);
    const char *reason = lt_record_string(lt_record_get(value, "fault"), "reason");
    if (value && lt_status_is_success(inquiry->status))
        inquiry->reply = value;
    else if (!reason)
        lt_status_explain(&outcome->reply, http->origin, &outcome->error);
    inquiry->reason = reason ? reason : outcome->error.reason;
}

static void answered(struct lt_http_call *http)
{
    struct lt_runner_inquiry *inquiry = LT_CONTAINER(http, struct lt_runner_inquiry, http);
    struct lt_arena *arena = inquiry->arena;
    read_reply(inquiry);
    lt_buffer_free(&http->outcome.reply.body);
    inquiry->arena = NULL;
    if (inquiry->done)
        inquiry->done(inquiry);
    lt_arena_free(arena);
}

static void answer_refusal(struct lt_timer *timer)
{
    answered(&LT_CONTAINER(timer, struct lt_runner_inquiry, refusal)->http);
}

/* It lives in its exchange's arena. */
struct visit {
    struct lt_runner *runner;
    struct lt_runner_inquiry *inquiry; /* NULL once it is dropped */
    struct lt_exchange *exchange;
    struct lt_letter letter;
};

static int status_of(const struct lt_error *error)
{
    if (error->kind == LT_CONFLICT)
        return HTTP_STATUS_CONFLICT;
    return lt_error_blames_caller(error) ? HTTP_STATUS_BAD_REQUEST : HTTP_STATUS_SERVICE_UNAVAILABLE;
}

static void answer_visit(struct lt_letter *letter)
{
    struct visit visit = *LT_CONTAINER(letter, struct visit, letter);
    const struct lt_error *error = &visit.exchange->error;
    struct lt_runner_inquiry *inquiry = visit.inquiry;
    if (inquiry) {
        inquiry->arena = NULL;
        inquiry->exchange = NULL;
        inquiry->status = error->kind ? status_of(error) : HTTP_STATUS_OK;
        inquiry->reply = error->kind ? NULL : visit.exchange->out.value;
        inquiry->reason = error->reason;
        inquiry->done(inquiry);
    }
    lt_exchange_free(visit.exchange);
    visit.runner->exchanges--;
    lt_runner_stop_if_idle(visit.runner);
}

static void visited(struct lt_exchange *exchange)
{
    lt_loop_post(exchange->loop, &((struct visit *)exchange->owner)->letter, answer_visit);
}

/* Within the server a request passes no handler: it has no wire, and needs no login. */
static void visit_server(struct lt_runner *runner, struct lt_runner_inquiry *inquiry, const char *operation,
                         const struct lt_value *body)
{
    static const struct lt_chain no_handlers;
    struct lt_exchange *exchange = inquiry->exchange = lt_exchange_new(runner->host.loop, &no_handlers);
    struct visit *visit = LT_NEW(exchange->arena, struct visit);
    *visit = (struct visit){runner, inquiry, exchange};
    inquiry->arena = exchange->arena;
    exchange->endpoint = runner->setup.workers;
    exchange->in.wire.path = lt_arena_format(exchange->arena, "/workers/%s", operation);
    exchange->in.value = lt_value_copy(exchange->arena, body);
    runner->exchanges++;
    lt_exchange_start(exchange, visited, visit);
}

void lt_inquire(struct lt_runner *runner, struct lt_runner_inquiry *inquiry, const char *operation,
                const struct lt_value *body, int64_t timeout, void (*done)(struct lt_runner_inquiry *inquiry))
{
    const struct lt_host *host = &runner->host;
    inquiry->done = done;
    if (runner->setup.server) {
        visit_server(runner, inquiry, operation, body);
        return;
    }
    struct lt_arena *arena = inquiry->arena = lt_arena_new();
    inquiry->http = (struct lt_http_call){.outcome.error.arena = arena};
    inquiry->http.request = (struct lt_request){
        .client = {host->loop, host->transfers, host->chain, runner->setup.limits},
        .access = runner->setup.access,
        .method = "POST",
        .url = lt_arena_format(arena, "%s/workers/%s", runner->setup.url, operation),
        .content_type = "application/json",
        .body = lt_json_text(arena, body),
        .timeout = timeout,
        .is_idempotent = true,
    };
    if (!lt_http_start(&inquiry->http, answered))
        lt_timer_start(host->loop, &inquiry->refusal, 0, answer_refusal);
}

void lt_runner_inquiry_drop(struct lt_runner_inquiry *inquiry)
{
    if (!inquiry->arena)
        return;
    inquiry->done = NULL;
    if (inquiry->exchange) {
        ((struct visit *)inquiry->exchange->owner)->inquiry = NULL;
        lt_exchange_interrupt(inquiry->exchange, LT_CALLER_GONE);
        inquiry->arena = NULL;
        inquiry->exchange = NULL;
    } else if (lt_timer_is_running(&inquiry->refusal)) {
        lt_timer_stop(inquiry->http.request.client.loop, &inquiry->refusal);
        answered(&inquiry->http);
    } else {
        lt_http_cancel(&inquiry->http);
    }
}

/* Part of it is chance, so that a server that comes back does not get all its workers at once. */
int64_t lt_runner_inquiry_back_off(struct lt_runner_inquiry *inquiry)
{
    inquiry->pause = inquiry->pause ? lt_backoff(inquiry->pause, 1, LONGEST_PAUSE) : FIRST_PAUSE;
    return inquiry->pause / 2 + lt_random() % (inquiry->pause / 2);
}
