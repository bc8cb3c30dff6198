/* How a thread that is no loop's waits for one thing that a loop does. */
#ifndef LT_CLIENT_RENDEZVOUS_H
#define LT_CLIENT_RENDEZVOUS_H

#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

/* A program's own way to wait until a descriptor is readable, which its user can break off. False after that, or past
 * `deadline`, which is as lt_steady_now(). */
typedef bool lt_await(int descriptor, int64_t deadline);

struct lt_rendezvous {
    sem_t done;
    lt_await *await;
    int bell; /* rings just before `done`, if there is an `await`; or -1 */
};

/* `await` may be NULL. */
void lt_rendezvous_expect(struct lt_rendezvous *rendezvous, lt_await *await);

/* On the loop, once. The waiter may free it from then on. */
void lt_rendezvous_announce(struct lt_rendezvous *rendezvous);

/* False when `timeout` has passed, unless it is negative, or the wait was broken off. A second wait cannot be. */
bool lt_rendezvous_wait(struct lt_rendezvous *rendezvous, int64_t timeout);

/* Once no announcement can be under way. */
void lt_rendezvous_end(struct lt_rendezvous *rendezvous);

#endif
