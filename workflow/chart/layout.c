/* Steps hang on a vertical line, and a step's lanes stand side by side below it. One pass finds how far each reaches
 * from its line; a second puts each in its place, so nothing overlaps and no edges cross. */
#include "workflow/chart/parts.h"

enum {
    MARGIN = 32,
    GAP = 32,     /* between steps; a slot is in its middle */
    PADDING = 16, /* within a frame, and between frames */
    FAN = 16,     /* from a node to where its lanes part, and from frames to where they join */
    DROP = 24,    /* from there to the frames */
    DETOUR = 24,  /* how far an edge or a slot stands off from what it passes */
    EMPTY_REACH = 64,
    SIDE_EDGE = 14, /* below a node's top, where an edge meets its side */
    HEAD_PORT = 30,
    LABEL_OFFSET = 7,
};

enum {
    TRY,
    CATCH,
    FINALLY,
};

/* The edge that is being drawn. Nothing follows `fail`, and then it has no points. */
struct pen {
    struct lt_chart *chart;
    struct lt_chart_edge edge;
    struct lt_point at;
};

static int larger(int one, int other)
{
    return one > other ? one : other;
}

static bool is_loop(const struct lt_chart_node *node)
{
    return node->lane_count && lt_same(node->lanes[0].kind, "do");
}

/* How many of its lanes stand side by side. */
static size_t count_abreast(const struct lt_chart_node *node)
{
    return lt_same(node->kind, "try") ? 1U + node->lanes[CATCH].is_written : node->lane_count;
}

static int distance(const struct lt_chart_lane *lane, const struct lt_chart_lane *next)
{
    return lane->right + PADDING + next->left;
}

/* From the node's line to that of its first lane. The lane that is the usual way goes straight on. */
static int first_offset(const struct lt_chart_node *node)
{
    int span = 0;
    for (size_t i = 1; i < count_abreast(node); i++)
        span += distance(&node->lanes[i - 1], &node->lanes[i]);
    if (lt_same(node->kind, "try"))
        return 0;
    return lt_same(node->kind, "if") && !node->lanes[1].is_written ? -span : -span / 2;
}

static void measure_lane(struct lt_chart_lane *lane);

static void measure_node(struct lt_chart_node *node)
{
    int half = node->box.width / 2;
    node->left = node->right = half;
    for (size_t i = 0; i < node->lane_count; i++)
        measure_lane(&node->lanes[i]);
    if (lt_same(node->kind, "try")) {
        node->lanes[TRY].left = larger(node->lanes[TRY].left, half);
        node->lanes[TRY].right = larger(node->lanes[TRY].right, half);
        node->left = larger(node->lanes[TRY].left + DETOUR, node->lanes[FINALLY].left);
        node->right = larger(half + DETOUR, node->lanes[FINALLY].right);
    } else if (lt_same(node->kind, "fork")) {
        node->right += DETOUR;
    }
    int line = first_offset(node);
    for (size_t i = 0; i < count_abreast(node); i++) {
        line += i ? distance(&node->lanes[i - 1], &node->lanes[i]) : 0;
        node->left = larger(node->left, node->lanes[i].left - line);
        node->right = larger(node->right, node->lanes[i].right + line);
    }
    if (is_loop(node)) {
        node->left += DETOUR;
        node->right += 2 * DETOUR;
    }
}

static void measure_lane(struct lt_chart_lane *lane)
{
    lane->left = lane->right = lane->is_written ? EMPTY_REACH : DETOUR;
    for (size_t i = 0; i < lane->count; i++) {
        measure_node(lane->steps[i]);
        lane->left = larger(lane->left, lane->steps[i]->left + PADDING);
        lane->right = larger(lane->right, lane->steps[i]->right + PADDING);
    }
}

static struct pen pen_at(struct lt_chart *chart, const struct lt_chart_node *from, struct lt_point at)
{
    struct pen pen = {chart, {from->path, .kind = "next"}, at};
    *LT_PUSH(chart->arena, pen.edge.points, pen.edge.point_count) = at;
    return pen;
}

static struct pen pen_below(struct lt_chart *chart, const struct lt_chart_node *node)
{
    return pen_at(chart, node, (struct lt_point){node->box.x + node->box.width / 2, node->box.y + node->box.height});
}

