/* The WSDL of /wsman: wsdl/wsman.wsdl, with the management service's schemas and a port type for each resource. */
#include "console/wsman/call.h"

#define MARK "<!-- transfer: "

static const struct version {
    const char *prefix, *suffix;
} versions[] = {{"soap", "Soap11"}, {"soap12", "Soap12"}};

/* All that these write is our own names. */

static void write_schemas(struct lt_buffer *out)
{
    const char *start = strstr(lt_wsdl_management, "<wsdl:types>") + strlen("<wsdl:types>");
    lt_buffer_add(out, start, (size_t)(strstr(start, "</wsdl:types>") - start));
}

static void write_message(struct lt_buffer *out, const char *element)
{
    lt_buffer_format(out, "<wsdl:message name=\"%s\"><wsdl:part name=\"body\" element=\"tns:%s\"/></wsdl:message>\n",
                     element, element);
}

static void write_messages(struct lt_buffer *out, const struct lt_wsman_resource *resource)
{
    write_message(out, resource->name);
    if (resource->create)
        write_message(out, resource->create);
}

static void write_port_type(struct lt_buffer *out, const struct lt_wsman_resource *resource)
{
    const char *messages[LT_VERB_COUNT][2] = {
        [LT_GET] = {"Empty", resource->name},
        [LT_PUT] = {resource->name, resource->name},
        [LT_CREATE] = {resource->create, "ResourceCreated"},
        [LT_DELETE] = {"Empty", "Empty"},
    };
    lt_buffer_format(out, "<wsdl:portType name=\"%sResource\">\n", resource->name);
    for (enum lt_verb verb = 0; verb < LT_VERB_COUNT; verb++)
        if (lt_wsman_takes(resource, verb))
            lt_buffer_format(out,
                             "<wsdl:operation name=\"%s\"><wsdl:input message=\"own:%s\"/>"
                             "<wsdl:output message=\"own:%s\" wsam:Action=\"" LT_NS_TRANSFER "/%sResponse\"/>"
                             "</wsdl:operation>\n",
                             lt_verbs[verb], messages[verb][0], messages[verb][1], lt_verbs[verb]);
    lt_buffer_add_string(out, "</wsdl:portType>\n");
}

static void write_bound_operation(struct lt_buffer *out, const char *prefix, enum lt_verb verb)
{
    lt_buffer_format(out,
                     "<wsdl:operation name=\"%s\"><%s:operation soapAction=\"" LT_NS_TRANSFER "/%s\"/>"
                     "<wsdl:input><%s:body use=\"literal\"/>"
                     "<%s:header message=\"own:Address\" part=\"ResourceURI\" use=\"literal\"/>",
                     lt_verbs[verb], prefix, lt_verbs[verb], prefix, prefix);
    if (verb != LT_CREATE)
        lt_buffer_format(out, "<%s:header message=\"own:Address\" part=\"SelectorSet\" use=\"literal\"/>", prefix);
    lt_buffer_format(out, "</wsdl:input><wsdl:output><%s:body use=\"literal\"/></wsdl:output></wsdl:operation>\n",
                     prefix);
}

static void write_bindings(struct lt_buffer *out, const struct lt_wsman_resource *resource)
{
    for (const struct version *version = versions; version < versions + LT_COUNT(versions); version++) {
        lt_buffer_format(out,
                         "<wsdl:binding name=\"%s%s\" type=\"own:%sResource\">"
                         "<%s:binding style=\"document\" transport=\"http://schemas.xmlsoap.org/soap/http\"/>\n",
                         resource->name, version->suffix, resource->name, version->prefix);
        for (enum lt_verb verb = 0; verb < LT_VERB_COUNT; verb++)
            if (lt_wsman_takes(resource, verb))
                write_bound_operation(out, version->prefix, verb);
        lt_buffer_add_string(out, "</wsdl:binding>\n");
    }
}

static void write_ports(struct lt_buffer *out, const struct lt_wsman_resource *resource)
{
    for (const struct version *version = versions; version < versions + LT_COUNT(versions); version++)
        lt_buffer_format(out,
                         "<wsdl:port name=\"%s%s\" binding=\"own:%s%s\">"
                         "<%s:address location=\"http://localhost/\"/></wsdl:port>\n",
                         resource->name, version->suffix, resource->name, version->suffix, version->prefix);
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
    static void (*const sections[])(struct lt_buffer *, const struct lt_wsman_resource *) = {
        write_messages, write_port_type, write_bindings, write_ports};
    struct lt_buffer out = {0};
    const char *rest = lt_wsdl_wsman;
    copy_to_mark(&out, &rest);
    write_schemas(&out);
    for (size_t i = 0; i < LT_COUNT(sections); i++) {
        copy_to_mark(&out, &rest);
        for (size_t j = 0; j < lt_wsman_resource_count; j++)
            sections[i](&out, &lt_wsman_resources[j]);
    }
    lt_buffer_add_string(&out, rest);
    return lt_buffer_finish(&out, arena);
}
