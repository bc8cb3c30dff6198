#include "store/store.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/log.h"
#include "store/engine.h"

enum {
    LARGEST_GROUP = 1024,
    DOUBT_PAUSE_MICROSECONDS = 20000,
};

struct lt_store {
    struct lt_engine *engine;
    pthread_t writer;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_work;
    struct lt_letter *first;
    struct lt_letter **end;
    bool is_closing;
    uint64_t gives_up_at; /* as uv_hrtime(), or 0 */
    struct lt_store_figures figures;
    struct lt_store_traffic traffic;
};

struct lt_unit *lt_unit_new(void)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_unit *unit = LT_NEW(arena, struct lt_unit);
    unit->arena = arena;
    return unit;
}

struct lt_unit *lt_unit_in(struct lt_unit **slot)
{
    if (!*slot)
        *slot = lt_unit_new();
    return *slot;
}

struct lt_unit *lt_unit_take(struct lt_unit **slot)
{
    struct lt_unit *unit = lt_unit_in(slot);
    *slot = NULL;
    return unit;
}

void lt_unit_free(struct lt_unit *unit)
{
    if (unit)
        lt_arena_free(unit->arena);
}

void *lt_unit_add(struct lt_unit *unit, enum lt_operation_kind kind, size_t size)
{
    struct lt_operation *operation = lt_arena_allocate(unit->arena, size);
    operation->kind = kind;
    *(unit->last ? &unit->last->next : &unit->first) = operation;
    unit->last = operation;
    return operation;
}

void lt_unit_truncate(struct lt_unit *unit, struct lt_operation *last)
{
    *(last ? &last->next : &unit->first) = NULL;
    unit->last = last;
}

bool lt_unit_error(const struct lt_unit *unit, struct lt_error *error)
{
    if (unit->outcome == LT_REFUSED)
        return lt_fail(error, LT_CONFLICT, "another caller changed the same thing first; nothing was done");
    return lt_fail(error, LT_UNAVAILABLE, "the store failed (%s), so this was not accepted; try again later",
                   unit->cause);
}

static void tell_owner(struct lt_letter *letter)
{
    struct lt_unit *unit = LT_CONTAINER(letter, struct lt_unit, letter);
    if (unit->outcome == LT_COMMITTED)
        for (struct lt_operation *operation = unit->first; operation; operation = operation->next)
            if (operation->committed)
                operation->committed(operation);
    unit->done(unit);
}

void lt_fail_group(struct lt_unit *const *units, size_t count, const char *cause)
{
    for (size_t i = 0; i < count; i++) {
        units[i]->outcome = LT_FAILED;
        units[i]->cause = cause;
    }
}

/* False when the store is closing and has no more work. An engine that needs tending ends the wait after a second. */
static bool await_work(struct lt_store *store)
{
    struct timespec until = lt_steady_deadline(lt_steady_now() + 1000);
    pthread_mutex_lock(&store->lock);
    for (int late = 0; !late && !store->first && !store->is_closing;)
        late = store->engine->tend ? pthread_cond_clockwait(&store->has_work, &store->lock, CLOCK_MONOTONIC, &until)
                                   : pthread_cond_wait(&store->has_work, &store->lock);
    bool goes_on = store->first || !store->is_closing;
    pthread_mutex_unlock(&store->lock);
    return goes_on;
}

static size_t take_group(struct lt_store *store, struct lt_unit **group)
{
    size_t count = 0;
    pthread_mutex_lock(&store->lock);
    for (; store->first && count < LARGEST_GROUP; store->first = store->first->next)
        group[count++] = LT_CONTAINER(store->first, struct lt_unit, letter);
    if (!store->first)
        store->end = &store->first;
    store->figures.units += (int64_t)count;
    pthread_mutex_unlock(&store->lock);
    return count;
}

static void note_commit(struct lt_store *store, enum lt_commit commit, const char *cause)
{
    pthread_mutex_lock(&store->lock);
    bool was_failing = store->figures.is_failing;
    bool is_failing = commit != LT_COMMIT_WROTE && (was_failing || cause);
    store->figures.is_failing = is_failing;
    store->figures.commits += commit == LT_COMMIT_WROTE;
    store->traffic = store->engine->traffic;
    store->figures.failures += cause != NULL;
    pthread_mutex_unlock(&store->lock);
    if (cause && !was_failing)
        lt_log(LT_ERROR, "the store failed, and new work is refused while it does: %s", cause);
    else if (was_failing && !is_failing)
        lt_log(LT_INFO, "the store works again");
}

static void finish_group(struct lt_store *store, enum lt_commit commit, struct lt_unit *const *group, size_t count)
{
    const char *cause = NULL;
    for (size_t i = 0; i < count; i++)
        if (group[i]->outcome == LT_FAILED)
            cause = group[i]->cause;
    note_commit(store, commit, cause);
    for (size_t i = 0; i < count; i++) {
        if (group[i]->loop)
            lt_loop_post(group[i]->loop, &group[i]->letter, tell_owner);
        else
            sem_post(group[i]->owner);
    }
}

