/* What the files behind workflow/jobs.h share. */
#ifndef LT_WORKFLOW_JOBS_PARTS_H
#define LT_WORKFLOW_JOBS_PARTS_H

#include <pthread.h>

#include "workflow/jobs.h"
#include "workflow/run/run.h"

/* What is known of one task's jobs, whatever their version. It lasts as long as the server. */
struct lt_queue {
    struct lt_queue *next;
    const char *space;
    const char *task;
    atomic_int_fast64_t ended[LT_JOB_CANCELLED + 1];
    struct lt_latencies latencies;

    /* Under the lock. `queued` is a hint, which a claim that finds the queue empty corrects. */
    int64_t concurrency;
    bool is_shared; /* that is for all nodes together, so only a claim gives a durable job a slot */
    int64_t retention_when_failed;
    int64_t running;
    int64_t queued;
    atomic_bool is_paused;

    /* The host's loop's. */
    int64_t trigger_mark; /* where the store's was last seen */
    int64_t deferrable;   /* at least so many more jobs may wait for their key or their quiet time */
    bool is_shunned;      /* none is claimed until the next sweep, as one was of a version that does not load here */
    bool is_catching_up;  /* none of its jobs is claimed */
};

/* One loop's share, which only that loop touches. */
struct lt_station {
    struct lt_jobs *jobs;
    struct lt_loop *loop;
    struct lt_app *app;
    struct lt_table runs; /* by id */
    struct lt_link all;
};

struct lt_jobs {
    struct lt_jobs_setup setup;
    struct lt_station *stations;
    atomic_int wish; /* enum lt_wish */

    pthread_mutex_t lock; /* guards this group */
    struct lt_arena *arena;
    struct lt_queue *queues;
    int64_t running; /* each has a slot: from before its acceptance or loading until its run is over */
    int64_t queued;
    int64_t chores;   /* work of our own that a stop waits for, such as a unit that the store has */
    bool has_backlog; /* a slot that comes free is worth a claim */
    bool is_closed;
    bool is_draining;
    struct lt_table watches; /* by id */
    struct lt_link watching;

    /* The host's loop's. */
    struct lt_app *app;
    struct lt_link versions;
    struct lt_unit *steering; /* has the components' settings as they were last read */
    atomic_bool is_woken;
    struct lt_letter wake_letter;
    atomic_bool is_claiming;
    bool wants_claim;
    size_t next_station;
    struct lt_timer sweep_timer;
};

static inline const struct lt_limits *lt_jobs_limits(const struct lt_jobs *jobs)
{
    return jobs->setup.environment->limits;
}

static inline int64_t lt_jobs_now(const struct lt_jobs *jobs)
{
    return lt_clock_now(jobs->setup.environment->clock);
}

/* jobs.c */

/* Call without the lock. */
void lt_jobs_count_chores(struct lt_jobs *jobs, int64_t change);

/* queue.c */

/* Call with the lock. */
struct lt_queue *lt_queue_of(struct lt_jobs *jobs, const char *task);
void lt_queue_add(struct lt_jobs *jobs, struct lt_queue *queue, int64_t queued);

/* How many more of its jobs may run; call with the lock. A task can always run one, so that jobs which fill the server
 * while they wait for its work do not wait for ever. */
size_t lt_queue_room(const struct lt_jobs *jobs, const struct lt_queue *queue);

/* Gives a new job a slot, or else a place in the queue if it `may_wait`, or else refuses it. */
bool lt_queue_admit(struct lt_jobs *jobs, struct lt_queue *queue, bool may_wait, bool *has_slot,
                    struct lt_error *error);

/* Gives back a slot, or none, and adds `queued` to the queue. */
void lt_queue_settle(struct lt_jobs *jobs, struct lt_queue *queue, bool had_slot, int64_t queued);

/* Says that a job which may have been in a lane has left it. */
void lt_queue_pass_turn(struct lt_jobs *jobs);

/* submit.c */

/* Adds the job's acceptance to `unit`. Where it has a slot, its tuple is held. */
struct lt_job_add *lt_jobs_add(struct lt_jobs *jobs, struct lt_unit *unit, const struct lt_submission *submission,
                               const char *id, bool has_slot);

/* Of a job that was read whole. */
struct lt_trace lt_job_trace(struct lt_arena *arena, const struct lt_stored_job *job);

/* Gives the submission the key that its task computes, and checks it. */
bool lt_submission_complete(struct lt_submission *submission, struct lt_error *error);

