/* Compares two types field by field. Their names do not count, since only those of derived types travel. */
#include "contract/diff/comparing.h"

enum {
    LONGEST_PATH = 200,
    STEPS_PER_PAIR = 200, /* for its memory */
};

static const char *const messages[] = {"request", "reply", "fault"};

static const char *path_to(struct lt_arena *arena, const struct lt_pair *pair, const char *key)
{
    if (!key || !pair->path)
        return key ? key : pair->path;
    const char *dot = strlen(pair->path) > LONGEST_PATH ? strchr(pair->path + LONGEST_PATH / 2, '.') : NULL;
    return lt_arena_format(arena, "%s%s.%s", dot ? ".." : "", dot ? dot : pair->path, key);
}

void lt_pair_note(struct lt_comparing *comparing, struct lt_pair *pair, enum lt_harm harm, const char *key,
                  const char *format, ...)
{
    struct lt_arena *arena = comparing->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *words = lt_arena_vformat(arena, format, arguments);
    va_end(arguments);
    lt_comparing_spend(comparing, STEPS_PER_PAIR);
    if (!pair->operations)
        pair->operations = lt_list_new(arena);
    *LT_PUSH(arena, comparing->changes.all, comparing->changes.count) =
        (struct lt_change){harm, messages[pair->direction], path_to(arena, pair, key), words, pair->operations};
}

/* A change that lets the message be more than before is safe in a request, and one that lets it be less in a reply. */
static enum lt_harm harm_of(const struct lt_pair *pair, bool allows_more)
{
    return allows_more == (pair->direction == LT_IN_REQUEST) ? LT_HARM_NONE : LT_HARM_BREAKS;
}

static void queue(struct lt_comparing *comparing, struct lt_pair *outer, const char *key,
                  const struct lt_schema_type *older, const struct lt_schema_type *newer)
{
    struct lt_arena *arena = comparing->arena;
    const char *other = lt_arena_format(arena, "%p", (const void *)newer);
    struct lt_symbol symbol = {LT_SYMBOL_TYPE, {messages[outer->direction], other}, older};
    struct lt_pair *pair = lt_names_find(comparing->names, symbol);
    if (!pair) {
        pair = LT_NEW(arena, struct lt_pair);
        *pair = (struct lt_pair){older, newer, outer->direction, path_to(arena, outer, key)};
        *LT_PUSH(arena, comparing->pairs, comparing->pair_count) = lt_names_add(comparing->names, symbol, pair);
        lt_comparing_spend(comparing, STEPS_PER_PAIR);
    }
    *LT_PUSH(arena, outer->inner, outer->inner_count) = pair;
}

static void compare_presets(struct lt_comparing *comparing, struct lt_pair *pair, const char *key,
                            const struct lt_element *older, const struct lt_element *newer)
{
    struct lt_arena *arena = comparing->arena;
    const char *was = older->preset ? lt_quote(arena, lt_text_of(older->preset)) : "none";
    const char *is = newer->preset ? lt_quote(arena, lt_text_of(newer->preset)) : "none";
    bool has_changed = !lt_same(older->preset, newer->preset);
    if (older->is_fixed && newer->is_fixed && has_changed)
        lt_pair_note(comparing, pair, LT_HARM_BREAKS, key, "was fixed at %s, and is now at %s", was, is);
    else if (older->is_fixed != newer->is_fixed)
        lt_pair_note(comparing, pair, harm_of(pair, older->is_fixed), key, "is %s fixed at %s",
                     older->is_fixed ? "no longer" : "now", older->is_fixed ? was : is);
    else if (has_changed)
        lt_pair_note(comparing, pair, older->preset ? LT_HARM_MAY_BREAK : LT_HARM_NONE, key,
                     "its default was %s, and is now %s", was, is);
}

/* Built-in types are compared in each place, as one pair of them is in many that have nothing to do with each other. */
void lt_compare_elements(struct lt_comparing *comparing, struct lt_pair *outer, const char *key,
                         const struct lt_element *older, const struct lt_element *newer)
{
    if (older->is_nillable != newer->is_nillable)
        lt_pair_note(comparing, outer, harm_of(outer, newer->is_nillable), key, "can %s be nil",
                     newer->is_nillable ? "now" : "no longer");
    compare_presets(comparing, outer, key, older, newer);
    bool has_builtin = lt_same(older->type->name.ns, LT_NS_SCHEMA) || lt_same(newer->type->name.ns, LT_NS_SCHEMA);
    if (has_builtin && older->type->shape == LT_SHAPE_SIMPLE && newer->type->shape == LT_SHAPE_SIMPLE)
        lt_compare_simple(comparing, outer, key, older->type->simple, newer->type->simple);
    else
        queue(comparing, outer, key, older->type, newer->type);
}

const struct lt_schema_field *lt_same_field(const struct lt_schema_type *type, const struct lt_schema_field *field)
{
    if (field->role == LT_ROLE_WILDCARD)
        return type->wildcard_field;
    if (!field->element)
        return field->role == LT_ROLE_TEXT ? type->text_field : type->other_attributes_field;
    enum lt_symbol_space space = field->role == LT_ROLE_ELEMENT ? LT_SYMBOL_ELEMENT : LT_SYMBOL_ATTRIBUTE;
    return lt_names_find(type->schema->names, (struct lt_symbol){space, field->element->name, type});
}

