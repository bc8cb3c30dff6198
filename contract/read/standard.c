/* The schemas that contracts import by URL, or use with no import at all. They are here so that none is fetched. */
#include "contract/read/reading.h"

#define ANY_ELEMENTS "<any processContents='lax' minOccurs='0' maxOccurs='unbounded'/>"
#define OTHER_ELEMENTS "<any namespace='##other' processContents='lax' minOccurs='0' maxOccurs='unbounded'/>"
#define OPEN_TYPE(name, content) \
    "<complexType name='" name "'><sequence>" content "</sequence><anyAttribute/></complexType>"
#define TEXT_TYPE(name, base, attributes)                                                \
    "<complexType name='" name "'><simpleContent><extension base='" base "'>" attributes \
    "<anyAttribute/></extension></simpleContent></complexType>"
#define ALIAS(name, base) "<simpleType name='" name "'><restriction base='" base "'/></simpleType>"
#define ELEMENT(name, type) "<element name='" name "' type='" type "'/>"
#define OPTIONAL(name, type) "<element name='" name "' type='" type "' minOccurs='0'/>"
#define ATTRIBUTE(name, type) "<attribute name='" name "' type='" type "'/>"
#define CLOSED_TYPE(name, content) "<complexType name='" name "'><sequence>" content "</sequence></complexType>"
#define ADDRESSING_HEADERS(uri, relation)                   \
    ELEMENT("EndpointReference", "s:EndpointReferenceType") \
    ELEMENT("ReplyTo", "s:EndpointReferenceType")           \
    ELEMENT("From", "s:EndpointReferenceType")              \
    ELEMENT("FaultTo", "s:EndpointReferenceType")           \
    ELEMENT("MessageID", uri) ELEMENT("To", uri) ELEMENT("Action", uri) ELEMENT("RelatesTo", relation)

/* clang-format off */
#define ENVELOPE                                                                            \
    OPEN_TYPE("Envelope", "<element ref='s:Header' minOccurs='0'/><element ref='s:Body'/>") \
    OPEN_TYPE("Header", OTHER_ELEMENTS)                                                     \
    OPEN_TYPE("Body", ANY_ELEMENTS)                                                         \
    ELEMENT("Envelope", "s:Envelope")                                                       \
    ELEMENT("Header", "s:Header")                                                           \
    ELEMENT("Body", "s:Body")                                                               \
    ELEMENT("Fault", "s:Fault")

static const char xml[] =
    ATTRIBUTE("lang", "token")
    ATTRIBUTE("space", "NCName")
    ATTRIBUTE("base", "anyURI")
    ATTRIBUTE("id", "ID")
    "<attributeGroup name='specialAttrs'><attribute ref='xml:base'/><attribute ref='xml:lang'/>"
    "<attribute ref='xml:space'/><attribute ref='xml:id'/></attributeGroup>";

/* Its twins of the built-in types are defined with those. */
static const char soap_encoding[] =
    ATTRIBUTE("arrayType", "string")
    ATTRIBUTE("itemType", "QName")
    ATTRIBUTE("arraySize", "string")
    ATTRIBUTE("offset", "string")
    ATTRIBUTE("position", "string")
    ATTRIBUTE("root", "boolean")
    ALIAS("base64", "base64Binary")
    ALIAS("arrayCoordinate", "string")
    "<attributeGroup name='commonAttributes'>" ATTRIBUTE("id", "ID") ATTRIBUTE("href", "anyURI") "</attributeGroup>"
    "<attributeGroup name='arrayAttributes'><attribute ref='s:arrayType'/><attribute ref='s:offset'/></attributeGroup>"
    OPEN_TYPE("Array", ANY_ELEMENTS)
    OPEN_TYPE("Struct", ANY_ELEMENTS)
    ELEMENT("Array", "s:Array")
    ELEMENT("Struct", "s:Struct");

