/* Example values that a contract's schemas accept, the same each time. Optional fields are filled as deep as keeps an
 * example readable, and a type does not occur inside itself unless it must. The values are in `arena`.
 * NULL, with LT_INVALID_INPUT, where the schema allows no value, or none that we can find. */
#ifndef LT_CONTRACT_EXAMPLE_H
#define LT_CONTRACT_EXAMPLE_H

#include "contract/contract.h"

/* Of `&operation->request` or `&operation->reply`, with its headers: a value for lt_message_encode(). */
const struct lt_value *lt_message_example(struct lt_arena *arena, const struct lt_bound_message *message,
                                          struct lt_error *error);

/* Of one element; that of a declared fault gives a value for lt_detail_encode(). */
const struct lt_value *lt_element_example(struct lt_arena *arena, const struct lt_element *element,
                                          struct lt_error *error);

#endif
