#include "base/form.h"

#include "base/scalar.h"

enum {
    MOST_NAMES = 1000
};

struct assignment {
    struct lt_arena *arena;
    struct lt_text name;
    const struct lt_value *value;
    const struct lt_limits *limits;
    struct lt_error *error;
};

static const struct lt_value *refuse(const struct assignment *assignment, enum lt_error_kind kind, const char *problem)
{
    lt_error_set(assignment->error, kind, "the field %s %s", lt_quote(assignment->error->arena, assignment->name),
                 problem);
    return NULL;
}

static const struct lt_value *assign(const struct assignment *assignment, const struct lt_value *place,
                                     struct lt_text path, int64_t depth);

/* Every list and record on the way was made here, and so may change. */
static const struct lt_value *assign_item(const struct assignment *assignment, const struct lt_value *place,
                                          struct lt_text path, int64_t depth)
{
    if (place && place->kind != LT_LIST)
        return refuse(assignment, LT_INVALID_INPUT, "has an index, but an earlier field gave it none");
    struct lt_value *list = place ? (struct lt_value *)place : lt_list_new(assignment->arena);
    struct lt_text digits = lt_text_split(&path, ']');
    int64_t index = (int64_t)list->list.count;
    if (digits.size && (!lt_parse_integer(digits, &index) || index < 0 || (size_t)index > list->list.count))
        return refuse(assignment, LT_INVALID_INPUT, "has a bad index: items are numbered 0, 1, 2 ... in order");
    bool is_new = (size_t)index == list->list.count;
    const struct lt_value *item = assign(assignment, is_new ? NULL : list->list.items[index], path, depth + 1);
    if (!item)
        return NULL;
    if (is_new)
        lt_list_add(assignment->arena, list, item);
    else
        list->list.items[index] = item;
    return list;
}

static const struct lt_value *assign_member(const struct assignment *assignment, const struct lt_value *place,
                                            struct lt_text name, struct lt_text path, int64_t depth)
{
    if (place && place->kind != LT_RECORD)
        return refuse(assignment, LT_INVALID_INPUT, "is part of a record, but an earlier field gave that a value");
    struct lt_value *record = place ? (struct lt_value *)place : lt_record_new(assignment->arena);
    const char *key = lt_text_copy(assignment->arena, name).data;
    const struct lt_value *earlier = lt_record_get(record, key);
    if (!earlier && record->record.count >= MOST_NAMES)
        return refuse(assignment, LT_LIMIT_EXCEEDED, "is past the limit of 1000 different names in a form");
    const struct lt_value *member = assign(assignment, earlier, path, depth + 1);
    if (!earlier)
        lt_record_add(assignment->arena, record, key, member);
    else if (member && member != earlier)
        lt_record_set(assignment->arena, record, key, member);
    return member ? record : NULL;
}

static struct lt_text take_name(struct lt_text *path)
{
    struct lt_text name = {path->data, 0};
    while (name.size < path->size && path->data[name.size] != '.' && path->data[name.size] != '[')
        name.size++;
    *path = lt_text_from(*path, name.size);
    return name;
}

/* Returns what takes the place of `place`, or NULL on failure. */
static const struct lt_value *assign(const struct assignment *assignment, const struct lt_value *place,
                                     struct lt_text path, int64_t depth)
{
    if (path.size && depth > assignment->limits->nesting)
        return refuse(assignment, LT_LIMIT_EXCEEDED, "is nested too deeply (limits.nesting)");
    if (path.size) {
        bool is_bracket = path.data[0] == '[';
        path = lt_text_from(path, is_bracket || path.data[0] == '.');
        if (is_bracket && !(path.size && (lt_is_letter(path.data[0]) || path.data[0] == '_')))
            return assign_item(assignment, place, path, depth);
        struct lt_text name = is_bracket ? lt_text_split(&path, ']') : take_name(&path);
        return assign_member(assignment, place, name, path, depth);
    }
    if (!place)
        return assignment->value;
    if (place->kind == LT_RECORD)
        return refuse(assignment, LT_INVALID_INPUT, "has a value, but an earlier field made it a record");
    struct lt_value *list = place->kind == LT_LIST ? (struct lt_value *)place : lt_list_new(assignment->arena);
    if (list != place)
        lt_list_add(assignment->arena, list, place);
    lt_list_add(assignment->arena, list, assignment->value);
    return list;
}

bool lt_form_add(struct lt_arena *arena, struct lt_value *form, struct lt_text name, struct lt_text value,
                 const struct lt_limits *limits, struct lt_error *error)
{
    struct assignment assignment = {arena, name, lt_scalar_parse(arena, LT_STRING, value), limits, error};
    if (!lt_is_utf8(name) || !lt_is_utf8(value) || memchr(name.data, '\0', name.size))
        return refuse(&assignment, LT_INVALID_INPUT, "is not UTF-8 text");
    struct lt_text first = take_name(&name);
    return assign_member(&assignment, form, first, name, 1);
}

bool lt_form_read(struct lt_arena *arena, struct lt_value *form, struct lt_text encoded, const struct lt_limits *limits,
                  struct lt_error *error)
{
    int64_t nodes = 0;
    while (encoded.size) {
        struct lt_text value = lt_text_split(&encoded, '&');
        if (!value.size)
            continue;
        struct lt_text name = lt_percent_decode(arena, lt_text_split(&value, '='), true);
        for (size_t i = 0; i <= name.size; i++)
            nodes += i == name.size || name.data[i] == '.' || name.data[i] == '[';
        if (nodes > limits->nodes)
            return lt_fail(error, LT_LIMIT_EXCEEDED, "the form has more than %ld values (limits.nodes)", limits->nodes);
        if (!lt_form_add(arena, form, name, lt_percent_decode(arena, value, true), limits, error))
            return false;
    }
    return true;
}

struct lt_text lt_percent_decode(struct lt_arena *arena, struct lt_text encoded, bool plus_is_space)
{
    char *decoded = lt_arena_allocate(arena, encoded.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < encoded.size; i++) {
        char next = encoded.data[i];
        if (next == '%' && i + 2 < encoded.size && lt_hex_digit(encoded.data[i + 1]) >= 0 &&
            lt_hex_digit(encoded.data[i + 2]) >= 0) {
            next = (char)(lt_hex_digit(encoded.data[i + 1]) * 16 + lt_hex_digit(encoded.data[i + 2]));
            i += 2;
        } else if (next == '+' && plus_is_space) {
            next = ' ';
        }
        decoded[size++] = next;
    }
    return (struct lt_text){decoded, size};
}

void lt_percent_encode(struct lt_buffer *out, struct lt_text text)
{
    for (size_t i = 0; i < text.size; i++) {
        char next = text.data[i];
        if (lt_is_letter(next) || lt_is_digit(next) || (next && strchr("-._~", next)))
            lt_buffer_add_byte(out, next);
        else
            lt_buffer_format(out, "%%%02X", (unsigned char)next);
    }
}
