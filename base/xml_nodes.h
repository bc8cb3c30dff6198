/* The text in libxml2's nodes, which their document owns. For the files behind base/xml.h alone. */
#ifndef LT_BASE_XML_NODES_H
#define LT_BASE_XML_NODES_H

#include <libxml/tree.h>

#include "base/text.h"

/* Without a DTD there are no entities, so an attribute's value is one text node, or none. */
static inline const char *lt_xml_value_of(const xmlAttr *attribute)
{
    return attribute->children && attribute->children->content ? (const char *)attribute->children->content : "";
}

static inline struct lt_text lt_xml_content_of(const xmlNode *node)
{
    return node->content ? lt_text_of((const char *)node->content) : LT_TEXT("");
}

#endif
