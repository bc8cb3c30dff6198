#include "base/xml_builder.h"

#include <libxml/parserInternals.h>

enum {
    SLOTS_PER_ATTRIBUTE = 5,
    LONGEST_TEXT_COPIED = 64 * 1024,
};

void lt_xml_unescape_ampersands(char *text)
{
    char *end = strchr(text, '&');
    if (!end)
        return;
    for (const char *at = end; *at; at += *at == '&' && strncmp(at, "&#38;", 5) == 0 ? 5 : 1)
        *end++ = *at;
    *end = '\0';
}

static void append(xmlNode *parent, xmlNode *child)
{
    child->parent = parent;
    child->prev = parent->last;
    *(parent->last ? &parent->last->next : &parent->children) = child;
    parent->last = child;
}

static xmlNode *text_node(struct lt_arena *arena, xmlDoc *document)
{
    xmlNode *node = LT_NEW(arena, xmlNode);
    node->type = XML_TEXT_NODE;
    node->name = xmlStringText;
    node->doc = document;
    return node;
}

/* As XML_PARSE_COMPACT does, a short text goes where an element has its attributes and namespaces. */
static void set_text(struct lt_arena *arena, xmlNode *node, struct lt_text text)
{
    char *within = (char *)node + offsetof(xmlNode, properties);
    bool is_short = text.size < offsetof(xmlNode, psvi) - offsetof(xmlNode, properties);
    node->content =
        is_short ? memcpy(within, text.data, text.size) : (xmlChar *)lt_arena_copy(arena, text.data, text.size);
}

static void flush_text(struct lt_xml_builder *builder)
{
    struct lt_text text = lt_buffer_text(&builder->text);
    if (text.size && builder->open && (builder->keeps_asides || lt_text_trim(text).size)) {
        xmlNode *node = text_node(builder->arena, builder->open->doc);
        if (text.size > LONGEST_TEXT_COPIED)
            node->content = (xmlChar *)lt_buffer_finish(&builder->text, builder->arena).data;
        else
            set_text(builder->arena, node, text);
        append(builder->open, node);
    }
    builder->text.size = 0;
}

static void declare_namespaces(struct lt_arena *arena, xmlNode *element, const struct lt_xml_tag *tag)
{
    xmlNs **last = &element->nsDef;
    for (size_t i = 0; i < (size_t)tag->namespace_count; i++, last = &(*last)->next) {
        const xmlChar *name = tag->namespaces[2 * i + 1];
        *last = LT_NEW(arena, xmlNs);
        **last = (xmlNs){.type = XML_LOCAL_NAMESPACE,
                         .href = (xmlChar *)lt_arena_string(arena, name ? (const char *)name : ""),
                         .prefix = tag->namespaces[2 * i]};
    }
}

/* The parser has one copy of each name, so prefixes are alike if they are the same. */
static xmlNs *namespace_of(xmlNode *element, const xmlChar *prefix)
{
    for (const xmlNode *scope = element; scope; scope = scope->parent)
        for (xmlNs *declared = scope->nsDef; declared; declared = declared->next)
            if (declared->prefix == prefix)
                return prefix || declared->href[0] ? declared : NULL;
    return prefix ? xmlSearchNs(element->doc, element, prefix) : NULL;
}

static void add_attributes(struct lt_arena *arena, xmlNode *element, const struct lt_xml_tag *tag)
{
    xmlAttr *attributes = tag->attribute_count ? LT_NEW_ARRAY(arena, xmlAttr, (size_t)tag->attribute_count) : NULL;
    for (size_t i = 0; i < (size_t)tag->attribute_count; i++) {
        const xmlChar **slots = tag->attributes + SLOTS_PER_ATTRIBUTE * i;
        xmlNode *value = text_node(arena, element->doc);
        set_text(arena, value, (struct lt_text){(const char *)slots[3], (size_t)(slots[4] - slots[3])});
        value->parent = (xmlNode *)&attributes[i];
        lt_xml_unescape_ampersands((char *)value->content);
        attributes[i] = (xmlAttr){
            .type = XML_ATTRIBUTE_NODE,
            .name = slots[0],
            .children = value,
            .last = value,
            .parent = element,
            .next = i + 1 < (size_t)tag->attribute_count ? &attributes[i + 1] : NULL,
            .prev = i ? &attributes[i - 1] : NULL,
            .doc = element->doc,
            .ns = slots[1] ? namespace_of(element, slots[1]) : NULL,
        };
    }
    element->properties = attributes;
}

void lt_xml_builder_open(struct lt_xml_builder *builder, const struct lt_xml_tag *tag)
{
    flush_text(builder);
    xmlNode *element = LT_NEW(builder->arena, xmlNode);
    element->type = XML_ELEMENT_NODE;
    element->name = tag->local;
    element->doc = tag->document;
    /* An element has only 16 bits of its own for that. */
    element->psvi = (void *)(intptr_t)tag->line; /* NOLINT(performance-no-int-to-ptr) */
    if (builder->open)
        append(builder->open, element);
    else
        builder->root = element;
    builder->open = element;
    builder->depth++;
    declare_namespaces(builder->arena, element, tag);
    element->ns = namespace_of(element, tag->prefix);
    add_attributes(builder->arena, element, tag);
}

void lt_xml_builder_close(struct lt_xml_builder *builder)
{
    flush_text(builder);
    builder->open = builder->open->parent;
    builder->depth--;
}

void lt_xml_builder_add_aside(struct lt_xml_builder *builder, const xmlChar *target, const xmlChar *text)
{
    if (!builder->keeps_asides || !builder->open)
        return;
    flush_text(builder);
    xmlNode *node = LT_NEW(builder->arena, xmlNode);
    node->type = target ? XML_PI_NODE : XML_COMMENT_NODE;
    node->name = target ? (xmlChar *)lt_arena_string(builder->arena, (const char *)target) : xmlStringComment;
    node->content = (xmlChar *)lt_arena_string(builder->arena, (const char *)text);
    node->doc = builder->open->doc;
    append(builder->open, node);
}

long lt_xml_line(const xmlNode *element)
{
    return element && element->psvi ? (long)(intptr_t)element->psvi : xmlGetLineNo(element);
}
