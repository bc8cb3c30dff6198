/* What the tests of contracts share: a contract from a few lines of schema, and its messages as JSON and XML. */
#ifndef LT_TESTS_UNIT_TEST_CONTRACT_H
#define LT_TESTS_UNIT_TEST_CONTRACT_H

#include "tests/unit/support.h"

#include "contract/example.h"
#include "contract/messages.h"

#define XSI "xmlns:xsi='" LT_NS_INSTANCE "' xmlns:xs='" LT_NS_SCHEMA "'"
#define SCHEMA(attributes, content) \
    "<schema xmlns='" LT_NS_SCHEMA "' xmlns:t='urn:t' " attributes ">" content "</schema>"
#define WSDL(content)                                                                                           \
    "<definitions xmlns='http://schemas.xmlsoap.org/wsdl/' xmlns:soap='http://schemas.xmlsoap.org/wsdl/soap/' " \
    "xmlns:t='urn:t' targetNamespace='urn:t'>" content "</definitions>"

/* One operation, whose request is the element {urn:t}r. */
#define OPERATION                                                                                 \
    "<message name='m'><part name='p' element='t:r'/></message>"                                  \
    "<portType name='P'><operation name='o'><input message='t:m'/></operation></portType>"        \
    "<binding name='B' type='t:P'><soap:binding/><operation name='o'><input><soap:body/></input>" \
    "</operation></binding>"

static inline const struct lt_contract *read_contract(const char *wsdl)
{
    return lt_contract_read(test_arena, &(struct lt_contract_source){.text = lt_text_of(wsdl)}, &test_error);
}

static inline const struct lt_contract *sound(const struct lt_contract *contract)
{
    if (!contract)
        fail_msg("%s", test_error.reason);
    return contract;
}

static inline const struct lt_contract *read_schema(const char *content)
{
    return read_contract(lt_arena_format(
        test_arena,
        WSDL("<types>" SCHEMA("targetNamespace='urn:t' elementFormDefault='qualified'", "%s") "</types>" OPERATION),
        content));
}

/* The element r, whose complex type has `content`, beside the schema's `other` definitions. */
static inline const struct lt_element *root_with(const char *content, const char *other)
{
    const char *schema =
        lt_arena_format(test_arena, "<element name='r'><complexType>%s</complexType></element>%s", content, other);
    return sound(read_schema(schema))->operations[0].input;
}

static inline const xmlNode *parse(const char *xml)
{
    struct lt_xml_source source = {.bytes = lt_text_of(xml), .limits = &lt_default_limits};
    const xmlNode *root = lt_xml_parse_into(test_arena, &source, &test_error);
    if (!root)
        fail_msg("%s: %s", xml, test_error.reason);
    return root;
}

static inline const struct lt_value *decode_document(const struct lt_element *element, const char *xml)
{
    return lt_element_decode(test_arena, element, parse(xml), &lt_default_limits, &test_error);
}

/* The element with that content, in the default namespace. */
static inline const char *message_of(const struct lt_element *element, const char *content)
{
    struct lt_name name = lt_element_name(element);
    return lt_arena_format(test_arena, "<%s xmlns='%s' " XSI ">%s</%s>", name.local, name.ns, content, name.local);
}

static inline char *with_quotes(const char *text, char from, char to)
{
    char *copy = lt_arena_string(test_arena, text);
    for (char *at = copy; (at = strchr(at, from));)
        *at = to;
    return copy;
}

/* These give and take JSON, XML and reasons with single quotes, which C strings can hold as they are. */
static inline const char *outcome(const struct lt_value *value)
{
    return with_quotes(value ? test_json(value) : test_error.reason, '"', '\'');
}

static inline const char *decode(const struct lt_element *element, const char *content)
{
    return outcome(decode_document(element, message_of(element, content)));
}

/* NULL on failure. */
static inline const char *encode_value(const struct lt_element *element, const struct lt_value *value)
{
    struct lt_buffer out = {0};
    bool is_written = lt_element_encode(&out, element, value, &lt_default_limits, &test_error);
    const char *xml = lt_buffer_finish(&out, test_arena).data;
    return is_written ? xml : NULL;
}

static inline const char *encode(const struct lt_element *element, const char *json)
{
    const char *xml = encode_value(element, test_value(with_quotes(json, '\'', '"')));
    return with_quotes(xml ? xml : test_error.reason, '"', '\'');
}

static inline const char *round_trip(const struct lt_element *element, const char *json)
{
    const char *xml = encode_value(element, test_value(with_quotes(json, '\'', '"')));
    return outcome(xml ? decode_document(element, xml) : NULL);
}

static inline const struct lt_envelope *envelope_of(const char *xml)
{
    struct lt_envelope *envelope = LT_NEW(test_arena, struct lt_envelope);
    if (!lt_envelope_read(test_arena, parse(xml), NULL, envelope, &test_error))
        fail_msg("%s: %s", xml, test_error.reason);
    return envelope;
}

/* A whole envelope, or NULL. */
static inline const char *write_message(const struct lt_bound_message *message, const struct lt_soap_version *soap,
                                        const struct lt_value *value)
{
    struct lt_outbound out = {0};
    struct lt_buffer whole = {0};
    bool is_written = lt_message_encode(&out, message, soap, value, &lt_default_limits, &test_error);
    lt_envelope_write(&whole, soap, lt_buffer_finish(&out.blocks, test_arena),
                      lt_buffer_finish(&out.payload, test_arena));
    const char *xml = lt_buffer_finish(&whole, test_arena).data;
    return is_written ? xml : NULL;
}

/* The message's example is written, read, and written the same again. */
static inline const struct lt_envelope *check_example(const struct lt_bound_message *message,
                                                      const struct lt_soap_version *soap)
{
    const struct lt_value *example = lt_message_example(test_arena, message, &test_error);
    const char *xml = example ? write_message(message, soap, example) : NULL;
    const struct lt_envelope *envelope = xml ? envelope_of(xml) : NULL;
    const struct lt_value *read =
        xml ? lt_message_decode(test_arena, message, envelope, &lt_default_limits, &test_error) : NULL;
    const char *again = read ? write_message(message, soap, read) : NULL;
    if (!again)
        fail_msg("%s: %s", message->operation, test_error.reason);
    assert_string_equal(again, xml);
    return envelope;
}

#define assert_round_trip(element, json) assert_string_equal(round_trip(element, json), json)

#endif
