/* The wiring of events: who carries them, and what their bindings know of the server. */

#include "base/real_path.h"
#include "components/kinds.h"
#include "components/worker/attendance.h"
#include "console/data.h"
#include "container/wiring/wiring.h"
#include "eventing/soap/binding.h"
#include "eventing/web/web.h"

static const struct lt_channels *channels_of(const void *server, struct lt_exchange *exchange)
{
    return &lt_jobs_app(((const struct lt_server *)server)->jobs, exchange->loop)->channels;
}

bool lt_server_open_events(struct lt_server *server, struct lt_error *error)
{
    struct lt_courier *couriers = NULL;
    size_t count = 0;
    *LT_PUSH(server->arena, couriers, count) = lt_webhook_courier();
    *LT_PUSH(server->arena, couriers, count) = lt_jobs_wait_courier(server->jobs);
    *LT_PUSH(server->arena, couriers, count) = lt_jobs_trigger_courier(server->jobs);
    *LT_PUSH(server->arena, couriers, count) = lt_soap_courier(&server->event_service);
    *LT_PUSH(server->arena, couriers, count) = lt_soap_pull_courier(&server->event_service);
    *LT_PUSH(server->arena, couriers, count) = lt_pull_point_courier(&server->event_service);
    *LT_PUSH(server->arena, couriers, count) = (struct lt_courier){LT_LINK_COURIER};
    *LT_PUSH(server->arena, couriers, count) = (struct lt_courier){LT_BRIDGE_COURIER};
    *LT_PUSH(server->arena, couriers, count) = lt_sources_courier(&server->sources);
    server->attendance = lt_attendance_new(
        server->arena, &(struct lt_attendance_setup){LT_WORKERS_COURIER, &server->host.events,
                                                     server->environment.clock, server, lt_caller_host});
    *LT_PUSH(server->arena, couriers, count) = lt_attendance_courier(server->attendance);
    *LT_PUSH(server->arena, couriers, count) = lt_links_courier(server);
    *LT_PUSH(server->arena, couriers, count) = lt_standings_courier();
    const char *home = lt_real_path(server->arena, server->folder);
    server->flows = lt_flows_new(
        server->arena,
        &(struct lt_flows_setup){&server->host, server->jobs, &server->context_service.contexts, &server->environment,
                                 server->loops[server->loop_count - 1], &lt_soap_kind, home ? home : server->folder});
    *LT_PUSH(server->arena, couriers, count) = lt_flows_courier(server->flows);

    const struct lt_callbacks *callbacks = &server->settings.callbacks;
    server->host.events =
        lt_events_new(&(struct lt_events_setup){server->host.store, &server->environment, &server->chain, callbacks,
                                                couriers, count, server->settings.proxy},
                      error);
    server->event_service = (struct lt_event_service){
        server->host.events, server->host.store, &server->environment, callbacks,          server,
        lt_public_root,      lt_caller_host,     channels_of,          server->host.outbox};
    return server->host.events != NULL;
}
