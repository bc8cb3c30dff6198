#include "eventing/match/dialect.h"
#include "eventing/topic.h"

/* The cheapest first, which is the order in which a selector tests its filters. */
static const struct lt_dialect *const dialects[] = {
    &lt_topic_dialect, &lt_rights_dialect, &lt_tags_dialect, &lt_sql_dialect, &lt_xpath_dialect, &lt_regex_dialect,
};

struct condition {
    size_t rank; /* in `dialects` */
    void *compiled;
};

struct lt_selector {
    const struct lt_value *filters;
    const struct lt_environment *environment;
    const struct lt_patterns *patterns;
    size_t count;
    struct condition conditions[];
};

void lt_filters_add(struct lt_arena *arena, struct lt_value *filters, const struct lt_filter *filter)
{
    struct lt_value *record = lt_record_new(arena);
    lt_record_add(arena, record, "dialect", lt_value_string(arena, filter->dialect));
    lt_record_add(arena, record, "text", lt_value_string(arena, filter->text));
    lt_record_add(arena, record, "namespaces", lt_value_copy(arena, filter->namespaces));
    lt_record_add(arena, record, "variables", lt_value_copy(arena, filter->variables));
    lt_record_add(arena, record, "envelope", filter->may_read_envelope ? lt_value_boolean(true) : NULL);
    lt_list_add(arena, filters, record);
}

static const struct lt_value *record_in(const struct lt_value *record, const char *name)
{
    const struct lt_value *member = lt_record_get(record, name);
    return member && member->kind == LT_RECORD ? member : NULL;
}

static bool read_filter(const struct lt_value *record, struct lt_filter *filter, struct lt_error *error)
{
    *filter = (struct lt_filter){lt_record_string(record, "dialect"), lt_record_string(record, "text"),
                                 record_in(record, "namespaces"), record_in(record, "variables"),
                                 lt_record_get(record, "envelope") != NULL};
    if (!filter->dialect || !filter->text)
        return lt_fail(error, LT_INVALID_INPUT, "a filter needs a dialect and a text");
    if (strlen(filter->text) > LT_LONGEST_FILTER)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "the filter is longer than the limit of %d bytes", LT_LONGEST_FILTER);
    return lt_is_utf8(lt_text_of(filter->text)) || lt_fail(error, LT_INVALID_INPUT, "the filter is not UTF-8");
}

static bool find_dialect(const char *name, size_t *rank, struct lt_error *error)
{
    const char *known = "";
    for (*rank = 0; *rank < LT_COUNT(dialects); ++*rank)
        if (lt_same(dialects[*rank]->name, name))
            return true;
    for (size_t i = 0; i < LT_COUNT(dialects); i++)
        if (dialects[i] != &lt_rights_dialect)
            known = lt_arena_format(error->arena, "%s%s%s", known, i ? ", " : "", dialects[i]->name);
    return lt_fail(error, LT_INVALID_INPUT, "there is no filter dialect %s; use one of %s",
                   lt_quote(error->arena, lt_text_of(name)), known);
}

static bool add_condition(struct lt_arena *arena, struct lt_selector *selector, const struct lt_value *record,
                          struct lt_error *error)
{
    struct lt_filter filter;
    size_t rank;
    if (selector->count == LT_MOST_FILTERS)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "there are more than the limit of %d filters", LT_MOST_FILTERS);
    if (!read_filter(record, &filter, error) || !find_dialect(filter.dialect, &rank, error))
        return false;
    struct lt_compilation compilation = {&filter, selector->environment, arena, lt_arena_new(), error};
    void *compiled = dialects[rank]->compile(&compilation);
    lt_arena_free(compilation.scratch);
    if (!compiled) {
        if (error->kind != LT_LIMIT_EXCEEDED)
            lt_error_recast(error, LT_INVALID_INPUT);
        lt_error_locate(error, "the %s filter", filter.dialect);
        return false;
    }
    size_t place = selector->count++;
    for (; place && selector->conditions[place - 1].rank > rank; place--)
        selector->conditions[place] = selector->conditions[place - 1];
    selector->conditions[place] = (struct condition){rank, compiled};
    return true;
}

static bool is_about_topic(const struct lt_selector *selector, size_t index)
{
    return index < selector->count && dialects[selector->conditions[index].rank] == &lt_topic_dialect;
}

/* Grows with the levels that the widest of the patterns fixes. */
static int narrowness(const struct lt_patterns *patterns)
{
    int least = INT32_MAX;
    for (size_t i = 0; i < patterns->count; i++) {
        int score = 0;
        for (struct lt_text rest = lt_text_of(patterns->items[i]); rest.size;) {
            struct lt_text level = lt_text_split(&rest, '/');
            score += lt_text_is(level, "**") ? -1 : lt_text_is(level, "*") ? 0 : 2;
        }
        least = score < least ? score : least;
    }
    return least;
}

