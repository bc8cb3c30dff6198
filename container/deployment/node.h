/* A server as one of its store's nodes: it serves the version that was deployed last, says what it serves, drains when
 * told to, and runs the components that have its labels. Its functions are called from the thread that started it. */
#ifndef LT_CONTAINER_DEPLOYMENT_NODE_H
#define LT_CONTAINER_DEPLOYMENT_NODE_H

#include <signal.h>

#include "console/management.h"
#include "container/load.h"

/* Has that thread call lt_membership_follow(). */
#define LT_FOLLOW_SIGNAL SIGUSR1

struct lt_membership;
struct lt_server;
struct lt_server_options;

/* Where the store has a deployment, replaces the folder's app in `loading` by that. NULL on failure, when `loading`
 * still has an app to free. */
struct lt_membership *lt_membership_new(const struct lt_server_options *options, struct lt_store *store,
                                        struct lt_loading *loading, struct lt_error *error);

/* For the management service. It lasts until the membership is freed. */
struct lt_local_node *lt_membership_node(struct lt_membership *membership);

/* For that too (workshop.c). It lives in `arena`. */
struct lt_workshop *lt_workshop_new(struct lt_arena *arena, const struct lt_server *server);

/* Loads a deployed version for the jobs that began on it, on any thread that is no loop's. NULL on failure. */
struct lt_app *lt_membership_load_earlier(struct lt_membership *membership, const char *version,
                                          const struct lt_limits *limits, struct lt_error *error);

/* When the server's services have started. */
void lt_membership_start(struct lt_membership *membership, struct lt_server *server);

/* Does what the store asks of this node. With `reloads`, it loads the app again even if that has not changed. */
void lt_membership_follow(struct lt_membership *membership, bool reloads);

/* Whether that is due again in a moment, without a signal. */
bool lt_membership_is_restless(const struct lt_membership *membership);

/* After the jobs have stopped. Placed calls get `patience` milliseconds to end. */
void lt_membership_stop(struct lt_membership *membership, int64_t patience);
void lt_membership_free(struct lt_membership *membership);

#endif
