/* The patterns of XML Schema (Part 2, Appendix F). libxml2's matcher backtracks, and so lets a short value take long.
 * A pattern lives in its arena, and never changes. */
#ifndef LT_CONTRACT_PATTERN_PATTERN_H
#define LT_CONTRACT_PATTERN_PATTERN_H

#include "contract/pattern/class.h"

/* A class, a sequence, or a choice among sequences; so many times. */
struct lt_pattern_part {
    struct lt_pattern_part *children;
    size_t child_count;
    size_t class; /* its place among the pattern's */
    bool is_class;
    bool is_choice;
    size_t least;
    size_t most; /* SIZE_MAX for no limit */
    size_t states_once;
    size_t states;
    size_t widest; /* the most copies that may be left out, of itself or of a part within */
};

struct lt_pattern_state {
    enum {
        LT_STATE_ENDS,
        LT_STATE_TAKES, /* a character of the class `operand`, and goes on to the next state */
        LT_STATE_FORKS, /* to the next state, and to `operand` */
        LT_STATE_JUMPS, /* to `operand` */
    } kind;
    uint32_t operand;
    /* In a copy that may be left out: how far back the same state is in the copy before; or 0. That one leads wherever
     * this one does. */
    uint32_t stride;
};

struct lt_pattern {
    struct lt_pattern_part whole;
    const struct lt_character_class **classes;
    size_t class_count;
    struct lt_pattern_state *states; /* those of the whole, and then the end */
};

/* Keeps `source`, which ends with a NUL. NULL where it is in another syntax, or past a limit. */
const struct lt_pattern *lt_pattern_read(struct lt_arena *arena, struct lt_text source);

/* Where `steps` run out, the text counts as not matching. */
bool lt_pattern_matches(const struct lt_pattern *pattern, struct lt_text text, struct lt_allowance *steps);

#endif
