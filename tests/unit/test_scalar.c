#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "base/calendar.h"
#include "tests/unit/samples.h"

static const char *reread(enum lt_kind kind, const char *text)
{
    const struct lt_value *value = lt_scalar_parse(test_arena, kind, lt_text_of(text));
    return value ? lt_scalar_text(test_arena, value).data : "refused";
}

static struct lt_moment moment_of(const char *text)
{
    struct lt_moment moment;
    assert_true(lt_moment_parse(lt_text_of(text), true, &moment));
    return moment;
}

TEST(lexical_forms_are_read)
{
    static const struct {
        enum lt_kind kind;
        const char *text;
        const char *meaning;
    } cases[] = {
        {LT_BOOLEAN, " 1\n", "true"},
        {LT_LONG, "+007", "7"},
        {LT_LONG, "-9223372036854775808", "-9223372036854775808"},
        {LT_DOUBLE, ".1E1", "1"},
        {LT_DOUBLE, "-INF", "-INF"},
        {LT_DOUBLE, "0.1", "0.1"},
        {LT_DECIMAL, "+012.50", "12.50"},
        {LT_DECIMAL, "-.0", "0.0"},
        {LT_DECIMAL, "5.", "5"},
        {LT_STRING, " a ", " a "},
        {LT_BYTES, "YW\r\nI=", "YWI="},
        {LT_DATE, "2000-02-29-14:00", "2000-02-29-14:00"},
        {LT_DATE_TIME, "2024-12-31T24:00:00.0", "2024-12-31T24:00:00.0"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++)
        assert_string_equal(reread(cases[i].kind, cases[i].text), cases[i].meaning);
}

TEST(near_misses_are_refused)
{
    static const char *const texts[][8] = {
        [LT_BOOLEAN] = {"", "yes", "2"},
        [LT_LONG] = {"", "-", "+-1", "1.0", "1 2", "0x10", "9223372036854775808"},
        [LT_DOUBLE] = {".", "1e", "1e 2", "1e999", "inf", "0x1p3", "1,5"},
        [LT_DECIMAL] = {"", "1e2", "1.2.3", "NaN"},
        [LT_DATE] = {"1900-02-29", "2024-13-01", "2024-00-10", "0000-01-01", "2024-1-1", "2024-01-01+14:01"},
        [LT_DATE_TIME] = {"2024-01-01", "2024-01-01T24:00:01", "2024-01-01T10:60:00", "2024-01-01T10:00:00."},
        [LT_BYTES] = {"YQ", "Y===", "YQ==YQ==", "Y-_="},
    };
    for (size_t kind = 0; kind < LT_COUNT(texts); kind++)
        for (const char *const *text = texts[kind]; *text; text++)
            assert_string_equal(reread((enum lt_kind)kind, *text), "refused");
}

TEST(a_decimal_has_a_thousand_digits_at_most)
{
    assert_int_equal(strlen(reread(LT_DECIMAL, test_repeat("000", "9", 1000, "").data)), 1000);
    assert_string_equal(reread(LT_DECIMAL, test_repeat("", "9", 1000, ".9").data), "refused");
    assert_string_equal(lt_decimal_from_scientific(test_arena, LT_TEXT("-1.50e-2"))->text.data, "-0.0150");
    assert_null(lt_decimal_from_scientific(test_arena, LT_TEXT("1e2147483647")));
}

TEST(moments_compare_as_instants_by_every_digit)
{
    struct lt_moment midnight = moment_of("2024-12-31T24:00:00Z");
    struct lt_moment same = moment_of("2025-01-01T05:30:00.000+05:30");
    struct lt_moment later = moment_of("2025-01-01T00:00:00.0000000000000000001");
    assert_int_equal(midnight.seconds, 1735689600);
    assert_int_equal(lt_moment_compare(&midnight, &same), 0);
    assert_true(lt_moment_compare(&same, &later) < 0);
}

TEST(doubles_bytes_and_times_come_back_the_same)
{
    for (int i = 0; i < 2000; i++) {
        int64_t now = (int64_t)test_random(253402300800000);
        const struct lt_value *values[] = {lt_value_double(test_arena, test_random_double()),
                                           lt_value_text(test_arena, LT_BYTES, test_random_text()),
                                           lt_date_time_at(test_arena, now)};
        for (size_t j = 0; j < LT_COUNT(values); j++)
            assert_true(lt_value_identical(
                lt_scalar_parse(test_arena, values[j]->kind, lt_scalar_text(test_arena, values[j])), values[j]));
        assert_int_equal(moment_of(values[2]->text.data).seconds, now / 1000);
    }
}

TEST(a_short_double_has_the_bits_that_strtod_gives)
{
    for (int i = 0; i < 5000; i++) {
        char *text = lt_arena_format(test_arena, "%s%0*lu", i % 2 ? "-" : "", 2 + i % 16,
                                     test_random(UINT64_C(1) << (1 + i % 54)));
        text[1 + test_random(strlen(text) - 1)] = '.';
        double expected = strtod(text, NULL);
        assert_memory_equal(&lt_scalar_parse(test_arena, LT_DOUBLE, lt_text_of(text))->real, &expected,
                            sizeof expected);
    }
}

TEST(what_is_read_from_damaged_text_reads_the_same_again)
{
    static const char *const samples[] = {"-12.50e3", "0012.50", "2024-02-29T23:59:59.5+02:00", "2024-02-29Z",
                                          "YWJjZA=="};
    for (int i = 0; i < 3000; i++) {
        struct lt_text text = test_mutate(lt_text_of(samples[test_random(LT_COUNT(samples))]));
        for (enum lt_kind kind = LT_BOOLEAN; kind <= LT_BYTES; kind++) {
            const struct lt_value *value = lt_scalar_parse(test_arena, kind, text);
            assert_true(!value || lt_value_identical(
                                      lt_scalar_parse(test_arena, kind, lt_scalar_text(test_arena, value)), value));
        }
    }
}

TEST(a_short_double_is_written_as_printf_would)
{
    for (int round = 0; round < 20000; round++) {
        uint64_t digits = test_random((uint64_t)pow(10, (double)test_random(DBL_DIG) + 1));
        const char *given =
            lt_arena_format(test_arena, "%s%" PRIu64 "e%d", round % 2 ? "-" : "", digits, (int)test_random(26) - 22);
        double real = strtod(given, NULL);
        assert_string_equal(lt_scalar_text(test_arena, lt_value_double(test_arena, real)).data,
                            lt_arena_format(test_arena, "%.*g", DBL_DIG, real));
    }
}

TEST(a_date_is_the_day_that_timegm_gives)
{
    for (int round = 0; round < 20000; round++) {
        int year = round % 2 ? 1 + (int)test_random(9999) : 100 + 100 * (int)test_random(99);
        int month = (int)test_random(14);
        int day = (int)test_random(33);
        struct tm parts = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
        time_t seconds = timegm(&parts);
        struct lt_moment moment;
        bool is_date = lt_moment_parse(lt_text_of(lt_arena_format(test_arena, "%04d-%02d-%02d", year, month, day)),
                                       false, &moment);
        assert_int_equal(is_date, parts.tm_mon == month - 1 && parts.tm_mday == day);
        assert_true(!is_date || moment.seconds == seconds);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(lexical_forms_are_read),
        CASE(near_misses_are_refused),
        CASE(a_decimal_has_a_thousand_digits_at_most),
        CASE(moments_compare_as_instants_by_every_digit),
        CASE(doubles_bytes_and_times_come_back_the_same),
        CASE(a_short_double_has_the_bits_that_strtod_gives),
        CASE(what_is_read_from_damaged_text_reads_the_same_again),
        CASE(a_short_double_is_written_as_printf_would),
        CASE(a_date_is_the_day_that_timegm_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
