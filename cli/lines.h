/* The lines of a file or a pipe, as they come. Each is a message, so none may be longer than limits.envelope. */
#ifndef LT_CLI_LINES_H
#define LT_CLI_LINES_H

#include "base/buffer.h"
#include "base/error.h"
#include "cli/decoder.h"

/* It starts zeroed but for the first two. Its user closes the descriptor. */
struct lt_lines {
    const char *path; /* for messages */
    int descriptor;
    struct lt_input_decoder decoder;
    struct lt_buffer buffer;
    size_t start;   /* of the next line */
    size_t scanned; /* up to here it has no end */
    int64_t number; /* of the last line that was given */
    bool has_ended;
};

/* False where no whole line has been read. One lasts until more is read. */
bool lt_lines_next(struct lt_lines *lines, struct lt_text *line);

/* Blocks until there are more bytes, or none will come. */
bool lt_lines_read_more(struct lt_lines *lines, struct lt_error *error);

void lt_lines_free(struct lt_lines *lines);

#endif
