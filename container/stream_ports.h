/* The ports that carry binary streams, and nothing else. Each opens when a negotiation first picks it, on the host of
 * the server's HTTP. Those that are secured show a certificate that is made then, and is never stored. */
#ifndef LT_CONTAINER_STREAM_PORTS_H
#define LT_CONTAINER_STREAM_PORTS_H

#include "container/listeners.h"
#include "streams/service.h"

enum {
    LT_NO_PORT = -1
};

/* The app's `streams:`. Each is a port's number, 0 for any that is free, or LT_NO_PORT. */
struct lt_stream_settings {
    int ports[LT_STREAM_PORTS];
};

/* Takes NULL. */
struct lt_stream_settings lt_stream_settings_read(struct lt_reader *reader, const struct lt_node *node);

struct lt_stream_ports;

/* All four are called from a thread that is no loop's. The ports live in `arena`. */

/* `setup` needs no route and no keys. */
struct lt_stream_ports *lt_stream_ports_new(struct lt_arena *arena, const struct lt_stream_settings *settings,
                                            const struct sockaddr_storage *host, const struct lt_listener_setup *setup,
                                            struct lt_stream_service *service);
struct lt_open_port lt_stream_ports_open(struct lt_stream_ports *ports, enum lt_stream_port port);

/* As for listeners. None opens after the first. */
void lt_stream_ports_drain(struct lt_stream_ports *ports);
void lt_stream_ports_close(struct lt_stream_ports *ports, int64_t patience);

#endif
