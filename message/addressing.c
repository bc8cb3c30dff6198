#include "message/addressing.h"

#include "message/reliable/version.h"

static const struct lt_addressing_version versions[] = {
    {
        .ns = LT_NS_ADDRESSING,
        .anonymous = LT_NS_ADDRESSING "/anonymous",
        .none = LT_NS_ADDRESSING "/none",
        .fault_action = LT_NS_ADDRESSING "/fault",
        .soap_fault_action = LT_NS_ADDRESSING "/soap/fault",
        .invalid_header = "InvalidAddressingHeader",
        .missing_header = "MessageAddressingHeaderRequired",
        .has_problem_details = true,
        .marks_parameters = true,
    },
    {
        .ns = LT_NS_ADDRESSING_2004,
        .anonymous = LT_NS_ADDRESSING_2004 "/role/anonymous",
        .fault_action = LT_NS_ADDRESSING_2004 "/fault",
        .soap_fault_action = LT_NS_ADDRESSING_2004 "/fault",
        .invalid_header = "InvalidMessageInformationHeader",
        .missing_header = "MessageInformationHeaderRequired",
        .needs_destination = true,
    },
};

const struct lt_addressing_version *lt_addressing_version_of(const char *ns)
{
    for (size_t i = 0; i < LT_COUNT(versions); i++)
        if (lt_same(versions[i].ns, ns))
            return &versions[i];
    return NULL;
}

/* WS-Addressing 1.0 SOAP Binding §3.4. The attribute needs a prefix, and must not take one that the element uses.
 * Returns a stand-in that is only fit for writing, as the document may be a packed one. */
static const xmlNode *marked_as_parameter(struct lt_arena *arena, xmlNode *parameter, const char *ns)
{
    const xmlChar *name = (const xmlChar *)"IsReferenceParameter";
    const xmlChar *prefix = (const xmlChar *)"wsa";
    xmlNs *declared = xmlSearchNs(parameter->doc, parameter, prefix);
    for (int i = 0; declared && !lt_same((const char *)declared->href, ns); i++) {
        prefix = (const xmlChar *)lt_arena_format(arena, "wsa%d", i);
        declared = xmlSearchNs(parameter->doc, parameter, prefix);
    }
    struct {
        xmlNode element, truth;
        xmlNs ns;
        xmlAttr mark;
    } *marked = lt_arena_allocate(arena, sizeof *marked);
    marked->element = *parameter;
    marked->truth = (xmlNode){.type = XML_TEXT_NODE, .content = (xmlChar *)"true"};
    marked->ns = (xmlNs){parameter->nsDef, XML_LOCAL_NAMESPACE, (const xmlChar *)ns, prefix};
    if (!declared)
        declared = marked->element.nsDef = &marked->ns;
    marked->mark = (xmlAttr){.type = XML_ATTRIBUTE_NODE, .name = name, .children = &marked->truth, .ns = declared};
    xmlAttr **last = &marked->element.properties;
    for (const xmlAttr *own = parameter->properties; own; own = own->next) {
        if (own->ns && lt_same((const char *)own->ns->href, ns) && xmlStrEqual(own->name, name))
            continue;
        *last = memcpy(LT_NEW(arena, xmlAttr), own, sizeof *own);
        last = &(*last)->next;
    }
    *last = &marked->mark;
    return &marked->element;
}

/* SOAP Binding §7: a caller must not make our message carry headers that speak for us. */
static bool is_fit_parameter(const xmlNode *parameter)
{
    const char *ns = lt_xml_ns(parameter);
    return ns && !lt_addressing_version_of(ns) && !lt_reliable_version_of(ns) && !lt_same(ns, lt_soap_11.ns) &&
           !lt_same(ns, lt_soap_12.ns);
}

bool lt_reference_read(struct lt_arena *arena, const xmlNode *element, const struct lt_addressing_version *version,
                       const struct lt_addressing_version *used, struct lt_reference *reference)
{
    bool is_fit = true;
    struct lt_buffer blocks = {0};
    LT_EACH_ELEMENT (group, element) {
        if (!lt_xml_is(group, version->ns, "ReferenceParameters") &&
            !lt_xml_is(group, version->ns, "ReferenceProperties"))
            continue;
        LT_EACH_ELEMENT (parameter, group) {
            if (!is_fit_parameter(parameter)) {
                is_fit = false;
                continue;
            }
            lt_xml_write_element(&blocks,
                                 used->marks_parameters ? marked_as_parameter(arena, parameter, used->ns) : parameter);
        }
    }
    reference->address = lt_xml_token(arena, lt_xml_child(element, version->ns, "Address"));
    reference->parameters = lt_buffer_finish(&blocks, arena);
    return is_fit;
}

void lt_addressing_start(struct lt_xml_writer *writer, const struct lt_addressing_version *version, const char *name)
{
    lt_xml_start(writer, name);
    lt_xml_set(writer, "xmlns:wsa", version->ns);
}

void lt_addressing_add(struct lt_xml_writer *writer, const struct lt_addressing_version *version, const char *name,
                       const char *text)
{
    if (!text)
        return;
    lt_addressing_start(writer, version, name);
    lt_xml_add_text(writer, lt_text_of(text));
    lt_xml_end(writer, name);
}
