#include "base/scalar.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <openssl/evp.h>

#include "base/calendar.h"
#include "base/real.h"
#include "base/scan.h"

/* A number cut into its parts: sign, whole digits, fraction digits and exponent. */
struct number {
    bool is_negative;
    struct lt_text whole;
    struct lt_text fraction;
    bool has_exponent;
    int64_t exponent;
};

/* Returns whether the sign is a minus. */
static bool take_sign(struct lt_text *rest)
{
    return !lt_take_character(rest, '+') && lt_take_character(rest, '-');
}

bool lt_parse_integer(struct lt_text text, int64_t *integer)
{
    text = lt_text_trim(text);
    bool is_negative = take_sign(&text);
    struct lt_text digits = lt_take_digits(&text);
    int64_t sum = 0;
    for (size_t i = 0; i < digits.size; i++) {
        int digit = digits.data[i] - '0';
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, is_negative ? -digit : digit, &sum))
            return false;
    }
    *integer = sum;
    return digits.size && !text.size;
}

static bool cut_number(struct lt_text text, struct number *number)
{
    *number = (struct number){.is_negative = take_sign(&text)};
    number->whole = lt_take_digits(&text);
    lt_take_character(&text, '.');
    number->fraction = lt_take_digits(&text);
    if (!number->whole.size && !number->fraction.size)
        return false;
    number->has_exponent = lt_take_character(&text, 'e') || lt_take_character(&text, 'E');
    if (!number->has_exponent)
        return text.size == 0;
    return text.size && !lt_is_space(text.data[0]) && lt_parse_integer(text, &number->exponent) &&
           number->exponent >= -INT_MAX && number->exponent <= INT_MAX;
}

static int64_t digit_count(const struct number *number)
{
    return (int64_t)(number->whole.size + number->fraction.size);
}

/* The digits as one row, with zeros without end on both sides. */
static char digit_at(const struct number *number, int64_t index)
{
    if (index < 0 || index >= digit_count(number))
        return '0';
    if ((size_t)index < number->whole.size)
        return number->whole.data[index];
    return number->fraction.data[(size_t)index - number->whole.size];
}

/* The index of the first digit that is not zero, or the count of digits. */
static int64_t first_significant(const struct number *number)
{
    int64_t index = 0;
    while (index < digit_count(number) && digit_at(number, index) == '0')
        index++;
    return index;
}

static const struct lt_value *make_decimal(struct lt_arena *arena, const struct number *number)
{
    int64_t point = (int64_t)number->whole.size + number->exponent;
    int64_t significant = first_significant(number);
    bool is_zero = significant == digit_count(number);
    int64_t start = significant < point && !is_zero ? significant : point - 1;
    int64_t end = digit_count(number) > point ? digit_count(number) : point;
    if (end - start > LT_DECIMAL_DIGITS)
        return NULL;
    struct lt_buffer out = {0};
    if (number->is_negative && !is_zero)
        lt_buffer_add_byte(&out, '-');
    for (int64_t index = start; index < end; index++) {
        if (index == point)
            lt_buffer_add_byte(&out, '.');
        lt_buffer_add_byte(&out, digit_at(number, index));
    }
    return lt_value_text(arena, LT_DECIMAL, lt_buffer_finish(&out, arena));
}

const struct lt_value *lt_decimal_from_scientific(struct lt_arena *arena, struct lt_text text)
{
    struct number number;
    return cut_number(text, &number) ? make_decimal(arena, &number) : NULL;
}

bool lt_fits_double(const char *number, double *real)
{
    struct number given;
    *real = lt_real_read(number);
    if (!cut_number(lt_text_of(number), &given) || !isfinite(*real))
        return false;
    int64_t first = first_significant(&given);
    int64_t end = digit_count(&given);
    while (end > first && digit_at(&given, end - 1) == '0')
        end--;
    if (end == first || (end - first <= DBL_DIG && isnormal(*real)))
        return true;
    if (end - first > LT_DECIMAL_DIGITS)
        return false;

    struct lt_buffer written = {0};
    struct number back;
    lt_real_write_scientific(&written, *real, (int)(end - first - 1));
    bool is_same = cut_number(lt_buffer_text(&written), &back);
    for (int64_t index = first; is_same && index < end; index++)
        is_same = digit_at(&given, index) == digit_at(&back, index - first);
    lt_buffer_free(&written);
    return is_same;
}

/* Where the digits and the power of ten are both doubles, one division rounds as strtod() would (Clinger, 1990). */
static bool read_short_double(const struct number *number, double *real)
{
    if (number->has_exponent || digit_count(number) > DBL_DIG || FLT_EVAL_METHOD != 0)
        return false;
    int64_t digits = 0;
    int64_t scale = 1;
    for (size_t i = 0; i < number->whole.size; i++)
        digits = 10 * digits + (number->whole.data[i] - '0');
    for (size_t i = 0; i < number->fraction.size; i++, scale *= 10)
        digits = 10 * digits + (number->fraction.data[i] - '0');
    *real = (number->is_negative ? -(double)digits : (double)digits) / (double)scale;
    return true;
}

