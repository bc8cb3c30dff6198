/* Decodes one element: nil, its type, and simple content. */
#include "contract/codec/decode.h"

#include "base/blob.h"
#include "base/scalar.h"
#include "contract/contract.h"

enum {
    COPIES_PER_ENVELOPE = 4
};

bool lt_decode_count_copy(struct lt_decoder *decoder, size_t size)
{
    const struct lt_codec *codec = &decoder->codec;
    decoder->copied += (int64_t)size;
    return decoder->copied / COPIES_PER_ENVELOPE <= codec->limits->envelope ||
           lt_fail(
               codec->error, LT_LIMIT_EXCEEDED,
               "with its namespaces and references spelt out, %s is larger than %d times %ld bytes (limits.envelope)",
               codec->root->name.local, COPIES_PER_ENVELOPE, codec->limits->envelope);
}

/* Copies no namespace name, which lt_xml_resolve() would for each of a million elements. */
static struct lt_name name_at(struct lt_arena *arena, const xmlNode *node, struct lt_text qualified)
{
    char *prefix = lt_arena_copy(arena, qualified.data, qualified.size);
    char *colon = strchr(prefix, ':');
    if (colon)
        *colon = '\0';
    const xmlNs *declared = node->doc ? xmlSearchNs(node->doc, (xmlNode *)node, colon ? BAD_CAST prefix : NULL) : NULL;
    return (struct lt_name){declared && declared->href[0] ? (const char *)declared->href : NULL,
                            colon ? colon + 1 : prefix};
}

/* A short text can be many values, and each QName among them as long as a namespace name. */
static bool count_words(struct lt_decoder *decoder, const struct lt_simple *simple, struct lt_text rest,
                        const xmlNode *node)
{
    bool has_names = lt_simple_holds_names(simple);
    size_t words = 0;
    for (struct lt_text word; (word = lt_simple_next_word(&rest)).size;) {
        const char *ns = has_names ? name_at(decoder->codec.arena, node, word).ns : NULL;
        if (!lt_codec_count_values(&decoder->codec, words++ > 0) || (ns && !lt_decode_count_copy(decoder, strlen(ns))))
            return false;
    }
    return true;
}

const struct lt_value *lt_decode_simple(struct lt_decoder *decoder, const struct lt_simple *simple, struct lt_text text,
                                        const struct lt_input *from)
{
    const struct lt_codec *codec = &decoder->codec;
    if (simple->form >= LT_FORM_QNAME && !count_words(decoder, simple, text, from->node))
        return NULL;
    const struct lt_value *value = lt_simple_read(codec->arena, simple, text, from->node);
    if (value)
        return lt_codec_check_fixed(codec, from->path, from->element, simple, value) ? value : NULL;
    lt_codec_misfit(codec, from->path, simple, &(struct lt_value){.kind = LT_STRING, .text = text});
    return NULL;
}

static const struct lt_value *decode_blob(const struct lt_codec *codec, const struct lt_simple *simple,
                                          struct lt_text name, const struct lt_path *path)
{
    const struct lt_value *blob = lt_blob_value(codec->arena, name);
    if (lt_simple_fit(codec->arena, &(const struct lt_simple *){simple}, blob))
        return blob;
    lt_codec_misfit(codec, path, simple, blob);
    return NULL;
}

const struct lt_value *lt_decode_text(struct lt_decoder *decoder, const struct lt_simple *simple,
                                      const struct lt_input *from)
{
    const struct lt_codec *codec = &decoder->codec;
    const xmlNode *child = lt_xml_element_from(from->node->children);
    if (child) {
        lt_codec_fail(codec, from->path, ": expected %s, found the element %s",
                      lt_simple_expectation(codec->error->arena, simple),
                      lt_name_text(codec->error->arena, lt_xml_name(child)));
        return NULL;
    }
    struct lt_text text = lt_xml_text(codec->arena, from->node);
    if (lt_blob_hold(NULL, text))
        return decode_blob(codec, simple, text, from->path);
    if (!text.size && from->element && from->element->preset) {
        text = lt_text_of(from->element->preset);
        if (!lt_decode_count_copy(decoder, text.size))
            return NULL;
    }
    return lt_decode_simple(decoder, simple, text, from);
}

