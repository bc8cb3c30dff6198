/* What a loop's turn must not inherit. A name that only calls and the like make, and that no turn reads before making
 * it, starts each turn as it was before the loop, so one turn's outputs never stand in for another's. */
#ifndef LT_WORKFLOW_STEPS_TURNS_H
#define LT_WORKFLOW_STEPS_TURNS_H

#include "workflow/run/frame.h"

struct lt_fresh_name {
    const char *name;
    const char *note; /* in which the loop keeps its value from before; NULL unless it is sure to have one */
};

/* Where a loop's body begins, while it is read. */
struct lt_body_start {
    const struct lt_name_flow *flow;
    size_t first_made;
    size_t first_use;
};

/* Call once the body is read. */
void lt_turns_choose_fresh(struct lt_reading *reading, struct lt_step *body, struct lt_body_start start);

/* Starts the turn with this number, and returns its frame. */
struct lt_frame *lt_turn_start(struct lt_frame *loop, int64_t number);

#endif