static struct pen pen_beside(struct lt_chart *chart, const struct lt_chart_node *node)
{
    return pen_at(chart, node, (struct lt_point){node->box.x + node->box.width, node->box.y + SIDE_EDGE});
}

static void draw(struct pen *pen, int x, int y)
{
    struct lt_chart_edge *edge = &pen->edge;
    if (x == pen->at.x && y == pen->at.y)
        return;
    pen->at = (struct lt_point){x, y};
    const struct lt_point *before = edge->point_count > 1 ? &edge->points[edge->point_count - 2] : NULL;
    if (before && (before->x == x || before->y == y))
        edge->points[edge->point_count - 1] = pen->at;
    else if (edge->point_count)
        *LT_PUSH(pen->chart->arena, edge->points, edge->point_count) = pen->at;
}

static void write_label(struct pen *pen, const char *label, int x, int y)
{
    pen->edge.label = label;
    pen->edge.label_at = (struct lt_point){x, y};
}

/* Returns whether there was an edge to end. */
static bool lift(struct pen *pen, const struct lt_chart_node *to, bool has_arrow)
{
    pen->edge.to = to->path;
    pen->edge.has_arrow = has_arrow;
    if (pen->edge.point_count)
        *LT_PUSH(pen->chart->arena, pen->chart->edges, pen->chart->edge_count) = pen->edge;
    return pen->edge.point_count;
}

static void add_slot(struct lt_chart *chart, struct lt_chart_slot slot)
{
    *LT_PUSH(chart->arena, chart->slots, chart->slot_count) = slot;
}

static void set_box(struct lt_chart_node *node, struct lt_point top)
{
    node->box.x = top.x - node->box.width / 2;
    node->box.y = top.y;
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        bool is_input = i < node->input_count;
        struct lt_chart_port *port = is_input ? &node->inputs[i] : &node->outputs[i - node->input_count];
        port->at.x = node->box.x + (is_input ? 0 : node->box.width);
        port->at.y = top.y + (port->row ? LT_HEAD_HEIGHT + port->row * LT_ROW_HEIGHT - LT_ROW_HEIGHT / 3 : HEAD_PORT);
    }
}

static void place_node(struct pen *pen, struct lt_chart_node *node);

/* From where the pen is, which it leaves at the lane's end. */
static void place_lane(struct pen *pen, const struct lt_chart_lane *lane)
{
    struct lt_chart *chart = pen->chart;
    struct lt_point top = pen->at;
    bool is_framed = lane->owner && lane->is_written;
    size_t frame = chart->frame_count;
    if (is_framed)
        *LT_PUSH(chart->arena, chart->frames, chart->frame_count) =
            (struct lt_chart_frame){lane, lt_same(lane->kind, "branch") ? lt_arena_format(chart->arena, "branch %td",
                                                                                          lane - lane->owner->lanes + 1)
                                                                        : lane->kind};
    for (size_t i = 0; i <= lane->count; i++) {
        add_slot(chart, (struct lt_chart_slot){lane->path, i, {top.x, pen->at.y + GAP / 2}});
        draw(pen, top.x, pen->at.y + GAP);
        if (i < lane->count)
            place_node(pen, lane->steps[i]);
    }
    if (is_framed)
        chart->frames[frame].box =
            (struct lt_box){top.x - lane->left, top.y, lane->left + lane->right, pen->at.y - top.y};
}

static void place_loop(struct pen *pen, const struct lt_chart_node *node)
{
    int line = pen->at.x;
    draw(pen, line, pen->at.y + FAN);
    place_lane(pen, node->lanes);
    int bottom = pen->at.y + FAN;
    pen->edge.kind = "back";
    draw(pen, line, bottom);
    draw(pen, line - node->left, bottom);
    draw(pen, line - node->left, node->box.y + SIDE_EDGE);
    draw(pen, node->box.x, node->box.y + SIDE_EDGE);
    lift(pen, node, true);

    *pen = pen_beside(pen->chart, node);
    write_label(pen, "done", pen->at.x + LABEL_OFFSET, pen->at.y - LABEL_OFFSET);
    draw(pen, line + node->right - DETOUR, pen->at.y);
    draw(pen, pen->at.x, bottom + FAN);
    draw(pen, line, bottom + FAN);
}

