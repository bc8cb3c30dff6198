#include "io/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"

enum {
    ACCEPTS_PER_TURN = 256,
    PAUSE_WHEN_EXHAUSTED = 100,
    /* Of the process's descriptors, a quarter and at most so many are kept for files, programs and outgoing calls. */
    RESERVED_PART = 4,
    MOST_RESERVED = 1024,
};

struct lt_listener {
    int socket;
    struct lt_loop *loop;
    uv_poll_t poll;
    struct lt_timer pause;
    bool is_exhausted;
    void (*accepted)(void *owner, int socket, const struct sockaddr_storage *peer);
    void *owner;
};

struct lt_listener *lt_listener_new(struct sockaddr_storage *address, struct lt_error *error)
{
    static const int yes = 1;
    socklen_t size = lt_address_size(address);
    int listening = socket(address->ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listening < 0 || setsockopt(listening, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) ||
        bind(listening, (struct sockaddr *)address, size) || listen(listening, SOMAXCONN) ||
        getsockname(listening, (struct sockaddr *)address, &size)) {
        const char *cause = strerror(errno);
        lt_error_set(error, LT_UNAVAILABLE, "cannot listen on %s: %s", lt_address_text(error->arena, address), cause);
        if (listening >= 0)
            close(listening);
        return NULL;
    }
    struct lt_listener *listener = lt_allocate(sizeof *listener);
    listener->socket = listening;
    return listener;
}

static void accept_waiting(uv_poll_t *poll, int status, int events);

static void watch(struct lt_timer *pause)
{
    uv_poll_start(&LT_CONTAINER(pause, struct lt_listener, pause)->poll, UV_READABLE, accept_waiting);
}

/* With no descriptor to spare, callers wait in the kernel's queue, which would otherwise wake the loop without end. */
static void pause_accepting(struct lt_listener *listener, const char *cause)
{
    if (!listener->is_exhausted)
        lt_log(LT_WARNING, "cannot accept connections for now: %s", cause);
    listener->is_exhausted = true;
    uv_poll_stop(&listener->poll);
    lt_timer_start(listener->loop, &listener->pause, PAUSE_WHEN_EXHAUSTED, watch);
}

/* A new descriptor gets the lowest number that is free, so a copy shows how many are in use. */
static bool has_only_reserve(const struct lt_listener *listener)
{
    struct rlimit limit;
    int next = fcntl(listener->socket, F_DUPFD_CLOEXEC, 0);
    if (next < 0)
        return false;
    close(next);
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           (rlim_t)next >= limit.rlim_cur - MIN(limit.rlim_cur / RESERVED_PART, (rlim_t)MOST_RESERVED);
}

static void accept_waiting(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    struct lt_listener *listener = LT_CONTAINER(poll, struct lt_listener, poll);
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        if (has_only_reserve(listener)) {
            pause_accepting(listener, "they have all the descriptors that can be spared; raise `ulimit -n`");
            return;
        }
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        int connected = accept4(listener->socket, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (connected >= 0) {
            listener->accepted(listener->owner, connected, &peer);
        } else if (errno == EAGAIN) {
            listener->is_exhausted = false;
            return;
        } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
            pause_accepting(listener, strerror(errno));
            return;
        }
    }
}

void lt_listener_start(struct lt_listener *listener, struct lt_loop *loop,
                       void (*accepted)(void *owner, int socket, const struct sockaddr_storage *peer), void *owner)
{
    listener->loop = loop;
    listener->accepted = accepted;
    listener->owner = owner;
    uv_poll_init(lt_loop_uv(loop), &listener->poll, listener->socket);
    watch(&listener->pause);
}

static void free_closed(uv_handle_t *poll)
{
    free(LT_CONTAINER(poll, struct lt_listener, poll));
}

void lt_listener_free(struct lt_listener *listener)
{
    int listening = listener->socket;
    if (listener->loop) {
        lt_timer_stop(listener->loop, &listener->pause);
        uv_close((uv_handle_t *)&listener->poll, free_closed);
    } else {
        free(listener);
    }
    close(listening);
}
