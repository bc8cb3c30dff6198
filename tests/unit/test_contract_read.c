/* Reading WSDLs: imports, bindings, mistakes, and the limits on hostile ones. */
#include "tests/unit/test_contract.h"

#define OWN "targetNamespace='urn:t'"
#define MESSAGES "<message name='m'><part name='p' element='t:r'/></message><message name='none'/>"

/* `fetcher` has locations and contents in turn, and ends with NULL. */
static bool fetch(void *fetcher, struct lt_arena *arena, const char *location, struct lt_text *content,
                  struct lt_error *error)
{
    for (const char *const *file = fetcher; *file; file += 2) {
        if (lt_same(*file, location)) {
            *content = lt_text_copy(arena, lt_text_of(file[1]));
            return true;
        }
    }
    return lt_fail(error, LT_NOT_FOUND, "there is no such file");
}

static const struct lt_contract *read_files(const char **files)
{
    struct lt_contract_source source = {lt_text_of(files[1]), files[0], fetch, files};
    return lt_contract_read(test_arena, &source, &test_error);
}

static const char *refusal(const struct lt_contract *contract)
{
    assert_null(contract);
    return outcome(NULL);
}

TEST(imports_may_be_relative_circular_and_chameleon)
{
    static const char *const folders[] = {"app/", "http://host/app/"};
    for (size_t i = 0; i < LT_COUNT(folders); i++) {
        const char *files[] = {
            "main.wsdl",
            WSDL("<import location='parts/more.wsdl'/>" OPERATION),
            "parts/more.wsdl",
            WSDL("<import location='../main.wsdl'/><types>" SCHEMA(
                OWN, "<include schemaLocation='./any.xsd'/><import namespace='urn:o' schemaLocation='o.xsd'/>"
                     "<element name='r' type='t:Pair'/>") "</types>"),
            "parts/any.xsd",
            "<x:schema xmlns:x='" LT_NS_SCHEMA "' elementFormDefault='qualified'><x:include schemaLocation='any.xsd'/>"
            "<x:complexType name='Pair'><x:sequence><x:element name='next' type='Pair' minOccurs='0'/></x:sequence>"
            "</x:complexType></x:schema>",
            "parts/o.xsd",
            SCHEMA("targetNamespace='urn:o' xmlns:o='urn:o'",
                   "<include schemaLocation='any.xsd'/><complexType name='Both'><complexContent>"
                   "<extension base='o:Pair'/></complexContent></complexType>"),
            NULL,
        };
        for (const char **file = files; *file; file += 2)
            *file = lt_arena_format(test_arena, "%s%s", folders[i], *file);
        assert_string_equal(encode(sound(read_files(files))->operations[0].input, "{'next':{}}"),
                            "<r xmlns='urn:t'><next/></r>");
    }
}

TEST(a_redefinition_stands_for_its_original_everywhere)
{
    const char *files[] = {
        "main.wsdl",
        WSDL("<types>" SCHEMA(OWN,
                              "<redefine schemaLocation='old\\the%20types.xsd'><complexType name='c'><complexContent>"
                              "<extension base='t:c'><group ref='t:g'/></extension></complexContent></complexType>"
                              "<group name='g'><sequence><group ref='t:g'/><element name='z' type='int'/>"
                              "</sequence></group></redefine>") "</types>" OPERATION),
        "old/the types.xsd",
        "<!-- > --><!DOCTYPE schema SYSTEM 'gone.dtd' [<!-- it's > --><!ENTITY e '>'>]>" SCHEMA(
            OWN,
            "<element name='r' type='t:c'/><complexType name='c'><sequence><element name='x' type='int'/></sequence>"
            "</complexType><group name='g'><sequence><element name='y' type='int'/></sequence></group>"),
        NULL,
    };
    assert_round_trip(sound(read_files(files))->operations[0].input, "{'x':1,'y':2,'z':3}");
    files[3] = "<!DOCTYPE schema [<!ENTITY e 'r'>]>" SCHEMA(OWN, "<element name='&e;'/>");
    assert_contains(refusal(read_files(files)), "Entity 'e' not defined");
}

TEST(the_types_of_toolkits_need_no_schema)
{
    const struct lt_element *r =
        root_with("<all><element name='map' type='a:Map' xmlns:a='http://xml.apache.org/xml-soap'/>"
                  "<element name='id' type='m:guid' xmlns:m='http://microsoft.com/wsdl/types/'/>"
                  "<element ref='e:Fault' xmlns:e='http://schemas.xmlsoap.org/soap/envelope/' minOccurs='0'/></all>"
                  "<attribute name='size' type='int' default=''/>",
                  "");
    assert_round_trip(r, "{'map':{'item':[{'key':'a','value':1}]},'id':'01234567-89ab-cdef-0123-456789abcdef'}");
}

