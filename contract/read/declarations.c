/* Reads what a complex type declares: elements, groups, wildcards and attributes. */
#include "contract/read/reading.h"

#include "base/scalar.h"

static bool read_particle(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_particle *particle);

static bool is_marked(struct lt_site site, const char *mark)
{
    return lt_reading_is_true(lt_xml_attribute(site.node, LT_NS_MARKS, mark));
}

/* Its type is NULL where the site gives none. */
static struct lt_element *read_declaration(struct lt_wsdl_reading *reading, struct lt_site site, bool is_qualified)
{
    struct lt_element *element = LT_NEW(reading->arena, struct lt_element);
    const char *form = lt_site_get(site, "form");
    const char *fixed = lt_site_get(site, "fixed");
    const struct lt_type_draft *draft = lt_read_type_of(reading, site, lt_site_get(site, "type"));
    *element = (struct lt_element){
        .name.ns = (form ? lt_same(form, "qualified") : is_qualified) ? site.document->ns : NULL,
        .name.local = lt_reading_require(reading, site, "name"),
        .type = draft ? draft->type : NULL,
        .preset = lt_arena_string(reading->arena, fixed ? fixed : lt_site_get(site, "default")),
        .is_fixed = fixed != NULL,
        .is_nillable = lt_reading_is_true(lt_site_get(site, "nillable")),
        .is_abstract = lt_reading_is_true(lt_site_get(site, "abstract")),
        .is_substitute = lt_site_get(site, "substitutionGroup") != NULL,
        .is_sensitive = is_marked(site, "sensitive"),
        .keeps_absence = is_marked(site, "hasDefault"),
    };
    /* The name is written into messages as it stands. */
    if (xmlValidateNCName((const xmlChar *)element->name.local, 0) != 0)
        lt_reading_fail(reading, site, "%s cannot name an %s",
                        lt_quote(reading->scratch, lt_text_of(element->name.local)), lt_xml_local(site.node));
    return element;
}

static struct lt_definition *head_of(struct lt_wsdl_reading *reading, const struct lt_definition *definition)
{
    const char *head = lt_site_get(definition->site, "substitutionGroup");
    return head ? lt_reading_find(reading, definition->site, LT_SYMBOL_ELEMENT, head) : NULL;
}

void lt_link_substitutes(struct lt_wsdl_reading *reading)
{
    for (size_t i = 0; i < reading->definition_count; i++) {
        struct lt_definition *head = head_of(reading, reading->in_order[i]);
        if (head)
            *LT_PUSH(reading->scratch, head->substitutes, head->substitute_count) = reading->in_order[i];
    }
}

const struct lt_element *lt_read_global_element(struct lt_wsdl_reading *reading, struct lt_definition *definition)
{
    if (!definition || definition->built)
        return definition ? definition->built : NULL;
    if (!lt_reading_enter(reading, definition->site))
        return NULL;
    struct lt_element *element = read_declaration(reading, definition->site, true);
    if (!element->type) {
        const struct lt_element *head = lt_read_global_element(reading, head_of(reading, definition));
        element->type = head ? head->type : reading->schema->any_type;
    }
    lt_reading_leave(reading);
    definition->built = element;
    return element;
}

/* Adds the element, unless it is abstract, and all that may stand in its place. */
static void add_substitutes(struct lt_wsdl_reading *reading, struct lt_definition *definition,
                            struct lt_particle *choice)
{
    const struct lt_element *element = lt_read_global_element(reading, definition);
    if (!lt_reading_spend(reading, definition->site, 1) || !lt_reading_enter(reading, definition->site))
        return;
    if (!element->is_abstract)
        *LT_PUSH(reading->scratch, choice->children, choice->child_count) =
            (struct lt_particle){LT_PARTICLE_ELEMENT, 1, 1, element};
    for (size_t i = 0; i < definition->substitute_count; i++)
        add_substitutes(reading, definition->substitutes[i], choice);
    lt_reading_leave(reading);
}

struct lt_particle lt_read_substitutes(struct lt_wsdl_reading *reading, struct lt_definition *definition)
{
    struct lt_particle choice = {LT_PARTICLE_CHOICE, 1, 1};
    add_substitutes(reading, definition, &choice);
    return choice;
}

