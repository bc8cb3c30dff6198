/* A flow as it was defined. It lives in an arena with the value that it was read from, and never changes. */
#ifndef LT_FLOWS_PLAN_H
#define LT_FLOWS_PLAN_H

#include "base/layout/layout.h"
#include "eventing/channel.h"

enum {
    LT_MOST_FLOWS = 100,
    LT_MOST_STAGES = 32,     /* of a flow */
    LT_MOST_STAGE_PORTS = 8, /* inputs; and outputs */
    LT_LARGEST_FLOW = 256 * 1024,
};

/* How a program tells that it has finished with a record. */
enum lt_finish {
    LT_FINISHED_BY_EXIT,
    LT_FINISHED_BY_LINE,
    LT_FINISHED_BY_DOT,
    LT_FINISHED_NEVER,
};

struct lt_port_plan {
    const char *name;
    const char *topic;
    const struct lt_layout *layout; /* NULL where it was left out */
    const char *field;              /* of a service's outputs, or NULL for all */
};

struct lt_stage_plan {
    const struct lt_value *given; /* that it was read from */
    const char *name;
    const char *site; /* or NULL */
    bool is_here;
    struct lt_port_plan *inputs;
    size_t input_count;
    struct lt_port_plan *outputs;
    size_t output_count;
    const struct lt_value *parameters; /* a record of strings */
    bool is_from_start;
    int64_t timeout;     /* 0 for its kind's */
    int64_t attempts;    /* 0 for no end of them */
    const char *rejects; /* a topic, or NULL */

    /* Of a program. */
    const struct lt_value *arguments; /* a list of strings, which is empty for a service */
    bool is_json;
    enum lt_finish finish;
    const struct lt_value *successes; /* a list of the exit statuses beside 0 that are no failure */

    /* Of a service: the first, or else the others. */
    const char *call;
    const char *wsdl;
    const char *operation;
    const char *endpoint;
    int64_t every; /* of a source */
};

struct lt_flow_plan {
    const char *name;
    struct lt_stage_plan *stages;
    size_t count;
};

static inline bool lt_stage_is_source(const struct lt_stage_plan *stage)
{
    return !stage->input_count;
}

static inline bool lt_stage_is_program(const struct lt_stage_plan *stage)
{
    return stage->arguments->list.count;
}

static inline int64_t lt_number_or(const struct lt_value *record, const char *name, int64_t fallback)
{
    const struct lt_value *member = lt_record_get(record, name);
    return member && member->kind == LT_LONG ? member->integer : fallback;
}

/* plan.c. `definition` is a valid request of CreateFlow or PutFlow. */
bool lt_flow_plan_read(struct lt_arena *arena, const struct lt_value *definition, struct lt_flow_plan *plan,
                       struct lt_error *error);

bool lt_stage_reads_outputs_of(const struct lt_stage_plan *reader, const struct lt_stage_plan *writer);

/* layouts.c */

struct lt_layout_search {
    struct lt_arena *arena;
    const struct lt_flow_plan *plan;
    const struct lt_channels *channels;
    struct lt_error *error;
};

/* Each finds the port's layout, and checks it against the other ends of its topic. NULL on failure. */
const struct lt_layout *lt_input_layout(const struct lt_layout_search *search, const struct lt_port_plan *input);
const struct lt_layout *lt_output_layout(const struct lt_layout_search *search, const struct lt_stage_plan *stage,
                                         const struct lt_port_plan *output);

/* Whether at least some values of `from` become values of `to`. */
bool lt_types_meet(const struct lt_type *from, const struct lt_type *to, struct lt_error *error);

#endif
