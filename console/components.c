/* Components: what they take and give, their calls, and what an operator sets of them. */
#include "console/resources.h"
#include "workflow/discretion.h"
#include "workflow/service/invocation.h"
#include "workflow/steering.h"

struct inquiry {
    struct lt_steering steering;
    struct lt_stub_call *call;
    const char *name; /* NULL for all */
};

int lt_wire_fields(struct lt_arena *arena, const struct lt_type *record, struct management__CallableField **fields)
{
    *fields = LT_NEW_ARRAY(arena, struct management__CallableField, record->field_count);
    for (size_t i = 0; i < record->field_count; i++) {
        const struct lt_field *field = &record->fields[i];
        bool shows_default = field->fallback && !field->is_sensitive && !lt_type_has_secrets(field->type);
        (*fields)[i] = (struct management__CallableField){
            .name = lt_stub_string(arena, field->name),
            .type = lt_stub_string(arena, lt_type_name(arena, field->type)),
            .description = lt_stub_string(arena, field->description),
            .required = lt_wire_boolean(lt_field_is_required(field)),
            .sensitive = lt_wire_boolean(field->is_sensitive),
            .default_ = shows_default ? lt_wire_json(arena, lt_secrets_mask(arena, NULL, field->fallback)) : NULL,
        };
    }
    return (int)record->field_count;
}

static void wire_methods(struct lt_arena *arena, const struct lt_component *component,
                         struct management__Component *wired)
{
    wired->__sizemethod = (int)component->method_count;
    wired->method = LT_NEW_ARRAY(arena, struct management__ComponentMethod, component->method_count);
    for (size_t i = 0; i < component->method_count; i++) {
        const struct lt_method *method = component->methods[i];
        struct management__ComponentMethod *own = &wired->method[i];
        own->name = lt_stub_string(arena, method->label);
        own->description = lt_stub_string(arena, method->description);
        own->__sizeinput = lt_wire_fields(arena, method->inputs, &own->input);
        own->__sizeoutput = lt_wire_fields(arena, method->outputs, &own->output);
        own->open = lt_wire_boolean(method->outputs->kind != LT_TYPE_RECORD);
    }
}

static struct management__Component wire_component(struct lt_arena *arena, const struct lt_component_status *status)
{
    const struct lt_component *component = status->component;
    struct management__Component wired = {
        .name = (char *)status->setting.name,
        .state = status->setting.is_stopped ? "stopped"
                 : status->is_paused        ? "paused"
                                            : "started",
        .instances = status->setting.instances ? lt_wire_long(arena, status->setting.instances) : NULL,
        .overridden = lt_wire_boolean(status->setting.instances),
        .running = status->running,
        .waiting = status->waiting,
    };
    if (!component)
        return wired;
    wired.kind = (char *)component->kind->name;
    wired.description = lt_stub_string(arena, component->description);
    wired.label = (char *)component->label;
    wired.fileInstances = lt_wire_long(arena, component->instances);
    wired.instances = wired.instances ? wired.instances : wired.fileInstances;
    wire_methods(arena, component, &wired);
    return wired;
}

static enum lt_move refuse_name(struct lt_exchange *exchange, const struct lt_app *app, const char *name)
{
    struct lt_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < app->component_count; i++)
        lt_nearest_offer(&nearest, app->components[i]->name);
    return lt_fault(exchange, LT_NOT_FOUND, "there is no component %s%s", lt_quote(exchange->arena, lt_text_of(name)),
                    lt_nearest_hint(exchange->arena, &nearest));
}

static const struct lt_component_status *find_status(const struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->steering.count; i++)
        if (lt_same(inquiry->steering.found[i].setting.name, inquiry->name))
            return &inquiry->steering.found[i];
    return NULL;
}

