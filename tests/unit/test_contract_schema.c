/* How each construct of XML Schema maps to values and back. */
#include "tests/unit/test_contract.h"

#include <libxml/xmlschemas.h>

#define INT(name, more) "<element name='" name "' type='int' " more "/>"
#define SEQUENCE(content) "<sequence>" content "</sequence>"
#define MANY "minOccurs='0' maxOccurs='unbounded'"
#define R(content) "<r xmlns='urn:t'>" content "</r>"

static const struct lt_element *root(const char *content)
{
    return root_with(content, "");
}

/* The element r with one child, a, of that simple type. */
static const struct lt_element *simple(const char *derivation)
{
    return root(
        lt_arena_format(test_arena, SEQUENCE("<element name='a'><simpleType>%s</simpleType></element>"), derivation));
}

static const struct lt_element *restricted(const char *base, const char *facets)
{
    return simple(lt_arena_format(test_arena, "<restriction base='%s'>%s</restriction>", base, facets));
}

TEST(a_choice_takes_exactly_one_branch)
{
    const struct lt_element *r = root("<choice>" INT("a", "") SEQUENCE(INT("b", "") INT("c", "")) "</choice>");
    assert_round_trip(r, "{'a':1}");
    assert_string_equal(encode(r, "{'c':2,'b':1}"), R("<b>1</b><c>2</c>"));
    assert_string_equal(decode(r, ""), "r: expected one of: a, b");
    assert_string_equal(encode(r, "{'a':1,'b':1,'c':1}"), "r: expected at most 1 of: a, b");
    assert_contains(decode(r, "<b>1</b>"), "c is missing");
}

TEST(a_name_in_several_branches_is_one_field)
{
    const struct lt_element *r =
        root("<choice>" SEQUENCE(INT("a", "") INT("b", "")) SEQUENCE(INT("c", "") INT("a", "")) "</choice>");
    assert_string_equal(encode(r, "{'a':1,'c':2}"), R("<c>2</c><a>1</a>"));
    assert_string_equal(decode(r, "<b>2</b><a>1</a>"), "{'a':1,'b':2}");
    assert_contains(decode(r, "<a>1</a>"), "b is missing");
}

TEST(a_repeated_group_is_written_round_by_round)
{
    const struct lt_element *r =
        root_with("<group ref='t:g' " MANY "/>", "<group name='g'>" SEQUENCE(INT("k", "") INT("v", "")) "</group>");
    assert_string_equal(encode(r, "{'k':[1,2],'v':[3,4]}"), R("<k>1</k><v>3</v><k>2</k><v>4</v>"));
    assert_string_equal(decode(r, ""), "{'k':[],'v':[]}");
    assert_contains(encode(r, "{'k':[1,2],'v':[3]}"), "does not allow these in such numbers: k, v");
}

TEST(counts_are_checked)
{
    const struct lt_element *r =
        root("<all>" INT("a", "minOccurs='2' maxOccurs='3'") INT("b", "maxOccurs='0'") "</all>");
    assert_string_equal(encode(r, "{'a':1}"), "a: expected at least 2, found 1");
    assert_contains(encode(r, "{'a':[1,2,3,4]}"), "a occurs more than the 3 times");
    assert_contains(decode(r, "<b>1</b>"), "b is an unknown field");
}

static void add_random_particle(struct lt_buffer *out, int depth, int *names)
{
    static const char *const occurrences[] = {
        "", "", "minOccurs='0'", MANY, "maxOccurs='unbounded'", "maxOccurs='2'", "minOccurs='2' maxOccurs='3'"};
    const char *occurs = occurrences[test_random(LT_COUNT(occurrences))];
    if (depth == 0 || (depth < 3 && test_random(3))) {
        lt_buffer_format(out, "<element name='e%d' type='int' %s/>", (*names)++, occurs);
        return;
    }
    /* libxml2 misjudges groups with counters, so it could not referee them. */
    occurs = strchr(occurs, '2') ? "" : occurs;
    const char *group = test_random(2) ? "sequence" : "choice";
    lt_buffer_format(out, "<%s %s>", group, occurs);
    for (uint64_t count = 1 + test_random(3); count; count--)
        add_random_particle(out, depth - 1, names);
    lt_buffer_format(out, "</%s>", group);
}

