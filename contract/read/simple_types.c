/* Reads xs:simpleType: restrictions with their facets, lists and unions. */
#include "contract/read/reading.h"

#include <stdlib.h>

#include "base/scalar.h"
#include "contract/pattern/pattern.h"

enum {
    MOST_UNION_MEMBERS = 100,
};

/* A restriction while its facets are read. */
struct narrowing {
    struct lt_wsdl_reading *reading;
    struct lt_simple *simple;
    struct lt_simple unnarrowed; /* reads the facets' own values */
    const struct lt_value **choices;
    size_t choice_count;
    struct lt_buffer pattern;
    size_t pattern_count;
};

static const struct lt_simple *plain_string(const struct lt_wsdl_reading *reading)
{
    return reading->schema->scalars[LT_STRING]->simple;
}

static const struct lt_simple *simple_of(struct lt_wsdl_reading *reading, struct lt_site site,
                                         const struct lt_type_draft *draft)
{
    if (draft && draft->is_filled && draft->type->simple)
        return draft->type->simple;
    lt_reading_fail(reading, site, "this %s needs a simple type", lt_xml_local(site.node));
    return plain_string(reading);
}

static size_t read_size(struct narrowing *narrowing, struct lt_site facet, struct lt_text text)
{
    int64_t size = 0;
    if (!lt_parse_integer(text, &size) || size < 0)
        lt_reading_fail(narrowing->reading, facet, "%s: expected a count, found %s", lt_xml_local(facet.node),
                        lt_quote(narrowing->reading->scratch, text));
    return (size_t)size;
}

static const struct lt_value *read_value(struct narrowing *narrowing, struct lt_site facet, struct lt_text text)
{
    struct lt_wsdl_reading *reading = narrowing->reading;
    const struct lt_simple *simple = &narrowing->unnarrowed;
    if (simple->form >= LT_FORM_LIST)
        return lt_scalar_parse(reading->arena, LT_STRING, lt_text_trim(text));
    return lt_simple_read(reading->arena, simple, text, facet.node);
}

static void read_bound(struct narrowing *narrowing, struct lt_site facet, struct lt_text text)
{
    const char *name = lt_xml_local(facet.node);
    const struct lt_value *value = read_value(narrowing, facet, text);
    struct lt_bound *bound = name[1] == 'i' ? &narrowing->simple->lowest : &narrowing->simple->highest;
    if (value && (value->kind != LT_STRING || narrowing->simple->lexical))
        *bound = (struct lt_bound){value, .is_exclusive = strstr(name, "Exclusive") != NULL};
}

static void read_facet(struct narrowing *narrowing, struct lt_site facet, struct lt_text text)
{
    struct lt_simple *simple = narrowing->simple;
    struct lt_text name = lt_text_of(lt_xml_local(facet.node));
    if (lt_text_is(name, "enumeration")) {
        const struct lt_value *choice = read_value(narrowing, facet, text);
        if (choice)
            *LT_PUSH(narrowing->reading->arena, narrowing->choices, narrowing->choice_count) = choice;
    } else if (lt_text_is(name, "pattern")) {
        lt_buffer_format(&narrowing->pattern, "%s%s", narrowing->pattern_count++ ? "|" : "", text.data);
    } else if (lt_text_is(name, "length")) {
        simple->shortest = simple->longest = read_size(narrowing, facet, text);
    } else if (lt_text_is(name, "minLength")) {
        simple->shortest = read_size(narrowing, facet, text);
    } else if (lt_text_is(name, "maxLength")) {
        simple->longest = read_size(narrowing, facet, text);
    } else if (lt_text_is(name, "totalDigits")) {
        simple->total_digits = read_size(narrowing, facet, text);
    } else if (lt_text_is(name, "fractionDigits")) {
        simple->fraction_digits = read_size(narrowing, facet, text);
    } else if (lt_text_is(name, "whiteSpace") && !lt_text_is(text, "preserve")) {
        simple->white_space = lt_text_is(text, "replace") ? LT_SPACE_REPLACE : LT_SPACE_COLLAPSE;
    } else if (lt_text_ends_with(name, "clusive")) {
        read_bound(narrowing, facet, text);
    }
}

