#include "io/loop.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"

struct lt_loop {
    uv_loop_t uv;
    size_t index;
    pthread_t thread;

    /* No uv_async_t: before libuv 1.45, a loop that wakes before its ringer has returned spins until that has. */
    uv_poll_t doorbell;
    int rings; /* an eventfd */
    pthread_mutex_t mailbox;
    struct lt_letter *first;
    struct lt_letter **end;
    struct lt_letter last_letter;

    uv_timer_t alarm;
    struct lt_timer **heap; /* from index 1, the soonest first */
    size_t timer_count;
    size_t heap_capacity;
};

/* Letters are taken only after the ring for the first of them, so a loop is never freed under its ringer. */
static void deliver_letters(uv_poll_t *doorbell, int status, int events)
{
    (void)status;
    (void)events;
    struct lt_loop *loop = LT_CONTAINER(doorbell, struct lt_loop, doorbell);
    if (eventfd_read(loop->rings, &(eventfd_t){0}) != 0)
        return;
    pthread_mutex_lock(&loop->mailbox);
    struct lt_letter *letter = loop->first;
    loop->first = NULL;
    loop->end = &loop->first;
    pthread_mutex_unlock(&loop->mailbox);
    while (letter) {
        struct lt_letter *next = letter->next;
        letter->deliver(letter);
        letter = next;
    }
}

void lt_loop_post(struct lt_loop *loop, struct lt_letter *letter, void (*deliver)(struct lt_letter *letter))
{
    *letter = (struct lt_letter){.deliver = deliver};
    pthread_mutex_lock(&loop->mailbox);
    bool was_empty = !loop->first;
    *loop->end = letter;
    loop->end = &letter->next;
    pthread_mutex_unlock(&loop->mailbox);
    if (was_empty)
        eventfd_write(loop->rings, 1);
}

static void *run(void *loop)
{
    uv_run(lt_loop_uv(loop), UV_RUN_DEFAULT);
    return NULL;
}

struct lt_loop *lt_loop_new(size_t index)
{
    struct lt_loop *loop = lt_allocate(sizeof *loop);
    loop->index = index;
    loop->end = &loop->first;
    pthread_mutex_init(&loop->mailbox, NULL);
    loop->rings = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (loop->rings < 0 || uv_loop_init(&loop->uv) || uv_poll_init(&loop->uv, &loop->doorbell, loop->rings) ||
        uv_poll_start(&loop->doorbell, UV_READABLE, deliver_letters) || uv_timer_init(&loop->uv, &loop->alarm) ||
        pthread_create(&loop->thread, NULL, run, loop)) {
        lt_log(LT_ERROR, "cannot start an event loop: the process is out of descriptors or threads");
        exit(EXIT_FAILURE);
    }
    return loop;
}

static void close_own_handles(struct lt_letter *letter)
{
    struct lt_loop *loop = LT_CONTAINER(letter, struct lt_loop, last_letter);
    uv_close((uv_handle_t *)&loop->doorbell, NULL);
    uv_close((uv_handle_t *)&loop->alarm, NULL);
}

void lt_loop_free(struct lt_loop *loop)
{
    lt_loop_post(loop, &loop->last_letter, close_own_handles);
    pthread_join(loop->thread, NULL);
    uv_loop_close(&loop->uv);
    close(loop->rings);
    pthread_mutex_destroy(&loop->mailbox);
    free(loop->heap);
    free(loop);
}

size_t lt_loop_index(const struct lt_loop *loop)
{
    return loop->index;
}

uv_loop_t *lt_loop_uv(struct lt_loop *loop)
{
    return &loop->uv;
}

int64_t lt_loop_now(const struct lt_loop *loop)
{
    return (int64_t)uv_now(&loop->uv);
}

struct call {
    struct lt_letter letter;
    void (*function)(void *argument);
    void *argument;
    sem_t done;
};

static void make_call(struct lt_letter *letter)
{
    struct call *call = LT_CONTAINER(letter, struct call, letter);
    call->function(call->argument);
    sem_post(&call->done);
}

void lt_loop_call(struct lt_loop *loop, void (*function)(void *argument), void *argument)
{
    struct call call = {.function = function, .argument = argument};
    sem_init(&call.done, 0, 0);
    lt_loop_post(loop, &call.letter, make_call);
    while (sem_wait(&call.done) != 0)
        continue;
    sem_destroy(&call.done);
}

static void put(struct lt_loop *loop, struct lt_timer *timer, size_t place)
{
    loop->heap[place] = timer;
    timer->place = place;
}

/* Puts `timer` into the hole at `place`, and moves it up or down to where it belongs. */
static void settle(struct lt_loop *loop, struct lt_timer *timer, size_t place)
{
    struct lt_timer **heap = loop->heap;
    for (; place > 1 && heap[place / 2]->due > timer->due; place /= 2)
        put(loop, heap[place / 2], place);
    for (size_t child = 2 * place; child <= loop->timer_count; child = 2 * place) {
        child += child < loop->timer_count && heap[child + 1]->due < heap[child]->due;
        if (heap[child]->due >= timer->due)
            break;
        put(loop, heap[child], place);
        place = child;
    }
    put(loop, timer, place);
}

void lt_timer_stop(struct lt_loop *loop, struct lt_timer *timer)
{
    if (!timer->place)
        return;
    struct lt_timer *last = loop->heap[loop->timer_count--];
    if (last != timer)
        settle(loop, last, timer->place);
    timer->place = 0;
}

static void fire_due_timers(uv_timer_t *alarm);

/* Waits a millisecond at least: libuv would run a timer that restarts with 0 again before it polls. */
static void set_alarm(struct lt_loop *loop)
{
    int64_t delay = loop->heap[1]->due - lt_loop_now(loop);
    uv_timer_start(&loop->alarm, fire_due_timers, delay > 0 ? (uint64_t)delay : 1, 0);
}

static void fire_due_timers(uv_timer_t *alarm)
{
    struct lt_loop *loop = LT_CONTAINER(alarm, struct lt_loop, alarm);
    int64_t now = lt_loop_now(loop);
    while (loop->timer_count && loop->heap[1]->due <= now) {
        struct lt_timer *timer = loop->heap[1];
        lt_timer_stop(loop, timer);
        timer->fire(timer);
    }
    if (loop->timer_count)
        set_alarm(loop);
}

void lt_timer_start(struct lt_loop *loop, struct lt_timer *timer, int64_t delay, void (*fire)(struct lt_timer *timer))
{
    lt_timer_stop(loop, timer);
    if (loop->timer_count + 1 >= loop->heap_capacity) {
        loop->heap_capacity = 2 * loop->heap_capacity + 16;
        loop->heap = lt_reallocate(loop->heap, loop->heap_capacity * sizeof *loop->heap);
    }
    /* The loop's clock rounds down, so one millisecond more keeps a timer from firing early. */
    if (__builtin_add_overflow(lt_loop_now(loop) + 1, delay > 0 ? delay : 0, &timer->due))
        timer->due = INT64_MAX;
    timer->fire = fire;
    settle(loop, timer, ++loop->timer_count);
    if (timer->place == 1)
        set_alarm(loop);
}
