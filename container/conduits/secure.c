/* A conduit under TLS. Each step of its handshake runs on a pool, and nothing is read meanwhile. */
#include <stdlib.h>

#include "base/log.h"
#include "container/conduits/conduit.h"

enum {
    /* Of a reply, this much is encrypted in one turn of the loop, and the next when that has left. */
    SLICE = 256 * 1024,
    /* What a client that does not read can make TLS itself answer. */
    MOST_QUEUED = 4 * SLICE,
    COMPLAINTS_PER_SECOND = 10,
};

struct lt_secure {
    struct lt_conduit *conduit;
    struct lt_tls_session *session;
    bool has_begun;
    bool is_established;

    struct lt_work step;
    struct lt_buffer received;
    struct lt_text unused; /* of that */
    enum lt_tls_result result;

    struct lt_text unsent; /* of a reply's body */
    void (*sent)(struct lt_conduit *conduit);
};

void lt_secure_open(struct lt_conduit *conduit)
{
    conduit->secure = lt_allocate(sizeof *conduit->secure);
    conduit->secure->conduit = conduit;
    conduit->secure->session = lt_tls_session_new(conduit->site->tls);
}

void lt_secure_free(struct lt_conduit *conduit)
{
    lt_tls_session_free(conduit->secure->session);
    free(conduit->secure);
    conduit->secure = NULL;
}

/* True when all has left at once; otherwise `then`, which may be NULL, is called when it has. */
static bool flush(struct lt_conduit *conduit, void (*then)(struct lt_conduit *conduit))
{
    return lt_conduit_write(conduit, lt_tls_take_output(conduit->secure->session), then);
}

void lt_secure_send(struct lt_conduit *conduit, struct lt_text plain)
{
    lt_tls_write(conduit->secure->session, plain);
    flush(conduit, NULL);
}

void lt_secure_encrypt(struct lt_conduit *conduit, struct lt_buffer *bytes)
{
    lt_tls_write(conduit->secure->session, lt_buffer_text(bytes));
    lt_buffer_free(bytes);
    *bytes = lt_tls_take_output(conduit->secure->session);
}

static struct lt_text take_unsent(struct lt_secure *secure, size_t most)
{
    struct lt_text slice = {secure->unsent.data, secure->unsent.size < most ? secure->unsent.size : most};
    secure->unsent = lt_text_from(secure->unsent, slice.size);
    return slice;
}

static void send_slice(struct lt_conduit *conduit)
{
    struct lt_secure *secure = conduit->secure;
    lt_tls_write(secure->session, take_unsent(secure, SLICE));
    if (secure->unsent.size) {
        lt_conduit_queue(conduit, lt_tls_take_output(secure->session), send_slice);
    } else if (flush(conduit, secure->sent)) {
        secure->sent(conduit);
        return;
    }
    /* Each slice is progress, however long this turn of the loop has taken: the next sweep allows the time anew. */
    conduit->unwritten = SIZE_MAX;
    lt_conduit_allow(conduit, lt_conduit_setup(conduit)->limits->stall_time);
}

void lt_secure_send_reply(struct lt_conduit *conduit, struct lt_buffer *head, struct lt_text body,
                          void (*sent)(struct lt_conduit *conduit))
{
    struct lt_secure *secure = conduit->secure;
    secure->sent = sent;
    secure->unsent = body;
    /* A short reply is one record. */
    if (head->size < LT_TLS_RECORD_SIZE)
        lt_buffer_add_text(head, take_unsent(secure, LT_TLS_RECORD_SIZE - head->size));
    lt_tls_write(secure->session, lt_buffer_text(head));
    lt_buffer_free(head);
    send_slice(conduit);
}

void lt_secure_end(struct lt_conduit *conduit)
{
    /* A reply that is cut short must not look whole. */
    if (conduit->is_on_pool || conduit->secure->unsent.size)
        return;
    lt_tls_end(conduit->secure->session);
    struct lt_buffer bytes = lt_tls_take_output(conduit->secure->session);
    uv_buf_t all = uv_buf_init(bytes.data, (unsigned)bytes.size);
    if (bytes.size)
        uv_try_write(lt_conduit_stream(conduit), &all, 1);
    lt_buffer_free(&bytes);
}

