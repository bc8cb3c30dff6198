/* One walk over a record's bytes, which measures them, and may check them or make their value too. */
#include <endian.h>

#include "base/json.h"
#include "base/layout/layout.h"
#include "base/scalar.h"
#include "base/xml.h"
#include "base/xml_writer.h"

enum {
    WEIGHT_OF_A_VALUE = 8,
    MOST_COUNT_BITS = 35,
};

struct walk {
    struct lt_text rest;
    size_t weight;
    struct lt_arena *arena; /* where it makes values; or NULL */
    struct lt_error *error; /* where it checks; or NULL */
    bool keeps_json;
    bool has_failed;
};

static const struct lt_value *fail(struct walk *walk, const struct lt_path *path, const char *flaw)
{
    if (walk->error && !walk->has_failed)
        lt_error_set(walk->error, LT_INVALID_INPUT, "%s: %s", lt_path_text(walk->error->arena, path), flaw);
    walk->has_failed = true;
    walk->rest.size = 0;
    return NULL;
}

static struct lt_text take(struct walk *walk, uint64_t size, const struct lt_path *path)
{
    if (size > walk->rest.size) {
        fail(walk, path, "the bytes end within it");
        return LT_TEXT("");
    }
    struct lt_text taken = {walk->rest.data, size};
    walk->rest = lt_text_from(walk->rest, size);
    return taken;
}

static uint64_t take_number(struct walk *walk, size_t size, const struct lt_path *path)
{
    uint64_t number = 0;
    struct lt_text bytes = take(walk, size, path);
    memcpy(&number, bytes.data, bytes.size);
    return le64toh(number);
}

static uint64_t take_count(struct walk *walk, const struct lt_path *path)
{
    uint64_t count = 0;
    for (int shift = 0; shift < MOST_COUNT_BITS; shift += 7) {
        uint64_t byte = take_number(walk, 1, path);
        count |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            return count;
    }
    fail(walk, path, "its count has more than 5 bytes");
    return 0;
}

/* 0 for the types whose values differ in size. */
static size_t width_of(const struct lt_type *type)
{
    switch (type->kind) {
    case LT_TYPE_BOOLEAN:
        return 1;
    case LT_TYPE_INT:
        return sizeof(int32_t);
    case LT_TYPE_LONG:
    case LT_TYPE_DOUBLE:
        return sizeof(int64_t);
    default:
        return 0;
    }
}

static const struct lt_value *number_of(struct lt_arena *arena, const struct lt_type *type, uint64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    if (type->kind == LT_TYPE_BOOLEAN)
        return lt_value_boolean(bits != 0);
    if (type->kind == LT_TYPE_DOUBLE)
        return lt_value_double(arena, real);
    return lt_value_long(arena, type->kind == LT_TYPE_INT ? (int32_t)bits : (int64_t)bits);
}

static const struct lt_value *parse_text(struct lt_arena *arena, const struct lt_type *type, struct lt_text text)
{
    struct lt_error error = {arena};
    switch (type->kind) {
    case LT_TYPE_STRING:
    case LT_TYPE_BYTES:
        return lt_value_text(arena, lt_type_value_kind(type), lt_text_copy(arena, text));
    case LT_TYPE_XML:
        return lt_xml_value(arena, text, &lt_default_limits, &error);
    case LT_TYPE_ANY:
        return lt_json_read(arena, lt_text_copy(arena, text), &lt_default_limits, &error);
    default:
        return lt_scalar_parse(arena, lt_type_value_kind(type), text);
    }
}

static void check_text(struct walk *walk, const struct lt_type *type, struct lt_text text, const struct lt_path *path)
{
    struct lt_arena *arena = walk->error->arena;
    int32_t unfit;
    if (lt_xml_first_unfit(text, &unfit)) {
        fail(walk, path,
             unfit < 0 ? "the text is not UTF-8"
                       : lt_arena_format(arena, "XML cannot hold U+%04X; use the type bytes", (unsigned)unfit));
    } else if (type->kind != LT_TYPE_STRING) {
        struct lt_arena *scratch = lt_arena_new();
        if (!parse_text(scratch, type, text))
            fail(walk, path,
                 lt_arena_format(arena, "expected %s",
                                 type->kind == LT_TYPE_ANY ? "JSON" : lt_type_expectation(arena, type)));
        lt_arena_free(scratch);
    }
}

