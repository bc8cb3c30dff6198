#include "base/charset.h"

#include <iconv.h>

#include "base/buffer.h"

enum {
    MOST_UTF8_BYTES = 4 /* for one byte of another charset */
};

bool lt_text_recode(struct lt_arena *arena, const char *charset, struct lt_text *text)
{
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1)
        return false;
    struct lt_buffer recoded = {0};
    char *from = (char *)text->data;
    size_t unread = text->size;
    size_t room = unread * MOST_UTF8_BYTES;
    char *to = lt_buffer_reserve(&recoded, room);
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    recoded.size = (size_t)(to - recoded.data);
    *text = lt_buffer_finish(&recoded, arena);
    return !unread;
}
