/* The parts of encoding. Elements are in the default namespace wherever they can be; the prefixes that attributes and
 * QNames need are declared once, on the root. Values that have to be converted are made in the error's arena. */
#ifndef LT_CONTRACT_CODEC_ENCODE_H
#define LT_CONTRACT_CODEC_ENCODE_H

#include "base/xml_writer.h"
#include "contract/codec/codec.h"
#include "message/mime/packaging.h"
#include "message/soap.h"

struct lt_encoder {
    struct lt_codec codec;
    struct lt_xml_writer writer;
    struct lt_binaries *binaries; /* or NULL */
    const char *default_ns;
    size_t declarations_at; /* in the root's start tag */
    struct lt_prefix {
        const char *ns;
        const char *prefix;
    } * prefixes;
    size_t prefix_count;
    const struct lt_soap_version *soap; /* of an encoded message */
    const struct lt_element *result;    /* of an rpc reply, or NULL */
};

/* A value, and what it is to become. */
struct lt_output {
    const struct lt_value *value;
    const struct lt_element *element;
    const struct lt_path *path;
};

/* encode.c */

/* Writes an element of a Body, a Header or a detail; or all of them, for one that stands for those. */
bool lt_encode_root(struct lt_encoder *encoder, const struct lt_element *element, const struct lt_value *value,
                    const struct lt_path *path);

bool lt_encode_element(struct lt_encoder *encoder, const struct lt_output *output);

/* Writes a value of a simple type as the content of the open element, or with `attribute` as that. */
bool lt_encode_simple(struct lt_encoder *encoder, const struct lt_simple *simple, const char *attribute,
                      const struct lt_output *output);

/* Writes an XML value, or a string that holds one, where one of `type`'s wildcards takes it. */
bool lt_encode_xml(struct lt_encoder *encoder, const struct lt_schema_type *type, const struct lt_value *value,
                   const struct lt_path *path);

/* encode_names.c */

/* `prefix:local`, or the local name alone for no namespace. NULL past the limit on prefixes. */
const char *lt_encode_name(struct lt_encoder *encoder, struct lt_name name);

/* Takes a NULL `value`, as the failure of lt_encode_name(). */
bool lt_encode_attribute(struct lt_encoder *encoder, struct lt_name name, const char *value);

void lt_encode_declare_prefixes(struct lt_encoder *encoder);

/* encode_record.c */

/* Writes the attributes and the content of the open element. */
bool lt_encode_record(struct lt_encoder *encoder, const struct lt_schema_type *type, const struct lt_output *output);

/* encode_array.c */

/* `type` is an array's, or xs:anyType. */
bool lt_encode_array(struct lt_encoder *encoder, const struct lt_schema_type *type, const struct lt_output *output);

/* encode_any.c */

/* The type that carries the value in an xs:anyType; that type itself where the value goes untyped. */
const struct lt_schema_type *lt_encode_any_type(const struct lt_schema *schema, const struct lt_value *value);

bool lt_encode_untyped(struct lt_encoder *encoder, const struct lt_output *output);
bool lt_encode_entries(struct lt_encoder *encoder, const struct lt_schema_type *type, const struct lt_output *output);

#endif
