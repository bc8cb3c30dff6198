/* Makes the records of an example. Down to a depth it fills what is optional, and below that takes the cheapest way.
 * That depth is lowered until the example is small enough. */
#include "contract/example.h"

#include "contract/example/parts.h"
#include "contract/messages.h"

enum {
    FULLEST_DEPTH = 8,
    READABLE_SIZE = 200, /* in elements and attributes, beyond those that are required */
    LARGEST = 100000,
    DEEPEST = 200,
    MOST_WORK = 8 << 20,       /* of one attempt: the bytes of its values, and the fields that it looks at */
    READABLE_WORK = 512 << 10, /* of one that fills what is optional */
    WORK_PER_PATTERN_BYTE = 20,
};

struct making {
    struct lt_arena *arena;
    struct lt_costs costs;
    bool is_reply;
    bool makes_up_xml; /* for strict wildcards too */
    int full_depth;
    int64_t room;
    size_t work;
    unsigned id_count;
};

/* A record that is being made. */
struct frame {
    const struct frame *outer;
    const struct lt_schema_type *type;
    int depth;
    unsigned variant;
    struct lt_value **lists; /* of each field's occurrences */
};

static const struct lt_value *make_element(struct making *making, const struct lt_element *element,
                                           const struct frame *outer, unsigned variant);

static const struct lt_value *counted(struct making *making, const struct lt_value *value)
{
    making->work += value ? lt_example_size(value) : 0;
    return value;
}

static bool is_within(const struct frame *frame, const struct lt_schema_type *type)
{
    while (frame && !lt_schema_derives(frame->type, type))
        frame = frame->outer;
    return frame != NULL;
}

/* Whether the built-in type of the values, or of a list's items, has a name that starts so. */
static bool is_builtin(const struct lt_simple *simple, const char *name)
{
    if (simple && simple->form == LT_FORM_LIST)
        simple = simple->members[0];
    return simple && simple->builtin && lt_text_starts_with(lt_text_of(simple->builtin), name);
}

/* What must name something else, or belongs to the envelope and its handlers, is better left out. */
static bool is_worth_showing(const struct lt_element *element)
{
    const struct lt_simple *simple = element->type->simple;
    return !is_builtin(simple, "IDREF") && !is_builtin(simple, "ENTIT") && !is_builtin(simple, "NOTATION") &&
           !(element->is_fixed && is_builtin(simple, "QName"));
}

static bool is_of_a_handler(const struct lt_element *header)
{
    const char *ns = header->name.ns ? header->name.ns : "";
    return lt_same(ns, LT_NS_ADDRESSING) || lt_same(ns, LT_NS_ADDRESSING_2004) || strstr(ns, "-wssecurity-secext-");
}

static const struct lt_value *find_simple(struct making *making, const struct lt_simple *simple,
                                          const struct lt_element *element, unsigned variant)
{
    const struct lt_value *preset = NULL;
    if (element->preset && !is_builtin(simple, "QName"))
        preset = lt_simple_read(making->arena, simple, lt_text_of(element->preset), NULL);
    if (preset)
        return preset;
    if (is_builtin(simple, "ID"))
        return lt_simple_example(making->arena, simple, "id", is_builtin(simple, "IDREF") ? 0 : making->id_count++);
    return lt_simple_example(making->arena, simple, element->name.local, variant);
}

static const struct lt_value *make_simple(struct making *making, const struct lt_simple *simple,
                                          const struct lt_element *element, unsigned variant)
{
    for (const struct lt_schema_pattern *each = simple->pattern; each; each = each->inherited)
        making->work += WORK_PER_PATTERN_BYTE * strlen(each->source);
    return making->work <= MOST_WORK ? counted(making, find_simple(making, simple, element, variant)) : NULL;
}

static const struct lt_value *make_xml(struct making *making, const struct lt_wildcard *wildcard,
                                       const struct frame *frame)
{
    const struct lt_value *value = lt_data_set_example(making->arena, frame->type, wildcard);
    const struct lt_element *sample = wildcard->sample;
    if (value || !sample || making->makes_up_xml)
        return value ? value : lt_made_up_element(making->arena, wildcard);
    struct lt_buffer out = {0};
    struct lt_error ignored = {.arena = making->arena};
    lt_costs_add(&making->costs, sample->type);
    value = make_element(making, sample, frame, 0);
    bool is_made = value && lt_element_encode(&out, sample, value, &lt_default_limits, &ignored);
    struct lt_text xml = lt_buffer_finish(&out, making->arena);
    return is_made ? lt_value_text(making->arena, LT_XML, xml) : NULL;
}

static bool is_full(const struct making *making, const struct frame *frame)
{
    return frame->depth < making->full_depth;
}

