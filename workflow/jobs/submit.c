/* The acceptance of a job. A durable one is accepted when its row and its tuple are on disk; if it has a slot, that
 * tuple is written held, and the job runs at once on the same loop. Its steps up to the first effect need nothing to be
 * on disk, so they run first, and share the commit that accepts it. */
#include "base/blob.h"
#include "base/identity.h"
#include "base/json.h"
#include "base/pack.h"
#include "eventing/events.h"
#include "workflow/discretion.h"
#include "workflow/events/trigger.h"
#include "workflow/jobs/parts.h"

/* It lives in its unit's arena. */
struct acceptance {
    struct lt_watch *watch;
    const struct lt_task *task;
    struct lt_job_add *add;
    struct lt_operation *before; /* the last of the submitter's own operations, or NULL */
    bool has_slot;
};

/* A job's `request` column is a record of `$request` and `$context`, of its inputs masked where any is sensitive, of
 * the offset after which its waits look, and of its trace. */
static struct lt_text pack_request(struct lt_arena *arena, const struct lt_submission *submission)
{
    const struct lt_occasion *occasion = &submission->occasion;
    if (!occasion->request && !occasion->context && !occasion->trace.parent && !submission->task->has_secret_inputs &&
        !submission->task->waits)
        return (struct lt_text){0};
    struct lt_value *kept = lt_record_new(arena);
    lt_occasion_add(arena, kept, *occasion);
    lt_trace_add_to_record(arena, kept, occasion->trace);
    if (submission->task->waits)
        lt_record_add(arena, kept, "since", lt_value_long(arena, submission->since));
    if (submission->task->has_secret_inputs) {
        struct lt_value *secrets = lt_list_new(arena);
        lt_secrets_collect(arena, secrets, lt_first_names_type(arena, submission->task, submission->inputs),
                           submission->inputs);
        lt_record_add(arena, kept, "shown", lt_secrets_mask(arena, secrets, submission->inputs));
    }
    return lt_pack(arena, kept);
}

const struct lt_value *lt_job_shown_inputs(struct lt_arena *arena, const struct lt_stored_job *job)
{
    const struct lt_value *shown = lt_record_get(lt_unpack(arena, job->request), "shown");
    return lt_value_without_blobs(arena, shown ? shown : lt_unpack(arena, job->inputs));
}

struct lt_trace lt_job_trace(struct lt_arena *arena, const struct lt_stored_job *job)
{
    return lt_trace_of_record(arena, lt_unpack(arena, job->request));
}

static void start_accepted(const struct acceptance *acceptance, struct lt_unit *unit)
{
    struct lt_watch *watch = acceptance->watch;
    struct lt_jobs *jobs = watch->jobs;
    const struct lt_job_add *add = acceptance->add;
    if (!add->is_held) {
        if (acceptance->has_slot)
            lt_queue_settle(jobs, acceptance->task->queue, true, 1);
        lt_jobs_wake(jobs);
        return;
    }
    watch->job.state = LT_JOB_RUNNING;
    lt_app_hold(acceptance->task->app);
    struct lt_run_start start = {
        .loop = watch->loop,
        .task = acceptance->task,
        .number = add->number,
        .tuple = add->tuple_id,
        .lease = add->tuple.lease,
    };
    lt_station_launch(lt_station_new_durable_run(jobs, &start, &add->job, unit->arena));
}

static void watch_earlier(struct lt_unit *unit)
{
    const struct acceptance *acceptance = unit->owner;
    struct lt_watch *watch = acceptance->watch;
    lt_watch_unlist(watch);
    watch->is_repeat = true;
    watch->job.id = lt_arena_string(watch->arena, acceptance->add->earlier.id);
    bool is_sound = unit->outcome == LT_COMMITTED || !acceptance->before || lt_unit_error(unit, &watch->error);
    lt_unit_free(unit);
    if (is_sound && lt_watch_list(watch))
        lt_watch_read(watch);
    else
        lt_watch_stop_reading(watch);
}

