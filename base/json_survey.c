#include "base/json_survey.h"

#include <stdlib.h>

#include "base/scalar.h"
#include "base/unicode.h"

#define ESCAPE_SIZE (sizeof "\\u0000" - 1)

/* A member's name, or with no text the start of an object. */
struct name {
    struct lt_text text;
    size_t offset;
};

struct survey {
    struct lt_text json;
    size_t offset;
    struct lt_error *error;
    struct lt_buffer *mended; /* the text up to `copied`, once something has had to be respelt */
    size_t copied;
    struct lt_buffer names;     /* a stack of those in the objects that are open */
    struct lt_arena *unescaped; /* holds names that were written with escapes; or NULL */
};

bool lt_json_fail_at(struct lt_error *error, struct lt_text json, size_t offset, const char *problem)
{
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < offset && i < json.size; i++) {
        if (json.data[i] == '\n') {
            line++;
            column = 1;
        } else {
            column += (json.data[i] & 0xC0) != 0x80;
        }
    }
    return lt_fail(error, LT_MALFORMED, "not valid JSON at line %zu, column %zu: %s", line, column, problem);
}

/* The code unit of a \uXXXX escape at `offset`, or -1. */
static int escape_at(struct lt_text json, size_t offset)
{
    if (offset + ESCAPE_SIZE > json.size || json.data[offset] != '\\' || json.data[offset + 1] != 'u')
        return -1;
    int unit = 0;
    for (size_t i = 2; i < ESCAPE_SIZE; i++) {
        int digit = lt_hex_digit(json.data[offset + i]);
        if (digit < 0)
            return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

/* The same, with a surrogate pair as one character. */
static int32_t character_at(struct lt_text json, size_t offset)
{
    int high = escape_at(json, offset);
    int low = (high & ~0x3FF) == 0xD800 ? escape_at(json, offset + ESCAPE_SIZE) : -1;
    return (low & ~0x3FF) == 0xDC00 ? 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF)) : high;
}

/* Takes the text up to `end` as it is, leaves out `size` bytes, and returns where to write what replaces them. */
static struct lt_buffer *respell(struct survey *survey, size_t end, size_t size)
{
    lt_buffer_add(survey->mended, survey->json.data + survey->copied, end - survey->copied);
    survey->copied = end + size;
    return survey->mended;
}

static void push_name(struct survey *survey, struct lt_text text, size_t offset)
{
    lt_buffer_add(&survey->names, &(struct name){text, offset}, sizeof(struct name));
}

/* The name that stands between the quotes at `start` and `end`. */
static struct lt_text name_between(struct survey *survey, size_t start, size_t end)
{
    struct lt_text name = {survey->json.data + start + 1, end - start - 1};
    if (!memchr(name.data, '\\', name.size))
        return name;
    if (!survey->unescaped)
        survey->unescaped = lt_arena_new();
    struct lt_buffer plain = {0};
    for (size_t at = 0; at < name.size;) {
        int32_t character = character_at(name, at);
        if (character >= 0) {
            lt_utf8_write(&plain, character);
            at += character > 0xFFFF ? 2 * ESCAPE_SIZE : ESCAPE_SIZE;
            continue;
        }
        static const char letters[] = "bfnrt";
        bool is_escape = name.data[at] == '\\';
        char next = name.data[at + is_escape];
        const char *letter = is_escape ? memchr(letters, next, sizeof letters - 1) : NULL;
        lt_buffer_add(&plain, letter ? &"\b\f\n\r\t"[letter - letters] : &next, 1);
        at += 1 + is_escape;
    }
    return lt_buffer_finish(&plain, survey->unescaped);
}

static int compare_names(const void *left, const void *right)
{
    const struct name *one = left;
    const struct name *other = right;
    if (one->text.size != other->text.size)
        return one->text.size < other->text.size ? -1 : 1;
    int order = memcmp(one->text.data, other->text.data, one->text.size);
    return order ? order : (one->offset > other->offset) - (one->offset < other->offset);
}

/* Sorting finds a name that comes twice in a time that no choice of names can stretch. */
static bool close_object(struct survey *survey)
{
    struct name *names = (struct name *)survey->names.data;
    size_t end = survey->names.size / sizeof *names;
    size_t first = end;
    while (first && names[first - 1].text.data)
        first--;
    if (end - first > 1)
        qsort(names + first, end - first, sizeof *names, compare_names);
    struct lt_arena *arena = survey->error->arena;
    for (size_t i = first + 1; i < end; i++)
        if (lt_text_equal(names[i - 1].text, names[i].text))
            return lt_json_fail_at(
                survey->error, survey->json, names[i].offset,
                lt_arena_format(arena, "the name %s is given twice", lt_quote(arena, names[i].text)));
    survey->names.size = first ? (first - 1) * sizeof *names : 0;
    return true;
}

/* The first byte from `at` on that is not white space, or -1. */
static int next_mark(struct lt_text json, size_t at)
{
    while (at < json.size && lt_is_space(json.data[at]))
        at++;
    return at < json.size ? (unsigned char)json.data[at] : -1;
}

