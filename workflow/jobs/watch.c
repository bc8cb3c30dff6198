/* Waiting for a job's end. A watch is listed before the job is read or accepted, so no end can slip between the two.
 * It is done when it is over and neither a unit nor a letter of its is under way. */
#include "base/pack.h"
#include "workflow/jobs/parts.h"

/* How a job ended, on its way to another loop. */
struct lt_parcel {
    struct lt_arena *arena;
    struct lt_job_status status;
};

const char *lt_job_state_name(enum lt_job_state state)
{
    static const char *const names[] = {"queued", "running", "done", "failed", "cancelled"};
    return names[state];
}

struct lt_value *lt_job_fault(struct lt_arena *arena, const char *code, const char *reason)
{
    struct lt_value *fault = lt_record_new(arena);
    lt_record_add_string(arena, fault, "code", code);
    lt_record_add_string(arena, fault, "reason", reason);
    return fault;
}

static const struct lt_value *cancellation(struct lt_arena *arena, const struct lt_value *stored)
{
    struct lt_value *fault = lt_job_fault(arena, "Cancelled", "the job was cancelled");
    lt_record_add(arena, fault, LT_DOUBT, lt_record_get(stored, LT_DOUBT));
    return fault;
}

struct lt_job_status lt_job_status_of(struct lt_arena *arena, const struct lt_stored_job *job)
{
    return (struct lt_job_status){
        .id = lt_arena_string(arena, job->id),
        .task = lt_arena_string(arena, job->task),
        .state = job->state,
        .outputs = lt_unpack(arena, job->outputs),
        .fault = job->state == LT_JOB_CANCELLED ? cancellation(arena, lt_unpack(arena, job->fault))
                                                : lt_unpack(arena, job->fault),
    };
}

static struct lt_job_status copy_status(struct lt_arena *arena, const struct lt_job_status *status)
{
    const struct lt_value *fault = status->fault ? lt_value_copy(arena, status->fault) : NULL;
    return (struct lt_job_status){
        .id = lt_arena_string(arena, status->id),
        .task = lt_arena_string(arena, status->task),
        .state = status->state,
        .outputs = status->outputs ? lt_value_copy(arena, status->outputs) : NULL,
        .fault = status->state == LT_JOB_CANCELLED ? cancellation(arena, fault) : fault,
    };
}

static void unlist(struct lt_watch *watch)
{
    if (watch->listed_id) {
        lt_table_remove(&watch->jobs->watches, &watch->entry);
        lt_link_remove(&watch->link);
    }
    watch->listed_id = NULL;
}

void lt_watch_unlist(struct lt_watch *watch)
{
    pthread_mutex_lock(&watch->jobs->lock);
    unlist(watch);
    pthread_mutex_unlock(&watch->jobs->lock);
}

static void settle(struct lt_watch *watch)
{
    if (watch->is_reading || !watch->is_over)
        return;
    lt_watch_unlist(watch);
    if (watch->is_in_post)
        return;
    lt_timer_stop(watch->loop, &watch->timer);
    watch->done(watch);
}

static void give_up(struct lt_timer *timer)
{
    struct lt_watch *watch = LT_CONTAINER(timer, struct lt_watch, timer);
    if (watch->is_in_memory && !watch->is_over) {
        /* Its end brings the watch's. */
        lt_station_cancel(&watch->jobs->stations[lt_loop_index(watch->loop)], watch->job.id, LT_CANCELLED_GENTLY);
        return;
    }
    watch->is_over = true;
    settle(watch);
}

void lt_watch_abandon(struct lt_watch *watch)
{
    lt_timer_start(watch->loop, &watch->timer, 0, give_up);
}

void lt_watch_open(struct lt_jobs *jobs, struct lt_watch *watch)
{
    watch->jobs = jobs;
    watch->error.arena = watch->arena;
    watch->is_reading = true;
    watch->is_over = watch->timeout == 0;
    if (watch->timeout > 0)
        lt_timer_start(watch->loop, &watch->timer, watch->timeout, give_up);
}

