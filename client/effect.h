/* What a failed call did to the world outside. It decides whether the call may be made again. */
#ifndef LT_CLIENT_EFFECT_H
#define LT_CLIENT_EFFECT_H

/* The store holds these numbers. */
enum lt_effect {
    LT_REJECTED,        /* it was carried out, or read, and the answer was no */
    LT_NOT_SENT,        /* it never started, or never reached the peer, or the peer said that it did nothing */
    LT_OUTCOME_UNKNOWN, /* it may have taken effect */
};

#endif
