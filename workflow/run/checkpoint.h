/* What a commit says of its job's tuple. The run decides when to commit, and calls one of these to complete its unit.
 */
#ifndef LT_WORKFLOW_RUN_CHECKPOINT_H
#define LT_WORKFLOW_RUN_CHECKPOINT_H

#include "workflow/run/run.h"

/* A durable job goes on here, under a renewed lease. */
void lt_run_store_progress(struct lt_run *run);

/* Its tuple sleeps in the run's place. False, with nothing done, unless it has nothing to do for long enough. */
bool lt_run_park(struct lt_run *run);

/* The run gives the job up, for another to go on with if it is durable. */
void lt_run_leave(struct lt_run *run);

/* The job has ended. */
void lt_run_end_job(struct lt_run *run);

#endif
