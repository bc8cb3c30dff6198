/* Builds types from their definitions, and reads xs:complexType with its derivations. */
#include "contract/read/reading.h"

static void fill(struct lt_wsdl_reading *reading, struct lt_type_draft *draft);

static void add_name(struct lt_wsdl_reading *reading, struct lt_schema_type *type)
{
    struct lt_names *names = reading->schema->names;
    lt_names_add(names, (struct lt_symbol){LT_SYMBOL_TYPE, type->name}, type);
    if (lt_same(type->name.ns, LT_NS_SCHEMA))
        return;
    type->key = type->name.local;
    if (lt_names_add(names, (struct lt_symbol){LT_SYMBOL_KEY, {.local = type->key}}, type) != type)
        type->key = lt_arena_format(reading->arena, "{%s}%s", type->name.ns ? type->name.ns : "", type->name.local);
}

struct lt_type_draft *lt_type_draft_new(struct lt_wsdl_reading *reading, struct lt_name name)
{
    struct lt_type_draft *draft = LT_NEW(reading->scratch, struct lt_type_draft);
    draft->type = LT_NEW(reading->arena, struct lt_schema_type);
    draft->type->schema = reading->schema;
    draft->type->name = name;
    draft->content = (struct lt_particle){LT_PARTICLE_SEQUENCE, 1, 1};
    if (name.local)
        add_name(reading, draft->type);
    return draft;
}

static struct lt_type_draft *build(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_name name)
{
    bool is_simple = lt_is_schema_element(site.node, "simpleType");
    const struct lt_simple *simple = is_simple ? lt_read_simple_type(reading, site) : NULL;
    struct lt_type_draft *draft = lt_type_draft_new(reading, name);
    draft->site = site;
    draft->type->simple = simple;
    draft->is_filled = is_simple;
    if (!is_simple) {
        draft->type->shape = LT_SHAPE_RECORD;
        *LT_PUSH(reading->scratch, reading->unfilled, reading->unfilled_count) = draft;
    }
    return draft;
}

static struct lt_type_draft *build_named(struct lt_wsdl_reading *reading, struct lt_definition *definition)
{
    if (!definition->built)
        definition->built = build(reading, definition->site, definition->name);
    return definition->built;
}

static bool is_type(const xmlNode *node)
{
    return lt_is_schema_element(node, "complexType") || lt_is_schema_element(node, "simpleType");
}

struct lt_type_draft *lt_read_type_of(struct lt_wsdl_reading *reading, struct lt_site site, const char *reference)
{
    if (reference) {
        struct lt_definition *definition = lt_reading_find(reading, site, LT_SYMBOL_TYPE, reference);
        return definition ? build_named(reading, definition) : NULL;
    }
    LT_EACH_ELEMENT (child, site.node)
        if (is_type(child))
            return build(reading, lt_site_at(site, child), (struct lt_name){0});
    return NULL;
}

/* An extension's content follows its base's; a restriction states all of its own. */
static void derive_content(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_type_draft *draft,
                           const struct lt_type_draft *base, bool extends)
{
    struct lt_particle own = lt_read_content(reading, site);
    if (!extends) {
        draft->content = own;
        return;
    }
    draft->is_mixed |= base->is_mixed;
    draft->type->simple = base->type->simple;
    *LT_PUSH(reading->scratch, draft->content.children, draft->content.child_count) = base->content;
    *LT_PUSH(reading->scratch, draft->content.children, draft->content.child_count) = own;
}

static void derive_text(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_type_draft *draft,
                        const struct lt_type_draft *base, bool extends)
{
    const struct lt_type_draft *inner = extends ? NULL : lt_read_type_of(reading, site, NULL);
    const struct lt_simple *simple = (inner ? inner : base)->type->simple;
    if (!simple)
        simple = reading->schema->scalars[LT_STRING]->simple;
    draft->type->simple = extends ? simple : lt_read_facets(reading, site, simple);
}

