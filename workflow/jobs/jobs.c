/* The start and the stop. */
#include <stdlib.h>
#include <unistd.h>

#include "workflow/jobs/parts.h"

enum {
    MICROSECONDS_BETWEEN_LOOKS = 2000
};

struct lt_jobs *lt_jobs_new(const struct lt_jobs_setup *setup)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_jobs *jobs = LT_NEW(arena, struct lt_jobs);
    jobs->arena = arena;
    jobs->setup = *setup;
    pthread_mutex_init(&jobs->lock, NULL);
    lt_link_init(&jobs->watching);
    lt_link_init(&jobs->versions);
    jobs->stations = LT_NEW_ARRAY(arena, struct lt_station, setup->loop_count);
    for (size_t i = 0; i < setup->loop_count; i++) {
        jobs->stations[i] = (struct lt_station){jobs, setup->loops[i]};
        lt_link_init(&jobs->stations[i].all);
    }
    return jobs;
}

struct lt_app *lt_jobs_app(struct lt_jobs *jobs, const struct lt_loop *loop)
{
    return loop == jobs->setup.host->loop ? jobs->app : jobs->stations[lt_loop_index(loop)].app;
}

static void spread_wish(struct lt_jobs *jobs, enum lt_wish wish)
{
    pthread_mutex_lock(&jobs->lock);
    jobs->wish = (int)wish;
    jobs->is_closed |= wish == LT_HALT;
    pthread_mutex_unlock(&jobs->lock);
    for (size_t i = 0; i < jobs->setup.loop_count; i++)
        lt_loop_call(jobs->setup.loops[i], lt_station_interrupt, &jobs->stations[i]);
}

void lt_jobs_count_chores(struct lt_jobs *jobs, int64_t change)
{
    pthread_mutex_lock(&jobs->lock);
    jobs->chores += change;
    pthread_mutex_unlock(&jobs->lock);
}

static bool close_if_idle(struct lt_jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    bool is_idle = !jobs->running && !jobs->chores;
    jobs->is_closed |= is_idle;
    pthread_mutex_unlock(&jobs->lock);
    return is_idle;
}

void lt_jobs_stop(struct lt_jobs *jobs, int64_t patience)
{
    int64_t end = lt_steady_now() + patience;
    spread_wish(jobs, LT_WITHDRAW);
    while (!close_if_idle(jobs)) {
        if (jobs->wish != LT_HALT && lt_steady_now() > end)
            spread_wish(jobs, LT_HALT);
        usleep(MICROSECONDS_BETWEEN_LOOKS);
    }
    /* This also waits for each loop to tell of the runs that have just ended. */
    spread_wish(jobs, LT_HALT);
    lt_jobs_announce(jobs, NULL, NULL);
}

static void free_on_host(void *argument)
{
    struct lt_jobs *jobs = argument;
    lt_timer_stop(jobs->setup.host->loop, &jobs->sweep_timer);
    lt_versions_sweep(jobs, true);
    jobs->app = NULL;
}

static void free_station(void *station)
{
    lt_table_free(&((struct lt_station *)station)->runs);
}

void lt_jobs_free(struct lt_jobs *jobs)
{
    for (size_t i = 0; i < jobs->setup.loop_count; i++)
        lt_loop_call(jobs->setup.loops[i], free_station, &jobs->stations[i]);
    lt_loop_call(jobs->setup.host->loop, free_on_host, jobs);
    lt_unit_free(jobs->steering);
    lt_table_free(&jobs->watches);
    pthread_mutex_destroy(&jobs->lock);
    lt_arena_free(jobs->arena);
}
