#include "base/expression/functions.h"

/* Evaluation stopped at the first argument that is not null. */
static bool run_coalesce(struct lt_expression_call *call)
{
    return lt_call_give(call, call->arguments[call->count - 1]);
}

static const struct lt_type *infer_coalesce(const struct lt_typed_call *call)
{
    const struct lt_type *type = lt_type_null();
    bool has_value = false;
    for (size_t i = 0; i < call->count; i++) {
        type = lt_type_unite(call->arena, type, call->types[i]);
        has_value |= call->types[i]->kind != LT_TYPE_OPTIONAL;
    }
    return has_value ? lt_type_required(type) : type;
}

static bool run_nullif(struct lt_expression_call *call)
{
    bool is_equal = lt_compare(call->arena, LT_OP_EQUAL, call->arguments[0], call->arguments[1]) == LT_TRUE;
    return lt_call_give(call, is_equal ? &lt_null : call->arguments[0]);
}

static const struct lt_type *infer_nullif(const struct lt_typed_call *call)
{
    return lt_type_maybe(call->arena, call->types[0]);
}

const struct lt_function lt_null_functions[] = {
    {"coalesce",
     1,
     LT_MANY,
     {LT_TAKES_VALUE_OR_NULL, LT_TAKES_VALUE_OR_NULL, LT_TAKES_VALUE_OR_NULL},
     LT_TYPE_ANY,
     run_coalesce,
     infer_coalesce,
     .stops_at_value = true},
    {"nullif", 2, 2, {LT_TAKES_VALUE, LT_TAKES_VALUE_OR_NULL}, LT_TYPE_ANY, run_nullif, infer_nullif},
    {0},
};
