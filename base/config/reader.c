#include "base/config/reader.h"

#include <stdlib.h>

#include "base/config/slips.h"
#include "base/file.h"
#include "base/quantity.h"
#include "base/scalar.h"
#include "base/secrets.h"
#include "base/unicode.h"

enum {
    LARGEST_SECRET = 1024 * 1024
};

LT_PRINTF(4, 0)
static void report(struct lt_reader *reader, struct lt_place place, bool is_warning, const char *format,
                   va_list arguments)
{
    const char *message = lt_mask_settings(reader->arena, lt_arena_vformat(reader->arena, format, arguments));
    *LT_PUSH(reader->arena, reader->mistakes, reader->mistake_count) = (struct lt_mistake){place, message, is_warning};
}

void lt_mistake(struct lt_reader *reader, struct lt_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(reader, place, false, format, arguments);
    va_end(arguments);
}

void lt_warning(struct lt_reader *reader, struct lt_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(reader, place, true, format, arguments);
    va_end(arguments);
}

bool lt_reader_has_failed(const struct lt_reader *reader)
{
    for (size_t i = 0; i < reader->mistake_count; i++)
        if (!reader->mistakes[i].is_warning)
            return true;
    return false;
}

static void mismatch(struct lt_reader *reader, const struct lt_node *node, const char *expected)
{
    const char *found = lt_node_is_secret(node)          ? "a secret of another form"
                        : node->kind == LT_NODE_MAPPING  ? "a mapping"
                        : node->kind == LT_NODE_SEQUENCE ? "a list"
                                                         : lt_quote(reader->arena, node->text);
    lt_mistake(reader, node->place, "%s%sexpected %s, found %s", node->key ? node->key->text.data : "",
               node->key ? ": " : "", expected, found);
}

const struct lt_node *lt_read_document(struct lt_reader *reader, const char *path)
{
    struct lt_error error = {.arena = reader->arena};
    struct lt_place place = {lt_path_join(reader->arena, reader->files.folder, path), 1, 1};
    struct lt_text source;
    const struct lt_node *root = NULL;
    if (lt_files_read(&reader->files, path, &source, &error))
        root = lt_yaml_parse(reader->arena, source, &place, &error);
    if (!root)
        lt_mistake(reader, place, "%s", error.reason);
    lt_warn_of_curly_quotes(reader, root);
    return lt_read_mapping(reader, root) ? root : NULL;
}

static bool is_of_kind(struct lt_reader *reader, const struct lt_node *node, enum lt_node_kind kind, const char *name)
{
    if (!node || lt_node_is_null(node))
        return false;
    if (node->kind != kind)
        mismatch(reader, node, name);
    return node->kind == kind;
}

bool lt_read_mapping(struct lt_reader *reader, const struct lt_node *node)
{
    return is_of_kind(reader, node, LT_NODE_MAPPING, "a mapping of `name: value`");
}

bool lt_read_sequence(struct lt_reader *reader, const struct lt_node *node)
{
    return is_of_kind(reader, node, LT_NODE_SEQUENCE, "a list");
}

static int index_among(const char *word, const char *words)
{
    struct lt_text rest = lt_text_of(words);
    for (int index = 0; rest.size; index++)
        if (lt_text_is(lt_text_split(&rest, ' '), word))
            return index;
    return -1;
}

static const char *hint_among(struct lt_arena *arena, const char *word, const char *words)
{
    struct lt_nearest nearest = {.wanted = word};
    struct lt_buffer all = {0};
    for (struct lt_text rest = lt_text_of(words); rest.size;) {
        const char *candidate = lt_text_copy(arena, lt_text_split(&rest, ' ')).data;
        if (rest.size && index_among(candidate, rest.data) >= 0)
            continue;
        lt_nearest_offer(&nearest, candidate);
        lt_buffer_format(&all, "%s%s", all.size ? ", " : "; expected one of: ", candidate);
    }
    const char *listed = lt_buffer_finish(&all, arena).data;
    const char *hint = lt_nearest_hint(arena, &nearest);
    return *hint ? hint : listed;
}

void lt_read_keys(struct lt_reader *reader, const struct lt_node *mapping, const char *known)
{
    for (size_t i = 0; i < mapping->count; i++) {
        const struct lt_node *key = mapping->children[i]->key;
        if (index_among(key->text.data, known) < 0)
            lt_mistake(reader, key->place, "unknown key %s%s", lt_quote(reader->arena, key->text),
                       hint_among(reader->arena, key->text.data, known));
    }
}

