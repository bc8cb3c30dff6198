/* It reads the server-sent events of a lather, and when cut off goes on from the last offset that it had. */
#include <stdio.h>
#include <unistd.h>

#include "base/form.h"
#include "base/json.h"
#include "base/scalar.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "client/distrust.h"
#include "client/url.h"
#include "eventing/topic.h"
#include "io/transfer.h"

enum {
    MICROSECONDS_BETWEEN_TRIES = 250000,
    LONGEST_REFUSAL = 64 * 1024,
};

struct listener {
    const struct lt_invocation *invocation;
    CURL *easy;
    struct lt_buffer unread;
    int64_t left; /* events to print; negative for no end */
    int64_t offset;
    int64_t next_offset; /* of the message that is being read */
    bool has_connected;
    bool is_listening;
    bool is_at_end;
    bool is_at_gap;
    char complaint[CURL_ERROR_SIZE];
};

static long status_of(CURL *easy)
{
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static void warn_of_gap(struct lt_text json)
{
    struct lt_arena *arena = lt_arena_new();
    const char *reason =
        lt_record_string(lt_json_read(arena, json, &lt_default_limits, &(struct lt_error){arena}), "reason");
    fprintf(stderr, "lather: events may be missing: %s\n", reason ? reason : "the server gave no reason");
    lt_arena_free(arena);
}

/* False once there is no more to do. */
static bool read_line(struct listener *listener, struct lt_text line)
{
    struct lt_text name = lt_text_split(&line, ':');
    struct lt_text value = lt_text_trim(line);
    if (lt_text_is(name, "id")) {
        lt_parse_integer(value, &listener->next_offset);
    } else if (lt_text_is(name, "event")) {
        listener->is_at_gap = lt_text_is(value, "gap");
        listener->is_at_end = !listener->is_at_gap;
    } else if (lt_text_is(name, "data") && listener->is_at_gap) {
        listener->is_at_gap = false;
        warn_of_gap(value);
    } else if (lt_text_is(name, "data") && listener->is_at_end) {
        lt_error_set(listener->invocation->error, LT_CANCELLED, "the server ended the stream: %.*s", (int)value.size,
                     value.data);
        return false;
    } else if (lt_text_is(name, "data")) {
        listener->offset = listener->next_offset;
        fwrite(value.data, 1, value.size, stdout);
        return putchar('\n') != EOF && --listener->left;
    } else if (!name.size && !listener->is_listening) {
        listener->offset = listener->next_offset;
        listener->is_listening = listener->has_connected = true;
        fprintf(stderr, "lather: listening after offset %ld\n", listener->offset);
    }
    return true;
}

static size_t take_bytes(char *data, size_t one, size_t size, void *owner)
{
    (void)one;
    struct listener *listener = owner;
    lt_buffer_add(&listener->unread, data, size);
    if (status_of(listener->easy) != 200)
        return listener->unread.size < LONGEST_REFUSAL ? size : 0;
    if (!memchr(data, '\n', size))
        return size;
    struct lt_text rest = lt_buffer_text(&listener->unread);
    bool goes_on = true;
    while (goes_on && memchr(rest.data, '\n', rest.size))
        goes_on = read_line(listener, lt_text_split(&rest, '\n'));
    lt_buffer_drop(&listener->unread, listener->unread.size - rest.size);
    return fflush(stdout) == 0 && goes_on ? size : 0;
}

/* False when it is not to be tried again. */
static bool listen_once(struct listener *listener)
{
    struct lt_error *error = listener->invocation->error;
    struct lt_buffer field = {0};
    lt_buffer_format(&field, "Last-Event-ID: %ld", listener->offset);
    struct curl_slist resumption = {(char *)lt_buffer_string(&field)};
    curl_easy_setopt(listener->easy, CURLOPT_HTTPHEADER, listener->has_connected ? &resumption : NULL);
    listener->unread.size = 0;
    listener->is_listening = listener->is_at_gap = false;
    CURLcode result = curl_easy_perform(listener->easy);
    lt_buffer_free(&field);
    long status = status_of(listener->easy);
    if (!listener->left || error->kind || ferror(stdout))
        return false;
    if (listener->is_listening)
        fprintf(stderr, "lather: the server is gone; trying again\n");
    if (listener->has_connected && (status < 300 || status >= 500))
        return true;
    if (status)
        lt_explain_refusal(listener->invocation, (int)status, lt_buffer_text(&listener->unread));
    else
        lt_error_set(error, LT_UNAVAILABLE, "cannot reach the server: %s%s",
                     listener->complaint[0] ? listener->complaint : curl_easy_strerror(result),
                     lt_trust_hint(listener->complaint));
    return false;
}

static void add_parameter(struct lt_buffer *url, const char *name, struct lt_text value)
{
    lt_buffer_format(url, "&%s=", name);
    lt_percent_encode(url, value);
}

static const char *url_of(const struct lt_invocation *invocation, const char *root)
{
    static const char *const passed[] = {"sql", "xpath", "regex", "tags", "from"};
    struct lt_buffer url = {0};
    lt_buffer_format(&url, "%s/events?topic=", root);
    lt_percent_encode(&url, lt_text_of(invocation->word_count ? invocation->words[0] : LT_ALL_TOPICS));
    for (size_t i = 0; i < LT_COUNT(passed); i++)
        if (lt_option(invocation, passed[i], NULL))
            add_parameter(&url, passed[i], lt_text_of(lt_option(invocation, passed[i], NULL)));
    for (struct lt_text rest = lt_text_of(lt_option(invocation, "namespace", "")); rest.size;) {
        struct lt_text uri = lt_text_trim(lt_text_split(&rest, ','));
        lt_buffer_add_string(&url, "&namespaces.");
        lt_percent_encode(&url, lt_text_split(&uri, '='));
        lt_buffer_add_byte(&url, '=');
        lt_percent_encode(&url, uri);
    }
    return lt_buffer_finish(&url, invocation->arena).data;
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    struct listener listener = {invocation, .left = -1};
    const char *count = lt_option(invocation, "count", NULL);
    if (count && (!lt_parse_integer(lt_text_of(count), &listener.left) || listener.left < 1))
        return lt_command_misuse(invocation, "--count takes a whole number above 0");
    const char *root = lt_server_root(invocation);
    struct lt_url url;
    struct lt_access access = {0};
    if (!root || !lt_url_read(root, &url, invocation->error) || !lt_read_tls_options(invocation, &access.tls) ||
        !lt_read_login(invocation, true, &access))
        return lt_remote_fail(invocation);
    listener.easy = lt_transfer_easy_new();
    curl_easy_setopt(listener.easy, CURLOPT_URL, url_of(invocation, root));
    lt_transfer_set_tls(listener.easy, &access.tls);
    lt_transfer_set_login(listener.easy, access.user, access.password);
    curl_easy_setopt(listener.easy, CURLOPT_ERRORBUFFER, listener.complaint);
    if (url.is_loopback)
        curl_easy_setopt(listener.easy, CURLOPT_PROXY, "");
    curl_easy_setopt(listener.easy, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(listener.easy, CURLOPT_WRITEDATA, &listener);
    while (listen_once(&listener))
        usleep(MICROSECONDS_BETWEEN_TRIES);
    curl_easy_cleanup(listener.easy);
    lt_buffer_free(&listener.unread);
    return invocation->error->kind ? lt_command_fail(invocation, LT_EXIT_FAILED) : LT_EXIT_DONE;
}

static const struct lt_option options[] = {
    {"from", "START", "now, the default; start; an offset; or a dateTime"},
    {"count", "N", "end after so many events"},
    {"sql", "CONDITION", "only the events for which it holds, as with each of the next three"},
    {"xpath", "XPATH", "with --namespace for its prefixes"},
    {"regex", "PATTERN", "searched for in the body"},
    {"tags", "A=B,...", "all of which the event has"},
    {"namespace", "PREFIX=URI", "for --xpath; may be given again", .repeats = true},
    {LT_ALWAYS_JSON_OPTION},
    LT_SERVER_OPTIONS,
    {0},
};

const struct lt_command lt_subscribe_command = {
    .name = "subscribe",
    .usage = "[PATTERN]",
    .summary = "Prints events as they come, each as a line of JSON.\nIt rides out a restart of the server, and warns "
               "if it may have missed any.",
    .most_words = 1,
    .options = options,
    .run = run,
};