static struct lt_wildcard *read_wildcard(struct lt_wsdl_reading *reading, struct lt_site site, const char *namespaces)
{
    struct lt_wildcard *wildcard = LT_NEW(reading->arena, struct lt_wildcard);
    struct lt_text rest = lt_text_trim(lt_text_of(namespaces ? namespaces : "##any"));
    wildcard->excludes = lt_text_is(rest, "##any") || lt_text_is(rest, "##other");
    if (wildcard->excludes)
        rest = lt_text_of(lt_text_is(rest, "##any") ? "" : "##targetNamespace ##local");
    for (struct lt_text word; (word = lt_simple_next_word(&rest)).size;) {
        const char **ns = LT_PUSH(reading->arena, wildcard->namespaces, wildcard->count);
        if (lt_text_is(word, "##targetNamespace"))
            *ns = site.document->ns;
        else if (!lt_text_is(word, "##local"))
            *ns = lt_text_copy(reading->arena, word).data;
    }
    return wildcard;
}

static void read_element_reference(struct lt_wsdl_reading *reading, struct lt_site site, const char *reference,
                                   struct lt_particle *particle)
{
    /* A .NET DataSet carries its own xs:schema, which is kept as XML. */
    struct lt_name name;
    if (lt_xml_resolve(reading->scratch, site.node, reference, &name) &&
        lt_name_equal(name, (struct lt_name){LT_NS_SCHEMA, "schema"})) {
        particle->kind = LT_PARTICLE_WILDCARD;
        particle->wildcard = read_wildcard(reading, site, LT_NS_SCHEMA);
        return;
    }
    struct lt_definition *definition = lt_reading_find(reading, site, LT_SYMBOL_ELEMENT, reference);
    if (definition && definition->substitute_count) {
        particle->kind = LT_PARTICLE_CHOICE;
        add_substitutes(reading, definition, particle);
    } else {
        particle->element = lt_read_global_element(reading, definition);
    }
}

static void read_element(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_particle *particle)
{
    const char *reference = lt_site_get(site, "ref");
    particle->kind = LT_PARTICLE_ELEMENT;
    if (reference) {
        read_element_reference(reading, site, reference, particle);
        return;
    }
    struct lt_element *element = read_declaration(reading, site, site.document->qualifies_elements);
    element->type = element->type ? element->type : reading->schema->any_type;
    particle->element = element;
}

static void read_group_reference(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_particle *particle)
{
    struct lt_definition *group = lt_reading_find(reading, site, LT_SYMBOL_GROUP, lt_site_get(site, "ref"));
    if (!group)
        return;
    if (!group->built) {
        struct lt_particle *content = LT_NEW(reading->scratch, struct lt_particle);
        *content = lt_read_content(reading, group->site);
        group->built = content;
    }
    particle->children = group->built;
    particle->child_count = 1;
}

static uint32_t read_occurs(struct lt_wsdl_reading *reading, struct lt_site site, const char *attribute)
{
    const char *text = lt_site_get(site, attribute);
    int64_t count = 1;
    if (text && lt_text_is(lt_text_trim(lt_text_of(text)), "unbounded"))
        return LT_UNBOUNDED;
    if (text && (!lt_parse_integer(lt_text_of(text), &count) || count < 0))
        lt_reading_fail(reading, site, "%s: expected a count, found %s", attribute,
                        lt_quote(reading->scratch, lt_text_of(text)));
    return lt_count_of((uint64_t)count);
}

static bool read_term(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_particle *particle)
{
    const char *term = lt_xml_local(site.node);
    if (lt_same(term, "element")) {
        read_element(reading, site, particle);
    } else if (lt_same(term, "any")) {
        particle->kind = LT_PARTICLE_WILDCARD;
        struct lt_wildcard *wildcard = read_wildcard(reading, site, lt_site_get(site, "namespace"));
        const char *processing = lt_site_get(site, "processContents");
        wildcard->is_strict = !processing || lt_same(processing, "strict");
        if (wildcard->is_strict && (particle->least || particle->most == 1))
            wildcard->sample = lt_read_sample(reading, site, wildcard);
        particle->wildcard = wildcard;
    } else if (lt_same(term, "group")) {
        read_group_reference(reading, site, particle);
    } else if (lt_same(term, "sequence") || lt_same(term, "all") || lt_same(term, "choice")) {
        particle->kind = lt_same(term, "choice") ? LT_PARTICLE_CHOICE : LT_PARTICLE_SEQUENCE;
        particle->is_all = lt_same(term, "all");
        struct lt_particle inner;
        LT_EACH_ELEMENT (child, site.node)
            if (read_particle(reading, lt_site_at(site, child), &inner))
                *LT_PUSH(reading->scratch, particle->children, particle->child_count) = inner;
    } else {
        return false;
    }
    return true;
}

