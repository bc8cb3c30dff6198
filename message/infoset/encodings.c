#include "message/infoset/encodings.h"

#include "base/big_endian.h"
#include "base/real.h"
#include "base/scalar.h"
#include "base/unicode.h"

static bool decode_utf16(struct lt_buffer *out, struct lt_text bytes)
{
    struct lt_buffer marked = {0};
    lt_buffer_add_string(&marked, "\xFE\xFF");
    lt_buffer_add_text(&marked, bytes);
    struct lt_arena *arena = lt_arena_new();
    struct lt_text text = lt_unicode_text(arena, lt_buffer_text(&marked));
    bool is_sound = lt_is_utf8(text);
    lt_buffer_add_text(out, text);
    lt_arena_free(arena);
    lt_buffer_free(&marked);
    return is_sound;
}

/* X.891 §9: each character has four bits, and four ones fill the last byte. */
static bool decode_alphabet(struct lt_buffer *out, size_t which, struct lt_text bytes)
{
    static const char *const alphabets[] = {"0123456789-+.E ", "0123456789-:TZ "};
    if (which >= LT_COUNT(alphabets))
        return false;
    for (size_t i = 0; i < 2 * bytes.size; i++) {
        int code = (uint8_t)bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 0x0F;
        if (code == 0x0F)
            return i == 2 * bytes.size - 1;
        lt_buffer_add_byte(out, alphabets[which][code]);
    }
    return true;
}

static void add_hexadecimal(struct lt_buffer *out, struct lt_text bytes)
{
    static const char digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < bytes.size; i++) {
        lt_buffer_add_byte(out, digits[(uint8_t)bytes.data[i] >> 4]);
        lt_buffer_add_byte(out, digits[bytes.data[i] & 0x0F]);
    }
}

static void add_base64(struct lt_buffer *out, struct lt_text bytes)
{
    lt_scalar_write(out, &(struct lt_value){.kind = LT_BYTES, .text = bytes});
}

static void add_integer(struct lt_buffer *out, struct lt_text bytes)
{
    uint64_t sign = (uint64_t)1 << (8 * bytes.size - 1);
    lt_buffer_add_integer(out, (int64_t)((lt_big_endian_read(bytes.data, bytes.size) ^ sign) - sign));
}

/* With the fewest digits that give the same float, as its sender would write it. */
static void add_float(struct lt_buffer *out, struct lt_text bytes)
{
    union {
        uint32_t bits;
        float real;
    } number = {(uint32_t)lt_big_endian_read(bytes.data, bytes.size)};
    lt_real_write_float(out, number.real);
}

static void add_double(struct lt_buffer *out, struct lt_text bytes)
{
    union {
        uint64_t bits;
        double real;
    } number = {lt_big_endian_read(bytes.data, bytes.size)};
    lt_real_write(out, number.real);
}

static void add_uuid(struct lt_buffer *out, struct lt_text bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        lt_buffer_format(out, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", (uint8_t)bytes.data[i]);
}

/* The first four bits count the unused ones at the end. */
static bool decode_booleans(struct lt_buffer *out, struct lt_text bytes, size_t most)
{
    size_t unused = (uint8_t)bytes.data[0] >> 4;
    if (unused >= 8 || 8 * bytes.size <= 4 + unused)
        return false;
    for (size_t bit = 4; bit < 8 * bytes.size - unused && out->size <= most; bit++) {
        lt_buffer_add_string(out, bit > 4 ? " " : "");
        lt_buffer_add_string(out, (uint8_t)bytes.data[bit / 8] & 0x80 >> bit % 8 ? "true" : "false");
    }
    return true;
}

/* X.891 §10. Those with a width are lists, with a space between their members. */
static const struct {
    void (*add)(struct lt_buffer *out, struct lt_text bytes); /* NULL for booleans */
    size_t width;
} algorithms[] = {
    {add_hexadecimal}, {add_base64},    {add_integer, 2}, {add_integer, 4},     {add_integer, 8}, {NULL},
    {add_float, 4},    {add_double, 8}, {add_uuid, 16},   {lt_buffer_add_text},
};

static bool decode_by_algorithm(struct lt_buffer *out, size_t which, struct lt_text bytes, size_t most)
{
    if (which >= LT_COUNT(algorithms))
        return false;
    if (!algorithms[which].add)
        return decode_booleans(out, bytes, most);
    size_t width = algorithms[which].width ? algorithms[which].width : bytes.size;
    if (bytes.size % width)
        return false;
    for (size_t at = 0; at < bytes.size && out->size <= most; at += width) {
        lt_buffer_add_string(out, at ? " " : "");
        algorithms[which].add(out, (struct lt_text){bytes.data + at, width});
    }
    return true;
}

bool lt_infoset_decode(struct lt_buffer *out, enum lt_string_encoding encoding, size_t which, struct lt_text bytes,
                       size_t most)
{
    return encoding == LT_IN_UTF16      ? decode_utf16(out, bytes)
           : encoding == LT_IN_ALPHABET ? decode_alphabet(out, which, bytes)
                                        : decode_by_algorithm(out, which, bytes, most);
}
