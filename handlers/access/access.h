/* The handler that finds out who calls a server, holds every route to its policy, and keeps the audit log. The services
 * check rights themselves, against the caller that it leaves in the exchange. */
#ifndef LT_HANDLERS_ACCESS_ACCESS_H
#define LT_HANDLERS_ACCESS_ACCESS_H

#include "auth/login.h"
#include "auth/regime.h"
#include "io/journal.h"

#define LT_AUDIT_FILE "audit.log"

/* It outlives the chain. */
struct lt_access_setup {
    struct lt_logins *logins;
    struct lt_journal *audit;
    const struct lt_clock *clock;
    const void *server;
    const char *(*host)(const void *server, struct lt_exchange *exchange); /* the caller's, also behind a proxy */
};

/* It reads the `regime` and the `policy` that the router has given the exchange. */
struct lt_handler lt_access_handler(const struct lt_access_setup *setup);

/* entry.c: adds the exchange to the audit log. `attempt` is that of a login which failed, or NULL. */
void lt_audit_exchange(const struct lt_access_setup *setup, struct lt_exchange *exchange,
                       const struct lt_login_attempt *attempt);

#endif
