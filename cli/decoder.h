/* Reads the text of a file or a pipe as it comes. UTF-16 with a byte order mark, which PowerShell's `>` and Excel's
 * "Unicode Text" write, becomes UTF-8; all else stays as it is. */
#ifndef LT_CLI_DECODER_H
#define LT_CLI_DECODER_H

#include <iconv.h>
#include <sys/types.h>

#include "base/buffer.h"

/* It starts zeroed. */
struct lt_input_decoder {
    int64_t bytes_read;
    bool is_utf16;
    iconv_t converter;
    struct lt_buffer undecoded;
};

/* As read(), but adds to `out`. Damaged UTF-16 becomes bytes that are no UTF-8, for which their line is refused. */
ssize_t lt_input_decoder_read(struct lt_input_decoder *decoder, int descriptor, struct lt_buffer *out, size_t most);

void lt_input_decoder_free(struct lt_input_decoder *decoder);

#endif
