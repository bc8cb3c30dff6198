/* From the text of a layout to its type, and back. */
#include "base/layout/layout.h"
#include "base/xml.h"
#include "base/xml_writer.h"

#define PUNCTUATION ":,{}[]?"

struct parser {
    struct lt_arena *arena;
    struct lt_error *error;
    struct lt_text rest;
};

bool lt_is_layout_name(const char *name)
{
    int32_t unfit;
    return strlen(name) <= LT_LONGEST_LAYOUT_NAME && !lt_xml_first_unfit(lt_text_of(name), &unfit) &&
           xmlValidateNCName(BAD_CAST name, 0) == 0;
}

static bool take(struct parser *parser, const char *punctuation)
{
    parser->rest = lt_text_trim(parser->rest);
    bool is_there = lt_text_starts_with(parser->rest, punctuation);
    if (is_there)
        parser->rest = lt_text_from(parser->rest, strlen(punctuation));
    return is_there;
}

static struct lt_text take_word(struct parser *parser)
{
    struct lt_text word = {lt_text_trim(parser->rest).data};
    parser->rest = lt_text_trim(parser->rest);
    while (word.size < parser->rest.size && !lt_is_space(word.data[word.size]) &&
           !strchr(PUNCTUATION, word.data[word.size]))
        word.size++;
    parser->rest = lt_text_from(parser->rest, word.size);
    return word;
}

static const struct lt_type *expect(const struct parser *parser, const char *what, struct lt_text found)
{
    lt_error_set(parser->error, LT_INVALID_INPUT, "expected %s, found %s", what,
                 found.size ? lt_quote(parser->error->arena, found) : "the end");
    return NULL;
}

static bool check_depth(int depth, struct lt_error *error)
{
    return depth <= LT_DEEPEST_LAYOUT ||
           lt_fail(error, LT_LIMIT_EXCEEDED, "its types nest %d deep at most, and none contains itself",
                   LT_DEEPEST_LAYOUT);
}

static const struct lt_type *read_fields(struct parser *parser, int depth);

static const struct lt_type *read_scalar(const struct parser *parser, struct lt_text word)
{
    struct lt_nearest nearest = {.wanted = lt_text_copy(parser->arena, word).data};
    for (enum lt_type_kind kind = LT_TYPE_STRING; kind <= LT_TYPE_ANY; kind++) {
        if (lt_text_is(word, lt_type_builtin(kind)->name))
            return lt_type_builtin(kind);
        lt_nearest_offer(&nearest, lt_type_builtin(kind)->name);
    }
    const char *hint = lt_nearest_hint(parser->error->arena, &nearest);
    lt_error_set(parser->error, LT_INVALID_INPUT, "unknown type %s%s", lt_quote(parser->error->arena, word),
                 *hint ? hint
                       : "; there are string, boolean, int, long, double, decimal, date, dateTime, bytes, xml, any, "
                         "list of T, optional T and {name:T,...}");
    return NULL;
}

static const struct lt_type *read_type(struct parser *parser, int depth);

static const struct lt_type *read_bare_type(struct parser *parser, int depth)
{
    if (take(parser, "{")) {
        const struct lt_type *record = read_fields(parser, depth + 1);
        return !record || take(parser, "}") ? record : expect(parser, "a comma or }", parser->rest);
    }
    struct lt_text word = take_word(parser);
    bool is_list = lt_text_is(word, "list");
    if (!is_list && !lt_text_is(word, "optional"))
        return word.size ? read_scalar(parser, word) : expect(parser, "a type", parser->rest);
    if (is_list && !lt_text_is(word = take_word(parser), "of"))
        return expect(parser, "list of T", word);
    const struct lt_type *item = read_type(parser, depth + 1);
    return item ? (is_list ? lt_type_list_of : lt_type_optional)(parser->arena, item) : NULL;
}

static const struct lt_type *read_type(struct parser *parser, int depth)
{
    const struct lt_type *type = check_depth(depth, parser->error) ? read_bare_type(parser, depth) : NULL;
    while (type) {
        if (take(parser, "[]"))
            type = lt_type_list_of(parser->arena, type);
        else if (take(parser, "?"))
            type = lt_type_optional(parser->arena, type);
        else
            break;
    }
    return type;
}

static const char *repeated_name(const struct lt_type *record)
{
    struct lt_arena *scratch = lt_arena_new();
    struct lt_value *names = lt_record_new(scratch);
    for (size_t i = 0; i < record->field_count; i++)
        lt_record_add(scratch, names, record->fields[i].name, &lt_null);
    const char *repeated = lt_record_merge_repeats(scratch, names);
    lt_arena_free(scratch);
    return repeated;
}