/* Whether an occurrence that need not be there would show something new. */
static bool is_wanted(const struct making *making, const struct frame *frame, const struct lt_particle *particle)
{
    if (!is_full(making, frame) || lt_cost_of_term(&making->costs, particle) == LT_IMPOSSIBLE)
        return false;
    if (particle->field) {
        const struct lt_element *element = particle->field->element;
        /* Many clients know nothing of substitution groups. */
        return element && is_worth_showing(element) && !(making->is_reply && element->is_substitute) &&
               !is_within(frame, element->type) && lt_cost_of_type(&making->costs, element->type) != LT_IMPOSSIBLE &&
               !(frame->type->holds_parts && is_of_a_handler(element));
    }
    bool has_wanted = false;
    for (size_t i = 0; i < particle->child_count; i++) {
        bool wants_child = is_wanted(making, frame, &particle->children[i]);
        if (!wants_child && particle->kind == LT_PARTICLE_SEQUENCE && particle->children[i].least &&
            lt_cost_of_term(&making->costs, &particle->children[i]))
            return false;
        has_wanted |= wants_child;
    }
    return has_wanted;
}

static const struct lt_particle *choose(const struct making *making, const struct frame *frame,
                                        const struct lt_particle *choice)
{
    const struct lt_particle *cheapest = NULL;
    uint64_t least = 0;
    for (size_t i = 0; i < choice->child_count; i++) {
        const struct lt_particle *branch = &choice->children[i];
        uint64_t cost = (uint64_t)branch->least * lt_cost_of_term(&making->costs, branch);
        if (is_wanted(making, frame, branch))
            return branch;
        if (!cheapest || cost < least) {
            cheapest = branch;
            least = cost;
        }
    }
    return cheapest;
}

static bool add_particle(struct making *making, const struct frame *frame, const struct lt_particle *particle);

static bool add_term(struct making *making, const struct frame *frame, const struct lt_particle *particle)
{
    making->work += particle->kind == LT_PARTICLE_CHOICE ? frame->type->field_count : 1 + particle->child_count;
    if (making->work > MOST_WORK)
        return false;
    if (particle->kind == LT_PARTICLE_CHOICE)
        return add_particle(making, frame, choose(making, frame, particle));
    for (size_t i = 0; i < particle->child_count; i++)
        if (!add_particle(making, frame, &particle->children[i]))
            return false;
    const struct lt_schema_field *field = particle->field;
    if (!field)
        return true;
    if (!frame->lists[field->index])
        frame->lists[field->index] = lt_list_new(making->arena);
    struct lt_value *list = frame->lists[field->index];
    const struct lt_value *value =
        field->element ? make_element(making, field->element, frame, frame->variant + (unsigned)list->list.count)
                       : counted(making, make_xml(making, particle->wildcard, frame));
    lt_list_add(making->arena, list, value);
    return value && --making->room >= 0;
}

/* Some clients give an optional wildcard the next element, whatever its namespace, and then miss that element. */
static bool guards_next(const struct making *making, const struct frame *frame, const struct lt_particle *particle)
{
    if (!making->is_reply || !particle->wildcard || particle->most > 1 ||
        (particle->wildcard->is_strict && !particle->wildcard->sample))
        return false;
    for (size_t i = particle->field->index + 1; i < frame->type->child_field_count; i++)
        if (frame->type->fields[i]->least)
            return true;
    return false;
}

static bool add_particle(struct making *making, const struct frame *frame, const struct lt_particle *particle)
{
    uint32_t count =
        particle->least ? particle->least : is_wanted(making, frame, particle) || guards_next(making, frame, particle);
    /* A group that can be empty meets any count. */
    if (count > 1 && !lt_cost_of_term(&making->costs, particle))
        count = 1;
    while (count--)
        if (!add_term(making, frame, particle))
            return false;
    return true;
}

static const struct lt_value *value_of_field(struct making *making, const struct frame *frame,
                                             const struct lt_schema_field *field, const struct lt_element *owner)
{
    if (field->role == LT_ROLE_TEXT && frame->type->simple)
        return make_simple(making, frame->type->simple, owner, frame->variant);
    if (field->role == LT_ROLE_ATTRIBUTE) {
        const struct lt_element *attribute = field->element;
        bool is_of_encoding = making->costs.is_encoded || attribute->name.ns;
        if (!field->least && (!is_full(making, frame) || is_of_encoding || !is_worth_showing(attribute)))
            return NULL;
        making->room -= !field->least;
        return make_simple(making, attribute->type->simple, attribute, frame->variant);
    }
    const struct lt_value *list = frame->lists[field->index];
    return list && field->most == 1 ? list->list.items[0] : list;
}

static const struct lt_value *make_record(struct making *making, const struct lt_element *element,
                                          const struct frame *frame)
{
    const struct lt_schema_type *type = frame->type;
    if (type->content && !add_particle(making, frame, type->content))
        return NULL;
    for (size_t i = 0; !type->content && i < type->child_field_count; i++) {
        struct lt_particle particle = lt_particle_of(type, i);
        if (!add_particle(making, frame, &particle))
            return NULL;
    }
    if (type->shape == LT_SHAPE_WRAPPER) {
        const struct lt_value *wrapped = value_of_field(making, frame, type->fields[0], element);
        return wrapped ? wrapped : type->fields[0]->most > 1 ? &lt_empty_list : &lt_null;
    }
    struct lt_value *record = lt_record_new(making->arena);
    lt_record_add_string(making->arena, record, LT_KEY_TYPE, type == element->type ? NULL : type->key);
    if (type->shape == LT_SHAPE_SIMPLE)
        lt_record_add(making->arena, record, LT_KEY_TEXT, make_simple(making, type->simple, element, frame->variant));
    for (size_t i = 0; i < type->field_count; i++)
        lt_record_add(making->arena, record, type->fields[i]->key,
                      value_of_field(making, frame, type->fields[i], element));
    return record;
}

