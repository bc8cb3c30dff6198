/* Whole messages in every style, with headers, faults, ports, references and arrays. */
#include "tests/unit/test_contract.h"

#define NS_ENCODING "http://schemas.xmlsoap.org/soap/encoding/"
#define PREFIXES                                                                                          \
    XSI " xmlns:t='urn:t' xmlns:e='" NS_ENCODING "' xmlns:e12='http://www.w3.org/2003/05/soap-encoding' " \
        "xmlns:z='http://schemas.microsoft.com/2003/10/Serialization/' xmlns:w='http://schemas.xmlsoap.org/wsdl/'"
#define ARRAY(name, items)                                                                                   \
    "<complexType name='" name "'><complexContent><restriction base='e:Array'><attribute ref='e:arrayType' " \
    "w:arrayType='" items "'/></restriction></complexContent></complexType>"
#define TYPES                                                                                                    \
    "<complexType name='Node'><sequence><element name='name' type='string' minOccurs='0'/>"                      \
    "<element name='next' type='t:Node' minOccurs='0' maxOccurs='2' nillable='true'/></sequence>"                \
    "<attribute ref='z:Id'/><attribute ref='z:Ref'/></complexType>"                                              \
    "<element name='node' type='t:Node'/><element name='key' type='int'/>"                                       \
    "<element name='head' abstract='true'/><element name='one' type='int' substitutionGroup='t:head'/>"          \
    "<element name='two' type='int' substitutionGroup='t:head'/>" ARRAY("Ints", "int[]") ARRAY("Grid", "int[,]") \
        ARRAY("Rows", "int[][]")

#define LITERAL "<soap:body use='literal' namespace='urn:r'/>"
#define ENCODED "<soap:body use='encoded' namespace='urn:r'/>"
#define KEY_HEADER "<soap:header message='t:h' part='key'/>"

/* The operation `o`, with the same parts both ways, and the faults `Gone` and `Lost`. */
static const struct lt_contract *contract_with(const char *style, const char *parts, const char *bound)
{
    return sound(read_contract(lt_arena_format(
        test_arena,
        "<definitions xmlns='http://schemas.xmlsoap.org/wsdl/' xmlns:soap='http://schemas.xmlsoap.org/wsdl/soap/' "
        "targetNamespace='urn:t' " PREFIXES "><types>" SCHEMA(
            "targetNamespace='urn:t'",
            TYPES) "</types>"
                   "<message name='m'>%2$s</message><message name='h'><part name='key' element='t:key'/></message>"
                   "<message name='gone'><part name='fault' type='t:Node'/></message>"
                   "<message name='lost'><part name='fault' type='t:Ints'/></message>"
                   "<portType name='P'><operation name='o'><input message='t:m'/><output message='t:m'/>"
                   "<fault name='Gone' message='t:gone'/><fault name='Lost' message='t:lost'/><fault name='Key' "
                   "message='t:h'/>"
                   "</operation></portType><binding name='B' type='t:P'><soap:binding style='%1$s'/>"
                   "<operation name='o'><input>%3$s</input><output>%3$s</output></operation></binding>"
                   "<service name='S'><port name='a' binding='t:B'><soap:address "
                   "location='http://a/'/></port></service>"
                   "<service name='T'><port name='b' binding='t:B'><soap:address "
                   "location='http://b/'/></port></service>"
                   "</definitions>",
        style, parts, bound)));
}

static const struct lt_contract_operation *rpc(const char *type, const char *bound)
{
    return contract_with("rpc", lt_arena_format(test_arena, "<part name='a' type='%s'/>", type), bound)->operations;
}

static const struct lt_envelope *with_blocks(const char *blocks, const char *body)
{
    return envelope_of(
        lt_arena_format(test_arena,
                        "<s:Envelope xmlns:s='http://schemas.xmlsoap.org/soap/envelope/' xmlns:r='urn:r' " PREFIXES
                        "><s:Header>%s</s:Header><s:Body>%s</s:Body></s:Envelope>",
                        blocks, body));
}

