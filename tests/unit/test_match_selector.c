#include "tests/unit/events.h"

#define SOAP_11 "http://schemas.xmlsoap.org/soap/envelope/"
#define SOAP_12 "http://www.w3.org/2003/05/soap-envelope"
#define ORDER                                                                                       \
    "<Order xmlns='urn:shop' id='o1'><total>12.50</total><urgent>true</urgent><note>Grüße</note>" \
    "<line><sku>a</sku></line><line><sku>b</sku></line></Order>"
#define TAGS "{\"region\":\"north\",\"total\":\"1\",\"rule\":\"a=b\",\"blank\":\"\"}"

static struct lt_filter filter_of(const char *dialect, const char *text)
{
    return (struct lt_filter){
        dialect, text,
        test_value("{\"x\":\"urn:shop\",\"e\":\"" LT_NS_EVENTS "\",\"s11\":\"" SOAP_11 "\",\"s12\":\"" SOAP_12 "\"}")};
}

static void expect_of(enum lt_selection expected, struct lt_filter filter, struct lt_event_view *view)
{
    static const char *const names[] = {"passed over", "selected", "cut off"};
    enum lt_selection found = lt_selector_test(selector_of(&filter, 1), view);
    if (found != expected)
        fail_msg("%.200s: %s, not %s", filter.text, names[found], names[expected]);
}

#define EXPECT(expected, dialect, view, ...)                              \
    do {                                                                  \
        const char *const texts[] = {__VA_ARGS__};                        \
        for (size_t each = 0; each < LT_COUNT(texts); each++)             \
            expect_of(expected, filter_of(dialect, texts[each]), (view)); \
    } while (0)

static struct lt_event_view *order(const char *body)
{
    return view_of(event_of("shop/orders", body, TAGS));
}

static void expect_refusal(enum lt_error_kind kind, const char *dialect, const char *text, const char *reason)
{
    size_t bad = 0;
    struct lt_filter filters[] = {{"tags", "a"}, filter_of(dialect, text)};
    if (lt_selector_compile(test_arena, filters_of(filters, 2), &environment, &bad, &test_error))
        fail_msg("%.200s was admitted", text);
    assert_contains(test_error.reason, reason);
    assert_int_equal(test_error.kind, kind);
    assert_int_equal(bad, 1);
}

TEST(topic_filters_all_hold_and_the_narrowest_gives_the_patterns)
{
    EXPECT(LT_SELECTED, "topic", order("1"), "shop/orders", "a | shop/* | b", "**");
    EXPECT(LT_PASSED_OVER, "topic", order("1"), "shop", "a|b");
    struct lt_selector *selector = selector_of((struct lt_filter[]){{"topic", "a/**"}, {"topic", "*/b/c|a/d/e"}}, 2);
    size_t count;
    assert_string_equal(lt_selector_patterns(selector, &count)[1], "a/d/e");
    assert_int_equal(count, 2);
    assert_true(lt_selector_covers(selector, "a/b/c"));
    assert_false(lt_selector_covers(selector, "z/b/c"));
}

TEST(with_no_topic_filter_all_topics_are_covered_but_the_servers)
{
    struct lt_selector *selector = selector_of(NULL, 0);
    size_t count;
    assert_string_equal(lt_selector_patterns(selector, &count)[0], "**");
    assert_int_equal(lt_selector_test(selector, order("1")), LT_SELECTED);
    assert_false(lt_selector_covers(selector, "lather/jobs/done"));
}

TEST(tags_all_hold)
{
    EXPECT(LT_SELECTED, "tags", order("1"), "region=north", " region = north ,total", "rule=a=b", "blank=", "blank");
    EXPECT(LT_PASSED_OVER, "tags", order("1"), "region=south", "region=north, other", "region=", "Region");
    EXPECT(LT_PASSED_OVER, "tags", view_of(event_of("t", "1", NULL)), "region");
}

