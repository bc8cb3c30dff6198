/* Finds each old operation among the new, and gathers the changes. */
#include "contract/diff/comparing.h"

enum {
    MOST_STEPS = 200 * 1000 * 1000
};

struct namesakes {
    const struct lt_contract_operation **all;
    size_t count;
};

static void add_operation(struct lt_comparing *comparing, struct lt_value *operations, const char *name)
{
    struct lt_symbol symbol = {LT_SYMBOL_OPERATION, {.local = name}, operations};
    if (lt_names_find(comparing->names, symbol))
        return;
    lt_names_add(comparing->names, symbol, name);
    lt_list_add(comparing->arena, operations, lt_value_string(comparing->arena, name));
    lt_comparing_spend(comparing, 100);
}

void lt_operation_note(struct lt_comparing *comparing, const char *operation, enum lt_harm harm, const char *format,
                       ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *words = lt_arena_vformat(comparing->arena, format, arguments);
    va_end(arguments);
    struct lt_value *operations = lt_names_add(comparing->names, (struct lt_symbol){LT_SYMBOL_KEY, {.local = words}},
                                               lt_list_new(comparing->arena));
    if (!operations->list.count)
        *LT_PUSH(comparing->arena, comparing->changes.all, comparing->changes.count) =
            (struct lt_change){harm, .words = words, .operations = operations};
    add_operation(comparing, operations, operation);
}

static struct namesakes *namesakes_of(struct lt_comparing *comparing, const struct lt_contract *contract,
                                      const char *name)
{
    return lt_names_add(comparing->names, (struct lt_symbol){LT_SYMBOL_OPERATION, {.local = name}, contract},
                        LT_NEW(comparing->arena, struct namesakes));
}

static void index_operations(struct lt_comparing *comparing, const struct lt_contract *contract)
{
    for (size_t i = 0; i < contract->operation_count; i++) {
        struct namesakes *namesakes = namesakes_of(comparing, contract, contract->operations[i].name);
        *LT_PUSH(comparing->arena, namesakes->all, namesakes->count) = &contract->operations[i];
    }
}

static size_t field_count_of(const struct lt_contract_operation *operation)
{
    return operation->input ? operation->input->type->field_count : 0;
}

/* A binding's name does not travel, so it only tells between several that have the operation. So do the traits of the
 * request, where the operation is overloaded. */
static const struct lt_contract_operation *successor_of(struct lt_comparing *comparing, const struct namesakes *newer,
                                                        const struct lt_contract_operation *older, size_t rank)
{
    const struct lt_contract_operation *best = NULL;
    int best_score = -1;
    for (size_t i = 0; i < newer->count && lt_comparing_spend(comparing, 10); i++) {
        const struct lt_contract_operation *each = newer->all[i];
        int score = 16 * lt_same(each->binding, older->binding) +
                    8 * lt_name_equal(lt_contract_request_name(each), lt_contract_request_name(older)) +
                    4 * lt_same(each->action, older->action) + 2 * (field_count_of(each) == field_count_of(older)) +
                    (i == rank);
        if (each->soap == older->soap && score > best_score) {
            best = each;
            best_score = score;
        }
    }
    return best;
}

/* NULL where the operation has no successor. */
static struct lt_match *match_operation(struct lt_comparing *comparing, const struct namesakes *olds, size_t rank,
                                        const struct namesakes *news)
{
    const struct lt_contract_operation *older = olds->all[rank];
    const struct lt_contract_operation *newer = successor_of(comparing, news, older, rank);
    if (!newer) {
        if (news->count)
            lt_operation_note(comparing, older->name, LT_HARM_BREAKS, "the binding for SOAP %s is gone",
                              older->soap->name);
        else
            lt_operation_note(comparing, older->name, LT_HARM_BREAKS, "the operation is gone");
        return NULL;
    }
    struct lt_match *match = LT_NEW(comparing->arena, struct lt_match);
    *match = (struct lt_match){comparing,
                               older,
                               newer,
                               {{.direction = LT_IN_REQUEST}, {.direction = LT_IN_REPLY}, {.direction = LT_IN_FAULT}}};
    lt_compare_operation(match);
    return match;
}

/* Adds the operation to the changes of each pair that it reaches. `stack` has room for all pairs. */
static void spread(struct lt_match *match, struct lt_pair **stack)
{
    size_t count = 0;
    for (size_t i = 0; i < LT_COUNT(match->roots); i++)
        stack[count++] = &match->roots[i];
    while (count) {
        struct lt_pair *pair = stack[--count];
        if (pair->operations)
            add_operation(match->comparing, pair->operations, match->older->name);
        for (size_t i = 0; i < pair->inner_count && lt_comparing_spend(match->comparing, 1); i++) {
            if (pair->inner[i]->visitor != match)
                stack[count++] = pair->inner[i];
            pair->inner[i]->visitor = match;
        }
    }
}

/* Each binding of an operation can have found the same. */
static struct lt_changes sorted(struct lt_comparing *comparing)
{
    struct lt_changes result = {0};
    for (enum lt_harm harm = LT_HARM_BREAKS; harm <= LT_HARM_NONE; harm++)
        for (size_t i = 0; i < comparing->changes.count; i++) {
            const struct lt_change *change = &comparing->changes.all[i];
            if (change->harm != harm)
                continue;
            const char *all =
                lt_arena_format(comparing->arena, "%s %s %s", change->operations->list.items[0]->text.data,
                                change->path ? change->path : "", change->words);
            if (lt_names_add(comparing->names, (struct lt_symbol){LT_SYMBOL_MESSAGE, {change->message, all}}, change) ==
                change)
                *LT_PUSH(comparing->arena, result.all, result.count) = *change;
        }
    return result;
}

bool lt_contract_diff(struct lt_arena *arena, const struct lt_contract *older, const struct lt_contract *newer,
                      struct lt_changes *changes, struct lt_error *error)
{
    struct lt_comparing comparing = {arena, lt_names_new(arena), .steps_left = MOST_STEPS};
    struct lt_match **matches = NULL;
    size_t match_count = 0;
    size_t compared = 0;
    index_operations(&comparing, older);
    index_operations(&comparing, newer);
    for (size_t i = 0; i < newer->port_count; i++)
        if (newer->ports[i].address)
            lt_names_add(comparing.names, lt_address_symbol(newer->ports[i].address), &newer->ports[i]);
    for (size_t i = 0; i < older->operation_count; i++) {
        const char *name = older->operations[i].name;
        const struct namesakes *olds = namesakes_of(&comparing, older, name);
        for (size_t rank = 0; olds->all[0] == &older->operations[i] && rank < olds->count; rank++)
            *LT_PUSH(arena, matches, match_count) =
                match_operation(&comparing, olds, rank, namesakes_of(&comparing, newer, name));
        while (compared < comparing.pair_count && comparing.steps_left >= 0)
            lt_compare_types(&comparing, comparing.pairs[compared++]);
    }
    for (size_t i = 0; i < newer->operation_count; i++)
        if (!namesakes_of(&comparing, older, newer->operations[i].name)->count)
            lt_operation_note(&comparing, newer->operations[i].name, LT_HARM_NONE, "the operation is new");
    struct lt_pair **stack = LT_NEW_ARRAY(arena, struct lt_pair *, comparing.pair_count + LT_IN_FAULT + 1);
    for (size_t i = 0; i < match_count && comparing.changes.count; i++)
        if (matches[i])
            spread(matches[i], stack);
    if (comparing.steps_left < 0)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "comparing the two takes more than the limit of %d steps", MOST_STEPS);
    *changes = sorted(&comparing);
    return true;
}
