#include "message/html.h"

#include <strings.h>

#include "base/buffer.h"

enum {
    SEARCHED_BYTES = 4096,
    LONGEST_TITLE = 120,
};

static const char *skip_prolog(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n");
        const char *ending = strncmp(text, "<?", 2) == 0 ? "?>" : strncmp(text, "<!--", 4) == 0 ? "-->" : NULL;
        const char *end = ending ? strstr(text, ending) : NULL;
        if (!end)
            return text;
        text = end + strlen(ending);
    }
}

/* Scripts and small servers send pages without their outer elements. */
static bool begins_page(const char *text)
{
    static const char *const starts[] = {"<!doctype html", "<html",  "<head", "<title", "<meta",
                                         "<script",        "<h1",    "<h2",   "<br",    "<div",
                                         "<pre",           "<center"};
    for (size_t i = 0; i < LT_COUNT(starts); i++) {
        size_t size = strlen(starts[i]);
        if (strncasecmp(text, starts[i], size) == 0 && (lt_is_space(text[size]) || strchr("/>", text[size])))
            return true;
    }
    return false;
}

/* A part of a title could end in the middle of a secret, which masking would then miss. */
const char *lt_html_page_words(struct lt_arena *arena, struct lt_text body)
{
    body = lt_text_trim(lt_text_without_bom(body));
    const char *start = lt_arena_copy(arena, body.data, body.size < SEARCHED_BYTES ? body.size : SEARCHED_BYTES);
    if (!begins_page(skip_prolog(start)))
        return NULL;
    const char *tag = strcasestr(start, "<title>");
    const char *text = tag ? tag + strlen("<title>") : "";
    const char *end = strchr(text, '<');
    struct lt_text title = lt_text_trim((struct lt_text){text, end ? (size_t)(end - text) : 0});
    struct lt_buffer words = {0};
    lt_buffer_add_string(&words, "an HTML page");
    if (title.size && title.size <= LONGEST_TITLE) {
        lt_buffer_add_string(&words, " titled \"");
        lt_buffer_add_printable(&words, title, SIZE_MAX);
        lt_buffer_add_byte(&words, '"');
    }
    return lt_buffer_finish(&words, arena).data;
}
