/* The store's operations in SQL: an entry for each file of them, and what one file needs of another's tables. Each runs
 * within its group's transaction, and its results are in its unit's arena. */
#ifndef LT_STORE_TABLES_OPERATIONS_H
#define LT_STORE_TABLES_OPERATIONS_H

#include "store/events.h"
#include "store/tables/database.h"
#include "store/tuples.h"

/* Each returns false when the operation is refused. */
bool lt_tables_tuple_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_sequence_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_job_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_trace_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_catalog_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_repository_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_mailbox_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_inbox_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_append_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_log_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_subscription_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_outbox_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_call_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_context_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_flow_operation(struct lt_database *database, struct lt_operation *operation);
bool lt_tables_duty_operation(struct lt_database *database, struct lt_operation *operation);

struct lt_blob_list;
void lt_tables_list_blobs(struct lt_database *database, struct lt_blob_list *list);

/* In a shared store. The first notes the blobs in what a unit has read, and at the group's end the second makes them
 * this node's too. The third, in a turn alone, takes those that no living node has. */
void lt_tables_sight_blobs(struct lt_database *database, struct lt_text bytes);
void lt_tables_hold_blobs(struct lt_database *database);
void lt_tables_inherit_blobs(struct lt_database *database);

/* Whether the duty is this node's now. */
bool lt_tables_claim_duty(struct lt_database *database, const char *name);

/* Sends the steward a memo of the subscription, unless that is this node; and says whether it did. */
bool lt_tables_tell_steward(struct lt_database *database, const char *subscription, bool is_new);

/* NULL for none. */
const struct lt_stored_subscription *lt_tables_find_subscription(struct lt_database *database, const char *id);

/* The bytes that a caller has in the outbox; with "", those of all. */
int64_t lt_tables_outbox_bytes(struct lt_database *database, const char *caller);

/* The highest offset that an event has ever had. */
int64_t lt_tables_log_head(struct lt_database *database);

/* The offset after which `start` lies. */
int64_t lt_tables_log_locate(struct lt_database *database, struct lt_start start);

/* Whether an unfinished job is in the lane. Takes NULL. */
bool lt_tables_lane_is_taken(struct lt_database *database, const char *lane);

/* Unblocks the next job of this one's lane, unless another has its turn, and says whether it did. Call while the job's
 * row is still there. */
bool lt_tables_leave_lane(struct lt_database *database, int64_t job);

/* The number of the debounced job that one caused at `time` replaces, with its id in `*id`; or 0. */
int64_t lt_tables_find_debounced(struct lt_database *database, const char *task, const char *lane, int64_t time,
                                 const char **id);

struct lt_job_count_deferred;
void lt_tables_count_deferred(struct lt_database *database, struct lt_job_count_deferred *count);

/* Before and after the outbox's row is written for a message that waits to be fetched. The first makes way for it, and
 * is false where it is not to be written. */
struct lt_outbox_add;
bool lt_tables_mailbox_admits(struct lt_database *database, const struct lt_outbox_add *message);
void lt_tables_mailbox_add(struct lt_database *database, const struct lt_outbox_add *message);

/* Frees the requests that were put off until this job's end. */
void lt_tables_wake_inbox(struct lt_database *database, int64_t job);

bool lt_tables_is_paused(struct lt_database *database, const char *space);

/* A job's number, as an operation gives it. */
static inline int64_t lt_tables_job(const struct lt_database *database, int64_t number)
{
    return number == LT_JUST_ADDED ? database->added_job : number;
}

/* Returns the tuple's id. */
int64_t lt_tables_tuple_insert(struct lt_database *database, const struct lt_stored_tuple *tuple);

#endif
