#include "contract/simple.h"

#include <libxml/xmlschemastypes.h>

#include "base/convert.h"
#include "base/scalar.h"

struct lt_text lt_simple_next_word(struct lt_text *rest)
{
    while (rest->size && lt_is_space(rest->data[0]))
        *rest = lt_text_from(*rest, 1);
    struct lt_text word = {rest->data, 0};
    while (word.size < rest->size && !lt_is_space(word.data[word.size]))
        word.size++;
    *rest = lt_text_from(*rest, word.size);
    return word;
}

/* A copy with its white space dealt with (XML Schema Part 2 §4.3.6). */
static struct lt_text normalise(struct lt_arena *arena, enum lt_white_space rule, struct lt_text text)
{
    if (rule == LT_SPACE_COLLAPSE)
        text = lt_text_trim(text);
    char *copy = lt_arena_copy(arena, text.data, text.size);
    if (rule == LT_SPACE_PRESERVE)
        return (struct lt_text){copy, text.size};
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!lt_is_space(text.data[i]))
            copy[size++] = text.data[i];
        else if (rule == LT_SPACE_REPLACE || copy[size - 1] != ' ')
            copy[size++] = ' ';
    }
    copy[size] = '\0';
    return (struct lt_text){copy, size};
}

static bool is_plain_name(const char *name)
{
    return xmlValidateNCName((const xmlChar *)name, 0) == 0;
}

bool lt_simple_split_name(struct lt_arena *arena, struct lt_text text, struct lt_name *name)
{
    *name = (struct lt_name){0};
    if (memchr(text.data, '\0', text.size) || !lt_is_utf8(text))
        return false;
    /* A namespace may hold a brace, and a local name cannot. */
    const char *end = lt_text_starts_with(text, "{") ? memrchr(text.data, '}', text.size) : NULL;
    if (end) {
        size_t size = (size_t)(end - text.data);
        name->ns = size > 1 ? lt_arena_copy(arena, text.data + 1, size - 1) : NULL;
        text = lt_text_from(text, size + 1);
    }
    name->local = lt_text_copy(arena, text).data;
    return is_plain_name(name->local);
}

bool lt_simple_holds_names(const struct lt_simple *simple)
{
    for (size_t i = 0; i < simple->member_count; i++)
        if (lt_simple_holds_names(simple->members[i]))
            return true;
    return simple->form == LT_FORM_QNAME;
}

static const struct lt_value *read_name(struct lt_arena *arena, struct lt_text text, const xmlNode *scope)
{
    struct lt_name name = {NULL, lt_text_copy(arena, lt_text_trim(text)).data};
    if ((scope && !lt_xml_resolve(arena, scope, name.local, &name)) || !is_plain_name(name.local))
        return NULL;
    const char *expanded = name.ns ? lt_arena_format(arena, "{%s}%s", name.ns, name.local) : name.local;
    return lt_value_text(arena, LT_STRING, lt_text_of(expanded));
}

static const struct lt_value *read_hex(struct lt_arena *arena, struct lt_text text)
{
    if (text.size % 2)
        return NULL;
    char *bytes = lt_arena_allocate(arena, text.size / 2 + 1);
    for (size_t i = 0; i < text.size; i += 2) {
        int high = lt_hex_digit(text.data[i]);
        int low = lt_hex_digit(text.data[i + 1]);
        if (high < 0 || low < 0)
            return NULL;
        bytes[i / 2] = (char)(high << 4 | low);
    }
    return lt_value_text(arena, LT_BYTES, (struct lt_text){bytes, text.size / 2});
}

static const struct lt_value *read_integer(struct lt_arena *arena, struct lt_text text)
{
    const struct lt_value *small = lt_scalar_parse(arena, LT_LONG, text);
    return small || memchr(text.data, '.', text.size) ? small : lt_scalar_parse(arena, LT_DECIMAL, text);
}

static const struct lt_value *read_scalar(struct lt_arena *arena, const struct lt_simple *simple, struct lt_text text)
{
    if (simple->kind == LT_TYPE_STRING) {
        text = normalise(arena, simple->white_space, text);
        if (simple->lexical && xmlSchemaValidatePredefinedType(simple->lexical, (const xmlChar *)text.data, NULL) != 0)
            return NULL;
        return lt_value_text(arena, LT_STRING, text);
    }
    const struct lt_type *type = lt_type_builtin(simple->kind);
    const struct lt_value *value = lt_scalar_parse(arena, lt_type_value_kind(type), text);
    return value && simple->kind == LT_TYPE_INT ? lt_convert_scalar(arena, type, value) : value;
}

static const struct lt_value *read_list(struct lt_arena *arena, const struct lt_simple *simple, struct lt_text rest,
                                        const xmlNode *scope)
{
    struct lt_value *list = lt_list_new(arena);
    for (struct lt_text word; (word = lt_simple_next_word(&rest)).size;) {
        const struct lt_value *item = lt_simple_read(arena, simple->members[0], word, scope);
        if (!item)
            return NULL;
        lt_list_add(arena, list, item);
    }
    return list;
}

