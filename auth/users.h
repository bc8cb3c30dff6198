/* An app's `users:`, which says who can tell its callers apart. It lives in the app's arena. */
#ifndef LT_AUTH_USERS_H
#define LT_AUTH_USERS_H

#include "auth/users_file.h"
#include "io/keys.h"

struct lt_users {
    struct lt_users_file *file;      /* is asked first */
    struct lt_authenticator *others; /* are asked in this order */
    size_t other_count;
    struct lt_authenticator certificates; /* accepts those that are listed, and does not block */
    bool lists_certificates;
    int64_t cache_time;
    int64_t edition; /* differs with each reading, so that what was cached does not outlast a reload */
};

/* Reads all but `task`, which is the container's to add. `trusted` has all that can vouch for a caller. Each of
 * the two may be NULL. */
struct lt_users lt_users_read(struct lt_reader *reader, const struct lt_node *node, const char *folder,
                              STACK_OF(X509) * trusted);

/* certificates.c. It judges the signer, or else the peer of TLS. Takes NULL. */
struct lt_authenticator lt_certificates_read(struct lt_reader *reader, const struct lt_node *node,
                                             STACK_OF(X509) * trusted);

/* ldap.c. The directory cannot speak for a user of `file`. */
struct lt_authenticator lt_ldap_read(struct lt_reader *reader, const struct lt_node *node, const char *folder,
                                     struct lt_users_file *file);

#endif
