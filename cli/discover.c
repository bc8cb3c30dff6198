/* lather discover */
#include <errno.h>

#include "base/identity.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "io/datagram.h"
#include "message/discovery/discovery.h"
#include "message/udp/plain.h"

enum {
    MOST_TARGETS = 4096,
    USUAL_TIMEOUT = 2000,
};

/* While it runs, the invocation's arena is its loop's. */
struct search {
    struct lt_arena *arena;
    struct lt_loop *loop;
    struct lt_datagrams *socket;
    const char *ids[LT_DISCOVERY_VERSIONS];
    struct lt_text probes[LT_DISCOVERY_VERSIONS];
    int64_t timeout;
    int copies;
    int64_t delay;
    int failure; /* an errno */
    struct lt_timer repeat;
    struct lt_timer end;
    uv_sem_t done;
    struct lt_value *found;
};

static bool is_known(const struct search *search, const char *address)
{
    for (size_t i = 0; i < search->found->list.count; i++)
        if (lt_same(lt_record_string(search->found->list.items[i], "address"), address))
            return true;
    return false;
}

static void note(struct search *search, const struct lt_target *target, const struct lt_ends *ends)
{
    struct lt_arena *arena = search->arena;
    if (!target->address || search->found->list.count == MOST_TARGETS || is_known(search, target->address))
        return;
    struct lt_value *record = lt_record_new(arena);
    lt_record_add_string(arena, record, "address", target->address);
    lt_record_add_string(arena, record, "from", lt_address_text(arena, &ends->remote));
    lt_record_add(arena, record, "urls", lt_value_copy(arena, target->urls));
    lt_record_add(arena, record, "types", lt_value_copy(arena, target->types));
    lt_record_add(arena, record, "scopes", lt_value_copy(arena, target->scopes));
    lt_list_add(arena, search->found, record);
}

static void take(void *owner, const struct lt_ends *ends, struct lt_text datagram)
{
    struct search *search = owner;
    struct lt_arena *scratch = lt_arena_new();
    struct lt_discovery_message answer;
    if (lt_discovery_read(scratch, datagram, &lt_default_limits, &answer) && answer.kind == LT_PROBE_MATCHES &&
        lt_same(answer.relates_to, search->ids[answer.version - lt_discovery_versions]))
        for (size_t i = 0; i < answer.target_count; i++)
            note(search, &answer.targets[i], ends);
    lt_arena_free(scratch);
}

static void finish(struct lt_timer *timer)
{
    struct search *search = LT_CONTAINER(timer, struct search, end);
    lt_timer_stop(search->loop, &search->repeat);
    lt_datagrams_free(search->socket);
    uv_sem_post(&search->done);
}

static void send_probes(struct lt_timer *timer)
{
    struct search *search = LT_CONTAINER(timer, struct search, repeat);
    for (size_t i = 0; i < LT_DISCOVERY_VERSIONS && !search->failure; i++)
        search->failure = lt_datagrams_send(search->socket, NULL, search->probes[i]);
    search->delay = lt_udp_next_delay(search->delay);
    if (search->failure)
        lt_timer_start(search->loop, &search->end, 0, finish);
    else if (search->copies++ < LT_MULTICAST_REPEATS)
        lt_timer_start(search->loop, timer, search->delay, send_probes);
}

static void begin(void *argument)
{
    struct search *search = argument;
    lt_datagrams_start(search->socket, search->loop, (struct lt_datagram_reader){search, take});
    lt_timer_start(search->loop, &search->end, search->timeout, finish);
    send_probes(&search->repeat);
}

static bool write_probes(const struct lt_invocation *invocation, struct search *search)
{
    struct lt_arena *arena = invocation->arena;
    struct lt_target wanted = {
        .types = lt_discovery_words(arena, lt_option(invocation, "types", NULL)),
        .scopes = lt_discovery_words(arena, lt_option(invocation, "scopes", NULL)),
    };
    if (wanted.types->list.count > LT_MOST_DISCOVERY_TERMS || wanted.scopes->list.count > LT_MOST_DISCOVERY_TERMS)
        return lt_fail(invocation->error, LT_INVALID_INPUT, "give at most %d types and scopes",
                       LT_MOST_DISCOVERY_TERMS);
    for (size_t i = 0; i < wanted.types->list.count; i++)
        if (!lt_is_discovery_type(wanted.types->list.items[i]->text.data))
            return lt_fail(invocation->error, LT_INVALID_INPUT, "--types takes names such as {urn:example}Printer");
    for (size_t i = 0; i < LT_DISCOVERY_VERSIONS; i++) {
        search->ids[i] = lt_arena_format(arena, "urn:uuid:%s", lt_uuid(arena, lt_clock_now(&lt_system_clock)));
        struct lt_discovery_message probe = {&lt_discovery_versions[i], &lt_soap_12,      LT_PROBE, search->ids[i],
                                             .targets = &wanted,        .target_count = 1};
        search->probes[i] = lt_discovery_write(arena, &probe);
    }
    return true;
}

static bool run_search(const struct lt_invocation *invocation, struct search *search)
{
    struct sockaddr_storage group;
    const char *interface = lt_option(invocation, "interface", NULL);
    if (!lt_address_parse(LT_DISCOVERY_GROUP, &group, invocation->error))
        return false;
    search->socket = lt_datagrams_dial(&group, &(struct lt_multicast){interface});
    search->failure = search->socket ? 0 : errno;
    if (search->socket) {
        uv_sem_init(&search->done, 0);
        search->loop = lt_loop_new(0);
        lt_loop_call(search->loop, begin, search);
        uv_sem_wait(&search->done);
        lt_loop_free(search->loop);
        uv_sem_destroy(&search->done);
    }
    return !search->failure || lt_fail(invocation->error, LT_UNAVAILABLE, "no probe can be sent: %s; %s --interface",
                                       strerror(search->failure), interface ? "check" : "give");
}

static const struct lt_column columns[] = {
    {"FROM", "from"},
    {"URLS", "urls", lt_show_with_spaces},
    {"TYPES", "types", lt_show_with_spaces},
    {"SCOPES", "scopes", lt_show_with_spaces},
    {0},
};

static enum lt_exit run(const struct lt_invocation *invocation)
{
    struct search search = {invocation->arena, .timeout = USUAL_TIMEOUT, .found = lt_list_new(invocation->arena)};
    if (!lt_finite_timeout_option(invocation, &search.timeout) || !write_probes(invocation, &search) ||
        !run_search(invocation, &search))
        return lt_remote_fail(invocation);
    lt_print_table(invocation, columns, search.found);
    return LT_EXIT_DONE;
}

const struct lt_command lt_discover_command = {
    .name = "discover",
    .usage = "[--interface NAME] [--types NAMES] [--scopes URIS] [--timeout DURATION] [--json]",
    .summary = "Lists the servers and devices of the local network that answer WS-Discovery.",
    .options =
        (const struct lt_option[]){
            {"interface", "NAME", "such as eth0; without it, the routes choose"},
            {"types", "NAMES", "only those with all of these, each as {NAMESPACE}NAME, with spaces between them"},
            {"scopes", "URIS", "only those within all of these"},
            {"timeout", "DURATION", "how long to wait for answers; default 2s"},
            {LT_JSON_OPTION},
            {0},
        },
    .run = run,
};
