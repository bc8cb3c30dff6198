/* Examples, as libxml2's validator judges them. interop/contracts has more schemas that are awkward. */
#include "tests/unit/test_contract.h"

#include <libxml/xmlschemas.h>

enum {
    ROUNDS = 300
};

static void ignore(void *context, xmlError *error)
{
    (void)context;
    (void)error;
}

/* NULL where libxml2 does not compile it, as when a model is ambiguous. */
static xmlSchema *compile(const char *content)
{
    const char *text =
        lt_arena_format(test_arena, SCHEMA("targetNamespace='urn:t' elementFormDefault='qualified'", "%s"), content);
    xmlSchemaParserCtxt *parser = xmlSchemaNewMemParserCtxt(text, (int)strlen(text));
    xmlSchemaSetParserStructuredErrors(parser, ignore, NULL);
    xmlSchema *schema = xmlSchemaParse(parser);
    xmlSchemaFreeParserCtxt(parser);
    return schema;
}

/* Whether there was an example to judge. */
static bool has_valid_example(const char *content)
{
    xmlSchema *schema = compile(content);
    const struct lt_element *r = schema ? sound(read_schema(content))->operations[0].input : NULL;
    const struct lt_value *example = r ? lt_element_example(test_arena, r, &test_error) : NULL;
    const char *xml = example ? encode_value(r, example) : NULL;
    xmlSchemaValidCtxt *validator = xml ? xmlSchemaNewValidCtxt(schema) : NULL;
    bool is_valid = validator && xmlSchemaValidateDoc(validator, parse(xml)->doc) == 0;
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    if (example && !is_valid) {
        print_error("%s\n%s\n", xml ? xml : test_error.reason, test_json(example));
        fail_msg("%s", content);
    }
    return example != NULL;
}

static const char *any_of(const char *const *texts, size_t count)
{
    return texts[test_random(count)];
}

#define ANY_OF(...) any_of((const char *const[]){__VA_ARGS__}, LT_COUNT(((const char *const[]){__VA_ARGS__})))

static void add_particle(struct lt_buffer *out, int depth, int *names)
{
    const char *occurs = ANY_OF("", "", "minOccurs='0'", "maxOccurs='unbounded'", "minOccurs='2' maxOccurs='3'",
                                "minOccurs='0' maxOccurs='2'");
    if (depth == 2 || (depth && test_random(3))) {
        lt_buffer_format(out, "<element name='e%d' type='%s' %s %s/>", ++*names,
                         ANY_OF("int", "ID", "t:a", "t:b", "t:c", "t:base"), occurs, ANY_OF("", "", "nillable='true'"));
        return;
    }
    const char *group = ANY_OF("sequence", "choice");
    lt_buffer_format(out, "<%s %s>", group, occurs);
    for (uint64_t count = 1 + test_random(3); count; count--)
        add_particle(out, depth + 1, names);
    lt_buffer_format(out, "</%s>", group);
}

TEST(the_examples_of_random_recursive_schemas_are_valid)
{
    size_t judged = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct lt_buffer out = {0};
        int names = 0;
        lt_buffer_add_string(&out, "<element name='r' type='t:a'/><complexType name='base' abstract='true'/>");
        for (const char *name = "abc"; *name; name++) {
            lt_buffer_format(&out, "<complexType name='%c'><complexContent><extension base='t:base'>", *name);
            add_particle(&out, 0, &names);
            lt_buffer_format(&out, "<attribute name='id' type='ID' %s/></extension></complexContent></complexType>",
                             ANY_OF("", "use='required'"));
        }
        judged += has_valid_example(lt_buffer_finish(&out, test_arena).data);
    }
    assert_true(judged > ROUNDS / 2);
}

static void add_pattern(struct lt_buffer *out, int depth)
{
    for (uint64_t count = 1 + test_random(3); count; count--) {
        if (depth < 1 && !test_random(3)) {
            lt_buffer_add_byte(out, '(');
            add_pattern(out, depth + 1);
            lt_buffer_add_byte(out, '|');
            add_pattern(out, depth + 1);
            lt_buffer_add_string(out, ANY_OF(")", ")?"));
            continue;
        }
        lt_buffer_add_string(out,
                             ANY_OF("a", "é", "\\.", "\\d", "[^a-z]", "[\\]\\-]", "\\p{Lu}", "\\s", "[a-f-[ab]]", "."));
        lt_buffer_add_string(out, ANY_OF("", "", "?", "*", "+", "{3}", "{1,2}"));
    }
}

