#include "base/xml.h"
#include "base/xml_writer.h"
#include "tests/unit/samples.h"

static xmlNode *parse(struct lt_text bytes, const char *charset)
{
    return lt_xml_parse_into(test_arena, &(struct lt_xml_source){bytes, charset, &lt_default_limits}, &test_error);
}

static const char *written(const xmlNode *element)
{
    if (!element)
        return test_reason();
    struct lt_buffer out = {0};
    lt_xml_write_element(&out, element);
    return lt_buffer_finish(&out, test_arena).data;
}

static const char *first_child_alone(const char *xml)
{
    return written(lt_xml_element_from(parse(lt_text_of(xml), NULL)->children));
}

TEST(a_dtd_is_refused)
{
    assert_contains(written(parse(LT_TEXT("<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>"), NULL)), "DTD");
    assert_contains(written(parse(test_utf16("<!DOCTYPE a><a/>", false), NULL)), "DTD");
    assert_contains(written(parse(LT_TEXT("<!DOCTYPE html><html/>"), NULL)), "an HTML page");
}

TEST(a_mistake_has_its_place)
{
    assert_contains(written(parse(LT_TEXT("<a>\n<b></a>"), NULL)), "line 2");
    assert_contains(written(parse(LT_TEXT("<p:a/>"), NULL)), "prefix p");
    assert_contains(written(parse(LT_TEXT(" \n"), NULL)), "found nothing");
}

TEST(the_mark_outranks_the_charset_and_that_the_declaration)
{
    const struct {
        struct lt_text bytes;
        const char *charset;
    } cases[] = {
        {LT_TEXT("\xEF\xBB\xBF<a>é</a>"), "iso-8859-1"},
        {test_utf16("<a>\xE9</a>", false), "utf-8"},
        {test_utf16("<?xml version='1.0' encoding='utf-16'?><a>\xE9</a>", true), NULL},
        {test_utf16("<?xml version='1.0' encoding='utf-8'?><a>\xE9</a>", false), NULL},
        {lt_text_from(test_utf16("<a>\xE9</a>", true), 2), "utf-16"},
        {LT_TEXT("<?xml version='1.0' encoding='utf-8'?><a>\xE9</a>"), "windows-1252"},
        {LT_TEXT("<?xml version='1.0' encoding='iso-8859-1'?><a>\xE9</a>"), NULL},
        {LT_TEXT("<?xml version='1.0' encoding='iso-8859-1'?><a>\xE9</a>"), "utf-8"},
        {LT_TEXT("<?xml version='1.0' encoding='utf-16'?><a>é</a>"), "utf-8"},
        {LT_TEXT("<?xml version='1.0' encoding='utf-16'?><a>é</a>"), NULL},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++)
        assert_string_equal(written(parse(cases[i].bytes, cases[i].charset)), "<a>é</a>");
    assert_contains(written(parse(LT_TEXT("<a/>"), "klingon")), "the charset \"klingon\" is unknown");
    assert_contains(written(parse(LT_TEXT("<a>\xE9</a>"), NULL)), "UTF-8");
}

TEST(wide_and_deep_documents_meet_a_named_limit)
{
    assert_non_null(parse(test_repeat(test_repeat("", "<a>", 256, "").data, "</a>", 256, ""), NULL));
    assert_contains(written(parse(test_repeat("", "<a>", 257, ""), NULL)), "limits.nesting");
    assert_non_null(parse(test_repeat("<a", " n#=''", 256, "/>"), NULL));
    assert_contains(written(parse(test_repeat("<a", " n#=''", 257, "/>"), NULL)), "256 attributes");
    assert_contains(written(parse(test_repeat("<a", " n#=''", 200000, "/>"), NULL)), "256 attributes");
    assert_contains(written(parse(test_repeat("<a", " xmlns:n#='u'", 200000, "/>"), NULL)), "1024 namespaces");
    assert_contains(written(parse(test_repeat("<a>", "<n#/>", 200000, "</a>"), NULL)), "100000 different names");
    assert_contains(written(parse(test_repeat("<a xmlns='", "u", 4097, "'/>"), NULL)), "4096 bytes");
    struct lt_limits limits = {.nesting = 9, .nodes = 3};
    assert_null(lt_xml_value(test_arena, LT_TEXT("<a b=''><!----><c/></a>"), &limits, &test_error));
    assert_contains(test_reason(), "limits.nodes");
}

TEST(a_namespace_name_holds_its_ampersands)
{
    const xmlNode *root = parse(LT_TEXT("<a xmlns='u?a&amp;b&#38;#38;&amp;' xmlns:p='&#x26;' p:c='d'/>"), NULL);
    assert_string_equal(lt_xml_ns(root), "u?a&b&#38;&");
    assert_string_equal(lt_xml_attribute(root, "&", "c"), "d");
    assert_string_equal(written(root), "<a xmlns=\"u?a&amp;b&amp;#38;&amp;\" xmlns:p=\"&amp;\" p:c=\"d\"/>");
}

