#include "handlers/security/inbound.h"

#define ID_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.:"

enum {
    MOST_IDS = 4096
};

struct id {
    struct lt_entry entry;
    const char *value;
    xmlAttr *attribute;
};

static struct id *find(const struct lt_inquiry *inquiry, const char *value)
{
    for (struct lt_entry *at = lt_table_find(&inquiry->ids, lt_hash(lt_text_of(value))); at;
         at = lt_table_find_next(at))
        if (lt_same(LT_CONTAINER(at, struct id, entry)->value, value))
            return LT_CONTAINER(at, struct id, entry);
    return NULL;
}

/* Inside the Body, a plain `Id` is the application's own, and may well repeat. */
static bool is_id(const xmlAttr *attribute, bool is_in_body)
{
    const char *name = (const char *)attribute->name;
    if (!attribute->ns)
        return lt_same(name, "Id") && (!is_in_body || lt_same(lt_xml_ns(attribute->parent), NS_XENC));
    const char *ns = (const char *)attribute->ns->href;
    return (lt_same(name, "Id") && lt_same(ns, NS_WSU)) ||
           (lt_same(name, "id") && lt_same(ns, (const char *)XML_XML_NAMESPACE));
}

static bool add_id(struct lt_inquiry *inquiry, xmlAttr *attribute)
{
    const char *value = attribute->children ? (const char *)attribute->children->content : "";
    const struct id *earlier = find(inquiry, value);
    if (earlier)
        return earlier->attribute->parent == attribute->parent ||
               lt_object(inquiry, INVALID_SECURITY, "two elements have the id %s", lt_quoted(inquiry, value));
    if (inquiry->ids.count == MOST_IDS)
        return lt_object(inquiry, INVALID_SECURITY, "the %s has more than the limit of %d ids", lt_examined(inquiry),
                         MOST_IDS);
    struct id *id = LT_NEW(inquiry->arena, struct id);
    *id = (struct id){.value = value, .attribute = attribute};
    lt_table_add(&inquiry->ids, &id->entry, lt_hash(lt_text_of(value)));
    return true;
}

/* Readers differ on what such text is, and anyone can put the comment there without breaking the signature. */
static bool drop_comments(struct lt_inquiry *inquiry, xmlNode *element)
{
    int texts = 0;
    bool had_comment = false;
    for (xmlNode *child = element->children, *next; child; child = next) {
        next = child->next;
        texts += child->type == XML_TEXT_NODE;
        if (child->type == XML_COMMENT_NODE) {
            had_comment = true;
            xmlUnlinkNode(child);
            xmlFreeNode(child);
        }
    }
    return !had_comment || texts < 2 || !lt_xml_has_text(element) ||
           lt_object(inquiry, INVALID_SECURITY, "a comment splits the text of %s",
                     lt_name_text(inquiry->arena, lt_xml_name(element)));
}

static int64_t size_of(const xmlNs *ns)
{
    return ns && ns->href ? (int64_t)strlen((const char *)ns->href) : 0;
}

/* `scope` counts the elements above, and their declarations. */
static bool index_tree(struct lt_inquiry *inquiry, xmlNode *element, bool is_in_body, int64_t scope)
{
    for (const xmlNs *declaration = element->nsDef; declaration; declaration = declaration->next)
        scope++;
    inquiry->element_count++;
    inquiry->search_steps += ++scope;
    inquiry->namespace_bytes += size_of(element->ns);
    for (xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        inquiry->namespace_bytes += size_of(attribute->ns);
        if (is_id(attribute, is_in_body) && !add_id(inquiry, attribute))
            return false;
    }
    if (!drop_comments(inquiry, element))
        return false;
    LT_EACH_ELEMENT (child, element)
        if (!index_tree(inquiry, child, is_in_body || element == inquiry->examination->envelope->body, scope))
            return false;
    return true;
}

bool lt_index_ids(struct lt_inquiry *inquiry)
{
    lt_table_free(&inquiry->ids);
    inquiry->ids = (struct lt_table){0};
    inquiry->namespace_bytes = inquiry->element_count = inquiry->search_steps = 0;
    return index_tree(inquiry, xmlDocGetRootElement(inquiry->document), false, 0);
}

/* With so few characters, xmlsec cannot take the id for an XPointer. */
xmlAttr *lt_find_id(struct lt_inquiry *inquiry, const char *uri)
{
    bool is_local = uri && uri[0] == '#' && uri[1] && !uri[1 + strspn(uri + 1, ID_CHARACTERS)];
    const struct id *id = is_local ? find(inquiry, uri + 1) : NULL;
    if (!is_local)
        lt_add_finding(inquiry, INVALID_SECURITY, "the reference %s is not of the form #ID, the only one allowed",
                       lt_quoted(inquiry, uri));
    else if (!id)
        lt_add_finding(inquiry, FAILED_CHECK, "the reference %s points to nothing", lt_quoted(inquiry, uri));
    return id ? id->attribute : NULL;
}
