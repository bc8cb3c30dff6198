/* One soap.tcp connection of the server's, and its requests in flight. */
#ifndef LT_CONTAINER_TCP_FRAMED_H
#define LT_CONTAINER_TCP_FRAMED_H

#include "base/table.h"
#include "container/conduits/conduit.h"
#include "message/framing/framer.h"

struct lt_framed {
    struct lt_conduit conduit;
    struct lt_framer framer;
    struct lt_heads heads;
    struct lt_buffer unread;
    struct lt_buffer head; /* of the last reply, for its room */

    struct lt_link requests; /* from their first frame until their reply's last */
    struct lt_table by_id;
    uint64_t salt; /* of that table's keys, so that a client cannot choose ids which collide */
    uint32_t last_id;
    size_t running;
    const void *starting;   /* the request whose exchange has not waited yet */
    struct lt_link unsent;  /* requests that have ended, whose last frames are still with the framer */
    struct lt_link leaving; /* and those whose last frames are being written */

    int64_t heard_at;
    int64_t frame_began_at;
    int64_t active_at; /* when a request last ended */
    bool is_in_head;   /* of the frame that is not whole yet */
    bool is_in_request;

    struct lt_letter letter;
    bool is_posted;
    bool has_begun;
    bool has_preamble;
    bool is_busy;   /* it goes on by itself when the present call returns */
    bool is_paused; /* the next request has to wait */
    bool is_writing;
    bool has_said_goodbye;
    bool is_deaf; /* to a client that broke the protocol */
};

static inline int64_t lt_framed_now(const struct lt_framed *framed)
{
    return lt_loop_now(framed->conduit.site->loop);
}

/* framed.c */

/* Has it write, and read on, once the replies that are ready together have all been added. */
void lt_framed_stir(struct lt_framed *framed);

/* Begins no more requests, and closes when the others have been answered. */
void lt_framed_say_goodbye(struct lt_framed *framed, enum lt_goodbye cause, const char *reason);

/* requests.c */

/* Each takes a frame of its type. The first returns what is wrong with it, or NULL. */
const char *lt_framed_take_request(struct lt_framed *framed, struct lt_tcp_frame *frame);
void lt_framed_take_more(struct lt_framed *framed, const struct lt_tcp_frame *frame);
void lt_framed_take_cancel(struct lt_framed *framed, const struct lt_tcp_frame *frame);

/* `size` bytes have come, which end within one of that request's frames. */
void lt_framed_note_progress(struct lt_framed *framed, uint32_t id, size_t size);

/* Refuses the requests whose bodies have stalled. With `is_our_fault`, it allows them the time anew. */
void lt_framed_check_requests(struct lt_framed *framed, bool is_our_fault);

void lt_framed_interrupt(struct lt_framed *framed, enum lt_interruption why);

/* It fits lt_framer_take(). */
void lt_framed_reply_sent(struct lt_framer_message *outgoing);

/* The framer's frames have been taken; and all that were taken have left. */
void lt_framed_note_taken(struct lt_framed *framed);
void lt_framed_note_written(struct lt_framed *framed);

/* None may be running. */
void lt_framed_free_requests(struct lt_framed *framed);

#endif
