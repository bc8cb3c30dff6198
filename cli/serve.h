/* What the commands that run a server share. */
#ifndef LT_CLI_SERVE_H
#define LT_CLI_SERVE_H

#include <signal.h>

#include "cli/command.h"
#include "container/server.h"

#define LT_DEFAULT_ADDRESS "127.0.0.1:8080"

/* Returns those that stop or reload a server. Every thread must start with them blocked, so that none is ended by one.
 */
sigset_t lt_block_signals(void);

/* Starts a server on the app of `loading`, prints its addresses, and returns once a signal has stopped it. */
enum lt_exit lt_serve_until_stopped(const struct lt_invocation *invocation, const struct lt_server_options *options,
                                    const struct lt_loading *loading);

#endif
