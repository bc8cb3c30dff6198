#include "eventing/topic.h"
#include "tests/unit/events.h"

static void assert_refused(bool (*check)(const char *, struct lt_error *), const char *name, const char *reason)
{
    assert_false(check(name, &test_error));
    assert_int_equal(test_error.kind, LT_INVALID_INPUT);
    assert_contains(test_error.reason, reason);
}

TEST(a_bad_topic_is_refused_with_its_fault)
{
    static const char *const cases[][2] = {
        {"", "empty level"},     {"/a", "empty level"},         {"a/", "empty level"},
        {"a//b", "empty level"}, {"a/../b", "of dots"},         {".", "of dots"},
        {"a|b", "has a |"},      {"a\nb", "control character"}, {"a\xFF", "not UTF-8"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++) {
        assert_refused(lt_topic_check, cases[i][0], cases[i][1]);
        assert_refused(lt_pattern_check, cases[i][0], cases[i][1]);
    }
    assert_true(lt_topic_check("tns1:Device/Tür 2/a.b", &test_error));
    assert_true(lt_topic_check(repeated("", "a", LT_LONGEST_TOPIC, ""), &test_error));
    assert_refused(lt_topic_check, repeated("a", "a", LT_LONGEST_TOPIC, ""), "limit of 1024 bytes");
    assert_true(lt_topic_check(repeated("a", "/a", LT_MOST_LEVELS - 1, ""), &test_error));
    assert_refused(lt_topic_check, repeated("a", "/a", LT_MOST_LEVELS, ""), "limit of 32 levels");
}

TEST(stars_stand_only_in_patterns_and_as_whole_levels)
{
    assert_true(lt_pattern_check("*/a/**", &test_error));
    assert_refused(lt_topic_check, "a/*", "only a subscriber's pattern");
    assert_refused(lt_pattern_check, "a*", "misplaces a *");
    assert_refused(lt_pattern_check, "**/a", "misplaces a *");
    assert_refused(lt_pattern_check, "***", "misplaces a *");
}

TEST(of_the_servers_topics_only_replies_take_events)
{
    assert_refused(lt_topic_check_publishable, "lather/jobs/done", "the server's own");
    assert_refused(lt_topic_check_publishable, "lather/replies/*", "has a *");
    assert_true(lt_topic_check_publishable("lather/replies/1", &test_error));
    assert_true(lt_topic_check_publishable("lathered/a", &test_error));
}

TEST(a_star_is_one_level_and_two_are_the_rest)
{
    static const struct {
        const char *pattern;
        const char *topic;
        bool matches;
    } cases[] = {
        {"a/b", "a/b", true},
        {"a/b", "a/bc"},
        {"a/b", "a"},
        {"a", "a/b"},
        {"a/*", "a/b", true},
        {"a/*", "a"},
        {"a/*", "a/b/c"},
        {"*/b", "a/b", true},
        {"a/**", "a", true},
        {"a/**", "a/b/c", true},
        {"a/**", "ab"},
        {"a/*/**", "a"},
        {"**", "lather", true},
        {"**", "lather/jobs/a"},
        {"*/a", "lather/a"},
        {"lather/**", "lather/a", true},
        {"lather/**", "lather"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++)
        if (lt_topic_matches(cases[i].pattern, cases[i].topic) != cases[i].matches)
            fail_msg("%s against %s", cases[i].pattern, cases[i].topic);
}

TEST(a_pattern_reaches_the_prefixes_of_what_it_matches)
{
    assert_true(lt_pattern_reaches("lather/**", LT_JOB_TOPICS));
    assert_true(lt_pattern_reaches("lather/*/done", LT_JOB_TOPICS));
    assert_false(lt_pattern_reaches("lather/jobs", LT_JOB_TOPICS));
    assert_false(lt_pattern_reaches("lather/space/**", LT_JOB_TOPICS));
    assert_false(lt_pattern_reaches("**", LT_JOB_TOPICS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_bad_topic_is_refused_with_its_fault),
        CASE(stars_stand_only_in_patterns_and_as_whole_levels),
        CASE(of_the_servers_topics_only_replies_take_events),
        CASE(a_star_is_one_level_and_two_are_the_rest),
        CASE(a_pattern_reaches_the_prefixes_of_what_it_matches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
