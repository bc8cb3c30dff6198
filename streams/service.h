/* Streams: records that go into a topic, or come out of one, on terms that were agreed in SOAP and stand in a context.
 * Memory holds nothing of a stream between its requests, so any loop serves any of them. */
#ifndef LT_STREAMS_SERVICE_H
#define LT_STREAMS_SERVICE_H

#include "context/service.h"
#include "eventing/service.h"
#include "streams/frames.h"

/* The ports beside the server's own that carry frames. */
enum lt_stream_port {
    LT_TCP_PORT,
    LT_TLS_PORT,
    LT_UDP_PORT,
    LT_DTLS_PORT,
    LT_HTTPS_PORT,
    LT_STREAM_PORTS,
};

struct lt_open_port {
    int number;              /* 0 where the server has no such port */
    const char *certificate; /* in PEM, of one that is secured; it lasts as long as the server */
};

/* What the streams know of the server. It outlives them. */
struct lt_stream_service {
    const struct lt_event_service *events;
    struct lt_contexts *contexts;
    struct lt_pool *pool;

    void *server;
    /* Opens it, if this is its first use. It blocks, and so is for the pool. */
    struct lt_open_port (*open_port)(void *server, enum lt_stream_port port);
    /* The app's types and the policy of /streams, until the exchange returns to its loop. */
    const struct lt_type *(*types)(void *server, struct lt_exchange *exchange);
    const struct lt_policy *(*policy)(void *server, struct lt_exchange *exchange);
    bool (*came_by_tls)(const void *server, struct lt_exchange *exchange);
};

/* /streams (soap/). */
const struct lt_endpoint *lt_streams_endpoint(struct lt_arena *arena, struct lt_stream_service *service);
struct lt_text lt_streams_wsdl(void);

/* LT_FRAMES_PATH (framed.c): on the server's own ports, and on a port of the streams' that is secured or not. */
struct lt_endpoint lt_frames_endpoint(struct lt_stream_service *service);
struct lt_endpoint lt_port_frames_endpoint(struct lt_stream_service *service, bool is_secured);

#endif