TEST(a_mistake_far_down_has_its_line)
{
    char *lines = memset(lt_arena_allocate(test_arena, 70001), '\n', 70000);
    assert_contains(refusal(read_schema(lt_arena_format(test_arena, "%s<element name='r' type='t:a&amp;b'/>", lines))),
                    "the WSDL:70001: the type {urn:t}a&b is not");
}

TEST(standard_schemas_are_never_fetched)
{
    static const char *const namespaces[] = {"http://www.w3.org/2005/08/addressing",
                                             "http://schemas.xmlsoap.org/ws/2004/08/addressing"};
    for (size_t i = 0; i < LT_COUNT(namespaces); i++) {
        const char *schema = lt_arena_format(test_arena,
                                             "<import namespace='%1$s' schemaLocation='%1$s'/>"
                                             "<element name='r' xmlns:a='%1$s' type='a:EndpointReferenceType'/>",
                                             namespaces[i]);
        assert_round_trip(sound(read_schema(schema))->operations[0].input, "{'Address':'urn:x','_any':[]}");
    }
}

TEST(a_failed_import_names_the_file_that_wanted_it)
{
    const char *missing[] = {"a/main.wsdl", WSDL("\n<import location='gone.wsdl'/>"), NULL};
    assert_string_equal(refusal(read_files(missing)),
                        "a/main.wsdl:2: cannot import a/gone.wsdl: there is no such file");
    const char *local[] = {"http://host/w", WSDL("<import location='file:///x'/>"), "file:///x", WSDL(""), NULL};
    assert_contains(refusal(read_files(local)), "cannot import 'file:///x' from here");
}

TEST(what_is_no_wsdl_is_named)
{
    assert_contains(refusal(read_contract("<HTML><br></HTML>")), "an HTML page");
    assert_contains(refusal(read_contract(SCHEMA("", ""))), "an XML Schema, not a WSDL");
    assert_contains(refusal(read_contract("<description/>")), "expected the definitions of a WSDL 1.1");
    assert_contains(refusal(read_contract("<definitions")), "not well-formed");
}

TEST(a_broken_schema_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"\n\n<element name='r' type='t:Gone'/>", "the WSDL:3: the type {urn:t}Gone is not defined"},
        {"<element name='r' type='x:y'/>", "the prefix of 'x:y' is not declared"},
        {"<element name='r'/><complexType/>", "this complexType has no name"},
        {"<element name='r' substitutionGroup='t:r'/>", "is defined by itself"},
        {"<element name='r'/><simpleType name='s'><list itemType='t:s'/></simpleType>", "is defined by itself"},
        {"<element name='r'/><complexType name='c'><complexContent><extension base='t:c'/></complexContent>"
         "</complexType>",
         "is defined by itself"},
        {"<element name='r'><complexType><group ref='t:g'/></complexType></element>"
         "<group name='g'><choice><group ref='t:g'/><group ref='t:g'/></choice></group>",
         "is defined by itself"},
        {"<element name='r'><complexType><attributeGroup ref='t:g'/></complexType></element>"
         "<attributeGroup name='g'><attributeGroup ref='t:g'/></attributeGroup>",
         "is defined by itself"},
        {"<element name='r'><complexType><all><element name='a' maxOccurs='lots'/></all></complexType></element>",
         "maxOccurs: expected a count"},
        {"<element name='r'><complexType><all><element name='a&gt;'/></all></complexType></element>",
         "cannot name an element"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++)
        assert_contains(refusal(read_schema(cases[i][0])), cases[i][1]);
}

static const struct lt_contract *read_with_operations(const char *declared, const char *binding)
{
    return sound(read_contract(lt_arena_format(
        test_arena,
        WSDL("<types>" SCHEMA(
            OWN, "<element name='r'/>") "</types>" MESSAGES "<portType name='P'>%s</portType>"
                                        "<binding name='B' type='t:P'><soap:binding/>%s</binding>"
                                        "<p:Policy xmlns:p='http://www.w3.org/ns/ws-policy' xml:id='policy'><p:All>"
                                        "<Addressing "
                                        "xmlns='http://www.w3.org/2007/05/addressing/metadata'/></p:All></p:Policy>"),
        declared, binding)));
}