static const char *read_all(const struct lt_bound_message *message, const char *blocks, const char *body)
{
    return outcome(lt_message_decode(test_arena, message, with_blocks(blocks, body), &lt_default_limits, &test_error));
}

static const char *read_body(const struct lt_bound_message *message, const char *body)
{
    return read_all(message, "", body);
}

static const char *written(const struct lt_bound_message *message, const struct lt_soap_version *soap, const char *json)
{
    const char *xml = write_message(message, soap, test_value(with_quotes(json, '\'', '"')));
    return with_quotes(xml ? xml : test_error.reason, '"', '\'');
}

static void assert_comes_back(const struct lt_bound_message *message, const char *json)
{
    for (const struct lt_soap_version *const *soap = lt_soap_versions; *soap; soap++) {
        const struct lt_envelope *envelope = envelope_of(written(message, *soap, json));
        assert_string_equal(outcome(lt_message_decode(test_arena, message, envelope, &lt_default_limits, &test_error)),
                            json);
    }
}

TEST(rpc_parts_are_the_fields_of_a_wrapper)
{
    const struct lt_contract_operation *o =
        contract_with("rpc", "<part name='a' type='xs:int'/><part name='b' element='t:key'/>", LITERAL)->operations;
    assert_contains(written(&o->request, &lt_soap_11, "{'key':2,'a':1}"),
                    "<soap:Body><ns1:o xmlns:ns1='urn:r'><a>1</a><key xmlns='urn:t'>2</key></ns1:o>");
    assert_contains(written(&o->reply, &lt_soap_11, "{'key':2,'a':1}"), "<ns1:oResponse ");
    assert_contains(written(&o->request, &lt_soap_11, "{'key':2}"), "a is missing");
    assert_string_equal(read_body(&o->request, "<o xmlns='urn:r'><a>1</a><key>2</key></o>"), "{'a':1,'key':2}");
    assert_contains(read_body(&o->request, "<r:o><b>1</b></r:o>"), "b is an unknown field");
    assert_string_equal(read_body(&o->reply, "<done><return>1</return><key>2</key></done>"), "{'a':1,'key':2}");
}

TEST(a_document_may_have_several_parts_or_a_typed_one)
{
    const struct lt_contract *contract =
        contract_with("document", "<part name='p' element='t:key'/><part name='q' type='xs:int'/>", LITERAL);
    const struct lt_bound_message *request = &contract->operations->request;
    assert_contains(written(request, &lt_soap_11, "{'q':2,'key':1}"),
                    "<soap:Body><key xmlns='urn:t'>1</key><q>2</q></");
    assert_comes_back(request, "{'key':1,'q':2}");
    assert_non_null(lt_contract_dispatch(contract, with_blocks("", "<t:key/>")->payload, NULL, &test_error));
    assert_comes_back(&contract_with("document", "<part name='q' type='t:Node'/>", ENCODED)->operations->reply,
                      "{'name':'x','next':[]}");

    contract = contract_with("document", "<part name='p' element='t:head'/>", LITERAL);
    assert_comes_back(&contract->operations->request, "{'two':2}");
    assert_non_null(lt_contract_dispatch(contract, with_blocks("", "<t:two/>")->payload, NULL, &test_error));
}

TEST(a_part_may_mistake_an_element_for_a_type)
{
    const char *parts =
        "<part name='a' element='xs:int'/><part name='b' type='t:key'/><part name='c' type='xs:struct'/>";
    assert_comes_back(&contract_with("rpc", parts, ENCODED)->operations->request, "{'a':1,'key':2,'c':{'d':3}}");
}