/* A field with the same key, which is something else on the wire; or NULL. */
static const struct lt_schema_field *namesake(const struct lt_schema_type *type, const struct lt_schema_type *own,
                                              const struct lt_schema_field *field)
{
    const struct lt_schema_field *other =
        lt_names_find(type->schema->names, (struct lt_symbol){LT_SYMBOL_KEY, {.local = field->key}, type});
    return other && other->element && field->element && !lt_same_field(own, other) ? other : NULL;
}

static bool has_room_for(const struct lt_schema_type *type, const struct lt_schema_field *field)
{
    if (field->role == LT_ROLE_TEXT)
        return type->shape == LT_SHAPE_SIMPLE;
    return field->role == LT_ROLE_ELEMENT ? lt_schema_admits(type, field->element->name.ns)
                                          : field->role == LT_ROLE_ATTRIBUTE && type->other_attributes_field;
}

static const char *declaration_words(struct lt_arena *arena, const struct lt_schema_field *field)
{
    return lt_arena_format(arena, "the %s %s", field->role == LT_ROLE_ELEMENT ? "element" : "attribute",
                           lt_name_text(arena, field->element->name));
}

static void note_removed(struct lt_comparing *comparing, struct lt_pair *pair, const struct lt_schema_field *field)
{
    const struct lt_schema_field *other = namesake(pair->newer, pair->older, field);
    if (other)
        lt_pair_note(comparing, pair, LT_HARM_BREAKS, field->key, "was %s; is now %s",
                     declaration_words(comparing->arena, field), declaration_words(comparing->arena, other));
    else if (pair->direction != LT_IN_REQUEST && !field->element)
        lt_pair_note(comparing, pair, field->least ? LT_HARM_BREAKS : LT_HARM_NONE, field->key, "is gone");
    else if (pair->direction == LT_IN_REQUEST && has_room_for(pair->newer, field))
        lt_pair_note(comparing, pair, LT_HARM_MAY_BREAK, field->key, "is gone, and only a wildcard takes it");
    else
        lt_pair_note(comparing, pair, LT_HARM_BREAKS, field->key, "is gone");
}

static void note_added(struct lt_comparing *comparing, struct lt_pair *pair, const struct lt_schema_field *field)
{
    if (namesake(pair->older, pair->newer, field))
        return;
    if (pair->direction == LT_IN_REQUEST)
        lt_pair_note(comparing, pair, field->least ? LT_HARM_BREAKS : LT_HARM_NONE, field->key, "is new, and %s",
                     field->least ? "required" : "optional");
    else if (has_room_for(pair->older, field))
        lt_pair_note(comparing, pair, LT_HARM_NONE, field->key, "is new, where a wildcard took it");
    else
        lt_pair_note(comparing, pair, LT_HARM_MAY_BREAK, field->key, "is new, which a caller that validates refuses");
}

static const char *count_words(struct lt_arena *arena, uint32_t count)
{
    return count == LT_UNBOUNDED ? "any number" : lt_arena_format(arena, "%u", count);
}

static void compare_counts(struct lt_comparing *comparing, struct lt_pair *pair, const struct lt_schema_field *older,
                           const struct lt_schema_field *newer)
{
    if (older->least + (uint64_t)newer->least == 1)
        lt_pair_note(comparing, pair, harm_of(pair, older->least), older->key, "is now %s",
                     newer->least ? "required" : "optional");
    else if (older->least != newer->least)
        lt_pair_note(comparing, pair, harm_of(pair, newer->least < older->least), older->key,
                     "came at least %u times, and now %u", older->least, newer->least);
    if (older->most != newer->most)
        lt_pair_note(comparing, pair, harm_of(pair, newer->most > older->most), older->key,
                     "the most was %s, and is now %s", count_words(comparing->arena, older->most),
                     count_words(comparing->arena, newer->most));
}

static bool is_text_of_simple(const struct lt_pair *pair, const struct lt_schema_field *field)
{
    return field->role == LT_ROLE_TEXT && pair->older->simple && pair->newer->simple;
}

static void compare_fields(struct lt_comparing *comparing, struct lt_pair *pair)
{
    for (size_t i = 0; i < pair->older->field_count; i++) {
        const struct lt_schema_field *older = pair->older->fields[i];
        const struct lt_schema_field *newer = lt_same_field(pair->newer, older);
        if (newer)
            compare_counts(comparing, pair, older, newer);
        if (newer && older->element)
            lt_compare_elements(comparing, pair, pair->older->shape == LT_SHAPE_RECORD ? older->key : NULL,
                                older->element, newer->element);
        if (!newer && !is_text_of_simple(pair, older))
            note_removed(comparing, pair, older);
    }
    for (size_t i = 0; i < pair->newer->field_count; i++)
        if (!lt_same_field(pair->older, pair->newer->fields[i]) && !is_text_of_simple(pair, pair->newer->fields[i]))
            note_added(comparing, pair, pair->newer->fields[i]);
}

