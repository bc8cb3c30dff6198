#include "eventing/match/tree.h"
#include "tests/unit/events.h"

enum {
    SUBSCRIBERS = 300,
    MANY = 2000,
};

struct subscriber {
    struct lt_arena *arena;
    struct lt_leaf *leaf;
    const char *patterns[2];
    struct lt_filter filters[3];
    size_t count;
    int selected;
    int cut_off;
};

static void note(void *owner, enum lt_selection selection, void *total)
{
    struct subscriber *subscriber = owner;
    subscriber->selected += selection == LT_SELECTED;
    subscriber->cut_off += selection == LT_CUT_OFF;
    ++*(int *)total;
}

static int match(struct lt_tree *tree, struct lt_event_view *view)
{
    int total = 0;
    lt_tree_match(tree, view, note, &total);
    return total;
}

/* All that the selector has is in an arena of its own, so that a sanitizer sees the tree use it too long. */
static void join(struct lt_tree *tree, struct subscriber *subscriber, const struct lt_environment *app)
{
    subscriber->arena = lt_arena_new();
    const struct lt_value *filters =
        lt_value_copy(subscriber->arena, filters_of(subscriber->filters, subscriber->count));
    struct lt_selector *selector = lt_selector_compile(subscriber->arena, filters, app, NULL, &test_error);
    if (!selector)
        fail_msg("%s", test_error.reason);
    subscriber->leaf = lt_tree_add(tree, selector, subscriber);
}

static void leave(struct lt_tree *tree, struct subscriber *subscriber)
{
    if (subscriber->leaf)
        lt_tree_remove(tree, subscriber->leaf);
    lt_arena_free(subscriber->arena);
    *subscriber = (struct subscriber){0};
}

static void finish(struct lt_tree *tree, struct subscriber *subscribers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        leave(tree, &subscribers[i]);
    assert_int_equal(lt_tree_size(tree), 0);
    lt_tree_free(tree);
}

static const char *random_topic(bool is_pattern)
{
    static const char *const levels[] = {"a", "a", "lather", "*"};
    const char *topic = levels[test_random(3 + is_pattern)];
    if (test_random(2))
        topic = lt_arena_format(test_arena, "%s/%s", topic, levels[test_random(3 + is_pattern)]);
    if (is_pattern && test_random(2))
        return test_random(3) ? lt_arena_format(test_arena, "%s/**", topic) : "**";
    return topic;
}

/* Many of these are equal though they are written differently. */
static const char *const texts[] = {"1",
                                    "1.0",
                                    " 01 ",
                                    "1e0",
                                    "true",
                                    "0",
                                    "-0.0e0",
                                    "false",
                                    "x",
                                    "",
                                    "AAAA",
                                    "0.1",
                                    "2024-01-01",
                                    "2024-01-01T01:00:00+01:00",
                                    "9007199254740993"};
static const char *const numbers[] = {
    "1", "1.00", "1e0", "0", "0.1", "1e-1", "true", "false", "9007199254740993", "9007199254740992"};

static const char *random_literal(void)
{
    return test_random(2) ? ANY_OF(numbers) : lt_arena_format(test_arena, "'%s'", ANY_OF(texts));
}

static const char *random_sql(int depth)
{
    static const char *const paths[] = {"p", "p", "q.r", "t", "event.body.p", "event.tags.t"};
    switch (test_random(depth ? 8 : 5)) {
    case 0:
        return lt_arena_format(test_arena, "%s IN (%s, %s)", ANY_OF(paths), ANY_OF(numbers), random_literal());
    case 1:
        return lt_arena_format(test_arena, "%s = %s", test_random(2) ? random_literal() : ANY_OF(paths), ANY_OF(paths));
    case 2:
        return lt_arena_format(test_arena, "%s%s = %s", test_random(2) ? "NOT " : "", ANY_OF(paths), random_literal());
    case 3:
    case 4:
        return lt_arena_format(test_arena, "%s = %s", ANY_OF(paths), random_literal());
    default:
        return lt_arena_format(test_arena, "%s %s %s", random_sql(depth - 1), test_random(3) ? "AND" : "OR",
                               random_sql(depth - 1));
    }
}

