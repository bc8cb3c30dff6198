#include "container/discovery/plan.h"

#include "container/load.h"
#include "message/discovery/discovery.h"

#define NODE_TYPE "{urn:lather:discovery:1}Node"

enum {
    USUAL_LEASE = 90 * 1000,
    SHORTEST_LEASE = 1000,
    MOST_TERMS = 16,
    LONGEST_TERM = 200,
};

static bool is_interface(const char *text)
{
    return *text;
}

static const struct lt_value *read_terms(struct lt_reader *reader, const struct lt_node *node, const char *own,
                                         bool (*is_fit)(const char *text), const char *expected)
{
    const struct lt_value *given = node ? lt_read_strings(reader, node) : &lt_empty_list;
    struct lt_value *terms = lt_list_new(reader->arena);
    if (own)
        lt_list_add(reader->arena, terms, lt_value_string(reader->arena, own));
    for (size_t i = 0; node && i < given->list.count; i++) {
        const struct lt_value *term = given->list.items[i];
        if (i == MOST_TERMS || term->text.size > LONGEST_TERM || !is_fit(term->text.data))
            lt_mistake(reader, node->place, "%s: expected up to %d %s, each of at most %d bytes", node->key->text.data,
                       MOST_TERMS, expected, LONGEST_TERM);
        lt_list_add(reader->arena, terms, term);
    }
    return terms;
}

struct lt_discovery_plan lt_discovery_plan_read(struct lt_reader *reader, const struct lt_node *node,
                                                const struct lt_app *app)
{
    if (lt_read_mapping(reader, node))
        lt_read_keys(reader, node, "registry lease interfaces types scopes");
    struct lt_discovery_plan plan = {
        .lists = lt_read_boolean(reader, lt_node_get(node, "registry"), false),
        .lease = lt_read_duration(reader, lt_node_get(node, "lease"), USUAL_LEASE),
        .interfaces = read_terms(reader, lt_node_get(node, "interfaces"), NULL, is_interface, "names such as eth0"),
        .types = read_terms(reader, lt_node_get(node, "types"), NODE_TYPE, lt_is_discovery_type,
                            "names such as \"{urn:example}Printer\""),
        .scopes = read_terms(reader, lt_node_get(node, "scopes"), app->ns, lt_is_absolute_uri, "absolute URIs"),
    };
    if (plan.lease < SHORTEST_LEASE)
        lt_mistake(reader, lt_node_get(node, "lease")->place, "lease: expected at least 1s");
    return plan;
}
