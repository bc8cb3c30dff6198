/* Reads a pattern into its parts, and spells those out as the states of an automaton. */
#include "contract/pattern/pattern.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    LONGEST = 2000,
    DEEPEST_GROUP = 50,
    MOST_STATES = 200000,
};

struct reader {
    struct lt_arena *arena;
    struct lt_pattern *pattern;
    const char *at;
    int depth;
    bool has_failed;
};

static const char *after_character(const char *at)
{
    size_t size = 0;
    if (*at == '\\' && (at[1] == 'p' || at[1] == 'P') && strchr(at, '}'))
        return strchr(at, '}') + 1;
    at += *at == '\\' && at[1];
    lt_utf8_next((struct lt_text){at, strnlen(at, 4)}, &size);
    return at + size;
}

/* Only a subtraction, as in [a-z-[aeiou]], opens a class within another. */
static const char *after_class(const char *at)
{
    int depth = 0;
    do {
        depth += (*at == '[' && (!depth || at[-1] == '-')) - (*at == ']' && depth);
        at = after_character(at);
    } while (depth && *at);
    return at;
}

static void free_compiled(void *compiled)
{
    xmlRegFreeRegexp(compiled);
}

static struct lt_character_class *read_class(struct reader *reader)
{
    struct lt_pattern *pattern = reader->pattern;
    struct lt_text source = {reader->at, (size_t)(after_class(reader->at) - reader->at)};
    reader->at += source.size;
    for (size_t i = 0; i < pattern->class_count; i++)
        if (lt_text_equal(pattern->classes[i]->source, source))
            return pattern->classes[i];
    struct lt_character_class *class = LT_NEW(reader->arena, struct lt_character_class);
    class->source = lt_text_copy(reader->arena, source);
    class->index = pattern->class_count;
    *LT_PUSH(reader->arena, pattern->classes, pattern->class_count) = class;
    if (!strchr("[]\\.?*+", source.data[0]))
        return class;
    class->compiled = xmlRegexpCompile((const xmlChar *)class->source.data);
    if (class->compiled)
        lt_arena_on_free(reader->arena, free_compiled, class->compiled);
    reader->has_failed |= !class->compiled;
    return class;
}

static size_t read_number(struct reader *reader)
{
    char *end;
    reader->has_failed |= !lt_is_digit(*reader->at);
    size_t number = strtoul(reader->at, &end, 10);
    reader->at = end;
    return MIN(number, MOST_STATES + 1);
}

static bool take(struct reader *reader, char mark)
{
    bool is_there = *reader->at == mark;
    reader->at += is_there;
    return is_there;
}

static void read_count(struct reader *reader, struct lt_pattern_part *part)
{
    char mark = *reader->at;
    part->least = mark != '?' && mark != '*';
    part->most = mark == '*' || mark == '+' ? SIZE_MAX : 1;
    if (!take(reader, '{')) {
        reader->at += mark && strchr("?*+", mark);
        return;
    }
    part->least = part->most = read_number(reader);
    if (take(reader, ','))
        part->most = *reader->at == '}' ? SIZE_MAX : read_number(reader);
    reader->has_failed |= !take(reader, '}') || part->most < part->least;
}

/* What spell_out() will make of it. */
static void count_states(struct reader *reader, struct lt_pattern_part *part)
{
    size_t once = part->class ? 1 : part->is_choice ? 2 * (part->child_count - 1) : 0;
    for (size_t i = 0; i < part->child_count; i++)
        once += part->children[i].states;
    size_t optional = part->most == SIZE_MAX ? once + 2 : (part->most - part->least) * (once + 1);
    part->states_once = once;
    part->states = once && !reader->has_failed ? part->least * once + optional : 0;
    reader->has_failed |= part->states > MOST_STATES;
}

static struct lt_pattern_part read_choice(struct reader *reader);

static struct lt_pattern_part read_piece(struct reader *reader)
{
    struct lt_pattern_part piece = {0};
    if (take(reader, '(')) {
        reader->has_failed |= ++reader->depth > DEEPEST_GROUP;
        piece = read_choice(reader);
        reader->has_failed |= !take(reader, ')');
        reader->depth--;
    } else {
        piece.class = read_class(reader);
    }
    read_count(reader, &piece);
    count_states(reader, &piece);
    return piece;
}

static struct lt_pattern_part read_choice(struct reader *reader)
{
    struct lt_pattern_part choice = {.is_choice = true, .least = 1, .most = 1};
    do {
        struct lt_pattern_part branch = {.least = 1, .most = 1};
        while (*reader->at && !strchr("|)", *reader->at) && !reader->has_failed) {
            struct lt_pattern_part piece = read_piece(reader);
            *LT_PUSH(reader->arena, branch.children, branch.child_count) = piece;
        }
        count_states(reader, &branch);
        *LT_PUSH(reader->arena, choice.children, choice.child_count) = branch;
    } while (!reader->has_failed && take(reader, '|'));
    return choice;
}

static uint32_t spell_out(struct lt_pattern_state *states, uint32_t at, const struct lt_pattern_part *part);

/* This and the next write from the state `at`, and return the one after their last. */
static uint32_t spell_out_once(struct lt_pattern_state *states, uint32_t at, const struct lt_pattern_part *part)
{
    uint32_t end = at + (uint32_t)part->states_once;
    if (part->class)
        states[at] = (struct lt_pattern_state){LT_STATE_TAKES, (uint32_t)part->class->index};
    for (size_t i = 0; i < part->child_count; i++) {
        if (!part->is_choice || i + 1 == part->child_count) {
            at = spell_out(states, at, &part->children[i]);
            continue;
        }
        uint32_t last = spell_out(states, at + 1, &part->children[i]);
        states[at] = (struct lt_pattern_state){LT_STATE_FORKS, last + 1};
        states[last] = (struct lt_pattern_state){LT_STATE_JUMPS, end};
        at = last + 1;
    }
    return end;
}

static uint32_t spell_out(struct lt_pattern_state *states, uint32_t at, const struct lt_pattern_part *part)
{
    uint32_t end = at + (uint32_t)part->states;
    for (size_t done = 0; at < end; done++) {
        uint32_t start = at;
        if (done >= part->least)
            states[at++] = (struct lt_pattern_state){LT_STATE_FORKS, end};
        at = spell_out_once(states, at, part);
        if (done >= part->least && part->most == SIZE_MAX)
            states[at++] = (struct lt_pattern_state){LT_STATE_JUMPS, start};
    }
    return end;
}

const struct lt_pattern *lt_pattern_read(struct lt_arena *arena, struct lt_text source)
{
    if (source.size > LONGEST)
        return NULL;
    struct lt_pattern *pattern = LT_NEW(arena, struct lt_pattern);
    struct reader reader = {arena, pattern, source.data};
    pattern->whole = read_choice(&reader);
    count_states(&reader, &pattern->whole);
    if (reader.has_failed || *reader.at)
        return NULL;
    pattern->states = LT_NEW_ARRAY(arena, struct lt_pattern_state, pattern->whole.states);
    spell_out(pattern->states, 0, &pattern->whole);
    return pattern;
}
