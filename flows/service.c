/* The kind of stage that is a service: one call for each record, in turn. A call has a key that is the same at each
 * attempt, so a durable task runs one job for each record, and one that has failed is retried from its failed step. */
#include "base/pack.h"
#include "base/table.h"
#include "flows/target.h"
#include "workflow/gate.h"

struct service {
    struct lt_shift *shift;
    struct lt_stage_target own; /* of a WSDL; the app's is found for each call, as a reload may change it */
    struct call *call;          /* under way, or NULL */
    struct lt_timer interval;   /* of a source */
    bool is_withdrawn;
};

/* It lives in its own arena, which is its error's. */
struct call {
    struct service *service;
    struct lt_error error;
    struct lt_stage_target target;
    const char *key;
    struct lt_attempt attempt;
    struct lt_watch watch;
    bool is_watching;
    struct lt_timer deadline;
    bool is_cut_short;
};

static bool prepare(struct lt_shift *shift)
{
    struct service *service = shift->state = LT_NEW(shift->arena, struct service);
    struct lt_stage_target found;
    service->shift = shift;
    if (shift->plan->wsdl)
        return lt_target_load(shift, &service->own) && lt_target_check(shift, &service->own);
    return lt_target_find(shift->app, shift->plan->call, &found, &shift->error) && lt_target_check(shift, &found);
}

static bool give_outputs(struct lt_shift *shift, const struct lt_value *outputs, struct lt_error *error)
{
    for (size_t i = 0; i < shift->plan->output_count; i++) {
        const struct lt_shift_port *port = &lt_shift_outputs(shift)[i];
        if (!lt_shift_give(shift, port, port->plan->field ? lt_record_get(outputs, port->plan->field) : outputs,
                           error)) {
            lt_error_locate(error, "what it gave does not fit %s", port->plan->topic);
            return false;
        }
    }
    return true;
}

/* `outputs` is NULL after a failure. A source counts its calls as taken. */
static void conclude(struct call *call, const struct lt_value *outputs, enum lt_blame blame)
{
    struct lt_shift *shift = call->service->shift;
    bool is_source = lt_stage_is_source(shift->plan);
    if (outputs && give_outputs(shift, outputs, &call->error)) {
        shift->progress.taken += is_source;
        shift->progress.strikes = 0;
        lt_shift_finish(shift, !is_source);
    } else {
        lt_shift_fail(shift, outputs ? LT_BLAME_FIRST_RECORD : blame, &call->error);
    }
    lt_timer_stop(shift->setup->loop, &call->deadline);
    call->service->call = NULL;
    lt_arena_free(call->error.arena);
    lt_shift_end_chore(shift);
}

static void attempt_done(struct lt_attempt *attempt)
{
    struct call *call = attempt->owner;
    struct lt_shift *shift = call->service->shift;
    const struct lt_call *made = &attempt->call;
    const struct lt_method *method = made->method;
    bool may_be_joined = made->error.kind == LT_CANCELLED || (method->rejoins && made->error.kind == LT_TIMEOUT);
    if ((method->rejoins || method->component->kind->outlives_server) && !may_be_joined) {
        shift->forget = method->component->kind->forget;
        shift->forgotten_key.size = 0;
        lt_buffer_add_string(&shift->forgotten_key, call->key);
        shift->has_news = true;
    }
    if (made->error.kind)
        lt_error_set(&call->error, made->error.kind, "%s: %s", made->error.code, made->error.reason);
    bool is_unreached = made->effect == LT_NOT_SENT && method->component->kind->is_remote;
    conclude(call, made->error.kind ? NULL : made->outputs,
             is_unreached || (method->rejoins && may_be_joined) ? LT_BLAME_NO_RECORD : LT_BLAME_FIRST_RECORD);
}

