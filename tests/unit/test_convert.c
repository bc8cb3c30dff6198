#include "base/convert.h"
#include "tests/unit/samples.h"

static const struct lt_value *convert(enum lt_origin origin, const struct lt_type *type, const struct lt_value *value)
{
    struct lt_conversion conversion = {test_arena, &test_error, &lt_default_limits, origin};
    return lt_convert(&conversion, type, value, NULL, &value) ? value : NULL;
}

static const char *outcome(enum lt_origin origin, const struct lt_type *type, const char *json)
{
    const struct lt_value *value = convert(origin, type, test_value(json));
    return value ? test_json(value) : test_reason();
}

static const char *scalar(enum lt_type_kind kind, const char *json)
{
    return outcome(LT_FROM_CALLER, lt_type_builtin(kind), json);
}

/* {id: long = 1, sizes: list of int, gift: optional boolean, key: optional xml, next: optional of the same} */
static const struct lt_type *order(void)
{
    struct lt_type *type = lt_type_record_new(test_arena);
    lt_type_set_field(test_arena, type, "id", lt_type_builtin(LT_TYPE_LONG))->fallback = test_value("1");
    lt_type_set_field(test_arena, type, "sizes", lt_type_list_of(test_arena, lt_type_builtin(LT_TYPE_INT)));
    lt_type_set_field(test_arena, type, "gift", lt_type_optional(test_arena, lt_type_builtin(LT_TYPE_BOOLEAN)));
    lt_type_set_field(test_arena, type, "key", lt_type_optional(test_arena, lt_type_builtin(LT_TYPE_XML)))
        ->is_sensitive = true;
    lt_type_set_field(test_arena, type, "next", lt_type_optional(test_arena, type));
    return type;
}

TEST(a_scalar_converts_where_nothing_is_lost)
{
    assert_string_equal(scalar(LT_TYPE_LONG, "\"12\""), "12");
    assert_string_equal(scalar(LT_TYPE_LONG, "1.20e1"), "12");
    assert_string_equal(scalar(LT_TYPE_LONG, "9007199254740993.0"), "9007199254740993");
    assert_string_equal(scalar(LT_TYPE_DECIMAL, "12.50"), "\"12.50\"");
    assert_string_equal(scalar(LT_TYPE_STRING, "1.10"), "\"1.10\"");
    assert_string_equal(scalar(LT_TYPE_DOUBLE, "3"), "3.0");
    assert_string_equal(scalar(LT_TYPE_BOOLEAN, "0"), "false");
}

TEST(a_scalar_is_refused_where_something_would_be)
{
    assert_contains(scalar(LT_TYPE_LONG, "12.5"), "found 12.5");
    assert_contains(scalar(LT_TYPE_LONG, "9223372036854775808"), "64 bits");
    assert_contains(scalar(LT_TYPE_INT, "2147483648"), "32 bits");
    assert_contains(scalar(LT_TYPE_DOUBLE, "9007199254740993"), "expected a double");
    assert_contains(scalar(LT_TYPE_DECIMAL, "NaN"), "expected a decimal");
    assert_contains(scalar(LT_TYPE_DATE, "20240101"), "expected a date");
    assert_contains(scalar(LT_TYPE_STRING, "null"), "found null");
}

TEST(a_record_is_copied_only_where_it_changes)
{
    static const char *const changing[] = {"{\"id\":1,\"b\":\"2\"}", "{\"b\":2,\"id\":1}", "{\"b\":2,\"c\":3}",
                                           "{\"id\":1,\"b\":2,\"c\":3}"};
    struct lt_type *pair = lt_type_record_new(test_arena);
    lt_type_set_field(test_arena, pair, "id", lt_type_builtin(LT_TYPE_LONG))->fallback = test_value("1");
    lt_type_set_field(test_arena, pair, "b", lt_type_builtin(LT_TYPE_LONG));
    const struct lt_value *fitting = test_value("{\"id\":1,\"b\":2}");
    assert_ptr_equal(convert(LT_FROM_APP, pair, fitting), fitting);
    for (size_t i = 0; i < LT_COUNT(changing); i++) {
        const struct lt_value *given = test_value(changing[i]);
        assert_string_equal(test_json(convert(LT_FROM_APP, pair, given)), test_json(fitting));
        assert_string_equal(test_json(given), changing[i]);
    }
}

