/* The WSDL of /wsman: wsdl/wsman.wsdl, with the management service's schemas and a port type for each resource. */
#include "base/xml_writer.h"
#include "console/wsman/call.h"

#define MARK "<!-- transfer: "

static const struct version {
    const char *prefix, *suffix;
} versions[] = {{"soap", "Soap11"}, {"soap12", "Soap12"}};

struct description {
    struct lt_xml_writer xml;
    struct lt_arena *arena;
    const struct lt_wsman_resource *resource;
};

static const char *join(const struct description *description, const char *start, const char *end)
{
    return lt_arena_format(description->arena, "%s%s", start, end);
}

static void start_named(struct lt_xml_writer *xml, const char *element, const char *name)
{
    lt_xml_start(xml, element);
    lt_xml_set(xml, "name", name);
}

static void write_schemas(struct lt_buffer *out)
{
    const char *start = strstr(lt_wsdl_management, "<wsdl:types>") + strlen("<wsdl:types>");
    lt_buffer_add(out, start, (size_t)(strstr(start, "</wsdl:types>") - start));
}

static void write_message(struct description *description, const char *element)
{
    struct lt_xml_writer *xml = &description->xml;
    start_named(xml, "wsdl:message", element);
    LT_XML_ADD_EMPTY(xml, "wsdl:part", "name", "body", "element", join(description, "tns:", element));
    lt_xml_end(xml, "wsdl:message");
}

static void write_messages(struct description *description)
{
    write_message(description, description->resource->name);
    if (description->resource->create)
        write_message(description, description->resource->create);
}

static void write_port_type(struct description *description)
{
    struct lt_xml_writer *xml = &description->xml;
    const struct lt_wsman_resource *resource = description->resource;
    const char *messages[LT_VERB_COUNT][2] = {
        [LT_GET] = {"Empty", resource->name},
        [LT_PUT] = {resource->name, resource->name},
        [LT_CREATE] = {resource->create, "ResourceCreated"},
        [LT_DELETE] = {"Empty", "Empty"},
    };
    start_named(xml, "wsdl:portType", join(description, resource->name, "Resource"));
    for (enum lt_verb verb = 0; verb < LT_VERB_COUNT; verb++) {
        if (!lt_wsman_takes(resource, verb))
            continue;
        start_named(xml, "wsdl:operation", lt_verbs[verb]);
        LT_XML_ADD_EMPTY(xml, "wsdl:input", "message", join(description, "own:", messages[verb][0]));
        LT_XML_ADD_EMPTY(xml, "wsdl:output", "message", join(description, "own:", messages[verb][1]), "wsam:Action",
                         lt_arena_format(description->arena, LT_NS_TRANSFER "/%sResponse", lt_verbs[verb]));
        lt_xml_end(xml, "wsdl:operation");
    }
    lt_xml_end(xml, "wsdl:portType");
}

static void write_bound_operation(struct description *description, const char *prefix, enum lt_verb verb)
{
    struct lt_xml_writer *xml = &description->xml;
    const char *body = join(description, prefix, ":body");
    const char *header = join(description, prefix, ":header");
    start_named(xml, "wsdl:operation", lt_verbs[verb]);
    LT_XML_ADD_EMPTY(xml, join(description, prefix, ":operation"), "soapAction",
                     join(description, LT_NS_TRANSFER "/", lt_verbs[verb]));
    lt_xml_start(xml, "wsdl:input");
    LT_XML_ADD_EMPTY(xml, body, "use", "literal");
    LT_XML_ADD_EMPTY(xml, header, "message", "own:Address", "part", "ResourceURI", "use", "literal");
    if (verb != LT_CREATE)
        LT_XML_ADD_EMPTY(xml, header, "message", "own:Address", "part", "SelectorSet", "use", "literal");
    lt_xml_end(xml, "wsdl:input");
    lt_xml_start(xml, "wsdl:output");
    LT_XML_ADD_EMPTY(xml, body, "use", "literal");
    lt_xml_end(xml, "wsdl:output");
    lt_xml_end(xml, "wsdl:operation");
}

static void write_bindings(struct description *description)
{
    struct lt_xml_writer *xml = &description->xml;
    const struct lt_wsman_resource *resource = description->resource;
    for (const struct version *version = versions; version < versions + LT_COUNT(versions); version++) {
        start_named(xml, "wsdl:binding", join(description, resource->name, version->suffix));
        lt_xml_set(xml, "type", lt_arena_format(description->arena, "own:%sResource", resource->name));
        LT_XML_ADD_EMPTY(xml, join(description, version->prefix, ":binding"), "style", "document", "transport",
                         "http://schemas.xmlsoap.org/soap/http");
        for (enum lt_verb verb = 0; verb < LT_VERB_COUNT; verb++)
            if (lt_wsman_takes(resource, verb))
                write_bound_operation(description, version->prefix, verb);
        lt_xml_end(xml, "wsdl:binding");
    }
}

static void write_ports(struct description *description)
{
    struct lt_xml_writer *xml = &description->xml;
    for (const struct version *version = versions; version < versions + LT_COUNT(versions); version++) {
        const char *name = join(description, description->resource->name, version->suffix);
        start_named(xml, "wsdl:port", name);
        lt_xml_set(xml, "binding", join(description, "own:", name));
        LT_XML_ADD_EMPTY(xml, join(description, version->prefix, ":address"), "location", "http://localhost/");
        lt_xml_end(xml, "wsdl:port");
    }
}

/* Copies up to the next mark, and leaves `*rest` past it. */
static void copy_to_mark(struct lt_buffer *out, const char **rest)
{
    const char *mark = strstr(*rest, MARK);
    lt_buffer_add(out, *rest, (size_t)(mark - *rest));
    *rest = strchr(mark, '\n');
}

struct lt_text lt_wsman_wsdl(struct lt_arena *arena)
{
    static void (*const sections[])(struct description *) = {write_messages, write_port_type, write_bindings,
                                                             write_ports};
    struct lt_buffer out = {0};
    struct lt_arena *scratch = lt_arena_new();
    const char *rest = lt_wsdl_wsman;
    copy_to_mark(&out, &rest);
    write_schemas(&out);
    for (size_t i = 0; i < LT_COUNT(sections); i++) {
        copy_to_mark(&out, &rest);
        for (size_t j = 0; j < lt_wsman_resource_count; j++)
            sections[i](&(struct description){{&out, .indents = true, .depth = 1}, scratch, &lt_wsman_resources[j]});
    }
    lt_buffer_add_string(&out, rest);
    lt_arena_free(scratch);
    return lt_buffer_finish(&out, arena);
}
