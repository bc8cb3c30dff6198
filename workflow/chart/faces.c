/* What each kind of node says, and its ports. */
#include "workflow/chart/parts.h"
#include "workflow/step.h"

struct face {
    struct lt_arena *arena;
    struct lt_chart_node *node;
    const struct lt_app *app;
    const char *task;
    const struct lt_node *head; /* the value of the key that is its kind */
};

static const char *path_below(struct lt_arena *arena, const char *path, const char *key)
{
    struct lt_buffer below = {0};
    lt_buffer_format(&below, "%s/", path);
    for (const char *at = key; *at; at++)
        if (*at == '~' || *at == '/')
            lt_buffer_add_string(&below, *at == '~' ? "~0" : "~1");
        else
            lt_buffer_add_byte(&below, *at);
    return lt_buffer_finish(&below, arena).data;
}

static size_t count_members(const struct lt_node *node)
{
    return node && node->kind == LT_NODE_MAPPING ? node->count : 0;
}

static const char *text_of(const struct face *face, const struct lt_node *holder, const char *key)
{
    return lt_lettering_of(face->arena, lt_node_get(holder, key));
}

/* Its value is `name` in `holder`, which stands at `path`. */
static struct lt_chart_port *add_input(struct face *face, const struct lt_node *holder, const char *path,
                                       const char *name)
{
    struct lt_chart_node *node = face->node;
    struct lt_chart_port *port = LT_PUSH(face->arena, node->inputs, node->input_count);
    *port = (struct lt_chart_port){name, name, .path = path_below(face->arena, path, name), .row = ++node->rows};
    port->source = lt_node_get(holder, name);
    port->note = port->value = lt_lettering_of(face->arena, port->source);
    return port;
}

/* One for what the node's label shows already. */
static struct lt_chart_port *add_head_input(struct face *face, const char *name)
{
    struct lt_chart_port *port = add_input(face, face->node->source, face->node->path, name);
    face->node->rows--;
    *port = (struct lt_chart_port){name, "", .path = port->path, port->value, true, .source = port->source};
    return port;
}

static void add_inputs(struct face *face, const struct lt_node *holder, const char *path, const struct lt_type *known)
{
    for (size_t i = 0; i < count_members(holder); i++)
        if (!known || !lt_type_field(known, holder->children[i]->key->text.data))
            add_input(face, holder, path, holder->children[i]->key->text.data);
}

static void add_expression(struct face *face, const struct lt_node *holder, const char *path, const char *name)
{
    if (lt_node_get(holder, name))
        add_input(face, holder, path, name)->is_expression = true;
}

static struct lt_chart_port *add_output(struct face *face, const char *variable, const char *member)
{
    struct lt_chart_node *node = face->node;
    struct lt_chart_port *port = LT_PUSH(face->arena, node->outputs, node->output_count);
    const char *name = member ? member : variable;
    *port = (struct lt_chart_port){name, name, .variable = variable, .member = member, .row = ++node->rows};
    port->value = lt_arena_format(face->arena, "$%s%s%s", variable, member ? "." : "", member ? member : "");
    return port;
}

static void conceal(const struct face *face, struct lt_chart_port *port, const struct lt_field *field)
{
    if (port->source)
        port->note = port->value = lt_lettering_of_field(face->arena, port->source, field);
}

/* `record` is the type whose members the inputs from `first` on are; or NULL. */
static void conceal_members(const struct face *face, size_t first, const struct lt_type *record)
{
    for (size_t i = first; record && i < face->node->input_count; i++)
        conceal(face, &face->node->inputs[i], lt_type_field(record, face->node->inputs[i].name));
}

static void take_from_field(const struct face *face, struct lt_chart_port *port, const struct lt_field *field)
{
    port->type = lt_type_name(face->arena, field->type);
    port->description = field->description;
    port->is_required = lt_field_is_required(field);
    conceal(face, port, field);
}

/* A field as a file declares it: a type, or {type, default, description}. */
static void take_from_declaration(const struct face *face, struct lt_chart_port *port, const struct lt_node *field)
{
    port->type = lt_node_get(field, "type") ? text_of(face, field, "type") : lt_lettering_of(face->arena, field);
    port->description = text_of(face, field, "description");
    port->is_required =
        !lt_node_get(field, "default") && !(port->type && lt_text_starts_with(lt_text_of(port->type), "optional "));
}

