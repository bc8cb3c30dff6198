/* The frames of a binary stream, as docs/stream-format.md has them. There is no I/O here. */
#ifndef LT_STREAMS_FRAMES_H
#define LT_STREAMS_FRAMES_H

#include "base/layout/layout.h"

#define LT_STREAMS_PATH "/streams"
#define LT_FRAMES_PATH LT_STREAMS_PATH "/frames"
#define LT_FRAMES_TYPE "application/vnd.lather.frames"
#define LT_NS_STREAMS "urn:lather:streams:1"
#define LT_LAST_SEQUENCE (INT64_MAX / 2)

enum {
    LT_STREAM_FRAME_HEAD = 40,
    LT_MOST_RUN_RECORDS = 1000,
    LT_MOST_RUNS = 64, /* of one request */
    LT_STREAM_KEY_SIZE = 32,
};

/* Peers of any version exchange these numbers. */
enum lt_stream_frame_type {
    LT_RECORDS_FRAME = 1,
    LT_POSITION_FRAME,
    LT_PULL_FRAME,
    LT_LAYOUT_FRAME,
    LT_SUCCESSOR_FRAME,
    LT_KEY_FRAME,
};

struct lt_stream_token {
    unsigned char bytes[16];
};

struct lt_stream_frame {
    enum lt_stream_frame_type type;
    struct lt_stream_token token;
    int64_t sequence;
    int64_t time;
    int64_t count;
    struct lt_text payload;
    unsigned flags;
};

/* Records with consecutive numbers, in whichever form they travel. */
struct lt_record_run {
    int64_t sequence; /* of the first */
    int64_t time;     /* or 0 */
    int64_t count;
    const struct lt_layout *layout;
    struct lt_text bytes;
};

/* Of a sender's run. */
bool lt_run_has_sound_head(const struct lt_record_run *run, struct lt_error *error);

/* By which a sender that resumes can tell that it has the same records: CRC-32. */
int64_t lt_record_checksum(struct lt_text record);

/* A token is the bytes of its context's UUID. False for an id that is none. */
bool lt_token_of_context(const char *id, struct lt_stream_token *token);
const char *lt_context_of_token(struct lt_arena *arena, struct lt_stream_token token);

/* Moves past a whole frame, or else returns false; `*frame` then has all but the payload's bytes, if its head is whole.
 */
bool lt_stream_frame_read(struct lt_text *rest, struct lt_stream_frame *frame);

/* With `compresses`, it does so where that makes the payload smaller. */
void lt_stream_frame_write(struct lt_buffer *out, const struct lt_stream_frame *frame, bool compresses);

/* Leaves the plain payload in the frame; `arena` may own it. It fails for one that is larger than limits.event. */
bool lt_stream_frame_expand(struct lt_arena *arena, struct lt_stream_frame *frame, int64_t limit,
                            struct lt_error *error);

/* The payloads of PULL and POSITION are numbers of 4 bytes. One that is not there is 0. */
void lt_payload_add_number(struct lt_buffer *payload, int64_t number);
int64_t lt_payload_number(struct lt_text payload, size_t index);

#endif
