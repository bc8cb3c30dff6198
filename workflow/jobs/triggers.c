/* The courier of tasks with `on`. It accepts a job for each event of a delivery in one unit, which also moves the
 * task's mark past them on condition that it has not moved, so an event that is delivered again gets no second job.
 *
 * It works on the host's loop, with the version of the app that the subscription's terms came from. */
#include "base/identity.h"
#include "base/pack.h"
#include "eventing/events.h"
#include "store/catalog.h"
#include "workflow/discretion.h"
#include "workflow/events/ending.h"
#include "workflow/events/trigger.h"
#include "workflow/jobs/parts.h"

struct entrant {
    const struct lt_job_add *add;
    bool has_slot;
};

/* It lives in its delivery's arena. */
struct intake {
    struct lt_jobs *jobs;
    struct lt_delivery *delivery;
    struct lt_letter letter;
    struct lt_version_request request;
    const struct lt_task *task; /* its app is held */
    struct lt_mark_action *mark;
    const struct lt_job_count_deferred *deferred;
    struct entrant *entrants;
    size_t entrant_count;
    size_t taken; /* of the delivery's events */
};

static void end_intake(struct intake *intake, enum lt_delivery_result result)
{
    if (intake->task)
        lt_app_let_go(intake->task->app);
    if (result == LT_DELIVERED)
        intake->delivery->count = intake->taken;
    lt_delivery_finish(intake->delivery, result);
}

static void add_misfit(struct intake *intake, struct lt_unit *unit, const struct lt_submission *submission,
                       const struct lt_event *event, const struct lt_error *error)
{
    struct lt_jobs *jobs = intake->jobs;
    struct lt_arena *arena = unit->arena;
    const struct lt_value *fault =
        lt_job_fault(arena, "InvalidInput",
                     lt_arena_format(arena, "the event at offset %ld does not fit: %s", event->offset, error->reason));
    struct lt_submission keyless = *submission;
    keyless.key = NULL;
    /* There is no telling which part of the event was meant for a sensitive input. */
    if (lt_type_has_secrets(intake->task->inputs))
        keyless.inputs = &lt_empty_record;
    struct lt_job_add *add = lt_jobs_add(jobs, unit, &keyless, lt_uuid(arena, lt_jobs_now(jobs)), false);
    add->job.state = LT_JOB_FAILED;
    add->job.fault = lt_pack(arena, fault);
    add->expires_at = add->job.created_at + intake->task->retention_when_failed;
    if (lt_ending_has_audience(jobs->setup.host))
        lt_ending_publish(jobs->setup.host, unit, add->job.id, add->job.task, LT_JOB_FAILED, fault, event->trace);
    intake->entrants[intake->entrant_count++] = (struct entrant){add};
}

/* Whether its next job might wait for its key or its quiet time, with no room known for that. */
static bool may_defer_too_many(const struct lt_task *task)
{
    return (task->trigger->key || task->trigger->debounce) && task->queue->deferrable <= 0;
}

/* False when no job can be accepted now. */
static bool add_job(struct intake *intake, struct lt_unit *unit, const struct lt_submission *submission,
                    const struct lt_event *event, const char *lane)
{
    struct lt_jobs *jobs = intake->jobs;
    int64_t debounce = intake->task->trigger->debounce;
    bool has_slot;
    if (jobs->wish)
        return lt_fail(&intake->delivery->error, LT_UNAVAILABLE, "the server is stopping");
    if (may_defer_too_many(intake->task))
        return lt_fail(&intake->delivery->error, LT_UNAVAILABLE,
                       "limits.queued, %ld, of its jobs wait for their key or their quiet time",
                       lt_jobs_limits(jobs)->queued);
    if (!lt_queue_admit(jobs, intake->task->queue, true, &has_slot, &intake->delivery->error))
        return false;
    intake->task->queue->deferrable -= lane || debounce;
    struct lt_job_add *add = lt_jobs_add(jobs, unit, submission, lt_uuid(unit->arena, lt_jobs_now(jobs)), has_slot);
    add->passes_over_repeat = true;
    add->lane = lane ? lt_arena_format(unit->arena, "%s/%s", intake->task->name, lane) : NULL;
    /* The events' own times say which belong together. The job waits from now, so that a backlog can catch up with it.
     */
    if (debounce) {
        add->caused_at = event->time;
        add->quiet_until = event->time + debounce;
        add->tuple.lease = (struct lt_lease){.ready_at = add->job.created_at + debounce};
    }
    intake->entrants[intake->entrant_count++] = (struct entrant){add, has_slot};
    return true;
}

