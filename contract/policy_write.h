/* Publishes a service's `security:` in its WSDL, as WS-SecurityPolicy 1.2, and its `reliable:`, as WS-RM Policy 1.1. */
#ifndef LT_CONTRACT_POLICY_WRITE_H
#define LT_CONTRACT_POLICY_WRITE_H

#include "base/buffer.h"
#include "message/policy.h"
#include "message/reliable/terms.h"

#define LT_NS_POLICY "http://www.w3.org/ns/ws-policy"
#define LT_NS_SECURITY_POLICY "http://docs.oasis-open.org/ws-sx/ws-securitypolicy/200702"

/* Of the attributes that say what the standard has no words for. */
#define LT_NS_OWN_POLICY "urn:lather:policy:1"

/* One of our own WSDLs with the policies attached to every binding. `policy` may be NULL. */
struct lt_text lt_wsdl_with_policy(struct lt_arena *arena, struct lt_text wsdl, const struct lt_policy *policy,
                                   const struct lt_reliable_terms *reliable);

/* The same for somebody else's WSDL, and only of what callers must do: elements to put into it, or none. */
struct lt_policy_markup {
    struct lt_text policies;
    struct lt_text of_binding; /* references to those, as are the next two */
    struct lt_text of_request;
    struct lt_text of_reply;
};

struct lt_policy_markup lt_policy_markup_of(struct lt_arena *arena, const struct lt_policy *policy,
                                            const struct lt_reliable_terms *reliable);

#endif
