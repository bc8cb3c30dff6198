#include "message/forwarding.h"

enum {
    DECLARATIONS_PER_NODE = 4 /* of limits.nodes, that may be looked at */
};

bool lt_envelope_sift(struct lt_envelope *envelope, bool (*ends)(const struct lt_header_block *block, void *context),
                      void *context)
{
    /* A judge may look at the other blocks, so none is freed until all are judged. */
    bool has_changed = false;
    for (size_t i = 0; i < envelope->block_count; i++)
        if (ends(&envelope->blocks[i], context))
            xmlUnlinkNode((xmlNode *)envelope->blocks[i].element);
    for (size_t i = 0; i < envelope->block_count; i++) {
        if (envelope->blocks[i].element->parent)
            continue;
        xmlFreeNode((xmlNode *)envelope->blocks[i].element);
        has_changed = true;
    }
    envelope->block_count = 0;
    return has_changed;
}

static xmlAttr *attribute_of(const xmlNode *element, const char *ns, const char *local)
{
    return xmlHasNsProp(element, (const xmlChar *)local, (const xmlChar *)ns);
}

/* An attribute needs a prefix, and a new one must hide none that the element may use. */
static void set_attribute(xmlNode *element, const char *ns, const char *local, const char *value)
{
    xmlNs *declared = xmlSearchNsByHref(element->doc, element, (const xmlChar *)ns);
    struct lt_buffer prefix = {0};
    for (int i = 0; !declared || !declared->prefix; i++) {
        prefix.size = 0;
        lt_buffer_format(&prefix, "envelope%d", i);
        const xmlChar *name = (const xmlChar *)lt_buffer_string(&prefix);
        if (!xmlSearchNs(element->doc, element, name))
            declared = lt_allocated(xmlNewNs(element, (const xmlChar *)ns, name));
    }
    lt_buffer_free(&prefix);
    lt_allocated(xmlSetNsProp(element, declared, (const xmlChar *)local, (const xmlChar *)value));
}

/* SOAP 1.1 §4.1.1: an encodingStyle holds for all below it, and the new envelope has none. */
static void inherit_style(xmlNode *element, const char *ns)
{
    const char *style = NULL;
    for (const xmlNode *at = element; !style && at && at->type == XML_ELEMENT_NODE; at = at->parent)
        style = lt_xml_attribute(at, ns, "encodingStyle");
    if (style && !attribute_of(element, ns, "encodingStyle"))
        set_attribute(element, ns, "encodingStyle", style);
}

static void translate(xmlNode *block, const struct lt_soap_version *from, const struct lt_soap_version *to)
{
    const char *flag = lt_xml_attribute(block, from->ns, "mustUnderstand");
    const char *role = lt_xml_attribute(block, from->ns, from->role_attribute);
    if (flag && strpbrk(flag, "1t"))
        set_attribute(block, to->ns, "mustUnderstand", "1");
    if (role && !lt_same(role, from->ultimate_role))
        set_attribute(block, to->ns, to->role_attribute, lt_same(role, from->next_role) ? to->next_role : role);
    const char *const names[] = {"mustUnderstand", from->role_attribute, "relay"};
    for (size_t i = 0; i < LT_COUNT(names); i++)
        xmlRemoveProp(attribute_of(block, from->ns, names[i]));
}

static bool write_children(const xmlNode *parent, const struct lt_soap_version *from, const struct lt_soap_version *to,
                           const struct lt_limits *limits, struct lt_buffer *out, struct lt_error *error)
{
    int64_t declarations = 0;
    for (const xmlNode *above = parent; above->type == XML_ELEMENT_NODE; above = above->parent)
        for (const xmlNs *declaration = above->nsDef; declaration; declaration = declaration->next)
            declarations++;
    int64_t work = 0;
    LT_EACH_ELEMENT (element, parent) {
        if (from == to)
            inherit_style(element, from->ns);
        else
            translate(element, from, to);
        lt_xml_write_element(out, element);
        work += declarations;
        if ((int64_t)out->size > limits->envelope || work > DECLARATIONS_PER_NODE * limits->nodes)
            return lt_fail(
                error, LT_LIMIT_EXCEEDED,
                "with its namespaces declared on each element, the %s passes limits.envelope or limits.nodes",
                lt_xml_local(parent));
    }
    return true;
}

bool lt_forward_blocks(const struct lt_envelope *envelope, const struct lt_soap_version *version,
                       const struct lt_limits *limits, struct lt_buffer *blocks, struct lt_error *error)
{
    const xmlNode *header = lt_xml_child(envelope->body->parent, envelope->version->ns, "Header");
    return !header || write_children(header, envelope->version, version, limits, blocks, error);
}

bool lt_forward_children(const struct lt_envelope *envelope, const xmlNode *parent, const struct lt_limits *limits,
                         struct lt_buffer *out, struct lt_error *error)
{
    return write_children(parent, envelope->version, envelope->version, limits, out, error);
}
