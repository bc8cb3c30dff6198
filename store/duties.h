/* The operations by which nodes divide their work, for a store that has company.
 *
 * A duty is one node's until it gives it up or is found dead, and a dead node commits nothing more. The *steward* is
 * the node with the duty for stored subscriptions, sources and brokers; a node claims that as it enters the store. A
 * memo is a message to a node: unlike a hint it commits with its unit, and is not missed. Whatever is sent after its
 * commit is read after it. */
#ifndef LT_STORE_DUTIES_H
#define LT_STORE_DUTIES_H

#include "store/events.h"

#define LT_STEWARDSHIP "steward"

/* LT_DUTY_CLAIM is refused while another node has the duty. LT_DUTY_RELEASE leaves another's alone. */
struct lt_duty_action {
    struct lt_operation operation;
    const char *name;
};

/* LT_REPORT_PUT replaces what this node says of itself, which may be nothing. */
struct lt_report_put {
    struct lt_operation operation;
    struct lt_text content;
    bool drops_dead; /* the reports of those nodes */
};

struct lt_report {
    int64_t node;
    struct lt_text content;
};

/* LT_REPORT_LIST: those of the other nodes. */
struct lt_report_list {
    struct lt_operation operation;

    int64_t steward; /* 0 while no living node is */
    struct lt_report *reports;
    size_t count;
};

/* LT_MEMO_SEND */
struct lt_memo_send {
    struct lt_operation operation;
    const char *job; /* if set, it goes to whichever other node runs that job, and sets `node`: to 0 for none */
    int64_t node;
    struct lt_text content;
};

/* The store itself sends the steward one for each subscription that another node has put or dropped. */
struct lt_memo {
    struct lt_text content; /* empty in those */
    const char *subscription;
    int64_t number; /* 1 where that is new. Of a memo that went by a job, the signals which that has had. */
    const struct lt_stored_subscription *stored; /* as it is now, or NULL */
};

/* LT_MEMO_TAKE removes and reads this node's first memos. */
struct lt_memo_take {
    struct lt_operation operation;
    bool is_steward;

    struct lt_memo *memos;
    size_t count;
    bool has_more;
};

#endif
