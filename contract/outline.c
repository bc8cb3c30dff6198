#include "contract/outline.h"

#include "contract/schema.h"

/* Types are labelled when they are met and described afterwards, so a long chain of them takes no stack. */
struct outlining {
    struct lt_arena *arena;
    struct lt_names *names; /* labels by type, and how often each name has been taken */
    struct labelled {
        const struct lt_schema_type *type;
        const char *label;
    } * types;
    size_t type_count;
};

const char *lt_operation_style(const struct lt_contract_operation *operation)
{
    static const char *const styles[2][2] = {{"document/literal", "document/encoded"}, {"rpc/literal", "rpc/encoded"}};
    return styles[operation->is_rpc][operation->request.is_encoded];
}

const char *lt_alternative_words(struct lt_arena *arena, const struct lt_alternative *alternative)
{
    static const struct {
        unsigned terms;
        const char *words;
    } known[] = {
        {LT_TERM_HTTPS, "https"},
        {LT_TERM_USERNAME, "username"},
        {LT_TERM_DIGEST, "digest"},
        {LT_TERM_TIMESTAMP, "timestamp"},
        {LT_TERM_CLIENT_SIGNS, "signature"},
        {LT_TERM_ENCRYPTED_REQUEST | LT_TERM_ENCRYPTED_REPLY, "encryption"},
        {LT_TERM_RELIABLE, "reliable messaging 1.1"},
        {LT_TERM_RELIABLE_2005, "reliable messaging 2005/02"},
    };
    struct lt_buffer out = {0};
    for (size_t i = 0; i < LT_COUNT(known); i++)
        if (alternative->asked & known[i].terms)
            lt_buffer_format(&out, "%s%s", out.size ? ", " : "", known[i].words);
    if (alternative->obstacle)
        lt_buffer_format(&out, "%s%s (not supported)", out.size ? ", " : "", alternative->obstacle);
    return out.size ? lt_buffer_finish(&out, arena).data : "nothing";
}

static void add_flag(struct lt_arena *arena, struct lt_value *record, const char *name, bool is_set)
{
    lt_record_add(arena, record, name, is_set ? lt_value_boolean(true) : NULL);
}

/* `hint` is for a type that has no name. Two types never get one label. */
static const char *label_of(struct outlining *outlining, const struct lt_schema_type *type, const char *hint)
{
    struct lt_arena *arena = outlining->arena;
    struct lt_symbol known = {LT_SYMBOL_TYPE, {.local = ""}, type};
    const char *label = lt_names_find(outlining->names, known);
    if (label)
        return label;
    if (lt_same(type->name.ns, LT_NS_SCHEMA))
        return lt_arena_format(arena, "xs:%s", type->name.local);
    label = type->name.local ? type->name.local : hint;
    size_t *uses =
        lt_names_add(outlining->names, (struct lt_symbol){LT_SYMBOL_KEY, {.local = label}}, LT_NEW(arena, size_t));
    if (++*uses > 1)
        label = lt_arena_format(arena, "%s#%zu", label, *uses);
    *LT_PUSH(arena, outlining->types, outlining->type_count) = (struct labelled){type, label};
    return lt_names_add(outlining->names, known, label);
}

static const char *type_of_field(struct outlining *outlining, const struct lt_schema_type *owner,
                                 const struct lt_schema_field *field)
{
    if (field->element)
        return label_of(outlining, field->element->type, field->key);
    if (field->role == LT_ROLE_TEXT)
        return owner->simple ? lt_simple_expectation(outlining->arena, owner->simple) : "xs:string";
    return field->role == LT_ROLE_WILDCARD ? "XML" : "any attributes";
}

static const struct lt_value *outline_field(struct outlining *outlining, const struct lt_schema_type *owner,
                                            const struct lt_schema_field *field)
{
    struct lt_arena *arena = outlining->arena;
    const struct lt_element *element = field->element;
    struct lt_value *shown = lt_record_new(arena);
    lt_record_add_string(arena, shown, "name", field->key);
    lt_record_add_string(arena, shown, "type", type_of_field(outlining, owner, field));
    lt_record_add(arena, shown, "min", lt_value_long(arena, field->least));
    lt_record_add(arena, shown, "max", field->most == LT_UNBOUNDED ? &lt_null : lt_value_long(arena, field->most));
    add_flag(arena, shown, "attribute", field->role == LT_ROLE_ATTRIBUTE);
    add_flag(arena, shown, "nillable", element && element->is_nillable);
    if (element)
        lt_record_add_string(arena, shown, element->is_fixed ? "fixed" : "default", element->preset);
    return shown;
}

