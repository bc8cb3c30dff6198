/* A listening TCP socket. It leaves callers waiting in the kernel's queue rather than take the last descriptors. */
#ifndef LT_IO_LISTENER_H
#define LT_IO_LISTENER_H

#include "io/address.h"
#include "io/loop.h"

struct lt_listener;

/* Binds, and puts the port that it got into `address`. Connections wait until lt_listener_start(). */
struct lt_listener *lt_listener_new(struct sockaddr_storage *address, struct lt_error *error);

/* Calls `accepted` on `loop` for each connection; it owns the socket. Call on that loop. */
void lt_listener_start(struct lt_listener *listener, struct lt_loop *loop,
                       void (*accepted)(void *owner, int socket, const struct sockaddr_storage *peer), void *owner);

/* Once started, call on its loop. */
void lt_listener_free(struct lt_listener *listener);

#endif
