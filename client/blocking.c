#include "client/blocking.h"

#include "client/signals.h"
#include "client/soap/loading.h"
#include "message/exchange.h"

struct lt_blocking {
    struct lt_client client;
    struct lt_chain chain;
    struct lt_tls_client tls;
    lt_await *await;
};

/* A call on its way to the loop and back. */
struct errand {
    struct lt_letter letter;
    struct lt_rendezvous rendezvous;
    bool is_done;
    struct lt_soap_call soap;
    struct lt_http_call http;
};

static void free_transfers(void *transfers)
{
    lt_transfers_free(transfers);
}

static void close_client(void *blocking)
{
    const struct lt_client *client = &((struct lt_blocking *)blocking)->client;
    lt_loop_call(client->loop, free_transfers, client->transfers);
    lt_loop_free(client->loop);
}

struct lt_blocking *lt_blocking_new(struct lt_arena *arena, const struct lt_chain *chain)
{
    struct lt_blocking *blocking = LT_NEW(arena, struct lt_blocking);
    sigset_t mask = lt_signals_block();
    struct lt_loop *loop = lt_loop_new(0);
    lt_signals_restore(&mask);
    blocking->chain = *chain;
    blocking->client = (struct lt_client){loop, lt_transfers_new(loop), &blocking->chain, &lt_default_limits};
    lt_arena_on_free(arena, close_client, blocking);
    return blocking;
}

void lt_blocking_set_tls(struct lt_blocking *client, const struct lt_tls_client *tls)
{
    client->tls = *tls;
}

void lt_blocking_set_proxy(struct lt_blocking *client, const struct lt_proxy *proxy)
{
    client->client.proxy = proxy;
}

void lt_blocking_set_watcher(struct lt_blocking *client, const struct lt_watcher *watcher)
{
    client->client.watcher = watcher;
}

void lt_blocking_wait_with(struct lt_blocking *client, lt_await *await)
{
    client->await = await;
}

void lt_blocking_expect(const struct lt_blocking *client, struct lt_rendezvous *rendezvous)
{
    lt_rendezvous_expect(rendezvous, client->await);
}

static void cancel(void *argument)
{
    struct errand *errand = argument;
    if (errand->is_done)
        return;
    if (errand->soap.operation)
        lt_soap_call_cancel(&errand->soap);
    else
        lt_http_cancel(&errand->http);
}

static void finish(struct errand *errand)
{
    errand->is_done = true;
    lt_rendezvous_announce(&errand->rendezvous);
}

static void run(struct lt_blocking *blocking, struct errand *errand, void (*start)(struct lt_letter *letter))
{
    lt_blocking_expect(blocking, &errand->rendezvous);
    lt_loop_post(blocking->client.loop, &errand->letter, start);
    while (!lt_rendezvous_wait(&errand->rendezvous, -1))
        lt_loop_call(blocking->client.loop, cancel, errand);
    lt_rendezvous_end(&errand->rendezvous);
}

static void on_soap_done(struct lt_soap_call *call)
{
    finish(LT_CONTAINER(call, struct errand, soap));
}

static void start_soap(struct lt_letter *letter)
{
    lt_soap_call_start(&LT_CONTAINER(letter, struct errand, letter)->soap, on_soap_done);
}

void lt_blocking_equip(const struct lt_blocking *client, struct lt_request *request)
{
    request->client = client->client;
    request->access.tls = client->tls;
}

bool lt_blocking_call(struct lt_blocking *client, struct lt_soap_call *call)
{
    struct errand errand = {.soap = *call};
    lt_blocking_equip(client, &errand.soap.request);
    run(client, &errand, start_soap);
    *call = errand.soap;
    return call->output != NULL;
}

static void on_http_done(struct lt_http_call *call)
{
    finish(LT_CONTAINER(call, struct errand, http));
}

static void start_http(struct lt_letter *letter)
{
    struct lt_http_call *call = &LT_CONTAINER(letter, struct errand, letter)->http;
    if (!lt_http_start(call, on_http_done))
        on_http_done(call);
}

void lt_blocking_send(struct lt_blocking *client, struct lt_http_call *call)
{
    struct errand errand = {.http = *call};
    lt_blocking_equip(client, &errand.http.request);
    run(client, &errand, start_http);
    *call = errand.http;
}

const struct lt_contract *lt_blocking_load(struct lt_blocking *client, struct lt_arena *arena, const char *location,
                                           int64_t timeout, struct lt_error *error)
{
    return lt_contract_load(arena, &(struct lt_contract_loading){client, .timeout = timeout}, location, error);
}
