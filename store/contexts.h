/* The store's operations on contexts and on the items that they hold. Times are a clock's.
 *
 * A context or an item whose time has come counts as gone, whether or not LT_CONTEXT_EXPIRE has run. Each change raises
 * its context's version, and an item has the version of the change that wrote it, so no version comes twice. */
#ifndef LT_STORE_CONTEXTS_H
#define LT_STORE_CONTEXTS_H

#include "base/limits.h"
#include "store/store.h"

enum {
    LT_ANY_VERSION = -1,
    LT_DEEPEST_CONTEXT = 32,
};

/* The store holds the numbers of these two. */
enum lt_context_state {
    LT_CONTEXT_ACTIVE,
    LT_CONTEXT_COMPLETED,
    LT_CONTEXT_EXPIRED,
};

enum lt_item_kind {
    LT_ITEM_TAG,
    LT_ITEM_CONTENTS, /* there is one at most, and its name is empty */
    LT_ITEM_ENTRY,
    LT_ITEM_PARTICIPANT,
};

struct lt_context_item {
    enum lt_item_kind kind;
    const char *name;
    struct lt_text value; /* packed */
    int64_t expires_at;   /* 0: with its context */
    int64_t version;
};

struct lt_stored_context {
    const char *id;
    const char *name;   /* or NULL. One that has a name is not found by its id. */
    const char *parent; /* an id, or NULL */
    const char *type;
    const char *owner; /* or NULL */
    const char *account;
    struct lt_text access; /* packed; the store does not read it */
    int64_t expires_at;    /* or when it ended */
    struct lt_context_item *items;
    size_t item_count;

    /* The store's own. */
    int64_t number;
    enum lt_context_state state;
    int64_t depth;
    int64_t version;
    int64_t created_at;
    int64_t participants;
    int64_t size;     /* of its other items */
    int64_t bytes;    /* that its account is charged */
    int64_t position; /* a count that a service keeps in it */
    int64_t checksum; /* of what it last counted */
};

/* Each includes those before it. */
enum lt_context_right {
    LT_MAY_NOT_KNOW,
    LT_MAY_READ,
    LT_MAY_WRITE,
    LT_MAY_OWN,
};

struct lt_context_guard {
    enum lt_context_right (*right)(const void *asker,
                                   const struct lt_stored_context *context); /* on the store's thread */
    const void *asker;
};

enum lt_context_verdict {
    LT_CONTEXT_GRANTED,
    LT_CONTEXT_IS_UNKNOWN,
    LT_CONTEXT_IS_FORBIDDEN,
    LT_CONTEXT_HAS_ENDED,
    LT_CONTEXT_HAS_CHILDREN,
    LT_CONTEXT_IS_TOO_DEEP,
    LT_CONTEXT_IS_TOO_LARGE,
    LT_CONTEXT_IS_CROWDED,
    LT_ITEM_IS_UNKNOWN,
    LT_ITEM_HAS_CHANGED,
    LT_PAST_CONTEXTS, /* these four are limits */
    LT_PAST_CONTEXTS_PER_CALLER,
    LT_PAST_CONTEXT_DATA,
    LT_PAST_CONTEXT_DATA_PER_CALLER,
};

/* An operation on the context of `given.name`, or else of `given.id`. Any verdict but the first refuses a change.
 *
 *   LT_CONTEXT_ADD     `given`, with its items. It replaces a context of the same name, and expires with its parent at
 *                      the latest.
 *   LT_CONTEXT_READ    Finds the items that are no participants. It is never refused.
 *   LT_CONTEXT_PAGE    Likewise, up to `most` items of the kind of `item`, by name: the one of its name, or if it has
 *                      none, those after `after`.
 *   LT_CONTEXT_PUT     `item`, if its version is `expected`, where an absent one has 0.
 *   LT_CONTEXT_REMOVE  Likewise.
 *   LT_CONTEXT_TAG     `given.items`, in place of its tags.
 *   LT_CONTEXT_SHARE   `given.access`.
 *   LT_CONTEXT_RENEW   `given.expires_at`, within its parent's. Its descendants then expire no later.
 *   LT_CONTEXT_ADVANCE `given.position` and its checksum, if its position is `expected`; and `given.expires_at`, if
 *                      that is later. It is for one without a parent, and leaves its version alone.
 *   LT_CONTEXT_END     Completes it.
 *   LT_CONTEXT_EXPIRE  Ends it, or removes `item` if that has a name. It is refused unless the time has come. */
struct lt_context_action {
    struct lt_operation operation;
    int64_t now;
    const struct lt_limits *limits;
    struct lt_context_guard guard;
    struct lt_stored_context given;
    struct lt_context_item item;
    int64_t expected;
    const char *after;
    size_t most;
    /* May be set: runs on the store's thread after a change, and before the unit's next operation. */
    void (*applied)(struct lt_context_action *action);

    enum lt_context_verdict verdict;
    struct lt_stored_context context; /* afterwards; or the parent or namesake that an addition was refused for */
    int64_t found_version;            /* of `item`, before */
    bool is_absent;                   /* and not only hidden from the asker */
};

/* LT_CONTEXT_LIST: active contexts in the order of their numbers. So that other units need not wait, it stops after
 * some work. */
struct lt_context_list {
    struct lt_operation operation;
    int64_t now;
    struct lt_context_guard guard;
    bool is_of_named; /* or else of the others */
    const char *name; /* these three may be NULL */
    const char *type;
    const char *parent;
    const char *const *tags; /* all of which it has */
    size_t tag_count;
    enum lt_item_kind last_kind; /* of the items to read */
    int64_t after;

    struct lt_stored_context *contexts;
    size_t count;
    int64_t bytes;
    int64_t reached; /* 0 at the end */
};

/* LT_CONTEXT_DUE: some of what LT_CONTEXT_EXPIRE is due for: a context, or its one item. It also removes some contexts
 * that ended `memory` ago. */
struct lt_context_due {
    struct lt_operation operation;
    int64_t now;
    int64_t memory;

    struct lt_stored_context *contexts; /* with their ids and names */
    size_t count;
    int64_t next_due; /* which may have passed; INT64_MAX for never */
};

#endif
