/* The parsed form of an expression, which only this folder sees. */
#ifndef LT_BASE_EXPRESSION_TREE_H
#define LT_BASE_EXPRESSION_TREE_H

#include "base/expression/expression.h"

enum {
    LT_LONGEST_EXPRESSION = 64 * 1024,
    /* Every walk of a tree recurses, so this bounds the stack. */
    LT_DEEPEST_EXPRESSION = 200,
};

/* The comments give the operands. NOT LIKE, IS NOT NULL and the like are a NOT above the plain form. */
enum lt_tree_operation {
    LT_OP_LITERAL,
    LT_OP_VARIABLE,
    LT_OP_MEMBER, /* owner */
    LT_OP_INDEX,  /* owner, index */
    LT_OP_CALL,   /* the arguments */
    LT_OP_CASE,   /* condition, result, condition, result ... and last the result of ELSE */

    LT_OP_NEGATE,
    LT_OP_ADD,
    LT_OP_SUBTRACT,
    LT_OP_MULTIPLY,
    LT_OP_DIVIDE,
    LT_OP_REMAINDER,
    LT_OP_JOIN,

    LT_OP_EQUAL,
    LT_OP_UNEQUAL,
    LT_OP_LESS,
    LT_OP_AT_MOST,
    LT_OP_GREATER,
    LT_OP_AT_LEAST,
    LT_OP_BETWEEN, /* subject, low, high */
    LT_OP_IN,      /* subject, candidates */
    LT_OP_IN_LIST, /* subject, list */
    LT_OP_LIKE,    /* subject, pattern and perhaps the escape */
    LT_OP_IS_NULL,

    LT_OP_NOT,
    LT_OP_AND,
    LT_OP_OR,
};

struct lt_expression {
    enum lt_tree_operation operation;
    int depth;
    size_t offset; /* in the source, of the name, literal or operator */
    union {
        const struct lt_value *literal;
        const char *name; /* of a variable or a member */
        const struct lt_function *function;
    };
    const struct lt_expression **operands;
    size_t count;
};

/* The operator as it is written: "+", "LIKE". */
const char *lt_operation_name(enum lt_tree_operation operation);

/* The value of a literal, or NULL for any other expression. */
static inline const struct lt_value *lt_expression_literal(const struct lt_expression *expression)
{
    return expression->operation == LT_OP_LITERAL ? expression->literal : NULL;
}

#endif
