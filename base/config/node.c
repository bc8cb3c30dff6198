#include "base/config/node.h"

#include <yaml.h>

#include "base/table.h"
#include "base/unicode.h"

#define NO_BREAK_SPACE "\xC2\xA0"

enum {
    DEEPEST = 128,
    MOST_NODES = 1000000, /* counting each use of an alias in full */
    BYTES_PER_NODE = 64,  /* a long text counts as many */
    MOST_KEYS = 10000,
    MOST_ANCHORS = 1000,
};

struct anchor {
    const char *name;
    const struct lt_node *node;
    size_t weight;
    int height;
};

struct taken_key {
    struct lt_entry entry;
    const char *text;
};

struct parse {
    struct lt_arena *arena;
    struct lt_text source;
    struct lt_place *place;
    struct lt_error *error;
    yaml_parser_t parser;
    yaml_event_t event;
    struct anchor *anchors;
    size_t anchor_count;
    size_t weight;
    int deepest; /* the level that the node being read has reached, through aliases too */
    int flow_depth;
    int lines_passed; /* by source_line(), which mostly goes forward */
    size_t line_offset;
};

static struct lt_text source_line(struct parse *parse, int number)
{
    if (number <= parse->lines_passed) {
        parse->lines_passed = 0;
        parse->line_offset = 0;
    }
    struct lt_text rest = lt_text_from(parse->source, parse->line_offset);
    struct lt_text line = {"", 0};
    for (; parse->lines_passed < number; parse->lines_passed++)
        line = lt_text_split(&rest, '\n');
    parse->line_offset = parse->source.size - rest.size;
    return line;
}

static struct lt_place place_of(const struct parse *parse, yaml_mark_t mark)
{
    return (struct lt_place){parse->place->file, (int)mark.line + 1, (int)mark.column + 1};
}

LT_PRINTF(3, 4) static struct lt_node *refuse(struct parse *parse, struct lt_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lt_error_vset(parse->error, LT_MALFORMED, format, arguments);
    va_end(arguments);
    *parse->place = place;
    return NULL;
}

static bool refuse_missing_quotes(struct parse *parse, struct lt_place place)
{
    const char *mended = lt_yaml_mend(parse->arena, lt_text_trim(source_line(parse, place.line)));
    if (mended)
        refuse(parse, place, "inside YAML's braces and brackets, this expression needs quotes; write: %s", mended);
    return mended != NULL;
}

/* Text that was pasted from a web page has them where spaces seem to be. */
static bool has_no_break_space(struct lt_text line)
{
    return memmem(line.data, line.size, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) != NULL;
}

/* libyaml gives only an offset, which may be a few bytes past the character that is not UTF-8. */
static struct lt_place place_of_bad_byte(const struct parse *parse)
{
    struct lt_place place = {parse->place->file, 1, 1};
    for (size_t at = 0; at < parse->parser.problem_offset && at < parse->source.size;) {
        int32_t character = lt_utf8_next(parse->source, &at);
        if (character < 0)
            break;
        place.line += character == '\n';
        place.column = character == '\n' ? 1 : place.column + 1;
    }
    return place;
}

static void refuse_syntax(struct parse *parse)
{
    const yaml_parser_t *parser = &parse->parser;
    struct lt_place place = place_of(parse, parser->problem_mark);
    if (parser->error == YAML_READER_ERROR) {
        place = place_of_bad_byte(parse);
        refuse(parse, place, "%s; save the file as UTF-8 text", parser->problem);
        return;
    }
    if (refuse_missing_quotes(parse, place))
        return;
    struct lt_text line = source_line(parse, place.line);
    const char *advice = "";
    if (memchr(line.data, '\t', (size_t)(lt_text_trim(line).data - line.data)))
        advice = "; indent with spaces, not tabs";
    else if (has_no_break_space(line) || has_no_break_space(source_line(parse, place.line - 1)))
        advice = "; this line or the one above holds a no-break space (U+00A0): type a plain one";
    else if (strstr(parser->problem, "cannot start any token"))
        advice = "; put quotes round text that begins with `, @ or %";
    else if (parser->context && (strstr(parser->context, "an alias") || strstr(parser->context, "an anchor")))
        advice = "; put quotes round text that begins with * or &, as in cron: \"*/5 * * * *\"";
    else if (strstr(parser->problem, "mapping values are not allowed"))
        advice = "; check the indentation, and put quotes round text that holds \": \"";
    else if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        advice = lt_arena_format(parse->arena, " (%s that begins on line %zu)", parser->context,
                                 parser->context_mark.line + 1);
    refuse(parse, place, "not valid YAML: %s%s", parser->problem, advice);
}

static bool advance(struct parse *parse)
{
    yaml_event_delete(&parse->event);
    if (yaml_parser_parse(&parse->parser, &parse->event))
        return true;
    refuse_syntax(parse);
    return false;
}

static struct lt_node *read_node(struct parse *parse, int depth);

