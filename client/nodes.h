/* A server's root may be a list: the http or https URLs of several nodes, with commas between them. */
#ifndef LT_CLIENT_NODES_H
#define LT_CLIENT_NODES_H

#include "io/tls_client.h"

enum {
    LT_MOST_NODES = 32
};

struct lt_nodes {
    const char **roots; /* without a final slash */
    size_t count;
};

/* Takes one URL of any transport, too. The results, and a failure of kind LT_INVALID_INPUT, are in the error's arena.
 */
bool lt_nodes_read(const char *text, struct lt_nodes *nodes, struct lt_error *error);

/* Asks all at once for their health, and gives the root of the first to answer well, or else to answer at all; or
 * else the first root, whose failure the caller will meet. It blocks for up to `timeout` milliseconds, and asks nothing
 * where there is one node. */
const char *lt_nodes_nearest(const struct lt_nodes *nodes, const struct lt_tls_client *tls, int64_t timeout);

#endif
