#include "bridges/parcel.h"
#include "eventing/events.h"
#include "tests/unit/samples.h"

static struct lt_text item_of(const struct lt_event *event)
{
    return lt_item_write(test_arena, &event, &(size_t){1});
}

static bool read_item(struct lt_text bytes, struct lt_log_place after, struct lt_item *item)
{
    lt_error_clear(&test_error);
    return lt_item_read(bytes, after, &lt_default_limits, item, &test_error);
}

static struct lt_text batch_of_three(void)
{
    static const char records[] = "\1\0\0\0\2\0\0\0\3\0\0\0";
    const struct lt_layout *layout = lt_layout_read(test_arena, LT_TEXT("n:int"), &test_error);
    struct lt_event events[4];
    const struct lt_event *all[4];
    for (size_t i = 0; i < 4; i++) {
        events[i] = (struct lt_event){"t", .offset = i < 3 ? 10 + (int64_t)i : 20, .time = 5, .layout = layout};
        events[i].record = (struct lt_text){records + i % 3 * 4, 4};
        all[i] = &events[i];
    }
    size_t count = 4;
    struct lt_text bytes = lt_item_write(test_arena, all, &count);
    assert_int_equal(count, 3);
    return bytes;
}

static struct lt_event rich_event(void)
{
    struct lt_value *headers = lt_list_new(test_arena);
    lt_list_add(test_arena, headers, lt_value_text(test_arena, LT_XML, LT_TEXT("<h xmlns=\"urn:h\">1</h>")));
    return (struct lt_event){"a/b",          test_value("{\"x\":[1.50,\"é\"]}"),  .id = "i",   .headers = headers,
                             .action = "do", .tags = test_value("{\"k\":\"v\"}"), .offset = 3, .time = 4};
}

TEST(an_event_comes_back_the_same_unless_it_has_come_before)
{
    struct lt_event event = rich_event();
    struct lt_item item;
    assert_true(read_item(item_of(&event), (struct lt_log_place){3, 99}, &item));
    assert_int_equal(item.count, 1);
    assert_true(lt_value_identical(item.event.body, event.body));
    assert_true(lt_value_identical(item.event.headers, event.headers));
    assert_string_equal(item.event.action, "do");
    assert_true(read_item(item_of(&event), item.last, &item));
    assert_int_equal(item.count, 0);
}

TEST(the_records_that_have_come_before_are_cut_from_a_batch)
{
    struct lt_item item;
    for (int64_t had = 0; had < 3; had++) {
        assert_true(read_item(batch_of_three(), (struct lt_log_place){5, 9 + had}, &item));
        assert_int_equal(item.count, 3 - had);
        assert_int_equal(item.event.record.size, 4 * item.count);
        assert_int_equal(item.event.record.data[0], 1 + had);
    }
}

TEST(a_value_that_is_not_of_its_kind_is_refused)
{
    const struct lt_value bodies[] = {
        {LT_XML, .text = LT_TEXT("<a></b>")}, {LT_XML, .text = LT_TEXT("<?xml version='1.0'?><a/>")},
        {LT_STRING, .text = LT_TEXT("\xFF")}, {LT_DECIMAL, .text = LT_TEXT("1\"")},
        {LT_DATE, .text = LT_TEXT("soon")},   {LT_DOUBLE, .digits = "1,\"a\":2"},
    };
    for (size_t i = 0; i < LT_COUNT(bodies); i++)
        assert_false(read_item(item_of(&(struct lt_event){"t", &bodies[i], .offset = 1}), (struct lt_log_place){0},
                               &(struct lt_item){0}));
}

TEST(what_is_read_from_damaged_bytes_can_be_checked_and_shown)
{
    struct lt_event event = rich_event();
    const struct lt_text samples[] = {item_of(&event), batch_of_three()};
    int taken = 0;
    for (int i = 0; i < 4000; i++) {
        struct lt_text bytes = lt_text_copy(test_arena, samples[i % 2]);
        ((char *)bytes.data)[test_random(bytes.size)] = (char)test_random(i % 4 < 2 ? 16 : 256);
        struct lt_item item;
        if (!read_item(bytes, (struct lt_log_place){0}, &item) || !item.count ||
            !lt_event_check(&item.event, &test_error))
            continue;
        taken++;
        assert_true(lt_is_utf8(lt_text_of(test_json(lt_event_value(test_arena, &item.event)))));
    }
    assert_in_range(taken, 100, 3900);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_event_comes_back_the_same_unless_it_has_come_before),
        CASE(the_records_that_have_come_before_are_cut_from_a_batch),
        CASE(a_value_that_is_not_of_its_kind_is_refused),
        CASE(what_is_read_from_damaged_bytes_can_be_checked_and_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
