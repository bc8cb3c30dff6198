/* The parts of decoding. Each returns a value in the codec's arena, or NULL with its error set. */
#ifndef LT_CONTRACT_CODEC_DECODE_H
#define LT_CONTRACT_CODEC_DECODE_H

#include "contract/codec/codec.h"

enum lt_reference_kind {
    LT_BY_HREF,
    LT_BY_ENCODING_12,
    LT_BY_SERIALIZATION,
    LT_REFERENCE_KINDS,
};

struct lt_encoded_reference {
    const char *id; /* NULL for none */
    enum lt_reference_kind kind;
};

/* It starts zeroed but for its codec, and ends with lt_decoder_end(). */
struct lt_decoder {
    struct lt_codec codec;
    int64_t copied; /* bytes of values that repeat what the message says once, such as a namespace name */
    int64_t shared; /* bytes of values that references repeat */
    int depth;
    int deepest;
    bool has_optional_parts;
    struct lt_arena *scratch; /* NULL until a reference is met */
    struct lt_names *targets;
    bool is_indexed[LT_REFERENCE_KINDS];
};

/* Where a value is decoded from, and to. */
struct lt_input {
    const xmlNode *node;
    const struct lt_element *element; /* its declaration, or NULL inside an xs:anyType */
    const struct lt_path *path;
    const struct lt_schema_type *implied; /* by its array, in place of an xsi:type; or NULL */
};

/* decode.c */

/* An element of a Body, a Header or a detail, whatever its name. A NULL node is one with nothing in it. */
const struct lt_value *lt_decode_root(struct lt_decoder *decoder, const struct lt_input *from);

/* The type that a QName names at `node`, or NULL. */
const struct lt_schema_type *lt_decode_type_named(const struct lt_codec *codec, const xmlNode *node,
                                                  struct lt_text reference);

/* That of the node's xsi:type, or of its target's; or NULL. */
const struct lt_schema_type *lt_decode_stated_type(struct lt_decoder *decoder, const xmlNode *node);

/* Notes a depth that references lead to. False past the limit. */
bool lt_decode_reach(struct lt_decoder *decoder, int depth);

/* By xsi:nil and xsi:type, where the node has them. */
const struct lt_value *lt_decode_element(struct lt_decoder *decoder, const struct lt_schema_type *declared,
                                         const struct lt_input *from);

const struct lt_value *lt_decode_simple(struct lt_decoder *decoder, const struct lt_simple *simple, struct lt_text text,
                                        const struct lt_input *from);

/* The node's own text, or its default where it is empty. */
const struct lt_value *lt_decode_text(struct lt_decoder *decoder, const struct lt_simple *simple,
                                      const struct lt_input *from);

bool lt_decode_count_copy(struct lt_decoder *decoder, size_t size);

/* decode_record.c */

/* `type_key` becomes the record's `_type`, unless it is NULL. */
const struct lt_value *lt_decode_record(struct lt_decoder *decoder, const struct lt_schema_type *type,
                                        const char *type_key, const struct lt_input *from);

/* references.c */

struct lt_encoded_reference lt_reference_of(const struct lt_codec *codec, const xmlNode *node);

/* The node itself, unless it is a reference to another. */
const xmlNode *lt_reference_target(struct lt_decoder *decoder, const xmlNode *node);

/* Whether a child of the Body says that it is there only to be referred to. */
bool lt_is_independent(const xmlNode *node);

const struct lt_value *lt_decode_reference(struct lt_decoder *decoder, const struct lt_schema_type *declared,
                                           struct lt_encoded_reference reference, const struct lt_input *from);

void lt_decoder_end(struct lt_decoder *decoder);

/* decode_array.c */

/* Whether the node says that it is an array. */
bool lt_is_array(const xmlNode *node);

/* `type` is an array's, or xs:anyType. */
const struct lt_value *lt_decode_array(struct lt_decoder *decoder, const struct lt_schema_type *type,
                                       const struct lt_input *from);

/* decode_any.c */

const struct lt_value *lt_decode_untyped(struct lt_decoder *decoder, const struct lt_input *from);

/* The record that a list of names and values stands for. */
const struct lt_value *lt_decode_entries(struct lt_decoder *decoder, const struct lt_value *entries,
                                         const struct lt_path *path);

static inline struct lt_name lt_attribute_name(const xmlAttr *attribute)
{
    return (struct lt_name){attribute->ns ? (const char *)attribute->ns->href : NULL, (const char *)attribute->name};
}

/* Whether an attribute without a namespace is the SOAP encoding's own. */
static inline bool lt_is_encoding_attribute(const struct lt_codec *codec, const xmlAttr *attribute)
{
    const char *local = (const char *)attribute->name;
    return codec->is_encoded && !attribute->ns && (lt_same(local, "id") || lt_same(local, "href"));
}

static inline struct lt_text lt_attribute_text(const xmlAttr *attribute)
{
    const xmlNode *text = attribute->children;
    return lt_text_of(text && text->content ? (const char *)text->content : "");
}

#endif
