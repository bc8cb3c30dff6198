/* A contract's operations and the shapes of their values, as one value for people and programs to read. */
#ifndef LT_CONTRACT_OUTLINE_H
#define LT_CONTRACT_OUTLINE_H

#include "contract/contract.h"

/* Has `operations`, one for each binding of each, or only those that are `named`; `ports`; and `types`, with each type
 * that they use once. So recursion costs nothing. docs/wsdl.md has the members. */
const struct lt_value *lt_contract_outline(struct lt_arena *arena, const struct lt_contract *contract,
                                           const char *named);

/* Such as `rpc/encoded`. */
const char *lt_operation_style(const struct lt_contract_operation *operation);

/* What one of a policy's alternatives asks, such as `https, username`; or `nothing`. */
const char *lt_alternative_words(struct lt_arena *arena, const struct lt_alternative *alternative);

#endif
