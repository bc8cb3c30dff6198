#include "cli/lines.h"

#include <errno.h>

#include "base/limits.h"

enum {
    READ_SIZE = 64 * 1024
};

bool lt_lines_next(struct lt_lines *lines, struct lt_text *line)
{
    struct lt_text rest = lt_text_from(lt_buffer_text(&lines->buffer), lines->start);
    const char *end = memchr(rest.data + lines->scanned, '\n', rest.size - lines->scanned);
    lines->scanned = end ? 0 : rest.size;
    if (!end && !(lines->has_ended && rest.size))
        return false;
    *line = (struct lt_text){rest.data, end ? (size_t)(end - rest.data) : rest.size};
    lines->start += line->size + (end != NULL);
    lines->scanned = 0;
    lines->number++;
    return true;
}

bool lt_lines_read_more(struct lt_lines *lines, struct lt_error *error)
{
    if (lines->start)
        lt_buffer_drop(&lines->buffer, lines->start);
    lines->start = 0;
    if ((int64_t)lines->buffer.size > lt_default_limits.envelope)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "%s:%ld: the line is longer than the limit of %ld bytes", lines->path,
                       lines->number + 1, lt_default_limits.envelope);
    ssize_t size = lt_input_decoder_read(&lines->decoder, lines->descriptor, &lines->buffer, READ_SIZE);
    if (size < 0)
        return errno == EINTR || lt_fail(error, LT_INVALID_INPUT, "cannot read %s: %m", lines->path);
    lines->has_ended = !size;
    return true;
}

void lt_lines_free(struct lt_lines *lines)
{
    lt_input_decoder_free(&lines->decoder);
    lt_buffer_free(&lines->buffer);
}