TEST(xpath_starts_at_the_body_element_or_above_it)
{
    struct lt_event_view *view = order(ORDER);
    EXPECT(LT_SELECTED, "xpath", view, "/x:Order/x:total > 5", "//x:total > 5", "x:total > 5", "x:Order/x:total > 5",
           "/*/x:total>5", "@id='o1'", "x:line[x:sku = 'b']", "count(*) = 5", "count(x:line) = 2", "1", "'a'", "/",
           "child::x:Order/@id", "position() = last()", "contains(x:note, 'üß')", "x:*[1] = 12.5", "(2)");
    EXPECT(LT_PASSED_OVER, "xpath", view, "total", "x:total > 50", "x:Other/x:total", "0", "''", "not(x:total)",
           "x:line[x:Order]", "x:total[x:line]", "x:line[count(1)]", "x:line[1//a]", "x:line[. | 1]", "x:line['a'/..]",
           "/s12:Envelope");
    EXPECT(LT_SELECTED, "xpath", order("{\"total\":7,\"to\":[\"a\",\"b\"]}"), "/e:Data/e:total > 5", "e:to = 'b'");
}

TEST(a_filters_prefixes_outrank_the_apps)
{
    struct lt_environment app = environment;
    app.namespaces = test_value("{\"x\":\"urn:other\",\"y\":\"urn:shop\"}");
    struct lt_filter filter = filter_of("xpath", "/x:Order/y:total");
    struct lt_selector *selector = lt_selector_compile(test_arena, filters_of(&filter, 1), &app, NULL, &test_error);
    assert_int_equal(lt_selector_test(selector, order(ORDER)), LT_SELECTED);
}

TEST(xpath_reads_the_envelope_that_it_names)
{
    static const char *const texts[] = {
        "/s11:Envelope/s11:Body/x:Order/x:total > 5", "s12:Body/x:Order/@id = 'o1'",
        "s12:Header/e:Event/@topic = 'shop/orders'",  "/*[local-name() = 'Envelope']/*/x:Order",
        "*['Body' = local-name(.)]/x:Order",          ("*[local-name()='Body' and namespace-uri()='" SOAP_11 "']"),
        "x:total > 5 and not(x:note = 'Body')",
    };
    for (size_t i = 0; i < LT_COUNT(texts); i++) {
        struct lt_filter filter = filter_of("xpath", texts[i]);
        expect_of(i + 1 < LT_COUNT(texts) ? LT_PASSED_OVER : LT_SELECTED, filter, order(ORDER));
        filter.may_read_envelope = true;
        expect_of(LT_SELECTED, filter, order(ORDER));
    }
}

TEST(sql_reads_fields_then_tags_and_converts_text)
{
    struct lt_event_view *view = order(ORDER);
    EXPECT(LT_SELECTED, "sql", view, "total > 10", "total = 12.5", "urgent = TRUE", "urgent", "region = 'north'",
           "id IN ('o1', 'o2') AND total BETWEEN 12 AND 13", "'b' IN line.sku", "line[0].sku = 'a'",
           "note LIKE 'Gr_ße'", "event.topic = 'shop/orders' AND $event.offset = 7", "event.tags.total = 1",
           "event.body.total * 2 = 25", "other IS NULL", "xpath(event.xml, 'count(*)') = 5");
    EXPECT(LT_PASSED_OVER, "sql", view, "total = 1", "other = 1", "NOT (other = 1)", "note + 1 > 0", "total / 0 > 1",
           "note", "line");
    EXPECT(LT_SELECTED, "sql", order("{\"price\":11,\"event\":1}"), "price > 10", "event.body.event = 1");
    EXPECT(LT_SELECTED, "sql", order("5"), "event.body = 5 AND total = 1");
}

TEST(sql_with_variables_reads_only_those_and_the_event)
{
    struct lt_filter filter = {"sql", "$event.body.id = $order.id AND total IS NULL AND region IS NULL",
                               .variables = test_value("{\"order\":{\"id\":\"o1\"}}")};
    expect_of(LT_SELECTED, filter, order(ORDER));
    expect_of(LT_PASSED_OVER, filter, order("{\"id\":\"o2\"}"));
}

TEST(a_regex_is_sought_in_the_text)
{
    EXPECT(LT_SELECTED, "regex", order(ORDER), "<total>\\d+\\.50<", "Gr..e", "(?i)GRÜ", "^<Order", "<(sku)>b</\\1>");
    EXPECT(LT_PASSED_OVER, "regex", order(ORDER), "^total", "north");
    EXPECT(LT_SELECTED, "regex", order("{ \"a\" : [1, 2] }"), "^\\{\"a\":\\[1,2]}$");
}

