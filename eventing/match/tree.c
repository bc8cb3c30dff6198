/* One kind of node serves throughout. From the root, a path goes through the levels of a pattern, and then through a
 * probe and a hash for each of a selector's keys. Selectors that are alike form a group, which has a place at the end
 * of each of its paths. Whatever a path leads to is then tested in full, so the nodes need only never hide a match. */
#include "eventing/match/tree.h"

#include <stdlib.h>

#include "base/link.h"
#include "eventing/match/dialect.h"
#include "eventing/topic.h"

enum {
    MOST_KEYS = 4,
    MOST_PLACES = 4096, /* of one group */
};

enum role {
    LEVEL,
    PROBE,
    HASH,
};

struct label {
    enum role role;
    const struct lt_dialect *dialect; /* of a probe */
    struct lt_text bytes;
};

struct node {
    struct lt_entry entry; /* by parent and label */
    struct node *parent;
    struct lt_link sibling;  /* unless it is a level */
    struct lt_link branches; /* the children that are no levels */
    struct lt_link places;
    const struct lt_dialect *dialect;
    uint64_t visited_in;
    uint32_t level_count;
    uint32_t size;
    enum role role;
    char bytes[];
};

struct place {
    struct lt_link link;
    struct node *node;
    struct group *group;
};

struct group {
    struct lt_entry entry; /* by the selector's hash */
    struct lt_link leaves;
    uint64_t tested_in;
    size_t place_count;
    struct place places[];
};

struct lt_leaf {
    struct lt_link link;
    struct group *group;
    struct lt_selector *selector;
    void *owner;
};

struct lt_tree {
    struct lt_table nodes;
    struct lt_table groups;
    struct node *root;
    uint64_t round;
};

static struct node *new_node(struct node *parent, struct label label)
{
    struct node *node = lt_allocate(sizeof *node + label.bytes.size);
    node->parent = parent;
    node->role = label.role;
    node->dialect = label.dialect;
    node->size = (uint32_t)label.bytes.size;
    memcpy(node->bytes, label.bytes.data, label.bytes.size);
    lt_link_init(&node->sibling);
    lt_link_init(&node->branches);
    lt_link_init(&node->places);
    return node;
}

struct lt_tree *lt_tree_new(void)
{
    struct lt_tree *tree = lt_allocate(sizeof *tree);
    tree->root = new_node(NULL, (struct label){LEVEL, .bytes = LT_TEXT("")});
    return tree;
}

void lt_tree_free(struct lt_tree *tree)
{
    if (!tree)
        return;
    lt_table_free(&tree->nodes);
    lt_table_free(&tree->groups);
    free(tree->root);
    free(tree);
}

size_t lt_tree_size(const struct lt_tree *tree)
{
    return tree->nodes.count + tree->groups.count;
}

static uint64_t key_of(const struct node *parent, struct label label)
{
    return lt_hash_more(lt_hash(label.bytes), &parent, sizeof parent);
}

static struct node *find_child(const struct lt_tree *tree, const struct node *parent, struct label label)
{
    for (struct lt_entry *at = lt_table_find(&tree->nodes, key_of(parent, label)); at; at = lt_table_find_next(at)) {
        struct node *node = LT_CONTAINER(at, struct node, entry);
        if (node->parent == parent && node->role == label.role && node->dialect == label.dialect &&
            lt_text_equal((struct lt_text){node->bytes, node->size}, label.bytes))
            return node;
    }
    return NULL;
}

static struct node *make_child(struct lt_tree *tree, struct node *parent, struct label label)
{
    struct node *node = find_child(tree, parent, label);
    if (node)
        return node;
    node = new_node(parent, label);
    lt_table_add(&tree->nodes, &node->entry, key_of(parent, label));
    if (label.role == LEVEL)
        parent->level_count++;
    else
        lt_link_add(&parent->branches, &node->sibling);
    return node;
}

static void prune(struct lt_tree *tree, struct node *node)
{
    while (node->parent && !node->level_count && lt_link_is_empty(&node->branches) && lt_link_is_empty(&node->places)) {
        struct node *parent = node->parent;
        parent->level_count -= node->role == LEVEL;
        lt_link_remove(&node->sibling);
        lt_table_remove(&tree->nodes, &node->entry);
        free(node);
        node = parent;
    }
}

static struct label label_of_hash(const uint64_t *hash)
{
    return (struct label){HASH, .bytes = {(const char *)hash, sizeof *hash}};
}

/* Leaves the keys that the tree will use, and returns how many paths they make of `paths`. */
static size_t choose_keys(struct lt_tree_keys *keys, size_t paths)
{
    size_t chosen = 0;
    for (size_t i = 0; i < keys->count && chosen < MOST_KEYS; i++) {
        if (paths * keys->items[i].count > MOST_PLACES)
            continue;
        paths *= keys->items[i].count;
        keys->items[chosen++] = keys->items[i];
    }
    keys->count = chosen;
    return paths;
}

static void add_places(struct lt_tree *tree, struct group *group, struct node *node, const struct lt_tree_keys *keys,
                       size_t index)
{
    if (index == keys->count) {
        struct place *place = &group->places[group->place_count++];
        *place = (struct place){.node = node, .group = group};
        lt_link_add(&node->places, &place->link);
        return;
    }
    const struct lt_tree_key *key = &keys->items[index];
    struct node *probe = make_child(tree, node, (struct label){PROBE, key->dialect, key->probe});
    for (size_t i = 0; i < key->count; i++)
        add_places(tree, group, make_child(tree, probe, label_of_hash(&key->hashes[i])), keys, index + 1);
}

