/* The runs of one loop, from their start to what follows their end. */
#include "base/log_format.h"
#include "base/pack.h"
#include "workflow/events/trigger.h"
#include "workflow/jobs/parts.h"

void lt_jobs_report(struct lt_jobs *jobs, struct lt_loop *loop, struct lt_queue *queue,
                    const struct lt_job_status *status, struct lt_trace trace)
{
    atomic_fetch_add(&queue->ended[status->state], 1);
    if (status->state == LT_JOB_FAILED)
        lt_log_traced(trace, LT_WARNING, "job %s of %s failed: %s: %s", status->id, status->task,
                      lt_record_string(status->fault, "code"), lt_record_string(status->fault, "reason"));
    lt_jobs_announce(jobs, loop, status);
}

static const struct lt_value *loss(struct lt_arena *arena)
{
    return lt_job_fault(arena, "Interrupted", "the server stopped, or its store failed, and the task is not durable");
}

static void unlist(struct lt_run *run)
{
    lt_table_remove(&((struct lt_station *)run->job.owner)->runs, &run->entry);
    lt_link_remove(&run->link);
}

void lt_station_discard(struct lt_run *run)
{
    unlist(run);
    lt_run_free(run);
}

static void run_over(struct lt_run *run)
{
    struct lt_station *station = run->job.owner;
    struct lt_jobs *jobs = station->jobs;
    struct lt_queue *queue = run->job.task->queue;
    unlist(run);
    if (run->end == LT_RUN_LEFT && run->job.number)
        lt_jobs_wake(jobs);
    struct lt_job_status status = {run->job.id, queue->task, run->state, run->outputs, run->fault};
    if (run->end == LT_RUN_LEFT && !run->job.number)
        status = (struct lt_job_status){run->job.id, queue->task, LT_JOB_FAILED, .fault = loss(run->arena)};
    /* The slot is free before the caller hears, who may come straight back. */
    lt_queue_settle(jobs, queue, true, 0);
    if (run->has_passed_turn)
        lt_queue_pass_turn(jobs);
    if (run->end == LT_RUN_ENDED || !run->job.number) {
        lt_latencies_add(&queue->latencies, run->job.began);
        lt_jobs_report(jobs, station->loop, queue, &status, run->job.occasion.trace);
    }
    lt_run_free(run);
}

struct lt_run *lt_station_new_run(struct lt_jobs *jobs, struct lt_run_start *start)
{
    start->host = jobs->setup.host;
    start->over = run_over;
    start->owner = &jobs->stations[lt_loop_index(start->loop)];
    return lt_run_new(start);
}

struct lt_run *lt_station_new_durable_run(struct lt_jobs *jobs, struct lt_run_start *start,
                                          const struct lt_stored_job *job, struct lt_arena *scratch)
{
    start->id = job->id;
    start->priority = job->priority;
    start->inputs = lt_unpack(scratch, job->inputs);
    start->signals = job->signals;
    int64_t age = lt_jobs_now(jobs) - job->created_at;
    start->began = lt_latency_now() - (age > 0 ? age * 1000 : 0);
    const struct lt_value *kept = lt_unpack(scratch, job->request);
    start->occasion = (struct lt_occasion){lt_record_get(kept, "request"), lt_record_get(kept, "context"),
                                           lt_trace_of_record(scratch, kept)};
    start->since = lt_record_long(kept, "since");
    return start->inputs ? lt_station_new_run(jobs, start) : NULL;
}

static void pass_on_wish(struct lt_jobs *jobs, struct lt_run *run)
{
    enum lt_wish wish = (enum lt_wish)jobs->wish;
    if (wish == LT_HALT || (wish == LT_WITHDRAW && run->job.number && !lt_jobs_is_watched(jobs, run->job.id)))
        lt_run_interrupt(run, wish);
}

void lt_station_launch(struct lt_run *run)
{
    struct lt_station *station = run->job.owner;
    lt_table_add(&station->runs, &run->entry, lt_hash(lt_text_of(run->job.id)));
    lt_link_add(&station->all, &run->link);
    pass_on_wish(station->jobs, run);
    lt_run_pump(run);
}

struct lt_run *lt_station_find(struct lt_station *station, const char *id)
{
    for (struct lt_entry *entry = lt_table_find(&station->runs, lt_hash(lt_text_of(id))); entry;
         entry = lt_table_find_next(entry)) {
        struct lt_run *run = LT_CONTAINER(entry, struct lt_run, entry);
        if (lt_same(run->job.id, id) && !run->end)
            return run;
    }
    return NULL;
}

void lt_station_cancel(struct lt_station *station, const char *id, enum lt_cancellation cancellation)
{
    struct lt_run *run = lt_station_find(station, id);
    if (!run)
        return;
    lt_run_cancel(run, cancellation);
    lt_run_pump(run);
}

void lt_station_interrupt(void *station)
{
    struct lt_station *own = station;
    LT_EACH_LINK (link, &own->all) {
        struct lt_run *run = LT_CONTAINER(link, struct lt_run, link);
        pass_on_wish(own->jobs, run);
        lt_run_pump(run);
    }
}
