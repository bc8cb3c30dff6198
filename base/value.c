#include "base/value.h"

#include <math.h>
#include <stdlib.h>

#include "base/blob.h"
#include "base/buffer.h"
#include "base/scalar.h"

enum {
    LONGEST_PATH_NAME = 100
};

const struct lt_value lt_null = {.kind = LT_NULL};
const struct lt_value lt_empty_list = {.kind = LT_LIST};
const struct lt_value lt_empty_record = {.kind = LT_RECORD};

static struct lt_value *make(struct lt_arena *arena, enum lt_kind kind)
{
    struct lt_value *value = LT_NEW(arena, struct lt_value);
    value->kind = kind;
    return value;
}

const struct lt_value *lt_value_boolean(bool truth)
{
    static const struct lt_value truths[] = {{.kind = LT_BOOLEAN, .boolean = false},
                                             {.kind = LT_BOOLEAN, .boolean = true}};
    return &truths[truth];
}

const struct lt_value *lt_value_long(struct lt_arena *arena, int64_t integer)
{
    struct lt_value *value = make(arena, LT_LONG);
    value->integer = integer;
    return value;
}

const struct lt_value *lt_value_double(struct lt_arena *arena, double real)
{
    struct lt_value *value = make(arena, LT_DOUBLE);
    value->real = real;
    return value;
}

const struct lt_value *lt_value_text(struct lt_arena *arena, enum lt_kind kind, struct lt_text text)
{
    struct lt_value *value = make(arena, kind);
    value->text = text;
    return value;
}

const struct lt_value *lt_value_string(struct lt_arena *arena, const char *string)
{
    return lt_value_text(arena, LT_STRING, lt_text_copy(arena, lt_text_of(string)));
}

struct lt_value *lt_list_new(struct lt_arena *arena)
{
    return make(arena, LT_LIST);
}

void lt_list_add(struct lt_arena *arena, struct lt_value *list, const struct lt_value *item)
{
    *LT_PUSH(arena, list->list.items, list->list.count) = item ? item : &lt_null;
}

bool lt_list_has(const struct lt_value *list, const char *string)
{
    for (size_t i = 0; list && i < list->list.count; i++)
        if (lt_text_is(list->list.items[i]->text, string))
            return true;
    return false;
}

struct lt_value *lt_record_new(struct lt_arena *arena)
{
    return make(arena, LT_RECORD);
}

void lt_record_add(struct lt_arena *arena, struct lt_value *record, const char *name, const struct lt_value *value)
{
    if (value)
        *LT_PUSH(arena, record->record.members, record->record.count) = (struct lt_member){name, value};
}

static struct lt_member *find_member(const struct lt_value *record, const char *name)
{
    for (size_t i = 0; i < record->record.count; i++)
        if (lt_same(record->record.members[i].name, name))
            return &record->record.members[i];
    return NULL;
}

void lt_record_add_string(struct lt_arena *arena, struct lt_value *record, const char *name, const char *string)
{
    lt_record_add(arena, record, name, string ? lt_value_string(arena, string) : NULL);
}

void lt_record_set(struct lt_arena *arena, struct lt_value *record, const char *name, const struct lt_value *value)
{
    struct lt_member *member = find_member(record, name);
    if (!member) {
        lt_record_add(arena, record, name, value);
    } else if (value) {
        member->value = value;
    } else {
        const struct lt_member *last = &record->record.members[--record->record.count];
        memmove(member, member + 1, (size_t)(last - member) * sizeof *member);
    }
}

static int compare_members(const void *left, const void *right)
{
    const struct lt_member *one = *(struct lt_member *const *)left;
    const struct lt_member *other = *(struct lt_member *const *)right;
    int order = strcmp(one->name, other->name);
    return order ? order : (one > other) - (one < other);
}

/* Names that repeat are found by sorting, which no choice of names can slow down. */
const char *lt_record_merge_repeats(struct lt_arena *arena, struct lt_value *record)
{
    size_t count = record->record.count;
    if (count < 2)
        return NULL;
    struct lt_member **sorted = lt_allocate(count * sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &record->record.members[i];
    qsort(sorted, count, sizeof *sorted, compare_members);
    const char *repeated = NULL;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && lt_same(sorted[end]->name, sorted[first]->name))
            end++;
        if (end - first == 1)
            continue;
        struct lt_value *list = lt_list_new(arena);
        for (size_t i = first; i < end; i++) {
            lt_list_add(arena, list, sorted[i]->value);
            sorted[i]->value = i == first ? list : NULL;
        }
        repeated = sorted[first]->name;
    }
    free(sorted);
    record->record.count = 0;
    for (size_t i = 0; i < count; i++)
        if (record->record.members[i].value)
            record->record.members[record->record.count++] = record->record.members[i];
    return repeated;
}

const struct lt_value *lt_record_get(const struct lt_value *record, const char *name)
{
    const struct lt_member *member = record && record->kind == LT_RECORD ? find_member(record, name) : NULL;
    return member ? member->value : NULL;
}

