/* Gives namespaces their prefixes, and declares those on the root once it is written. */
#include "contract/codec/encode.h"

enum {
    MOST_PREFIXES = 200
};

static const char *prefix_for(struct lt_encoder *encoder, const char *ns)
{
    struct lt_arena *arena = encoder->codec.arena;
    if (lt_same(ns, (const char *)XML_XML_NAMESPACE))
        return "xml";
    for (size_t i = 0; i < encoder->prefix_count; i++)
        if (lt_same(encoder->prefixes[i].ns, ns))
            return encoder->prefixes[i].prefix;
    if (encoder->prefix_count == MOST_PREFIXES) {
        lt_error_set(encoder->codec.error, LT_LIMIT_EXCEEDED, "%s needs more than the limit of %d namespace prefixes",
                     encoder->codec.root->name.local, MOST_PREFIXES);
        return NULL;
    }
    static const struct lt_prefix usual[] = {
        {LT_NS_INSTANCE, "xsi"},         {LT_NS_SCHEMA, "xs"},    {LT_NS_SOAP_ENCODING, "soapenc"},
        {LT_NS_SOAP_ENCODING_12, "enc"}, {LT_NS_SOAP_RPC, "rpc"},
    };
    const char *prefix = NULL;
    for (size_t i = 0; i < LT_COUNT(usual); i++)
        prefix = lt_same(usual[i].ns, ns) ? usual[i].prefix : prefix;
    if (!prefix)
        prefix = lt_arena_format(arena, "ns%zu", encoder->prefix_count + 1);
    *LT_PUSH(arena, encoder->prefixes, encoder->prefix_count) = (struct lt_prefix){ns, prefix};
    return prefix;
}

const char *lt_encode_name(struct lt_encoder *encoder, struct lt_name name)
{
    if (!name.ns)
        return name.local;
    const char *prefix = prefix_for(encoder, name.ns);
    if (!prefix)
        return NULL;
    char *qualified = lt_arena_allocate(encoder->codec.arena, strlen(prefix) + strlen(name.local) + 2);
    stpcpy(stpcpy(stpcpy(qualified, prefix), ":"), name.local);
    return qualified;
}

bool lt_encode_attribute(struct lt_encoder *encoder, struct lt_name name, const char *value)
{
    const char *qualified = value ? lt_encode_name(encoder, name) : NULL;
    if (qualified)
        lt_xml_set(&encoder->writer, qualified, value);
    return qualified != NULL;
}

void lt_encode_declare_prefixes(struct lt_encoder *encoder)
{
    struct lt_buffer *out = encoder->writer.out;
    struct lt_buffer declarations = {0};
    for (size_t i = 0; i < encoder->prefix_count; i++) {
        lt_buffer_format(&declarations, " xmlns:%s=\"", encoder->prefixes[i].prefix);
        lt_xml_escape(&declarations, lt_text_of(encoder->prefixes[i].ns), LT_IN_ATTRIBUTE);
        lt_buffer_add_byte(&declarations, '"');
    }
    encoder->prefixes = NULL;
    encoder->prefix_count = 0;
    if (!declarations.size)
        return;
    lt_buffer_reserve(out, declarations.size);
    char *place = out->data + encoder->declarations_at;
    memmove(place + declarations.size, place, out->size - encoder->declarations_at);
    memcpy(place, declarations.data, declarations.size);
    out->size += declarations.size;
    lt_buffer_free(&declarations);
}
