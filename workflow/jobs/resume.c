/* From a claimed tuple to a run: find the job's version of the app, read its row and its names, and rebuild its frames.
 * A job that cannot go on fails with its position intact, so that it can be retried once the cause is mended. */
#include "base/log.h"
#include "base/pack.h"
#include "workflow/events/ending.h"
#include "workflow/events/question.h"
#include "workflow/jobs/parts.h"

enum {
    PAUSE_WHILE_STORE_FAILS = 1000
};

/* It lives in its unit's arena. */
struct resumption {
    struct lt_jobs *jobs;
    struct lt_queue *queue;
    struct lt_loop *loop;
    struct lt_unit *unit;
    struct lt_stored_tuple tuple;
    struct lt_job_action *load;
    struct lt_version_request request;
    struct lt_app *app;
    const char *obstacle;
    struct lt_timer timer;
};

static void give_up(struct resumption *resumption)
{
    if (resumption->app)
        lt_app_let_go(resumption->app);
    lt_queue_settle(resumption->jobs, resumption->queue, true, 0);
    lt_unit_free(resumption->unit);
}

static void submit_again(struct lt_timer *timer)
{
    struct resumption *resumption = LT_CONTAINER(timer, struct resumption, timer);
    lt_store_submit(resumption->jobs->setup.host->store, resumption->unit, resumption->loop, resumption->unit->done,
                    resumption);
}

/* Otherwise it tries again later, or gives up. */
static bool has_committed(struct resumption *resumption)
{
    enum lt_unit_outcome outcome = resumption->unit->outcome;
    if (outcome == LT_FAILED && !resumption->jobs->wish)
        lt_timer_start(resumption->loop, &resumption->timer, PAUSE_WHILE_STORE_FAILS, submit_again);
    else if (outcome != LT_COMMITTED)
        give_up(resumption);
    return outcome == LT_COMMITTED;
}

static void failure_stored(struct lt_unit *unit)
{
    struct resumption *resumption = unit->owner;
    if (!has_committed(resumption))
        return;
    struct lt_job_status status = lt_job_status_of(unit->arena, &resumption->load->job);
    lt_jobs_report(resumption->jobs, resumption->loop, resumption->queue, &status,
                   lt_job_trace(unit->arena, &resumption->load->job));
    lt_queue_pass_turn(resumption->jobs);
    give_up(resumption);
}

static void fail_job(struct resumption *resumption, const char *reason)
{
    struct lt_unit *unit = resumption->unit;
    struct lt_arena *arena = unit->arena;
    struct lt_stored_job *job = &resumption->load->job;
    const struct lt_value *fault = lt_job_fault(arena, "Internal", reason);
    job->state = LT_JOB_FAILED;
    job->fault = lt_pack(arena, fault);

    lt_unit_truncate(unit, NULL);
    struct lt_tuple_settle *settle = LT_ADD(unit, LT_TUPLE_SETTLE, struct lt_tuple_settle);
    settle->id = resumption->tuple.id;
    settle->token = resumption->tuple.lease.token;
    settle->removes = true;
    struct lt_job_end *end = LT_ADD(unit, LT_JOB_END, struct lt_job_end);
    end->job = job->number;
    end->state = job->state;
    end->ended_at = lt_jobs_now(resumption->jobs);
    pthread_mutex_lock(&resumption->jobs->lock);
    end->expires_at = end->ended_at + resumption->queue->retention_when_failed;
    pthread_mutex_unlock(&resumption->jobs->lock);
    end->fault = job->fault;
    end->remains = resumption->tuple.fields;
    const struct lt_host *host = resumption->jobs->setup.host;
    lt_questions_withdraw(host->events, unit, resumption->load);
    if (lt_ending_has_audience(host))
        lt_ending_publish(host, unit, job->id, job->task, job->state, fault, lt_job_trace(unit->arena, job));
    lt_store_submit(host->store, unit, resumption->loop, failure_stored, resumption);
}

static struct lt_run *rebuild(struct resumption *resumption)
{
    const struct lt_job_action *load = resumption->load;
    struct lt_run_start start = {
        .loop = resumption->loop,
        .task = lt_app_task(resumption->app, load->job.task, NULL),
        .number = load->job.number,
        .tuple = resumption->tuple.id,
        .lease = resumption->tuple.lease,
    };
    struct lt_run *run =
        start.task ? lt_station_new_durable_run(resumption->jobs, &start, &load->job, resumption->unit->arena) : NULL;
    if (!run)
        return NULL;
    resumption->app = NULL;
    if (lt_run_restore(run, resumption->tuple.fields, load->variables, load->variable_count))
        return run;
    lt_run_free(run);
    return NULL;
}

static void loaded(struct lt_unit *unit)
{
    struct resumption *resumption = unit->owner;
    if (!has_committed(resumption))
        return;
    struct lt_run *run = resumption->app ? rebuild(resumption) : NULL;
    if (!run) {
        fail_job(resumption, resumption->obstacle ? resumption->obstacle : "the job's stored position is damaged");
        return;
    }
    if (resumption->load->job.cancellation)
        lt_run_cancel(run, resumption->load->job.cancellation);
    lt_unit_free(unit);
    lt_station_launch(run);
}

static void version_found(struct lt_version_request *request, struct lt_app *app, const char *reason)
{
    struct resumption *resumption = LT_CONTAINER(request, struct resumption, request);
    resumption->app = app;
    if (!app && request->may_load_elsewhere) {
        if (!resumption->queue->is_shunned)
            lt_log(LT_WARNING, "job %s is left in its queue, as its version does not load here: %s",
                   resumption->load->id, reason);
        lt_jobs_hand_back(resumption->jobs, resumption->queue, &resumption->tuple);
        give_up(resumption);
        return;
    }
    if (!app)
        resumption->obstacle = lt_arena_format(
            resumption->unit->arena, "the version of the app that the job began on does not load: %s", reason);
    /* A cancellation that this load misses is committed after it, so its word reaches the loop after the run does. */
    lt_store_submit(resumption->jobs->setup.host->store, resumption->unit, resumption->loop, loaded, resumption);
}

void lt_jobs_resume(struct lt_jobs *jobs, struct lt_queue *queue, const struct lt_stored_tuple *tuple)
{
    struct lt_unit *unit = lt_unit_new();
    struct resumption *resumption = LT_NEW(unit->arena, struct resumption);
    *resumption = (struct resumption){
        .jobs = jobs,
        .queue = queue,
        .loop = jobs->setup.loops[jobs->next_station++ % jobs->setup.loop_count],
        .unit = unit,
        .tuple = {.id = tuple->id, .lease = tuple->lease, .fields = lt_text_copy(unit->arena, tuple->fields)},
        .load = LT_ADD(unit, LT_JOB_LOAD, struct lt_job_action),
        .request.done = version_found,
    };
    const char *version;
    if (lt_position_identify(unit->arena, tuple->fields, &resumption->load->id, &version)) {
        lt_versions_request(jobs, version, &resumption->request);
        return;
    }
    lt_log(LT_ERROR, "a tuple in the queue of %s is damaged, and is passed over; run `lather verify`", queue->task);
    give_up(resumption);
}
