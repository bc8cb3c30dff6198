#include "auth/rights.h"
#include "base/buffer.h"
#include "base/config/types.h"
#include "workflow/app.h"
#include "workflow/gate.h"
#include "workflow/inventory.h"

#define COMPONENT_KEYS "kind instances rate pause methods allow label needs"
#define METHOD_KEYS "description inputs outputs timeout"

enum {
    DEFAULT_TIMEOUT = 60 * 1000,
};

struct lt_method *lt_component_add_method(struct lt_arena *arena, struct lt_component *component, const char *name)
{
    struct lt_method *method = LT_NEW(arena, struct lt_method);
    method->component = component;
    method->name = name;
    method->label = name ? lt_arena_format(arena, "%s.%s", component->name, name) : component->name;
    *LT_PUSH(arena, component->methods, component->method_count) = method;
    return method;
}

static const char *with_keys(struct lt_arena *arena, const char *keys, const char *more)
{
    return more && *more ? lt_arena_format(arena, "%s %s", keys, more) : keys;
}

static void read_method(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component,
                        const char *name)
{
    struct lt_method *method = lt_component_add_method(reader->arena, component, name);
    const struct lt_node *outputs = lt_node_get(node, "outputs");
    method->description = lt_read_string(reader, lt_node_get(node, "description"), NULL);
    if (lt_node_get(node, "inputs"))
        method->inputs = lt_read_fields(reader, lt_node_get(node, "inputs"));
    if (outputs && outputs->kind == LT_NODE_SCALAR && lt_text_is(outputs->text, "any"))
        method->outputs = lt_type_builtin(LT_TYPE_ANY);
    else if (outputs)
        method->outputs = lt_read_fields(reader, outputs);
    if (name)
        method->timeout = lt_read_duration(reader, lt_node_get(node, "timeout"), 0);
    if (component->kind->read_method)
        component->kind->read_method(reader, node, method);
}

static void read_methods(struct lt_reader *reader, const struct lt_node *methods, struct lt_component *component,
                         const char *keys)
{
    if (!lt_read_mapping(reader, methods))
        return;
    for (size_t i = 0; i < methods->count; i++) {
        const struct lt_node *node = methods->children[i];
        const char *name = lt_read_identifier(reader, node->key);
        if (lt_read_mapping(reader, node))
            lt_read_keys(reader, node, with_keys(reader->arena, METHOD_KEYS, keys));
        if (name)
            read_method(reader, node, component, name);
    }
}

static void read_needs(struct lt_reader *reader, const struct lt_node *node, bool runs_here)
{
    const struct lt_value *paths = lt_read_strings(reader, node);
    for (size_t i = 0; i < paths->list.count; i++) {
        const char *path = paths->list.items[i]->text.data;
        if (!lt_path_within(reader->arena, path))
            lt_mistake(reader, node->place, "needs: %s is outside the app's folder", path);
        else if (runs_here)
            lt_note_needed_file(reader, node, path);
    }
}

/* With a stand-in, the settings of its own kind are not looked at: their secrets and files are elsewhere. */
static void read_component(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component,
                           const struct lt_component_kind *stand_in)
{
    struct lt_arena *arena = reader->arena;
    const struct lt_component_kind *kind = component->kind;
    const struct lt_node *methods = lt_node_get(node, "methods");
    const char *keys = with_keys(arena, component->label ? COMPONENT_KEYS " lease" : COMPONENT_KEYS, kind->keys);
    lt_read_keys(reader, node,
                 methods ? with_keys(arena, keys, "description timeout")
                         : with_keys(arena, with_keys(arena, keys, METHOD_KEYS), kind->method_keys));
    component->instances = lt_read_integer(reader, lt_node_get(node, "instances"), 1, LT_MOST_INSTANCES, 0);
    component->description = lt_read_string(reader, lt_node_get(node, "description"), NULL);
    component->gate = lt_gate_read(reader, node);
    struct lt_allow allow = lt_allow_read(reader, lt_node_get(node, "allow"));
    component->executors = allow.execute;
    component->modifiers = component->label ? NULL : allow.modify;
    read_needs(reader, lt_node_get(node, "needs"), !stand_in);
    if (stand_in) {
        component->kind = stand_in;
        component->instances = 0;
    }
    if (component->kind->read)
        component->kind->read(reader, node, component);
    if (methods)
        read_methods(reader, methods, component, kind->method_keys);
    else if (!component->method_count)
        read_method(reader, node, component, NULL);
    if (!component->instances)
        component->instances = component->kind->instances;

    int64_t timeout = lt_read_duration(reader, lt_node_get(node, "timeout"), DEFAULT_TIMEOUT);
    for (size_t i = 0; i < component->method_count; i++) {
        struct lt_method *method = component->methods[i];
        method->inputs = method->inputs ? method->inputs : lt_type_record_new(arena);
        if (!method->outputs)
            method->outputs = stand_in ? lt_type_builtin(LT_TYPE_ANY) : lt_type_record_new(arena);
        method->timeout = method->timeout ? method->timeout : timeout;
    }
}

