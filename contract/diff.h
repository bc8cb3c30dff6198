/* What a new version of a contract does to callers that were made for the old one. They send by the old schema and the
 * service reads by the new, and with replies it is the other way round; so the same change can break one and not the
 * other. */
#ifndef LT_CONTRACT_DIFF_H
#define LT_CONTRACT_DIFF_H

#include "contract/contract.h"

enum lt_harm {
    LT_HARM_BREAKS,
    LT_HARM_MAY_BREAK, /* it depends on the caller, as on whether it validates replies */
    LT_HARM_NONE,
};

struct lt_change {
    enum lt_harm harm;
    const char *message; /* `request`, `reply` or `fault`; NULL for a change of the operation itself */
    const char *path;    /* the shortest in that message of the first operation, or NULL */
    const char *words;
    const struct lt_value *operations; /* a list of the names of those that it touches */
};

struct lt_changes {
    struct lt_change *all; /* the most harmful first; a change in a type that is used in many places is there once */
    size_t count;
};

/* Fails only where the comparison would take more than its limit of steps. */
bool lt_contract_diff(struct lt_arena *arena, const struct lt_contract *older, const struct lt_contract *newer,
                      struct lt_changes *changes, struct lt_error *error);

#endif
