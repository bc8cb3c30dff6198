/* The frames of soap.tcp, as docs/tcp.md gives them. Nothing here does I/O. */
#ifndef LT_MESSAGE_FRAMING_FRAMES_H
#define LT_MESSAGE_FRAMING_FRAMES_H

#include "base/buffer.h"

/* Its last byte is the version. */
#define LT_PREAMBLE "\x89SOAP\r\n\x01"

enum {
    LT_PREAMBLE_SIZE = sizeof LT_PREAMBLE - 1,
    LT_FRAME_HEADER_SIZE = 8,
    LT_LARGEST_PAYLOAD = UINT16_MAX,
    LT_HEAD_PREFIX_SIZE = 3, /* the slot, and the head's size */
    LT_LARGEST_HEAD = LT_LARGEST_PAYLOAD - LT_HEAD_PREFIX_SIZE,
};

/* Peers of any version exchange these numbers. */
enum lt_tcp_frame_type {
    LT_FRAME_HELLO = 1,
    LT_FRAME_REQUEST,
    LT_FRAME_REPLY,
    LT_FRAME_MORE,
    LT_FRAME_CANCEL,
    LT_FRAME_GOODBYE,
    LT_FIRST_OPTIONAL_FRAME = 0x80, /* from here on, a type that is not known is passed over */
};

/* Peers of any version exchange these numbers. */
enum lt_goodbye {
    LT_GOODBYE_STOPPING = 1,
    LT_GOODBYE_RECONNECT,
    LT_GOODBYE_BUSY,
    LT_GOODBYE_BROKEN,
};

/* Its texts are parts of the bytes that it was read from. */
struct lt_tcp_frame {
    int type;
    uint32_t id;
    bool has_more;
    int slot;            /* of a REQUEST or REPLY */
    struct lt_text head; /* likewise; empty where the slot has it */
    uint32_t number;     /* HELLO's requests in flight, or GOODBYE's cause */
    struct lt_text body; /* or GOODBYE's reason */
};

enum lt_tcp_frame_result {
    LT_FRAME_READ,
    LT_FRAME_NEEDS_HEAD, /* more bytes, before its body even begins */
    LT_FRAME_NEEDS_BODY, /* the frame is filled in, with as much of the body as there is */
    LT_FRAME_BROKEN,
};

/* Both drop from `input` what they have read whole, and nothing else. `flaw` is set, to a constant, for what is
 * broken. */
enum lt_tcp_frame_result lt_preamble_read(struct lt_text *input, const char **flaw);
enum lt_tcp_frame_result lt_tcp_frame_read(struct lt_text *input, struct lt_tcp_frame *frame, const char **flaw);

/* A connection reads from `bytes` between these two, which hold what is not a whole frame yet. The first puts what was
 * kept before `bytes`, and the second keeps what is left of them. */
void lt_unread_join(struct lt_buffer *unread, struct lt_text *bytes);
void lt_unread_keep(struct lt_buffer *unread, struct lt_text rest);

/* Its parts must fit in LT_LARGEST_PAYLOAD. */
void lt_tcp_frame_write(struct lt_buffer *out, const struct lt_tcp_frame *frame);

#endif
