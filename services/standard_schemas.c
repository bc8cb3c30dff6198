#include "services/standard_schemas.h"

#include "base/xml_writer.h"
#include "contract/contract.h"
#include "contract/schema.h"

#define NS_ITEMS "urn:lather:encoding:1"
#define OPEN_CONTENT "<group xmlns:i='" NS_ITEMS "' ref='i:Items' minOccurs='0'/><anyAttribute/>"

static const char items[] =
    "<group name='Items'><sequence><any processContents='lax' minOccurs='0' maxOccurs='unbounded'/></sequence></group>";

/* No part of it refers to another: on meeting a name in this namespace, zeep fetches the namespace's URL unless the
 * schema has imported it, and no schema may import itself. Yet zeep knows an array by its group, so that is elsewhere.
 */
static const char encoding[] =
    "<import namespace='" NS_ITEMS "'/>"
    "<attribute name='arrayType' type='string'/><attribute name='offset' type='string'/>"
    "<attribute name='position' type='string'/><attribute name='root' type='boolean'/>"
    "<attributeGroup name='commonAttributes'><attribute name='id' type='ID'/><attribute name='href' type='anyURI'/>"
    "</attributeGroup><attributeGroup name='arrayAttributes'><attribute name='arrayType' type='string' "
    "form='qualified'/><attribute name='offset' type='string' form='qualified'/></attributeGroup>"
    "<simpleType name='base64'><restriction base='base64Binary'/></simpleType>"
    "<simpleType name='arrayCoordinate'><restriction base='string'/></simpleType>"
    "<complexType name='Array'>" OPEN_CONTENT "</complexType><complexType name='Struct'>" OPEN_CONTENT "</complexType>"
    "<element name='Array'><complexType>" OPEN_CONTENT "</complexType></element>"
    "<element name='Struct'><complexType>" OPEN_CONTENT "</complexType></element>";

/* SOAP 1.1 §5.2.1 has a twin of each built-in type. */
static void write_twins(struct lt_arena *arena, struct lt_xml_writer *writer)
{
    struct lt_text names = LT_TEXT(
        "string boolean decimal float double duration dateTime time date gYearMonth gYear gMonthDay gDay gMonth "
        "hexBinary base64Binary anyURI QName normalizedString token language Name NCName NMTOKEN NMTOKENS ID IDREF "
        "IDREFS integer nonPositiveInteger negativeInteger long int short byte nonNegativeInteger unsignedLong "
        "unsignedInt unsignedShort unsignedByte positiveInteger");
    while (names.size) {
        const char *name = lt_text_copy(arena, lt_text_split(&names, ' ')).data;
        lt_xml_start(writer, "simpleType");
        lt_xml_set(writer, "name", name);
        lt_xml_start(writer, "restriction");
        lt_xml_set(writer, "base", name);
        lt_xml_end(writer, "restriction");
        lt_xml_end(writer, "simpleType");
    }
}

static const char *content_of(const char *ns)
{
    return lt_same(ns, LT_NS_SOAP_ENCODING) ? encoding : lt_same(ns, NS_ITEMS) ? items : lt_standard_schema(ns);
}

bool lt_is_standard_namespace(const char *ns)
{
    return ns && content_of(ns);
}

struct lt_text lt_standard_document(struct lt_arena *arena, const char *ns)
{
    const char *content = content_of(ns);
    if (!content || !*content)
        return LT_TEXT("");
    struct lt_buffer text = {0};
    struct lt_xml_writer writer = {.out = &text};
    lt_xml_start(&writer, "schema");
    lt_xml_set(&writer, "xmlns", LT_NS_SCHEMA);
    lt_xml_set(&writer, "xmlns:s", lt_same(ns, (const char *)XML_XML_NAMESPACE) ? NULL : ns);
    lt_xml_set(&writer, "targetNamespace", ns);
    lt_xml_set(&writer, "elementFormDefault", "qualified");
    lt_xml_add_markup(&writer, lt_text_of(content));
    if (content == encoding)
        write_twins(arena, &writer);
    lt_xml_end(&writer, "schema");
    return lt_buffer_finish(&text, arena);
}
