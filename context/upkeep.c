/* Ends what has expired, and announces it. No answer depends on this: the store goes by the time. */
#include "context/state.h"

enum {
    PERIOD = 250
};

static void look(struct lt_timer *timer);

void lt_contexts_expect(struct lt_contexts *contexts, int64_t due)
{
    int64_t known = contexts->due;
    while (due < known && !atomic_compare_exchange_weak(&contexts->due, &known, due))
        continue;
}

void lt_contexts_look_again(struct lt_contexts *contexts)
{
    lt_contexts_expect(contexts, 0);
}

/* A unit is refused where a lease was renewed after it was listed; the next round lists what is left. */
static void rest(struct lt_unit *unit)
{
    struct lt_contexts *contexts = unit->owner;
    bool has_failed = unit->outcome == LT_FAILED;
    lt_unit_free(unit);
    contexts->is_in_store = false;
    if (has_failed)
        lt_contexts_expect(contexts, 0);
    if (contexts->is_running)
        lt_timer_start(contexts->setup.loop, &contexts->timer,
                       has_failed || contexts->due > lt_contexts_now(contexts) ? PERIOD : 1, look);
    else
        sem_post(&contexts->stopped);
}

static void add_expiry(struct lt_contexts *contexts, struct lt_unit *unit, const struct lt_stored_context *context)
{
    struct lt_context_use use = {contexts, unit, .id = context->id, .name = context->name};
    if (!context->item_count) {
        lt_context_act(&use, LT_CONTEXT_EXPIRE, "expired");
        return;
    }
    lt_context_act(&use, LT_CONTEXT_EXPIRE, context->items->kind == LT_ITEM_PARTICIPANT ? "lost" : "lapsed")->item =
        *context->items;
}

static void listed(struct lt_unit *unit)
{
    struct lt_contexts *contexts = unit->owner;
    const struct lt_context_due *due = (const struct lt_context_due *)unit->first;
    lt_contexts_expect(contexts, due->next_due);
    if (unit->outcome != LT_COMMITTED || !due->count || !contexts->is_running) {
        rest(unit);
        return;
    }
    lt_unit_truncate(unit, NULL);
    for (size_t i = 0; i < due->count; i++)
        add_expiry(contexts, unit, &due->contexts[i]);
    lt_store_submit(contexts->setup.store, unit, contexts->setup.loop, rest, contexts);
}

static void look(struct lt_timer *timer)
{
    struct lt_contexts *contexts = LT_CONTAINER(timer, struct lt_contexts, timer);
    int64_t now = lt_contexts_now(contexts);
    if (contexts->due > now) {
        lt_timer_start(contexts->setup.loop, timer, PERIOD, look);
        return;
    }
    contexts->due = INT64_MAX;
    contexts->is_in_store = true;
    struct lt_unit *unit = lt_unit_new();
    struct lt_context_due *due = LT_ADD(unit, LT_CONTEXT_DUE, struct lt_context_due);
    due->now = now;
    due->memory = LT_MEMORY_OF_CONTEXTS;
    lt_store_submit(contexts->setup.store, unit, contexts->setup.loop, listed, contexts);
}

struct lt_contexts *lt_contexts_new(struct lt_arena *arena, const struct lt_contexts_setup *setup)
{
    struct lt_contexts *contexts = LT_NEW(arena, struct lt_contexts);
    contexts->setup = *setup;
    return contexts;
}

const struct lt_contexts_setup *lt_contexts_setup(const struct lt_contexts *contexts)
{
    return &contexts->setup;
}

static void start(void *self)
{
    struct lt_contexts *contexts = self;
    contexts->is_running = true;
    look(&contexts->timer);
}

static void stop(void *self)
{
    struct lt_contexts *contexts = self;
    contexts->is_running = false;
    lt_timer_stop(contexts->setup.loop, &contexts->timer);
    if (!contexts->is_in_store)
        sem_post(&contexts->stopped);
}

void lt_contexts_start(struct lt_contexts *contexts)
{
    sem_init(&contexts->stopped, 0, 0);
    lt_loop_call(contexts->setup.loop, start, contexts);
}

void lt_contexts_stop(struct lt_contexts *contexts)
{
    lt_loop_call(contexts->setup.loop, stop, contexts);
    while (sem_wait(&contexts->stopped) != 0)
        continue;
    sem_destroy(&contexts->stopped);
}