static const char *made_name(const struct face *face, const struct lt_node *holder, const char *fallback)
{
    const char *name = text_of(face, holder, "as");
    return name ? name : fallback;
}

static void describe_start(struct face *face)
{
    const struct lt_node *root = face->node->source;
    const struct lt_node *inputs = lt_node_get(root, "inputs");
    const struct lt_node *on = lt_node_get(root, "on");
    const char *topic = lt_lettering_of(face->arena, lt_node_get(on, "topic") ? lt_node_get(on, "topic") : on);
    face->node->title = face->task;
    face->node->detail = topic ? lt_arena_format(face->arena, "on %s", topic) : face->node->detail;
    for (size_t i = 0; i < count_members(inputs); i++)
        take_from_declaration(face, add_output(face, inputs->children[i]->key->text.data, NULL), inputs->children[i]);
    if (on && !lt_node_get(inputs, "event"))
        add_output(face, "event", NULL);
}

static void describe_result(struct face *face)
{
    const struct lt_node *outputs = lt_node_get(face->node->source, "outputs");
    face->node->title = face->task;
    face->node->detail = face->node->description = NULL;
    for (size_t i = 0; i < count_members(outputs); i++)
        take_from_declaration(face, add_input(face, face->head, "/result", outputs->children[i]->key->text.data),
                              outputs->children[i]);
    for (size_t i = 0; i < count_members(face->head); i++)
        if (!lt_node_get(outputs, face->head->children[i]->key->text.data))
            add_input(face, face->head, "/result", face->head->children[i]->key->text.data);
    const struct lt_task *task = face->app ? lt_app_task(face->app, face->task, NULL) : NULL;
    conceal_members(face, 0, task ? task->outputs : NULL);
}

static void describe_call(struct face *face)
{
    struct lt_chart_node *node = face->node;
    const char *target = node->title ? node->title : "";
    const struct lt_method *method = face->app ? lt_app_method(face->app, target) : NULL;
    const struct lt_task *task = face->app && !method ? lt_app_task(face->app, target, NULL) : NULL;
    const struct lt_type *inputs = method ? method->inputs : task ? task->inputs : NULL;
    const struct lt_type *outputs = method ? method->outputs : task ? task->outputs : NULL;
    const char *kind = method ? method->component->kind->name : task ? "task" : NULL;
    if (kind)
        node->detail = node->detail ? lt_arena_format(face->arena, "%s, %s", kind, node->detail) : kind;
    if (!node->description)
        node->description = method ? method->description : task ? task->description : NULL;

    const struct lt_node *with = lt_node_get(node->source, "with");
    const char *path = path_below(face->arena, node->path, "with");
    for (size_t i = 0; inputs && i < inputs->field_count; i++)
        take_from_field(face, add_input(face, with, path, inputs->fields[i].name), &inputs->fields[i]);
    add_inputs(face, with, path, inputs);

    const char *variable = made_name(face, node->source, lt_call_default_name(face->arena, target));
    for (size_t i = 0; outputs && i < outputs->field_count; i++)
        take_from_field(face, add_output(face, variable, outputs->fields[i].name), &outputs->fields[i]);
    if (*variable && (!outputs || outputs->kind != LT_TYPE_RECORD))
        add_output(face, variable, NULL);
}

/* Each name's output is in the row of its input. */
static void describe_set(struct face *face)
{
    struct lt_chart_node *node = face->node;
    struct lt_buffer names = {0};
    add_inputs(face, face->head, path_below(face->arena, node->path, "set"), NULL);
    node->rows = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        add_output(face, node->inputs[i].name, NULL)->label = "";
        lt_buffer_format(&names, "%s%s", i ? ", " : "", node->inputs[i].name);
    }
    node->title = lt_buffer_finish(&names, face->arena).data;
}

static void describe_condition(struct face *face)
{
    struct lt_chart_port *port = add_head_input(face, face->node->kind);
    port->is_expression = true;
    port->type = "boolean";
}

static void describe_for_each(struct face *face)
{
    struct lt_chart_node *node = face->node;
    struct lt_chart_port *list = add_input(face, node->source, node->path, "in");
    list->is_expression = list->is_required = true;
    if (lt_node_get(node->source, "collect"))
        add_input(face, node->source, node->path, "collect");
    if (node->title)
        add_output(face, node->title, NULL);
    if (made_name(face, node->source, NULL))
        add_output(face, made_name(face, node->source, NULL), NULL);
}

