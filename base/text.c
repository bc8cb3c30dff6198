#include "base/text.h"

#include <ctype.h>
#include <strings.h>

#include "base/blob.h"
#include "base/buffer.h"

enum {
    QUOTED_BYTES = 80,
    SEARCHED_BYTES = 1024, /* still more than are quoted, once words stand for blobs */
    COMPARED_BYTES = 64,
};

int lt_hex_digit(char character)
{
    if (lt_is_digit(character))
        return character - '0';
    int lower = character | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool lt_is_identifier(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!lt_is_letter(*at) && *at != '_' && !(at > name && lt_is_digit(*at)))
            return false;
    return *name != '\0';
}

bool lt_text_equal(struct lt_text left, struct lt_text right)
{
    return left.size == right.size && (left.size == 0 || memcmp(left.data, right.data, left.size) == 0);
}

bool lt_text_is(struct lt_text text, const char *string)
{
    return lt_text_equal(text, lt_text_of(string));
}

bool lt_text_is_any_case(struct lt_text text, const char *string)
{
    return text.size == strlen(string) && (text.size == 0 || strncasecmp(text.data, string, text.size) == 0);
}

bool lt_text_starts_with(struct lt_text text, const char *prefix)
{
    size_t size = strlen(prefix);
    return text.size >= size && lt_text_is((struct lt_text){text.data, size}, prefix);
}

bool lt_text_ends_with(struct lt_text text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.size >= size && lt_text_is(lt_text_from(text, text.size - size), suffix);
}

struct lt_text lt_text_trim(struct lt_text text)
{
    while (text.size && lt_is_space(text.data[0]))
        text = lt_text_from(text, 1);
    while (text.size && lt_is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

struct lt_text lt_text_without_bom(struct lt_text text)
{
    return lt_text_starts_with(text, "\xEF\xBB\xBF") ? lt_text_from(text, 3) : text;
}

struct lt_text lt_text_split(struct lt_text *rest, char separator)
{
    struct lt_text head = *rest;
    if (!head.size)
        return head;
    const char *found = memchr(head.data, separator, head.size);
    if (found)
        head.size = (size_t)(found - head.data);
    *rest = lt_text_from(*rest, found ? head.size + 1 : head.size);
    return head;
}

struct lt_text lt_text_copy(struct lt_arena *arena, struct lt_text text)
{
    return (struct lt_text){lt_arena_copy(arena, text.data, text.size), text.size};
}

int32_t lt_utf8_next(struct lt_text text, size_t *offset)
{
    static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data + (*offset)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    size_t following = bytes[0] >= 0xF0 ? 3 : bytes[0] >= 0xE0 ? 2 : 1;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || following > text.size - *offset)
        return -1;
    int32_t character = bytes[0] & (0x3F >> following);
    for (size_t i = 1; i <= following; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return -1;
        character = character << 6 | (bytes[i] & 0x3F);
    }
    if (character < smallest[following] || character > 0x10FFFF || (character >= 0xD800 && character <= 0xDFFF))
        return -1;
    *offset += following;
    return character;
}

bool lt_is_utf8(struct lt_text text)
{
    for (size_t offset = 0; offset < text.size;) {
        uint64_t eight = UINT64_MAX;
        if (text.size - offset >= sizeof eight)
            memcpy(&eight, text.data + offset, sizeof eight);
        if (!(eight & 0x8080808080808080))
            offset += sizeof eight;
        else if ((signed char)text.data[offset] >= 0)
            offset++;
        else if (lt_utf8_next(text, &offset) < 0)
            return false;
    }
    return true;
}

const char *lt_quote(struct lt_arena *arena, struct lt_text text)
{
    struct lt_buffer quoted = {0};
    /* Most of a blob's name would tell as much as all of it. */
    text.size = text.size < SEARCHED_BYTES ? text.size : SEARCHED_BYTES;
    text = lt_text_without_blobs(arena, text);
    lt_buffer_add_byte(&quoted, '"');
    size_t shown = lt_buffer_add_printable(&quoted, text, QUOTED_BYTES);
    lt_buffer_add_string(&quoted, shown < text.size ? "...\"" : "\"");
    return lt_buffer_finish(&quoted, arena).data;
}

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

/* Levenshtein's distance between the names' starts, blind to case. */
static size_t edit_distance(const char *left, const char *right)
{
    size_t left_size = strnlen(left, COMPARED_BYTES);
    size_t right_size = strnlen(right, COMPARED_BYTES);
    size_t row[COMPARED_BYTES + 1] = {0};
    for (size_t j = 0; j <= right_size; j++)
        row[j] = j;
    for (size_t i = 1; i <= left_size; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= right_size; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)left[i - 1]) != tolower((unsigned char)right[j - 1]));
            diagonal = row[j];
            row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[right_size];
}

void lt_nearest_offer(struct lt_nearest *nearest, const char *candidate)
{
    size_t distance = edit_distance(nearest->wanted, candidate);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

const char *lt_nearest_hint(struct lt_arena *arena, const struct lt_nearest *nearest)
{
    size_t size = strlen(nearest->wanted);
    if (!nearest->best || nearest->distance >= size || nearest->distance > 1 + size / 4)
        return "";
    return lt_arena_format(arena, "; did you mean \"%s\"?", nearest->best);
}
