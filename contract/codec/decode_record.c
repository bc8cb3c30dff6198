/* Decodes an element of a complex type: its attributes and children go to their fields, in any order. */
#include "contract/codec/decode.h"

#include "base/scalar.h"

struct gathering {
    struct lt_decoder *decoder;
    const struct lt_schema_type *type;
    const struct lt_input *from;
    struct lt_slot *slots;
    size_t last;     /* the field of the child before */
    size_t position; /* how many children came before */
    size_t misnamed; /* how many of them were taken by their position */
};

static void put(const struct gathering *gathering, const struct lt_schema_field *field, const struct lt_value *value)
{
    struct lt_arena *arena = gathering->decoder->codec.arena;
    struct lt_slot *slot = &gathering->slots[field->index];
    slot->count++;
    if (field->most == 1) {
        slot->value = value;
        return;
    }
    if (!slot->value)
        slot->value = lt_list_new(arena);
    lt_list_add(arena, (struct lt_value *)slot->value, value);
}

static bool refuse_stranger(const struct gathering *gathering, struct lt_name name, enum lt_role role)
{
    const struct lt_codec *codec = &gathering->decoder->codec;
    const struct lt_schema_type *type = gathering->type;
    for (size_t i = 0; i < type->field_count; i++) {
        const struct lt_schema_field *field = type->fields[i];
        if (!field->element || !lt_same(field->element->name.local, name.local))
            continue;
        struct lt_path path = {gathering->from->path, field->key};
        const char *ns = field->element->name.ns;
        if (field->role != role)
            return lt_codec_fail(codec, &path, ": expected %s",
                                 role == LT_ROLE_ELEMENT ? "an attribute, found an element"
                                                         : "an element, found an attribute");
        return lt_codec_fail(codec, &path, " is %s%s: expected it in %s%s",
                             name.ns ? "in the namespace " : "unqualified",
                             name.ns ? lt_quote(codec->error->arena, lt_text_of(name.ns)) : "",
                             ns ? "the namespace " : "no namespace", ns ? ns : "");
    }
    return lt_codec_unknown(codec, gathering->from->path, type, name.local);
}

static bool gather_declared_attribute(const struct gathering *gathering, const struct lt_schema_field *field,
                                      struct lt_text text)
{
    struct lt_path room;
    struct lt_input from = {gathering->from->node, field->element,
                            lt_field_path(gathering->type, field, gathering->from->path, &room)};
    const struct lt_value *value = lt_decode_simple(gathering->decoder, field->element->type->simple, text, &from);
    if (value)
        put(gathering, field, value);
    return value != NULL;
}

static bool gather_other_attribute(const struct gathering *gathering, const xmlAttr *attribute)
{
    struct lt_arena *arena = gathering->decoder->codec.arena;
    struct lt_slot *slot = &gathering->slots[gathering->type->other_attributes_field->index];
    struct lt_name name = lt_attribute_name(attribute);
    const char *key =
        name.ns ? lt_arena_format(arena, "{%s}%s", name.ns, name.local) : lt_arena_string(arena, name.local);
    if (!slot->value)
        *slot = (struct lt_slot){lt_record_new(arena), 1};
    lt_record_add(arena, (struct lt_value *)slot->value, key,
                  lt_scalar_parse(arena, LT_STRING, lt_attribute_text(attribute)));
    return lt_decode_count_copy(gathering->decoder, strlen(key));
}

/* An undeclared attribute in a namespace belongs to another layer, as wsu:Id and encodingStyle do. */
static bool gather_attribute(const struct gathering *gathering, const xmlAttr *attribute)
{
    const struct lt_schema_type *type = gathering->type;
    struct lt_name name = lt_attribute_name(attribute);
    const struct lt_schema_field *field =
        lt_names_find(type->schema->names, (struct lt_symbol){LT_SYMBOL_ATTRIBUTE, name, type});
    if (field)
        return gather_declared_attribute(gathering, field, lt_attribute_text(attribute));
    if (type->holds_parts || lt_is_encoding_attribute(&gathering->decoder->codec, attribute))
        return true;
    if (type->other_attributes_field && !lt_same(name.ns, LT_NS_INSTANCE) && !lt_same(name.ns, LT_NS_SERIALIZATION))
        return gather_other_attribute(gathering, attribute);
    return name.ns || refuse_stranger(gathering, name, LT_ROLE_ATTRIBUTE);
}

