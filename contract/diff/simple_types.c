/* Whether every text of one simple type is a text of another. Where that cannot be told, as of two patterns, the answer
 * is no. */
#include "contract/diff/comparing.h"

enum {
    MOST_CHOICES_SHOWN = 8
};

enum breadth {
    NO_NUMBER,
    WHOLE,
    DECIMAL,
    FLOATING,
};

static enum breadth breadth_of(const struct lt_simple *simple)
{
    if (simple->form == LT_FORM_INTEGER || simple->kind == LT_TYPE_INT || simple->kind == LT_TYPE_LONG)
        return WHOLE;
    return simple->kind == LT_TYPE_DECIMAL ? DECIMAL : simple->kind == LT_TYPE_DOUBLE ? FLOATING : NO_NUMBER;
}

/* `side` is 1 for the lower bound and -1 for the upper one. Those of a whole number become inclusive. */
static struct lt_bound bound_of(struct lt_arena *arena, const struct lt_simple *simple, int side)
{
    struct lt_bound bound = side > 0 ? simple->lowest : simple->highest;
    if (!bound.value && simple->kind == LT_TYPE_INT)
        bound.value = lt_value_long(arena, side > 0 ? INT32_MIN : INT32_MAX);
    if (!bound.value && simple->kind == LT_TYPE_LONG)
        bound.value = lt_value_long(arena, side > 0 ? INT64_MIN : INT64_MAX);
    if (bound.is_exclusive && breadth_of(simple) == WHOLE && bound.value && bound.value->kind == LT_LONG &&
        bound.value->integer != (side > 0 ? INT64_MAX : INT64_MIN))
        bound = (struct lt_bound){lt_value_long(arena, bound.value->integer + side)};
    return bound;
}

static bool keeps_bound(struct lt_arena *arena, const struct lt_simple *sender, const struct lt_simple *reader,
                        int side)
{
    struct lt_bound sent = bound_of(arena, sender, side);
    struct lt_bound read = bound_of(arena, reader, side);
    if (!read.value || !sent.value)
        return !read.value;
    if (read.value->kind == LT_DOUBLE)
        sent.value = lt_simple_read(arena, &(struct lt_simple){.kind = LT_TYPE_DOUBLE},
                                    lt_simple_text(arena, sender, sent.value), NULL);
    int order = sent.value ? lt_simple_compare(arena, sent.value, read.value) * side : -1;
    return order > 0 || (order == 0 && (sent.is_exclusive || !read.is_exclusive));
}

static bool has_pattern(const struct lt_simple *simple, const char *source)
{
    const struct lt_schema_pattern *pattern = simple->pattern;
    while (pattern && !lt_same(pattern->source, source))
        pattern = pattern->inherited;
    return pattern != NULL;
}

static bool keeps_facets(struct lt_arena *arena, const struct lt_simple *sender, const struct lt_simple *reader)
{
    for (const struct lt_schema_pattern *pattern = reader->pattern; pattern; pattern = pattern->inherited)
        if (!has_pattern(sender, pattern->source))
            return false;
    return !reader->choice_count && sender->shortest >= reader->shortest && sender->longest <= reader->longest &&
           sender->total_digits <= reader->total_digits &&
           (breadth_of(sender) == WHOLE || sender->fraction_digits <= reader->fraction_digits) &&
           keeps_bound(arena, sender, reader, 1) && keeps_bound(arena, sender, reader, -1);
}

static bool takes_any_text(const struct lt_simple *simple)
{
    return simple->form == LT_FORM_SCALAR && simple->kind == LT_TYPE_STRING && !simple->lexical && !simple->pattern &&
           !simple->choice_count && !simple->shortest && simple->longest == SIZE_MAX;
}

static bool takes_choice(struct lt_arena *arena, const struct lt_simple *sender, const struct lt_value *choice,
                         const struct lt_simple *reader)
{
    if (sender->form == LT_FORM_QNAME)
        return lt_simple_fit(arena, &reader, choice);
    return lt_simple_read(arena, reader,
                          choice->kind == LT_STRING ? choice->text : lt_simple_text(arena, sender, choice), NULL);
}

/* A list of the sender's choices that the reader refuses. One that the sender's other facets rule out is never sent. */
static const struct lt_value *refused_choices(struct lt_comparing *comparing, const struct lt_simple *sender,
                                              const struct lt_simple *reader)
{
    struct lt_arena *arena = comparing->arena;
    struct lt_value *refused = lt_list_new(arena);
    for (size_t i = 0; i < sender->choice_count && lt_comparing_spend(comparing, 10 * reader->weight); i++) {
        const struct lt_value *choice = sender->choices[i];
        if (!takes_choice(arena, sender, choice, reader) && lt_comparing_spend(comparing, 10 * sender->weight) &&
            takes_choice(arena, sender, choice, sender))
            lt_list_add(arena, refused, choice);
    }
    return refused;
}

