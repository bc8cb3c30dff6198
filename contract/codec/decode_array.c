/* Decodes an array of the SOAP encoding (SOAP 1.1 §5.4.2, SOAP 1.2 Part 2 §3.1.6). Its items may have any names. One
 * of several dimensions is a list of lists, and the gaps in a partial or sparse one are null. */
#include "contract/codec/decode.h"

#include "base/scalar.h"

/* The sizes of an array, or a place in it. */
struct coordinates {
    int64_t each[LT_MOST_DIMENSIONS];
    size_t count;
};

struct array {
    struct lt_decoder *decoder;
    const struct lt_input *from;
    struct coordinates sizes; /* the first is relied on only where there is no room for items */
    int64_t row;              /* how many items there are for each step in the first dimension */
    struct lt_value *items;
};

static bool refuse(const struct array *array, const char *attribute, const char *text)
{
    const struct lt_codec *codec = &array->decoder->codec;
    return lt_codec_fail(codec, array->from->path, ": the %s %s does not fit this array", attribute,
                         lt_quote(codec->error->arena, lt_text_of(text)));
}

/* Reads `[2,3]` or `2 3`. The first may be unsaid, and is then 0. */
static bool read_coordinates(struct lt_text text, char separator, struct coordinates *coordinates)
{
    text = lt_text_trim(text);
    if (lt_text_starts_with(text, "[") && lt_text_ends_with(text, "]"))
        text = (struct lt_text){text.data + 1, text.size - 2};
    *coordinates = (struct coordinates){0};
    do {
        struct lt_text word = separator == ' ' ? lt_simple_next_word(&text) : lt_text_split(&text, separator);
        bool is_unsaid = !coordinates->count && (!word.size || lt_text_is(word, "*"));
        if (coordinates->count == LT_MOST_DIMENSIONS)
            return false;
        int64_t *number = &coordinates->each[coordinates->count++];
        if (!is_unsaid && (!lt_parse_integer(word, number) || *number < 0 || *number > INT32_MAX))
            return false;
    } while (text.size);
    return true;
}

static bool read_sizes(struct array *array)
{
    const char *stated = lt_xml_attribute(array->from->node, LT_NS_SOAP_ENCODING, "arrayType");
    const char *sizes = stated ? strrchr(stated, '[') : NULL;
    if (!stated)
        stated = sizes = lt_xml_attribute(array->from->node, LT_NS_SOAP_ENCODING_12, "arraySize");
    bool is_sound = read_coordinates(lt_text_of(sizes ? sizes : ""), sizes == stated ? ' ' : ',', &array->sizes);
    array->row = 1;
    for (size_t i = 1; is_sound && i < array->sizes.count; i++) {
        array->row *= array->sizes.each[i];
        is_sound = array->row <= INT32_MAX;
    }
    return is_sound || refuse(array, "size", stated ? stated : "");
}

/* Sets `*index` where the node has that attribute. */
static bool read_place(const struct array *array, const xmlNode *node, const char *attribute, int64_t *index)
{
    const char *text = lt_xml_attribute(node, LT_NS_SOAP_ENCODING, attribute);
    struct coordinates place;
    if (!text)
        return true;
    if (!read_coordinates(lt_text_of(text), ',', &place) || place.count != array->sizes.count)
        return refuse(array, attribute, text);
    *index = place.each[0];
    for (size_t i = 1; i < place.count; i++) {
        if (place.each[i] >= array->sizes.each[i])
            return refuse(array, attribute, text);
        *index = *index * array->sizes.each[i] + place.each[i];
    }
    return true;
}

static bool lengthen(const struct array *array, int64_t count)
{
    struct lt_codec *codec = &array->decoder->codec;
    if (count > (int64_t)array->items->list.count &&
        !lt_codec_count_values(codec, (size_t)count - array->items->list.count))
        return false;
    while ((int64_t)array->items->list.count < count)
        lt_list_add(codec->arena, array->items, &lt_null);
    return true;
}

/* The type that the array states for items which state none, or NULL. */
static const struct lt_schema_type *stated_item_type(const struct array *array)
{
    const xmlNode *node = array->from->node;
    const char *stated = lt_xml_attribute(node, LT_NS_SOAP_ENCODING, "arrayType");
    if (!stated)
        stated = lt_xml_attribute(node, LT_NS_SOAP_ENCODING_12, "itemType");
    if (!stated || strchr(stated, '[') != strrchr(stated, '['))
        return NULL;
    return lt_decode_type_named(&array->decoder->codec, node, (struct lt_text){stated, strcspn(stated, "[")});
}