static bool is_valid_for_libxml2(const char *content, const char *xml)
{
    const char *text = lt_arena_format(test_arena,
                                       SCHEMA("targetNamespace='urn:t' elementFormDefault='qualified'",
                                              "<element name='r'><complexType>%s</complexType></element>"),
                                       content);
    xmlSchemaParserCtxt *parser = xmlSchemaNewMemParserCtxt(text, (int)strlen(text));
    xmlSchema *schema = xmlSchemaParse(parser);
    xmlSchemaValidCtxt *validator = schema ? xmlSchemaNewValidCtxt(schema) : NULL;
    bool is_valid = !schema || xmlSchemaValidateDoc(validator, parse(xml)->doc) == 0;
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    return is_valid;
}

/* With each name in one place, whatever passes the check of counts must find an order, and a valid one. */
TEST(whatever_decodes_is_written_in_a_valid_order)
{
    int accepted = 0;
    for (int round = 0; round < 300; round++) {
        struct lt_buffer out = {0};
        int names = 0;
        add_random_particle(&out, 3, &names);
        const char *content = lt_buffer_finish(&out, test_arena).data;
        const struct lt_element *r = root(content);
        for (int attempt = 0; attempt < 20; attempt++) {
            for (uint64_t count = test_random(8); count; count--)
                lt_buffer_format(&out, "<e%1$d>1</e%1$d>", (int)test_random((uint64_t)names));
            const char *message = message_of(r, lt_buffer_finish(&out, test_arena).data);
            const struct lt_value *value = decode_document(r, message);
            const char *xml = value ? encode_value(r, value) : NULL;
            if (value && !(xml && is_valid_for_libxml2(content, xml)))
                fail_msg("%s\n%s\n%s", content, test_json(value), xml ? xml : test_error.reason);
            accepted += value != NULL;
        }
    }
    assert_true(accepted > 1000);
}

static const char shapes[] = "<complexType name='Shape' abstract='true'>" SEQUENCE(INT(
    "id", "")) "<attribute name='tag'/></complexType>"
               "<complexType name='Circle'><complexContent><extension base='t:Shape'>" SEQUENCE(INT(
                   "radius",
                   "")) "</extension></complexContent></complexType>"
                        "<complexType name='Dot'><complexContent><restriction base='t:Circle'>" SEQUENCE(INT(
                            "id",
                            "")) "<attribute name='tag' use='prohibited'/></restriction></complexContent></complexType>"
                                 "<element name='shape' type='t:Shape' abstract='true'/>"
                                 "<element name='circle' type='t:Circle' substitutionGroup='t:shape'/>"
                                 "<element name='ring' substitutionGroup='t:circle'/>";

TEST(a_derived_type_is_named_by_type)
{
    const struct lt_element *r = root_with(SEQUENCE("<element name='s' type='t:Shape'/>"), shapes);
    assert_round_trip(r, "{'s':{'_type':'Circle','id':1,'radius':2,'tag':'x'}}");
    assert_string_equal(round_trip(r, "{'s':{'_type':'{urn:t}Dot','id':1}}"), "{'s':{'_type':'Dot','id':1}}");
    assert_contains(encode(r, "{'s':{'_type':'Dot','id':1,'tag':'x'}}"), "s.tag is an unknown field");
    assert_contains(encode(r, "{'s':{'id':1}}"), "s: a record Shape is abstract");
    assert_contains(encode(r, "{'s':{'_type':'Oval'}}"), "s._type: expected Shape or a type derived from it");
    assert_contains(decode(r, "<s><id>1</id></s>"), "is abstract");
    assert_contains(decode(r, "<s xsi:type='xs:int'>1</s>"), "expected Shape or a type derived from it");
}

TEST(substitutes_are_fields_of_their_own)
{
    const struct lt_element *r = root_with(SEQUENCE("<element ref='t:shape'/>"), shapes);
    assert_round_trip(r, "{'ring':{'id':1,'radius':2}}");
    assert_string_equal(encode(r, "{}"), "r: expected one of: circle, ring");
    assert_contains(decode(r, "<shape/>"), "shape is an unknown field");
}

