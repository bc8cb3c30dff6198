#include "message/envelope.h"

#include "base/scalar.h"

enum {
    MOST_HEADER_BLOCKS = 1000
};

/* SOAP 1.2 Part 1 §5.1 to §5.3: Envelope, Header and Body hold elements and qualified attributes only. */
static bool check_frame(const struct lt_soap_version *version, const xmlNode *element, struct lt_error *error)
{
    if (lt_xml_has_text(element))
        return lt_fail(error, LT_MALFORMED, "the %s holds text outside any element", lt_xml_local(element));
    if (!version->is_strict)
        return true;
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (!attribute->ns)
            return lt_fail(error, LT_MALFORMED, "the attribute %s of the %s has no namespace",
                           lt_quote(error->arena, lt_text_of((const char *)attribute->name)), lt_xml_local(element));
    if (lt_xml_attribute(element, version->ns, "encodingStyle"))
        return lt_fail(error, LT_MALFORMED, "SOAP 1.2 allows no encodingStyle on the %s", lt_xml_local(element));
    return true;
}

static bool read_flag(const struct lt_soap_version *version, const xmlNode *block, const char *name, bool *flag,
                      struct lt_error *error)
{
    const char *text = lt_xml_attribute(block, version->ns, name);
    const struct lt_value *value = text ? lt_scalar_parse(error->arena, LT_BOOLEAN, lt_text_of(text)) : NULL;
    *flag = value && value->boolean;
    return !text || value ||
           lt_fail(error, LT_MALFORMED, "%s of the header %s: expected a boolean, found %s", name,
                   lt_name_text(error->arena, lt_xml_name(block)), lt_quote(error->arena, lt_text_of(text)));
}

/* SOAP 1.2 Part 1 §2.2 and SOAP 1.1 §4.2.2. No node plays `none`, whatever an app says. */
static bool is_among_roles(const struct lt_soap_version *version, struct lt_text role, const struct lt_value *roles)
{
    if (lt_text_is(role, version->next_role))
        return true;
    if (lt_text_is(role, "http://www.w3.org/2003/05/soap-envelope/role/none"))
        return false;
    for (size_t i = 0; roles && i < roles->list.count; i++)
        if (lt_text_equal(role, roles->list.items[i]->text))
            return true;
    return false;
}

static bool read_header(struct lt_arena *arena, const xmlNode *header, const struct lt_value *roles,
                        struct lt_envelope *envelope, struct lt_error *error)
{
    const struct lt_soap_version *version = envelope->version;
    if (!check_frame(version, header, error))
        return false;
    int count = 0;
    LT_EACH_ELEMENT (block, header) {
        bool must_understand;
        bool relays = false;
        if (++count > MOST_HEADER_BLOCKS)
            return lt_fail(error, LT_LIMIT_EXCEEDED, "the Header has more than the limit of %d blocks",
                           MOST_HEADER_BLOCKS);
        if (version->is_strict && !lt_xml_ns(block))
            return lt_fail(error, LT_MALFORMED, "the header %s has no namespace",
                           lt_name_text(error->arena, lt_xml_name(block)));
        if (!read_flag(version, block, "mustUnderstand", &must_understand, error) ||
            (version->is_strict && !read_flag(version, block, "relay", &relays, error)))
            return false;
        const char *attribute = lt_xml_attribute(block, version->ns, version->role_attribute);
        struct lt_text role = lt_text_trim(lt_text_of(attribute ? attribute : ""));
        bool is_for_last = !role.size || (version->ultimate_role && lt_text_is(role, version->ultimate_role));
        if (is_for_last || is_among_roles(version, role, roles))
            *LT_PUSH(arena, envelope->blocks, envelope->block_count) =
                (struct lt_header_block){block, must_understand, is_for_last, relays};
    }
    return true;
}

/* SOAP 1.1 §4.1.1 lets elements of other namespaces follow the Body; 1.2 lets nothing. */
static bool check_trailers(const struct lt_envelope *envelope, struct lt_error *error)
{
    const struct lt_soap_version *version = envelope->version;
    for (const xmlNode *after = lt_xml_element_from(envelope->body->next); after;
         after = lt_xml_element_from(after->next))
        if (version->is_strict || !lt_xml_ns(after) || lt_same(lt_xml_ns(after), version->ns))
            return lt_fail(error, LT_MALFORMED, "%s follows the Body; an Envelope holds one Header and then one Body",
                           lt_name_text(error->arena, lt_xml_name(after)));
    return true;
}

bool lt_envelope_read(struct lt_arena *arena, const xmlNode *root, const struct lt_value *roles,
                      struct lt_envelope *envelope, struct lt_error *error)
{
    const struct lt_soap_version *const *known = lt_soap_versions;
    while (*known && !lt_xml_is(root, (*known)->ns, "Envelope"))
        known++;
    const struct lt_soap_version *version = *known;
    if (!version)
        return lt_fail(error, LT_VERSION_MISMATCH, "expected a SOAP 1.1 or 1.2 Envelope, found %s",
                       lt_name_text(error->arena, lt_xml_name(root)));
    *envelope = (struct lt_envelope){.version = version};
    if (!check_frame(version, root, error))
        return false;
    const xmlNode *child = lt_xml_element_from(root->children);
    if (child && lt_xml_is(child, version->ns, "Header")) {
        if (!read_header(arena, child, roles, envelope, error))
            return false;
        child = lt_xml_element_from(child->next);
    }
    if (!child)
        return lt_fail(error, LT_MALFORMED, "the Envelope has no Body");
    if (!lt_xml_is(child, version->ns, "Body"))
        return lt_fail(error, LT_MALFORMED, "expected {%s}Body in the Envelope, found %s", version->ns,
                       lt_name_text(error->arena, lt_xml_name(child)));
    envelope->body = child;
    envelope->payload = lt_xml_element_from(child->children);
    return check_frame(version, child, error) && check_trailers(envelope, error);
}

const xmlNode *lt_envelope_block(const struct lt_envelope *envelope, const char *ns, const char *local)
{
    for (size_t i = 0; i < envelope->block_count; i++)
        if (lt_xml_is(envelope->blocks[i].element, ns, local))
            return envelope->blocks[i].element;
    return NULL;
}

void lt_envelope_write(struct lt_buffer *out, const struct lt_soap_version *version, struct lt_text blocks,
                       struct lt_text payload)
{
    lt_buffer_reserve(out, blocks.size + payload.size + 256);
    lt_buffer_add_string(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<" LT_SOAP "Envelope xmlns:soap=\"");
    lt_buffer_add_string(out, version->ns);
    lt_buffer_add_string(out, "\">");
    if (blocks.size) {
        lt_buffer_add_string(out, "<" LT_SOAP "Header>");
        lt_buffer_add_text(out, blocks);
        lt_buffer_add_string(out, "</" LT_SOAP "Header>");
    }
    lt_buffer_add_string(out, "<" LT_SOAP "Body>");
    lt_buffer_add_text(out, payload);
    lt_buffer_add_string(out, "</" LT_SOAP "Body></" LT_SOAP "Envelope>");
}