/* Contracts do hold patterns in other dialects. One that cannot be compiled is left to the service to check. */
static void add_pattern(struct narrowing *narrowing, struct lt_site restriction)
{
    int inherited = 0;
    for (const struct lt_schema_pattern *each = narrowing->simple->pattern; each; each = each->inherited)
        inherited++;
    if (!lt_reading_check_depth(narrowing->reading, restriction, inherited))
        return;
    struct lt_arena *arena = narrowing->reading->arena;
    struct lt_text source = lt_buffer_finish(&narrowing->pattern, arena);
    const struct lt_pattern *compiled = lt_pattern_read(arena, source);
    if (!compiled)
        return;
    struct lt_schema_pattern *pattern = LT_NEW(arena, struct lt_schema_pattern);
    *pattern = (struct lt_schema_pattern){source.data, compiled, narrowing->simple->pattern};
    narrowing->simple->pattern = pattern;
}

static int compare_choices(const void *left, const void *right, void *arena)
{
    return lt_simple_compare(arena, *(const struct lt_value *const *)left, *(const struct lt_value *const *)right);
}

const struct lt_simple *lt_read_facets(struct lt_wsdl_reading *reading, struct lt_site restriction,
                                       const struct lt_simple *base)
{
    struct lt_simple *simple = LT_NEW(reading->arena, struct lt_simple);
    *simple = *base;
    struct narrowing narrowing = {.reading = reading, .simple = simple, .unnarrowed = *base};
    narrowing.unnarrowed.has_facets = false;
    LT_EACH_ELEMENT (facet, restriction.node) {
        const char *value = lt_xml_attribute(facet, NULL, "value");
        if (value)
            read_facet(&narrowing, lt_site_at(restriction, facet), lt_text_of(value));
        simple->has_facets |= value != NULL;
    }
    if (narrowing.pattern_count)
        add_pattern(&narrowing, restriction);
    lt_buffer_free(&narrowing.pattern);
    if (narrowing.choice_count) {
        const struct lt_value *first = narrowing.choices[0];
        qsort_r(narrowing.choices, narrowing.choice_count, sizeof *narrowing.choices, compare_choices,
                reading->scratch);
        simple->choices = narrowing.choices;
        simple->choice_count = narrowing.choice_count;
        for (simple->first_choice = 0; simple->choices[simple->first_choice] != first;)
            simple->first_choice++;
    }
    return simple;
}

static void add_member(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_simple *whole,
                       const struct lt_simple *member)
{
    *LT_PUSH(reading->arena, whole->members, whole->member_count) = member;
    whole->weight += member->weight;
    if (whole->weight > 1 + MOST_UNION_MEMBERS) /* the whole weighs one itself */
        lt_reading_fail(reading, site, "this %s is made of more than the limit of %d types", lt_xml_local(site.node),
                        MOST_UNION_MEMBERS);
}

static const struct lt_simple *read_union(struct lt_wsdl_reading *reading, struct lt_site site)
{
    struct lt_simple *whole = lt_simple_new(reading->arena, LT_FORM_UNION, LT_TYPE_ANY);
    const char *references = lt_site_get(site, "memberTypes");
    struct lt_text rest = lt_text_of(references ? references : "");
    for (struct lt_text word; (word = lt_simple_next_word(&rest)).size;) {
        const struct lt_type_draft *member = lt_read_type_of(reading, site, lt_text_copy(reading->scratch, word).data);
        add_member(reading, site, whole, simple_of(reading, site, member));
    }
    LT_EACH_ELEMENT (child, site.node)
        if (lt_is_schema_element(child, "simpleType"))
            add_member(reading, site, whole, lt_read_simple_type(reading, lt_site_at(site, child)));
    return whole->member_count ? whole : plain_string(reading);
}

static const struct lt_simple *read_derivation(struct lt_wsdl_reading *reading, struct lt_site site)
{
    if (lt_is_schema_element(site.node, "union"))
        return read_union(reading, site);
    bool is_list = lt_is_schema_element(site.node, "list");
    const struct lt_type_draft *draft =
        lt_read_type_of(reading, site, lt_site_get(site, is_list ? "itemType" : "base"));
    const struct lt_simple *base = simple_of(reading, site, draft);
    if (!is_list)
        return lt_read_facets(reading, site, base);
    struct lt_simple *list = lt_simple_new(reading->arena, LT_FORM_LIST, LT_TYPE_LIST);
    add_member(reading, site, list, base);
    return list;
}

const struct lt_simple *lt_read_simple_type(struct lt_wsdl_reading *reading, struct lt_site site)
{
    const xmlNode *derivation = lt_xml_element_from(site.node->children);
    if (lt_is_schema_element(derivation, "annotation"))
        derivation = lt_xml_element_from(derivation->next);
    if (!derivation || !lt_reading_enter(reading, site))
        return plain_string(reading);
    const struct lt_simple *simple = read_derivation(reading, lt_site_at(site, derivation));
    lt_reading_leave(reading);
    return simple;
}
