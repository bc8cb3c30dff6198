/* A task's flowchart, laid out from top to bottom, in pixels. It is made from the YAML tree and not from the task, so a
 * draft with mistakes has one too. It lives in the arena that it was made in, and points into the tree and the app.
 *
 * A `path` is a JSON pointer (RFC 6901) into the YAML, such as `/steps/2/then/0`. */
#ifndef LT_WORKFLOW_CHART_CHART_H
#define LT_WORKFLOW_CHART_CHART_H

#include "base/buffer.h"
#include "base/config/reader.h"

struct lt_app;

enum {
    LT_MOST_CHART_NODES = 2000,
    LT_MOST_CHART_PORTS = 10000,
    LT_MOST_CHART_WIRES = 10000,
};

struct lt_point {
    int x;
    int y;
};

struct lt_box {
    int x;
    int y;
    int width;
    int height;
};

/* Its strings may be NULL, but for the first two. */
struct lt_chart_port {
    const char *name;
    const char *label; /* cut to fit, as is `note`; empty where the port has no row of its own */
    const char *note;  /* an input's value, or an output's type */
    const char *type;
    const char *description;
    const char *path;  /* of an input's value */
    const char *value; /* what is written there; of an output, the expression that reads it */
    bool is_required;
    struct lt_point at;

    const struct lt_node *source; /* of an input's value */
    bool is_expression;           /* whatever that starts with */
    const char *variable;         /* that an output is, or is the `member` of */
    const char *member;
    int row; /* from 1; 0 is the head */
};

/* A list of steps. */
struct lt_chart_lane {
    const char *kind; /* its key, or `branch` */
    const char *path;
    const struct lt_chart_node *owner; /* NULL for the task's own */
    bool is_written;
    struct lt_chart_node **steps;
    size_t count;
    int left; /* how far it reaches from its line */
    int right;
};

struct lt_chart_node {
    const char *kind; /* of step; or `start`, `result` or `unknown` */
    const char *path;
    const char *step;  /* as a job's trace names it; NULL for the start */
    const char *title; /* whole */
    const char *label; /* that, cut to fit */
    const char *detail;
    const char *description;
    struct lt_place place;
    struct lt_box box;
    struct lt_chart_port *inputs;
    size_t input_count;
    struct lt_chart_port *outputs;
    size_t output_count;

    const struct lt_node *source;
    const struct lt_chart_lane *lane;
    struct lt_chart_lane *lanes; /* within it */
    size_t lane_count;
    int rows;
    int left; /* with its lanes */
    int right;
};

struct lt_chart_frame {
    const struct lt_chart_lane *lane;
    const char *label;
    struct lt_box box;
};

/* Control flow. Where lanes join, their edges end without an arrow, at the step that they belong to. */
struct lt_chart_edge {
    const char *from;
    const char *to;
    const char *kind;  /* next, back or error */
    const char *label; /* or NULL */
    struct lt_point label_at;
    struct lt_point *points;
    size_t point_count;
    bool has_arrow;
};

/* Data flow. */
struct lt_chart_wire {
    const char *from;
    const char *output;
    const char *to;
    const char *input;
};

/* Where item `index` of the list at `path` can be inserted. */
struct lt_chart_slot {
    const char *path;
    size_t index;
    struct lt_point at;
    bool is_branch; /* of a fork, and no step */
};

struct lt_chart {
    struct lt_arena *arena;
    const char *task;
    int width;
    int height;
    struct lt_chart_node **nodes; /* the start, the steps as they are written, and the result */
    size_t node_count;
    struct lt_chart_frame *frames; /* each before those within it */
    size_t frame_count;
    struct lt_chart_edge *edges;
    size_t edge_count;
    struct lt_chart_wire *wires;
    size_t wire_count;
    struct lt_chart_slot *slots;
    size_t slot_count;
};

/* In the reader's arena, which is all that the reader needs. It is told of what cannot be drawn as it was meant, such
 * as an unknown step. `app` may be NULL, or have mistakes; calls get their ports from it. NULL past a limit, which is
 * then the reader's last mistake. */
struct lt_chart *lt_chart_new(struct lt_reader *reader, const char *task, const struct lt_node *root,
                              const struct lt_app *app);

/* The node that a place in its file belongs to. */
const struct lt_chart_node *lt_chart_node_at(const struct lt_chart *chart, struct lt_place place);

/* A document that needs nothing else. */
void lt_chart_write_svg(struct lt_buffer *out, const struct lt_chart *chart);

#endif
