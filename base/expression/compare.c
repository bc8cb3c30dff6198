#include <math.h>
#include <stdlib.h>

#include "base/calendar.h"
#include "base/convert.h"
#include "base/decimal.h"
#include "base/expression/operators.h"
#include "base/scalar.h"

enum order {
    BEFORE = -1,
    SAME,
    AFTER,
    UNORDERED,
};

#define ORDER(left, right) ((enum order)(((left) > (right)) - ((left) < (right))))

/* A long's or a decimal's order against a double. Rounding keeps order, so only a tie needs a closer look. */
static enum order order_against_double(struct lt_arena *arena, const struct lt_value *exact,
                                       const struct lt_value *inexact)
{
    double rounded = lt_number_real(exact);
    if (rounded != inexact->real)
        return ORDER(rounded, inexact->real);
    if (isinf(rounded))
        return rounded > 0 ? BEFORE : AFTER;
    if (exact->kind == LT_LONG)
        return rounded >= 0x1p63 ? BEFORE : ORDER(exact->integer, (int64_t)rounded);

    /* Beside a decimal a double is the digits that it is written with, so 0.1 equals 0.1e0. */
    const struct lt_value *digits = lt_convert_scalar(arena, lt_type_builtin(LT_TYPE_DECIMAL), inexact);
    return digits ? (enum order)lt_decimal_compare(exact->text, digits->text) : SAME;
}

static bool is_nan(const struct lt_value *number)
{
    return number->kind == LT_DOUBLE && isnan(number->real);
}

static enum order order_numbers(struct lt_arena *arena, const struct lt_value *left, const struct lt_value *right)
{
    if (is_nan(left) || is_nan(right))
        return UNORDERED;
    if (left->kind == LT_LONG && right->kind == LT_LONG)
        return ORDER(left->integer, right->integer);
    if (left->kind == LT_DOUBLE && right->kind == LT_DOUBLE)
        return ORDER(left->real, right->real);
    if (right->kind == LT_DOUBLE)
        return order_against_double(arena, left, right);
    if (left->kind == LT_DOUBLE)
        return (enum order)(-order_against_double(arena, right, left));
    return (enum order)lt_decimal_compare(lt_scalar_text(arena, left), lt_scalar_text(arena, right));
}

static enum order order_moments(const struct lt_value *left, const struct lt_value *right)
{
    struct lt_moment one;
    struct lt_moment other;
    if (!lt_moment_parse(left->text, left->kind == LT_DATE_TIME, &one) ||
        !lt_moment_parse(right->text, right->kind == LT_DATE_TIME, &other))
        return UNORDERED;
    return (enum order)lt_moment_compare(&one, &other);
}

/* In UTF-8 the order of bytes is that of code points. */
static enum order order_bytes(struct lt_text left, struct lt_text right)
{
    int difference = memcmp(left.data, right.data, left.size < right.size ? left.size : right.size);
    return difference ? ORDER(difference, 0) : ORDER(left.size, right.size);
}

/* The value as it is compared with one of `kind`: a string is converted, or else becomes nil. */
static const struct lt_value *read_beside(struct lt_arena *arena, const struct lt_value *value, enum lt_kind kind)
{
    if (value->kind != LT_STRING || kind == LT_STRING || kind == LT_RECORD)
        return value;
    if (lt_kind_is_number(kind))
        value = lt_as_number(arena, value);
    else if (lt_kind_is_moment(kind))
        value = lt_as_moment(arena, value);
    else
        value = lt_scalar_parse(arena, kind, value->text);
    return value ? value : &lt_null;
}

static enum order order_scalars(struct lt_arena *arena, const struct lt_value *left, const struct lt_value *right)
{
    left = read_beside(arena, left, right->kind);
    right = read_beside(arena, right, left->kind);
    if (lt_kind_is_number(left->kind) && lt_kind_is_number(right->kind))
        return order_numbers(arena, left, right);
    if (lt_kind_is_moment(left->kind) && lt_kind_is_moment(right->kind))
        return order_moments(left, right);
    if (left->kind != right->kind || left->kind == LT_NULL)
        return UNORDERED;
    if (left->kind == LT_BLOB)
        return lt_text_equal(left->text, right->text) ? SAME : UNORDERED;
    return left->kind == LT_BOOLEAN ? ORDER(left->boolean, right->boolean) : order_bytes(left->text, right->text);
}

/* What is known of two containers after one more pair of their parts. There nil equals nil, so that a record with a
 * nil member equals itself. */
