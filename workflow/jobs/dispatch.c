/* Claims the tuples of jobs that wait, as slots come free, and removes jobs whose retention is over. */
#include "workflow/jobs/parts.h"

enum {
    MOST_PER_CLAIM = 128,
    SWEEP_INTERVAL = 1000,
};

/* A queue as it was when a claim began. */
struct share {
    struct lt_queue *queue;
    int64_t queued;
    size_t room;
    size_t found;
};

struct round {
    struct lt_jobs *jobs;
    struct lt_tuple_claim *claim;
    struct share *shares;
    size_t share_count;
};

static void claim(struct lt_jobs *jobs);

static void end_chore(struct lt_jobs *jobs, struct lt_unit *unit)
{
    lt_unit_free(unit);
    lt_jobs_count_chores(jobs, -1);
}

static void released(struct lt_unit *unit)
{
    lt_jobs_wake(unit->owner);
    end_chore(unit->owner, unit);
}

/* New jobs took the slot while the claim was under way. */
static void release(struct lt_jobs *jobs, const struct lt_stored_tuple *tuple)
{
    struct lt_unit *unit = lt_unit_new();
    struct lt_tuple_settle *settle = LT_ADD(unit, LT_TUPLE_SETTLE, struct lt_tuple_settle);
    settle->id = tuple->id;
    settle->token = tuple->lease.token;
    lt_store_submit(jobs->setup.host->store, unit, jobs->setup.host->loop, released, jobs);
}

void lt_jobs_hand_back(struct lt_jobs *jobs, struct lt_queue *queue, const struct lt_stored_tuple *tuple)
{
    queue->is_shunned = true;
    lt_jobs_count_chores(jobs, 1);
    release(jobs, tuple);
}

static void place_tuple(struct round *round, const struct lt_stored_tuple *tuple)
{
    struct lt_jobs *jobs = round->jobs;
    pthread_mutex_lock(&jobs->lock);
    struct lt_queue *queue = lt_queue_of(jobs, tuple->space + strlen(LT_JOB_SPACES));
    bool has_slot = queue->running < queue->concurrency;
    jobs->running += has_slot;
    queue->running += has_slot;
    jobs->chores += !has_slot;
    lt_queue_add(jobs, queue, -has_slot);
    pthread_mutex_unlock(&jobs->lock);
    for (size_t i = 0; i < round->share_count; i++)
        round->shares[i].found += round->shares[i].queue == queue;
    if (has_slot)
        lt_jobs_resume(jobs, queue, tuple);
    else
        release(jobs, tuple);
}

static void take_stock(const struct round *round)
{
    struct lt_jobs *jobs = round->jobs;
    bool is_full = round->claim->found.count == round->claim->most;
    pthread_mutex_lock(&jobs->lock);
    jobs->has_backlog = is_full;
    for (const struct share *share = round->shares; share && share < round->shares + round->share_count; share++) {
        if (share->found == share->room)
            jobs->has_backlog = true;
        else if (!is_full && !share->queue->is_paused && share->queued > (int64_t)share->found)
            lt_queue_add(jobs, share->queue, (int64_t)share->found - share->queued);
    }
    pthread_mutex_unlock(&jobs->lock);
    jobs->wants_claim |= is_full;
}

static void claimed(struct lt_unit *unit)
{
    struct round *round = unit->owner;
    struct lt_jobs *jobs = round->jobs;
    for (size_t i = 0; unit->outcome == LT_COMMITTED && i < round->claim->found.count; i++)
        place_tuple(round, &round->claim->found.items[i]);
    jobs->is_claiming = false;
    if (unit->outcome == LT_COMMITTED) {
        take_stock(round);
        claim(jobs);
    } else {
        jobs->wants_claim = true; /* at the next sweep */
    }
    end_chore(jobs, unit);
}