/* The declared type where that will do, and otherwise the cheapest that derives from it. */
static const struct lt_schema_type *choose_type(const struct making *making, const struct lt_schema_type *type,
                                                bool is_free)
{
    const struct lt_costs *costs = &making->costs;
    uint32_t least = lt_cost_of_type(costs, type);
    if (lt_cost_as_is(costs, type) == least || (is_free && lt_cost_as_is(costs, type) != LT_IMPOSSIBLE))
        return type;
    size_t i = 0;
    while (i + 1 < type->derived_count && lt_cost_of_type(costs, type->derived[i]) != least)
        i++;
    return type->derived_count ? choose_type(making, type->derived[i], is_free) : type;
}

static const struct lt_value *make_element(struct making *making, const struct lt_element *element,
                                           const struct frame *outer, unsigned variant)
{
    const struct lt_schema_type *type = element->type;
    if (type->shape == LT_SHAPE_ANY)
        return counted(making, lt_value_string(making->arena, element->preset ? element->preset : element->name.local));
    if (type->shape == LT_SHAPE_ENTRIES)
        return &lt_empty_record;
    bool is_free = !outer || (is_full(making, outer) && !is_within(outer, type));
    uint32_t cost = element->is_fixed ? 0 : lt_cost_of_type(&making->costs, type);
    if (outer && lt_can_be_nil(&making->costs, element) && (cost == LT_IMPOSSIBLE || (cost && !is_free)))
        return &lt_null;
    if (cost == LT_IMPOSSIBLE || (outer && outer->depth + 1 == DEEPEST))
        return NULL;
    type = choose_type(making, type, is_free);
    if (type->shape == LT_SHAPE_SIMPLE && type == element->type)
        return make_simple(making, type->simple, element, variant);
    struct frame frame = {outer, type, outer ? outer->depth + 1 : 0, variant,
                          LT_NEW_ARRAY(making->costs.arena, struct lt_value *, type->field_count + 1)};
    making->work += type->field_count;
    const struct lt_value *record = make_record(making, element, &frame);
    return making->work <= MOST_WORK ? record : NULL;
}

static const struct lt_value *make_root(struct making *making, const struct lt_element *element, struct lt_error *error)
{
    lt_costs_add(&making->costs, element->type);
    uint32_t cost = lt_cost_of_type(&making->costs, element->type);
    const struct lt_value *value = NULL;
    unsigned id_count = making->id_count;
    /* A last try is for a strict wildcard that has only its own holder to take: it means another schema's documents. */
    for (int depth = FULLEST_DEPTH; !value && depth >= -1 && cost <= LARGEST; depth--) {
        making->makes_up_xml = depth < 0;
        making->full_depth = depth;
        making->room = depth > 0 ? cost + READABLE_SIZE : LARGEST;
        making->work = depth > 0 ? MOST_WORK - READABLE_WORK : 0;
        making->id_count = id_count;
        value = make_element(making, element, NULL, 0);
    }
    if (value)
        return value;
    if (cost == LT_IMPOSSIBLE)
        lt_costs_explain(&making->costs, element, error);
    else
        lt_error_set(error, LT_INVALID_INPUT,
                     "no example of %s can be made within the limits of %d elements, %d levels and %d MB",
                     element->name.local, LARGEST, DEEPEST, MOST_WORK >> 20);
    return NULL;
}

/* Attempts that turn out too large are dropped with the scratch arena. */
const struct lt_value *lt_message_example(struct lt_arena *arena, const struct lt_bound_message *message,
                                          struct lt_error *error)
{
    struct lt_arena *scratch = lt_arena_new();
    struct making making = {scratch, {scratch, message->is_encoded, lt_names_new(scratch)}, message->is_reply};
    const struct lt_value *value = message->body ? make_root(&making, message->body, error) : &lt_empty_record;
    const struct lt_value *headers = NULL;
    if (value && message->headers) {
        making.costs = (struct lt_costs){scratch, message->has_encoded_headers, lt_names_new(scratch)};
        headers = make_root(&making, message->headers, error);
    }
    if (value)
        value = lt_value_copy(arena, lt_message_value(scratch, message, value, headers));
    lt_arena_free(scratch);
    return value;
}

const struct lt_value *lt_element_example(struct lt_arena *arena, const struct lt_element *element,
                                          struct lt_error *error)
{
    return lt_message_example(arena, &(struct lt_bound_message){.body = element}, error);
}
