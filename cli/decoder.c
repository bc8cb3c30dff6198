#include "cli/decoder.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    UNIT_SIZE = 2
};

static bool open_if_marked(struct lt_input_decoder *decoder, struct lt_text start)
{
    if (!lt_text_starts_with(start, "\xFF\xFE") && !lt_text_starts_with(start, "\xFE\xFF"))
        return false;
    decoder->converter = iconv_open("UTF-8", "UTF-16");
    return (intptr_t)decoder->converter != -1;
}

static void decode(struct lt_input_decoder *decoder, struct lt_buffer *out, bool has_ended)
{
    char *from = decoder->undecoded.data;
    size_t left = decoder->undecoded.size;
    while (left) {
        size_t room = 2 * left;
        char *to = lt_buffer_reserve(out, room);
        iconv(decoder->converter, &from, &left, &to, &room);
        out->size = (size_t)(to - out->data);
        if (!left || (errno == EINVAL && !has_ended))
            break;
        lt_buffer_add_byte(out, '\xFF');
        from += MIN(left, UNIT_SIZE);
        left -= MIN(left, UNIT_SIZE);
    }
    if (left < decoder->undecoded.size)
        lt_buffer_drop(&decoder->undecoded, decoder->undecoded.size - left);
}

ssize_t lt_input_decoder_read(struct lt_input_decoder *decoder, int descriptor, struct lt_buffer *out, size_t most)
{
    char *bytes = lt_buffer_reserve(out, most);
    ssize_t size = read(descriptor, bytes, most);
    if (size < 0)
        return size;
    struct lt_text piece = {bytes, (size_t)size};
    if (!decoder->bytes_read)
        decoder->is_utf16 = open_if_marked(decoder, piece);
    decoder->bytes_read += size;
    if (decoder->is_utf16) {
        lt_buffer_add_text(&decoder->undecoded, piece);
        decode(decoder, out, !size);
    } else {
        out->size += piece.size;
    }
    return size;
}

void lt_input_decoder_free(struct lt_input_decoder *decoder)
{
    if (decoder->is_utf16)
        iconv_close(decoder->converter);
    lt_buffer_free(&decoder->undecoded);
}