/* The responses of all the operations on one component have the same content. */
static enum lt_move answer(const struct inquiry *inquiry)
{
    const struct lt_steering *steering = &inquiry->steering;
    if (inquiry->name) {
        const struct lt_component_status *status = find_status(inquiry);
        struct management__Component one =
            wire_component(steering->arena, status ? status : &(struct lt_component_status){{inquiry->name}});
        return lt_stub_reply(inquiry->call, &(struct _management__GetComponentResponse){&one});
    }
    struct management__Component *all = LT_NEW_ARRAY(steering->arena, struct management__Component, steering->count);
    for (size_t i = 0; i < steering->count; i++)
        all[i] = wire_component(steering->arena, &steering->found[i]);
    return lt_stub_reply(inquiry->call, &(struct _management__ListComponentsResponse){(int)steering->count, all});
}

static void conclude(struct lt_steering *steering)
{
    const struct inquiry *inquiry = LT_CONTAINER(steering, struct inquiry, steering);
    struct lt_exchange *exchange = inquiry->call->exchange;
    exchange->error = steering->error;
    lt_exchange_resume(exchange, exchange->error.kind ? LT_FAULT : answer(inquiry));
}

/* A name that the app lacks may have a setting, for which earlier jobs wait. So the store is asked before a change. */
static void surveyed(struct lt_steering *steering)
{
    struct inquiry *inquiry = LT_CONTAINER(steering, struct inquiry, steering);
    const struct lt_component_change *change = inquiry->call->state;
    if (!steering->error.kind && inquiry->name && !find_status(inquiry)) {
        struct lt_exchange *exchange = inquiry->call->exchange;
        lt_exchange_resume(exchange, refuse_name(exchange, steering->app, inquiry->name));
    } else if (!steering->error.kind && change) {
        *steering = (struct lt_steering){steering->arena, steering->loop, steering->app, *change, conclude};
        steering->change.setting.name = inquiry->name;
        lt_jobs_steer(lt_management_of(inquiry->call)->service.jobs, steering);
    } else {
        conclude(steering);
    }
}

static enum lt_move inquire(struct lt_stub_call *call, const char *name)
{
    struct lt_exchange *exchange = call->exchange;
    struct lt_jobs *jobs = lt_management_of(call)->service.jobs;
    struct inquiry *inquiry = LT_NEW(exchange->arena, struct inquiry);
    *inquiry = (struct inquiry){{exchange->arena, exchange->loop, lt_exchange_app(jobs, exchange), .done = surveyed},
                                call,
                                lt_arena_string(exchange->arena, name)};
    lt_jobs_steer(jobs, &inquiry->steering);
    return LT_SUSPEND;
}

static enum lt_move change(struct lt_stub_call *call, const char *verb, struct lt_component_change wanted)
{
    lt_permit(call->exchange, true, verb, wanted.setting.name);
    call->state = memcpy(LT_NEW(call->exchange->arena, struct lt_component_change), &wanted, sizeof wanted);
    return inquire(call, wanted.setting.name);
}

enum lt_move lt_manage_list_components(struct lt_stub_call *call, const void *request)
{
    (void)request;
    return inquire(call, NULL);
}

enum lt_move lt_manage_get_component(struct lt_stub_call *call, const void *request)
{
    return inquire(call, ((const struct _management__GetComponent *)request)->name);
}

enum lt_move lt_manage_stop_component(struct lt_stub_call *call, const void *request)
{
    const struct _management__StopComponent *stop = request;
    return change(call, "stop", (struct lt_component_change){{LT_COMPONENT_STOP}, {stop->name, .is_stopped = true}});
}

enum lt_move lt_manage_start_component(struct lt_stub_call *call, const void *request)
{
    const struct _management__StartComponent *start = request;
    return change(call, "start", (struct lt_component_change){{LT_COMPONENT_STOP}, {start->name}});
}

enum lt_move lt_manage_put_component(struct lt_stub_call *call, const void *request)
{
    const struct _management__PutComponent *put = request;
    if (put->instances && (*put->instances < 1 || *put->instances > LT_MOST_INSTANCES))
        return lt_fault(call->exchange, LT_INVALID_INPUT, "instances: expected from 1 to %d", LT_MOST_INSTANCES);
    struct lt_component_setting setting = {put->name, .instances = put->instances ? *put->instances : 0};
    return change(call, "set the instances of", (struct lt_component_change){{LT_COMPONENT_SIZE}, setting});
}