/* False if it is among a mapping's `keys` already. */
static bool take_key(struct parse *parse, struct lt_table *keys, const char *text)
{
    uint64_t hash = lt_hash(lt_text_of(text));
    for (const struct lt_entry *entry = lt_table_find(keys, hash); entry; entry = lt_table_find_next(entry))
        if (lt_same(((const struct taken_key *)entry)->text, text))
            return false;
    struct taken_key *key = LT_NEW(parse->arena, struct taken_key);
    key->text = text;
    lt_table_add(keys, &key->entry, hash);
    return true;
}

/* `<<: *base` adds the keys of a mapping, or of a list of them, that `node` does not have yet. */
static bool merge(struct parse *parse, struct lt_node *node, struct lt_table *keys, const struct lt_node *from)
{
    if (from->kind == LT_NODE_SCALAR)
        return refuse(parse, from->place, "<< takes a mapping, such as *name, or a list of them");
    for (size_t i = 0; i < from->count; i++) {
        const struct lt_node *child = from->children[i];
        if (from->kind == LT_NODE_SEQUENCE) {
            if (!merge(parse, node, keys, child))
                return false;
        } else if (node->count >= MOST_KEYS) {
            return refuse(parse, from->place, "a mapping has more than the limit of %d keys", MOST_KEYS);
        } else if (take_key(parse, keys, child->key->text.data)) {
            *LT_PUSH(parse->arena, node->children, node->count) = child;
        }
    }
    return true;
}

static bool is_merge_key(const struct lt_node *key)
{
    return key && key->is_plain && lt_text_is(key->text, "<<");
}

static bool read_children(struct parse *parse, struct lt_node *node, struct lt_table *keys, int depth)
{
    const struct lt_node *merged = NULL;
    while (advance(parse)) {
        if (parse->event.type == YAML_SEQUENCE_END_EVENT || parse->event.type == YAML_MAPPING_END_EVENT)
            return !merged || merge(parse, node, keys, merged);
        const struct lt_node *key = NULL;
        if (node->kind == LT_NODE_MAPPING) {
            key = read_node(parse, depth + 1);
            if (!key || !advance(parse))
                return false;
            if (key->kind != LT_NODE_SCALAR)
                return refuse(parse, key->place, "a key must be text");
            if (node->count == MOST_KEYS)
                return refuse(parse, key->place, "a mapping has more than the limit of %d keys", MOST_KEYS);
            if (is_merge_key(key) ? merged != NULL : !take_key(parse, keys, key->text.data))
                return refuse(parse, key->place, "the key %s is given twice", lt_quote(parse->arena, key->text));
        }
        struct lt_node *child = read_node(parse, depth + 1);
        if (!child)
            return false;
        child->key = key;
        if (key && child->is_plain && !child->text.size)
            child->place = key->place;
        if (is_merge_key(key))
            merged = child;
        else
            *LT_PUSH(parse->arena, node->children, node->count) = child;
    }
    return false;
}

/* YAML ends `{a: = f($b, $c)}` at the comma without complaint, and leaves `= f($b`. */
static bool is_cut_expression(const struct lt_node *scalar)
{
    int open = 0;
    int quotes = 0;
    for (const char *at = scalar->text.data; *at; at++) {
        open += (*at == '(') - (*at == ')');
        quotes += *at == '\'';
    }
    return scalar->is_plain && (scalar->text.data[0] == '=' || scalar->text.data[0] == '$') && (open > 0 || quotes % 2);
}

static struct lt_node *read_scalar(struct parse *parse, struct lt_node *node)
{
    const yaml_event_t *event = &parse->event;
    yaml_scalar_style_t style = event->data.scalar.style;
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && tag[0] == '!')
        return refuse(parse, node->place, "the tag %s means nothing here; put quotes round text that begins with !",
                      lt_quote(parse->arena, lt_text_of(tag)));
    parse->weight += event->data.scalar.length / BYTES_PER_NODE;
    node->text =
        lt_text_copy(parse->arena, (struct lt_text){(const char *)event->data.scalar.value, event->data.scalar.length});
    node->is_plain = style == YAML_PLAIN_SCALAR_STYLE && !event->data.scalar.tag;
    if (node->is_plain &&
        (lt_text_starts_with(node->text, NO_BREAK_SPACE) || lt_text_ends_with(node->text, NO_BREAK_SPACE)))
        return refuse(
            parse, node->place,
            "this begins or ends with a no-break space (U+00A0), which YAML takes for text: type a plain one");
    node->is_block = style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
    if (node->is_block) {
        /* The text begins on the line after the `|`. */
        struct lt_text first = source_line(parse, ++node->place.line);
        node->place.column = (int)(lt_text_trim(first).data - first.data) + 1;
    }
    return parse->flow_depth && is_cut_expression(node) && refuse_missing_quotes(parse, node->place) ? NULL : node;
}

static struct lt_node *within_limits(struct parse *parse, struct lt_node *node, int depth)
{
    if (depth > parse->deepest)
        parse->deepest = depth;
    if (depth > DEEPEST || parse->weight > MOST_NODES)
        return refuse(parse, node->place, "the file is past the limit of %d levels or %d values", DEEPEST, MOST_NODES);
    return node;
}

