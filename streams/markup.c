#include "streams/markup.h"

#include "base/json.h"
#include "eventing/markup/markup.h"

const struct lt_value *lt_run_markup(struct lt_arena *arena, const struct lt_record_run *run, struct lt_name element)
{
    struct lt_value *elements = lt_list_new(arena);
    struct lt_text rest = run->bytes;
    for (int64_t i = 0; i < run->count; i++) {
        struct lt_arena *scratch = lt_arena_new();
        struct lt_buffer out = {0};
        lt_event_write_body(
            &out, &(struct lt_event){.body = lt_record_decode(scratch, run->layout, rest, true), .element = element});
        lt_list_add(arena, elements, lt_value_text(arena, LT_XML, lt_text_copy(arena, lt_buffer_text(&out))));
        rest = lt_text_from(rest, lt_record_measure(run->layout, rest).size);
        lt_buffer_free(&out);
        lt_arena_free(scratch);
    }
    return elements;
}

static const struct lt_value *read_value(const struct lt_conversion *conversion, const struct lt_type *type,
                                         const xmlNode *element);

/* What the type does not expect is kept, for the conversion to refuse by name. */
static const struct lt_value *read_record(const struct lt_conversion *conversion, const struct lt_type *type,
                                          const xmlNode *element)
{
    struct lt_arena *arena = conversion->arena;
    if (!lt_conversion_charge(conversion, type, xmlChildElementCount((xmlNode *)element)))
        return NULL;
    struct lt_value *record = lt_record_new(arena);
    struct lt_value **lists = LT_NEW_ARRAY(arena, struct lt_value *, type->field_count);
    LT_EACH_ELEMENT (child, element) {
        const struct lt_field *field = lt_type_field(type, lt_xml_local(child));
        const struct lt_type *own = field ? lt_type_required(field->type) : lt_type_builtin(LT_TYPE_STRING);
        bool is_item = field && own->kind == LT_TYPE_LIST &&
                       !(lt_element_is_nil(child) && own != field->type && own->item->kind != LT_TYPE_OPTIONAL);
        const struct lt_value *value = read_value(conversion, is_item ? own->item : own, child);
        if (!value)
            return NULL;
        struct lt_value **list = is_item ? &lists[field - type->fields] : NULL;
        if (!list || !*list)
            lt_record_add(arena, record, lt_xml_local(child), list ? *list = lt_list_new(arena) : value);
        if (list)
            lt_list_add(arena, *list, value);
    }
    lt_record_merge_repeats(arena, record);
    return record;
}

static const struct lt_value *read_items(const struct lt_conversion *conversion, const struct lt_type *type,
                                         const xmlNode *element)
{
    struct lt_value *list = lt_list_new(conversion->arena);
    LT_EACH_ELEMENT (child, element) {
        const struct lt_value *item = read_value(conversion, type->item, child);
        if (!item)
            return NULL;
        lt_list_add(conversion->arena, list, item);
    }
    return list;
}

static const struct lt_value *read_value(const struct lt_conversion *conversion, const struct lt_type *type,
                                         const xmlNode *element)
{
    struct lt_arena *arena = conversion->arena;
    const xmlNode *child = lt_xml_element_from(element->children);
    type = lt_type_required(type);
    if (lt_element_is_nil(element))
        return &lt_null;
    if (type->kind == LT_TYPE_RECORD)
        return read_record(conversion, type, element);
    if (type->kind == LT_TYPE_LIST)
        return read_items(conversion, type, element);
    if (child && type->kind == LT_TYPE_XML && !lt_xml_element_from(child->next))
        return lt_xml_element_value(arena, child);
    if (child) {
        lt_error_set(conversion->error, LT_INVALID_INPUT, "%s: expected %s, found elements", lt_xml_local(element),
                     type->kind == LT_TYPE_ANY ? "JSON" : lt_type_expectation(arena, type));
        return NULL;
    }
    struct lt_text text = lt_xml_text(arena, element);
    if (type->kind != LT_TYPE_ANY)
        return lt_value_text(arena, LT_STRING, text);
    const struct lt_value *value = lt_json_read(arena, text, conversion->limits, conversion->error);
    if (!value)
        lt_error_locate(conversion->error, "%s", lt_xml_local(element));
    return value;
}

bool lt_record_of_markup(struct lt_buffer *out, const struct lt_layout *layout, const xmlNode *element,
                         const struct lt_limits *limits, struct lt_allowance *work, struct lt_error *error)
{
    struct lt_conversion conversion = {lt_arena_new(), error, limits, LT_FROM_CALLER, work};
    const struct lt_value *record = read_record(&conversion, layout->type, element);
    conversion.work = NULL; /* the same records again */
    bool is_added = record && lt_record_encode(out, layout, record, &conversion);
    lt_arena_free(conversion.arena);
    return is_added;
}
