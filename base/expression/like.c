#include "base/expression/operators.h"

/* What a piece of a pattern can be, besides a character. */
enum {
    ANY_RUN = -2,
    ANY_ONE = -3,
    PATTERN_END = -4,
    UNFINISHED = -5,
    NO_ESCAPE = -6,
};

/* Matching costs up to the product of the two lengths, and a caller may choose both. */
enum {
    FREE_STEPS = 10 * 1000 * 1000,
    STEPS_PER_BYTE = 16,
    STEP_COST = 6,
};

static int32_t next_piece(struct lt_text pattern, int32_t escape, size_t *offset)
{
    if (*offset == pattern.size)
        return PATTERN_END;
    int32_t character = lt_utf8_next(pattern, offset);
    if (character == escape)
        return *offset < pattern.size ? lt_utf8_next(pattern, offset) : UNFINISHED;
    return character == '%' ? ANY_RUN : character == '_' ? ANY_ONE : character;
}

static bool read_escape(struct lt_text pattern, const struct lt_text *escape, int32_t *character,
                        struct lt_error *error)
{
    *character = NO_ESCAPE;
    if (!escape)
        return true;
    size_t size = 0;
    if (escape->size)
        *character = lt_utf8_next(*escape, &size);
    if (!size || size != escape->size)
        return lt_fail(error, LT_EXPRESSION_FAILED, "ESCAPE needs one character, found %s",
                       lt_quote(error->arena, *escape));
    for (size_t offset = 0; offset < pattern.size;)
        if (next_piece(pattern, *character, &offset) == UNFINISHED)
            return lt_fail(error, LT_EXPRESSION_FAILED,
                           "the pattern %s ends with its escape character; write that twice to match it",
                           lt_quote(error->arena, pattern));
    return true;
}

bool lt_like_validate(struct lt_text pattern, const struct lt_text *escape, struct lt_error *error)
{
    int32_t character;
    return read_escape(pattern, escape, &character, error);
}

/* After a mismatch only the latest % takes one more character: whatever an earlier one could take, it can too. */
bool lt_like(struct lt_text text, struct lt_text pattern, const struct lt_text *escape, bool *matches,
             const struct lt_evaluation *evaluation)
{
    struct lt_error *error = evaluation->error;
    int32_t escape_character;
    if (!read_escape(pattern, escape, &escape_character, error))
        return false;
    struct place {
        size_t text;
        size_t pattern;
    } at = {0}, after_run = {0};

    for (size_t steps = FREE_STEPS + STEPS_PER_BYTE * (text.size + pattern.size); steps; steps--) {
        if (!lt_allowance_spend(evaluation->work, STEP_COST))
            break;
        int32_t piece = next_piece(pattern, escape_character, &at.pattern);
        if (piece == ANY_RUN && at.pattern < pattern.size) {
            after_run = at;
            continue;
        }
        *matches = piece == ANY_RUN || (piece == PATTERN_END && at.text == text.size);
        if (*matches || at.text == text.size)
            return true;
        if (lt_utf8_next(text, &at.text) == piece || piece == ANY_ONE)
            continue;
        if (!after_run.pattern)
            return true;
        lt_utf8_next(text, &after_run.text);
        at = after_run;
    }
    return lt_fail(error, LT_EXPRESSION_FAILED,
                   "LIKE takes too long to match %s against %zu bytes, past the limit of %d steps and %d for each "
                   "byte; shorten the pattern or use contains()",
                   lt_quote(error->arena, pattern), text.size, FREE_STEPS, STEPS_PER_BYTE);
}
