#include "base/xml.h"

#include "base/buffer.h"
#include "base/xml_nodes.h"

enum {
    LONGEST_NAME_SHOWN = 200
};

const char *lt_name_text(struct lt_arena *arena, struct lt_name name)
{
    struct lt_buffer out = {0};
    if (name.ns) {
        lt_buffer_add_byte(&out, '{');
        lt_buffer_add_printable(&out, lt_text_of(name.ns), LONGEST_NAME_SHOWN);
        lt_buffer_add_byte(&out, '}');
    }
    lt_buffer_add_printable(&out, lt_text_of(name.local), LONGEST_NAME_SHOWN);
    return lt_buffer_finish(&out, arena).data;
}

bool lt_xml_is(const xmlNode *element, const char *ns, const char *local)
{
    return element && lt_name_equal(lt_xml_name(element), (struct lt_name){ns, local});
}

xmlNode *lt_xml_child(const xmlNode *parent, const char *ns, const char *local)
{
    if (!parent)
        return NULL;
    LT_EACH_ELEMENT (child, parent)
        if (lt_xml_is(child, ns, local))
            return child;
    return NULL;
}

const xmlNode *lt_xml_any_child(const xmlNode *parent, const char *local)
{
    if (!parent)
        return NULL;
    LT_EACH_ELEMENT (child, parent)
        if (lt_same(lt_xml_local(child), local))
            return child;
    return NULL;
}

const char *lt_xml_attribute(const xmlNode *element, const char *ns, const char *local)
{
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (lt_same((const char *)attribute->name, local) &&
            lt_same(attribute->ns ? (const char *)attribute->ns->href : NULL, ns))
            return lt_xml_value_of(attribute);
    return NULL;
}

struct lt_text lt_xml_text(struct lt_arena *arena, const xmlNode *element)
{
    const xmlNode *first = element->children;
    if (first && !first->next && first->type == XML_TEXT_NODE)
        return lt_xml_content_of(first);
    struct lt_buffer joined = {0};
    for (const xmlNode *node = first; node; node = node->next)
        if (node->type == XML_TEXT_NODE)
            lt_buffer_add_text(&joined, lt_xml_content_of(node));
    return lt_buffer_finish(&joined, arena);
}

const char *lt_xml_token(struct lt_arena *arena, const xmlNode *element)
{
    return element ? lt_text_copy(arena, lt_text_trim(lt_xml_text(arena, element))).data : NULL;
}

bool lt_xml_has_text(const xmlNode *element)
{
    for (const xmlNode *node = element->children; node; node = node->next)
        if (node->type == XML_TEXT_NODE && lt_text_trim(lt_xml_content_of(node)).size)
            return true;
    return false;
}

bool lt_xml_resolve(struct lt_arena *arena, const xmlNode *element, const char *qualified, struct lt_name *name)
{
    struct lt_text local = lt_text_trim(lt_text_of(qualified));
    const char *prefix = strchr(qualified, ':') ? lt_text_copy(arena, lt_text_split(&local, ':')).data : NULL;
    const xmlNs *declared = xmlSearchNs(element->doc, (xmlNode *)element, (const xmlChar *)prefix);
    name->ns = declared && declared->href[0] ? lt_arena_string(arena, (const char *)declared->href) : NULL;
    name->local = lt_text_copy(arena, local).data;
    return declared || !prefix;
}

void lt_xml_remove_asides(xmlNode *parent)
{
    for (xmlNode *node = parent->children, *next = NULL; node; node = next) {
        next = node->next;
        if (node->type == XML_ELEMENT_NODE) {
            lt_xml_remove_asides(node);
        } else if (node->type == XML_COMMENT_NODE || node->type == XML_PI_NODE) {
            xmlUnlinkNode(node);
            if (!parent->doc || !parent->doc->psvi)
                xmlFreeNode(node);
        }
    }
}
