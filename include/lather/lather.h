/* liblather: calls the tasks of a lather server from C. Build with `pkg-config --cflags --libs lather`.
 *
 * Every function that talks to the server blocks. While the server is down or busy it tries again, until its timeout,
 * and no repeat makes a second job. A timeout is in milliseconds; a negative one, such as LATHER_FOR_EVER, never ends.
 * No argument is kept past its call. Results live in the arena that is passed, through pointers that must not be
 * NULL. Inputs and outputs travel as JSON, so among the outputs a decimal, a time, bytes and xml are strings. One
 * thread uses a client at a time, and a forked process makes its own. The library's threads take no signals.
 *
 * Later versions add to this interface, and never change or remove anything. */
#ifndef LATHER_LATHER_H
#define LATHER_LATHER_H

#include "value.h"

#define LATHER_FOR_EVER (-1)

typedef struct lather_client lather_client;

/* Take one that is not listed here for a failure. */
enum lather_status {
    LATHER_OK = 0,
    LATHER_FAILED = 1,    /* the job failed, or was cancelled */
    LATHER_REFUSED = 2,   /* the request is wrong, as with an unknown task or job, or bad inputs */
    LATHER_TIMED_OUT = 3, /* a job may have been accepted, and then goes on */
    LATHER_IN_DOUBT = 4   /* only of lather_send(): the message may have taken effect, and no more will be known */
};

/* `url` is the server's root; or a list, with commas, of the http or https roots of nodes that share a store, of which
 * the client uses the nearest until that one fails. `id` names the client across its restarts, for lather_pending(),
 * and may be NULL. Connects to nothing yet. NULL where `url` is no URL, or has a scheme that lather lacks. */
LATHER_API lather_client *lather_client_new(const char *url, const char *id);

/* For an https server: the authorities to trust in place of the system's, and a client certificate. Each is the path of
 * a file, which is read now, or NULL. `key` is PEM, or PKCS#12, which needs no `certificate`; `password` is for it. A
 * refusal leaves the client as it was. */
LATHER_API enum lather_status lather_client_set_tls(lather_client *client, const char *trust, const char *key,
                                                    const char *certificate, const char *password);

/* Logs in from now on with a password, or where `user` is NULL with a bearer token. Both are copied, and two NULLs end
 * the login. It connects to nothing, so only a later call shows whether the server accepts them. */
LATHER_API enum lather_status lather_client_set_login(lather_client *client, const char *user, const char *secret);

/* Takes NULL. */
LATHER_API void lather_client_free(lather_client *client);

/* Runs a task once, and sets `*outputs` to a record, or on failure to NULL. `inputs` is a record, or NULL for none. */
LATHER_API enum lather_status lather_call(lather_client *client, lather_arena *arena, const char *task,
                                          const lather_value *inputs, int64_t timeout, const lather_value **outputs);

/* Returns once the job is on the server's disk, and sets `*job` to its id, or on failure to NULL. With the same `key`,
 * a later submission by a client of the same id gives the same job. `key` may be NULL. */
LATHER_API enum lather_status lather_submit(lather_client *client, lather_arena *arena, const char *task,
                                            const lather_value *inputs, const char *key, int64_t timeout,
                                            const char **job);

/* Waits for the job's end, takes it off the pending list, and gives what lather_call() would. It may be repeated. */
LATHER_API enum lather_status lather_collect(lather_client *client, lather_arena *arena, const char *job,
                                             int64_t timeout, const lather_value **outputs);

/* Sets `*jobs` to the jobs that were submitted under the client's id and not yet collected, the oldest first, or on
 * failure to NULL. It is a list of records with the strings `id`, `task`, `state` and `key`. */
LATHER_API enum lather_status lather_pending(lather_client *client, lather_arena *arena, int64_t timeout,
                                             const lather_value **jobs);

/* These describe the client's last call, and last until its next. The code and the reason are empty after a success. */
LATHER_API const char *lather_error_code(const lather_client *client);
LATHER_API const char *lather_error_reason(const lather_client *client);

/* The id of that call's job, with which lather_collect() can go on after a timeout; NULL where none is known. */
LATHER_API const char *lather_last_job(const lather_client *client);

/* A sender calls any service that speaks WS-ReliableMessaging, lather's or another's. It has two threads of its own,
 * which a forked process lacks. Its values have the types that the WSDL gives them. */
typedef struct lather_sender lather_sender;

LATHER_API lather_sender *lather_sender_new(void);

/* `wsdl` is a URL or a file. `settings` is the path of a YAML file, or NULL; it may have a `soap` component's keys
 * endpoint, port, soap, attachments, reliable, idempotent, security, auth, tls, trust and proxy; and `imports`, a
 * folder that keeps what a WSDL imports from other servers. `outbox` is a folder that
 * keeps messages and replies across the program's restarts, for one process at a time; with NULL they are kept in
 * memory. After a failure it may be called again. */
LATHER_API enum lather_status lather_sender_open(lather_sender *sender, const char *wsdl, const char *settings,
                                                 const char *outbox, int64_t timeout);

/* Sends one message, in order, and sets `*output` to the reply, or on failure to NULL. LATHER_FAILED is a fault, and
 * LATHER_REFUSED means that nothing was sent. Until `key` is forgotten, a later call with it sends no second message:
 * it waits for the first, also after a timeout or a crash, and gives its outcome. `key` may be NULL. */
LATHER_API enum lather_status lather_send(lather_sender *sender, lather_arena *arena, const char *operation,
                                          const lather_value *input, const char *key, int64_t timeout,
                                          const lather_value **output);

/* Drops what the outbox keeps for the key. */
LATHER_API enum lather_status lather_forget(lather_sender *sender, const char *key);

/* These describe the sender's last call, and last until its next. They are empty after a success. */
LATHER_API const char *lather_sender_error_code(const lather_sender *sender);
LATHER_API const char *lather_sender_error_reason(const lather_sender *sender);

/* Ends its sequences, for which it may wait up to three seconds. Takes NULL. */
LATHER_API void lather_sender_free(lather_sender *sender);

#endif