const struct lt_node *lt_read_required(struct lt_reader *reader, const struct lt_node *mapping, const char *key)
{
    const struct lt_node *node = lt_node_get(mapping, key);
    if (!lt_node_is_null(node))
        return node;
    lt_mistake(reader, (node ? node : mapping)->place, "\"%s\" is missing", key);
    return NULL;
}

bool lt_node_is_secret(const struct lt_node *node)
{
    const struct lt_node *source = lt_node_get(node, "env") ? lt_node_get(node, "env") : lt_node_get(node, "file");
    return source && node->count == 1 && source->kind == LT_NODE_SCALAR;
}

static const char *read_secret(struct lt_reader *reader, const struct lt_node *source)
{
    if (lt_text_is(source->key->text, "env")) {
        const char *secret = getenv(source->text.data);
        lt_note_secret_variable(source->text.data);
        if (!secret)
            lt_mistake(reader, source->place, "the environment variable %s is not set", source->text.data);
        return lt_arena_string(reader->arena, secret);
    }
    struct lt_error error = {.arena = reader->arena};
    struct lt_text content;
    const char *path = lt_files_secret_path(&reader->files, source->text.data);
    if (!lt_file_read(reader->arena, path, LARGEST_SECRET, &content, &error)) {
        lt_mistake(reader, source->place, "%s", error.reason);
        return NULL;
    }
    content = lt_unicode_text(reader->arena, content);
    while (lt_text_ends_with(content, "\n") || lt_text_ends_with(content, "\r"))
        content.size--;
    return lt_text_copy(reader->arena, content).data;
}

static const char *read_scalar(struct lt_reader *reader, const struct lt_node *node, const char *expected)
{
    if (!lt_node_is_secret(node))
        return is_of_kind(reader, node, LT_NODE_SCALAR, expected) ? node->text.data : NULL;
    return read_secret(reader, node->children[0]);
}

const char *lt_read_string(struct lt_reader *reader, const struct lt_node *node, const char *fallback)
{
    const char *text = read_scalar(reader, node, "text");
    if (text && lt_node_is_secret(node))
        lt_note_secret_setting(text);
    return text ? text : fallback;
}

bool lt_read_boolean(struct lt_reader *reader, const struct lt_node *node, bool fallback)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    const char *text = read_scalar(reader, node, "true or false");
    for (size_t i = 0; text && i < LT_COUNT(words); i++)
        if (lt_text_is_any_case(lt_text_of(text), words[i]))
            return i % 2;
    if (text)
        mismatch(reader, node, "true or false");
    return fallback;
}

struct number_form {
    bool (*parse)(struct lt_text text, int64_t *number);
    const char *expected;
    int64_t least;
    int64_t most;
};

static int64_t read_number(struct lt_reader *reader, const struct lt_node *node, struct number_form form,
                           int64_t fallback)
{
    const char *text = read_scalar(reader, node, form.expected);
    int64_t number;
    if (text && form.parse(lt_text_of(text), &number) && number >= form.least && number <= form.most)
        return number;
    if (text)
        mismatch(reader, node, form.expected);
    return fallback;
}

int64_t lt_read_integer(struct lt_reader *reader, const struct lt_node *node, int64_t least, int64_t most,
                        int64_t fallback)
{
    if (!node)
        return fallback;
    const char *expected = lt_arena_format(reader->arena, "a whole number from %ld to %ld", least, most);
    return read_number(reader, node, (struct number_form){lt_parse_integer, expected, least, most}, fallback);
}

int64_t lt_read_duration(struct lt_reader *reader, const struct lt_node *node, int64_t fallback)
{
    return read_number(reader, node, (struct number_form){lt_parse_duration, LT_DURATION_FORMS, 1, INT64_MAX},
                       fallback);
}

int64_t lt_read_size(struct lt_reader *reader, const struct lt_node *node, int64_t fallback)
{
    return read_number(reader, node, (struct number_form){lt_parse_size, LT_SIZE_FORMS, 1, INT64_MAX}, fallback);
}

