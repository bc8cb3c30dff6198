/* What a `wait` step shares with those who answer it. While a durable job's frame waits, it has the note
 * LT_NOTE_QUESTION and a subscription; the courier ends that in the commit that gives the frame LT_NOTE_ANSWER. These
 * are part of the store's format:
 *
 *   the subscription's id   wait/JOB.FRAME
 *   its details             {job, frame}
 *   LT_NOTE_QUESTION        a digest of the subscription's filters
 *   LT_NOTE_ANSWER          {offset, time, event} */
#ifndef LT_WORKFLOW_EVENTS_QUESTION_H
#define LT_WORKFLOW_EVENTS_QUESTION_H

#include "eventing/events.h"
#include "store/jobs.h"

#define LT_WAIT_COURIER "wait"
#define LT_NOTE_QUESTION "#question"
#define LT_NOTE_ANSWER "#answer"

const char *lt_question_id(struct lt_arena *arena, const char *job, int64_t frame);

/* Gives `terms` its id, its courier and its details. */
void lt_question_address(struct lt_arena *arena, struct lt_terms *terms, const char *job, int64_t frame);

const struct lt_value *lt_answer_of(struct lt_arena *arena, const struct lt_event *event,
                                    const struct lt_environment *environment);

/* Adds to `unit` that the subscription of `terms` has its answer. The unit is refused if that is gone. The signal's
 * `committed` hook runs before the hub hears of this. */
struct lt_job_signal *lt_question_answer(struct lt_events *events, struct lt_unit *unit, const struct lt_terms *terms,
                                         const struct lt_value *answer);

/* For a job that ends without its frames: adds to `unit` that they ask nothing, so that after a retry they do again. */
void lt_questions_withdraw(struct lt_events *events, struct lt_unit *unit, const struct lt_job_action *load);

/* The part of an answer that the job gets. `details` are those of the question's terms. */
struct lt_job_signal *lt_question_signal(struct lt_unit *unit, const struct lt_value *details,
                                         const struct lt_value *answer);

#endif
