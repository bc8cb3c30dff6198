/* Makes texts from a pattern (XML Schema Part 2, Appendix F). Only its branches, groups and counts are read here; which
 * characters a class has is asked of libxml2. */
#include "contract/example/parts.h"

#include <libxml/parserInternals.h>
#include <stdlib.h>

enum {
    DEEPEST_GROUP = 50,
    LONGEST_SAMPLE = 100000,
    MOST_CHARACTERS = 40,
};

/* A class of characters, a sequence, or a choice among sequences. */
struct lt_shape_of_text {
    const char **characters;
    size_t character_count;
    struct lt_shape_of_text *children;
    size_t child_count;
    bool is_choice;
    size_t least;
    size_t most;
};

struct reader {
    struct lt_arena *arena;
    const char *at;
    int depth;
    bool is_too_deep;
};

static void offer(struct lt_arena *arena, struct lt_shape_of_text *class, xmlRegexp *compiled, int character)
{
    xmlChar text[8] = {0};
    xmlCopyCharMultiByte(text, character);
    if (class->character_count < MOST_CHARACTERS && xmlRegexpExec(compiled, text) == 1)
        *LT_PUSH(arena, class->characters, class->character_count) = lt_arena_string(arena, (const char *)text);
}

/* Letters and digits are preferred to other ASCII, that to the class's own characters, and those to all the rest. */
static void find_characters(struct lt_arena *arena, struct lt_shape_of_text *class, struct lt_text source)
{
    xmlRegexp *compiled = xmlRegexpCompile((const xmlChar *)lt_text_copy(arena, source).data);
    if (!compiled)
        return;
    for (const char *plain = "aA1234567890bcdefxyzBCDEFXYZ"; *plain; plain++)
        offer(arena, class, compiled, *plain);
    for (int ascii = class->character_count > 1 ? 0 : '~'; ascii >= ' '; ascii--)
        offer(arena, class, compiled, ascii);
    for (size_t offset = 0; !class->character_count && offset < source.size;)
        offer(arena, class, compiled, lt_utf8_next(source, &offset));
    for (int other = '\t'; !class->character_count && other <= 0xFFFD; other++)
        if (IS_CHAR(other))
            offer(arena, class, compiled, other);
    xmlRegFreeRegexp(compiled);
}

static const char *after_character(const char *at)
{
    size_t size = 0;
    if (*at == '\\' && (at[1] == 'p' || at[1] == 'P') && strchr(at, '}'))
        return strchr(at, '}') + 1;
    at += *at == '\\' && at[1];
    lt_utf8_next((struct lt_text){at, strnlen(at, 4)}, &size);
    return at + size;
}

static const char *after_class(const char *at)
{
    int depth = 0;
    do {
        depth += (*at == '[') - (*at == ']' && depth);
        at = after_character(at);
    } while (depth && *at);
    return at;
}

static void read_count(struct reader *reader, struct lt_shape_of_text *shape)
{
    char mark = *reader->at;
    shape->least = mark != '?' && mark != '*';
    shape->most = mark == '*' || mark == '+' ? SIZE_MAX : 1;
    reader->at += mark && strchr("?*+", mark);
    if (mark != '{' || !lt_is_digit(reader->at[1]))
        return;
    char *end;
    shape->least = shape->most = strtoul(reader->at + 1, &end, 10);
    if (*end == ',')
        shape->most = lt_is_digit(*++end) ? strtoul(end, &end, 10) : SIZE_MAX;
    reader->at = end + (*end == '}');
}

static struct lt_shape_of_text read_choice(struct reader *reader);

static struct lt_shape_of_text read_piece(struct reader *reader)
{
    struct lt_shape_of_text piece = {0};
    const char *start = reader->at;
    if (*start == '(') {
        reader->at += lt_text_starts_with(lt_text_of(start), "(?:") ? 3 : 1;
        piece = read_choice(reader);
        reader->at += *reader->at == ')';
    } else {
        reader->at = after_class(start);
        struct lt_text source = {start, (size_t)(reader->at - start)};
        if (strchr("[\\.", *start))
            find_characters(reader->arena, &piece, source);
        else
            *LT_PUSH(reader->arena, piece.characters, piece.character_count) = lt_text_copy(reader->arena, source).data;
    }
    read_count(reader, &piece);
    return piece;
}

static struct lt_shape_of_text read_choice(struct reader *reader)
{
    struct lt_shape_of_text choice = {.is_choice = true, .least = 1, .most = 1};
    reader->is_too_deep |= ++reader->depth > DEEPEST_GROUP;
    for (bool has_more = !reader->is_too_deep; has_more; reader->at += has_more) {
        struct lt_shape_of_text branch = {.least = 1, .most = 1};
        while (*reader->at && !strchr("|)", *reader->at) && !reader->is_too_deep) {
            struct lt_shape_of_text piece = read_piece(reader);
            *LT_PUSH(reader->arena, branch.children, branch.child_count) = piece;
        }
        *LT_PUSH(reader->arena, choice.children, choice.child_count) = branch;
        has_more = *reader->at == '|';
    }
    reader->depth--;
    return choice;
}

const struct lt_shape_of_text *lt_pattern_read(struct lt_arena *arena, const char *pattern)
{
    struct reader reader = {arena, pattern};
    struct lt_shape_of_text *shape = LT_NEW(arena, struct lt_shape_of_text);
    *shape = read_choice(&reader);
    return reader.is_too_deep ? NULL : shape;
}

struct writer {
    struct lt_buffer out;
    size_t length;
    size_t extra;  /* how many characters repetitions that need not be there may yet add */
    uint32_t dice; /* 0 always takes the first way */
    size_t steps;
};

static size_t pick(struct writer *writer, size_t count)
{
    writer->dice ^= writer->dice << 13;
    writer->dice ^= writer->dice >> 17;
    writer->dice ^= writer->dice << 5;
    return writer->dice % count;
}

static void write_shape(struct writer *writer, const struct lt_shape_of_text *shape)
{
    for (size_t done = 0; done < shape->most && ++writer->steps <= LONGEST_SAMPLE; done++) {
        bool is_extra = done >= shape->least;
        size_t before = writer->length;
        size_t extra = writer->extra;
        if (is_extra && (!extra || pick(writer, 4 + extra) == 1))
            return;
        if (shape->character_count) {
            lt_buffer_add_string(&writer->out, shape->characters[pick(writer, shape->character_count)]);
            writer->length++;
        }
        if (shape->is_choice)
            write_shape(writer, &shape->children[pick(writer, shape->child_count)]);
        for (size_t i = 0; !shape->is_choice && i < shape->child_count; i++)
            write_shape(writer, &shape->children[i]);
        if (writer->length == before)
            return;
        if (is_extra)
            writer->extra = extra > writer->length - before ? extra - (writer->length - before) : 0;
    }
}

struct lt_text lt_pattern_sample(struct lt_arena *arena, const struct lt_shape_of_text *shape, size_t length,
                                 unsigned attempt)
{
    struct writer shortest = {.dice = attempt * 2654435761U};
    struct writer writer = shortest;
    write_shape(&shortest, shape);
    lt_buffer_free(&shortest.out);
    writer.extra = length > shortest.length ? length - shortest.length : 0;
    write_shape(&writer, shape);
    struct lt_text text = lt_buffer_finish(&writer.out, arena);
    return writer.steps <= LONGEST_SAMPLE ? text : (struct lt_text){0};
}
