/* Lays a complex type out as the fields of a record: one for each name, however its groups nest and repeat. */
#include "contract/read/reading.h"

enum {
    MOST_WILDCARD_NAMESPACES = 100
};

struct layout {
    struct lt_wsdl_reading *reading;
    struct lt_site site;
    struct lt_schema_type *type;
    struct lt_particle copy; /* of the declared content, with its fields */
    size_t particle_count;
    size_t namespace_count;
    bool needs_content;
};

/* A field whose name another has taken gets a number after it. */
static struct lt_schema_field *add_field(struct layout *layout, enum lt_role role, const char *name)
{
    struct lt_wsdl_reading *reading = layout->reading;
    struct lt_schema_type *type = layout->type;
    struct lt_schema_field *field = LT_NEW(reading->arena, struct lt_schema_field);
    *field = (struct lt_schema_field){.key = name, .role = role, .index = type->field_count};
    *LT_PUSH(reading->arena, type->fields, type->field_count) = field;
    for (int number = 2; lt_reading_spend(reading, layout->site, number > 2); number++) {
        struct lt_symbol key = {LT_SYMBOL_KEY, {.local = field->key}, type};
        if (lt_names_add(reading->schema->names, key, field) == field)
            break;
        field->key = lt_arena_format(reading->arena, "%s_%d", name, number);
    }
    return field;
}

static struct lt_schema_field *declared_field(struct layout *layout, enum lt_role role,
                                              const struct lt_element *element)
{
    struct lt_names *names = layout->reading->schema->names;
    struct lt_symbol symbol = {role == LT_ROLE_ELEMENT ? LT_SYMBOL_ELEMENT : LT_SYMBOL_ATTRIBUTE, element->name,
                               layout->type};
    struct lt_schema_field *field = lt_names_find(names, symbol);
    if (!field) {
        field = add_field(layout, role, element->name.local);
        field->element = element;
        lt_names_add(names, symbol, field);
    }
    return field;
}

static struct lt_schema_field *wildcard_field(struct layout *layout, const struct lt_wildcard *wildcard)
{
    struct lt_schema_type *type = layout->type;
    layout->namespace_count += 1 + wildcard->count;
    if (layout->namespace_count > MOST_WILDCARD_NAMESPACES)
        lt_reading_fail(layout->reading, layout->site,
                        "this type has more than the limit of %d wildcards and namespaces", MOST_WILDCARD_NAMESPACES);
    *LT_PUSH(layout->reading->arena, type->wildcards, type->wildcard_count) = wildcard;
    if (!type->wildcard_field)
        type->wildcard_field = add_field(layout, LT_ROLE_WILDCARD, LT_KEY_ANY);
    return type->fields[type->wildcard_field->index];
}

/* `least` and `most` say how often the groups around the particle occur. */
static void place(struct layout *layout, struct lt_particle *particle, uint64_t least, uint64_t most)
{
    struct lt_wsdl_reading *reading = layout->reading;
    least = lt_count_of(least * particle->least);
    most = lt_count_of(most * particle->most);
    layout->particle_count++;
    if (!lt_reading_spend(reading, layout->site, 1) || !lt_reading_enter(reading, layout->site))
        return;
    if (lt_particle_is_group(particle)) {
        bool is_choice = particle->kind == LT_PARTICLE_CHOICE && particle->child_count > 1;
        layout->needs_content |= is_choice || (particle->child_count && (particle->least != 1 || particle->most != 1));
        layout->type->is_unordered |= particle->is_all;
        particle->kind = is_choice ? LT_PARTICLE_CHOICE : LT_PARTICLE_SEQUENCE;
        particle->children = (struct lt_particle *)(void *)lt_arena_copy(
            reading->scratch, particle->children, particle->child_count * sizeof *particle->children);
        for (size_t i = 0; i < particle->child_count; i++)
            place(layout, &particle->children[i], is_choice ? 0 : least, most);
    } else {
        struct lt_schema_field *field = particle->element ? declared_field(layout, LT_ROLE_ELEMENT, particle->element)
                                                          : wildcard_field(layout, particle->wildcard);
        field->least = lt_count_of(field->least + least);
        field->most = lt_count_of(field->most + most);
        layout->needs_content |= ++field->places > 1;
        particle->field = field;
    }
    lt_reading_leave(reading);
}