static const char *random_xpath(int depth)
{
    static const char *const forms[][2] = {
        {"e:p = ", ""},         {"/e:Data/e:p = ", ""}, {"//e:r = ", ""},          {"e:q[e:r = ", "]"},
        {"e:Data[e:p = ", "]"}, {"e:p[. = ", "]"},      {"e:p/text() = ", ""},     {"@t = ", ""},
        {"not(e:p = ", ")"},    {"e:q = ", ""},         {"e:q[//e:p = ", "]"},     {"e:p != ", ""},
        {"e:p = ", " = 0"},     {"s:Body//e:p = ", ""}, {"e:q[e:r = ", "] | e:p"},
    };
    if (depth && !test_random(3))
        return lt_arena_format(test_arena, "%s %s %s", random_xpath(depth - 1), test_random(2) ? "and" : "or",
                               random_xpath(depth - 1));
    const char *const *form = ANY_OF(forms);
    return lt_arena_format(test_arena, "%s'%s'%s", form[0], ANY_OF(texts), form[1]);
}

static struct lt_filter random_filter(void)
{
    static const char *const tags[] = {"t", "t=1", "t=x, u", "u=1", "u=1,t=1", "t=", "t,t"};
    switch (test_random(8)) {
    case 0:
        return (struct lt_filter){"tags", ANY_OF(tags)};
    case 1:
        return test_random(2) ? (struct lt_filter){"regex", "1"} : (struct lt_filter){"topic", random_topic(true)};
    case 2:
        return (struct lt_filter){"sql", random_sql(1),
                                  .variables = test_value(lt_arena_format(test_arena, "{\"p\":%s}", ANY_OF(numbers)))};
    case 3:
    case 4:
        return (struct lt_filter){
            "xpath", random_xpath(2),
            test_value("{\"e\":\"" LT_NS_EVENTS "\",\"s\":\"http://www.w3.org/2003/05/soap-envelope\"}"),
            .may_read_envelope = test_random(2)};
    default:
        return (struct lt_filter){"sql", random_sql(2)};
    }
}

static const struct lt_value *random_field(void)
{
    if (!test_random(6))
        return test_random(2) ? lt_value_text(test_arena, LT_DATE, LT_TEXT("2024-01-01"))
                              : lt_value_text(test_arena, LT_BYTES, LT_TEXT("\0\0\0"));
    return test_random(2) ? test_value(ANY_OF(numbers)) : lt_value_string(test_arena, ANY_OF(texts));
}

static struct lt_event *random_event(void)
{
    const char *tags =
        lt_arena_format(test_arena, "{\"t\":\"%s\",\"%s\":\"1\"}", ANY_OF(texts), test_random(2) ? "u" : "p");
    const char *xml =
        lt_arena_format(test_arena, "<Data xmlns='" LT_NS_EVENTS "' t='%s'><p>%s</p><q><r>%s<!--1--></r>%s</q></Data>",
                        ANY_OF(texts), ANY_OF(texts), ANY_OF(texts), test_random(2) ? "" : "<r>1</r><r>1</r>");
    struct lt_event *event = event_of(random_topic(false), xml, test_random(4) ? tags : NULL);
    if (test_random(2)) {
        struct lt_value *body = lt_record_new(test_arena);
        struct lt_value *inner = lt_record_new(test_arena);
        lt_record_add(test_arena, inner, "r", random_field());
        lt_record_add(test_arena, body, "p", test_random(5) ? random_field() : NULL);
        lt_record_add(test_arena, body, "q", inner);
        event->body = body;
    }
    return event;
}

