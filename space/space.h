/* The tuple space: the rules of writing, matching and waiting, on the store's tuples. It knows no XML.
 *
 * The store decides every take. The space only remembers who is waiting, and tells them when to try again. Any loop may
 * use it. A tuple is a list of scalars. */
#ifndef LT_SPACE_SPACE_H
#define LT_SPACE_SPACE_H

#include "base/expression/expression.h"
#include "store/tuples.h"

#define LT_DEFAULT_SPACE "default"

/* Begins the names of the spaces that callers cannot reach. */
#define LT_PRIVATE_SPACE "@"

enum {
    LT_WORK_OF_A_PREDICATE = 10000000, /* for each tuple, and more for a large one: it runs on the store's thread */
    LT_MOST_FIELDS = 64,               /* of a tuple or a template */
    LT_MOST_FOUND = 1000,              /* by one search */
};

/* Of a tuple's life, and of a hold: 100 years. */
#define LT_LONGEST_LEASE (INT64_C(36525) * 24 * 3600 * 1000)

struct lt_events;
struct lt_space;

/* The keeper, which renews this node's leases, readies tuples when their time comes and removes the expired, runs on
 * `loop`. `readied` is called there after it has readied a tuple that has no keys: a job's. */
struct lt_exchange;

struct lt_space_setup {
    struct lt_store *store;
    struct lt_loop *loop;
    const struct lt_environment *environment;
    void (*readied)(void *listener);
    void *listener;
    struct lt_events *events; /* which hear of writes to public spaces; or NULL */
    /* For bindings: the address by which a caller that waits is counted. */
    const char *(*host)(const void *server, struct lt_exchange *exchange);
    const void *server;
};

/* Both are called from a thread that is no loop's. The keeper starts at once. Free the space before its store and its
 * loop, when no search is under way and no unit that it added to. */
struct lt_space *lt_space_new(const struct lt_space_setup *setup);
void lt_space_free(struct lt_space *space);

const struct lt_space_setup *lt_space_setup(const struct lt_space *space);

/* Whether a caller or a task may use this name for a space. */
bool lt_space_check_name(const char *name, struct lt_error *error);

/* A fresh lease for this node, which the keeper renews for as long as the node lives. */
struct lt_lease lt_space_node_lease(struct lt_space *space);

/* Tells the keeper that a tuple, whose commit is done, becomes ready at `due`. */
void lt_space_expect(struct lt_space *space, int64_t due);

/* For what other nodes have done: a tuple with that key has become ready; or anything may have. */
void lt_space_hear_of_key(struct lt_space *space, int64_t key);
void lt_space_look_again(struct lt_space *space);

/* How many searches are waiting now. */
int64_t lt_space_waiting(struct lt_space *space);

struct lt_new_tuple {
    const char *space;
    const struct lt_value *fields; /* a list */
    int64_t priority;
    int64_t lifetime; /* milliseconds; 0: until it is taken */
};

/* Adds the write to `unit`, with copies of all that it needs. Waiters hear of it after the commit, and subscribers
 * from an event in the same unit. NULL when the fields are no tuple's, or past a limit. */
struct lt_tuple_write *lt_space_write(struct lt_space *space, struct lt_unit *unit, const struct lt_new_tuple *tuple,
                                      struct lt_error *error);

/* One field of a template: a value, or a wildcard. */
struct lt_pattern {
    const struct lt_value *value; /* NULL for a wildcard */
    enum lt_kind kind;            /* of a wildcard; LT_NULL for any */
};

/* Reads `string`, `long` ... or `any`. */
bool lt_pattern_wildcard(const char *name, struct lt_pattern *pattern, struct lt_error *error);

struct lt_template {
    const char *space;
    const struct lt_pattern *patterns;
    size_t count;
    /* May be NULL. It reads the fields as `$tuple`, and the rest from `scope`, on the store's thread. A tuple for which
     * it fails, or is unknown, does not match. */
    const struct lt_expression *predicate;
    const struct lt_scope *scope;
};

/* Reads and checks a caller's predicate, into `arena`. `source` may be NULL. */
bool lt_template_set_predicate(const struct lt_space *space, struct lt_arena *arena, struct lt_template *template,
                               const char *source, struct lt_error *error);

/* What settles a held tuple. */
struct lt_receipt {
    int64_t id;
    int64_t token;
};

struct lt_found_tuple {
    const struct lt_value *fields;
    int64_t priority;
    struct lt_receipt receipt; /* after LT_MATCH_HOLD */
};

/* Lives inside whatever it is about, and all that it points to lasts until `done` is called. */
struct lt_search {
    struct lt_arena *arena; /* for the results; used on `loop` only */
    struct lt_loop *loop;
    enum lt_match_action action;
    struct lt_template template;
    size_t most;         /* 0 stands for 1 */
    int64_t timeout;     /* milliseconds to wait for the first match; 0: none; below 0: for ever */
    int64_t hold_time;   /* for LT_MATCH_HOLD; 0 holds under this node's lease */
    bool ends_with_node; /* a hold for a time ends sooner if this node dies */
    const char *caller;  /* whose limit of waiters it counts against; NULL for a job, which has none */
    /* May be NULL; runs on any thread. The search stops short of a tuple that it refuses, and fails if that is the
     * first. */
    bool (*can_deliver)(const struct lt_value *fields, struct lt_error *error);
    void (*done)(struct lt_search *search);

    struct lt_found_tuple *found; /* none, with no error, when the time ran out or it was abandoned */
    size_t found_count;
    int64_t count; /* for LT_MATCH_COUNT */
    struct lt_error error;

    struct lt_waiter *waiter; /* the space's own */
};

/* Call on the search's loop. `done` is called there exactly once, and never before this returns. Waiters for the same
 * tuple are served in the order that they came. */
void lt_space_search(struct lt_space *space, struct lt_search *search);

/* Ends a search early, having consumed nothing. `done` still comes, and never before this returns. */
void lt_space_abandon(struct lt_space *space, struct lt_search *search);

enum lt_settlement {
    LT_CONFIRM, /* the tuple is gone */
    LT_RELEASE, /* it is ready again */
    LT_EXTEND,  /* it is held for `hold_time` from now */
};

/* Adds the settlement to `unit`, which is refused if the lease has run out. `hold_time` is as a search's. */
void lt_space_settle(struct lt_space *space, struct lt_unit *unit, struct lt_receipt receipt,
                     enum lt_settlement settlement, int64_t hold_time);

/* What renews a tuple that was written with a lifetime, once its write has committed. */
struct lt_receipt lt_write_receipt(const struct lt_tuple_write *write);

/* Adds to `unit` that the tuple lives for `lifetime` from now. The unit is refused if the tuple is gone. */
struct lt_tuple_expire *lt_space_renew(struct lt_space *space, struct lt_unit *unit, struct lt_receipt receipt,
                                       int64_t lifetime);

/* Whether a lifetime or a hold time, which the error calls `name`, is within bounds. */
bool lt_space_check_lease(const char *name, int64_t milliseconds, struct lt_error *error);

/* A receipt as callers see it, and back. */
const char *lt_receipt_text(struct lt_arena *arena, struct lt_receipt receipt);
bool lt_receipt_parse(const char *text, struct lt_receipt *receipt, struct lt_error *error);

#endif
