/* What the parts of the comparison share. An old type and the new one in its place make a pair. Each pair is compared
 * once, from a queue, so recursion ends and takes no stack; its changes then go to each operation that reaches it. */
#ifndef LT_CONTRACT_DIFF_COMPARING_H
#define LT_CONTRACT_DIFF_COMPARING_H

#include "contract/diff.h"
#include "contract/schema.h"

enum lt_direction {
    LT_IN_REQUEST,
    LT_IN_REPLY,
    LT_IN_FAULT,
};

struct lt_pair {
    const struct lt_schema_type *older;
    const struct lt_schema_type *newer;
    enum lt_direction direction;
    const char *path;            /* where it was first met; NULL for the body itself */
    struct lt_value *operations; /* shared by its changes; NULL while it has none */
    struct lt_pair **inner;
    size_t inner_count;
    const void *visitor;
};

struct lt_comparing {
    struct lt_arena *arena;
    struct lt_names *names; /* of pairs, and of changes that are told once */
    struct lt_pair **pairs;
    size_t pair_count;
    struct lt_changes changes;
    int64_t steps_left;
};

static inline bool lt_comparing_spend(struct lt_comparing *comparing, size_t steps)
{
    comparing->steps_left -= (int64_t)steps;
    return comparing->steps_left >= 0;
}

/* An old operation and its successor, with a pair for each direction that holds its messages. */
struct lt_match {
    struct lt_comparing *comparing;
    const struct lt_contract_operation *older;
    const struct lt_contract_operation *newer;
    struct lt_pair roots[LT_IN_FAULT + 1];
};

/* Of each address that the new contract has. */
static inline struct lt_symbol lt_address_symbol(const char *address)
{
    return (struct lt_symbol){LT_SYMBOL_PORT, {.local = address}};
}

/* operations.c. The same words about several operations, or about several bindings of one, are one change. */
void lt_operation_note(struct lt_comparing *comparing, const char *operation, enum lt_harm harm, const char *format,
                       ...) LT_PRINTF(4, 5);

/* bindings.c. It queues the types of the messages. */
void lt_compare_operation(struct lt_match *match);

/* types.c */

/* `key` is of a field of the pair, or NULL. */
void lt_pair_note(struct lt_comparing *comparing, struct lt_pair *pair, enum lt_harm harm, const char *key,
                  const char *format, ...) LT_PRINTF(5, 6);

/* Notes how the declarations differ, and queues their types. */
void lt_compare_elements(struct lt_comparing *comparing, struct lt_pair *outer, const char *key,
                         const struct lt_element *older, const struct lt_element *newer);

void lt_compare_types(struct lt_comparing *comparing, struct lt_pair *pair);

/* The field of `type` that is, on the wire, what `field` is in another type; or NULL. */
const struct lt_schema_field *lt_same_field(const struct lt_schema_type *type, const struct lt_schema_field *field);

/* simple_types.c */

/* Notes how the texts of the two differ. */
void lt_compare_simple(struct lt_comparing *comparing, struct lt_pair *pair, const char *key,
                       const struct lt_simple *older, const struct lt_simple *newer);

/* content.c: the order of elements, and which may stand together. */
void lt_compare_order(struct lt_comparing *comparing, struct lt_pair *pair);
void lt_compare_groups(struct lt_comparing *comparing, struct lt_pair *pair);

#endif