static void read_records(struct lt_conduit *conduit, struct lt_text bytes)
{
    char plain[LT_TLS_RECORD_SIZE];
    enum lt_tls_result result = LT_TLS_DONE;
    while (result == LT_TLS_DONE && !conduit->is_closing && !conduit->is_lingering) {
        size_t size = 0;
        result = lt_tls_read(conduit->secure->session, &bytes, plain, &size);
        if (result == LT_TLS_DONE)
            conduit->site->port->protocol->take(conduit, (struct lt_text){plain, size});
        if (result == LT_TLS_DONE && !bytes.size)
            result = LT_TLS_NEEDS_INPUT;
    }
    if (conduit->is_closing)
        return;
    if (result == LT_TLS_FAILED ||
        (!flush(conduit, NULL) && uv_stream_get_write_queue_size(lt_conduit_stream(conduit)) > MOST_QUEUED))
        lt_conduit_close(conduit);
    else if (result == LT_TLS_ENDED)
        lt_conduit_end_input(conduit);
}

/* Strangers can fail as often as they like, and must not fill the disk by it. */
static void complain(const struct lt_conduit *conduit)
{
    struct lt_port_site *site = conduit->site;
    int64_t second = lt_loop_now(site->loop) / 1000;
    site->complaints = second == site->complaint_second ? site->complaints + 1 : 1;
    site->complaint_second = second;
    if (site->complaints <= COMPLAINTS_PER_SECOND)
        lt_log(LT_WARNING, "the TLS handshake with %s failed: %s", conduit->peer,
               lt_tls_failure(conduit->secure->session));
}

static void run_step(struct lt_work *work)
{
    struct lt_secure *secure = LT_CONTAINER(work, struct lt_secure, step);
    secure->result = lt_tls_shake_hands(secure->session, &secure->unused);
}

static void go_on(struct lt_conduit *conduit)
{
    struct lt_secure *secure = conduit->secure;
    if (secure->result != LT_TLS_DONE && secure->result != LT_TLS_NEEDS_INPUT) {
        complain(conduit);
        lt_conduit_linger(conduit);
        return;
    }
    flush(conduit, NULL);
    lt_conduit_keep_reading(conduit);
    secure->is_established = secure->result == LT_TLS_DONE;
    if (secure->is_established && !conduit->is_closing)
        conduit->site->port->protocol->begin(conduit);
    if (secure->is_established)
        read_records(conduit, secure->unused);
}

static void step_done(struct lt_work *work)
{
    struct lt_secure *secure = LT_CONTAINER(work, struct lt_secure, step);
    struct lt_conduit *conduit = secure->conduit;
    conduit->is_on_pool = false;
    if (!conduit->is_closing)
        go_on(conduit);
    lt_buffer_free(&secure->received);
    if (conduit->site->is_draining)
        conduit->site->port->protocol->drain(conduit);
    lt_conduit_free_if_done(conduit);
}

void lt_secure_take(struct lt_conduit *conduit, struct lt_text bytes)
{
    struct lt_secure *secure = conduit->secure;
    if (secure->is_established) {
        read_records(conduit, bytes);
    } else if (!secure->has_begun && bytes.data[0] != LT_TLS_HANDSHAKE_BYTE) {
        lt_secure_free(conduit);
        conduit->site->port->protocol->refuse_plain(conduit);
    } else {
        secure->has_begun = conduit->is_on_pool = true;
        lt_conduit_stop_reading(conduit);
        lt_buffer_add_text(&secure->received, bytes);
        secure->unused = lt_buffer_text(&secure->received);
        secure->step = (struct lt_work){run_step, step_done, conduit->site->loop};
        lt_pool_submit(conduit->site->port->handshakes, &secure->step);
    }
}

bool lt_secure_identify(struct lt_conduit *conduit, struct lt_credentials *credentials)
{
    struct lt_tls_session *session = conduit->secure->session;
    if (!lt_tls_is_still_welcome(session, conduit->site->tls))
        return false;
    credentials->tls_peer = lt_tls_peer(session);
    return true;
}
