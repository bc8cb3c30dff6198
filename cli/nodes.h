/* For the subcommands that wait for a store's nodes. */
#ifndef LT_CLI_NODES_H
#define LT_CLI_NODES_H

#include "cli/remote.h"

#define LT_PATIENCE_OPTION "timeout", "DURATION", "how long to wait for the nodes; default 60s, and 0 waits for ever"

/* In milliseconds; or false with the invocation's error set. */
bool lt_read_patience(const struct lt_invocation *invocation, int64_t *patience);

/* Lists the nodes until they are as wanted or the time is up, and returns that list; or NULL with the error set. */
const struct lt_value *lt_await_nodes(struct lt_remote *remote,
                                      bool (*is_wanted)(const struct lt_value *nodes, const void *context),
                                      const void *context, int64_t patience);

#endif
