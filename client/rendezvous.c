#include "client/rendezvous.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"

void lt_rendezvous_expect(struct lt_rendezvous *rendezvous, lt_await *await)
{
    sem_init(&rendezvous->done, 0, 0);
    rendezvous->bell = await ? eventfd(0, EFD_CLOEXEC) : -1;
    rendezvous->await = rendezvous->bell >= 0 ? await : NULL;
}

void lt_rendezvous_announce(struct lt_rendezvous *rendezvous)
{
    if (rendezvous->bell >= 0)
        eventfd_write(rendezvous->bell, 1);
    sem_post(&rendezvous->done);
}

static bool wait_until(sem_t *done, int64_t deadline)
{
    if (deadline == INT64_MAX)
        return sem_wait(done) == 0;
    struct timespec time = lt_steady_deadline(deadline);
    return sem_clockwait(done, CLOCK_MONOTONIC, &time) == 0;
}

bool lt_rendezvous_wait(struct lt_rendezvous *rendezvous, int64_t timeout)
{
    int64_t now = lt_steady_now();
    int64_t deadline = timeout < 0 || timeout > INT64_MAX - now ? INT64_MAX : now + timeout;
    lt_await *await = rendezvous->await;
    rendezvous->await = NULL;
    if (await && !await(rendezvous->bell, deadline))
        return false;
    while (!wait_until(&rendezvous->done, deadline))
        if (lt_steady_now() >= deadline)
            return false;
    return true;
}

void lt_rendezvous_end(struct lt_rendezvous *rendezvous)
{
    sem_destroy(&rendezvous->done);
    if (rendezvous->bell >= 0)
        close(rendezvous->bell);
}
