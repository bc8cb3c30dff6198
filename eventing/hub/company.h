/* The hub among several nodes. The steward (store/duties.h) serves all stored subscriptions, and the others send it
 * their errands as memos. Each node serves its own subscriptions that are not stored. */
#ifndef LT_EVENTING_HUB_COMPANY_H
#define LT_EVENTING_HUB_COMPANY_H

#include "eventing/hub/hub.h"
#include "store/duties.h"

/* Nodes of different versions exchange these numbers. */
enum lt_memo_kind {
    LT_MEMO_OF_ERRAND = 1,
    LT_MEMO_OF_ANSWER,
    LT_MEMO_OF_RECEIPT, /* how much of an answer's events has been handed on */
    LT_MEMO_FOR_COURIER,
};

/* Errands, by their letters, the oldest first. */
struct lt_errand_line {
    struct lt_letter *first;
    struct lt_letter *last;
};

struct lt_company {
    struct lt_events *hub;
    int64_t node;
    int64_t steward; /* or 0 */
    void (*appointed)(void *listener);
    void *listener;

    bool is_looking;
    bool wants_look;
    struct lt_timer look_timer;
    struct lt_errand_line next_look; /* errands wait for a look that began after they came */
    struct lt_errand_line this_look;

    struct lt_table trips; /* by ticket */
    struct lt_link away;
    int64_t tickets;

    bool is_reporting;
    bool wants_tidying;
    struct lt_timer report_timer;
    struct lt_arena *interest_arena;
    const struct lt_value *interest; /* a record of the other nodes' patterns, or NULL */
    uint64_t reported;               /* a hash */

    /* Any thread's. */
    struct lt_bell look;
    struct lt_bell report;
    atomic_bool wants_reports;
    atomic_bool has_had_loss;
    atomic_bool shares_interest;
    atomic_int_fast64_t audience; /* on other nodes */
    atomic_int_fast64_t presumed_until[2];

    /* Under the hub's lock. */
    struct lt_arena *arena;
    const struct lt_value *full; /* the steward's lt_census_full(), or NULL */
};

/* company.c */

/* From a thread that is no loop's: the first finds out who is steward, and the second gives that duty up. */
bool lt_company_join(struct lt_events *hub, struct lt_error *error);
void lt_company_leave(struct lt_events *hub);

/* Has the errand performed once this node knows all that was committed before it came. */
void lt_company_await_look(struct lt_errand *errand);

/* For a stop: no errand waits for another node any more. */
void lt_company_stop(struct lt_events *hub);

/* Any thread may call it. */
void lt_company_look_soon(struct lt_events *hub);

/* report.c */

void lt_reports_read(struct lt_events *hub, const struct lt_report_list *list);
void lt_reports_forget_steward(struct lt_events *hub);

/* Any thread may call these. The first does nothing without company. */
void lt_report_soon(struct lt_events *hub);
void lt_audience_presume(struct lt_events *hub, int64_t audience);
bool lt_audience_is_elsewhere(const struct lt_events *hub, enum lt_audience audience);

/* interest.c: a record of the patterns that its subscribers have. */
const struct lt_value *lt_interest_of_node(struct lt_events *hub, struct lt_arena *arena);

/* trip.c: this node's errands, at the steward. */

void lt_trip_begin(struct lt_errand *errand);
void lt_trip_hear_answer(struct lt_events *hub, const struct lt_value *memo);

/* False unless the pull was away, or has been. */
bool lt_trip_abandon(struct lt_errand *pull);

/* After a change of steward, or at a stop. */
void lt_trips_begin_again(struct lt_events *hub);

/* Any thread may add that the events of a pull which was away have been handed on up to `offset`. */
void lt_trip_add_receipt(const struct lt_errand *pull, struct lt_unit *unit, int64_t offset);

/* visit.c: other nodes' errands, here. */

void lt_visit_begin(struct lt_events *hub, const struct lt_value *memo);

/* memo.c */

struct lt_value *lt_memo_new(struct lt_arena *arena, enum lt_memo_kind kind);
struct lt_memo_send *lt_memo_add(struct lt_unit *unit, int64_t node, const struct lt_value *memo);

struct lt_value *lt_memo_of_errand(struct lt_arena *arena, const struct lt_errand *errand);
struct lt_value *lt_memo_of_answer(struct lt_arena *arena, const struct lt_errand *errand);

/* These copy into the errand's arena. */
void lt_memo_read_errand(const struct lt_value *memo, struct lt_errand *errand);
void lt_memo_read_answer(const struct lt_value *memo, struct lt_errand *errand);

#endif
