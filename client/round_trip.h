/* One request to one URL and its reply, by the transport of the URL's scheme. It knows whether the request left.
 * Redirects, tokens, the time limit and the meaning of a status are for client/http/call.h. */
#ifndef LT_CLIENT_ROUND_TRIP_H
#define LT_CLIENT_ROUND_TRIP_H

#include "client/request.h"
#include "client/url.h"

enum {
    LT_LONGEST_GUARDED_BODY = 64 * 1024 /* of a reply; the rest is dropped */
};

/* Lives inside whatever it is about. */
struct lt_round_trip {
    const struct lt_request *request;
    struct lt_outcome *outcome; /* an error only where no whole reply came */
    void (*done)(struct lt_round_trip *trip);

    struct lt_url url;
    const char *redirect; /* the whole URL that the reply points to, or NULL */
    bool was_repeated;    /* an earlier copy of the request got no answer */
    bool was_distrusted;  /* one side would not have the other's certificate, as far as the transport tells */

    bool was_barred; /* from an address, by the guard */
    bool was_allowed;
    void *state; /* the transport's own; it may live in the arena of the outcome's error */
};

/* Either fails at once with nothing sent, or calls `done` later. */
bool lt_round_trip_start(struct lt_round_trip *trip, const struct lt_request *request, struct lt_outcome *outcome,
                         void (*done)(struct lt_round_trip *trip));

/* `done` is called before this returns, with an error of kind LT_CANCELLED. */
void lt_round_trip_cancel(struct lt_round_trip *trip);

/* Reads the request's URL, unless that has been done. */
bool lt_request_url(const struct lt_request *request, struct lt_url *url, struct lt_error *error);

/* Whether lt_direct_transport takes the request in libcurl's place. */
bool lt_goes_directly(const struct lt_request *request);

/* For transports: whether the request's guard allows `address`, which is in digits. When it has allowed none, the error
 * is that of lt_guard_refuse(). */
bool lt_round_trip_may_reach(struct lt_round_trip *trip, const char *address);

/* For HTTP: what to call a reply whose head, or whose body, cannot grow to `size`; NULL where it can. */
const char *lt_head_excess(struct lt_arena *arena, const struct lt_request *request, int64_t size);
const char *lt_reply_excess(struct lt_arena *arena, const struct lt_request *request, size_t size);

#endif
