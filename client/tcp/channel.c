/* One outgoing soap.tcp connection: its socket, its TLS and its end. */
#include <netinet/tcp.h>
#include <stdlib.h>

#include "client/distrust.h"
#include "client/tcp/pool.h"
#include "io/listener.h"
#include "io/traffic.h"

enum {
    OPENING_TIME = 30000,
    IDLE_TIME = 30000,
    SECONDS_BEFORE_PROBES = 60,
    READ_SIZE = 64 * 1024,
};

/* libuv needs it for a while after its channel has let it go. */
struct lt_tcp_socket {
    uv_tcp_t tcp;
    struct lt_tcp_channel *channel; /* NULL then */
    uv_connect_t connect;
    uv_write_t write;
    struct lt_buffer bytes; /* of that */
};

static void try_next_address(struct lt_tcp_channel *channel);

static void free_socket(uv_handle_t *handle)
{
    free(LT_CONTAINER(handle, struct lt_tcp_socket, tcp));
}

/* Negative where it has none. */
static int descriptor_of(const struct lt_tcp_channel *channel)
{
    uv_os_fd_t descriptor = -1;
    uv_fileno((uv_handle_t *)&channel->socket->tcp, &descriptor);
    return descriptor;
}

static void drop_socket(struct lt_tcp_channel *channel)
{
    if (!channel->socket)
        return;
    lt_traffic_add_connection(descriptor_of(channel));
    channel->socket->channel = NULL;
    uv_close((uv_handle_t *)&channel->socket->tcp, free_socket);
    channel->socket = NULL;
}

static uv_stream_t *stream_of(const struct lt_tcp_channel *channel)
{
    return (uv_stream_t *)&channel->socket->tcp;
}

static void say_farewell(struct lt_tcp_channel *channel)
{
    lt_tls_end(channel->tls);
    struct lt_buffer bytes = lt_tls_take_output(channel->tls);
    uv_buf_t all = uv_buf_init(bytes.data, (unsigned)bytes.size);
    if (bytes.size)
        uv_try_write(stream_of(channel), &all, 1);
    lt_buffer_free(&bytes);
}

void lt_tcp_channel_close(struct lt_tcp_channel *channel, const char *complaint)
{
    if (channel->state == LT_CHANNEL_CLOSED)
        return;
    bool was_opening = channel->state == LT_CHANNEL_OPENING;
    channel->state = LT_CHANNEL_CLOSED;
    lt_timer_stop(channel->pool->loop, &channel->timer);
    if (channel->lookup)
        lt_lookup_abandon(channel->lookup);
    channel->pool->was_distrusted =
        channel->tls && complaint &&
        (lt_tls_has_rejected_peer(channel->tls) || lt_transfer_is_certificate_refusal(complaint));
    if (channel->tls)
        say_farewell(channel);
    drop_socket(channel);
    lt_tcp_pool_stir(channel->pool);
    if (was_opening && lt_tcp_pool_sample(channel->pool))
        lt_tcp_pool_give_up(channel->pool, complaint);
    while (!lt_link_is_empty(&channel->calls))
        lt_tcp_call_lose(LT_CONTAINER(channel->calls.next, struct lt_tcp_call, link), complaint);
}

void lt_tcp_channel_free(struct lt_tcp_channel *channel)
{
    lt_link_remove(&channel->link);
    lt_tls_session_free(channel->tls);
    lt_framer_free(&channel->framer);
    lt_heads_free(&channel->heads);
    lt_buffer_free(&channel->unread);
    lt_table_free(&channel->by_id);
    free(channel);
}

static void time_out(struct lt_timer *timer)
{
    lt_tcp_channel_close(LT_CONTAINER(timer, struct lt_tcp_channel, timer), "it did not answer within 30s");
}

void lt_tcp_channel_rest(struct lt_tcp_channel *channel)
{
    if (!channel->awaited && channel->state == LT_CHANNEL_RETIRED)
        lt_tcp_channel_close(channel, NULL);
    else if (!channel->awaited && channel->state == LT_CHANNEL_READY)
        lt_timer_start(channel->pool->loop, &channel->timer, IDLE_TIME, time_out);
}

void lt_tcp_channel_retire(struct lt_tcp_channel *channel, uint32_t last_begun, const char *reason)
{
    channel->state = LT_CHANNEL_RETIRED;
    while (!lt_link_is_empty(&channel->calls)) {
        struct lt_tcp_call *call = LT_CONTAINER(channel->calls.previous, struct lt_tcp_call, link);
        if (call->outgoing.id <= last_begun || call->has_reply_begun)
            break;
        lt_tcp_call_turn_back(call, reason);
    }
    lt_tcp_pool_stir(channel->pool);
    lt_tcp_channel_rest(channel);
}

/* A write that fails closes nothing: what the server said before it hung up is still to be read. */
static void written(uv_write_t *write, int status)
{
    struct lt_tcp_socket *own = LT_CONTAINER(write, struct lt_tcp_socket, write);
    lt_buffer_free(&own->bytes);
    if (own->channel && status == 0) {
        own->channel->is_writing = false;
        lt_tcp_channel_flush(own->channel);
    }
}

