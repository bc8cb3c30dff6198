#include "workflow/latency.h"

#include <uv.h>

const int64_t lt_latency_bounds[LT_LATENCY_BOUNDS] = {
    10,     50,     100,    250,     500,     1000,    2500,     5000,     10000,    25000,     50000,
    100000, 250000, 500000, 1000000, 2500000, 5000000, 10000000, 30000000, 60000000, 600000000, 3600000000,
};

int64_t lt_latency_now(void)
{
    return (int64_t)(uv_hrtime() / 1000);
}

void lt_latencies_add(struct lt_latencies *latencies, int64_t began)
{
    int64_t taken = lt_latency_now() - began;
    size_t place = 0;
    while (place < LT_LATENCY_BOUNDS && taken > lt_latency_bounds[place])
        place++;
    atomic_fetch_add_explicit(&latencies->counts[place], 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&latencies->sum, taken, memory_order_relaxed);
}