static bool is_empty_group(const struct lt_particle *particle)
{
    return lt_particle_is_group(particle) && !particle->child_count;
}

static void write_particle(struct lt_buffer *out, const struct lt_particle *particle, bool is_outermost)
{
    bool is_once = particle->least == 1 && particle->most == 1;
    size_t count = 0;
    for (size_t i = 0; i < particle->child_count; i++)
        count += particle->kind == LT_PARTICLE_CHOICE || !is_empty_group(&particle->children[i]);
    bool is_bracketed = lt_particle_is_group(particle) && !(is_once && (is_outermost || count == 1));
    lt_buffer_add_string(out, is_bracketed ? "(" : particle->field ? particle->field->key : "");
    for (size_t i = 0, shown = 0; i < particle->child_count; i++) {
        const struct lt_particle *child = &particle->children[i];
        if (particle->kind == LT_PARTICLE_SEQUENCE && is_empty_group(child))
            continue;
        lt_buffer_add_string(out, !shown++ ? "" : particle->kind == LT_PARTICLE_CHOICE ? " | " : ", ");
        write_particle(out, child, is_outermost && is_once && count == 1);
    }
    lt_buffer_add_string(out, is_bracketed ? ")" : "");
    if (particle->least <= 1 && particle->most == LT_UNBOUNDED)
        lt_buffer_add_byte(out, particle->least ? '+' : '*');
    else if (particle->most == LT_UNBOUNDED)
        lt_buffer_format(out, "{%u,}", particle->least);
    else if (particle->least == 0 && particle->most == 1)
        lt_buffer_add_byte(out, '?');
    else if (!is_once)
        lt_buffer_format(out, "{%u,%u}", particle->least, particle->most);
}

static void add_simple(struct lt_arena *arena, struct lt_value *shown, const struct lt_simple *simple)
{
    struct lt_value *choices = lt_list_new(arena);
    for (size_t i = 0; i < simple->choice_count; i++)
        lt_list_add(arena, choices, simple->choices[i]);
    if (simple->choice_count)
        lt_record_add(arena, shown, "choices", choices);
    else
        lt_record_add_string(arena, shown, "value", lt_simple_expectation(arena, simple));
}

static void add_shape(struct outlining *outlining, struct lt_value *shown, const struct lt_schema_type *type)
{
    struct lt_arena *arena = outlining->arena;
    struct lt_value *fields = lt_list_new(arena);
    struct lt_value *derived = lt_list_new(arena);
    struct lt_buffer content = {0};
    for (size_t i = 0; type->shape == LT_SHAPE_RECORD && i < type->field_count; i++)
        lt_list_add(arena, fields, outline_field(outlining, type, type->fields[i]));
    if (type->shape == LT_SHAPE_RECORD)
        lt_record_add(arena, shown, "fields", fields);
    else if (type->shape == LT_SHAPE_SIMPLE)
        add_simple(arena, shown, type->simple);
    else if (type->shape == LT_SHAPE_WRAPPER)
        lt_record_add(arena, shown, "same_as", outline_field(outlining, type, type->fields[0]));
    else
        lt_record_add_string(arena, shown, "value", type->shape == LT_SHAPE_ANY ? "anything" : "a record of anything");
    if (type->content && type->shape == LT_SHAPE_RECORD)
        write_particle(&content, type->content, true);
    lt_record_add_string(arena, shown, "content", content.size ? lt_buffer_finish(&content, arena).data : NULL);
    for (size_t i = 0; i < type->derived_count; i++)
        if (type->derived[i]->name.local)
            lt_list_add(arena, derived, lt_value_string(arena, label_of(outlining, type->derived[i], NULL)));
    lt_record_add(arena, shown, "derived", derived->list.count ? derived : NULL);
    add_flag(arena, shown, "abstract", type->is_abstract);
}

/* A type that has no name is shown in its place, and any other by its label. Takes NULL. */
static const struct lt_value *outline_element(struct outlining *outlining, const struct lt_element *element)
{
    if (!element)
        return NULL;
    struct lt_arena *arena = outlining->arena;
    const struct lt_schema_type *type = element->type;
    struct lt_value *shown = lt_record_new(arena);
    lt_record_add_string(arena, shown, "name", element->is_unwritten ? NULL : element->name.local);
    lt_record_add_string(arena, shown, "namespace", element->is_unwritten ? NULL : element->name.ns);
    if (!type->name.local || (type->shape == LT_SHAPE_RECORD && lt_same(type->name.local, element->name.local)))
        add_shape(outlining, shown, type);
    else
        lt_record_add_string(arena, shown, "type", label_of(outlining, type, NULL));
    return shown;
}

