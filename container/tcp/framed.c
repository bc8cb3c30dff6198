/* The soap.tcp listener: what a connection reads and writes, when it waits, and how it ends. */
#include "container/tcp/framed.h"

#include <netinet/tcp.h>

#include "base/identity.h"

enum {
    MOST_LARGE_REPLIES = 8, /* that are on their way out, before the next request has to wait */
    LINGERING_AT_STOP = 500,
};

static void go_on(struct lt_framed *framed, struct lt_text bytes);

static struct lt_framed *framed_of(struct lt_conduit *conduit)
{
    return LT_CONTAINER(conduit, struct lt_framed, conduit);
}

static const struct lt_limits *limits_of(const struct lt_framed *framed)
{
    return lt_conduit_setup(&framed->conduit)->limits;
}

static void written(struct lt_conduit *conduit)
{
    lt_framed_note_written(framed_of(conduit));
    framed_of(conduit)->is_writing = false;
    conduit->deadline = framed_of(conduit)->has_preamble ? 0 : conduit->deadline;
    go_on(framed_of(conduit), LT_TEXT(""));
}

static void flush(struct lt_framed *framed)
{
    struct lt_conduit *conduit = &framed->conduit;
    if (framed->is_writing || conduit->is_closing || lt_framer_is_empty(&framed->framer))
        return;
    struct lt_buffer bytes = lt_framer_take(&framed->framer, lt_framed_reply_sent);
    lt_framed_note_taken(framed);
    if (conduit->secure)
        lt_secure_encrypt(conduit, &bytes);
    /* Between the slices of a large reply, the loop has its turn. */
    if (framed->framer.large_count) {
        lt_conduit_queue(conduit, bytes, written);
    } else if (lt_conduit_write(conduit, bytes, written)) {
        lt_framed_note_written(framed);
        return;
    }
    framed->is_writing = true;
    /* However long this turn of the loop takes, the next sweep allows the time anew. */
    conduit->unwritten = SIZE_MAX;
}

void lt_framed_say_goodbye(struct lt_framed *framed, enum lt_goodbye cause, const char *reason)
{
    if (!framed->has_said_goodbye)
        lt_tcp_frame_write(&framed->framer.frames, &(struct lt_tcp_frame){LT_FRAME_GOODBYE, framed->last_id,
                                                                          .number = cause, .body = lt_text_of(reason)});
    framed->has_said_goodbye = true;
}

static void break_off(struct lt_framed *framed, const char *reason)
{
    lt_framed_say_goodbye(framed, LT_GOODBYE_BROKEN, reason);
    framed->is_deaf = true;
    lt_framed_interrupt(framed, LT_CALLER_GONE);
}

static bool is_full(const struct lt_framed *framed)
{
    return (int64_t)framed->by_id.count >= limits_of(framed)->requests_in_flight ||
           framed->framer.frames.size >= LT_FRAMER_SLICE || framed->framer.large_count >= MOST_LARGE_REPLIES;
}

static bool must_wait(struct lt_framed *framed, const struct lt_tcp_frame *frame)
{
    if (frame->type != LT_FRAME_REQUEST || framed->has_said_goodbye || !is_full(framed))
        return false;
    flush(framed);
    return is_full(framed) || framed->conduit.is_closing;
}

static const char *take_frame(struct lt_framed *framed, struct lt_tcp_frame *frame)
{
    switch (frame->type) {
    case LT_FRAME_REQUEST:
        return framed->has_said_goodbye ? NULL : lt_framed_take_request(framed, frame);
    case LT_FRAME_MORE:
        lt_framed_take_more(framed, frame);
        return NULL;
    case LT_FRAME_CANCEL:
        lt_framed_take_cancel(framed, frame);
        return NULL;
    default:
        return frame->type < LT_FIRST_OPTIONAL_FRAME ? "a frame is of a type that only a server sends" : NULL;
    }
}

