/* Reads the types that derive from the SOAP encoding's Array (WSDL 1.1 §2.2). Each stands for a list of its items. */
#include "contract/read/reading.h"

static void make_array(struct lt_wsdl_reading *reading, struct lt_type_draft *draft, struct lt_element item,
                       size_t rank)
{
    struct lt_element *element = LT_NEW(reading->arena, struct lt_element);
    *element = item;
    element->is_nillable = true;
    *draft =
        (struct lt_type_draft){draft->type, draft->site, .content = {LT_PARTICLE_ELEMENT, 0, LT_UNBOUNDED, element}};
    lt_lay_out_fields(reading, draft);
    draft->type->shape = LT_SHAPE_WRAPPER;
    draft->type->rank = rank;
}

/* The first element that the content declares, or NULL. */
static const struct lt_element *declared_item(const struct lt_particle *particle, int *steps)
{
    const struct lt_element *item = particle->element;
    for (size_t i = 0; !item && i < particle->child_count && --*steps > 0; i++)
        item = declared_item(&particle->children[i], steps);
    return item;
}

/* What `wsdl:arrayType` says, such as `xs:int[][,]`, or its counterpart for SOAP 1.2; or NULL. */
static const char *stated_type(struct lt_site *site)
{
    LT_EACH_ELEMENT (child, site->node) {
        const char *stated = lt_xml_attribute(child, LT_NS_WSDL, "arrayType");
        if (!stated)
            stated = lt_xml_attribute(child, LT_NS_WSDL, "itemType");
        if (stated) {
            site->node = child;
            return stated;
        }
    }
    return NULL;
}

void lt_read_array(struct lt_wsdl_reading *reading, struct lt_site derivation, struct lt_type_draft *draft)
{
    const struct lt_schema_type *base = draft->type->base;
    const struct lt_element *declared = declared_item(&draft->content, &(int){LT_MOST_DIMENSIONS});
    struct lt_element item = {{NULL, "item"}, reading->schema->any_type};
    if (declared || base)
        item = declared ? *declared : *base->fields[0]->element;
    const char *stated = derivation.node ? stated_type(&derivation) : NULL;
    if (!stated) {
        make_array(reading, draft, item, base && !declared ? base->rank : 1);
        return;
    }
    const char *brackets = stated + strcspn(stated, "[");
    const char *name = lt_arena_copy(reading->scratch, stated, (size_t)(brackets - stated));
    /* An item that the content declares is often the sounder statement. */
    if (!declared || declared->type == reading->schema->any_type || strchr(brackets, '[') != strrchr(brackets, '[')) {
        const struct lt_type_draft *innermost = lt_read_type_of(reading, derivation, name);
        item.type = innermost ? innermost->type : item.type;
    }
    size_t rank = 1;
    size_t dimensions = 1;
    for (const char *at = *brackets ? brackets + 1 : brackets; *at && !reading->has_failed; at++) {
        if (*at != ',' && *at != '[')
            continue;
        if (++dimensions > LT_MOST_DIMENSIONS)
            lt_reading_fail(reading, derivation, "this array has more than the limit of %d dimensions",
                            LT_MOST_DIMENSIONS);
        struct lt_type_draft *inner = lt_type_draft_new(reading, (struct lt_name){0});
        inner->site = derivation;
        make_array(reading, inner, item, rank);
        item.type = inner->type;
        rank = *at == ',' ? rank + 1 : 1;
    }
    make_array(reading, draft, item, rank);
}
