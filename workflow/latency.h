/* How long a task's jobs take, as a histogram that any thread adds to. */
#ifndef LT_WORKFLOW_LATENCY_H
#define LT_WORKFLOW_LATENCY_H

#include <stdatomic.h>
#include <stdint.h>

enum {
    LT_LATENCY_BOUNDS = 22
};

/* In microseconds, rising. */
extern const int64_t lt_latency_bounds[LT_LATENCY_BOUNDS];

struct lt_latencies {
    atomic_int_fast64_t counts[LT_LATENCY_BOUNDS + 1]; /* up to each bound and above the one before; then the rest */
    atomic_int_fast64_t sum;
};

/* Microseconds on a clock that nobody sets. */
int64_t lt_latency_now(void);

/* Adds the time since `began`, by that clock. */
void lt_latencies_add(struct lt_latencies *latencies, int64_t began);

#endif