static void describe_fork(struct face *face)
{
    size_t count = face->head->kind == LT_NODE_SEQUENCE ? face->head->count : 0;
    face->node->title = lt_arena_format(face->arena, "%zu branch%s", count, count == 1 ? "" : "es");
}

static void describe_try(struct face *face)
{
    const struct lt_node *source = face->node->source;
    face->node->title = lt_arena_format(face->arena, "try%s%s", lt_node_get(source, "catch") ? ", catch" : "",
                                        lt_node_get(source, "finally") ? ", finally" : "");
    if (lt_node_get(source, "catch"))
        add_output(face, "error", NULL);
}

static void describe_fail(struct face *face)
{
    if (face->head->kind != LT_NODE_MAPPING) {
        add_head_input(face, "fail");
        return;
    }
    face->node->title = lt_node_get(face->head, "code") ? text_of(face, face->head, "code") : "TaskFailed";
    add_inputs(face, face->head, path_below(face->arena, face->node->path, "fail"), NULL);
}

static void describe_plain(struct face *face)
{
    add_head_input(face, face->node->kind);
}

static void describe_search(struct face *face)
{
    describe_plain(face);
    add_expression(face, face->node->source, face->node->path, "where");
    add_output(face, made_name(face, face->node->source, "tuple"), NULL);
}

static void describe_publish(struct face *face)
{
    const struct lt_node *with = lt_node_get(face->node->source, "with");
    describe_plain(face);
    const char *topic = face->node->title;
    const struct lt_type *type = face->app && topic ? lt_channel_of(&face->app->channels, topic)->type : NULL;
    if (with && with->kind != LT_NODE_MAPPING)
        conceal(face, add_input(face, face->node->source, face->node->path, "with"), &(struct lt_field){.type = type});
    size_t first = face->node->input_count;
    add_inputs(face, with, path_below(face->arena, face->node->path, "with"), NULL);
    conceal_members(face, first, type);
}

/* Its settings stand within `wait` or beside it. */
static void describe_wait(struct face *face)
{
    struct lt_chart_node *node = face->node;
    if (face->head->kind == LT_NODE_MAPPING)
        node->title = text_of(face, face->head, "topic");
    if (lt_node_get(face->head, "where"))
        add_expression(face, face->head, path_below(face->arena, node->path, "wait"), "where");
    else
        add_expression(face, node->source, node->path, "where");
    add_output(face, made_name(face, face->head, made_name(face, node->source, "event")), NULL);
}

static void describe_unknown(struct face *face)
{
    face->node->title = lt_lettering_of(face->arena, face->node->source);
}

static const struct {
    const char *kind;
    void (*describe)(struct face *face);
} faces[] = {
    {"start", describe_start},       {"result", describe_result},   {"call", describe_call},
    {"set", describe_set},           {"if", describe_condition},    {"while", describe_condition},
    {"for_each", describe_for_each}, {"fork", describe_fork},       {"try", describe_try},
    {"fail", describe_fail},         {"sleep", describe_plain},     {"write", describe_plain},
    {"read", describe_search},       {"take", describe_search},     {"publish", describe_publish},
    {"wait", describe_wait},         {"unknown", describe_unknown},
};

static const char *detail_of(const struct face *face)
{
    static const char *const keys[] = {"space", "parallel", "retries", "within", "timeout"};
    const struct lt_node *inner = lt_same(face->node->kind, "wait") ? face->head : NULL;
    struct lt_buffer detail = {0};
    for (size_t i = 0; i < LT_COUNT(keys); i++) {
        const char *value = text_of(face, lt_node_get(inner, keys[i]) ? inner : face->node->source, keys[i]);
        if (value)
            lt_buffer_format(&detail, "%s%s %s", detail.size ? ", " : "", keys[i], value);
    }
    return detail.size ? lt_buffer_finish(&detail, face->arena).data : NULL;
}

void lt_chart_describe(const struct lt_chart *chart, struct lt_chart_node *node, const struct lt_app *app)
{
    struct face face = {chart->arena, node, app, chart->task, lt_node_get(node->source, node->kind)};
    node->title = lt_lettering_of(face.arena, face.head);
    node->description = text_of(&face, node->source, "description");
    node->detail = detail_of(&face);
    for (size_t i = 0; i < LT_COUNT(faces); i++)
        if (lt_same(faces[i].kind, node->kind))
            faces[i].describe(&face);
    node->title = node->title ? node->title : "";
}