TEST(headers_stand_beside_the_body)
{
    const struct lt_contract_operation *o = rpc("xs:int", LITERAL KEY_HEADER);
    assert_contains(written(&o->request, &lt_soap_11, "{'a':1,'_headers':{'key':7}}"),
                    "<soap:Header><key xmlns='urn:t'>7</key></soap:Header>");
    assert_comes_back(&o->reply, "{'a':1,'_headers':{'key':7}}");
    assert_comes_back(&o->reply, "{'a':1}");
    assert_true(lt_message_declares(&o->reply, (struct lt_name){"urn:t", "key"}));
    assert_contains(written(&o->request, &lt_soap_11, "{'a':1,'_headers':{'kay':7}}"), "_headers.kay is an unknown");
    const char *body = "<r:o><a>1</a></r:o>";
    assert_contains(read_all(&o->request, "<t:key>x</t:key>", body), "_headers.key: expected");
    assert_contains(read_all(&o->request, "<t:key>1</t:key><t:key>2</t:key>", body), "_headers.key is repeated");
    assert_string_equal(read_all(&o->reply, "<t:key>x</t:key><t:other/>", body), "{'a':1}");
    assert_contains(read_all(&o->reply, "<t:key s:mustUnderstand='1'>x</t:key>", body), "_headers.key: expected");

    o = contract_with("document", "<part name='p' element='t:one'/>", LITERAL KEY_HEADER)->operations;
    assert_comes_back(&o->request, "{'_body':1,'_headers':{'key':7}}");
    assert_contains(written(&o->request, &lt_soap_11, "1"), ">1</one>");
    assert_contains(written(&rpc("xs:int", LITERAL)->request, &lt_soap_11, "{'a':1,'_headers':{'key':7}}"),
                    "declares no headers");
}

TEST(a_part_beside_the_envelope_is_not_in_the_body)
{
    const struct lt_contract *contract =
        contract_with("rpc", "<part name='a' type='xs:int'/><part name='photo' type='xs:base64Binary'/>",
                      "<multipartRelated xmlns='http://schemas.xmlsoap.org/wsdl/mime/'><part>" LITERAL
                      "</part><part><content part='photo'/></part></multipartRelated>");
    assert_contains(written(&contract->operations->request, &lt_soap_11, "{'a':1}"), "'urn:r'><a>1</a></");
}

TEST(encoded_values_say_their_types)
{
    const struct lt_contract_operation *o = rpc("t:Ints", ENCODED);
    const char *xml = written(&o->request, &lt_soap_11, "{'a':[1,null]}");
    assert_contains(xml, "soap:encodingStyle='" NS_ENCODING "'");
    assert_contains(xml, "soapenc:arrayType='xs:int[2]'><item xsi:type='xs:int'>1</item><item xsi:nil='true'/></a>");
    assert_contains(written(&o->request, &lt_soap_12, "{'a':[1]}"), "enc:itemType='xs:int' enc:arraySize='1'");
    assert_contains(written(&rpc("t:Rows", ENCODED)->request, &lt_soap_11, "{'a':[[1]]}"), "'xs:int[][1]'");
    assert_comes_back(&o->reply, "{'a':[]}");
    assert_comes_back(&rpc("t:Rows", ENCODED)->reply, "{'a':[[1,2],[],[3]]}");
    assert_comes_back(&rpc("t:Grid", ENCODED)->reply, "{'a':[[1,2,3],[4,5,6]]}");
    assert_comes_back(&rpc("t:Grid", LITERAL)->reply, "{'a':[[1,2],[3]]}");
    assert_comes_back(&rpc("xs:anyType", ENCODED)->reply, "{'a':{'list':[1],'flag':true}}");
    assert_comes_back(&rpc("e:Array", ENCODED)->reply, "{'a':[1,'x',[true]]}");
    assert_comes_back(&rpc("xs:string", ENCODED)->reply, "{'a':null}");
    assert_contains(written(&rpc("t:Grid", ENCODED)->reply, &lt_soap_11, "{'a':[[1,2],[3]]}"),
                    "a[1]: expected 2 items");
}

TEST(an_encoded_call_may_be_loose_about_names)
{
    const struct lt_contract_operation *o = rpc("xs:int", ENCODED);
    assert_string_equal(read_body(&o->request, "<r:o><c-gensym3 xsi:type='xs:string'>1</c-gensym3></r:o>"), "{'a':1}");
    assert_contains(read_body(&o->request, "<r:o/>"), "a is missing");
    assert_string_equal(read_body(&o->reply, "<r:oResponse/>"), "{'a':null}");
    assert_int_equal(lt_message_type(test_arena, &o->reply)->fields[0].type->kind, LT_TYPE_OPTIONAL);
}

