#include <libxml/xmlerror.h>
#include <libxml/xmlregexp.h>
#include <regex.h>

#include "base/buffer.h"
#include "contract/pattern/pattern.h"
#include "tests/unit/support.h"

enum {
    ROUNDS = 1000
};

static const struct lt_pattern *pattern_of(const char *source)
{
    return lt_pattern_read(test_arena, lt_text_of(source));
}

static bool matches(const char *source, const char *text)
{
    const struct lt_pattern *pattern = pattern_of(source);
    assert_non_null(pattern);
    return lt_pattern_matches(pattern, lt_text_of(text), NULL);
}

static const char *any_of(const char *const *choices, size_t count)
{
    return choices[test_random(count)];
}

static const char *random_text(const char *const *pieces, size_t count, size_t longest)
{
    struct lt_buffer out = {0};
    for (uint64_t length = test_random(longest + 1); length; length--)
        lt_buffer_add_string(&out, any_of(pieces, count));
    return lt_buffer_finish(&out, test_arena).data;
}

static const char *random_pattern(int depth)
{
    static const char *const classes[] = {"a", "b", "[ab]", "[^a]", "."};
    static const char *const counts[] = {"", "", "?", "*", "+", "{2}", "{0,2}", "{2,}", "{1,3}", "{0,3}"};
    const char *pattern = "";
    for (uint64_t count = 1 + test_random(2); count; count--) {
        const char *atom = any_of(classes, LT_COUNT(classes));
        if (depth < 2 && test_random(2)) {
            const char *first = random_pattern(depth + 1);
            atom = test_random(2) ? lt_arena_format(test_arena, "(%s)", first)
                                  : lt_arena_format(test_arena, "(%s|%s)", first, random_pattern(2));
        }
        pattern = lt_arena_format(test_arena, "%s%s%s", pattern, atom, any_of(counts, LT_COUNT(counts)));
    }
    return pattern;
}

static const char *repeated(char character, size_t count)
{
    return memset(lt_arena_allocate(test_arena, count + 1), character, count);
}

TEST(random_patterns_match_what_the_c_library_matches)
{
    static const char *const letters[] = {"a", "a", "b", "c"};
    int matched = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const char *source = random_pattern(0);
        regex_t theirs;
        assert_int_equal(regcomp(&theirs, source, REG_EXTENDED), 0);
        for (int i = 0; i < 5; i++) {
            const char *text = random_text(letters, LT_COUNT(letters), 6);
            regmatch_t found;
            bool is_whole = regexec(&theirs, text, 1, &found, 0) == 0 && !found.rm_so && !text[found.rm_eo];
            if (matches(source, text) != is_whole)
                fail_msg("%s and %s", source, text);
            matched += is_whole;
        }
        regfree(&theirs);
    }
    assert_in_range(matched, ROUNDS, 4 * ROUNDS);
}

TEST(random_texts_are_patterns_where_libxml2_says_so)
{
    static const char *const marks[] = {"a", "a", "(", ")", "[",   "]",   "[a-c]", "|",
                                        "*", "?", "{", "}", "{2}", "\\d", "\\"};
    int sound = 0;
    for (int round = 0; round < 10 * ROUNDS; round++) {
        const char *source = random_text(marks, LT_COUNT(marks), 5);
        xmlRegexp *theirs = xmlRegexpCompile((const xmlChar *)source);
        if (!theirs != !pattern_of(source))
            fail_msg("libxml2 %s %s", theirs ? "takes" : "refuses", source);
        sound += theirs != NULL;
        xmlRegFreeRegexp(theirs);
    }
    assert_in_range(sound, ROUNDS, 9 * ROUNDS);
}

TEST(classes_are_those_of_xml_schema)
{
    assert_true(matches("\\p{Lu}\\i\\c*[a-z-[aeiou]]é{2}", "Ωx-1béé"));
    assert_false(matches("[a-z-[aeiou]]", "e"));
    assert_false(matches("é", "è"));
    assert_true(matches("\\p{L}+\\w\\d", "中文한국ẞ٣"));
    assert_true(matches("[\\P{L}][^\\P{L}][\\--9][\\t-z][a-z-[b-y-[c]]]", "1a55c"));
    assert_true(matches("[\\w-.]+[a-z-_][+-]\\p{IsGreek}\\S\\W\\I\\C\\D", "a-._-λx!1 x"));
    assert_false(matches(".", "\n"));
    assert_null(pattern_of("\\p{IsNope}"));
    assert_null(pattern_of("[z-a]"));
    assert_true(matches("^[(|\\]]$", "^|$"));
    assert_true(matches("(|a)*(){5}a{0}", ""));
}

TEST(an_ambiguous_pattern_takes_steps_in_proportion)
{
    const char *letters = repeated('a', 1000);
    struct lt_allowance steps = {20000};
    assert_false(lt_pattern_matches(pattern_of("([a-z]+ ?)*!"), lt_text_of(letters), &steps));
    assert_in_range(steps.left, 1, 19000);
    assert_false(lt_pattern_matches(pattern_of("a+"), lt_text_of(letters), &(struct lt_allowance){999}));
    assert_true(matches("([a-z]+ ?)*!|a+", letters));
}

TEST(a_wide_count_costs_no_more_than_a_narrow_one)
{
    static const char *const sources[] = {"(\\s*\\S+){0,1000}\\s*", "(\\w+\\s?){1,1000}", "(a?){10000}",
                                          "([a-z]{1,255},?){1,500}", "[a-z]{1,2147483647}"};
    for (size_t i = 0; i < LT_COUNT(sources); i++)
        assert_true(lt_pattern_matches(pattern_of(sources[i]), lt_text_of(repeated('a', 5000)),
                                       &(struct lt_allowance){200000}));
    assert_true(matches("(\\s*\\S+){0,3}", "one two three"));
    assert_false(matches("(\\s*\\S+){0,3}", "one two three four"));
}

static void keep_silent(void *context, const char *format, ...)
{
    (void)context;
    (void)format;
}

int main(void)
{
    xmlSetGenericErrorFunc(NULL, keep_silent);
    const struct CMUnitTest tests[] = {
        CASE(random_patterns_match_what_the_c_library_matches),
        CASE(random_texts_are_patterns_where_libxml2_says_so),
        CASE(classes_are_those_of_xml_schema),
        CASE(an_ambiguous_pattern_takes_steps_in_proportion),
        CASE(a_wide_count_costs_no_more_than_a_narrow_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
