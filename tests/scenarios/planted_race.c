/* Preloaded into a lather, it gives ThreadSanitizer a race to find. */
#include <pthread.h>
#include <stdatomic.h>

int planted_count;
static atomic_int has_counted;

static void *count(void *unused)
{
    planted_count++;
    atomic_store_explicit(&has_counted, 1, memory_order_relaxed);
    return unused;
}

__attribute__((constructor)) static void race(void)
{
    pthread_t other;
    pthread_create(&other, NULL, count, NULL);
    while (!atomic_load_explicit(&has_counted, memory_order_relaxed))
        continue;
    planted_count++;
    pthread_join(other, NULL);
}