#define DECLARED(name, message) "<operation name='" name "'><input message='t:" message "'/></operation>"
#define BOUND(name, content) "<operation name='" name "'>" content "</operation>"

TEST(an_unusable_operation_spoils_no_other)
{
    const struct lt_contract *contract =
        read_with_operations(DECLARED("plain", "m") DECLARED("r p c", "m") DECLARED("headed", "m"),
                             BOUND("plain", "") BOUND("r p c", "<soap:operation style='rpc'/>")
                                 BOUND("headed", "<input><soap:body/><soap:header message='t:m' part='p'/></input>"));
    assert_non_null(lt_contract_find(contract, "plain", NULL, &test_error));
    const struct lt_contract_operation *headed = lt_contract_find(contract, "headed", NULL, &test_error);
    assert_true(!headed->input && headed->request.part_count == 1 && headed->request.parts[0].is_header);
    static const char *const cases[][2] = {{"r p c", "no element can have"}, {"plane", "did you mean \"plain\"?"}};
    for (size_t i = 0; i < LT_COUNT(cases); i++) {
        assert_null(lt_contract_find(contract, cases[i][0], NULL, &test_error));
        assert_contains(test_error.reason, cases[i][1]);
    }
    assert_null(lt_contract_find(contract, "plain", &lt_soap_12, &test_error));
    assert_contains(test_error.reason, "no binding for SOAP 1.2");
}

TEST(the_action_tells_apart_operations_with_one_element)
{
    const struct lt_contract *contract = read_with_operations(
        DECLARED("one", "m") DECLARED("two", "m") DECLARED("empty", "none"),
        BOUND("one", "") BOUND("two", "<soap:operation soapAction='urn:two'/>") BOUND("empty", ""));
    const xmlNode *payload = parse("<r xmlns='urn:t'/>");
    assert_string_equal(lt_contract_dispatch(contract, payload, "urn:two", &test_error)->name, "two");
    assert_string_equal(lt_contract_dispatch(contract, payload, NULL, &test_error)->name, "one");
    assert_string_equal(lt_contract_dispatch(contract, NULL, NULL, &test_error)->name, "empty");
}

TEST(a_policy_requires_addressing_and_actions_have_defaults)
{
    const struct lt_contract *contract = read_with_operations(
        "<operation name='o'><input message='t:m'/><output message='t:m'/><fault name='f' message='t:m'/></operation>",
        "<PolicyReference xmlns='http://www.w3.org/ns/ws-policy' URI='#policy'/>" BOUND("o", ""));
    assert_string_equal(contract->operations[0].addressing_ns, "http://www.w3.org/2005/08/addressing");
    assert_string_equal(contract->operations[0].action, "urn:t:P:oRequest");
    assert_string_equal(contract->operations[0].reply_action, "urn:t:P:oResponse");
    assert_string_equal(contract->operations[0].fault_action, "urn:t:P:o:Fault:f");
}

/* `text` over and over, with `#` as a number that counts up and `^` as the next. */
static const char *repeated(int count, const char *text)
{
    struct lt_buffer out = {0};
    for (int number = 0; number < count; number++) {
        for (const char *at = text; *at; at++) {
            if (*at == '#' || *at == '^')
                lt_buffer_add_integer(&out, number + (*at == '^'));
            else
                lt_buffer_add_byte(&out, *at);
        }
    }
    return lt_buffer_finish(&out, test_arena).data;
}