static bool fits(const char *pattern, const char *topic)
{
    if (lt_same(pattern, "**") || (!*topic && lt_same(pattern, "/**")))
        return true;
    if (*pattern == '*')
        return *topic && fits(pattern + 1, topic + strcspn(topic, "/"));
    return *pattern == *topic && (!*pattern || fits(pattern + 1, topic + 1));
}

/* Tries the patterns by their characters, and then each other filter on its own. */
static bool naively_selects(const struct subscriber *subscriber, struct lt_event_view *view)
{
    const char *topic = view->event->topic;
    bool is_selected = false;
    for (size_t i = 0; i < LT_COUNT(subscriber->patterns); i++)
        is_selected |= fits(subscriber->patterns[i], topic) &&
                       !strncmp(subscriber->patterns[i], "lather/", 7) == !strncmp(topic, "lather/", 7);
    for (size_t i = 1; is_selected && i < subscriber->count; i++) {
        struct lt_arena *arena = lt_arena_new();
        struct lt_value *filters = lt_list_new(arena);
        lt_filters_add(arena, filters, &(struct lt_filter){"topic", topic});
        lt_filters_add(arena, filters, &subscriber->filters[i]);
        is_selected =
            lt_selector_test(lt_selector_compile(arena, filters, &environment, NULL, &test_error), view) == LT_SELECTED;
        lt_arena_free(arena);
    }
    return is_selected;
}

static void replace_one(struct lt_tree *tree, struct subscriber *subscribers)
{
    struct subscriber *subscriber = &subscribers[test_random(SUBSCRIBERS)];
    const struct subscriber *other = &subscribers[test_random(SUBSCRIBERS)];
    leave(tree, subscriber);
    if (!test_random(5))
        return;
    if (other->leaf && !test_random(4)) {
        *subscriber = *other;
    } else {
        subscriber->patterns[0] = random_topic(true);
        subscriber->patterns[1] = random_topic(true);
        subscriber->filters[0] = (struct lt_filter){
            "topic", lt_arena_format(test_arena, "%s|%s", subscriber->patterns[0], subscriber->patterns[1])};
        for (subscriber->count = 1; subscriber->count < 3 && test_random(subscriber->count == 1 ? 10 : 2);)
            subscriber->filters[subscriber->count++] = random_filter();
    }
    join(tree, subscriber, &environment);
}

TEST(the_tree_finds_what_a_naive_matcher_does)
{
    struct lt_tree *tree = lt_tree_new();
    struct subscriber *subscribers = LT_NEW_ARRAY(test_arena, struct subscriber, SUBSCRIBERS);
    int total = 0;
    for (int round = 0; round < 300; round++) {
        for (int i = 0; i < 20; i++)
            replace_one(tree, subscribers);
        struct lt_event_view *view = view_of(random_event());
        total += match(tree, view);
        for (struct subscriber *at = subscribers; at < subscribers + SUBSCRIBERS; at++) {
            if (at->selected != (at->leaf && naively_selects(at, view)))
                fail_msg("%s found %d times for %s", test_json(filters_of(at->filters, at->count)), at->selected,
                         test_json(lt_view_value(view)));
            at->selected = 0;
        }
    }
    assert_true(total > 3000);
    finish(tree, subscribers, SUBSCRIBERS);
}

/* A filter that calls now() shows by this clock how often it is evaluated. */
static int evaluations;

static int64_t count_evaluation(const struct lt_clock *clock)
{
    (void)clock;
    return ++evaluations;
}

static const struct lt_environment counting = {&(struct lt_clock){count_evaluation}, &lt_default_limits};