TEST(arrays_may_be_partial_or_sparse)
{
    static const char *const cases[][3] = {
        {"t:Ints", "e:arrayType='xs:int[5]' e:offset='[2]'><x>1</x><y>2</y>", "{'a':[null,null,1,2]}"},
        {"t:Ints", "><x e:position='[2]'>1</x><x e:position='[0]'>2</x>", "{'a':[2,null,1]}"},
        {"t:Ints", "e:arrayType='xs:int[2000000000]'><x>1</x>", "{'a':[1]}"},
        {"t:Grid", "e:arrayType='xs:int[2,2]'><x e:position='[1,0]'>1</x>", "{'a':[[null,null],[1,null]]}"},
        {"t:Grid", "e12:arraySize='* 1'><x>1</x><x>2</x>", "{'a':[[1],[2]]}"},
        {"xs:anyType", "e:arrayType='xs:int[1]'><x>1</x>", "{'a':[1]}"},
        {"t:Ints", "><x e:position='[2000000000]'>1</x>", "limits.nodes"},
        {"t:Grid", "e:arrayType='xs:int[1,2000000000]'><x>1</x>", "limits.nodes"},
        {"t:Grid", "e:arrayType='xs:int[1,0]'><x>1</x>", "a size of 0"},
        {"t:Grid", "e:arrayType='xs:int[2,0]'>", "{'a':[[],[]]}"},
        {"t:Grid", "e12:arraySize='* 0'>", "{'a':[]}"},
        {"t:Grid", "><r><x>1</x></r><r><x>2</x></r>", "{'a':[[1],[2]]}"},
        {"t:Grid", "><r/><r><x>1</x></r>", "a[1]: this row differs in size from the first"},
        {"t:Grid", "><r e:position='[1]'><x>1</x><x>2</x></r>", "a[1]: this row differs"},
        {"xs:anyType", "e:arrayType='xs:int[1,2,0,3]'>", "{'a':[[[],[]]]}"},
        {"xs:anyType", "e:arrayType='xs:int[2000000,2000000000,0]'>", "limits.nodes"},
        {"t:Grid", "e:arrayType='xs:int[2,2]'><x e:position='[0,2]'>1</x>", "does not fit"},
        {"t:Ints", "e:arrayType='xs:int[-1]'>", "does not fit"},
        {"t:Ints", "e:arrayType='xs:int[1,1]'><x>1</x>", "more dimensions"},
        {"t:Ints", "><x>one</x>", "a[0]: expected"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++)
        assert_contains(read_body(&rpc(cases[i][0], ENCODED)->request,
                                  lt_arena_format(test_arena, "<r:o><a %s</a></r:o>", cases[i][1])),
                        cases[i][2]);
}

TEST(references_are_resolved_and_cycles_refused)
{
    static const char *const shared = "{'a':{'next':[{'name':'x','next':[]},{'name':'x','next':[]}]}}";
    static const char *const cases[][3] = {
        {ENCODED,
         "<r:o><a href='#0'/></r:o><m id='1'><name href='#2'/></m><m id='2' xsi:type='e:string'>x</m>"
         "<m id='0' e:root='0'><next href='#1'/><next href='#1'/></m>",
         shared},
        {ENCODED, "<r:o><a><next e12:ref='1'/><next e12:id='1'><name>x</name></next></a></r:o>", shared},
        {LITERAL, "<r:o><a z:Id='0'><next z:Id='1'><name>x</name></next><next z:Ref='1' xsi:nil='true'/></a></r:o>",
         shared},
        {LITERAL, "<r:o><a z:Id='0'><next z:Ref='0'/></a></r:o>", "the reference '0' makes a cycle"},
        {ENCODED, "<r:o><a href='#0'/></r:o><m id='0'><next href='#1'/></m><m id='1'><next href='#0'/></m>",
         "a.next[0].next[0]: the reference '0' makes a cycle"},
        {ENCODED, "<r:o><a href='#0'/></r:o><m id='0' href='#0'/>", "names another reference"},
        {ENCODED, "<r:o><a href='http://host/x'/></r:o>", "names nothing in the message"},
        {ENCODED, "<r:o><a href='#0'/></r:o><m id='0'/><m id='0'/>", "names more than one"},
        {LITERAL, "<r:o><a href='#0'/></r:o><m id='0'/>", "href is an unknown field"},
    };
    for (size_t i = 0; i < LT_COUNT(cases); i++)
        assert_contains(read_body(&rpc("t:Node", cases[i][0])->request, cases[i][1]), cases[i][2]);
}

/* Each of `count` targets refers to the next so many times. */
static const char *chain_of(int count, int times, size_t name_size)
{
    struct lt_buffer out = {0};
    lt_buffer_add_string(&out, "<r:o><a href='#0'/></r:o>");
    for (int i = 0; i < count; i++) {
        lt_buffer_format(&out, "<m id='%d'>", i);
        for (int time = 0; time < times; time++)
            lt_buffer_format(&out, "<next href='#%d'/>", i + 1);
        lt_buffer_add_string(&out, "</m>");
    }
    lt_buffer_format(&out, "<m id='%d'><name>%*s</name></m>", count, (int)name_size, "");
    return lt_buffer_finish(&out, test_arena).data;
}

TEST(references_cannot_multiply_a_message_past_the_limits)
{
    const struct lt_bound_message *request = &rpc("t:Node", ENCODED)->request;
    assert_contains(read_body(request, chain_of(100, 1, 0)), "{'a':{'next':[{'next':");
    assert_contains(read_body(request, chain_of(60, 2, 0)), "limits.nodes");
    assert_contains(read_body(request, chain_of(12, 2, 100000)), "limits.envelope");
    assert_contains(read_body(request, chain_of(5000, 1, 0)), "limits.nesting");
}

TEST(any_tangle_of_references_ends_in_a_value_or_an_error)
{
    static const char *const pieces[] = {"<next href='#%d'/>", "<next z:Ref='%d'/>", "<next id='%d'/>",
                                         "<name href='#%d'/>", "<x e:position='[%d]'/>"};
    static const char *const marks[] = {"", "e:arrayType='xs:anyType[2,2]'", "xsi:type='t:Node'", "xsi:nil='1'"};
    const struct lt_bound_message *messages[] = {&rpc("t:Node", ENCODED)->reply, &rpc("xs:anyType", ENCODED)->reply};
    size_t decoded = 0;
    for (int round = 0; round < 1000; round++) {
        struct lt_buffer out = {0};
        lt_buffer_add_string(&out, "<r:o><a href='#0'/></r:o>");
        for (int id = 0; id < 5; id++) {
            lt_buffer_format(&out, "<m id='%1$d' z:Id='%1$d' %2$s>", id, marks[test_random(LT_COUNT(marks))]);
            for (uint64_t count = test_random(3); count; count--) {
                struct lt_text rest = lt_text_of(pieces[test_random(LT_COUNT(pieces))]);
                lt_buffer_add_text(&out, lt_text_split(&rest, '%'));
                lt_buffer_format(&out, "%d%s", (int)test_random(6), rest.data + 1);
            }
            lt_buffer_add_string(&out, "</m>");
        }
        const struct lt_bound_message *message = messages[round % 2];
        lt_error_clear(&test_error);
        const struct lt_value *value =
            lt_message_decode(test_arena, message, with_blocks("", lt_buffer_finish(&out, test_arena).data),
                              &lt_default_limits, &test_error);
        assert_true(!value == (test_error.kind != LT_NO_ERROR));
        assert_true(!value || write_message(message, &lt_soap_11, value));
        decoded += value != NULL;
    }
    assert_in_range(decoded, 100, 900);
}

static const char *detail_of(const struct lt_contract_operation *operation, const char *content)
{
    const struct lt_declared_fault *declared;
    const struct lt_value *value =
        lt_detail_decode(test_arena, operation, with_blocks("", content)->payload, &lt_default_limits, &declared);
    return lt_arena_format(test_arena, "%s %s", declared ? declared->name : "none", outcome(value));
}

TEST(a_declared_fault_has_typed_detail)
{
    const struct lt_contract_operation *o = rpc("xs:int", LITERAL);
    struct lt_fault fault = {0};
    assert_true(lt_detail_encode(&fault, lt_declared_fault_find(o, "key", &test_error), &lt_soap_11, test_value("7"),
                                 &lt_default_limits, &test_error));
    assert_string_equal(fault.action, "urn:t:P:o:Fault:Key");
    assert_string_equal(detail_of(o, lt_arena_format(test_arena, "<d>%s</d>", fault.detail.data)), "Key 7");
    assert_contains(detail_of(o, "<d><t:key>x</t:key></d>"), "none '<d");
    assert_null(lt_declared_fault_find(o, "Gane", &test_error));
    assert_contains(test_error.reason, "did you mean \"Gone\"");
    assert_string_equal(detail_of(rpc("xs:int", ENCODED),
                                  "<d><host/><com.Lost href='#0'/></d><m id='0' xsi:type='t:Ints'><x>1</x></m>"),
                        "Lost [1]");
}

TEST(each_port_has_its_own_address)
{
    const struct lt_contract *contract = contract_with("rpc", "", "");
    assert_string_equal(lt_contract_find(contract, "o", NULL, &test_error)->address, "http://a/");
    static const char *const names[] = {"b", "T", "T/b"};
    for (size_t i = 0; i < LT_COUNT(names); i++) {
        const struct lt_contract *at = sound(lt_contract_at_port(test_arena, contract, names[i], &test_error));
        assert_string_equal(lt_contract_dispatch(at, with_blocks("", "<t:o/>")->payload, NULL, &test_error)->address,
                            "http://b/");
    }
    assert_null(lt_contract_at_port(test_arena, contract, "c", &test_error));
    assert_contains(test_error.reason, "expected one of: S/a, T/b");
}

TEST(overloads_are_numbered_and_told_apart_by_their_parts)
{
    const struct lt_contract *contract = sound(read_contract(
        WSDL("<message name='a'><part name='a' type='x:int' "
             "xmlns:x='http://www.w3.org/1999/XMLSchema'/></message><message name='b'/>"
             "<portType name='P'><operation name='o'><input name='a' message='t:a'/></operation>"
             "<operation name='o'><input name='b' message='t:b'/></operation></portType>"
             "<binding name='B' type='t:P'><soap:binding style='rpc'/><operation name='o'><input name='a'/></operation>"
             "<operation name='o'><input name='b'/></operation></binding>")));
    assert_ptr_equal(lt_contract_find(contract, "o_2", NULL, &test_error), &contract->operations[1]);
    assert_null(lt_contract_find(contract, "o_3", NULL, &test_error));
    static const char *const bodies[] = {"<t:o><a>1</a></t:o>", "<t:o/>"};
    for (size_t i = 0; i < LT_COUNT(bodies); i++)
        assert_ptr_equal(lt_contract_dispatch(contract, with_blocks("", bodies[i])->payload, NULL, &test_error),
                         &contract->operations[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(rpc_parts_are_the_fields_of_a_wrapper),
        CASE(a_document_may_have_several_parts_or_a_typed_one),
        CASE(a_part_may_mistake_an_element_for_a_type),
        CASE(headers_stand_beside_the_body),
        CASE(a_part_beside_the_envelope_is_not_in_the_body),
        CASE(encoded_values_say_their_types),
        CASE(an_encoded_call_may_be_loose_about_names),
        CASE(arrays_may_be_partial_or_sparse),
        CASE(references_are_resolved_and_cycles_refused),
        CASE(references_cannot_multiply_a_message_past_the_limits),
        CASE(any_tangle_of_references_ends_in_a_value_or_an_error),
        CASE(a_declared_fault_has_typed_detail),
        CASE(each_port_has_its_own_address),
        CASE(overloads_are_numbered_and_told_apart_by_their_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
