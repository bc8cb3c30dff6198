#include "base/expression/functions.h"

#include "base/convert.h"

static const struct lt_function *const families[] = {
    lt_list_functions, lt_text_functions,       lt_number_functions, lt_null_functions,
    lt_time_functions, lt_conversion_functions, lt_xpath_functions,
};

static const struct lt_value *as_long(struct lt_arena *arena, const struct lt_value *value)
{
    const struct lt_value *number = lt_as_number(arena, value);
    return number ? lt_convert_scalar(arena, lt_type_builtin(LT_TYPE_LONG), number) : NULL;
}

static const struct lt_value *as_boolean(struct lt_arena *arena, const struct lt_value *value)
{
    return lt_convert_scalar(arena, lt_type_builtin(LT_TYPE_BOOLEAN), value);
}

static const struct parameter {
    const char *expectation;
    unsigned kinds;
    const struct lt_value *(*convert)(struct lt_arena *arena, const struct lt_value *value);
} parameters[] = {
    [LT_TAKES_VALUE_OR_NULL] = {"a value", LT_ALL_KINDS | LT_KIND(LT_BLOB) | LT_KIND(LT_NULL)},
    [LT_TAKES_VALUE] = {"a value", LT_ALL_KINDS | LT_KIND(LT_BLOB)},
    [LT_TAKES_SCALAR] = {"a scalar", LT_SCALAR_KINDS | LT_KIND(LT_BLOB)},
    [LT_TAKES_TEXT] = {"text", LT_SCALAR_KINDS, lt_as_string},
    [LT_TAKES_NUMBER] = {"a number", LT_NUMBER_KINDS | LT_KIND(LT_STRING), lt_as_number},
    [LT_TAKES_LONG] = {"a whole number of 64 bits", LT_NUMBER_KINDS | LT_KIND(LT_STRING), as_long},
    [LT_TAKES_BOOLEAN] = {"true, false, 1 or 0", LT_KIND(LT_BOOLEAN) | LT_KIND(LT_LONG) | LT_KIND(LT_STRING),
                          as_boolean},
    [LT_TAKES_MOMENT] = {"a date such as 2024-12-31 or a dateTime such as 2024-12-31T23:59:00Z",
                         LT_MOMENT_KINDS | LT_KIND(LT_STRING), lt_as_moment},
    [LT_TAKES_BYTES_OR_TEXT] = {"bytes or text", LT_KIND(LT_BYTES) | LT_KIND(LT_STRING) | LT_KIND(LT_XML)},
    [LT_TAKES_XML_OR_TEXT] = {"xml", LT_KIND(LT_XML) | LT_KIND(LT_STRING)},
    [LT_TAKES_LIST] = {"a list", LT_KIND(LT_LIST)},
    [LT_TAKES_LIST_OR_NULL] = {"a list", LT_KIND(LT_LIST) | LT_KIND(LT_NULL)},
    [LT_TAKES_LIST_OR_TEXT] = {"a list or text", LT_KIND(LT_LIST) | LT_KIND(LT_STRING) | LT_KIND(LT_XML)},
    [LT_TAKES_RECORD] = {"a record", LT_KIND(LT_RECORD)},
};

const struct lt_function *lt_function_at(size_t index)
{
    for (size_t i = 0; i < LT_COUNT(families); i++)
        for (const struct lt_function *function = families[i]; function->name; function++)
            if (index-- == 0)
                return function;
    return NULL;
}

const struct lt_function *lt_function_find(const char *name)
{
    struct lt_text wanted = lt_text_of(name);
    for (size_t i = 0; i < LT_COUNT(families); i++)
        for (const struct lt_function *function = families[i]; function->name; function++)
            if (lt_text_is_any_case(wanted, function->name))
                return function;
    return NULL;
}

const char *lt_function_hint(struct lt_arena *arena, const char *name)
{
    struct lt_nearest nearest = {.wanted = name};
    for (size_t i = 0; lt_function_at(i); i++)
        lt_nearest_offer(&nearest, lt_function_at(i)->name);
    return lt_nearest_hint(arena, &nearest);
}

