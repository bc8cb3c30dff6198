#include "container/http/connection.h"

#include "base/quantity.h"

static void serve_requests(struct lt_connection *connection, struct lt_text bytes);

static const struct lt_limits *limits_of(const struct lt_connection *connection)
{
    return lt_conduit_setup(&connection->conduit)->limits;
}

static struct lt_connection *connection_of(struct lt_conduit *conduit)
{
    return LT_CONTAINER(conduit, struct lt_connection, conduit);
}

static void end_exchange(struct lt_connection *connection)
{
    if (connection->exchange)
        lt_exchange_free(connection->exchange);
    connection->exchange = NULL;
    lt_admission_let_go(&connection->conduit.admission, &connection->held);
}

static bool release(struct lt_conduit *conduit)
{
    struct lt_connection *connection = connection_of(conduit);
    if (connection->state == LT_ANSWERING || connection->is_on_pool)
        return false;
    end_exchange(connection);
    lt_buffer_free(&connection->head);
    lt_buffer_free(&connection->unread);
    return true;
}

static void closing(struct lt_conduit *conduit)
{
    if (connection_of(conduit)->state == LT_ANSWERING)
        lt_exchange_interrupt(connection_of(conduit)->exchange, LT_CALLER_GONE);
}

static void end_input(struct lt_conduit *conduit)
{
    struct lt_connection *connection = connection_of(conduit);
    if (connection->state == LT_ANSWERING)
        lt_exchange_interrupt(connection->exchange, LT_CALLER_GONE);
    else if (connection->state != LT_WRITING)
        lt_conduit_close(conduit);
}

static void take(struct lt_conduit *conduit, struct lt_text bytes)
{
    struct lt_connection *connection = connection_of(conduit);
    if (connection->state < LT_ANSWERING) {
        serve_requests(connection, bytes);
    } else if (connection->keeps_alive) {
        /* Reading goes on while a request is answered, for that is how a hang-up shows. */
        lt_buffer_add_text(&connection->unread, bytes);
        if (connection->unread.size >= LT_READ_SIZE)
            lt_conduit_stop_reading(conduit);
    }
}

void lt_connection_reply_sent(struct lt_conduit *conduit)
{
    struct lt_connection *connection = connection_of(conduit);
    connection->exchange->out.is_written = true;
    end_exchange(connection);
    connection->state = LT_BETWEEN_REQUESTS;
    if (connection->keeps_alive && !connection->conduit.site->is_draining) {
        lt_conduit_allow(&connection->conduit, limits_of(connection)->idle_time);
        if (connection->is_busy)
            return;
        struct lt_buffer unread = connection->unread;
        connection->unread = (struct lt_buffer){0};
        serve_requests(connection, lt_buffer_text(&unread));
        lt_buffer_free(&unread);
        if (connection->unread.size < LT_READ_SIZE)
            lt_conduit_keep_reading(&connection->conduit);
    } else if ((connection->is_refused || connection->unread.size) && !connection->conduit.has_ended_input) {
        connection->state = LT_LINGERING;
        lt_conduit_linger(conduit);
    } else {
        lt_conduit_close(&connection->conduit);
    }
}

static void rest_written(uv_write_t *write, int status)
{
    struct lt_connection *connection = write->data;
    if (status < 0)
        lt_conduit_close(&connection->conduit);
    else if (!connection->conduit.is_closing)
        lt_connection_reply_sent(&connection->conduit);
}

static void write_rest(struct lt_connection *connection, uv_buf_t parts[2], size_t written)
{
    struct lt_arena *arena = connection->exchange->arena;
    for (int i = 0; i < 2; i++) {
        size_t done = written < parts[i].len ? written : parts[i].len;
        parts[i] = uv_buf_init(done ? parts[i].base + done : parts[i].base, (unsigned)(parts[i].len - done));
        written -= done;
    }
    parts[0].base = lt_arena_copy(arena, parts[0].base, parts[0].len);
    uv_write_t *write = LT_NEW(arena, uv_write_t);
    write->data = connection;
    connection->conduit.unwritten = parts[0].len + parts[1].len;
    lt_conduit_allow(&connection->conduit, limits_of(connection)->stall_time);
    if (uv_write(write, lt_conduit_stream(&connection->conduit), parts, 2, rest_written) < 0)
        lt_conduit_close(&connection->conduit);
}

