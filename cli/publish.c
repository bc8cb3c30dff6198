#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/form.h"
#include "base/json.h"
#include "base/unicode.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/lines.h"
#include "cli/progress.h"
#include "cli/remote.h"
#include "client/blocking.h"
#include "client/http/status.h"
#include "eventing/topic.h"
#include "message/exchange.h"

static const struct {
    const char *option;
    const char *field;
} fields[] = {
    {"id", "Lather-Id"},
    {"publisher", "Lather-Publisher"},
    {"tags", "Lather-Tags"},
    {"priority", "Lather-Priority"},
    {"lifetime", "Lather-Lifetime"},
    {"occurred", "Lather-Occurred"},
    {"follows", "Lather-Follows"},
};

struct publisher {
    const struct lt_invocation *invocation;
    struct lt_blocking *client;
    struct lt_request request;
};

static bool prepare(struct publisher *publisher)
{
    const struct lt_invocation *invocation = publisher->invocation;
    const char *root = lt_server_root(invocation);
    const char *wait = lt_option(invocation, "ask", NULL);
    int64_t patience = 0;
    if (!root || !lt_topic_check_publishable(invocation->words[0], invocation->error))
        return false;
    if (!lt_duration_option(invocation, "ask", &patience))
        return false;
    struct lt_buffer url = {0};
    lt_buffer_format(&url, "%s/%s/", root, wait ? "ask" : "publish");
    lt_percent_encode(&url, lt_text_of(invocation->words[0]));
    if (wait)
        lt_buffer_format(&url, "?wait=%ldms", patience);
    struct lt_wire head = {0};
    for (size_t i = 0; i < LT_COUNT(fields); i++)
        if (lt_option(invocation, fields[i].option, NULL))
            lt_wire_add(invocation->arena, &head, fields[i].field, lt_option(invocation, fields[i].option, NULL));
    publisher->client = lt_command_client(invocation, &(struct lt_chain){0});
    publisher->request = (struct lt_request){
        .method = "POST",
        .url = lt_buffer_finish(&url, invocation->arena).data,
        .fields = head.fields,
        .field_count = head.field_count,
        .timeout = LT_TIME_FOR_ANSWER + patience,
    };
    return publisher->client && lt_read_login(invocation, true, &publisher->request.access);
}

static void print_answer(struct lt_arena *arena, const struct lt_wire *reply, const struct lt_value *body)
{
    const struct lt_value *replies = lt_items_of(body, "replies");
    for (size_t i = 0; i < replies->list.count; i++)
        puts(lt_json_text(arena, replies->list.items[i]).data);
    if (lt_wire_get(reply, "Lather-Offset"))
        puts(lt_wire_get(reply, "Lather-Offset"));
    if (lt_wire_get(reply, "Lather-Repeat"))
        lt_say("an event with this id was published before, so this one was dropped");
}

static bool is_xml(struct lt_arena *arena, struct lt_text body)
{
    return lt_text_starts_with(lt_text_trim(lt_unicode_text(arena, body)), "<");
}

static bool post(const struct publisher *publisher, struct lt_text body)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_http_call call = {.request = publisher->request, .outcome.error.arena = arena};
    call.request.content_type = is_xml(arena, body) ? "application/xml" : "application/json";
    call.request.body = body;
    lt_blocking_send(publisher->client, &call);
    struct lt_outcome *outcome = &call.outcome;
    struct lt_text answer = lt_buffer_finish(&outcome->reply.body, arena);
    bool is_accepted = !outcome->error.kind && lt_status_is_success(outcome->reply.status);
    const struct lt_value *value = lt_json_read(arena, answer, &lt_default_limits, &(struct lt_error){arena});
    const char *wait = lt_option(publisher->invocation, "ask", NULL);
    if (is_accepted && wait && !lt_items_of(value, "replies")->list.count)
        is_accepted = lt_fail(publisher->invocation->error, LT_NOT_FOUND,
                              "the question was published, and no reply came within %s", wait);
    else if (is_accepted)
        print_answer(arena, &outcome->reply, value);
    else if (outcome->error.kind)
        lt_error_copy(publisher->invocation->error, &outcome->error);
    else
        lt_explain_refusal(publisher->invocation, outcome->reply.status, answer);
    lt_arena_free(arena);
    return is_accepted;
}

