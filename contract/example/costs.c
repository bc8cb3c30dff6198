/* Finds the fewest elements that each type needs. All start as impossible, and are lowered until none changes. */
#include "contract/example/parts.h"

enum {
    MOST_ROUNDS = 256, /* each reaches at least one level deeper */
    DEEPEST_EXPLAINED = 20,
};

struct lt_cost {
    const struct lt_schema_type *type;
    bool has_scalars; /* its text and its required attributes have values */
    uint32_t as_is;
    uint32_t least;
};

static struct lt_symbol symbol_of(const struct lt_schema_type *type)
{
    return (struct lt_symbol){LT_SYMBOL_TYPE, {.local = ""}, type};
}

static void meet(struct lt_costs *costs, const struct lt_schema_type *type)
{
    if (lt_names_find(costs->names, symbol_of(type)))
        return;
    struct lt_cost *cost = LT_NEW(costs->arena, struct lt_cost);
    *cost = (struct lt_cost){type, true, LT_IMPOSSIBLE, LT_IMPOSSIBLE};
    lt_names_add(costs->names, symbol_of(type), cost);
    *LT_PUSH(costs->arena, costs->types, costs->count) = cost;
}

static void explore(struct lt_costs *costs, struct lt_cost *cost)
{
    const struct lt_schema_type *type = cost->type;
    cost->has_scalars = !type->simple || lt_simple_example(costs->arena, type->simple, "text", 0);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct lt_schema_field *field = type->fields[i];
        if (field->role == LT_ROLE_ELEMENT)
            meet(costs, field->element->type);
        else if (field->role == LT_ROLE_ATTRIBUTE && field->least && !field->element->is_fixed)
            cost->has_scalars &= lt_simple_example(costs->arena, field->element->type->simple, "text", 0) != NULL;
    }
    for (size_t i = 0; i < type->derived_count; i++)
        meet(costs, type->derived[i]);
}

uint32_t lt_cost_of_type(const struct lt_costs *costs, const struct lt_schema_type *type)
{
    return ((const struct lt_cost *)lt_names_find(costs->names, symbol_of(type)))->least;
}

uint32_t lt_cost_as_is(const struct lt_costs *costs, const struct lt_schema_type *type)
{
    return ((const struct lt_cost *)lt_names_find(costs->names, symbol_of(type)))->as_is;
}

/* A nil element is written without attributes. */
bool lt_can_be_nil(const struct lt_costs *costs, const struct lt_element *element)
{
    if ((!element->is_nillable && !costs->is_encoded) || element->is_fixed)
        return false;
    const struct lt_schema_type *type = lt_schema_concrete(element->type);
    if (!type)
        return false;
    for (size_t i = type->child_field_count; i < type->field_count; i++)
        if (type->fields[i]->least)
            return false;
    return true;
}

static uint32_t cost_of_particle(const struct lt_costs *costs, const struct lt_particle *particle)
{
    return particle->least ? lt_count_of((uint64_t)particle->least * lt_cost_of_term(costs, particle)) : 0;
}

uint32_t lt_cost_of_term(const struct lt_costs *costs, const struct lt_particle *particle)
{
    if (particle->field) {
        const struct lt_element *element = particle->field->element;
        if (element && element->is_abstract)
            return LT_IMPOSSIBLE;
        if (!element || element->is_fixed || lt_can_be_nil(costs, element))
            return 1;
        return lt_count_of(1 + (uint64_t)lt_cost_of_type(costs, element->type));
    }
    bool is_choice = particle->kind == LT_PARTICLE_CHOICE;
    uint32_t whole = is_choice ? LT_IMPOSSIBLE : 0;
    for (size_t i = 0; i < particle->child_count; i++) {
        uint32_t cost = cost_of_particle(costs, &particle->children[i]);
        if (!is_choice)
            whole = lt_count_of((uint64_t)whole + cost);
        else if (cost < whole)
            whole = cost;
    }
    return whole;
}

