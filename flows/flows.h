/* Dataflows: stages that wrap a program or a service, and read and write topics.
 *
 * The steward runs them, all on one loop. What a stage has given, and how far it has got in its inputs, is one commit.
 * Requests and answers are values with the shapes that wsdl/management.wsdl gives its operations on flows, and reach
 * the steward as petitions, so any node takes them. */
#ifndef LT_FLOWS_FLOWS_H
#define LT_FLOWS_FLOWS_H

#include "context/context.h"
#include "workflow/jobs.h"

/* FLOW below it has an event when a flow's state changes, and FLOW/STAGE when a stage fails or finishes. */
#define LT_FLOW_TOPICS LT_OWN_TOPICS "flows/"

struct lt_flows;

/* All of it outlives the flows. The host's events, and the contexts, are needed only from the start on. */
struct lt_flows_setup {
    const struct lt_host *host;
    struct lt_jobs *jobs;
    struct lt_contexts *const *contexts;
    const struct lt_environment *environment;
    struct lt_loop *loop; /* one of those of jobs */
    const struct lt_component_kind *soap;
    const char *home; /* the app's folder on this machine */
};

/* These three are called from a thread that is no loop's. The flows live in `arena`. */
struct lt_flows *lt_flows_new(struct lt_arena *arena, const struct lt_flows_setup *setup);

/* On the steward, once: loads the flows, and goes on with those that were running. Petitions wait for this. */
void lt_flows_start(struct lt_flows *flows);

/* Ends the stages, sources first, and leaves each flow's state in the store as it is. Call it before the jobs stop. */
void lt_flows_stop(struct lt_flows *flows);

struct lt_courier lt_flows_courier(struct lt_flows *flows);

/* The errand that has the steward carry out an operation such as StartFlow. Its `grant` is then the response. */
struct lt_errand lt_flows_errand(struct lt_arena *arena, const char *operation, const struct lt_value *request);

#endif
