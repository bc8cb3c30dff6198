/* Feeds from the network. libcurl resolves and connects, in steps short enough for Ctrl-C. */
#include <sys/socket.h>

#include "base/clock.h"
#include "cli/shell/natives/feed.h"
#include "client/distrust.h"
#include "client/http/fields.h"
#include "client/url.h"

enum {
    GLANCE = 50
};

struct connection {
    struct lt_feed feed;
    CURL *easy;
    CURLM *multi;
    bool is_done;
    CURLcode result;
    char complaint[CURL_ERROR_SIZE];
};

static void close_connection(void *argument)
{
    struct connection *connection = argument;
    curl_multi_remove_handle(connection->multi, connection->easy);
    curl_easy_cleanup(connection->easy);
    curl_multi_cleanup(connection->multi);
}

static struct connection *new_connection(struct lt_native_call *call, const char *url, struct lt_arena **arena)
{
    struct connection *connection = (struct connection *)lt_feed_new(call, sizeof *connection, arena);
    connection->easy = lt_transfer_easy_new();
    connection->multi = lt_allocated(curl_multi_init());
    lt_arena_on_free(*arena, close_connection, connection);
    curl_easy_setopt(connection->easy, CURLOPT_URL, url);
    curl_easy_setopt(connection->easy, CURLOPT_ERRORBUFFER, connection->complaint);
    curl_multi_add_handle(connection->multi, connection->easy);
    return connection;
}

static void step(struct connection *connection, int64_t deadline)
{
    int64_t left = deadline - lt_steady_now();
    int count;
    curl_multi_poll(connection->multi, NULL, 0, left < 0 ? 0 : left < GLANCE ? (int)left : GLANCE, NULL);
    curl_multi_perform(connection->multi, &count);
    const CURLMsg *message = curl_multi_info_read(connection->multi, &count);
    if (message) {
        connection->is_done = true;
        connection->result = message->data.result;
    }
}

static bool fail(struct lt_native_call *call, const struct connection *connection, const char *deed)
{
    if (!connection->is_done)
        return lt_fail(call->error, LT_TIMEOUT, "cannot %s %s within the timeout", deed, connection->feed.name);
    return lt_fail(call->error, LT_UNAVAILABLE, "cannot %s %s: %s%s", deed, connection->feed.name,
                   connection->complaint[0] ? connection->complaint : curl_easy_strerror(connection->result),
                   lt_trust_hint(connection->complaint));
}

static bool goes_on(const struct connection *connection, int64_t deadline)
{
    return !connection->is_done && !lt_shell_is_stopping() && lt_steady_now() < deadline;
}

static bool open_tcp(struct lt_native_call *call)
{
    const char *address = lt_native_string(call, 0);
    int64_t deadline = lt_native_deadline(call, 1);
    struct lt_arena *arena;
    struct connection *connection = new_connection(call, lt_arena_format(call->arena, "http://%s", address), &arena);
    connection->feed.name = lt_arena_format(arena, "tcp://%s", address);
    curl_easy_setopt(connection->easy, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(connection->easy, CURLOPT_PROXY, "");
    while (goes_on(connection, deadline))
        step(connection, deadline);
    if (!connection->is_done || connection->result != CURLE_OK)
        return fail(call, connection, "reach");
    curl_easy_getinfo(connection->easy, CURLINFO_ACTIVESOCKET, &connection->feed.descriptor);
    return true;
}

static bool send_bytes(struct lt_native_call *call)
{
    const struct lt_feed *feed = lt_feed_find(call);
    if (!lt_native_write(feed->descriptor, lt_native_bytes(call, 1), lt_native_deadline(call, 2)))
        return lt_native_fail_on(call, "write to", feed->name);
    if (duk_get_boolean(call->context, 3))
        shutdown(feed->descriptor, SHUT_WR);
    return true;
}

static size_t take_bytes(char *data, size_t one, size_t size, void *bytes)
{
    (void)one;
    lt_buffer_add(bytes, data, size);
    return size;
}

/* What came before a failure is given first. */
static bool fill_from_reply(struct lt_feed *feed, struct lt_native_call *call, int64_t deadline)
{
    struct connection *connection = (struct connection *)feed;
    feed->has_ended = connection->is_done && connection->result == CURLE_OK;
    if (connection->is_done)
        return feed->has_ended || fail(call, connection, "read on from");
    step(connection, deadline);
    return true;
}

static long status_of(const struct connection *connection)
{
    long status = 0;
    curl_easy_getinfo(connection->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t take_field(char *data, size_t one, size_t size, void *connection)
{
    (void)one;
    if (!lt_text_trim((struct lt_text){data, size}).size && status_of(connection) >= 200)
        ((struct connection *)connection)->feed.fill = fill_from_reply;
    return size;
}

static bool set_fields(struct lt_native_call *call, struct lt_arena *arena, CURL *easy, const struct lt_value *headers)
{
    struct curl_slist *fields = NULL;
    for (size_t i = 0; headers && i < headers->record.count; i++) {
        const struct lt_member *header = &headers->record.members[i];
        if (!lt_field_check_name(header->name, call->error) ||
            !lt_field_check_value(header->name, header->value->text, call->error))
            return false;
        lt_transfer_list_add(arena, &fields, lt_arena_format(arena, "%s: %s", header->name, header->value->text.data));
    }
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, fields);
    return true;
}

static bool open_http(struct lt_native_call *call)
{
    const struct lt_value *given = lt_native_value(call, 0, NULL);
    int64_t deadline = lt_native_deadline(call, 1);
    struct lt_access access = lt_native_access(call->shell, lt_record_get(given, "login"));
    struct lt_url url;
    if (!lt_url_read(lt_record_string(given, "url"), &url, call->error))
        return false;
    struct lt_arena *arena;
    struct connection *connection = new_connection(call, lt_record_string(given, "url"), &arena);
    CURL *easy = connection->easy;
    connection->feed.name = lt_arena_string(arena, url.origin);
    lt_transfer_set_tls(easy, &call->shell->access.tls);
    lt_transfer_set_login(easy, access.user, access.password);
    if (url.is_loopback)
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_field);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, connection);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &connection->feed.bytes);
    if (!set_fields(call, arena, easy, lt_record_get(given, "headers")))
        return false;
    while (connection->feed.fill != fill_from_reply && goes_on(connection, deadline))
        step(connection, deadline);
    if (connection->feed.fill != fill_from_reply)
        return fail(call, connection, "reach");
    const char *type = NULL;
    curl_easy_getinfo(easy, CURLINFO_CONTENT_TYPE, &type);
    struct lt_value *reply = lt_record_new(call->arena);
    lt_record_add(call->arena, reply, "feed", call->result);
    lt_record_add(call->arena, reply, "status", lt_value_long(call->arena, status_of(connection)));
    lt_record_add_string(call->arena, reply, "type", type && lt_is_utf8(lt_text_of(type)) ? type : "");
    lt_record_add_string(call->arena, reply, "origin", url.origin);
    call->result = reply;
    return true;
}

const struct lt_native lt_connection_natives[] = {
    {"openTcp", 2, open_tcp},
    {"send", 4, send_bytes},
    {"openHttp", 2, open_http},
    {0},
};