/* `fresh` of the bytes have just come. Returns what is wrong, or NULL. */
static const char *read_frames(struct lt_framed *framed, struct lt_text *bytes, size_t fresh)
{
    const char *flaw = NULL;
    if (!framed->has_preamble && lt_preamble_read(bytes, &flaw) == LT_FRAME_READ) {
        framed->has_preamble = true;
        framed->conduit.deadline = 0;
        framed->frame_began_at = lt_framed_now(framed);
    }
    while (framed->has_preamble && bytes->size && !flaw && !framed->conduit.is_closing) {
        struct lt_text rest = *bytes;
        struct lt_tcp_frame frame = {0};
        enum lt_tcp_frame_result result = lt_tcp_frame_read(&rest, &frame, &flaw);
        if (result != LT_FRAME_READ) {
            framed->is_in_head = result == LT_FRAME_NEEDS_HEAD;
            framed->is_in_request = frame.type == LT_FRAME_REQUEST;
            if (frame.type == LT_FRAME_MORE)
                lt_framed_note_progress(framed, frame.id, fresh);
            break;
        }
        framed->is_paused = must_wait(framed, &frame);
        if (framed->is_paused)
            break;
        *bytes = rest;
        framed->frame_began_at = framed->heard_at = lt_framed_now(framed);
        flaw = take_frame(framed, &frame);
    }
    return flaw;
}

static void end_if_done(struct lt_framed *framed)
{
    struct lt_conduit *conduit = &framed->conduit;
    bool hears_no_more = framed->is_deaf || (conduit->has_ended_input && !framed->is_paused);
    bool is_done = hears_no_more ? !framed->running : framed->has_said_goodbye && !framed->by_id.count;
    if (!is_done || framed->is_writing || conduit->is_closing)
        return;
    if (conduit->has_ended_input) {
        lt_conduit_close(conduit);
        return;
    }
    lt_conduit_linger(conduit);
    if (conduit->site->is_draining)
        lt_conduit_allow(conduit, LINGERING_AT_STOP);
}

/* All that one read brings is answered by one write. */
static void go_on(struct lt_framed *framed, struct lt_text bytes)
{
    struct lt_conduit *conduit = &framed->conduit;
    if (conduit->is_closing || conduit->is_lingering)
        return;
    framed->is_busy = true;
    if (bytes.size || framed->is_paused) {
        size_t fresh = bytes.size;
        bool is_in_frame = framed->unread.size && !framed->is_paused;
        framed->heard_at = is_in_frame ? lt_conduit_heard_at(conduit, framed->heard_at, fresh) : lt_framed_now(framed);
        framed->frame_began_at = framed->unread.size ? framed->frame_began_at : framed->heard_at;
        framed->is_paused = framed->is_in_head = framed->is_in_request = false;
        lt_unread_join(&framed->unread, &bytes);
        const char *flaw = framed->is_deaf ? NULL : read_frames(framed, &bytes, fresh);
        if (flaw)
            break_off(framed, flaw);
        lt_unread_keep(&framed->unread, framed->is_deaf ? LT_TEXT("") : bytes);
    }
    flush(framed);
    framed->is_busy = false;
    /* Reading goes on for a while, for that is how a hang-up shows. */
    if (framed->is_paused && framed->unread.size >= LT_READ_SIZE)
        lt_conduit_stop_reading(conduit);
    else
        lt_conduit_keep_reading(conduit);
    end_if_done(framed);
}

static void on_letter(struct lt_letter *letter)
{
    struct lt_framed *framed = LT_CONTAINER(letter, struct lt_framed, letter);
    framed->is_posted = false;
    go_on(framed, LT_TEXT(""));
    lt_conduit_free_if_done(&framed->conduit);
}

void lt_framed_stir(struct lt_framed *framed)
{
    if (framed->is_busy || framed->is_posted)
        return;
    framed->is_posted = framed->running || framed->is_paused;
    if (framed->is_posted)
        lt_loop_post(framed->conduit.site->loop, &framed->letter, on_letter);
    else
        go_on(framed, LT_TEXT(""));
}

static void open_connection(struct lt_conduit *conduit)
{
    static const int most_unsent = LT_FRAMER_SLICE;
    struct lt_framed *framed = framed_of(conduit);
    setsockopt(conduit->socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &most_unsent, sizeof most_unsent);
    lt_framer_init(&framed->framer);
    lt_link_init(&framed->requests);
    lt_link_init(&framed->unsent);
    lt_link_init(&framed->leaving);
    framed->salt = (uint64_t)lt_random() | 1;
}

/* `refusal` is NULL for a client that is welcome. */
static void greet(struct lt_framed *framed, enum lt_goodbye cause, const char *refusal)
{
    framed->has_begun = true;
    framed->active_at = lt_framed_now(framed);
    lt_buffer_add_text(&framed->framer.frames, LT_TEXT(LT_PREAMBLE));
    if (refusal)
        lt_framed_say_goodbye(framed, cause, refusal);
    else
        lt_tcp_frame_write(
            &framed->framer.frames,
            &(struct lt_tcp_frame){LT_FRAME_HELLO, .number = (uint32_t)limits_of(framed)->requests_in_flight});
    go_on(framed, LT_TEXT(""));
}

