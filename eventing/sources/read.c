/* A file of sources/. A setting of the file holds for each device that has none of its own. */
#include "base/quantity.h"
#include "base/table.h"
#include "base/xml.h"
#include "client/http/fields.h"
#include "client/url.h"
#include "eventing/sources/plan.h"
#include "eventing/topic.h"

#define COMMON_KEYS "topic auth tls trust proxy headers timeout "
#define SOAP_KEYS COMMON_KEYS "soap soap_headers security filter lease check"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

enum {
    LONGEST_NAME = 100,
    SHORTEST_LEASE = 1000,
    SHORTEST_TIME = 100,
    MOST_DAYS = 366,
};

static const char *const keys[] = {
    [LT_FAMILY_EVENTING] = SOAP_KEYS " delivery sink_url",
    [LT_FAMILY_NOTIFICATION] = SOAP_KEYS " sink_url",
    [LT_FAMILY_ONVIF] = SOAP_KEYS,
    [LT_FAMILY_POLL] = COMMON_KEYS "every split only_changes",
};

static int64_t read_time(struct lt_reader *reader, const struct lt_node *node, int64_t least, int64_t fallback)
{
    int64_t time = lt_read_duration(reader, node, fallback);
    if (node && time != fallback && (time < least || time > MOST_DAYS * 24L * 60 * 60 * 1000))
        lt_mistake(reader, node->place, "%s: expected from %s to %dd", node->key->text.data,
                   lt_duration_text(reader->arena, least), MOST_DAYS);
    return time;
}

static const char *read_url(struct lt_reader *reader, const struct lt_node *node, const char *fallback)
{
    struct lt_error error = {.arena = reader->arena};
    const char *url = lt_read_string(reader, node, NULL);
    if (url && !lt_url_read(url, &(struct lt_url){0}, &error))
        lt_mistake(reader, node->place, "%s: %s", node->key->text.data, error.reason);
    return url ? url : fallback;
}

static const char *read_sink_url(struct lt_reader *reader, const struct lt_node *node, const char *fallback)
{
    const char *url = read_url(reader, node, NULL);
    if (!url)
        return fallback;
    if (strpbrk(url, "?#"))
        lt_mistake(reader, node->place, "sink_url: expected this server's root, without a query or a fragment");
    return lt_arena_copy(reader->arena, url, strlen(url) - lt_text_ends_with(lt_text_of(url), "/"));
}

static const struct lt_value *read_fields(struct lt_reader *reader, const struct lt_node *node,
                                          const struct lt_value *shared)
{
    if (!lt_read_mapping(reader, node))
        return shared;
    struct lt_error error = {.arena = reader->arena};
    struct lt_value *fields = lt_record_new(reader->arena);
    for (size_t i = 0; i < shared->record.count; i++)
        lt_record_add(reader->arena, fields, shared->record.members[i].name, shared->record.members[i].value);
    for (size_t i = 0; i < node->count; i++) {
        const char *name = node->children[i]->key->text.data;
        const struct lt_value *value = lt_value_string(reader->arena, lt_read_string(reader, node->children[i], ""));
        if (!lt_field_check_name(name, &error) || !lt_field_check_value(name, value->text, &error))
            lt_mistake(reader, node->children[i]->key->place, "%s", error.reason);
        lt_record_set(reader->arena, fields, name, value);
    }
    return fields;
}

static struct lt_text read_blocks(struct lt_reader *reader, const struct lt_node *node)
{
    const struct lt_value *texts = lt_read_strings(reader, node);
    struct lt_error error = {.arena = reader->arena};
    struct lt_buffer blocks = {0};
    for (size_t i = 0; i < texts->list.count; i++) {
        const struct lt_value *block =
            lt_xml_value(reader->arena, texts->list.items[i]->text, reader->environment->limits, &error);
        const struct lt_node *item = node->kind == LT_NODE_SEQUENCE ? node->children[i] : node;
        if (block)
            lt_buffer_add_text(&blocks, block->text);
        else
            lt_mistake(reader, item->place, "soap_headers: %s",
                       lt_node_is_secret(item) ? "the secret is not one XML element" : error.reason);
    }
    return lt_buffer_finish(&blocks, reader->arena);
}

static void read_access(struct lt_reader *reader, const struct lt_node *node, struct lt_device_plan *plan)
{
    struct lt_access own = lt_access_read(reader, node);
    struct lt_tls_client tls = own.tls.key.size ? own.tls : plan->access.tls;
    tls.trust = own.tls.trust.size ? own.tls.trust : plan->access.tls.trust;
    const struct lt_proxy *proxy = own.proxy ? own.proxy : plan->access.proxy;
    if (lt_node_get(node, "auth"))
        plan->access = own;
    plan->access.proxy = proxy;
    plan->access.tls = tls;
    plan->fields = read_fields(reader, lt_node_get(node, "headers"), plan->fields);
}

