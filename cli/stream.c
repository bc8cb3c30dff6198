/* `lather stream`: its options, and the beginning and end of its stream. */
#include "cli/stream.h"

#include <gsoap/texts.h>
#include <stdio.h>

#include "base/scalar.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/security.h"
#include "container/client_chain.h"
#include "io/traffic.h"

enum {
    USUAL_PATIENCE = 60 * 1000,
    TIME_FOR_THE_WSDL = 30 * 1000,
};

/* Those that go to the offer as they are. A schema needs its element, and an XPath its namespaces. */
static const char *const offered[] = {
    "layout",      "type",        "element", "schema",   "headers", "representation", "transport",
    "compression", "reliability", "privacy", "lifetime", "resume",  "batch",          "from",
    "links",       "namespace",   "sql",     "xpath",    "regex",   "tags",
};

static bool read_offer(const struct lt_invocation *invocation, struct lt_stream_client *client)
{
    int sources = !!lt_option(invocation, "layout", NULL) + !!lt_option(invocation, "type", NULL) +
                  !!lt_option(invocation, "schema", NULL);
    if (sources > 1)
        return lt_fail(invocation->error, LT_INVALID_INPUT, "give one of --layout, --type and --schema");
    if (lt_option(invocation, "from-start", NULL) && lt_option(invocation, "from", NULL))
        return lt_fail(invocation->error, LT_INVALID_INPUT, "give --from or --from-start, and not both");
    if (lt_option(invocation, "from-start", NULL))
        lt_stream_set(client, "from", "start");
    for (size_t i = 0; i < LT_COUNT(offered); i++) {
        const char *text = lt_option(invocation, offered[i], NULL);
        if (text && !lt_stream_set(client, offered[i], text))
            return lt_fail(invocation->error, LT_INVALID_INPUT, "%s", client->error.reason);
    }
    return true;
}

/* Only the server's own copy of the WSDL has its policy, which completes the setting of --security. */
static bool equip(const struct lt_invocation *invocation, struct lt_stream_client *client)
{
    struct lt_arena *arena = invocation->arena;
    struct lt_error *error = invocation->error;
    struct lt_chain chain = lt_client_chain();
    client->root = lt_nearest_root(invocation, invocation->words[0]);
    client->notice = lt_say;
    if (!client->root || !(client->blocking = lt_command_client(invocation, &chain)) ||
        !lt_read_login(invocation, true, &client->access))
        return false;
    client->contract = lt_option(invocation, "security", NULL)
                           ? lt_blocking_load(client->blocking, arena,
                                              lt_arena_format(arena, "%s" LT_STREAMS_PATH "?wsdl", client->root),
                                              TIME_FOR_THE_WSDL, error)
                           : lt_contract_read(arena, &(struct lt_contract_source){lt_text_of(lt_wsdl_streams)}, error);
    struct lt_soap_call call = {arena, .request.access = client->access};
    call.operation = client->contract ? lt_contract_find(client->contract, "Negotiate", NULL, error) : NULL;
    if (!call.operation || !lt_read_security_file(invocation, &call))
        return false;
    client->policy = call.policy;
    return true;
}

static enum lt_exit report_refusal(const struct lt_invocation *invocation, const struct lt_stream_client *client)
{
    lt_error_copy(invocation->error, &client->error);
    if (!client->policy && lt_same(client->error.code, "InvalidSecurity"))
        invocation->error->reason =
            lt_arena_format(invocation->arena, "%s; give --security FILE.yaml", client->error.reason);
    return lt_remote_fail(invocation);
}

static void describe_terms(const struct lt_invocation *invocation, const struct lt_stream_client *client)
{
    const struct lt_value *answer = client->terms.answer;
    const char *asked = lt_option(invocation, "transport", NULL);
    bool is_surprise = asked && !strstr(asked, lt_record_string(answer, "transport"));
    if (!is_surprise && !lt_option(invocation, "verbose", NULL))
        return;
    lt_say(lt_arena_format(invocation->arena, "%s by %s, compression %s, security %s, in the context %s",
                           lt_record_string(answer, "representation"), lt_record_string(answer, "transport"),
                           lt_record_string(answer, "compression"), lt_record_string(answer, "security"),
                           lt_record_string(answer, "context")));
}

static enum lt_exit carry_rows(const struct lt_invocation *invocation, struct lt_stream_client *client, bool receives)
{
    const char *timeout = lt_option(invocation, "timeout", NULL);
    const char *most = lt_option(invocation, "count", NULL);
    int64_t patience = USUAL_PATIENCE;
    int64_t count = INT64_MAX;
    if (most && (!lt_parse_integer(lt_text_of(most), &count) || count < 0))
        return lt_command_misuse(invocation, "--count takes a whole number from 0");
    if (!lt_timeout_option(invocation, &patience) || !read_offer(invocation, client) || !equip(invocation, client))
        return lt_remote_fail(invocation);
    client->patience = timeout ? patience : 0;
    if (!lt_stream_begin(client, receives, invocation->words[1]))
        return report_refusal(invocation, client);
    client->patience = patience;
    describe_terms(invocation, client);
    return receives ? lt_receive_rows(invocation, client, count) : lt_send_rows(invocation, client);
}