void lt_tcp_channel_flush(struct lt_tcp_channel *channel)
{
    struct lt_tcp_socket *own = channel->socket;
    if (!own || channel->is_writing || (!channel->is_established && !channel->tls))
        return;
    if (channel->is_established)
        own->bytes = lt_framer_take(&channel->framer, lt_tcp_call_sent);
    if (channel->tls) {
        lt_tls_write(channel->tls, lt_buffer_text(&own->bytes));
        lt_buffer_free(&own->bytes);
        own->bytes = lt_tls_take_output(channel->tls);
    }
    uv_buf_t all = uv_buf_init(own->bytes.data, (unsigned)own->bytes.size);
    channel->is_writing = all.len != 0;
    if (!all.len || uv_write(&own->write, stream_of(channel), &all, 1, written) < 0)
        lt_buffer_free(&own->bytes);
}

static void read_records(struct lt_tcp_channel *channel, struct lt_text bytes)
{
    char plain[LT_TLS_RECORD_SIZE];
    enum lt_tls_result result = channel->is_established ? LT_TLS_DONE : lt_tls_shake_hands(channel->tls, &bytes);
    channel->is_established = result == LT_TLS_DONE;
    while (result == LT_TLS_DONE && bytes.size && channel->state != LT_CHANNEL_CLOSED) {
        size_t size = 0;
        result = lt_tls_read(channel->tls, &bytes, plain, &size);
        if (result == LT_TLS_DONE)
            lt_tcp_calls_take(channel, (struct lt_text){plain, size});
    }
    if (result == LT_TLS_FAILED) {
        struct lt_buffer complaint = {0};
        lt_buffer_format(&complaint, "%s%s", lt_tls_failure(channel->tls), lt_trust_hint(lt_tls_failure(channel->tls)));
        lt_tcp_channel_close(channel, lt_buffer_string(&complaint));
        lt_buffer_free(&complaint);
    } else if (result == LT_TLS_ENDED) {
        lt_tcp_channel_close(channel, "it closed the connection");
    } else {
        lt_tcp_channel_flush(channel);
    }
}

static void lend_buffer(uv_handle_t *handle, size_t size, uv_buf_t *buffer)
{
    (void)handle, (void)size;
    *buffer = uv_buf_init(lt_reallocate(NULL, READ_SIZE), READ_SIZE);
}

static void bytes_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct lt_tcp_channel *channel = LT_CONTAINER(stream, struct lt_tcp_socket, tcp)->channel;
    if (size < 0)
        lt_tcp_channel_close(channel, size == UV_EOF ? "it closed the connection" : uv_strerror((int)size));
    else if (channel->tls)
        read_records(channel, (struct lt_text){buffer->base, (size_t)size});
    else
        lt_tcp_calls_take(channel, (struct lt_text){buffer->base, (size_t)size});
    free(buffer->base);
}

static void begin_talking(struct lt_tcp_channel *channel, const char *host)
{
    static const int most_unsent = LT_FRAMER_SLICE;
    uv_tcp_t *tcp = &channel->socket->tcp;
    uv_tcp_nodelay(tcp, 1);
    uv_tcp_keepalive(tcp, 1, SECONDS_BEFORE_PROBES);
    setsockopt(descriptor_of(channel), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &most_unsent, sizeof most_unsent);
    uv_read_start(stream_of(channel), lend_buffer, bytes_read);
    lt_buffer_add_text(&channel->framer.frames, LT_TEXT(LT_PREAMBLE));
    if (channel->pool->tls) {
        channel->tls = lt_tls_session_for_host(channel->pool->tls, host);
        read_records(channel, LT_TEXT(""));
    } else {
        channel->is_established = true;
        lt_tcp_channel_flush(channel);
    }
}

static void connected(uv_connect_t *connect, int status)
{
    struct lt_tcp_channel *channel = LT_CONTAINER(connect, struct lt_tcp_socket, connect)->channel;
    if (!channel)
        return;
    const struct lt_round_trip *trip = lt_tcp_pool_sample(channel->pool);
    channel->failure = status;
    if (status == 0 && trip)
        begin_talking(channel, trip->url.host);
    else
        try_next_address(channel);
}

static void try_next_address(struct lt_tcp_channel *channel)
{
    struct lt_round_trip *trip = lt_tcp_pool_sample(channel->pool);
    while (trip && channel->next_address < channel->addresses.count) {
        const struct sockaddr_storage *address = &channel->addresses.all[channel->next_address++];
        lt_address_host(address, channel->address);
        if (!lt_round_trip_may_reach(trip, channel->address))
            continue;
        drop_socket(channel);
        struct lt_tcp_socket *own = channel->socket = lt_allocate(sizeof *own);
        own->channel = channel;
        uv_tcp_init(lt_loop_uv(channel->pool->loop), &own->tcp);
        channel->failure = uv_tcp_connect(&own->connect, &own->tcp, (const struct sockaddr *)address, connected);
        if (!channel->failure)
            return;
    }
    lt_tcp_channel_close(channel, channel->failure ? uv_strerror(channel->failure) : channel->addresses.failure);
}

static void looked_up(void *owner, const struct lt_addresses *found)
{
    struct lt_tcp_channel *channel = owner;
    channel->lookup = NULL;
    channel->addresses = *found;
    try_next_address(channel);
}

void lt_tcp_channel_open(struct lt_tcp_pool *pool)
{
    const struct lt_url *url = &lt_tcp_pool_sample(pool)->url;
    struct lt_tcp_channel *channel = lt_allocate(sizeof *channel);
    channel->pool = pool;
    lt_link_add(&pool->channels, &channel->link);
    lt_link_init(&channel->calls);
    lt_framer_init(&channel->framer);
    lt_timer_start(pool->loop, &channel->timer, OPENING_TIME, time_out);
    channel->lookup = lt_lookup_start(pool->loop, url->host, url->port, looked_up, channel);
}