/* `item` is NULL where the schema does not say what the items are. */
static bool read_items(const struct array *array, const struct lt_element *item)
{
    const struct lt_schema_type *type = item ? item->type : array->decoder->codec.root->type->schema->any_type;
    const struct lt_schema_type *implied = stated_item_type(array);
    int64_t index = 0;
    if (!read_place(array, array->from->node, "offset", &index))
        return false;
    LT_EACH_ELEMENT (child, array->from->node) {
        if (!read_place(array, child, "position", &index) || !lengthen(array, index + 1))
            return false;
        struct lt_path path = {array->from->path, .index = (size_t)index};
        if (array->items->list.items[index]->kind != LT_NULL)
            return lt_codec_fail(&array->decoder->codec, &path, " is given twice");
        const struct lt_value *value =
            lt_decode_element(array->decoder, type, &(struct lt_input){child, item, &path, implied});
        if (!value)
            return false;
        array->items->list.items[index++] = value;
    }
    return true;
}

/* A grid with a size of 0 has only its sizes to tell its rows by. They are all alike, and so share one list. */
static const struct lt_value *rows_without_items(const struct array *array, size_t dimension, size_t copies)
{
    struct lt_codec *codec = &array->decoder->codec;
    struct lt_value *rows = lt_list_new(codec->arena);
    size_t count = (size_t)array->sizes.each[dimension];
    if (!count)
        return rows;
    const struct lt_value *row =
        lt_codec_count_values(codec, copies * count) ? rows_without_items(array, dimension + 1, copies * count) : NULL;
    while (row && rows->list.count < count)
        lt_list_add(codec->arena, rows, row);
    return row ? rows : NULL;
}

/* Folds the items into lists, from the last dimension outwards. */
static const struct lt_value *fold(const struct array *array)
{
    struct lt_codec *codec = &array->decoder->codec;
    int64_t count = (int64_t)array->items->list.count;
    if (count && !array->row) {
        lt_codec_fail(codec, array->from->path, ": this array has items, and a size of 0");
        return NULL;
    }
    if (!array->row)
        return rows_without_items(array, 0, 1);
    if (count && !lengthen(array, (count + array->row - 1) / array->row * array->row))
        return NULL;
    const struct lt_value *flat = array->items;
    for (size_t dimension = array->sizes.count; dimension-- > 1;) {
        struct lt_value *rows = lt_list_new(codec->arena);
        struct lt_value *row = NULL;
        for (size_t i = 0; i < flat->list.count; i++) {
            if (i % (size_t)array->sizes.each[dimension] == 0)
                lt_list_add(codec->arena, rows, row = lt_list_new(codec->arena));
            lt_list_add(codec->arena, row, flat->list.items[i]);
        }
        if (!lt_codec_count_values(codec, rows->list.count))
            return NULL;
        flat = rows;
    }
    return flat;
}

/* Each of the two is a grid of that rank already, so their first rows tell. */
static bool have_same_sizes(const struct lt_value *one, const struct lt_value *other, size_t rank)
{
    if (!rank || one->kind != LT_LIST || other->kind != LT_LIST)
        return !rank || (one->kind != LT_LIST && other->kind != LT_LIST);
    return one->list.count == other->list.count &&
           (!one->list.count || have_same_sizes(one->list.items[0], other->list.items[0], rank - 1));
}

/* Some senders write a grid as an array of its rows, each of which has `rank` dimensions. */
static bool check_rows(const struct array *array, size_t rank)
{
    const struct lt_value *rows = array->items;
    for (struct lt_path path = {array->from->path, .index = 1}; path.index < rows->list.count; path.index++)
        if (!have_same_sizes(rows->list.items[0], rows->list.items[path.index], rank))
            return lt_codec_fail(&array->decoder->codec, &path, ": this row differs in size from the first");
    return true;
}

bool lt_is_array(const xmlNode *node)
{
    return lt_xml_attribute(node, LT_NS_SOAP_ENCODING, "arrayType") ||
           lt_xml_attribute(node, LT_NS_SOAP_ENCODING_12, "itemType") ||
           lt_xml_attribute(node, LT_NS_SOAP_ENCODING_12, "arraySize");
}

const struct lt_value *lt_decode_array(struct lt_decoder *decoder, const struct lt_schema_type *type,
                                       const struct lt_input *from)
{
    struct lt_codec *codec = &decoder->codec;
    struct array array = {decoder, from, .items = lt_list_new(codec->arena)};
    if (lt_xml_has_text(from->node)) {
        lt_codec_fail(codec, from->path, ": expected a list, found text");
        return NULL;
    }
    if (!read_sizes(&array))
        return NULL;
    size_t unstated = codec->is_encoded && type->rank > array.sizes.count ? type->rank - array.sizes.count : 0;
    const struct lt_element *item = NULL;
    for (size_t i = 0; i < array.sizes.count && type->shape != LT_SHAPE_ANY; i++) {
        if (!type->rank) {
            lt_codec_fail(codec, from->path, ": this array has more dimensions than its type");
            return NULL;
        }
        item = type->fields[0]->element;
        type = item->type;
    }
    const struct lt_value *grid = read_items(&array, item) ? fold(&array) : NULL;
    return grid && check_rows(&array, unstated) ? grid : NULL;
}