const char *lt_function_arity(struct lt_arena *arena, const struct lt_function *function)
{
    if (function->most == LT_MANY)
        return lt_arena_format(arena, "%zu or more arguments", function->fewest);
    if (function->most > function->fewest)
        return lt_arena_format(arena, "%zu or %zu arguments", function->fewest, function->most);
    return lt_arena_format(arena, "%zu argument%s", function->most, function->most == 1 ? "" : "s");
}

static const struct parameter *parameter_at(const struct lt_function *function, size_t index)
{
    return &parameters[function->parameters[index < LT_PARAMETERS ? index : LT_PARAMETERS - 1]];
}

static bool fail_argument(const struct lt_function *function, size_t index, const char *found, struct lt_error *error)
{
    const char *place = function->most > 1 ? lt_arena_format(error->arena, " as argument %zu", index + 1) : "";
    return lt_fail(error, LT_EXPRESSION_FAILED, "%s() needs %s%s, found %s", function->name,
                   parameter_at(function, index)->expectation, place, found);
}

/* Converts an argument that is not null. */
static bool convert_argument(struct lt_arena *arena, const struct lt_function *function, size_t index,
                             const struct lt_value **argument, struct lt_error *error)
{
    const struct parameter *parameter = parameter_at(function, index);
    const struct lt_value *converted = parameter->kinds & LT_KIND((*argument)->kind) ? *argument : NULL;
    if (converted && parameter->convert)
        converted = parameter->convert(arena, converted);
    if (!converted)
        return fail_argument(function, index, lt_value_describe(error->arena, *argument), error);
    *argument = converted;
    return true;
}

static bool takes_null(const struct lt_function *function, size_t index)
{
    return parameter_at(function, index)->kinds & LT_KIND(LT_NULL);
}

bool lt_function_call(const struct lt_function *function, const struct lt_evaluation *evaluation,
                      const struct lt_value **arguments, size_t count, const struct lt_value **result)
{
    *result = &lt_null;
    for (size_t i = 0; i < count; i++)
        if (lt_value_is_null(arguments[i]) && !takes_null(function, i))
            return true;
    for (size_t i = 0; i < count; i++) {
        if (lt_value_is_null(arguments[i]))
            arguments[i] = &lt_null;
        else if (!convert_argument(evaluation->arena, function, i, &arguments[i], evaluation->error))
            return false;
    }
    struct lt_expression_call call = {function, evaluation, evaluation->arena, arguments, count};
    if (!function->run(&call) || !lt_evaluation_has_room(evaluation, 0)) {
        lt_error_recast(evaluation->error, LT_EXPRESSION_FAILED);
        lt_error_locate(evaluation->error, "%s()", function->name);
        return false;
    }
    *result = call.result;
    return true;
}

static bool check_argument(const struct lt_typed_call *call, size_t index)
{
    const struct lt_value *literal = lt_expression_literal(call->arguments[index]);
    if (!lt_value_is_null(literal))
        return convert_argument(call->arena, call->function, index, &literal, call->error);
    return (lt_type_kinds(call->types[index]) & parameter_at(call->function, index)->kinds) ||
           fail_argument(call->function, index, lt_type_name(call->arena, call->types[index]), call->error);
}

const struct lt_type *lt_function_check(const struct lt_typed_call *call)
{
    const struct lt_function *function = call->function;
    bool may_be_null = false;
    for (size_t i = 0; i < call->count; i++) {
        if (!check_argument(call, i))
            return NULL;
        may_be_null |= call->types[i]->kind == LT_TYPE_OPTIONAL && !takes_null(function, i);
    }
    const struct lt_type *type = function->infer ? function->infer(call) : lt_type_builtin(function->result);
    if (!type) {
        lt_error_locate(call->error, "%s()", function->name);
        return NULL;
    }
    return may_be_null ? lt_type_maybe(call->arena, type) : type;
}
