/* The store's operations on jobs, their steps and their variables. Values are packed (base/pack.h). */
#ifndef LT_STORE_JOBS_H
#define LT_STORE_JOBS_H

#include "store/tuples.h"

/* The store holds these numbers. */
enum lt_job_state {
    LT_JOB_QUEUED,
    LT_JOB_RUNNING,
    LT_JOB_DONE,
    LT_JOB_FAILED,
    LT_JOB_CANCELLED,
};

static inline bool lt_job_has_ended(enum lt_job_state state)
{
    return state >= LT_JOB_DONE;
}

/* And these. */
enum lt_cancellation {
    LT_NOT_CANCELLED,
    LT_CANCELLED_GENTLY,
    LT_CANCELLED_BY_FORCE, /* its `finally` steps too */
};

/* A member of the fault of a job that failed or was cancelled: the step that a retry would repeat, although it may have
 * taken effect. */
#define LT_DOUBT "doubt"

struct lt_stored_job {
    int64_t number; /* assigned by the store, in the order of acceptance */
    const char *id;
    const char *task;
    const char *version;
    enum lt_job_state state;
    const char *client; /* who will collect the reply, or NULL */
    const char *key;    /* its idempotency key, or NULL */
    const char *digest; /* of the inputs, where there is a key */
    int64_t priority;
    int64_t created_at;
    int64_t ended_at;
    enum lt_cancellation cancellation; /* that has been asked for */
    bool is_collected;
    int64_t signals; /* how many it has had; read with its inputs */
    struct lt_text inputs;
    struct lt_text request;
    struct lt_text outputs;
    struct lt_text fault;
    const char *owner; /* the caller that submitted it, or NULL */
};

/* The jobs that an operation can find: those of `owner` and those of `tasks`. With no owner, it finds all. */
struct lt_job_scope {
    const char *owner;
    const char *tasks; /* names, each between two spaces */
};

static inline bool lt_job_scope_has(const struct lt_job_scope *scope, const struct lt_stored_job *job)
{
    if (!scope->owner || lt_same(scope->owner, job->owner))
        return true;
    for (struct lt_text rest = lt_text_of(scope->tasks); rest.size;)
        if (lt_text_is(lt_text_split(&rest, ' '), job->task))
            return true;
    return false;
}

/* LT_JOB_ADD: writes a job and its tuple. Refused when the task, owner and client already have a job with this key,
 * which is then `earlier`. A job that has failed already is written without a tuple.
 *
 * The jobs of one lane run one at a time, in the order of their adding: the tuple of each but the first is
 * blocked, until a job of the lane ends or is removed. */
struct lt_job_add {
    struct lt_operation operation;
    struct lt_stored_job job;
    struct lt_stored_tuple tuple; /* its first; in a paused space it is written ready, whatever its lease says */
    bool has_key_for_all;         /* a job of any owner and client can be the `earlier` */
    bool passes_over_repeat;      /* where there is an `earlier`, it adds nothing and is not refused */
    int64_t expires_at;           /* of one that has failed */
    const char *lane;             /* or NULL; that of a task's trigger begins with the task's name and a slash */
    /* A job with `quiet_until` is debounced. While it has not started, one of its task and lane that is `caused_at` an
     * earlier time takes its place. */
    int64_t quiet_until;
    int64_t caused_at;

    bool is_blocked;
    const char *replaced; /* the id of the job whose place it took, or NULL */
    int64_t number;
    int64_t tuple_id;
    bool is_held; /* and so the job is running, not queued */
    struct lt_stored_job earlier;
};

struct lt_stored_variable {
    int64_t scope;
    const char *name;
    struct lt_text value;
};

/* The operations on one job by its id. Each is refused when there is no such job (`job.id` is then NULL), and leaves in
 * `job` what the job has become.
 *
 *   LT_JOB_GET      reads it.
 *   LT_JOB_LOAD     marks it running, and reads its variables too.
 *   LT_JOB_CANCEL   ends a queued job; asks a running one to end, and wakes its tuple. Refused once it has ended.
 *   LT_JOB_RETRY    queues a failed or cancelled job again, with its remains as the tuple. Refused for any other,
 *                   and without force for one that has an LT_DOUBT.
 *   LT_JOB_COLLECT  notes that its client has the reply. Refused until it has ended.
 *   LT_JOB_DELETE   removes it with its trace. Refused while it runs. */
