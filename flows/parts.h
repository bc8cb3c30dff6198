/* What the files behind flows/flows.h share, but for a stage's work, which is in flows/shift.h. All of it belongs to
 * the flows' loop.
 *
 * Whatever happens only changes a field and stirs its flow. On the loop's next turn the flow compares what is wished
 * with what there is, and takes the next steps. So nothing is freed under a function that is still at work. */
#ifndef LT_FLOWS_PARTS_H
#define LT_FLOWS_PARTS_H

#include <semaphore.h>

#include "flows/flows.h"
#include "flows/plan.h"
#include "store/flows.h"

#define LT_FLOW_COURIER "flow"

struct lt_shift;

/* The store holds the numbers of these two. */
enum lt_flow_state {
    LT_FLOW_STOPPED,
    LT_FLOW_READY, /* all but its sources run */
    LT_FLOW_RUNNING,
    LT_FLOW_PAUSED,
};

enum lt_stage_end {
    LT_STAGE_GOES_ON,
    LT_STAGE_RAN_OUT, /* a source that has no more to give */
    LT_STAGE_GAVE_UP,
    LT_STAGE_STAYS_OUT, /* it had run out, and the flow's next start is only for the change of other stages */
};

struct lt_stage_progress {
    int64_t cursor; /* the offset of the last record that it has finished with; -1 until it is fixed */
    int64_t taken;
    int64_t given;
    int64_t rejected;
    int64_t restarts;
    int64_t strikes;   /* failures since it last got on, for which a record may be to blame */
    int64_t failed_at; /* or 0 */
    int64_t end;       /* an lt_stage_end */
};

struct lt_flow_stage {
    struct lt_dataflow *flow;
    const struct lt_stage_plan *plan;
    struct lt_stage_progress progress; /* these three are in its row */
    struct lt_buffer note;             /* that its program left with the last dot */
    struct lt_buffer error;            /* of its last failure */

    struct lt_shift *shift; /* or NULL */
    int64_t failures;       /* in a row */
    struct lt_timer rest;   /* after one */
    int64_t careful_until;  /* up to this offset it takes one record at a time, to find the one that it fails on */
    int64_t condemned;      /* the offset of a record that goes to its rejects */
};

/* One revision of a flow. It lives in its own arena. */
struct lt_flow_edition {
    struct lt_arena *arena;
    const struct lt_value *definition;
    struct lt_flow_plan plan;
    struct lt_flow_stage *stages; /* as many as the plan's */
    int64_t revision;
};

struct lt_dataflow {
    struct lt_flows *flows;
    struct lt_link link;
    struct lt_flow_edition *edition;
    enum lt_flow_state state;
    int64_t id;     /* tells its keys from those of an earlier flow of its name */
    int64_t secret; /* in the ids of its subscriptions, by which anybody could manage them */
    bool is_stored;

    struct lt_flow_order *order; /* that is changing it, or NULL */
    struct lt_letter stir;
    bool is_stirred;
};

struct lt_flows {
    struct lt_flows_setup setup;
    struct lt_link all; /* by name */
    size_t count;
    struct lt_link orders; /* that wait for the flows to be loaded, or for their flow's order */
    size_t units;          /* that the store has, and checks that the pool has */
    struct lt_timer retry; /* of the loading */
    bool is_loaded;
    bool is_stopping;
    sem_t *stopped;
};

static inline int64_t lt_flows_now(const struct lt_flows *flows)
{
    return lt_clock_now(flows->setup.environment->clock);
}

static inline const char *lt_flow_name(const struct lt_dataflow *flow)
{
    return flow->edition->plan.name;
}

#define LT_EACH_STAGE(stage, edition)                                                                             \
    for (struct lt_flow_stage * (stage) = (edition)->stages; (stage) < (edition)->stages + (edition)->plan.count; \
         (stage)++)

/* flows.c */

/* `done` ends with lt_flows_settle(), and may be NULL for a unit whose failure does no harm. */
void lt_flows_submit(struct lt_flows *flows, struct lt_unit *unit, void (*done)(struct lt_unit *unit), void *owner);
void lt_flows_settle(struct lt_flows *flows, struct lt_unit *unit);

