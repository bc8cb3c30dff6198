/* The event that tells subscribers of a job's end. Any thread may call these. */
#ifndef LT_WORKFLOW_EVENTS_ENDING_H
#define LT_WORKFLOW_EVENTS_ENDING_H

#include "store/jobs.h"
#include "workflow/component.h"

bool lt_ending_has_audience(const struct lt_host *host);

const char *lt_ending_topic(struct lt_arena *arena, const char *task, enum lt_job_state state);

/* Adds the event to `unit`. `fault` has its secrets masked, or is NULL. */
void lt_ending_publish(const struct lt_host *host, struct lt_unit *unit, const char *job, const char *task,
                       enum lt_job_state state, const struct lt_value *fault, struct lt_trace trace);

#endif