bool lt_watch_list(struct lt_watch *watch)
{
    struct lt_jobs *jobs = watch->jobs;
    int64_t limit = lt_jobs_limits(jobs)->waiting;
    /* A letter that is in the post ends the watch. */
    if (watch->is_over || watch->is_in_post)
        return true;
    pthread_mutex_lock(&jobs->lock);
    bool has_room = (int64_t)jobs->watches.count < limit;
    watch->is_over = jobs->is_closed;
    if (has_room && !jobs->is_closed) {
        watch->listed_id = watch->job.id;
        lt_table_add(&jobs->watches, &watch->entry, lt_hash(lt_text_of(watch->job.id)));
        lt_link_add(&jobs->watching, &watch->link);
    }
    pthread_mutex_unlock(&jobs->lock);
    return has_room || lt_fail(&watch->error, LT_UNAVAILABLE,
                               "limits.waiting, %ld, callers are waiting for jobs; try again later", limit);
}

void lt_watch_stop_reading(struct lt_watch *watch)
{
    watch->is_reading = false;
    watch->is_over |= watch->error.kind || lt_job_has_ended(watch->job.state);
    settle(watch);
}

static void stop_reading_now(struct lt_letter *letter)
{
    lt_watch_stop_reading(LT_CONTAINER(letter, struct lt_watch, own_letter));
}

void lt_watch_stop_reading_soon(struct lt_watch *watch)
{
    lt_loop_post(watch->loop, &watch->own_letter, stop_reading_now);
}

static void note_absence(struct lt_watch *watch, const char *id)
{
    lt_error_set(&watch->error, LT_NOT_FOUND, "there is no job %s; it may be past its task's retention",
                 lt_quote(watch->arena, lt_text_of(id)));
}

static void job_read(struct lt_unit *unit)
{
    struct lt_watch *watch = unit->owner;
    if (unit->outcome == LT_REFUSED)
        note_absence(watch, watch->job.id);
    else if (unit->outcome == LT_FAILED)
        lt_unit_error(unit, &watch->error);
    else if (!lt_job_has_ended(watch->job.state))
        watch->job = lt_job_status_of(watch->arena, &((struct lt_job_action *)unit->first)->job);
    lt_unit_free(unit);
    lt_watch_stop_reading(watch);
}

void lt_watch_read(struct lt_watch *watch)
{
    struct lt_unit *unit = lt_unit_new();
    struct lt_job_action *get = LT_ADD(unit, LT_JOB_GET, struct lt_job_action);
    get->id = watch->job.id;
    get->scope = watch->scope;
    lt_store_submit(watch->jobs->setup.host->store, unit, watch->loop, job_read, watch);
}

void lt_jobs_watch(struct lt_jobs *jobs, const char *id, struct lt_watch *watch)
{
    lt_watch_open(jobs, watch);
    watch->job.id = lt_arena_string(watch->arena, id);
    if (lt_watch_list(watch))
        lt_watch_read(watch);
    else
        lt_watch_stop_reading_soon(watch);
}

static struct lt_watch *find_watch(struct lt_entry *entry, const char *id)
{
    while (entry && !lt_same(LT_CONTAINER(entry, struct lt_watch, entry)->listed_id, id))
        entry = lt_table_find_next(entry);
    return entry ? LT_CONTAINER(entry, struct lt_watch, entry) : NULL;
}

bool lt_jobs_is_watched(struct lt_jobs *jobs, const char *id)
{
    pthread_mutex_lock(&jobs->lock);
    const struct lt_watch *watch = find_watch(lt_table_find(&jobs->watches, lt_hash(lt_text_of(id))), id);
    while (watch && watch->outlasts_stop)
        watch = find_watch(lt_table_find_next(&watch->entry), id);
    pthread_mutex_unlock(&jobs->lock);
    return watch != NULL;
}

static void hear(struct lt_watch *watch)
{
    watch->is_in_post = false;
    watch->is_over = true;
    settle(watch);
}

