/* An HTTP call on a loop: a request with its login, its redirects and its time limit.
 *
 * A redirect is followed within the same server: that of a GET or HEAD, and a 307 or 308 of any request. Any other is
 * the reply. */
#ifndef LT_CLIENT_HTTP_CALL_H
#define LT_CLIENT_HTTP_CALL_H

#include "client/http/tokens.h"
#include "client/round_trip.h"

/* Lives inside whatever it is about. It starts zeroed but for `request` and `outcome.error.arena`. */
struct lt_http_call {
    struct lt_request request; /* ends with the URL that gave the reply */
    /* Has an error only where no whole reply came. Otherwise its effect is what the status says, in case the caller
     * takes the reply for a failure. */
    struct lt_outcome outcome;
    const char *origin; /* of the URL, for messages */

    /* Its own. */
    void (*done)(struct lt_http_call *call);
    struct lt_access access; /* as it was given: in the request, a token takes its place */
    struct lt_round_trip trip;
    struct lt_token_wait wait;
    struct lt_timer timer;
    int redirects;
    bool is_waiting;
    bool has_new_token;
    bool was_repeated;
    bool is_late;
};

/* Either fails at once with nothing sent, or calls `done` later. */
bool lt_http_start(struct lt_http_call *call, void (*done)(struct lt_http_call *call));

/* Ends a call that is under way: `done` is called before this returns. */
void lt_http_cancel(struct lt_http_call *call);

/* `text` without the credential that the call sent, which a refusal may repeat in a form that the app's settings do not
 * have. The body of a reply whose status is no success has been masked already. */
const char *lt_http_mask(const struct lt_http_call *call, struct lt_arena *arena, const char *text);

#endif
