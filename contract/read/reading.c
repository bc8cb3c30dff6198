#include "contract/read/reading.h"

enum {
    DEEPEST = 100,
    MOST_STEPS = 1000000,
    MOST_MEGABYTES = 256,
};

static const char *file_of(struct lt_wsdl_reading *reading, struct lt_site site)
{
    return site.document->location ? lt_location_shown(reading->scratch, site.document->location) : "the WSDL";
}

void lt_reading_fail(struct lt_wsdl_reading *reading, struct lt_site site, const char *format, ...)
{
    if (reading->has_failed)
        return;
    reading->has_failed = true;
    va_list arguments;
    va_start(arguments, format);
    lt_error_vset(reading->error, LT_INVALID_INPUT, format, arguments);
    va_end(arguments);
    lt_error_locate(reading->error, "%s:%ld", file_of(reading, site), lt_xml_line(site.node));
}

bool lt_reading_check_depth(struct lt_wsdl_reading *reading, struct lt_site site, int depth)
{
    if (depth >= DEEPEST)
        lt_reading_fail(reading, site, "this %s is defined by itself, or through more than the limit of %d others",
                        lt_xml_local(site.node), DEEPEST);
    return !reading->has_failed;
}

bool lt_reading_enter(struct lt_wsdl_reading *reading, struct lt_site site)
{
    reading->depth += lt_reading_check_depth(reading, site, reading->depth);
    return !reading->has_failed;
}

void lt_reading_leave(struct lt_wsdl_reading *reading)
{
    reading->depth--;
}

bool lt_reading_spend(struct lt_wsdl_reading *reading, struct lt_site site, size_t steps)
{
    reading->steps += steps;
    if (reading->steps > MOST_STEPS)
        lt_reading_fail(reading, site, "the contract expands to more than the limit of %d declarations", MOST_STEPS);
    if (lt_arena_held(reading->arena) + lt_arena_held(reading->scratch) >
        reading->held_for_free + ((size_t)MOST_MEGABYTES << 20))
        lt_reading_fail(reading, site, "the contract expands to more than the limit of %d MB", MOST_MEGABYTES);
    return !reading->has_failed;
}

const char *lt_reading_require(struct lt_wsdl_reading *reading, struct lt_site site, const char *attribute)
{
    const char *value = lt_site_get(site, attribute);
    struct lt_text text = lt_text_trim(lt_text_of(value ? value : ""));
    if (!text.size)
        lt_reading_fail(reading, site, "this %s has no %s", lt_xml_local(site.node), attribute);
    return lt_text_copy(reading->arena, text).data;
}

bool lt_reading_is_true(const char *attribute)
{
    struct lt_text text = lt_text_trim(lt_text_of(attribute ? attribute : ""));
    return lt_text_is(text, "true") || lt_text_is(text, "1");
}

bool lt_is_listed(const char *list, const char *name)
{
    struct lt_text rest = lt_text_of(list);
    for (struct lt_text word; name && (word = lt_simple_next_word(&rest)).size;)
        if (lt_text_is(word, name))
            return true;
    return false;
}

/* Published contracts often hold the same schema twice, so a second definition is passed over. */
struct lt_definition *lt_reading_define(struct lt_wsdl_reading *reading, struct lt_site site,
                                        enum lt_symbol_space space, struct lt_name name)
{
    struct lt_definition *definition = LT_NEW(reading->scratch, struct lt_definition);
    *definition = (struct lt_definition){.site = site, .name = name};
    struct lt_definition *first = lt_names_add(reading->definitions, (struct lt_symbol){space, name}, definition);
    if (first == definition && site.node)
        *LT_PUSH(reading->scratch, reading->in_order, reading->definition_count) = definition;
    while (first->original)
        first = first->original;
    if (first != definition && first->site.node && lt_is_schema_element(first->site.node->parent, "redefine")) {
        definition->name.local = NULL;
        first->original = definition;
    }
    return definition;
}

/* Inside a redefinition, its own name as a base or a group means what it redefines (XML Schema Part 1 §4.2.2). */
static struct lt_definition *as_seen_from(const xmlNode *node, struct lt_definition *found)
{
    if (!found || !found->original || lt_is_schema_element(node, "element"))
        return found;
    for (const struct lt_definition *each = found; each->original; each = each->original)
        for (const xmlNode *outer = node; outer; outer = outer->parent)
            if (outer == each->site.node)
                return each->original;
    return found;
}

static struct lt_definition *look_up(struct lt_wsdl_reading *reading, enum lt_symbol_space space, struct lt_name name)
{
    if (lt_same(name.ns, LT_NS_SOAP_ENCODING_12))
        name.ns = LT_NS_SOAP_ENCODING;
    /* The first rpc services name their parts' types by drafts of XML Schema. */
    if (lt_is_draft_of_schema(name.ns))
        name.ns = LT_NS_SCHEMA;
    struct lt_definition *found = lt_names_find(reading->definitions, (struct lt_symbol){space, name});
    if (found)
        return found;
    lt_load_standard_schema(reading, name.ns);
    return lt_names_find(reading->definitions, (struct lt_symbol){space, name});
}

struct lt_definition *lt_reading_look_up(struct lt_wsdl_reading *reading, struct lt_site site,
                                         enum lt_symbol_space space, const char *reference)
{
    struct lt_name name;
    if (!lt_reading_spend(reading, site, 0) || !lt_xml_resolve(reading->scratch, site.node, reference, &name))
        return NULL;
    if (!name.ns && site.document->is_chameleon)
        name.ns = site.document->ns;
    struct lt_definition *found = look_up(reading, space, name);
    /* A name without a prefix is often meant for the document's own namespace, whatever the default one is. */
    if (!found && !strchr(reference, ':'))
        found = look_up(reading, space, (struct lt_name){site.document->ns, name.local});
    return as_seen_from(site.node, found);
}

static const char *draft_hint(struct lt_wsdl_reading *reading)
{
    struct lt_site site = reading->draft_schema;
    if (!site.node)
        return "";
    return lt_arena_format(reading->scratch,
                           "; the schema at %s:%ld is in %s, a draft that is not read: move it to " LT_NS_SCHEMA,
                           file_of(reading, site), lt_xml_line(site.node), lt_xml_ns(site.node));
}

struct lt_definition *lt_reading_find(struct lt_wsdl_reading *reading, struct lt_site site, enum lt_symbol_space space,
                                      const char *reference)
{
    static const char *const nouns[] = {
        [LT_SYMBOL_TYPE] = "type",
        [LT_SYMBOL_ELEMENT] = "element",
        [LT_SYMBOL_ATTRIBUTE] = "attribute",
        [LT_SYMBOL_GROUP] = "group",
        [LT_SYMBOL_ATTRIBUTE_GROUP] = "attribute group",
        [LT_SYMBOL_MESSAGE] = "message",
        [LT_SYMBOL_PORT_TYPE] = "port type",
    };
    struct lt_definition *found = reference ? lt_reading_look_up(reading, site, space, reference) : NULL;
    if (found || reading->has_failed)
        return reading->has_failed ? NULL : found;
    struct lt_name name;
    if (!reference)
        lt_reading_fail(reading, site, "this %s names no %s", lt_xml_local(site.node), nouns[space]);
    else if (lt_xml_resolve(reading->scratch, site.node, reference, &name))
        lt_reading_fail(reading, site, "the %s %s is not defined%s", nouns[space], lt_name_text(reading->scratch, name),
                        draft_hint(reading));
    else
        lt_reading_fail(reading, site, "the prefix of %s is not declared",
                        lt_quote(reading->scratch, lt_text_of(reference)));
    return NULL;
}
