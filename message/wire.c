#include "message/wire.h"

#include <strings.h>

/* Most names that a handler asks for are absent, and their first letter shows it. */
static bool may_be_alike(const char *one, const char *other)
{
    return (*one | ' ') == (*other | ' ');
}

const char *lt_wire_get(const struct lt_wire *wire, const char *name)
{
    for (size_t i = 0; i < wire->field_count; i++)
        if (may_be_alike(wire->fields[i].name, name) && strcasecmp(wire->fields[i].name, name) == 0)
            return wire->fields[i].value;
    return NULL;
}

void lt_wire_add(struct lt_arena *arena, struct lt_wire *wire, const char *name, const char *value)
{
    *LT_PUSH(arena, wire->fields, wire->field_count) = (struct lt_wire_field){name, value};
}

struct lt_text lt_field_media_type(const char *field)
{
    struct lt_text rest = lt_text_of(field ? field : "");
    return lt_text_trim(lt_text_split(&rest, ';'));
}

/* Cuts off what stands before the next `;` that is outside quotes (RFC 9110 §5.6.6). */
static struct lt_text take_parameter(struct lt_text *rest)
{
    bool in_quotes = false;
    size_t size = 0;
    for (; size < rest->size && (in_quotes || rest->data[size] != ';'); size++) {
        if (rest->data[size] == '"')
            in_quotes = !in_quotes;
        else if (in_quotes && rest->data[size] == '\\' && size + 1 < rest->size)
            size++;
    }
    struct lt_text parameter = {rest->data, size};
    *rest = lt_text_from(*rest, size < rest->size ? size + 1 : size);
    return parameter;
}

static const char *unquote(struct lt_arena *arena, struct lt_text value)
{
    if (value.size < 2 || (value.data[0] != '"' && value.data[0] != '\'') ||
        value.data[value.size - 1] != value.data[0])
        return lt_text_copy(arena, value).data;
    char *plain = lt_arena_allocate(arena, value.size);
    for (size_t from = 1, to = 0; from + 1 < value.size; from++) {
        from += value.data[from] == '\\' && from + 2 < value.size;
        plain[to++] = value.data[from];
    }
    return plain;
}

const char *lt_field_parameter(struct lt_arena *arena, const char *field, const char *name)
{
    for (struct lt_text rest = lt_text_of(field); rest.size;) {
        struct lt_text value = take_parameter(&rest);
        if (lt_text_is_any_case(lt_text_trim(lt_text_split(&value, '=')), name))
            return unquote(arena, lt_text_trim(value));
    }
    return NULL;
}

/* RFC 9110 §12.4.2. Java leaves out the digit before the point. */
static int weight_in(struct lt_text parameters)
{
    while (parameters.size) {
        struct lt_text value = take_parameter(&parameters);
        if (!lt_text_is_any_case(lt_text_trim(lt_text_split(&value, '=')), "q"))
            continue;
        struct lt_text whole = lt_text_trim(lt_text_split(&value, '.'));
        if (whole.size && !lt_text_is(whole, "0"))
            break;
        int weight = 0;
        for (size_t i = 0; i < strlen("000"); i++)
            weight = weight * 10 + (i < value.size && lt_is_digit(value.data[i]) ? value.data[i] - '0' : 0);
        return weight;
    }
    return 1000;
}

int lt_field_weight(const char *field, const char *token)
{
    for (struct lt_text rest = lt_text_of(field ? field : ""); rest.size;) {
        struct lt_text item = lt_text_split(&rest, ',');
        if (lt_text_is_any_case(lt_text_trim(lt_text_split(&item, ';')), token))
            return weight_in(item);
    }
    return -1;
}

bool lt_field_has_token(const char *field, const char *token)
{
    return lt_field_weight(field, token) >= 0;
}
