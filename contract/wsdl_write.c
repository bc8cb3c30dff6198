#include "contract/wsdl_write.h"

#include "base/xml.h"
#include "contract/contract.h"
#include "contract/schema_write.h"
#include "message/soap.h"

/* SOAP 1.1 comes first, since many clients take the first port and know no other version. Axis 1.4 refuses a whole WSDL
 * that has a soap12:fault, so that binding leaves the fault to the port type, where generators find it all the same. */
static const struct dialect {
    const struct lt_soap_version *version;
    const char *prefix;
    const char *suffix; /* of its binding's and its port's name */
    bool binds_fault;
} dialects[] = {
    {&lt_soap_11, "soap", "Soap11", .binds_fault = true},
    {&lt_soap_12, "soap12", "Soap12", .binds_fault = false},
};

/* Named apart from its element, or the code that Axis 1.4 generates does not compile. */
#define FAULT_MESSAGE LT_TASK_FAULT "Message"
static const char fault_reference[] = "tns:" FAULT_MESSAGE;

struct writing {
    struct lt_xml_writer writer;
    struct lt_arena *scratch;
    const struct lt_service_description *service;
    const char *name; /* the service's, as an XML name */
};

const char *lt_wsdl_name_clash(struct lt_arena *arena, const struct lt_service_description *service,
                               const struct lt_signature *signature)
{
    const char *name = signature->name;
    if (lt_names_collide(name, LT_TASK_FAULT))
        return lt_arena_format(arena, "the name \"%s\" is taken by the WSDL's fault; rename the task", name);
    for (size_t i = 0; i < service->signature_count; i++) {
        const struct lt_signature *other = &service->signatures[i];
        if (other < signature && lt_names_collide(name, other->name))
            return lt_arena_format(arena, "\"%s\" and \"%s\" would be one name in a generated client; rename one", name,
                                   other->name);
        if (other->outputs && lt_names_collide(name, lt_arena_format(arena, "%sResponse", other->name)))
            return lt_arena_format(arena, "the name \"%s\" is taken by the reply of \"%s\"; rename the task", name,
                                   other->name);
    }
    return NULL;
}

static const char *identifier_of(struct lt_arena *arena, const char *name)
{
    char *identifier = lt_arena_format(arena, "%s%s", lt_is_letter(name[0]) ? "" : "app", name);
    for (char *at = identifier; *at; at++)
        if (!lt_is_letter(*at) && !lt_is_digit(*at))
            *at = '_';
    return identifier;
}

static const char *join(const struct writing *writing, const char *first, const char *second, const char *third)
{
    return lt_arena_format(writing->scratch, "%s%s%s", first, second, third);
}

static const char *action_of(const struct writing *writing, const struct lt_signature *signature, const char *suffix)
{
    const char *ns = writing->service->ns;
    const char *slash = lt_text_ends_with(lt_text_of(ns), "/") ? "" : "/";
    return lt_arena_format(writing->scratch, "%s%s%s%s", ns, slash, signature->name, suffix);
}

static void start_named(struct writing *writing, const char *element, const char *name)
{
    lt_xml_start(&writing->writer, element);
    lt_xml_set(&writing->writer, "name", name);
}

static void write_message(struct writing *writing, const char *name, const char *part, const char *element)
{
    start_named(writing, "wsdl:message", name);
    LT_XML_ADD_EMPTY(&writing->writer, "wsdl:part", "name", part, "element", element);
    lt_xml_end(&writing->writer, "wsdl:message");
}

/* .NET and Java unwrap a part only if it is called "parameters". */
static void write_messages(struct writing *writing)
{
    for (size_t i = 0; i < writing->service->signature_count; i++) {
        const struct lt_signature *signature = &writing->service->signatures[i];
        const char *name = signature->name;
        write_message(writing, join(writing, "", name, "In"), "parameters", join(writing, "tns:", name, ""));
        if (signature->outputs)
            write_message(writing, join(writing, "", name, "Out"), "parameters",
                          join(writing, "tns:", name, "Response"));
    }
    write_message(writing, FAULT_MESSAGE, "fault", "tns:" LT_TASK_FAULT);
}

/* An input's action is its soapAction. Stating it here too would make zeep send addressing headers with every call. */
static void write_port_type(struct writing *writing)
{
    struct lt_xml_writer *writer = &writing->writer;
    start_named(writing, "wsdl:portType", join(writing, "", writing->name, "PortType"));
    for (size_t i = 0; i < writing->service->signature_count; i++) {
        const struct lt_signature *signature = &writing->service->signatures[i];
        start_named(writing, "wsdl:operation", signature->name);
        lt_xml_add_element(writer, "wsdl:documentation", signature->description);
        LT_XML_ADD_EMPTY(&writing->writer, "wsdl:input", "message", join(writing, "tns:", signature->name, "In"));
        if (signature->outputs) {
            LT_XML_ADD_EMPTY(&writing->writer, "wsdl:output", "message", join(writing, "tns:", signature->name, "Out"),
                             "wsam:Action", action_of(writing, signature, "Response"));
            LT_XML_ADD_EMPTY(&writing->writer, "wsdl:fault", "name", LT_TASK_FAULT, "message", fault_reference,
                             "wsam:Action", action_of(writing, signature, "/Fault/" LT_TASK_FAULT));
        }
        lt_xml_end(writer, "wsdl:operation");
    }
    lt_xml_end(writer, "wsdl:portType");
}

