/* A chart as SVG. Colours are attributes and not a style sheet, which not every program that shows SVG reads. */
#include <stdlib.h>

#include "base/xml_writer.h"
#include "workflow/chart/parts.h"

#define INK "#1f2937"
#define FAINT "#64748b"
#define RED "#dc2626"
#define PAPER "#ffffff"

enum {
    CORNER = 8,
    ARROW_LENGTH = 8,
    ARROW_HALF_WIDTH = 4,
    PORT_RADIUS = 3,
    KIND_BASELINE = 16,
    LABEL_BASELINE = 34,
    ROW_BASELINE = 4, /* below its port */
    WORD_SPACE = 7,
};

struct colours {
    const char *kinds; /* each between spaces */
    const char *line;
    const char *tint;
};

static const struct colours palette[] = {
    {" start result ", "#15803d", "#dcfce7"},
    {" call ", "#1d4ed8", "#dbeafe"},
    {" if while for_each then else do ", "#b45309", "#fef3c7"},
    {" fork branch ", "#7e22ce", "#f3e8ff"},
    {" write read take publish wait ", "#0f766e", "#ccfbf1"},
    {" fail catch unknown ", RED, "#fee2e2"},
    {NULL, "#475569", "#e2e8f0"},
};

struct painter {
    struct lt_xml_writer xml;
    struct lt_arena *arena;
};

static const struct colours *colours_of(struct painter *painter, const char *kind)
{
    const char *word = lt_arena_format(painter->arena, " %s ", kind);
    const struct colours *colours = palette;
    while (colours->kinds && !strstr(colours->kinds, word))
        colours++;
    return colours;
}

static void set(struct painter *painter, const char *name, const char *value)
{
    lt_xml_set(&painter->xml, name, value);
}

static void set_number(struct painter *painter, const char *name, int number)
{
    set(painter, name, lt_arena_format(painter->arena, "%d", number));
}

static void start_box(struct painter *painter, struct lt_box box, const char *fill, const char *stroke)
{
    lt_xml_start(&painter->xml, "rect");
    set_number(painter, "x", box.x);
    set_number(painter, "y", box.y);
    set_number(painter, "width", box.width);
    set_number(painter, "height", box.height);
    set_number(painter, "rx", CORNER);
    set(painter, "fill", fill);
    set(painter, "stroke", stroke);
}

static void paint_box(struct painter *painter, struct lt_box box, const char *fill, const char *stroke)
{
    start_box(painter, box, fill, stroke);
    lt_xml_end(&painter->xml, "rect");
}

struct words {
    const char *text; /* may be NULL */
    struct lt_point at;
    int size;
    const char *colour;
    bool is_bold;
    bool ends_there;
    const char *more; /* in `more_colour`; or NULL */
    const char *more_colour;
};

static void paint_words(struct painter *painter, struct words words)
{
    struct lt_xml_writer *xml = &painter->xml;
    if (!words.text || !*words.text)
        return;
    lt_xml_start(xml, "text");
    set_number(painter, "x", words.at.x);
    set_number(painter, "y", words.at.y);
    set_number(painter, "font-size", words.size);
    set(painter, "fill", words.colour);
    set(painter, "font-weight", words.is_bold ? "600" : NULL);
    set(painter, "text-anchor", words.ends_there ? "end" : NULL);
    xml->indents = false;
    lt_xml_add_text(xml, lt_text_of(words.text));
    if (words.more) {
        lt_xml_start(xml, "tspan");
        set_number(painter, "dx", WORD_SPACE);
        set(painter, "fill", words.more_colour);
        lt_xml_add_text(xml, lt_text_of(words.more));
        lt_xml_end(xml, "tspan");
    }
    lt_xml_end(xml, "text");
    xml->indents = true;
}

