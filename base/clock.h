/* The time of day, behind an interface so that tests can move it. */
#ifndef LT_BASE_CLOCK_H
#define LT_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

struct lt_clock {
    int64_t (*read)(const struct lt_clock *clock);
};

extern const struct lt_clock lt_system_clock;

/* Milliseconds since 1970-01-01T00:00:00Z. */
static inline int64_t lt_clock_now(const struct lt_clock *clock)
{
    return clock->read(clock);
}

/* Milliseconds on a clock that nobody sets, for measuring waits. */
int64_t lt_steady_now(void);

/* A time of that clock, as the waits on CLOCK_MONOTONIC take it. */
struct timespec lt_steady_deadline(int64_t milliseconds);

#endif
