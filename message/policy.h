/* A `security:` setting: what messages must have, and the keys for it. A server's says what it demands of requests, and
 * it secures its replies alike; a client's says what it does to its requests, and demands the same of replies. A policy
 * lives in the arena that it was read into, and never changes. */
#ifndef LT_MESSAGE_POLICY_H
#define LT_MESSAGE_POLICY_H

#include "io/keys.h"
#include "message/algorithms.h"

enum lt_requirement {
    LT_REQUIRE_USERNAME = 1,
    LT_REQUIRE_TIMESTAMP = 2,
    LT_REQUIRE_SIGNATURE = 4,
    LT_REQUIRE_ENCRYPTION = 8,
};

/* How a message that we send names a certificate. */
enum lt_key_reference {
    LT_BY_TOKEN,
    LT_BY_ISSUER_SERIAL,
    LT_BY_KEY_IDENTIFIER,
    LT_BY_THUMBPRINT,
};

struct lt_policy {
    unsigned requirements;       /* of requests */
    unsigned reply_requirements; /* of replies and faults */
    struct lt_keyring keyring;
    const struct lt_keyring *previous_keys; /* they only decrypt; each has a key and its certificate */
    size_t previous_key_count;
    X509 *recipient; /* whom we encrypt for; a server prefers the request's signer */
    int64_t clock_skew;
    int64_t lifetime; /* of a message, from its creation */
    bool encrypts_first;
    bool confirms_signatures;
    enum lt_key_reference key_reference;
    const struct lt_algorithm *algorithms[LT_ALGORITHM_KINDS]; /* of what we send */
    unsigned accepted_algorithms;                              /* by lt_algorithm_bit() */
    const struct lt_value *addresses; /* a server's: a list of what a signed wsa:To may name, or NULL for any host */

    /* A client's. */
    const char *user;
    const char *password;
    bool sends_digest;
    enum lt_key_reference recipient_reference; /* from a WSDL; LT_BY_TOKEN leaves it to `key_reference` */
};

/* An app's `security:`. */
struct lt_policies {
    const struct lt_policy *usual; /* NULL where the app has none */
    struct lt_service_policy {
        const char *service; /* the first level of its routes' paths */
        const struct lt_policy *policy;
    } * services;
    size_t service_count;
};

/* NULL for none. */
const struct lt_policy *lt_policy_of(const struct lt_policies *policies, const char *service);

/* `node` may be NULL, or `none`. `services` has the names that may differ, with a space between each two. */
struct lt_policies lt_policies_read(struct lt_reader *reader, const struct lt_node *node, const char *services);

/* The `security:` of something that calls out. NULL for a `node` that is NULL, or `none`. */
const struct lt_policy *lt_client_policy_read(struct lt_reader *reader, const struct lt_node *node);

/* The same for messages to addresses that callers give. It has no password to give away, and reads no reply. */
const struct lt_policy *lt_delivery_policy_read(struct lt_reader *reader, const struct lt_node *node);

/* For whoever outlasts the app. Takes NULL. */
const struct lt_policy *lt_policy_copy(struct lt_arena *arena, const struct lt_policy *policy);

/* A policy that demands nothing and has no keys, with the default of each other setting. */
struct lt_policy lt_plain_policy(void);

/* Adds an algorithm as `algorithms:` does; `named` starts as 0, and remembers the kinds. False for an unknown name. */
bool lt_policy_name_algorithm(struct lt_policy *policy, const char *name, unsigned *named);

/* Whether both its requests and its replies are encrypted. Takes NULL. */
static inline bool lt_policy_is_private(const struct lt_policy *policy)
{
    return policy && policy->requirements & policy->reply_requirements & LT_REQUIRE_ENCRYPTION;
}

/* Whether its messages may need more cryptography than a loop has time for. Takes NULL. */
static inline bool lt_policy_has_keys(const struct lt_policy *policy)
{
    return policy && (policy->keyring.key || policy->keyring.trust || policy->recipient);
}

#endif
