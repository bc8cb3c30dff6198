/* Jobs as gSOAP's structures. */
#include "base/calendar.h"
#include "base/json.h"
#include "base/pack.h"
#include "workflow/run/run.h"
#include "workflow/service/jobs.h"

char *lt_wire_json(struct lt_arena *arena, const struct lt_value *value)
{
    return value ? lt_stub_string(arena, lt_json_text(arena, value).data) : NULL;
}

char *lt_wire_time(struct lt_arena *arena, int64_t time)
{
    return (char *)lt_date_time_at(arena, time)->text.data;
}

struct jobs__Failure *lt_wire_failure(struct lt_arena *arena, const struct lt_value *fault)
{
    if (!lt_record_string(fault, "code"))
        return NULL;
    struct jobs__Failure *failure = LT_NEW(arena, struct jobs__Failure);
    failure->code = lt_stub_string(arena, lt_record_string(fault, "code"));
    failure->reason = lt_stub_string(arena, lt_record_string(fault, "reason"));
    failure->step = lt_stub_string(arena, lt_record_string(fault, "step"));
    failure->outcome = lt_stub_string(arena, lt_record_string(fault, "outcome"));
    failure->doubt = lt_stub_string(arena, lt_record_string(fault, LT_DOUBT));
    return failure;
}

struct jobs__Job *lt_wire_job_status(struct lt_arena *arena, const struct lt_job_status *status)
{
    struct jobs__Job *job = LT_NEW(arena, struct jobs__Job);
    job->id = (char *)status->id;
    job->task = (char *)status->task;
    job->state = (char *)lt_job_state_name(status->state);
    job->outputs = lt_wire_json(arena, status->outputs);
    job->fault = lt_wire_failure(arena, status->fault);
    return job;
}

struct jobs__Job *lt_wire_job(struct lt_arena *arena, const struct lt_stored_job *job)
{
    static enum xsd__boolean truths[] = {xsd__boolean__false_, xsd__boolean__true_};
    struct lt_stored_job summary = *job;
    summary.outputs = (struct lt_text){0};
    struct lt_job_status status = lt_job_status_of(arena, &summary);
    struct jobs__Job *wire = lt_wire_job_status(arena, &status);
    wire->client = lt_stub_string(arena, job->client);
    wire->key = lt_stub_string(arena, job->key);
    wire->priority = LT_NEW(arena, int);
    *wire->priority = (int)job->priority;
    wire->createdAt = lt_wire_time(arena, job->created_at);
    wire->endedAt = lt_job_has_ended(job->state) ? lt_wire_time(arena, job->ended_at) : NULL;
    wire->cancelling = &truths[job->cancellation != LT_NOT_CANCELLED];
    wire->collected = &truths[job->is_collected];
    return wire;
}

struct jobs__Job *lt_wire_job_acted_on(struct lt_arena *arena, const struct lt_job_action *action)
{
    struct jobs__Job *wire = lt_wire_job(arena, &action->job);
    const struct lt_value *steps = lt_position_steps(arena, action->position);
    struct lt_buffer at = {0};
    for (size_t i = 0; i < steps->list.count; i++)
        lt_buffer_format(&at, "%s%s", i ? "; " : "", steps->list.items[i]->text.data);
    wire->at = at.size ? lt_stub_string(arena, lt_buffer_finish(&at, arena).data) : NULL;
    return wire;
}

char *lt_wire_abridged(struct lt_arena *arena, char *text, size_t size)
{
    if (!text || strnlen(text, size + 1) <= size)
        return text;
    while ((text[size] & 0xC0) == 0x80)
        size--;
    return lt_arena_format(arena, "%.*s...", (int)size, text);
}

struct jobs__Step lt_wire_step(struct lt_arena *arena, const struct lt_stored_step *step)
{
    return (struct jobs__Step){
        .step = (char *)step->step,
        .iteration = (char *)step->iteration,
        .label = lt_stub_string(arena, step->label),
        .attempts = step->attempts,
        .startedAt = lt_wire_time(arena, step->started_at),
        .endedAt = lt_wire_time(arena, step->ended_at),
        .inputs = lt_wire_json(arena, lt_unpack(arena, step->inputs)),
        .outputs = lt_wire_json(arena, lt_unpack(arena, step->outputs)),
        .fault = lt_wire_failure(arena, lt_unpack(arena, step->fault)),
    };
}
