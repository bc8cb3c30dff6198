/* The gate before each component. It lets calls in by priority and then in order, within the component's instances,
 * rate and pause, and ends those that take too long. It lives on the host's loop. */
#ifndef LT_WORKFLOW_GATE_H
#define LT_WORKFLOW_GATE_H

#include "workflow/attempt.h"

/* Reads `rate` and `pause`. */
struct lt_gate *lt_gate_read(struct lt_reader *reader, const struct lt_node *node);

/* Call on the host's loop, after the component's last call. */
void lt_gate_close(struct lt_component *component, const struct lt_host *host);

/* What an operator has set. `instances` is 0 to leave them to the file. Call both on the host's loop. */
void lt_gate_steer(struct lt_component *component, bool is_stopped, int64_t instances);

struct lt_gate_figures {
    int64_t running;
    int64_t waiting;
    bool is_paused;
};

struct lt_gate_figures lt_gate_figures(const struct lt_component *component);

/* Call both on the attempt's loop. `done` is called there exactly once, and never before they return. A call that was
 * ended early fails with LT_CANCELLED. */
void lt_gate_enter(struct lt_attempt *attempt);
void lt_gate_interrupt(struct lt_attempt *attempt, enum lt_wish wish);

#endif