static void write_literal(struct writing *writing, const char *element, const char *extension, const char *name)
{
    start_named(writing, element, name);
    LT_XML_ADD_EMPTY(&writing->writer, extension, "name", name, "use", "literal");
    lt_xml_end(&writing->writer, element);
}

static void write_binding(struct writing *writing, const struct dialect *dialect)
{
    const char *body = join(writing, dialect->prefix, ":", "body");
    start_named(writing, "wsdl:binding", join(writing, "", writing->name, dialect->suffix));
    lt_xml_set(&writing->writer, "type", join(writing, "tns:", writing->name, "PortType"));
    LT_XML_ADD_EMPTY(&writing->writer, join(writing, dialect->prefix, ":", "binding"), "style", "document", "transport",
                     "http://schemas.xmlsoap.org/soap/http");
    for (size_t i = 0; i < writing->service->signature_count; i++) {
        const struct lt_signature *signature = &writing->service->signatures[i];
        start_named(writing, "wsdl:operation", signature->name);
        LT_XML_ADD_EMPTY(&writing->writer, join(writing, dialect->prefix, ":", "operation"), "soapAction",
                         action_of(writing, signature, ""), "style", "document");
        write_literal(writing, "wsdl:input", body, NULL);
        if (signature->outputs)
            write_literal(writing, "wsdl:output", body, NULL);
        if (signature->outputs && dialect->binds_fault)
            write_literal(writing, "wsdl:fault", join(writing, dialect->prefix, ":", "fault"), LT_TASK_FAULT);
        lt_xml_end(&writing->writer, "wsdl:operation");
    }
    lt_xml_end(&writing->writer, "wsdl:binding");
}

static void write_service(struct writing *writing)
{
    start_named(writing, "wsdl:service", join(writing, "", writing->name, "Service"));
    lt_xml_add_element(&writing->writer, "wsdl:documentation", writing->service->description);
    for (size_t i = 0; i < LT_COUNT(dialects); i++) {
        start_named(writing, "wsdl:port", join(writing, "", writing->name, dialects[i].suffix));
        lt_xml_set(&writing->writer, "binding", join(writing, "tns:", writing->name, dialects[i].suffix));
        LT_XML_ADD_EMPTY(&writing->writer, join(writing, dialects[i].prefix, ":", "address"), "location",
                         "http://localhost/");
        lt_xml_end(&writing->writer, "wsdl:port");
    }
    lt_xml_end(&writing->writer, "wsdl:service");
}

void lt_wsdl_write(struct lt_buffer *out, const struct lt_service_description *service)
{
    struct writing writing = {{.out = out, .indents = true}, lt_arena_new(), service};
    struct lt_xml_writer *writer = &writing.writer;
    writing.name = identifier_of(writing.scratch, service->name);
    lt_buffer_add_string(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    lt_xml_start(writer, "wsdl:definitions");
    lt_xml_set(writer, "xmlns:wsdl", LT_NS_WSDL);
    for (size_t i = 0; i < LT_COUNT(dialects); i++)
        lt_xml_set(writer, join(&writing, "xmlns", ":", dialects[i].prefix), dialects[i].version->binding_ns);
    lt_xml_set(writer, "xmlns:wsam", "http://www.w3.org/2007/05/addressing/metadata");
    lt_xml_set(writer, "xmlns:xs", LT_NS_SCHEMA);
    lt_xml_set(writer, "xmlns:tns", service->ns);
    lt_xml_set(writer, "name", writing.name);
    lt_xml_set(writer, "targetNamespace", service->ns);
    lt_xml_start(writer, "wsdl:types");
    lt_schema_write(writer, writing.scratch, service);
    lt_xml_end(writer, "wsdl:types");
    write_messages(&writing);
    write_port_type(&writing);
    for (size_t i = 0; i < LT_COUNT(dialects); i++)
        write_binding(&writing, &dialects[i]);
    write_service(&writing);
    lt_xml_end(writer, "wsdl:definitions");
    lt_buffer_add_byte(out, '\n');
    lt_arena_free(writing.scratch);
}

/* Where the next port's address begins, or NULL. Only markup has a `<`, so a description cannot pass for one. */
static const char *find_address(struct lt_text wsdl)
{
    static const char marker[] = ":address location=\"";
    for (const char *found; (found = memmem(wsdl.data, wsdl.size, marker, sizeof marker - 1));) {
        const char *start = found;
        while (start > wsdl.data && (lt_is_letter(start[-1]) || lt_is_digit(start[-1])))
            start--;
        if (start > wsdl.data && start[-1] == '<')
            return found + sizeof marker - 1;
        wsdl = lt_text_from(wsdl, (size_t)(found - wsdl.data) + 1);
    }
    return NULL;
}

void lt_wsdl_readdress(struct lt_buffer *out, struct lt_text wsdl, const char *address)
{
    for (const char *found; (found = find_address(wsdl));) {
        lt_buffer_add(out, wsdl.data, (size_t)(found - wsdl.data));
        lt_xml_escape(out, lt_text_of(address), LT_IN_ATTRIBUTE);
        lt_buffer_add_byte(out, '"');
        wsdl = lt_text_from(wsdl, (size_t)(found - wsdl.data));
        lt_text_split(&wsdl, '"');
    }
    lt_buffer_add_text(out, wsdl);
}
