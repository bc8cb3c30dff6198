/* A server's jobs: it accepts them, runs those that there is room for, takes the others from their queues as room
 * comes, and tells those who wait how each ended.
 *
 * A durable job is a row, and one tuple in the private space of its task, which is that task's queue. It runs on the
 * loop that accepted or claimed it, on the version of the app that it began with. */
#ifndef LT_WORKFLOW_JOBS_H
#define LT_WORKFLOW_JOBS_H

#include "base/link.h"
#include "base/table.h"
#include "eventing/subscription.h"
#include "space/space.h"
#include "store/jobs.h"
#include "workflow/latency.h"
#include "workflow/task.h"

/* A task's name follows. */
#define LT_JOB_SPACES LT_PRIVATE_SPACE "jobs/"

enum {
    LT_LONGEST_JOB_KEY = 255, /* and client */
    LT_FOR_EVER = -1,
};

struct lt_jobs;

struct lt_jobs_setup {
    const struct lt_host *host;   /* its space may be set later, before the first deployment */
    struct lt_loop *const *loops; /* by their indexes */
    size_t loop_count;
    const struct lt_environment *environment;

    /* Loads an earlier version of the app from its packed files, on the pool. NULL on failure, which is
     * LT_UNAVAILABLE where another node, or a later attempt, may do better. */
    struct lt_app *(*load)(void *loader, struct lt_text files, struct lt_error *error);
    void *loader;
};

/* These are called from a thread that is no loop's. */

struct lt_jobs *lt_jobs_new(const struct lt_jobs_setup *setup);

/* The couriers of the app's own subscriptions: those of `wait` steps, and those of tasks with `on`. */
struct lt_courier lt_jobs_wait_courier(struct lt_jobs *jobs);
struct lt_courier lt_jobs_trigger_courier(struct lt_jobs *jobs);

/* Stores the app's version with its triggers, gives the events its topics, and makes it the one of new jobs. On success
 * the app is no longer the caller's. */
bool lt_jobs_deploy(struct lt_jobs *jobs, struct lt_app *app, struct lt_error *error);

/* While it drains, durable jobs are accepted for other nodes to run, and none is claimed. */
void lt_jobs_set_draining(struct lt_jobs *jobs, bool is_draining);

/* The jobs in memory. It is not 0 while some may be on their way in, or a caller waits for one. */
int64_t lt_jobs_running(struct lt_jobs *jobs);

/* Lets the jobs that someone waits for end, and the others finish the calls that they are in, for `patience`
 * milliseconds; then cuts the rest short, to go on after a restart. New jobs are refused, and no one waits, after it.
 */
void lt_jobs_stop(struct lt_jobs *jobs, int64_t patience);

/* After lt_jobs_stop(), when no app is held and the space is freed. */
void lt_jobs_free(struct lt_jobs *jobs);

/* The rest is called on one of the loops, or on the host's. */

/* Says that a job's tuple may be ready. Any thread may call it; it fits lt_space_setup. */
void lt_jobs_wake(void *jobs);

/* Tells those who wait for a job that may have ended on another node; with NULL, for any job. From any thread. */
void lt_jobs_hear_of_end(struct lt_jobs *jobs, const char *id);

/* Reads again which queues are paused. From any thread. */
void lt_jobs_hear_of_pause(struct lt_jobs *jobs);

/* Stops a job that was cancelled through another node, if it runs on this one. From any thread. */
void lt_jobs_hear_of_cancellation(struct lt_jobs *jobs, const char *id, bool is_forced);

/* The version that is served. Hold it to use it past this turn of the loop. */
struct lt_app *lt_jobs_app(struct lt_jobs *jobs, const struct lt_loop *loop);

/* A look for a version that is served, or that a job has. It lives inside whatever it is about until `done` is called,
 * once and later, on `loop`. */
struct lt_version_search {
    struct lt_arena *arena; /* holds the app; no other thread uses it meanwhile */
    struct lt_loop *loop;
    const char *name;
    void (*done)(struct lt_version_search *search);

    struct lt_app *app; /* or NULL, for this reason */
    const char *reason;
};

void lt_jobs_find_version(struct lt_jobs *jobs, struct lt_version_search *search);

const char *lt_job_state_name(enum lt_job_state state);

