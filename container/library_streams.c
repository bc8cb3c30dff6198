/* liblather's streams. They stand here because they assemble a chain; the server does not have them. */
#include <gsoap/texts.h>
#include <pthread.h>
#include <stdlib.h>

#include "client/access.h"
#include "client/blocking.h"
#include "client/library/settings.h"
#include "client/library/value.h"
#include "client/nodes.h"
#include "client/soap/agreement.h"
#include "container/client_chain.h"
#include "include/lather/stream.h"
#include "streams/client/client.h"

struct lather_stream {
    struct lt_stream_client *client;
    struct lt_arena *arena; /* of what the client points to; NULL until it is opened */
    struct lt_buffer record;
    const struct lt_layout *last_layout; /* of the record that the last call has read; or NULL */
    bool is_open;
    bool has_failed; /* the last call */
};

lather_stream *lather_stream_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    lather_stream *stream = lt_allocate(sizeof *stream);
    stream->client = lt_stream_client_new();
    return stream;
}

void lather_stream_free(lather_stream *stream)
{
    if (!stream)
        return;
    lt_stream_client_free(stream->client);
    lt_arena_free(stream->arena);
    lt_buffer_free(&stream->record);
    free(stream);
}

static enum lather_status end(lather_stream *stream, bool has_succeeded)
{
    enum lt_error_kind kind = stream->client->error.kind;
    stream->has_failed = !has_succeeded;
    if (has_succeeded)
        return LATHER_OK;
    return kind == LT_TIMEOUT ? LATHER_TIMED_OUT : kind == LT_INVALID_INPUT ? LATHER_REFUSED : LATHER_FAILED;
}

static bool demand(lather_stream *stream, bool holds, const char *advice)
{
    return holds || lt_fail(lt_stream_error(stream->client), LT_INVALID_INPUT, "%s", advice);
}

static void allow(lather_stream *stream, int64_t timeout)
{
    stream->last_layout = NULL;
    stream->client->deadline = timeout < 0 || timeout > INT64_MAX / 2 ? INT64_MAX : lt_steady_now() + timeout;
}

static bool begin(lather_stream *stream, int64_t timeout)
{
    allow(stream, timeout);
    return demand(stream, stream->is_open, "open the stream first");
}

static bool begin_as(lather_stream *stream, enum lather_direction direction, int64_t timeout)
{
    return begin(stream, timeout) && demand(stream, stream->client->receives == (direction == LATHER_RECEIVE),
                                            "the stream was opened in the other direction");
}

enum lather_status lather_stream_set(lather_stream *stream, const char *option, const char *value)
{
    return end(stream, demand(stream, option && value, "give an option and its value") &&
                           lt_stream_set(stream->client, option, value));
}

/* Only the server's own copy of the WSDL has its policy, which completes the setting. */
static bool read_policy(lather_stream *stream, struct lt_reader *reader, const struct lt_node *node)
{
    struct lt_stream_client *client = stream->client;
    struct lt_arena *arena = stream->arena;
    struct lt_error *error = &client->error;
    int64_t left = client->deadline == INT64_MAX ? 0 : client->deadline - lt_steady_now();
    client->contract = node ? lt_blocking_load(client->blocking, arena,
                                               lt_arena_format(arena, "%s" LT_STREAMS_PATH "?wsdl", client->root),
                                               left < 0 ? 1 : left, error)
                            : lt_contract_read(arena, &(struct lt_contract_source){lt_text_of(lt_wsdl_streams)}, error);
    const struct lt_contract_operation *operation =
        client->contract ? lt_contract_find(client->contract, "Negotiate", NULL, error) : NULL;
    client->policy =
        operation && node
            ? lt_agreement_read(reader, &(struct lt_client_settings){node, node->place, &client->access}, operation)
                  .policy
            : NULL;
    return operation && lt_reader_has_no_mistake(reader, error);
}

static bool equip(lather_stream *stream, const char *url, const char *settings)
{
    struct lt_stream_client *client = stream->client;
    struct lt_error *error = lt_stream_error(client);
    lt_arena_free(stream->arena);
    struct lt_arena *arena = stream->arena = lt_arena_new();
    struct lt_reader *reader = LT_NEW(arena, struct lt_reader);
    const struct lt_node *node = lt_library_settings_read(reader, arena, settings, "security auth tls trust proxy");
    struct lt_chain chain = lt_client_chain();
    struct lt_nodes nodes;
    if (!lt_nodes_read(url, &nodes, error))
        return false;
    client->access = lt_access_read(reader, node);
    client->root = lt_arena_string(arena, lt_nodes_nearest(&nodes, &client->access.tls, 0));
    client->blocking = lt_blocking_new(arena, &chain);
    lt_blocking_set_tls(client->blocking, &client->access.tls);
    lt_blocking_set_proxy(client->blocking, client->access.proxy);
    return lt_reader_has_no_mistake(reader, error) &&
           demand(stream, client->access.login != LT_LOGIN_OAUTH2,
                  "auth: a stream logs in with a password or a token") &&
           read_policy(stream, reader, lt_node_get(node, "security"));
}