static bool gather_attributes(const struct gathering *gathering)
{
    const struct lt_schema_type *type = gathering->type;
    for (const xmlAttr *attribute = gathering->from->node->properties; attribute; attribute = attribute->next)
        if (!gather_attribute(gathering, attribute))
            return false;
    for (size_t i = type->child_field_count; i < type->field_count; i++) {
        const struct lt_schema_field *field = type->fields[i];
        if (gathering->slots[i].count || field->least || !field->element || !field->element->preset)
            continue;
        struct lt_text preset = lt_text_of(field->element->preset);
        if (!lt_decode_count_copy(gathering->decoder, preset.size))
            return false;
        /* A default that is no value of its type is the schema's fault, and not the message's. */
        struct lt_error *error = gathering->decoder->codec.error;
        if (!gather_declared_attribute(gathering, field, preset) && error->kind == LT_LIMIT_EXCEEDED)
            return false;
        lt_error_clear(error);
    }
    return true;
}

/* Children mostly come in the schema's order, so the field before and the one after it are tried first. */
static const struct lt_schema_field *field_of(struct gathering *gathering, struct lt_name name)
{
    const struct lt_schema_type *type = gathering->type;
    for (size_t i = gathering->last; i < gathering->last + 2 && i < type->child_field_count; i++)
        if (type->fields[i]->element && lt_name_equal(type->fields[i]->element->name, name))
            return type->fields[i];
    return lt_names_find(type->schema->names, (struct lt_symbol){LT_SYMBOL_ELEMENT, name, type});
}

/* Stacks disagree on whether parts and encoded accessors have a namespace. */
static const struct lt_schema_field *field_by_local_name(const struct lt_schema_type *type, const char *local)
{
    const struct lt_schema_field *field =
        lt_names_find(type->schema->names, (struct lt_symbol){LT_SYMBOL_KEY, {.local = local}, type});
    return field && field->role == LT_ROLE_ELEMENT ? field : NULL;
}

/* The name of a return value means nothing (SOAP 1.1 §7.1), and a caller that knows no WSDL sends its arguments in
 * order, under names of its own. */
static const struct lt_schema_field *field_by_position(struct gathering *gathering)
{
    const struct lt_codec *codec = &gathering->decoder->codec;
    size_t position = gathering->position;
    if (!gathering->type->holds_parts || gathering->from->element->is_unwritten ||
        position >= gathering->type->field_count || position != gathering->misnamed ||
        !(codec->is_reply ? position == 0 : codec->is_encoded))
        return NULL;
    gathering->misnamed++;
    return gathering->type->fields[position];
}

/* SOAP 1.2 names the return value in an element of its own, and targets of references follow the parts. */
static bool is_no_part(const struct gathering *gathering, const xmlNode *child)
{
    return gathering->type->holds_parts &&
           (lt_xml_is(child, LT_NS_SOAP_RPC, "result") ||
            (gathering->decoder->codec.is_encoded && lt_xml_attribute(child, NULL, "id") &&
             !field_by_local_name(gathering->type, lt_xml_local(child))));
}

static const struct lt_value *keep_as_xml(struct lt_decoder *decoder, const xmlNode *node)
{
    struct lt_buffer out = {0};
    lt_xml_write_element(&out, node);
    struct lt_text text = lt_buffer_finish(&out, decoder->codec.arena);
    return lt_decode_count_copy(decoder, text.size) ? lt_value_text(decoder->codec.arena, LT_XML, text) : NULL;
}

static bool gather_child(struct gathering *gathering, const xmlNode *child)
{
    const struct lt_schema_type *type = gathering->type;
    struct lt_name name = lt_xml_name(child);
    const struct lt_schema_field *field = field_of(gathering, name);
    if (!field && (gathering->decoder->codec.is_encoded || type->holds_parts))
        field = field_by_local_name(type, name.local);
    if (!field)
        field = field_by_position(gathering);
    gathering->position++;
    if ((!field || gathering->slots[field->index].count == field->most) && lt_schema_admits(type, name.ns))
        field = type->wildcard_field;
    if (!field)
        return refuse_stranger(gathering, name, LT_ROLE_ELEMENT);
    size_t count = gathering->slots[field->index].count;
    if (count == field->most)
        return lt_codec_miscount(&gathering->decoder->codec, gathering->from->path, type, field, count + 1);
    gathering->last = field->index;

    struct lt_path room;
    struct lt_path item = {lt_field_path(type, field, gathering->from->path, &room), .index = count};
    struct lt_input from = {child, field->element, field->most > 1 ? &item : item.parent};
    const struct lt_value *value = field->element ? lt_decode_element(gathering->decoder, field->element->type, &from)
                                                  : keep_as_xml(gathering->decoder, child);
    if (value)
        put(gathering, field, value);
    return value != NULL;
}