TEST(a_bad_filter_is_refused_with_its_cause)
{
    static const char *const cases[][3] = {
        {"xquery", "a", "no filter dialect \"xquery\"; use one of topic, tags, sql, xpath, regex"},
        {"topic", "a|", "empty level"},
        {"topic", "a|b*", "\"b*\" misplaces a *"},
        {"tags", "", "a tag has no name"},
        {"tags", "a, =b", "a tag has no name"},
        {"tags", "a,", "a tag has no name"},
        {"tags", "a\xFF", "not UTF-8"},
        {"xpath", "", "expected a path or a value, found the end"},
        {"xpath", "a[b", "expected ], found the end"},
        {"xpath", "a = 'b", "found \"'b\""},
        {"xpath", "a b", "expected an operator or the end, found \"b\""},
        {"xpath", "x:a[nope:b]", "the prefix \"nope\" is not declared"},
        {"xpath", "false() and matches(., 'a')", "no function \"matches\""},
        {"xpath", "a[x:count(.)]", "no function \"x:count\""},
        {"xpath", "_merge(999)", "no function \"_merge\""},
        {"xpath", "a[. = $price]", "no variable \"$price\""},
        {"xpath", "a[contains(.)]", "contains() does not take 1 argument"},
        {"xpath", "sibling::a", "no axis \"sibling\""},
        {"xpath", "'a'//b", "only nodes will do"},
        {"xpath", "count(1)", "only nodes will do"},
        {"xpath", "a\xE2\x86\x92", "is not valid XPath 1.0"},
        {"sql", "a == 1", "at byte 3: write = to compare"},
        {"sql", "uper(a) = 'A'", "did you mean \"upper\""},
        {"sql", "a = NULL", "write IS NULL"},
        {"sql", "1 + 2", "expected a condition"},
        {"sql", "xpath(event.xml, 'nope:a') = 1", "prefix"},
        {"regex", "a(b", "at byte 4: missing closing parenthesis"},
        {"regex", "\\C", "\\C is disabled"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++)
        expect_refusal(LT_INVALID_INPUT, cases[i][0], cases[i][1], cases[i][2]);
}

TEST(a_filter_past_a_limit_is_refused)
{
    expect_refusal(LT_LIMIT_EXCEEDED, "sql", repeated("a", " ", LT_LONGEST_FILTER, ""), "limit of 16384 bytes");
    expect_refusal(LT_LIMIT_EXCEEDED, "topic", repeated("a", "|a", 256, ""), "limit of 256 patterns");
    expect_refusal(LT_LIMIT_EXCEEDED, "tags", repeated("a", ",a", 64, ""), "limit of 64 tags");
    expect_refusal(LT_LIMIT_EXCEEDED, "xpath", repeated("", "(", 5000, ""), "limit of 32 levels");
    expect_refusal(LT_LIMIT_EXCEEDED, "xpath", repeated("a", "/..", 257, ""), "limit of 256 steps");
    expect_refusal(LT_LIMIT_EXCEEDED, "xpath", repeated("1", "+1", 8000, ""), "too much work");
    const char *letters = repeated("", "a", 5000, "");
    expect_refusal(LT_LIMIT_EXCEEDED, "sql",
                   lt_arena_format(test_arena, "xpath(a, 'translate(\"%s\", \"%s\", 1)') = ''", letters, letters),
                   "too much work");
    expect_refusal(LT_LIMIT_EXCEEDED, "regex", repeated("", "(", 100, ""), "limit of 64");
    expect_refusal(LT_LIMIT_EXCEEDED, "regex", "(?:(?:a|b){1000}){1000}", "too large");

    struct lt_value *filters = lt_list_new(test_arena);
    for (int i = 0; i <= LT_MOST_FILTERS; i++)
        lt_filters_add(test_arena, filters, &(struct lt_filter){"tags", "a"});
    assert_null(lt_selector_compile(test_arena, filters, &environment, NULL, &test_error));
    assert_contains(test_error.reason, "limit of 16 filters");
}

TEST(a_costly_xpath_is_cut_off)
{
    struct lt_event_view *wide = order(repeated("<r>", "<p><a>aa1</a><b>aa2</b></p>", 10000, "</r>"));
    EXPECT(LT_CUT_OFF, "xpath", wide, "//*[count(//*[count(//*) = 0]) = 1]", "//a = //b", "//a > //b",
           "count(//a | //b) = 0", "count(//a/following::b) = 0", "count(//p/descendant::node()) = 0",
           "count(//a/..) = 0", "//a[/ = 1]", "//a[contains(/, 'z')]", "//a[/*[string-length() = 0]]");
    EXPECT(LT_CUT_OFF, "xpath", order(repeated("<r>", "<!---->", 30000, "</r>")), "string(//comment())");
    struct lt_event_view *deep =
        order(repeated(repeated("", "<a>", 250, ""), "a", 200000, repeated("", "</a>", 250, "")));
    EXPECT(LT_CUT_OFF, "xpath", deep, "//* = 1", "translate(/, /, /) = 'b'", repeated("concat(/", ",/", 100, ") = 'b'"),
           repeated("concat(/", ",''", 900, ") = 'b'"));
    EXPECT(LT_PASSED_OVER, "xpath", deep, "contains(/, concat(substring(/, 100000), 'b'))");
}

TEST(a_costly_condition_is_cut_off)
{
    struct lt_event_view *view = order(repeated("<r><text>", "a", 100000, "</text></r>"));
    EXPECT(LT_CUT_OFF, "sql", view, "count(range(1, 1000000)) = 0",
           repeated("0", " + count(range(1, 100000))", 100, " = 0"), repeated("text LIKE '%", "a", 5000, "b'"),
           "replace(text, 'a', text) = ''", repeated("0", " + length(upper(text))", 100, " = 0"),
           repeated("text", " || text", 100, " = ''"), repeated("0", " + xpath(event.xml, 'count(*)')", 100, " = 0"),
           "xpath(event.xml, 'translate(/, /, /)') = ''");
}

TEST(a_costly_regex_is_cut_off)
{
    struct lt_event_view *view = order(repeated("<r>", "a", 50000, "!b</r>"));
    EXPECT(LT_CUT_OFF, "regex", view, "(a+)+b", "a*b[cd]", "a++[bc]", "(?:a|c){0,20}(?:a|c){0,20}b", "(a+)\\1[bc]",
           "(?=a*!)a!!");
    EXPECT(LT_CUT_OFF, "regex", order(repeated("<r>", repeated("", "a", 9999, "!"), 10, "</r>")), "a{10000}");
    EXPECT(LT_CUT_OFF, "regex", order(repeated("<r>", "a", 1000000, "</r>")), ">(a|b)*<");
}

TEST(ordinary_filters_pass_on_an_event_of_megabytes)
{
    struct lt_event_view *view = order(repeated(
        "<Order xmlns='urn:shop'><lines>", "<line><sku>item-1234</sku><count>2</count><price>10.25</price></line>",
        40000, "<line><sku>last</sku><count>9</count><price>1</price></line></lines><unit>EUR</unit></Order>"));
    EXPECT(LT_SELECTED, "xpath", view, "//x:sku = 'last'", "//x:line[x:sku = 'last' and x:count > 5]",
           "sum(//x:price) > 5", "//x:line//x:sku[. = 'last']", "contains(., 'last')",
           "/x:Order//x:sku[starts-with(., 'la')]/../x:count = 9", "//*[local-name() = 'unit'] = 'EUR'",
           "x:lines/x:line[last()]/x:count = 9", "//x:count > //x:line[last()]/x:price");
    EXPECT(LT_SELECTED, "sql", view, "'last' IN lines.line.sku", "sum(lines.line.price) > 5", "event.xml IS NOT NULL",
           "string(event.xml) LIKE '%last%EUR%'", "xpath(event.xml, 'count(*)') = 2", "count(lines.line) = 40001");
    EXPECT(LT_SELECTED, "regex", view, "last", "(?i)LAST|other", "<count>[3-9]\\d*<", ".*EUR.*", "Order.*lines><line",
           "[a-z]+>[A-Z]{3}<");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(topic_filters_all_hold_and_the_narrowest_gives_the_patterns),
        CASE(with_no_topic_filter_all_topics_are_covered_but_the_servers),
        CASE(tags_all_hold),
        CASE(xpath_starts_at_the_body_element_or_above_it),
        CASE(a_filters_prefixes_outrank_the_apps),
        CASE(xpath_reads_the_envelope_that_it_names),
        CASE(sql_reads_fields_then_tags_and_converts_text),
        CASE(sql_with_variables_reads_only_those_and_the_event),
        CASE(a_regex_is_sought_in_the_text),
        CASE(a_bad_filter_is_refused_with_its_cause),
        CASE(a_filter_past_a_limit_is_refused),
        CASE(a_costly_xpath_is_cut_off),
        CASE(a_costly_condition_is_cut_off),
        CASE(a_costly_regex_is_cut_off),
        CASE(ordinary_filters_pass_on_an_event_of_megabytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