static const struct lt_patterns *narrowest_patterns(const struct lt_selector *selector)
{
    static const char *const all[] = {LT_ALL_TOPICS};
    static const struct lt_patterns all_topics = {all, LT_COUNT(all)};
    const struct lt_patterns *best = &all_topics;
    for (size_t i = 0; is_about_topic(selector, i); i++)
        if (i == 0 || narrowness(selector->conditions[i].compiled) > narrowness(best))
            best = selector->conditions[i].compiled;
    return best;
}

struct lt_selector *lt_selector_compile(struct lt_arena *arena, const struct lt_value *filters,
                                        const struct lt_environment *environment, size_t *bad, struct lt_error *error)
{
    filters = filters ? filters : &lt_empty_list;
    struct lt_selector *selector =
        lt_arena_allocate(arena, sizeof *selector + filters->list.count * sizeof(struct condition));
    selector->filters = filters;
    selector->environment = environment;
    for (size_t i = 0; i < filters->list.count; i++) {
        if (add_condition(arena, selector, filters->list.items[i], error))
            continue;
        if (bad)
            *bad = i;
        return NULL;
    }
    selector->patterns = narrowest_patterns(selector);
    return selector;
}

const char *const *lt_selector_patterns(const struct lt_selector *selector, size_t *count)
{
    *count = selector->patterns->count;
    return selector->patterns->items;
}

const char *lt_selector_sole_topic(const struct lt_selector *selector)
{
    const struct lt_patterns *patterns = selector->patterns;
    return patterns->count == 1 && lt_pattern_is_topic(patterns->items[0]) ? patterns->items[0] : NULL;
}

bool lt_selector_covers(const struct lt_selector *selector, const char *topic)
{
    for (size_t i = 0; is_about_topic(selector, i); i++)
        if (!lt_patterns_match(selector->conditions[i].compiled, topic))
            return false;
    return is_about_topic(selector, 0) || lt_patterns_match(selector->patterns, topic);
}

enum lt_selection lt_selector_test(struct lt_selector *selector, struct lt_event_view *view)
{
    if (!lt_selector_covers(selector, view->event->topic))
        return LT_PASSED_OVER;
    struct lt_allowance work = {0};
    for (size_t i = 0; i < selector->count; i++) {
        if (is_about_topic(selector, i))
            continue;
        if (i == 0 || is_about_topic(selector, i - 1))
            work = lt_view_allowance(view);
        bool holds = dialects[selector->conditions[i].rank]->holds(selector->conditions[i].compiled, view, &work);
        if (lt_allowance_is_spent(&work))
            return LT_CUT_OFF;
        if (!holds)
            return LT_PASSED_OVER;
    }
    return LT_SELECTED;
}

void lt_selector_add_keys(const struct lt_selector *selector, struct lt_tree_keys *keys)
{
    for (size_t i = 0; i < selector->count; i++)
        if (dialects[selector->conditions[i].rank]->add_keys)
            dialects[selector->conditions[i].rank]->add_keys(selector->conditions[i].compiled, keys);
}

static uint64_t hash_value(uint64_t hash, const struct lt_value *value)
{
    hash = lt_hash_more(hash, &value->kind, sizeof value->kind);
    for (size_t i = 0; value->kind == LT_LIST && i < value->list.count; i++)
        hash = hash_value(hash, value->list.items[i]);
    for (size_t i = 0; value->kind == LT_RECORD && i < value->record.count; i++) {
        const struct lt_member *member = &value->record.members[i];
        hash = hash_value(lt_hash_more(hash, member->name, strlen(member->name)), member->value);
    }
    if (value->kind == LT_BOOLEAN)
        return lt_hash_more(hash, &value->boolean, sizeof value->boolean);
    if (value->kind == LT_DOUBLE && value->digits)
        return lt_hash_more(hash, value->digits, strlen(value->digits));
    if (value->kind == LT_LONG || value->kind == LT_DOUBLE)
        return lt_hash_more(hash, &value->integer, sizeof value->integer);
    return lt_kind_has_text(value->kind) ? lt_hash_more(hash, value->text.data, value->text.size) : hash;
}

uint64_t lt_selector_hash(const struct lt_selector *selector)
{
    return hash_value(lt_hash(LT_TEXT("")), selector->filters);
}

bool lt_selectors_alike(const struct lt_selector *one, const struct lt_selector *other)
{
    return one->environment == other->environment && lt_value_identical(one->filters, other->filters);
}