static struct lt_simple without_facets(const struct lt_simple *whole)
{
    return (struct lt_simple){
        .form = whole->form,
        .kind = whole->kind,
        .members = whole->members,
        .member_count = whole->member_count,
        .weight = whole->weight,
        .longest = SIZE_MAX,
        .total_digits = SIZE_MAX,
        .fraction_digits = SIZE_MAX,
    };
}

static bool is_taken(struct lt_comparing *comparing, const struct lt_simple *sender, const struct lt_simple *reader);

static bool is_taken_by_a_member(struct lt_comparing *comparing, const struct lt_simple *sender,
                                 const struct lt_simple *reader)
{
    for (size_t i = 0; i < reader->member_count; i++)
        if (is_taken(comparing, sender, reader->members[i]))
            return true;
    return false;
}

/* Unions nest no deeper than the limit on their members. */
static bool is_taken(struct lt_comparing *comparing, const struct lt_simple *sender, const struct lt_simple *reader)
{
    if (takes_any_text(reader) || !lt_comparing_spend(comparing, 1))
        return true;
    if (sender->choice_count)
        return !refused_choices(comparing, sender, reader)->list.count;
    if (sender->form == LT_FORM_UNION) {
        bool are_facets_kept = reader->form == LT_FORM_UNION && keeps_facets(comparing->arena, sender, reader);
        /* Its members, one by one, do not have its facets. */
        if (are_facets_kept && sender->has_facets && is_taken_by_a_member(comparing, sender, reader))
            return true;
        struct lt_simple bare = are_facets_kept ? without_facets(reader) : *reader;
        for (size_t i = 0; i < sender->member_count; i++)
            if (!is_taken(comparing, sender->members[i], &bare))
                return false;
        return true;
    }
    if (!keeps_facets(comparing->arena, sender, reader))
        return false;
    if (reader->form == LT_FORM_UNION)
        return is_taken_by_a_member(comparing, sender, reader);
    if (sender->form == LT_FORM_LIST && reader->form == LT_FORM_LIST)
        return is_taken(comparing, sender->members[0], reader->members[0]);
    if (breadth_of(sender) && breadth_of(reader))
        return breadth_of(sender) <= breadth_of(reader);
    return sender->form == reader->form && sender->kind == reader->kind &&
           (!reader->lexical || reader->lexical == sender->lexical);
}

static void note_choices(struct lt_comparing *comparing, struct lt_pair *pair, const char *key,
                         const struct lt_value *choices, bool are_new)
{
    struct lt_buffer out = {0};
    size_t count = choices->list.count;
    for (size_t i = 0; i < count && i < MOST_CHOICES_SHOWN; i++)
        lt_buffer_format(&out, "%s%s", i ? ", " : "", lt_value_describe(comparing->arena, choices->list.items[i]));
    if (count > MOST_CHOICES_SHOWN)
        lt_buffer_format(&out, " and %zu more", count - MOST_CHOICES_SHOWN);
    if (count)
        lt_pair_note(comparing, pair, are_new == (pair->direction == LT_IN_REQUEST) ? LT_HARM_NONE : LT_HARM_BREAKS,
                     key, "%s %s", are_new ? "can now be" : "can no longer be", lt_buffer_string(&out));
    lt_buffer_free(&out);
}

void lt_compare_simple(struct lt_comparing *comparing, struct lt_pair *pair, const char *key,
                       const struct lt_simple *older, const struct lt_simple *newer)
{
    if (older->choice_count && newer->choice_count) {
        note_choices(comparing, pair, key, refused_choices(comparing, older, newer), false);
        note_choices(comparing, pair, key, refused_choices(comparing, newer, older), true);
        return;
    }
    bool is_wider = is_taken(comparing, older, newer);
    bool is_narrower = is_taken(comparing, newer, older);
    if (is_wider && is_narrower)
        return;
    lt_pair_note(comparing, pair,
                 (pair->direction == LT_IN_REQUEST ? is_wider : is_narrower) ? LT_HARM_NONE : LT_HARM_BREAKS, key,
                 "was %s; is now %s", lt_simple_expectation(comparing->arena, older),
                 lt_simple_expectation(comparing->arena, newer));
}