struct lt_job_action {
    struct lt_operation operation;
    const char *id;
    struct lt_job_scope scope;
    int64_t now;
    bool is_forced; /* of a cancellation or a retry */
    bool wants_position;
    /* How long to keep a job that a cancellation ends at once. Runs on the store's thread, with `operation.context`. */
    int64_t (*retention)(void *context, const char *task);
    /* For such a job, there too: an LT_EVENT_APPEND to run in the same unit, or NULL. */
    struct lt_operation *(*announce)(void *context, struct lt_arena *arena, const struct lt_stored_job *job);
    const char *prefix; /* of the space for a retry's tuple, which ends with the task's name */

    struct lt_operation *announcement;
    struct lt_text position; /* the fields of its tuple, if they are wanted and it is running */
    struct lt_stored_job job;
    struct lt_stored_variable *variables;
    size_t variable_count;
};

/* LT_JOB_SIGNAL: sets a variable of a running job from outside, and wakes its tuple. It passes over any other job. */
struct lt_job_signal {
    struct lt_operation operation;
    const char *id;
    struct lt_stored_variable variable;

    int64_t signals; /* that the job has had, with this one; 0 when it was passed over */
};

/* LT_JOB_HEED: wakes the job's tuple if there is a cancellation or a signal that its run does not know of. */
struct lt_job_heed {
    struct lt_operation operation;
    int64_t job;
    enum lt_cancellation known_cancellation;
    int64_t known_signals;

    bool has_news;
};

/* LT_JOB_COUNT_DEFERRED: a task's jobs that are blocked in a lane of its trigger, or debounced and have not started. */
struct lt_job_count_deferred {
    struct lt_operation operation;
    const char *task;

    int64_t count;
};

/* LT_JOB_END. A job that is done loses its variables; another keeps them for a retry. */
struct lt_job_end {
    struct lt_operation operation;
    int64_t job;
    enum lt_job_state state;
    int64_t ended_at;
    int64_t expires_at;
    struct lt_text outputs;
    struct lt_text fault;
    struct lt_text remains; /* the fields of the tuple that would go on from where it failed */

    bool has_passed_turn; /* to the next job of its lane */
};

/* LT_JOB_LIST: the newest first, without inputs, request or outputs.
 * LT_JOB_DELETE_LISTED: removes those of them that are not running, or as many as is quick, and lists only these. */
struct lt_job_list {
    struct lt_operation operation;
    const char *task;   /* or NULL for all */
    const char *client; /* likewise */
    const char *key;    /* likewise */
    int64_t since;      /* they were made then or later; or 0 */
    int64_t until;      /* and before then; or 0 */
    struct lt_job_scope scope;
    bool has_state;
    enum lt_job_state state;
    bool only_uncollected;
    int64_t before; /* a job's number; 0 starts at the newest */
    size_t most;

    struct lt_stored_job *jobs;
    size_t count;
    int64_t next; /* the `before` that goes on from here; 0 when there are no more */
};

/* LT_JOB_PURGE: removes some of the jobs whose retention is over. */
struct lt_job_purge {
    struct lt_operation operation;
    int64_t now;

    bool has_more;
};

struct lt_stored_step {
    int64_t job;
    const char *step;      /* its place in its task */
    const char *iteration; /* which turn of each loop and call around it */
    int64_t sequence;      /* the order in which the job's steps ended */
    const char *label;
    int64_t attempts;
    int64_t started_at;
    int64_t ended_at;
    struct lt_text inputs;
    struct lt_text outputs;
    struct lt_text fault;
};

/* LT_STEP_RECORD: replaces the row of the same job, step and iteration. */
struct lt_step_record {
    struct lt_operation operation;
    struct lt_stored_step step;
};

/* LT_STEP_LIST: a job's steps in the order that they ended. */
struct lt_step_list {
    struct lt_operation operation;
    const char *id;
    int64_t after; /* a sequence number */
    size_t most;
    size_t most_bytes;

    struct lt_stored_step *steps;
    size_t count;
    bool has_more;
};

/* LT_VARIABLE_SET; an empty value is an absent one. LT_SCOPE_DROP removes all of a scope. */
struct lt_variable_set {
    struct lt_operation operation;
    int64_t job;
    struct lt_stored_variable variable;
};

#endif
