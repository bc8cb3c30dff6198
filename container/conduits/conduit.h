/* A conduit is an accepted TCP connection, with or without TLS, below the protocol that is spoken on it. A port spreads
 * its conduits over the loops, on each of which it has a site. A conduit frees itself once it is closed and its
 * protocol has let it go. */
#ifndef LT_CONTAINER_CONDUITS_CONDUIT_H
#define LT_CONTAINER_CONDUITS_CONDUIT_H

#include "base/link.h"
#include "container/admission.h"
#include "io/pool.h"

enum {
    LT_READ_SIZE = 64 * 1024
};

struct lt_conduit;

/* All are called on the conduit's loop. */
struct lt_conduit_protocol {
    size_t size;                               /* of its connection, which begins with the conduit and starts zeroed */
    void (*open)(struct lt_conduit *conduit);  /* before all else */
    void (*begin)(struct lt_conduit *conduit); /* it may send now: any handshake is over */
    void (*refuse_plain)(
        struct lt_conduit *conduit); /* in place of that: the peer speaks no TLS, so the conduit has dropped it */
    void (*take)(struct lt_conduit *conduit, struct lt_text bytes);
    void (*end_input)(struct lt_conduit *conduit);
    void (*drain)(struct lt_conduit *conduit);
    void (*check_time)(struct lt_conduit *conduit); /* twice a second */
    void (*closing)(struct lt_conduit *conduit);
    /* Frees what it has, or else returns false and calls lt_conduit_free_if_done() later. */
    bool (*release)(struct lt_conduit *conduit);
};

struct lt_port_site {
    struct lt_port *port;
    struct lt_loop *loop;
    struct lt_link conduits;
    struct lt_timer sweep;
    bool is_draining;
    struct lt_tls_context *tls; /* which it holds; or NULL */
    int64_t complaint_second;
    int complaints;           /* of handshakes, in that second */
    char bytes[LT_READ_SIZE]; /* every read goes here, so an idle conduit has no buffer */
};

struct lt_port {
    const struct lt_conduit_protocol *protocol;
    const struct lt_entrance *entrance;
    struct lt_listener_setup setup;
    struct lt_listener *listener;
    struct lt_pool *handshakes;
    struct lt_port_site *sites;
    size_t next_site;
    atomic_int_fast64_t conduits;
};

struct lt_conduit {
    uv_tcp_t tcp;
    struct lt_port_site *site;
    struct lt_link link;
    struct lt_letter arrival;
    int socket;
    char peer[INET6_ADDRSTRLEN];
    struct lt_secure *secure; /* NULL without TLS */
    struct lt_admission admission;

    int64_t deadline; /* on the loop's clock; 0 for none. Its protocol watches it. */
    size_t unwritten; /* at the last sweep */
    bool is_surplus;  /* past limits.connections */
    bool is_reading;
    bool has_ended_input;
    bool is_on_pool; /* for a step of its handshake */
    bool is_lingering;
    bool is_closing;
    bool is_closed;
};

static inline const struct lt_listener_setup *lt_conduit_setup(const struct lt_conduit *conduit)
{
    return &conduit->site->port->setup;
}

static inline uv_stream_t *lt_conduit_stream(struct lt_conduit *conduit)
{
    return (uv_stream_t *)&conduit->tcp;
}

/* port.c: the functions of a kind of listener. */

void *lt_port_bind(const struct lt_conduit_protocol *protocol, struct lt_entrance *entrance, struct lt_error *error);
void lt_port_start(void *listener, const struct lt_listener_setup *setup);
void lt_port_renew_tls(void *listener, struct lt_tls_context *tls);
void lt_port_drain(void *listener);
void lt_port_free(void *listener, int64_t patience);

/* conduit.c */

/* Call on the site's loop, with `site`, `socket`, `peer` and `is_surplus` set. */
void lt_conduit_open(struct lt_conduit *conduit);
void lt_conduit_close(struct lt_conduit *conduit);
void lt_conduit_free_if_done(struct lt_conduit *conduit);

void lt_conduit_keep_reading(struct lt_conduit *conduit);
void lt_conduit_stop_reading(struct lt_conduit *conduit);
void lt_conduit_end_input(struct lt_conduit *conduit);

/* Sends no more, and drops what comes: closing with bytes unread would reset the connection, and the last reply with
 * it. */
void lt_conduit_linger(struct lt_conduit *conduit);

/* Sets the deadline. */
void lt_conduit_allow(struct lt_conduit *conduit, int64_t time);

/* Moves on the time from which a sender counts as stalled, by as much as `size` new bytes earn, and at most to now. So
 * a trickle holds no connection for ever. */
int64_t lt_conduit_heard_at(const struct lt_conduit *conduit, int64_t heard_at, size_t size);

/* Allows limits.stall_time anew if bytes have left since the last sweep. */
void lt_conduit_note_progress(struct lt_conduit *conduit);

/* Both take over `bytes`, which go to the socket as they are. lt_conduit_write() is true when all has left at once;
 * otherwise `then`, which may be NULL, is called later when it has, unless the conduit is closing. */
bool lt_conduit_write(struct lt_conduit *conduit, struct lt_buffer bytes, void (*then)(struct lt_conduit *conduit));
void lt_conduit_queue(struct lt_conduit *conduit, struct lt_buffer bytes, void (*then)(struct lt_conduit *conduit));

/* secure.c */

void lt_secure_open(struct lt_conduit *conduit);
void lt_secure_free(struct lt_conduit *conduit);

/* Takes bytes from the socket, and hands on what they hold. */
void lt_secure_take(struct lt_conduit *conduit, struct lt_text bytes);

/* Gives the client's certificate, or NULL. False when that client would no longer be let in. */
bool lt_secure_identify(struct lt_conduit *conduit, struct lt_credentials *credentials);

/* Sends a few bytes, and tells nobody when they have left. */
void lt_secure_send(struct lt_conduit *conduit, struct lt_text plain);

/* Frees `head`. `body` must last until `sent` is called, which may be before this returns. */
void lt_secure_send_reply(struct lt_conduit *conduit, struct lt_buffer *head, struct lt_text body,
                          void (*sent)(struct lt_conduit *conduit));

/* Replaces the bytes with those that the caller must write next. */
void lt_secure_encrypt(struct lt_conduit *conduit, struct lt_buffer *bytes);

/* Sends the last alert, if the socket has room for it. */
void lt_secure_end(struct lt_conduit *conduit);

#endif