/* station.c */

/* Makes a run for a job that has a slot. */
struct lt_run *lt_station_new_run(struct lt_jobs *jobs, struct lt_run_start *start);

/* The same from the job's row, which gives the rest of `start`. NULL when that is damaged. */
struct lt_run *lt_station_new_durable_run(struct lt_jobs *jobs, struct lt_run_start *start,
                                          const struct lt_stored_job *job, struct lt_arena *scratch);

void lt_station_launch(struct lt_run *run);

/* Frees a run whose job was not accepted after all. It keeps its slot. */
void lt_station_discard(struct lt_run *run);

/* The run of that job, unless it is over; or NULL. */
struct lt_run *lt_station_find(struct lt_station *station, const char *id);
void lt_station_cancel(struct lt_station *station, const char *id, enum lt_cancellation cancellation);
void lt_station_interrupt(void *station);

/* Counts and logs a job's end, and tells those who wait for it. */
void lt_jobs_report(struct lt_jobs *jobs, struct lt_loop *loop, struct lt_queue *queue,
                    const struct lt_job_status *status, struct lt_trace trace);

/* watch.c */

/* Of a job that ended for a reason which is no step's. */
struct lt_value *lt_job_fault(struct lt_arena *arena, const char *code, const char *reason);

/* Readies the watch; it stays open until lt_watch_stop_reading(). */
void lt_watch_open(struct lt_jobs *jobs, struct lt_watch *watch);

/* Has it hear of the end of `job.id`. False when too many wait. */
bool lt_watch_list(struct lt_watch *watch);
void lt_watch_unlist(struct lt_watch *watch);

/* Reads the job from the store, and then stops reading. */
void lt_watch_read(struct lt_watch *watch);
void lt_watch_stop_reading(struct lt_watch *watch);

/* The same, on the loop's next turn. */
void lt_watch_stop_reading_soon(struct lt_watch *watch);

bool lt_jobs_is_watched(struct lt_jobs *jobs, const char *id);

/* Tells the watches of the job; with `status` NULL, ends every watch. `loop` is the caller's, or NULL. */
void lt_jobs_announce(struct lt_jobs *jobs, const struct lt_loop *loop, const struct lt_job_status *status);

/* dispatch.c, versions.c and resume.c, on the host's loop */

void lt_jobs_start_sweeping(struct lt_jobs *jobs);

/* Leaves a claimed job to other nodes. It keeps its slot. */
void lt_jobs_hand_back(struct lt_jobs *jobs, struct lt_queue *queue, const struct lt_stored_tuple *tuple);

/* Lives inside whatever it is about. */
struct lt_version_request {
    struct lt_link link;
    /* `app` is held for the caller; or NULL, and then `reason` lasts until this returns. */
    void (*done)(struct lt_version_request *request, struct lt_app *app, const char *reason);
    bool may_load_elsewhere; /* of a failure */
};

/* `done` may be called before this returns. */
void lt_versions_request(struct lt_jobs *jobs, const char *name, struct lt_version_request *request);
void lt_versions_add(struct lt_jobs *jobs, struct lt_app *app);

/* Calls `visit` for each version that is loaded. */
void lt_versions_visit(struct lt_jobs *jobs, void (*visit)(void *visitor, struct lt_app *app), void *visitor);

/* Frees the versions that nobody has used for a while; with `all`, every one. */
void lt_versions_sweep(struct lt_jobs *jobs, bool all);

/* steering.c */

/* Reads the components' settings before the first version is added, from a thread that is no loop's. */
bool lt_steering_read(struct lt_jobs *jobs, struct lt_error *error);

/* Gives them to a version's gates, on the host's loop. */
void lt_steering_apply(void *jobs, struct lt_app *app);

/* deploy.c, triggers.c and catch_up.c */

#define LT_TRIGGER_COURIER "task"

/* A task's name follows, in the id of its subscription and in the mark of the last event that it has a job for. */
#define LT_TRIGGER_PREFIX "on/"

/* Holds the jobs of the app's debounced tasks until their triggers have had the events that are in the log. */
void lt_jobs_catch_up(struct lt_jobs *jobs, const struct lt_app *app);

/* Goes on with a job whose tuple has been claimed, and that has a slot. */
void lt_jobs_resume(struct lt_jobs *jobs, struct lt_queue *queue, const struct lt_stored_tuple *tuple);

#endif
