#include "client/soap/post.h"

#include "message/reliable/headers.h"

static enum lt_move take_outcome(struct lt_post *post)
{
    post->exchange->in.wire = post->http.outcome.reply;
    if (!post->http.outcome.error.kind)
        return LT_NEXT;
    post->exchange->error = post->http.outcome.error;
    return LT_FAULT;
}

static void on_reply(struct lt_http_call *http)
{
    struct lt_post *post = LT_CONTAINER(http, struct lt_post, http);
    lt_exchange_resume(post->exchange, take_outcome(post));
}

static void interrupt(void *waiter, enum lt_interruption why)
{
    (void)why;
    lt_http_cancel(waiter);
}

static enum lt_move send_envelope(void *self, struct lt_exchange *exchange)
{
    (void)self;
    struct lt_post *post = exchange->owner;
    struct lt_request *request = &post->http.request;
    const struct lt_wire *wire = &exchange->out.wire;
    request->method = "POST";
    request->fields = wire->fields;
    request->field_count = wire->field_count;
    request->content_type = exchange->out.content_type;
    request->body = lt_buffer_text(&wire->body);
    request->splices = wire->splices;
    if (!lt_http_start(&post->http, on_reply))
        return take_outcome(post);
    exchange->interrupt = interrupt;
    exchange->waiter = &post->http;
    return LT_SUSPEND;
}

bool lt_block_names_have(struct lt_block_names names, struct lt_name block)
{
    for (size_t i = 0; i < names.count; i++)
        if (lt_name_equal(names.all[i], block))
            return true;
    return false;
}

static bool understands(const struct lt_exchange *exchange, struct lt_name block)
{
    const struct lt_post *post = exchange->owner;
    return lt_is_reliable_header(block) || lt_block_names_have(post->known, block);
}

struct lt_post *lt_post_new(const struct lt_client *client)
{
    static const struct lt_endpoint sender = {.serve = send_envelope, .is_soap = true, .understands = understands};
    struct lt_exchange *exchange = lt_exchange_new(client->loop, client->chain);
    exchange->is_client = true;
    exchange->endpoint = &sender;
    struct lt_post *post = LT_NEW(exchange->arena, struct lt_post);
    post->exchange = exchange;
    post->http.request.client = *client;
    post->http.outcome = (struct lt_outcome){.error.arena = exchange->arena, .effect = LT_NOT_SENT};
    return post;
}

static void finish(struct lt_exchange *exchange)
{
    struct lt_post *post = exchange->owner;
    post->done(post);
}

void lt_post_send(struct lt_post *post, const struct lt_request *request, void (*done)(struct lt_post *post),
                  void *owner)
{
    struct lt_exchange *exchange = post->exchange;
    struct lt_client client = post->http.request.client;
    post->http.request = *request;
    post->http.request.client = client;
    post->done = done;
    post->owner = owner;
    exchange->out.wire.path = request->url;
    for (size_t i = 0; i < request->field_count; i++)
        lt_wire_add(exchange->arena, &exchange->out.wire, request->fields[i].name, request->fields[i].value);
    lt_exchange_start(exchange, finish, post);
}