static struct lt_node *read_alias(struct parse *parse, struct lt_node *node, int depth)
{
    const char *name = (const char *)parse->event.data.alias.anchor;
    for (size_t i = parse->anchor_count; i-- > 0;) {
        if (lt_same(parse->anchors[i].name, name)) {
            parse->weight += parse->anchors[i].weight;
            if (!within_limits(parse, node, depth + parse->anchors[i].height))
                return NULL;
            *node = *parse->anchors[i].node;
            return node;
        }
    }
    return refuse(parse, node->place, "there is no anchor &%s; put quotes round text that begins with *", name);
}

static struct lt_node *read_node(struct parse *parse, int depth)
{
    const yaml_event_t *event = &parse->event;
    struct lt_node *node = LT_NEW(parse->arena, struct lt_node);
    node->place = place_of(parse, event->start_mark);
    size_t weight_before = parse->weight++;
    if (!within_limits(parse, node, depth))
        return NULL;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(parse, node, depth);

    int deepest_before = parse->deepest;
    parse->deepest = depth;
    const char *anchor;
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = lt_arena_string(parse->arena, (const char *)event->data.scalar.anchor);
        node = read_scalar(parse, node);
    } else {
        bool is_mapping = event->type == YAML_MAPPING_START_EVENT;
        bool is_flow = is_mapping ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                                  : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        anchor = lt_arena_string(parse->arena, (const char *)(is_mapping ? event->data.mapping_start.anchor
                                                                         : event->data.sequence_start.anchor));
        node->kind = is_mapping ? LT_NODE_MAPPING : LT_NODE_SEQUENCE;
        parse->flow_depth += is_flow;
        struct lt_table keys = {0};
        node = read_children(parse, node, &keys, depth) ? node : NULL;
        lt_table_free(&keys);
        parse->flow_depth -= is_flow;
    }
    if (node && anchor && parse->anchor_count == MOST_ANCHORS)
        return refuse(parse, node->place, "the file has more than the limit of %d anchors", MOST_ANCHORS);
    if (node && anchor)
        *LT_PUSH(parse->arena, parse->anchors, parse->anchor_count) =
            (struct anchor){anchor, node, parse->weight - weight_before, parse->deepest - depth};
    if (deepest_before > parse->deepest)
        parse->deepest = deepest_before;
    return node;
}

static const struct lt_node *read_stream(struct parse *parse)
{
    const struct lt_node *root = NULL;
    while (advance(parse)) {
        if (parse->event.type == YAML_STREAM_END_EVENT) {
            struct lt_node *empty = LT_NEW(parse->arena, struct lt_node);
            *empty = (struct lt_node){.kind = LT_NODE_MAPPING, .place = {parse->place->file, 1, 1}};
            return root ? root : empty;
        }
        if (parse->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const struct lt_node *document = advance(parse) ? read_node(parse, 0) : NULL;
        if (!document)
            return NULL;
        if (root && !lt_node_is_null(document))
            return refuse(parse, document->place, "a file holds one YAML document; remove the --- above this");
        if (!lt_node_is_null(document))
            root = document;
    }
    return NULL;
}

const struct lt_node *lt_yaml_parse(struct lt_arena *arena, struct lt_text source, struct lt_place *place,
                                    struct lt_error *error)
{
    struct parse parse = {.arena = arena, .source = lt_unicode_text(arena, source), .place = place, .error = error};
    if (!yaml_parser_initialize(&parse.parser))
        lt_allocated(NULL);
    yaml_parser_set_input_string(&parse.parser, (const unsigned char *)parse.source.data, parse.source.size);
    const struct lt_node *root = read_stream(&parse);
    yaml_event_delete(&parse.event);
    yaml_parser_delete(&parse.parser);
    return root;
}

const struct lt_node *lt_node_get(const struct lt_node *mapping, const char *key)
{
    for (size_t i = 0; mapping && mapping->kind == LT_NODE_MAPPING && i < mapping->count; i++)
        if (lt_same(mapping->children[i]->key->text.data, key))
            return mapping->children[i];
    return NULL;
}

bool lt_node_is_null(const struct lt_node *node)
{
    return !node || (node->is_plain &&
                     (!node->text.size || lt_text_is(node->text, "~") || lt_text_is_any_case(node->text, "null")));
}

struct lt_place lt_node_place_at(const struct lt_node *scalar, size_t offset)
{
    struct lt_place place = scalar->place;
    place.column += !scalar->is_plain && !scalar->is_block;
    for (size_t i = 0; i < offset && i < scalar->text.size; i++) {
        if (scalar->text.data[i] != '\n') {
            place.column += (scalar->text.data[i] & 0xC0) != 0x80;
        } else if (scalar->is_block) {
            place.line++;
            place.column = scalar->place.column;
        } else {
            return scalar->place;
        }
    }
    return place;
}
