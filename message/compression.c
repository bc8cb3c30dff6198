#include "message/compression.h"

#include <zlib.h>
#include <zstd.h>

#include "base/quantity.h"
#include "message/wire.h"

enum {
    PORTION = 64 * 1024,
    /* Added to the window's bits, these have zlib write a gzip header, or tell gzip from zlib by the header. */
    GZIP_HEADER = 16,
    EITHER_HEADER = 32,
    MEMORY_LEVEL = 8,
    FASTEST = 1,
    MOST_ZSTD_WINDOW_BITS = 23, /* RFC 9659 §3 */
};

static bool expand_with_zlib(struct lt_buffer *plain, struct lt_text packed, size_t most, int bits)
{
    z_stream stream = {.next_in = (Bytef *)packed.data, .avail_in = (uInt)packed.size};
    int status = inflateInit2(&stream, bits);
    while (status == Z_OK && plain->size <= most) {
        stream.next_out = (Bytef *)lt_buffer_reserve(plain, PORTION);
        stream.avail_out = PORTION;
        status = inflate(&stream, Z_NO_FLUSH);
        plain->size += PORTION - stream.avail_out;
        /* RFC 1952 §2.2: a gzip file is a series of members. */
        if (status == Z_STREAM_END && stream.avail_in)
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

static bool expand_gzip(struct lt_buffer *plain, struct lt_text packed, size_t most)
{
    return expand_with_zlib(plain, packed, most, MAX_WBITS + EITHER_HEADER);
}

/* RFC 9110 §8.4.1.2: some senders, .NET's among them, leave the zlib header out. */
static bool expand_deflate(struct lt_buffer *plain, struct lt_text packed, size_t most)
{
    return expand_gzip(plain, packed, most) || (!plain->size && expand_with_zlib(plain, packed, most, -MAX_WBITS));
}

static bool expand_zstd(struct lt_buffer *plain, struct lt_text packed, size_t most)
{
    ZSTD_DCtx *context = lt_allocated(ZSTD_createDCtx());
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, MOST_ZSTD_WINDOW_BITS);
    ZSTD_inBuffer in = {packed.data, packed.size};
    size_t wanted = 0;
    bool has_more = true;
    while (has_more && !ZSTD_isError(wanted) && plain->size <= most) {
        ZSTD_outBuffer out = {lt_buffer_reserve(plain, PORTION), PORTION};
        wanted = ZSTD_decompressStream(context, &out, &in);
        plain->size += out.pos;
        has_more = in.pos < in.size || (wanted && out.pos == out.size);
    }
    ZSTD_freeDCtx(context);
    return !wanted;
}

static void shrink_with_zlib(struct lt_buffer *packed, struct lt_text plain, int bits)
{
    z_stream stream = {.next_in = (Bytef *)plain.data, .avail_in = (uInt)plain.size};
    int status = deflateInit2(&stream, FASTEST, Z_DEFLATED, bits, MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    lt_allocated(stream.state);
    while (status == Z_OK) {
        stream.next_out = (Bytef *)lt_buffer_reserve(packed, PORTION);
        stream.avail_out = PORTION;
        status = deflate(&stream, Z_FINISH);
        packed->size += PORTION - stream.avail_out;
    }
    deflateEnd(&stream);
}

static void shrink_gzip(struct lt_buffer *packed, struct lt_text plain)
{
    shrink_with_zlib(packed, plain, MAX_WBITS + GZIP_HEADER);
}

static void shrink_deflate(struct lt_buffer *packed, struct lt_text plain)
{
    shrink_with_zlib(packed, plain, MAX_WBITS);
}

/* With room for the worst case, it fails only for want of memory. */
static void shrink_zstd(struct lt_buffer *packed, struct lt_text plain)
{
    size_t room = ZSTD_compressBound(plain.size);
    size_t size = ZSTD_compress(lt_buffer_reserve(packed, room), room, plain.data, plain.size, FASTEST);
    lt_allocated(ZSTD_isError(size) ? NULL : packed);
    packed->size += size;
}

/* Of those that a caller likes as well, the first is the quickest. */
static const struct lt_compression compressions[] = {
    {"zstd", expand_zstd, shrink_zstd},
    {"gzip", expand_gzip, shrink_gzip},
    {"x-gzip", expand_gzip, shrink_gzip},
    {"deflate", expand_deflate, shrink_deflate},
};

const struct lt_compression *lt_compression_choose(const char *accepted)
{
    const struct lt_compression *best = NULL;
    int best_weight = 0;
    for (size_t i = 0; i < LT_COUNT(compressions); i++) {
        int weight = lt_field_weight(accepted, compressions[i].name);
        if (weight > best_weight) {
            best = &compressions[i];
            best_weight = weight;
        }
    }
    return best_weight >= lt_field_weight(accepted, "identity") ? best : NULL;
}

const struct lt_compression *lt_compression_named(const char *name)
{
    for (size_t i = 0; i < LT_COUNT(compressions); i++)
        if (lt_text_is_any_case(lt_text_of(name), compressions[i].name))
            return &compressions[i];
    return NULL;
}

bool lt_decompress(struct lt_buffer *plain, struct lt_text packed, const char *name, int64_t limit,
                   struct lt_error *error)
{
    const struct lt_compression *compression = lt_compression_named(name);
    if (!compression)
        return lt_fail(error, LT_UNSUPPORTED_MEDIA_TYPE, "the Content-Encoding is %s; use gzip, deflate, zstd or none",
                       lt_quote(error->arena, lt_text_of(name)));
    bool is_whole = compression->expand(plain, packed, (size_t)limit);
    if ((int64_t)plain->size > limit)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "decompressed, the message is larger than limits.envelope, %s",
                       lt_size_text(error->arena, limit));
    return is_whole || lt_fail(error, LT_MALFORMED, "the body is not complete and valid %s%s", compression->name,
                               compression->expand == expand_zstd ? " with a window of at most 8MiB" : "");
}
