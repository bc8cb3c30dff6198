/* The messages of WS-Discovery 1.1 and 2005/04 in ad hoc mode, and the matching of probes. It does no I/O. */
#ifndef LT_MESSAGE_DISCOVERY_DISCOVERY_H
#define LT_MESSAGE_DISCOVERY_DISCOVERY_H

#include "base/xml.h"
#include "message/soap.h"

#define LT_DISCOVERY_GROUP "239.255.255.250:3702"

enum {
    LT_DISCOVERY_VERSIONS = 2,
    LT_MOST_DISCOVERY_TERMS = 64, /* the types, the scopes or the addresses of one target or probe */
};

struct lt_discovery_version {
    const char *name;
    const char *ns;
    const char *addressing_ns;
    const char *anonymous;
    const char *to_all;
    const char *prefix_rule; /* the usual rule for scopes, below `ns` */
};

extern const struct lt_discovery_version lt_discovery_versions[LT_DISCOVERY_VERSIONS];

/* A service that can be found, or what is asked of one. Each member may be absent. */
struct lt_target {
    const char *address;           /* its name, which is not where it is reached */
    const struct lt_value *types;  /* a list of `{NAMESPACE}NAME` */
    const struct lt_value *scopes; /* a list of URIs */
    const char *match_by;
    const struct lt_value *urls; /* a list */
    int64_t metadata_version;
};

enum lt_discovery_kind {
    LT_HELLO,
    LT_BYE,
    LT_PROBE,
    LT_PROBE_MATCHES,
    LT_RESOLVE,
    LT_RESOLVE_MATCHES,
};

struct lt_discovery_message {
    const struct lt_discovery_version *version;
    const struct lt_soap_version *soap;
    enum lt_discovery_kind kind;
    const char *id;
    const char *relates_to; /* or NULL */
    int64_t instance;       /* with `number`, its AppSequence; or 0 */
    int64_t number;
    const struct lt_target *targets; /* one, or any number of matches */
    size_t target_count;
};

struct lt_text lt_discovery_write(struct lt_arena *arena, const struct lt_discovery_message *message);

/* False for what is none, or has no MessageID, or asks for its reply at another address (1.1 §8.1). It passes over the
 * AppSequence and the metadata's version. */
bool lt_discovery_read(struct lt_arena *arena, struct lt_text datagram, const struct lt_limits *limits,
                       struct lt_discovery_message *message);

/* A list of the words of `text`, which may be NULL. It stops one past LT_MOST_DISCOVERY_TERMS. */
const struct lt_value *lt_discovery_words(struct lt_arena *arena, const char *text);

/* Whether it has the form `{NAMESPACE}NAME`. */
bool lt_is_discovery_type(const char *type);

/* Whether a Probe or a Resolve asks for the target, which has lists of types and scopes (match.c). */
bool lt_discovery_matches(struct lt_arena *scratch, const struct lt_discovery_message *question,
                          const struct lt_target *target);

#endif
