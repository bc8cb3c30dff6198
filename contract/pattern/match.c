/* Follows all ways through a pattern at once, so each character visits each state at most once. */
#include "contract/pattern/pattern.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    FREE_STEPS = 10000000,
    STEPS_PER_BYTE = 200,
    STEPS_TO_ASK = 20, /* about what libxml2 takes for a character */
};

enum answer {
    NOT_ASKED,
    OUTSIDE,
    INSIDE,
};

struct state_list {
    uint32_t *items;
    size_t count;
};

struct run {
    const struct lt_pattern *pattern;
    struct state_list reached;
    struct state_list before;
    unsigned char *is_reached; /* a bit for each state */
    size_t steps;
};

bool lt_character_class_has(struct lt_character_class *class, struct lt_text character)
{
    if (!class->compiled)
        return lt_text_equal(class->source, character);
    unsigned char first = (unsigned char)character.data[0];
    bool is_ascii = first < sizeof class->answers;
    unsigned char answer = is_ascii ? atomic_load_explicit(&class->answers[first], memory_order_relaxed) : NOT_ASKED;
    if (answer != NOT_ASKED)
        return answer == INSIDE;
    xmlChar alone[5] = {0};
    memcpy(alone, character.data, character.size);
    answer = xmlRegexpExec(class->compiled, alone) == 1 ? INSIDE : OUTSIDE;
    if (is_ascii)
        atomic_store_explicit(&class->answers[first], answer, memory_order_relaxed);
    return answer == INSIDE;
}

static bool has_reached(const struct run *run, size_t state)
{
    return run->is_reached[state / 8] >> state % 8 & 1;
}

static void reach(struct run *run, uint32_t state)
{
    if (has_reached(run, state))
        return;
    run->is_reached[state / 8] |= (unsigned char)(1 << state % 8);
    run->reached.items[run->reached.count++] = state;
}

static void follow_forks(struct run *run)
{
    for (size_t i = 0; i < run->reached.count; i++) {
        uint32_t at = run->reached.items[i];
        if (at == run->pattern->whole.states || run->pattern->states[at].kind == LT_STATE_TAKES)
            continue;
        reach(run, run->pattern->states[at].operand);
        if (run->pattern->states[at].kind == LT_STATE_FORKS)
            reach(run, at + 1);
    }
    run->steps += run->reached.count;
}

static void take(struct run *run, struct lt_text character)
{
    const struct lt_pattern *pattern = run->pattern;
    struct state_list before = run->reached;
    run->reached = (struct state_list){run->before.items};
    run->before = before;
    for (size_t i = 0; i < before.count; i++)
        run->is_reached[before.items[i] / 8] = 0;
    const struct lt_character_class *asked = NULL;
    bool is_inside = false;
    for (size_t i = 0; i < before.count; i++) {
        uint32_t at = before.items[i];
        if (at == pattern->whole.states || pattern->states[at].kind != LT_STATE_TAKES)
            continue;
        struct lt_character_class *class = pattern->classes[pattern->states[at].operand];
        if (class != asked) {
            is_inside = lt_character_class_has(class, character);
            run->steps += class->compiled && character.size > 1 ? STEPS_TO_ASK : 0;
            asked = class;
        }
        if (is_inside)
            reach(run, at + 1);
    }
    follow_forks(run);
}

bool lt_pattern_matches(const struct lt_pattern *pattern, struct lt_text text, size_t *steps)
{
    size_t count = pattern->whole.states + 1;
    uint32_t *lists = lt_allocated(malloc(2 * count * sizeof *lists));
    struct run run = {pattern, {lists}, {lists + count}, lt_allocated(calloc(count / 8 + 1, 1))};
    reach(&run, 0);
    follow_forks(&run);
    size_t offset = 0;
    while (offset < text.size && run.reached.count && run.steps <= FREE_STEPS + STEPS_PER_BYTE * text.size) {
        size_t start = offset;
        lt_utf8_next(text, &offset);
        take(&run, (struct lt_text){text.data + start, offset - start});
    }
    bool matches = offset == text.size && has_reached(&run, pattern->whole.states);
    free(lists);
    free(run.is_reached);
    *steps += run.steps;
    return matches;
}
