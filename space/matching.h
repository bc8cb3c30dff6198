/* When a tuple matches a template, and the keys by which each finds the other. A tuple that matches has all of the
 * template's keys. The store's index holds the keys, so the way they are made is part of its format. */
#ifndef LT_SPACE_MATCHING_H
#define LT_SPACE_MATCHING_H

#include "space/space.h"

/* A tuple, unpacked to be matched. It owns its arena, and lasts until its last user lets go. */
struct lt_candidate {
    struct lt_arena *arena;
    _Atomic size_t users;
    int64_t id;
    const char *space;
    int64_t priority;
    int64_t expires_at;
    const struct lt_value *fields;
};

/* NULL when the stored fields are damaged. */
struct lt_candidate *lt_candidate_new(const struct lt_stored_tuple *tuple);
struct lt_candidate *lt_candidate_share(struct lt_candidate *candidate);

/* Takes NULL. */
void lt_candidate_release(struct lt_candidate *candidate);

bool lt_fields_check(const struct lt_value *fields, struct lt_error *error);
bool lt_template_check(const struct lt_template *template, struct lt_error *error);

enum {
    LT_MOST_KEYS = LT_MOST_FIELDS + 2
};

/* Each fills `keys`, for fields or a template that passed its check, and returns how many there are. A template has at
 * most one key more than it has patterns. */
size_t lt_tuple_keys(const char *space, const struct lt_value *fields, int64_t keys[LT_MOST_KEYS]);
size_t lt_template_keys(const struct lt_template *template, int64_t *keys);

/* Whether all but the predicate matches. */
bool lt_template_fits(const struct lt_template *template, const struct lt_candidate *candidate);

/* And that too, whose work it adds to `spent`. */
bool lt_template_matches(const struct lt_template *template, const struct lt_candidate *candidate,
                         const struct lt_environment *environment, int64_t *spent);

#endif