static const struct lt_value *outline_headers(struct outlining *outlining, const struct lt_bound_message *message)
{
    struct lt_value *headers = lt_list_new(outlining->arena);
    const struct lt_schema_type *type = message->headers ? message->headers->type : NULL;
    for (size_t i = 0; type && i < type->field_count; i++)
        lt_list_add(outlining->arena, headers, outline_element(outlining, type->fields[i]->element));
    return headers;
}

static const struct lt_value *outline_ports(struct lt_arena *arena, const struct lt_contract *contract)
{
    struct lt_value *ports = lt_list_new(arena);
    for (size_t i = 0; i < contract->port_count; i++) {
        struct lt_value *port = lt_record_new(arena);
        lt_record_add_string(arena, port, "name", contract->ports[i].name);
        lt_record_add_string(arena, port, "service", contract->ports[i].service);
        lt_record_add_string(arena, port, "binding", contract->ports[i].binding);
        lt_record_add_string(arena, port, "address", contract->ports[i].address);
        lt_list_add(arena, ports, port);
    }
    return ports;
}

static void add_terms(struct lt_arena *arena, struct lt_value *shown, const struct lt_contract_operation *operation)
{
    struct lt_value *policy = lt_list_new(arena);
    const struct lt_alternative *alternatives = operation->offer.alternatives;
    for (int takes_any = 0; takes_any <= 1 && !policy->list.count; takes_any++)
        for (size_t i = 0; i < operation->offer.count; i++)
            if (takes_any || !alternatives[i].obstacle)
                lt_list_add(arena, policy, lt_value_string(arena, lt_alternative_words(arena, &alternatives[i])));
    lt_record_add(arena, shown, "policy", policy->list.count ? policy : NULL);
    add_flag(arena, shown, "addressing", operation->addressing_ns != NULL);
    add_flag(arena, shown, "mtom", operation->offer.has_mtom);
}

static const struct lt_value *outline_operation(struct outlining *outlining,
                                                const struct lt_contract_operation *operation)
{
    struct lt_arena *arena = outlining->arena;
    struct lt_value *shown = lt_record_new(arena);
    struct lt_value *faults = lt_list_new(arena);
    lt_record_add_string(arena, shown, "name", operation->name);
    lt_record_add_string(arena, shown, "binding", operation->binding);
    lt_record_add_string(arena, shown, "soap", operation->soap->name);
    lt_record_add_string(arena, shown, "style", lt_operation_style(operation));
    lt_record_add_string(arena, shown, "address", operation->address);
    lt_record_add_string(arena, shown, "action", operation->action);
    if (operation->description && *operation->description)
        lt_record_add_string(arena, shown, "description", operation->description);
    lt_record_add_string(arena, shown, "obstacle", operation->obstacle);
    lt_record_add(arena, shown, "one_way", lt_value_boolean(operation->is_one_way));
    add_terms(arena, shown, operation);
    lt_record_add(arena, shown, "input", outline_element(outlining, operation->input));
    lt_record_add(arena, shown, "input_headers", outline_headers(outlining, &operation->request));
    lt_record_add(arena, shown, "output", outline_element(outlining, operation->output));
    lt_record_add(arena, shown, "output_headers", outline_headers(outlining, &operation->reply));
    for (size_t i = 0; i < operation->fault_count; i++)
        lt_list_add(arena, faults, outline_element(outlining, operation->faults[i]));
    lt_record_add(arena, shown, "faults", faults);
    return shown;
}

const struct lt_value *lt_contract_outline(struct lt_arena *arena, const struct lt_contract *contract,
                                           const char *named)
{
    struct outlining outlining = {arena, lt_names_new(arena)};
    struct lt_value *outline = lt_record_new(arena);
    struct lt_value *operations = lt_list_new(arena);
    struct lt_value *types = lt_record_new(arena);
    for (size_t i = 0; i < contract->operation_count; i++)
        if (!named || lt_same(contract->operations[i].name, named))
            lt_list_add(arena, operations, outline_operation(&outlining, &contract->operations[i]));
    for (size_t i = 0; i < outlining.type_count; i++) {
        struct lt_value *shown = lt_record_new(arena);
        add_shape(&outlining, shown, outlining.types[i].type);
        lt_record_add(arena, types, outlining.types[i].label, shown);
    }
    lt_record_add(arena, outline, "operations", operations);
    lt_record_add(arena, outline, "ports", outline_ports(arena, contract));
    lt_record_add(arena, outline, "types", types);
    return outline;
}
