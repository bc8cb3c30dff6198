/* Knows the web page that a server, a proxy or a login portal sends in place of the XML that was asked for. */
#ifndef LT_MESSAGE_HTML_H
#define LT_MESSAGE_HTML_H

#include "base/text.h"

/* `an HTML page`, with its title where that is short; NULL where `body` is none. */
const char *lt_html_page_words(struct lt_arena *arena, struct lt_text body);

#endif
