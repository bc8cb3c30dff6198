/* The other side of the service: runs an app's own components as workers for a server's `worker` components of the same
 * names; or runs the deployed components that have its labels, each call on the version of its job. It has a pool of
 * its own, and a loop unless it is inside the server. */
#ifndef LT_COMPONENTS_WORKER_RUNNER_RUNNER_H
#define LT_COMPONENTS_WORKER_RUNNER_RUNNER_H

#include "client/request.h"
#include "workflow/app.h"

struct lt_endpoint;
struct lt_runner;

/* All that it points to outlives the runner. */
struct lt_runner_setup {
    struct lt_app *app; /* the runner frees it */
    struct lt_component **components;
    size_t component_count;
    bool needs_all; /* otherwise a component that the server lacks is left out */

    /* In place of those. `load` runs on the pool, and gives NULL on failure. */
    const struct lt_value *labels;
    struct lt_app *(*load)(void *loader, const char *version, const char *label, struct lt_error *error);
    void *loader;

    /* Inside a server, these two stand in for the URL and the access. */
    const struct lt_host *server;
    const struct lt_endpoint *workers;

    const struct lt_limits *limits;
    const char *url;  /* the server's root, without a final slash */
    const char *name; /* that it gives the server, or NULL */
    struct lt_access access;
    const struct lt_chain *chain;
    void (*gave_up)(void);        /* called on the runner's loop when it has nothing to do, and should be stopped */
    const struct lt_proxy *proxy; /* for the components' calls; or NULL */
};

/* All are called from a thread that is no loop's. */
struct lt_runner *lt_runner_start(const struct lt_runner_setup *setup);

/* While it is paused, it takes no work. */
void lt_runner_set_paused(struct lt_runner *runner, bool is_paused);

/* The calls that it has. */
int64_t lt_runner_busy(const struct lt_runner *runner);

/* Takes no more work, and waits for what is running for `patience` milliseconds; the rest is cancelled and given back.
 * Frees the runner. False when it had given up. */
bool lt_runner_stop(struct lt_runner *runner, int64_t patience);

#endif