/* Draws the way from a node to the top of one of its lanes. */
static struct pen enter_lane(struct lt_chart *chart, const struct lt_chart_node *node, size_t index, int line)
{
    int fan = node->box.y + node->box.height + FAN;
    bool is_catch = lt_same(node->lanes[index].kind, "catch");
    struct pen pen = is_catch ? pen_beside(chart, node) : pen_below(chart, node);
    if (is_catch) {
        pen.edge.kind = "error";
        write_label(&pen, "error", pen.at.x + LABEL_OFFSET, pen.at.y - LABEL_OFFSET);
    } else {
        draw(&pen, pen.at.x, fan);
    }
    if (lt_same(node->kind, "if"))
        write_label(&pen, index ? "no" : "yes", line + LABEL_OFFSET, fan + DROP - LABEL_OFFSET);
    draw(&pen, line, pen.at.y);
    draw(&pen, line, lt_same(node->kind, "try") ? fan : fan + DROP);
    return pen;
}

static void place_abreast(struct pen *pen, const struct lt_chart_node *node)
{
    struct lt_chart *chart = pen->chart;
    size_t count = count_abreast(node);
    struct pen *pens = LT_NEW_ARRAY(chart->arena, struct pen, count);
    struct lt_point join = pen->at;
    int line = join.x + first_offset(node);
    for (size_t i = 0; i < count; i++) {
        line += i ? distance(&node->lanes[i - 1], &node->lanes[i]) : 0;
        pens[i] = enter_lane(chart, node, i, line);
        place_lane(&pens[i], &node->lanes[i]);
        join.y = larger(join.y, pens[i].at.y + FAN);
    }
    bool goes_on = false;
    for (size_t i = 0; i < count; i++) {
        draw(&pens[i], pens[i].at.x, join.y);
        draw(&pens[i], join.x, join.y);
        goes_on |= lift(&pens[i], node, false);
    }
    *pen = pen_at(chart, node, join);
    pen->edge.point_count = goes_on;
}

static void place_try(struct pen *pen, const struct lt_chart_node *node)
{
    const struct lt_chart_lane *lanes = node->lanes;
    place_abreast(pen, node);
    if (!lanes[CATCH].is_written)
        add_slot(pen->chart,
                 (struct lt_chart_slot){
                     lanes[CATCH].path, 0, {node->box.x + node->box.width + PADDING, node->box.y + SIDE_EDGE}});
    if (!lanes[FINALLY].is_written) {
        add_slot(pen->chart, (struct lt_chart_slot){
                                 lanes[FINALLY].path, 0, {pen->at.x - lanes[TRY].left - PADDING, pen->at.y - FAN}});
        return;
    }
    draw(pen, pen->at.x, pen->at.y + FAN);
    place_lane(pen, &lanes[FINALLY]);
}

/* The pen is at its top, and is left where the way goes on. */
static void place_node(struct pen *pen, struct lt_chart_node *node)
{
    struct lt_chart *chart = pen->chart;
    set_box(node, pen->at);
    lift(pen, node, true);
    *pen = pen_below(chart, node);
    if (lt_same(node->kind, "fork"))
        add_slot(chart, (struct lt_chart_slot){lt_arena_format(chart->arena, "%s/fork", node->path),
                                               node->lane_count,
                                               {node->box.x + node->box.width + PADDING, node->box.y + SIDE_EDGE},
                                               true});
    if (lt_same(node->kind, "fail"))
        pen->edge.point_count = 0;
    else if (lt_same(node->kind, "try"))
        place_try(pen, node);
    else if (is_loop(node))
        place_loop(pen, node);
    else if (node->lane_count)
        place_abreast(pen, node);
}

void lt_chart_lay_out(struct lt_chart *chart, struct lt_chart_lane *steps)
{
    struct lt_chart_node *start = chart->nodes[0];
    struct lt_chart_node *end = chart->nodes[chart->node_count - 1];
    measure_lane(steps);
    int half = larger(start->box.width, end->box.width) / 2;
    struct pen pen = {chart, .at = {MARGIN + larger(half, steps->left - PADDING), MARGIN}};
    chart->width = pen.at.x + larger(half, steps->right - PADDING) + MARGIN;
    place_node(&pen, start);
    place_lane(&pen, steps);
    place_node(&pen, end);
    chart->height = pen.at.y + MARGIN;
}
