/* For parsers: each takes something from the start of `rest`, if it is there. */
#ifndef LT_BASE_SCAN_H
#define LT_BASE_SCAN_H

#include "base/text.h"

static inline bool lt_take_character(struct lt_text *rest, char character)
{
    if (!rest->size || rest->data[0] != character)
        return false;
    *rest = lt_text_from(*rest, 1);
    return true;
}

/* Empty where there are none. */
static inline struct lt_text lt_take_digits(struct lt_text *rest)
{
    struct lt_text digits = {rest->data, 0};
    while (digits.size < rest->size && lt_is_digit(rest->data[digits.size]))
        digits.size++;
    *rest = lt_text_from(*rest, digits.size);
    return digits;
}

#endif
