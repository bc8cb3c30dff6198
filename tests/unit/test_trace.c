#include "base/trace.h"

#include "base/buffer.h"
#include "tests/unit/support.h"

#define IDS "0123456789abcdef0123456789abcdef-fedcba9876543210"
#define PARENT "00-" IDS "-01"

static const char *parent_of(const char *given)
{
    const char *parent = lt_trace_read(test_arena, given, NULL).parent;
    return parent ? parent : "none";
}

static const char *state_of(const char *given)
{
    const char *state = lt_trace_read(test_arena, PARENT, given).state;
    return state ? state : "none";
}

static const char *members(int count, int value_size)
{
    struct lt_buffer state = {0};
    for (int i = 0; i < count; i++)
        lt_buffer_format(&state, "%sk%02d=%0*d", i ? "," : "", i, value_size, 0);
    return lt_buffer_finish(&state, test_arena).data;
}

TEST(a_later_version_and_unknown_flags_leave_as_version_00)
{
    assert_string_equal(parent_of(" \t" PARENT " "), PARENT);
    assert_string_equal(parent_of("cc-" IDS "-01"), PARENT);
    assert_string_equal(parent_of("cc-" IDS "-01-what-comes-later"), PARENT);
    assert_string_equal(parent_of("00-" IDS "-fe"), "00-" IDS "-02");
}

TEST(an_invalid_parent_is_no_trace)
{
    static const char *const invalid[] = {
        "",
        "ff-" IDS "-01",
        "0g-" IDS "-01",
        "000-" IDS "-01",
        PARENT "-",
        PARENT "0",
        "cc-" IDS "-01.later",
        "00-" IDS "-1",
        "00-" IDS "-0A",
        "00-0123456789ABCDEF0123456789abcdef-fedcba9876543210-01",
        "00-00000000000000000000000000000000-fedcba9876543210-01",
        "00-0123456789abcdef0123456789abcdef-0000000000000000-01",
        "00-0123456789abcdef0123456789abcde-ffedcba9876543210-01",
    };
    for (size_t i = 0; i < LT_COUNT(invalid); i++) {
        assert_string_equal(parent_of(invalid[i]), "none");
        assert_null(lt_trace_read(test_arena, invalid[i], "a=1").state);
    }
}

TEST(a_state_is_kept_whole_or_not_at_all)
{
    static const char *const invalid[] = {"a=1,B=2", "a=1,b", "a=",     "=1",        "a =1",
                                          "@a=1",    "a=1=2", "a=\x7f", "a=1\r\nb=2"};
    assert_string_equal(state_of(" a=1 ,, \tt@v_-*/= x y,"), "a=1,t@v_-*/= x y");
    for (size_t i = 0; i < LT_COUNT(invalid); i++)
        assert_string_equal(state_of(invalid[i]), "none");
    assert_string_equal(state_of(members(32, 1)), members(32, 1));
    assert_string_equal(state_of(members(33, 1)), "none");
    assert_string_equal(state_of(members(1, 256)), members(1, 256));
    assert_string_equal(state_of(members(1, 257)), "none");
}

TEST(a_long_state_loses_its_long_members_and_then_its_last)
{
    assert_string_equal(state_of(members(9, 52)), members(9, 52));
    assert_string_equal(state_of(members(10, 52)), members(9, 52));
    assert_string_equal(state_of(lt_arena_format(test_arena, "long=%0200d,%s", 0, members(8, 52))), members(8, 52));
}

TEST(whatever_is_accepted_leaves_valid_with_a_new_parent_id)
{
    static const char alphabet[] = "0af-=,@ \t\nA\xff";
    for (int round = 0; round < 3000; round++) {
        char *texts[] = {lt_arena_string(test_arena, "01-" IDS "-01-x"),
                         lt_arena_string(test_arena, "a=1,b@c=2 3,d=4")};
        for (size_t i = 0; i < LT_COUNT(texts); i++)
            texts[i][test_random(strlen(texts[i]))] = alphabet[test_random(sizeof alphabet)];
        struct lt_trace trace = lt_trace_read(test_arena, texts[0], texts[1]);
        struct lt_trace next = lt_trace_next(test_arena, trace);
        struct lt_trace again = lt_trace_read(test_arena, next.parent, next.state);
        assert_true(lt_same(again.parent, next.parent) && lt_same(again.state, trace.state));
        assert_true(lt_text_equal(lt_trace_id(again), lt_trace_id(trace)));
        assert_true(!trace.parent || !lt_same(next.parent, trace.parent));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_later_version_and_unknown_flags_leave_as_version_00),
        CASE(an_invalid_parent_is_no_trace),
        CASE(a_state_is_kept_whole_or_not_at_all),
        CASE(a_long_state_loses_its_long_members_and_then_its_last),
        CASE(whatever_is_accepted_leaves_valid_with_a_new_parent_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
