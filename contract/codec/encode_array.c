/* Encodes a list as an array of the SOAP encoding, which in an encoded message states its items' type and its size. */
#include "contract/codec/encode.h"

struct array {
    struct lt_encoder *encoder;
    const struct lt_element *item;
    size_t sizes[LT_MOST_DIMENSIONS];
    size_t rank;
};

/* SOAP 1.1 writes an array of arrays as `xs:int[][2]`. */
static bool state_in_soap_11(const struct array *array)
{
    struct lt_encoder *encoder = array->encoder;
    const struct lt_schema_type *type = array->item->type;
    struct lt_buffer brackets = {0};
    for (size_t depth = 0; type->rank && !type->name.local && depth < LT_MOST_DIMENSIONS; depth++) {
        lt_buffer_format(&brackets, "[%.*s]", (int)type->rank - 1, ",,,,,,,,");
        for (size_t rank = type->rank; rank; rank--)
            type = type->fields[0]->element->type;
    }
    for (size_t i = 0; i < array->rank; i++)
        lt_buffer_format(&brackets, "%c%zu", i ? ',' : '[', array->sizes[i]);
    const char *sizes = lt_buffer_finish(&brackets, encoder->codec.arena).data;
    const char *name = lt_encode_name(encoder, (type->name.local ? type : type->schema->any_type)->name);
    return name && lt_encode_attribute(encoder, (struct lt_name){LT_NS_SOAP_ENCODING, "arrayType"},
                                       lt_arena_format(encoder->codec.arena, "%s%s]", name, sizes));
}

static bool state_in_soap_12(const struct array *array)
{
    struct lt_encoder *encoder = array->encoder;
    const struct lt_schema_type *type = array->item->type;
    struct lt_buffer words = {0};
    for (size_t i = 0; i < array->rank; i++)
        lt_buffer_format(&words, "%s%zu", i ? " " : "", array->sizes[i]);
    const char *sizes = lt_buffer_finish(&words, encoder->codec.arena).data;
    return lt_encode_attribute(encoder, (struct lt_name){LT_NS_SOAP_ENCODING_12, "itemType"},
                               lt_encode_name(encoder, (type->name.local ? type : type->schema->any_type)->name)) &&
           lt_encode_attribute(encoder, (struct lt_name){LT_NS_SOAP_ENCODING_12, "arraySize"}, sizes);
}

static size_t length_of(const struct lt_value *value)
{
    return value->kind == LT_LIST ? value->list.count : 1;
}

/* One value will do for a list of one. */
static const struct lt_value *item_of(const struct lt_value *value, size_t index)
{
    return value->kind == LT_LIST ? value->list.items[index] : value;
}

static bool write_items(const struct array *array, size_t dimension, const struct lt_value *value,
                        const struct lt_path *path)
{
    struct lt_codec *codec = &array->encoder->codec;
    if (dimension == array->rank)
        return lt_encode_element(array->encoder, &(struct lt_output){value, array->item, path});
    if (length_of(value) != array->sizes[dimension])
        return lt_codec_fail(codec, path, ": expected %zu items, as in the first row; found %zu",
                             array->sizes[dimension], length_of(value));
    for (struct lt_path item = {path}; item.index < array->sizes[dimension]; item.index++)
        if (!lt_codec_spend(codec, 1) || !write_items(array, dimension + 1, item_of(value, item.index), &item))
            return false;
    return true;
}

bool lt_encode_array(struct lt_encoder *encoder, const struct lt_schema_type *type, const struct lt_output *output)
{
    struct lt_element untyped = {{NULL, "item"}, type->schema->any_type, .is_nillable = true};
    struct array array = {encoder, &untyped, .rank = type->rank && encoder->codec.is_encoded ? type->rank : 1};
    const struct lt_value *first = output->value;
    for (size_t i = 0; i < array.rank; i++) {
        array.sizes[i] = length_of(first);
        first = array.sizes[i] ? item_of(first, 0) : first;
        if (type->rank) {
            array.item = type->fields[0]->element;
            type = array.item->type;
        }
    }
    if (encoder->codec.is_encoded && !(encoder->soap->is_strict ? state_in_soap_12(&array) : state_in_soap_11(&array)))
        return false;
    return write_items(&array, 0, output->value, output->path);
}
