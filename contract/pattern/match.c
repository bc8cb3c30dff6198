/* Follows all ways through a pattern at once, so each character visits each state at most once. */
#include "contract/pattern/pattern.h"

#include <stdlib.h>

struct run {
    const struct lt_pattern *pattern;
    uint32_t *reached;
    size_t reached_count;
    unsigned char *is_reached; /* a bit for each state */
    struct lt_allowance *steps;
};

static bool has_reached(const struct run *run, size_t state)
{
    return run->is_reached[state / 8] >> state % 8 & 1;
}

static bool is_needless(const struct run *run, uint32_t at)
{
    uint32_t stride = run->pattern->states[at].stride;
    return stride && has_reached(run, at - stride);
}

static void reach(struct run *run, uint32_t at)
{
    if (has_reached(run, at) || is_needless(run, at))
        return;
    run->is_reached[at / 8] |= (unsigned char)(1 << at % 8);
    run->reached[run->reached_count++] = at;
}

static void start_from(struct run *run, const uint32_t *starts, size_t count)
{
    while (run->reached_count)
        run->is_reached[run->reached[--run->reached_count] / 8] = 0;
    for (size_t i = 0; i < count; i++)
        reach(run, starts[i]);
    for (size_t i = 0; i < run->reached_count; i++) {
        const struct lt_pattern_state *state = &run->pattern->states[run->reached[i]];
        if (state->kind == LT_STATE_FORKS)
            reach(run, run->reached[i] + 1);
        if (state->kind == LT_STATE_FORKS || state->kind == LT_STATE_JUMPS)
            reach(run, state->operand);
    }
    lt_allowance_spend(run->steps, run->reached_count);
}

/* Writes the states that the character leads to into `next`, and returns how many. */
static size_t take(struct run *run, int32_t character, uint32_t *next)
{
    size_t count = 0;
    for (size_t i = 0; i < run->reached_count; i++) {
        uint32_t at = run->reached[i];
        const struct lt_pattern_state *state = &run->pattern->states[at];
        if (state->kind == LT_STATE_TAKES && !is_needless(run, at) &&
            lt_character_class_has(run->pattern->classes[state->operand], character, run->steps))
            next[count++] = at + 1;
    }
    return count;
}

bool lt_pattern_matches(const struct lt_pattern *pattern, struct lt_text text, struct lt_allowance *steps)
{
    size_t count = pattern->whole.states + 1;
    uint32_t *lists = lt_allocated(malloc(2 * count * sizeof *lists));
    uint32_t *next = lists + count;
    struct run run = {pattern, lists, .is_reached = lt_allocated(calloc(count / 8 + 1, 1)), steps};
    start_from(&run, &(uint32_t){0}, 1);
    size_t offset = 0;
    while (offset < text.size && run.reached_count && !lt_allowance_is_spent(steps))
        start_from(&run, next, take(&run, lt_utf8_next(text, &offset), next));
    bool matches = offset == text.size && has_reached(&run, pattern->whole.states);
    free(lists);
    free(run.is_reached);
    return matches;
}
