/* When a subscription expires: what its subscriber asks for, what is granted, and how that is said. */
#ifndef LT_EVENTING_SOAP_EXPIRY_H
#define LT_EVENTING_SOAP_EXPIRY_H

#include "base/calendar.h"
#include "eventing/soap/call.h"

/* The last whole second that can be written. */
#define LT_LATEST_EXPIRY (LT_LAST_TIME / 1000 * 1000)

struct lt_expiry_wish {
    const char *text; /* a duration or a dateTime; NULL for the longest that there is */
    bool is_nil;      /* it is never to expire */
    bool takes_less;
};

/* Sets the call's `terms.expires_at`, or makes the fault for `refusal`. */
bool lt_expiry_grant(struct lt_event_call *call, struct lt_expiry_wish wish, enum lt_refusal refusal);

/* Renews the subscription that the request names. */
enum lt_move lt_expiry_renew(struct lt_event_call *call, struct lt_expiry_wish wish, lt_event_step *answer);

/* In the form that was asked for. */
char *lt_expiry_text(const struct lt_event_call *call);

/* As a dateTime. For a subscription that never expires, it is ten years away. */
char *lt_expiry_time(const struct lt_event_call *call);

/* A clock's reading as a dateTime. */
char *lt_time_text(struct lt_arena *arena, int64_t time);

#endif
