#include <math.h>

#include "base/convert.h"
#include "base/decimal.h"
#include "base/expression/operators.h"
#include "base/scalar.h"

enum {
    DECIMAL_COST = 500,
    DIGIT_COST = 32,
};

struct calculation {
    const struct lt_evaluation *evaluation;
    enum lt_tree_operation operation;
    const struct lt_value *left;
    const struct lt_value *right;
};

/* The calculation as a message shows it: `1 / 0`. */
static const char *describe(const struct calculation *calculation)
{
    const struct lt_evaluation *evaluation = calculation->evaluation;
    return lt_arena_format(evaluation->error->arena, "%s %s %s", lt_evaluation_describe(evaluation, calculation->left),
                           lt_operation_name(calculation->operation),
                           lt_evaluation_describe(evaluation, calculation->right));
}

static bool calculate_decimals(const struct calculation *calculation, const struct lt_value **result)
{
    static const struct lt_value *(*const operations[])(struct lt_arena *, struct lt_text, struct lt_text) = {
        [LT_OP_ADD] = lt_decimal_add,
        [LT_OP_SUBTRACT] = lt_decimal_subtract,
        [LT_OP_MULTIPLY] = lt_decimal_multiply,
        [LT_OP_DIVIDE] = lt_decimal_divide,
        [LT_OP_REMAINDER] = lt_decimal_remainder,
    };
    struct lt_arena *arena = calculation->evaluation->arena;
    struct lt_text left = lt_scalar_text(arena, calculation->left);
    struct lt_text right = lt_scalar_text(arena, calculation->right);
    size_t cost = DECIMAL_COST + DIGIT_COST * (left.size + right.size);
    if (!lt_evaluation_spend(calculation->evaluation, calculation->operation == LT_OP_DIVIDE ? 8 * cost : cost))
        return false;
    *result = operations[calculation->operation](arena, left, right);
    return *result || lt_evaluation_fail(calculation->evaluation,
                                         "the result of %s has more than %d digits; round() its operands first",
                                         lt_operation_name(calculation->operation), LT_DECIMAL_DIGITS);
}

static bool calculate_longs(const struct calculation *calculation, const struct lt_value **result)
{
    int64_t left = calculation->left->integer;
    int64_t right = calculation->right->integer;
    int64_t answer;
    bool overflows = false;
    switch (calculation->operation) {
    case LT_OP_ADD:
        overflows = __builtin_add_overflow(left, right, &answer);
        break;
    case LT_OP_SUBTRACT:
        overflows = __builtin_sub_overflow(left, right, &answer);
        break;
    case LT_OP_MULTIPLY:
        overflows = __builtin_mul_overflow(left, right, &answer);
        break;
    case LT_OP_DIVIDE:
        if ((left == INT64_MIN && right == -1) || left % right)
            return calculate_decimals(calculation, result);
        answer = left / right;
        break;
    default:
        answer = right == -1 ? 0 : left % right; /* INT64_MIN % -1 traps */
    }
    if (overflows)
        return lt_evaluation_fail(calculation->evaluation,
                                  "%s overflows a long; put decimal() around one side to keep every digit",
                                  describe(calculation));
    *result = lt_value_long(calculation->evaluation->arena, answer);
    return true;
}

static double calculate_doubles(enum lt_tree_operation operation, double left, double right)
{
    switch (operation) {
    case LT_OP_ADD:
        return left + right;
    case LT_OP_SUBTRACT:
        return left - right;
    case LT_OP_MULTIPLY:
        return left * right;
    case LT_OP_DIVIDE:
        return left / right;
    default:
        return fmod(left, right);
    }
}

const char *lt_arithmetic_advice(enum lt_tree_operation operation, unsigned kinds)
{
    if (kinds & LT_MOMENT_KINDS)
        return "; use date_add() or date_diff()";
    if (operation == LT_OP_ADD && kinds == LT_KIND(LT_STRING))
        return "; join text with ||";
    return operation == LT_OP_ADD && kinds == LT_KIND(LT_LIST) ? "; use sum(), append() or concat()" : "";
}

static bool fail_no_number(const struct lt_evaluation *evaluation, enum lt_tree_operation operation,
                           const struct lt_value *value)
{
    return lt_evaluation_fail(evaluation, "%s needs a number, found %s%s", lt_operation_name(operation),
                              lt_evaluation_describe(evaluation, value),
                              lt_arithmetic_advice(operation, LT_KIND(value->kind)));
}

/* The number that `value` is beside `other`, or NULL. A string takes the other's kind where it can, and a double that
 * JSON wrote is taken at its word beside a decimal. */
static const struct lt_value *number_beside(struct lt_arena *arena, const struct lt_value *value,
                                            const struct lt_value *other)
{
    bool adapts = value->kind == LT_STRING ? lt_kind_is_number(other->kind)
                                           : value->kind == LT_DOUBLE && value->digits && other->kind == LT_DECIMAL;
    const struct lt_value *adapted = adapts ? lt_convert_scalar(arena, lt_type_of_kind(other->kind), value) : NULL;
    return adapted ? adapted : lt_as_number(arena, value);
}

static bool is_zero(const struct lt_value *number)
{
    return number->kind == LT_DECIMAL ? lt_decimal_is_zero(number->text) : lt_number_real(number) == 0;
}

bool lt_calculate(const struct lt_evaluation *evaluation, enum lt_tree_operation operation, const struct lt_value *left,
                  const struct lt_value *right, const struct lt_value **result)
{
    if (lt_value_is_null(left) || lt_value_is_null(right)) {
        *result = &lt_null;
        return true;
    }
    struct calculation calculation = {evaluation, operation, number_beside(evaluation->arena, left, right),
                                      number_beside(evaluation->arena, right, left)};
    if (!calculation.left || !calculation.right)
        return fail_no_number(evaluation, operation, calculation.left ? right : left);
    left = calculation.left;
    right = calculation.right;
    if ((operation == LT_OP_DIVIDE || operation == LT_OP_REMAINDER) && is_zero(right))
        return lt_evaluation_fail(evaluation, "division by zero in %s; nullif(divisor, 0) gives NULL instead",
                                  describe(&calculation));
    if (left->kind == LT_LONG && right->kind == LT_LONG)
        return calculate_longs(&calculation, result);
    if (left->kind != LT_DOUBLE && right->kind != LT_DOUBLE)
        return calculate_decimals(&calculation, result);
    *result =
        lt_value_double(evaluation->arena, calculate_doubles(operation, lt_number_real(left), lt_number_real(right)));
    return true;
}

static const struct lt_value *negate_double(struct lt_arena *arena, const struct lt_value *number)
{
    struct lt_value *negated = LT_NEW(arena, struct lt_value);
    *negated = (struct lt_value){.kind = LT_DOUBLE, .real = -number->real};
    if (number->digits)
        negated->digits = number->digits[0] == '-' ? number->digits + 1 : lt_arena_format(arena, "-%s", number->digits);
    return negated;
}

bool lt_negate(const struct lt_evaluation *evaluation, const struct lt_value *value, const struct lt_value **result)
{
    static const struct lt_value zero = {.kind = LT_LONG};
    if (lt_value_is_null(value)) {
        *result = &lt_null;
        return true;
    }
    const struct lt_value *number = lt_as_number(evaluation->arena, value);
    if (!number || number->kind != LT_DOUBLE)
        return lt_calculate(evaluation, LT_OP_SUBTRACT, &zero, value, result);
    *result = negate_double(evaluation->arena, number);
    return true;
}
