/* The store's operations on tuples. It keeps a tuple's fields as bytes and finds them by keys that the space computes.
 *
 * A tuple is ready, held or asleep. Only a ready one matches. A held one is leased, to a node or to a caller, and only
 * its lease's token can settle it. Held and sleeping tuples become ready when `ready_at` comes. Times are a clock's. */
#ifndef LT_STORE_TUPLES_H
#define LT_STORE_TUPLES_H

#include "store/store.h"

/* As `ready_at`: it sleeps until something wakes it. */
#define LT_NEVER INT64_MAX

/* The holder of a lease that nobody renews, and that ends with its node where the engine can tell. */
#define LT_PASSING_HOLDER INT64_C(-1)

struct lt_lease {
    int64_t ready_at; /* 0: ready */
    int64_t token;    /* 0: not held */
    int64_t holder;   /* a node, which renews its leases and loses them when it dies; 0 for a caller */
};

struct lt_keys {
    const int64_t *items;
    size_t count;
};

struct lt_stored_tuple {
    int64_t id; /* assigned by the store, in the order of writing */
    const char *space;
    int64_t priority;
    int64_t written_at;
    int64_t expires_at; /* 0: never */
    struct lt_lease lease;
    struct lt_keys keys;
    struct lt_text fields;
    const char *name; /* which no other tuple has; or NULL. It is written, and never read back. */
};

struct lt_tuples {
    struct lt_stored_tuple *items;
    size_t count;
};

/* LT_TUPLE_WRITE. With an id given, it puts back a tuple that was taken. Refused when its name is in use. */
struct lt_tuple_write {
    struct lt_operation operation;
    struct lt_stored_tuple tuple;

    int64_t id;
};

enum lt_match_action {
    LT_MATCH_READ,
    LT_MATCH_TAKE,
    LT_MATCH_HOLD,
    LT_MATCH_COUNT,
};

enum lt_verdict {
    LT_PASS_OVER,
    LT_ACCEPT,
    LT_STOP, /* pass over this tuple and all after it */
};

/* Where a tuple stands in the order of taking. */
struct lt_position {
    int64_t rank;
    int64_t id;
};

#define LT_FIRST_POSITION ((struct lt_position){INT64_MIN, 0})

/* LT_TUPLE_MATCH: the ready tuples that have all of `keys` and that `judge` accepts, by priority and then age. So that
 * other units need not wait for a long search, it stops after some work and says where to go on. */
struct lt_tuple_match {
    struct lt_operation operation;
    enum lt_match_action action;
    const char *space;
    struct lt_keys keys;
    /* Runs on the store's thread. The tuple comes without its keys, and lasts for the call. */
    enum lt_verdict (*judge)(void *seeker, const struct lt_stored_tuple *tuple);
    void *seeker;
    struct lt_position from;
    int64_t now;
    size_t most;
    size_t most_bytes;     /* stop once this much has been found */
    struct lt_lease lease; /* to hold them under */

    struct lt_tuples found;
    int64_t count;
    bool is_unfinished;
    struct lt_position rest;
};

struct lt_quota {
    const char *space;
    size_t most;
    int64_t most_held; /* by all nodes together; 0 for no limit */
};

/* LT_TUPLE_CLAIM: holds the first ready tuples of the spaces that begin with `prefix` and are not paused. */
struct lt_tuple_claim {
    struct lt_operation operation;
    const char *prefix;
    size_t most;
    struct lt_quota *quotas; /* for the spaces that may give fewer */
    size_t quota_count;
    struct lt_lease lease;

    struct lt_tuples found;
};

/* LT_TUPLE_SETTLE: removes a held tuple, or gives it another lease and perhaps other fields.
 * Refused unless `token` still holds it. */
struct lt_tuple_settle {
    struct lt_operation operation;
    int64_t id;
    int64_t token;
    int64_t now; /* a caller's lease that ran out before this holds no longer */
    bool removes;
    struct lt_lease lease;
    struct lt_text fields; /* unchanged when empty */

    struct lt_tuples readied;
};

/* LT_TUPLE_EXPIRE: moves the end of a tuple's life. Refused when it is gone, or was written without an end. */
struct lt_tuple_expire {
    struct lt_operation operation;
    int64_t id;
    int64_t written_at; /* an id may come again after a restart */
    int64_t now;
    int64_t expires_at;
    /* Unless it is NULL, says whether a tuple of that space counts. Runs on the store's thread. */
    bool (*reaches)(const void *asker, const char *space);
    const void *asker;
};

/* LT_TUPLE_FIND reads the tuple of that name, if there is one, whatever its lease. LT_TUPLE_DROP removes it likewise,
 * and is refused only when `expected` is given and no such tuple has those fields. */
struct lt_named_tuple {
    struct lt_operation operation;
    const char *name;
    struct lt_text expected;

    struct lt_stored_tuple *found; /* with its lease; or NULL */
};

/* LT_TUPLE_UPKEEP: renews a node's leases, readies tuples whose time has come, and removes the expired. */
struct lt_tuple_upkeep {
    struct lt_operation operation;
    int64_t now;
    struct lt_lease renewal; /* for the holder's leases that end within half of its period; with no holder, none */

    struct lt_tuples readied;
    int64_t next_due; /* when there is more to do; 0: never */
};

/* LT_SPACE_PAUSE */
struct lt_space_pause {
    struct lt_operation operation;
    const char *space;
    bool is_paused;
};

struct lt_space_depth {
    const char *space;
    int64_t ready;
    int64_t held;
    int64_t asleep;
    int64_t oldest; /* when the oldest ready tuple was written; 0 for none */
    bool is_paused;
};

/* LT_SPACE_SURVEY: the spaces that begin with `prefix` and have tuples or are paused, by name. */
struct lt_space_survey {
    struct lt_operation operation;
    const char *prefix;
    int64_t most; /* that are counted of each space's ready tuples, and of all others together; 0 counts all */

    struct lt_space_depth *spaces;
    size_t count;
    bool has_more_unready; /* than were counted */
};

#endif