const struct lt_value *lt_record_with(struct lt_arena *arena, const struct lt_value *record, const char *name,
                                      const struct lt_value *value)
{
    struct lt_value *changed = lt_record_new(arena);
    for (size_t i = 0; i < record->record.count; i++)
        lt_record_add(arena, changed, record->record.members[i].name, record->record.members[i].value);
    lt_record_set(arena, changed, name, value);
    return changed;
}

int64_t lt_record_long(const struct lt_value *record, const char *name)
{
    const struct lt_value *member = lt_record_get(record, name);
    return member && member->kind == LT_LONG ? member->integer : 0;
}

const struct lt_value *lt_items_of(const struct lt_value *record, const char *name)
{
    const struct lt_value *items = lt_record_get(record, name);
    return items ? items : &lt_empty_list;
}

const char *lt_record_string(const struct lt_value *record, const char *name)
{
    const struct lt_value *value = lt_record_get(record, name);
    return value && value->kind == LT_STRING ? value->text.data : NULL;
}

const struct lt_value *lt_value_copy(struct lt_arena *arena, const struct lt_value *value)
{
    if (!value)
        return NULL;
    if (value->kind == LT_BLOB)
        return lt_blob_value(arena, value->text);
    struct lt_value *copy = make(arena, value->kind);
    if (value->kind == LT_LIST) {
        for (size_t i = 0; i < value->list.count; i++)
            lt_list_add(arena, copy, lt_value_copy(arena, value->list.items[i]));
    } else if (value->kind == LT_RECORD) {
        for (size_t i = 0; i < value->record.count; i++) {
            const struct lt_member *member = &value->record.members[i];
            lt_record_add(arena, copy, lt_arena_string(arena, member->name), lt_value_copy(arena, member->value));
        }
    } else if (lt_kind_has_text(value->kind)) {
        copy->text = lt_text_copy(arena, value->text);
    } else {
        *copy = *value;
        if (value->kind == LT_DOUBLE)
            copy->digits = lt_arena_string(arena, value->digits);
    }
    return copy;
}

static bool lists_identical(const struct lt_value *left, const struct lt_value *right)
{
    if (left->list.count != right->list.count)
        return false;
    for (size_t i = 0; i < left->list.count; i++)
        if (!lt_value_identical(left->list.items[i], right->list.items[i]))
            return false;
    return true;
}

static bool records_identical(const struct lt_value *left, const struct lt_value *right)
{
    if (left->record.count != right->record.count)
        return false;
    for (size_t i = 0; i < left->record.count; i++) {
        const struct lt_member *one = &left->record.members[i];
        const struct lt_member *other = &right->record.members[i];
        if (!lt_same(one->name, other->name) || !lt_value_identical(one->value, other->value))
            return false;
    }
    return true;
}

bool lt_value_identical(const struct lt_value *left, const struct lt_value *right)
{
    if (!left || !right)
        return left == right;
    if (left->kind != right->kind)
        return false;
    switch (left->kind) {
    case LT_NULL:
        return true;
    case LT_BOOLEAN:
        return left->boolean == right->boolean;
    case LT_LONG:
        return left->integer == right->integer;
    case LT_DOUBLE:
        return left->real == right->real || (isnan(left->real) && isnan(right->real));
    case LT_LIST:
        return lists_identical(left, right);
    case LT_RECORD:
        return records_identical(left, right);
    default:
        return lt_text_equal(left->text, right->text);
    }
}

const char *lt_kind_name(enum lt_kind kind)
{
    static const char *const names[] = {
        [LT_NULL] = "null",          [LT_BOOLEAN] = "boolean", [LT_LONG] = "long", [LT_DOUBLE] = "double",
        [LT_DECIMAL] = "decimal",    [LT_STRING] = "string",   [LT_DATE] = "date", [LT_DATE_TIME] = "dateTime",
        [LT_BYTES] = "bytes",        [LT_XML] = "xml",         [LT_LIST] = "list", [LT_RECORD] = "record",
        [LT_BLOB] = "bytes on disk",
    };
    return names[kind];
}

const char *lt_value_describe(struct lt_arena *arena, const struct lt_value *value)
{
    if (!value)
        return "nothing";
    switch (value->kind) {
    case LT_STRING:
        return lt_quote(arena, value->text);
    case LT_NULL:
    case LT_BYTES:
    case LT_BLOB:
    case LT_XML:
        return lt_kind_name(value->kind);
    case LT_LIST:
        return "a list";
    case LT_RECORD:
        return "a record";
    default:
        return lt_scalar_text(arena, value).data;
    }
}

bool lt_path_is_sensitive(const struct lt_path *path)
{
    return path && (path->is_sensitive || lt_path_is_sensitive(path->parent));
}

static void write_path(struct lt_buffer *out, const struct lt_path *path)
{
    if (!path)
        return;
    write_path(out, path->parent);
    if (!path->name) {
        lt_buffer_format(out, "[%zu]", path->index);
        return;
    }
    if (out->size)
        lt_buffer_add_byte(out, '.');
    lt_buffer_add_printable(out, lt_text_of(path->name), LONGEST_PATH_NAME);
}

const char *lt_path_text(struct lt_arena *arena, const struct lt_path *path)
{
    struct lt_buffer out = {0};
    write_path(&out, path);
    return out.size ? lt_buffer_finish(&out, arena).data : "the value";
}
