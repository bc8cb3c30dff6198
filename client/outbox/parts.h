/* What the outbox's files share. All but `lock` and what it guards belongs to the outbox's loop. */
#ifndef LT_CLIENT_OUTBOX_PARTS_H
#define LT_CLIENT_OUTBOX_PARTS_H

#include <pthread.h>
#include <semaphore.h>

#include "base/table.h"
#include "client/outbox.h"
#include "client/soap/post.h"
#include "store/outbox.h"

struct lt_outbox {
    struct lt_outbox_setup setup;
    struct lt_arena *tls_arena;
    struct lt_tls_client tls;

    pthread_mutex_t lock;
    bool is_running; /* it takes letters; changed only on its loop */
    bool is_waking;
    struct lt_letter wake_letter;

    struct lt_timer timer;
    struct lt_unit *reports; /* for the next claim's commit, or NULL */
    bool is_claiming;
    bool wants_claim;

    struct lt_link attempts; /* that are under way */
    int64_t claimed;         /* these three count the attempts of stored messages */
    int64_t claimed_for_silent;
    int64_t claimed_bytes;
    struct lt_table passing; /* the messages that are sent once, by their URL's origin */
    sem_t *stopped;          /* while it is stopping */
};

/* It lives in its post's exchange. */
struct lt_outbox_attempt {
    struct lt_link link;
    struct lt_outbox *outbox;
    struct lt_post *post;
    struct lt_outgoing message;
    void (*done)(struct lt_outbox_attempt *attempt);
    struct lt_stored_outgoing stored;
    void *owner;
    bool confirms; /* the signature of the request that it answers */
};

/* The origin of a URL; itself, where it has none. */
const char *lt_outbox_peer(struct lt_arena *arena, const char *url);

/* Sends `given->stored.content`, which is copied. `done` is called exactly once, perhaps before this returns, and the
 * attempt is freed after it. */
void lt_outbox_attempt(const struct lt_outbox_attempt *given);

/* Lets lt_outbox_stop() return, if it waits and nothing is under way. */
void lt_outbox_check_stopped(struct lt_outbox *outbox);

#endif
