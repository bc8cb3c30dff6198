/* The matching tree: it finds the selectors that select an event without visiting the others, by the levels of their
 * topics and then by the values that they compare with. One thread uses it. */
#ifndef LT_EVENTING_MATCH_TREE_H
#define LT_EVENTING_MATCH_TREE_H

#include "eventing/match/selector.h"

struct lt_tree;
struct lt_leaf;

struct lt_tree *lt_tree_new(void);

/* It has no leaves left. */
void lt_tree_free(struct lt_tree *tree);

/* How many parts it has beside its leaves. With no leaves it has none. */
size_t lt_tree_size(const struct lt_tree *tree);

/* `selector` outlives the leaf. */
struct lt_leaf *lt_tree_add(struct lt_tree *tree, struct lt_selector *selector, void *owner);
void lt_tree_remove(struct lt_tree *tree, struct lt_leaf *leaf);

/* False only where no leaf selects any event of the topic. */
bool lt_tree_reaches(struct lt_tree *tree, const char *topic);

/* Calls `found` once for each leaf whose selector selects the event or is cut off. That must not change the tree. */
void lt_tree_match(struct lt_tree *tree, struct lt_event_view *view,
                   void (*found)(void *owner, enum lt_selection selection, void *context), void *context);

#endif