static const struct lt_value *parse_double(struct lt_arena *arena, struct lt_text text)
{
    struct number number;
    double real;
    if (cut_number(text, &number)) {
        if (!read_short_double(&number, &real))
            real = lt_real_read(lt_text_copy(arena, text).data);
        return isfinite(real) ? lt_value_double(arena, real) : NULL;
    }
    if (lt_text_is(text, "INF") || lt_text_is(text, "+INF"))
        return lt_value_double(arena, INFINITY);
    if (lt_text_is(text, "-INF"))
        return lt_value_double(arena, -INFINITY);
    return lt_text_is(text, "NaN") ? lt_value_double(arena, NAN) : NULL;
}

static const struct lt_value *parse_boolean(struct lt_text text)
{
    if (lt_text_is(text, "true") || lt_text_is(text, "1"))
        return lt_value_boolean(true);
    return lt_text_is(text, "false") || lt_text_is(text, "0") ? lt_value_boolean(false) : NULL;
}

/* OpenSSL's decoder takes no line breaks and reads `=` anywhere as zero, so both are dealt with first. */
static const struct lt_value *parse_base64(struct lt_arena *arena, struct lt_text text)
{
    struct lt_buffer compact = {0};
    char *letters = lt_buffer_reserve(&compact, text.size);
    size_t padding = 0;
    bool is_valid = text.size <= INT_MAX;
    for (size_t i = 0; is_valid && i < text.size; i++) {
        char letter = text.data[i];
        if (lt_is_space(letter))
            continue;
        if (letter == '=')
            is_valid = ++padding <= 2;
        else
            is_valid = !padding && (lt_is_letter(letter) || lt_is_digit(letter) || letter == '+' || letter == '/');
        letters[compact.size++] = letter;
    }
    const struct lt_value *value = NULL;
    if (is_valid && compact.size % 4 == 0) {
        size_t size = compact.size / 4 * 3;
        char *bytes = lt_arena_allocate(arena, size + 1);
        EVP_DecodeBlock((unsigned char *)bytes, (const unsigned char *)letters, (int)compact.size);
        bytes[size - padding] = '\0';
        value = lt_value_text(arena, LT_BYTES, (struct lt_text){bytes, size - padding});
    }
    lt_buffer_free(&compact);
    return value;
}

const struct lt_value *lt_scalar_parse(struct lt_arena *arena, enum lt_kind kind, struct lt_text text)
{
    if (kind == LT_STRING)
        return lt_value_text(arena, kind, lt_text_copy(arena, text));
    text = lt_text_trim(text);
    int64_t integer;
    struct number number;
    struct lt_moment moment;
    switch (kind) {
    case LT_BOOLEAN:
        return parse_boolean(text);
    case LT_LONG:
        return lt_parse_integer(text, &integer) ? lt_value_long(arena, integer) : NULL;
    case LT_DOUBLE:
        return parse_double(arena, text);
    case LT_DECIMAL:
        return cut_number(text, &number) && !number.has_exponent ? make_decimal(arena, &number) : NULL;
    case LT_DATE:
    case LT_DATE_TIME:
        if (!lt_moment_parse(text, kind == LT_DATE_TIME, &moment))
            return NULL;
        return lt_value_text(arena, kind, lt_text_copy(arena, text));
    case LT_BYTES:
        return parse_base64(arena, text);
    default:
        return NULL;
    }
}

static void write_base64(struct lt_buffer *out, struct lt_text bytes)
{
    enum {
        SLICE = 3 * 1024 * 1024
    };
    for (size_t offset = 0; offset < bytes.size; offset += SLICE) {
        size_t size = bytes.size - offset < SLICE ? bytes.size - offset : SLICE;
        unsigned char *letters = (unsigned char *)lt_buffer_reserve(out, (size_t)lt_base64_size((int64_t)size));
        out->size += (size_t)EVP_EncodeBlock(letters, (const unsigned char *)bytes.data + offset, (int)size);
    }
}

void lt_scalar_write(struct lt_buffer *out, const struct lt_value *value)
{
    if (value->kind == LT_BOOLEAN)
        lt_buffer_add_string(out, value->boolean ? "true" : "false");
    else if (value->kind == LT_LONG)
        lt_buffer_add_integer(out, value->integer);
    else if (value->kind == LT_DOUBLE)
        lt_real_write(out, value->real);
    else if (value->kind == LT_BYTES)
        write_base64(out, value->text);
    else if (lt_kind_has_text(value->kind) || value->kind == LT_BLOB)
        lt_buffer_add_text(out, value->text);
}

struct lt_text lt_scalar_text(struct lt_arena *arena, const struct lt_value *value)
{
    if (lt_kind_has_text(value->kind) && value->kind != LT_BYTES)
        return value->text;
    struct lt_buffer out = {0};
    lt_scalar_write(&out, value);
    return lt_buffer_finish(&out, arena);
}
