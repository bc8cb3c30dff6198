/* A contract's outline for people: its bindings, then each operation once, then the types that those use. */
#include <stdio.h>

#include "base/json.h"
#include "cli/remote.h"
#include "cli/wsdl.h"
#include "contract/names.h"

enum {
    WIDTH = 110,
    STEP = 2, /* of indentation */
};

/* Wraps at spaces, and spells out what a terminal would obey. */
static void print_wrapped(int indent, const char *text)
{
    struct lt_buffer line = {0};
    for (int hanging = 0; *(text += strspn(text, " \t\r\n")); hanging = 2 * STEP) {
        line.size = 0;
        for (size_t size; (size = strcspn(text, " \t\r\n")) && (!line.size || line.size + size < WIDTH);) {
            lt_buffer_add_string(&line, line.size ? " " : "");
            lt_buffer_add_printable(&line, (struct lt_text){text, size}, SIZE_MAX);
            text += size + strspn(text + size, " \t\r\n");
        }
        printf("%*s%s\n", indent + hanging, "", lt_buffer_string(&line));
    }
    lt_buffer_free(&line);
}

static const char *joined(struct lt_arena *arena, const struct lt_value *list, const char *separator, bool is_quoted)
{
    struct lt_buffer out = {0};
    for (size_t i = 0; i < list->list.count; i++) {
        lt_buffer_add_string(&out, i ? separator : "");
        lt_buffer_add_text(&out, is_quoted ? lt_json_text(arena, list->list.items[i]) : list->list.items[i]->text);
    }
    return lt_buffer_finish(&out, arena).data;
}

static const char *field_words(struct lt_arena *arena, const struct lt_value *field)
{
    static const char *const notes[] = {"attribute", "nillable", "default", "fixed"};
    int64_t least = lt_record_get(field, "min")->integer;
    const struct lt_value *most = lt_record_get(field, "max");
    bool is_endless = lt_value_is_null(most);
    struct lt_buffer out = {0};
    if (!is_endless && most->integer <= 1)
        lt_buffer_add_string(&out, least ? "" : "optional ");
    else if (!is_endless)
        lt_buffer_format(&out, "list of %ld to %ld ", least, most->integer);
    else if (least)
        lt_buffer_format(&out, "list of %ld or more ", least);
    else
        lt_buffer_add_string(&out, "list of ");
    lt_buffer_add_string(&out, lt_record_string(field, "type"));
    for (size_t i = 0; i < LT_COUNT(notes); i++) {
        const struct lt_value *note = lt_record_get(field, notes[i]);
        if (note)
            lt_buffer_format(&out, ", %s %s", notes[i], note->kind == LT_STRING ? lt_json_text(arena, note).data : "");
        out.size -= note && note->kind != LT_STRING;
    }
    return lt_buffer_finish(&out, arena).data;
}

/* What fits beside a shape's name, or NULL. */
static const char *shape_words(struct lt_arena *arena, const struct lt_value *shape)
{
    const struct lt_value *fields = lt_record_get(shape, "fields");
    if (lt_record_get(shape, "choices"))
        return lt_arena_format(arena, "one of %s", joined(arena, lt_record_get(shape, "choices"), ", ", true));
    if (lt_record_get(shape, "same_as"))
        return field_words(arena, lt_record_get(shape, "same_as"));
    if (fields)
        return fields->list.count ? NULL : "no fields";
    return lt_record_string(shape, lt_record_get(shape, "type") ? "type" : "value");
}

static void print_shape(struct lt_arena *arena, int indent, const char *heading, const struct lt_value *shape)
{
    const char *words = shape_words(arena, shape);
    const struct lt_value *fields = lt_items_of(shape, "fields");
    print_wrapped(indent, lt_arena_format(arena, "%s: %s", heading, words ? words : ""));
    for (size_t i = 0; i < fields->list.count; i++)
        print_wrapped(indent + STEP, lt_arena_format(arena, "%s: %s", lt_record_string(fields->list.items[i], "name"),
                                                     field_words(arena, fields->list.items[i])));
    if (lt_record_get(shape, "content"))
        print_wrapped(indent + STEP, lt_arena_format(arena, "# together: %s", lt_record_string(shape, "content")));
    if (lt_record_get(shape, "derived"))
        print_wrapped(indent + STEP,
                      lt_arena_format(arena, "# _type %s: %s", lt_record_get(shape, "abstract") ? "must be" : "may be",
                                      joined(arena, lt_record_get(shape, "derived"), ", ", false)));
}

static void print_elements(struct lt_arena *arena, const char *role, const struct lt_value *elements)
{
    for (size_t i = 0; i < elements->list.count; i++)
        print_shape(arena, STEP,
                    lt_arena_format(arena, "%s %s", role, lt_record_string(elements->list.items[i], "name")),
                    elements->list.items[i]);
}

