/* Dataflows. The steward carries each operation out, on the request as a value. */
#include "flows/flows.h"
#include "console/listing.h"
#include "console/resources.h"
#include "contract/contract.h"
#include "eventing/rights.h"
#include "eventing/service.h"
#include "flows/plan.h"
#include "workflow/rights.h"

struct petition {
    struct lt_errand errand;
    struct lt_stub_call *call;
};

static const struct lt_limits *limits_of(const struct lt_stub_call *call)
{
    return lt_management_of(call)->service.environment->limits;
}

static bool permit_calling(const struct lt_stub_call *call, const char *name)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_app *app = lt_management_app(call);
    const struct lt_method *method = lt_app_method(app, name);
    const struct lt_task *task = method ? NULL : lt_app_task(app, name, NULL);
    /* A component is otherwise reached only through the tasks that the app's authors wrote. */
    if (!task)
        return lt_permit_deploying(call);
    return lt_may_deploy(call) || lt_permit_executing(exchange, task);
}

/* A stage runs for no user, so whoever defines one must be allowed all that it does. */
static bool permit_stage(const struct lt_stub_call *call, const struct lt_stage_plan *stage)
{
    struct lt_exchange *exchange = call->exchange;
    if (!(stage->call ? permit_calling(call, stage->call) : lt_permit_deploying(call)))
        return false;
    if (lt_may_deploy(call))
        return true;
    for (size_t i = 0; i < stage->input_count; i++)
        if (!lt_permit_reading(exchange, stage->inputs[i].topic))
            return false;
    for (size_t i = 0; i < stage->output_count; i++)
        if (!lt_permit_publishing(exchange, &(struct lt_event){stage->outputs[i].topic}))
            return false;
    return !stage->rejects || lt_permit_publishing(exchange, &(struct lt_event){stage->rejects});
}

static bool permit_definition(const struct lt_stub_call *call, const struct lt_value *definition)
{
    struct lt_flow_plan plan;
    if (!lt_flow_plan_read(call->exchange->arena, definition, &plan, &call->exchange->error))
        return false;
    for (size_t i = 0; i < plan.count; i++)
        if (!permit_stage(call, &plan.stages[i]))
            return false;
    return true;
}

static void answered(struct lt_errand *errand)
{
    struct lt_stub_call *call = LT_CONTAINER(errand, struct petition, errand)->call;
    struct lt_exchange *exchange = call->exchange;
    if (errand->error.kind)
        lt_error_copy(&exchange->error, &errand->error);
    else
        lt_element_encode(&exchange->out.payload, call->declared->output,
                          errand->grant ? errand->grant : &lt_empty_record, limits_of(call), &exchange->error);
    lt_exchange_resume(exchange, exchange->error.kind ? LT_FAULT : LT_NEXT);
}

enum lt_move lt_manage_flows(struct lt_stub_call *call, const void *request)
{
    (void)request;
    struct lt_exchange *exchange = call->exchange;
    const struct lt_value *given = lt_element_decode(exchange->arena, call->declared->input,
                                                     exchange->in.envelope.payload, limits_of(call), &exchange->error);
    if (!given || (lt_record_get(given, "stage") && !permit_definition(call, given)))
        return LT_FAULT;
    struct petition *petition = LT_NEW(exchange->arena, struct petition);
    *petition = (struct petition){lt_flows_errand(lt_arena_new(), call->declared->name, given), call};
    petition->errand.loop = exchange->loop;
    petition->errand.done = answered;
    lt_arena_adopt(exchange->arena, petition->errand.arena);
    lt_events_ask(lt_management_of(call)->events->events, &petition->errand);
    return LT_SUSPEND;
}
