/* Encodes one element: its name, nil, its type, and simple content. */
#include "contract/codec/encode.h"

#include "base/scalar.h"
#include "contract/contract.h"
#include "message/envelope.h"

static bool check_characters(const struct lt_codec *codec, struct lt_text text, const struct lt_path *path)
{
    int32_t character;
    if (!lt_xml_first_unfit(text, &character))
        return true;
    if (character < 0)
        return lt_codec_fail(codec, path, " is not UTF-8, so XML cannot hold it; use the type bytes");
    if (lt_path_is_sensitive(path))
        return lt_codec_fail(codec, path, " has a character that XML cannot hold; use the type bytes");
    return lt_codec_fail(codec, path, " has the character U+%04X, which XML cannot hold; use the type bytes",
                         (unsigned)character);
}

/* Adds the text of a value that fits, with a prefix in place of each QName's namespace. */
static bool add_words(struct lt_encoder *encoder, struct lt_buffer *out, const struct lt_simple *simple,
                      const struct lt_value *value)
{
    struct lt_arena *arena = encoder->codec.arena;
    for (size_t i = 0; value->kind == LT_LIST && i < value->list.count; i++) {
        const struct lt_simple *member = simple->members[0];
        const struct lt_value *item = lt_simple_fit(arena, &member, value->list.items[i]);
        lt_buffer_add_string(out, i ? " " : "");
        if (!add_words(encoder, out, member, item ? item : value->list.items[i]))
            return false;
    }
    struct lt_name name;
    if (simple->form == LT_FORM_QNAME && lt_simple_split_name(arena, value->text, &name)) {
        const char *qualified = lt_encode_name(encoder, name);
        lt_buffer_add_string(out, qualified ? qualified : "");
        return qualified != NULL;
    }
    if (value->kind != LT_LIST)
        lt_buffer_add_text(out, lt_simple_text(arena, simple, value));
    return true;
}

/* For a value whose text needs no escapes. */
static void write_plain(struct lt_encoder *encoder, const struct lt_element *element, const struct lt_value *value)
{
    struct lt_buffer *out = encoder->writer.out;
    lt_xml_add_markup(&encoder->writer, LT_TEXT(""));
    size_t start = out->size;
    lt_scalar_write(out, value);
    if ((value->kind == LT_BYTES || value->kind == LT_BLOB) && element && encoder->binaries)
        lt_binaries_note(encoder->codec.arena, encoder->binaries, element->name.local,
                         lt_text_from(lt_buffer_text(out), start));
}

bool lt_encode_simple(struct lt_encoder *encoder, const struct lt_simple *simple, const char *attribute,
                      const struct lt_output *output)
{
    const struct lt_codec *codec = &encoder->codec;
    const struct lt_simple *member = simple;
    const struct lt_value *value = lt_simple_fit(codec->arena, &member, output->value);
    if (!value)
        return lt_codec_misfit(codec, output->path, simple, output->value);
    if (!lt_codec_check_fixed(codec, output->path, output->element, simple, value))
        return false;
    if (value->kind != LT_STRING && member->form <= LT_FORM_INTEGER && !attribute &&
        (!member->pattern || value->kind == LT_BYTES || value->kind == LT_BLOB)) {
        write_plain(encoder, output->element, value);
        return true;
    }
    struct lt_text text = value->text;
    if (value->kind != LT_STRING || member->form != LT_FORM_SCALAR) {
        struct lt_buffer words = {0};
        bool is_written = add_words(encoder, &words, member, value);
        text = lt_buffer_finish(&words, codec->arena);
        if (!is_written)
            return false;
    }
    if (!check_characters(codec, text, output->path))
        return false;
    if (attribute)
        lt_xml_set(&encoder->writer, attribute, text.data);
    else
        lt_xml_add_text(&encoder->writer, text);
    return true;
}

static bool admits_all(const struct lt_schema_type *type)
{
    return !type->wildcard_count || (type->wildcards[0]->excludes && !type->wildcards[0]->count);
}

static bool check_namespace(const struct lt_codec *codec, const struct lt_schema_type *type, struct lt_text xml,
                            const struct lt_path *path)
{
    xmlDoc *document = lt_xml_parse(&(struct lt_xml_source){.bytes = xml, .limits = codec->limits}, codec->error);
    if (!document)
        return false;
    struct lt_name name = lt_xml_name(xmlDocGetRootElement(document));
    bool is_admitted = lt_schema_admits(type, name.ns) ||
                       lt_codec_fail(codec, path, ": the schema allows no element of the namespace of %s here",
                                     lt_name_text(codec->error->arena, name));
    xmlFreeDoc(document);
    return is_admitted;
}

