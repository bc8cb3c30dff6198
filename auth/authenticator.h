/* The one interface of all that can tell who a caller is. */
#ifndef LT_AUTH_AUTHENTICATOR_H
#define LT_AUTH_AUTHENTICATOR_H

#include "base/error.h"
#include "io/loop.h"
#include "message/caller.h"

enum {
    LT_LONGEST_NAME = 255,
    LT_LONGEST_PASSWORD = 1024,
    LT_LONGEST_TOKEN = 8192,
};

/* An authenticator that accepts the credentials sets `name`; one that cannot tell for now sets `error`; and any other
 * leaves both as they are. Results go into `arena`. */
struct lt_login_attempt {
    struct lt_arena *arena;
    struct lt_loop *loop;
    const struct lt_credentials *credentials;
    void *host; /* what the server lends to an authenticator that it has brought itself */

    const char *name;
    const struct lt_value *groups; /* may be NULL */
    bool is_of_users_file;
    const char *alias;     /* for the holder of a certificate that is not accepted, where its subject will not do */
    struct lt_error error; /* for the log alone */
    const char *remark;    /* for the audit log, on why it was refused; or NULL */
    bool is_known;         /* the offered name is a user's, and so no password in the wrong field */

    void (*done)(struct lt_login_attempt *attempt);
};

/* It has one of the two functions. */
struct lt_authenticator {
    void *self;
    void (*judge)(void *self, struct lt_login_attempt *attempt); /* may block */
    void (*start)(void *self,
                  struct lt_login_attempt *attempt); /* on the attempt's loop; leads to `done` there, later */
};

/* Whether a user or a group can have the name. No certificate's subject is such a name, for it has an equals sign. */
bool lt_is_user_name(const char *name);

#define LT_USER_NAME_RULE "1 to 255 bytes of UTF-8 without control characters, :, = or /"

#endif
