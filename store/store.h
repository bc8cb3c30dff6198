/* The store: everything that outlives the process, changed only through units of work.
 *
 * A unit is a list of operations that take effect together or not at all. It is submitted without blocking; one writer
 * groups the units that are waiting into a single commit, and tells each owner once that commit is on disk. */
#ifndef LT_STORE_STORE_H
#define LT_STORE_STORE_H

#include "base/error.h"
#include "base/text.h"
#include "io/loop.h"

struct lt_store;

/* tuples.h, jobs.h, catalog.h and events.h have the structure that goes with each. An engine tells the groups apart by
 * their order: tuples, sequences, jobs, what belongs to a job, the catalog, the log, and subscriptions. */
enum lt_operation_kind {
    LT_TUPLE_WRITE,
    LT_TUPLE_MATCH,
    LT_TUPLE_CLAIM,
    LT_TUPLE_SETTLE,
    LT_TUPLE_EXPIRE,
    LT_TUPLE_FIND,
    LT_TUPLE_DROP,
    LT_TUPLE_UPKEEP,
    LT_SPACE_PAUSE,
    LT_SPACE_SURVEY,
    LT_SEQUENCE_ADD,
    LT_SEQUENCE_FIND,
    LT_SEQUENCE_LIST,
    LT_SEQUENCE_RECORD,
    LT_SEQUENCE_TOUCH,
    LT_SEQUENCE_CLOSE,
    LT_SEQUENCE_POSTPONE,
    LT_SEQUENCE_DROP,
    LT_REPLY_FILL,
    LT_REPLY_GET,
    LT_REPLY_SETTLE,
    LT_JOB_ADD,
    LT_JOB_GET,
    LT_JOB_LOAD,
    LT_JOB_SIGNAL,
    LT_JOB_HEED,
    LT_JOB_COUNT_DEFERRED,
    LT_JOB_END,
    LT_JOB_CANCEL,
    LT_JOB_RETRY,
    LT_JOB_COLLECT,
    LT_JOB_DELETE,
    LT_JOB_LIST,
    LT_JOB_DELETE_LISTED,
    LT_JOB_PURGE,
    LT_STEP_RECORD,
    LT_STEP_LIST,
    LT_VARIABLE_SET,
    LT_SCOPE_DROP,
    LT_VERSION_PUT,
    LT_VERSION_GET,
    LT_MARK_GET,
    LT_MARK_MOVE,
    LT_COMPONENT_STOP,
    LT_COMPONENT_SIZE,
    LT_COMPONENT_LIST,
    LT_NONCE_USE,
    LT_BLOB_LIST,
    LT_MAILBOX_CHECK,
    LT_MAILBOX_LEND,
    LT_MAILBOX_RETURN,
    LT_INBOX_KEEP,
    LT_INBOX_RELEASE,
    LT_INBOX_CLAIM,
    LT_INBOX_BEGIN,
    LT_INBOX_DEFER,
    LT_INBOX_FINISH,
    LT_EVENT_APPEND,
    LT_EVENT_RELEASE,
    LT_EVENT_READ,
    LT_EVENT_LATEST,
    LT_EVENT_LOCATE,
    LT_CHANNEL_SURVEY,
    LT_CHANNEL_OVERDUE,
    LT_CHANNEL_PURGE,
    LT_SUBSCRIPTION_PUT,
    LT_SUBSCRIPTION_MOVE,
    LT_SUBSCRIPTION_RENEW,
    LT_SUBSCRIPTION_PAUSE,
    LT_SUBSCRIPTION_END,
    LT_SUBSCRIPTION_DROP,
    LT_SUBSCRIPTION_LIST,
    LT_SUBSCRIPTION_MATCHED,
    LT_OUTBOX_ADD,
    LT_OUTBOX_CHECK,
    LT_OUTBOX_SETTLE,
    LT_OUTBOX_REPORT,
    LT_OUTBOX_CLAIM,
    LT_CALL_PUT,
    LT_CALL_SETTLE,
    LT_CALL_FORGET,
    LT_CALL_PURGE,
    LT_CALL_LIST,
    LT_SOURCE_LOAD,
    LT_SOURCE_ADVANCE,
    LT_SOURCE_END,
    LT_SOURCE_LIST,
    LT_CONTEXT_ADD,
    LT_CONTEXT_READ,
    LT_CONTEXT_PAGE,
    LT_CONTEXT_PUT,
    LT_CONTEXT_REMOVE,
    LT_CONTEXT_TAG,
    LT_CONTEXT_SHARE,
    LT_CONTEXT_RENEW,
    LT_CONTEXT_ADVANCE,
    LT_CONTEXT_END,
    LT_CONTEXT_EXPIRE,
    LT_CONTEXT_LIST,
    LT_CONTEXT_DUE,
    LT_BROWSE_TOPICS,
    LT_BROWSE_EVENTS,
    LT_BROWSE_SUBSCRIPTIONS,
    LT_BROWSE_SPACES,
    LT_BROWSE_TUPLES,
    LT_BROWSE_TUPLE,
    LT_BROWSE_CONTEXT,
    LT_TUPLE_EVICT,
    LT_FLOW_PUT,
    LT_FLOW_LIST,
    LT_FLOW_BACKLOG,
    LT_DUTY_CLAIM,
    LT_DUTY_RELEASE,
    LT_REPORT_PUT,
    LT_REPORT_LIST,
    LT_MEMO_SEND,
    LT_MEMO_TAKE,
    LT_PIECE_PUT,
    LT_PIECE_GET,
    LT_DEPLOYMENT_ADD,
    LT_DEPLOYMENT_UNDO,
    LT_DEPLOYMENT_LIST,
    LT_NODE_REPORT,
    LT_NODE_DRAIN,
    LT_NODE_LIST,
};

