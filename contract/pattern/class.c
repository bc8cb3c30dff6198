/* XML Schema Part 2, F.1. Categories are libunistring's, as libxml2's lack Chinese and Korean letters. */
#include "contract/pattern/class.h"

#include <libxml/parserInternals.h>
#include <libxml/xmlunicode.h>
#include <unictype.h>

enum {
    ASCII = 128
};

struct lt_class_item {
    enum {
        RANGE,
        CATEGORIES,
        BLOCK,
        SPACE,
        LINE_END,
        NAME_START,
        NAME_PART,
    } kind;
    bool is_negated;
    int32_t lowest;
    int32_t highest;
    uint32_t categories;
    const char *block;
};

/* The same letter in upper case is the opposite. */
static const struct {
    char letter;
    struct lt_class_item item;
} escapes[] = {
    {'s', {SPACE}},
    {'i', {NAME_START}},
    {'c', {NAME_PART}},
    {'d', {CATEGORIES, .categories = UC_CATEGORY_MASK_Nd}},
    {'w', {CATEGORIES, true, .categories = UC_CATEGORY_MASK_P | UC_CATEGORY_MASK_Z | UC_CATEGORY_MASK_C}},
};

static bool is_of_kind(const struct lt_class_item *item, int32_t character)
{
    switch (item->kind) {
    case RANGE:
        return character >= item->lowest && character <= item->highest;
    case CATEGORIES:
        return uc_is_general_category_withtable((ucs4_t)character, item->categories);
    case BLOCK:
        return xmlUCSIsBlock(character, item->block) == 1;
    case SPACE:
        return IS_BLANK(character);
    case LINE_END:
        return character == '\n' || character == '\r';
    case NAME_PART:
        if (IS_DIGIT(character) || character == '.' || character == '-' || IS_COMBINING(character) ||
            IS_EXTENDER(character))
            return true;
        break;
    case NAME_START:
        break;
    }
    return IS_LETTER(character) || character == '_' || character == ':';
}

static bool has_by_items(const struct lt_character_class *class, int32_t character, struct lt_allowance *steps)
{
    bool is_listed = false;
    lt_allowance_spend(steps, class->item_count);
    for (size_t i = 0; !is_listed && i < class->item_count; i++)
        is_listed = is_of_kind(&class->items[i], character) != class->items[i].is_negated;
    return is_listed != class->is_negated &&
           !(class->subtracted && lt_character_class_has(class->subtracted, character, steps));
}

bool lt_character_class_has(const struct lt_character_class *class, int32_t character, struct lt_allowance *steps)
{
    if (character >= ASCII)
        return has_by_items(class, character, steps);
    return character >= 0 && class->ascii[character / 64] >> character % 64 & 1;
}

/* Each of these readers moves `*at` past what it has read, and returns whether that is sound. */

static bool read_property(struct lt_arena *arena, const char **at, struct lt_class_item *item)
{
    const char *end = **at == '{' ? strchr(*at, '}') : NULL;
    if (!end)
        return false;
    struct lt_text name = lt_text_copy(arena, (struct lt_text){*at + 1, (size_t)(end - *at - 1)});
    *at = end + 1;
    if (lt_text_starts_with(name, "Is")) {
        item->kind = BLOCK;
        item->block = name.data + strlen("Is");
        return xmlUCSIsBlock(0, item->block) >= 0;
    }
    item->kind = CATEGORIES;
    item->categories = uc_general_category_byname(name.data).bitmask;
    return item->categories != 0;
}

static bool read_escape(struct lt_arena *arena, const char **at, struct lt_class_item *item)
{
    char letter = **at;
    if (!letter)
        return false;
    ++*at;
    if (strchr("nrt\\|.?*+(){}-[]^", letter)) {
        item->lowest = item->highest = letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : letter;
        return true;
    }
    for (size_t i = 0; i < LT_COUNT(escapes); i++) {
        if (letter == escapes[i].letter || letter == escapes[i].letter - 'a' + 'A') {
            *item = escapes[i].item;
            item->is_negated ^= letter != escapes[i].letter;
            return true;
        }
    }
    item->is_negated = letter == 'P';
    return (letter == 'p' || letter == 'P') && read_property(arena, at, item);
}

static bool read_item(struct lt_arena *arena, const char **at, struct lt_class_item *item)
{
    if (strchr("[]", **at))
        return false;
    size_t size = 0;
    int32_t character = lt_utf8_next((struct lt_text){*at, strnlen(*at, 4)}, &size);
    *at += size;
    item->lowest = item->highest = character;
    return character != '\\' || read_escape(arena, at, item);
}

/* A dash that cannot make a range stands for itself. */
static bool read_range(struct lt_arena *arena, const char **at, struct lt_class_item *item)
{
    if (!read_item(arena, at, item))
        return false;
    if (item->kind != RANGE || **at != '-' || strchr("[]", (*at)[1]))
        return true;
    struct lt_class_item end = {0};
    ++*at;
    if (!read_item(arena, at, &end) || end.kind != RANGE)
        return false;
    item->highest = end.lowest;
    return item->highest >= item->lowest;
}

static bool read_brackets(struct lt_arena *arena, const char **at, struct lt_character_class *class)
{
    class->is_negated = (*at)[1] == '^';
    *at += 1 + class->is_negated;
    while (**at != ']' && !((*at)[0] == '-' && (*at)[1] == '['))
        if (!read_range(arena, at, LT_PUSH(arena, class->items, class->item_count)))
            return false;
    if (**at == '-') {
        class->subtracted = lt_character_class_read(arena, *at + 1);
        if (!class->subtracted)
            return false;
        *at += 1 + class->subtracted->source.size;
    }
    return *(*at)++ == ']';
}

static bool read_class(struct lt_arena *arena, const char **at, struct lt_character_class *class)
{
    if (**at == '[')
        return read_brackets(arena, at, class);
    struct lt_class_item *item = class->items = LT_NEW(arena, struct lt_class_item);
    class->item_count = 1;
    if (**at != '.')
        return !strchr("?*+", **at) && read_item(arena, at, item);
    *item = (struct lt_class_item){LINE_END, .is_negated = true};
    ++*at;
    return true;
}

const struct lt_character_class *lt_character_class_read(struct lt_arena *arena, const char *source)
{
    struct lt_character_class *class = LT_NEW(arena, struct lt_character_class);
    const char *end = source;
    if (!read_class(arena, &end, class))
        return NULL;
    class->source = (struct lt_text){source, (size_t)(end - source)};
    for (int32_t character = 0; character < ASCII; character++)
        class->ascii[character / 64] |= (uint64_t)has_by_items(class, character, NULL) << character % 64;
    return class;
}
