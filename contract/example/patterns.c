/* Makes texts from a pattern. */
#include "contract/example/parts.h"

#include <libxml/parserInternals.h>

enum {
    LONGEST_SAMPLE = 100000,
    MOST_CHARACTERS = 40,
};

/* Some characters of a class. */
struct stock {
    const char **characters;
    size_t count;
};

struct lt_sampler {
    const struct lt_pattern *pattern;
    struct stock *stocks; /* one for each of its classes */
};

static void offer(struct lt_arena *arena, struct stock *stock, const struct lt_character_class *class, int character)
{
    if (stock->count == MOST_CHARACTERS || !lt_character_class_has(class, character, NULL))
        return;
    char text[8] = {0};
    xmlCopyCharMultiByte((xmlChar *)text, character);
    *LT_PUSH(arena, stock->characters, stock->count) = lt_arena_string(arena, text);
}

/* Letters and digits are preferred to other ASCII, that to the class's own characters, and those to all the rest. */
static void find_characters(struct lt_arena *arena, struct stock *stock, const struct lt_character_class *class)
{
    for (const char *plain = "aA1234567890bcdefxyzBCDEFXYZ"; *plain; plain++)
        offer(arena, stock, class, *plain);
    for (int ascii = stock->count > 1 ? 0 : '~'; ascii >= ' '; ascii--)
        offer(arena, stock, class, ascii);
    for (size_t offset = 0; !stock->count && offset < class->source.size;)
        offer(arena, stock, class, lt_utf8_next(class->source, &offset));
    for (int other = '\t'; !stock->count && other <= 0xFFFD; other++)
        if (IS_CHAR(other))
            offer(arena, stock, class, other);
}

struct lt_sampler *lt_sampler_new(struct lt_arena *arena, const struct lt_pattern *pattern)
{
    struct lt_sampler *sampler = LT_NEW(arena, struct lt_sampler);
    *sampler = (struct lt_sampler){pattern, LT_NEW_ARRAY(arena, struct stock, pattern->class_count)};
    for (size_t i = 0; i < pattern->class_count; i++)
        find_characters(arena, &sampler->stocks[i], pattern->classes[i]);
    return sampler;
}

struct writer {
    const struct stock *stocks;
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

static void write_part(struct writer *writer, const struct lt_pattern_part *part)
{
    for (size_t done = 0; done < part->most && ++writer->steps <= LONGEST_SAMPLE; done++) {
        bool is_extra = done >= part->least;
        size_t before = writer->length;
        size_t extra = writer->extra;
        if (is_extra && (!extra || pick(writer, 4 + extra) == 1))
            return;
        const struct stock *stock = part->is_class ? &writer->stocks[part->class] : NULL;
        if (stock && stock->count) {
            lt_buffer_add_string(&writer->out, stock->characters[pick(writer, stock->count)]);
            writer->length++;
        }
        if (part->is_choice)
            write_part(writer, &part->children[pick(writer, part->child_count)]);
        for (size_t i = 0; !part->is_choice && i < part->child_count; i++)
            write_part(writer, &part->children[i]);
        if (writer->length == before)
            return;
        if (is_extra)
            writer->extra = extra > writer->length - before ? extra - (writer->length - before) : 0;
    }
}

struct lt_text lt_pattern_sample(struct lt_arena *arena, const struct lt_sampler *sampler, size_t length,
                                 unsigned attempt)
{
    struct writer shortest = {sampler->stocks, .dice = attempt * 2654435761U};
    struct writer writer = shortest;
    write_part(&shortest, &sampler->pattern->whole);
    lt_buffer_free(&shortest.out);
    writer.extra = length > shortest.length ? length - shortest.length : 0;
    write_part(&writer, &sampler->pattern->whole);
    struct lt_text text = lt_buffer_finish(&writer.out, arena);
    return writer.steps <= LONGEST_SAMPLE ? text : (struct lt_text){0};
}
