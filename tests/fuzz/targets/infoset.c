/* Fast Infoset. */
#include "message/infoset/infoset.h"
#include "base/table.h"
#include "tests/fuzz/fuzz.h"

/* All that the nodes say, but for the order of declarations and the cuts in text. */
static void add_nodes(struct lt_buffer *out, const xmlNode *node)
{
    for (; node; node = node->next) {
        if (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE) {
            lt_buffer_add_string(out, (const char *)node->content);
        } else if (node->type != XML_ELEMENT_NODE) {
            lt_buffer_format(out, "\1%s %s\2", node->name, node->content ? (const char *)node->content : "");
        } else {
            uint64_t declarations = 0;
            for (const xmlNs *ns = node->nsDef; ns; ns = ns->next)
                declarations += lt_hash(
                    lt_text_of(lt_arena_format(fuzz_arena, "%s=%s", ns->prefix ? ns->prefix : BAD_CAST "", ns->href)));
            lt_buffer_format(out, "\1%s %lx", lt_name_text(fuzz_arena, lt_xml_name(node)), declarations);
            for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) {
                lt_buffer_format(out, "\3{%s}%s=", attribute->ns ? attribute->ns->href : BAD_CAST "", attribute->name);
                add_nodes(out, attribute->children);
            }
            lt_buffer_add_byte(out, '\4');
            add_nodes(out, node->children);
            lt_buffer_add_byte(out, '\2');
        }
    }
}

static struct lt_text outline(const xmlDoc *document)
{
    struct lt_buffer out = {0};
    add_nodes(&out, document->children);
    return lt_buffer_finish(&out, fuzz_arena);
}

/* Returns the document as Fast Infoset, which reads back as the same. */
static struct lt_text check_written(const xmlNode *root)
{
    struct lt_buffer out = {0};
    lt_infoset_write(&out, root->doc);
    struct lt_text infoset = lt_buffer_finish(&out, fuzz_arena);
    REQUIRE(lt_infoset_read(&out, infoset, &lt_default_limits, &fuzz_error));
    struct lt_xml_source source = {lt_buffer_finish(&out, fuzz_arena), NULL, &lt_default_limits};
    const xmlNode *again = lt_xml_parse_into(fuzz_arena, &source, &fuzz_error);
    REQUIRE(again);
    REQUIRE_SAME(outline(again->doc), outline(root->doc));
    return infoset;
}

static void run_reader(struct lt_text input)
{
    struct lt_buffer out = {0};
    bool is_read = lt_infoset_read(&out, input, &fuzz_limits, &fuzz_error);
    struct lt_text xml = lt_buffer_finish(&out, fuzz_arena);
    if (!fuzz_accepts(is_read))
        return;
    REQUIRE((int64_t)xml.size <= fuzz_limits.envelope && lt_is_utf8(xml));
    const xmlNode *root = fuzz_xml(xml);
    if (root)
        check_written(root);
}

/* An XML document. */
static void run_writer(struct lt_text input)
{
    const xmlNode *root = fuzz_xml(input);
    if (root)
        fuzz_sow("r", check_written(root));
}

const struct fuzz_target fuzz_infoset = {(const struct fuzz_parser[]){{'r', run_reader}, {'w', run_writer}, {0}}};