static const struct lt_component_kind *read_kind(struct lt_reader *reader, const struct lt_node *node,
                                                 const struct lt_component_kind *const *kinds)
{
    struct lt_buffer names = {0};
    for (const struct lt_component_kind *const *kind = kinds; *kind; kind++)
        lt_buffer_format(&names, "%s%s", names.size ? " " : "", (*kind)->name);
    int index = lt_read_choice(reader, lt_read_required(reader, node, "kind"), lt_buffer_string(&names), -1);
    lt_buffer_free(&names);
    return index < 0 ? NULL : kinds[index];
}

static const char *read_label(struct lt_reader *reader, const struct lt_node *parent)
{
    const struct lt_node *node = lt_node_get(parent, "label");
    struct lt_error error = {.arena = reader->arena};
    const char *label = lt_read_string(reader, node, NULL);
    if (label && !lt_label_check(label, &error))
        lt_mistake(reader, node->place, "%s", error.reason);
    else if (label && lt_same(lt_read_string(reader, lt_node_get(parent, "kind"), NULL), "worker"))
        lt_mistake(reader, node->key->place, "label: a worker's program is not the app's, so it cannot be placed");
    return label;
}

static struct lt_component *add_component(struct lt_reader *reader, struct lt_app *app,
                                          const struct lt_app_definition *definition)
{
    struct lt_component *component = LT_NEW(reader->arena, struct lt_component);
    component->home = reader->files.home ? reader->files.home : app->folder;
    component->name = definition->name;
    component->place = definition->place;
    component->folder = app->folder;
    component->environment = &app->environment;
    return *LT_PUSH(reader->arena, app->components, app->component_count) = component;
}

const struct lt_component *lt_component_read(struct lt_reader *reader, struct lt_app *app,
                                             const struct lt_app_definition *definition,
                                             const struct lt_component_kind *kind)
{
    struct lt_component *component = add_component(reader, app, definition);
    component->kind = kind;
    read_component(reader, definition->node, component, NULL);
    return component;
}

void lt_components_read(struct lt_reader *reader, struct lt_app *app, const struct lt_component_kind *const *kinds,
                        struct lt_placement placement)
{
    size_t count;
    const struct lt_app_definition *definitions = lt_definitions_read(reader, "components", &count);
    for (size_t i = 0; i < count; i++) {
        const char *label = read_label(reader, definitions[i].node);
        if (placement.label && !lt_same(label, placement.label)) {
            const char *file = strrchr(definitions[i].place.file, '/');
            lt_record_set(reader->arena, reader->files.read, lt_arena_format(reader->arena, "components%s", file),
                          NULL);
            continue;
        }
        struct lt_component *component = add_component(reader, app, &definitions[i]);
        component->label = label;
        /* One that cannot be read stays without a kind or methods, so that its callers add no mistakes of their own. */
        component->kind = definitions[i].node ? read_kind(reader, definitions[i].node, kinds) : NULL;
        if (component->kind)
            read_component(reader, definitions[i].node, component, label ? placement.stand_in : NULL);
    }
}
