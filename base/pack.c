#include "base/pack.h"

#include "base/blob.h"

#define NAMES_BLOBS "\xff"

/* Above what `limits.nesting` may be set to, and far below what the stack holds. */
enum {
    DEEPEST = 4096
};

void lt_pack_count(struct lt_buffer *out, uint64_t count)
{
    for (; count >= 0x80; count >>= 7)
        lt_buffer_add_byte(out, (char)(count | 0x80));
    lt_buffer_add_byte(out, (char)count);
}

static void pack_text(struct lt_buffer *out, struct lt_text text)
{
    lt_pack_count(out, text.size);
    lt_buffer_add_text(out, text);
}

static void pack_double(struct lt_buffer *out, const struct lt_value *value)
{
    uint64_t bits;
    memcpy(&bits, &value->real, sizeof bits);
    for (size_t i = 0; i < sizeof bits; i++)
        lt_buffer_add_byte(out, (char)(bits >> 8 * i));
    pack_text(out, lt_text_of(value->digits ? value->digits : ""));
}

static void pack_value(struct lt_buffer *out, const struct lt_value *value)
{
    lt_buffer_add_byte(out, (char)value->kind);
    switch (value->kind) {
    case LT_NULL:
        break;
    case LT_BOOLEAN:
        lt_buffer_add_byte(out, (char)value->boolean);
        break;
    case LT_LONG:
        lt_pack_count(out, value->integer < 0 ? ~((uint64_t)value->integer << 1) : (uint64_t)value->integer << 1);
        break;
    case LT_DOUBLE:
        pack_double(out, value);
        break;
    case LT_LIST:
        lt_pack_count(out, value->list.count);
        for (size_t i = 0; i < value->list.count; i++)
            pack_value(out, value->list.items[i]);
        break;
    case LT_RECORD:
        lt_pack_count(out, value->record.count);
        for (size_t i = 0; i < value->record.count; i++) {
            pack_text(out, lt_text_of(value->record.members[i].name));
            pack_value(out, value->record.members[i].value);
        }
        break;
    default:
        pack_text(out, value->text);
    }
}

struct lt_text lt_pack(struct lt_arena *arena, const struct lt_value *value)
{
    struct lt_buffer out = {0};
    if (value)
        pack_value(&out, value);
    if (lt_blobs_hold(arena, lt_buffer_text(&out))) {
        lt_buffer_add_byte(&out, 0);
        memmove(out.data + 1, out.data, out.size - 1);
        out.data[0] = NAMES_BLOBS[0];
    }
    return lt_buffer_finish(&out, arena);
}

/* Past the first damage every read yields zero, so that only the end result needs a look. */
struct unpacker {
    struct lt_arena *arena;
    struct lt_text rest;
    bool is_damaged;
};

static uint64_t unpack_byte(struct unpacker *unpacker)
{
    unpacker->is_damaged |= unpacker->rest.size == 0;
    if (unpacker->is_damaged)
        return 0;
    unsigned char byte = (unsigned char)unpacker->rest.data[0];
    unpacker->rest = lt_text_from(unpacker->rest, 1);
    return byte;
}

static uint64_t unpack_count(struct unpacker *unpacker)
{
    uint64_t count = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint64_t byte = unpack_byte(unpacker);
        count |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            return count;
    }
    unpacker->is_damaged = true;
    return 0;
}

static struct lt_text unpack_text(struct unpacker *unpacker)
{
    struct lt_text text = {.size = unpack_count(unpacker)};
    unpacker->is_damaged |= text.size > unpacker->rest.size;
    if (unpacker->is_damaged || !text.size)
        return LT_TEXT("");
    text.data = unpacker->rest.data;
    unpacker->rest = lt_text_from(unpacker->rest, text.size);
    return lt_text_copy(unpacker->arena, text);
}

static const struct lt_value *unpack_double(struct unpacker *unpacker)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof bits; i++)
        bits |= unpack_byte(unpacker) << 8 * i;
    struct lt_text digits = unpack_text(unpacker);
    struct lt_value *value = LT_NEW(unpacker->arena, struct lt_value);
    *value = (struct lt_value){.kind = LT_DOUBLE, .digits = digits.size ? digits.data : NULL};
    memcpy(&value->real, &bits, sizeof bits);
    return value;
}

static const struct lt_value *unpack_blob(struct unpacker *unpacker)
{
    struct lt_text rest = unpack_text(unpacker);
    struct lt_text name = lt_blob_next_name(&rest);
    unpacker->is_damaged |= !name.size;
    return lt_blob_value(unpacker->arena, name);
}

static const struct lt_value *unpack_value(struct unpacker *unpacker, int depth)
{
    struct lt_arena *arena = unpacker->arena;
    uint64_t kind = unpack_byte(unpacker);
    unpacker->is_damaged |= kind > LT_BLOB || depth > DEEPEST;
    if (unpacker->is_damaged || kind == LT_NULL)
        return &lt_null;
    if (kind == LT_BOOLEAN)
        return lt_value_boolean(unpack_byte(unpacker) != 0);
    if (kind == LT_DOUBLE)
        return unpack_double(unpacker);
    if (kind == LT_BLOB)
        return unpack_blob(unpacker);
    if (lt_kind_has_text((enum lt_kind)kind))
        return lt_value_text(arena, (enum lt_kind)kind, unpack_text(unpacker));
    uint64_t count = unpack_count(unpacker);
    if (kind == LT_LONG)
        return lt_value_long(arena, (int64_t)(count & 1 ? ~(count >> 1) : count >> 1));
    struct lt_value *tree = kind == LT_LIST ? lt_list_new(arena) : lt_record_new(arena);
    for (; count && !unpacker->is_damaged; count--) {
        if (kind == LT_LIST) {
            lt_list_add(arena, tree, unpack_value(unpacker, depth + 1));
        } else {
            const char *name = unpack_text(unpacker).data;
            lt_record_add(arena, tree, name, unpack_value(unpacker, depth + 1));
        }
    }
    return tree;
}

const struct lt_value *lt_unpack(struct lt_arena *arena, struct lt_text bytes)
{
    struct unpacker unpacker = {.arena = arena, .rest = bytes};
    if (bytes.size && bytes.data[0] == NAMES_BLOBS[0])
        unpacker.rest = lt_text_from(bytes, 1);
    const struct lt_value *value = unpack_value(&unpacker, 0);
    return unpacker.is_damaged || unpacker.rest.size ? NULL : value;
}
