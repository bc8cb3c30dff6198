#include "streams/frames.h"

#include <endian.h>
#include <zlib.h>

#include "base/calendar.h"
#include "base/quantity.h"
#include "message/compression.h"

#define UUID_PREFIX "urn:uuid:"

enum {
    IS_COMPRESSED = 1
};

struct head {
    uint8_t type;
    uint8_t flags;
    uint16_t count;
    uint32_t size;
    struct lt_stream_token token;
    uint64_t sequence;
    uint64_t time;
};

_Static_assert(sizeof(struct head) == LT_STREAM_FRAME_HEAD, "the structure is the wire's");

bool lt_run_has_sound_head(const struct lt_record_run *run, struct lt_error *error)
{
    if (run->count < 1 || run->count > LT_MOST_RUN_RECORDS)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "a frame has 1 to %d records, and one has %ld", LT_MOST_RUN_RECORDS,
                       run->count);
    if (run->sequence < 1 || run->sequence > LT_LAST_SEQUENCE)
        return lt_fail(error, LT_INVALID_INPUT, "records are numbered from 1, and one has %ld", run->sequence);
    return (run->time >= 0 && run->time <= LT_LAST_TIME) ||
           lt_fail(error, LT_INVALID_INPUT, "a frame's time is milliseconds from 1970 to 9999, or 0");
}

int64_t lt_record_checksum(struct lt_text record)
{
    return (int64_t)crc32_z(0, (const Bytef *)record.data, record.size);
}

static bool follows_dash(size_t index)
{
    return index == 4 || index == 6 || index == 8 || index == 10;
}

bool lt_token_of_context(const char *id, struct lt_stream_token *token)
{
    if (!lt_text_starts_with(lt_text_of(id), UUID_PREFIX))
        return false;
    const char *at = id + strlen(UUID_PREFIX);
    for (size_t i = 0; i < sizeof token->bytes; i++, at += 2) {
        if ((follows_dash(i) && *at++ != '-') || lt_hex_digit(at[0]) < 0 || lt_hex_digit(at[1]) < 0)
            return false;
        token->bytes[i] = (unsigned char)(lt_hex_digit(at[0]) << 4 | lt_hex_digit(at[1]));
    }
    return !*at;
}

const char *lt_context_of_token(struct lt_arena *arena, struct lt_stream_token token)
{
    struct lt_buffer id = {0};
    lt_buffer_add_string(&id, UUID_PREFIX);
    for (size_t i = 0; i < sizeof token.bytes; i++)
        lt_buffer_format(&id, "%s%02x", follows_dash(i) ? "-" : "", token.bytes[i]);
    return lt_buffer_finish(&id, arena).data;
}

bool lt_stream_frame_read(struct lt_text *rest, struct lt_stream_frame *frame)
{
    struct head head;
    *frame = (struct lt_stream_frame){0};
    if (rest->size < sizeof head)
        return false;
    memcpy(&head, rest->data, sizeof head);
    *frame = (struct lt_stream_frame){
        .type = head.type,
        .token = head.token,
        .sequence = (int64_t)le64toh(head.sequence),
        .time = (int64_t)le64toh(head.time),
        .count = le16toh(head.count),
        .payload = {rest->data + sizeof head, le32toh(head.size)},
        .flags = head.flags,
    };
    if (frame->payload.size > rest->size - sizeof head)
        return false;
    *rest = lt_text_from(*rest, sizeof head + frame->payload.size);
    return true;
}

void lt_stream_frame_write(struct lt_buffer *out, const struct lt_stream_frame *frame, bool compresses)
{
    struct lt_buffer packed = {0};
    if (compresses)
        lt_compression_named("zstd")->shrink(&packed, frame->payload);
    bool is_compressed = compresses && packed.size < frame->payload.size;
    struct lt_text payload = is_compressed ? lt_buffer_text(&packed) : frame->payload;
    struct head head = {
        .type = (uint8_t)frame->type,
        .flags = is_compressed ? IS_COMPRESSED : 0,
        .count = htole16((uint16_t)frame->count),
        .size = htole32((uint32_t)payload.size),
        .token = frame->token,
        .sequence = htole64((uint64_t)frame->sequence),
        .time = htole64((uint64_t)frame->time),
    };
    lt_buffer_add(out, &head, sizeof head);
    lt_buffer_add_text(out, payload);
    lt_buffer_free(&packed);
}

bool lt_stream_frame_expand(struct lt_arena *arena, struct lt_stream_frame *frame, int64_t limit,
                            struct lt_error *error)
{
    bool is_whole = true;
    if (frame->flags & ~(unsigned)IS_COMPRESSED)
        return lt_fail(error, LT_MALFORMED, "a frame has the unknown flags %#x", frame->flags);
    if (frame->flags) {
        struct lt_buffer plain = {0};
        is_whole = lt_compression_named("zstd")->expand(&plain, frame->payload, (size_t)limit);
        frame->payload = lt_buffer_finish(&plain, arena);
    }
    if ((int64_t)frame->payload.size > limit)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "%sa frame is larger than limits.event, %s",
                       frame->flags ? "decompressed, " : "", lt_size_text(error->arena, limit));
    return is_whole || lt_fail(error, LT_MALFORMED, "a frame is not complete and valid zstd");
}

void lt_payload_add_number(struct lt_buffer *payload, int64_t number)
{
    uint32_t ordered = htole32(number < UINT32_MAX ? (uint32_t)number : UINT32_MAX);
    lt_buffer_add(payload, &ordered, sizeof ordered);
}

int64_t lt_payload_number(struct lt_text payload, size_t index)
{
    uint32_t ordered = 0;
    if (payload.size >= (index + 1) * sizeof ordered)
        memcpy(&ordered, payload.data + index * sizeof ordered, sizeof ordered);
    return le32toh(ordered);
}
