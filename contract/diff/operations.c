/* Finds each old operation among the new, compares what is said of it outside the schema, and gathers the changes. */
#include "contract/diff/comparing.h"

#include "contract/outline.h"

enum {
    MOST_STEPS = 200 * 1000 * 1000
};

/* An old operation and its successor, with a pair for each direction that holds its messages. */
struct match {
    struct lt_comparing *comparing;
    const struct lt_contract_operation *older;
    const struct lt_contract_operation *newer;
    struct lt_pair roots[LT_IN_FAULT + 1];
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

/* The same words about several operations, or about several bindings of one, are one change. */
LT_PRINTF(4, 5)
static void note(struct lt_comparing *comparing, const char *operation, enum lt_harm harm, const char *format, ...)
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

static void compare_text(struct match *match, enum lt_harm harm, const char *what, const char *older, const char *newer)
{
    if (!lt_same(older, newer))
        note(match->comparing, match->older->name, harm, "%s was %s, and is now %s", what, older ? older : "none",
             newer ? newer : "none");
}

static bool offers(struct lt_offer offer, const struct lt_alternative *alternative)
{
    for (size_t i = 0; i < offer.count; i++)
        if (lt_alternatives_equal(&offer.alternatives[i], alternative))
            return true;
    return !offer.count && lt_alternatives_equal(&(struct lt_alternative){0}, alternative);
}

static void compare_policies(struct match *match)
{
    static const struct lt_alternative plain = {0};
    struct lt_arena *arena = match->comparing->arena;
    struct lt_offer older = match->older->offer;
    struct lt_offer newer = match->newer->offer;
    for (size_t i = 0; i < (older.count ? older.count : 1); i++) {
        const struct lt_alternative *alternative = older.count ? &older.alternatives[i] : &plain;
        const char *was = lt_alternative_words(arena, alternative);
        const char *is = lt_alternative_words(arena, newer.count ? newer.alternatives : &plain);
        if (offers(newer, alternative))
            continue;
        if (lt_same(was, is))
            note(match->comparing, match->older->name, LT_HARM_BREAKS, "the policy asks for %s in another form", was);
        else
            note(match->comparing, match->older->name, offers(newer, &plain) ? LT_HARM_MAY_BREAK : LT_HARM_BREAKS,
                 "the policy asked for %s, and now asks for %s", was, is);
    }
    if (older.has_mtom != newer.has_mtom)
        note(match->comparing, match->older->name, LT_HARM_MAY_BREAK, "the policy %s has MTOM",
             newer.has_mtom ? "now" : "no longer");
}

/* Of each address that the new contract has. */
static struct lt_symbol address_symbol(const char *address)
{
    return (struct lt_symbol){LT_SYMBOL_PORT, {.local = address}};
}

static void compare_binding(struct match *match)
{
    const struct lt_contract_operation *older = match->older;
    const struct lt_contract_operation *newer = match->newer;
    compare_text(match, LT_HARM_BREAKS, "the style", lt_operation_style(older), lt_operation_style(newer));
    compare_text(match, LT_HARM_BREAKS, "the action", older->action, newer->action);
    compare_text(match, newer->addressing_ns ? LT_HARM_BREAKS : LT_HARM_MAY_BREAK, "the required WS-Addressing",
                 older->addressing_ns, newer->addressing_ns);
    if (older->addressing_ns && !older->is_one_way && !newer->is_one_way)
        compare_text(match, LT_HARM_BREAKS, "the reply's action", older->reply_action, newer->reply_action);
    if (older->address && !lt_names_find(match->comparing->names, address_symbol(older->address)))
        compare_text(match, LT_HARM_MAY_BREAK, "the address", older->address, newer->address);
    if (older->is_one_way != newer->is_one_way)
        note(match->comparing, older->name, newer->is_one_way ? LT_HARM_BREAKS : LT_HARM_MAY_BREAK,
             "the operation is %s one-way", newer->is_one_way ? "now" : "no longer");
    compare_policies(match);
}

static void compare_body(struct match *match, enum lt_direction direction, const struct lt_element *older,
                         const struct lt_element *newer)
{
    struct lt_arena *arena = match->comparing->arena;
    bool is_unwritten = older && newer && older->is_unwritten && newer->is_unwritten;
    if (!is_unwritten)
        compare_text(match, LT_HARM_BREAKS, direction == LT_IN_REQUEST ? "the request's body" : "the reply's body",
                     older ? lt_name_text(arena, older->name) : NULL, newer ? lt_name_text(arena, newer->name) : NULL);
    /* In another namespace, each of its fields would differ too. */
    if (is_unwritten || (older && newer && lt_same(older->name.ns, newer->name.ns)))
        lt_compare_elements(match->comparing, &match->roots[direction], NULL, older, newer);
}

/* The header blocks of a message, or the faults of an operation. */
struct elements {
    const struct lt_element **all;
    size_t count;
};

static struct elements headers_of(struct lt_arena *arena, const struct lt_bound_message *message)
{
    struct elements headers = {0};
    for (size_t i = 0; message->headers && i < message->headers->type->field_count; i++)
        *LT_PUSH(arena, headers.all, headers.count) = message->headers->type->fields[i]->element;
    return headers;
}

/* Faults whose parts have types may all have one element's name, and are then known by those types. */
static const struct lt_element *find(struct lt_comparing *comparing, struct elements elements,
                                     const struct lt_element *wanted)
{
    const struct lt_element *namesake = NULL;
    size_t count = 0;
    for (size_t i = 0; i < elements.count && lt_comparing_spend(comparing, 1); i++) {
        if (!lt_name_equal(elements.all[i]->name, wanted->name))
            continue;
        namesake = elements.all[i];
        count++;
        if (lt_name_equal(namesake->type->name, wanted->type->name))
            return namesake;
    }
    return count == 1 ? namesake : NULL;
}

static struct lt_name telling_name(const struct lt_element *element)
{
    return element->name.ns || !element->type->name.local ? element->name : element->type->name;
}

/* A WSDL cannot say that a header is optional, and many are. */
static void compare_sets(struct match *match, enum lt_direction direction, struct elements older, struct elements newer)
{
    static const struct {
        const char *what;
        enum lt_harm removed;
        enum lt_harm added;
    } rules[] = {
        [LT_IN_REQUEST] = {"the request's header", LT_HARM_MAY_BREAK, LT_HARM_MAY_BREAK},
        [LT_IN_REPLY] = {"the reply's header", LT_HARM_BREAKS, LT_HARM_NONE},
        [LT_IN_FAULT] = {"the fault", LT_HARM_NONE, LT_HARM_MAY_BREAK},
    };
    struct lt_comparing *comparing = match->comparing;
    for (size_t i = 0; i < older.count; i++) {
        struct lt_name name = telling_name(older.all[i]);
        const struct lt_element *same = find(comparing, newer, older.all[i]);
        if (same)
            lt_compare_elements(
                comparing, &match->roots[direction],
                lt_arena_format(comparing->arena, "%s%s", direction == LT_IN_FAULT ? "" : "header ", name.local),
                older.all[i], same);
        else
            note(comparing, match->older->name, rules[direction].removed, "%s %s is gone", rules[direction].what,
                 lt_name_text(comparing->arena, name));
    }
    for (size_t i = 0; i < newer.count; i++)
        if (!find(comparing, older, newer.all[i]))
            note(comparing, match->older->name, rules[direction].added, "%s %s is new", rules[direction].what,
                 lt_name_text(comparing->arena, telling_name(newer.all[i])));
}

static void compare_operation(struct match *match)
{
    struct lt_arena *arena = match->comparing->arena;
    const struct lt_contract_operation *older = match->older;
    const struct lt_contract_operation *newer = match->newer;
    compare_binding(match);
    compare_body(match, LT_IN_REQUEST, older->input, newer->input);
    compare_sets(match, LT_IN_REQUEST, headers_of(arena, &older->request), headers_of(arena, &newer->request));
    if (older->is_one_way || newer->is_one_way)
        return;
    compare_body(match, LT_IN_REPLY, older->output, newer->output);
    compare_sets(match, LT_IN_REPLY, headers_of(arena, &older->reply), headers_of(arena, &newer->reply));
    compare_sets(match, LT_IN_FAULT, (struct elements){older->faults, older->fault_count},
                 (struct elements){newer->faults, newer->fault_count});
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
static struct match *match_operation(struct lt_comparing *comparing, const struct namesakes *olds, size_t rank,
                                     const struct namesakes *news)
{
    const struct lt_contract_operation *older = olds->all[rank];
    const struct lt_contract_operation *newer = successor_of(comparing, news, older, rank);
    if (!newer) {
        if (news->count)
            note(comparing, older->name, LT_HARM_BREAKS, "the binding for SOAP %s is gone", older->soap->name);
        else
            note(comparing, older->name, LT_HARM_BREAKS, "the operation is gone");
        return NULL;
    }
    struct match *match = LT_NEW(comparing->arena, struct match);
    *match = (struct match){comparing,
                            older,
                            newer,
                            {{.direction = LT_IN_REQUEST}, {.direction = LT_IN_REPLY}, {.direction = LT_IN_FAULT}}};
    compare_operation(match);
    return match;
}

/* Adds the operation to the changes of each pair that it reaches. `stack` has room for all pairs. */
static void spread(struct match *match, struct lt_pair **stack)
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
    struct match **matches = NULL;
    size_t match_count = 0;
    size_t compared = 0;
    index_operations(&comparing, older);
    index_operations(&comparing, newer);
    for (size_t i = 0; i < newer->port_count; i++)
        if (newer->ports[i].address)
            lt_names_add(comparing.names, address_symbol(newer->ports[i].address), &newer->ports[i]);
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
            note(&comparing, newer->operations[i].name, LT_HARM_NONE, "the operation is new");
    struct lt_pair **stack = LT_NEW_ARRAY(arena, struct lt_pair *, comparing.pair_count + LT_IN_FAULT + 1);
    for (size_t i = 0; i < match_count && comparing.changes.count; i++)
        if (matches[i])
            spread(matches[i], stack);
    if (comparing.steps_left < 0)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "comparing the two takes more than the limit of %d steps", MOST_STEPS);
    *changes = sorted(&comparing);
    return true;
}
