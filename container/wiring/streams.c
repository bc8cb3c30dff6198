/* The wiring of streams: what they know of the server, and their ports. */
#include "container/wiring/wiring.h"

static struct lt_open_port open_port(void *server, enum lt_stream_port port)
{
    return lt_stream_ports_open(((struct lt_server *)server)->stream_ports, port);
}

static const struct lt_type *types_of(void *server, struct lt_exchange *exchange)
{
    return lt_jobs_app(((struct lt_server *)server)->jobs, exchange->loop)->types;
}

static const struct lt_policy *policy_of(void *server, struct lt_exchange *exchange)
{
    return lt_route_policy(server, exchange, &LT_STREAMS_PATH[1]);
}

void lt_server_open_streams(struct lt_server *server)
{
    struct lt_listener_setup setup = {server->loops, server->loop_count, &server->settings.limits, &server->chain,
                                      .occupancy = &server->occupancy};
    server->stream_service = (struct lt_stream_service){&server->event_service,
                                                        server->context_service.contexts,
                                                        server->parsers,
                                                        server,
                                                        open_port,
                                                        types_of,
                                                        policy_of,
                                                        lt_came_by_tls};
    server->stream_ports = lt_stream_ports_new(server->arena, &server->settings.streams,
                                               &server->entrances.all[0].address, &setup, &server->stream_service);
}
