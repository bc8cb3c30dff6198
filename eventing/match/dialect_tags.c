/* `a=b, c`: tags that an event must have, with that value or with any. The text serves as its own compiled form. */
#include "eventing/match/dialect.h"

struct term {
    struct lt_text name;
    struct lt_text value;
    bool has_value;
};

static struct term take_term(struct lt_text *rest)
{
    struct lt_text text = lt_text_split(rest, ',');
    bool has_value = memchr(text.data, '=', text.size);
    struct lt_text name = lt_text_split(&text, '=');
    return (struct term){lt_text_trim(name), lt_text_trim(text), has_value};
}

/* The syntax of other languages would be read as part of a name or a value, and so match nothing. */
static const char *find_slip(struct term term)
{
    const char *semicolon = term.value.size ? memchr(term.value.data, ';', term.value.size) : NULL;
    char first = *(term.value.size ? term.value.data : " ");
    if (term.has_value && (strchr("!<>", term.name.data[term.name.size - 1]) || first == '='))
        return "tags are compared only with =; for other comparisons use an sql filter";
    if ((first == '"' || first == '\'') && term.value.size > 1 && term.value.data[term.value.size - 1] == first)
        return "write a tag's value without quotes, as in region=north";
    if (semicolon && memchr(semicolon, '=', term.value.size - (size_t)(semicolon - term.value.data)))
        return "write a comma between tags, as in region=north, size=5";
    return NULL;
}

static bool check(struct lt_text rest, struct lt_error *error)
{
    bool has_names = rest.size && !lt_text_ends_with(rest, ",");
    for (int count = 1; has_names && rest.size; count++) {
        if (count > LT_MOST_TAGS)
            return lt_fail(error, LT_LIMIT_EXCEEDED, "it names more than the limit of %d tags", LT_MOST_TAGS);
        struct term term = take_term(&rest);
        has_names = term.name.size;
        if (has_names && find_slip(term))
            return lt_fail(error, LT_INVALID_INPUT, "%s", find_slip(term));
    }
    return has_names || lt_fail(error, LT_INVALID_INPUT, "a tag has no name; write them as in region=north, urgent");
}

static void *compile(const struct lt_compilation *compilation)
{
    return check(lt_text_of(compilation->filter->text), compilation->error) ? (void *)compilation->filter->text : NULL;
}

static bool has_tag(const struct lt_value *tags, struct term term)
{
    for (size_t i = 0; tags && i < tags->record.count; i++)
        if (lt_text_is(term.name, tags->record.members[i].name))
            return !term.has_value || lt_text_equal(term.value, tags->record.members[i].value->text);
    return false;
}

static bool holds(void *text, struct lt_event_view *view, struct lt_allowance *work)
{
    (void)work;
    for (struct lt_text rest = lt_text_of(text); rest.size;)
        if (!has_tag(view->event->tags, take_term(&rest)))
            return false;
    return true;
}

static uint64_t hash_term(struct term term)
{
    uint64_t hash = lt_hash(term.name);
    return term.has_value ? lt_hash_more(lt_hash_more(hash, "=", 1), term.value.data, term.value.size) : hash;
}

/* The name is part of the hash, so one index serves every tag. */
static void add_keys(const void *text, struct lt_tree_keys *keys)
{
    for (struct lt_text rest = lt_text_of(text); rest.size;)
        lt_tree_keys_add_one(keys, &lt_tags_dialect, LT_TEXT(""), hash_term(take_term(&rest)));
}

static bool probe(struct lt_text unused, struct lt_event_view *view, struct lt_findings *findings)
{
    (void)unused;
    const struct lt_value *tags = view->event->tags;
    for (size_t i = 0; tags && i < tags->record.count; i++) {
        struct lt_text name = lt_text_of(tags->record.members[i].name);
        lt_findings_add(findings, hash_term((struct term){name}));
        lt_findings_add(findings, hash_term((struct term){name, tags->record.members[i].value->text, true}));
    }
    return true;
}

const struct lt_dialect lt_tags_dialect = {"tags", compile, holds, add_keys, probe};