/* Whether `reader` takes each namespace that `sender` does, of those that either names and one that neither does. */
static bool admits_all(const struct lt_schema_type *sender, const struct lt_schema_type *reader)
{
    const struct lt_schema_type *const both[] = {sender, reader};
    for (size_t side = 0; side < LT_COUNT(both); side++)
        for (size_t i = 0; i < both[side]->wildcard_count; i++)
            for (size_t j = 0; j < both[side]->wildcards[i]->count; j++) {
                const char *ns = both[side]->wildcards[i]->namespaces[j];
                if (lt_schema_admits(sender, ns) && !lt_schema_admits(reader, ns))
                    return false;
            }
    return !lt_schema_admits(sender, " ") || lt_schema_admits(reader, " ");
}

static void compare_wildcards(struct lt_comparing *comparing, struct lt_pair *pair)
{
    if (!pair->older->wildcard_field || !pair->newer->wildcard_field)
        return;
    if (!admits_all(pair->older, pair->newer))
        lt_pair_note(comparing, pair, harm_of(pair, false), LT_KEY_ANY, "takes fewer namespaces");
    if (!admits_all(pair->newer, pair->older))
        lt_pair_note(comparing, pair, harm_of(pair, true), LT_KEY_ANY, "takes further namespaces");
}

static const struct lt_schema_type *same_derived(struct lt_comparing *comparing, const struct lt_schema_type *base,
                                                 const struct lt_schema_type *other)
{
    const struct lt_schema_type *type =
        lt_names_find(base->schema->names, (struct lt_symbol){LT_SYMBOL_TYPE, other->name});
    lt_comparing_spend(comparing, 1);
    return lt_schema_derives(type, base) ? type : NULL;
}

static void compare_derived(struct lt_comparing *comparing, struct lt_pair *pair)
{
    if (pair->older->is_abstract != pair->newer->is_abstract)
        lt_pair_note(comparing, pair, harm_of(pair, pair->older->is_abstract), NULL, "its type is %s abstract",
                     pair->newer->is_abstract ? "now" : "no longer");
    for (size_t i = 0; i < pair->older->derived_count; i++) {
        const struct lt_schema_type *older = pair->older->derived[i];
        const struct lt_schema_type *newer = same_derived(comparing, pair->newer, older);
        if (newer)
            queue(comparing, pair, lt_arena_format(comparing->arena, "(%s)", older->name.local), older, newer);
        else
            lt_pair_note(comparing, pair, harm_of(pair, false), NULL, "can no longer be of the type %s",
                         older->name.local);
    }
    for (size_t i = 0; i < pair->newer->derived_count; i++)
        if (!same_derived(comparing, pair->older, pair->newer->derived[i]))
            lt_pair_note(comparing, pair, harm_of(pair, true), NULL, "can now be of the type %s",
                         pair->newer->derived[i]->name.local);
}

static const char *shape_words(struct lt_arena *arena, const struct lt_schema_type *type)
{
    if (type->simple)
        return lt_simple_expectation(arena, type->simple);
    if (type->rank)
        return type->rank > 1 ? lt_arena_format(arena, "an array of %zu dimensions", type->rank) : "an array";
    return type->shape == LT_SHAPE_ANY ? "anything" : "made of elements";
}

static bool has_broken(const struct lt_comparing *comparing, size_t first_change)
{
    for (size_t i = first_change; i < comparing->changes.count; i++)
        if (comparing->changes.all[i].harm == LT_HARM_BREAKS)
            return true;
    return false;
}

void lt_compare_types(struct lt_comparing *comparing, struct lt_pair *pair)
{
    const struct lt_schema_type *older = pair->older;
    const struct lt_schema_type *newer = pair->newer;
    bool was_any = older->shape == LT_SHAPE_ANY;
    bool is_any = newer->shape == LT_SHAPE_ANY;
    if (was_any != is_any || !older->simple != !newer->simple || older->rank != newer->rank) {
        lt_pair_note(comparing, pair, was_any == is_any ? LT_HARM_BREAKS : harm_of(pair, is_any), NULL,
                     "was %s; is now %s", shape_words(comparing->arena, older), shape_words(comparing->arena, newer));
        return;
    }
    if (!lt_comparing_spend(comparing, 10 * (older->field_count + newer->field_count)))
        return;
    /* The names of an array's items mean nothing. */
    if (older->rank) {
        lt_compare_elements(comparing, pair, NULL, older->fields[0]->element, newer->fields[0]->element);
        return;
    }
    if (older->simple)
        lt_compare_simple(comparing, pair, NULL, older->simple, newer->simple);
    size_t first_change = comparing->changes.count;
    compare_fields(comparing, pair);
    /* A field that has broken would be found again among the groups. */
    if (!has_broken(comparing, first_change))
        lt_compare_groups(comparing, pair);
    lt_compare_order(comparing, pair);
    compare_wildcards(comparing, pair);
    compare_derived(comparing, pair);
}