static enum lt_exit send_rows(const struct lt_invocation *invocation, struct lt_stream_client *client)
{
    return carry_rows(invocation, client, false);
}

static enum lt_exit receive_rows(const struct lt_invocation *invocation, struct lt_stream_client *client)
{
    return carry_rows(invocation, client, true);
}

static enum lt_exit link_topics(const struct lt_invocation *invocation, struct lt_stream_client *client)
{
    if (!equip(invocation, client))
        return lt_remote_fail(invocation);
    return lt_stream_link(client, invocation->words[1], invocation->words[2]) ? LT_EXIT_DONE
                                                                              : report_refusal(invocation, client);
}

/* A connection's bytes are counted as it closes, which the end of the arena brings about. */
static enum lt_exit run(const struct lt_invocation *invocation,
                        enum lt_exit (*act)(const struct lt_invocation *invocation, struct lt_stream_client *client))
{
    struct lt_invocation own = *invocation;
    struct lt_stream_client *client = lt_stream_client_new();
    own.arena = lt_arena_new();
    enum lt_exit status = act(&own, client);
    lt_stream_client_free(client);
    lt_arena_free(own.arena);
    if (lt_option(invocation, "stats", NULL) && status != LT_EXIT_USAGE)
        fprintf(stderr, "bytes=%ld\n", lt_traffic_sent());
    return status;
}

static enum lt_exit run_send(const struct lt_invocation *invocation)
{
    return run(invocation, send_rows);
}

static enum lt_exit run_receive(const struct lt_invocation *invocation)
{
    return run(invocation, receive_rows);
}

static enum lt_exit run_link(const struct lt_invocation *invocation)
{
    return run(invocation, link_topics);
}

/* clang-format off */
#define LOGIN_OPTIONS \
    {"user", "NAME", "log in with $LATHER_PASSWORD, or ask for it; default $LATHER_TOKEN, or $LATHER_USER"}, \
    {"security", "FILE.yaml", "a client's `security:` setting, for a server that demands WS-Security"}, \
    LT_TLS_OPTIONS
#define STREAM_OPTIONS \
    {"layout", "FIELDS", "such as t:long,x:double; default the topic's type"}, \
    {"type", "NAME", "take the layout from one of the app's types"}, \
    {"schema", "FILE", "take the layout from --element in an XSD or a WSDL"}, \
    {"element", "NAME", "of a record in XML: NAME or {NAMESPACE}NAME"}, \
    {"representation", "LIST", "binary or xml; default both, in that order"}, \
    {"transport", "LIST", "of binary: tcp, udp or http; default tcp,http"}, \
    {"compression", "zstd", "of binary; default none"}, \
    {"reliability", "WORD", "exactly-once, the default, or at-most-once"}, \
    {"privacy", "tls", "never use clear text, also where the server would"}, \
    {"lifetime", "DURATION", "for which the server keeps a stream that is silent"}, \
    {"timeout", "DURATION", "for which the server may be away; default 1m once begun, and 0 is for ever"}, \
    {"stats", NULL, "print bytes=N to stderr: all that was written to sockets"}, \
    {"verbose", NULL, "print what was agreed to stderr"}
/* clang-format on */

static const struct lt_option send_options[] = {
    STREAM_OPTIONS,
    {"headers", "XML", "header blocks that every record has"},
    {"batch", "N", "records in one envelope of xml; default 1"},
    {"resume", "CONTEXT", "go on with that stream, and pass over the rows that it has"},
    LOGIN_OPTIONS,
    {0},
};

static const struct lt_option receive_options[] = {
    {"count", "N", "stop after so many"},
    {"from-start", NULL, "begin with the oldest record that the topic has"},
    {"from", "START", "now, the default; start; an offset; or a dateTime"},
    {"names", NULL, "print the fields' names first, and whenever they change"},
    {"offsets", NULL, "print each record's offset before its fields"},
    {"sql", "CONDITION", "a filter on the fields"},
    {"xpath", "XPATH", "a filter on the record as XML"},
    {"namespace", "PREFIX=URI", "for --xpath; may be given again", .repeats = true},
    {"regex", "PATTERN", "a filter on the record as text"},
    {"tags", "TAGS", "a filter on the tags"},
    {"links", "ignore", "stay with the topic, also where it has a successor"},
    STREAM_OPTIONS,
    LOGIN_OPTIONS,
    {0},
};

static const struct lt_option link_options[] = {LOGIN_OPTIONS, {0}};

static const struct lt_command subcommands[] = {
    {"stream send", "URL TOPIC --layout t:long,x:double", "Publishes the CSV rows of stdin.", 2, 2, send_options,
     run_send},
    {"stream receive", "URL TOPIC [--count N] [--from-start]", "Prints a topic's records as CSV rows.", 2, 2,
     receive_options, run_receive},
    {"stream link", "URL TOPIC SUCCESSOR", "Has a topic's receivers go on from here in another.", 3, 3, link_options,
     run_link},
    {0},
};

const struct lt_command lt_stream_command = {
    .name = "stream",
    .usage = "SUBCOMMAND URL TOPIC",
    .summary = "Sends and receives records as a binary stream.",
    .subcommands = subcommands,
};
