/* How `lather worker --label` gets deployed versions from its server. */
#ifndef LT_CLI_WORKER_FETCH_H
#define LT_CLI_WORKER_FETCH_H

#include "cli/remote.h"
#include "components/worker/runner/runner.h"

/* Gives `setup`, which has its URL, access and chain, the way to load them; or sets the invocation's error. */
bool lt_worker_fetch_from_server(const struct lt_invocation *invocation, const char *home,
                                 struct lt_runner_setup *setup);

#endif
