/* Makes a client's policy from what a WSDL asks and the keys that the user gives. */
#ifndef LT_CLIENT_SOAP_AGREEMENT_H
#define LT_CLIENT_SOAP_AGREEMENT_H

#include "client/request.h"
#include "contract/contract.h"
#include "message/policy.h"

struct lt_client_settings {
    const struct lt_node *security; /* or NULL */
    struct lt_place place;          /* for mistakes */
    const struct lt_access *access;
    bool are_options; /* of a command, and named so in mistakes */
};

/* Lives in the reader's arena. */
struct lt_agreement {
    const struct lt_policy *policy; /* or NULL */
    bool needs_https;
};

/* Settings that have `require`, or are `none`, outrank the WSDL. */
struct lt_agreement lt_agreement_read(struct lt_reader *reader, const struct lt_client_settings *settings,
                                      const struct lt_contract_operation *operation);

/* Whether one agreement serves both operations. */
bool lt_offers_equal(struct lt_policy_offer left, struct lt_policy_offer right);

#endif
