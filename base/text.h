/* A view of bytes that someone else owns, and the small questions asked of text everywhere. */
#ifndef LT_BASE_TEXT_H
#define LT_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/arena.h"

struct lt_text {
    const char *data;
    size_t size;
};

#define LT_TEXT(literal) ((struct lt_text){literal, sizeof(literal) - 1})

static inline struct lt_text lt_text_of(const char *string)
{
    return (struct lt_text){string, strlen(string)};
}

static inline struct lt_text lt_text_from(struct lt_text text, size_t offset)
{
    return (struct lt_text){text.data + offset, text.size - offset};
}

static inline bool lt_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline bool lt_is_letter(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

/* White space as XML and JSON define it. */
static inline bool lt_is_space(char character)
{
    return character == ' ' || character == '\t' || character == '\n' || character == '\r';
}

/* The digit's value, or -1. */
int lt_hex_digit(char character);

/* Compares two strings, of which either may be NULL. */
static inline bool lt_same(const char *left, const char *right)
{
    return left == right || (left && right && *left == *right && strcmp(left, right) == 0);
}

/* Whether `name` can stand after a `$`: a letter or underscore, then those or digits. */
bool lt_is_identifier(const char *name);

bool lt_text_equal(struct lt_text left, struct lt_text right);
bool lt_text_is(struct lt_text text, const char *string);
bool lt_text_is_any_case(struct lt_text text, const char *string);
bool lt_text_starts_with(struct lt_text text, const char *prefix);
bool lt_text_ends_with(struct lt_text text, const char *suffix);
struct lt_text lt_text_trim(struct lt_text text);
struct lt_text lt_text_without_bom(struct lt_text text);

/* Returns what stands before the first `separator`, or all of `rest`, and leaves in `rest` what follows it. */
struct lt_text lt_text_split(struct lt_text *rest, char separator);

/* The copy ends with a NUL. */
struct lt_text lt_text_copy(struct lt_arena *arena, struct lt_text text);

/* Reads the character at `*offset` and moves past it. Returns -1, and moves one byte, where there is no UTF-8. */
int32_t lt_utf8_next(struct lt_text text, size_t *offset);
bool lt_is_utf8(struct lt_text text);

/* The start of someone's text, fit for a message: quoted, short, on one line and valid UTF-8. */
const char *lt_quote(struct lt_arena *arena, struct lt_text text);

/* Finds the known name that is nearest to a misspelt one: set `wanted`, offer each candidate, read `best`. */
struct lt_nearest {
    const char *wanted;
    const char *best;
    size_t distance;
};

void lt_nearest_offer(struct lt_nearest *nearest, const char *candidate);

/* `; did you mean "NAME"?` when the best candidate is a likely slip of the hand, and otherwise nothing. */
const char *lt_nearest_hint(struct lt_arena *arena, const struct lt_nearest *nearest);

#endif
