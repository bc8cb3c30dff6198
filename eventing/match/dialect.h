/* What a language of filters gives to selectors and to the tree. A new one is a file here and a row in selector.c. */
#ifndef LT_EVENTING_MATCH_DIALECT_H
#define LT_EVENTING_MATCH_DIALECT_H

#include "base/table.h"
#include "eventing/match/forms.h"
#include "eventing/match/selector.h"

enum {
    /* What a filter may spend on an empty event while it is compiled. */
    LT_TRIAL_WORK = 5 * 1000 * 1000
};

struct lt_compilation {
    const struct lt_filter *filter; /* what it points to outlives the result */
    const struct lt_environment *environment;
    struct lt_arena *arena;   /* for the result, which should be small */
    struct lt_arena *scratch; /* for all else */
    struct lt_error *error;
};

/* Something that an event must have if a filter is to hold: among the values that `probe` finds in it, one with one of
 * these hashes. The filter is still tested, so unequal values may share a hash. */
struct lt_tree_key {
    const struct lt_dialect *dialect;
    struct lt_text probe; /* bytes that mean something to the dialect, wherever they are copied to */
    uint64_t *hashes;
    size_t count;
};

struct lt_tree_keys {
    struct lt_arena *arena;
    struct lt_tree_key *items;
    size_t count;
};

/* Where a probe puts the hashes of what it finds. */
struct lt_findings {
    struct lt_arena *arena;
    uint64_t *hashes;
    size_t count;
};

struct lt_dialect {
    const char *name;

    /* NULL on failure. */
    void *(*compile)(const struct lt_compilation *compilation);

    /* The answer does not count if it leaves `work` spent. Topics are matched apart, and have none. */
    bool (*holds)(void *compiled, struct lt_event_view *view, struct lt_allowance *work);

    /* Both may be NULL. A probe returns false when it cannot tell, and then any key may fit. */
    void (*add_keys)(const void *compiled, struct lt_tree_keys *keys);
    bool (*probe)(struct lt_text probe, struct lt_event_view *view, struct lt_findings *findings);
};

extern const struct lt_dialect lt_topic_dialect;
extern const struct lt_dialect lt_rights_dialect;
extern const struct lt_dialect lt_tags_dialect;
extern const struct lt_dialect lt_sql_dialect;
extern const struct lt_dialect lt_xpath_dialect;
extern const struct lt_dialect lt_regex_dialect;

/* What the topic dialect compiles to. */
struct lt_patterns {
    const char *const *items;
    size_t count;
};

bool lt_patterns_match(const struct lt_patterns *patterns, const char *topic);

static inline void lt_tree_keys_add_one(struct lt_tree_keys *keys, const struct lt_dialect *dialect,
                                        struct lt_text probe, uint64_t hash)
{
    struct lt_tree_key *key = LT_PUSH(keys->arena, keys->items, keys->count);
    *key = (struct lt_tree_key){dialect, probe};
    *LT_PUSH(keys->arena, key->hashes, key->count) = hash;
}

static inline void lt_findings_add(struct lt_findings *findings, uint64_t hash)
{
    *LT_PUSH(findings->arena, findings->hashes, findings->count) = hash;
}

/* For the tree. */
void lt_selector_add_keys(const struct lt_selector *selector, struct lt_tree_keys *keys);
uint64_t lt_selector_hash(const struct lt_selector *selector);
bool lt_selectors_alike(const struct lt_selector *one, const struct lt_selector *other);

/* A `report` for lt_expression_check(), whose reporter is a struct lt_error. */
void lt_keep_first_mistake(void *first, size_t offset, const char *mistake);

#endif