TEST(a_schema_that_doubles_at_each_step_ends_at_a_limit)
{
    static const char *const cases[][3] = {
        {"<group name='g#'><sequence><group ref='t:g^'/><group ref='t:g^'/></sequence></group>",
         "<group name='g30'><all/></group><complexType name='c'><group ref='t:g0'/></complexType>", "1000000"},
        {"<attributeGroup name='g#'><attributeGroup ref='t:g^'/><attributeGroup ref='t:g^'/></attributeGroup>",
         "<attributeGroup name='g30'><attribute name='a'/></attributeGroup>"
         "<complexType name='c'><attributeGroup ref='t:g0'/></complexType>",
         "1000000"},
        {"<simpleType name='s#'><union memberTypes='t:s^ t:s^'/></simpleType>",
         "<simpleType name='s30'><restriction base='int'/></simpleType>", "limit of 100 types"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++) {
        const char *schema =
            lt_arena_format(test_arena, "<element name='r'/>%s%s", repeated(30, cases[i][0]), cases[i][1]);
        assert_contains(refusal(read_schema(schema)), cases[i][2]);
    }
}

TEST(a_long_chain_of_types_takes_no_stack)
{
    const char *chain =
        repeated(30000, "<complexType name='c#'><all><element name='e' type='t:c^'/></all></complexType>");
    const struct lt_element *r = root_with("<all><element name='e' type='t:c0'/></all>",
                                           lt_arena_format(test_arena, "%s<complexType name='c30000'/>", chain));
    assert_string_equal(lt_element_type(test_arena, r)->fields[0].type->name, "c0");
}

TEST(wide_records_are_bounded_by_the_limit_on_nodes)
{
    static const char *const cases[][2] = {
        {"<element name='e#' minOccurs='0'/>", "more than 25 times 1000 fields"},
        {"<element name='e#' minOccurs='0' maxOccurs='2'/>", "more than 1000 values"},
    };
    struct lt_limits limits = lt_default_limits;
    limits.nodes = 1000;
    for (size_t i = 0; i < LT_COUNT(cases); i++) {
        const struct lt_element *r =
            root_with(lt_arena_format(test_arena, "<all><element ref='t:r' minOccurs='0' maxOccurs='999'/>%s</all>",
                                      repeated(500, cases[i][0])),
                      "");
        assert_non_null(lt_element_decode(test_arena, r, parse(message_of(r, "<e499/><e7/>")), &limits, &test_error));
        assert_null(lt_element_decode(test_arena, r, parse(message_of(r, repeated(99, "<r/>"))), &limits, &test_error));
        assert_contains(test_error.reason, cases[i][1]);
    }
}

TEST(what_outgrows_its_source_ends_at_a_limit)
{
    const struct lt_element *r = root_with("<sequence><any maxOccurs='unbounded'/></sequence>", "");
    struct lt_limits limits = lt_default_limits;
    limits.envelope = 10000;
    const char *xml = lt_arena_format(test_arena, "<r xmlns='urn:t' xmlns:n='urn:%s'>%s</r>", repeated(1000, "n"),
                                      repeated(100, "<n:x/>"));
    assert_null(lt_element_decode(test_arena, r, parse(xml), &limits, &test_error));
    assert_contains(test_error.reason, "limits.envelope");

    r = sound(read_schema("<element name='r'><simpleType><list itemType='QName'/></simpleType></element>"))
            ->operations[0]
            .input;
    xml = lt_arena_format(test_arena, "<r xmlns='urn:t' xmlns:n='urn:%s'>%s</r>", repeated(1000, "n"),
                          repeated(100, "n:x "));
    assert_null(lt_element_decode(test_arena, r, parse(xml), &limits, &test_error));
    assert_contains(test_error.reason, "limits.envelope");

    const struct lt_value *value = lt_value_boolean(true);
    for (int level = 0; level < 60; level++) {
        struct lt_value *doubled = lt_record_new(test_arena);
        lt_record_add(test_arena, doubled, "a", value);
        lt_record_add(test_arena, doubled, "b", value);
        value = doubled;
    }
    r = sound(read_schema("<element name='r'/>"))->operations[0].input;
    struct lt_buffer out = {0};
    assert_false(lt_element_encode(&out, r, value, &limits, &test_error));
    assert_contains(test_error.reason, "limits.envelope");
    limits.nesting = 10;
    assert_false(lt_element_encode(&out, r, value, &limits, &test_error));
    assert_contains(test_error.reason, "limits.nesting");
    lt_buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(imports_may_be_relative_circular_and_chameleon),
        CASE(a_redefinition_stands_for_its_original_everywhere),
        CASE(the_types_of_toolkits_need_no_schema),
        CASE(a_mistake_far_down_has_its_line),
        CASE(standard_schemas_are_never_fetched),
        CASE(a_failed_import_names_the_file_that_wanted_it),
        CASE(what_is_no_wsdl_is_named),
        CASE(a_broken_schema_is_refused_with_its_cause),
        CASE(an_unusable_operation_spoils_no_other),
        CASE(the_action_tells_apart_operations_with_one_element),
        CASE(a_policy_requires_addressing_and_actions_have_defaults),
        CASE(a_schema_that_doubles_at_each_step_ends_at_a_limit),
        CASE(a_long_chain_of_types_takes_no_stack),
        CASE(wide_records_are_bounded_by_the_limit_on_nodes),
        CASE(what_outgrows_its_source_ends_at_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
