#include "workflow/events/ending.h"

#include "base/log.h"
#include "eventing/events.h"
#include "workflow/jobs.h"

bool lt_ending_has_audience(const struct lt_host *host)
{
    return lt_events_has_audience(host->events, LT_JOB_TOPICS);
}

const char *lt_ending_topic(struct lt_arena *arena, const char *task, enum lt_job_state state)
{
    return lt_arena_format(arena, LT_JOB_TOPICS "%s/%s", task, lt_job_state_name(state));
}

/* Inputs, outputs and a fault's words are the business of the job's caller, and stay out. */
void lt_ending_publish(const struct lt_host *host, struct lt_unit *unit, const char *job, const char *task,
                       enum lt_job_state state, const struct lt_value *fault, struct lt_trace trace)
{
    struct lt_arena *arena = unit->arena;
    struct lt_value *body = lt_record_new(arena);
    lt_record_add_string(arena, body, "job", job);
    lt_record_add_string(arena, body, "task", task);
    lt_record_add_string(arena, body, "state", lt_job_state_name(state));
    lt_record_add(arena, body, "code", lt_record_get(fault, "code"));
    lt_record_add(arena, body, "step", lt_record_get(fault, "step"));
    struct lt_error error = {.arena = arena};
    struct lt_event event = {lt_ending_topic(arena, task, state), body, .trace = trace};
    if (!lt_events_publish(host->events, unit, &event, &error))
        lt_log(LT_WARNING, "the end of job %s has no event: %s", job, error.reason);
}
