#include "base/clock.h"

static int64_t milliseconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t lt_steady_now(void)
{
    return milliseconds_on(CLOCK_MONOTONIC);
}

struct timespec lt_steady_deadline(int64_t milliseconds)
{
    return (struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000};
}

static int64_t read_system_clock(const struct lt_clock *clock)
{
    (void)clock;
    return milliseconds_on(CLOCK_REALTIME);
}

const struct lt_clock lt_system_clock = {.read = read_system_clock};
