#include "space/keeper.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "base/identity.h"
#include "store/shared.h"

enum {
    NODE_LEASE = 30000,
    LONGEST_REST = 10000,
    RENEWAL_PAUSE = 2000, /* a renewal visits all that is due soon, which is too much for every round */
    RETRY_PAUSE = 500,
};

struct lt_keeper {
    const struct lt_space_setup *setup;
    struct lt_line *line;
    int64_t node;

    struct lt_timer timer;
    struct lt_unit *round; /* while the store has it */
    uint64_t ticket;
    int64_t renewed_at;
    bool is_stopping;
    sem_t stopped;

    pthread_mutex_t lock; /* guards the rest */
    int64_t due;
    struct lt_letter reminder;
    bool is_posted;
};

static int64_t now(const struct lt_keeper *keeper)
{
    return lt_clock_now(keeper->setup->environment->clock);
}

struct lt_lease lt_keeper_lease(const struct lt_keeper *keeper)
{
    return (struct lt_lease){.ready_at = now(keeper) + NODE_LEASE, .token = lt_random(), .holder = keeper->node};
}

static void start_round(struct lt_timer *timer);

/* Sets the timer for the next round, which is at `due` or at what was expected before, whichever is sooner. */
static void plan_round(struct lt_keeper *keeper, int64_t due)
{
    pthread_mutex_lock(&keeper->lock);
    if (due < keeper->due)
        keeper->due = due;
    int64_t delay = keeper->due - now(keeper);
    pthread_mutex_unlock(&keeper->lock);
    lt_timer_start(keeper->setup->loop, &keeper->timer, delay < LONGEST_REST ? delay : LONGEST_REST, start_round);
}

static void announce(struct lt_keeper *keeper, struct lt_tuples readied)
{
    bool has_readied_job = false;
    for (size_t i = 0; i < readied.count; i++) {
        if (readied.items[i].keys.count)
            lt_line_offer(keeper->line, &readied.items[i], keeper->ticket);
        else
            has_readied_job = true;
    }
    if (has_readied_job && keeper->setup->readied)
        keeper->setup->readied(keeper->setup->listener);
}

static void end_round(struct lt_unit *round)
{
    struct lt_keeper *keeper = round->owner;
    const struct lt_tuple_upkeep *upkeep = (const struct lt_tuple_upkeep *)round->first;
    keeper->round = NULL;
    if (keeper->is_stopping) {
        sem_post(&keeper->stopped);
    } else if (round->outcome == LT_COMMITTED) {
        if (upkeep->renewal.holder)
            keeper->renewed_at = upkeep->now;
        announce(keeper, upkeep->readied);
        int64_t latest = upkeep->now + LONGEST_REST;
        plan_round(keeper, upkeep->next_due && upkeep->next_due < latest ? upkeep->next_due : latest);
    } else {
        plan_round(keeper, now(keeper) + RETRY_PAUSE);
    }
    lt_unit_free(round);
}

static void start_round(struct lt_timer *timer)
{
    struct lt_keeper *keeper = LT_CONTAINER(timer, struct lt_keeper, timer);
    pthread_mutex_lock(&keeper->lock);
    keeper->due = INT64_MAX;
    pthread_mutex_unlock(&keeper->lock);

    keeper->round = lt_unit_new();
    keeper->ticket = lt_line_ticket(keeper->line);
    struct lt_tuple_upkeep *upkeep = LT_ADD(keeper->round, LT_TUPLE_UPKEEP, struct lt_tuple_upkeep);
    upkeep->now = now(keeper);
    if (llabs(upkeep->now - keeper->renewed_at) >= RENEWAL_PAUSE)
        upkeep->renewal = lt_keeper_lease(keeper);
    lt_store_submit(keeper->setup->store, keeper->round, keeper->setup->loop, end_round, keeper);
}

static void be_reminded(struct lt_letter *reminder)
{
    struct lt_keeper *keeper = LT_CONTAINER(reminder, struct lt_keeper, reminder);
    pthread_mutex_lock(&keeper->lock);
    keeper->is_posted = false;
    pthread_mutex_unlock(&keeper->lock);
    if (!keeper->round && !keeper->is_stopping)
        plan_round(keeper, INT64_MAX);
}

void lt_keeper_expect(struct lt_keeper *keeper, int64_t due)
{
    pthread_mutex_lock(&keeper->lock);
    if (due < keeper->due) {
        keeper->due = due;
        if (!keeper->is_posted)
            lt_loop_post(keeper->setup->loop, &keeper->reminder, be_reminded);
        keeper->is_posted = true;
    }
    pthread_mutex_unlock(&keeper->lock);
}

struct lt_keeper *lt_keeper_new(const struct lt_space_setup *setup, struct lt_line *line)
{
    struct lt_keeper *keeper = lt_allocate(sizeof *keeper);
    keeper->setup = setup;
    keeper->line = line;
    keeper->node = lt_store_node(setup->store);
    keeper->due = INT64_MAX;
    pthread_mutex_init(&keeper->lock, NULL);
    sem_init(&keeper->stopped, 0, 0);
    lt_keeper_expect(keeper, 0);
    return keeper;
}

static void stop(void *argument)
{
    struct lt_keeper *keeper = argument;
    keeper->is_stopping = true;
    lt_timer_stop(keeper->setup->loop, &keeper->timer);
    if (!keeper->round)
        sem_post(&keeper->stopped);
}

void lt_keeper_free(struct lt_keeper *keeper)
{
    /* Letters arrive in order, so a reminder that is in the post comes before this. */
    lt_loop_call(keeper->setup->loop, stop, keeper);
    while (sem_wait(&keeper->stopped) != 0)
        continue;
    sem_destroy(&keeper->stopped);
    pthread_mutex_destroy(&keeper->lock);
    free(keeper);
}