/* Sets `*is_nil`. */
static bool read_nil(const struct lt_codec *codec, const struct lt_schema_type *type, const struct lt_input *from,
                     bool *is_nil)
{
    const char *text = lt_xml_attribute(from->node, LT_NS_INSTANCE, "nil");
    const struct lt_value *flag = text ? lt_scalar_parse(codec->arena, LT_BOOLEAN, lt_text_of(text)) : NULL;
    *is_nil = flag && flag->boolean;
    if (text && !flag)
        return lt_codec_fail(codec, from->path, ": xsi:nil: expected a boolean, found %s",
                             lt_quote(codec->error->arena, lt_text_of(text)));
    if (!*is_nil)
        return true;
    if (from->element && !from->element->is_nillable && !codec->is_encoded)
        return lt_codec_fail(codec, from->path, ": expected %s, found nil", lt_codec_expectation(codec, type));
    return (!lt_xml_element_from(from->node->children) && !lt_xml_has_text(from->node)) ||
           lt_codec_fail(codec, from->path, " is nil, and so must be empty");
}

const struct lt_schema_type *lt_decode_type_named(const struct lt_codec *codec, const xmlNode *node,
                                                  struct lt_text reference)
{
    struct lt_name name = name_at(codec->arena, node, lt_text_trim(reference));
    if (lt_same(name.ns, LT_NS_SOAP_ENCODING_12))
        name.ns = LT_NS_SOAP_ENCODING;
    return lt_names_find(codec->root->type->schema->names, (struct lt_symbol){LT_SYMBOL_TYPE, name});
}

const struct lt_schema_type *lt_decode_stated_type(struct lt_decoder *decoder, const xmlNode *node)
{
    node = lt_reference_target(decoder, node);
    const char *reference = lt_xml_attribute(node, LT_NS_INSTANCE, "type");
    return reference ? lt_decode_type_named(&decoder->codec, node, lt_text_of(reference)) : NULL;
}

/* Some stacks put an xsi:type of their own guessing on every element, so it counts only where it can choose. */
static const struct lt_schema_type *actual_type(const struct lt_codec *codec, const struct lt_schema_type *declared,
                                                const struct lt_input *from)
{
    if (declared->shape != LT_SHAPE_ANY && !declared->has_derived)
        return declared;
    const char *reference = lt_xml_attribute(from->node, LT_NS_INSTANCE, "type");
    const struct lt_schema_type *type =
        reference ? lt_decode_type_named(codec, from->node, lt_text_of(reference)) : from->implied;
    if (declared->shape == LT_SHAPE_ANY)
        return type ? type : declared;
    if (lt_schema_derives(type, declared))
        return type;
    if (!reference || codec->is_encoded)
        return declared;
    lt_codec_fail(codec, from->path, ": xsi:type: expected %s or a type derived from it, found %s", declared->key,
                  lt_quote(codec->error->arena, lt_text_of(reference)));
    return NULL;
}

static const struct lt_value *decode_scalar(struct lt_decoder *decoder, const struct lt_schema_type *type,
                                            const struct lt_input *from)
{
    for (const xmlAttr *attribute = from->node->properties; attribute; attribute = attribute->next) {
        if (!attribute->ns && !lt_is_encoding_attribute(&decoder->codec, attribute)) {
            lt_codec_unknown(&decoder->codec, from->path, type, (const char *)attribute->name);
            return NULL;
        }
    }
    return lt_decode_text(decoder, type->simple, from);
}

static const struct lt_value *with_type(const struct lt_codec *codec, const struct lt_schema_type *type,
                                        const struct lt_value *scalar)
{
    struct lt_value *record = lt_record_new(codec->arena);
    lt_record_add_string(codec->arena, record, LT_KEY_TYPE, type->key);
    lt_record_add(codec->arena, record, LT_KEY_TEXT, scalar);
    return scalar ? record : NULL;
}