bool lt_encode_xml(struct lt_encoder *encoder, const struct lt_schema_type *type, const struct lt_value *value,
                   const struct lt_path *path)
{
    const struct lt_codec *codec = &encoder->codec;
    if (value->kind != LT_STRING && value->kind != LT_XML)
        return lt_codec_mismatch(codec, path, "xml (one element)", value);
    if (value->kind == LT_STRING)
        value = lt_xml_value(codec->arena, value->text, codec->limits, codec->error);
    if (!value)
        return lt_codec_fail(codec, path, ": expected xml (one element): %s",
                             lt_path_is_sensitive(path) ? "found something else" : codec->error->reason);
    if (!admits_all(type) && !check_namespace(codec, type, value->text, path))
        return false;
    lt_xml_add_markup(&encoder->writer, value->text);
    return true;
}

/* The type that `_type` names, or else the declared one. NULL on failure. */
static const struct lt_schema_type *actual_type(const struct lt_codec *codec, const struct lt_output *output)
{
    const struct lt_schema_type *declared = output->element->type;
    const struct lt_schema *schema = declared->schema;
    bool is_any = declared->shape == LT_SHAPE_ANY;
    const char *key =
        (is_any && !schema->any_record) || declared->has_derived ? lt_record_string(output->value, LT_KEY_TYPE) : NULL;
    if (!key)
        return is_any ? lt_encode_any_type(schema, output->value) : declared;
    struct lt_symbol symbol = {LT_SYMBOL_KEY, {.local = key}};
    if (key[0] == '{' && lt_simple_split_name(codec->arena, lt_text_of(key), &symbol.name))
        symbol.space = LT_SYMBOL_TYPE;
    const struct lt_schema_type *type = lt_names_find(schema->names, symbol);
    if (type && (is_any || lt_schema_derives(type, declared)))
        return type;
    lt_codec_fail(codec, &(struct lt_path){output->path, LT_KEY_TYPE}, ": expected %s%s, found %s",
                  is_any ? "a type of the contract" : declared->key, is_any ? "" : " or a type derived from it",
                  lt_quote(codec->error->arena, lt_text_of(key)));
    return NULL;
}

/* Whether the element may hold a name without a prefix that must stay in no namespace. */
static bool needs_no_default(const struct lt_schema_type *type, const struct lt_output *output)
{
    if (type->wildcard_field || output->value->kind == LT_XML || (type != output->element->type && !type->name.ns))
        return true;
    for (size_t i = type->child_field_count; i < type->field_count; i++)
        if (type->fields[i]->element && lt_simple_holds_names(type->fields[i]->element->type->simple))
            return true;
    return type->simple && lt_simple_holds_names(type->simple);
}

static const char *encoding_of(const struct lt_encoder *encoder)
{
    return encoder->soap->is_strict ? LT_NS_SOAP_ENCODING_12 : LT_NS_SOAP_ENCODING;
}

static bool state_type(struct lt_encoder *encoder, struct lt_name name)
{
    return lt_encode_attribute(encoder, (struct lt_name){LT_NS_INSTANCE, "type"}, lt_encode_name(encoder, name));
}

/* Even nil may not have an abstract type (XML Schema Part 1 §3.3.4). */
static bool write_nil(struct lt_encoder *encoder, const struct lt_schema_type *type, const struct lt_output *output)
{
    const struct lt_codec *codec = &encoder->codec;
    if (!output->element->is_nillable && (!codec->is_encoded || type->holds_parts))
        return lt_codec_mismatch(codec, output->path, lt_codec_expectation(codec, type), output->value);
    const struct lt_schema_type *concrete = lt_schema_concrete(type);
    return lt_encode_attribute(encoder, (struct lt_name){LT_NS_INSTANCE, "nil"}, "true") &&
           (!concrete || concrete == type || state_type(encoder, concrete->name));
}

/* A scalar has no room for `_type`, so with one it is the `_text` of a record. */
static bool write_scalar(struct lt_encoder *encoder, const struct lt_schema_type *type, const struct lt_output *output)
{
    const struct lt_value *text = lt_record_get(output->value, LT_KEY_TEXT);
    bool is_inside = text && output->value->record.count == 1U + (lt_record_get(output->value, LT_KEY_TYPE) != NULL);
    return lt_encode_simple(encoder, type->simple, NULL,
                            &(struct lt_output){is_inside ? text : output->value, output->element, output->path});
}

/* SOAP 1.2 Part 2 §4.2.2 */
static bool name_result(struct lt_encoder *encoder)
{
    const char *tag = lt_encode_name(encoder, (struct lt_name){LT_NS_SOAP_RPC, "result"});
    const char *name = tag ? lt_encode_name(encoder, encoder->result->name) : NULL;
    lt_xml_add_element(&encoder->writer, tag, name);
    return name != NULL;
}