static enum lt_truth with_pair(struct lt_arena *arena, enum lt_truth so_far, const struct lt_value *left,
                               const struct lt_value *right)
{
    bool has_nil = left->kind == LT_NULL || right->kind == LT_NULL;
    enum lt_truth equal =
        has_nil ? lt_truth_of(left->kind == right->kind) : lt_compare(arena, LT_OP_EQUAL, left, right);
    return equal < so_far ? equal : so_far;
}

static enum lt_truth lists_equal(struct lt_arena *arena, const struct lt_value *left, const struct lt_value *right)
{
    enum lt_truth equal = lt_truth_of(left->list.count == right->list.count);
    for (size_t i = 0; equal != LT_FALSE && i < left->list.count; i++)
        equal = with_pair(arena, equal, left->list.items[i], right->list.items[i]);
    return equal;
}

static int order_members(const void *left, const void *right)
{
    return strcmp(((const struct lt_member *)left)->name, ((const struct lt_member *)right)->name);
}

/* The caller frees the copy. */
static struct lt_member *sorted_members(const struct lt_value *record)
{
    size_t size = record->record.count * sizeof(struct lt_member);
    struct lt_member *members = memcpy(lt_allocate(size), record->record.members, size);
    qsort(members, record->record.count, sizeof *members, order_members);
    return members;
}

static enum lt_truth records_equal(struct lt_arena *arena, const struct lt_value *left, const struct lt_value *right)
{
    size_t count = left->record.count;
    if (count == 0 || count != right->record.count)
        return lt_truth_of(count == right->record.count);
    struct lt_member *ones = sorted_members(left);
    struct lt_member *others = sorted_members(right);
    enum lt_truth equal = LT_TRUE;
    for (size_t i = 0; equal != LT_FALSE && i < count; i++)
        equal =
            lt_same(ones[i].name, others[i].name) ? with_pair(arena, equal, ones[i].value, others[i].value) : LT_FALSE;
    free(ones);
    free(others);
    return equal;
}

static enum lt_truth compare_containers(struct lt_arena *arena, enum lt_tree_operation operation,
                                        const struct lt_value *left, const struct lt_value *right)
{
    if (left->kind != right->kind || (operation != LT_OP_EQUAL && operation != LT_OP_UNEQUAL))
        return LT_UNKNOWN;
    enum lt_truth equal = left->kind == LT_LIST ? lists_equal(arena, left, right) : records_equal(arena, left, right);
    return operation == LT_OP_EQUAL ? equal : LT_TRUE - equal;
}

enum lt_truth lt_compare(struct lt_arena *arena, enum lt_tree_operation operation, const struct lt_value *left,
                         const struct lt_value *right)
{
    if (lt_value_is_null(left) || lt_value_is_null(right))
        return LT_UNKNOWN;
    if (!lt_kind_is_container(left->kind) || !lt_kind_is_container(right->kind)) {
        left = lt_element_text(left);
        right = lt_element_text(right);
    }
    if (lt_kind_is_container(left->kind))
        return compare_containers(arena, operation, left, right);
    enum order order = order_scalars(arena, left, right);
    if (order == UNORDERED)
        return LT_UNKNOWN;
    switch (operation) {
    case LT_OP_EQUAL:
        return lt_truth_of(order == SAME);
    case LT_OP_UNEQUAL:
        return lt_truth_of(order != SAME);
    case LT_OP_LESS:
        return lt_truth_of(order == BEFORE);
    case LT_OP_AT_MOST:
        return lt_truth_of(order != AFTER);
    case LT_OP_GREATER:
        return lt_truth_of(order == AFTER);
    default:
        return lt_truth_of(order != BEFORE);
    }
}

enum lt_truth lt_is_among(struct lt_arena *arena, const struct lt_value *value, const struct lt_value *list)
{
    /* A long string is converted once for each kind, not once for each item. */
    const struct lt_value *readings[LT_BLOB + 1] = {0};
    enum lt_truth found = LT_FALSE;
    for (size_t i = 0; found != LT_TRUE && i < list->list.count; i++) {
        const struct lt_value *item = list->list.items[i];
        if (value && !readings[item->kind])
            readings[item->kind] =
                read_beside(arena, lt_kind_is_container(item->kind) ? value : lt_element_text(value), item->kind);
        enum lt_truth equal = lt_compare(arena, LT_OP_EQUAL, readings[item->kind], item);
        found = equal > found ? equal : found;
    }
    return found;
}
