/* A listening socket, which spreads its conduits over the loops. */
#include <stdlib.h>
#include <unistd.h>

#include "container/conduits/conduit.h"

enum {
    SWEEP_INTERVAL = 500,
    MICROSECONDS_BETWEEN_LOOKS = 2000,
};

static void sweep(struct lt_timer *timer)
{
    struct lt_port_site *site = LT_CONTAINER(timer, struct lt_port_site, sweep);
    LT_EACH_LINK (link, &site->conduits)
        site->port->protocol->check_time(LT_CONTAINER(link, struct lt_conduit, link));
    if (!lt_link_is_empty(&site->conduits))
        lt_timer_start(site->loop, timer, SWEEP_INTERVAL, sweep);
}

static void arrive(struct lt_letter *letter)
{
    struct lt_conduit *conduit = LT_CONTAINER(letter, struct lt_conduit, arrival);
    struct lt_port_site *site = conduit->site;
    if (!lt_timer_is_running(&site->sweep))
        lt_timer_start(site->loop, &site->sweep, SWEEP_INTERVAL, sweep);
    lt_conduit_open(conduit);
}

static void accepted(void *owner, int socket, const struct sockaddr_storage *peer)
{
    struct lt_port *port = owner;
    struct lt_conduit *conduit = lt_allocate(port->protocol->size);
    conduit->site = &port->sites[port->next_site++ % port->setup.loop_count];
    conduit->socket = socket;
    conduit->admission.setup = &port->setup;
    port->conduits++;
    conduit->is_surplus = ++port->setup.occupancy->connections > port->setup.limits->connections;
    lt_address_host(peer, conduit->peer);
    lt_loop_post(conduit->site->loop, &conduit->arrival, arrive);
}

static void start_accepting(void *argument)
{
    struct lt_port *port = argument;
    lt_listener_start(port->listener, port->setup.loops[0], accepted, port);
}

void *lt_port_bind(const struct lt_conduit_protocol *protocol, struct lt_entrance *entrance, struct lt_error *error)
{
    struct lt_listener *listener = lt_listener_new(&entrance->address, error);
    if (!listener)
        return NULL;
    struct lt_port *port = lt_allocate(sizeof *port);
    port->protocol = protocol;
    port->entrance = entrance;
    port->listener = listener;
    return port;
}

void lt_port_start(void *listener, const struct lt_listener_setup *setup)
{
    struct lt_port *port = listener;
    port->setup = *setup;
    port->handshakes = lt_pool_new(setup->loop_count);
    port->sites = lt_allocate(setup->loop_count * sizeof *port->sites);
    for (size_t i = 0; i < setup->loop_count; i++) {
        port->sites[i].port = port;
        port->sites[i].loop = setup->loops[i];
        port->sites[i].tls = lt_tls_context_hold(setup->tls);
        lt_link_init(&port->sites[i].conduits);
    }
    lt_loop_call(setup->loops[0], start_accepting, port);
}

static void on_each_site(struct lt_port *port, void (*function)(void *site))
{
    for (size_t i = 0; i < port->setup.loop_count; i++)
        lt_loop_call(port->sites[i].loop, function, &port->sites[i]);
}

static void renew_site(void *argument)
{
    struct lt_port_site *site = argument;
    lt_tls_context_let_go(site->tls);
    site->tls = lt_tls_context_hold(site->port->setup.tls);
}

void lt_port_renew_tls(void *listener, struct lt_tls_context *tls)
{
    struct lt_port *port = listener;
    port->setup.tls = tls;
    on_each_site(port, renew_site);
}

static void stop_accepting(void *port)
{
    lt_listener_free(((struct lt_port *)port)->listener);
}

static void drain_site(void *argument)
{
    struct lt_port_site *site = argument;
    site->is_draining = true;
    LT_EACH_LINK (link, &site->conduits)
        site->port->protocol->drain(LT_CONTAINER(link, struct lt_conduit, link));
}

void lt_port_drain(void *listener)
{
    struct lt_port *port = listener;
    lt_loop_call(port->setup.loops[0], stop_accepting, port);
    on_each_site(port, drain_site);
}

static void close_site(void *argument)
{
    struct lt_port_site *site = argument;
    lt_timer_stop(site->loop, &site->sweep);
    LT_EACH_LINK (link, &site->conduits)
        lt_conduit_close(LT_CONTAINER(link, struct lt_conduit, link));
}

void lt_port_free(void *listener, int64_t patience)
{
    struct lt_port *port = listener;
    if (!port->sites) {
        lt_listener_free(port->listener);
        free(port);
        return;
    }
    for (uint64_t end = uv_hrtime() + (uint64_t)patience * 1000000; port->conduits && uv_hrtime() < end;)
        usleep(MICROSECONDS_BETWEEN_LOOKS);
    on_each_site(port, close_site);
    while (port->conduits)
        usleep(MICROSECONDS_BETWEEN_LOOKS);
    lt_pool_free(port->handshakes);
    for (size_t i = 0; i < port->setup.loop_count; i++)
        lt_tls_context_let_go(port->sites[i].tls);
    free(port->sites);
    free(port);
}
