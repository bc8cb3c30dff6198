/* From bytes to an exchange's inbound message (RFC 9112). */
#include "base/quantity.h"
#include "container/http/connection.h"

enum {
    PARSE_ON = 0,
    PARSE_NO_MORE = -1,
};

static struct lt_connection *connection_of(http_parser *parser)
{
    return LT_CONTAINER(parser, struct lt_connection, parser);
}

static const struct lt_listener_setup *setup_of(const struct lt_connection *connection)
{
    return lt_conduit_setup(&connection->conduit);
}

static void begin_exchange(struct lt_connection *connection)
{
    connection->exchange = lt_exchange_new(connection->conduit.site->loop, setup_of(connection)->chain);
    connection->exchange->peer = connection->conduit.peer;
}

static void end_as_refused(struct lt_connection *connection)
{
    lt_buffer_free(&connection->exchange->in.wire.body);
    connection->is_refused = true;
    connection->keeps_alive = false;
    connection->state = LT_REQUEST_READ;
}

void lt_request_refuse(struct lt_connection *connection, int status, enum lt_error_kind kind, const char *format, ...)
{
    static const struct lt_endpoint nowhere = {0};
    if (!connection->exchange)
        begin_exchange(connection);
    struct lt_exchange *exchange = connection->exchange;
    va_list arguments;
    va_start(arguments, format);
    lt_error_vset(&exchange->error, kind, format, arguments);
    va_end(arguments);
    exchange->out.wire.status = status;
    exchange->endpoint = exchange->endpoint ? exchange->endpoint : &nowhere;
    end_as_refused(connection);
}

static int on_message_begin(http_parser *parser)
{
    struct lt_connection *connection = connection_of(parser);
    begin_exchange(connection);
    connection->state = LT_READING_HEAD;
    lt_conduit_allow(&connection->conduit, setup_of(connection)->limits->head_time);
    connection->is_in_value = true;
    return PARSE_ON;
}

/* The parser hands over each part in as many pieces as it arrived in. The fields after a chunked body are dropped. */
static int add_to_head(http_parser *parser, bool is_value, const char *data, size_t size)
{
    struct lt_connection *connection = connection_of(parser);
    if (connection->state != LT_READING_HEAD)
        return PARSE_ON;
    if (connection->is_in_value != is_value)
        lt_buffer_add_byte(&connection->head, '\0');
    connection->is_in_value = is_value;
    lt_buffer_add(&connection->head, data, size);
    return PARSE_ON;
}

static int on_name(http_parser *parser, const char *data, size_t size)
{
    return add_to_head(parser, false, data, size);
}

static int on_target_or_value(http_parser *parser, const char *data, size_t size)
{
    return add_to_head(parser, true, data, size);
}

static void read_head(struct lt_connection *connection)
{
    struct lt_arena *arena = connection->exchange->arena;
    struct lt_wire *wire = &connection->exchange->in.wire;
    char *at = lt_arena_copy(arena, connection->head.data, connection->head.size);
    const char *end = at + connection->head.size;
    lt_buffer_free(&connection->head);
    wire->method = http_method_str((enum http_method)connection->parser.method);
    lt_target_read(setup_of(connection), arena, wire, at);
    for (at += strlen(at) + 1; at < end;) {
        const char *name = at;
        char *value = at + strlen(at) + (at + strlen(at) < end);
        size_t size = strlen(value);
        at = value + size + 1;
        while (size && lt_is_space(value[size - 1]))
            value[--size] = '\0';
        lt_wire_add(arena, wire, name, value);
    }
}

static void invite_body(struct lt_connection *connection, const char *expectation)
{
    static char invitation[] = "HTTP/1.1 100 Continue\r\n\r\n";
    uv_buf_t bytes = uv_buf_init(invitation, sizeof invitation - 1);
    const struct lt_error *error = &connection->exchange->error;
    if (!lt_text_is_any_case(lt_text_of(expectation), "100-continue")) {
        lt_request_refuse(connection, 417, LT_MALFORMED, "the only expectation known is 100-continue");
    } else if (error->kind) {
        lt_request_refuse(connection, 0, error->kind, "%s", error->reason);
    } else if (connection->conduit.secure) {
        lt_secure_send(&connection->conduit, lt_text_of(invitation));
    } else {
        /* A client that gets none sends its body after a while; one that gets half is lost. */
        int written = uv_try_write(lt_conduit_stream(&connection->conduit), &bytes, 1);
        if (written > 0 && (size_t)written < bytes.len)
            lt_conduit_close(&connection->conduit);
    }
}

static bool admit_body(struct lt_connection *connection)
{
    uint64_t size = connection->parser.flags & F_CONTENTLENGTH ? connection->parser.content_length : 0;
    return lt_upload_begin(connection)
               ? lt_upload_check_size(connection, size)
               : lt_admission_check_size(&connection->conduit.admission, connection->exchange, size);
}

