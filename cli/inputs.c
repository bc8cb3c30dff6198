#include "cli/inputs.h"

#include "base/file.h"
#include "base/form.h"
#include "base/json.h"

const struct lt_value *lt_read_pairs(const struct lt_invocation *invocation, size_t first)
{
    struct lt_value *pairs = lt_record_new(invocation->arena);
    for (size_t i = first; i < invocation->word_count; i++) {
        struct lt_text value = lt_text_of(invocation->words[i]);
        if (!strchr(value.data, '=') || value.data[0] == '=') {
            lt_error_set(invocation->error, LT_INVALID_INPUT, "expected name=value, found %s",
                         lt_quote(invocation->arena, value));
            return NULL;
        }
        struct lt_text name = lt_text_split(&value, '=');
        if (!lt_form_add(invocation->arena, pairs, name, value, &lt_default_limits, invocation->error))
            return NULL;
    }
    return pairs;
}

const struct lt_value *lt_read_input_file(const struct lt_invocation *invocation)
{
    const char *path = lt_option(invocation, "input", NULL);
    struct lt_text json;
    if (!path)
        return &lt_empty_record;
    if (!lt_file_read(invocation->arena, path, lt_default_limits.envelope, &json, invocation->error))
        return NULL;
    const struct lt_value *value = NULL;
    if (lt_text_starts_with(lt_text_trim(lt_text_without_bom(json)), "<"))
        lt_error_set(invocation->error, LT_INVALID_INPUT, "--input takes JSON, and this is XML");
    else
        value = lt_json_read(invocation->arena, json, &lt_default_limits, invocation->error);
    if (!value)
        lt_error_locate(invocation->error, "%s", path);
    return value;
}

static const struct lt_value *overlay_items(const struct lt_conversion *conversion, const struct lt_type *type,
                                            const struct lt_value *under, const struct lt_value *pairs,
                                            const struct lt_path *path)
{
    const struct lt_type *item = type ? lt_type_required(type)->item : NULL;
    struct lt_value *merged = lt_list_new(conversion->arena);
    for (size_t i = 0; i < pairs->list.count || i < under->list.count; i++) {
        const struct lt_value *value = i < under->list.count ? under->list.items[i] : NULL;
        if (i < pairs->list.count)
            value = lt_overlay(conversion, item, value, pairs->list.items[i], &(struct lt_path){path, .index = i});
        if (!value)
            return NULL;
        lt_list_add(conversion->arena, merged, value);
    }
    return merged;
}

const struct lt_value *lt_overlay(const struct lt_conversion *conversion, const struct lt_type *type,
                                  const struct lt_value *under, const struct lt_value *pairs,
                                  const struct lt_path *path)
{
    if (pairs->kind == LT_LIST && pairs->list.count && pairs->list.items[0]->kind == LT_RECORD && under &&
        under->kind == LT_LIST)
        return overlay_items(conversion, type, under, pairs, path);
    if (pairs->kind != LT_RECORD)
        return !type || lt_convert(conversion, type, pairs, path, &pairs) ? pairs : NULL;
    const struct lt_type *record = type ? lt_type_required(type) : NULL;
    if (record && record->kind == LT_TYPE_LIST)
        return lt_convert(conversion, type, pairs, path, &pairs) ? pairs : NULL;
    struct lt_value *merged = lt_record_new(conversion->arena);
    for (size_t i = 0; under && under->kind == LT_RECORD && i < under->record.count; i++)
        lt_record_add(conversion->arena, merged, under->record.members[i].name, under->record.members[i].value);
    for (size_t i = 0; i < pairs->record.count; i++) {
        const struct lt_member *pair = &pairs->record.members[i];
        const struct lt_field *field = record ? lt_type_field(record, pair->name) : NULL;
        const struct lt_value *value =
            lt_overlay(conversion, field ? field->type : NULL, lt_record_get(under, pair->name), pair->value,
                       &(struct lt_path){.parent = path, .name = pair->name});
        if (!value)
            return NULL;
        lt_record_set(conversion->arena, merged, pair->name, value);
    }
    return merged;
}
