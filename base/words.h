/* Lists of words that are written as one string, with a space between each two. */
#ifndef LT_BASE_WORDS_H
#define LT_BASE_WORDS_H

#include "base/text.h"

static inline bool lt_is_among_words(struct lt_text word, const char *words)
{
    for (struct lt_text rest = lt_text_of(words); rest.size;)
        if (lt_text_equal(lt_text_split(&rest, ' '), word))
            return true;
    return false;
}

#endif
