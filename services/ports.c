#include "services/ports.h"

#include <libxml/parser.h>

#include "base/xml_writer.h"
#include "contract/contract.h"
#include "contract/schema.h"

/* The child by which a binding or a port is one of SOAP; or NULL. */
static xmlNode *soap_child(const xmlNode *parent, const char *local)
{
    xmlNode *child = lt_xml_child(parent, lt_soap_11.binding_ns, local);
    return child ? child : lt_xml_child(parent, lt_soap_12.binding_ns, local);
}

static bool is_soap_binding(const xmlNode *node)
{
    return lt_xml_is(node, LT_NS_WSDL, "binding") && soap_child(node, "binding");
}

/* Puts it before `next`, or with NULL at the end. */
static void insert(xmlNode *parent, xmlNode *next, struct lt_text markup)
{
    /* libxml2 reads the markup in the encoding that the document once declared. */
    xmlFree((void *)parent->doc->encoding);
    parent->doc->encoding = xmlStrdup(BAD_CAST "UTF-8");
    xmlNode *nodes = NULL;
    if (markup.size)
        xmlParseInNodeContext(parent, markup.data, (int)markup.size, XML_PARSE_NONET | XML_PARSE_NOBLANKS, &nodes);
    for (xmlNode *node = nodes, *later; node; node = later) {
        later = node->next;
        xmlUnlinkNode(node);
        if (next)
            xmlAddPrevSibling(next, node);
        else
            xmlAddChild(parent, node);
    }
}

static void remove_node(xmlNode *node)
{
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

static struct lt_symbol binding_symbol(const char *name)
{
    return (struct lt_symbol){LT_SYMBOL_BINDING, {.local = name}};
}

/* `name` may have a prefix, or be NULL. */
static bool is_served(const struct lt_names *bindings, const char *name)
{
    return name && lt_names_find(bindings, binding_symbol(strchr(name, ':') ? strchr(name, ':') + 1 : name));
}

/* .NET gives the address a second time, in an endpoint reference. Returns how many ports are left. */
static size_t readdress_service(xmlNode *service, const struct lt_names *bindings, const char *address)
{
    size_t count = 0;
    for (xmlNode *port = lt_xml_element_from(service->children), *next; port; port = next) {
        next = lt_xml_element_from(port->next);
        if (!lt_xml_is(port, LT_NS_WSDL, "port"))
            continue;
        if (!soap_child(port, "address") || !is_served(bindings, lt_xml_attribute(port, NULL, "binding"))) {
            remove_node(port);
            continue;
        }
        xmlSetProp(soap_child(port, "address"), BAD_CAST "location", BAD_CAST address);
        const xmlNode *reference = lt_xml_any_child(port, "EndpointReference");
        xmlNode *second = reference ? lt_xml_child(reference, lt_xml_ns(reference), "Address") : NULL;
        /* An element's content, unlike an attribute's value, is read for references: `address` has no ampersand. */
        if (second)
            xmlNodeSetContent(second, BAD_CAST address);
        count++;
    }
    return count;
}

static void write_port(struct lt_xml_writer *writer, struct lt_arena *arena, const xmlNode *binding,
                       const char *address)
{
    const char *name = lt_xml_attribute(binding, NULL, "name");
    const char *ns = lt_xml_attribute(binding->parent, NULL, "targetNamespace");
    if (!name || !ns || !*ns)
        return;
    lt_xml_start(writer, "wsdl:port");
    lt_xml_set(writer, "xmlns:bound", ns);
    lt_xml_set(writer, "name", lt_arena_format(arena, "%sPort", name));
    lt_xml_set(writer, "binding", lt_arena_format(arena, "bound:%s", name));
    lt_xml_start(writer, "soap:address");
    lt_xml_set(writer, "xmlns:soap", lt_xml_ns(soap_child(binding, "binding")));
    lt_xml_set(writer, "location", address);
    lt_xml_end(writer, "soap:address");
    lt_xml_end(writer, "wsdl:port");
}

static void add_service(struct lt_arena *arena, xmlNode *const *roots, size_t count, const struct lt_names *bindings,
                        const char *address)
{
    struct lt_buffer out = {0};
    struct lt_xml_writer writer = {.out = &out};
    lt_xml_start(&writer, "wsdl:service");
    lt_xml_set(&writer, "xmlns:wsdl", LT_NS_WSDL);
    lt_xml_set(&writer, "name", "Service");
    for (size_t i = 0; i < count; i++)
        LT_EACH_ELEMENT (child, roots[i])
            if (is_soap_binding(child) && is_served(bindings, lt_xml_attribute(child, NULL, "name")))
                write_port(&writer, arena, child, address);
    lt_xml_end(&writer, "wsdl:service");
    insert(roots[0], NULL, lt_buffer_finish(&out, arena));
}

void lt_ports_readdress(struct lt_arena *arena, const struct lt_contract *contract, xmlNode *const *roots, size_t count,
                        const char *address)
{
    struct lt_names *bindings = lt_names_new(arena);
    for (size_t i = 0; i < contract->operation_count; i++)
        lt_names_add(bindings, binding_symbol(contract->operations[i].binding), contract);
    bool has_port = false;
    for (size_t i = 0; i < count; i++) {
        for (xmlNode *child = lt_xml_element_from(roots[i]->children), *next; child; child = next) {
            next = lt_xml_element_from(child->next);
            if (!lt_xml_is(child, LT_NS_WSDL, "service"))
                continue;
            if (readdress_service(child, bindings, address))
                has_port = true;
            else
                remove_node(child);
        }
    }
    if (!has_port)
        add_service(arena, roots, count, bindings, address);
}

/* WSDL 1.1 has extensions first among an element's children, after its documentation. */
static void insert_extension(xmlNode *parent, struct lt_text markup)
{
    xmlNode *first = lt_xml_element_from(parent->children);
    insert(parent, lt_xml_is(first, LT_NS_WSDL, "documentation") ? lt_xml_element_from(first->next) : first, markup);
}

static void attach_to_binding(xmlNode *binding, const struct lt_policy_markup *markup)
{
    insert_extension(binding, markup->of_binding);
    LT_EACH_ELEMENT (operation, binding) {
        if (!lt_xml_is(operation, LT_NS_WSDL, "operation"))
            continue;
        LT_EACH_ELEMENT (message, operation) {
            if (lt_xml_is(message, LT_NS_WSDL, "input"))
                insert_extension(message, markup->of_request);
            else if (lt_xml_is(message, LT_NS_WSDL, "output") || lt_xml_is(message, LT_NS_WSDL, "fault"))
                insert_extension(message, markup->of_reply);
        }
    }
}

void lt_ports_attach(xmlNode *root, const struct lt_policy_markup *markup)
{
    bool is_attached = false;
    LT_EACH_ELEMENT (binding, root) {
        if (!is_soap_binding(binding) || lt_xml_any_child(binding, "Policy") ||
            lt_xml_any_child(binding, "PolicyReference"))
            continue;
        attach_to_binding(binding, markup);
        is_attached = true;
    }
    if (is_attached)
        insert_extension(root, markup->policies);
}
