/* The operations on the outbox's reliable calls. Times are a clock's.
 *
 * A call belongs to a channel, which has at most one sequence at a time. The store numbers a channel's calls in the
 * order of their arrival. A call that is settled keeps its outcome under its key, until that is forgotten. */
#ifndef LT_STORE_CALLS_H
#define LT_STORE_CALLS_H

#include "store/store.h"

/* The store holds these numbers. */
enum lt_call_state {
    LT_CALL_PENDING,
    LT_CALL_SUCCEEDED,
    LT_CALL_FAILED,
};

struct lt_stored_call {
    int64_t id;
    int64_t number; /* 0 while it is in no sequence */
    struct lt_text content;
};

struct lt_stored_source {
    const char *channel;
    const char *id;      /* NULL where the channel has no sequence */
    const char *offered; /* or NULL */
    const char *version;
    const char *peer;
    const char *replies; /* the ranges of the offered sequence that have come */
    int64_t last;
    int64_t ends_at;    /* as its destination has granted, or 0 */
    const char *secret; /* in the address of its AcksTo; NULL where that is anonymous */
};

/* LT_CALL_PUT adds a call, unless there is one with its key. If that is pending, it and its sequence get `expires_at`.
 * It is never refused. */
struct lt_call_put {
    struct lt_operation operation;
    const char *channel;
    const char *key;
    struct lt_text content;
    int64_t expires_at;
    int64_t most_bytes; /* of the outbox */
    bool replaces_failure;

    bool is_new;
    enum lt_call_state state;
    const char *found_in;        /* its channel; NULL where the outbox is full */
    struct lt_stored_call found; /* with the outcome of one that is settled, and otherwise no content */
};

/* LT_CALL_SETTLE puts the outcome in the place of the content, or removes a call that has no key any more. */
struct lt_call_settle {
    struct lt_operation operation;
    const char *channel;
    int64_t id;
    enum lt_call_state state;
    struct lt_text outcome;
    int64_t expires_at;
};

/* LT_CALL_FORGET removes a call. One that is numbered and pending only loses its key, or its sequence would have a gap.
 */
struct lt_call_forget {
    struct lt_operation operation;
    const char *key;
};

/* LT_CALL_PURGE removes some of the calls and sequences that have expired. */
struct lt_call_purge {
    struct lt_operation operation;
    int64_t now;
    bool has_more;
};

/* LT_CALL_LIST reads the keys of all channels, in their order. */
struct lt_call_list {
    struct lt_operation operation;
    const char *after; /* a key, or "" */
    int64_t most;

    const char **keys;
    size_t count;
};

/* LT_SOURCE_LOAD reads the channel's sequence, and its pending calls that are numbered. With company it claims the
 * duty of the channel's name, and reads nothing if another node has that.
 *
 * LT_SOURCE_ADVANCE stores the sequence, and numbers and reads calls that are waiting. It is refused unless the channel
 * has this sequence with this `last`, or has none and `last` is 0.
 *
 * LT_SOURCE_END removes the channel's sequence, and its pending calls wait for the next. */
struct lt_source_action {
    struct lt_operation operation;
    struct lt_stored_source source;
    int64_t most;
    int64_t most_bytes; /* the last call may pass this */
    int64_t expires_at;

    struct lt_stored_call *calls;
    size_t count;
    bool has_more;
    int64_t *abandoned; /* the numbers of the pending calls that have no key */
    size_t abandoned_count;
    bool is_elsewhere;
};

struct lt_listed_source {
    struct lt_stored_source source;
    int64_t expires_at;
    int64_t waiting;     /* calls that have no number yet */
    const char *pending; /* the ranges of the numbers that are not settled */
};

/* LT_SOURCE_LIST, in the order of the sequences' identifiers. */
struct lt_source_list {
    struct lt_operation operation;
    const char *after; /* an identifier, or "" */
    int64_t most;
    const char *secret; /* if set, in place of those two: only the sequence that has it */
    const char *id;     /* likewise */

    struct lt_listed_source *sources;
    size_t count;
};

#endif