static bool post_line(const struct publisher *publisher, struct lt_text line, int64_t number)
{
    struct lt_text body = lt_text_trim(line);
    bool is_accepted = !body.size || post(publisher, body);
    if (!is_accepted)
        lt_error_locate(publisher->invocation->error, "line %ld (those before it are published)", number);
    fflush(stdout);
    return is_accepted;
}

static bool post_lines(const struct publisher *publisher)
{
    struct lt_lines lines = {"stdin", STDIN_FILENO};
    bool shows_progress = lt_progress_suits_results() && !isatty(STDIN_FILENO);
    bool is_well = true;
    for (struct lt_text line; is_well;) {
        if (shows_progress)
            lt_progress_count("publishing lines", lines.number, 0);
        if (lt_lines_next(&lines, &line))
            is_well = post_line(publisher, line, lines.number);
        else if (lines.has_ended)
            break;
        else
            is_well = lt_lines_read_more(&lines, publisher->invocation->error);
    }
    lt_lines_free(&lines);
    return is_well;
}

static bool read_body(const struct lt_invocation *invocation, struct lt_text *body)
{
    if (invocation->word_count == 1)
        return lt_file_read(invocation->arena, lt_option(invocation, "input", "-"), lt_default_limits.envelope, body,
                            invocation->error);
    *body = lt_text_trim(lt_text_of(invocation->words[1]));
    if (invocation->word_count == 2 && body->size && strchr("<{[\"", body->data[0]))
        return true;
    const struct lt_value *pairs = lt_read_pairs(invocation, 1);
    if (pairs)
        *body = lt_json_text(invocation->arena, pairs);
    return pairs != NULL;
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    struct publisher publisher = {invocation};
    bool has_lines = lt_option(invocation, "lines", NULL);
    if ((invocation->word_count > 1) + has_lines + (lt_option(invocation, "input", NULL) != NULL) > 1)
        return lt_command_misuse(invocation, "give the body in one way: as arguments, with --input, or with --lines");
    if (has_lines && lt_option(invocation, "id", NULL))
        return lt_command_misuse(invocation, "--id names one event, so all lines but the first would be dropped");
    struct lt_text body;
    if (!prepare(&publisher) || (!has_lines && !read_body(invocation, &body)))
        return lt_remote_fail(invocation);
    return (has_lines ? post_lines(&publisher) : post(&publisher, body)) ? LT_EXIT_DONE
                                                                         : lt_command_fail(invocation, LT_EXIT_FAILED);
}

static const struct lt_option options[] = {
    {"input", "FILE", "the body, as XML or JSON"},
    {"lines", NULL, "publish each line of stdin"},
    {"id", "ID", "a second event with this id and publisher is dropped"},
    {"publisher", "NAME", "who publishes it"},
    {"tags", "A=B,...", "for subscribers to filter by"},
    {"priority", "N", "from 0, the default, to 9"},
    {"lifetime", "DURATION", "after which nobody gets it"},
    {"occurred", "DATETIME", "when it happened"},
    {"follows", "ID,...", "the events that must come first"},
    {"ask", "DURATION", "print the replies that come within that time"},
    LT_SERVER_OPTIONS,
    {0},
};

const struct lt_command lt_publish_command = {
    .name = "publish",
    .usage = "TOPIC [XML | JSON | name=value ...]",
    .summary = "Publishes an event, and prints its offset once it is on disk.\nWith no body, it reads stdin.",
    .least_words = 1,
    .most_words = SIZE_MAX,
    .options = options,
    .run = run,
};