static const char addressing_10[] =
    ADDRESSING_HEADERS("s:AttributedURIType", "s:RelatesToType")
    OPEN_TYPE("EndpointReferenceType",
              ELEMENT("Address", "s:AttributedURIType")
              OPTIONAL("ReferenceParameters", "s:ReferenceParametersType")
              OPTIONAL("Metadata", "s:MetadataType")
              OTHER_ELEMENTS)
    OPEN_TYPE("ReferenceParametersType", ANY_ELEMENTS)
    OPEN_TYPE("MetadataType", ANY_ELEMENTS)
    OPEN_TYPE("AttributedAnyType", "<any processContents='lax'/>")
    OPEN_TYPE("ProblemActionType", OPTIONAL("Action", "s:AttributedURIType") OPTIONAL("SoapAction", "anyURI"))
    TEXT_TYPE("AttributedURIType", "anyURI", "")
    TEXT_TYPE("AttributedQNameType", "QName", "")
    TEXT_TYPE("AttributedUnsignedLongType", "unsignedLong", "")
    TEXT_TYPE("RelatesToType", "anyURI", ATTRIBUTE("RelationshipType", "anyURI"))
    ALIAS("RelationshipType", "anyURI")
    ALIAS("RelationshipTypeOpenEnum", "anyURI")
    ALIAS("FaultCodesType", "QName")
    ALIAS("FaultCodesOpenEnumType", "QName")
    ELEMENT("ReferenceParameters", "s:ReferenceParametersType")
    ELEMENT("Metadata", "s:MetadataType")
    ELEMENT("RetryAfter", "s:AttributedUnsignedLongType")
    ELEMENT("ProblemHeaderQName", "s:AttributedQNameType")
    ELEMENT("ProblemHeader", "s:AttributedAnyType")
    ELEMENT("ProblemIRI", "s:AttributedURIType")
    ELEMENT("ProblemAction", "s:ProblemActionType")
    ATTRIBUTE("IsReferenceParameter", "boolean");

static const char addressing_2004[] =
    ADDRESSING_HEADERS("s:AttributedURI", "s:Relationship")
    OPEN_TYPE("EndpointReferenceType",
              ELEMENT("Address", "s:AttributedURI")
              OPTIONAL("ReferenceProperties", "s:ReferencePropertiesType")
              OPTIONAL("ReferenceParameters", "s:ReferenceParametersType")
              OPTIONAL("PortType", "s:AttributedQName")
              OPTIONAL("ServiceName", "s:ServiceNameType")
              OTHER_ELEMENTS)
    OPEN_TYPE("ReferencePropertiesType", ANY_ELEMENTS)
    OPEN_TYPE("ReferenceParametersType", ANY_ELEMENTS)
    TEXT_TYPE("AttributedURI", "anyURI", "")
    TEXT_TYPE("AttributedQName", "QName", "")
    TEXT_TYPE("ServiceNameType", "QName", ATTRIBUTE("PortName", "NCName"))
    TEXT_TYPE("Relationship", "anyURI", ATTRIBUTE("RelationshipType", "QName"))
    TEXT_TYPE("RetryAfterType", "nonNegativeInteger", "")
    ALIAS("RelationshipTypeValues", "QName")
    ALIAS("FaultSubcodeValues", "QName")
    ELEMENT("RetryAfter", "s:RetryAfterType")
    ATTRIBUTE("Action", "anyURI");

static const char mime[] =
    ATTRIBUTE("contentType", "string")
    ATTRIBUTE("expectedContentTypes", "string")
    TEXT_TYPE("base64Binary", "base64Binary", "<attribute ref='s:contentType'/>")
    TEXT_TYPE("hexBinary", "hexBinary", "<attribute ref='s:contentType'/>");

static const char xop[] =
    "<complexType name='Include'><sequence>" OTHER_ELEMENTS "</sequence>"
    "<attribute name='href' type='anyURI' use='required'/><anyAttribute namespace='##other'/></complexType>"
    ELEMENT("Include", "s:Include");

static const char envelope_11[] =
    ENVELOPE
    ATTRIBUTE("mustUnderstand", "s:Flag")
    ATTRIBUTE("actor", "anyURI")
    ATTRIBUTE("encodingStyle", "s:encodingStyle")
    "<simpleType name='Flag'><restriction base='boolean'><pattern value='0|1'/></restriction></simpleType>"
    "<simpleType name='encodingStyle'><list itemType='anyURI'/></simpleType>"
    "<attributeGroup name='encodingStyle'><attribute ref='s:encodingStyle'/></attributeGroup>"
    OPEN_TYPE("detail", ANY_ELEMENTS)
    CLOSED_TYPE("Fault",
                "<element name='faultcode' type='QName' form='unqualified'/>"
                "<element name='faultstring' type='string' form='unqualified'/>"
                "<element name='faultactor' type='anyURI' form='unqualified' minOccurs='0'/>"
                "<element name='detail' type='s:detail' form='unqualified' minOccurs='0'/>");

