/* The ways in to a server: a kind of listener for each URL scheme. A listener makes each request an exchange, in HTTP's
 * terms: a method, a path, fields and a body. All that is here is called from a thread that is no loop's. */
#ifndef LT_CONTAINER_LISTENERS_H
#define LT_CONTAINER_LISTENERS_H

#include <stdatomic.h>

#include "io/listener.h"
#include "io/tls.h"
#include "message/exchange.h"

/* What a server's listeners hold together, against limits.connections and limits.buffered. */
struct lt_occupancy {
    atomic_int_fast64_t connections;
    atomic_int_fast64_t buffered;
    atomic_int_fast64_t replies[6]; /* so far, by the first digit of their status */
};

struct lt_listener_setup {
    struct lt_loop *const *loops; /* by their indexes */
    size_t loop_count;
    const struct lt_limits *limits;
    const struct lt_chain *chain;

    /* The endpoint for a request whose head has been read. It may set the exchange's error to refuse the request. What
     * it gives the exchange must be asked for anew if the exchange starts in a later turn of the loop. */
    const struct lt_endpoint *(*route)(void *router, struct lt_exchange *exchange);
    void *router;

    struct lt_tls_context *tls; /* NULL for none; a listener that keeps it holds it */
    struct lt_occupancy *occupancy;
    /* Whether a path that ends with a slash differs from the one without it. NULL where none does. */
    bool (*keeps_slash)(const void *router, struct lt_text path);
};

/* One `--listen`. It outlives its listener. */
struct lt_entrance {
    const struct lt_listener_kind *kind;
    struct sockaddr_storage address;
    const char *rest; /* of the URL, after the port; or empty */
    const char *root; /* `scheme://HOST:PORT`, once it is bound */
    void *listener;
};

struct lt_listener_kind {
    const char *scheme;
    const char *scheme_with_tls; /* where the app's `tls` turns it into another; or NULL */
    bool needs_tls;
    bool takes_rest; /* its URL may go on after the port */

    /* Takes the address, and puts the port that it got there. NULL on failure. */
    void *(*bind)(struct lt_entrance *entrance, struct lt_error *error);
    /* Returns once requests are taken. It copies `setup`. */
    void (*start)(void *listener, const struct lt_listener_setup *setup);
    /* For one that was started with TLS: new connections get these keys. May be NULL. */
    void (*renew_tls)(void *listener, struct lt_tls_context *tls);
    /* Takes no more requests, and interrupts those that wait with LT_SERVER_STOPPING. */
    void (*drain)(void *listener);
    /* After `drain`, or in place of `start`. It waits `patience` milliseconds for replies to leave, and then for the
     * exchanges that are left, which must be about to end. */
    void (*free)(void *listener, int64_t patience);
};

extern const struct lt_listener_kind lt_http_listener;
extern const struct lt_listener_kind lt_tcp_listener;
extern const struct lt_listener_kind lt_tcps_listener;
extern const struct lt_listener_kind lt_udp_listener;
extern const struct lt_listener_kind lt_udps_listener; /* for binary streams alone; its `tls` is for datagrams */

/* The first speaks HTTP. */
struct lt_entrances {
    struct lt_entrance *all;
    size_t count;
};

/* Reads a list with commas of HOST:PORT and URLs, into the error's arena. If none is for HTTP, `usual` is added. */
bool lt_entrances_read(const char *list, const char *usual, struct lt_entrances *entrances, struct lt_error *error);

bool lt_entrances_are_loopback(const struct lt_entrances *entrances);

/* Whether they can be served by an app with that `tls`, which may be NULL, and that has `security` (or waives it) or
 * not. */
bool lt_entrances_check(const struct lt_entrances *entrances, const struct lt_tls_context *tls, bool has_security,
                        struct lt_error *error);

/* The part of that which a reload can break: none may be a way round the client certificates that `tls` demands. */
bool lt_entrances_check_certificates(const struct lt_entrances *entrances, const struct lt_tls_context *tls,
                                     struct lt_error *error);

/* Binds all or none. Their roots are in the error's arena. */
bool lt_entrances_bind(struct lt_entrances *entrances, bool has_tls, struct lt_error *error);

void lt_entrances_start(const struct lt_entrances *entrances, const struct lt_listener_setup *setup);
void lt_entrances_renew_tls(const struct lt_entrances *entrances, struct lt_tls_context *tls);
void lt_entrances_drain(const struct lt_entrances *entrances);
void lt_entrances_free(const struct lt_entrances *entrances, int64_t patience);

#endif
