#include "container/settings.h"

#include <arpa/inet.h>

#include "base/buffer.h"
#include "client/http/proxy.h"

#define GIB (INT64_C(1) << 30)
#define CENTURY (INT64_C(36525) * 86400 * 1000)

enum unit {
    BYTES,
    TIME,
    COUNT,
};

#define LIMIT(name, unit, most)                             \
    {                                                       \
#name, offsetof(struct lt_limits, name), unit, most \
    }

/* The parsers count bytes in 32 bits, and descend on the stack. */
static const struct limit {
    const char *name;
    size_t offset;
    enum unit unit;
    int64_t most;
} limits[] = {
    LIMIT(envelope, BYTES, GIB),
    LIMIT(attachment, BYTES, 1024 * GIB),
    LIMIT(attachments, COUNT, 100000),
    LIMIT(attachment_disk, BYTES, INT64_MAX),
    LIMIT(nesting, COUNT, 2048),
    LIMIT(nodes, COUNT, INT32_MAX),
    LIMIT(head, BYTES, 16 << 20),
    LIMIT(head_time, TIME, INT64_MAX),
    LIMIT(stall_time, TIME, INT64_MAX),
    LIMIT(idle_time, TIME, INT64_MAX),
    LIMIT(connections, COUNT, INT32_MAX),
    LIMIT(buffered, BYTES, INT64_MAX),
    LIMIT(waiting, COUNT, INT32_MAX),
    LIMIT(waiting_per_caller, COUNT, INT32_MAX),
    LIMIT(wait_time, TIME, INT64_MAX),
    LIMIT(jobs, COUNT, INT32_MAX),
    LIMIT(queued, COUNT, INT32_MAX),
    LIMIT(steps, COUNT, INT32_MAX),
    LIMIT(job_memory, BYTES, INT64_MAX),
    LIMIT(output, BYTES, GIB),
    LIMIT(stop_time, TIME, INT32_MAX),
    LIMIT(event, BYTES, GIB / 2),
    LIMIT(subscriptions, COUNT, INT32_MAX),
    LIMIT(subscriptions_per_caller, COUNT, INT32_MAX),
    LIMIT(subscription_time, TIME, INT64_MAX),
    LIMIT(delivery_time, TIME, INT32_MAX),
    LIMIT(retry_time, TIME, INT32_MAX),
    LIMIT(requests_in_flight, COUNT, INT32_MAX),
    LIMIT(fragments, BYTES, INT64_MAX),
    LIMIT(fragments_per_caller, BYTES, INT64_MAX),
    LIMIT(sequences, COUNT, INT32_MAX),
    LIMIT(sequences_per_caller, COUNT, INT32_MAX),
    LIMIT(sequence_gaps, COUNT, 1024),
    LIMIT(sequence_window, COUNT, INT32_MAX),
    LIMIT(contexts, COUNT, INT32_MAX),
    LIMIT(contexts_per_caller, COUNT, INT32_MAX),
    LIMIT(context_size, BYTES, GIB / 16),
    LIMIT(context_data, BYTES, INT64_MAX),
    LIMIT(context_data_per_caller, BYTES, INT64_MAX),
    LIMIT(context_time, TIME, CENTURY),
    LIMIT(participants, COUNT, INT32_MAX),
    LIMIT(inbox, BYTES, INT64_MAX),
    LIMIT(inbox_per_caller, BYTES, INT64_MAX),
    LIMIT(outbox, BYTES, INT64_MAX),
    LIMIT(outbox_per_caller, BYTES, INT64_MAX),
    LIMIT(reply_time, TIME, INT64_MAX),
};

static void read_limit(struct lt_reader *reader, const struct lt_node *node, const struct limit *limit, int64_t *value)
{
    if (limit->unit == COUNT)
        *value = lt_read_integer(reader, node, 1, limit->most, *value);
    else
        *value = (limit->unit == BYTES ? lt_read_size : lt_read_duration)(reader, node, *value);
    if (*value > limit->most)
        lt_mistake(reader, node->place, "%s can be %ld %s at most", limit->name, limit->most,
                   limit->unit == BYTES ? "bytes" : "milliseconds");
}

struct lt_limits lt_limits_read(struct lt_reader *reader, const struct lt_node *node)
{
    struct lt_limits values = lt_default_limits;
    if (!lt_read_mapping(reader, node))
        return values;
    struct lt_buffer names = {0};
    for (const struct limit *limit = limits; limit < limits + LT_COUNT(limits); limit++) {
        lt_buffer_format(&names, "%s%s", names.size ? " " : "", limit->name);
        if (lt_node_get(node, limit->name))
            read_limit(reader, lt_node_get(node, limit->name), limit, (int64_t *)((char *)&values + limit->offset));
    }
    lt_read_keys(reader, node, lt_buffer_finish(&names, reader->arena).data);
    return values;
}

