/* Reads a value as the kind of operand that an operator or a function wants. */
#include "base/convert.h"
#include "base/expression/operators.h"
#include "base/real.h"
#include "base/scalar.h"

enum {
    /* Bounds the cost of a string that is read as a number again and again. */
    LONGEST_NUMBER = 2 * LT_DECIMAL_DIGITS
};

const struct lt_value *lt_number_from_text(struct lt_arena *arena, struct lt_text text)
{
    const struct lt_value *number = lt_scalar_parse(arena, LT_LONG, text);
    if (!number)
        number = lt_scalar_parse(arena, LT_DECIMAL, text);
    return number ? number : lt_scalar_parse(arena, LT_DOUBLE, text);
}

const struct lt_value *lt_as_number(struct lt_arena *arena, const struct lt_value *value)
{
    if (value->kind == LT_STRING)
        return value->text.size <= LONGEST_NUMBER ? lt_number_from_text(arena, value->text) : NULL;
    return lt_kind_is_number(value->kind) ? value : NULL;
}

const struct lt_value *lt_as_moment(struct lt_arena *arena, const struct lt_value *value)
{
    if (value->kind != LT_STRING)
        return lt_kind_is_moment(value->kind) ? value : NULL;
    const struct lt_value *date = lt_scalar_parse(arena, LT_DATE, value->text);
    return date ? date : lt_scalar_parse(arena, LT_DATE_TIME, value->text);
}

const struct lt_value *lt_as_string(struct lt_arena *arena, const struct lt_value *value)
{
    return lt_convert_scalar(arena, lt_type_builtin(LT_TYPE_STRING), value);
}

double lt_number_real(const struct lt_value *number)
{
    if (number->kind == LT_DECIMAL)
        return lt_real_read(number->text.data);
    return number->kind == LT_LONG ? (double)number->integer : number->real;
}