TEST(a_record_gets_its_order_and_defaults_and_fails_by_path)
{
    assert_string_equal(outcome(LT_FROM_CALLER, order(), "{\"gift\":null}"), "{\"id\":1,\"sizes\":[],\"gift\":null}");
    assert_contains(outcome(LT_FROM_CALLER, order(), "{\"next\":{\"sizes\":[1,\"x\"]}}"),
                    "next.sizes[1]: expected an int");
}

TEST(the_origin_decides_what_may_be_added_or_left_out)
{
    assert_contains(outcome(LT_FROM_CALLER, order(), "{\"size\":[]}"), "unknown field; did you mean \"sizes\"?");
    assert_string_equal(outcome(LT_FROM_APP, order(), "{\"more\":1,\"sizes\":[]}"), "{\"id\":1,\"sizes\":[]}");
    assert_contains(outcome(LT_FROM_APP, order(), "{}"), "sizes is missing");
    assert_string_equal(outcome(LT_FROM_FORM, order(), "{\"id\":\"\",\"sizes\":\"4\",\"gift\":\"on\",\"next\":\"{}\"}"),
                        "{\"id\":1,\"sizes\":[4],\"gift\":true,\"next\":{\"id\":1,\"sizes\":[]}}");
    assert_string_equal(outcome(LT_FROM_FORM, order(), "{\"gift\":\"False\"}"),
                        "{\"id\":1,\"sizes\":[],\"gift\":false}");
}

TEST(a_failure_shows_nothing_of_a_sensitive_value)
{
    assert_string_equal(outcome(LT_FROM_CALLER, order(), "{\"key\":\"<hunter2></a>\"}"),
                        "key: expected xml (one element): found something else");
    assert_string_equal(outcome(LT_FROM_CALLER, order(), "{\"key\":1234}"),
                        "key: expected xml (one element), found something else");
}

TEST(converting_twice_changes_nothing_more)
{
    for (int i = 0; i < 5000; i++) {
        const struct lt_type *type = lt_type_builtin((enum lt_type_kind)test_random(LT_TYPE_ANY + 1));
        type = test_random(3) ? type : lt_type_list_of(test_arena, type);
        const struct lt_value *once = convert((enum lt_origin)test_random(3), type, test_random_value(1));
        if (once)
            assert_true(lt_value_identical(convert(LT_FROM_APP, type, once), once));
        else
            assert_contains(test_reason(), "expected");
    }
}

TEST(a_list_shares_only_the_records_that_need_no_converting)
{
    struct lt_type *line = lt_type_record_new(test_arena);
    lt_type_set_field(test_arena, line, "count", lt_type_builtin(LT_TYPE_INT));
    lt_type_set_field(test_arena, line, "item", lt_type_builtin(LT_TYPE_STRING));
    const struct lt_type *lines = lt_type_list_of(test_arena, line);
    const struct lt_value *given =
        test_value("[{\"count\":1,\"item\":\"a\"},{\"item\":\"b\",\"count\":2},{\"count\":\"3\",\"item\":4}]");
    const struct lt_value *converted = convert(LT_FROM_CALLER, lines, given);
    assert_string_equal(
        test_json(converted),
        test_json(
            test_value("[{\"count\":1,\"item\":\"a\"},{\"count\":2,\"item\":\"b\"},{\"count\":3,\"item\":\"4\"}]")));
    assert_ptr_equal(converted->list.items[0], given->list.items[0]);
    assert_contains(outcome(LT_FROM_CALLER, lines, "[{\"count\":3000000000,\"item\":\"a\"}]"), "[0].count");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_scalar_converts_where_nothing_is_lost),
        CASE(a_scalar_is_refused_where_something_would_be),
        CASE(a_record_is_copied_only_where_it_changes),
        CASE(a_record_gets_its_order_and_defaults_and_fails_by_path),
        CASE(the_origin_decides_what_may_be_added_or_left_out),
        CASE(a_failure_shows_nothing_of_a_sensitive_value),
        CASE(converting_twice_changes_nothing_more),
        CASE(a_list_shares_only_the_records_that_need_no_converting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
