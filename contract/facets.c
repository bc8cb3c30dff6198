/* The facets by which a schema narrows a simple type (XML Schema Part 2 §4.3), checked and put into words. */
#include "base/blob.h"
#include "contract/simple.h"

#include <libxml/xmlschemastypes.h>
#include <math.h>

#include "base/calendar.h"
#include "base/decimal.h"
#include "base/scalar.h"
#include "contract/pattern/pattern.h"

#define ZEROS "00000000000000000000"

enum {
    FREE_STEPS = 10000000,
    STEPS_PER_BYTE = 200,
    MOST_CHOICES_SHOWN = 12,
    MOST_PLACES_ADDED = 9,
};

static int compare_moments(const struct lt_value *left, const struct lt_value *right)
{
    struct lt_moment one = {0};
    struct lt_moment other = {0};
    lt_moment_parse(left->text, left->kind == LT_DATE_TIME, &one);
    lt_moment_parse(right->text, right->kind == LT_DATE_TIME, &other);
    return lt_moment_compare(&one, &other);
}

static int compare_texts(struct lt_text left, struct lt_text right)
{
    int order = memcmp(left.data, right.data, left.size < right.size ? left.size : right.size);
    return order ? order : (left.size > right.size) - (left.size < right.size);
}

static bool is_exact_number(const struct lt_value *value)
{
    return value->kind == LT_LONG || value->kind == LT_DECIMAL;
}

int lt_simple_compare(struct lt_arena *arena, const struct lt_value *left, const struct lt_value *right)
{
    if (left->kind == LT_LONG && right->kind == LT_LONG)
        return (left->integer > right->integer) - (left->integer < right->integer);
    if (is_exact_number(left) && is_exact_number(right))
        return lt_decimal_compare(lt_scalar_text(arena, left), lt_scalar_text(arena, right));
    if (left->kind != right->kind)
        return (int)left->kind - (int)right->kind;
    if (left->kind == LT_DOUBLE && (isnan(left->real) || isnan(right->real)))
        return !isnan(right->real) - !isnan(left->real);
    if (left->kind == LT_DOUBLE)
        return (left->real > right->real) - (left->real < right->real);
    if (left->kind == LT_DATE || left->kind == LT_DATE_TIME)
        return compare_moments(left, right);
    return compare_texts(lt_scalar_text(arena, left), lt_scalar_text(arena, right));
}

/* Times, durations and parts of dates are kept as strings, whose order is not theirs. 2 is no order. */
static int compare_lexically(xmlSchemaType *type, const struct lt_value *left, const struct lt_value *right)
{
    xmlSchemaVal *one = NULL;
    xmlSchemaVal *other = NULL;
    xmlSchemaValidatePredefinedType(type, (const xmlChar *)left->text.data, &one);
    xmlSchemaValidatePredefinedType(type, (const xmlChar *)right->text.data, &other);
    int order = one && other ? xmlSchemaCompareValues(one, other) : 2;
    xmlSchemaFreeValue(one);
    xmlSchemaFreeValue(other);
    return order == -2 ? 2 : order;
}

/* `side` is 1 for a lower bound and -1 for an upper one. */
static bool is_within(struct lt_arena *arena, const struct lt_simple *simple, int side, const struct lt_value *value)
{
    const struct lt_bound *bound = side > 0 ? &simple->lowest : &simple->highest;
    if (!bound->value)
        return true;
    if (value->kind == LT_DOUBLE && isnan(value->real))
        return false;
    int order = simple->lexical ? compare_lexically(simple->lexical, value, bound->value)
                                : lt_simple_compare(arena, value, bound->value);
    return (simple->lexical && order == 2) || order * side > 0 || (order == 0 && !bound->is_exclusive);
}

