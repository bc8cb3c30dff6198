/* A store in PostgreSQL, which outlives its node's machine; and what an engine's work costs. */
#ifndef LT_STORE_SHARED_H
#define LT_STORE_SHARED_H

#include "store/news.h"

#define LT_WITHOUT_POSTGRESQL "this lather was built without PostgreSQL; install libpq-dev and build it again"

/* Opens or creates the store at a postgresql:// URL, which other nodes may be using. `folder` is the node's own.
 * No error has the URL's password.
 *
 * The process exits if it finds that another node has taken the store over, or that acknowledged commits are gone from
 * it: all that it has in memory is then wrong. */
struct lt_store *lt_store_open_shared(const char *url, const char *folder, struct lt_error *error);

/* After so many milliseconds, a commit in doubt ends the process, as whoever waits for it would hold up a stop. */
void lt_store_note_stop(struct lt_store *store, int64_t patience);

/* The holder of this node's leases, which end when it dies. */
int64_t lt_store_node(const struct lt_store *store);

/* Whether other nodes may change the store, so that nothing in memory is sure to be current. */
bool lt_store_has_company(const struct lt_store *store);

/* False while the node's lease may have ended, so that another may have its duties. */
bool lt_store_is_sure_of_lease(const struct lt_store *store);

/* Where a store that has company keeps blobs (io/depot.h); otherwise NULL. */
struct lt_depot *lt_store_depot(const struct lt_store *store);

/* Hints of what other nodes have committed, given on a thread of the store's. None may block. */
struct lt_hearer {
    void *context;
    void (*tuple_is_ready)(void *context, int64_t key); /* for each of its keys */
    void (*job_is_ready)(void *context);
    void (*job_has_ended)(void *context, const char *id);
    void (*job_is_cancelled)(void *context, const char *id, bool is_forced);
    void (*all_may_have_changed)(void *context); /* hints may have been missed, or a node has died */
    void (*hear)(void *context, struct lt_news news);
};

/* With NULL, returns when the last hint has been given; do that before closing. */
void lt_store_listen(struct lt_store *store, const struct lt_hearer *hearer);

struct lt_store_traffic {
    int64_t statements;
    int64_t round_trips;
};

struct lt_store_traffic lt_store_traffic(struct lt_store *store);

#endif
