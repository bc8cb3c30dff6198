/* A subscription's terms, and the interface of the couriers that carry its events. Times are a clock's. */
#ifndef LT_EVENTING_SUBSCRIPTION_H
#define LT_EVENTING_SUBSCRIPTION_H

#include "eventing/event.h"
#include "io/loop.h"
#include "store/events.h"

enum {
    LT_LARGEST_BATCH = 1000,
    LT_LARGEST_TERMS = 64 * 1024, /* of a caller's filters and details together, packed */
};

struct lt_terms {
    const char *id;                 /* NULL for a new one that nobody can guess, which is a UUID */
    const char *courier;            /* its name; NULL for a subscription that is pulled */
    const struct lt_value *filters; /* see lt_filters_add() */
    const struct lt_value *details; /* the binding's own, such as an address; or NULL */
    /* The subscriber's host. NULL for the app's own subscriptions, which no limit counts and the server never ends. */
    const char *caller;
    const char *owner;  /* the user, or NULL where the app tells none apart */
    int64_t expires_at; /* 0: never */
    struct lt_start start;
    bool by_priority;   /* more urgent events overtake those that are waiting */
    bool follows_links; /* it gets the links of its topics too, whatever its other filters say */

    /* Of a courier's deliveries. Each may be 0. */
    int64_t batch;         /* the most events in one; 0 is 1 */
    int64_t batch_bytes;   /* about */
    int64_t linger;        /* how long an event may wait for others to fill its batch */
    int64_t heartbeat;     /* after so long without one, there is one with no events */
    int64_t retry_delay;   /* in place of the back-off */
    int64_t most_attempts; /* in a row, after which the subscription ends */
};

/* Its strings and values are copies. */
struct lt_standing {
    struct lt_terms terms;
    int64_t cursor; /* it is owed no event up to this offset */
    int64_t head;   /* of the log */
    bool is_behind; /* it is owed an event, or may be */
    bool is_paused;
    int64_t failures;    /* in a row */
    const char *failure; /* the last of those, or NULL */
};

/* The store holds these numbers. */
enum lt_ending {
    LT_NOT_ENDING,
    LT_DELIVERY_FAILED,
    LT_SOURCE_CANCELLED,
};

enum lt_delivery_result {
    LT_DELIVERED,
    LT_TRY_AGAIN, /* later; with an error */
    LT_NOT_YET,   /* nothing has failed, and there is no room for it until lt_events_remind() */
    LT_UNWANTED,  /* the subscription ends; with an error */
};

/* One attempt. It is the hub's, and lasts until lt_delivery_finish(). */
struct lt_delivery {
    struct lt_arena *arena;
    struct lt_events *hub;
    const struct lt_terms *terms;
    const struct lt_event *const *events;
    size_t count; /* the courier may lower it: only so many count as delivered */
    enum lt_ending ending;
    const char *reason; /* for the ending */
    struct lt_error error;
    struct lt_loop *loop; /* the hub's */

    /* The courier may set this, and then finishes soon after it is called. That may be just after it has finished. */
    void (*cancel)(struct lt_delivery *delivery);
    void *state;

    /* Its own. */
    struct lt_letter letter;
    enum lt_delivery_result result;
};

struct lt_errand;

/* Its functions are called on the hub's loop, for one delivery of a subscription at a time. */
struct lt_courier {
    const char *name; /* the store holds it */
    void *self;
    /* NULL for a subscription that is pulled, and has a courier only to hear of its end. */
    void (*deliver)(void *self, struct lt_delivery *delivery);
    /* Tells the subscriber that the server has ended its subscription; not called for expiry. May be NULL. */
    void (*announce_end)(void *self, struct lt_delivery *delivery);
    /* Each may be NULL: see lt_events_tell_runner(), whose job has had so many `signals`; and LT_PETITION. */
    void (*hear)(void *self, const struct lt_value *word, int64_t signals);
    void (*consider)(void *self, struct lt_errand *petition);
};

/* Any thread may call it, also within `deliver`. */
void lt_delivery_finish(struct lt_delivery *delivery, enum lt_delivery_result result);

#endif
