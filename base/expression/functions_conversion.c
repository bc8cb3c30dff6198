#include <math.h>

#include "base/blob.h"
#include "base/convert.h"
#include "base/expression/functions.h"
#include "base/json.h"
#include "base/scalar.h"
#include "base/xml.h"

static bool fail_to_convert(struct lt_expression_call *call)
{
    const struct lt_type *type = lt_type_builtin(call->function->result);
    return lt_evaluation_fail(call->evaluation, "expected %s, found %s",
                              lt_type_expectation(call->evaluation->error->arena, type),
                              lt_evaluation_describe(call->evaluation, call->arguments[0]));
}

/* Converts to the row's result type. */
static bool run_convert(struct lt_expression_call *call)
{
    call->result = lt_convert_scalar(call->arena, lt_type_builtin(call->function->result), call->arguments[0]);
    return call->result || fail_to_convert(call);
}

/* Takes the nearest double, because otherwise no quotient such as 1 / 3 could become one. */
static bool run_double(struct lt_expression_call *call)
{
    const struct lt_value *number = call->arguments[0];
    double real = lt_number_real(number);
    if (isinf(real) && number->kind != LT_DOUBLE)
        return fail_to_convert(call);
    return lt_call_give(call, lt_value_double(call->arena, real));
}

static bool run_xml(struct lt_expression_call *call)
{
    const struct lt_evaluation *evaluation = call->evaluation;
    call->result = call->arguments[0];
    if (call->result->kind == LT_XML)
        return true;
    if (!lt_evaluation_spend(evaluation, LT_PARSING_COST * call->result->text.size))
        return false;
    call->result = lt_xml_value(call->arena, call->result->text, evaluation->environment->limits, evaluation->error);
    return call->result;
}

static bool run_base64_encode(struct lt_expression_call *call)
{
    struct lt_value bytes = {.kind = LT_BYTES, .text = call->arguments[0]->text};
    return lt_evaluation_has_room(call->evaluation, (size_t)lt_base64_size((int64_t)bytes.text.size)) &&
           lt_call_give(call, lt_value_text(call->arena, LT_STRING, lt_scalar_text(call->arena, &bytes)));
}

static bool run_utf8(struct lt_expression_call *call)
{
    struct lt_text text = call->arguments[0]->text;
    if (!lt_is_utf8(text))
        return lt_evaluation_fail(call->evaluation, "the bytes are not UTF-8; base64_encode() takes any bytes");
    return lt_call_give(call, lt_value_text(call->arena, LT_STRING, text));
}

/* Adds to `*size` the least that the value's JSON takes, and stops past `most`. Values share parts, so their JSON can
 * be far larger than they are. */
static void measure_json(const struct lt_value *value, size_t most, size_t *size)
{
    *size += 1 + (lt_kind_has_text(value->kind) ? value->text.size : 0);
    for (size_t i = 0; value->kind == LT_LIST && i < value->list.count && *size <= most; i++)
        measure_json(value->list.items[i], most, size);
    for (size_t i = 0; value->kind == LT_RECORD && i < value->record.count && *size <= most; i++) {
        *size += strlen(value->record.members[i].name);
        measure_json(value->record.members[i].value, most, size);
    }
}

static bool run_to_json(struct lt_expression_call *call)
{
    size_t size = 0;
    measure_json(call->arguments[0], (size_t)call->evaluation->environment->limits->envelope, &size);
    if (!lt_evaluation_has_room(call->evaluation, size) ||
        !lt_value_check_in_memory(call->arguments[0], "text", LT_EXPRESSION_FAILED, call->evaluation->error))
        return false;
    call->result = lt_value_text(call->arena, LT_STRING, lt_json_text(call->arena, call->arguments[0]));
    return lt_evaluation_has_room(call->evaluation, call->result->text.size);
}

static bool run_from_json(struct lt_expression_call *call)
{
    const struct lt_evaluation *evaluation = call->evaluation;
    if (!lt_evaluation_spend(evaluation, LT_PARSING_COST * call->arguments[0]->text.size))
        return false;
    call->result =
        lt_json_read(call->arena, call->arguments[0]->text, evaluation->environment->limits, evaluation->error);
    return call->result;
}

const struct lt_function lt_conversion_functions[] = {
    {"string", 1, 1, {LT_TAKES_SCALAR}, LT_TYPE_STRING, run_convert},
    {"long", 1, 1, {LT_TAKES_LONG}, LT_TYPE_LONG, run_convert},
    {"double", 1, 1, {LT_TAKES_NUMBER}, LT_TYPE_DOUBLE, run_double},
    {"decimal", 1, 1, {LT_TAKES_NUMBER}, LT_TYPE_DECIMAL, run_convert},
    {"boolean", 1, 1, {LT_TAKES_BOOLEAN}, LT_TYPE_BOOLEAN, run_convert},
    {"xml", 1, 1, {LT_TAKES_XML_OR_TEXT}, LT_TYPE_XML, run_xml},
    {"base64_encode", 1, 1, {LT_TAKES_BYTES_OR_TEXT}, LT_TYPE_STRING, run_base64_encode},
    {"base64_decode", 1, 1, {LT_TAKES_BYTES_OR_TEXT}, LT_TYPE_BYTES, run_convert},
    {"utf8", 1, 1, {LT_TAKES_BYTES_OR_TEXT}, LT_TYPE_STRING, run_utf8},
    {"to_json", 1, 1, {LT_TAKES_VALUE}, LT_TYPE_STRING, run_to_json},
    {"from_json", 1, 1, {LT_TAKES_BYTES_OR_TEXT}, LT_TYPE_ANY, run_from_json},
    {0},
};