static const struct lt_value *decode_in_place(struct lt_decoder *decoder, const struct lt_schema_type *declared,
                                              const struct lt_input *from)
{
    struct lt_codec *codec = &decoder->codec;
    const struct lt_schema_type *type = declared;
    if (from->node->properties || from->implied) {
        bool is_nil;
        if (!read_nil(codec, declared, from, &is_nil))
            return NULL;
        if (is_nil)
            return &lt_null;
        type = actual_type(codec, declared, from);
    }
    if (!type)
        return NULL;
    if (type->is_abstract) {
        lt_codec_fail(codec, from->path, ": %s is abstract: expected an xsi:type derived from it",
                      lt_codec_expectation(codec, type));
        return NULL;
    }
    if (type->shape == LT_SHAPE_SIMPLE)
        return declared->is_abstract ? with_type(codec, type, decode_scalar(decoder, type, from))
                                     : decode_scalar(decoder, type, from);
    if (type->rank || (type->shape == LT_SHAPE_ANY && lt_is_array(from->node)))
        return lt_decode_array(decoder, type, from);
    if (type->shape == LT_SHAPE_ANY)
        return lt_decode_untyped(decoder, from);
    /* An app's `any` is typeless, whichever of the app's types carried it. */
    bool names_type = type != declared && !type->schema->any_record;
    return lt_decode_record(decoder, type, names_type ? type->key : NULL, from);
}

bool lt_decode_reach(struct lt_decoder *decoder, int depth)
{
    const struct lt_codec *codec = &decoder->codec;
    decoder->deepest = depth > decoder->deepest ? depth : decoder->deepest;
    return depth <= codec->limits->nesting ||
           lt_fail(codec->error, LT_LIMIT_EXCEEDED,
                   "with its references spelt out, %s is nested deeper than %ld levels (limits.nesting)",
                   codec->root->name.local, codec->limits->nesting);
}

const struct lt_value *lt_decode_element(struct lt_decoder *decoder, const struct lt_schema_type *declared,
                                         const struct lt_input *from)
{
    if (from->node->properties) {
        struct lt_encoded_reference reference = lt_reference_of(&decoder->codec, from->node);
        if (reference.id)
            return lt_decode_reference(decoder, declared, reference, from);
    }
    bool is_within = ++decoder->depth <= decoder->deepest || lt_decode_reach(decoder, decoder->depth);
    const struct lt_value *value = is_within ? decode_in_place(decoder, declared, from) : NULL;
    decoder->depth--;
    return value;
}

/* SOAP::Lite marks the operation's element as nil when it has no arguments to put in it. */
static bool is_call_without_arguments(struct lt_arena *arena, const struct lt_element *element, const xmlNode *node)
{
    if (node->children || element->is_nillable || element->type->shape != LT_SHAPE_RECORD)
        return false;
    const char *text = lt_xml_attribute(node, LT_NS_INSTANCE, "nil");
    const struct lt_value *flag = text ? lt_scalar_parse(arena, LT_BOOLEAN, lt_text_of(text)) : NULL;
    return flag && flag->boolean;
}

static bool has_blob_in_text(const struct lt_value *value)
{
    bool is_found = (value->kind == LT_STRING || value->kind == LT_XML) && lt_text_names_blob(value->text);
    for (size_t i = 0; value->kind == LT_LIST && !is_found && i < value->list.count; i++)
        is_found = has_blob_in_text(value->list.items[i]);
    for (size_t i = 0; value->kind == LT_RECORD && !is_found && i < value->record.count; i++)
        is_found = has_blob_in_text(value->record.members[i].value);
    return is_found;
}

const struct lt_value *lt_decode_root(struct lt_decoder *decoder, const struct lt_input *from)
{
    const xmlNode empty = {.type = XML_ELEMENT_NODE};
    struct lt_input root = *from;
    if (!root.node || is_call_without_arguments(decoder->codec.arena, root.element, root.node))
        root.node = &empty;
    const struct lt_value *value = lt_decode_element(decoder, root.element->type, &root);
    if (!value || !lt_blobs_exist() || !has_blob_in_text(value))
        return value;
    lt_codec_fail(&decoder->codec, NULL,
                  ": only a field of the type bytes can have an attachment past limits.envelope");
    return NULL;
}

const struct lt_value *lt_element_decode(struct lt_arena *arena, const struct lt_element *element, const xmlNode *node,
                                         const struct lt_limits *limits, struct lt_error *error)
{
    if (node && !lt_name_equal(lt_xml_name(node), element->name)) {
        lt_error_set(error, LT_INVALID_INPUT, "expected the element %s, found %s",
                     lt_name_text(error->arena, element->name), lt_name_text(error->arena, lt_xml_name(node)));
        return NULL;
    }
    struct lt_decoder decoder = {.codec = {arena, limits, error, element}};
    const struct lt_value *value = lt_decode_root(&decoder, &(struct lt_input){node, element});
    lt_decoder_end(&decoder);
    return value;
}