TEST(only_the_selectors_with_the_events_values_are_evaluated)
{
    static const char *const forms[][3] = {
        {"tags", "kind=order, id=", ""},
        {"sql", "kind = 'order' AND id = ", ""},
        {"sql", "event.body.line.sku IN ('none', '", "')"},
        {"xpath", "kind = 'order' and /Order/id = '", "' and kind = 'order'"},
        {"xpath", "id > 0 and //line[sku = '", "']"},
    };
    struct lt_event_view *view =
        view_of(event_of("t", "<Order><kind>order</kind><id>7</id><line><sku>7</sku></line></Order>",
                         "{\"kind\":\"order\",\"id\":\"7\"}"));
    struct subscriber *subscribers = LT_NEW_ARRAY(test_arena, struct subscriber, MANY);
    for (size_t form = 0; form < LT_COUNT(forms); form++) {
        struct lt_tree *tree = lt_tree_new();
        for (int i = 0; i < MANY; i++) {
            const char *text = lt_arena_format(test_arena, "%s%d%s", forms[form][1], i / 10, forms[form][2]);
            subscribers[i] = (struct subscriber){
                .count = 2,
                .filters = {{"sql", lt_arena_format(test_arena, "year(now()) > -%d", i)}, {forms[form][0], text}}};
            join(tree, &subscribers[i], &counting);
        }
        evaluations = 0;
        assert_int_equal(match(tree, view), 10);
        assert_int_equal(evaluations, 10);
        finish(tree, subscribers, MANY);
    }
}

TEST(a_waiting_jobs_variable_is_a_key)
{
    struct lt_tree *tree = lt_tree_new();
    struct subscriber *subscribers = LT_NEW_ARRAY(test_arena, struct subscriber, MANY);
    for (int i = 0; i < MANY; i++) {
        subscribers[i].count = 1;
        subscribers[i].filters[0] =
            (struct lt_filter){"sql", "year(now()) > 0 AND $order.id = $event.body.id",
                               .variables = test_value(lt_arena_format(test_arena, "{\"order\":{\"id\":%d}}", i))};
        join(tree, &subscribers[i], &counting);
    }
    evaluations = 0;
    assert_int_equal(match(tree, view_of(event_of("t", "<Paid><id>7</id></Paid>", NULL))), 1);
    assert_int_equal(subscribers[7].selected, 1);
    assert_int_equal(evaluations, 1);
    finish(tree, subscribers, MANY);
}

TEST(selectors_that_are_alike_are_evaluated_and_cut_off_together)
{
    struct lt_tree *tree = lt_tree_new();
    struct subscriber *subscribers = LT_NEW_ARRAY(test_arena, struct subscriber, MANY);
    for (int i = 0; i < MANY; i++) {
        const char *text = i % 2 ? "year(now()) > 0" : "count(range(year(now()), 10000000)) > 0";
        subscribers[i] = (struct subscriber){.count = 2, .filters = {{"topic", "a/*|*/b|**"}, {"sql", text}}};
        join(tree, &subscribers[i], &counting);
    }
    evaluations = 0;
    assert_int_equal(match(tree, view_of(event_of("a/b", "1", NULL))), MANY);
    assert_int_equal(evaluations, 2);
    assert_int_equal(subscribers[0].cut_off, 1);
    assert_int_equal(subscribers[1].selected, 1);
    finish(tree, subscribers, MANY);
}

TEST(a_probe_that_is_cut_off_hides_nobody)
{
    struct lt_tree *tree = lt_tree_new();
    struct subscriber subscriber = {.count = 1, .filters = {{"xpath", "//a = 'b'"}}};
    join(tree, &subscriber, &environment);
    const char *deep = repeated(repeated("", "<a>", 250, ""), "a", 200000, repeated("", "</a>", 250, ""));
    assert_int_equal(match(tree, view_of(event_of("t", deep, NULL))), 1);
    assert_int_equal(subscriber.cut_off, 1);
    finish(tree, &subscriber, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_tree_finds_what_a_naive_matcher_does),
        CASE(only_the_selectors_with_the_events_values_are_evaluated),
        CASE(a_waiting_jobs_variable_is_a_key),
        CASE(selectors_that_are_alike_are_evaluated_and_cut_off_together),
        CASE(a_probe_that_is_cut_off_hides_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
