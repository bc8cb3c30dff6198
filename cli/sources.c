/* lather sources */
#include "base/json.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "client/blocking.h"
#include "client/http/status.h"
#include "message/exchange.h"

static const char *show_skew(struct lt_arena *arena, const struct lt_value *value)
{
    int64_t seconds = value->kind == LT_LONG ? value->integer / 1000 : 0;
    if (!seconds)
        return "0s";
    return lt_arena_format(arena, "%c%s", seconds > 0 ? '+' : '-',
                           lt_duration_text(arena, (seconds > 0 ? seconds : -seconds) * 1000));
}

static const struct lt_column columns[] = {
    {"SOURCE", "source"},
    {"DEVICE", "device"},
    {"STATE", "state"},
    {"SINCE", "since"},
    {"LAST EVENT", "lastEvent"},
    {"EVENTS", "events"},
    {"REJECTS", "rejects"},
    {"RESUBSCRIBED", "resubscriptions"},
    {"CLOCK", "clockSkewMs", show_skew},
    {"LAST ERROR", "lastError"},
    {0},
};

static const struct lt_value *ask_server(const struct lt_invocation *invocation)
{
    struct lt_arena *arena = invocation->arena;
    const char *root = lt_server_root(invocation);
    struct lt_blocking *client = root ? lt_command_client(invocation, &(struct lt_chain){0}) : NULL;
    if (!client)
        return NULL;
    struct lt_http_call call = {
        .request = {.method = "GET", .url = lt_arena_format(arena, "%s/sources", root), .timeout = LT_TIME_FOR_ANSWER},
        .outcome.error.arena = arena,
    };
    if (!lt_read_login(invocation, true, &call.request.access))
        return NULL;
    lt_blocking_send(client, &call);
    struct lt_text body = lt_buffer_finish(&call.outcome.reply.body, arena);
    if (call.outcome.error.kind)
        lt_error_copy(invocation->error, &call.outcome.error);
    else if (!lt_status_is_success(call.outcome.reply.status))
        lt_explain_refusal(invocation, call.outcome.reply.status, body);
    else
        return lt_json_read(arena, body, &lt_default_limits, invocation->error);
    return NULL;
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    const struct lt_value *devices = ask_server(invocation);
    if (!devices)
        return lt_remote_fail(invocation);
    if (devices->kind != LT_LIST) {
        lt_error_set(invocation->error, LT_INVALID_OUTPUT, "the server's answer is no list of devices");
        return lt_remote_fail(invocation);
    }
    lt_print_table(invocation, columns, devices);
    return LT_EXIT_DONE;
}

static const struct lt_option options[] = {LT_SERVER_OPTIONS, {LT_JSON_OPTION}, {0}};

const struct lt_command lt_sources_command = {
    .name = "sources",
    .usage = "[--url URL] [--json]",
    .summary = "Shows the health of each device that a running server takes events from.",
    .options = options,
    .run = run,
};
