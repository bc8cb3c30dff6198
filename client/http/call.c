#include "client/http/call.h"

#include <strings.h>

#include "base/quantity.h"
#include "base/secrets.h"
#include "client/http/fields.h"
#include "client/http/proxy.h"
#include "client/http/status.h"

enum {
    MOST_REDIRECTS = 5
};

static bool is_read_method(const struct lt_request *request)
{
    return lt_same(request->method, "GET") || lt_same(request->method, "HEAD");
}

const char *lt_http_mask(const struct lt_http_call *call, struct lt_arena *arena, const char *text)
{
    const char *credential = lt_login_credential(arena, &call->request.access);
    return credential ? lt_mask(arena, text, credential) : text;
}

static void mask_refusal(struct lt_http_call *call)
{
    struct lt_buffer *body = &call->outcome.reply.body;
    const char *text = lt_buffer_string(body);
    const char *masked = strlen(text) == body->size ? lt_http_mask(call, call->outcome.error.arena, text) : text;
    if (masked != text) {
        body->size = 0;
        lt_buffer_add_string(body, masked);
    }
}

static void finish(struct lt_http_call *call)
{
    struct lt_outcome *outcome = &call->outcome;
    const struct lt_request *request = &call->request;
    lt_timer_stop(request->client.loop, &call->timer);
    if (call->is_late)
        lt_error_set(&outcome->error, LT_TIMEOUT, "%s did not answer within %s", call->origin,
                     lt_duration_text(outcome->error.arena, request->timeout));
    if (!outcome->error.kind)
        outcome->effect = lt_status_effect(&outcome->reply, request->is_idempotent && is_read_method(request));
    if (!outcome->error.kind && !lt_status_is_success(outcome->reply.status))
        mask_refusal(call);
    if (!outcome->error.kind && outcome->reply.status == 407)
        call->origin = lt_proxy_words(outcome->error.arena, request, &call->trip.url);
    if (call->was_repeated && !is_read_method(request))
        outcome->effect = LT_OUTCOME_UNKNOWN;
    call->done(call);
}

static void show(const struct lt_http_call *call, const struct lt_outcome *outcome)
{
    const struct lt_watcher *watcher = call->request.client.watcher;
    if (watcher)
        watcher->show(watcher, &call->request, outcome);
}

static void on_answer(struct lt_round_trip *trip);

static bool send_request(struct lt_http_call *call)
{
    lt_buffer_free(&call->outcome.reply.body);
    call->outcome.reply = (struct lt_wire){0};
    show(call, NULL);
    return lt_round_trip_start(&call->trip, &call->request, &call->outcome, on_answer);
}

static bool send_with_token(struct lt_http_call *call, const char *token)
{
    call->request.access.login = LT_LOGIN_BEARER;
    call->request.access.password = lt_arena_string(call->outcome.error.arena, token);
    return send_request(call);
}

static void on_token(struct lt_token_wait *wait, const char *token, const struct lt_error *error)
{
    struct lt_http_call *call = LT_CONTAINER(wait, struct lt_http_call, wait);
    call->is_waiting = false;
    if (!token)
        lt_error_copy(&call->outcome.error, error);
    if (!token || !send_with_token(call, token))
        finish(call);
}

static bool log_in_and_send(struct lt_http_call *call)
{
    call->outcome.effect = LT_NOT_SENT;
    call->outcome.reply.status = 0;
    call->request.access = call->access;
    if (call->access.login != LT_LOGIN_OAUTH2)
        return send_request(call);
    const char *token = lt_tokens_current(call->request.tokens, lt_loop_now(call->request.client.loop));
    if (token)
        return send_with_token(call, token);
    call->wait.done = on_token;
    call->is_waiting = lt_tokens_wait(&call->request, &call->wait, &call->outcome.error);
    return call->is_waiting;
}

/* Whether the request should go again with another token. */
static bool give_up_token(struct lt_http_call *call)
{
    if (call->outcome.reply.status != 401 || call->access.login != LT_LOGIN_OAUTH2 || call->has_new_token)
        return false;
    lt_tokens_refuse(call->request.tokens, call->request.access.password);
    call->has_new_token = true;
    return true;
}

/* Whether the request now aims at where the reply points. */
static bool take_redirect(struct lt_http_call *call)
{
    struct lt_request *request = &call->request;
    const struct lt_round_trip *trip = &call->trip;
    int status = call->outcome.reply.status;
    bool keeps_method = status == 307 || status == 308 || (status >= 301 && status <= 303 && is_read_method(request));
    struct lt_url target;
    if (!trip->redirect || !keeps_method || request->guard.callbacks || request->next_hop ||
        call->redirects == MOST_REDIRECTS ||
        !lt_url_read(trip->redirect, &target, &(struct lt_error){call->outcome.error.arena}) ||
        !target.transport->is_http)
        return false;
    if (strcasecmp(target.origin, call->origin) != 0) {
        if (!request->may_change_host || !is_read_method(request) || (trip->url.is_secure && !target.is_secure))
            return false;
        call->access = (struct lt_access){.tls.trust = call->access.tls.trust, .proxy = call->access.proxy};
        request->field_count = 0;
    }
    call->redirects++;
    call->origin = target.origin;
    request->url = trip->redirect;
    return true;
}

static void on_answer(struct lt_round_trip *trip)
{
    struct lt_http_call *call = LT_CONTAINER(trip, struct lt_http_call, trip);
    show(call, &call->outcome);
    call->was_repeated |= trip->was_repeated;
    bool goes_again = give_up_token(call) || take_redirect(call);
    if (!goes_again || !log_in_and_send(call))
        finish(call);
}

void lt_http_cancel(struct lt_http_call *call)
{
    if (!call->is_waiting) {
        lt_round_trip_cancel(&call->trip);
        return;
    }
    lt_tokens_stop_waiting(call->request.tokens, &call->wait);
    lt_error_set(&call->outcome.error, LT_CANCELLED, "the call was cancelled while it waited for an OAuth2 token");
    finish(call);
}

static void on_late(struct lt_timer *timer)
{
    struct lt_http_call *call = LT_CONTAINER(timer, struct lt_http_call, timer);
    call->is_late = true;
    lt_http_cancel(call);
}

bool lt_http_start(struct lt_http_call *call, void (*done)(struct lt_http_call *call))
{
    struct lt_url url;
    call->done = done;
    call->access = call->request.access;
    call->outcome.effect = LT_NOT_SENT;
    if (!lt_request_url(&call->request, &url, &call->outcome.error))
        return false;
    call->origin = url.origin;
    if (!log_in_and_send(call))
        return false;
    if (call->request.timeout)
        lt_timer_start(call->request.client.loop, &call->timer, call->request.timeout, on_late);
    return true;
}