static void print_body(struct lt_arena *arena, const struct lt_value *operation, const char *member)
{
    if (lt_record_get(operation, member))
        print_shape(arena, STEP, member, lt_record_get(operation, member));
    else
        print_wrapped(STEP, lt_arena_format(arena, "%s: nothing", member));
}

static void print_operation(struct lt_arena *arena, const struct lt_value *operation, const char *bindings)
{
    bool is_one_way = lt_record_get(operation, "one_way")->boolean;
    putchar('\n');
    print_wrapped(0, lt_arena_format(arena, "%s %s %s", lt_record_string(operation, "name"),
                                     is_one_way ? "(one-way)" : "", bindings));
    if (lt_record_get(operation, "description"))
        print_wrapped(STEP, lt_arena_format(arena, "# %s", lt_record_string(operation, "description")));
    if (lt_record_get(operation, "obstacle"))
        print_wrapped(STEP, lt_arena_format(arena, "cannot be called: it %s", lt_record_string(operation, "obstacle")));
    if (lt_record_get(operation, "policy"))
        print_wrapped(STEP, lt_arena_format(arena, "policy: %s",
                                            joined(arena, lt_record_get(operation, "policy"), "; or ", false)));
    print_elements(arena, "input header", lt_items_of(operation, "input_headers"));
    print_body(arena, operation, "input");
    print_elements(arena, "output header", lt_items_of(operation, "output_headers"));
    if (!is_one_way)
        print_body(arena, operation, "output");
    print_elements(arena, "fault", lt_items_of(operation, "faults"));
}

static void print_binding(struct lt_arena *arena, const struct lt_value *operation)
{
    print_wrapped(0, lt_arena_format(arena, "binding %s: SOAP %s, %s%s%s", lt_record_string(operation, "binding"),
                                     lt_record_string(operation, "soap"), lt_record_string(operation, "style"),
                                     lt_record_get(operation, "addressing") ? ", WS-Addressing" : "",
                                     lt_record_get(operation, "mtom") ? ", MTOM" : ""));
}

static void print_ports(struct lt_arena *arena, const struct lt_value *ports)
{
    for (size_t i = 0; i < ports->list.count; i++) {
        const struct lt_value *port = ports->list.items[i];
        const char *address = lt_record_string(port, "address");
        print_wrapped(0, lt_arena_format(arena, "port %s/%s: %s at %s", lt_record_string(port, "service"),
                                         lt_record_string(port, "name"), lt_record_string(port, "binding"),
                                         address ? address : "no address"));
    }
}

/* An operation that several bindings have alike. */
struct group {
    const struct lt_value *operation;
    struct lt_value *bindings;
};

static const char *likeness_of(struct lt_arena *arena, const struct lt_value *operation)
{
    static const char *const shown[] = {"name",          "obstacle", "one_way",        "policy", "input",
                                        "input_headers", "output",   "output_headers", "faults"};
    struct lt_value *traits = lt_list_new(arena);
    for (size_t i = 0; i < LT_COUNT(shown); i++)
        lt_list_add(arena, traits, lt_record_get(operation, shown[i]));
    return lt_json_text(arena, traits).data;
}

void lt_print_outline(struct lt_arena *arena, const struct lt_value *outline)
{
    const struct lt_value *operations = lt_items_of(outline, "operations");
    const struct lt_value *types = lt_record_get(outline, "types");
    struct lt_names *seen = lt_names_new(arena);
    struct group **groups = NULL;
    size_t group_count = 0;
    size_t binding_count = 0;
    for (size_t i = 0; i < operations->list.count; i++) {
        const struct lt_value *operation = operations->list.items[i];
        const struct lt_value *binding = lt_record_get(operation, "binding");
        if (lt_names_add(seen, (struct lt_symbol){LT_SYMBOL_BINDING, {.local = binding->text.data}}, operation) ==
            operation) {
            print_binding(arena, operation);
            binding_count++;
        }
        struct group *group =
            lt_names_add(seen, (struct lt_symbol){LT_SYMBOL_OPERATION, {.local = likeness_of(arena, operation)}},
                         LT_NEW(arena, struct group));
        if (!group->operation) {
            *group = (struct group){operation, lt_list_new(arena)};
            *LT_PUSH(arena, groups, group_count) = group;
        }
        lt_list_add(arena, group->bindings, binding);
    }
    print_ports(arena, lt_items_of(outline, "ports"));
    for (size_t i = 0; i < group_count; i++)
        print_operation(arena, groups[i]->operation,
                        groups[i]->bindings->list.count >= binding_count
                            ? ""
                            : lt_arena_format(arena, "(in %s)", joined(arena, groups[i]->bindings, ", ", false)));
    if (types->record.count)
        puts("\ntypes");
    for (size_t i = 0; i < types->record.count; i++)
        print_shape(arena, STEP, types->record.members[i].name, types->record.members[i].value);
}
