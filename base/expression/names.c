#include "base/expression/names.h"

#include "base/expression/tree.h"

void lt_expression_each_name(const struct lt_expression *expression,
                             void (*visit)(void *visitor, const char *name, const char *member), void *visitor)
{
    if (expression->operation == LT_OP_VARIABLE)
        visit(visitor, expression->name, NULL);
    else if (expression->operation == LT_OP_MEMBER && expression->operands[0]->operation == LT_OP_VARIABLE)
        visit(visitor, expression->operands[0]->name, expression->name);
    else
        for (size_t i = 0; i < expression->count; i++)
            lt_expression_each_name(expression->operands[i], visit, visitor);
}