static bool gather_content(struct gathering *gathering)
{
    const struct lt_codec *codec = &gathering->decoder->codec;
    const struct lt_schema_type *type = gathering->type;
    const struct lt_input *from = gathering->from;
    if (type->simple) {
        const struct lt_value *value = lt_decode_text(gathering->decoder, type->simple, from);
        if (value)
            put(gathering, type->text_field, value);
        return value != NULL;
    }
    if (lt_xml_has_text(from->node)) {
        struct lt_text text = lt_xml_text(codec->arena, from->node);
        if (!type->text_field)
            return lt_codec_mismatch(codec, from->path, lt_codec_expectation(codec, type),
                                     lt_value_text(codec->arena, LT_STRING, lt_text_trim(text)));
        put(gathering, type->text_field, lt_scalar_parse(codec->arena, LT_STRING, text));
    }
    LT_EACH_ELEMENT (child, from->node)
        if (!is_no_part(gathering, child) && !gather_child(gathering, child))
            return false;
    return true;
}

/* The SOAP encoding may leave out what is null (SOAP 1.1 §5.5). A request may do so only where the schema has nil,
 * or with an argument in SOAP 1.2. */
static void supply_omitted(const struct gathering *gathering)
{
    const struct lt_codec *codec = &gathering->decoder->codec;
    bool has_optional_parts = gathering->decoder->has_optional_parts && gathering->type->holds_parts;
    for (size_t i = 0; codec->is_encoded && i < gathering->type->child_field_count; i++) {
        const struct lt_schema_field *field = gathering->type->fields[i];
        if (!gathering->slots[i].count && field->least == 1 && field->most == 1 && field->element &&
            (codec->is_reply || has_optional_parts || field->element->is_nillable))
            put(gathering, field, &lt_null);
    }
}

static const struct lt_value *value_of(const struct lt_schema_field *field, const struct lt_slot *slot)
{
    if (slot->value || field->most == 1 || (field->element && field->element->keeps_absence))
        return slot->value;
    return &lt_empty_list;
}

static const struct lt_value *assemble(const struct gathering *gathering, const char *type_key)
{
    struct lt_codec *codec = &gathering->decoder->codec;
    const struct lt_schema_type *type = gathering->type;
    if (type->shape != LT_SHAPE_RECORD) {
        const struct lt_value *wrapped = value_of(type->fields[0], gathering->slots);
        if (wrapped && type->shape == LT_SHAPE_ENTRIES)
            return lt_decode_entries(gathering->decoder, wrapped, gathering->from->path);
        return wrapped ? wrapped : &lt_null;
    }
    struct lt_value *record = lt_record_new(codec->arena);
    if (type_key)
        lt_record_add(codec->arena, record, LT_KEY_TYPE, lt_value_text(codec->arena, LT_STRING, lt_text_of(type_key)));
    for (size_t i = 0; i < type->field_count; i++)
        lt_record_add(codec->arena, record, type->fields[i]->key, value_of(type->fields[i], &gathering->slots[i]));
    return lt_codec_count_values(codec, record->record.count) ? record : NULL;
}

const struct lt_value *lt_decode_record(struct lt_decoder *decoder, const struct lt_schema_type *type,
                                        const char *type_key, const struct lt_input *from)
{
    struct lt_slot on_stack[LT_SLOTS_ON_STACK];
    struct gathering gathering = {decoder, type, from, lt_slots_take(&decoder->codec, type, on_stack)};
    if (!gathering.slots)
        return NULL;
    const struct lt_value *value = NULL;
    bool is_gathered = gather_attributes(&gathering) && gather_content(&gathering);
    supply_omitted(&gathering);
    if (is_gathered && lt_content_check(&decoder->codec, type, gathering.slots, from->path))
        value = assemble(&gathering, type_key);
    lt_slots_release(gathering.slots, on_stack);
    return value;
}
