/* Writes an element of a tree so that it means the same alone. */
#include "base/table.h"
#include "base/xml.h"
#include "base/xml_nodes.h"
#include "base/xml_writer.h"

/* The declarations that an element inherits, and which of them it turns out to use. */
struct inheritance {
    struct inherited {
        const xmlNs *declaration;
        struct lt_entry entry;
        bool is_used;
    } * entries;
    size_t count;
    struct lt_table by_prefix;
};

static struct lt_text prefix_of(const xmlNs *declaration)
{
    return lt_text_of(declaration->prefix ? (const char *)declaration->prefix : "");
}

static struct inherited *find_prefix(const struct inheritance *inheritance, struct lt_text prefix)
{
    for (struct lt_entry *at = lt_table_find(&inheritance->by_prefix, lt_hash(prefix)); at; at = lt_table_find_next(at))
        if (lt_text_equal(prefix_of(LT_CONTAINER(at, struct inherited, entry)->declaration), prefix))
            return LT_CONTAINER(at, struct inherited, entry);
    return NULL;
}

static void note_name(struct inheritance *inheritance, const xmlNs *declaration)
{
    struct inherited *inherited = declaration ? find_prefix(inheritance, prefix_of(declaration)) : NULL;
    if (inherited && inherited->declaration == declaration)
        inherited->is_used = true;
}

/* A value such as xsi:type="p:T" or an XPath uses a prefix where no parser sees it. */
static void note_text(struct inheritance *inheritance, const char *text)
{
    for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':')) {
        const char *start = colon;
        while (start > text && (lt_is_letter(start[-1]) || lt_is_digit(start[-1]) || strchr("_-.", start[-1]) ||
                                (unsigned char)start[-1] >= 0x80))
            start--;
        struct inherited *inherited = find_prefix(inheritance, (struct lt_text){start, (size_t)(colon - start)});
        if (inherited && start < colon)
            inherited->is_used = true;
    }
}

static void note_uses(struct inheritance *inheritance, const xmlNode *element)
{
    note_name(inheritance, element->ns);
    const char *type = lt_xml_attribute(element, LT_NS_INSTANCE, "type");
    if (type && !strchr(type, ':'))
        note_name(inheritance, xmlSearchNs(element->doc, (xmlNode *)element, NULL));
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        note_name(inheritance, attribute->ns);
        note_text(inheritance, lt_xml_value_of(attribute));
    }
    for (const xmlNode *child = element->children; child; child = child->next) {
        if (child->type == XML_ELEMENT_NODE)
            note_uses(inheritance, child);
        else if (child->type == XML_TEXT_NODE)
            note_text(inheritance, lt_xml_content_of(child).data);
    }
}

static void write_name(struct lt_buffer *out, const xmlNs *ns, const xmlChar *local)
{
    if (ns && ns->prefix) {
        lt_buffer_add_string(out, (const char *)ns->prefix);
        lt_buffer_add_byte(out, ':');
    }
    lt_buffer_add_string(out, (const char *)local);
}

static void write_value(struct lt_buffer *out, const char *value)
{
    lt_buffer_add_string(out, "=\"");
    lt_xml_escape(out, lt_text_of(value), LT_IN_ATTRIBUTE);
    lt_buffer_add_byte(out, '"');
}

static void write_declaration(struct lt_buffer *out, const xmlNs *declaration)
{
    lt_buffer_add_string(out, declaration->prefix ? " xmlns:" : " xmlns");
    if (declaration->prefix)
        lt_buffer_add_string(out, (const char *)declaration->prefix);
    write_value(out, declaration->href ? (const char *)declaration->href : "");
}

static void write_tree(struct lt_buffer *out, const xmlNode *element, const struct inheritance *inheritance)
{
    lt_buffer_add_byte(out, '<');
    write_name(out, element->ns, element->name);
    for (const xmlNs *declaration = element->nsDef; declaration; declaration = declaration->next)
        write_declaration(out, declaration);
    for (size_t i = 0; inheritance && i < inheritance->count; i++)
        if (inheritance->entries[i].is_used)
            write_declaration(out, inheritance->entries[i].declaration);
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        lt_buffer_add_byte(out, ' ');
        write_name(out, attribute->ns, attribute->name);
        write_value(out, lt_xml_value_of(attribute));
    }
    if (!element->children) {
        lt_buffer_add_string(out, "/>");
        return;
    }
    lt_buffer_add_byte(out, '>');
    for (const xmlNode *child = element->children; child; child = child->next) {
        if (child->type == XML_ELEMENT_NODE)
            write_tree(out, child, NULL);
        else if (child->type == XML_TEXT_NODE)
            lt_xml_escape(out, lt_xml_content_of(child), LT_IN_TEXT);
        else if (child->type == XML_COMMENT_NODE)
            lt_buffer_format(out, "<!--%s-->", lt_xml_content_of(child).data);
        else if (child->type == XML_PI_NODE)
            lt_buffer_format(out, "<?%s %s?>", lt_xml_local(child), lt_xml_content_of(child).data);
    }
    lt_buffer_add_string(out, "</");
    write_name(out, element->ns, element->name);
    lt_buffer_add_byte(out, '>');
}

void lt_xml_write_element(struct lt_buffer *out, const xmlNode *element)
{
    struct lt_arena *arena = lt_arena_new();
    struct inheritance inheritance = {0};
    for (const xmlNode *above = element->parent; above && above->type == XML_ELEMENT_NODE; above = above->parent)
        for (const xmlNs *declaration = above->nsDef; declaration; declaration = declaration->next)
            LT_PUSH(arena, inheritance.entries, inheritance.count)->declaration = declaration;
    /* A nearer declaration of a prefix hides the others. */
    for (size_t i = 0; i < inheritance.count; i++) {
        struct lt_text prefix = prefix_of(inheritance.entries[i].declaration);
        if (!find_prefix(&inheritance, prefix))
            lt_table_add(&inheritance.by_prefix, &inheritance.entries[i].entry, lt_hash(prefix));
    }
    if (inheritance.count)
        note_uses(&inheritance, element);
    for (const xmlNs *own = element->nsDef; own; own = own->next) {
        struct inherited *hidden = find_prefix(&inheritance, prefix_of(own));
        if (hidden)
            hidden->is_used = false;
    }
    lt_table_free(&inheritance.by_prefix);
    write_tree(out, element, &inheritance);
    lt_arena_free(arena);
}

const struct lt_value *lt_xml_element_value(struct lt_arena *arena, const xmlNode *element)
{
    if (!element)
        return NULL;
    struct lt_buffer out = {0};
    lt_xml_write_element(&out, element);
    return lt_value_text(arena, LT_XML, lt_buffer_finish(&out, arena));
}
