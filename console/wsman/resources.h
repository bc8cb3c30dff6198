/* The resources of /wsman, as operations of the management service. */
#ifndef LT_CONSOLE_WSMAN_RESOURCES_H
#define LT_CONSOLE_WSMAN_RESOURCES_H

#include "base/text.h"

#define LT_NS_MANAGEMENT "urn:lather:management:1"
#define LT_NS_TRANSFER "http://schemas.xmlsoap.org/ws/2004/09/transfer"

enum {
    LT_MOST_CHANGES = 4
};

/* What a Put calls when it gives `member` another value than it has. With no `value`, for any such value; and
 * with no member, for any Put. */
struct lt_wsman_change {
    const char *operation;
    const char *member;
    const char *value;
};

/* An operation is given those members of the resource that it has inputs for. */
struct lt_wsman_resource {
    const char *name; /* of its element in the management service's schema, and the end of its URI */
    const char *key;  /* its one selector */
    const char *list; /* each of these is an operation; those after this may be NULL */
    const char *get;  /* without it, the listing is short, and is searched */
    const char *create;
    const char *remove;
    struct lt_wsman_change changes[LT_MOST_CHANGES];
};

extern const struct lt_wsman_resource lt_wsman_resources[];
extern const size_t lt_wsman_resource_count;

enum lt_verb {
    LT_GET,
    LT_PUT,
    LT_CREATE,
    LT_DELETE,
    LT_VERB_COUNT,
};

/* The names of WS-Transfer's operations. */
extern const char *const lt_verbs[LT_VERB_COUNT];

bool lt_wsman_takes(const struct lt_wsman_resource *resource, enum lt_verb verb);

#endif
