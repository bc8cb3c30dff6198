/* The wiring of the outbox, of the inbox, and of replies that go to another address. */
#include "handlers/addressing/elsewhere.h"

#include "container/wiring/wiring.h"
#include "services/proxy/proxy.h"

static const struct lt_policy *hold_policy(void *owner, const char *service, struct lt_arena *arena)
{
    const struct lt_server *server = owner;
    struct lt_app *app = lt_jobs_app(server->jobs, server->host.loop);
    lt_app_hold_in(arena, app);
    return lt_app_policy(app, service, service);
}

static bool equip(void *owner, const struct lt_outgoing *message, struct lt_exchange *exchange,
                  struct lt_request *request)
{
    const struct lt_server *server = owner;
    struct lt_app *app = lt_jobs_app(server->jobs, server->host.loop);
    lt_app_hold_in(exchange->arena, app);
    return lt_proxy_equip(app, message, exchange, request);
}

void lt_server_open_outbox(struct lt_server *server)
{
    struct lt_host *host = &server->host;
    struct lt_client client = {host->loop, host->transfers, &server->chain, &server->settings.limits, host->proxy};
    host->sender = lt_sender_new(
        &(struct lt_sender_setup){client, host->store, server->environment.clock, .purges = true, .logs = true});
    host->outbox = lt_outbox_new(server->arena,
                                 &(struct lt_outbox_setup){client, host->store, server->environment.clock,
                                                           &server->settings.callbacks, hold_policy, server, equip});
}

static void remind(const void *server, const char *subscription)
{
    lt_events_remind(((const struct lt_server *)server)->host.events, subscription);
}

void lt_server_open_elsewhere(struct lt_server *server)
{
    struct lt_store *store = server->host.store;
    const struct lt_limits *limits = &server->settings.limits;
    const struct lt_clock *clock = server->environment.clock;
    server->inbox = lt_inbox_new(&(struct lt_inbox_setup){store, server->loops, server->loop_count, limits, clock,
                                                          &server->chain, server, lt_caller_host});
    struct lt_elsewhere *elsewhere = LT_NEW(server->arena, struct lt_elsewhere);
    *elsewhere = (struct lt_elsewhere){
        .store = store,
        .clock = clock,
        .limits = limits,
        .inbox = server->inbox,
        .outbox = server->host.outbox,
        .callbacks = &server->settings.callbacks,
        .server = server,
        .host = lt_caller_host,
        .policy_of = lt_route_policy,
        .remind = remind,
    };
    server->handler_settings.elsewhere = elsewhere;
}
