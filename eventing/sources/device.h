/* A device at work: what the files of this folder share. All of it belongs to the sources' loop, but for the list of
 * devices and their health, which that loop changes, and others read, under the lock. */
#ifndef LT_EVENTING_SOURCES_DEVICE_H
#define LT_EVENTING_SOURCES_DEVICE_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/link.h"
#include "base/table.h"
#include "client/http/call.h"
#include "eventing/sources/lease.h"
#include "eventing/sources/sources.h"

struct lt_sources {
    struct lt_sources_setup setup;
    struct lt_client client;
    pthread_mutex_t lock;
    struct lt_link devices;
    struct lt_table by_name;
    struct lt_table by_secret;
    atomic_bool is_configured;
    bool is_stopping;
    size_t working; /* what a stop waits for: its own start, announcements, and devices that have not come to rest */
    struct lt_timer patience;
    sem_t stopped;
};

enum lt_device_state {
    LT_DEVICE_CONNECTING,
    LT_DEVICE_UP,
    LT_DEVICE_HELD, /* up, while publishers are held back */
    LT_DEVICE_DOWN,
    LT_DEVICE_REFUSED,
};

/* Its times are the clock's, and 0 for never. */
struct lt_device_health {
    const char *protocol; /* NULL for a device that is removed */
    enum lt_device_state state;
    int64_t since;
    int64_t last_event;
    int64_t events;
    int64_t repeats;
    int64_t rejects;
    int64_t resubscriptions;
    struct lt_skew skew;
    char *error;
    int64_t error_at;
};

/* A value, and the arena that holds it. All zero is none. */
struct lt_kept {
    struct lt_arena *arena;
    const struct lt_value *value;
};

/* Its times are the loop's. */
struct lt_device {
    struct lt_sources *sources;
    struct lt_link link;
    struct lt_entry by_name;
    struct lt_entry by_secret;
    char *name;
    struct lt_device_health health;

    /* A call uses its plan until it ends, so a new one waits in `next_plan`. */
    struct lt_edition *plan;
    struct lt_edition *next_plan;
    bool is_removed;

    struct lt_kept memory; /* see memory.h */
    bool is_unsaved;
    struct lt_kept batch; /* that was pulled or polled, and is not in the log yet */
    int64_t batch_at;     /* when to offer it again */
    bool is_batch_saved;

    bool is_busy;
    bool is_resting;           /* for good, since the server stops */
    struct lt_http_call *http; /* under way, or NULL */
    bool is_interruptible;     /* that call: to end it leaves nothing behind on the device */
    size_t pushes;             /* that wait for their commit */
    struct lt_timer timer;
    int64_t retry_at; /* no call before this */
    int64_t save_at;  /* no commit before this, since the last one failed */
    int failures;     /* in a row */

    struct lt_lease_times lease;
    struct lt_skew told_skew; /* as the log last had it */
    int refusals;             /* in a row, of calls about the subscription */
    bool is_stale;            /* the subscription is to make way for a new one */
    bool is_newly_subscribed; /* it is up once the store knows of that */
    bool lacks_status;
    int64_t most_wait; /* of a pull, where the device has named a limit; or 0 */
    int64_t most_messages;
};

/* A copy of a plan, and what follows from it. */
struct lt_edition {
    struct lt_arena *arena;
    struct lt_device_plan plan;
    const char *terms;
    struct lt_tokens *tokens;
};

static inline const struct lt_device_plan *lt_plan_of(const struct lt_device *device)
{
    return &device->plan->plan;
}

static inline const struct lt_edition *lt_newest_plan(const struct lt_device *device)
{
    return device->next_plan ? device->next_plan : device->plan;
}

static inline int64_t lt_device_now(const struct lt_device *device)
{
    return lt_loop_now(device->sources->setup.loop);
}

static inline int64_t lt_device_time(const struct lt_device *device)
{
    return lt_clock_now(device->sources->setup.environment->clock);
}

/* device.c */

/* Starts whatever is next, or waits for its time. It does nothing while the device is busy. */
void lt_device_advance(struct lt_device *device);

/* Ends a call or a commit, and advances. */
void lt_device_finish(struct lt_device *device);

/* Puts off the next call, for longer with each failure in a row. */
void lt_device_back_off(struct lt_device *device);

/* Takes the list of items, in `arena`, to publish before the next pull. */
void lt_device_take_batch(struct lt_device *device, struct lt_arena *arena, const struct lt_value *items);

/* sources.c */

/* NULL for none. */
struct lt_device *lt_sources_find_sink(struct lt_sources *sources, const char *secret);
void lt_sources_remove(struct lt_device *device);
void lt_sources_note_rest(struct lt_device *device);
void lt_sources_count_down(struct lt_sources *sources);
void lt_edition_free(struct lt_edition *edition);

/* subscription.c: each starts a call. */
void lt_device_subscribe(struct lt_device *device);
void lt_device_renew(struct lt_device *device);
void lt_device_ask_status(struct lt_device *device);
void lt_device_unsubscribe(struct lt_device *device);

/* Has the device leave its subscription and make another, and says why. It does not advance. */
void lt_device_resubscribe(struct lt_device *device, const char *reason);

/* pull.c and poll.c: each starts a call. */
void lt_device_pull(struct lt_device *device);
void lt_device_poll(struct lt_device *device);

/* The loop's time for the first poll of a plan. */
int64_t lt_device_first_poll(const struct lt_device *device);

/* health.c */

/* Logs and publishes a change. `reason` is NULL, or becomes the last error. */
void lt_device_enter(struct lt_device *device, enum lt_device_state state, const char *reason);

/* Shows that the device answers, or its events get into the log, again. Neither hides the other's trouble. */
void lt_device_note_contact(struct lt_device *device);
void lt_device_note_holding(struct lt_device *device, const char *reason);

/* Logs it, and makes it the last error. */
void lt_device_complain(struct lt_device *device, const char *format, ...) LT_PRINTF(2, 3);

void lt_device_count(struct lt_device *device, int64_t *counter, int64_t more);
void lt_device_note_skew(struct lt_device *device, struct lt_skew skew);

#endif