static const char *read_public_url(struct lt_reader *reader, const struct lt_node *node)
{
    const char *url = lt_read_string(reader, node, NULL);
    if (!url)
        return NULL;
    struct lt_text text = lt_text_of(url);
    if ((!lt_text_starts_with(text, "http://") && !lt_text_starts_with(text, "https://")) || strpbrk(url, "?# "))
        lt_mistake(reader, node->place, "public_url: expected a URL such as https://example.org/billing");
    return lt_arena_copy(reader->arena, url, text.size - lt_text_ends_with(text, "/"));
}

/* Each is written the way that a peer's address is. */
static const struct lt_value *read_proxies(struct lt_reader *reader, const struct lt_node *node)
{
    const struct lt_value *given = lt_read_strings(reader, node);
    struct lt_value *proxies = lt_list_new(reader->arena);
    for (size_t i = 0; i < given->list.count; i++) {
        struct lt_text text = given->list.items[i]->text;
        int family = strchr(text.data, ':') ? AF_INET6 : AF_INET;
        struct in6_addr address;
        char host[INET6_ADDRSTRLEN];
        if (inet_pton(family, text.data, &address) == 1 && inet_ntop(family, &address, host, sizeof host))
            lt_list_add(reader->arena, proxies, lt_value_string(reader->arena, host));
        else
            lt_mistake(reader, node->place, "proxies: expected an IP address, found %s", lt_quote(reader->arena, text));
    }
    return proxies;
}

static bool is_none(const struct lt_node *node)
{
    return node && node->kind == LT_NODE_SCALAR && lt_text_is(node->text, "none");
}

struct lt_settings lt_settings_read(struct lt_reader *reader, const struct lt_node *node, const char *services)
{
    return (struct lt_settings){
        .limits = lt_limits_read(reader, lt_node_get(node, "limits")),
        .public_url = read_public_url(reader, lt_node_get(node, "public_url")),
        .proxies = read_proxies(reader, lt_node_get(node, "proxies")),
        .roles = lt_read_strings(reader, lt_node_get(node, "roles")),
        .callbacks = lt_callbacks_read(reader, lt_node_get(node, "callbacks")),
        .reliable = lt_reliable_settings_read(reader, lt_node_get(node, "reliable"), services),
        .proxy = lt_proxy_read(reader, lt_node_get(node, "proxy")),
        .streams = lt_stream_settings_read(reader, lt_node_get(node, "streams")),
        .waives_security = is_none(lt_node_get(node, "security")),
    };
}

struct lt_settings lt_settings_copy(struct lt_arena *arena, const struct lt_settings *settings)
{
    struct lt_settings copy = *settings;
    copy.public_url = lt_arena_string(arena, settings->public_url);
    copy.proxies = lt_value_copy(arena, settings->proxies);
    copy.roles = lt_value_copy(arena, settings->roles);
    copy.callbacks.allowed = lt_value_copy(arena, settings->callbacks.allowed);
    copy.callbacks.reliability.acks_to = lt_arena_string(arena, settings->callbacks.reliability.acks_to);
    copy.proxy = lt_proxy_copy(arena, settings->proxy);
    return copy;
}

static void note_change(struct lt_buffer *names, bool is_same, const char *group, const char *name)
{
    if (!is_same)
        lt_buffer_format(names, "%s%s%s", names->size ? ", " : "", group, name);
}

const char *lt_settings_changes(struct lt_arena *arena, const struct lt_settings *left, const struct lt_settings *right)
{
    struct lt_buffer names = {0};
    for (const struct limit *limit = limits; limit < limits + LT_COUNT(limits); limit++) {
        const char *one = (const char *)&left->limits + limit->offset;
        const char *other = (const char *)&right->limits + limit->offset;
        note_change(&names, memcmp(one, other, sizeof(int64_t)) == 0, "limits.", limit->name);
    }
    note_change(&names, lt_same(left->public_url, right->public_url), "", "public_url");
    note_change(&names, lt_value_identical(left->proxies, right->proxies), "", "proxies");
    note_change(&names, lt_value_identical(left->roles, right->roles), "", "roles");
    note_change(&names, lt_reliabilities_equal(left->callbacks.reliability, right->callbacks.reliability), "callbacks.",
                "reliable");
    note_change(&names, lt_value_identical(left->callbacks.allowed, right->callbacks.allowed), "", "callbacks");
    note_change(&names, lt_reliable_settings_equal(&left->reliable, &right->reliable), "", "reliable");
    note_change(&names,
                lt_value_identical(lt_proxy_describe(arena, left->proxy), lt_proxy_describe(arena, right->proxy)), "",
                "proxy");
    note_change(&names, memcmp(&left->streams, &right->streams, sizeof left->streams) == 0, "", "streams");
    return names.size ? lt_buffer_finish(&names, arena).data : NULL;
}