static void send_reply(struct lt_exchange *exchange)
{
    struct lt_connection *connection = exchange->owner;
    struct lt_port_site *site = connection->conduit.site;
    connection->state = LT_WRITING;
    if (connection->conduit.is_closing) {
        lt_conduit_free_if_done(&connection->conduit);
        return;
    }
    atomic_fetch_add_explicit(&site->port->setup.occupancy->replies[exchange->out.wire.status / 100], 1,
                              memory_order_relaxed);
    if (connection->is_streaming) {
        lt_reply_end_parts(connection);
        return;
    }
    connection->keeps_alive &= !site->is_draining;
    struct lt_buffer head = {0};
    lt_reply_write_head(&head, connection);
    if (exchange->out.wire.splices.count && !lt_same(exchange->in.wire.method, "HEAD")) {
        lt_download_begin(connection, head);
        return;
    }
    const struct lt_buffer *body = &exchange->out.wire.body;
    uv_buf_t parts[] = {
        uv_buf_init(head.data, (unsigned)head.size),
        uv_buf_init(body->data, lt_same(exchange->in.wire.method, "HEAD") ? 0 : (unsigned)body->size),
    };
    if (connection->conduit.secure) {
        lt_secure_send_reply(&connection->conduit, &head,
                             (struct lt_text){parts[1].len ? body->data : "", parts[1].len}, lt_connection_reply_sent);
        return;
    }
    int written = uv_try_write(lt_conduit_stream(&connection->conduit), parts, 2);
    bool is_sent = written >= 0 && (size_t)written == parts[0].len + parts[1].len;
    if (!is_sent)
        write_rest(connection, parts, written > 0 ? (size_t)written : 0);
    lt_buffer_free(&head);
    if (is_sent)
        lt_connection_reply_sent(&connection->conduit);
}

void lt_connection_answer(struct lt_connection *connection)
{
    connection->state = LT_ANSWERING;
    connection->conduit.deadline = 0;
    if (connection->conduit.has_ended_input || connection->conduit.site->is_draining)
        lt_exchange_interrupt(connection->exchange,
                              connection->conduit.has_ended_input ? LT_CALLER_GONE : LT_SERVER_STOPPING);
    connection->exchange->send_part = lt_reply_send_part;
    lt_exchange_start(connection->exchange, send_reply, connection);
}

static void serve_requests(struct lt_connection *connection, struct lt_text bytes)
{
    connection->is_busy = true;
    while (bytes.size && connection->state < LT_ANSWERING && !connection->conduit.is_closing) {
        bytes = lt_text_from(bytes, lt_request_read(connection, bytes));
        if (connection->state == LT_REQUEST_READ && !connection->conduit.is_closing)
            lt_connection_answer(connection);
    }
    connection->is_busy = false;
    if (connection->state == LT_ANSWERING || connection->state == LT_WRITING)
        lt_buffer_add_text(&connection->unread, bytes);
    else if (connection->conduit.has_ended_input)
        lt_conduit_close(&connection->conduit);
}

static void open_connection(struct lt_conduit *conduit)
{
    http_parser_init(&connection_of(conduit)->parser, HTTP_REQUEST);
}

static void begin(struct lt_conduit *conduit)
{
    if (!conduit->is_surplus)
        return;
    lt_request_refuse(connection_of(conduit), 503, LT_UNAVAILABLE, "limits.connections, %ld, are open; try again later",
                      lt_conduit_setup(conduit)->limits->connections);
    lt_connection_answer(connection_of(conduit));
}

static void refuse_plain(struct lt_conduit *conduit)
{
    lt_request_refuse(connection_of(conduit), 400, LT_MALFORMED, "this port speaks TLS, so use https://");
    lt_connection_answer(connection_of(conduit));
}

static void drain(struct lt_conduit *conduit)
{
    struct lt_connection *connection = connection_of(conduit);
    char byte;
    /* A request that has arrived is answered, though it has not been read yet. */
    bool is_idle = connection->state == LT_BETWEEN_REQUESTS && !connection->conduit.is_closing &&
                   !connection->conduit.is_on_pool &&
                   recv(connection->conduit.socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT) <= 0;
    if (is_idle || conduit->is_lingering)
        lt_conduit_close(&connection->conduit);
    else if (connection->state == LT_ANSWERING)
        lt_exchange_interrupt(connection->exchange, LT_SERVER_STOPPING);
}

static void check_time(struct lt_conduit *conduit)
{
    struct lt_connection *connection = connection_of(conduit);
    const struct lt_limits *limits = limits_of(connection);
    if (connection->state == LT_WRITING || (connection->is_streaming && conduit->deadline))
        lt_conduit_note_progress(conduit);
    if (!connection->conduit.deadline || lt_loop_now(connection->conduit.site->loop) < connection->conduit.deadline)
        return;
    bool is_in_head = connection->state == LT_READING_HEAD;
    if (connection->conduit.is_closing || (!is_in_head && connection->state != LT_READING_BODY)) {
        lt_conduit_close(&connection->conduit);
        return;
    }
    lt_request_refuse(
        connection, 408, LT_LIMIT_EXCEEDED, "%s, %s",
        is_in_head ? "the HTTP head took longer than limits.head_time"
                   : "the body stalled or trickled for longer than limits.stall_time",
        lt_duration_text(connection->exchange->arena, is_in_head ? limits->head_time : limits->stall_time));
    lt_connection_answer(connection);
}

static void *bind_port(struct lt_entrance *entrance, struct lt_error *error)
{
    static const struct lt_conduit_protocol protocol = {
        sizeof(struct lt_connection),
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

static void start(void *listener, const struct lt_listener_setup *setup)
{
    http_parser_set_max_header_size((uint32_t)setup->limits->head);
    lt_port_start(listener, setup);
}

const struct lt_listener_kind lt_http_listener = {
    .scheme = "http",
    .scheme_with_tls = "https",
    .bind = bind_port,
    .start = start,
    .renew_tls = lt_port_renew_tls,
    .drain = lt_port_drain,
    .free = lt_port_free,
};
