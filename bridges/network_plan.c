#include "bridges/parcel.h"
#include "bridges/plan.h"
#include "eventing/topic.h"

#define NAME_RULE "use up to 64 letters, digits, _ and -"

enum {
    LONGEST_NAME = 64,
    USUAL_LINGER = 60 * 1000,
    USUAL_REPORT = 10 * 1000,
    USUAL_BACKLOG = 256 * 1024 * 1024,
    MOST_REPLICAS = 5,
    MOST_STANDING_PATTERNS = 64,
};

bool lt_is_site_name(const char *name)
{
    size_t size = 0;
    while (lt_is_letter(name[size]) || lt_is_digit(name[size]) || name[size] == '_' || name[size] == '-')
        size++;
    return size && size <= LONGEST_NAME && !name[size];
}

static const char *read_name(struct lt_reader *reader, const struct lt_node *node, const char *fallback)
{
    const char *name = lt_read_string(reader, node, fallback);
    if (name && !lt_is_site_name(name))
        lt_mistake(reader, node->place, "%s: " NAME_RULE, node->key->text.data);
    return name;
}

static const struct lt_value *read_sites(struct lt_reader *reader, const struct lt_node *node)
{
    const struct lt_value *sites = node ? lt_read_strings(reader, node) : NULL;
    if (sites && sites->list.count > LT_MOST_SITES)
        lt_mistake(reader, node->place, "sites: expected at most %d", LT_MOST_SITES);
    for (size_t i = 0; sites && i < sites->list.count; i++)
        if (!lt_is_site_name(sites->list.items[i]->text.data))
            lt_mistake(reader, node->place, "sites: " NAME_RULE);
    return sites;
}

static const struct lt_value *read_interest(struct lt_reader *reader, const struct lt_node *node)
{
    const struct lt_value *patterns = node ? lt_read_strings(reader, node) : NULL;
    if (patterns && patterns->list.count > MOST_STANDING_PATTERNS)
        lt_mistake(reader, node->place, "interest: expected at most %d patterns", MOST_STANDING_PATTERNS);
    for (size_t i = 0; patterns && i < patterns->list.count; i++) {
        struct lt_error error = {reader->arena};
        if (!lt_pattern_check(patterns->list.items[i]->text.data, &error))
            lt_mistake(reader, node->place, "interest: %s", error.reason);
        else if (lt_text_starts_with(patterns->list.items[i]->text, LT_OWN_TOPICS))
            lt_mistake(reader, node->place, "interest: the topics below " LT_OWN_TOPICS " cross no link");
    }
    return patterns;
}

static int64_t read_backlog(struct lt_reader *reader, const struct lt_node *node)
{
    int64_t backlog = lt_read_size(reader, node, USUAL_BACKLOG);
    if (node && backlog < LT_SMALLEST_BACKLOG)
        lt_mistake(reader, node->place, "backlog: expected at least %dKiB", LT_SMALLEST_BACKLOG / 1024);
    return backlog;
}

struct lt_network_plan lt_network_plan_read(struct lt_reader *reader, const struct lt_node *node)
{
    if (lt_read_mapping(reader, node))
        lt_read_keys(reader, node, "name site sites interest linger report backlog replicas user password token tls");
    if (!lt_node_get(node, "user") != !lt_node_get(node, "password"))
        lt_read_required(reader, node, lt_node_get(node, "user") ? "password" : "user");
    return (struct lt_network_plan){
        .name = read_name(reader, lt_node_get(node, "name"), "default"),
        .site = read_name(reader, lt_node_get(node, "site"), NULL),
        .sites = read_sites(reader, lt_node_get(node, "sites")),
        .interest = read_interest(reader, lt_node_get(node, "interest")),
        .linger = lt_read_duration(reader, lt_node_get(node, "linger"), USUAL_LINGER),
        .report = lt_read_duration(reader, lt_node_get(node, "report"), USUAL_REPORT),
        .backlog = read_backlog(reader, lt_node_get(node, "backlog")),
        .replicas = lt_read_integer(reader, lt_node_get(node, "replicas"), 1, MOST_REPLICAS, 1),
        .user = lt_read_string(reader, lt_node_get(node, "user"), NULL),
        .password = lt_read_string(reader, lt_node_get(node, "password"), NULL),
        .token = lt_read_string(reader, lt_node_get(node, "token"), NULL),
        .has_tls = lt_node_get(node, "tls") != NULL,
        .tls = lt_tls_client_read(reader, lt_node_get(node, "tls")),
    };
}