static void read_delivery(struct lt_reader *reader, const struct lt_node *node, struct lt_device_plan *plan)
{
    if (!node || plan->protocol->family != LT_FAMILY_EVENTING)
        return;
    plan->delivery = lt_read_choice(reader, node, "push pull batched wrapped", (int)plan->delivery);
    if (plan->delivery == LT_SOURCE_WRAPPED && plan->protocol->has_delivery_mode)
        lt_mistake(reader, node->place, "delivery: only eventing-2011 has a wrapped format");
    if ((plan->delivery == LT_SOURCE_PULL || plan->delivery == LT_SOURCE_BATCHED) && !plan->protocol->has_delivery_mode)
        lt_mistake(reader, node->place, "delivery: WS-Management's modes exist only for eventing-2004 and dpws");
}

static void read_subscribing(struct lt_reader *reader, const struct lt_node *file, const struct lt_node *node,
                             struct lt_device_plan *plan)
{
    const struct lt_node *filter = lt_node_get(node, "filter");
    const struct lt_node *blocks = lt_node_get(node, "soap_headers");
    read_delivery(reader, lt_node_get(node, "delivery"), plan);
    bool is_12 = lt_read_choice(reader, lt_node_get(node, "soap"), "1.1 1.2", plan->soap == &lt_soap_12);
    plan->soap = is_12 ? &lt_soap_12 : &lt_soap_11;
    plan->sink_url = read_sink_url(reader, lt_node_get(node, "sink_url"), plan->sink_url);
    plan->lease = read_time(reader, lt_node_get(node, "lease"), SHORTEST_LEASE, plan->lease);
    plan->check = read_time(reader, lt_node_get(node, "check"), SHORTEST_TIME, plan->check);
    if (filter)
        plan->filter = lt_source_read_filter(reader, plan->protocol, filter, lt_node_get(file, "namespaces"));
    if (lt_node_get(node, "security"))
        plan->policy = lt_client_policy_read(reader, lt_node_get(node, "security"));
    if (blocks)
        plan->blocks = read_blocks(reader, blocks);
}

static void read_polling(struct lt_reader *reader, const struct lt_node *node, struct lt_device_plan *plan)
{
    const struct lt_node *split = lt_node_get(node, "split");
    plan->check = read_time(reader, lt_node_get(node, "every"), SHORTEST_TIME, plan->check);
    plan->only_changes = lt_read_boolean(reader, lt_node_get(node, "only_changes"), plan->only_changes);
    const char *path = lt_read_string(reader, split, NULL);
    if (!path)
        return;
    plan->split = path;
    if (!*path || *path == '/' || strstr(path, "//") || lt_text_ends_with(lt_text_of(path), "/") || strpbrk(path, "[]"))
        lt_mistake(reader, split->place, "split: expected names with a slash between each two, such as channel/item");
}

static void read_settings(struct lt_reader *reader, const struct lt_node *file, const struct lt_node *node,
                          struct lt_device_plan *plan)
{
    const char *own_keys = node != file                               ? "name url"
                           : plan->protocol->family == LT_FAMILY_POLL ? "protocol description devices"
                                                                      : "protocol description devices namespaces";
    const char *shared_keys = keys[plan->protocol->family];
    lt_read_keys(reader, node, lt_arena_format(reader->arena, "%s %s", own_keys, shared_keys));
    read_access(reader, node, plan);
    plan->timeout = read_time(reader, lt_node_get(node, "timeout"), SHORTEST_TIME, plan->timeout);
    plan->topic = lt_read_string(reader, lt_node_get(node, "topic"), plan->topic);
    if (plan->protocol->family == LT_FAMILY_POLL)
        read_polling(reader, node, plan);
    else
        read_subscribing(reader, file, node, plan);
}

static const char *read_name(struct lt_reader *reader, const struct lt_node *node)
{
    const char *name = lt_read_string(reader, node, NULL);
    if (!name || (*name && *name != '.' && strlen(name) <= LONGEST_NAME && !name[strspn(name, NAME_CHARACTERS)]))
        return name;
    lt_mistake(reader, node->place, "name: use up to %d letters, digits, _, - and dots, and begin with no dot",
               LONGEST_NAME);
    return NULL;
}

