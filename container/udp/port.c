#include "container/udp/port.h"

#include <unistd.h>

#include "base/identity.h"
#include "container/admission.h"

enum {
    MILLISECONDS_BETWEEN_LOOKS = 2
};

void *lt_udp_request_new(struct lt_udp_port *port, size_t size, void (*answer)(struct lt_udp_request *request))
{
    struct lt_exchange *exchange = lt_exchange_new(port->loop, port->setup.chain);
    struct lt_udp_request *request = lt_arena_allocate(exchange->arena, size);
    *request = (struct lt_udp_request){.port = port, .exchange = exchange, .answer = answer};
    exchange->is_lossy = true;
    exchange->in.wire.method = "POST";
    return request;
}

/* A To such as `urn:...` or the anonymous address names no route. */
static const char *path_of(const struct lt_udp_port *port, struct lt_arena *arena, const char *address)
{
    struct lt_wire wire = {.path = "/"};
    if (address && (address[0] == '/' || strstr(address, "://")))
        lt_target_read(&port->setup, arena, &wire, lt_arena_copy(arena, address, strcspn(address, "#")));
    return strcmp(wire.path, "/") == 0 ? port->usual_path : wire.path;
}

static void finish(struct lt_exchange *exchange)
{
    struct lt_udp_request *request = exchange->owner;
    atomic_fetch_add(&request->port->setup.occupancy->replies[exchange->out.wire.status / 100], 1);
    lt_link_remove(&request->link);
    request->answer(request);
    lt_exchange_free(exchange);
}

void lt_udp_request_start(struct lt_udp_request *request, const char *address)
{
    static const struct lt_endpoint nowhere = {.is_soap = true};
    struct lt_udp_port *port = request->port;
    struct lt_exchange *exchange = request->exchange;
    const char *path = exchange->in.wire.path = path_of(port, exchange->arena, address);
    if (port->is_draining)
        lt_error_set(&exchange->error, LT_UNAVAILABLE, "the server is stopping");
    exchange->endpoint = exchange->error.kind ? &nowhere : port->setup.route(port->setup.router, exchange);
    if (!exchange->endpoint->is_soap && !exchange->endpoint->takes_frames) {
        exchange->endpoint = &nowhere;
        lt_error_set(&exchange->error, LT_NOT_FOUND, "no SOAP service is at %s, the path of wsa:To",
                     lt_quote(exchange->arena, lt_text_of(path)));
    }
    lt_link_add(&port->requests, &request->link);
    lt_exchange_start(exchange, finish, request);
}

static void *bind_port(struct lt_entrance *entrance, struct lt_error *error)
{
    const char *query = strchr(entrance->rest, '?');
    struct lt_multicast multicast;
    if (query && !lt_address_is_multicast(&entrance->address)) {
        lt_error_set(error, LT_INVALID_INPUT, "%s is for a multicast group, and %s is none", query,
                     lt_address_text(error->arena, &entrance->address));
        return NULL;
    }
    if (!lt_multicast_read(query ? query + 1 : NULL, &multicast, error))
        return NULL;
    struct lt_datagrams *socket = lt_datagrams_listen(&entrance->address, &multicast, error);
    if (!socket)
        return NULL;
    struct lt_arena *arena = lt_arena_new();
    struct lt_udp_port *port = LT_NEW(arena, struct lt_udp_port);
    *port = (struct lt_udp_port){.arena = arena, .socket = socket, .usual_path = "/tasks"};
    port->usual_path = path_of(port, arena, entrance->rest);
    return port;
}

static void take(void *port, const struct lt_ends *ends, struct lt_text datagram)
{
    (lt_udp_is_ours(datagram) ? lt_udp_take_ours : lt_udp_take_plain)(port, ends, datagram);
}

static void pause_reading(void *port)
{
    lt_udp_serve_stirred(port);
}

static void send_datagram(void *socket, const struct lt_ends *ends, struct lt_text datagram)
{
    lt_datagrams_send(socket, ends, datagram);
}

static void open_port(void *listener)
{
    struct lt_udp_port *port = listener;
    lt_link_init(&port->requests);
    lt_link_init(&port->stirred);
    lt_ledger_init(&port->ledger, port->loop, port->socket);
    port->acceptor = (struct lt_udp_acceptor){port->setup.limits, .send = send_datagram, .owner = port->socket};
    for (size_t i = 0; i < LT_COUNT(port->acceptor.key); i++)
        port->acceptor.key[i] = (uint64_t)lt_random();
    lt_udp_acceptor_init(&port->acceptor);
    lt_datagrams_start(port->socket, port->loop, (struct lt_datagram_reader){port, take, pause_reading});
}

static void start(void *listener, const struct lt_listener_setup *setup)
{
    struct lt_udp_port *port = listener;
    port->setup = *setup;
    port->loop = setup->loops[setup->loop_count - 1];
    lt_loop_call(port->loop, open_port, port);
}

static void start_securely(void *listener, const struct lt_listener_setup *setup)
{
    lt_datagrams_secure(((struct lt_udp_port *)listener)->socket, setup->tls, (size_t)setup->limits->connections);
    start(listener, setup);
}

/* An interruption may end other requests too, so the list is walked from a head of its own. */
static void interrupt_all(struct lt_udp_port *port, enum lt_interruption why)
{
    struct lt_link left;
    lt_link_add(&port->requests, &left);
    lt_link_remove(&port->requests);
    while (!lt_link_is_empty(&left)) {
        struct lt_udp_request *request = LT_CONTAINER(left.next, struct lt_udp_request, link);
        lt_link_remove(&request->link);
        lt_link_add(&port->requests, &request->link);
        lt_exchange_interrupt(request->exchange, why);
    }
}

static void drain_port(void *listener)
{
    ((struct lt_udp_port *)listener)->is_draining = true;
    interrupt_all(listener, LT_SERVER_STOPPING);
}

static void drain(void *listener)
{
    lt_loop_call(((struct lt_udp_port *)listener)->loop, drain_port, listener);
}

struct closing {
    struct lt_udp_port *port;
    bool is_patient;
    bool is_done;
};

static void try_closing(void *argument)
{
    struct closing *closing = argument;
    struct lt_udp_port *port = closing->port;
    if (!closing->is_patient)
        interrupt_all(port, LT_CALLER_GONE);
    if (!lt_link_is_empty(&port->requests) || (closing->is_patient && lt_udp_has_replies_on_their_way(port)))
        return;
    lt_udp_dismiss_all(port);
    lt_udp_acceptor_free(&port->acceptor);
    lt_ledger_free(&port->ledger);
    lt_datagrams_free(port->socket);
    closing->is_done = true;
}

static void free_port(void *listener, int64_t patience)
{
    struct closing closing = {listener};
    if (!closing.port->loop)
        lt_datagrams_free(closing.port->socket);
    for (; closing.port->loop && !closing.is_done; patience -= MILLISECONDS_BETWEEN_LOOKS) {
        closing.is_patient = patience > 0;
        lt_loop_call(closing.port->loop, try_closing, &closing);
        if (!closing.is_done)
            usleep(MILLISECONDS_BETWEEN_LOOKS * 1000);
    }
    lt_arena_free(closing.port->arena);
}

const struct lt_listener_kind lt_udp_listener = {
    .scheme = "soap.udp",
    .takes_rest = true,
    .bind = bind_port,
    .start = start,
    .drain = drain,
    .free = free_port,
};

const struct lt_listener_kind lt_udps_listener = {
    .scheme = "soap.udps",
    .needs_tls = true,
    .bind = bind_port,
    .start = start_securely,
    .drain = drain,
    .free = free_port,
};
