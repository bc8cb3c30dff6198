/* The turns that calls take in a library. One that waits for its turn holds no thread. */
#include "services/gsoap/library.h"

#include <pthread.h>
#include <stdlib.h>

#include "services/gsoap/runtime.h"

struct lt_gsoap_library {
    struct lt_gsoap_library *next;
    struct lt_arena *arena;
    const char *path;
    const char *name;

    pthread_mutex_t turns; /* guards these two, and loops take it */
    struct lt_link waiting;
    int64_t running;

    pthread_mutex_t loading; /* guards the rest, for as long as the library's own code takes */
    struct lt_gsoap_runtime *runtime;
    struct soap **idle;
    size_t idle_count;
    size_t context_count;
};

struct lt_gsoap_library *lt_gsoap_library(const char *path, const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct lt_gsoap_library *all;
    pthread_mutex_lock(&lock);
    struct lt_gsoap_library *library = all;
    while (library && !lt_same(library->path, path))
        library = library->next;
    if (!library) {
        struct lt_arena *arena = lt_arena_new();
        library = LT_NEW(arena, struct lt_gsoap_library);
        *library = (struct lt_gsoap_library){all, arena, lt_arena_string(arena, path), lt_arena_string(arena, name)};
        pthread_mutex_init(&library->turns, NULL);
        pthread_mutex_init(&library->loading, NULL);
        lt_link_init(&library->waiting);
        all = library;
    }
    pthread_mutex_unlock(&lock);
    return library;
}

static struct soap *take_context(struct lt_gsoap_library *library, struct lt_error *error)
{
    pthread_mutex_lock(&library->loading);
    if (!library->runtime)
        library->runtime = lt_gsoap_runtime_load(library->path, library->name, error);
    struct soap *soap = library->idle_count ? library->idle[--library->idle_count] : NULL;
    if (!soap && library->runtime && (soap = lt_gsoap_context_new(library->runtime, error)))
        (void)LT_PUSH(library->arena, library->idle, library->context_count);
    pthread_mutex_unlock(&library->loading);
    return soap;
}

static void give_back(struct lt_gsoap_library *library, struct soap *soap)
{
    pthread_mutex_lock(&library->loading);
    library->idle[library->idle_count++] = soap;
    pthread_mutex_unlock(&library->loading);
}

/* With the lock on the turns. */
static void admit(struct lt_gsoap_library *library)
{
    while (!lt_link_is_empty(&library->waiting)) {
        struct lt_gsoap_call *call = LT_CONTAINER(library->waiting.next, struct lt_gsoap_call, link);
        if (library->running >= call->instances)
            return;
        library->running++;
        lt_link_remove(&call->link);
        lt_pool_submit(call->pool, &call->work);
    }
}

static void run(struct lt_work *work)
{
    struct lt_gsoap_call *call = LT_CONTAINER(work, struct lt_gsoap_call, work);
    struct lt_gsoap_library *library = call->library;
    struct soap *soap = take_context(library, &call->error);
    call->has_run = soap != NULL;
    if (soap) {
        lt_gsoap_serve(library->runtime, soap, call);
        give_back(library, soap);
    }
    pthread_mutex_lock(&library->turns);
    library->running--;
    admit(library);
    pthread_mutex_unlock(&library->turns);
}

static void free_call(struct lt_gsoap_call *call)
{
    lt_buffer_free(&call->head);
    lt_buffer_free(&call->body);
    lt_buffer_free(&call->reply.body);
    lt_arena_free(call->arena);
}

static void report(struct lt_work *work)
{
    struct lt_gsoap_call *call = LT_CONTAINER(work, struct lt_gsoap_call, work);
    if (call->done)
        call->done(call);
    free_call(call);
}

struct lt_gsoap_call *lt_gsoap_call_new(struct lt_gsoap_library *library)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_gsoap_call *call = LT_NEW(arena, struct lt_gsoap_call);
    call->arena = call->error.arena = arena;
    call->library = library;
    return call;
}

void lt_gsoap_call_start(struct lt_gsoap_call *call, struct lt_pool *pool, struct lt_loop *loop)
{
    struct lt_gsoap_library *library = call->library;
    call->pool = pool;
    call->work = (struct lt_work){run, report, loop};
    pthread_mutex_lock(&library->turns);
    lt_link_add(&library->waiting, &call->link);
    admit(library);
    pthread_mutex_unlock(&library->turns);
}

bool lt_gsoap_call_abandon(struct lt_gsoap_call *call)
{
    pthread_mutex_lock(&call->library->turns);
    bool has_begun = lt_link_is_empty(&call->link);
    lt_link_remove(&call->link);
    pthread_mutex_unlock(&call->library->turns);
    call->done = NULL;
    if (!has_begun)
        free_call(call);
    return has_begun;
}
