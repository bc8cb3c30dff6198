#include "bridges/porter.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "store/catalog.h"

enum {
    LONGEST_PULL = 60 * 1000,
    /* Proton decodes up to 65,535 levels of a message by recursion, in 7 MB, before any limit of ours applies. */
    STACK_SIZE = 16 * 1024 * 1024,
};

static void *run(void *porter)
{
    ((struct lt_porter *)porter)->work(porter);
    return NULL;
}

static int start_thread(struct lt_porter *porter)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int failure = pthread_create(&porter->thread, &attributes, run, porter);
    pthread_attr_destroy(&attributes);
    return failure;
}

bool lt_porter_start(struct lt_porter *porter, const struct lt_quay *quay, void (*work)(struct lt_porter *porter),
                     struct lt_error *error)
{
    *porter = (struct lt_porter){quay, work, .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    int failure = porter->bell < 0 ? errno : start_thread(porter);
    if (!failure)
        return true;
    if (porter->bell >= 0)
        close(porter->bell);
    porter->quay = NULL;
    return lt_fail(error, LT_UNAVAILABLE, "no thread can be started: %s", strerror(failure));
}

void lt_porter_ring(struct lt_porter *porter)
{
    if (porter->quay)
        eventfd_write(porter->bell, 1);
}

void lt_porter_dismiss(struct lt_porter *porter)
{
    porter->is_dismissed = true;
    lt_porter_ring(porter);
}

static void do_nothing(void *argument)
{
    (void)argument;
}

void lt_porter_end(struct lt_porter *porter)
{
    if (!porter->quay)
        return;
    lt_porter_dismiss(porter);
    pthread_join(porter->thread, NULL);
    /* The loop may be between its last answer and the ringing. */
    lt_loop_call(porter->quay->loop, do_nothing, NULL);
    close(porter->bell);
    *porter = (struct lt_porter){0};
}

int lt_porter_wait(struct lt_porter *porter, int64_t timeout, int socket, short events)
{
    struct pollfd watched[] = {{porter->bell, POLLIN}, {socket, events}};
    eventfd_t rings;
    if (poll(watched, LT_COUNT(watched), (int)timeout) > 0 && watched[0].revents)
        eventfd_read(porter->bell, &rings);
    return watched[1].revents;
}

bool lt_porter_rest(struct lt_porter *porter, int64_t time)
{
    for (int64_t end = lt_steady_now() + time; time > 0 && !porter->is_dismissed; time = end - lt_steady_now())
        lt_porter_wait(porter, time, -1, 0);
    return !porter->is_dismissed;
}

static void committed(struct lt_unit *unit)
{
    uv_sem_post(unit->owner);
}

bool lt_quay_commit(const struct lt_quay *quay, struct lt_unit *unit, struct lt_error *error)
{
    uv_sem_t done;
    uv_sem_init(&done, 0);
    lt_store_submit(quay->store, unit, quay->loop, committed, &done);
    uv_sem_wait(&done);
    uv_sem_destroy(&done);
    return unit->outcome == LT_COMMITTED || lt_unit_error(unit, error);
}

bool lt_quay_mark(const struct lt_quay *quay, const char *name, int64_t first, int64_t *value, struct lt_error *error)
{
    struct lt_unit *unit = lt_unit_new();
    struct lt_mark_action *mark = LT_ADD(unit, LT_MARK_GET, struct lt_mark_action);
    mark->name = name;
    bool is_read = lt_quay_commit(quay, unit, error);
    if (is_read && first && !mark->value) {
        *mark = (struct lt_mark_action){{LT_MARK_MOVE}, name, .value = first};
        /* Another node may have been first, so it is read again whatever comes of this. */
        lt_store_run(quay->store, unit);
        *mark = (struct lt_mark_action){{LT_MARK_GET}, name};
        is_read = lt_quay_commit(quay, unit, error) &&
                  (mark->value || lt_fail(error, LT_UNAVAILABLE, "the store cannot be written"));
    }
    *value = mark->value;
    lt_unit_free(unit);
    return is_read;
}

const char *lt_quay_subscription(const struct lt_quay *quay, struct lt_arena *arena, const char *name)
{
    return lt_arena_format(arena, "%s@%lx", name, quay->token);
}

bool lt_quay_drop_others(const struct lt_quay *quay, struct lt_unit *unit, const char *courier,
                         const struct lt_value *kept, struct lt_error *error)
{
    struct lt_unit *reading = lt_unit_new();
    struct lt_subscription_list *list = LT_ADD(reading, LT_SUBSCRIPTION_LIST, struct lt_subscription_list);
    list->courier = courier;
    list->after = "";
    list->most = INT32_MAX;
    bool is_read = lt_quay_commit(quay, reading, error);
    for (size_t i = 0; is_read && i < list->count; i++) {
        const char *id = list->subscriptions[i].id;
        const char *token = strrchr(id, '@');
        if (!token || !lt_record_get(kept, lt_arena_copy(reading->arena, id, (size_t)(token - id))))
            lt_events_unsubscribe(quay->events, unit, id, false);
    }
    lt_unit_free(reading);
    return is_read;
}

static void hauled(struct lt_errand *pull)
{
    struct lt_haul *haul = LT_CONTAINER(pull, struct lt_haul, pull);
    struct lt_porter *porter = haul->porter;
    haul->is_awaited = false;
    lt_porter_ring(porter);
}

void lt_haul_begin(struct lt_haul *haul, size_t most, size_t most_bytes)
{
    const struct lt_quay *quay = haul->porter->quay;
    lt_arena_free(haul->pull.arena);
    haul->pull = (struct lt_errand){
        .kind = LT_PULL,
        .arena = lt_arena_new(),
        .loop = quay->loop,
        .done = hauled,
        .id = haul->id,
        .timeout = LONGEST_PULL,
        .most = most,
        .most_bytes = most_bytes,
        .received = haul->received,
    };
    haul->is_awaited = true;
    lt_events_ask(quay->events, &haul->pull);
}

static void abandon(void *pull)
{
    lt_events_abandon(pull);
}

void lt_haul_end(struct lt_haul *haul)
{
    if (haul->is_awaited)
        lt_loop_call(haul->porter->quay->loop, abandon, &haul->pull);
    while (haul->is_awaited)
        lt_porter_wait(haul->porter, -1, -1, 0);
    lt_arena_free(haul->pull.arena);
    haul->pull = (struct lt_errand){0};
}