static void check_topic(struct lt_reader *reader, const struct lt_node *file, const struct lt_node *node,
                        const char *topic)
{
    struct lt_error error = {.arena = reader->arena};
    const struct lt_node *given = lt_node_get(node, "topic") ? lt_node_get(node, "topic") : lt_node_get(file, "topic");
    if (lt_text_starts_with(lt_text_of(lt_arena_format(reader->arena, "%s/", topic)), LT_OWN_TOPICS))
        lt_mistake(reader, (given ? given : file)->place, "topic: those below " LT_OWN_TOPICS " are the server's own");
    else if (!lt_topic_check(topic, &error))
        lt_mistake(reader, (given ? given : file)->place, "%s", error.reason);
}

struct sighting {
    struct lt_entry entry;
    const struct lt_node *name;
    const char *text;
};

static void check_unique(struct lt_reader *reader, struct lt_table *seen, const struct lt_node *name, const char *text)
{
    uint64_t key = lt_hash(lt_text_of(text));
    for (struct lt_entry *entry = lt_table_find(seen, key); entry; entry = lt_table_find_next(entry)) {
        const struct sighting *other = LT_CONTAINER(entry, struct sighting, entry);
        if (lt_same(other->text, text)) {
            lt_mistake(reader, name->place, "line %d has a device \"%s\" already", other->name->place.line, text);
            return;
        }
    }
    struct sighting *sighting = LT_NEW(reader->arena, struct sighting);
    *sighting = (struct sighting){.name = name, .text = text};
    lt_table_add(seen, &sighting->entry, key);
}

static void read_device(struct lt_reader *reader, const struct lt_node *file, const struct lt_node *node,
                        struct lt_table *seen, struct lt_device_plan *plan)
{
    const struct lt_node *given = lt_read_required(reader, node, "name");
    const char *name = read_name(reader, given);
    if (name)
        check_unique(reader, seen, given, name);
    plan->name = lt_arena_format(reader->arena, "%s/%s", plan->name, name ? name : "device");
    plan->topic = lt_arena_format(reader->arena, "%s/%s", plan->topic, name ? name : "device");
    plan->url = read_url(reader, lt_read_required(reader, node, "url"), "");
    read_settings(reader, file, node, plan);
    check_topic(reader, file, node, plan->topic);
    if (plan->protocol->family == LT_FAMILY_POLL && !lt_node_get(node, "every") && !lt_node_get(file, "every"))
        lt_mistake(reader, node->place, "say how often to poll, such as `every: 30s`");
}

static void read_devices(struct lt_reader *reader, const struct lt_node *file, const struct lt_device_plan *shared,
                         struct lt_device_plans *plans)
{
    const struct lt_node *devices = lt_read_required(reader, file, "devices");
    if (!lt_read_sequence(reader, devices))
        return;
    if (plans->count + devices->count > LT_MOST_DEVICES) {
        lt_mistake(reader, devices->key->place, "an app may have %d devices, and these make %zu", LT_MOST_DEVICES,
                   plans->count + devices->count);
        return;
    }
    struct lt_table seen = {0};
    for (size_t i = 0; i < devices->count; i++) {
        const struct lt_node *node = devices->children[i];
        if (lt_node_is_null(node))
            lt_mistake(reader, node->place, "a device needs `name` and `url`");
        if (!lt_read_mapping(reader, node))
            continue;
        struct lt_device_plan plan = *shared;
        read_device(reader, file, node, &seen, &plan);
        *LT_PUSH(reader->arena, plans->items, plans->count) = plan;
    }
    lt_table_free(&seen);
}

void lt_source_read(struct lt_reader *reader, const char *name, const struct lt_node *file,
                    struct lt_device_plans *plans)
{
    const struct lt_node *protocol = lt_read_required(reader, file, "protocol");
    if (lt_read_choice(reader, protocol, LT_SOURCE_PROTOCOLS, -1) < 0)
        return;
    if (strlen(name) > LONGEST_NAME)
        lt_mistake(reader, file->place, "the name of a source may have %d characters", LONGEST_NAME);
    struct lt_device_plan shared = {
        .name = name,
        .protocol = lt_source_protocol_named(lt_read_string(reader, protocol, NULL)),
        .soap = &lt_soap_12,
        .fields = &lt_empty_record,
        .topic = name,
        .lease = LT_USUAL_SOURCE_LEASE,
        .check = LT_USUAL_SOURCE_CHECK,
        .timeout = LT_USUAL_SOURCE_TIMEOUT,
    };
    if (shared.protocol->family == LT_FAMILY_ONVIF || shared.protocol->family == LT_FAMILY_POLL)
        shared.delivery = LT_SOURCE_PULL;
    lt_read_string(reader, lt_node_get(file, "description"), NULL);
    read_settings(reader, file, file, &shared);
    read_devices(reader, file, &shared, plans);
}
