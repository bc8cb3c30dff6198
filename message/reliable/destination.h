/* The rules of a WS-RM destination, with no I/O: a sequence's state and an event go in, and a verdict comes out.
 *
 * Judging changes nothing. Whoever acts on a verdict makes it durable, and applies it to the state in the same commit.
 * `received` is then what may be acknowledged. */
#ifndef LT_MESSAGE_RELIABLE_DESTINATION_H
#define LT_MESSAGE_RELIABLE_DESTINATION_H

#include "base/ranges.h"

/* The store holds the numbers of these three. */
enum lt_assurance {
    LT_EXACTLY_ONCE,
    LT_AT_LEAST_ONCE, /* the same rules; its repeats may run again */
    LT_AT_MOST_ONCE,  /* nothing waits for an earlier message */
};

/* IncompleteSequenceBehavior (WS-RM 1.1 §3.4). To discard, messages must wait for their turn. */
enum lt_incompleteness {
    LT_NO_DISCARD,
    LT_DISCARD_FOLLOWING_FIRST_GAP,
    LT_DISCARD_ENTIRE_SEQUENCE, /* so nothing is delivered before the sequence is known to be whole */
};

enum lt_destination_phase {
    LT_DESTINATION_OPEN,
    LT_DESTINATION_CLOSED,
    LT_DESTINATION_ENDED, /* terminated or expired: unknown to its source, while what it keeps is still delivered */
};

struct lt_destination_rules {
    enum lt_assurance assurance;
    bool is_in_order;
    enum lt_incompleteness incompleteness;
    int64_t most_gaps;
    int64_t window; /* how far a message may be past the first that is missing */
};

/* It starts zeroed. Its owner frees `received`. */
struct lt_destination {
    enum lt_destination_phase phase;
    struct lt_ranges received;
    int64_t turn; /* the highest number that was delivered or dropped; those received above it are kept */
    int64_t last; /* the highest that the source says it has used, or 0 */
};

struct lt_arrival {
    int64_t number;
    bool is_last;
    bool is_released; /* it comes from where it was kept, and not from the source */
};

enum lt_destination_verdict {
    /* These are applied. */
    LT_VERDICT_DELIVER,
    LT_VERDICT_KEEP, /* until lt_destination_next() names it */
    LT_VERDICT_DROP,

    /* These are acknowledged again. */
    LT_VERDICT_REPEAT,
    LT_VERDICT_KEPT_ALREADY,

    /* These are refused for now. */
    LT_VERDICT_BEYOND_WINDOW,
    LT_VERDICT_TOO_MANY_GAPS,

    /* These are the standard's faults. */
    LT_VERDICT_UNKNOWN,
    LT_VERDICT_CLOSED,
    LT_VERDICT_ROLLOVER,
    LT_VERDICT_PAST_LAST,
    LT_VERDICT_CONTRADICTION, /* it is called the last, and a later one has come: the sequence is to be ended */
};

enum lt_destination_verdict lt_destination_judge(const struct lt_destination *state,
                                                 const struct lt_destination_rules *rules, struct lt_arrival arrival);

/* Closes or ends it; `last` may be 0. False where that contradicts what has come, which ends it too. */
bool lt_destination_close(struct lt_destination *state, enum lt_destination_phase phase, int64_t last);

/* The kept message that is to be released now, or 0. */
int64_t lt_destination_next(const struct lt_destination *state, const struct lt_destination_rules *rules);

/* How many messages are kept. */
int64_t lt_destination_backlog(const struct lt_destination *state);

/* Whether a message waits for those before it. */
static inline bool lt_destination_keeps(const struct lt_destination_rules *rules)
{
    return rules->is_in_order && rules->assurance != LT_AT_MOST_ONCE;
}

#endif