static const char envelope_12[] =
    "<import namespace='http://www.w3.org/XML/1998/namespace'/>"
    ENVELOPE
    ATTRIBUTE("mustUnderstand", "boolean")
    ATTRIBUTE("relay", "boolean")
    ATTRIBUTE("role", "anyURI")
    ATTRIBUTE("encodingStyle", "anyURI")
    OPEN_TYPE("detail", ANY_ELEMENTS)
    CLOSED_TYPE("Fault",
                ELEMENT("Code", "s:faultcode") ELEMENT("Reason", "s:faultreason") OPTIONAL("Node", "anyURI")
                OPTIONAL("Role", "anyURI") OPTIONAL("Detail", "s:detail"))
    CLOSED_TYPE("faultcode", ELEMENT("Value", "s:faultcodeEnum") OPTIONAL("Subcode", "s:subcode"))
    CLOSED_TYPE("subcode", ELEMENT("Value", "QName") OPTIONAL("Subcode", "s:subcode"))
    CLOSED_TYPE("faultreason", "<element name='Text' type='s:reasontext' maxOccurs='unbounded'/>")
    TEXT_TYPE("reasontext", "string", "<attribute ref='xml:lang' use='required'/>")
    "<simpleType name='faultcodeEnum'><restriction base='QName'><enumeration value='s:Sender'/>"
    "<enumeration value='s:Receiver'/><enumeration value='s:MustUnderstand'/><enumeration value='s:VersionMismatch'/>"
    "<enumeration value='s:DataEncodingUnknown'/></restriction></simpleType>";

static const char axis[] =
    CLOSED_TYPE("Map", "<element name='item' type='s:mapItem' form='unqualified' minOccurs='0' maxOccurs='unbounded'/>")
    CLOSED_TYPE("mapItem", "<element name='key' form='unqualified' nillable='true'/>"
                           "<element name='value' form='unqualified' nillable='true'/>")
    CLOSED_TYPE("Vector", "<element name='item' form='unqualified' minOccurs='0' maxOccurs='unbounded'/>")
    CLOSED_TYPE("Document", ANY_ELEMENTS)
    CLOSED_TYPE("Element", ANY_ELEMENTS)
    ALIAS("DataHandler", "base64Binary")
    ALIAS("Image", "base64Binary")
    ALIAS("Multipart", "base64Binary")
    ALIAS("Source", "base64Binary")
    ALIAS("octet-stream", "base64Binary")
    ALIAS("PlainText", "string");

static const char xlink[] =
    ATTRIBUTE("type", "token")
    ATTRIBUTE("href", "anyURI")
    ATTRIBUTE("role", "anyURI")
    ATTRIBUTE("arcrole", "anyURI")
    ATTRIBUTE("title", "string")
    ATTRIBUTE("show", "token")
    ATTRIBUTE("actuate", "token")
    ATTRIBUTE("label", "NCName")
    ATTRIBUTE("from", "NCName")
    ATTRIBUTE("to", "NCName");

static const char dot_net[] =
    "<simpleType name='guid'><restriction base='string'>"
    "<pattern value='[\\da-fA-F]{8}(-[\\da-fA-F]{4}){3}-[\\da-fA-F]{12}'/></restriction></simpleType>"
    ALIAS("char", "int")
    ALIAS("duration", "duration")
    ATTRIBUTE("Id", "ID")
    ATTRIBUTE("Ref", "IDREF")
    ATTRIBUTE("FactoryType", "QName");
/* clang-format on */

const char *lt_standard_schema(const char *ns)
{
    static const struct {
        const char *ns;
        const char *content;
    } schemas[] = {
        {"http://www.w3.org/XML/1998/namespace", xml},
        {LT_NS_SOAP_ENCODING, soap_encoding},
        {LT_NS_SOAP_ENCODING_12, ""},
        {LT_NS_ADDRESSING, addressing_10},
        {LT_NS_ADDRESSING_2004, addressing_2004},
        {"http://www.w3.org/2005/05/xmlmime", mime},
        {"http://www.w3.org/2004/11/xmlmime", mime},
        {LT_NS_XOP, xop},
        {"http://ws-i.org/profiles/basic/1.1/xsd", ALIAS("swaRef", "anyURI")},
        {"http://schemas.xmlsoap.org/soap/envelope/", envelope_11},
        {"http://www.w3.org/2003/05/soap-envelope", envelope_12},
        {LT_NS_SCHEMA, ""},
        {LT_NS_INSTANCE, ""},
        {LT_NS_WSDL, ""},
    };
    for (size_t i = 0; i < LT_COUNT(schemas); i++)
        if (lt_same(schemas[i].ns, ns))
            return schemas[i].content;
    return NULL;
}

const char *lt_assumed_schema(const char *ns)
{
    if (lt_same(ns, "http://xml.apache.org/xml-soap"))
        return axis;
    if (lt_same(ns, "http://www.w3.org/1999/xlink"))
        return xlink;
    return lt_same(ns, LT_NS_SERIALIZATION) || lt_same(ns, "http://microsoft.com/wsdl/types/") ? dot_net : NULL;
}