struct lt_job_status {
    const char *id;
    const char *task;
    enum lt_job_state state;
    const struct lt_value *outputs; /* of one that is done */
    const struct lt_value *fault;   /* of one that failed or was cancelled: code, reason, and perhaps step and detail */
};

/* Shares nothing with `job`. */
struct lt_job_status lt_job_status_of(struct lt_arena *arena, const struct lt_stored_job *job);

/* A wait for a job's end. It starts zeroed, and lives inside whatever it is about until `done` is called: exactly once,
 * on `loop`, and never before the call that began it returns. */
struct lt_watch {
    struct lt_arena *arena; /* for the results */
    struct lt_loop *loop;
    int64_t timeout; /* milliseconds; 0 does not wait; or LT_FOR_EVER */
    void (*done)(struct lt_watch *watch);
    struct lt_job_scope scope; /* a job outside it is unknown */
    bool outlasts_stop;        /* it begins again after the next start, so a stop does not run the job on for it */

    struct lt_job_status job; /* as it was last known, unless `error` is set */
    bool is_repeat;           /* the submission's key had a job already, and this is that one */
    struct lt_error error;

    /* Its own. */
    struct lt_jobs *jobs;
    struct lt_entry entry;
    struct lt_link link;
    struct lt_timer timer;
    struct lt_letter letter;
    struct lt_letter own_letter;
    struct lt_parcel *parcel;
    const char *listed_id; /* NULL while it is not listed */
    bool is_in_memory;
    bool is_in_post;
    bool is_reading;
    bool is_over;
};

/* An unknown id is LT_NOT_FOUND. */
void lt_jobs_watch(struct lt_jobs *jobs, const char *id, struct lt_watch *watch);

/* Ends the wait as if its time had run out. A job that is only in memory is cancelled. */
void lt_watch_abandon(struct lt_watch *watch);

/* All of it is copied. A task that is not durable runs in memory, unless it is not waited for, or has a key, a client
 * or a unit. */
struct lt_submission {
    const struct lt_task *task;
    const struct lt_value *inputs; /* converted to the task's */
    struct lt_occasion occasion;
    const char *client; /* or NULL */
    const char *key;    /* or NULL; a task that computes its own uses that */
    int64_t priority;
    int64_t since;        /* the offset of the event that starts it, or 0 */
    struct lt_unit *unit; /* taken over, and committed with the job's acceptance; or NULL. A refusal is LT_CONFLICT. */
    const char *owner;    /* NULL for the app itself */
    const char *lane;     /* of a request with a unit, or NULL */
    bool has_no_reply;    /* for the unit's sequel */
};

/* Accepts the job and waits for it. Where the watch ends with an error, no job was accepted. */
void lt_jobs_submit(struct lt_jobs *jobs, const struct lt_submission *submission, struct lt_watch *watch);

/* Adds LT_JOB_GET, _CANCEL, _RETRY, _COLLECT or _DELETE to `unit`, along with what must follow its commit. */
struct lt_job_action *lt_jobs_act(struct lt_jobs *jobs, struct lt_unit *unit, enum lt_operation_kind kind,
                                  const char *id);

/* The same for LT_JOB_DELETE_LISTED, whose filter the caller fills in. */
struct lt_job_list *lt_jobs_delete_listed(struct lt_jobs *jobs, struct lt_unit *unit);

/* Adds to `unit` that a task's queue starts no jobs, or does again. Those that are running go on. */
void lt_jobs_pause(struct lt_jobs *jobs, struct lt_unit *unit, const char *task, bool is_paused);

/* The inputs that may be shown of a job that was read whole. */
const struct lt_value *lt_job_shown_inputs(struct lt_arena *arena, const struct lt_stored_job *job);

/* Since the server started. */
struct lt_task_figures {
    const char *task;
    int64_t running;
    int64_t queued;
    int64_t ended[LT_JOB_CANCELLED + 1]; /* by state */
    const struct lt_latencies
        *latencies; /* from acceptance to end, of those that ran; it lasts as long as the server */
};

struct lt_task_figures *lt_jobs_figures(struct lt_jobs *jobs, struct lt_arena *arena, size_t *count);

bool lt_jobs_is_paused(const struct lt_task *task);

/* Does the job of an immediate task here and now, and counts it. Its outputs are in the error's arena; or NULL. */
const struct lt_value *lt_jobs_answer_now(const struct lt_submission *submission, struct lt_error *error);

#endif
