/* What the operators do to values, for the evaluator and for the functions that share their rules. */
#ifndef LT_BASE_EXPRESSION_OPERATORS_H
#define LT_BASE_EXPRESSION_OPERATORS_H

#include "base/expression/tree.h"
#include "base/expression/typing.h"

#define lt_evaluation_fail(evaluation, ...) lt_fail((evaluation)->error, LT_EXPRESSION_FAILED, __VA_ARGS__)

/* The value as the evaluation's error shows it. */
static inline const char *lt_evaluation_describe(const struct lt_evaluation *evaluation, const struct lt_value *value)
{
    return lt_value_describe(evaluation->error->arena, value);
}

/* These fail when the evaluation has an allowance and that is spent. The second pays for reading all of a value. */
bool lt_evaluation_spend(const struct lt_evaluation *evaluation, uint64_t units);
bool lt_evaluation_spend_on(const struct lt_evaluation *evaluation, const struct lt_value *value);

/* Fails when the allowance or the arena's budget is spent, or a result of `size` bytes would be larger than an
 * envelope. */
bool lt_evaluation_has_room(const struct lt_evaluation *evaluation, size_t size);

/* In this order AND is the lesser of two, OR the greater, and NOT the mirror image. */
enum lt_truth {
    LT_FALSE,
    LT_UNKNOWN,
    LT_TRUE,
};

static inline enum lt_truth lt_truth_of(bool truth)
{
    return truth ? LT_TRUE : LT_FALSE;
}

static inline const struct lt_value *lt_truth_value(enum lt_truth truth)
{
    return truth == LT_UNKNOWN ? &lt_null : lt_value_boolean(truth == LT_TRUE);
}

static inline bool lt_kind_is_number(enum lt_kind kind)
{
    return kind == LT_LONG || kind == LT_DOUBLE || kind == LT_DECIMAL;
}

static inline bool lt_kind_is_moment(enum lt_kind kind)
{
    return kind == LT_DATE || kind == LT_DATE_TIME;
}

static inline bool lt_kind_is_container(enum lt_kind kind)
{
    return kind == LT_LIST || kind == LT_RECORD;
}

/* The long, else the decimal, else the double that `text` spells; or NULL. */
const struct lt_value *lt_number_from_text(struct lt_arena *arena, struct lt_text text);

/* A number as it is, a string as the number that it spells, and NULL for all else. */
const struct lt_value *lt_as_number(struct lt_arena *arena, const struct lt_value *value);

/* The same for dates and dateTimes. */
const struct lt_value *lt_as_moment(struct lt_arena *arena, const struct lt_value *value);

/* Any scalar as a string, and NULL for all else. */
const struct lt_value *lt_as_string(struct lt_arena *arena, const struct lt_value *value);

/* The double that is nearest to a number. */
double lt_number_real(const struct lt_value *number);

/* `operation` is from LT_OP_ADD to LT_OP_REMAINDER. Operands may be absent, here and below. */
bool lt_calculate(const struct lt_evaluation *evaluation, enum lt_tree_operation operation, const struct lt_value *left,
                  const struct lt_value *right, const struct lt_value **result);

bool lt_negate(const struct lt_evaluation *evaluation, const struct lt_value *value, const struct lt_value **result);

/* Ends a message about an operand of one of `kinds`, which is no number: what to write instead, or nothing. */
const char *lt_arithmetic_advice(enum lt_tree_operation operation, unsigned kinds);

/* `operation` is from LT_OP_EQUAL to LT_OP_AT_LEAST. */
enum lt_truth lt_compare(struct lt_arena *arena, enum lt_tree_operation operation, const struct lt_value *left,
                         const struct lt_value *right);

/* Whether `value` equals an item of `list`. */
enum lt_truth lt_is_among(struct lt_arena *arena, const struct lt_value *value, const struct lt_value *list);

/* Fails when `escape`, which may be NULL, is not one character or leaves the pattern unfinished. */
bool lt_like_validate(struct lt_text pattern, const struct lt_text *escape, struct lt_error *error);

/* Fails likewise, and when matching would take far longer than reading the text. */
bool lt_like(struct lt_text text, struct lt_text pattern, const struct lt_text *escape, bool *matches,
             const struct lt_evaluation *evaluation);

#endif
