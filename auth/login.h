/* Judges a password, a digest or a token by an app's authenticators, off the loop. It remembers for a short time those
 * that were right, slows those who guess, and makes all refusals look alike. */
#ifndef LT_AUTH_LOGIN_H
#define LT_AUTH_LOGIN_H

#include "auth/users.h"
#include "io/pool.h"

/* The host of every caller whose address may be forged. */
#define LT_UNVERIFIED_HOST "unverified"

/* What the logins of a server share. */
struct lt_logins;

/* `host` goes into each attempt. */
struct lt_logins *lt_logins_new(void *host);

/* When no login is under way. */
void lt_logins_free(struct lt_logins *logins);

enum lt_login_verdict {
    LT_ACCEPTED,
    LT_NOT_ACCEPTED,
    LT_UNDECIDED, /* an authenticator has failed, and the log says how */
    LT_TRIED_TOO_OFTEN,
};

/* It and all that it points to last until `done` is called, on the loop. Until then nobody else uses `arena`. */
struct lt_login_request {
    struct lt_arena *arena;
    struct lt_loop *loop;
    const struct lt_users *users;
    const struct lt_credentials *credentials;
    const char *host;
    const bool *is_abandoned; /* once that is true, it no longer waits for a turn */
    void (*done)(struct lt_login_request *request);

    enum lt_login_verdict verdict;
    struct lt_login_attempt attempt; /* has the name and the groups */
};

/* True when the cache has accepted it at once; `done` is then not called. */
bool lt_log_in(struct lt_logins *logins, struct lt_login_request *request);

#endif