static const struct lt_value *walk_text(struct walk *walk, const struct lt_type *type, const struct lt_path *path)
{
    struct lt_text text = take(walk, take_count(walk, path), path);
    if (walk->error && type->kind != LT_TYPE_BYTES)
        check_text(walk, type, text, path);
    if (!walk->arena)
        return NULL;
    bool is_kept = walk->keeps_json && type->kind == LT_TYPE_ANY;
    const struct lt_value *value = parse_text(walk->arena, is_kept ? lt_type_builtin(LT_TYPE_STRING) : type, text);
    walk->has_failed |= !value;
    return value;
}

static const struct lt_value *walk_value(struct walk *walk, const struct lt_type *type, const struct lt_path *path,
                                         size_t weight);

/* XML repeats the field's name for each item. */
static const struct lt_value *walk_list(struct walk *walk, const struct lt_type *type, const struct lt_path *path,
                                        size_t weight)
{
    uint64_t count = take_count(walk, path);
    if (!walk->arena && width_of(type->item)) {
        take(walk, count * width_of(type->item), path);
        walk->weight += count * weight;
        return NULL;
    }
    struct lt_value *list = walk->arena ? lt_list_new(walk->arena) : NULL;
    for (size_t i = 0; i < count && !walk->has_failed; i++) {
        const struct lt_value *item = walk_value(walk, type->item, &(struct lt_path){path, .index = i}, weight);
        if (list)
            lt_list_add(walk->arena, list, item);
    }
    return list;
}

static const struct lt_value *walk_record(struct walk *walk, const struct lt_type *type, const struct lt_path *path)
{
    struct lt_value *record = walk->arena ? lt_record_new(walk->arena) : NULL;
    for (const struct lt_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const struct lt_value *member = walk_value(walk, field->type, &(struct lt_path){path, field->name},
                                                   WEIGHT_OF_A_VALUE + strlen(field->name));
        if (record)
            lt_record_add(walk->arena, record, field->name, member);
    }
    return record;
}

static const struct lt_value *walk_value(struct walk *walk, const struct lt_type *type, const struct lt_path *path,
                                         size_t weight)
{
    while (type->kind == LT_TYPE_OPTIONAL) {
        uint64_t presence = take_number(walk, 1, path);
        if (presence > LT_IS_NIL)
            return fail(walk, path, "an optional begins with 0, 1 or 2");
        if (presence != LT_IS_PRESENT) {
            walk->weight += weight;
            return presence == LT_IS_NIL ? &lt_null : NULL;
        }
        type = type->item;
    }
    walk->weight += weight;
    if (width_of(type)) {
        uint64_t bits = take_number(walk, width_of(type), path);
        return walk->arena ? number_of(walk->arena, type, bits) : NULL;
    }
    if (type->kind == LT_TYPE_LIST)
        return walk_list(walk, type, path, weight);
    return type->kind == LT_TYPE_RECORD ? walk_record(walk, type, path) : walk_text(walk, type, path);
}

struct lt_record_extent lt_record_check(const struct lt_layout *layout, struct lt_text bytes, struct lt_error *error)
{
    struct walk walk = {bytes, .error = error};
    walk_record(&walk, layout->type, NULL);
    size_t size = bytes.size - walk.rest.size;
    return walk.has_failed ? (struct lt_record_extent){0} : (struct lt_record_extent){size, size + walk.weight};
}

struct lt_record_extent lt_record_measure(const struct lt_layout *layout, struct lt_text bytes)
{
    return lt_record_check(layout, bytes, NULL);
}

const struct lt_value *lt_record_decode(struct lt_arena *arena, const struct lt_layout *layout, struct lt_text bytes,
                                        bool keeps_json)
{
    struct walk walk = {bytes, .arena = arena, .keeps_json = keeps_json};
    const struct lt_value *record = walk_record(&walk, layout->type, NULL);
    return walk.has_failed ? &lt_null : record;
}