static bool has_length(const struct lt_simple *simple, const struct lt_value *value)
{
    size_t length = 0;
    if (value->kind == LT_LIST)
        length = value->list.count;
    else if (value->kind == LT_BLOB)
        length = (size_t)lt_blob_size(value->text);
    else if (value->kind == LT_BYTES)
        length = value->text.size;
    else if (value->kind != LT_STRING || simple->form == LT_FORM_QNAME)
        return true;
    for (size_t i = 0; value->kind == LT_STRING && i < value->text.size; i++)
        length += (value->text.data[i] & 0xC0) != 0x80;
    return length >= simple->shortest && length <= simple->longest;
}

static bool has_digits(struct lt_arena *arena, const struct lt_simple *simple, const struct lt_value *value)
{
    if (!is_exact_number(value) || (simple->total_digits == SIZE_MAX && simple->fraction_digits == SIZE_MAX))
        return true;
    struct lt_text fraction = lt_scalar_text(arena, value);
    struct lt_text whole = lt_text_split(&fraction, '.');
    whole = lt_text_from(whole, strspn(whole.data, "-0"));
    while (fraction.size && fraction.data[fraction.size - 1] == '0')
        fraction.size--;
    return fraction.size <= simple->fraction_digits && whole.size + fraction.size <= simple->total_digits;
}

