/* What a WSDL's policies ask of an operation's callers, as alternatives of which one must be met (WS-Policy 1.5 §4.1).
 */
#ifndef LT_CONTRACT_TERMS_H
#define LT_CONTRACT_TERMS_H

#include "base/text.h"
#include "message/reliable/version.h"

enum lt_term {
    LT_TERM_ASYMMETRIC = 1 << 0, /* without it, the transport protects the parts */
    LT_TERM_HTTPS = 1 << 1,
    LT_TERM_USERNAME = 1 << 2,
    LT_TERM_DIGEST = 1 << 3,
    LT_TERM_LOGIN_SUFFICES = 1 << 4, /* in place of a UsernameToken */
    LT_TERM_SIGNED_TOKEN = 1 << 5,
    LT_TERM_ENCRYPTED_TOKEN = 1 << 6,
    LT_TERM_TIMESTAMP = 1 << 7,
    LT_TERM_UNSTAMPED_REPLY = 1 << 8,
    LT_TERM_CLIENT_SIGNS = 1 << 9, /* it has a token to sign with */
    LT_TERM_SERVER_SIGNS = 1 << 10,
    LT_TERM_SIGNED_REQUEST = 1 << 11,
    LT_TERM_SIGNED_REPLY = 1 << 12,
    LT_TERM_ENCRYPTED_REQUEST = 1 << 13,
    LT_TERM_ENCRYPTED_REPLY = 1 << 14,
    LT_TERM_ENCRYPT_FIRST = 1 << 15,
    LT_TERM_CONFIRMATION = 1 << 16,
    LT_TERM_TOKEN_LEFT_OUT = 1 << 17, /* the client's certificate is named, and not sent */
    LT_TERM_CLIENT_BY_IDENTIFIER = 1 << 18,
    LT_TERM_CLIENT_BY_THUMBPRINT = 1 << 19,
    LT_TERM_SERVER_BY_IDENTIFIER = 1 << 20,
    LT_TERM_SERVER_BY_THUMBPRINT = 1 << 21,
    LT_TERM_RELIABLE = 1 << 24,
    LT_TERM_RELIABLE_2005 = 1 << 25,
    LT_TERMS_OF_RELIABILITY = LT_TERM_RELIABLE | LT_TERM_RELIABLE_2005,
    LT_TERM_STRICT_LAYOUT = 1 << 22,
    LT_TERM_SIGNED_FIELDS = 1 << 23, /* the service takes HTTP fields as signed header blocks */
};

struct lt_alternative {
    unsigned asked;       /* of enum lt_term */
    const char *obstacle; /* an assertion that we cannot honour, or NULL */
    const char *suite;    /* its name; this and the next two may be NULL */
    const char *hash;     /* as in `algorithms:` */
    const char *cipher;   /* NULL also for a suite that we cannot encrypt with */
};

struct lt_policy_offer {
    struct lt_alternative *alternatives; /* in the WSDL's order; none where it asks nothing */
    size_t count;
    bool has_mtom; /* whether as a demand or as an option */
};

static inline bool lt_alternatives_equal(const struct lt_alternative *left, const struct lt_alternative *right)
{
    return left->asked == right->asked && lt_same(left->obstacle, right->obstacle) &&
           lt_same(left->suite, right->suite) && lt_same(left->hash, right->hash) &&
           lt_same(left->cipher, right->cipher);
}

/* The version of WS-ReliableMessaging to use where no alternative within our reach does without; otherwise NULL. */
static inline const struct lt_reliable_version *lt_offer_reliability(struct lt_policy_offer offer)
{
    unsigned asked = 0;
    for (size_t i = 0; i < offer.count; i++) {
        if (!(offer.alternatives[i].asked & LT_TERMS_OF_RELIABILITY) && !offer.alternatives[i].obstacle)
            return NULL;
        asked |= offer.alternatives[i].asked & LT_TERMS_OF_RELIABILITY;
    }
    return asked ? lt_reliable_version_of(asked & LT_TERM_RELIABLE ? LT_NS_RELIABLE : LT_NS_RELIABLE_2005) : NULL;
}

#endif