/* Returns the extension or restriction. */
static struct lt_site derive(struct lt_wsdl_reading *reading, struct lt_site content, struct lt_type_draft *draft)
{
    const xmlNode *extension = lt_xml_child(content.node, LT_NS_SCHEMA, "extension");
    const xmlNode *node = extension ? extension : lt_xml_child(content.node, LT_NS_SCHEMA, "restriction");
    if (!node) {
        lt_reading_fail(reading, content, "this %s has no extension or restriction", lt_xml_local(content.node));
        return content;
    }
    struct lt_site site = lt_site_at(content, node);
    struct lt_type_draft *base = lt_read_type_of(reading, site, lt_reading_require(reading, site, "base"));
    if (base)
        fill(reading, base);
    if (!base || !lt_reading_spend(reading, site, base->use_count) ||
        !lt_reading_check_depth(reading, site, base->ancestor_count))
        return site;
    draft->ancestor_count = base->ancestor_count + 1;
    if (base->site.node && lt_is_schema_element(base->site.node, "complexType")) {
        draft->type->base = base->type;
        base->type->has_derived |= draft->type->name.local != NULL;
        if (draft->type->name.local)
            *LT_PUSH(reading->arena, base->type->derived, base->type->derived_count) = draft->type;
    }
    draft->is_mixed |= lt_reading_is_true(lt_site_get(content, "mixed"));
    if (lt_is_schema_element(content.node, "simpleContent"))
        derive_text(reading, site, draft, base, extension != NULL);
    else
        derive_content(reading, site, draft, base, extension != NULL);
    for (size_t i = 0; i < base->use_count; i++)
        *LT_PUSH(reading->scratch, draft->uses, draft->use_count) = base->uses[i];
    draft->takes_other_attributes = extension && base->takes_other_attributes;
    lt_read_attributes(reading, site, draft);
    return site;
}

static void read_shape(struct lt_wsdl_reading *reading, const struct lt_type_draft *draft)
{
    struct lt_schema_type *type = draft->type;
    const char *mark = lt_xml_attribute(draft->site.node, LT_NS_MARKS, "shape");
    if (type->simple && !type->field_count)
        type->shape = LT_SHAPE_SIMPLE;
    if (type->field_count != 1 || type->child_field_count != 1)
        return;
    if (lt_same(mark, "wrapper"))
        type->shape = LT_SHAPE_WRAPPER;
    if (lt_same(mark, "entries") && type->name.local && type->fields[0]->most > 1) {
        type->shape = LT_SHAPE_ENTRIES;
        reading->schema->any_record = type;
    }
}

static void fill(struct lt_wsdl_reading *reading, struct lt_type_draft *draft)
{
    struct lt_site site = draft->site;
    if (draft->is_filled || !lt_reading_enter(reading, site))
        return;
    draft->is_mixed = lt_reading_is_true(lt_site_get(site, "mixed"));
    draft->type->is_abstract = lt_reading_is_true(lt_site_get(site, "abstract"));
    const xmlNode *content = lt_xml_child(site.node, LT_NS_SCHEMA, "complexContent");
    if (!content)
        content = lt_xml_child(site.node, LT_NS_SCHEMA, "simpleContent");
    struct lt_site derivation = {0};
    if (content)
        derivation = derive(reading, lt_site_at(site, content), draft);
    else
        draft->content = lt_read_content(reading, site);
    lt_read_attributes(reading, site, draft);
    const struct lt_schema_type *base = draft->type->base;
    if (!reading->has_failed &&
        (base ? base->rank : lt_name_equal(draft->type->name, (struct lt_name){LT_NS_SOAP_ENCODING, "Array"})))
        lt_read_array(reading, derivation, draft);
    else
        lt_lay_out_fields(reading, draft);
    read_shape(reading, draft);
    draft->is_filled = true;
    lt_reading_leave(reading);
}

static const struct lt_schema_type *find_wrapper(const struct lt_schema *schema, const char *local)
{
    struct lt_symbol symbol = {LT_SYMBOL_TYPE, {schema->any_record->name.ns, local}};
    const struct lt_schema_type *type = lt_names_find(schema->names, symbol);
    return type && type->shape == LT_SHAPE_WRAPPER ? type : NULL;
}

void lt_read_all_types(struct lt_wsdl_reading *reading)
{
    size_t filled = 0;
    for (size_t named = 0; named < reading->definition_count || filled < reading->unfilled_count;) {
        if (named == reading->definition_count)
            fill(reading, reading->unfilled[filled++]);
        else if (is_type(reading->in_order[named++]->site.node))
            build_named(reading, reading->in_order[named - 1]);
    }
    struct lt_schema *schema = reading->schema;
    if (schema->any_record) {
        schema->any_list = find_wrapper(schema, "AnyList");
        schema->any_xml = find_wrapper(schema, "AnyXml");
    }
}
