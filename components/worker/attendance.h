/* Which workers are about, for operators. A worker has no session, so it counts as present for as long as its last
 * request promises another. This is kept in memory: each node tells the steward (store/duties.h) of those who call it,
 * and a new steward knows them all once they have called again. */
#ifndef LT_COMPONENTS_WORKER_ATTENDANCE_H
#define LT_COMPONENTS_WORKER_ATTENDANCE_H

#include "eventing/events.h"
#include "message/exchange.h"

enum {
    LT_LONGEST_WORKER_NAME = 128
};

struct lt_attendance;

/* All of it outlives the attendance. */
struct lt_attendance_setup {
    const char *courier; /* the name of its own */
    struct lt_events *const *events;
    const struct lt_clock *clock;
    const void *server;
    const char *(*host)(const void *server, struct lt_exchange *exchange);
};

/* It lives in `arena`. */
struct lt_attendance *lt_attendance_new(struct lt_arena *arena, const struct lt_attendance_setup *setup);

/* To a petition with no content it grants a list, by name, of records: name, host, user, runs and seen. */
struct lt_courier lt_attendance_courier(struct lt_attendance *attendance);

enum lt_worker_activity {
    LT_WORKER_WAITS,
    LT_WORKER_WORKS,
    LT_WORKER_LEAVES,
};

/* Notes that the exchange's caller does that for up to `duration`. `name` is the one that it gives itself, or NULL;
 * `runs` is a component, or a label with its mark. Any loop may call it. Takes NULL for the attendance. */
void lt_attendance_note(struct lt_attendance *attendance, struct lt_exchange *exchange, const char *name,
                        const char *runs, enum lt_worker_activity activity, int64_t duration);

#endif
