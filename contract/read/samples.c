/* Chooses the declared element that an example gives a strict xs:any. */
#include "contract/read/reading.h"

static bool has_wildcard(const xmlNode *node)
{
    LT_EACH_ELEMENT (child, node)
        if (lt_is_schema_element(child, "any") || has_wildcard(child))
            return true;
    return false;
}

static enum lt_fitness fitness_of_type(struct lt_definition *type)
{
    if (!type->fitness && !lt_is_schema_element(type->site.node, "complexType"))
        type->fitness = LT_FITNESS_SIMPLE;
    if (!type->fitness)
        type->fitness = has_wildcard(type->site.node) ? LT_FITNESS_OPEN : LT_FITNESS_CLOSED;
    return type->fitness;
}

static enum lt_fitness judge_element(struct lt_wsdl_reading *reading, struct lt_site site)
{
    const char *name = lt_site_get(site, "type");
    struct lt_definition *type = name ? lt_reading_look_up(reading, site, LT_SYMBOL_TYPE, name) : NULL;
    if ((name && !type) || lt_reading_is_true(lt_site_get(site, "abstract")))
        return LT_FITNESS_NONE;
    if (lt_xml_child(site.node, LT_NS_SCHEMA, "simpleType"))
        return LT_FITNESS_SIMPLE;
    enum lt_fitness fitness = type                      ? fitness_of_type(type)
                              : has_wildcard(site.node) ? LT_FITNESS_OPEN
                                                        : LT_FITNESS_CLOSED;
    return fitness == LT_FITNESS_OPEN && lt_reading_is_true(lt_site_get(site, "nillable")) ? LT_FITNESS_CLOSED
                                                                                           : fitness;
}

/* Of equals, the last is the least likely to hold this wildcard. */
const struct lt_element *lt_read_sample(struct lt_wsdl_reading *reading, struct lt_site site,
                                        const struct lt_wildcard *wildcard)
{
    struct lt_definition *best = NULL;
    enum lt_fitness to_beat = LT_FITNESS_NONE;
    lt_reading_spend(reading, site, reading->definition_count / 64);
    for (size_t i = reading->definition_count; i-- > 0 && to_beat != LT_FITNESS_SIMPLE && !reading->has_failed;) {
        struct lt_definition *each = reading->in_order[i];
        if (!lt_is_schema_element(each->site.node, "element") || !lt_wildcard_admits(wildcard, each->name.ns))
            continue;
        if (!each->fitness)
            each->fitness = judge_element(reading, each->site);
        if (each->fitness > to_beat) {
            best = each;
            to_beat = each->fitness;
        }
    }
    return lt_read_global_element(reading, best);
}
