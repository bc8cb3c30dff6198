/*
 * A fixed-reply server on http-parser. Connections share one read buffer. Each copies its request's target, headers
 * and body, and keeps them until the request is answered, as a server with real handlers must. An argument names a file
 * that is the reply's body.
 */
#include "fixed_reply.h"
#include "listener.h"
#include "whole_file.h"

#include <http_parser.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    READ_BUFFER_SIZE = 64 * 1024,
    FIRST_REQUEST_CAPACITY = 512,
};

struct request {
    char *bytes;
    size_t length;
    size_t capacity;
    size_t target_length;
};

struct connection {
    uv_tcp_t socket;
    http_parser parser;
    struct request request;
};

static uv_buf_t reply;

static int keep_bytes(http_parser *parser, const char *bytes, size_t length)
{
    struct connection *connection = parser->data;
    struct request *request = &connection->request;
    size_t needed = request->length + length;

    if (needed > request->capacity) {
        size_t capacity = needed > FIRST_REQUEST_CAPACITY ? 2 * needed : FIRST_REQUEST_CAPACITY;
        char *grown = realloc(request->bytes, capacity);
        if (!grown)
            return -1;
        request->bytes = grown;
        request->capacity = capacity;
    }
    memcpy(request->bytes + request->length, bytes, length);
    request->length = needed;
    return 0;
}

static int keep_target(http_parser *parser, const char *bytes, size_t length)
{
    struct connection *connection = parser->data;
    connection->request.target_length += length;
    return keep_bytes(parser, bytes, length);
}

static void on_written(uv_write_t *queued, int status)
{
    (void)status;
    free(queued);
}

/* Writes at once what the socket will take, and queues the rest. */
static bool send_reply(uv_stream_t *stream)
{
    int written = uv_try_write(stream, &reply, 1);
    if (written == UV_EAGAIN)
        written = 0;
    if (written < 0)
        return false;
    if ((size_t)written == reply.len)
        return true;

    uv_buf_t rest = uv_buf_init(reply.base + written, reply.len - written);
    uv_write_t *queued = malloc(sizeof *queued);
    if (queued && uv_write(queued, stream, &rest, 1, on_written) == 0)
        return true;
    free(queued);
    return false;
}

static bool asks_to_be_held(const struct request *request)
{
    return request->target_length == strlen(HOLD_PATH) && memcmp(request->bytes, HOLD_PATH, strlen(HOLD_PATH)) == 0;
}

static int on_request(http_parser *parser)
{
    struct connection *connection = parser->data;
    if (asks_to_be_held(&connection->request))
        return 0;
    free(connection->request.bytes);
    connection->request = (struct request){0};
    return send_reply((uv_stream_t *)&connection->socket) ? 0 : -1;
}

static const http_parser_settings parser_settings = {
    .on_url = keep_target,
    .on_header_field = keep_bytes,
    .on_header_value = keep_bytes,
    .on_body = keep_bytes,
    .on_message_complete = on_request,
};

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    free(connection->request.bytes);
    free(connection);
}

static void lend_read_buffer(uv_handle_t *handle, size_t suggested_size, uv_buf_t *buffer)
{
    static char bytes[READ_BUFFER_SIZE];
    (void)handle;
    (void)suggested_size;
    *buffer = uv_buf_init(bytes, sizeof bytes);
}

static void on_read(uv_stream_t *stream, ssize_t length, const uv_buf_t *buffer)
{
    struct connection *connection = stream->data;
    if (length > 0)
        http_parser_execute(&connection->parser, &parser_settings, buffer->base, length);
    if (length < 0 || HTTP_PARSER_ERRNO(&connection->parser) != HPE_OK)
        uv_close((uv_handle_t *)stream, on_closed);
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status < 0)
        return;
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        abort();
    http_parser_init(&connection->parser, HTTP_REQUEST);
    connection->parser.data = connection;
    connection->socket.data = connection;
    if (!listener_accept(listener, &connection->socket) ||
        uv_read_start((uv_stream_t *)&connection->socket, lend_read_buffer, on_read) != 0)
        uv_close((uv_handle_t *)&connection->socket, on_closed);
}

int main(int count, char **arguments)
{
    size_t size = strlen(REPLY_BODY);
    const char *body = count > 1 ? whole_file(arguments[1], &size) : REPLY_BODY;
    char *text;
    int length = asprintf(&text, "HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %zu\r\n\r\n%.*s", REPLY_TYPE,
                          size, (int)size, body);
    if (length < 0)
        return EXIT_FAILURE;
    reply = uv_buf_init(text, length);
    return listener_run(on_connection);
}