/* The owners of a commit in doubt can be told neither yes nor no, so they wait; all others are turned away. */
static enum lt_commit resolve_doubt(struct lt_store *store, struct lt_unit *const *group, size_t count)
{
    enum lt_commit commit;
    while ((commit = store->engine->find_out(store->engine, group, count)) == LT_COMMIT_UNKNOWN) {
        struct lt_unit *others[LARGEST_GROUP];
        for (size_t taken = take_group(store, others); taken; taken = take_group(store, others)) {
            lt_fail_group(others, taken, "the database is away");
            finish_group(store, LT_COMMIT_AWAY, others, taken);
        }
        pthread_mutex_lock(&store->lock);
        store->figures.is_failing = true;
        bool gives_up = store->is_closing || (store->gives_up_at && uv_hrtime() >= store->gives_up_at);
        pthread_mutex_unlock(&store->lock);
        if (gives_up) {
            lt_log(LT_ERROR, "stopping without knowing whether the last commit took effect; nobody was told of it");
            _exit(EXIT_FAILURE);
        }
        usleep(DOUBT_PAUSE_MICROSECONDS);
    }
    return commit;
}

static void commit_group(struct lt_store *store, struct lt_unit *const *group, size_t count)
{
    enum lt_commit commit = store->engine->commit(store->engine, group, count);
    if (commit == LT_COMMIT_UNKNOWN)
        commit = resolve_doubt(store, group, count);
    if (commit == LT_COMMIT_FAILED && count > 1) {
        /* One unit may be all that the disk had no room for. */
        for (size_t i = 0; i < count; i++)
            commit_group(store, &group[i], 1);
        return;
    }
    if (commit == LT_COMMIT_WROTE)
        lt_failpoint("after-commit");
    finish_group(store, commit, group, count);
}

static void *write_groups(void *self)
{
    struct lt_store *store = self;
    struct lt_unit *group[LARGEST_GROUP];
    while (await_work(store)) {
        size_t count = take_group(store, group);
        if (count)
            commit_group(store, group, count);
        else
            note_commit(store, LT_COMMIT_READ_ONLY, store->engine->tend(store->engine));
    }
    return NULL;
}

static struct lt_store *start_writer(struct lt_engine *engine, struct lt_error *error)
{
    if (!engine)
        return NULL;
    struct lt_store *store = lt_allocate(sizeof *store);
    store->engine = engine;
    store->end = &store->first;
    pthread_mutex_init(&store->lock, NULL);
    pthread_cond_init(&store->has_work, NULL);
    if (pthread_create(&store->writer, NULL, write_groups, store) == 0)
        return store;
    lt_error_set(error, LT_INTERNAL, "cannot start the store's thread");
    engine->close(engine);
    free(store);
    return NULL;
}

struct lt_store *lt_store_open(const char *folder, struct lt_error *error)
{
    return start_writer(lt_sqlite_engine_open(folder, error), error);
}

struct lt_store *lt_store_open_shared(const char *url, const char *folder, struct lt_error *error)
{
    return start_writer(lt_postgresql_engine_open(url, folder, error), error);
}

void lt_store_note_stop(struct lt_store *store, int64_t patience)
{
    pthread_mutex_lock(&store->lock);
    store->gives_up_at = uv_hrtime() + (uint64_t)patience * 1000000;
    pthread_mutex_unlock(&store->lock);
}

void lt_store_close(struct lt_store *store)
{
    pthread_mutex_lock(&store->lock);
    store->is_closing = true;
    pthread_cond_signal(&store->has_work);
    pthread_mutex_unlock(&store->lock);
    pthread_join(store->writer, NULL);
    store->engine->close(store->engine);
    pthread_cond_destroy(&store->has_work);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

void lt_store_submit(struct lt_store *store, struct lt_unit *unit, struct lt_loop *loop,
                     void (*done)(struct lt_unit *unit), void *owner)
{
    void (*submitted)(void *) = unit->submitted;
    void *listener = unit->listener;
    unit->loop = loop;
    unit->done = done;
    unit->owner = owner;
    unit->letter.next = NULL;
    pthread_mutex_lock(&store->lock);
    *store->end = &unit->letter;
    store->end = &unit->letter.next;
    pthread_mutex_unlock(&store->lock);
    pthread_cond_signal(&store->has_work);
    if (submitted)
        submitted(listener);
}

enum lt_unit_outcome lt_store_run(struct lt_store *store, struct lt_unit *unit)
{
    sem_t done;
    sem_init(&done, 0, 0);
    lt_store_submit(store, unit, NULL, NULL, &done);
    while (sem_wait(&done) != 0)
        continue;
    sem_destroy(&done);
    unit->owner = NULL;
    return unit->outcome;
}

struct lt_store_figures lt_store_figures(struct lt_store *store)
{
    pthread_mutex_lock(&store->lock);
    struct lt_store_figures figures = store->figures;
    pthread_mutex_unlock(&store->lock);
    return figures;
}

struct lt_store_traffic lt_store_traffic(struct lt_store *store)
{
    pthread_mutex_lock(&store->lock);
    struct lt_store_traffic traffic = store->traffic;
    pthread_mutex_unlock(&store->lock);
    return traffic;
}

int64_t lt_store_node(const struct lt_store *store)
{
    return store->engine->node;
}

bool lt_store_has_company(const struct lt_store *store)
{
    return store->engine->has_company;
}

bool lt_store_is_sure_of_lease(const struct lt_store *store)
{
    return !store->engine->has_company || lt_steady_now() < store->engine->sure_until;
}

struct lt_depot *lt_store_depot(const struct lt_store *store)
{
    return store->engine->depot;
}

void lt_store_listen(struct lt_store *store, const struct lt_hearer *hearer)
{
    if (store->engine->listen)
        store->engine->listen(store->engine, hearer);
}
