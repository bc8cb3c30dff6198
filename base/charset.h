/* Text in a charset that a peer or a user has named. */
#ifndef LT_BASE_CHARSET_H
#define LT_BASE_CHARSET_H

#include "base/text.h"

/* Makes `*text` its UTF-8, in `arena`. False for a charset that is unknown, and for bytes that are no text in it. */
bool lt_text_recode(struct lt_arena *arena, const char *charset, struct lt_text *text);

#endif
