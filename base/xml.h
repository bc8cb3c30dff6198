/* Reading XML: libxml2 behind our limits, and the questions that everyone asks of its tree.
 * A DTD is refused, and nothing in a document makes the parser fetch anything. */
#ifndef LT_BASE_XML_H
#define LT_BASE_XML_H

#include <libxml/tree.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/value.h"

#define LT_NS_SCHEMA "http://www.w3.org/2001/XMLSchema"
#define LT_NS_INSTANCE "http://www.w3.org/2001/XMLSchema-instance"

struct lt_name {
    const char *ns; /* NULL for no namespace */
    const char *local;
};

/* Call once, before any thread parses. */
void lt_xml_start_up(void);

/* A parser kept for reuse, which halves the cost of a small message. Its documents share its table of names, so they
 * stay on its thread. */
struct lt_xml_parser;

struct lt_xml_parser *lt_xml_parser_new(void);
void lt_xml_parser_free(struct lt_xml_parser *parser);

struct lt_xml_source {
    struct lt_text bytes;
    const char *charset; /* from outside the document; it outranks the declaration, but not a byte order mark */
    const struct lt_limits *limits;
    struct lt_xml_parser *parser; /* or NULL, for a document that may move between threads */
    /* For a tree that libxml2 is to write, and not we: it writes namespace names unescaped. */
    bool keeps_ampersands_escaped;
};

/* The caller frees the document with xmlFreeDoc(). NULL on failure. */
xmlDoc *lt_xml_parse(const struct lt_xml_source *source, struct lt_error *error);

/* The same, for a document that `arena` frees. Returns its root element. */
xmlNode *lt_xml_parse_into(struct lt_arena *arena, const struct lt_xml_source *source, struct lt_error *error);

/* At half the cost, a document that is only looked into. Its nodes are packed in an arena, which its `psvi` names, so
 * libxml2 may relink them, but must neither free one nor add its own for good. It has nothing outside its root element.
 */
xmlDoc *lt_xml_parse_packed(const struct lt_xml_source *source, struct lt_error *error);

/* Frees a document, packed or not. Takes NULL. */
void lt_xml_free(xmlDoc *document);

/* The root of a document that is packed in `arena`, without comments and text that is only white space. */
const xmlNode *lt_xml_parse_to_read(struct lt_arena *arena, const struct lt_xml_source *source, struct lt_error *error);

/* The XML value of a document given as UTF-8 text, or NULL. */
const struct lt_value *lt_xml_value(struct lt_arena *arena, struct lt_text text, const struct lt_limits *limits,
                                    struct lt_error *error);

/* The line on which the element's start tag ends. */
long lt_xml_line(const xmlNode *element);

/* The first element at or after `node` among its siblings. */
static inline xmlNode *lt_xml_element_from(const xmlNode *node)
{
    while (node && node->type != XML_ELEMENT_NODE)
        node = node->next;
    return (xmlNode *)node;
}

#define LT_EACH_ELEMENT(child, parent)                                         \
    for (xmlNode * (child) = lt_xml_element_from((parent)->children); (child); \
         (child) = lt_xml_element_from((child)->next))

static inline const char *lt_xml_local(const xmlNode *element)
{
    return (const char *)element->name;
}

/* NULL for no namespace. */
static inline const char *lt_xml_ns(const xmlNode *element)
{
    return element->ns && element->ns->href && element->ns->href[0] ? (const char *)element->ns->href : NULL;
}

static inline struct lt_name lt_xml_name(const xmlNode *element)
{
    return (struct lt_name){lt_xml_ns(element), lt_xml_local(element)};
}

static inline bool lt_name_equal(struct lt_name left, struct lt_name right)
{
    return lt_same(left.local, right.local) && lt_same(left.ns, right.ns);
}

/* `{namespace}local`, fit for a message. */
const char *lt_name_text(struct lt_arena *arena, struct lt_name name);

/* Takes NULL. */
bool lt_xml_is(const xmlNode *element, const char *ns, const char *local);

/* The first such child, or NULL. Takes NULL. */
xmlNode *lt_xml_child(const xmlNode *parent, const char *ns, const char *local);

/* The same, in any namespace or none. */
const xmlNode *lt_xml_any_child(const xmlNode *parent, const char *local);

/* The attribute's value, which the document owns, or NULL. */
const char *lt_xml_attribute(const xmlNode *element, const char *ns, const char *local);

/* The element's own text, joined across comments. It ends with a NUL, and the document or `arena` owns it. */
struct lt_text lt_xml_text(struct lt_arena *arena, const xmlNode *element);

/* A copy of that text without surrounding space, or NULL for no element. */
const char *lt_xml_token(struct lt_arena *arena, const xmlNode *element);

/* Whether the element has text of its own, other than white space. */
bool lt_xml_has_text(const xmlNode *element);

/* Reads `prefix:local` as it is meant at `element`, into `arena`. False when the prefix is not declared. */
bool lt_xml_resolve(struct lt_arena *arena, const xmlNode *element, const char *qualified, struct lt_name *name);

/* Removes comments and processing instructions, from a packed document too: gSOAP does not always end one of the latter
 * where XML does. */
void lt_xml_remove_asides(xmlNode *parent);

/* Writes the element so that it means the same alone: with those declarations from above it that its names, attribute
 * values or text use. */
void lt_xml_write_element(struct lt_buffer *out, const xmlNode *element);

/* The same, as an XML value. NULL for no element. */
const struct lt_value *lt_xml_element_value(struct lt_arena *arena, const xmlNode *element);

#endif
