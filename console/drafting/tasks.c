/* What a task can call, with its types. */
#include "console/resources.h"

static void set_fields(struct lt_arena *arena, struct management__Callable *callable, const struct lt_type *inputs,
                       const struct lt_type *outputs)
{
    callable->__sizeinput = lt_wire_fields(arena, inputs, &callable->input);
    callable->__sizeoutput = lt_wire_fields(arena, outputs, &callable->output);
}

static char *file_of(struct lt_arena *arena, const char *folder, struct lt_place place)
{
    return lt_arena_format(arena, "%s%s", folder, strrchr(place.file, '/'));
}

static void list_components(struct lt_arena *arena, const struct lt_app *app, bool may_modify,
                            struct _management__ListTasksResponse *response)
{
    for (size_t i = 0; i < app->component_count; i++) {
        const struct lt_component *component = app->components[i];
        for (size_t j = 0; j < component->method_count; j++) {
            const struct lt_method *method = component->methods[j];
            struct management__Callable *callable = LT_PUSH(arena, response->component, response->__sizecomponent);
            *callable = (struct management__Callable){
                .name = lt_stub_string(arena, method->label),
                .kind = (char *)component->kind->name,
                .file = file_of(arena, "components", component->place),
                .description =
                    lt_stub_string(arena, method->description ? method->description : component->description),
                .modifiable = lt_wire_boolean(may_modify && !(component->label && app->is_deployed)),
            };
            set_fields(arena, callable, method->inputs, method->outputs);
        }
    }
}

enum lt_move lt_manage_list_tasks(struct lt_stub_call *call, const void *request)
{
    (void)request;
    struct lt_arena *arena = call->exchange->arena;
    const struct lt_app *app = lt_management_app(call);
    bool may_modify = lt_may_deploy(call);
    struct _management__ListTasksResponse response = {.source = app->is_deployed ? "deployed" : "folder",
                                                      .version = (char *)app->version};
    for (size_t i = 0; i < app->task_count; i++) {
        const struct lt_task *task = app->tasks[i];
        struct management__Callable *callable = LT_PUSH(arena, response.task, response.__sizetask);
        *callable = (struct management__Callable){
            .name = (char *)task->name,
            .kind = "task",
            .file = file_of(arena, "tasks", task->place),
            .description = lt_stub_string(arena, task->description),
            .modifiable = lt_wire_boolean(may_modify),
        };
        set_fields(arena, callable, task->inputs, task->outputs);
    }
    list_components(arena, app, may_modify, &response);
    for (size_t i = 0; app->types && i < app->types->field_count; i++) {
        const struct lt_field *named = &app->types->fields[i];
        struct management__RecordType *type = LT_PUSH(arena, response.type, response.__sizetype);
        type->name = lt_stub_string(arena, named->name);
        type->__sizefield = lt_wire_fields(arena, named->type, &type->field);
    }
    return lt_stub_reply(call, &response);
}