static bool take_event(struct intake *intake, struct lt_unit *unit, const struct lt_event *event)
{
    const struct lt_task *task = intake->task;
    struct lt_arena *scratch = lt_arena_new();
    struct lt_error error = {.arena = scratch};
    struct lt_cause cause;
    bool fits = lt_trigger_apply(task, lt_view_value(&(struct lt_event_view){scratch, event, &task->app->environment}),
                                 &cause, &error);
    struct lt_submission submission = {
        task, cause.names, {.trace = event->trace}, .priority = task->priority, .since = event->offset};
    bool is_taken = true;
    if (fits && lt_submission_complete(&submission, &error))
        is_taken = add_job(intake, unit, &submission, event, cause.lane);
    else
        add_misfit(intake, unit, &submission, event, &error);
    lt_arena_free(scratch);
    return is_taken;
}

static void start_job(struct intake *intake, const struct entrant *entrant, struct lt_arena *arena)
{
    struct lt_jobs *jobs = intake->jobs;
    struct lt_queue *queue = intake->task->queue;
    const struct lt_job_add *add = entrant->add;
    if (add->job.state == LT_JOB_FAILED) {
        struct lt_job_status status = lt_job_status_of(arena, &add->job);
        lt_jobs_report(jobs, NULL, queue, &status, lt_job_trace(arena, &add->job));
        return;
    }
    if (add->replaced)
        lt_jobs_announce(jobs, NULL, &(struct lt_job_status){add->replaced, queue->task, LT_JOB_CANCELLED});
    if (add->is_held) {
        struct lt_stored_tuple tuple = add->tuple;
        tuple.id = add->tuple_id;
        lt_jobs_resume(jobs, queue, &tuple);
        return;
    }
    bool is_ready = !add->earlier.id && !add->is_blocked && !add->quiet_until;
    lt_queue_settle(jobs, queue, entrant->has_slot, is_ready - !entrant->has_slot);
    if (is_ready)
        lt_jobs_wake(jobs);
    else if (add->quiet_until)
        lt_space_expect(jobs->setup.host->space, add->tuple.lease.ready_at);
}

static void take_events(struct intake *intake);

static void store_read(struct lt_unit *unit)
{
    struct intake *intake = unit->owner;
    bool is_read = unit->outcome == LT_COMMITTED || lt_unit_error(unit, &intake->delivery->error);
    if (is_read) {
        intake->task->queue->trigger_mark = intake->mark->value;
        intake->task->queue->deferrable = lt_jobs_limits(intake->jobs)->queued - intake->deferred->count;
    }
    lt_unit_free(unit);
    if (is_read)
        take_events(intake);
    else
        end_intake(intake, LT_TRY_AGAIN);
}

static struct lt_unit *new_unit(struct intake *intake, enum lt_operation_kind kind)
{
    struct lt_unit *unit = lt_unit_new();
    intake->mark = LT_ADD(unit, kind, struct lt_mark_action);
    intake->mark->name = intake->delivery->terms->id;
    return unit;
}

