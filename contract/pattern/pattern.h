/* The patterns of XML Schema (Part 2, Appendix F). Their branches, groups and counts are read and matched here, since
 * libxml2's matcher backtracks. Which characters a class has is asked of libxml2. A pattern lives in its arena, and
 * threads may share it. */
#ifndef LT_CONTRACT_PATTERN_PATTERN_H
#define LT_CONTRACT_PATTERN_PATTERN_H

#include <libxml/xmlregexp.h>

#include "base/arena.h"
#include "base/text.h"

struct lt_character_class {
    struct lt_text source;
    xmlRegexp *compiled;                /* NULL where the source is one plain character */
    _Atomic unsigned char answers[128]; /* what libxml2 has said of each ASCII character */
    size_t index;                       /* among its pattern's */
};

/* A class, a sequence, or a choice among sequences; so many times. */
struct lt_pattern_part {
    struct lt_character_class *class;
    struct lt_pattern_part *children;
    size_t child_count;
    bool is_choice;
    size_t least;
    size_t most; /* SIZE_MAX for no limit */
    size_t states_once;
    size_t states;
};

struct lt_pattern_state {
    enum {
        LT_STATE_TAKES, /* a character of the class `operand`, and goes on to the next state */
        LT_STATE_FORKS, /* to the next state, and to `operand` */
        LT_STATE_JUMPS, /* to `operand` */
    } kind;
    uint32_t operand;
};

struct lt_pattern {
    struct lt_pattern_part whole;
    struct lt_character_class **classes;
    size_t class_count;
    struct lt_pattern_state *states; /* a text matches if it leads past the last */
};

/* NULL where `source`, which ends with a NUL, is in another syntax, or past a limit. */
const struct lt_pattern *lt_pattern_read(struct lt_arena *arena, struct lt_text source);

bool lt_character_class_has(struct lt_character_class *class, struct lt_text character);

/* Adds its work to `*steps`. It gives up past a limit that grows with the text, which then counts as not matching. */
bool lt_pattern_matches(const struct lt_pattern *pattern, struct lt_text text, size_t *steps);

#endif
