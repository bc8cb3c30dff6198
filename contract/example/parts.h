/* The parts of making an example. All that they make is in `arena`. */
#ifndef LT_CONTRACT_EXAMPLE_PARTS_H
#define LT_CONTRACT_EXAMPLE_PARTS_H

#include "contract/pattern/pattern.h"
#include "contract/schema.h"

/* patterns.c */

struct lt_sampler;

struct lt_sampler *lt_sampler_new(struct lt_arena *arena, const struct lt_pattern *pattern);

/* A text that should match, of about `length` characters where the pattern lets it. The attempt 0 is the plainest,
 * and each other is different. Its data is NULL where it would be too long. */
struct lt_text lt_pattern_sample(struct lt_arena *arena, const struct lt_sampler *sampler, size_t length,
                                 unsigned attempt);

/* scalars.c */

/* A value of the type, or NULL. A string is `word` if it may be. Values differ by `variant` where they easily can. */
const struct lt_value *lt_simple_example(struct lt_arena *arena, const struct lt_simple *simple, const char *word,
                                         unsigned variant);
/* About the bytes that a value of a simple type takes when it is written. */
size_t lt_example_size(const struct lt_value *value);

/* wildcards.c */

/* The part of an empty .NET DataSet that this wildcard of `holder` stands for, or NULL. */
const struct lt_value *lt_data_set_example(struct lt_arena *arena, const struct lt_schema_type *holder,
                                           const struct lt_wildcard *wildcard);

const struct lt_value *lt_made_up_element(struct lt_arena *arena, const struct lt_wildcard *wildcard);

/* costs.c */

#define LT_IMPOSSIBLE LT_UNBOUNDED

/* The fewest elements that each type needs, by which an example finds its way out of a recursion. */
struct lt_costs {
    struct lt_arena *arena;
    bool is_encoded; /* so anything can be nil */
    struct lt_names *names;
    struct lt_cost **types;
    size_t count;
};

/* Works out those of all the types that `root` can hold. */
void lt_costs_add(struct lt_costs *costs, const struct lt_schema_type *root);

/* Of the type, or of the cheapest that derives from it. */
uint32_t lt_cost_of_type(const struct lt_costs *costs, const struct lt_schema_type *type);

/* Of the type itself. */
uint32_t lt_cost_as_is(const struct lt_costs *costs, const struct lt_schema_type *type);

/* Of one occurrence. */
uint32_t lt_cost_of_term(const struct lt_costs *costs, const struct lt_particle *particle);

/* Names the field that makes the element impossible, and why. */
void lt_costs_explain(const struct lt_costs *costs, const struct lt_element *element, struct lt_error *error);

bool lt_can_be_nil(const struct lt_costs *costs, const struct lt_element *element);

/* The particle that one of a type's fields is, where the type has no `content`. */
struct lt_particle lt_particle_of(const struct lt_schema_type *type, size_t index);

#endif
