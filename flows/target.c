#include "flows/target.h"

#include "base/json.h"

static struct lt_stage_target of_method(const struct lt_method *method)
{
    return (struct lt_stage_target){NULL, method, method->inputs, method->outputs};
}

bool lt_target_find(const struct lt_app *app, const char *name, struct lt_stage_target *target, struct lt_error *error)
{
    const struct lt_method *method = lt_app_method(app, name);
    const struct lt_task *task = lt_app_task(app, name, NULL);
    if (!method && !task)
        return lt_fail(error, LT_INVALID_INPUT, "the app has no component or task %s",
                       lt_quote(error->arena, lt_text_of(name)));
    *target = method ? of_method(method) : (struct lt_stage_target){task, NULL, task->inputs, task->outputs};
    return true;
}

/* An app of one component. It is closed on the host's loop, as any other is. */
struct stand_in {
    struct lt_app app;
    const struct lt_host *host;
    struct lt_letter letter;
};

static void close_stand_in(struct lt_letter *letter)
{
    struct stand_in *own = LT_CONTAINER(letter, struct stand_in, letter);
    lt_app_free(&own->app, own->host);
}

static void dismiss_stand_in(void *self)
{
    struct stand_in *own = self;
    lt_loop_post(own->host->loop, &own->letter, close_stand_in);
}

/* JSON is YAML. */
static const struct lt_node *settings_of(struct lt_arena *arena, const struct lt_stage_plan *plan,
                                         struct lt_place *place, struct lt_error *error)
{
    struct lt_value *settings = lt_record_new(arena);
    lt_record_add_string(arena, settings, "wsdl", plan->wsdl);
    lt_record_add_string(arena, settings, "operation", plan->operation);
    lt_record_add_string(arena, settings, "endpoint", plan->endpoint);
    return lt_yaml_parse(arena, lt_json_text(arena, settings), place, error);
}

bool lt_target_load(struct lt_shift *shift, struct lt_stage_target *target)
{
    struct lt_arena *arena = lt_arena_new();
    struct stand_in *own = LT_NEW(arena, struct stand_in);
    *own = (struct stand_in){{.arena = arena, .folder = shift->app->folder, .environment = *shift->setup->environment},
                             shift->setup->host};
    lt_arena_on_free(shift->arena, dismiss_stand_in, own);
    struct lt_reader reader = {
        arena, {arena, own->app.folder, .read = lt_record_new(arena)}, &own->app.environment, shift->app->types};
    struct lt_app_definition definition = {shift->plan->name, {shift->plan->name}};
    if (!(definition.node = settings_of(arena, shift->plan, &definition.place, &shift->error)))
        return false;
    const struct lt_component *component = lt_component_read(&reader, &own->app, &definition, shift->setup->soap);
    for (size_t i = 0; i < reader.mistake_count; i++)
        if (!reader.mistakes[i].is_warning)
            return lt_fail(&shift->error, LT_INVALID_INPUT, "%s", reader.mistakes[i].message);
    *target = of_method(component->methods[0]);
    return true;
}

/* A parameter is text, which becomes what its input needs as the field of a form does. */
static bool add_parameters(const struct lt_shift *shift, const struct lt_type *inputs, struct lt_value *record,
                           struct lt_error *error)
{
    struct lt_conversion conversion = {error->arena, error, shift->setup->environment->limits, LT_FROM_FORM};
    for (size_t i = 0; i < shift->plan->parameters->record.count; i++) {
        const struct lt_member *given = &shift->plan->parameters->record.members[i];
        const struct lt_field *field = lt_type_field(inputs, given->name);
        const struct lt_value *value;
        if (!field)
            return lt_fail(error, LT_INVALID_INPUT, "the parameter %s is no input of the service%s", given->name,
                           lt_type_field_hint(error->arena, inputs, given->name));
        if (!lt_convert(&conversion, field->type, given->value, &(struct lt_path){.name = given->name}, &value))
            return false;
        lt_record_set(error->arena, record, given->name, value);
    }
    return true;
}

const struct lt_value *lt_target_inputs(const struct lt_shift *shift, const struct lt_stage_target *target,
                                        const struct lt_value *record, struct lt_error *error)
{
    struct lt_value *all = lt_record_new(error->arena);
    for (size_t i = 0; record && i < record->record.count; i++)
        lt_record_add(error->arena, all, record->record.members[i].name, record->record.members[i].value);
    struct lt_conversion conversion = {error->arena, error, shift->setup->environment->limits};
    const struct lt_value *inputs;
    return add_parameters(shift, target->inputs, all, error) &&
                   lt_convert(&conversion, target->inputs, all, NULL, &inputs)
               ? inputs
               : NULL;
}

static bool check_input(struct lt_shift *shift, const struct lt_stage_target *target, const struct lt_shift_port *input)
{
    struct lt_type *given = lt_type_record_new(shift->arena);
    for (size_t i = 0; i < input->layout->type->field_count; i++)
        lt_type_set_field(shift->arena, given, input->layout->type->fields[i].name,
                          input->layout->type->fields[i].type);
    for (size_t i = 0; i < shift->plan->parameters->record.count; i++)
        lt_type_set_field(shift->arena, given, shift->plan->parameters->record.members[i].name,
                          lt_type_builtin(LT_TYPE_ANY));
    if (lt_types_meet(given, target->inputs, &shift->error))
        return true;
    lt_error_locate(&shift->error, "its input %s does not fit what the service takes", input->plan->topic);
    return false;
}

static bool check_output(struct lt_shift *shift, const struct lt_type *outputs, const struct lt_shift_port *output)
{
    const char *name = output->plan->field;
    const struct lt_type *type = outputs;
    if (name && outputs->kind == LT_TYPE_RECORD) {
        if (!lt_type_field(outputs, name))
            return lt_fail(&shift->error, LT_INVALID_INPUT, "the service has no output %s%s",
                           lt_quote(shift->arena, lt_text_of(name)), lt_type_field_hint(shift->arena, outputs, name));
        type = lt_type_required(lt_type_field(outputs, name)->type);
    }
    if (lt_types_meet(type->kind == LT_TYPE_LIST ? type->item : type, output->layout->type, &shift->error))
        return true;
    lt_error_locate(&shift->error, "its output %s does not fit what the service gives", output->plan->topic);
    return false;
}

bool lt_target_check(struct lt_shift *shift, const struct lt_stage_target *target)
{
    bool fits = lt_stage_is_source(shift->plan)
                    ? lt_target_inputs(shift, target, NULL, &shift->error) != NULL
                    : add_parameters(shift, target->inputs, lt_record_new(shift->arena), &shift->error);
    for (size_t i = 0; fits && i < shift->plan->input_count; i++)
        fits = check_input(shift, target, &shift->ports[i]);
    for (size_t i = 0; fits && i < shift->plan->output_count; i++)
        fits = check_output(shift, target->outputs, &lt_shift_outputs(shift)[i]);
    return fits;
}