static void accepted(struct lt_unit *unit)
{
    const struct acceptance *acceptance = unit->owner;
    struct lt_watch *watch = acceptance->watch;
    const struct lt_job_add *add = acceptance->add;
    bool is_repeat = unit->outcome == LT_REFUSED && unit->refused == &add->operation;
    if (unit->outcome == LT_COMMITTED)
        start_accepted(acceptance, unit);
    else
        lt_queue_settle(watch->jobs, acceptance->task->queue, acceptance->has_slot, acceptance->has_slot ? 0 : -1);
    lt_app_let_go(acceptance->task->app);

    bool is_foreign = is_repeat && !lt_job_scope_has(&watch->scope, &add->earlier);
    if (is_repeat && !is_foreign && lt_same(add->earlier.digest, add->job.digest)) {
        if (!acceptance->before) {
            watch_earlier(unit);
            return;
        }
        /* The submitter's own operations are due all the same. */
        lt_unit_truncate(unit, acceptance->before);
        unit->sequel.job = unit->sequel.has_no_reply ? NULL : add->earlier.id;
        lt_store_submit(watch->jobs->setup.host->store, unit, watch->loop, watch_earlier, unit->owner);
        return;
    }
    if (is_foreign)
        lt_error_set(&watch->error, LT_CONFLICT, "the key %s has a job already, which is another caller's",
                     lt_quote(watch->arena, lt_text_of(add->job.key)));
    else if (is_repeat)
        lt_error_set(&watch->error, LT_CONFLICT, "the idempotency key %s was used with other inputs, for job %s",
                     lt_quote(watch->arena, lt_text_of(add->job.key)), add->earlier.id);
    else if (unit->outcome != LT_COMMITTED)
        lt_unit_error(unit, &watch->error);
    lt_unit_free(unit);
    lt_watch_stop_reading(watch);
}

static const char *digest_of(struct lt_arena *arena, const struct lt_submission *submission)
{
    struct lt_buffer json = {0};
    const struct lt_value *form =
        submission->task->reads_form ? lt_record_get(submission->occasion.request, "form") : NULL;
    lt_json_write(&json, submission->inputs);
    if (form && form->record.count)
        lt_json_write(&json, form);
    const struct lt_value *loose = lt_record_get(submission->occasion.request, "attachments");
    if (loose)
        lt_json_write(&json, loose);
    lt_blob_names_level(&json);
    return lt_digest(arena, lt_buffer_finish(&json, arena));
}

struct lt_job_add *lt_jobs_add(struct lt_jobs *jobs, struct lt_unit *unit, const struct lt_submission *submission,
                               const char *id, bool has_slot)
{
    const struct lt_task *task = submission->task;
    const struct lt_host *host = jobs->setup.host;
    struct lt_arena *arena = unit->arena;
    struct lt_job_add *add = LT_ADD(unit, LT_JOB_ADD, struct lt_job_add);
    add->job = (struct lt_stored_job){
        .id = lt_arena_string(arena, id),
        .task = task->name,
        .version = task->app->version,
        .client = lt_arena_string(arena, submission->client),
        .owner = lt_arena_string(arena, submission->owner),
        .key = lt_arena_string(arena, submission->key),
        .digest = submission->key ? digest_of(arena, submission) : NULL,
        .priority = submission->priority,
        .created_at = lt_jobs_now(jobs),
        .inputs = lt_pack(arena, submission->inputs),
        .request = pack_request(arena, submission),
    };
    add->has_key_for_all = task->key != NULL;
    add->tuple = (struct lt_stored_tuple){
        .space = task->queue->space,
        .priority = submission->priority,
        .written_at = add->job.created_at,
        .lease = has_slot ? lt_space_node_lease(host->space) : (struct lt_lease){0},
        .fields = lt_position_at_start(arena, add->job.id, add->job.version),
    };
    return add;
}

static struct acceptance *acceptance_of(const struct lt_unit *unit)
{
    const struct lt_operation *operation = unit->first;
    while (operation->kind != LT_JOB_ADD)
        operation = operation->next;
    return operation->context;
}

static bool are_steps_refused(const struct acceptance *acceptance, const struct lt_unit *unit)
{
    const struct lt_operation *operation = acceptance->add->operation.next;
    while (operation && operation != unit->refused)
        operation = operation->next;
    return unit->outcome == LT_REFUSED && operation;
}

static void accepted_with_steps(struct lt_run *run, struct lt_unit *unit)
{
    struct acceptance *acceptance = acceptance_of(unit);
    struct lt_watch *watch = acceptance->watch;
    if (unit->outcome == LT_COMMITTED) {
        run->job.number = acceptance->add->number;
        run->job.tuple = acceptance->add->tuple_id;
        watch->job.state = LT_JOB_RUNNING;
        lt_app_let_go(acceptance->task->app);
        lt_unit_free(unit);
        lt_watch_stop_reading(watch);
        return;
    }
    lt_station_discard(run);
    unit->owner = acceptance;
    if (!are_steps_refused(acceptance, unit)) {
        accepted(unit);
        return;
    }
    /* Its queue has just been paused, or its lane is taken, so the tuple was not held. */
    lt_unit_truncate(unit, &acceptance->add->operation);
    lt_store_submit(watch->jobs->setup.host->store, unit, watch->loop, accepted, acceptance);
}