/* The first member of every operation. */
struct lt_operation {
    enum lt_operation_kind kind;
    struct lt_operation *next;
    /* May be set: runs on the unit's loop after the commit, before the unit's owner hears of it. */
    void (*committed)(struct lt_operation *operation);
    void *context;
};

/* In place of a job's number or its tuple's id: that of the job which the same unit has added. */
#define LT_JUST_ADDED INT64_C(-1)

enum lt_unit_outcome {
    LT_COMMITTED,
    LT_REFUSED, /* an operation's condition did not hold; nothing was changed */
    LT_FAILED,  /* the store could not do it; nothing was acknowledged */
};

/* How the request that a unit carries out is answered, for the operations that record the request. A service that takes
 * an exchange's unit sets it before submitting. Where it is all zero, the reply is made from the unit's results. */
struct lt_sequel {
    bool has_no_reply;
    const char *job; /* from which the reply can be made again, or NULL */
};

struct lt_unit {
    struct lt_arena *arena; /* holds the unit, its operations and their results */
    struct lt_operation *first;
    struct lt_operation *last;
    struct lt_sequel sequel;
    /* May be set: runs within lt_store_submit(), when whatever is submitted next will be carried out after it. */
    void (*submitted)(void *listener);
    void *listener;

    enum lt_unit_outcome outcome;
    const struct lt_operation *refused;
    const char *cause; /* of a failure */

    struct lt_loop *loop;
    void (*done)(struct lt_unit *unit);
    void *owner;
    struct lt_letter letter;
};

struct lt_unit *lt_unit_new(void);

/* The unit that `*slot` holds, made if it holds none. Taking it leaves the slot empty. */
struct lt_unit *lt_unit_in(struct lt_unit **slot);
struct lt_unit *lt_unit_take(struct lt_unit **slot);

/* Takes NULL. */
void lt_unit_free(struct lt_unit *unit);

/* Adds a zeroed operation. What the caller then points it at must last until the unit is done. */
void *lt_unit_add(struct lt_unit *unit, enum lt_operation_kind kind, size_t size) __attribute__((returns_nonnull));

#define LT_ADD(unit, kind, type) ((type *)lt_unit_add(unit, kind, sizeof(type)))

/* Drops the operations after `last`; with NULL, all. Their memory stays. */
void lt_unit_truncate(struct lt_unit *unit, struct lt_operation *last);

/* Sets the error that a caller gets for a unit that did not commit, and returns false. */
bool lt_unit_error(const struct lt_unit *unit, struct lt_error *error);

/* Opens or creates the SQLite store in `folder`, which no other server may be using. With NULL, it is in memory. */
struct lt_store *lt_store_open(const char *folder, struct lt_error *error);

/* Finishes the units that are waiting. */
void lt_store_close(struct lt_store *store);

/* `done` is called on `loop`. The unit is the store's until then, and may be submitted again afterwards. */
void lt_store_submit(struct lt_store *store, struct lt_unit *unit, struct lt_loop *loop,
                     void (*done)(struct lt_unit *unit), void *owner);

/* Submits and waits, for start-up and tests. Runs no `committed` hook. */
enum lt_unit_outcome lt_store_run(struct lt_store *store, struct lt_unit *unit);

struct lt_store_figures {
    int64_t commits; /* that changed something, and so reached the disk */
    int64_t units;
    int64_t failures;
    bool is_failing; /* nothing has been written since the last failure */
};

struct lt_store_figures lt_store_figures(struct lt_store *store);

#endif
