#include "base/expression/tree.h"

const char *lt_operation_name(enum lt_tree_operation operation)
{
    static const char *const names[] = {
        [LT_OP_CASE] = "WHEN",  [LT_OP_NEGATE] = "-",    [LT_OP_ADD] = "+",           [LT_OP_SUBTRACT] = "-",
        [LT_OP_MULTIPLY] = "*", [LT_OP_DIVIDE] = "/",    [LT_OP_REMAINDER] = "%",     [LT_OP_JOIN] = "||",
        [LT_OP_EQUAL] = "=",    [LT_OP_UNEQUAL] = "<>",  [LT_OP_LESS] = "<",          [LT_OP_AT_MOST] = "<=",
        [LT_OP_GREATER] = ">",  [LT_OP_AT_LEAST] = ">=", [LT_OP_BETWEEN] = "BETWEEN", [LT_OP_IN] = "IN",
        [LT_OP_IN_LIST] = "IN", [LT_OP_LIKE] = "LIKE",   [LT_OP_IS_NULL] = "IS NULL", [LT_OP_NOT] = "NOT",
        [LT_OP_AND] = "AND",    [LT_OP_OR] = "OR",
    };
    return names[operation];
}

bool lt_expression_reads(const struct lt_expression *expression, const char *name, const char *member)
{
    if (expression->operation == LT_OP_VARIABLE)
        return lt_same(expression->name, name);
    bool is_member_of_variable =
        expression->operation == LT_OP_MEMBER && expression->operands[0]->operation == LT_OP_VARIABLE;
    if (member && is_member_of_variable && !lt_same(expression->name, member))
        return false;
    for (size_t i = 0; i < expression->count; i++)
        if (lt_expression_reads(expression->operands[i], name, member))
            return true;
    return false;
}

bool lt_expression_needs(const struct lt_expression *expression, const char *name)
{
    enum lt_tree_operation operation = expression->operation;
    if (operation == LT_OP_VARIABLE)
        return lt_same(expression->name, name);
    bool passes_null = operation == LT_OP_MEMBER || operation == LT_OP_INDEX || operation == LT_OP_NOT ||
                       (operation >= LT_OP_NEGATE && operation <= LT_OP_AT_LEAST);
    for (size_t i = 0; passes_null && i < expression->count; i++)
        if (lt_expression_needs(expression->operands[i], name))
            return true;
    return false;
}

static bool is_path(const struct lt_expression *expression)
{
    while (expression->operation == LT_OP_MEMBER || expression->operation == LT_OP_INDEX)
        expression = expression->operands[0];
    return expression->operation == LT_OP_VARIABLE;
}

bool lt_expression_any_path(const struct lt_expression *expression,
                            bool (*test)(const struct lt_expression *path, void *context), void *context)
{
    for (size_t i = 0; !is_path(expression) && i < expression->count; i++) {
        const struct lt_expression *operand = expression->operands[i];
        if (is_path(operand) ? test(operand, context) : lt_expression_any_path(operand, test, context))
            return true;
    }
    return false;
}