struct lt_particle lt_particle_of(const struct lt_schema_type *type, size_t index)
{
    const struct lt_schema_field *field = type->fields[index];
    return (struct lt_particle){field->element ? LT_PARTICLE_ELEMENT : LT_PARTICLE_WILDCARD,
                                field->least,
                                field->most,
                                field->element,
                                field->element ? NULL : type->wildcards[0],
                                field};
}

static bool lower(const struct lt_costs *costs, struct lt_cost *cost)
{
    const struct lt_schema_type *type = cost->type;
    uint64_t content = type->content ? cost_of_particle(costs, type->content) : 0;
    for (size_t i = 0; !type->content && i < type->child_field_count; i++) {
        struct lt_particle particle = lt_particle_of(type, i);
        content += cost_of_particle(costs, &particle);
    }
    cost->as_is = type->is_abstract || !cost->has_scalars ? LT_IMPOSSIBLE : lt_count_of(content);
    uint32_t before = cost->least;
    cost->least = cost->as_is;
    for (size_t i = 0; i < type->derived_count; i++)
        if (lt_cost_of_type(costs, type->derived[i]) < cost->least)
            cost->least = lt_cost_of_type(costs, type->derived[i]);
    return cost->least != before;
}

void lt_costs_add(struct lt_costs *costs, const struct lt_schema_type *root)
{
    size_t first = costs->count;
    meet(costs, root);
    for (size_t i = first; i < costs->count; i++)
        explore(costs, costs->types[i]);
    bool has_changed = true;
    for (int round = 0; has_changed && round < MOST_ROUNDS; round++) {
        has_changed = false;
        for (size_t i = costs->count; i-- > first;)
            has_changed |= lower(costs, costs->types[i]);
    }
}

/* The first that is impossible of the elements which the particle needs, or NULL. */
static const struct lt_element *culprit_in(const struct lt_costs *costs, const struct lt_particle *particle)
{
    if (cost_of_particle(costs, particle) != LT_IMPOSSIBLE)
        return NULL;
    const struct lt_element *culprit = particle->field ? particle->field->element : NULL;
    for (size_t i = 0; !culprit && i < particle->child_count; i++)
        culprit = culprit_in(costs, &particle->children[i]);
    return culprit;
}

static const struct lt_element *culprit_of(const struct lt_costs *costs, const struct lt_schema_type *type)
{
    const struct lt_element *culprit = type->content ? culprit_in(costs, type->content) : NULL;
    for (size_t i = 0; !culprit && i < type->field_count; i++) {
        const struct lt_schema_field *field = type->fields[i];
        if (field->role == LT_ROLE_ATTRIBUTE && field->least &&
            !lt_simple_example(costs->arena, field->element->type->simple, "text", 0))
            culprit = field->element;
        if (field->role == LT_ROLE_ELEMENT && !type->content) {
            struct lt_particle particle = lt_particle_of(type, i);
            culprit = culprit_in(costs, &particle);
        }
    }
    return culprit;
}

void lt_costs_explain(const struct lt_costs *costs, const struct lt_element *element, struct lt_error *error)
{
    struct lt_names *seen = lt_names_new(costs->arena);
    const char *path = element->name.local;
    const char *cause = NULL;
    for (int depth = 0; !cause; depth++) {
        const struct lt_schema_type *type = lt_schema_concrete(element->type);
        const struct lt_element *culprit = type ? culprit_of(costs, type) : NULL;
        if (!type || element->is_abstract)
            cause = "is abstract, and nothing stands for it";
        else if (lt_names_find(seen, symbol_of(type)))
            cause = "must hold itself, without end";
        else if (!culprit && type->simple)
            cause = lt_arena_format(costs->arena, "must be %s, and no such value was found",
                                    lt_simple_expectation(costs->arena, type->simple));
        else if (!culprit || depth == DEEPEST_EXPLAINED)
            cause = "must hold too many elements";
        else
            path = lt_arena_format(costs->arena, "%s.%s", path, (element = culprit)->name.local);
        lt_names_add(seen, symbol_of(type), costs);
    }
    lt_error_set(error, LT_INVALID_INPUT, "no example can be made: %s %s", path, cause);
}
