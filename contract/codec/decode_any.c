/* Decodes the records whose names the message alone gives: untyped XML, and our own AnyRecord. */
#include "contract/codec/decode.h"

#include "base/scalar.h"

const struct lt_value *lt_decode_entries(struct lt_decoder *decoder, const struct lt_value *entries,
                                         const struct lt_path *path)
{
    const struct lt_codec *codec = &decoder->codec;
    struct lt_value *record = lt_record_new(codec->arena);
    for (size_t i = 0; i < entries->list.count; i++) {
        const char *name = lt_record_string(entries->list.items[i], "name");
        lt_record_add(codec->arena, record, name ? name : "", lt_record_get(entries->list.items[i], "value"));
    }
    const char *repeated = lt_record_merge_repeats(codec->arena, record);
    if (!repeated)
        return record;
    lt_codec_fail(codec, path, " has more than one entry named %s",
                  lt_path_is_sensitive(path) ? "alike" : lt_quote(codec->error->arena, lt_text_of(repeated)));
    return NULL;
}

static bool has_plain_attribute(const struct lt_codec *codec, const xmlNode *node)
{
    const xmlAttr *attribute = node->properties;
    while (attribute && (attribute->ns || lt_is_encoding_attribute(codec, attribute)))
        attribute = attribute->next;
    return attribute != NULL;
}

const struct lt_value *lt_decode_untyped(struct lt_decoder *decoder, const struct lt_input *from)
{
    struct lt_arena *arena = decoder->codec.arena;
    const xmlNode *node = from->node;
    if (!lt_xml_element_from(node->children) && !has_plain_attribute(&decoder->codec, node))
        return lt_scalar_parse(arena, LT_STRING, lt_xml_text(arena, node));

    struct lt_value *record = lt_record_new(arena);
    LT_EACH_ELEMENT (child, node) {
        struct lt_path path = {from->path, lt_arena_string(arena, lt_xml_local(child))};
        const struct lt_value *value = lt_decode_element(decoder, decoder->codec.root->type->schema->any_type,
                                                         &(struct lt_input){child, NULL, &path});
        if (!value)
            return NULL;
        lt_record_add(arena, record, path.name, value);
    }
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        if (!attribute->ns && !lt_is_encoding_attribute(&decoder->codec, attribute))
            lt_record_add(arena, record, lt_arena_string(arena, (const char *)attribute->name),
                          lt_scalar_parse(arena, LT_STRING, lt_attribute_text(attribute)));
    if (lt_xml_has_text(node))
        lt_record_add(arena, record, LT_KEY_TEXT, lt_scalar_parse(arena, LT_STRING, lt_xml_text(arena, node)));
    lt_record_merge_repeats(arena, record);
    return record;
}