static void check_head(struct lt_connection *connection)
{
    const http_parser *parser = &connection->parser;
    const struct lt_wire *wire = &connection->exchange->in.wire;
    const char *coding = parser->uses_transfer_encoding ? lt_wire_get(wire, "Transfer-Encoding") : NULL;
    const char *expectation = parser->http_minor ? lt_wire_get(wire, "Expect") : NULL;
    if (connection->conduit.secure && !lt_secure_identify(&connection->conduit, &connection->exchange->credentials))
        lt_request_refuse(connection, 503, LT_UNAVAILABLE,
                          "the TLS handshake of this connection would no longer be accepted; connect again");
    else if (parser->http_major != 1)
        lt_request_refuse(connection, 505, LT_MALFORMED, "this server speaks HTTP/1.0 and HTTP/1.1");
    else if (wire->field_count > LT_MOST_HEAD_FIELDS)
        lt_request_refuse(connection, 431, LT_LIMIT_EXCEEDED, "the head has more than the limit of %d fields",
                          LT_MOST_HEAD_FIELDS);
    else if (coding && !lt_text_is_any_case(lt_text_of(coding), "chunked"))
        lt_request_refuse(connection, 501, LT_MALFORMED, "the only Transfer-Encoding known is chunked");
    else if (!admit_body(connection))
        end_as_refused(connection);
    else if (expectation)
        invite_body(connection, expectation);
}

static int on_headers_complete(http_parser *parser)
{
    struct lt_connection *connection = connection_of(parser);
    const struct lt_listener_setup *setup = setup_of(connection);
    /* An offer to upgrade is passed over, as RFC 9110 §7.8 allows: Java's own client makes one on every connection. */
    parser->upgrade = 0;
    read_head(connection);
    connection->exchange->endpoint = setup->route(setup->router, connection->exchange);
    connection->state = LT_READING_BODY;
    lt_conduit_allow(&connection->conduit, setup->limits->stall_time);
    check_head(connection);
    return connection->is_refused ? PARSE_NO_MORE : PARSE_ON;
}

/* An upload that waits for the disk has no deadline. */
static void note_body(struct lt_conduit *conduit, size_t size)
{
    int64_t patience = lt_conduit_setup(conduit)->limits->stall_time;
    if (conduit->deadline)
        conduit->deadline = lt_conduit_heard_at(conduit, conduit->deadline - patience, size) + patience;
}

static int on_body(http_parser *parser, const char *data, size_t size)
{
    struct lt_connection *connection = connection_of(parser);
    struct lt_exchange *exchange = connection->exchange;
    struct lt_text bytes = {data, size};
    note_body(&connection->conduit, size);
    if (exchange->in.wire.intake
            ? lt_upload_add(connection, bytes)
            : lt_admission_add_body(&connection->conduit.admission, exchange, &connection->held, bytes))
        return PARSE_ON;
    end_as_refused(connection);
    return PARSE_NO_MORE;
}

static int on_message_complete(http_parser *parser)
{
    struct lt_connection *connection = connection_of(parser);
    connection->state = LT_REQUEST_READ;
    connection->keeps_alive = http_should_keep_alive(parser);
    if (connection->exchange->in.wire.intake)
        lt_conduit_keep_reading(&connection->conduit);
    http_parser_pause(parser, 1);
    return PARSE_ON;
}

static void refuse_malformed(struct lt_connection *connection, struct lt_text bytes, enum http_errno problem)
{
    if (!connection->exchange)
        begin_exchange(connection);
    if (problem == HPE_HEADER_OVERFLOW)
        lt_request_refuse(connection, 431, LT_LIMIT_EXCEEDED, "the HTTP head is larger than limits.head, %s",
                          lt_size_text(connection->exchange->arena, setup_of(connection)->limits->head));
    else
        lt_request_refuse(connection, 400, LT_MALFORMED, "this is not HTTP: %s",
                          bytes.data[0] == LT_TLS_HANDSHAKE_BYTE && !connection->conduit.secure
                              ? "it looks like TLS, so use http://"
                              : http_errno_description(problem));
}

size_t lt_request_read(struct lt_connection *connection, struct lt_text bytes)
{
    static const http_parser_settings settings = {
        .on_message_begin = on_message_begin,
        .on_url = on_target_or_value,
        .on_header_field = on_name,
        .on_header_value = on_target_or_value,
        .on_headers_complete = on_headers_complete,
        .on_body = on_body,
        .on_message_complete = on_message_complete,
    };
    bool was_in_body = connection->state == LT_READING_BODY;
    size_t used = http_parser_execute(&connection->parser, &settings, bytes.data, bytes.size);
    enum http_errno problem = HTTP_PARSER_ERRNO(&connection->parser);
    if (problem == HPE_PAUSED)
        http_parser_pause(&connection->parser, 0);
    else if (problem != HPE_OK && !connection->is_refused)
        refuse_malformed(connection, bytes, problem);
    /* A reload may have brought other rules since the head came. */
    if (was_in_body && connection->state == LT_REQUEST_READ && !connection->exchange->error.kind)
        connection->exchange->endpoint =
            setup_of(connection)->route(setup_of(connection)->router, connection->exchange);
    return connection->is_refused ? bytes.size : used;
}
