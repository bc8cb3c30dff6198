/* The sets of characters in a pattern: `a`, `.`, `\d`, `\p{Lu}` or `[a-z-[aeiou]]`. Each lives in its arena. */
#ifndef LT_CONTRACT_PATTERN_CLASS_H
#define LT_CONTRACT_PATTERN_CLASS_H

#include "base/allowance.h"
#include "base/arena.h"
#include "base/text.h"

struct lt_character_class {
    struct lt_text source;
    struct lt_class_item *items;
    size_t item_count;
    bool is_negated;
    const struct lt_character_class *subtracted; /* or NULL */
    uint64_t ascii[2];                           /* a bit for each that it has */
};

/* Reads the one that `source` begins with, and keeps that part of it. NULL where there is none. */
const struct lt_character_class *lt_character_class_read(struct lt_arena *arena, const char *source);

/* Spends a step for each of its items, except on ASCII. */
bool lt_character_class_has(const struct lt_character_class *class, int32_t character, struct lt_allowance *steps);

#endif
