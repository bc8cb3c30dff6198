/* What the status of a reply says about the request. */
#ifndef LT_CLIENT_HTTP_STATUS_H
#define LT_CLIENT_HTTP_STATUS_H

#include "client/request.h"

static inline bool lt_status_is_success(int status)
{
    return status >= 200 && status < 300;
}

/* What a request did, if its reply counts as a failure. `only_reads` is for a request that never changes anything. */
enum lt_effect lt_status_effect(const struct lt_wire *reply, bool only_reads);

/* The milliseconds that a reply's Retry-After asks for, up to an hour; 0 without one that can be read. */
int64_t lt_status_retry_after(const struct lt_wire *reply, int64_t now);

/* Sets an error with a code such as `Http404`, whose reason shows a body that is short text, and names a web page. */
void lt_status_explain(const struct lt_wire *reply, const char *origin, struct lt_error *error);

#endif