/* Counting takes long, so it is done only when the room that the last count left has been used. */
static void read_store(struct intake *intake)
{
    const struct lt_host *host = intake->jobs->setup.host;
    struct lt_unit *unit = new_unit(intake, LT_MARK_GET);
    struct lt_job_count_deferred *deferred = LT_ADD(unit, LT_JOB_COUNT_DEFERRED, struct lt_job_count_deferred);
    deferred->task = intake->task->name;
    intake->deferred = deferred;
    lt_store_submit(host->store, unit, host->loop, store_read, intake);
}

static void accepted(struct lt_unit *unit)
{
    struct intake *intake = unit->owner;
    struct lt_queue *queue = intake->task->queue;
    for (const struct entrant *entrant = intake->entrants;
         entrant && entrant < intake->entrants + intake->entrant_count; entrant++) {
        if (unit->outcome == LT_COMMITTED)
            start_job(intake, entrant, unit->arena);
        else if (entrant->add->job.state != LT_JOB_FAILED)
            lt_queue_settle(intake->jobs, queue, entrant->has_slot, entrant->has_slot ? 0 : -1);
    }
    if (unit->outcome == LT_COMMITTED) {
        queue->trigger_mark = intake->mark->value;
        end_intake(intake, LT_DELIVERED);
    } else if (unit->outcome == LT_REFUSED) {
        read_store(intake);
    } else {
        lt_unit_error(unit, &intake->delivery->error);
        end_intake(intake, LT_TRY_AGAIN);
    }
    lt_unit_free(unit);
}

static void take_events(struct intake *intake)
{
    const struct lt_host *host = intake->jobs->setup.host;
    const struct lt_delivery *delivery = intake->delivery;
    struct lt_unit *unit = new_unit(intake, LT_MARK_MOVE);
    struct lt_mark_action *mark = intake->mark;
    mark->value = mark->expected = intake->task->queue->trigger_mark;
    intake->entrant_count = 0;
    for (intake->taken = 0; intake->taken < delivery->count; intake->taken++) {
        const struct lt_event *event = delivery->events[intake->taken];
        if (event->offset <= mark->expected)
            continue;
        if (!take_event(intake, unit, event))
            break;
        mark->value = event->offset;
    }
    if (intake->entrant_count) {
        lt_store_submit(host->store, unit, host->loop, accepted, intake);
        return;
    }
    lt_unit_free(unit);
    end_intake(intake, intake->taken ? LT_DELIVERED : LT_TRY_AGAIN);
}

static void version_found(struct lt_version_request *request, struct lt_app *app, const char *reason)
{
    struct intake *intake = LT_CONTAINER(request, struct intake, request);
    struct lt_delivery *delivery = intake->delivery;
    if (!app) {
        lt_error_set(&delivery->error, LT_UNAVAILABLE, "its version of the app does not load: %s", reason);
        end_intake(intake, LT_TRY_AGAIN);
        return;
    }
    intake->task = lt_app_task(app, delivery->terms->id + strlen(LT_TRIGGER_PREFIX), NULL);
    intake->entrants = LT_NEW_ARRAY(delivery->arena, struct entrant, delivery->count);
    if (may_defer_too_many(intake->task))
        read_store(intake);
    else
        take_events(intake);
}

static void find_version(struct lt_letter *letter)
{
    struct intake *intake = LT_CONTAINER(letter, struct intake, letter);
    lt_versions_request(intake->jobs, lt_record_string(intake->delivery->terms->details, "version"), &intake->request);
}

static void deliver(void *self, struct lt_delivery *delivery)
{
    struct lt_jobs *jobs = self;
    struct intake *intake = LT_NEW(delivery->arena, struct intake);
    *intake = (struct intake){jobs, delivery, .request.done = version_found};
    lt_loop_post(jobs->setup.host->loop, &intake->letter, find_version);
}

struct lt_courier lt_jobs_trigger_courier(struct lt_jobs *jobs)
{
    return (struct lt_courier){LT_TRIGGER_COURIER, jobs, deliver};
}
