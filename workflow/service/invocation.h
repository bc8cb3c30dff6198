/* One caller's use of a task, whatever the route: from inputs to the job, and from its end to the exchange's answer. */
#ifndef LT_WORKFLOW_SERVICE_INVOCATION_H
#define LT_WORKFLOW_SERVICE_INVOCATION_H

#include "message/exchange.h"
#include "workflow/jobs.h"

/* It lives in its exchange's arena. */
struct lt_task_call {
    struct lt_exchange *exchange;
    const struct lt_task *task;
    const struct lt_value *inputs; /* converted to the task's */
    const struct lt_value *form;   /* all the fields of a form or a URL; or NULL */
    bool is_queued;                /* the caller wants only the job's acceptance */

    /* Writes the answer for a job that is done; or, where it is queued, for one that was accepted. */
    enum lt_move (*answer)(struct lt_task_call *call, const struct lt_job_status *job);
    const void *context;

    /* May be NULL. Has the last word on a job that failed, whose code and reason are in the exchange's error. */
    enum lt_move (*refuse)(struct lt_task_call *call, const struct lt_job_status *job);

    struct lt_watch watch;
    struct lt_timer grace;
};

/* The version of the app that serves the exchange, held for as long as that lives. */
struct lt_app *lt_exchange_app(struct lt_jobs *jobs, struct lt_exchange *exchange);

/* `$request`, in the exchange's arena; NULL when the task does not read it. `form` may be NULL. */
const struct lt_value *lt_exchange_request(struct lt_exchange *exchange, const struct lt_task *task,
                                           const struct lt_value *form);

/* Sets what the task and the exchange's HTTP fields say of a submission: all but its inputs and its unit. It
 * refuses a caller who may not execute the task. */
bool lt_exchange_submission(struct lt_exchange *exchange, const struct lt_task *task, const struct lt_value *form,
                            struct lt_submission *submission);

/* Submits the job with the exchange's unit; or, for a repeat, watches the job of its first copy. */
void lt_exchange_submit(struct lt_jobs *jobs, struct lt_exchange *exchange, struct lt_submission *submission,
                        struct lt_watch *watch);

/* Suspends the exchange for a watch that has begun. An interruption abandons the watch. */
enum lt_move lt_exchange_await(struct lt_exchange *exchange, struct lt_watch *watch);

enum lt_move lt_task_invoke(struct lt_jobs *jobs, struct lt_task_call *call);

#endif