/* False for what is no particle, or may not occur. */
static bool read_particle(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_particle *particle)
{
    *particle = (struct lt_particle){LT_PARTICLE_SEQUENCE, read_occurs(reading, site, "minOccurs"),
                                     read_occurs(reading, site, "maxOccurs")};
    if (!lt_same(lt_xml_ns(site.node), LT_NS_SCHEMA) || !particle->most || !lt_reading_enter(reading, site))
        return false;
    if (particle->least > particle->most)
        lt_reading_fail(reading, site, "minOccurs is above maxOccurs");
    bool is_particle = read_term(reading, site, particle);
    lt_reading_leave(reading);
    return is_particle && !reading->has_failed;
}

struct lt_particle lt_read_content(struct lt_wsdl_reading *reading, struct lt_site site)
{
    struct lt_particle content;
    LT_EACH_ELEMENT (child, site.node)
        if (read_particle(reading, lt_site_at(site, child), &content))
            return content;
    return (struct lt_particle){LT_PARTICLE_SEQUENCE, 1, 1};
}

static struct lt_element *declare_attribute(struct lt_wsdl_reading *reading, struct lt_site site, bool is_qualified)
{
    struct lt_element *attribute = read_declaration(reading, site, is_qualified);
    if (!attribute->type || !attribute->type->simple)
        attribute->type = reading->schema->scalars[LT_STRING];
    return attribute;
}

static const struct lt_element *read_attribute(struct lt_wsdl_reading *reading, struct lt_site site)
{
    const char *reference = lt_site_get(site, "ref");
    if (!reference)
        return declare_attribute(reading, site, site.document->qualifies_attributes);
    struct lt_definition *definition = lt_reading_find(reading, site, LT_SYMBOL_ATTRIBUTE, reference);
    if (!definition)
        return NULL;
    if (!definition->built)
        definition->built = declare_attribute(reading, definition->site, true);
    const char *fixed = lt_site_get(site, "fixed");
    const char *preset = fixed ? fixed : lt_site_get(site, "default");
    if (!preset)
        return definition->built;
    struct lt_element *attribute = LT_NEW(reading->arena, struct lt_element);
    *attribute = *(const struct lt_element *)definition->built;
    attribute->preset = lt_arena_string(reading->arena, preset);
    attribute->is_fixed = fixed != NULL;
    return attribute;
}

static void read_attribute_group(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_type_draft *draft)
{
    struct lt_definition *group = lt_reading_find(reading, site, LT_SYMBOL_ATTRIBUTE_GROUP, lt_site_get(site, "ref"));
    if (!group || !lt_reading_enter(reading, site))
        return;
    if (!group->built) {
        struct lt_type_draft *holder = LT_NEW(reading->scratch, struct lt_type_draft);
        lt_read_attributes(reading, group->site, holder);
        group->built = holder;
    }
    lt_reading_leave(reading);
    const struct lt_type_draft *holder = group->built;
    for (size_t i = 0; i < holder->use_count && lt_reading_spend(reading, site, 1); i++)
        *LT_PUSH(reading->scratch, draft->uses, draft->use_count) = holder->uses[i];
    draft->takes_other_attributes |= holder->takes_other_attributes;
}

void lt_read_attributes(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_type_draft *draft)
{
    LT_EACH_ELEMENT (child, site.node) {
        struct lt_site inner = lt_site_at(site, child);
        draft->takes_other_attributes |= lt_is_schema_element(child, "anyAttribute");
        if (lt_is_schema_element(child, "attributeGroup"))
            read_attribute_group(reading, inner, draft);
        const struct lt_element *attribute =
            lt_is_schema_element(child, "attribute") ? read_attribute(reading, inner) : NULL;
        if (!attribute)
            continue;
        const char *use = lt_site_get(inner, "use");
        *LT_PUSH(reading->scratch, draft->uses, draft->use_count) =
            (struct lt_attribute_use){attribute, lt_same(use, "required"), lt_same(use, "prohibited")};
    }
}