static const struct lt_value *read_form(struct lt_arena *arena, const struct lt_simple *simple, struct lt_text text,
                                        const xmlNode *scope)
{
    const struct lt_value *value = NULL;
    switch (simple->form) {
    case LT_FORM_SCALAR:
        return read_scalar(arena, simple, text);
    case LT_FORM_INTEGER:
        return read_integer(arena, text);
    case LT_FORM_HEX:
        return read_hex(arena, lt_text_trim(text));
    case LT_FORM_QNAME:
        return read_name(arena, text, scope);
    case LT_FORM_LIST:
        return read_list(arena, simple, text, scope);
    case LT_FORM_UNION:
        for (size_t i = 0; !value && i < simple->member_count; i++)
            value = lt_simple_read(arena, simple->members[i], text, scope);
    }
    return value;
}

const struct lt_value *lt_simple_read(struct lt_arena *arena, const struct lt_simple *simple, struct lt_text text,
                                      const xmlNode *scope)
{
    const struct lt_value *value = read_form(arena, simple, text, scope);
    if (!value || !simple->has_facets)
        return value;
    text = value->kind == LT_STRING ? value->text : normalise(arena, LT_SPACE_COLLAPSE, text);
    return lt_simple_meets_facets(arena, simple, value, text) ? value : NULL;
}

static const struct lt_value *fit_integer(struct lt_arena *arena, const struct lt_value *value)
{
    const struct lt_value *small = lt_convert_scalar(arena, lt_type_builtin(LT_TYPE_LONG), value);
    if (small)
        return small;
    const struct lt_value *large = lt_convert_scalar(arena, lt_type_builtin(LT_TYPE_DECIMAL), value);
    return large ? read_integer(arena, large->text) : NULL;
}

static const struct lt_value *fit_list(struct lt_arena *arena, const struct lt_simple *simple,
                                       const struct lt_value *value)
{
    struct lt_value *list = lt_list_new(arena);
    struct lt_value *words = lt_list_new(arena);
    if (value->kind != LT_LIST) {
        if (value->kind == LT_RECORD || value->kind == LT_NULL)
            return NULL;
        struct lt_text rest = lt_scalar_text(arena, value);
        for (struct lt_text word; (word = lt_simple_next_word(&rest)).size;)
            lt_list_add(arena, words, lt_scalar_parse(arena, LT_STRING, word));
        value = words;
    }
    for (size_t i = 0; i < value->list.count; i++) {
        const struct lt_simple *member = simple->members[0];
        const struct lt_value *item = lt_simple_fit(arena, &member, value->list.items[i]);
        /* An item with white space in it would arrive as several, and an empty one as none. */
        if (!item || (item->kind == LT_STRING && (!item->text.size || strpbrk(item->text.data, " \t\r\n"))))
            return NULL;
        lt_list_add(arena, list, item);
    }
    return list;
}

static const struct lt_value *fit_union(struct lt_arena *arena, const struct lt_simple **simple,
                                        const struct lt_value *value)
{
    const struct lt_simple *whole = *simple;
    for (size_t i = 0; i < whole->member_count; i++) {
        const struct lt_simple *member = whole->members[i];
        const struct lt_value *fitted = lt_simple_fit(arena, &member, value);
        if (fitted) {
            *simple = member;
            return fitted;
        }
    }
    return NULL;
}

static const struct lt_value *fit_form(struct lt_arena *arena, const struct lt_simple **chosen,
                                       const struct lt_value *value)
{
    const struct lt_simple *simple = *chosen;
    if (value->kind == LT_BLOB && simple->form != LT_FORM_SCALAR)
        return NULL;
    if (simple->form == LT_FORM_UNION)
        return fit_union(arena, chosen, value);
    if (simple->form == LT_FORM_LIST)
        return fit_list(arena, simple, value);
    if (simple->form == LT_FORM_INTEGER)
        return fit_integer(arena, value);
    value = lt_convert_scalar(arena, lt_type_builtin(simple->kind), value);
    if (!value || value->kind != LT_STRING)
        return value;
    struct lt_name name;
    if (simple->form == LT_FORM_QNAME)
        return lt_simple_split_name(arena, value->text, &name) ? value : NULL;
    return simple->white_space == LT_SPACE_PRESERVE ? value : read_scalar(arena, simple, value->text);
}

const struct lt_value *lt_simple_fit(struct lt_arena *arena, const struct lt_simple **simple,
                                     const struct lt_value *value)
{
    const struct lt_simple *declared = *simple;
    value = fit_form(arena, simple, value);
    if (!value || !declared->has_facets)
        return value;
    if (lt_simple_meets_facets(arena, declared, value, lt_simple_text(arena, *simple, value)))
        return value;
    *simple = declared;
    return NULL;
}

struct lt_text lt_simple_text(struct lt_arena *arena, const struct lt_simple *simple, const struct lt_value *value)
{
    if (simple->form != LT_FORM_HEX && value->kind != LT_LIST)
        return lt_simple_respell(arena, simple, value, lt_scalar_text(arena, value));
    struct lt_buffer out = {0};
    for (size_t i = 0; simple->form == LT_FORM_HEX && i < value->text.size; i++) {
        unsigned char byte = (unsigned char)value->text.data[i];
        lt_buffer_add_byte(&out, "0123456789ABCDEF"[byte >> 4]);
        lt_buffer_add_byte(&out, "0123456789ABCDEF"[byte & 0xF]);
    }
    for (size_t i = 0; value->kind == LT_LIST && i < value->list.count; i++) {
        lt_buffer_add_string(&out, i ? " " : "");
        lt_buffer_add_text(&out, lt_simple_text(arena, simple->members[0], value->list.items[i]));
    }
    return lt_simple_respell(arena, simple, value, lt_buffer_finish(&out, arena));
}
