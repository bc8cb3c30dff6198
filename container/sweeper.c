#include "container/sweeper.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "io/spool.h"
#include "store/catalog.h"
#include "store/shared.h"

enum {
    /* Asking the store holds up its writer, so a pause is this many times as long as that took; and a second more. */
    PAUSE_FACTOR = 50,
    LONGEST_PAUSE_SECONDS = 60,
    NANOSECONDS = 1000 * 1000 * 1000,
};

struct lt_sweeper {
    struct lt_store *store;
    const char *data;
    struct lt_depot *depot;
    bool has_retired; /* blobs that the depot may still have */
    pthread_t thread;
    sem_t stop;
};

/* A backup has a shared lock on the folder from before its snapshot until it has the blobs that are named there. */
static void remove_idle(struct lt_sweeper *sweeper, const struct lt_value *idle)
{
    int folder = open(sweeper->data, O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return;
    bool is_free = flock(folder, LOCK_EX | LOCK_NB) == 0;
    for (size_t i = 0; is_free && i < idle->list.count; i++) {
        if (lt_blob_retire(idle->list.items[i]->text)) {
            lt_spool_remove(idle->list.items[i]->text);
            sweeper->has_retired = true;
        }
    }
    close(folder);
}

/* A name moves between memory and the store only while an arena holds it. So one that was idle before the store was
 * asked, and has not been held since, cannot have slipped past. Returns the nanoseconds that the store took. */
static uint64_t sweep(struct lt_sweeper *sweeper, struct lt_unit *unit)
{
    const struct lt_value *idle = lt_blobs_idle(unit->arena);
    if (!idle->list.count)
        return 0;
    const struct lt_blob_list *needed = LT_ADD(unit, LT_BLOB_LIST, struct lt_blob_list);
    uint64_t start = uv_hrtime();
    bool is_known = lt_store_run(sweeper->store, unit) == LT_COMMITTED;
    uint64_t taken = uv_hrtime() - start;
    for (size_t i = 0; is_known && i < needed->count; i++)
        lt_blob_hold(unit->arena, needed->names[i]);
    if (is_known)
        remove_idle(sweeper, idle);
    return taken;
}

static void sweep_depot(struct lt_sweeper *sweeper)
{
    struct lt_depot *depot = sweeper->depot;
    depot->rest(depot);
    if (!sweeper->has_retired)
        return;
    struct lt_unit *unit = lt_unit_new();
    struct lt_blob_list *list = LT_ADD(unit, LT_BLOB_LIST, struct lt_blob_list);
    list->lets_go = true;
    bool is_done = lt_store_run(sweeper->store, unit) == LT_COMMITTED;
    for (size_t i = 0; is_done && i < list->abandoned_count; i++)
        is_done = depot->remove(depot, list->abandoned[i], &(struct lt_error){unit->arena});
    sweeper->has_retired = !is_done;
    lt_unit_free(unit);
}

static void *run(void *self)
{
    struct lt_sweeper *sweeper = self;
    struct timespec until;
    do {
        struct lt_unit *unit = lt_unit_new();
        uint64_t pause = 1 + sweep(sweeper, unit) * PAUSE_FACTOR / NANOSECONDS;
        lt_unit_free(unit);
        if (sweeper->depot)
            sweep_depot(sweeper);
        until = lt_steady_deadline(lt_steady_now() + (int64_t)MIN(pause, LONGEST_PAUSE_SECONDS) * 1000);
    } while (sem_clockwait(&sweeper->stop, CLOCK_MONOTONIC, &until) != 0);
    return NULL;
}

struct lt_sweeper *lt_sweeper_start(struct lt_store *store, const char *data)
{
    struct lt_sweeper *sweeper = lt_allocate(sizeof *sweeper);
    sweeper->store = store;
    sweeper->data = data;
    sweeper->depot = lt_store_depot(store);
    sem_init(&sweeper->stop, 0, 0);
    if (pthread_create(&sweeper->thread, NULL, run, sweeper) != 0) {
        lt_log(LT_ERROR, "cannot start the thread that removes attachments");
        abort();
    }
    return sweeper;
}

void lt_sweeper_stop(struct lt_sweeper *sweeper)
{
    sem_post(&sweeper->stop);
    pthread_join(sweeper->thread, NULL);
    sem_destroy(&sweeper->stop);
    free(sweeper);
}
