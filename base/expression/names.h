/* The variables that an expression names. */
#ifndef LT_BASE_EXPRESSION_NAMES_H
#define LT_BASE_EXPRESSION_NAMES_H

#include "base/expression/expression.h"

/* Visits each `$name`. `member` is that of `$name.member`, or else NULL. */
void lt_expression_each_name(const struct lt_expression *expression,
                             void (*visit)(void *visitor, const char *name, const char *member), void *visitor);

#endif
