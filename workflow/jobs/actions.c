/* What callers and operators do to stored jobs and their queues, and what must follow in memory. */
#include <stdlib.h>

#include "workflow/events/ending.h"
#include "workflow/jobs/parts.h"

struct cancellation {
    struct lt_letter letter;
    struct lt_station *station;
    enum lt_cancellation kind;
    char id[];
};

static void deliver_cancellation(struct lt_letter *letter)
{
    struct cancellation *cancellation = LT_CONTAINER(letter, struct cancellation, letter);
    lt_station_cancel(cancellation->station, cancellation->id, cancellation->kind);
    free(cancellation);
}

/* The job may be running on any loop, or its tuple may just have been woken. */
static void spread_cancellation(struct lt_jobs *jobs, const char *id, enum lt_cancellation kind)
{
    size_t size = strlen(id) + 1;
    for (size_t i = 0; i < jobs->setup.loop_count; i++) {
        struct cancellation *cancellation = lt_allocate(sizeof *cancellation + size);
        cancellation->station = &jobs->stations[i];
        cancellation->kind = kind;
        memcpy(cancellation->id, id, size);
        lt_loop_post(jobs->setup.loops[i], &cancellation->letter, deliver_cancellation);
    }
    lt_jobs_wake(jobs);
}

void lt_jobs_hear_of_cancellation(struct lt_jobs *jobs, const char *id, bool is_forced)
{
    spread_cancellation(jobs, id, is_forced ? LT_CANCELLED_BY_FORCE : LT_CANCELLED_GENTLY);
}

static struct lt_queue *add_to_queue(struct lt_jobs *jobs, const char *task, int64_t queued)
{
    pthread_mutex_lock(&jobs->lock);
    struct lt_queue *queue = lt_queue_of(jobs, task);
    lt_queue_add(jobs, queue, queued);
    pthread_mutex_unlock(&jobs->lock);
    return queue;
}

static void report_unqueued(struct lt_jobs *jobs, const struct lt_stored_job *job)
{
    lt_jobs_report(jobs, NULL, add_to_queue(jobs, job->task, -1),
                   &(struct lt_job_status){job->id, job->task, LT_JOB_CANCELLED}, (struct lt_trace){0});
    lt_queue_pass_turn(jobs);
}

static int64_t retention_when_cancelled(void *context, const char *task)
{
    struct lt_jobs *jobs = context;
    pthread_mutex_lock(&jobs->lock);
    int64_t retention = lt_queue_of(jobs, task)->retention_when_failed;
    pthread_mutex_unlock(&jobs->lock);
    return retention;
}

static struct lt_operation *announce_cancellation(void *context, struct lt_arena *arena,
                                                  const struct lt_stored_job *job)
{
    const struct lt_host *host = ((struct lt_jobs *)context)->setup.host;
    struct lt_unit unit = {arena};
    if (lt_ending_has_audience(host))
        lt_ending_publish(host, &unit, job->id, job->task, job->state, NULL, lt_job_trace(arena, job));
    return unit.first;
}

static void acted(struct lt_operation *operation)
{
    struct lt_jobs *jobs = operation->context;
    const struct lt_stored_job *job = &((struct lt_job_action *)operation)->job;
    struct lt_operation *announcement = ((struct lt_job_action *)operation)->announcement;
    if (announcement)
        announcement->committed(announcement);
    bool cancels = operation->kind == LT_JOB_CANCEL;
    if (operation->kind == LT_JOB_RETRY) {
        add_to_queue(jobs, job->task, 1);
        lt_jobs_wake(jobs);
    } else if (cancels ? job->state == LT_JOB_CANCELLED
                       : operation->kind == LT_JOB_DELETE && job->state == LT_JOB_QUEUED) {
        report_unqueued(jobs, job);
    } else if (cancels) {
        spread_cancellation(jobs, job->id, job->cancellation);
    }
}

struct lt_job_action *lt_jobs_act(struct lt_jobs *jobs, struct lt_unit *unit, enum lt_operation_kind kind,
                                  const char *id)
{
    struct lt_job_action *action = LT_ADD(unit, kind, struct lt_job_action);
    action->operation.committed = acted;
    action->operation.context = jobs;
    action->id = lt_arena_string(unit->arena, id);
    action->now = lt_jobs_now(jobs);
    action->retention = retention_when_cancelled;
    action->announce = announce_cancellation;
    action->prefix = LT_JOB_SPACES;
    return action;
}

static void deleted(struct lt_operation *operation)
{
    const struct lt_job_list *list = (struct lt_job_list *)operation;
    for (size_t i = 0; i < list->count; i++)
        if (list->jobs[i].state == LT_JOB_QUEUED)
            report_unqueued(operation->context, &list->jobs[i]);
}

struct lt_job_list *lt_jobs_delete_listed(struct lt_jobs *jobs, struct lt_unit *unit)
{
    struct lt_job_list *list = LT_ADD(unit, LT_JOB_DELETE_LISTED, struct lt_job_list);
    list->operation.committed = deleted;
    list->operation.context = jobs;
    return list;
}

static void paused(struct lt_operation *operation)
{
    struct lt_jobs *jobs = operation->context;
    const struct lt_space_pause *pause = (struct lt_space_pause *)operation;
    pthread_mutex_lock(&jobs->lock);
    lt_queue_of(jobs, pause->space + strlen(LT_JOB_SPACES))->is_paused = pause->is_paused;
    pthread_mutex_unlock(&jobs->lock);
    lt_jobs_wake(jobs);
}

void lt_jobs_pause(struct lt_jobs *jobs, struct lt_unit *unit, const char *task, bool is_paused)
{
    struct lt_space_pause *pause = LT_ADD(unit, LT_SPACE_PAUSE, struct lt_space_pause);
    pause->operation.committed = paused;
    pause->operation.context = jobs;
    pause->space = lt_arena_format(unit->arena, LT_JOB_SPACES "%s", task);
    pause->is_paused = is_paused;
}

static void pauses_read(struct lt_unit *unit)
{
    struct lt_jobs *jobs = unit->owner;
    const struct lt_space_survey *survey = (const struct lt_space_survey *)unit->first;
    pthread_mutex_lock(&jobs->lock);
    for (struct lt_queue *queue = jobs->queues; queue && unit->outcome == LT_COMMITTED; queue = queue->next) {
        bool is_paused = false;
        for (size_t i = 0; i < survey->count; i++)
            is_paused |= survey->spaces[i].is_paused && lt_same(survey->spaces[i].space, queue->space);
        queue->is_paused = is_paused;
    }
    pthread_mutex_unlock(&jobs->lock);
    lt_unit_free(unit);
    lt_jobs_wake(jobs);
    lt_jobs_count_chores(jobs, -1);
}

void lt_jobs_hear_of_pause(struct lt_jobs *jobs)
{
    struct lt_unit *unit = lt_unit_new();
    struct lt_space_survey *survey = LT_ADD(unit, LT_SPACE_SURVEY, struct lt_space_survey);
    survey->prefix = LT_JOB_SPACES;
    survey->most = 1;
    lt_jobs_count_chores(jobs, 1);
    lt_store_submit(jobs->setup.host->store, unit, jobs->setup.host->loop, pauses_read, jobs);
}