int lt_read_choice(struct lt_reader *reader, const struct lt_node *node, const char *choices, int fallback)
{
    const char *word = lt_read_string(reader, node, NULL);
    int index = word ? index_among(word, choices) : fallback;
    if (word && index < 0)
        lt_mistake(reader, node->place, "unknown %s %s%s", node->key ? node->key->text.data : "word",
                   lt_quote(reader->arena, lt_text_of(word)), hint_among(reader->arena, word, choices));
    return index < 0 ? fallback : index;
}

const struct lt_value *lt_read_strings(struct lt_reader *reader, const struct lt_node *node)
{
    struct lt_value *list = lt_list_new(reader->arena);
    if (!node || lt_node_is_null(node))
        return list;
    bool is_sequence = node->kind == LT_NODE_SEQUENCE;
    for (size_t i = 0; i < (is_sequence ? node->count : 1); i++) {
        const struct lt_node *item = is_sequence ? node->children[i] : node;
        const char *text = item->kind == LT_NODE_SCALAR ? item->text.data : lt_read_string(reader, item, "");
        lt_list_add(reader->arena, list, lt_value_string(reader->arena, text));
    }
    return list;
}

const char *lt_read_identifier(struct lt_reader *reader, const struct lt_node *node)
{
    if (!node)
        return NULL;
    if (node->kind == LT_NODE_SCALAR && lt_is_identifier(node->text.data))
        return node->text.data;
    mismatch(reader, node, "a name of letters, digits and underscores that begins with no digit");
    return NULL;
}

const struct lt_node *lt_read_file(struct lt_reader *reader, const struct lt_node *node)
{
    const char *path = lt_read_string(reader, node, NULL);
    if (!path)
        return NULL;
    struct lt_error error = {.arena = reader->arena};
    struct lt_text content;
    if (!lt_files_read(&reader->files, path, &content, &error)) {
        lt_mistake(reader, node->place, "%s", error.reason);
        return NULL;
    }
    content = lt_unicode_text(reader->arena, content);
    if (!lt_is_utf8(content) || strlen(content.data) < content.size) {
        lt_mistake(reader, node->place, "%s is not UTF-8 text; save it as that", path);
        return NULL;
    }
    struct lt_node *file = LT_NEW(reader->arena, struct lt_node);
    file->place = (struct lt_place){lt_path_join(reader->arena, reader->files.folder, path), 1, 1};
    file->text = content;
    file->is_block = true;
    return file;
}

void lt_note_needed_file(struct lt_reader *reader, const struct lt_node *node, const char *path)
{
    if (!reader->files.needed || !node || !*path || path[0] == '/')
        return;
    const char *within = lt_path_within(reader->arena, path);
    if (within)
        lt_list_add(reader->arena, reader->files.needed, lt_value_string(reader->arena, within));
    else
        lt_mistake(reader, node->place,
                   "%s is outside the app's folder, so no version can hold it; an absolute path names a file that "
                   "each machine has itself",
                   path);
}

const struct lt_node *lt_read_source(struct lt_reader *reader, const struct lt_node *mapping, const char *key)
{
    const struct lt_node *text = lt_node_get(mapping, key);
    const struct lt_node *file = lt_node_get(mapping, "file");
    if (lt_node_is_null(text) == lt_node_is_null(file)) {
        lt_mistake(reader, (file ? file : mapping)->place, "give either \"%s\", or \"file\" with its path", key);
        return NULL;
    }
    if (!lt_node_is_null(file))
        return lt_read_file(reader, file);
    return is_of_kind(reader, text, LT_NODE_SCALAR, "text") ? text : NULL;
}

struct expression_site {
    struct lt_reader *reader;
    const struct lt_node *scalar;
    size_t start;
};

static void report_in_expression(void *reporter, size_t offset, const char *mistake)
{
    const struct expression_site *site = reporter;
    lt_mistake(site->reader, lt_node_place_at(site->scalar, site->start + offset), "%s", mistake);
}

const struct lt_type *lt_read_expression_type(struct lt_reader *reader, const struct lt_node *scalar, size_t start,
                                              const struct lt_expression *expression, const struct lt_type_scope *scope,
                                              const char *unknown_name)
{
    struct expression_site site = {reader, scalar, start};
    struct lt_inspection inspection = {
        .environment = reader->environment,
        .scope = scope,
        .arena = reader->arena,
        .unknown_name = unknown_name,
        .report = report_in_expression,
        .reporter = &site,
    };
    return lt_expression_check(expression, &inspection);
}