static bool survey_string(struct survey *survey)
{
    struct lt_text json = survey->json;
    size_t start = survey->offset;
    size_t at = start + 1;
    bool has_nul = false;
    while (at < json.size && json.data[at] != '"') {
        if (json.data[at] != '\\') {
            if (lt_utf8_next(json, &at) < 0)
                return lt_json_fail_at(survey->error, json, at - 1, "the text is not UTF-8");
            continue;
        }
        int32_t character = character_at(json, at);
        has_nul |= character == 0;
        if (character >= 0xD800 && character <= 0xDFFF)
            return lt_json_fail_at(survey->error, json, at, "half of a surrogate pair is no character");
        /* json-c looks at 16 bits of a character to tell whether it is a surrogate. */
        if ((character & 0xF800) == 0xD800)
            lt_utf8_write(respell(survey, at, 2 * ESCAPE_SIZE), character);
        at += character > 0xFFFF ? 2 * ESCAPE_SIZE : 2;
    }
    survey->offset = at < json.size ? at + 1 : json.size;
    if (next_mark(json, survey->offset) != ':')
        return true;
    push_name(survey, name_between(survey, start, at), start);
    return !has_nul || lt_json_fail_at(survey->error, json, at, "a name cannot hold \\u0000");
}

/* json-c keeps the text of a number that has an exponent, so an integer beyond 64 bits is given one. */
static void survey_number(struct survey *survey)
{
    struct lt_text number = {survey->json.data + survey->offset, 0};
    bool is_integer = true;
    while (survey->offset < survey->json.size) {
        char next = survey->json.data[survey->offset];
        if (next == '.' || next == 'e' || next == 'E' || next == '+')
            is_integer = false;
        else if (!lt_is_digit(next) && next != '-')
            break;
        number.size++;
        survey->offset++;
    }
    int64_t integer;
    if (!is_integer || number.size < sizeof "9223372036854775807" - 1 || lt_parse_integer(number, &integer))
        return;
    lt_buffer_add_string(respell(survey, survey->offset, 0), "e0");
}

/* What is wrong with the byte at `offset`, outside a string, where json-c would accept it or name no cause. */
static const char *slip_at(struct lt_text json, size_t offset)
{
    switch (json.data[offset]) {
    case '\0':
        return "the text is not UTF-8";
    case '\'':
        return "strings take double quotes";
    case '\xC2':
        return lt_text_starts_with(lt_text_from(json, offset), "\xC2\xA0")
                   ? "this is a no-break space (U+00A0); type a plain one"
                   : NULL;
    case '\xE2':
        return lt_text_starts_with(lt_text_from(json, offset), "“") ||
                       lt_text_starts_with(lt_text_from(json, offset), "”")
                   ? "this is a curly quote; strings take straight double quotes"
                   : NULL;
    case '`':
        return "JSON has no backticks; remove any fence of Markdown";
    case '/':
    case '#':
        return "JSON has no comments";
    case ',': {
        int next = next_mark(json, offset + 1);
        return next == '}' || next == ']' ? "no comma may follow the last value" : NULL;
    }
    default:
        return NULL;
    }
}

static bool survey_all(struct survey *survey, const struct lt_limits *limits)
{
    int64_t depth = 0;
    int64_t nodes = 0;
    while (survey->offset < survey->json.size) {
        char next = survey->json.data[survey->offset];
        if (next == '"') {
            if (!survey_string(survey))
                return false;
            continue;
        }
        if (lt_is_digit(next) || next == '-') {
            survey_number(survey);
            continue;
        }
        const char *slip = slip_at(survey->json, survey->offset);
        if (slip)
            return lt_json_fail_at(survey->error, survey->json, survey->offset, slip);
        if (next == '{')
            push_name(survey, (struct lt_text){0}, survey->offset);
        if (next == '}' && !close_object(survey))
            return false;
        bool opens = next == '{' || next == '[';
        depth += opens - (next == '}' || next == ']');
        nodes += opens || next == ',';
        if (depth > limits->nesting)
            return lt_fail(survey->error, LT_LIMIT_EXCEEDED,
                           "the JSON is nested deeper than %ld levels (limits.nesting)", limits->nesting);
        if (nodes > limits->nodes)
            return lt_fail(survey->error, LT_LIMIT_EXCEEDED, "the JSON has more than %ld values (limits.nodes)",
                           limits->nodes);
        survey->offset++;
    }
    return true;
}

bool lt_json_survey(struct lt_text json, const struct lt_limits *limits, struct lt_buffer *mended,
                    struct lt_error *error)
{
    struct survey survey = {.json = json, .error = error, .mended = mended};
    bool is_sound = survey_all(&survey, limits);
    if (survey.copied)
        lt_buffer_add_text(mended, lt_text_from(json, survey.copied));
    lt_buffer_free(&survey.names);
    lt_arena_free(survey.unescaped);
    return is_sound;
}