static const struct lt_type *read_fields(struct parser *parser, int depth)
{
    struct lt_type *record = lt_type_record_new(parser->arena);
    do {
        struct lt_text word = take_word(parser);
        const char *name = lt_text_copy(parser->arena, word).data;
        if (!word.size || !take(parser, ":"))
            return expect(parser, "NAME:TYPE, as in t:long,x:double", word.size ? word : parser->rest);
        const struct lt_type *type = read_type(parser, depth);
        if (!type)
            return NULL;
        *LT_PUSH(parser->arena, record->fields, record->field_count) = (struct lt_field){name, type};
    } while (take(parser, ","));
    const char *repeated = repeated_name(record);
    return repeated ? expect(parser, "each name once", lt_text_of(repeated)) : record;
}

static bool write_fields(struct lt_buffer *out, const struct lt_type *record, int depth, struct lt_error *error);

static bool write_type(struct lt_buffer *out, const struct lt_type *type, int depth, struct lt_error *error)
{
    if (!check_depth(depth, error))
        return false;
    switch (type->kind) {
    case LT_TYPE_RECORD:
        lt_buffer_add_byte(out, '{');
        if (!write_fields(out, type, depth + 1, error))
            return false;
        lt_buffer_add_byte(out, '}');
        return true;
    case LT_TYPE_LIST:
    case LT_TYPE_OPTIONAL:
        lt_buffer_add_string(out, type->kind == LT_TYPE_LIST ? "list of " : "optional ");
        return write_type(out, type->item, depth + 1, error);
    default:
        lt_buffer_add_string(out, lt_type_builtin(type->kind)->name);
        return true;
    }
}

static bool check_size(size_t size, struct lt_error *error)
{
    return size <= LT_LONGEST_LAYOUT ||
           lt_fail(error, LT_LIMIT_EXCEEDED, "it is longer than the limit of %d bytes", LT_LONGEST_LAYOUT);
}

/* With no empty records, every value has a byte, so the bytes bound the items of a list. */
static bool write_fields(struct lt_buffer *out, const struct lt_type *record, int depth, struct lt_error *error)
{
    for (size_t i = 0; i < record->field_count; i++) {
        const struct lt_field *field = &record->fields[i];
        bool is_defaulted = field->fallback && field->type->kind != LT_TYPE_OPTIONAL;
        if (!lt_is_layout_name(field->name))
            return lt_fail(error, LT_INVALID_INPUT, "%s cannot name a field: use an XML name of up to %d bytes",
                           lt_quote(error->arena, lt_text_of(field->name)), LT_LONGEST_LAYOUT_NAME);
        lt_buffer_format(out, "%s%s:%s", i ? "," : "", field->name, is_defaulted ? "optional " : "");
        if (!write_type(out, field->type, depth + is_defaulted, error) || !check_size(out->size, error))
            return false;
    }
    return record->field_count || lt_fail(error, LT_INVALID_INPUT, "a record has at least one field");
}

static const char *text_of(struct lt_arena *arena, const struct lt_type *record, struct lt_error *error)
{
    struct lt_buffer out = {0};
    bool is_written = write_fields(&out, record, 0, error);
    const char *text = lt_buffer_finish(&out, arena).data;
    return is_written ? text : NULL;
}

const struct lt_layout *lt_layout_read(struct lt_arena *arena, struct lt_text text, struct lt_error *error)
{
    struct parser parser = {arena, error, text};
    struct lt_layout *layout = LT_NEW(arena, struct lt_layout);
    layout->type = check_size(text.size, error) ? read_fields(&parser, 0) : NULL;
    if (layout->type && parser.rest.size)
        layout->type = expect(&parser, "a comma", parser.rest);
    layout->text = layout->type ? text_of(arena, layout->type, error) : NULL;
    if (layout->text)
        return layout;
    lt_error_locate(error, "the layout");
    return NULL;
}

const struct lt_layout *lt_layout_of_type(struct lt_arena *arena, const struct lt_type *record, struct lt_error *error)
{
    const char *text = text_of(arena, record, error);
    if (!text)
        lt_error_locate(error, "the type %s makes no layout", lt_type_name(error->arena, record));
    return text ? lt_layout_read(arena, lt_text_of(text), error) : NULL;
}

static bool is_type(const struct lt_type *own, const struct lt_type *type)
{
    if (own->kind != type->kind || own->field_count != type->field_count)
        return false;
    for (size_t i = 0; i < own->field_count; i++) {
        const struct lt_field *field = &type->fields[i];
        bool may_need_default = field->fallback && own->fields[i].type->kind == LT_TYPE_OPTIONAL;
        if (may_need_default || !lt_same(own->fields[i].name, field->name) ||
            !is_type(own->fields[i].type, field->type))
            return false;
    }
    return !own->item || is_type(own->item, type->item);
}

bool lt_layout_is_type(const struct lt_layout *layout, const struct lt_type *record)
{
    return is_type(layout->type, record);
}
