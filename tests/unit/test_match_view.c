#include "eventing/markup/markup.h"
#include "tests/unit/events.h"

#define DATA "<Data xmlns=\"" LT_NS_EVENTS "\""
#define NIL " xmlns:xsi=\"" LT_NS_INSTANCE "\" xsi:nil=\"true\""

static const char *fields_of(const char *body)
{
    return test_json(lt_view_fields(view_of(event_of("t", body, NULL))));
}

static const char *written(const struct lt_event *event)
{
    struct lt_buffer out = {0};
    lt_event_write_body(&out, event);
    return lt_buffer_finish(&out, test_arena).data;
}

static const char *xml_of(const char *body)
{
    return written(event_of("t", body, NULL));
}

TEST(an_element_becomes_a_record_by_local_names)
{
    assert_string_equal(fields_of("<o:O xmlns:o='u' id='1' o:kind='k'><o:a>x</o:a><b><c>2</c></b><a> y</a><e/></o:O>"),
                        "{\"a\":[\"x\",\" y\"],\"b\":{\"c\":\"2\"},\"e\":\"\",\"id\":\"1\",\"kind\":\"k\"}");
    assert_string_equal(fields_of("<O><p unit='kg'>1<!-- -->2</p><t xml:lang='en'>x</t><n" NIL "/></O>"),
                        "{\"p\":{\"unit\":\"kg\",\"_text\":\"12\"},\"t\":\"x\",\"n\":null}");
    assert_string_equal(fields_of("<Heat>21</Heat>"), "{\"_text\":\"21\"}");
    assert_string_equal(fields_of("[1]"), "[1]");
}

TEST(a_typed_topics_fields_stand_for_the_body)
{
    struct lt_event *event = event_of("t", "<O><a>1</a></O>", NULL);
    event->fields = test_value("{\"a\":1}");
    assert_ptr_equal(lt_view_fields(view_of(event)), event->fields);
    assert_ptr_equal(lt_record_get(lt_view_value(view_of(event)), "body"), event->fields);
}

TEST(each_form_is_made_once)
{
    struct lt_event_view *view = view_of(event_of("t", "<O><a>1</a></O>", NULL));
    const struct lt_value *value = lt_view_value(view);
    assert_ptr_equal(lt_view_value(view), value);
    assert_ptr_equal(lt_view_fields(view), lt_record_get(value, "body"));
    assert_string_equal(lt_record_string(value, "topic"), "t");
}

TEST(other_values_become_one_element)
{
    assert_string_equal(xml_of("<a>b</a>"), "<a>b</a>");
    assert_string_equal(xml_of("\"<&\""), DATA ">&lt;&amp;</Data>");
    assert_string_equal(xml_of("null"), DATA NIL "/>");
    assert_string_equal(xml_of("[1,[true]]"), DATA "><item>1</item><item><item>true</item></item></Data>");
    assert_string_equal(xml_of("{\"a\":[1,[2]],\"none\":[],\"b\":{\"c\":null}}"),
                        DATA "><a>1</a><a><item>2</item></a><b><c" NIL "/></b></Data>");
    assert_string_equal(xml_of("{\"a \\\"b\":1,\"\":2,\"x:y\":3}"),
                        DATA "><member name=\"a &quot;b\">1</member><member name=\"\">2</member>"
                             "<member name=\"x:y\">3</member></Data>");
    struct lt_event *event = event_of("t", "{\"a\":1.5}", NULL);
    event->element = (struct lt_name){"urn:shop", "Order"};
    assert_string_equal(written(event), "<Order xmlns=\"urn:shop\"><a>1.5</a></Order>");
}

static xmlNode *parsed(const struct lt_value *body)
{
    const char *xml = written(&(struct lt_event){.body = body});
    xmlNode *root = lt_xml_parse_into(
        test_arena, &(struct lt_xml_source){lt_text_of(xml), .limits = &lt_default_limits}, &test_error);
    if (!root)
        fail_msg("%s: %s", xml, test_error.reason);
    return root;
}

TEST(xml_within_a_value_keeps_its_lack_of_a_namespace)
{
    struct lt_value *record = lt_record_new(test_arena);
    lt_record_add(test_arena, record, "part", lt_value_text(test_arena, LT_XML, LT_TEXT("<plain/>")));
    assert_non_null(lt_xml_child(lt_xml_child(parsed(record), LT_NS_EVENTS, "part"), NULL, "plain"));
}

static const char *random_text(void)
{
    static const char *const parts[] = {
        "a",           "", "1", ":", " ", "<", "&", "\"", "]]>", "\x01", "\xFF", "xmlns", "é", "\xC3", "\xEF\xBF\xBE",
        "\xED\xA0\x80"};
    return lt_arena_format(test_arena, "%s%s", ANY_OF(parts), ANY_OF(parts));
}

static const struct lt_value *random_value(int depth)
{
    uint64_t choice = test_random(depth ? 6 : 3);
    if (choice < 3)
        return choice ? lt_value_text(test_arena, choice == 1 ? LT_STRING : LT_BYTES, lt_text_of(random_text()))
                      : &lt_null;
    struct lt_value *value = choice == 3 ? lt_list_new(test_arena) : lt_record_new(test_arena);
    for (uint64_t count = test_random(4); count; count--) {
        if (choice == 3)
            lt_list_add(test_arena, value, random_value(depth - 1));
        else
            lt_record_set(test_arena, value, random_text(), random_value(depth - 1));
    }
    return value;
}

TEST(any_value_is_written_well_formed)
{
    for (int i = 0; i < 2000; i++)
        assert_true(lt_xml_is(parsed(random_value(3)), LT_NS_EVENTS, "Data"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_element_becomes_a_record_by_local_names),
        CASE(a_typed_topics_fields_stand_for_the_body),
        CASE(each_form_is_made_once),
        CASE(other_values_become_one_element),
        CASE(xml_within_a_value_keeps_its_lack_of_a_namespace),
        CASE(any_value_is_written_well_formed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