static bool write_content(struct lt_encoder *encoder, const struct lt_schema_type *type, const struct lt_output *output)
{
    const struct lt_codec *codec = &encoder->codec;
    if (output->value->kind == LT_NULL)
        return write_nil(encoder, type, output);
    if (type->is_abstract)
        return lt_codec_fail(codec, output->path, ": %s is abstract: name a type derived from it in " LT_KEY_TYPE,
                             lt_codec_expectation(codec, type));
    bool is_typeless = type->shape == LT_SHAPE_ANY;
    bool is_array = type->rank || (codec->is_encoded && is_typeless && output->value->kind == LT_LIST);
    struct lt_name stated = is_typeless ? (struct lt_name){0} : type->name;
    if (codec->is_encoded && is_array && (!stated.local || lt_same(stated.ns, LT_NS_SOAP_ENCODING)))
        stated = (struct lt_name){encoding_of(encoder), "Array"};
    if ((codec->is_encoded || type != output->element->type) && stated.local && !state_type(encoder, stated))
        return false;
    if (is_array)
        return lt_encode_array(encoder, type, output);
    if (codec->is_encoded && type->holds_parts && encoder->result && encoder->soap->is_strict && !name_result(encoder))
        return false;
    switch (type->shape) {
    case LT_SHAPE_SIMPLE:
        return write_scalar(encoder, type, output);
    case LT_SHAPE_ANY:
        return lt_encode_untyped(encoder, output);
    case LT_SHAPE_ENTRIES:
        return lt_encode_entries(encoder, type, output);
    default:
        return lt_encode_record(encoder, type, output);
    }
}

/* A value may share its parts, and so be far larger written out than in memory. */
static bool within_limits(const struct lt_encoder *encoder)
{
    const struct lt_codec *codec = &encoder->codec;
    if (encoder->writer.depth > codec->limits->nesting)
        return lt_fail(codec->error, LT_LIMIT_EXCEEDED, "%s would be nested deeper than %ld levels (limits.nesting)",
                       codec->root->name.local, codec->limits->nesting);
    return (int64_t)(encoder->writer.out->size - encoder->declarations_at) <= codec->limits->envelope ||
           lt_fail(codec->error, LT_LIMIT_EXCEEDED, "%s would be larger than %ld bytes (limits.envelope)",
                   codec->root->name.local, codec->limits->envelope);
}

bool lt_encode_element(struct lt_encoder *encoder, const struct lt_output *output)
{
    struct lt_xml_writer *writer = &encoder->writer;
    const struct lt_schema_type *type = actual_type(&encoder->codec, output);
    if (!type)
        return false;
    struct lt_name name = output->element->name;
    const char *outer_ns = encoder->default_ns;
    bool has_prefix = encoder->codec.is_encoded || type->holds_parts || needs_no_default(type, output);
    const char *tag = has_prefix ? lt_encode_name(encoder, name) : name.local;
    if (!tag)
        return false;
    lt_xml_start(writer, tag);
    encoder->default_ns = has_prefix ? NULL : name.ns;
    if (!lt_same(encoder->default_ns, outer_ns))
        lt_xml_set(writer, "xmlns", encoder->default_ns ? encoder->default_ns : "");
    if (writer->depth == 1)
        encoder->declarations_at = writer->out->size;
    if (writer->depth == 1 && encoder->codec.is_encoded)
        lt_xml_set(writer, LT_SOAP "encodingStyle", encoding_of(encoder));
    if (!within_limits(encoder) || !write_content(encoder, type, output))
        return false;
    lt_xml_end(writer, tag);
    encoder->default_ns = outer_ns;
    if (!writer->depth)
        lt_encode_declare_prefixes(encoder);
    return true;
}

bool lt_encode_root(struct lt_encoder *encoder, const struct lt_element *element, const struct lt_value *value,
                    const struct lt_path *path)
{
    struct lt_output output = {value ? value : &lt_empty_record, element, path};
    encoder->codec.root = element;
    return element->is_unwritten ? lt_encode_record(encoder, element->type, &output)
                                 : lt_encode_element(encoder, &output);
}

bool lt_element_encode(struct lt_buffer *out, const struct lt_element *element, const struct lt_value *value,
                       const struct lt_limits *limits, struct lt_error *error)
{
    return lt_element_encode_noting(out, NULL, element, value, limits, error);
}

bool lt_element_encode_noting(struct lt_buffer *out, struct lt_binaries *binaries, const struct lt_element *element,
                              const struct lt_value *value, const struct lt_limits *limits, struct lt_error *error)
{
    struct lt_encoder encoder = {{error->arena, limits, error, element}, {.out = out}, binaries};
    return lt_encode_root(&encoder, element, value, NULL);
}
