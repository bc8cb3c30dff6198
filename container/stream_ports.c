#include "container/stream_ports.h"

#include <pthread.h>

#include "base/log.h"
#include "io/certify.h"

enum {
    CERTIFICATE_DAYS = 100 * 365, /* it ends with the process */
};

static const struct kind {
    const char *key;
    const struct lt_listener_kind *listener;
    bool is_secured;
    enum lt_tls_medium medium;
} kinds[LT_STREAM_PORTS] = {
    [LT_TCP_PORT] = {"tcp", &lt_tcp_listener},
    [LT_TLS_PORT] = {"tls", &lt_tcps_listener, true},
    [LT_UDP_PORT] = {"udp", &lt_udp_listener},
    [LT_DTLS_PORT] = {"dtls", &lt_udps_listener, true, LT_TLS_FOR_DATAGRAMS},
    [LT_HTTPS_PORT] = {"https", &lt_http_listener, true},
};

struct port {
    struct lt_entrance entrance;
    struct lt_endpoint endpoint;
    bool has_complained;
};

struct lt_stream_ports {
    struct lt_stream_settings settings;
    struct lt_listener_setup setup;
    pthread_mutex_t lock; /* guards the rest */
    struct lt_arena *arena;
    struct port ports[LT_STREAM_PORTS];
    struct lt_keyring keyring;
    const char *certificate;
    bool is_draining;
};

struct lt_stream_settings lt_stream_settings_read(struct lt_reader *reader, const struct lt_node *node)
{
    struct lt_stream_settings settings = {0};
    if (!lt_read_mapping(reader, node))
        return settings;
    lt_read_keys(reader, node, "tcp tls udp dtls https");
    for (size_t i = 0; i < LT_COUNT(kinds); i++) {
        const struct lt_node *port = lt_node_get(node, kinds[i].key);
        bool is_off = port && port->kind == LT_NODE_SCALAR && lt_text_is(port->text, "none");
        settings.ports[i] = is_off ? LT_NO_PORT : (int)lt_read_integer(reader, port, 0, UINT16_MAX, 0);
    }
    return settings;
}

static uint16_t *port_in(struct sockaddr_storage *address)
{
    return address->ss_family == AF_INET ? &((struct sockaddr_in *)address)->sin_port
                                         : &((struct sockaddr_in6 *)address)->sin6_port;
}

struct lt_stream_ports *lt_stream_ports_new(struct lt_arena *arena, const struct lt_stream_settings *settings,
                                            const struct sockaddr_storage *host, const struct lt_listener_setup *setup,
                                            struct lt_stream_service *service)
{
    struct lt_stream_ports *ports = LT_NEW(arena, struct lt_stream_ports);
    *ports = (struct lt_stream_ports){*settings, *setup, PTHREAD_MUTEX_INITIALIZER, lt_arena_new()};
    lt_arena_adopt(arena, ports->arena);
    for (size_t i = 0; i < LT_COUNT(kinds); i++) {
        struct port *port = &ports->ports[i];
        *port = (struct port){{kinds[i].listener, *host, ""}, lt_port_frames_endpoint(service, kinds[i].is_secured)};
        *port_in(&port->entrance.address) = htons((uint16_t)settings->ports[i]);
    }
    return ports;
}

static const struct lt_endpoint *route(void *port, struct lt_exchange *exchange)
{
    const struct lt_wire *wire = &exchange->in.wire;
    if (!lt_same(wire->path, LT_FRAMES_PATH) || !lt_same(wire->method, "POST"))
        lt_error_set(&exchange->error, LT_NOT_FOUND, "this port takes only frames, by POST to " LT_FRAMES_PATH);
    return &((const struct port *)port)->endpoint;
}

static struct lt_tls_context *make_tls(struct lt_stream_ports *ports, enum lt_tls_medium medium, struct lt_error *error)
{
    static const struct lt_certificate_order order = {"lather streams", true, CERTIFICATE_DAYS, "streams.invalid"};
    if (!ports->certificate && lt_certify(ports->arena, &order, &ports->keyring, error))
        ports->certificate = lt_pem_text(ports->arena, NULL, ports->keyring.certificate, NULL).data;
    struct lt_tls_context *tls = ports->certificate ? lt_tls_context_for_server(&ports->keyring, medium) : NULL;
    if (tls)
        lt_arena_on_free(ports->arena, lt_tls_context_let_go, tls);
    else if (!error->kind)
        lt_error_set(error, LT_INTERNAL, "%s", lt_openssl_reason());
    return tls;
}

static void start(struct lt_stream_ports *ports, const struct kind *kind, struct port *port)
{
    struct lt_entrance *entrance = &port->entrance;
    struct lt_error error = {lt_arena_new()};
    struct lt_listener_setup setup = ports->setup;
    setup.route = route;
    setup.router = port;
    void *listener = entrance->kind->bind(entrance, &error);
    setup.tls = listener && kind->is_secured ? make_tls(ports, kind->medium, &error) : NULL;
    if (!error.kind) {
        entrance->root = lt_arena_format(ports->arena, "%s://%s", entrance->kind->scheme,
                                         lt_address_text(error.arena, &entrance->address));
        entrance->listener = listener;
        entrance->kind->start(listener, &setup);
        lt_log(LT_INFO, "streams by %s use %s", kind->key, lt_address_text(error.arena, &entrance->address));
    } else if (!port->has_complained) {
        lt_log(LT_WARNING, "streams cannot use %s, and take another way: %s", kind->key, error.reason);
    }
    if (error.kind && listener)
        entrance->kind->free(listener, 0);
    port->has_complained = true;
    lt_arena_free(error.arena);
}

struct lt_open_port lt_stream_ports_open(struct lt_stream_ports *ports, enum lt_stream_port port)
{
    struct lt_entrance *entrance = &ports->ports[port].entrance;
    struct lt_open_port open = {0};
    pthread_mutex_lock(&ports->lock);
    if (!entrance->listener && !ports->is_draining && ports->settings.ports[port] != LT_NO_PORT)
        start(ports, &kinds[port], &ports->ports[port]);
    if (entrance->listener)
        open = (struct lt_open_port){ntohs(*port_in(&entrance->address)),
                                     kinds[port].is_secured ? ports->certificate : NULL};
    pthread_mutex_unlock(&ports->lock);
    return open;
}

void lt_stream_ports_drain(struct lt_stream_ports *ports)
{
    pthread_mutex_lock(&ports->lock);
    ports->is_draining = true;
    pthread_mutex_unlock(&ports->lock);
    for (struct port *port = ports->ports; port < ports->ports + LT_STREAM_PORTS; port++)
        if (port->entrance.listener)
            port->entrance.kind->drain(port->entrance.listener);
}

void lt_stream_ports_close(struct lt_stream_ports *ports, int64_t patience)
{
    for (struct port *port = ports->ports; port < ports->ports + LT_STREAM_PORTS; port++)
        if (port->entrance.listener)
            port->entrance.kind->free(port->entrance.listener, patience);
}