static void begin(struct lt_conduit *conduit)
{
    greet(framed_of(conduit), LT_GOODBYE_BUSY,
          conduit->is_surplus ? "limits.connections are open; try again later" : NULL);
}

static void refuse_plain(struct lt_conduit *conduit)
{
    greet(framed_of(conduit), LT_GOODBYE_BROKEN, "this port speaks TLS, so use soap.tcps://");
}

static void take(struct lt_conduit *conduit, struct lt_text bytes)
{
    go_on(framed_of(conduit), bytes);
}

static void closing(struct lt_conduit *conduit)
{
    lt_framed_interrupt(framed_of(conduit), LT_CALLER_GONE);
}

static void end_input(struct lt_conduit *conduit)
{
    closing(conduit);
    go_on(framed_of(conduit), LT_TEXT(""));
}

static void drain(struct lt_conduit *conduit)
{
    struct lt_framed *framed = framed_of(conduit);
    if (!framed->has_begun || conduit->is_lingering || conduit->is_closing) {
        lt_conduit_close(conduit);
        return;
    }
    lt_framed_say_goodbye(framed, LT_GOODBYE_STOPPING, "the server is stopping");
    lt_framed_interrupt(framed, LT_SERVER_STOPPING);
    go_on(framed, LT_TEXT(""));
}

static void check_input(struct lt_framed *framed)
{
    const struct lt_limits *limits = limits_of(framed);
    int64_t now = lt_framed_now(framed);
    bool is_in_frame = framed->unread.size && !framed->is_paused && !framed->conduit.has_ended_input;
    lt_framed_check_requests(framed, framed->is_paused && framed->is_writing);
    if (is_in_frame && framed->is_in_head && now - framed->frame_began_at >= limits->head_time)
        break_off(framed, "a frame's head took longer than limits.head_time");
    else if (is_in_frame && !framed->is_in_head && now - framed->heard_at >= limits->stall_time)
        break_off(framed, "a frame stalled or trickled for longer than limits.stall_time");
    else if (!framed->by_id.count && !framed->is_writing && !framed->is_in_request &&
             now - framed->active_at >= limits->idle_time)
        lt_framed_say_goodbye(framed, LT_GOODBYE_RECONNECT, "the connection was idle for limits.idle_time");
    if (!lt_framer_is_empty(&framed->framer) || framed->is_deaf)
        go_on(framed, LT_TEXT(""));
}

static void check_time(struct lt_conduit *conduit)
{
    struct lt_framed *framed = framed_of(conduit);
    if (conduit->is_closing)
        return;
    if (framed->is_writing)
        lt_conduit_note_progress(conduit);
    if (conduit->deadline && lt_framed_now(framed) >= conduit->deadline)
        lt_conduit_close(conduit);
    else if (framed->has_preamble && !conduit->is_lingering)
        check_input(framed);
}

static bool release(struct lt_conduit *conduit)
{
    struct lt_framed *framed = framed_of(conduit);
    if (framed->running || framed->is_posted)
        return false;
    lt_framed_free_requests(framed);
    lt_table_free(&framed->by_id);
    lt_framer_free(&framed->framer);
    lt_heads_free(&framed->heads);
    lt_buffer_free(&framed->unread);
    lt_buffer_free(&framed->head);
    return true;
}

static void *bind_port(struct lt_entrance *entrance, struct lt_error *error)
{
    static const struct lt_conduit_protocol protocol = {
        sizeof(struct lt_framed),
        open_connection,
        begin,
        refuse_plain,
        take,
        end_input,
        drain,
        check_time,
        closing,
        release,
    };
    return lt_port_bind(&protocol, entrance, error);
}

const struct lt_listener_kind lt_tcp_listener = {
    .scheme = "soap.tcp",
    .bind = bind_port,
    .start = lt_port_start,
    .drain = lt_port_drain,
    .free = lt_port_free,
};

const struct lt_listener_kind lt_tcps_listener = {
    .scheme = "soap.tcps",
    .needs_tls = true,
    .bind = bind_port,
    .start = lt_port_start,
    .renew_tls = lt_port_renew_tls,
    .drain = lt_port_drain,
    .free = lt_port_free,
};