/* Each gives NULL for none. */
struct lt_dataflow *lt_flows_find(const struct lt_flows *flows, const char *name);
struct lt_flow_stage *lt_edition_stage(const struct lt_flow_edition *edition, const char *name);

/* It has no edition yet. Once it is neither stored nor has an order, it frees itself. */
struct lt_dataflow *lt_flow_new(struct lt_flows *flows, const char *name);

/* Copies the definition. NULL on failure. */
struct lt_flow_edition *lt_edition_new(const struct lt_value *definition, int64_t revision, struct lt_error *error);
void lt_edition_discard(struct lt_flow_edition *edition);

/* Makes it ready to be the flow's next. A stage that keeps its name keeps its place. */
void lt_edition_inherit(struct lt_flow_edition *edition, struct lt_dataflow *flow);
void lt_flow_set_edition(struct lt_dataflow *flow, struct lt_flow_edition *edition);

void lt_flow_stir(struct lt_dataflow *flow);

/* rows.c */

void lt_flow_add_row(const struct lt_dataflow *flow, struct lt_unit *unit, const struct lt_flow_edition *edition,
                     enum lt_flow_state state);

/* `streams` is a list of the ids of its streams, or NULL. */
void lt_stage_add_row(const struct lt_flow_stage *stage, struct lt_unit *unit, const struct lt_stage_progress *progress,
                      struct lt_text note, const struct lt_value *streams);

/* "" stands for the flow's own row. */
void lt_flow_drop_row(const struct lt_dataflow *flow, struct lt_unit *unit, const char *stage);

/* Makes the flows of these rows, and ends the streams that their stages had. */
void lt_flows_restore(struct lt_flows *flows, const struct lt_flow_list *list);

/* stage.c */

const char *lt_stage_label(struct lt_arena *arena, const struct lt_flow_stage *stage);
const char *lt_stage_subscription(struct lt_arena *arena, const struct lt_flow_stage *stage);

/* Clears its end and its failures, and fixes its cursor unless that is done. It has no shift, and can get none before
 * the unit is on disk or it has failed anew. */
void lt_stage_refresh(struct lt_flow_stage *stage, struct lt_unit *unit);

/* Adds the rows of a new edition's stages. It fixes the cursors of those that read what another site's write, as that
 * site may be started before this one. */
void lt_edition_add_stages(struct lt_flow_edition *edition, struct lt_unit *unit);

/* Starts or ends its shift, or has that take its next steps. Without `has_turn` it does neither of the first two. */
void lt_stage_advance(struct lt_flow_stage *stage, bool has_turn);

bool lt_stage_is_wanted(const struct lt_flow_stage *stage);

/* Whether it is on its way to work for the first time. */
bool lt_stage_is_coming(const struct lt_flow_stage *stage);

/* Whether it has got as far towards what is wished as depends on this server. */
bool lt_stage_is_settled(const struct lt_flow_stage *stage);

/* trial.c */

/* Sets the error to what would keep a stage from starting, and then calls `done`. Until then its arena is the pool's.
 */
void lt_flow_check(struct lt_dataflow *flow, struct lt_error *error, void (*done)(void *owner), void *owner);

/* The same for a definition that is not stored. It answers the errand. */
void lt_flows_check_draft(struct lt_flows *flows, const struct lt_value *definition, struct lt_errand *errand);

/* orders.c */

/* The flow's stages have all settled. */
void lt_order_go_on(struct lt_flow_order *order);

/* Takes up those that wait. */
void lt_orders_resume(struct lt_flows *flows);

/* status.c */

/* Each answers the errand. */
void lt_flow_report(const struct lt_dataflow *flow, struct lt_errand *errand);
void lt_flows_report(const struct lt_flows *flows, struct lt_errand *errand);

/* Each adds the event that says so. */
void lt_flow_announce(const struct lt_dataflow *flow, struct lt_unit *unit, enum lt_flow_state state);
void lt_stage_announce(const struct lt_flow_stage *stage, struct lt_unit *unit);

#endif