static void accept_with_steps(struct acceptance *acceptance, struct lt_unit *unit)
{
    struct lt_job_add *add = acceptance->add;
    add->operation.context = acceptance;
    lt_app_hold(acceptance->task->app);
    struct lt_run_start start = {
        .loop = acceptance->watch->loop,
        .task = acceptance->task,
        .number = LT_JUST_ADDED,
        .tuple = LT_JUST_ADDED,
        .lease = add->tuple.lease,
        .acceptance = unit,
        .accepted = accepted_with_steps,
    };
    lt_station_launch(lt_station_new_durable_run(acceptance->watch->jobs, &start, &add->job, unit->arena));
}

static void accept_durably(const struct lt_submission *submission, struct lt_watch *watch, bool has_slot)
{
    struct lt_unit *unit = submission->unit ? submission->unit : lt_unit_new();
    struct acceptance *acceptance = LT_NEW(unit->arena, struct acceptance);
    *acceptance = (struct acceptance){watch, submission->task, .before = unit->last, .has_slot = has_slot};
    acceptance->add = lt_jobs_add(watch->jobs, unit, submission, watch->job.id, has_slot);
    acceptance->add->lane = submission->lane ? lt_arena_format(unit->arena, "/%s", submission->lane) : NULL;
    unit->sequel =
        (struct lt_sequel){submission->has_no_reply, submission->has_no_reply ? NULL : acceptance->add->job.id};
    if (has_slot && !lt_jobs_is_paused(submission->task))
        accept_with_steps(acceptance, unit);
    else
        lt_store_submit(watch->jobs->setup.host->store, unit, watch->loop, accepted, acceptance);
}

static void run_in_memory(const struct lt_submission *submission, struct lt_watch *watch)
{
    watch->is_in_memory = true;
    watch->job.state = LT_JOB_RUNNING;
    struct lt_run_start start = {
        .loop = watch->loop,
        .task = submission->task,
        .id = watch->job.id,
        .priority = submission->priority,
        .inputs = submission->inputs,
        .occasion = submission->occasion,
        .since = submission->since,
        .began = lt_latency_now(),
    };
    lt_station_launch(lt_station_new_run(watch->jobs, &start));
    lt_watch_stop_reading_soon(watch);
}

static bool check_name(const char *what, const char *name, struct lt_error *error)
{
    if (!name || (*name && strlen(name) <= LT_LONGEST_JOB_KEY && lt_is_utf8(lt_text_of(name))))
        return true;
    return lt_fail(error, LT_INVALID_INPUT, "%s is UTF-8 text of 1 to %d bytes", what, LT_LONGEST_JOB_KEY);
}

bool lt_submission_complete(struct lt_submission *submission, struct lt_error *error)
{
    const struct lt_task *task = submission->task;
    if (task->key &&
        !(submission->key = lt_task_key(task, submission->inputs, submission->occasion, error->arena, error)))
        return false;
    if (submission->priority < -LT_HIGHEST_PRIORITY || submission->priority > LT_HIGHEST_PRIORITY)
        return lt_fail(error, LT_INVALID_INPUT, "a priority is from %d to %d", -LT_HIGHEST_PRIORITY,
                       LT_HIGHEST_PRIORITY);
    return check_name("an idempotency key", submission->key, error) &&
           check_name("a client's id", submission->client, error);
}

void lt_jobs_submit(struct lt_jobs *jobs, const struct lt_submission *submission, struct lt_watch *watch)
{
    struct lt_submission whole = *submission;
    const struct lt_task *task = whole.task;
    lt_watch_open(jobs, watch);
    watch->job = (struct lt_job_status){lt_uuid(watch->arena, lt_jobs_now(jobs)), task->queue->task, LT_JOB_QUEUED};
    bool is_durable = task->is_durable || watch->timeout != LT_FOR_EVER || whole.key || whole.client || whole.unit;
    bool has_slot;
    if (!lt_submission_complete(&whole, &watch->error) || !lt_watch_list(watch) ||
        !lt_queue_admit(jobs, task->queue, is_durable, &has_slot, &watch->error)) {
        lt_unit_free(whole.unit);
        lt_watch_stop_reading_soon(watch);
        return;
    }
    lt_app_hold(task->app);
    if (task->waits)
        whole.since = lt_events_head(jobs->setup.host->events);
    if (is_durable)
        accept_durably(&whole, watch, has_slot);
    else
        run_in_memory(&whole, watch);
}