TEST(random_patterns_have_examples)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct lt_buffer out = {0};
        lt_buffer_add_string(&out, "<element name='r'><simpleType><restriction base='string'><pattern value='");
        add_pattern(&out, 0);
        lt_buffer_add_string(&out, "'/></restriction></simpleType></element>");
        const char *schema = lt_buffer_finish(&out, test_arena).data;
        if (!has_valid_example(schema))
            fail_msg("%s", schema);
    }
}

#define HOLDING(particle) "<element name='r'><complexType><sequence>" particle "</sequence></complexType></element>"
#define MATCHING(pattern)                                                                    \
    HOLDING("<element name='a'><simpleType><restriction base='int'><pattern value='" pattern \
            "'/></restriction></simpleType></element>")

TEST(what_has_no_example_is_named)
{
    static const char *const cases[][2] = {
        {HOLDING("<element ref='t:r'/>"), "r.r must hold itself"},
        {HOLDING("<element name='a' type='t:a'/>") "<complexType name='a' abstract='true'/>", "r.a is abstract"},
        {MATCHING("[a-z]"), "r.a must be"},
        {MATCHING("((1+){99}){99}x"), "r.a must be"},
        {HOLDING("<element name='a' minOccurs='2000000000' maxOccurs='unbounded'/>"), "limits of 100000 elements"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++) {
        assert_null(lt_element_example(test_arena, sound(read_schema(cases[i][0]))->operations[0].input, &test_error));
        assert_contains(test_error.reason, cases[i][1]);
    }
}

TEST(a_schema_that_branches_without_end_has_a_small_example)
{
    struct lt_buffer out = {0};
    lt_buffer_add_string(&out, "<element name='r' type='t:c0'/><complexType name='c40'/>");
    for (int level = 0; level < 40; level++) {
        lt_buffer_format(&out, "<complexType name='c%d'><sequence>", level);
        for (int i = 0; i < 10; i++)
            lt_buffer_format(&out, "<element name='e%d' type='t:c%d' minOccurs='0'/>", i, level + 1);
        lt_buffer_add_string(&out, "</sequence></complexType>");
    }
    const struct lt_element *r = sound(read_schema(lt_buffer_finish(&out, test_arena).data))->operations[0].input;
    assert_in_range(strlen(test_json(lt_element_example(test_arena, r, &test_error))), 100, 2000);
}

TEST(a_value_is_spelt_as_its_pattern_wants)
{
    static const char *const cases[][4] = {
        {"int", "\\d{4}", "7", "0007"},
        {"decimal", "[+\\-]\\d+\\.\\d\\d", "'1.5'", "+1.50"},
        {"boolean", "0|1", "true", "1"},
        {"hexBinary", "[0-9a-f]*", "'qg=='", "aa"},
        {"decimal", "\\d\\.\\d", "'1.25'", "expected"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++) {
        const char *schema = lt_arena_format(test_arena,
                                             "<element name='r'><simpleType><restriction base='%s'><pattern "
                                             "value='%s'/></restriction></simpleType></element>",
                                             cases[i][0], cases[i][1]);
        assert_contains(encode(sound(read_schema(schema))->operations[0].input, cases[i][2]), cases[i][3]);
    }
}

TEST(an_abstract_type_may_have_simple_content)
{
    const char *schema = "<element name='r' type='t:a'/><complexType name='a' abstract='true'><simpleContent>"
                         "<extension base='int'/></simpleContent></complexType><complexType name='b'><simpleContent>"
                         "<extension base='t:a'/></simpleContent></complexType>";
    assert_true(has_valid_example(schema));
    assert_round_trip(sound(read_schema(schema))->operations[0].input, "{'_type':'b','_text':1}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_examples_of_random_recursive_schemas_are_valid),
        CASE(random_patterns_have_examples),
        CASE(what_has_no_example_is_named),
        CASE(a_schema_that_branches_without_end_has_a_small_example),
        CASE(a_value_is_spelt_as_its_pattern_wants),
        CASE(an_abstract_type_may_have_simple_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