static void paint_frame(struct painter *painter, const struct lt_chart_frame *frame)
{
    const struct colours *colours = colours_of(painter, frame->lane->kind);
    start_box(painter, frame->box, colours->tint, colours->line);
    set(painter, "fill-opacity", "0.3");
    set(painter, "stroke-opacity", "0.3");
    lt_xml_end(&painter->xml, "rect");
    paint_words(painter,
                (struct words){
                    frame->label, {frame->box.x + CORNER, frame->box.y + KIND_BASELINE}, LT_SMALL_TYPE, colours->line});
}

/* The point at `distance` from `from`, on the level or upright line to `to`. */
static struct lt_point toward(struct lt_point from, struct lt_point to, int distance)
{
    return (struct lt_point){from.x + distance * ((to.x > from.x) - (to.x < from.x)),
                             from.y + distance * ((to.y > from.y) - (to.y < from.y))};
}

static int length_of(struct lt_point from, struct lt_point to)
{
    return abs(to.x - from.x) + abs(to.y - from.y);
}

static const char *outline_of(struct painter *painter, const struct lt_chart_edge *edge)
{
    const struct lt_point *points = edge->points;
    size_t last = edge->point_count - 1;
    struct lt_buffer outline = {0};
    lt_buffer_format(&outline, "M%d %d", points[0].x, points[0].y);
    for (size_t i = 1; i < last; i++) {
        bool is_tight =
            length_of(points[i - 1], points[i]) < 2 * CORNER || length_of(points[i], points[i + 1]) < 2 * CORNER;
        struct lt_point before = toward(points[i], points[i - 1], is_tight ? 0 : CORNER);
        struct lt_point after = toward(points[i], points[i + 1], is_tight ? 0 : CORNER);
        lt_buffer_format(&outline, "L%d %dQ%d %d %d %d", before.x, before.y, points[i].x, points[i].y, after.x,
                         after.y);
    }
    struct lt_point end = toward(points[last], points[last - 1], edge->has_arrow ? ARROW_LENGTH : 0);
    lt_buffer_format(&outline, "L%d %d", end.x, end.y);
    return lt_buffer_finish(&outline, painter->arena).data;
}

static void paint_arrow(struct painter *painter, struct lt_point from, struct lt_point tip, const char *colour)
{
    struct lt_point base = toward(tip, from, ARROW_LENGTH);
    struct lt_point side = {from.x == tip.x ? ARROW_HALF_WIDTH : 0, from.x == tip.x ? 0 : ARROW_HALF_WIDTH};
    lt_xml_start(&painter->xml, "path");
    set(painter, "d",
        lt_arena_format(painter->arena, "M%d %dL%d %dL%d %dZ", tip.x, tip.y, base.x + side.x, base.y + side.y,
                        base.x - side.x, base.y - side.y));
    set(painter, "fill", colour);
    lt_xml_end(&painter->xml, "path");
}

static void paint_edge(struct painter *painter, const struct lt_chart_edge *edge)
{
    bool is_error = lt_same(edge->kind, "error");
    const char *colour = is_error ? RED : FAINT;
    lt_xml_start(&painter->xml, "path");
    set(painter, "d", outline_of(painter, edge));
    set(painter, "fill", "none");
    set(painter, "stroke", colour);
    set(painter, "stroke-width", "1.5");
    set(painter, "stroke-dasharray", is_error ? "5 4" : NULL);
    lt_xml_end(&painter->xml, "path");
    if (edge->has_arrow)
        paint_arrow(painter, edge->points[edge->point_count - 2], edge->points[edge->point_count - 1], colour);
    paint_words(painter, (struct words){edge->label, edge->label_at, LT_PORT_TYPE, colour});
}

