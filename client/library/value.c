#include "client/library/value.h"

#include "base/json.h"
#include "base/scalar.h"
#include "base/xml.h"

_Static_assert((int)LATHER_NIL == LT_NULL && (int)LATHER_DECIMAL == LT_DECIMAL && (int)LATHER_RECORD == LT_RECORD,
               "the public kinds have the numbers of our own");

const lather_value *lt_value_to_public(const struct lt_value *value)
{
    return (const lather_value *)value;
}

/* NULL unless the value is of that kind. */
static struct lt_value *as(enum lt_kind kind, const lather_value *value)
{
    return (int)lather_value_kind(value) == (int)kind ? (struct lt_value *)lt_value_from_public(value) : NULL;
}

int lather_api_version(void)
{
    return LATHER_API_VERSION;
}

const char *lather_version(void)
{
    return LATHER_VERSION;
}

lather_arena *lather_arena_new(void)
{
    return lt_arena_to_public(lt_arena_new());
}

void lather_arena_free(lather_arena *arena)
{
    lt_arena_free(lt_arena_from_public(arena));
}

enum lather_kind lather_value_kind(const lather_value *value)
{
    return value ? (enum lather_kind)lt_value_from_public(value)->kind : LATHER_ABSENT;
}

bool lather_value_boolean(const lather_value *value)
{
    const struct lt_value *truth = as(LT_BOOLEAN, value);
    return truth && truth->boolean;
}

int64_t lather_value_long(const lather_value *value)
{
    const struct lt_value *number = as(LT_LONG, value);
    return number ? number->integer : 0;
}

double lather_value_double(const lather_value *value)
{
    const struct lt_value *number = as(LT_DOUBLE, value);
    return number ? number->real : (double)lather_value_long(value);
}

const char *lather_value_text(const lather_value *value, size_t *size)
{
    const struct lt_value *own = lt_value_from_public(value);
    struct lt_text text = own && lt_kind_has_text(own->kind) ? own->text : (struct lt_text){0};
    if (size)
        *size = text.size;
    return text.data;
}

size_t lather_value_count(const lather_value *value)
{
    const struct lt_value *list = as(LT_LIST, value);
    const struct lt_value *record = as(LT_RECORD, value);
    return list ? list->list.count : record ? record->record.count : 0;
}

const lather_value *lather_value_at(const lather_value *value, size_t index)
{
    if (index >= lather_value_count(value))
        return NULL;
    const struct lt_value *own = lt_value_from_public(value);
    return lt_value_to_public(own->kind == LT_LIST ? own->list.items[index] : own->record.members[index].value);
}

const char *lather_value_name_at(const lather_value *record, size_t index)
{
    const struct lt_value *own = as(LT_RECORD, record);
    return own && index < own->record.count ? own->record.members[index].name : NULL;
}

const lather_value *lather_value_get(const lather_value *record, const char *name)
{
    return lt_value_to_public(lt_record_get(lt_value_from_public(record), name));
}

const lather_value *lather_new_nil(lather_arena *arena)
{
    (void)arena;
    return lt_value_to_public(&lt_null);
}

const lather_value *lather_new_boolean(lather_arena *arena, bool truth)
{
    (void)arena;
    return lt_value_to_public(lt_value_boolean(truth));
}

const lather_value *lather_new_long(lather_arena *arena, int64_t integer)
{
    return lt_value_to_public(lt_value_long(lt_arena_from_public(arena), integer));
}

const lather_value *lather_new_double(lather_arena *arena, double real)
{
    return lt_value_to_public(lt_value_double(lt_arena_from_public(arena), real));
}

const lather_value *lather_new_text(lather_arena *arena, enum lather_kind kind, const char *text, size_t size)
{
    struct lt_arena *own = lt_arena_from_public(arena);
    struct lt_error ignored = {.arena = own};
    struct lt_text content = {text, size};
    if (!text || kind < LATHER_DECIMAL || kind > LATHER_XML || (kind != LATHER_BYTES && !lt_is_utf8(content)))
        return NULL;
    if (kind == LATHER_BYTES)
        return lt_value_to_public(lt_value_text(own, LT_BYTES, lt_text_copy(own, content)));
    return lt_value_to_public(kind == LATHER_XML ? lt_xml_value(own, content, &lt_default_limits, &ignored)
                                                 : lt_scalar_parse(own, (enum lt_kind)kind, content));
}

const lather_value *lather_new_string(lather_arena *arena, const char *string)
{
    return string ? lather_new_text(arena, LATHER_STRING, string, strlen(string)) : NULL;
}

lather_value *lather_new_list(lather_arena *arena)
{
    return (lather_value *)lt_list_new(lt_arena_from_public(arena));
}

lather_value *lather_new_record(lather_arena *arena)
{
    return (lather_value *)lt_record_new(lt_arena_from_public(arena));
}

bool lather_list_add(lather_arena *arena, lather_value *list, const lather_value *item)
{
    if (!as(LT_LIST, list) || !item)
        return false;
    lt_list_add(lt_arena_from_public(arena), as(LT_LIST, list), lt_value_from_public(item));
    return true;
}

bool lather_record_set(lather_arena *arena, lather_value *record, const char *name, const lather_value *value)
{
    if (!as(LT_RECORD, record) || !value || !name || !lt_is_utf8(lt_text_of(name)))
        return false;
    struct lt_arena *own = lt_arena_from_public(arena);
    lt_record_set(own, as(LT_RECORD, record), lt_arena_string(own, name), lt_value_from_public(value));
    return true;
}

const lather_value *lather_json_read(lather_arena *arena, const char *json, size_t size)
{
    struct lt_error ignored = {.arena = lt_arena_from_public(arena)};
    struct lt_text text = {json ? json : "", json ? size : 0};
    return lt_value_to_public(lt_json_read(ignored.arena, text, &lt_default_limits, &ignored));
}

const char *lather_json_write(lather_arena *arena, const lather_value *value)
{
    return lt_json_text(lt_arena_from_public(arena), value ? lt_value_from_public(value) : &lt_null).data;
}
