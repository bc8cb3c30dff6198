#include <inttypes.h>
#include <math.h>

#include "base/convert.h"
#include "base/decimal.h"
#include "base/expression/functions.h"
#include "base/scalar.h"

/* The variant is the way to round. A double is rounded by the digits that it is written with, so 2.675e0 goes up. */
static bool run_round(struct lt_expression_call *call)
{
    const struct lt_value *number = call->arguments[0];
    int64_t places = call->count > 1 ? call->arguments[1]->integer : 0;
    if (number->kind == LT_LONG && places >= 0)
        return lt_call_give(call, number);
    const struct lt_value *rounded = lt_convert_scalar(call->arena, lt_type_builtin(LT_TYPE_DECIMAL), number);
    if (rounded)
        rounded = lt_decimal_round(call->arena, rounded->text, places, call->function->variant);
    if (number->kind == LT_DOUBLE)
        return lt_call_give(call, rounded ? lt_value_double(call->arena, lt_number_real(rounded)) : number);
    if (!rounded)
        return lt_evaluation_fail(call->evaluation, "with %" PRId64 " places the result has more than %d digits",
                                  places, LT_DECIMAL_DIGITS);
    call->result = lt_convert_scalar(call->arena, lt_type_of_kind(number->kind), rounded);
    return call->result ||
           lt_evaluation_fail(call->evaluation, "%s overflows a long; round a decimal() instead", rounded->text.data);
}

static bool run_absolute(struct lt_expression_call *call)
{
    const struct lt_value *number = call->arguments[0];
    if (signbit(lt_number_real(number)))
        return lt_negate(call->evaluation, number, &call->result);
    return lt_call_give(call, number);
}

static const struct lt_type *infer_number(const struct lt_typed_call *call)
{
    return lt_type_as_number(call->types[0]);
}

const struct lt_function lt_number_functions[] = {
    {"round", 1, 2, {LT_TAKES_NUMBER, LT_TAKES_LONG}, LT_TYPE_ANY, run_round, infer_number, LT_ROUND_HALF_AWAY},
    {"floor", 1, 1, {LT_TAKES_NUMBER}, LT_TYPE_ANY, run_round, infer_number, LT_ROUND_FLOOR},
    {"ceil", 1, 1, {LT_TAKES_NUMBER}, LT_TYPE_ANY, run_round, infer_number, LT_ROUND_CEILING},
    {"abs", 1, 1, {LT_TAKES_NUMBER}, LT_TYPE_ANY, run_absolute, infer_number},
    {0},
};