static struct group *new_group(struct lt_tree *tree, const struct lt_selector *selector)
{
    size_t count;
    const char *const *patterns = lt_selector_patterns(selector, &count);
    struct lt_tree_keys keys = {.arena = lt_arena_new()};
    lt_selector_add_keys(selector, &keys);
    struct group *group = lt_allocate(sizeof *group + choose_keys(&keys, count) * sizeof(struct place));
    lt_link_init(&group->leaves);
    for (size_t i = 0; i < count; i++) {
        struct node *node = tree->root;
        for (struct lt_text rest = lt_text_of(patterns[i]); rest.size;)
            node = make_child(tree, node, (struct label){LEVEL, .bytes = lt_text_split(&rest, '/')});
        add_places(tree, group, node, &keys, 0);
    }
    lt_arena_free(keys.arena);
    return group;
}

static struct lt_selector *selector_of(const struct group *group)
{
    return LT_CONTAINER(group->leaves.next, struct lt_leaf, link)->selector;
}

static struct group *make_group(struct lt_tree *tree, const struct lt_selector *selector)
{
    uint64_t hash = lt_selector_hash(selector);
    for (struct lt_entry *at = lt_table_find(&tree->groups, hash); at; at = lt_table_find_next(at))
        if (lt_selectors_alike(selector_of(LT_CONTAINER(at, struct group, entry)), selector))
            return LT_CONTAINER(at, struct group, entry);
    struct group *group = new_group(tree, selector);
    lt_table_add(&tree->groups, &group->entry, hash);
    return group;
}

struct lt_leaf *lt_tree_add(struct lt_tree *tree, struct lt_selector *selector, void *owner)
{
    struct lt_leaf *leaf = lt_allocate(sizeof *leaf);
    *leaf = (struct lt_leaf){.group = make_group(tree, selector), .selector = selector, .owner = owner};
    lt_link_add(&leaf->group->leaves, &leaf->link);
    return leaf;
}

void lt_tree_remove(struct lt_tree *tree, struct lt_leaf *leaf)
{
    struct group *group = leaf->group;
    lt_link_remove(&leaf->link);
    free(leaf);
    if (!lt_link_is_empty(&group->leaves))
        return;
    for (size_t i = 0; i < group->place_count; i++) {
        lt_link_remove(&group->places[i].link);
        prune(tree, group->places[i].node);
    }
    lt_table_remove(&tree->groups, &group->entry);
    free(group);
}

struct match {
    struct lt_tree *tree;
    struct lt_event_view *view;
    void (*found)(void *owner, enum lt_selection selection, void *context);
    void *context;
    bool *is_reached; /* in place of the three before it, where only the topic is asked about */
};

static void test_group(const struct match *match, struct group *group)
{
    if (group->tested_in == match->tree->round)
        return;
    group->tested_in = match->tree->round;
    enum lt_selection selection = lt_selector_test(selector_of(group), match->view);
    if (selection == LT_PASSED_OVER)
        return;
    LT_EACH_LINK (at, &group->leaves)
        match->found(LT_CONTAINER(at, struct lt_leaf, link)->owner, selection, match->context);
}

static void visit(const struct match *match, struct node *node);

/* Visits the hashes that the event has. False if the probe cannot tell which those are. */
static bool follow_probe(const struct match *match, const struct node *probe)
{
    struct lt_findings findings = {.arena = lt_arena_new()};
    bool can_tell = probe->dialect->probe((struct lt_text){probe->bytes, probe->size}, match->view, &findings);
    for (size_t i = 0; can_tell && i < findings.count; i++)
        visit(match, find_child(match->tree, probe, label_of_hash(&findings.hashes[i])));
    lt_arena_free(findings.arena);
    return can_tell;
}

static void visit(const struct match *match, struct node *node)
{
    if (!node || node->visited_in == match->tree->round)
        return;
    node->visited_in = match->tree->round;
    if (match->is_reached) {
        *match->is_reached |= !lt_link_is_empty(&node->places) || !lt_link_is_empty(&node->branches);
        return;
    }
    if (node->role == PROBE && follow_probe(match, node))
        return;
    LT_EACH_LINK (at, &node->places)
        test_group(match, LT_CONTAINER(at, struct place, link)->group);
    LT_EACH_LINK (at, &node->branches)
        visit(match, LT_CONTAINER(at, struct node, sibling));
}

static struct node *find_level(const struct match *match, const struct node *parent, struct lt_text level)
{
    return parent->level_count ? find_child(match->tree, parent, (struct label){LEVEL, .bytes = level}) : NULL;
}

static void descend(const struct match *match, struct node *node, struct lt_text rest)
{
    if (!node)
        return;
    bool takes_wildcards = node->parent || !lt_text_starts_with(rest, LT_OWN_TOPICS);
    if (takes_wildcards)
        visit(match, find_level(match, node, LT_TEXT("**")));
    if (!rest.size) {
        visit(match, node);
        return;
    }
    struct lt_text level = lt_text_split(&rest, '/');
    if (!node->parent && !rest.size && lt_text_is(level, LT_OWN_LEVEL))
        visit(match, find_level(match, node, level)); /* the patterns below it are for the server's topics alone */
    else
        descend(match, find_level(match, node, level), rest);
    if (takes_wildcards)
        descend(match, find_level(match, node, LT_TEXT("*")), rest);
}

bool lt_tree_reaches(struct lt_tree *tree, const char *topic)
{
    bool is_reached = false;
    tree->round++;
    descend(&(struct match){tree, .is_reached = &is_reached}, tree->root, lt_text_of(topic));
    return is_reached;
}

void lt_tree_match(struct lt_tree *tree, struct lt_event_view *view,
                   void (*found)(void *owner, enum lt_selection selection, void *context), void *context)
{
    tree->round++;
    descend(&(struct match){tree, view, found, context}, tree->root, lt_text_of(view->event->topic));
}
