/* Nearly any change of bytes spoils a document for libxml2 or libyaml, and so never reaches our code. These changes
 * keep its form: they go to one value, or move a whole element or line. The rest are libFuzzer's own. */
#include <stdlib.h>

#include "base/buffer.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t most, unsigned seed);

enum {
    LONGEST_VALUE = 64,
    ATTEMPTS = 8,
};

/* Each gives the first such part from an offset, which is above 0; or a text whose data is NULL. */
typedef struct lt_text finder(struct lt_text input, size_t offset);

static bool is_among(char character, const char *set)
{
    return character && strchr(set, character);
}

static struct lt_text span(struct lt_text input, size_t start, const char *ends)
{
    size_t end = start;
    while (end < input.size && !is_among(input.data[end], ends))
        end++;
    return (struct lt_text){input.data + start, end - start};
}

/* An attribute's value, an element's text, or a word of YAML or JSON. */
static struct lt_text find_value(struct lt_text input, size_t offset)
{
    for (; offset + 1 < input.size; offset++) {
        const char *at = input.data + offset;
        if (at[-1] == '=' && is_among(*at, "\"'"))
            return span(input, offset + 1, "\"'");
        if (*at == '>' && at[-1] != '/' && !is_among(at[1], "<\n"))
            return span(input, offset + 1, "<");
        if (is_among(at[-1], ":-,") && *at == ' ')
            return span(input, offset + 1, ":,}]\n");
    }
    return (struct lt_text){0};
}

static struct lt_text find_element(struct lt_text input, size_t offset)
{
    while (offset + 1 < input.size && !(input.data[offset] == '<' && lt_is_letter(input.data[offset + 1])))
        offset++;
    int depth = 0;
    bool is_ending = false;
    for (size_t i = offset; i < input.size; i++) {
        const char *at = input.data + i;
        if (*at == '<' && i + 1 < input.size) {
            is_ending = is_among(at[1], "/?!");
            depth += at[1] != '/';
        } else if (*at == '>' && depth && (is_ending || at[-1] == '/') && !--depth) {
            return (struct lt_text){input.data + offset, i + 1 - offset};
        }
    }
    return (struct lt_text){0};
}

/* With the line break before it. */
static struct lt_text find_line(struct lt_text input, size_t offset)
{
    offset += span(input, offset, "\n").size;
    return offset < input.size ? (struct lt_text){input.data + offset, 1 + span(input, offset + 1, "\n\f").size}
                               : (struct lt_text){0};
}

static struct lt_text pick(finder *find, struct lt_text input, unsigned *seed)
{
    struct lt_text part = {0};
    for (int i = 0; i < ATTEMPTS && !part.data && input.size > 1; i++)
        part = find(input, 1 + (size_t)rand_r(seed) % (input.size - 1));
    return part;
}

/* Returns the new size, or 0 where it would be too large. */
static size_t replace(struct lt_text input, struct lt_text part, struct lt_text with, uint8_t *out, size_t most)
{
    struct lt_buffer changed = {0};
    size_t start = (size_t)(part.data - input.data);
    lt_buffer_add(&changed, input.data, start);
    lt_buffer_add_text(&changed, with);
    lt_buffer_add_text(&changed, lt_text_from(input, start + part.size));
    size_t size = changed.size <= most ? changed.size : 0;
    memcpy(out, lt_buffer_text(&changed).data, size);
    lt_buffer_free(&changed);
    return size;
}

/* Puts a part of the donor in the place of one of its kind, or before that; or takes one out. */
static size_t graft(struct lt_text input, struct lt_text donor, uint8_t *out, size_t most, unsigned *seed)
{
    finder *find = rand_r(seed) % 2 ? find_value : memmem(input.data, input.size, "</", 2) ? find_element : find_line;
    struct lt_text part = pick(find, input, seed);
    struct lt_text with = pick(find, donor, seed);
    if (!part.data || !with.data)
        return 0;
    int choice = rand_r(seed) % 4;
    with.size = choice == 0 ? 0 : with.size;
    part.size = choice == 1 ? 0 : part.size;
    return replace(input, part, with, out, most);
}

static size_t change_value(struct lt_text input, uint8_t *out, size_t most, unsigned *seed)
{
    uint8_t value[LONGEST_VALUE];
    struct lt_text part = pick(find_value, input, seed);
    if (!part.data || part.size > sizeof value)
        return 0;
    size_t kept = rand_r(seed) % 4 ? part.size : 0;
    memcpy(value, part.data, kept);
    return replace(input, part, (struct lt_text){(char *)value, LLVMFuzzerMutate(value, kept, sizeof value)}, out,
                   most);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct lt_text input = {(const char *)data, size};
    int choice = rand_r(&seed) % 3;
    size_t changed = choice == 0   ? graft(input, input, data, most, &seed)
                     : choice == 1 ? change_value(input, data, most, &seed)
                                   : 0;
    if (changed)
        return changed;
    /* The parser's letter stays. */
    return size && most > 1 ? 1 + LLVMFuzzerMutate(data + 1, size - 1, most - 1) : LLVMFuzzerMutate(data, size, most);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t most, unsigned seed)
{
    return graft((struct lt_text){(const char *)data, size}, (struct lt_text){(const char *)other, other_size}, out,
                 most, &seed);
}