static void plan(struct round *round, struct lt_arena *arena)
{
    struct lt_tuple_claim *claim = round->claim;
    claim->prefix = LT_JOB_SPACES;
    int64_t room = lt_jobs_limits(round->jobs)->jobs - round->jobs->running;
    claim->most = room > 0 && room < MOST_PER_CLAIM ? (size_t)room : MOST_PER_CLAIM;
    for (struct lt_queue *queue = round->jobs->queues; queue; queue = queue->next) {
        size_t own_room = queue->is_catching_up || queue->is_shunned ? 0 : lt_queue_room(round->jobs, queue);
        *LT_PUSH(arena, round->shares, round->share_count) = (struct share){queue, queue->queued, own_room};
        if (own_room < claim->most || queue->is_shared)
            *LT_PUSH(arena, claim->quotas, claim->quota_count) =
                (struct lt_quota){queue->space, own_room < claim->most ? own_room : claim->most,
                                  queue->is_shared ? queue->concurrency : 0};
    }
}

static void claim(struct lt_jobs *jobs)
{
    if (!jobs->wants_claim || jobs->is_claiming || !jobs->app)
        return;
    const struct lt_host *host = jobs->setup.host;
    struct lt_unit *unit = lt_unit_new();
    struct round *round = LT_NEW(unit->arena, struct round);
    *round = (struct round){jobs, LT_ADD(unit, LT_TUPLE_CLAIM, struct lt_tuple_claim)};
    pthread_mutex_lock(&jobs->lock);
    jobs->has_backlog = true;
    jobs->is_claiming = !jobs->wish && !jobs->is_draining;
    jobs->chores += jobs->is_claiming;
    if (jobs->is_claiming)
        plan(round, unit->arena);
    pthread_mutex_unlock(&jobs->lock);
    jobs->wants_claim = false;
    if (!jobs->is_claiming) {
        lt_unit_free(unit);
        return;
    }
    round->claim->lease = lt_space_node_lease(host->space);
    lt_store_submit(host->store, unit, host->loop, claimed, round);
}

static void woken(struct lt_letter *letter)
{
    struct lt_jobs *jobs = LT_CONTAINER(letter, struct lt_jobs, wake_letter);
    jobs->is_woken = false;
    jobs->wants_claim = true;
    claim(jobs);
}

void lt_jobs_wake(void *jobs)
{
    struct lt_jobs *own = jobs;
    if (!atomic_exchange(&own->is_woken, true))
        lt_loop_post(own->setup.host->loop, &own->wake_letter, woken);
}

static void sweep(struct lt_timer *timer);

static void purged(struct lt_unit *unit)
{
    struct lt_jobs *jobs = unit->owner;
    bool has_more = unit->outcome == LT_COMMITTED && ((struct lt_job_purge *)unit->first)->has_more;
    lt_timer_start(jobs->setup.host->loop, &jobs->sweep_timer, has_more ? 0 : SWEEP_INTERVAL, sweep);
    end_chore(jobs, unit);
}

static void sweep(struct lt_timer *timer)
{
    struct lt_jobs *jobs = LT_CONTAINER(timer, struct lt_jobs, sweep_timer);
    pthread_mutex_lock(&jobs->lock);
    bool is_stopping = jobs->wish;
    jobs->chores += !is_stopping;
    for (struct lt_queue *queue = jobs->queues; queue; queue = queue->next) {
        jobs->wants_claim |= queue->is_shunned;
        queue->is_shunned = false;
    }
    pthread_mutex_unlock(&jobs->lock);
    if (is_stopping)
        return;
    claim(jobs);
    lt_versions_sweep(jobs, false);
    struct lt_unit *unit = lt_unit_new();
    LT_ADD(unit, LT_JOB_PURGE, struct lt_job_purge)->now = lt_jobs_now(jobs);
    lt_store_submit(jobs->setup.host->store, unit, jobs->setup.host->loop, purged, jobs);
}

void lt_jobs_start_sweeping(struct lt_jobs *jobs)
{
    lt_timer_start(jobs->setup.host->loop, &jobs->sweep_timer, SWEEP_INTERVAL, sweep);
}