TEST(attributes_are_fields)
{
    const struct lt_element *r =
        root_with(SEQUENCE(INT("id", "")) "<attributeGroup ref='t:g'/><attribute ref='xml:lang'/>",
                  "<attributeGroup name='g'><attribute name='id' type='boolean' use='required'/>"
                  "<attribute name='v' fixed='2' use='required' form='qualified'/><attribute name='d' default='x'/>"
                  "<anyAttribute/></attributeGroup>");
    assert_string_equal(encode(r, "{'id':1,'id_2':true,'lang':'en'}"),
                        "<r xmlns='urn:t' xmlns:ns1='urn:t' id='true' ns1:v='2' xml:lang='en'><id>1</id></r>");
    assert_string_equal(round_trip(r, "{'id':1,'id_2':false,'_attributes':{'{urn:o}k':'v'}}"),
                        "{'id':1,'id_2':false,'v':'2','d':'x','_attributes':{'{urn:o}k':'v'}}");
    assert_contains(decode(r, "<id>1</id>"), "id_2 is missing");
    assert_contains(encode(r, "{'id':1,'id_2':true,'v':'3'}"), "v: expected '2', found '3'");
    assert_contains(encode(r, "{'id':1,'id_2':true,'_attributes':{'a b':''}}"), "cannot name an attribute");
    assert_contains(encode(r, "{'id':1,'id_2':true,'_attributes':{'id':''}}"), "cannot name an attribute");
}

TEST(text_beside_attributes_or_elements_is_a_field)
{
    const struct lt_element *r = root_with(
        SEQUENCE("<element name='a' type='t:Small' minOccurs='0'/><element name='m' minOccurs='0'>"
                 "<complexType mixed='true'>" SEQUENCE(INT("b", "")) "</complexType></element>"),
        "<complexType name='Money'><simpleContent><extension base='decimal'><attribute name='in'/></extension>"
        "</simpleContent></complexType><complexType name='Small'><simpleContent><restriction base='t:Money'>"
        "<maxExclusive value='10'/></restriction></simpleContent></complexType>");
    assert_round_trip(r, "{'a':{'in':'EUR','_text':'1.50'}}");
    assert_string_equal(encode(r, "{'a':2}"), R("<a>2</a>"));
    assert_contains(decode(r, "<a>10.0</a>"), "below 10, found '10.0'");
    assert_string_equal(decode(r, "<m>x <b>1</b> y</m>"), "{'m':{'b':1,'_text':'x  y'}}");
}

TEST(wildcards_hold_xml)
{
    const struct lt_element *r = root(SEQUENCE(INT("a", "") "<any namespace='##other' " MANY "/>"));
    assert_round_trip(r, "{'a':1,'_any':[]}");
    assert_string_equal(decode(r, "<o:x xmlns:o='urn:o'/><a>1</a>"), "{'a':1,'_any':['<o:x xmlns:o=\\'urn:o\\'/>']}");
    assert_contains(decode(r, "<a>1</a><b/>"), "b is an unknown field");
    assert_contains(encode(r, "{'a':1,'_any':['<x/>']}"), "_any[0]: the schema allows no element of the namespace");
}

TEST(any_type_without_our_types_goes_untyped)
{
    const struct lt_element *r = root_with(SEQUENCE("<element name='a'/>"), shapes);
    assert_round_trip(r, "{'a':{'n':[1,true],'s':{'t':'x'}}}");
    assert_round_trip(r, "{'a':{'_type':'Dot','id':1}}");
    assert_contains(encode(r, "{'a':{'x><y':1}}"), "cannot name an element");
}

TEST(each_element_is_in_the_namespace_that_its_schema_says)
{
    const struct lt_element *r = root(SEQUENCE("<element name='u' form='unqualified'><complexType>" SEQUENCE(
        INT("q", "") INT("q", "form='unqualified'")) "</complexType></element>"));
    assert_string_equal(encode(r, "{'u':{'q':1,'q_2':2}}"), R("<u xmlns=''><q xmlns='urn:t'>1</q><q>2</q></u>"));
    assert_contains(decode(r, "<u/>"), "expected it in no namespace");
}

TEST(nil_and_defaults_follow_the_schema)
{
    const struct lt_element *r =
        root(SEQUENCE(INT("n", "nillable='true'") INT("o", "minOccurs='0' default='5'") INT("f", "fixed='7'")));
    assert_string_equal(round_trip(r, "{'o':null}"), "{'n':null,'f':7}");
    assert_string_equal(decode(r, "<n xsi:nil='false'>1</n><o/><f>07</f>"), "{'n':1,'o':5,'f':7}");
    assert_contains(decode(r, "<n xsi:nil='true'>1</n>"), "n is nil, and so must be empty");
    assert_contains(decode(r, "<n xsi:nil='yes'/>"), "xsi:nil: expected a boolean");
}

