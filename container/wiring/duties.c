/* Sources, brokers and flows run on the steward alone. Another node keeps their plans, and a thread that waits to take
 * over. */
#include <semaphore.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "container/wiring/wiring.h"

struct lt_duties {
    struct lt_server *server;
    pthread_t thread;
    bool has_thread;
    sem_t bell;
    atomic_bool is_stopping;

    pthread_mutex_t lock; /* guards the rest */
    bool is_in_office;
    struct lt_app *app; /* held until then, for its plans */
    struct lt_device_plans devices;
    struct lt_broker_plans brokers;
};

static void drop_plans(struct lt_duties *duties)
{
    if (duties->app)
        lt_app_let_go(duties->app);
    duties->app = NULL;
}

static bool take_over(struct lt_duties *duties)
{
    struct lt_server *server = duties->server;
    struct lt_error error = {.arena = lt_arena_new()};
    pthread_mutex_lock(&duties->lock);
    bool has_sources = duties->is_in_office || lt_sources_load(server->sources, &error);
    if (has_sources && !duties->is_in_office)
        lt_sources_configure(server->sources, &duties->devices);
    duties->is_in_office = has_sources;
    bool is_done =
        has_sources && (!duties->app || lt_brokers_configure(server->brokers, duties->app, &duties->brokers, &error));
    if (is_done)
        drop_plans(duties);
    else
        lt_log(LT_WARNING, "sources and brokers are not all taken over yet: %s", error.reason);
    pthread_mutex_unlock(&duties->lock);
    lt_arena_free(error.arena);
    return is_done;
}

static void *stand_by(void *self)
{
    struct lt_duties *duties = self;
    while (!duties->is_stopping && !lt_events_is_steward(duties->server->host.events))
        sem_wait(&duties->bell);
    if (!duties->is_stopping)
        lt_flows_start(duties->server->flows);
    while (!duties->is_stopping && !take_over(duties)) {
        struct timespec until = lt_steady_deadline(lt_steady_now() + 1000);
        sem_clockwait(&duties->bell, CLOCK_MONOTONIC, &until);
    }
    return NULL;
}

static void appointed(void *duties)
{
    sem_post(&((struct lt_duties *)duties)->bell);
}

bool lt_server_assign_duties(struct lt_server *server, const struct lt_loading *loading, struct lt_error *error)
{
    struct lt_duties *duties = server->duties;
    bool is_assigned = true;
    pthread_mutex_lock(&duties->lock);
    drop_plans(duties);
    if (duties->is_in_office) {
        is_assigned = lt_brokers_configure(server->brokers, loading->app, &loading->brokers, error);
        if (is_assigned || server->scheduler)
            lt_sources_configure(server->sources, &loading->devices);
    } else {
        duties->app = lt_app_hold(loading->app);
        duties->devices = loading->devices;
        duties->brokers = loading->brokers;
    }
    pthread_mutex_unlock(&duties->lock);
    return is_assigned;
}

bool lt_server_open_duties(struct lt_server *server, const struct lt_loading *loading, struct lt_error *error)
{
    struct lt_duties *duties = server->duties = LT_NEW(server->arena, struct lt_duties);
    duties->server = server;
    sem_init(&duties->bell, 0, 0);
    pthread_mutex_init(&duties->lock, NULL);
    duties->is_in_office = lt_events_is_steward(server->host.events);
    if (duties->is_in_office) {
        bool is_assigned = lt_sources_load(server->sources, error) && lt_server_assign_duties(server, loading, error);
        if (is_assigned)
            lt_flows_start(server->flows);
        return is_assigned;
    }
    lt_server_assign_duties(server, loading, error);
    lt_brokers_begin_late(server->brokers);
    lt_events_await_stewardship(server->host.events, appointed, duties);
    duties->has_thread = pthread_create(&duties->thread, NULL, stand_by, duties) == 0;
    return duties->has_thread || lt_fail(error, LT_INTERNAL, "cannot start the thread that takes over duties");
}

void lt_server_stop_duties(struct lt_server *server)
{
    struct lt_duties *duties = server->duties;
    lt_events_await_stewardship(server->host.events, NULL, NULL);
    duties->is_stopping = true;
    sem_post(&duties->bell);
    if (duties->has_thread)
        pthread_join(duties->thread, NULL);
    drop_plans(duties);
    lt_flows_stop(server->flows);
    lt_brokers_stop(server->brokers);
    sem_destroy(&duties->bell);
    pthread_mutex_destroy(&duties->lock);
}
