/* The head of a reply, and a reply that goes in parts. */
#include <stdlib.h>
#include <time.h>

#include "container/http/connection.h"

/* The process never sets a locale, so the names are English. */
static const char *date_field(void)
{
    static _Thread_local time_t second;
    static _Thread_local char field[sizeof "Date: Thu, 01 Jan 1970 00:00:00 GMT\r\n"];
    time_t now = time(NULL);
    struct tm parts;
    if (now != second && gmtime_r(&now, &parts))
        strftime(field, sizeof field, "Date: %a, %d %b %Y %H:%M:%S GMT\r\n", &parts);
    second = now;
    return field;
}

static void add_field(struct lt_buffer *out, const char *name, const char *value)
{
    lt_buffer_add_string(out, name);
    lt_buffer_add_string(out, ": ");
    size_t start = out->size;
    lt_buffer_add_string(out, value);
    for (char *at = out->data + start; at < out->data + out->size; at++)
        if (*at == '\r' || *at == '\n')
            *at = ' ';
    lt_buffer_add_string(out, "\r\n");
}

void lt_reply_write_head(struct lt_buffer *out, struct lt_connection *connection)
{
    const struct lt_outbound *reply = &connection->exchange->out;
    lt_buffer_add_string(out, "HTTP/1.1 ");
    lt_buffer_add_integer(out, reply->wire.status);
    lt_buffer_add_byte(out, ' ');
    lt_buffer_add_string(out, http_status_str((enum http_status)reply->wire.status));
    lt_buffer_add_string(out, "\r\n");
    lt_buffer_add_string(out, date_field());
    if (reply->content_type)
        add_field(out, "Content-Type", reply->content_type);
    for (size_t i = 0; i < reply->wire.field_count; i++)
        add_field(out, reply->wire.fields[i].name, reply->wire.fields[i].value);
    if (!connection->keeps_alive || !connection->parser.http_minor)
        add_field(out, "Connection", connection->keeps_alive ? "keep-alive" : "close");
    if (connection->is_streaming) {
        lt_buffer_add_string(out, connection->parser.http_minor ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n");
        return;
    }
    /* RFC 9110 §8.6: its length would be that of the body which it stands for. */
    if (reply->wire.status == HTTP_STATUS_NOT_MODIFIED && !reply->wire.body.size) {
        lt_buffer_add_string(out, "\r\n");
        return;
    }
    lt_buffer_add_string(out, "Content-Length: ");
    lt_buffer_add_integer(out, lt_spliced_size(lt_buffer_text(&reply->wire.body), reply->wire.splices));
    lt_buffer_add_string(out, "\r\n\r\n");
}

struct part {
    uv_write_t write;
    struct lt_letter letter;
    struct lt_connection *connection;
    struct lt_buffer bytes;
    void (*sent)(void *sender);
    void *sender;
};

static void tell_sender(struct lt_letter *letter)
{
    struct part *part = LT_CONTAINER(letter, struct part, letter);
    part->sent(part->sender);
    lt_buffer_free(&part->bytes);
    free(part);
}

static void part_written(uv_write_t *write, int status)
{
    struct part *part = LT_CONTAINER(write, struct part, write);
    part->connection->conduit.deadline = 0;
    if (status < 0)
        lt_conduit_close(&part->connection->conduit);
    tell_sender(&part->letter);
}

void lt_reply_send_part(struct lt_exchange *exchange, struct lt_text part, void (*sent)(void *sender), void *sender)
{
    struct lt_connection *connection = exchange->owner;
    struct part *own = lt_allocate(sizeof *own);
    *own = (struct part){.connection = connection, .sent = sent, .sender = sender};
    if (!connection->is_streaming) {
        connection->is_streaming = true;
        connection->keeps_alive = false;
        exchange->out.wire.status = 200;
        lt_reply_write_head(&own->bytes, connection);
    }
    if (connection->parser.http_minor)
        lt_buffer_format(&own->bytes, "%zx\r\n", part.size);
    lt_buffer_add_text(&own->bytes, part);
    if (connection->parser.http_minor)
        lt_buffer_add_string(&own->bytes, "\r\n");
    if (connection->conduit.secure)
        lt_secure_encrypt(&connection->conduit, &own->bytes);
    uv_buf_t bytes = uv_buf_init(own->bytes.data, (unsigned)own->bytes.size);
    if (connection->conduit.is_closing ||
        uv_write(&own->write, lt_conduit_stream(&connection->conduit), &bytes, 1, part_written) < 0) {
        lt_conduit_close(&connection->conduit);
        lt_loop_post(connection->conduit.site->loop, &own->letter, tell_sender);
        return;
    }
    connection->conduit.unwritten = own->bytes.size;
    lt_conduit_allow(&connection->conduit, lt_conduit_setup(&connection->conduit)->limits->stall_time);
}

void lt_reply_end_parts(struct lt_connection *connection)
{
    static char last_chunk[] = "0\r\n\r\n";
    uv_buf_t bytes = uv_buf_init(last_chunk, sizeof last_chunk - 1);
    if (connection->parser.http_minor && connection->conduit.secure)
        lt_secure_send(&connection->conduit, lt_text_of(last_chunk));
    else if (connection->parser.http_minor)
        uv_try_write(lt_conduit_stream(&connection->conduit), &bytes, 1);
    lt_conduit_close(&connection->conduit);
}