TEST(simple_types_take_and_refuse)
{
    static const char *const cases[][6] = {
        {"unsignedLong", "", "18446744073709551615", "'18446744073709551615'", "-1", "at least 0"},
        {"integer", "<totalDigits value='3'/>", "-0123", "-123", "1234", "at most 3 digits"},
        {"byte", "", "127", "127", "1.0", "a whole number"},
        {"decimal", "<fractionDigits value='1'/>", "1.50", "'1.50'", "1.55", "at most 1 after the point"},
        {"float", "<minInclusive value='0'/>", "1e1", "10.0", "NaN", "at least 0"},
        {"date", "<minExclusive value='2020-01-01'/>", "2020-01-02", "'2020-01-02'", "2020-01-01", "above 2020"},
        {"hexBinary", "<length value='2'/>", " 0aFF ", "'Cv8='", "0A", "of length 2"},
        {"token", "<maxLength value='3'/>", " \xC3\xA9 \n b ", "'\xC3\xA9 b'", "abcd", "of length 0 to 3"},
        {"string", "<pattern value='\\d+'/><pattern value='x'/>", "x", "'x'", "1x", "matching"},
        {"string", "<enumeration value='red'/><enumeration value='green'/>", "red", "'red'", "gren",
         "one of 'green', 'red', found 'gren'; did you mean 'green'?"},
        {"int", "<enumeration value='01'/>", "+1", "1", "2", "one of 1"},
        {"duration", "", "PT1H", "'PT1H'", "1H", "a duration"},
        {"string", "<pattern value=''/><pattern value='x'/>", "", "''", "y", "matching"},
        {"QName", "", "xs:int", "'{http://www.w3.org/2001/XMLSchema}int'", "no:such", "a qualified name"},
        {"NMTOKENS", "<maxLength value='2'/>", " a\nb", "['a','b']", "a b c", "a list of words"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++) {
        const struct lt_element *r = restricted(cases[i][0], cases[i][1]);
        const char *json = lt_arena_format(test_arena, "{'a':%s}", cases[i][3]);
        assert_string_equal(decode(r, lt_arena_format(test_arena, "<a>%s</a>", cases[i][2])), json);
        assert_round_trip(r, json);
        assert_contains(decode(r, lt_arena_format(test_arena, "<a>%s</a>", cases[i][4])), cases[i][5]);
    }
    assert_contains(encode(restricted("byte", ""), "{'a':128}"), "at most 127, found 128");
    assert_round_trip(restricted("QName", ""), "{'a':'plain'}");
    assert_round_trip(restricted("QName", ""), "{'a':'{urn:{1}}braced'}");
}

TEST(a_union_takes_its_first_member_that_fits)
{
    const struct lt_element *r = simple("<list><simpleType><union memberTypes='int date'><simpleType>"
                                        "<restriction base='QName'/></simpleType></union></simpleType></list>");
    assert_round_trip(r, "{'a':[1,'2024-01-01','{urn:q}n']}");
    assert_string_equal(encode(r, "{'a':'1  2'}"),
                        "<r xmlns='urn:t' xmlns:ns1='urn:t'><ns1:a xmlns=''>1 2</ns1:a></r>");
    assert_contains(encode(r, "{'a':[1.5]}"), "or a qualified name");
    assert_contains(encode(simple("<list itemType='string'/>"), "{'a':['x y']}"), "a list of words");
}

TEST(a_recursive_type_has_a_recursive_app_type)
{
    const struct lt_element *r = root(SEQUENCE("<element ref='t:r' minOccurs='0'/>" INT("n", MANY)));
    const struct lt_type *type = lt_element_type(test_arena, r);
    assert_ptr_equal(type->fields[0].type->item, type);
    assert_false(lt_field_is_required(&type->fields[1]));
    assert_round_trip(r, "{'r':{'r':{'n':[1]},'n':[]},'n':[]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_choice_takes_exactly_one_branch),
        CASE(a_name_in_several_branches_is_one_field),
        CASE(a_repeated_group_is_written_round_by_round),
        CASE(counts_are_checked),
        CASE(whatever_decodes_is_written_in_a_valid_order),
        CASE(a_derived_type_is_named_by_type),
        CASE(substitutes_are_fields_of_their_own),
        CASE(attributes_are_fields),
        CASE(text_beside_attributes_or_elements_is_a_field),
        CASE(wildcards_hold_xml),
        CASE(any_type_without_our_types_goes_untyped),
        CASE(each_element_is_in_the_namespace_that_its_schema_says),
        CASE(nil_and_defaults_follow_the_schema),
        CASE(simple_types_take_and_refuse),
        CASE(a_union_takes_its_first_member_that_fits),
        CASE(a_recursive_type_has_a_recursive_app_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