TEST(an_element_takes_along_the_declarations_that_it_uses)
{
    assert_string_equal(first_child_alone("<r xmlns='d' xmlns:p='u' xmlns:q='v' xmlns:z='w'><a p:b='1'>q:T</a></r>"),
                        "<a xmlns=\"d\" xmlns:p=\"u\" xmlns:q=\"v\" p:b=\"1\">q:T</a>");
    assert_string_equal(first_child_alone("<r xmlns:p='far'><a xmlns:p='near'>p:T</a></r>"),
                        "<a xmlns:p=\"near\">p:T</a>");
    const xmlNode *root = parse(LT_TEXT("<r xmlns:p='far'><m xmlns:p='near'><a>p:T</a></m></r>"), NULL);
    assert_string_equal(written(root->children->children), "<a xmlns:p=\"near\">p:T</a>");
    assert_contains(first_child_alone("<r xmlns='d' xmlns:i='" LT_NS_INSTANCE "'><p:a xmlns:p='u' i:type='T'/></r>"),
                    "xmlns=\"d\"");
}

TEST(text_is_joined_across_comments_and_sections)
{
    assert_string_equal(lt_xml_text(test_arena, parse(LT_TEXT("<a>1<!--x-->2<![CDATA[<]]>&#13;</a>"), NULL)).data,
                        "12<\r");
}

TEST(any_text_that_xml_can_hold_comes_back_the_same)
{
    for (int i = 0; i < 2000; i++) {
        struct lt_text text = test_random_text();
        struct lt_buffer out = {0};
        struct lt_xml_writer writer = {.out = &out};
        lt_xml_start(&writer, "a");
        lt_xml_set(&writer, "b", text.data);
        lt_xml_add_text(&writer, text);
        lt_xml_end(&writer, "a");
        const xmlNode *root = parse(lt_buffer_finish(&out, test_arena), NULL);
        assert_non_null(root);
        bool fits = !lt_xml_first_unfit(text, &(int32_t){0});
        assert_int_equal(lt_text_equal(lt_xml_text(test_arena, root), text), fits);
        assert_int_equal(lt_same(lt_xml_attribute(root, NULL, "b"), text.data), fits);
    }
}

TEST(damaged_documents_are_refused_or_rewritten_alike_by_a_reused_parser)
{
    struct lt_xml_source source = {.limits = &lt_default_limits, .parser = lt_xml_parser_new()};
    for (int i = 0; i < 3000; i++) {
        source.bytes = test_mutate(
            LT_TEXT("<p:a xmlns:p='u&amp;' xmlns='d' p:b='&lt;'><c>é<![CDATA[x]]></c><!--y--><?z w?></p:a>"));
        const xmlNode *root = lt_xml_parse_into(test_arena, &source, &test_error);
        const char *once = written(root);
        assert_string_equal(written(parse(root ? lt_text_of(once) : source.bytes, NULL)), once);
    }
    lt_xml_parser_free(source.parser);
}

TEST(a_packed_document_is_what_libxml2_would_build)
{
    struct lt_text sample = LT_TEXT(
        "<?xml version='1.0'?><!--o--><a xmlns='urn:a&amp;b' xmlns:p='urn:p' p:b='1 &amp; 2' xml:lang='de'> <p:c "
        "d=''>fifteen letters</p:c>\n<e xmlns=''>sixteen letters.<!--i--><?t d?><![CDATA[<]]>&#233;</e><f/></a>");
    struct lt_xml_parser *parser = lt_xml_parser_new();
    int sound = 0;
    for (int round = 0; round < 3000; round++) {
        struct lt_xml_source source = {round ? test_mutate(sample) : sample, NULL, &lt_default_limits, parser};
        if (round == 1)
            source.bytes = test_repeat("<a>", "a long text &amp; ", 10000, "</a>");
        const xmlNode *expected = lt_xml_parse_into(test_arena, &source, &test_error);
        const char *expected_text = written(expected);
        lt_error_clear(&test_error);
        xmlDoc *packed = lt_xml_parse_packed(&source, &test_error);
        xmlNode *root = packed ? xmlDocGetRootElement(packed) : NULL;
        assert_string_equal(written(root), expected_text);
        if (root) {
            lt_xml_remove_asides(root);
            assert_null(strstr(written(root), "<!--"));
            sound++;
        }
        lt_xml_free(packed);
        lt_error_clear(&test_error);
    }
    lt_xml_parser_free(parser);
    assert_true(sound > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_dtd_is_refused),
        CASE(a_mistake_has_its_place),
        CASE(the_mark_outranks_the_charset_and_that_the_declaration),
        CASE(wide_and_deep_documents_meet_a_named_limit),
        CASE(a_namespace_name_holds_its_ampersands),
        CASE(an_element_takes_along_the_declarations_that_it_uses),
        CASE(text_is_joined_across_comments_and_sections),
        CASE(any_text_that_xml_can_hold_comes_back_the_same),
        CASE(damaged_documents_are_refused_or_rewritten_alike_by_a_reused_parser),
        CASE(a_packed_document_is_what_libxml2_would_build),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