/* Places in different branches of a choice do not add up. */
static uint64_t most_of(const struct lt_particle *particle, const struct lt_schema_field *field)
{
    uint64_t most = particle->field == field;
    for (size_t i = 0; i < particle->child_count; i++) {
        uint64_t inner = most_of(&particle->children[i], field);
        if (particle->kind == LT_PARTICLE_SEQUENCE)
            most = lt_count_of(most + inner);
        else if (inner > most)
            most = inner;
    }
    return lt_count_of(most * particle->most);
}

/* Moves the particle's children to `arena`. */
static void keep(struct lt_arena *arena, struct lt_particle *particle)
{
    const struct lt_particle *children = particle->children;
    particle->children = particle->child_count ? LT_NEW_ARRAY(arena, struct lt_particle, particle->child_count) : NULL;
    for (size_t i = 0; i < particle->child_count; i++) {
        particle->children[i] = children[i];
        keep(arena, &particle->children[i]);
    }
}

static void lay_out_elements(struct layout *layout)
{
    struct lt_wsdl_reading *reading = layout->reading;
    struct lt_schema_type *type = layout->type;
    place(layout, &layout->copy, 1, 1);
    type->child_field_count = type->field_count;
    if (!layout->needs_content || reading->has_failed)
        return;
    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i]->places > 1 && lt_reading_spend(reading, layout->site, layout->particle_count / 16))
            type->fields[i]->most = (uint32_t)most_of(&layout->copy, type->fields[i]);
    struct lt_particle *content = LT_NEW(reading->arena, struct lt_particle);
    *content = layout->copy;
    keep(reading->arena, content);
    type->content = content;
}

/* Of several uses of one attribute, the last is the most derived, and holds. */
static void lay_out_attributes(struct layout *layout, const struct lt_type_draft *draft)
{
    struct lt_names *last_uses = layout->reading->definitions;
    for (size_t i = draft->use_count; i-- > 0;)
        lt_names_add(last_uses, (struct lt_symbol){LT_SYMBOL_ATTRIBUTE, draft->uses[i].attribute->name, draft},
                     &draft->uses[i]);
    for (size_t i = 0; i < draft->use_count; i++) {
        const struct lt_attribute_use *use =
            lt_names_find(last_uses, (struct lt_symbol){LT_SYMBOL_ATTRIBUTE, draft->uses[i].attribute->name, draft});
        /* .NET's marks of shared values are resolved, and are no part of a value. */
        if (use->is_prohibited || lt_same(use->attribute->name.ns, LT_NS_SERIALIZATION))
            continue;
        struct lt_schema_field *field = declared_field(layout, LT_ROLE_ATTRIBUTE, use->attribute);
        field->least = use->is_required;
        field->most = 1;
    }
}

static const struct lt_schema_field *add_single(struct layout *layout, enum lt_role role, const char *key)
{
    struct lt_schema_field *field = add_field(layout, role, key);
    field->most = 1;
    return field;
}

void lt_lay_out_fields(struct lt_wsdl_reading *reading, const struct lt_type_draft *draft)
{
    struct lt_schema_type *type = draft->type;
    struct layout layout = {reading, draft->site, type, draft->content};
    lay_out_elements(&layout);
    if (type->child_field_count)
        type->simple = NULL;
    lay_out_attributes(&layout, draft);
    if (type->simple && !type->field_count)
        return;
    if (draft->takes_other_attributes)
        type->other_attributes_field = add_single(&layout, LT_ROLE_OTHER_ATTRIBUTES, LT_KEY_ATTRIBUTES);
    if (type->simple || draft->is_mixed)
        type->text_field = add_single(&layout, LT_ROLE_TEXT, LT_KEY_TEXT);
}