static void paint_port(struct painter *painter, const struct lt_chart_port *port, const char *colour)
{
    if (!port->row)
        return;
    lt_xml_start(&painter->xml, "circle");
    set_number(painter, "cx", port->at.x);
    set_number(painter, "cy", port->at.y);
    set_number(painter, "r", PORT_RADIUS);
    set(painter, "fill", port->value ? colour : PAPER);
    set(painter, "stroke", colour);
    lt_xml_end(&painter->xml, "circle");
    bool is_output = port->variable;
    struct lt_point at = {port->at.x + (is_output ? -LT_TEXT_INSET : LT_TEXT_INSET), port->at.y + ROW_BASELINE};
    paint_words(painter, (struct words){port->label, at, LT_PORT_TYPE, INK, false, is_output, port->note, FAINT});
}

static void paint_node(struct painter *painter, const struct lt_chart_node *node)
{
    const struct colours *colours = colours_of(painter, node->kind);
    struct lt_box box = node->box;
    lt_xml_start(&painter->xml, "g");
    set(painter, "class", node->kind);
    set(painter, "data-step", node->step);
    lt_xml_add_element(&painter->xml, "title",
                       lt_arena_format(painter->arena, "%s %s%s%s", node->kind, node->title,
                                       node->description ? "\n" : "", node->description ? node->description : ""));
    paint_box(painter, box, colours->tint, NULL);
    if (node->rows) {
        struct lt_box body = {box.x, box.y + LT_HEAD_HEIGHT, box.width, box.height - LT_HEAD_HEIGHT};
        paint_box(painter, body, PAPER, NULL);
        lt_xml_start(&painter->xml, "path");
        set(painter, "d",
            lt_arena_format(painter->arena, "M%d %dh%dv%dH%dZ", body.x, body.y, body.width, CORNER, body.x));
        set(painter, "fill", PAPER);
        lt_xml_end(&painter->xml, "path");
    }
    paint_box(painter, box, "none", colours->line);
    int left = box.x + LT_TEXT_INSET;
    paint_words(painter, (struct words){node->kind, {left, box.y + KIND_BASELINE}, LT_SMALL_TYPE, colours->line, true});
    paint_words(painter, (struct words){node->detail,
                                        {box.x + box.width - LT_TEXT_INSET, box.y + KIND_BASELINE},
                                        LT_SMALL_TYPE,
                                        FAINT,
                                        .ends_there = true});
    paint_words(painter, (struct words){node->label, {left, box.y + LABEL_BASELINE}, LT_LABEL_TYPE, INK, true});
    for (size_t i = 0; i < node->input_count; i++)
        paint_port(painter, &node->inputs[i], colours->line);
    for (size_t i = 0; i < node->output_count; i++)
        paint_port(painter, &node->outputs[i], colours->line);
    lt_xml_end(&painter->xml, "g");
}

void lt_chart_write_svg(struct lt_buffer *out, const struct lt_chart *chart)
{
    struct painter *painter = &(struct painter){{out, .indents = true}, lt_arena_new()};
    lt_xml_start(&painter->xml, "svg");
    set(painter, "xmlns", "http://www.w3.org/2000/svg");
    set_number(painter, "width", chart->width);
    set_number(painter, "height", chart->height);
    set(painter, "viewBox", lt_arena_format(painter->arena, "0 0 %d %d", chart->width, chart->height));
    set(painter, "font-family", "Helvetica, Arial, sans-serif");
    lt_xml_add_element(&painter->xml, "title", chart->task);
    lt_xml_add_element(&painter->xml, "desc", chart->nodes[0]->description);
    paint_box(painter, (struct lt_box){0, 0, chart->width, chart->height}, PAPER, NULL);
    for (size_t i = 0; i < chart->frame_count; i++)
        paint_frame(painter, &chart->frames[i]);
    for (size_t i = 0; i < chart->edge_count; i++)
        paint_edge(painter, &chart->edges[i]);
    for (size_t i = 0; i < chart->node_count; i++)
        paint_node(painter, chart->nodes[i]);
    lt_xml_end(&painter->xml, "svg");
    lt_buffer_add_byte(out, '\n');
    lt_arena_free(painter->arena);
}
