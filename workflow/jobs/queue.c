/* Who may run: the slots of the server and of each task, and the count of those who wait for one. */
#include "workflow/jobs/parts.h"

struct lt_queue *lt_queue_of(struct lt_jobs *jobs, const char *task)
{
    struct lt_queue **place = &jobs->queues;
    while (*place && !lt_same((*place)->task, task))
        place = &(*place)->next;
    if (!*place) {
        struct lt_queue *queue = *place = LT_NEW(jobs->arena, struct lt_queue);
        queue->space = lt_arena_format(jobs->arena, LT_JOB_SPACES "%s", task);
        queue->task = queue->space + strlen(LT_JOB_SPACES);
        queue->concurrency = lt_jobs_limits(jobs)->jobs;
        queue->retention_when_failed = LT_RETENTION_WHEN_FAILED;
    }
    return *place;
}

void lt_queue_add(struct lt_jobs *jobs, struct lt_queue *queue, int64_t queued)
{
    if (queued < -queue->queued)
        queued = -queue->queued;
    queue->queued += queued;
    jobs->queued += queued;
}

size_t lt_queue_room(const struct lt_jobs *jobs, const struct lt_queue *queue)
{
    int64_t room = lt_jobs_limits(jobs)->jobs - jobs->running;
    if (room > queue->concurrency - queue->running)
        room = queue->concurrency - queue->running;
    return room > 0 ? (size_t)room : queue->running == 0;
}

bool lt_jobs_is_paused(const struct lt_task *task)
{
    return task->queue->is_paused;
}

static bool admit(struct lt_jobs *jobs, struct lt_queue *queue, bool may_wait, bool *has_slot, struct lt_error *error)
{
    const struct lt_limits *limits = lt_jobs_limits(jobs);
    if (jobs->is_closed)
        return lt_fail(error, LT_UNAVAILABLE, "the server is stopping, so this was not accepted; try again later");
    *has_slot = lt_queue_room(jobs, queue) && !queue->is_paused &&
                !(may_wait && (queue->queued || queue->is_shared || jobs->is_draining));
    if (*has_slot) {
        jobs->running++;
        queue->running++;
        return true;
    }
    if (may_wait && jobs->queued < limits->queued) {
        lt_queue_add(jobs, queue, 1);
        return true;
    }
    if (may_wait)
        return lt_fail(error, LT_UNAVAILABLE,
                       "limits.queued, %ld, jobs are waiting, so this was not accepted; try again later",
                       limits->queued);
    return lt_fail(error, LT_UNAVAILABLE, "%s %s, and is not durable, so this was not accepted; try again later",
                   queue->task,
                   queue->is_paused ? "is paused" : "has all the jobs that its concurrency and limits.jobs allow");
}

bool lt_queue_admit(struct lt_jobs *jobs, struct lt_queue *queue, bool may_wait, bool *has_slot, struct lt_error *error)
{
    pthread_mutex_lock(&jobs->lock);
    bool is_admitted = admit(jobs, queue, may_wait, has_slot, error);
    pthread_mutex_unlock(&jobs->lock);
    return is_admitted;
}

void lt_queue_settle(struct lt_jobs *jobs, struct lt_queue *queue, bool had_slot, int64_t queued)
{
    pthread_mutex_lock(&jobs->lock);
    jobs->running -= had_slot;
    queue->running -= had_slot;
    lt_queue_add(jobs, queue, queued);
    if (had_slot && (jobs->has_backlog || queue->is_shared))
        lt_jobs_wake(jobs);
    pthread_mutex_unlock(&jobs->lock);
}

void lt_jobs_set_draining(struct lt_jobs *jobs, bool is_draining)
{
    pthread_mutex_lock(&jobs->lock);
    jobs->is_draining = is_draining;
    pthread_mutex_unlock(&jobs->lock);
    lt_jobs_wake(jobs);
}

int64_t lt_jobs_running(struct lt_jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    int64_t running = jobs->running ? jobs->running : jobs->is_claiming || !lt_link_is_empty(&jobs->watching);
    pthread_mutex_unlock(&jobs->lock);
    return running;
}

void lt_queue_pass_turn(struct lt_jobs *jobs)
{
    lt_jobs_wake(jobs);
    /* The next job may be debounced, and then the keeper must learn its time. */
    lt_space_expect(jobs->setup.host->space, 0);
}

const struct lt_value *lt_jobs_answer_now(const struct lt_submission *submission, struct lt_error *error)
{
    const struct lt_task *task = submission->task;
    int64_t began = lt_latency_now();
    const struct lt_value *outputs =
        lt_task_answer(task, submission->inputs, submission->occasion, error->arena, error);
    lt_latencies_add(&task->queue->latencies, began);
    atomic_fetch_add_explicit(&task->queue->ended[outputs ? LT_JOB_DONE : LT_JOB_FAILED], 1, memory_order_relaxed);
    return outputs;
}

struct lt_task_figures *lt_jobs_figures(struct lt_jobs *jobs, struct lt_arena *arena, size_t *count)
{
    struct lt_task_figures *all = NULL;
    *count = 0;
    pthread_mutex_lock(&jobs->lock);
    for (const struct lt_queue *queue = jobs->queues; queue; queue = queue->next) {
        struct lt_task_figures *figures = LT_PUSH(arena, all, *count);
        *figures = (struct lt_task_figures){queue->task, queue->running, queue->queued, .latencies = &queue->latencies};
        for (size_t state = 0; state < LT_COUNT(figures->ended); state++)
            figures->ended[state] = queue->ended[state];
    }
    pthread_mutex_unlock(&jobs->lock);
    return all;
}
