/* Reads a pattern into its parts, and spells those out as the states of an automaton. */
#include "contract/pattern/pattern.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    LONGEST = 2000,
    DEEPEST_GROUP = 50,
    MOST_STATES = 200000,
    MOST_OPTIONAL_STATES = 140000, /* of one count; enough for .{0,65535} */
};

struct reader {
    struct lt_arena *arena;
    struct lt_pattern *pattern;
    const char *at;
    int depth;
    bool has_failed;
};

static bool begins_with(struct lt_text text, struct lt_text start)
{
    return text.size >= start.size && memcmp(text.data, start.data, start.size) == 0;
}

static size_t read_class(struct reader *reader)
{
    struct lt_pattern *pattern = reader->pattern;
    struct lt_text rest = lt_text_of(reader->at);
    size_t place = 0;
    while (place < pattern->class_count && !begins_with(rest, pattern->classes[place]->source))
        place++;
    if (place == pattern->class_count) {
        const struct lt_character_class *class = lt_character_class_read(reader->arena, reader->at);
        reader->has_failed |= !class;
        if (!class)
            return 0;
        *LT_PUSH(reader->arena, pattern->classes, pattern->class_count) = class;
    }
    reader->at += pattern->classes[place]->source.size;
    return place;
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

static bool can_be_empty_once(const struct lt_pattern_part *part)
{
    size_t optional = 0;
    for (size_t i = 0; i < part->child_count; i++)
        optional += !part->children[i].least;
    return !part->is_class && (part->is_choice ? optional > 0 : optional == part->child_count);
}

/* Finds what spell_out() will make of it. An upper count that would take too many states is dropped. */
static void measure(struct reader *reader, struct lt_pattern_part *part)
{
    size_t once = part->is_class ? 1 : part->is_choice ? 2 * (part->child_count - 1) : 0;
    for (size_t i = 0; i < part->child_count; i++) {
        once += part->children[i].states;
        part->widest = MAX(part->widest, part->children[i].widest);
    }
    if (can_be_empty_once(part))
        part->least = 0;
    if (reader->has_failed || !once)
        return;
    if (part->most != SIZE_MAX && part->most > 1 && (part->most - part->least) * (once + 1) > MOST_OPTIONAL_STATES)
        part->most = SIZE_MAX;
    size_t copies = part->most == SIZE_MAX ? 1 : part->most - part->least;
    part->states_once = once;
    part->states = part->least * once + copies * (once + 1) + (part->most == SIZE_MAX);
    part->widest = MAX(part->widest, copies);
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
        piece.is_class = true;
        piece.class = read_class(reader);
    }
    read_count(reader, &piece);
    measure(reader, &piece);
    return piece;
}

static struct lt_pattern_part read_choice(struct reader *reader)
{
    struct lt_pattern_part choice = {.is_choice = true, .least = 1, .most = 1};
    do {
        struct lt_pattern_part branch = {.least = 1, .most = 1};
        while (*reader->at && !strchr("|)", *reader->at) && !reader->has_failed) {
            struct lt_pattern_part piece = read_piece(reader);
            if (piece.states)
                *LT_PUSH(reader->arena, branch.children, branch.child_count) = piece;
        }
        measure(reader, &branch);
        *LT_PUSH(reader->arena, choice.children, choice.child_count) = branch;
    } while (!reader->has_failed && take(reader, '|'));
    return choice;
}

static uint32_t spell_out(struct lt_pattern_state *states, uint32_t at, const struct lt_pattern_part *part);

/* This and the next write from the state `at`, and return the one after their last. */
static uint32_t spell_out_once(struct lt_pattern_state *states, uint32_t at, const struct lt_pattern_part *part)
{
    uint32_t end = at + (uint32_t)part->states_once;
    if (part->is_class)
        states[at] = (struct lt_pattern_state){LT_STATE_TAKES, (uint32_t)part->class};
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
        /* A state has one stride, so the widest count round it gives that. */
        for (uint32_t i = start; done > part->least && part->most - part->least == part->widest && i < at; i++)
            states[i].stride = at - start;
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
    measure(&reader, &pattern->whole);
    if (reader.has_failed || *reader.at)
        return NULL;
    pattern->states = LT_NEW_ARRAY(arena, struct lt_pattern_state, pattern->whole.states + 1);
    spell_out(pattern->states, 0, &pattern->whole);
    return pattern;
}