static bool is_among_choices(struct lt_arena *arena, const struct lt_simple *simple, const struct lt_value *value)
{
    size_t low = 0;
    for (size_t high = simple->choice_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = lt_simple_compare(arena, value, simple->choices[middle]);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return simple->choice_count == 0;
}

bool lt_simple_matches(const struct lt_simple *simple, struct lt_text text, struct lt_allowance *steps)
{
    for (const struct lt_schema_pattern *pattern = simple->pattern; pattern; pattern = pattern->inherited)
        if (!lt_pattern_matches(pattern->compiled, text, steps))
            return false;
    return true;
}

static bool matches(const struct lt_simple *simple, struct lt_text text)
{
    return lt_simple_matches(simple, text, &(struct lt_allowance){FREE_STEPS + STEPS_PER_BYTE * (int64_t)text.size});
}

bool lt_simple_meets_facets(struct lt_arena *arena, const struct lt_simple *simple, const struct lt_value *value,
                            struct lt_text text)
{
    /* The choices of a list or a union are kept as text. */
    struct lt_value written = {.kind = LT_STRING, .text = text};
    if (!is_among_choices(arena, simple, simple->form >= LT_FORM_LIST ? &written : value) ||
        !is_within(arena, simple, 1, value) || !is_within(arena, simple, -1, value) || !has_length(simple, value) ||
        !has_digits(arena, simple, value))
        return false;
    return matches(simple, text);
}

/* The number with `zeros` before it and `places` after its point; its data is NULL where that would lose a digit. */
static struct lt_text padded(struct lt_arena *arena, struct lt_text number, const char *sign, int zeros, int places)
{
    bool is_negative = number.data[0] == '-';
    struct lt_text fraction = lt_text_from(number, is_negative);
    struct lt_text whole = lt_text_split(&fraction, '.');
    while (fraction.size && fraction.data[fraction.size - 1] == '0')
        fraction.size--;
    if (fraction.size > (size_t)places)
        return (struct lt_text){0};
    return lt_text_of(lt_arena_format(arena, "%s%.*s%.*s%s%.*s%.*s", is_negative ? "-" : sign, zeros, ZEROS,
                                      (int)whole.size, whole.data, places ? "." : "", (int)fraction.size,
                                      fraction.size ? fraction.data : "", places - (int)fraction.size, ZEROS));
}

static struct lt_text respell_number(struct lt_arena *arena, const struct lt_simple *simple, struct lt_text text)
{
    int most_places = simple->kind == LT_TYPE_DECIMAL || simple->kind == LT_TYPE_DOUBLE ? MOST_PLACES_ADDED : 0;
    struct lt_arena *scratch = lt_arena_new();
    struct lt_text found = {0};
    for (int has_sign = 0; has_sign < 2; has_sign++)
        for (int zeros = 0; !found.data && zeros < (int)sizeof ZEROS; zeros++)
            for (int places = 0; !found.data && places <= most_places; places++) {
                struct lt_text other = padded(scratch, text, has_sign ? "+" : "", zeros, places);
                found = other.data && matches(simple, other) ? lt_text_copy(arena, other) : found;
            }
    lt_arena_free(scratch);
    return found.data ? found : text;
}

struct lt_text lt_simple_respell(struct lt_arena *arena, const struct lt_simple *simple, const struct lt_value *value,
                                 struct lt_text text)
{
    if (!simple->pattern || value->kind == LT_STRING || matches(simple, text))
        return text;
    if (value->kind == LT_BOOLEAN)
        return value->boolean ? LT_TEXT("1") : LT_TEXT("0");
    if (simple->form == LT_FORM_HEX) {
        char *lower = lt_arena_copy(arena, text.data, text.size);
        for (size_t i = 0; i < text.size; i++)
            lower[i] |= 'a' - 'A';
        return (struct lt_text){lower, text.size};
    }
    bool is_number = is_exact_number(value) || value->kind == LT_DOUBLE;
    return is_number && strspn(text.data, "-.0123456789") == text.size ? respell_number(arena, simple, text) : text;
}

static void describe_choices(struct lt_buffer *out, struct lt_arena *arena, const struct lt_simple *simple)
{
    for (size_t i = 0; i < simple->choice_count && i < MOST_CHOICES_SHOWN; i++)
        lt_buffer_format(out, "%s%s", i ? ", " : "one of ", lt_value_describe(arena, simple->choices[i]));
    if (simple->choice_count > MOST_CHOICES_SHOWN)
        lt_buffer_format(out, " and %zu more", simple->choice_count - MOST_CHOICES_SHOWN);
}

static void describe_facets(struct lt_buffer *out, struct lt_arena *arena, const struct lt_simple *simple)
{
    if (simple->lowest.value)
        lt_buffer_format(out, ", %s %s", simple->lowest.is_exclusive ? "above" : "at least",
                         lt_value_describe(arena, simple->lowest.value));
    if (simple->highest.value)
        lt_buffer_format(out, ", %s %s", simple->highest.is_exclusive ? "below" : "at most",
                         lt_value_describe(arena, simple->highest.value));
    if (simple->shortest == simple->longest)
        lt_buffer_format(out, ", of length %zu", simple->longest);
    else if (simple->longest != SIZE_MAX)
        lt_buffer_format(out, ", of length %zu to %zu", simple->shortest, simple->longest);
    else if (simple->shortest)
        lt_buffer_format(out, ", of length %zu or more", simple->shortest);
    if (simple->total_digits != SIZE_MAX)
        lt_buffer_format(out, ", with at most %zu digits", simple->total_digits);
    if (simple->fraction_digits != SIZE_MAX)
        lt_buffer_format(out, ", with at most %zu after the point", simple->fraction_digits);
    for (const struct lt_schema_pattern *pattern = simple->pattern; pattern; pattern = pattern->inherited)
        lt_buffer_format(out, ", matching %s", lt_quote(arena, lt_text_of(pattern->source)));
}

static void describe(struct lt_buffer *out, struct lt_arena *arena, const struct lt_simple *simple)
{
    if (simple->choice_count) {
        describe_choices(out, arena, simple);
        return;
    }
    if (simple->form == LT_FORM_LIST)
        lt_buffer_add_string(out, "a list of words, each ");
    for (size_t i = 0; i < simple->member_count; i++) {
        lt_buffer_add_string(out, i ? " or " : "");
        describe(out, arena, simple->members[i]);
    }
    if (!simple->member_count)
        lt_buffer_add_string(out, simple->expectation ? simple->expectation
                                                      : lt_type_expectation(arena, lt_type_builtin(simple->kind)));
    describe_facets(out, arena, simple);
}

const char *lt_simple_expectation(struct lt_arena *arena, const struct lt_simple *simple)
{
    struct lt_buffer out = {0};
    describe(&out, arena, simple);
    return lt_buffer_finish(&out, arena).data;
}