/* A status without a task is that of a job which is gone. */
static void learn(struct lt_watch *watch, struct lt_job_status status)
{
    if (status.task)
        watch->job = status;
    else
        note_absence(watch, status.id);
}

static void open_parcel(struct lt_letter *letter)
{
    struct lt_watch *watch = LT_CONTAINER(letter, struct lt_watch, letter);
    if (watch->parcel) {
        lt_arena_adopt(watch->arena, watch->parcel->arena);
        learn(watch, watch->parcel->status);
    }
    hear(watch);
}

static void tell(struct lt_watch *watch, const struct lt_loop *loop, const struct lt_job_status *status)
{
    if (status && watch->loop == loop) {
        learn(watch, copy_status(watch->arena, status));
        hear(watch);
        return;
    }
    if (status) {
        struct lt_arena *arena = lt_arena_new();
        watch->parcel = LT_NEW(arena, struct lt_parcel);
        *watch->parcel = (struct lt_parcel){arena, copy_status(arena, status)};
    }
    lt_loop_post(watch->loop, &watch->letter, open_parcel);
}

static struct lt_watch *next_to_tell(struct lt_jobs *jobs, const struct lt_job_status *status)
{
    if (status)
        return find_watch(lt_table_find(&jobs->watches, lt_hash(lt_text_of(status->id))), status->id);
    return lt_link_is_empty(&jobs->watching) ? NULL : LT_CONTAINER(jobs->watching.next, struct lt_watch, link);
}

void lt_jobs_announce(struct lt_jobs *jobs, const struct lt_loop *loop, const struct lt_job_status *status)
{
    struct lt_link told;
    lt_link_init(&told);
    pthread_mutex_lock(&jobs->lock);
    for (struct lt_watch *watch = next_to_tell(jobs, status); watch; watch = next_to_tell(jobs, status)) {
        unlist(watch);
        watch->is_in_post = true;
        lt_link_add(&told, &watch->link);
    }
    pthread_mutex_unlock(&jobs->lock);
    LT_EACH_LINK (link, &told)
        tell(LT_CONTAINER(link, struct lt_watch, link), loop, status);
}

static void end_read(struct lt_unit *unit)
{
    struct lt_jobs *jobs = unit->owner;
    const struct lt_stored_job *job = &((struct lt_job_action *)unit->first)->job;
    if (unit->outcome == LT_COMMITTED && lt_job_has_ended(job->state)) {
        struct lt_job_status status = lt_job_status_of(unit->arena, job);
        lt_jobs_announce(jobs, unit->loop, &status);
    }
    lt_unit_free(unit);
    lt_jobs_count_chores(jobs, -1);
}

/* Only a job that is known to have been stored can be gone: another may be in memory, or still on its way. */
static void known_end_read(struct lt_unit *unit)
{
    if (unit->outcome == LT_REFUSED)
        lt_jobs_announce(unit->owner, unit->loop, &(struct lt_job_status){((struct lt_job_action *)unit->first)->id});
    end_read(unit);
}

/* Call with the lock. */
static void read_end(struct lt_jobs *jobs, const char *id, void (*then)(struct lt_unit *unit))
{
    struct lt_unit *unit = lt_unit_new();
    LT_ADD(unit, LT_JOB_GET, struct lt_job_action)->id = lt_arena_string(unit->arena, id);
    jobs->chores++;
    lt_store_submit(jobs->setup.host->store, unit, jobs->setup.host->loop, then, jobs);
}

void lt_jobs_hear_of_end(struct lt_jobs *jobs, const char *id)
{
    pthread_mutex_lock(&jobs->lock);
    if (!id) {
        LT_EACH_LINK (link, &jobs->watching)
            read_end(jobs, LT_CONTAINER(link, struct lt_watch, link)->listed_id, end_read);
    } else if (find_watch(lt_table_find(&jobs->watches, lt_hash(lt_text_of(id))), id)) {
        read_end(jobs, id, known_end_read);
    }
    pthread_mutex_unlock(&jobs->lock);
}
