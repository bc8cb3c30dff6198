/* Compares what a WSDL says of an operation outside its schema. */
#include "contract/diff/comparing.h"

#include "contract/outline.h"

static void compare_text(struct lt_match *match, enum lt_harm harm, const char *what, const char *older,
                         const char *newer)
{
    if (!lt_same(older, newer))
        lt_operation_note(match->comparing, match->older->name, harm, "%s was %s, and is now %s", what,
                          older ? older : "none", newer ? newer : "none");
}

static bool offers(struct lt_policy_offer offer, const struct lt_alternative *alternative)
{
    for (size_t i = 0; i < offer.count; i++)
        if (lt_alternatives_equal(&offer.alternatives[i], alternative))
            return true;
    return !offer.count && lt_alternatives_equal(&(struct lt_alternative){0}, alternative);
}

static void compare_policies(struct lt_match *match)
{
    static const struct lt_alternative plain = {0};
    struct lt_arena *arena = match->comparing->arena;
    struct lt_policy_offer older = match->older->offer;
    struct lt_policy_offer newer = match->newer->offer;
    for (size_t i = 0; i < (older.count ? older.count : 1); i++) {
        const struct lt_alternative *alternative = older.count ? &older.alternatives[i] : &plain;
        const char *was = lt_alternative_words(arena, alternative);
        const char *is = lt_alternative_words(arena, newer.count ? newer.alternatives : &plain);
        if (offers(newer, alternative))
            continue;
        if (lt_same(was, is))
            lt_operation_note(match->comparing, match->older->name, LT_HARM_BREAKS,
                              "the policy asks for %s in another form", was);
        else
            lt_operation_note(match->comparing, match->older->name,
                              offers(newer, &plain) ? LT_HARM_MAY_BREAK : LT_HARM_BREAKS,
                              "the policy asked for %s, and now asks for %s", was, is);
    }
    if (older.has_mtom != newer.has_mtom)
        lt_operation_note(match->comparing, match->older->name, LT_HARM_MAY_BREAK, "the policy %s has MTOM",
                          newer.has_mtom ? "now" : "no longer");
}

static void compare_binding(struct lt_match *match)
{
    const struct lt_contract_operation *older = match->older;
    const struct lt_contract_operation *newer = match->newer;
    compare_text(match, LT_HARM_BREAKS, "the style", lt_operation_style(older), lt_operation_style(newer));
    compare_text(match, LT_HARM_BREAKS, "the action", older->action, newer->action);
    compare_text(match, newer->addressing_ns ? LT_HARM_BREAKS : LT_HARM_MAY_BREAK, "the required WS-Addressing",
                 older->addressing_ns, newer->addressing_ns);
    if (older->addressing_ns && !older->is_one_way && !newer->is_one_way)
        compare_text(match, LT_HARM_BREAKS, "the reply's action", older->reply_action, newer->reply_action);
    if (older->address && !lt_names_find(match->comparing->names, lt_address_symbol(older->address)))
        compare_text(match, LT_HARM_MAY_BREAK, "the address", older->address, newer->address);
    if (older->is_one_way != newer->is_one_way)
        lt_operation_note(match->comparing, older->name, newer->is_one_way ? LT_HARM_BREAKS : LT_HARM_MAY_BREAK,
                          "the operation is %s one-way", newer->is_one_way ? "now" : "no longer");
    compare_policies(match);
}

static void compare_body(struct lt_match *match, enum lt_direction direction, const struct lt_element *older,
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
static void compare_sets(struct lt_match *match, enum lt_direction direction, struct elements older,
                         struct elements newer)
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
            lt_operation_note(comparing, match->older->name, rules[direction].removed, "%s %s is gone",
                              rules[direction].what, lt_name_text(comparing->arena, name));
    }
    for (size_t i = 0; i < newer.count; i++)
        if (!find(comparing, older, newer.all[i]))
            lt_operation_note(comparing, match->older->name, rules[direction].added, "%s %s is new",
                              rules[direction].what, lt_name_text(comparing->arena, telling_name(newer.all[i])));
}

void lt_compare_operation(struct lt_match *match)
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
