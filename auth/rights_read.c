#include "auth/rights.h"

bool lt_is_principal(struct lt_text text)
{
    if (lt_text_is(text, "anyone") || lt_text_is(text, "users"))
        return true;
    struct lt_text kind = lt_text_split(&text, ':');
    return (lt_text_is(kind, "user") || lt_text_is(kind, "group")) && text.size && !lt_is_space(text.data[0]);
}

static const struct lt_value *read_holders(struct lt_reader *reader, const struct lt_node *node,
                                           const struct lt_value *fallback)
{
    if (!node)
        return fallback;
    const struct lt_value *holders = lt_read_strings(reader, node);
    for (size_t i = 0; i < holders->list.count; i++)
        if (!lt_is_principal(holders->list.items[i]->text))
            lt_mistake(reader, node->place, "%s: expected user:NAME, group:NAME, users or anyone, found %s",
                       node->key->text.data, lt_quote(reader->arena, holders->list.items[i]->text));
    return holders;
}

struct lt_allow lt_allow_read(struct lt_reader *reader, const struct lt_node *node)
{
    if (lt_read_mapping(reader, node))
        lt_read_keys(reader, node, "execute modify");
    return (struct lt_allow){read_holders(reader, lt_node_get(node, "execute"), NULL),
                             read_holders(reader, lt_node_get(node, "modify"), NULL)};
}

static const struct lt_value *read_rule(struct lt_reader *reader, const struct lt_node *node, const char *rights)
{
    struct lt_value *rule = lt_record_new(reader->arena);
    if (!lt_read_mapping(reader, node))
        return rule;
    lt_read_keys(reader, node, rights);
    for (size_t i = 0; i < node->count; i++)
        lt_record_add(reader->arena, rule, node->children[i]->key->text.data,
                      read_holders(reader, node->children[i], NULL));
    return rule;
}

static const struct lt_value *read_rules(struct lt_reader *reader, const struct lt_node *node, const char *rights)
{
    struct lt_value *rules = lt_record_new(reader->arena);
    if (!lt_read_mapping(reader, node))
        return rules;
    if (node->count > LT_MOST_RULES)
        lt_mistake(reader, node->place, "%s: there are more than the limit of %d rules", node->key->text.data,
                   LT_MOST_RULES);
    for (size_t i = 0; i < node->count; i++)
        lt_record_add(reader->arena, rules, node->children[i]->key->text.data,
                      read_rule(reader, node->children[i], rights));
    return rules;
}

static const struct lt_value *only(struct lt_arena *arena, const char *principal)
{
    struct lt_value *holders = lt_list_new(arena);
    lt_list_add(arena, holders, lt_value_string(arena, principal));
    return holders;
}

struct lt_rights lt_rights_read(struct lt_reader *reader, const struct lt_node *node)
{
    if (lt_read_mapping(reader, node))
        lt_read_keys(reader, node, "default manage modify monitor work topics spaces contexts");
    struct lt_rights rights = {
        .usual = read_holders(reader, lt_node_get(node, "default"), only(reader->arena, "anyone")),
        .manage = read_holders(reader, lt_node_get(node, "manage"), only(reader->arena, "group:admins")),
        .work = read_holders(reader, lt_node_get(node, "work"), only(reader->arena, "group:workers")),
        .topics = read_rules(reader, lt_node_get(node, "topics"), "publish subscribe"),
        .spaces = read_rules(reader, lt_node_get(node, "spaces"), "read write take"),
        .contexts = read_rule(reader, lt_node_get(node, "contexts"), "begin register lookup"),
    };
    rights.modify = read_holders(reader, lt_node_get(node, "modify"), rights.manage);
    rights.monitor = read_holders(reader, lt_node_get(node, "monitor"), rights.usual);
    return rights;
}
