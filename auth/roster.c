#include "auth/roster.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/identity.h"
#include "base/log.h"

enum {
    PAUSE_BETWEEN_LOOKS = 500,
};

struct lt_roster {
    atomic_int_fast64_t edition;
    void (*refresh)(void *source);
    void *source;
    pthread_t thread;
    bool has_thread;
    pthread_cond_t ending;

    pthread_mutex_t lock; /* of the rest */
    bool is_ending;
    struct lt_arena *arena;
    const struct lt_value *groups; /* a record of users */
};

struct lt_roster *lt_roster_new(void)
{
    struct lt_roster *roster = lt_allocate(sizeof *roster);
    pthread_mutex_init(&roster->lock, NULL);
    pthread_cond_init(&roster->ending, NULL);
    return roster;
}

void lt_roster_free(struct lt_roster *roster)
{
    pthread_mutex_lock(&roster->lock);
    roster->is_ending = true;
    pthread_cond_signal(&roster->ending);
    pthread_mutex_unlock(&roster->lock);
    if (roster->has_thread)
        pthread_join(roster->thread, NULL);
    lt_arena_free(roster->arena);
    pthread_cond_destroy(&roster->ending);
    pthread_mutex_destroy(&roster->lock);
    free(roster);
}

void lt_roster_set(struct lt_roster *roster, const struct lt_value *users)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_value *groups = lt_record_new(arena);
    for (size_t i = 0; i < users->record.count; i++) {
        const struct lt_member *user = &users->record.members[i];
        lt_record_add(arena, groups, lt_arena_string(arena, user->name),
                      lt_value_copy(arena, lt_record_get(user->value, "groups")));
    }
    pthread_mutex_lock(&roster->lock);
    struct lt_arena *earlier = roster->arena;
    roster->arena = arena;
    roster->groups = groups;
    roster->edition = lt_random();
    pthread_mutex_unlock(&roster->lock);
    lt_arena_free(earlier);
}

/* False when the roster is being freed. */
static bool pause_between_looks(struct lt_roster *roster)
{
    struct timespec until = lt_steady_deadline(lt_steady_now() + PAUSE_BETWEEN_LOOKS);
    pthread_mutex_lock(&roster->lock);
    while (!roster->is_ending && pthread_cond_clockwait(&roster->ending, &roster->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    bool goes_on = !roster->is_ending;
    pthread_mutex_unlock(&roster->lock);
    return goes_on;
}

static void *look_again_and_again(void *self)
{
    struct lt_roster *roster = self;
    while (pause_between_looks(roster))
        roster->refresh(roster->source);
    return NULL;
}

void lt_roster_keep_fresh(struct lt_roster *roster, void (*refresh)(void *source), void *source)
{
    roster->refresh = refresh;
    roster->source = source;
    refresh(source);
    roster->has_thread = pthread_create(&roster->thread, NULL, look_again_and_again, roster) == 0;
    if (!roster->has_thread)
        lt_log(LT_ERROR, "cannot start a thread, so subscriptions follow the users file only when somebody logs in");
}

int64_t lt_roster_edition(const struct lt_roster *roster)
{
    return roster->edition;
}

const struct lt_value *lt_roster_groups(struct lt_roster *roster, struct lt_arena *arena, const char *name)
{
    pthread_mutex_lock(&roster->lock);
    const struct lt_value *groups = lt_record_get(roster->groups, name);
    groups = groups ? lt_value_copy(arena, groups) : NULL;
    pthread_mutex_unlock(&roster->lock);
    return groups;
}