static void call_component(struct call *call, const struct lt_app *app, const struct lt_value *inputs)
{
    const struct lt_shift *shift = call->service->shift;
    call->attempt = (struct lt_attempt){
        .call = {.arena = call->error.arena,
                 .host = shift->setup->host,
                 .method = call->target.method,
                 .inputs = inputs,
                 .key = call->key,
                 .attempt = shift->progress.strikes + 1,
                 .version = app->version,
                 .is_durable = true},
        .timeout = shift->plan->timeout ? shift->plan->timeout : call->target.method->timeout,
        .loop = shift->setup->loop,
        .done = attempt_done,
        .owner = call,
    };
    lt_gate_enter(&call->attempt);
}

static void job_seen(struct lt_watch *watch);

static struct lt_watch *new_watch(struct call *call)
{
    struct lt_arena *arena = call->error.arena;
    call->watch = (struct lt_watch){
        arena, call->service->shift->setup->loop, LT_FOR_EVER, job_seen, .outlasts_stop = true, .error.arena = arena};
    call->is_watching = true;
    return &call->watch;
}

/* A job that may have had its effect refuses a retry, and its first failure stands. */
static void retried(struct lt_unit *unit)
{
    struct call *call = unit->owner;
    const struct lt_shift *shift = call->service->shift;
    struct lt_flows *flows = shift->stage->flow->flows;
    if (unit->outcome == LT_COMMITTED && !call->is_cut_short)
        lt_jobs_watch(shift->setup->jobs, ((const struct lt_job_action *)unit->first)->id, new_watch(call));
    else
        conclude(call, NULL, unit->outcome == LT_REFUSED ? LT_BLAME_FIRST_RECORD : LT_BLAME_NO_RECORD);
    lt_flows_settle(flows, unit);
}

static void job_seen(struct lt_watch *watch)
{
    struct call *call = LT_CONTAINER(watch, struct call, watch);
    const struct lt_shift *shift = call->service->shift;
    const struct lt_job_status *job = &watch->job;
    call->is_watching = false;
    lt_error_clear(&call->error);
    if (watch->error.kind) {
        lt_error_copy(&call->error, &watch->error);
        conclude(call, NULL, lt_error_blames_caller(&watch->error) ? LT_BLAME_FIRST_RECORD : LT_BLAME_NO_RECORD);
        return;
    }
    if (job->state == LT_JOB_DONE) {
        conclude(call, job->outputs ? job->outputs : &lt_empty_record, LT_BLAME_NO_RECORD);
        return;
    }
    if (job->fault)
        lt_error_set(&call->error, LT_TASK_FAILED, "job %s: %s: %s", job->id, lt_record_string(job->fault, "code"),
                     lt_record_string(job->fault, "reason"));
    else
        lt_error_set(&call->error, LT_TIMEOUT, "job %s has not ended within the stage's timeout", job->id);
    /* A job that goes on may yet carry its record out, which therefore must not be rejected. */
    if (!lt_job_has_ended(job->state) && call->target.task->is_durable) {
        conclude(call, NULL, LT_BLAME_NO_RECORD);
        return;
    }
    if (job->state != LT_JOB_FAILED || !watch->is_repeat || !shift->progress.strikes || call->is_cut_short) {
        conclude(call, NULL, LT_BLAME_FIRST_RECORD);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    lt_jobs_act(shift->setup->jobs, unit, LT_JOB_RETRY, job->id);
    lt_flows_submit(shift->stage->flow->flows, unit, retried, call);
}

static void cut_short(struct lt_timer *timer)
{
    struct call *call = LT_CONTAINER(timer, struct call, deadline);
    if (call->target.method)
        lt_gate_interrupt(&call->attempt, LT_HALT);
    else if (call->is_watching && !call->is_cut_short)
        lt_watch_abandon(&call->watch);
    call->is_cut_short = true;
}

static void call_task(struct call *call, const struct lt_value *inputs)
{
    const struct lt_shift *shift = call->service->shift;
    const struct lt_task *task = call->target.task;
    if (shift->plan->timeout)
        lt_timer_start(shift->setup->loop, &call->deadline, shift->plan->timeout, cut_short);
    lt_jobs_submit(
        shift->setup->jobs,
        &(struct lt_submission){task, inputs, .key = task->is_durable ? call->key : NULL, .priority = task->priority},
        new_watch(call));
}

/* The order of its members does not count. */
static uint64_t hash_of(struct lt_arena *arena, const struct lt_value *record)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < record->record.count; i++) {
        struct lt_text packed = lt_pack(arena, record->record.members[i].value);
        sum += lt_hash_more(lt_hash(lt_text_of(record->record.members[i].name)), packed.data, packed.size);
    }
    return sum;
}

