/* A way to carry a request and its reply, chosen by the URL's scheme. Whatever it is, it speaks in HTTP's terms: a
 * method, fields, a body and a status. */
#ifndef LT_CLIENT_TRANSPORT_H
#define LT_CLIENT_TRANSPORT_H

#include "base/text.h"

struct lt_round_trip;

struct lt_transport {
    const char *scheme;
    int usual_port; /* 0 where a URL must name one */
    bool is_secure;
    bool is_http;  /* so it can go through a proxy, and be redirected */
    bool is_lossy; /* a request or its reply may vanish without a sign */

    /* Either sets the outcome's error and returns false, with nothing sent; or later, and once, fills in the outcome
     * (the reply with its status, or an error and its effect) and calls `trip->done`. It asks
     * lt_round_trip_may_reach() before it uses an address, and keeps what a loop's calls share in
     * lt_transfers_state(). The time limit is not its concern: that comes as a cancellation. */
    bool (*start)(struct lt_round_trip *trip);
    /* Ends the trip in that way before it returns, with an error of kind LT_CANCELLED. */
    void (*cancel)(struct lt_round_trip *trip);
    /* May be set where `is_lossy`: whether a trip that is under way gets an answer or fails all the same. */
    bool (*is_carried)(const struct lt_round_trip *trip);
};

/* That of the scheme with which `url` begins, or NULL. */
const struct lt_transport *lt_transport_of(const char *url);

/* Such as `http://, https:// or soap.tcp://`. */
const char *lt_transport_schemes(struct lt_arena *arena);

extern const struct lt_transport lt_http_transport;
extern const struct lt_transport lt_https_transport;
extern const struct lt_transport lt_direct_transport;
extern const struct lt_transport lt_tcp_transport;
extern const struct lt_transport lt_tcps_transport;
extern const struct lt_transport lt_udp_transport;
extern const struct lt_transport lt_udps_transport; /* for binary streams alone, so lists leave it out */

#endif
