#include "components/http/http.h"

#include "client/http/call.h"
#include "components/kinds.h"

enum {
    LARGEST_READ_ON_LOOP = 256 * 1024
};

struct state {
    struct lt_call *call;
    struct lt_http_call http;
    bool is_under_way;
};

static void take_reply(struct lt_call *call)
{
    struct state *state = call->state;
    lt_http_take_reply(call, &state->http.outcome, state->http.origin);
}

static void on_done(struct lt_http_call *http)
{
    struct state *state = LT_CONTAINER(http, struct state, http);
    struct lt_call *call = state->call;
    state->is_under_way = false;
    if (http->outcome.error.kind) {
        lt_buffer_free(&http->outcome.reply.body);
        lt_peer_set_failure(call, &http->outcome.error, http->outcome.effect);
        lt_call_finish(call);
    } else if (http->outcome.reply.body.size > LARGEST_READ_ON_LOOP) {
        lt_call_on_pool(call, take_reply);
    } else {
        take_reply(call);
        lt_call_finish(call);
    }
}

static void start(struct lt_call *call)
{
    struct state *state = LT_NEW(call->arena, struct state);
    call->state = state;
    state->call = call;
    state->http.outcome.error.arena = call->arena;
    state->is_under_way = true;
    if (!lt_http_make_request(call, &state->http.request))
        lt_peer_refuse(call);
    else if (!lt_http_start(&state->http, on_done))
        on_done(&state->http);
}

static void cancel(struct lt_call *call)
{
    struct state *state = call->state;
    if (state->is_under_way)
        lt_http_cancel(&state->http);
}

const struct lt_component_kind lt_http_kind = {
    .name = "http",
    .keys = "url headers context auth tls trust proxy",
    .method_keys = "method url path query headers json form xml text bytes idempotent reply tolerate result",
    .instances = LT_REMOTE_INSTANCES,
    .is_remote = true,
    .read = lt_http_read,
    .read_method = lt_http_read_method,
    .start = start,
    .cancel = cancel,
    .close = lt_peer_close,
};
