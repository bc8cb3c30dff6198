/* Users' text, made to fit a box. */
#include "base/secrets.h"
#include "workflow/chart/parts.h"
#include "workflow/discretion.h"
#include "workflow/formula.h"

#define ELLIPSIS "\xE2\x80\xA6"

enum {
    LONGEST_VALUE = 500,
    FIRST_WIDE_CHARACTER = 0x1100,
};

/* In hundredths of the type's size. */
static int width_of(int32_t character)
{
    if (character >= FIRST_WIDE_CHARACTER)
        return 105;
    if (character <= 0 || character >= 0x80)
        return 70;
    if (strchr("ijlI.,:;'!|/ ", character))
        return 33;
    if (strchr("frt()[]-\"", character))
        return 43;
    if (strchr("mwMW@%", character))
        return 98;
    if (strchr("=<>+&#~^", character))
        return 84;
    return character >= 'A' && character <= 'Z' ? 74 : 64;
}

int lt_lettering_width(const char *text, int size)
{
    struct lt_text all = lt_text_of(text ? text : "");
    int width = 0;
    for (size_t at = 0; at < all.size;)
        width += width_of(lt_utf8_next(all, &at));
    return (width * size + 99) / 100;
}

const char *lt_lettering_fit(struct lt_arena *arena, const char *text, int size, int room)
{
    if (!text)
        return NULL;
    struct lt_text all = lt_text_trim(lt_text_of(text));
    struct lt_buffer line = {0};
    size_t cut = 0;
    int left = room * 100 / size;
    for (size_t at = 0; at < all.size && left >= 0;) {
        size_t start = at;
        int32_t character = lt_utf8_next(all, &at);
        if (character > ' ')
            lt_buffer_add(&line, all.data + start, at - start);
        else if (line.size && line.data[line.size - 1] != ' ')
            lt_buffer_add_byte(&line, ' ');
        else
            continue;
        left -= width_of(character > ' ' ? character : ' ');
        cut = left >= width_of(FIRST_WIDE_CHARACTER) ? line.size : cut;
    }
    if (left < 0) {
        line.size = cut;
        lt_buffer_add_string(&line, ELLIPSIS);
    }
    return lt_buffer_finish(&line, arena).data;
}

static void add_scalar(struct lt_buffer *out, struct lt_text text)
{
    size_t end = 0;
    while (end < text.size && out->size + end < LONGEST_VALUE)
        lt_utf8_next(text, &end);
    lt_buffer_add(out, text.data, end);
}

/* Whether it says only where its value comes from. */
static bool is_reference(const struct lt_node *scalar)
{
    const char *text = scalar->text.data;
    return lt_is_expression_text(text) && strchr(text, '$') && !strpbrk(text, "'\"");
}

/* What a member or an item of the field's value is a value of. */
static struct lt_field field_within(struct lt_field field, const struct lt_node *part)
{
    if (field.is_sensitive || !field.type)
        return field;
    const struct lt_type *type = lt_type_required(field.type);
    if (!part->key)
        return (struct lt_field){.type = type->item};
    const struct lt_field *member = lt_type_field(type, part->key->text.data);
    return member ? *member : (struct lt_field){0};
}

static void add_value(struct lt_buffer *out, const struct lt_node *value, struct lt_field field)
{
    if (value->kind == LT_NODE_SCALAR) {
        bool is_secret = field.is_sensitive || (field.type && lt_type_has_secrets(field.type));
        add_scalar(out, is_secret && !is_reference(value) ? LT_TEXT(LT_MASK) : value->text);
        return;
    }
    if (lt_node_is_secret(value))
        field = (struct lt_field){0};
    bool is_mapping = value->kind == LT_NODE_MAPPING;
    lt_buffer_add_byte(out, is_mapping ? '{' : '[');
    for (size_t i = 0; i < value->count && out->size < LONGEST_VALUE; i++) {
        lt_buffer_add_string(out, i ? ", " : "");
        if (is_mapping) {
            add_scalar(out, value->children[i]->key->text);
            lt_buffer_add_string(out, ": ");
        }
        add_value(out, value->children[i], field_within(field, value->children[i]));
    }
    if (out->size < LONGEST_VALUE)
        lt_buffer_add_byte(out, is_mapping ? '}' : ']');
}

const char *lt_lettering_of_field(struct lt_arena *arena, const struct lt_node *value, const struct lt_field *field)
{
    if (!value || (value->is_plain && !value->text.size))
        return NULL;
    struct lt_buffer out = {0};
    add_value(&out, value, field ? *field : (struct lt_field){0});
    if (out.size >= LONGEST_VALUE)
        lt_buffer_add_string(&out, ELLIPSIS);
    return lt_buffer_finish(&out, arena).data;
}

const char *lt_lettering_of(struct lt_arena *arena, const struct lt_node *value)
{
    return lt_lettering_of_field(arena, value, NULL);
}