enum lather_status lather_stream_open(lather_stream *stream, const char *url, const char *settings,
                                      enum lather_direction direction, const char *topic, int64_t timeout)
{
    allow(stream, timeout);
    if (!demand(stream, url && topic && !stream->client->has_begun, "a stream is opened once, with a URL and a topic"))
        return end(stream, false);
    stream->is_open =
        equip(stream, url, settings) && lt_stream_begin(stream->client, direction == LATHER_RECEIVE, topic);
    return end(stream, stream->is_open);
}

enum lather_status lather_stream_renegotiate(lather_stream *stream, int64_t timeout)
{
    return end(stream, begin(stream, timeout) && lt_stream_renegotiate(stream->client));
}

static bool encode(lather_stream *stream, const struct lt_value *record)
{
    struct lt_stream_client *client = stream->client;
    struct lt_conversion conversion = {lt_arena_new(), lt_stream_error(client), &lt_default_limits, LT_FROM_CALLER};
    stream->record.size = 0;
    bool fits = lt_record_encode(&stream->record, client->terms.layout, record, &conversion);
    lt_arena_free(conversion.arena);
    return fits;
}

enum lather_status lather_stream_write(lather_stream *stream, const lather_value *record, int64_t timeout)
{
    return end(stream, begin_as(stream, LATHER_SEND, timeout) && encode(stream, lt_value_from_public(record)) &&
                           lt_stream_write(stream->client, lt_buffer_text(&stream->record)));
}

enum lather_status lather_stream_write_bytes(lather_stream *stream, const void *record, size_t size, int64_t timeout)
{
    return end(stream, begin_as(stream, LATHER_SEND, timeout) && demand(stream, record, "give a record") &&
                           lt_stream_write(stream->client, (struct lt_text){record, size}));
}

enum lather_status lather_stream_flush(lather_stream *stream, int64_t timeout)
{
    return end(stream, begin_as(stream, LATHER_SEND, timeout) && lt_stream_flush(stream->client));
}

enum lather_status lather_stream_read_bytes(lather_stream *stream, int64_t timeout, const void **record, size_t *size)
{
    struct lt_record_run run = {0};
    bool is_read = begin_as(stream, LATHER_RECEIVE, timeout) && lt_stream_read(stream->client, &run);
    stream->last_layout = run.layout;
    *record = run.bytes.data;
    *size = run.bytes.size;
    return end(stream, is_read);
}

enum lather_status lather_stream_read(lather_stream *stream, lather_arena *arena, int64_t timeout,
                                      const lather_value **record)
{
    const void *bytes;
    size_t size;
    enum lather_status status = lather_stream_read_bytes(stream, timeout, &bytes, &size);
    *record = NULL;
    if (status != LATHER_OK)
        return status;
    struct lt_arena *scratch = lt_arena_new();
    const struct lt_value *value = lt_record_decode(scratch, stream->last_layout, (struct lt_text){bytes, size}, false);
    *record = lt_value_to_public(lt_value_copy(lt_arena_from_public(arena), value));
    lt_arena_free(scratch);
    return status;
}

int64_t lather_stream_position(const lather_stream *stream)
{
    return stream->client->position;
}

const char *lather_stream_term(const lather_stream *stream, const char *name)
{
    if (lt_same(name, "layout") && stream->last_layout)
        return stream->last_layout->text;
    return name ? lt_record_string(stream->client->terms.answer, name) : NULL;
}

enum lather_status lather_stream_link(lather_stream *stream, const char *successor, int64_t timeout)
{
    struct lt_stream_client *client = stream->client;
    return end(stream, begin(stream, timeout) && demand(stream, successor, "name the successor") &&
                           (lt_stream_is_flushed(client) || lt_stream_flush(client)) &&
                           lt_stream_link(client, lt_record_string(client->offer, "topic"), successor));
}

enum lather_status lather_stream_close(lather_stream *stream, int64_t timeout)
{
    bool is_closed = begin(stream, timeout) && lt_stream_close(stream->client);
    stream->is_open &= !is_closed;
    return end(stream, is_closed);
}

const char *lather_stream_error_code(const lather_stream *stream)
{
    return stream->has_failed ? stream->client->error.code : "";
}

const char *lather_stream_error_reason(const lather_stream *stream)
{
    return stream->has_failed ? stream->client->error.reason : "";
}
