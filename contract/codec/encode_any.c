/* Encodes a value as an xs:anyType. Scalars say their type. Records, lists and XML do so with the types of our own
 * schemas, and go untyped where a schema has none for them. */
#include "contract/codec/encode.h"

const struct lt_schema_type *lt_encode_any_type(const struct lt_schema *schema, const struct lt_value *value)
{
    const struct lt_schema_type *type = schema->any_record;
    if (value->kind < LT_XML || value->kind == LT_BLOB)
        type = schema->scalars[value->kind == LT_BLOB ? LT_BYTES : value->kind];
    else if (value->kind != LT_RECORD)
        type = value->kind == LT_XML ? schema->any_xml : schema->any_list;
    return type ? type : schema->any_type;
}

static struct lt_element any_element(const struct lt_encoder *encoder, const char *local)
{
    return (struct lt_element){
        {encoder->default_ns, local}, encoder->codec.root->type->schema->any_type, .is_nillable = true};
}

static bool write_untyped_member(struct lt_encoder *encoder, const struct lt_member *member,
                                 const struct lt_path *outer)
{
    struct lt_path path = {outer, member->name};
    struct lt_element element = any_element(encoder, member->name);
    struct lt_name name;
    if (lt_same(member->name, LT_KEY_TEXT))
        return lt_encode_simple(encoder, element.type->schema->scalars[LT_STRING]->simple, NULL,
                                &(struct lt_output){member->value, NULL, &path});
    if (member->name[0] == '{' || !lt_simple_split_name(encoder->codec.arena, lt_text_of(member->name), &name))
        return lt_codec_fail(&encoder->codec, &path, " cannot name an element");
    if (member->value->kind != LT_LIST || encoder->codec.is_encoded)
        return lt_encode_element(encoder, &(struct lt_output){member->value, &element, &path});
    for (struct lt_path item = {&path}; item.index < member->value->list.count; item.index++)
        if (!lt_encode_element(encoder, &(struct lt_output){member->value->list.items[item.index], &element, &item}))
            return false;
    return true;
}

bool lt_encode_untyped(struct lt_encoder *encoder, const struct lt_output *output)
{
    const struct lt_value *value = output->value;
    if (value->kind == LT_XML)
        return lt_encode_xml(encoder, output->element->type, value, output->path);
    if (value->kind == LT_LIST)
        return write_untyped_member(encoder, &(struct lt_member){"item", value}, output->path);
    for (size_t i = 0; value->kind == LT_RECORD && i < value->record.count; i++)
        if (!write_untyped_member(encoder, &value->record.members[i], output->path))
            return false;
    return true;
}

bool lt_encode_entries(struct lt_encoder *encoder, const struct lt_schema_type *type, const struct lt_output *output)
{
    struct lt_xml_writer *writer = &encoder->writer;
    const struct lt_value *record = output->value;
    if (record->kind != LT_RECORD)
        return lt_codec_mismatch(&encoder->codec, output->path, "a record", record);
    struct lt_element name = {{type->name.ns, "name"}, type->schema->scalars[LT_STRING]};
    struct lt_element value = {{type->name.ns, "value"}, type->schema->any_type, .is_nillable = true};
    const char *outer_ns = encoder->default_ns;
    encoder->default_ns = type->name.ns;
    for (size_t i = 0; i < record->record.count; i++) {
        const struct lt_member *member = &record->record.members[i];
        struct lt_value key = {.kind = LT_STRING, .text = lt_text_of(member->name)};
        struct lt_path path = {output->path, member->name};
        lt_xml_start(writer, "entry");
        if (!lt_same(outer_ns, type->name.ns))
            lt_xml_set(writer, "xmlns", type->name.ns ? type->name.ns : "");
        if (!lt_encode_element(encoder, &(struct lt_output){&key, &name, &path}) ||
            !lt_encode_element(encoder, &(struct lt_output){member->value, &value, &path}))
            return false;
        lt_xml_end(writer, "entry");
    }
    encoder->default_ns = outer_ns;
    return true;
}
