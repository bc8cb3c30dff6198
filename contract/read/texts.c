/* Mends the texts of WSDLs and schemas that the parser would refuse. Lines keep their numbers. */
#include "contract/read/reading.h"

/* What follows the white space and the comments at the start of `text`, and if asked its processing instructions. */
static struct lt_text past_remarks(struct lt_text text, bool skips_instructions)
{
    for (;;) {
        while (text.size && lt_is_space(text.data[0]))
            text = lt_text_from(text, 1);
        const char *closer = skips_instructions && lt_text_starts_with(text, "<?") ? "?>" : NULL;
        if (lt_text_starts_with(text, "<!--"))
            closer = "-->";
        const char *end = closer ? memmem(text.data, text.size, closer, strlen(closer)) : NULL;
        if (!end)
            return text;
        text = lt_text_from(text, (size_t)(end - text.data) + strlen(closer));
    }
}

/* A WSDL that was copied from a browser's window begins with the browser's own words. */
static struct lt_text without_browser_notice(struct lt_text text)
{
    struct lt_text rest = lt_text_without_bom(text);
    if (!lt_text_starts_with(rest, "This XML file does not appear"))
        return text;
    while (rest.size && rest.data[0] != '\n' && rest.data[0] != '<')
        rest = lt_text_from(rest, 1);
    return rest;
}

/* Scripts that serve a WSDL often print a blank line first, and tools put a licence there. Moving those past the
 * declaration keeps lines' numbers. */
static struct lt_text with_declaration_first(struct lt_arena *arena, struct lt_text text)
{
    struct lt_text whole = lt_text_without_bom(text);
    struct lt_text rest = past_remarks(whole, false);
    struct lt_text remarks = {whole.data, whole.size - rest.size};
    if (!remarks.size || !lt_text_starts_with(rest, "<?xml"))
        return text;
    struct lt_buffer out = {0};
    lt_buffer_add_text(&out, (struct lt_text){text.data, text.size - whole.size});
    lt_buffer_add_text(&out, lt_text_split(&rest, '>'));
    lt_buffer_add_byte(&out, '>');
    lt_buffer_add_text(&out, remarks);
    lt_buffer_add_text(&out, rest);
    return lt_buffer_finish(&out, arena);
}

/* Where the DTD that starts `text` ends, or its size. */
static size_t end_of_dtd(struct lt_text text)
{
    int depth = 0;
    for (size_t at = 0; at < text.size; at++) {
        struct lt_text rest = lt_text_from(text, at + 1);
        const char *closer = text.data[at] == '"' ? "\"" : text.data[at] == '\'' ? "'" : NULL;
        if (lt_text_starts_with(lt_text_from(text, at), "<!--"))
            closer = "-->";
        const char *end = closer ? memmem(rest.data, rest.size, closer, strlen(closer)) : NULL;
        if (closer)
            at = end ? (size_t)(end - text.data) + strlen(closer) - 1 : text.size;
        else if (text.data[at] == '<')
            depth++;
        else if (text.data[at] == '>' && --depth == 0)
            return at + 1;
    }
    return text.size;
}

/* Several of the W3C's schemas have a DTD and need nothing from it. It becomes white space, so that it is never read,
 * and a use of one of its entities is an error. */
static struct lt_text without_dtd(struct lt_arena *arena, struct lt_text text)
{
    struct lt_text rest = past_remarks(lt_text_without_bom(text), true);
    struct lt_text name =
        lt_text_starts_with(rest, "<!DOCTYPE") ? lt_text_from(rest, strlen("<!DOCTYPE")) : LT_TEXT("");
    if (!lt_text_ends_with(lt_simple_next_word(&name), "schema"))
        return text;
    char *copy = lt_arena_copy(arena, text.data, text.size);
    char *dtd = copy + (rest.data - text.data);
    for (size_t i = end_of_dtd(rest); i-- > 0;)
        dtd[i] = dtd[i] == '\n' ? '\n' : ' ';
    return (struct lt_text){copy, text.size};
}

struct lt_text lt_contract_text(struct lt_arena *arena, struct lt_text text)
{
    return without_dtd(arena, with_declaration_first(arena, without_browser_notice(text)));
}
