/* A client's threads take none of the program's signals, so its sigwait() gets them all, and a write to a closed socket
 * does not end it. A thread has the mask of the one that starts it. */
#ifndef LT_CLIENT_SIGNALS_H
#define LT_CLIENT_SIGNALS_H

#include <pthread.h>
#include <signal.h>

/* All but those of a crash. Returns the mask to restore. */
static inline sigset_t lt_signals_block(void)
{
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    return before;
}

static inline void lt_signals_restore(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

#endif
