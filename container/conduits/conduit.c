#include "container/conduits/conduit.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    MILLISECONDS_PER_BYTE = 2
};

struct parcel {
    uv_write_t write;
    struct lt_conduit *conduit;
    struct lt_buffer bytes;
    void (*then)(struct lt_conduit *conduit);
};

static const struct lt_conduit_protocol *protocol_of(const struct lt_conduit *conduit)
{
    return conduit->site->port->protocol;
}

void lt_conduit_allow(struct lt_conduit *conduit, int64_t time)
{
    conduit->deadline = lt_loop_now(conduit->site->loop) + time;
}

int64_t lt_conduit_heard_at(const struct lt_conduit *conduit, int64_t heard_at, size_t size)
{
    int64_t now = lt_loop_now(conduit->site->loop);
    int64_t earned = heard_at + (int64_t)size * MILLISECONDS_PER_BYTE;
    return earned < now ? earned : now;
}

void lt_conduit_note_progress(struct lt_conduit *conduit)
{
    size_t unwritten = uv_stream_get_write_queue_size(lt_conduit_stream(conduit));
    if (unwritten < conduit->unwritten) {
        conduit->unwritten = unwritten;
        lt_conduit_allow(conduit, lt_conduit_setup(conduit)->limits->stall_time);
    }
}

void lt_conduit_free_if_done(struct lt_conduit *conduit)
{
    struct lt_port *port = conduit->site->port;
    if (!conduit->is_closed || conduit->is_on_pool || !port->protocol->release(conduit))
        return;
    if (conduit->secure)
        lt_secure_free(conduit);
    lt_link_remove(&conduit->link);
    free(conduit);
    port->setup.occupancy->connections--;
    port->conduits--;
}

static void closed(uv_handle_t *handle)
{
    struct lt_conduit *conduit = LT_CONTAINER(handle, struct lt_conduit, tcp);
    conduit->is_closed = true;
    lt_conduit_free_if_done(conduit);
}

void lt_conduit_close(struct lt_conduit *conduit)
{
    if (conduit->is_closing)
        return;
    conduit->is_closing = true;
    conduit->deadline = 0;
    if (conduit->secure)
        lt_secure_end(conduit);
    uv_close((uv_handle_t *)&conduit->tcp, closed);
    protocol_of(conduit)->closing(conduit);
}

static void lend_buffer(uv_handle_t *handle, size_t size, uv_buf_t *buffer)
{
    (void)size;
    *buffer = uv_buf_init(LT_CONTAINER(handle, struct lt_conduit, tcp)->site->bytes, LT_READ_SIZE);
}

void lt_conduit_stop_reading(struct lt_conduit *conduit)
{
    conduit->is_reading = false;
    uv_read_stop(lt_conduit_stream(conduit));
}

/* A caller may close its side and still wait for the answer. */
void lt_conduit_end_input(struct lt_conduit *conduit)
{
    conduit->has_ended_input = true;
    lt_conduit_stop_reading(conduit);
    if (conduit->is_lingering)
        lt_conduit_close(conduit);
    else
        protocol_of(conduit)->end_input(conduit);
}

static void bytes_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct lt_conduit *conduit = LT_CONTAINER(stream, struct lt_conduit, tcp);
    if (size == UV_EOF)
        lt_conduit_end_input(conduit);
    else if (size < 0)
        lt_conduit_close(conduit);
    else if (size && !conduit->is_lingering)
        (conduit->secure ? lt_secure_take : protocol_of(conduit)->take)(conduit,
                                                                        (struct lt_text){buffer->base, (size_t)size});
}

void lt_conduit_keep_reading(struct lt_conduit *conduit)
{
    if (conduit->is_reading || conduit->has_ended_input || conduit->is_closing)
        return;
    conduit->is_reading = true;
    uv_read_start(lt_conduit_stream(conduit), lend_buffer, bytes_read);
}

void lt_conduit_linger(struct lt_conduit *conduit)
{
    if (conduit->secure)
        lt_secure_end(conduit);
    shutdown(conduit->socket, SHUT_WR);
    conduit->is_lingering = true;
    lt_conduit_allow(conduit, lt_conduit_setup(conduit)->limits->stall_time);
    lt_conduit_keep_reading(conduit);
}

static void parcel_written(uv_write_t *write, int status)
{
    struct parcel *parcel = LT_CONTAINER(write, struct parcel, write);
    lt_buffer_free(&parcel->bytes);
    if (status < 0)
        lt_conduit_close(parcel->conduit);
    else if (parcel->then && !parcel->conduit->is_closing)
        parcel->then(parcel->conduit);
    free(parcel);
}

static void queue_rest(struct lt_conduit *conduit, struct lt_buffer bytes, size_t written,
                       void (*then)(struct lt_conduit *conduit))
{
    struct parcel *parcel = lt_allocate(sizeof *parcel);
    *parcel = (struct parcel){.conduit = conduit, .bytes = bytes, .then = then};
    uv_buf_t rest = uv_buf_init(written ? bytes.data + written : bytes.data, (unsigned)(bytes.size - written));
    if (conduit->is_closing || uv_write(&parcel->write, lt_conduit_stream(conduit), &rest, 1, parcel_written) < 0)
        parcel_written(&parcel->write, UV_EPIPE);
}

void lt_conduit_queue(struct lt_conduit *conduit, struct lt_buffer bytes, void (*then)(struct lt_conduit *conduit))
{
    queue_rest(conduit, bytes, 0, then);
}

bool lt_conduit_write(struct lt_conduit *conduit, struct lt_buffer bytes, void (*then)(struct lt_conduit *conduit))
{
    uv_buf_t all = uv_buf_init(bytes.data, (unsigned)bytes.size);
    int result = bytes.size ? uv_try_write(lt_conduit_stream(conduit), &all, 1) : 0;
    size_t written = result > 0 ? (size_t)result : 0;
    if (written < bytes.size) {
        queue_rest(conduit, bytes, written, then);
        return false;
    }
    lt_buffer_free(&bytes);
    return true;
}

void lt_conduit_open(struct lt_conduit *conduit)
{
    struct lt_port_site *site = conduit->site;
    lt_link_add(&site->conduits, &conduit->link);
    protocol_of(conduit)->open(conduit);
    uv_tcp_init(lt_loop_uv(site->loop), &conduit->tcp);
    if (uv_tcp_open(&conduit->tcp, conduit->socket) < 0) {
        close(conduit->socket);
        lt_conduit_close(conduit);
        return;
    }
    uv_tcp_nodelay(&conduit->tcp, 1);
    lt_conduit_allow(conduit, lt_conduit_setup(conduit)->limits->head_time);
    lt_conduit_keep_reading(conduit);
    if (site->tls)
        lt_secure_open(conduit);
    else
        protocol_of(conduit)->begin(conduit);
}
