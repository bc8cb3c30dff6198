/* Builds libxml2's tree in an arena, from its parser's events. Its nodes lie together and are not freed one by one,
 * which halves the cost of a document that is only looked into. libxml2 must not free them. */
#ifndef LT_BASE_XML_BUILDER_H
#define LT_BASE_XML_BUILDER_H

#include "base/xml.h"

/* Starts zeroed but for its first two fields. Its owner frees `text`. */
struct lt_xml_builder {
    struct lt_arena *arena;
    bool keeps_asides; /* comments, processing instructions, and text that is only white space */
    xmlNode *root;
    xmlNode *open;
    int depth;
    struct lt_buffer text; /* since the last tag */
};

/* As the parser reports it: the names are the document's own, and the rest lasts only for the call. */
struct lt_xml_tag {
    xmlDoc *document;
    const xmlChar *local;
    const xmlChar *prefix;
    const xmlChar **namespaces; /* prefix and name in turn */
    int namespace_count;
    const xmlChar **attributes; /* local name, prefix, namespace, and the start and the end of the value */
    int attribute_count;
    int line;
};

void lt_xml_builder_open(struct lt_xml_builder *builder, const struct lt_xml_tag *tag);
void lt_xml_builder_close(struct lt_xml_builder *builder);
/* A processing instruction, or without `target` a comment. Those outside the root element are dropped. */
void lt_xml_builder_add_aside(struct lt_xml_builder *builder, const xmlChar *target, const xmlChar *text);

/* libxml2 leaves each ampersand in a namespace name or an attribute's value as the reference `&#38;`. */
void lt_xml_unescape_ampersands(char *text);

#endif
