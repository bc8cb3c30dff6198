/* The store's operations on dataflows: a row for each flow, and one for each of its stages that has got anywhere. Only
 * the steward (store/duties.h) changes them, so they need no conditions. */
#ifndef LT_STORE_FLOWS_H
#define LT_STORE_FLOWS_H

#include "store/store.h"

enum {
    LT_MOST_BACKLOG_ENTRIES = 2000
};

struct lt_flow_row {
    const char *flow;
    const char *stage;      /* "" in the flow's own */
    struct lt_text content; /* packed; the store does not read it */
};

/* LT_FLOW_PUT writes the row, or with no content removes it. */
struct lt_flow_put {
    struct lt_operation operation;
    struct lt_flow_row row;
};

/* LT_FLOW_LIST: all rows, each flow's own before those of its stages. */
struct lt_flow_list {
    struct lt_operation operation;

    struct lt_flow_row *rows;
    size_t count;
};

/* LT_FLOW_BACKLOG counts a topic's events after an offset, within its next LT_MOST_BACKLOG_ENTRIES entries of the log.
 */
struct lt_flow_backlog {
    struct lt_operation operation;
    const char *topic;
    int64_t after;

    int64_t count;
    int64_t oldest; /* the time of the first of them, or 0 */
};

#endif