/* A change of the flow changes it only where the call becomes another. */
static const char *key_of(struct lt_arena *arena, const struct lt_shift *shift, const struct lt_taken_record *record)
{
    const struct lt_stage_plan *plan = shift->plan;
    uint64_t hash = lt_hash(lt_text_of(plan->call ? plan->call : plan->operation)) + hash_of(arena, plan->parameters) +
                    (record ? hash_of(arena, record->value) : 0);
    return lt_arena_format(arena, "%s/%lx.%lx/%ld", lt_stage_label(arena, shift->stage), shift->stage->flow->id, hash,
                           record ? record->offset : shift->progress.taken + 1);
}

/* `record` is NULL for a source. */
static void begin_call(struct service *service, const struct lt_taken_record *record)
{
    struct lt_shift *shift = service->shift;
    struct lt_arena *arena = lt_arena_new();
    const struct lt_app *app = lt_app_hold_in(arena, lt_jobs_app(shift->setup->jobs, shift->setup->loop));
    struct call *call = LT_NEW(arena, struct call);
    *call = (struct call){service, {arena}, service->own, key_of(arena, shift, record)};
    bool is_found = shift->plan->wsdl || lt_target_find(app, shift->plan->call, &call->target, &call->error);
    const struct lt_value *inputs =
        is_found ? lt_target_inputs(shift, &call->target, record ? record->value : NULL, &call->error) : NULL;
    if (!inputs) {
        if (is_found && record)
            lt_intake_refuse(shift, &call->error);
        else
            lt_shift_fail(shift, LT_BLAME_NO_RECORD, &call->error);
        lt_arena_free(arena);
        return;
    }
    shift->batch.is_in_hand = true;
    service->call = call;
    shift->chores++;
    if (call->target.task)
        call_task(call, inputs);
    else
        call_component(call, app, inputs);
}

static void interval_over(struct lt_timer *timer)
{
    lt_shift_stir(LT_CONTAINER(timer, struct service, interval)->shift);
}

static void wind_up(struct service *service)
{
    struct call *call = service->call;
    lt_timer_stop(service->shift->setup->loop, &service->interval);
    if (!call || service->is_withdrawn)
        return;
    service->is_withdrawn = true;
    if (call->target.method)
        lt_gate_interrupt(&call->attempt, LT_WITHDRAW);
    lt_timer_start(service->shift->setup->loop, &call->deadline, LT_STAGE_GRACE, cut_short);
}

static void advance(struct lt_shift *shift)
{
    struct service *service = shift->state;
    const struct lt_batch *batch = &shift->batch;
    bool is_free =
        !shift->is_ending && !service->call && !shift->forget && !lt_shift_is_paused(shift) && !lt_shift_is_full(shift);
    if (is_free && batch->finished < batch->count) {
        begin_call(service, &batch->records[batch->finished]);
    } else if (is_free && shift->plan->every && !lt_timer_is_running(&service->interval)) {
        lt_timer_start(shift->setup->loop, &service->interval, shift->plan->every, interval_over);
        begin_call(service, NULL);
    }
    if (shift->is_ending)
        wind_up(service);
}

const struct lt_stage_kind lt_service_stage = {prepare, advance};
